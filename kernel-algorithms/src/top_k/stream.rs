//! Reads each element once, and keeps those that may be among the best in a [`Pool`].
//!
//! A long segment is shared among groups in chunks, and what they keep is that segment in the next launch.

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSlice, AsSliceMut, Element, Error};

use super::Choice;
use super::entry::Entry;
use super::pool::{Pool, THREADS};
use crate::bits::{Bits, Ranking};
use crate::segments::{Bounds, Cut};
use crate::tile::{Tile, window};

/// The pool for this fits the group memory of any device.
pub(super) const MAX_K: usize = 1024;
#[device]
const TILE: usize = THREADS * 16;
/// Enough to fill any GPU. Longer chunks have fewer selections for each element.
const CHUNKS: usize = 1024;

/// What one launch does with each chunk.
#[device]
#[derive(Clone, Copy)]
struct Level {
    k: u32,
    /// The most that a selection leaves, which is at least `k`.
    kept: u32,
    /// The elements of a chunk.
    chunk: u32,
    /// Whether the best `k` are written in order. Otherwise `kept` are written in any.
    is_last: bool,
}

#[device]
impl Level {
    fn written(self) -> u32 {
        if self.is_last { self.k } else { self.kept }
    }
}

impl<K: Element> Choice<'_, K> {
    /// `launch` queues an instance of [`keep_best`] with its arguments.
    fn queue_levels(
        mut self,
        launch: impl Fn(
            Level,
            [&Cut; 2],
            (&dyn AsSlice<K>, Option<&dyn AsSlice<u32>>),
            (&mut dyn AsSliceMut<K>, &mut dyn AsSliceMut<u32>),
        ) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (function, device, k, mut from) =
            (self.function, self.input.device(), self.k, self.cut);
        let mut candidates: Option<(Buffer<K>, Buffer<u32>)> = None;
        loop {
            let input: (&dyn AsSlice<K>, Option<&dyn AsSlice<u32>>) = match &candidates {
                Some((keys, indices)) => (keys, Some(indices)),
                None => (&self.input, None),
            };
            // A little slack lets most selections end after two digits.
            let kept = k + k / 8 + 16;
            let longest = (from.len / CHUNKS).max(2 * TILE).max(8 * kept).next_multiple_of(TILE);
            if from.longest <= longest {
                // As many as the pool sorts quickly.
                let kept = (2 * k + 64).min(k.next_power_of_two().max(THREADS));
                let to = Cut::rows(function, from.count, k)?;
                let level =
                    Level { k: k as u32, kept: kept as u32, chunk: u32::MAX, is_last: true };
                return launch(level, [&from, &to], input, (&mut self.values, &mut self.indices));
            }
            let chunks = from.longest.div_ceil(longest);
            let chunk = from.longest.div_ceil(chunks).next_multiple_of(TILE);
            let level =
                Level { k: k as u32, kept: kept as u32, chunk: chunk as u32, is_last: false };
            let to = match from.offsets {
                None => Cut::rows(function, from.count, chunks * kept)?,
                Some(_) => {
                    let len = (from.len / chunk + from.count) * kept;
                    let mut to = Cut::sized(function, from.count, len, (chunks + 1) * kept)?;
                    let offsets = to.offsets.insert(device.allocate(from.count + 1)?);
                    place_chunks(from.bounds(), level, offsets).launch(device, from.count + 1)?;
                    to
                }
            };
            let (mut keys, mut indices) = (device.allocate(to.len)?, device.allocate(to.len)?);
            launch(level, [&from, &to], input, (&mut keys, &mut indices))?;
            (from, candidates) = (to, Some((keys, indices)));
        }
    }
}

/// The entries of a pool. There are few sizes, since the driver compiles for each.
fn room(k: usize) -> usize {
    if k <= 256 { 512 } else { 3 * MAX_K / 2 }
}

macro_rules! stream {
    ($($bits:ident)*) => {$(
        impl Choice<'_, $bits> {
            pub(super) fn stream(self) -> Result<(), Error> {
                let (device, ranking, room) = (&self.input.device().clone(), self.ranking, room(self.k));
                self.queue_levels(|level, [from, to], input, (keys, indices)| {
                    keep_best::<$bits>(level, from.bounds(), to.bounds(), ranking, input, keys, indices)
                        .with_room(room)
                        .launch_groups(device, to.len / level.written() as usize)
                })
            }
        }
    )*};
}

stream!(u32 u64);

/// Gives each segment room for the candidates of its chunks, or of one more, which spares a scan.
#[kernel]
fn place_chunks(bounds: Bounds<'_>, level: Level, offsets: &mut [u32]) {
    let segment = grid::index() as u32;
    offsets[grid::index()] = (bounds.start(segment) / level.chunk + segment) * level.kept;
}

/// Each group takes a chunk of a segment of `from`, and writes its part of that segment of `to`. The
/// input has indices if it is the candidates of an earlier launch.
#[kernel(group = THREADS, instances(K = [u32, u64]))]
fn keep_best<K: Bits>(
    level: Level,
    from: Bounds<'_>,
    to: Bounds<'_>,
    ranking: Ranking,
    input: (&[K], Option<&[u32]>),
    keys: &mut [K],
    indices: &mut [u32],
    #[spec(default = 512)] room: usize,
) {
    let written = level.written();
    let place = group::index() as u32 * written;
    let segment = to.containing(place, 0, to.count);
    let skipped = (place.saturating_sub(to.start(segment)) / written).saturating_mul(level.chunk);
    let [start, end] = from.extent(segment);
    let (start, len) = (start.saturating_add(skipped), (end - start).saturating_sub(skipped));
    let source = window(input.0, start as usize, len.min(level.chunk) as usize);

    let mut pool = Pool::<K>::new(room);
    for at in (0..source.len()).step_by(TILE) {
        let keys = Tile::<K, 4, 4>::load(source, at, ranking.bits(K::narrow(0)));
        let mut positions = Tile([[u32::MAX; 4]; 4]);
        let (first, left) = (skipped + at as u32, (source.len() - at) as u32);
        match input.1 {
            Some(all) => {
                positions = Tile::load(window(all, start as usize, source.len()), at, u32::MAX)
            }
            None => positions.visit(|at, index| {
                *index = if (at as u32) < left { first + at as u32 } else { u32::MAX }
            }),
        }
        let entries: [Entry<K>; 16] = core::array::from_fn(|index| {
            Entry::new(
                ranking.rank(keys.0[index / 4][index % 4]),
                positions.0[index / 4][index % 4],
            )
        });
        let limit = if left as usize <= TILE { level.kept } else { room as u32 };
        pool.offer(&entries, limit, [level.k, level.kept]);
    }

    group::barrier();
    if level.is_last {
        pool.sort();
    }
    for at in (group::thread() as u32..written).step_by(THREADS) {
        let entry = pool.get(at);
        keys[(place + at) as usize] = ranking.bits(entry.rank);
        indices[(place + at) as usize] = entry.index();
    }
}
