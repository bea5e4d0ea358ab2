//! Copies the elements that a rule keeps, in their order.
//!
//! Each subgroup holds a stretch of the tile, and ballots tell its lanes where their elements go.
//! They are packed in group memory if the tile waits there, and otherwise as they are written.

use std::sync::atomic::AtomicU32;

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSlice, AsSliceMut, Element, Error, GroupLaunch, Slice, SliceMut};
#[cfg(feature = "narrow")]
use kernel_runtime::{bf16, f16};

pub use self::code::{Between, Predicate};
use self::code::{keep, share};
use crate::arguments::{alike, holds_count, may_wait, refuse, same_device};
use crate::bits::{view, view_mut};
use crate::chain::{Author, Chain, Packed, Pass, THREADS};

/// A rule that [`select`] has been compiled for, on elements of type `T`: [`Between`], [`Flagged`],
/// [`Distinct`] or a [`Predicate`] of your own.
#[diagnostic::on_unimplemented(
    message = "`select` has not been compiled for `{T}` and `{Self}`",
    note = "write `kernel_algorithms::instantiate!(select<{T}, YourPredicate>);`, or `unique<{T}>` or \
            `select_flagged<{T}>` in its place"
)]
pub trait Select<T: Element> {
    #[doc(hidden)]
    fn run(self, selecting: Selecting<'_, T>) -> Result<(), Error>;
}

/// Keeps the elements whose flag is true. There must be a flag for each.
#[derive(Clone, Copy, Debug)]
pub struct Flagged<'a>(pub Slice<'a, bool>);

/// Keeps the first element of each run of equal neighbours, as [`Vec::dedup`] does.
#[derive(Clone, Copy, Debug)]
pub struct Distinct;

/// The arguments of a selection.
#[derive(Debug)]
pub struct Selecting<'a, T> {
    input: Slice<'a, T>,
    output: SliceMut<'a, T>,
    count: SliceMut<'a, u32>,
}

/// Copies the elements that `rule` keeps to the start of `output`, and waits to tell how many.
/// `output` must be at least as long as `input`, and the rest of it stays as it is.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// use kernel_algorithms::{Between, select};
///
/// let device = Device::best()?;
/// let (values, mut kept) = (device.upload(&[5, -2, 9, 0, 3])?, device.zeros(5)?);
/// let count = select(&values, &mut kept, Between(1, 5))?;
/// assert_eq!(kept.slice(..count).to_vec()?, [5, 3]);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub fn select<T: Element>(
    input: &(impl AsSlice<T> + ?Sized),
    output: &mut (impl AsSliceMut<T> + ?Sized),
    rule: impl Select<T>,
) -> Result<usize, Error> {
    wait_for_count("`select`", input.as_slice().device(), "use `select_into`", |count| {
        select_into(input, output, count, rule)
    })
}

/// Reads the count that `work` leaves. The other arguments are those of [`may_wait`].
pub(crate) fn wait_for_count(
    function: &'static str,
    device: &Device,
    instead: &'static str,
    work: impl FnOnce(&mut Buffer<u32>) -> Result<(), Error>,
) -> Result<usize, Error> {
    may_wait(function, device, instead)?;
    let mut count = device.allocate(1)?;
    work(&mut count)?;
    Ok(count.to_vec()?[0] as usize)
}

/// As [`select`], but leaves the number in the one element of `count` and does not wait.
pub fn select_into<T: Element>(
    input: &(impl AsSlice<T> + ?Sized),
    output: &mut (impl AsSliceMut<T> + ?Sized),
    count: &mut (impl AsSliceMut<u32> + ?Sized),
    rule: impl Select<T>,
) -> Result<(), Error> {
    let (input, output, count) = (input.as_slice(), output.as_slice_mut(), count.as_slice_mut());
    same_device("select", ("input", input), ("output", output.slice(..)))?;
    holds_count("select", input, count.slice(..))?;
    if output.len() < input.len() {
        let (needed, len) = (input.len(), output.len());
        let reason = format!("may keep all {needed} elements of `input`, but `output` holds {len}");
        return refuse("select", reason);
    }
    rule.run(Selecting { input, output, count })
}

/// [`select`] with [`Distinct`]. Of sorted input it leaves each value once.
pub fn unique<T: Element>(
    input: &(impl AsSlice<T> + ?Sized),
    output: &mut (impl AsSliceMut<T> + ?Sized),
) -> Result<usize, Error>
where
    Distinct: Select<T>,
{
    may_wait("`unique`", input.as_slice().device(), "use `unique_into`")?;
    select(input, output, Distinct)
}

/// As [`unique`], but leaves the number in the one element of `count` and does not wait.
pub fn unique_into<T: Element>(
    input: &(impl AsSlice<T> + ?Sized),
    output: &mut (impl AsSliceMut<T> + ?Sized),
    count: &mut (impl AsSliceMut<u32> + ?Sized),
) -> Result<(), Error>
where
    Distinct: Select<T>,
{
    select_into(input, output, count, Distinct)
}

impl<T: Element> Selecting<'_, T> {
    /// Refuses flags that do not suit the input.
    pub fn admit(&self, flags: Flagged<'_>) -> Result<(), Error> {
        alike("select", ("input", self.input), ("flags", flags.0))
    }

    /// Queues the selection. `kernel` passes its arguments on to one of this file's kernels.
    pub fn queue(
        mut self,
        author: Author,
        kernel: impl Fn(
            Pass,
            &Slice<'_, T>,
            &mut SliceMut<'_, T>,
            &mut SliceMut<'_, u32>,
            &mut Buffer<u32>,
        ) -> GroupLaunch,
    ) -> Result<(), Error> {
        let tiles = self.input.len().div_ceil(THREADS * share::<T>());
        if tiles == 0 {
            return self.count.fill(0);
        }
        Chain::<u32>::new::<Packed>(self.input.device(), tiles)?.run(author, |pass, chain| {
            kernel(pass, &self.input, &mut self.output, &mut self.count, &mut chain.words)
        })
    }

    fn view<U: Element>(&mut self) -> Selecting<'_, U> {
        let (output, count) = (view_mut(&mut self.output), self.count.slice_mut(..));
        Selecting { input: view(self.input), output, count }
    }
}

/// Keeps the elements that pass a test.
#[kernel(group = THREADS)]
pub fn select_passing<T: Copy + 'static, P: Predicate<T>>(
    predicate: P,
    pass: Pass,
    input: &[T],
    output: &mut [T],
    count: &mut [u32],
    words: &[AtomicU32],
) {
    keep(pass, (input, None), output, count, words, |_, value| predicate.test(value));
}

/// Keeps the elements whose flag is set.
#[kernel(group = THREADS)]
pub fn select_flagged<T: Copy + 'static>(
    flags: &[bool],
    pass: Pass,
    input: &[T],
    output: &mut [T],
    count: &mut [u32],
    words: &[AtomicU32],
) {
    keep(pass, (input, Some(flags)), output, count, words, |_, _| true);
}

/// Keeps the elements that differ from the one before.
#[kernel(group = THREADS)]
pub fn select_distinct<T: Copy + PartialEq + 'static>(
    pass: Pass,
    input: &[T],
    output: &mut [T],
    count: &mut [u32],
    words: &[AtomicU32],
) {
    keep(pass, (input, None), output, count, words, |at, value| {
        (input.get(at.wrapping_sub(1)).copied().unwrap_or(value) != value) | (at == 0)
    });
}

#[device]
mod code {
    use core::sync::atomic::AtomicU32;

    use kernel_runtime::prelude::*;

    use crate::chain::{Packed, Pass, Relay, THREADS, Work, parks};
    use crate::operator::Sum;
    use crate::tile::{Stretch, USUAL_LANES, tail, tail_mut};

    /// A test of one element, for [`select`](crate::select()). Like an [`Operator`](crate::Operator),
    /// it is a `#[repr(C)]` struct whose fields are its parameters.
    pub trait Predicate<T>: Copy {
        /// Whether to keep `value`.
        fn test(self, value: T) -> bool;
    }

    /// Keeps the numbers from the first to the second, both included. A NaN is never kept.
    #[derive(Clone, Copy, Debug)]
    #[repr(C)]
    pub struct Between<T>(pub T, pub T);

    impl<T: Copy + PartialOrd> Predicate<T> for Between<T> {
        fn test(self, value: T) -> bool {
            (self.0 <= value) & (value <= self.1)
        }
    }

    /// The elements that a thread takes from each tile.
    pub fn share<T>() -> usize {
        match size_of::<T>() {
            ..=4 => 32,
            5..=8 => 16,
            9..=32 => 4,
            _ => 1,
        }
    }

    /// Selects by `flags` if there are any, and by `rule`, which is given an element's position and
    /// its value.
    pub fn keep<T: Copy + 'static, R: Fn(usize, T) -> bool>(
        pass: Pass,
        (input, flags): (&[T], Option<&[bool]>),
        output: &mut [T],
        count: &mut [u32],
        words: &[AtomicU32],
        rule: R,
    ) {
        let tile = THREADS * share::<T>();
        let relay = Relay::<u32, Packed>::new(pass, input.len().div_ceil(tile), words, &mut []);
        let parked = group::shared_slice(if parks::<T>() { tile } else { 0 });
        let task =
            Task { rule, padding: input[0], input, flags, output, count: &mut count[0], parked };
        match share::<T>() {
            32 => relay.run(Sum, Tiles::<T, R, 32>(task)),
            16 => relay.run(Sum, Tiles::<T, R, 16>(task)),
            4 => relay.run(Sum, Tiles::<T, R, 4>(task)),
            _ => relay.run(Sum, Tiles::<T, R, 1>(task)),
        }
    }

    struct Task<'a, T, R> {
        rule: R,
        padding: T,
        input: &'a [T],
        flags: Option<&'a [bool]>,
        output: &'a mut [T],
        count: &'a mut u32,
        /// Each subgroup has its own stretch of this.
        parked: &'a mut [T],
    }

    /// The task, with `N` items of each tile for each thread.
    struct Tiles<'a, T, R, const N: usize>(Task<'a, T, R>);

    #[derive(Clone, Copy)]
    struct Held<T, const N: usize> {
        items: [T; N],
        /// A bit for each item.
        kept: u32,
        /// How many the tile's earlier subgroups keep.
        before: u32,
        /// How many this subgroup has parked.
        parked: u32,
    }

    impl<T: Copy, const N: usize> Held<T, N> {
        /// Hands each item to `put` with whether it is kept, and its place among those that the
        /// subgroup keeps. Gives their number.
        fn pack(&self, mut put: impl FnMut(T, bool, u32)) -> u32 {
            let (lower_lanes, mut count) = ((1u64 << subgroup::lane()) - 1, 0);
            for (index, &item) in self.items.iter().enumerate() {
                loops::unroll();
                let is_kept = self.kept & 1 << index != 0;
                let keepers = subgroup::ballot(is_kept);
                put(item, is_kept, count + (keepers & lower_lanes).count_ones());
                count += keepers.count_ones();
            }
            count
        }
    }

    /// Where the subgroup's stretch of a parked tile starts. Only cards with the usual lanes park.
    fn parking_place<const N: usize>() -> usize {
        group::thread() / USUAL_LANES * USUAL_LANES * N
    }

    impl<T: Copy, R: Fn(usize, T) -> bool, const N: usize> Work<u32> for Tiles<'_, T, R, N> {
        type Held = Held<T, N>;

        fn start(&self, tile: usize) -> (Held<T, N>, Option<u32>) {
            let (Task { rule, input, flags, padding, .. }, start) = (&self.0, tile * THREADS * N);
            let (source, flags) = (tail(input, start), flags.map(|flags| tail(flags, start)));
            let lanes = if parks::<T>() { USUAL_LANES } else { subgroup::size() };
            let stretch = Stretch::<N> { lanes };
            let (items, mut kept) = (stretch.load(source, *padding), 0u32);
            if let Some((_, usual)) = stretch.usual(source) {
                let flags = flags.map(|flags| &flags[..THREADS * N]);
                for (index, &item) in items.iter().enumerate() {
                    loops::unroll();
                    let at = usual.position(index);
                    let is_kept = flags.is_none_or(|flags| flags[at]) & rule(start + at, item);
                    kept |= (is_kept as u32) << index;
                }
            } else {
                let mut test = |index: usize| {
                    let at = stretch.position(index);
                    let is_kept = flags.is_none_or(|flags| flags.get(at) == Some(&true))
                        && source.get(at).is_some_and(|&item| rule(start + at, item));
                    kept |= (is_kept as u32) << index;
                };
                if flags.is_some() && lanes < USUAL_LANES {
                    // A driver cannot write this loop out, which would spill where subgroups are narrow.
                    let left = source.len().saturating_sub(stretch.position(0)).min(N * lanes);
                    for index in 0..(left + lanes - 1) >> lanes.trailing_zeros() {
                        test(index);
                    }
                } else {
                    for index in 0..N {
                        test(index);
                    }
                }
            }
            let through = group::inclusive_scan(kept.count_ones(), |a: u32, b: u32| a + b);
            let before = subgroup::shuffle(through - kept.count_ones(), 0);
            let total = (group::thread() == THREADS - 1).then_some(through);
            (Held { items, kept, before, parked: 0 }, total)
        }

        fn park(&mut self, held: &mut Held<T, N>) {
            if parks::<T>() {
                group::barrier();
                let own = &mut self.0.parked[parking_place::<N>()..][..USUAL_LANES * N];
                held.parked = held.pack(|item, is_kept, at| {
                    if is_kept {
                        own[at as usize % own.len()] = item;
                    }
                });
            }
        }

        fn finish(&mut self, tile: usize, held: Held<T, N>, before: u32) {
            let (Task { input, output, count, parked, .. }, first) =
                (&mut self.0, before + held.before);
            let target = tail_mut(output, first as usize);
            let written = if parks::<T>() {
                let own = &parked[parking_place::<N>()..][..USUAL_LANES * N];
                let len = own.len().min(target.len()).min(held.parked as usize);
                for at in (group::thread() % USUAL_LANES..len).step_by(USUAL_LANES) {
                    target[at] = own[at];
                }
                held.parked
            } else {
                held.pack(|item, is_kept, at| {
                    if let Some(place) = target.get_mut(at as usize).filter(|_| is_kept) {
                        *place = item;
                    }
                })
            };
            if group::thread() == THREADS - 1 && (tile + 1) * THREADS * N >= input.len() {
                **count = first + written;
            }
        }
    }
}

kernel_runtime::instantiate!(
    select_passing<u32, Between<u32>>,
    select_passing<i32, Between<i32>>,
    select_passing<f32, Between<f32>>,
    select_passing<u64, Between<u64>>,
    select_passing<i64, Between<i64>>,
    select_passing<f64, Between<f64>>,
    select_flagged<u32>,
    select_flagged<u64>,
    select_distinct<u32>,
    select_distinct<u64>,
    select_distinct<f32>,
    select_distinct<f64>,
);

macro_rules! built_in {
    ($($number:ident: ordered as $ordered:ident, equal as $equal:ident, moved as $bits:ident;)*) => {$(
        impl Select<$number> for Between<$number> {
            fn run(self, mut selecting: Selecting<'_, $number>) -> Result<(), Error> {
                let rule = Between(self.0 as $ordered, self.1 as $ordered);
                selecting.view::<$ordered>().queue(Author::ThisCrate, |pass, input, output, count, words| {
                    select_passing::<$ordered, _>(rule, pass, input, output, count, words)
                })
            }
        }

        impl Select<$number> for Flagged<'_> {
            fn run(self, mut selecting: Selecting<'_, $number>) -> Result<(), Error> {
                selecting.admit(self)?;
                selecting.view::<$bits>().queue(Author::ThisCrate, |pass, input, output, count, words| {
                    select_flagged::<$bits>(&self.0, pass, input, output, count, words)
                })
            }
        }

        impl Select<$number> for Distinct {
            fn run(self, mut selecting: Selecting<'_, $number>) -> Result<(), Error> {
                selecting.view::<$equal>().queue(Author::ThisCrate, |pass, input, output, count, words| {
                    select_distinct::<$equal>(pass, input, output, count, words)
                })
            }
        }
    )*};
}

built_in! {
    u32: ordered as u32, equal as u32, moved as u32;
    i32: ordered as i32, equal as u32, moved as u32;
    f32: ordered as f32, equal as f32, moved as u32;
    u64: ordered as u64, equal as u64, moved as u64;
    i64: ordered as i64, equal as u64, moved as u64;
    f64: ordered as f64, equal as f64, moved as u64;
    usize: ordered as u64, equal as u64, moved as u64;
    isize: ordered as i64, equal as u64, moved as u64;
}

#[cfg(feature = "narrow")]
kernel_runtime::instantiate!(
    select_passing<f16, Between<f16>>,
    select_passing<bf16, Between<bf16>>,
    select_flagged<u16>,
    select_distinct<f16>,
    select_distinct<bf16>,
);

#[cfg(feature = "narrow")]
built_in! {
    f16: ordered as f16, equal as f16, moved as u16;
    bf16: ordered as bf16, equal as bf16, moved as u16;
}
