//! Merges the sorted pieces of the segments that span several tiles, in pairs.

use kernel_runtime::prelude::*;

use super::merge::{Cells, Held, THREADS};
use super::span::{Buffers, Span};
use crate::bits::{Bits, Ranking};
use crate::tile::{tail_mut, window};

/// Each group writes some tiles. A tile has parts of at most two such segments.
#[kernel(group = THREADS)]
pub fn merge_spans<K: Bits, const N: usize, const PAIRS: bool>(
    pass: u32,
    needed: &[u32],
    ranking: Ranking,
    spans: &[Span],
    mut keys: Buffers<'_, K>,
    mut values: Buffers<'_, u32>,
) {
    if pass >= needed[0] {
        return;
    }
    let (mut cells, tile_len) = (Cells::<K, N>::new(), (THREADS * N) as u32);
    for tile in (group::index()..spans.len() - 1).step_by(group::count()) {
        for next in 0..2 {
            let (span, origin) = (spans[tile + next], tile as u32 * tile_len);
            let is_repeated = (next == 1) & (span.start <= origin);
            let (from, to) = (span.start.max(origin), span.end.min(origin + tile_len));
            if (pass >= span.passes) | is_repeated | (from >= to) {
                continue;
            }
            let ((source, target), run) = (keys.split(span.is_spare(pass)), tile_len << pass);
            let pair = origin - ((origin - span.start / tile_len * tile_len) & (2 * run - 1));
            let start = pair.max(span.start);
            let middle = span.end.min(pair + run);
            let end = span.end.min(middle.saturating_add(run));
            let rank =
                |at: u32| ranking.rank(source.get(at as usize).copied().unwrap_or(K::narrow(0)));
            // How many of the keys before this part, and before its end, are from the first run.
            let before = if subgroup::index() == 0 { from - start } else { to - start };
            let mut taken = 0;
            if subgroup::index() < 2 {
                let (least, most) =
                    (before.saturating_sub(end - middle), before.min(middle - start));
                taken = search_together(least, most, |at| {
                    rank(start + at) > rank(middle + before - 1 - at)
                });
            }
            let (first, last) =
                (group::broadcast(taken, 0), group::broadcast(taken, subgroup::size()));
            let (len, left) = (to - from, last.saturating_sub(first).min(to - from));
            let runs = [(start + first, left), (middle + (from - start - first), len - left)];

            let keys = cells.load(|at| ranking.rank(pick(source, runs, at, K::narrow(0))));
            let mut held = Held { keys, values: [0; N] };
            let (source, value_target) = values.split(span.is_spare(pass));
            if PAIRS {
                let value = |at| K::narrow(pick(source, runs, at, 0) as u64);
                held.values = cells.load(value).map(|value| value.widen() as u32);
            }
            cells.merge::<PAIRS>(&mut held, [0, left, len], tile_len / 2);
            let mut put = writer(target, from, len);
            cells.store(held.keys, |at, rank| put(at, ranking.bits(rank)));
            if PAIRS {
                let mut put = writer(value_target, from, len);
                let values = held.values.map(|value| K::narrow(value as u64));
                cells.store(values, |at, value| put(at, value.widen() as u32));
            }
        }
    }
}

/// As [`first_where`](crate::search::first_where), with a probe for each lane of a subgroup, so that it waits
/// for memory less often.
#[device]
fn search_together(mut start: u32, mut end: u32, holds: impl Fn(u32) -> bool) -> u32 {
    let lanes = subgroup::size() as u32;
    while start < end {
        let step = (end - start) / (lanes + 1) + 1;
        let probe = start + (subgroup::lane() as u32 + 1) * step - 1;
        let passed = subgroup::ballot(probe < end && !holds(probe)).count_ones();
        start += passed * step;
        if passed < lanes {
            end = end.min(start + step - 1);
        }
    }
    start
}

/// The item at a position of two runs that follow each other. Each is a start and a length.
#[device]
fn pick<T: Copy>(source: &[T], [left, right]: [(u32, u32); 2], at: u32, padding: T) -> T {
    let source = window(source, 0, (right.0 + right.1) as usize);
    let position = if at < left.1 { left.0 + at } else { right.0 + (at - left.1) };
    source.get(position as usize).copied().unwrap_or(padding)
}

#[device]
fn writer<T>(target: &mut [T], start: u32, len: u32) -> impl FnMut(u32, T) {
    let target = tail_mut(target, start as usize);
    let end = target.len().min(len as usize) as u32;
    move |at, item| {
        if at < end {
            target[at as usize] = item;
        }
    }
}
