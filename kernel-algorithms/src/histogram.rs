//! Counts how many elements fall in each bin.

use std::fmt::Debug;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSlice, AsSliceMut, Element, Error, GroupLaunch, Slice, SliceMut};

pub use self::code::{Bins, Identity};
use crate::arguments::{countable, refuse, same_device};
use crate::bits::view;
use crate::even::Even;
use crate::tile::{Tile, tail};

#[device]
const THREADS: usize = 256;
/// The most bins that a group counts in its own memory.
#[device]
const GROUP_BINS: usize = 4000;
/// The elements that a thread loads at once.
#[device]
const SHARE: usize = 16;
/// Each group ends by adding all its bins to the result, so there should be few more than fit at once.
const MAX_GROUPS: usize = 1024;

/// The threads that count bytes. They share [`BANKS`] copies of the 256 bins.
#[device]
const BYTE_THREADS: usize = 1024;
/// Each copy lies in one bank of group memory, so the lanes of a subgroup never collide.
#[device]
const BANKS: usize = 32;
/// The blocks of 16 bytes that a thread loads at once.
#[device]
const BLOCKS: usize = 2;
const MAX_BYTE_GROUPS: usize = 256;

/// [`Bins`] that [`histogram`] has been compiled for, on elements of type `T`.
#[diagnostic::on_unimplemented(
    message = "`histogram` has not been compiled for `{T}` and `{Self}`",
    note = "write `kernel_algorithms::instantiate!(histogram<{T}, {Self}>);`"
)]
pub trait Histogram<T: Element>: Copy {
    #[doc(hidden)]
    fn kernel(self, values: Slice<'_, T>, counts: SliceMut<'_, u32>) -> GroupLaunch;

    #[doc(hidden)]
    fn run(self, values: Slice<'_, T>, counts: SliceMut<'_, u32>) -> Result<(), Error> {
        count_in_general(self, values, counts)
    }
}

/// Sets each of `counts` to the number of `values` in that bin. Those in no bin are not counted.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// use kernel_algorithms::{Even, Identity, histogram};
///
/// let device = Device::best()?;
/// let mut counts = device.zeros(4)?;
/// histogram(&device.upload(&[3u8, 0, 3, 200])?, &mut counts, Identity)?;
/// assert_eq!(counts.to_vec()?, [1, 0, 0, 2]);
/// histogram(&device.upload(&[0.1f32, 0.3, 0.4, 1.0])?, &mut counts, Even(0.0, 1.0))?;
/// assert_eq!(counts.to_vec()?, [1, 2, 0, 0]);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub fn histogram<T: Element>(
    values: &(impl AsSlice<T> + ?Sized),
    counts: &mut (impl AsSliceMut<u32> + ?Sized),
    bins: impl Histogram<T>,
) -> Result<(), Error> {
    same_device("histogram", ("values", values.as_slice()), ("counts", counts.as_slice()))?;
    countable("histogram", values.as_slice().len())?;
    bins.run(values.as_slice(), counts.as_slice_mut())
}

fn count_in_general<T: Element>(
    bins: impl Histogram<T>,
    values: Slice<'_, T>,
    mut counts: SliceMut<'_, u32>,
) -> Result<(), Error> {
    counts.fill(0)?;
    let groups = values.len().div_ceil(THREADS * SHARE).min(MAX_GROUPS);
    bins.kernel(values, counts).launch_groups(values.device(), groups)
}

/// Refuses the bins unless their range `is_sound`.
pub(crate) fn count_evenly<T: Element, End: Copy + Debug>(
    bins: Even<End>,
    is_sound: bool,
    values: Slice<'_, T>,
    counts: SliceMut<'_, u32>,
) -> Result<(), Error>
where
    Even<End>: Histogram<T>,
{
    let (Even(low, high), count) = (bins, counts.len());
    countable("histogram", count)?;
    if !is_sound {
        return refuse("histogram", format!("cannot cut {low:?}..{high:?} into {count} bins"));
    }
    count_in_general(bins, values, counts)
}

/// Adds to `counts`.
#[kernel(group = THREADS)]
pub fn count_bins<T: Copy + 'static, B: Bins<T>>(bins: B, values: &[T], counts: &[AtomicU32]) {
    let own = group::shared::<[AtomicU32; GROUP_BINS]>();
    let own = &own[..if counts.len() <= GROUP_BINS { counts.len() } else { 0 }];
    for bin in own.iter().skip(group::thread()).step_by(THREADS) {
        bin.store(0, Relaxed);
    }
    group::barrier();
    let add = |value: T, to: &[AtomicU32]| {
        if let Some(bin) = bins.bin(value, counts.len()).and_then(|bin| to.get(bin)) {
            bin.fetch_add(1, Relaxed);
        }
    };
    for start in (group::index() * THREADS * SHARE..values.len()).step_by(grid::size() * SHARE) {
        let source = &values[start..];
        if let Some(whole) = source.get(..THREADS * SHARE)
            && !own.is_empty()
            && size_of::<T>() <= 8
        {
            Tile::<T, 4, 4>::load(whole, 0, whole[0]).visit(|_, value| add(*value, own));
        } else {
            for &value in source.iter().take(THREADS * SHARE).skip(group::thread()).step_by(THREADS)
            {
                if own.is_empty() { add(value, counts) } else { add(value, own) }
            }
        }
    }
    group::barrier();
    for (own, bin) in own.iter().zip(counts).skip(group::thread()).step_by(THREADS) {
        add_to(bin, own.load(Relaxed));
    }
}

#[device]
fn add_to(bin: &AtomicU32, count: u32) {
    if count != 0 {
        bin.fetch_add(count, Relaxed);
    }
}

/// Adds to `counts` the bytes of `blocks`, and the few of `head` and `rest` that lie around them.
#[kernel(group = BYTE_THREADS)]
fn count_bytes(head: &[u8], blocks: &[[u32; 4]], rest: &[u8], counts: &[AtomicU32]) {
    let (own, thread) = (group::shared::<[[AtomicU32; BANKS]; 256]>(), group::thread());
    for row in 0..256 * BANKS / BYTE_THREADS {
        own.as_flattened()[row * BYTE_THREADS + thread].store(0, Relaxed);
    }
    group::barrier();
    let add = |byte: u8| {
        own[byte as usize][thread % BANKS].fetch_add(1, Relaxed);
    };
    let add_block = |block: [u32; 4]| {
        for byte in 0..16 {
            loops::unroll();
            add((block[byte / 4] >> (byte % 4 * 8)) as u8);
        }
    };
    let mut start = group::index() * BYTE_THREADS * BLOCKS;
    while let Some(whole) = tail(blocks, start).get(..BYTE_THREADS * BLOCKS) {
        Tile::<[u32; 4], 1, BLOCKS>::load(whole, 0, [0; 4]).visit(|_, block| add_block(*block));
        start += grid::size() * BLOCKS;
    }
    for &block in tail(blocks, start + thread).iter().step_by(BYTE_THREADS) {
        add_block(block);
    }
    for &byte in head.get(grid::index()).into_iter().chain(rest.get(grid::index())) {
        add(byte);
    }
    group::barrier();
    if let (Some(copies), Some(bin)) = (own.get(thread), counts.get(thread)) {
        // Each thread starts at another bank.
        add_to(bin, (0..BANKS).map(|copy| copies[(thread + copy) % BANKS].load(Relaxed)).sum());
    }
}

#[device]
mod code {
    /// A way to sort values into bins, for [`histogram`](crate::histogram()). Like an
    /// [`Operator`](crate::Operator), it is a `#[repr(C)]` struct whose fields are its parameters.
    pub trait Bins<T>: Copy {
        /// Which of `count` bins has `value`. One past the last counts as none.
        fn bin(self, value: T, count: usize) -> Option<usize>;
    }

    /// An integer is the number of its own bin.
    #[derive(Clone, Copy, Debug)]
    #[repr(C)]
    pub struct Identity;

    macro_rules! integers {
        ($($integer:ident)*) => {$(
            impl Bins<$integer> for Identity {
                fn bin(self, value: $integer, _: usize) -> Option<usize> {
                    usize::try_from(value).ok()
                }
            }
        )*};
    }

    integers!(u8 u16 u32 i32 u64 i64 usize isize);
}

kernel_runtime::instantiate!(
    count_bins<u8, Identity>,
    count_bins<u16, Identity>,
    count_bins<u32, Identity>,
    count_bins<i32, Identity>,
    count_bins<u64, Identity>,
    count_bins<f32, Even<f32>>,
    count_bins<f64, Even<f64>>,
);

impl Histogram<u8> for Identity {
    fn kernel(self, values: Slice<'_, u8>, mut counts: SliceMut<'_, u32>) -> GroupLaunch {
        count_bins::<u8, _>(self, &values, &mut counts)
    }

    fn run(self, values: Slice<'_, u8>, mut counts: SliceMut<'_, u32>) -> Result<(), Error> {
        let (device, (head, blocks, rest)) = (values.device(), values.align_to());
        let fits = device.capabilities().max_group_size as usize >= BYTE_THREADS
            && device.capabilities().group_memory as usize >= size_of::<[[u32; BANKS]; 256]>();
        let groups = (blocks.len() / (BYTE_THREADS * BLOCKS)).min(MAX_BYTE_GROUPS);
        // Clearing and adding up the copies pays only if there is much to count.
        if !fits || groups < 4 {
            return count_in_general(self, values, counts);
        }
        counts.fill(0)?;
        count_bytes(&head, &blocks, &rest, &mut counts).launch_groups(device, groups)
    }
}

macro_rules! integers {
    ($($integer:ident as $seen_as:ident),*) => {$(
        impl Histogram<$integer> for Identity {
            fn kernel(self, values: Slice<'_, $integer>, mut counts: SliceMut<'_, u32>) -> GroupLaunch {
                count_bins::<$seen_as, _>(self, &view(values), &mut counts)
            }
        }
    )*};
}

macro_rules! floats {
    ($($float:ident)*) => {$(
        impl Histogram<$float> for Even<$float> {
            fn kernel(self, values: Slice<'_, $float>, mut counts: SliceMut<'_, u32>) -> GroupLaunch {
                count_bins::<$float, _>(self, &values, &mut counts)
            }

            fn run(self, values: Slice<'_, $float>, counts: SliceMut<'_, u32>) -> Result<(), Error> {
                count_evenly(self, self.is_sound(), values, counts)
            }
        }
    )*};
}

// A negative number of 64 bits is past the last bin when it is seen as unsigned.
integers!(u16 as u16, u32 as u32, i32 as i32, u64 as u64, i64 as u64, usize as u64, isize as u64);
floats!(f32 f64);
