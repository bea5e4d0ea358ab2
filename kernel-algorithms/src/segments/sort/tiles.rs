//! Sorts what each tile has of each segment.
//!
//! Threads sort their own keys, and then runs of threads are merged in pairs. Only the segment that
//! crosses the middle of such a pair has to move.

use kernel_runtime::prelude::*;

use super::merge::{Cells, Held, THREADS};
use super::network::sort_in_teams;
use super::span::{Buffers, Span};
use crate::bits::{Bits, Ranking};
use crate::segments::bounds::Bounds;
use crate::tile::{tail_mut, window};

#[kernel(group = THREADS)]
pub fn sort_tiles<K: Bits + Ord, const N: usize, const PAIRS: bool>(
    bounds: Bounds<'_>,
    stride: u32,
    ranking: Ranking,
    spans: &[Span],
    keys: Buffers<'_, K>,
    values: Buffers<'_, u32>,
) {
    let (origin, thread) = (group::index() as u32 * stride, group::thread() as u32);
    let len = stride.min(bounds.len - origin);
    let (head, tail) = (spans[group::index()], spans[group::index() + 1]);
    let (mut cells, extents) = (Cells::<K, N>::new(), group::shared::<[[u32; 2]; THREADS]>());
    let (extent, starts) = find_own::<N>(bounds, [origin, len], [head.segment, tail.segment]);
    extents[group::thread()] = extent;

    let source = window(keys.own, origin as usize, len as usize);
    let rank = |at: u32| ranking.rank(source.get(at as usize).copied().unwrap_or(K::narrow(0)));
    let mut held = Held { keys: cells.load(rank), values: [0; N] };
    if PAIRS {
        let source = window(values.own, origin as usize, len as usize);
        let value = |at: u32| K::narrow(source.get(at as usize).copied().unwrap_or(0) as u64);
        held.values = cells.load(value).map(|value| value.widen() as u32);
    }

    // The lanes whose keys are then in order.
    let mut sorted = subgroup::size() as u32;
    let own = (subgroup::index() * subgroup::size() * N) as u32;
    if !PAIRS && subgroup::all((extent[0] <= own) & (own + sorted * N as u32 <= extent[1])) {
        sort_in_teams(&mut held.keys, sorted);
    } else {
        sort_own::<K, N, PAIRS>(&mut held, starts);
        sorted = 1;
    }
    let mut half = 1;
    while half < THREADS as u32 {
        let middle = thread & !(2 * half - 1) | half;
        let [start, end] = extents[middle as usize % THREADS];
        let (middle, reach) = (middle * N as u32, half * N as u32);
        let end = if half < sorted { middle } else { end.min(middle + reach) };
        cells.merge::<PAIRS>(&mut held, [start.max(middle - reach), middle, end], reach);
        half *= 2;
    }

    // The keys that go to the spare buffer are those before the first of these, and from the second on.
    let limits = [
        if head.is_spare(0) { head.end.saturating_sub(origin) } else { 0 },
        if tail.is_spare(0) { tail.start.saturating_sub(origin) } else { len },
    ];
    let mut put = writer(keys, origin, len, limits);
    cells.store(held.keys, |at, rank| put(at, ranking.bits(rank)));
    if PAIRS {
        let mut put = writer(values, origin, len, limits);
        let values = held.values.map(|value| K::narrow(value as u64));
        cells.store(values, |at, value| put(at, value.widen() as u32));
    }
}

#[device]
fn writer<T: Copy>(
    buffers: Buffers<'_, T>,
    origin: u32,
    len: u32,
    [first, last]: [u32; 2],
) -> impl FnMut(u32, T) {
    let own = tail_mut(buffers.own, origin as usize);
    let spare = tail_mut(buffers.spare, origin as usize);
    let [own_end, spare_end] = [own.len(), spare.len()].map(|room| room.min(len as usize) as u32);
    move |at, item| {
        let is_own = (first <= at) & (at < last);
        if is_own & (at < own_end) {
            own[at as usize] = item;
        }
        if !is_own & (at < spare_end) {
            spare[at as usize] = item;
        }
    }
}

/// The extent in the tile of the segment that has this thread's first key, and a bit for each later key of
/// the thread that starts another. The tile's segments are `first..=last`.
#[device]
fn find_own<const N: usize>(
    bounds: Bounds<'_>,
    [origin, len]: [u32; 2],
    [first, last]: [u32; 2],
) -> ([u32; 2], u32) {
    let own = (group::thread() * N) as u32;
    if own >= len {
        return ([own, own], 0);
    }
    let in_tile = |position: u32| position.saturating_sub(origin).min(len);
    let mut segment = bounds.containing(origin + own, first, last);
    let extent = bounds.extent(segment).map(in_tile);
    let (mut end, mut starts) = (extent[1].max(own + 1), 0);
    while end < own + N as u32 {
        starts |= 1 << (end - own);
        if end >= len {
            break;
        }
        segment = bounds.containing(origin + end, segment.wrapping_add(1), last);
        end = in_tile(bounds.extent(segment)[1]).max(end + 1);
    }
    (extent, starts)
}

/// Swaps neighbours, which is stable, but never across the start of a segment.
#[device]
fn sort_own<K: Bits, const N: usize, const PAIRS: bool>(held: &mut Held<K, N>, starts: u32) {
    for _ in 0..N / 2 {
        for index in 0..N - 1 {
            loops::unroll();
            // The odd positions, and then the even ones.
            let at = if index < N / 2 { 2 * index + 1 } else { 2 * index + 2 - N };
            let is_swapped = (starts & 1 << at == 0) & (held.keys[at] < held.keys[at - 1]);
            swap_if(is_swapped, &mut held.keys, at);
            if PAIRS {
                swap_if(is_swapped, &mut held.values, at);
            }
        }
    }
}

#[device]
fn swap_if<T: Copy, const N: usize>(is_swapped: bool, items: &mut [T; N], at: usize) {
    let (before, item) = (items[at - 1], items[at]);
    (items[at - 1], items[at]) = if is_swapped { (item, before) } else { (before, item) };
}
