//! The kernel: which block of the result each group takes, and what it reads for that.

use kernel_runtime::matrix::Chunk;
use kernel_runtime::prelude::*;

pub use self::code::{Panel, Reader, THREADS};
use super::epilogue::{Destination, Epilogue, Sink};
use super::operand::{Input, Lines};
use super::{lanewise, tiled};

#[device]
mod code {
    use kernel_runtime::matrix::Chunk;

    pub const THREADS: usize = 256;

    /// The part of a factor that a block needs: all the terms for some of the product's rows or columns.
    ///
    /// Past the matrix's edge it holds whatever follows in memory, which reaches only sums that are never
    /// stored. Past the last term it holds zeros.
    #[derive(Clone, Copy)]
    pub struct Panel<'a> {
        pub chunks: &'a [Chunk],
        pub width: usize,
        pub stride: usize,
        pub is_by_terms: bool,
        /// The first of its rows or columns.
        pub first: usize,
    }

    /// What one thread reads of a panel, in each step along its terms.
    #[derive(Clone, Copy)]
    pub struct Reader {
        origin: usize,
        per_step: usize,
        per_pass: usize,
        /// The first step in which its units are past the end of their rows.
        end: usize,
    }

    impl Panel<'_> {
        /// Deals out steps of `depth` terms for `extent` rows or columns, in units of `unit` entries of
        /// which a chunk has `per_chunk`. The threads cover a step in one or more passes.
        pub fn reader(
            self,
            thread: usize,
            [extent, depth]: [usize; 2],
            unit: usize,
            per_chunk: usize,
        ) -> Reader {
            let stride = self.stride * per_chunk;
            if self.is_by_terms {
                let across = extent / unit;
                let (line, along) = (thread / across, thread % across);
                let origin = line * stride + self.first / unit + along;
                Reader {
                    origin,
                    per_step: depth * stride,
                    per_pass: THREADS / across * stride,
                    end: usize::MAX,
                }
            } else {
                let across = depth / unit;
                let (line, along) = (thread / across, thread % across);
                let end = (self.width * per_chunk).saturating_sub(along).div_ceil(across);
                let origin = (self.first + line) * stride + along;
                Reader { origin, per_step: across, per_pass: THREADS / across * stride, end }
            }
        }
    }

    impl Reader {
        /// The thread's unit, unless zeros stand for it.
        pub fn get<U>(self, units: &[U], step: usize, pass: usize) -> Option<&U> {
            let len = if step < self.end { units.len() } else { 0 };
            units[..len].get(self.index(step, pass))
        }

        pub fn index(self, step: usize, pass: usize) -> usize {
            self.origin + step * self.per_step + pass * self.per_pass
        }
    }
}

/// Neighbouring groups go down this many rows of blocks before they go across, so that those which run
/// together share more of their factors in the cache.
#[device]
const BAND: usize = 16;

/// Each group works out a block of `64 * M` by `64 * N`, whose entries have `depth` terms.
#[kernel(group = THREADS)]
pub fn multiply<T: Input, E: Epilogue, const M: usize, const N: usize>(
    depth: usize,
    lines: [Lines; 2],
    to: Destination,
    epilogue: E,
    a: &[Chunk],
    b: &[Chunk],
    data: &[E::Data],
    narrow: &mut [T],
    wide: &mut [f32],
    #[spec(default = false)] a_by_terms: bool,
    #[spec(default = true)] b_by_terms: bool,
) {
    let [number, batch] = group::index_xy();
    let (down, across) = (to.rows.div_ceil(64 * M), to.columns.div_ceil(64 * N).max(1));
    let (band, within) = (number / (BAND * across) * BAND, number % (BAND * across));
    let height = (down - band).clamp(1, BAND);
    let (top, left) = ((band + within % height) * 64 * M, within / height * 64 * N);

    let [of_a, of_b] = lines;
    let a = Panel {
        chunks: of_a.of(a, batch),
        width: of_a.width,
        stride: of_a.stride,
        is_by_terms: a_by_terms,
        first: top,
    };
    let b = Panel {
        chunks: of_b.of(b, batch),
        width: of_b.width,
        stride: of_b.stride,
        is_by_terms: b_by_terms,
        first: left,
    };
    let sink = Sink { to, batch, epilogue, data, narrow, wide };
    if T::has_tiles() | E::__ALWAYS_IN_TILES {
        tiled::multiply::<T, E, M, N>(depth, a, b, sink);
    } else {
        lanewise::multiply::<T, E, M, N>(depth, a, b, sink);
    }
}
