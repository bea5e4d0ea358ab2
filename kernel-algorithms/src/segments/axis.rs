//! Reductions along one axis of a view.
//!
//! Each launch shortens the axis by combining runs of neighbours, and leaves the other axes as they are.

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSliceMut, Element, Error, Launch, SliceMut};

use crate::arguments::{refuse, sized};
use crate::operator::{BuiltIn, Max, Min, Operator, Sum};

/// The neighbours that one thread combines.
#[device]
const RUN: usize = 16;

/// An [`Operator`] that [`reduce_axis`] has been compiled for, on elements of type `T`.
#[diagnostic::on_unimplemented(
    message = "`reduce_axis` has not been compiled for `{T}` and `{Self}`",
    note = "write `kernel_algorithms::instantiate!(reduce_axis<{T}, {Self}>);`"
)]
pub trait ReduceAxis<T: Element>: Copy {
    #[doc(hidden)]
    fn run(self, input: View<'_, T, 4>, axis: usize, totals: SliceMut<'_, T>) -> Result<(), Error>;
}

/// Combines the elements of a buffer's view along `axis`, in their order. `totals` has one for each
/// position on the other axes, with the first of those fastest.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// use kernel_algorithms::{Sum, reduce_axis};
///
/// let device = Device::best()?;
/// let (table, mut columns) = (device.upload(&[1, 2, 3, 40, 50, 60])?, device.zeros(3)?);
/// reduce_axis(table.view([3, 2])?, 1, &mut columns, Sum)?;
/// assert_eq!(columns.to_vec()?, [41, 52, 63]);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub fn reduce_axis<T: Element, const D: usize>(
    input: View<'_, T, D>,
    axis: usize,
    totals: &mut (impl AsSliceMut<T> + ?Sized),
    op: impl ReduceAxis<T>,
) -> Result<(), Error> {
    if axis >= D {
        return refuse("reduce_axis", format!("cannot take axis {axis} of a view that has {D}"));
    }
    let shape: [usize; 4] = std::array::from_fn(|at| input.shape().get(at).copied().unwrap_or(1));
    let others = (0..D).filter(|&other| other != axis);
    let count = others.fold(1, |count: usize, other| count.saturating_mul(shape[other]));
    let why = "one for each position on the other axes";
    sized("reduce_axis", ("totals", totals.as_slice()), count, why)?;
    op.run(input.broadcast(shape), axis, totals.as_slice_mut())
}

/// Queues one launch, and has `op` go on from its results. `kernel` passes its arguments on to an
/// instance of [`combine_runs`].
pub fn shorten_axis<N: Element, T: Element>(
    op: impl ReduceAxis<T>,
    input: View<'_, N, 4>,
    axis: usize,
    mut totals: SliceMut<'_, T>,
    kernel: impl FnOnce(View<'_, N, 4>, [[usize; 2]; 4], &mut SliceMut<'_, T>) -> Launch,
) -> Result<(), Error> {
    if totals.is_empty() {
        return Ok(());
    }
    let (device, mut shape, mut order) = (&totals.device().clone(), input.shape(), [0, 1, 2, 3]);
    shape[axis] = shape[axis].div_ceil(RUN).max(1);
    order.swap(0, axis);
    let axes = order.map(|axis| [shape[..axis].iter().product(), shape[axis]]);
    let (input, len) = (input.permuted(order), totals.len() * shape[axis]);
    if shape[axis] == 1 {
        return kernel(input, axes, &mut totals).launch(device, len);
    }
    let mut partial = device.allocate(len)?;
    kernel(input, axes, &mut partial.slice_mut(..)).launch(device, len)?;
    op.run(partial.view(shape)?, axis, totals)
}

/// Each thread combines a run along the first axis of `input`. `axes` are the stride and the length of
/// each of those in `totals`.
#[kernel]
pub fn combine_runs<N: Copy, T: Copy + From<N>, Op: Operator<T>>(
    op: Op,
    input: View<N, 4>,
    axes: [[usize; 2]; 4],
    totals: &mut [T],
) {
    let [run, y, z, w] = axes.map(|[stride, len]| grid::index() / stride % len);
    let line = input.at(3, w).at(2, z).row(y);
    let items: [T; RUN] = core::array::from_fn(|index| {
        line.get([run * RUN + index]).map_or(op.padding(), |&item| T::from(item))
    });
    let mut total = items[0];
    for &item in &items[1..] {
        loops::unroll();
        total = op.combine(total, item);
    }
    totals[grid::index()] = if line.is_empty() { op.identity() } else { total };
}

macro_rules! numbers {
    ($($number:ident)*) => {$(
        kernel_runtime::instantiate!(combine_runs<$number, $number, BuiltIn>);
        numbers!(@ $number: Sum Min Max);
    )*};
    (@ $number:ident: $($op:ident)*) => {$(
        impl ReduceAxis<$number> for $op {
            fn run(
                self,
                input: View<'_, $number, 4>,
                axis: usize,
                totals: SliceMut<'_, $number>,
            ) -> Result<(), Error> {
                shorten_axis(self, input, axis, totals, |input, axes, totals| {
                    combine_runs::<$number, $number, _>(BuiltIn::$op, input, axes, totals)
                })
            }
        }
    )*};
}

numbers!(u32 i32 f32 u64 i64 f64 usize isize);

#[cfg(feature = "narrow")]
kernel_runtime::instantiate!(
    combine_runs<kernel_runtime::f16, f32, BuiltIn>,
    combine_runs<kernel_runtime::bf16, f32, BuiltIn>,
);

#[cfg(feature = "narrow")]
macro_rules! half {
    ($op:ident, $half:ty) => {
        impl ReduceAxis<$half> for $op {
            fn run(
                self,
                input: View<'_, $half, 4>,
                axis: usize,
                totals: SliceMut<'_, $half>,
            ) -> Result<(), Error> {
                crate::narrow::through_f32(None, totals, |_, totals| {
                    shorten_axis(self, input, axis, totals.slice_mut(..), |input, axes, totals| {
                        combine_runs::<$half, f32, _>(BuiltIn::$op, input, axes, totals)
                    })
                })
            }
        }
    };
}

#[cfg(feature = "narrow")]
crate::narrow::for_each_half!(half);
