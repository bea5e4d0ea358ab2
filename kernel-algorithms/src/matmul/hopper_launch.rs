//! Lays out a launch of the [`hopper`](super::hopper) kernel.

use kernel_runtime::hopper::{Swizzle, TensorMap};
use kernel_runtime::matrix::Chunk;
use kernel_runtime::{Error, Slice, Target};

use super::epilogue::Epilogue;
use super::hopper::Plan;
use super::job::Job;
use super::operand::{Input, Lines};

/// The halves in a [`Chunk`].
const PER_CHUNK: usize = 8;
/// The most along any axis, and the most squares, so that positions past the end still fit an `i32`.
const LIMIT: usize = 1 << 30;

/// What the kernel needs beside the job.
pub struct OnHopper {
    pub maps: [TensorMap; 3],
    pub plan: Plan,
    pub groups: usize,
}

impl<T: Input, E: Epilogue> Job<'_, T, E> {
    /// The squares of the result, and the clusters that can take one at once, if the kernel can do the job.
    pub(super) fn hopper_squares(&self) -> Option<[usize; 2]> {
        let (offer, to) = (self.a.device().capabilities(), self.out.to);
        let squares = to.rows.div_ceil(256) * to.columns.div_ceil(256) * self.groups[1];
        let can_map = |it: &Lines| it.stride >= it.width && it.stride.max(it.step) <= LIMIT;
        let suits = offer.targets.contains(&Target::Sm90a)
            && size_of::<T>() == 2
            && self.depth > 0
            && [to.rows, to.columns, self.depth, squares].iter().all(|&count| count <= LIMIT)
            && self.lines.iter().all(can_map);
        Some([squares, offer.multiprocessors? as usize / 2])
            .filter(|[_, clusters]| suits && *clusters > 0)
    }

    /// For a job that has [`hopper_squares`](Self::hopper_squares).
    pub fn on_hopper(&self) -> Result<OnHopper, Error> {
        let ([squares, clusters], to) =
            (self.hopper_squares().expect("it was chosen"), self.out.to);
        let (a, b) = (self.map(0, self.a, to.rows)?, self.map(1, self.b, to.columns)?);

        // The copy engine stores whole chunks, so it must not meet a row that ends inside one.
        let batch = self.groups[1];
        let pitches = [to.stride, if batch > 1 { to.step } else { to.stride }];
        let mut c = None;
        if to.beta == 0.0
            && !to.is_transposed
            && (to.columns | pitches[0] | pitches[1]).is_multiple_of(PER_CHUNK)
            && pitches.iter().all(|pitch| (to.columns..=LIMIT).contains(pitch))
            && self.out.narrow.device_address().is_multiple_of(size_of::<Chunk>() as u64)
            && let Some(halves) = self.out.narrow.cast::<u16>().filter(|halves| !halves.is_empty())
        {
            let shape = [to.columns, to.rows, batch];
            c = Some(TensorMap::new(&halves, shape, pitches, [64, 16, 1], Swizzle::Bytes128)?);
        }
        let plan = Plan {
            down: to.rows.div_ceil(256) as u32,
            across: to.columns.div_ceil(256) as u32,
            squares: squares as u32,
            steps: self.depth.div_ceil(64) as u32,
            is_batched: self.lines.map(|lines| lines.step != 0),
            has_map: c.is_some(),
        };
        Ok(OnHopper { maps: [a, b, c.unwrap_or(a)], plan, groups: 2 * squares.min(clusters) })
    }

    /// The map of a factor, which gives `extent` of the product's rows or columns.
    fn map(
        &self,
        factor: usize,
        chunks: Slice<'_, Chunk>,
        extent: usize,
    ) -> Result<TensorMap, Error> {
        let Lines { width, stride, step, .. } = self.lines[factor];
        let rows = if self.is_by_terms[factor] { self.depth } else { extent };
        let (count, step) = if step == 0 { (1, stride) } else { (self.groups[1], step) };
        let halves = chunks.cast::<u16>().expect("a chunk is whole halves");
        let (shape, pitches) =
            ([width * PER_CHUNK, rows, count], [stride * PER_CHUNK, step * PER_CHUNK]);
        TensorMap::new(&halves, shape, pitches, [64, 64, 1], Swizzle::Bytes128)
    }
}
