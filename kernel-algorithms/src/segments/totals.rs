//! Reductions and scans of each segment.

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSlice, AsSliceMut, Element, Error, GroupLaunch, Slice, SliceMut};

use super::bounds::{Cut, Segments};
use super::tiling::{Join, Parts, Plan, THREADS, Tiling, TilingArgs, join_tiles};
use crate::arguments::{alike, same_device, sized};
use crate::bits::{view, view_mut};
use crate::operator::{Extreme, Max, Min, Operator, Sum, for_each_built_in};
use crate::tile::tail_mut;
use crate::widen::{Wide, Widen};

/// An [`Operator`] that [`segmented_reduce`] and the segmented scans have been compiled for, on
/// elements of type `T`.
#[diagnostic::on_unimplemented(
    message = "reductions and scans of segments have not been compiled for `{T}` and `{Self}`",
    note = "write `kernel_algorithms::instantiate!(segmented<{T}, {Self}>);`"
)]
pub trait Segmented<T: Element>: Copy {
    #[doc(hidden)]
    fn run(self, folding: Folding<'_, T>) -> Result<(), Error>;
}

/// The arguments of a reduction or a scan of segments.
#[derive(Debug)]
pub struct Folding<'a, T> {
    cut: Cut,
    writes: Writes,
    input: Slice<'a, T>,
    output: SliceMut<'a, T>,
}

/// What a launch of [`fold_tiles`] writes.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
pub enum Writes {
    /// Its parts, and the totals of segments.
    Totals,
    /// Its parts alone.
    Parts,
    /// The running totals up to each element.
    Inclusive,
    /// Those before each element.
    Exclusive,
}

/// Sets each of `totals` to the elements of its segment combined, or the identity if there are none.
/// The totals may be [wider](Widen) than the elements.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// use kernel_algorithms::{Max, Rows, Sum, segmented_reduce};
///
/// let device = Device::best()?;
/// let (values, mut totals) = (device.upload(&[1, 2, 3, 4, 5, 6])?, device.zeros(3)?);
/// segmented_reduce(&values, &mut totals, Rows(2), Max)?;
/// assert_eq!(totals.to_vec()?, [2, 4, 6]);
/// segmented_reduce(&values, &mut totals, &device.upload(&[0, 4, 4, 6])?, Sum)?;
/// assert_eq!(totals.to_vec()?, [10, 0, 11]);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub fn segmented_reduce<'a, N: Element, T: Element, Op: Segmented<T> + Widen<N, T>>(
    input: &(impl AsSlice<N> + ?Sized),
    totals: &mut (impl AsSliceMut<T> + ?Sized),
    segments: impl Into<Segments<'a>>,
    op: Op,
) -> Result<(), Error> {
    let (function, input) = ("segmented_reduce", input.as_slice());
    same_device(function, ("input", input), ("totals", totals.as_slice()))?;
    let cut = Cut::new(function, ("input", input), segments.into())?;
    sized(function, ("totals", totals.as_slice()), cut.count, "one for each segment")?;
    fold(cut, Writes::Totals, input, totals.as_slice_mut(), op)
}

/// As [`inclusive_scan`](crate::inclusive_scan), starting afresh in each segment.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// use kernel_algorithms::{Rows, Sum, segmented_inclusive_scan};
///
/// let device = Device::best()?;
/// let mut sums = device.zeros(6)?;
/// segmented_inclusive_scan(&device.upload(&[1, 2, 3, 4, 5, 6])?, &mut sums, Rows(3), Sum)?;
/// assert_eq!(sums.to_vec()?, [1, 3, 6, 4, 9, 15]);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub fn segmented_inclusive_scan<'a, N: Element, T: Element>(
    input: &(impl AsSlice<N> + ?Sized),
    output: &mut (impl AsSliceMut<T> + ?Sized),
    segments: impl Into<Segments<'a>>,
    op: impl Segmented<T> + Widen<N, T>,
) -> Result<(), Error> {
    let (input, output) = (input.as_slice(), output.as_slice_mut());
    scan("segmented_inclusive_scan", Writes::Inclusive, input, output, segments.into(), op)
}

/// As [`exclusive_scan`](crate::exclusive_scan), so each segment starts with the identity.
pub fn segmented_exclusive_scan<'a, N: Element, T: Element>(
    input: &(impl AsSlice<N> + ?Sized),
    output: &mut (impl AsSliceMut<T> + ?Sized),
    segments: impl Into<Segments<'a>>,
    op: impl Segmented<T> + Widen<N, T>,
) -> Result<(), Error> {
    let (input, output) = (input.as_slice(), output.as_slice_mut());
    scan("segmented_exclusive_scan", Writes::Exclusive, input, output, segments.into(), op)
}

fn scan<N: Element, T: Element, Op: Segmented<T> + Widen<N, T>>(
    function: &str,
    writes: Writes,
    input: Slice<'_, N>,
    output: SliceMut<'_, T>,
    segments: Segments<'_>,
    op: Op,
) -> Result<(), Error> {
    alike(function, ("input", input), ("output", output.slice(..)))?;
    let cut = Cut::new(function, ("input", input), segments)?;
    fold(cut, writes, input, output, op)
}

fn fold<N: Element, T: Element, Op: Segmented<T> + Widen<N, T>>(
    cut: Cut,
    writes: Writes,
    input: Slice<'_, N>,
    output: SliceMut<'_, T>,
    op: Op,
) -> Result<(), Error> {
    Op::source(input).reduce(None, output, |input, mut output| {
        op.run(Folding { cut, writes, input: input.slice(..), output: output.slice_mut(..) })
    })
}

impl<T: Element> Folding<'_, T> {
    /// Queues the work. `kernel` passes its arguments on to an instance of [`fold_tiles`].
    pub fn queue(
        self,
        kernel: impl Fn(
            TilingArgs<'_>,
            Writes,
            &Slice<'_, T>,
            &mut Buffer<Parts<T>>,
            &mut SliceMut<'_, T>,
        ) -> GroupLaunch,
        join: impl Join<T>,
    ) -> Result<(), Error> {
        let Folding { cut, writes, input, mut output } = self;
        let device = &output.device().clone();
        let (plan, input) = (Plan::new::<T>(device, cut)?, &input);
        if writes == Writes::Totals {
            let reduce = |tiling: TilingArgs<'_>, parts: &mut _, totals: &mut SliceMut<'_, T>| {
                kernel(tiling, writes, input, parts, totals)
            };
            return plan.reduce(output, reduce, join).map(drop);
        }
        let mut parts = plan.reduce(
            device.allocate(0)?.slice_mut(..),
            |tiling, parts, _| kernel(tiling, Writes::Parts, input, parts, &mut output),
            join,
        )?;
        kernel(plan.tiling(), writes, input, &mut parts, &mut output)
            .launch_groups(device, plan.tiles())
    }
}

/// Each group scans a tile.
#[kernel(group = THREADS)]
pub fn fold_tiles<T: Copy + 'static, Op: Operator<T>>(
    op: Op,
    tiling: Tiling<'_>,
    writes: Writes,
    input: &[T],
    parts: &mut [Parts<T>],
    output: &mut [T],
) {
    let items = tiling.load::<T, T>(input, op.padding());
    let is_scan = matches!(writes, Writes::Inclusive | Writes::Exclusive);
    if is_scan | tiling.needs_scan::<T, Op>() {
        // Each call of `scan` has its own group memory, so all kinds share this one.
        let before = if is_scan { parts[group::index()][0] } else { op.padding() };
        let running = tiling.scan(op, writes != Writes::Exclusive, before, || items);
        if is_scan {
            let (start, len) = tiling.elements::<T>();
            let target = tail_mut(output, start);
            for at in (group::thread()..len.min(target.len())).step_by(THREADS) {
                target[at] = running[at];
            }
        } else {
            let totals = if writes == Writes::Totals { output.len() } else { 0 };
            tiling.reduce_scanned(op, running, parts, &mut output[..totals]);
        }
    } else {
        tiling.reduce_directly(op, items, parts);
    }
}

macro_rules! instances {
    ($($element:ident $op:ident),*) => {
        kernel_runtime::instantiate!($(fold_tiles<$element, $op>, join_tiles<$element, $op>),*);
    };
}

instances!(u32 Sum, u64 Sum, f32 Sum, f64 Sum);
instances!(u32 Extreme, i32 Extreme, u64 Extreme, i64 Extreme, f32 Extreme, f64 Extreme);

macro_rules! built_in {
    ($operator:ty, $element:ty, $op:expr, $seen_as:ty) => {
        impl Segmented<$element> for $operator {
            fn run(self, folding: Folding<'_, $element>) -> Result<(), Error> {
                let Folding { cut, writes, input, mut output } = folding;
                Folding { cut, writes, input: view(input), output: view_mut(&mut output) }.queue(
                    |tiling, writes, input, parts, output| {
                        fold_tiles::<$seen_as, _>($op, tiling, writes, input, parts, output)
                    },
                    |tiling, each, parts, totals| {
                        join_tiles::<$seen_as, _>($op, tiling, each, parts, totals)
                    },
                )
            }
        }
    };
}

for_each_built_in!(built_in);

impl<T: Element, Op: Segmented<T>> Segmented<T> for Wide<Op> {
    fn run(self, folding: Folding<'_, T>) -> Result<(), Error> {
        self.0.run(folding)
    }
}

#[cfg(feature = "narrow")]
macro_rules! half {
    ($op:ident, $half:ty) => {
        impl Segmented<$half> for $op {
            fn run(self, folding: Folding<'_, $half>) -> Result<(), Error> {
                let Folding { cut, writes, input, output } = folding;
                crate::narrow::through_f32(Some(input), output, |input, totals| {
                    fold(cut, writes, input, totals.slice_mut(..), self)
                })
            }
        }
    };
}

#[cfg(feature = "narrow")]
crate::narrow::for_each_half!(half);
