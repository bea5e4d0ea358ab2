//! Lays out the launches of a product.

use kernel_runtime::matrix::Chunk;
use kernel_runtime::{Error, Slice, SliceMut, bf16, f16};

use super::blocked;
use super::epilogue::{Compiled, Destination, Epilogue, Unchanged};
use super::operand::{Input, Lines, Operand};
use super::plan::{Block, Plan, Work};
use super::view::MatrixMut;
use crate::tile::is_for_cpu;

/// What a product of `T`s can be stored as: `T` or `f32`.
#[diagnostic::on_unimplemented(
    message = "a product of `{T}`s can be stored as `{T}` or `f32`, but not as `{Self}`"
)]
pub trait Output<T>: Input {}

impl<T: Input> Output<T> for f32 {}
impl Output<f16> for f16 {}
impl Output<bf16> for bf16 {}

/// The arguments of the kernels that multiply, which say what they mean.
#[expect(missing_docs)]
pub struct Job<'a, T, E: Epilogue> {
    pub block: Block,
    /// Whether Hopper's kernel is to run, and not that of `block`.
    pub is_for_hopper: bool,
    pub groups: [usize; 3],
    pub depth: usize,
    pub terms: usize,
    pub lines: [Lines; 2],
    pub is_by_terms: [bool; 2],
    pub a: Slice<'a, Chunk>,
    pub b: Slice<'a, Chunk>,
    pub out: Outlet<'a, T, E>,
}

/// The arguments from which a kernel makes its sink.
#[expect(missing_docs)]
pub struct Outlet<'a, T, E: Epilogue> {
    pub to: Destination,
    pub epilogue: E,
    pub data: Slice<'a, E::Data>,
    pub narrow: SliceMut<'a, T>,
    pub wide: SliceMut<'a, f32>,
}

impl<'a, T: Input, E: Epilogue> Job<'a, T, E> {
    fn new(work: Work, plan: Plan, [a, b]: [&'a Operand; 2], out: Outlet<'a, T, E>) -> Self {
        Job {
            block: plan.block,
            is_for_hopper: false,
            groups: [plan.block.count(work.rows, work.columns), work.batch, plan.parts],
            depth: work.depth,
            terms: plan.terms,
            lines: [a.lines, b.lines],
            is_by_terms: [a.is_by_terms, b.is_by_terms],
            a: a.chunks(),
            b: b.chunks(),
            out,
        }
    }

    /// Whether every block is plain, for a kernel that can gain by that.
    pub fn is_plain(&self) -> bool {
        let (to, [height, width]) = (self.out.to, self.block.size());
        let (bottom, right) =
            (to.rows.next_multiple_of(height), to.columns.next_multiple_of(width));
        size_of::<T>() == 2 && to.is_plain(bottom, right)
    }
}

pub(super) fn run<T: Input, O: Output<T>, E: Compiled<T>>(
    epilogue: E,
    factors: [&Operand; 2],
    depth: usize,
    [alpha, beta]: [f32; 2],
    mut c: MatrixMut<'_, O>,
    data: Option<Slice<'_, E::Data>>,
    is_portable: bool,
) -> Result<(), Error> {
    let (device, shape) = (c.elements.device().clone(), c.shape.plain());
    let (rows, columns, stride, step) = (shape.rows, shape.columns, shape.stride, shape.step);
    let is_transposed = shape.is_transposed;
    let to = Destination { rows, columns, stride, step, alpha, beta, is_transposed };
    let work = Work { rows, columns, depth, batch: shape.count, is_half: size_of::<T>() == 2 };
    let plan = work.plan(&device);

    let (mut no_narrow, mut no_wide, no_data) =
        (device.allocate(0)?, device.allocate(0)?, device.allocate(0)?);
    let (narrow, wide) = match size_of::<O>() {
        4 => (Some(no_narrow.slice_mut(..)), c.elements.cast_mut()),
        _ => (c.elements.cast_mut(), Some(no_wide.slice_mut(..))),
    };
    let (narrow, wide) = narrow.zip(wide).expect("the result holds `T` or `f32`");
    let out = Outlet { to, epilogue, data: data.unwrap_or(no_data.slice(..)), narrow, wide };
    if is_for_cpu(&device) && blocked::suits(work) {
        let sums = blocked::multiply::<T>(&device, work, factors)?;
        return E::add_parts(sums.slice(..), [work.batch, 1], out);
    }
    let mut job = Job::new(work, plan, factors, out);
    job.is_for_hopper = job.hopper_squares().is_some_and(|[all, at_once]| {
        !is_portable && work.time_on_hopper(all.div_ceil(at_once)) <= plan.time
    });
    if job.is_for_hopper || plan.parts == 1 {
        return E::launch(job);
    }

    let step = rows * columns;
    let (mut sums, mut no_narrow, no_data) = (
        device.allocate(step * plan.parts * work.batch)?,
        device.allocate(0)?,
        device.allocate(0)?,
    );
    let parts = Outlet {
        to: Destination { stride: columns, step, alpha: 1.0, beta: 0.0, ..to },
        epilogue: Unchanged,
        data: no_data.slice(..),
        narrow: no_narrow.slice_mut(..),
        wide: sums.slice_mut(..),
    };
    E::launch_unchanged(Job::new(work, plan, factors, parts))?;
    E::add_parts(sums.slice(..), [work.batch, plan.parts], job.out)
}
