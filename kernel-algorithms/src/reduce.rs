//! Combines all of a buffer's elements.
//!
//! One launch leaves a total for each span of tiles, and a second combines those. The spans depend
//! on the length alone, so the tree is the same on every device.

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSlice, AsSliceMut, Element, Error, GroupLaunch, Slice, SliceMut};

use crate::arguments::{may_wait, same_device, single};
use crate::bits::{view, view_mut};
use crate::operator::{BuiltIn, Extreme, Max, Min, Operator, Sum, for_each_built_in};
use crate::tile::Tile;
use crate::widen::{Total, Widen};

#[device]
const THREADS: usize = 256;
/// Enough groups to fill any GPU several times, and few enough totals for one group.
const MAX_GROUPS: usize = 8192;
/// One group gets through this many tiles sooner than a second launch starts.
const FEW_TILES: usize = 2;

/// An [`Operator`] that [`reduce`] has been compiled for, on elements of type `T`.
#[diagnostic::on_unimplemented(
    message = "`reduce` has not been compiled for `{T}` and `{Self}`",
    note = "write `kernel_algorithms::instantiate!(reduce<{T}, {Self}>);`"
)]
pub trait Reduce<T: Element>: Copy {
    #[doc(hidden)]
    const BUILT_IN: Option<BuiltIn> = None;

    #[doc(hidden)]
    fn run(self, input: Slice<'_, T>, result: SliceMut<'_, T>) -> Result<(), Error>;
}

/// Combines the elements in their order, and waits for the result. With none it is the identity.
/// With a [`Wide`](crate::Wide) operator, the result may be wider than the elements.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// use kernel_algorithms::{Max, reduce};
///
/// let values = Device::best()?.upload(&[3, -7, 12, 5])?;
/// assert_eq!(reduce(&values, Max)?, 12);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub fn reduce<N: Element, T: Element>(
    input: &(impl AsSlice<N> + ?Sized),
    op: impl Reduce<T> + Widen<N, T> + Total<N, T>,
) -> Result<T, Error> {
    may_wait("`reduce`", input.as_slice().device(), "use `reduce_into`")?;
    let mut result = input.as_slice().device().allocate(1)?;
    reduce_into(input, &mut result, op)?;
    Ok(result.to_vec()?.remove(0))
}

/// As [`reduce`], but leaves the result in the one element of `result` and does not wait. That
/// may be [wider](Widen) than the elements.
pub fn reduce_into<N: Element, T: Element, Op: Reduce<T> + Widen<N, T>>(
    input: &(impl AsSlice<N> + ?Sized),
    result: &mut (impl AsSliceMut<T> + ?Sized),
    op: Op,
) -> Result<(), Error> {
    let input = input.as_slice();
    same_device("reduce_into", ("input", input), ("result", result.as_slice()))?;
    single("reduce_into", ("result", result.as_slice()))?;
    Op::source(input).reduce(Op::BUILT_IN, result.as_slice_mut(), |input, to| op.run(input, to))
}

/// Queues a reduction. `kernel` passes its arguments on to an instance of [`reduce_tiles`].
pub fn queue_reduction<T: Element>(
    input: Slice<'_, T>,
    result: SliceMut<'_, T>,
    kernel: impl Fn(usize, Slice<'_, T>, SliceMut<'_, T>) -> GroupLaunch,
) -> Result<(), Error> {
    let (device, tile) = (input.device(), THREADS * share::<T>());
    let tiles = input.len().div_ceil(tile);
    if tiles <= FEW_TILES {
        return kernel(tiles, input, result).launch_groups(device, 1);
    }
    let span = tiles.div_ceil(MAX_GROUPS);
    let mut totals = device.allocate(tiles.div_ceil(span))?;
    let groups = totals.len();
    kernel(span, input, totals.slice_mut(..)).launch_groups(device, groups)?;
    kernel(groups.div_ceil(tile), totals.slice(..), result).launch_groups(device, 1)
}

/// The elements that a thread takes from each tile.
#[device]
fn share<T>() -> usize {
    match size_of::<T>() {
        ..=4 => 16,
        5..=8 => 8,
        9..=16 => 4,
        _ => 1,
    }
}

/// Each group combines `span` tiles.
#[kernel(group = THREADS)]
pub fn reduce_tiles<T: Copy + 'static, Op: Operator<T>>(
    op: Op,
    span: usize,
    input: &[T],
    totals: &mut [T],
) {
    let total = match share::<T>() {
        16 => reduce_span::<T, Op, 4, 4>(op, span, input),
        8 => reduce_span::<T, Op, 2, 4>(op, span, input),
        4 => reduce_span::<T, Op, 1, 4>(op, span, input),
        _ => reduce_span::<T, Op, 1, 1>(op, span, input),
    };
    if group::thread() == 0 {
        totals[group::index()] = if input.is_empty() { op.identity() } else { total };
    }
}

#[device]
fn reduce_span<T: Copy + 'static, Op: Operator<T>, const RUN: usize, const RUNS: usize>(
    op: Op,
    span: usize,
    input: &[T],
) -> T {
    let mut total = op.padding();
    for turn in 0..span {
        // Memory is quickest when the groups read neighbouring tiles.
        let index = match Op::COMMUTATIVE {
            true => turn * group::count() + group::index(),
            false => group::index() * span + turn,
        };
        let start = index * THREADS * RUN * RUNS;
        let mut tile = Tile::<T, RUN, RUNS>::load(input, start, op.padding());
        if Op::COMMUTATIVE {
            // A total for each tile keeps the chain of roundings short.
            let mut own = op.padding();
            tile.visit(|_, item| own = op.combine(own, *item));
            total = op.combine(total, own);
        } else {
            total = op.combine(total, tile.reduce(op));
        }
    }
    if Op::COMMUTATIVE { group::reduce(total, |a, b| op.combine(a, b)) } else { total }
}

kernel_runtime::instantiate!(
    reduce_tiles<u32, Sum>,
    reduce_tiles<u64, Sum>,
    reduce_tiles<f32, Sum>,
    reduce_tiles<f64, Sum>,
    reduce_tiles<u32, Extreme>,
    reduce_tiles<i32, Extreme>,
    reduce_tiles<u64, Extreme>,
    reduce_tiles<i64, Extreme>,
    reduce_tiles<f32, Extreme>,
    reduce_tiles<f64, Extreme>,
);

macro_rules! built_in {
    ($operator:ident, $element:ty, $op:expr, $seen_as:ty) => {
        impl Reduce<$element> for $operator {
            const BUILT_IN: Option<BuiltIn> = Some(BuiltIn::$operator);

            fn run(
                self,
                input: Slice<'_, $element>,
                mut result: SliceMut<'_, $element>,
            ) -> Result<(), Error> {
                queue_reduction(view(input), view_mut(&mut result), |span, input, mut totals| {
                    reduce_tiles::<$seen_as, _>($op, span, &input, &mut totals)
                })
            }
        }
    };
}

for_each_built_in!(built_in);
