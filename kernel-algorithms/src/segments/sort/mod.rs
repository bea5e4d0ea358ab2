//! A stable merge sort of each segment.
//!
//! The buffer is cut into tiles with no regard to segments. One launch sorts what each tile has of
//! each segment. A segment that spans several tiles then takes part in as many passes of merging as it
//! needs. Those go back and forth between two buffers, so it starts in the one that leaves it in the caller's.
//! Short [`rows`] have a kernel of their own.

mod merge;
mod network;
mod passes;
mod rows;
mod span;
mod tiles;

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSliceMut, Element, Error, SliceMut};

use self::merge::THREADS;
use self::passes::merge_spans;
use self::span::{BuffersArgs, Span, find_spans};
use self::tiles::sort_tiles;
use super::bounds::{Cut, Segments};
use crate::arguments::alike;
use crate::bits::{Ranking, view_mut};
use crate::sort::{Key, change_bits, reversed, sort_indirectly};

/// Enough groups to fill any GPU, and few enough that a pass with nothing to do is short.
const MAX_MERGING_GROUPS: usize = 4096;

/// Sorts each segment of `keys`, least first, in the order of [`sort`](crate::sort()).
///
/// ```
/// # use kernel_runtime::prelude::*;
/// use kernel_algorithms::{Rows, segmented_sort};
///
/// let mut keys = Device::best()?.upload(&[7, -1, 3, 2, 9, 0])?;
/// segmented_sort(&mut keys, Rows(3))?;
/// assert_eq!(keys.to_vec()?, [-1, 3, 7, 0, 2, 9]);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub fn segmented_sort<'a, K: Key>(
    keys: &mut (impl AsSliceMut<K> + ?Sized),
    segments: impl Into<Segments<'a>>,
) -> Result<(), Error> {
    alone("segmented_sort", keys.as_slice_mut(), segments.into(), K::RANKING)
}

/// As [`segmented_sort`], greatest first.
pub fn segmented_sort_descending<'a, K: Key>(
    keys: &mut (impl AsSliceMut<K> + ?Sized),
    segments: impl Into<Segments<'a>>,
) -> Result<(), Error> {
    alone("segmented_sort_descending", keys.as_slice_mut(), segments.into(), reversed(K::RANKING))
}

/// As [`segmented_sort`], and moves each of `values` with its key. Pairs with equal keys stay in their
/// order. The values may be of any element type.
pub fn segmented_sort_pairs<'a, K: Key, V: Element>(
    keys: &mut (impl AsSliceMut<K> + ?Sized),
    values: &mut (impl AsSliceMut<V> + ?Sized),
    segments: impl Into<Segments<'a>>,
) -> Result<(), Error> {
    let (keys, values) = (keys.as_slice_mut(), values.as_slice_mut());
    pairs("segmented_sort_pairs", keys, values, segments.into(), K::RANKING)
}

/// As [`segmented_sort_pairs`], greatest first. Pairs with equal keys still stay in their order.
pub fn segmented_sort_pairs_descending<'a, K: Key, V: Element>(
    keys: &mut (impl AsSliceMut<K> + ?Sized),
    values: &mut (impl AsSliceMut<V> + ?Sized),
    segments: impl Into<Segments<'a>>,
) -> Result<(), Error> {
    let (keys, values) = (keys.as_slice_mut(), values.as_slice_mut());
    pairs("segmented_sort_pairs_descending", keys, values, segments.into(), reversed(K::RANKING))
}

fn alone<K: Key>(
    function: &str,
    keys: SliceMut<'_, K>,
    segments: Segments<'_>,
    ranking: Ranking,
) -> Result<(), Error> {
    let cut = Cut::new(function, ("keys", keys.slice(..)), segments)?;
    change_bits(keys, |keys| sort_bits(&cut, keys, None, ranking))
}

fn pairs<K: Key, V: Element>(
    function: &str,
    keys: SliceMut<'_, K>,
    mut values: SliceMut<'_, V>,
    segments: Segments<'_>,
    ranking: Ranking,
) -> Result<(), Error> {
    alike(function, ("keys", keys.slice(..)), ("values", values.slice(..)))?;
    let cut = Cut::new(function, ("keys", keys.slice(..)), segments)?;
    change_bits(keys, |keys| match size_of::<V>() {
        0 => sort_bits(&cut, keys, None, ranking),
        4 if let Some(values) = values.cast_mut() => sort_bits(&cut, keys, Some(values), ranking),
        _ => sort_indirectly(values, |order| sort_bits(&cut, keys, Some(order), ranking)),
    })
}

/// Sorts the [bits](Key::Bits) of keys.
pub(crate) fn sort_bits<K: Element>(
    cut: &Cut,
    mut keys: SliceMut<'_, K>,
    mut values: Option<SliceMut<'_, u32>>,
    ranking: Ranking,
) -> Result<(), Error> {
    if let Some(queued) = rows::try_sort(cut, &mut keys, values.as_mut(), ranking) {
        return queued;
    }
    macro_rules! run {
        ($key:ident, $share:literal, $pairs:literal) => {{
            let mut sorting = Sorting::new(cut, view_mut(&mut keys), values, THREADS * $share)?;
            let (device, stride, tiles) = (&sorting.device(), sorting.stride, sorting.tiles());
            let (spans, _, keys, values) = sorting.arguments();
            sort_tiles::<$key, $share, $pairs>(cut.bounds(), stride, ranking, spans, keys, values)
                .launch_groups(device, tiles)?;
            (0..sorting.passes).try_for_each(|pass| {
                let (spans, needed, keys, values) = sorting.arguments();
                merge_spans::<$key, $share, $pairs>(pass, needed, ranking, spans, keys, values)
                    .launch_groups(device, tiles.min(MAX_MERGING_GROUPS))
            })
        }};
    }
    match (size_of::<K>(), values.is_some()) {
        (4, false) => run!(u32, 16, false),
        (4, true) => run!(u32, 16, true),
        (_, false) => run!(u64, 8, false),
        (_, true) => run!(u64, 8, true),
    }
}

kernel_runtime::instantiate!(
    sort_tiles<u32, 16, false>,
    sort_tiles<u32, 16, true>,
    sort_tiles<u64, 8, false>,
    sort_tiles<u64, 8, true>,
    merge_spans<u32, 16, false>,
    merge_spans<u32, 16, true>,
    merge_spans<u64, 8, false>,
    merge_spans<u64, 8, true>,
);

/// The memory of a sort.
struct Sorting<'a, 'b, K> {
    keys: (SliceMut<'a, K>, Buffer<K>),
    values: (Option<SliceMut<'b, u32>>, Buffer<u32>),
    no_values: Buffer<u32>,
    /// The segment at the start of each tile, and at the end.
    spans: Buffer<Span>,
    /// The keys of a tile. Short rows are kept whole, so it may be less than a group can take.
    stride: u32,
    /// The most passes that a segment can need.
    passes: u32,
    /// The most that one does need.
    needed: Buffer<u32>,
}

impl<'a, 'b, K: Element> Sorting<'a, 'b, K> {
    fn new(
        cut: &Cut,
        keys: SliceMut<'a, K>,
        values: Option<SliceMut<'b, u32>>,
        tile: usize,
    ) -> Result<Self, Error> {
        let (device, width) = (&keys.device().clone(), cut.longest.max(1));
        let (stride, pieces) = match cut.offsets {
            Some(_) => (tile, cut.len.div_ceil(tile)),
            None if width <= tile => (tile / width * width, 1),
            None => (tile, width.div_ceil(tile) + usize::from(!width.is_multiple_of(tile))),
        };
        let (ends, passes) = (cut.len.div_ceil(stride) + 1, pieces.next_power_of_two().ilog2());
        let (mut spans, mut needed) =
            (device.allocate(ends)?, device.zeros(passes.min(1) as usize)?);
        find_spans(cut.bounds(), stride as u32, &mut spans, &mut needed).launch(device, ends)?;
        let spare = if passes > 0 { cut.len } else { 0 };
        let spare_values = device.allocate(if values.is_some() { spare } else { 0 })?;
        Ok(Sorting {
            keys: (keys, device.allocate(spare)?),
            values: (values, spare_values),
            no_values: device.allocate(0)?,
            spans,
            stride: stride as u32,
            passes,
            needed,
        })
    }

    fn device(&self) -> Device {
        self.spans.device().clone()
    }

    fn tiles(&self) -> usize {
        self.spans.len() - 1
    }

    fn arguments(
        &mut self,
    ) -> (&Buffer<Span>, &Buffer<u32>, BuffersArgs<'_, K>, BuffersArgs<'_, u32>) {
        let own: &mut dyn AsSliceMut<u32> = match &mut self.values.0 {
            Some(values) => values,
            None => &mut self.no_values,
        };
        let keys = BuffersArgs { own: &mut self.keys.0, spare: &mut self.keys.1 };
        (&self.spans, &self.needed, keys, BuffersArgs { own, spare: &mut self.values.1 })
    }
}
