//! Combines the elements of each segment, in tiles of equal work.
//!
//! Think of the elements in a line, with a mark after each segment. A tile is a fixed length of that
//! line, so neither long nor empty segments make one slow. This is the merge path of Merrill and
//! Garland. A group scans its tile, and leaves the two *parts* that belong to segments which reach
//! beyond it. Another launch joins those. The tree depends only on the segments and the size of a
//! total, so floats get the same bits on every device.

use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Error, GroupLaunch, SliceMut};

#[cfg(any(feature = "sparse", feature = "top-k"))]
pub use self::code::each_item;
pub use self::code::{Parts, THREADS, tile_len};
use super::bounds::{Bounds, Cut};
use crate::operator::Operator;
use crate::search::first_where;
use crate::tile::tail;

/// Each group that joins parts may read those of all the groups before it, so they must be few.
const MAX_JOINING_GROUPS: usize = 256;

/// A [`Cut`], and where its tiles start.
#[derive(Debug)]
pub struct Plan {
    pub(crate) cut: Cut,
    /// For each tile and for the end, how many segments have ended before it.
    firsts: Buffer<u32>,
}

/// Passes its arguments on to an instance of [`join_tiles`].
pub trait Join<T>:
    FnOnce(TilingArgs<'_>, usize, &mut Buffer<Parts<T>>, &mut SliceMut<'_, T>) -> GroupLaunch
{
}

impl<T, F> Join<T> for F where
    F: FnOnce(TilingArgs<'_>, usize, &mut Buffer<Parts<T>>, &mut SliceMut<'_, T>) -> GroupLaunch
{
}

impl Plan {
    /// For totals of type `T`.
    pub(crate) fn new<T>(device: &Device, cut: Cut) -> Result<Plan, Error> {
        let ends = (cut.len + cut.count).div_ceil(tile_len::<T>()) + 1;
        let mut firsts = device.allocate(ends)?;
        find_tiles(cut.bounds(), tile_len::<T>(), &mut firsts).launch(device, ends)?;
        Ok(Plan { cut, firsts })
    }

    pub(crate) fn tiles(&self) -> usize {
        self.firsts.len() - 1
    }

    pub(crate) fn tiling(&self) -> TilingArgs<'_> {
        TilingArgs { bounds: self.cut.bounds(), firsts: &self.firsts }
    }

    /// Sets `totals`, of which there is one for each segment or none. `kernel` calls [`Tiling::reduce`].
    pub(crate) fn reduce<T: Element>(
        &self,
        mut totals: SliceMut<'_, T>,
        kernel: impl FnOnce(TilingArgs<'_>, &mut Buffer<Parts<T>>, &mut SliceMut<'_, T>) -> GroupLaunch,
        join: impl Join<T>,
    ) -> Result<Buffer<Parts<T>>, Error> {
        let (device, tiles) = (self.firsts.device(), self.tiles());
        let mut parts = device.allocate(tiles)?;
        kernel(self.tiling(), &mut parts, &mut totals).launch_groups(device, tiles)?;
        let each = tiles.div_ceil(THREADS * MAX_JOINING_GROUPS).max(1);
        join(self.tiling(), each, &mut parts, &mut totals)
            .launch_groups(device, tiles.div_ceil(THREADS * each))?;
        Ok(parts)
    }
}

#[kernel]
fn find_tiles(bounds: Bounds<'_>, tile_len: usize, firsts: &mut [u32]) {
    let start = (grid::index() * tile_len).min((bounds.len + bounds.count) as usize) as u32;
    firsts[grid::index()] =
        first_where(0, bounds.count, |segment| bounds.start(segment + 1) + segment >= start);
}

/// Each thread takes `each` tiles. It sets the total of the first segment that ends in a tile, or
/// if there are no `totals`, replaces the tile's first part by what that segment has before the tile.
#[kernel(group = THREADS)]
pub fn join_tiles<T: Copy + 'static, Op: Operator<T>>(
    op: Op,
    tiling: Tiling<'_>,
    each: usize,
    parts: &mut [Parts<T>],
    totals: &mut [T],
) {
    let (Tiling { bounds, firsts }, thread) = (tiling, group::thread());
    let first = group::index() * THREADS * each;
    let segment = firsts[first].min(bounds.count);
    let since = ((bounds.start(segment) + segment) as usize / tile_len::<T>()).min(first);
    let earlier = (first - since).div_ceil(THREADS);
    let mut incoming = op.padding();
    for [_, open] in tail(&parts[..first], since + thread * earlier).iter().take(earlier) {
        incoming = op.combine(incoming, *open);
    }
    let incoming = group::reduce(incoming, |a, b| op.combine(a, b));

    let own = first + thread * each..parts.len().min(first + (thread + 1) * each);
    let has_end = |tile: usize| firsts[tile] != firsts[tile + 1];
    let mut run = (false, op.padding());
    for tile in own.clone() {
        run = code::extend(op, run, (has_end(tile), parts[tile][1]));
    }
    let before = group::exclusive_scan(run, (false, op.padding()), |a, b| code::extend(op, a, b));
    let mut run = code::extend(op, (false, incoming), before);
    for tile in own {
        let [closing, open] = parts[tile];
        if totals.is_empty() {
            parts[tile][0] = run.1;
        } else if has_end(tile) {
            tiling.finish(op, firsts[tile], op.combine(run.1, closing), totals);
        }
        run = code::extend(op, run, (has_end(tile), open));
    }
}

/// A [`Plan`](super::Plan) in a kernel, whose groups each take a tile.
#[device]
#[derive(Clone, Copy)]
pub struct Tiling<'a> {
    /// The segments.
    pub bounds: Bounds<'a>,
    /// For each tile and for the end, how many segments have ended before it.
    pub firsts: &'a [u32],
}

#[device]
mod code {
    use super::Tiling;
    use core::sync::atomic::AtomicU32;
    use core::sync::atomic::Ordering::Relaxed;

    use kernel_runtime::prelude::*;

    use crate::operator::Operator;
    use crate::tile::tail;

    pub const THREADS: usize = 256;
    /// The largest [`share`].
    const MOST: usize = 11;

    /// A tile's total of the first segment that ends in it, and of the one that is open at its end.
    pub type Parts<T> = [T; 2];

    /// Something for each of a thread's elements, in the first places.
    pub type Items<T> = [T; MOST];

    /// The elements that a thread takes. It is odd, so that threads start at different banks.
    fn share<T>() -> usize {
        match size_of::<T>() {
            ..=4 => MOST,
            5..=8 => 7,
            9..=16 => 3,
            _ => 1,
        }
    }

    /// The elements and marks of a tile, for totals of type `T`.
    pub fn tile_len<T>() -> usize {
        THREADS * share::<T>()
    }

    /// What `item` gives for each of this thread's elements, from its number and its position in the tile.
    pub fn each_item<T, U: Copy>(item: impl Fn(usize, usize) -> U) -> Items<U> {
        let mut items = [item(0, group::thread()); MOST];
        for (index, place) in items[..share::<T>()].iter_mut().enumerate().skip(1) {
            loops::unroll();
            *place = item(index, index * THREADS + group::thread());
        }
        items
    }

    /// Joins two runs of elements. Each is whether a segment starts in it, and its total since the last start.
    pub fn extend<T>(op: impl Operator<T>, a: (bool, T), b: (bool, T)) -> (bool, T) {
        (a.0 | b.0, if b.0 { b.1 } else { op.combine(a.1, b.1) })
    }

    impl Tiling<'_> {
        /// The range of the segments that end in this group's tile.
        fn segments(self) -> [u32; 2] {
            [0, 1].map(|next| self.firsts[group::index() + next].min(self.bounds.count))
        }

        /// Where this group's elements start, and their number.
        pub fn elements<T>(self) -> (usize, usize) {
            let ([first, last], len) = (self.segments(), tile_len::<T>() as u32);
            let place = group::index() as u32 * len;
            let start = place.saturating_sub(first).min(self.bounds.len);
            let end = place.saturating_add(len).saturating_sub(last).min(self.bounds.len);
            (start as usize, end.saturating_sub(start).min(len) as usize)
        }

        /// This thread's elements of `source`, in a tile for totals of type `T`. Those past the tile's end are
        /// later ones or `padding`, since a test before each load would cost more than they do.
        pub fn load<T, U: Copy>(self, source: &[U], padding: U) -> Items<U> {
            let rest = tail(source, self.elements::<T>().0);
            match rest.get(..tile_len::<T>()) {
                Some(whole) => each_item::<T, _>(|_, at| whole[at]),
                None => each_item::<T, _>(|_, at| rest.get(at).copied().unwrap_or(padding)),
            }
        }

        /// Gives the running totals of this group's tile, where `before` is that of the elements before it.
        /// `items` is called late, so that what the caller has [loaded](Self::load) can arrive with the offsets.
        pub fn scan<T: Copy + 'static>(
            self,
            op: impl Operator<T>,
            is_inclusive: bool,
            before: T,
            items: impl FnOnce() -> Items<T>,
        ) -> &'static [T] {
            let cells = group::shared_slice::<T>(tile_len::<T>());
            // A bit for each of a thread's elements that starts a segment.
            let starts = group::shared::<[AtomicU32; THREADS]>();
            let (thread, share) = (group::thread(), share::<T>());
            starts[thread].store(0, Relaxed);
            group::barrier();
            let ([first, last], (origin, len)) = (self.segments(), self.elements::<T>());
            let mut segment = first + thread as u32;
            while segment <= last {
                let at = self.bounds.start(segment).wrapping_sub(origin as u32);
                if let Some(word) = starts.get((at / share as u32) as usize) {
                    word.fetch_or(1 << (at % share as u32), Relaxed);
                }
                segment += THREADS as u32;
            }
            let items = items();
            for (index, &item) in items[..share].iter().enumerate() {
                loops::unroll();
                let at = index * THREADS + thread;
                cells[at] = if at < len { item } else { op.padding() };
            }
            group::barrier();

            let (starts, mut totals) = (starts[thread].load(Relaxed), items);
            let mut running = if thread == 0 { before } else { op.padding() };
            for index in 0..share {
                loops::unroll();
                let (is_start, item) = (starts & 1 << index != 0, cells[thread * share + index]);
                let excluding = if is_start { op.identity() } else { running };
                running = if is_start { item } else { op.combine(running, item) };
                totals[index] = if is_inclusive { running } else { excluding };
            }
            let (run, nothing) = ((starts != 0, running), (false, op.padding()));
            let (_, earlier) = group::exclusive_scan(run, nothing, |a, b| extend(op, a, b));
            for index in 0..share {
                loops::unroll();
                let has_started = starts & ((2 << index) - 1) != 0;
                cells[thread * share + index] =
                    if has_started { totals[index] } else { op.combine(earlier, totals[index]) };
            }
            group::barrier();
            cells
        }

        /// Sets this group's `parts`, and the `totals` of the segments that it has whole, if there are any.
        /// `items` is as for [`scan`](Self::scan).
        pub fn reduce<T: Copy + 'static, Op: Operator<T>>(
            self,
            op: Op,
            parts: &mut [Parts<T>],
            totals: &mut [T],
            items: impl FnOnce() -> Items<T>,
        ) {
            if self.needs_scan::<T, Op>() {
                self.reduce_scanned(op, self.scan(op, true, op.padding(), items), parts, totals);
            } else {
                self.reduce_directly(op, items(), parts);
            }
        }

        /// Whether the order matters, or several segments end in this group's tile.
        pub fn needs_scan<T, Op: Operator<T>>(self) -> bool {
            let [first, last] = self.segments();
            !Op::COMMUTATIVE | (last > first + 1)
        }

        /// [`reduce`](Self::reduce) where that needs no scan.
        pub fn reduce_directly<T: Copy>(
            self,
            op: impl Operator<T>,
            items: Items<T>,
            parts: &mut [Parts<T>],
        ) {
            let own = self.two_parts(op, items);
            let both = group::reduce(own, |a, b| [op.combine(a[0], b[0]), op.combine(a[1], b[1])]);
            if group::thread() == 0 {
                parts[group::index()] = both;
            }
        }

        /// [`reduce`](Self::reduce) from the `running` totals of an inclusive scan with nothing before it.
        pub fn reduce_scanned<T: Copy>(
            self,
            op: impl Operator<T>,
            running: &[T],
            parts: &mut [Parts<T>],
            totals: &mut [T],
        ) {
            let ([first, last], origin) = (self.segments(), self.elements::<T>().0 as u32);
            let total = |segment: u32| {
                let at = self.bounds.start(segment + 1).wrapping_sub(origin + 1);
                running.get(at as usize).copied().unwrap_or(op.padding())
            };
            if group::thread() == THREADS - 1 {
                parts[group::index()] = [total(first), running[tile_len::<T>() - 1]];
            }
            let mut segment = first + 1 + group::thread() as u32;
            while segment < last.min(totals.len() as u32) {
                self.finish(op, segment, total(segment), totals);
                segment += THREADS as u32;
            }
        }

        /// This thread's share of the parts of a tile in which at most one segment ends.
        fn two_parts<T: Copy>(self, op: impl Operator<T>, items: Items<T>) -> Parts<T> {
            let ([first, last], (origin, len)) = (self.segments(), self.elements::<T>());
            let end =
                if first == last { 0 } else { self.bounds.start(last).wrapping_sub(origin as u32) };
            let [mut closing, mut open] = [op.padding(); 2];
            for (index, &item) in items[..share::<T>()].iter().enumerate() {
                loops::unroll();
                let at = (index * THREADS + group::thread()) as u32;
                closing = if at < end { op.combine(closing, item) } else { closing };
                open = if (end <= at) & (at < len as u32) { op.combine(open, item) } else { open };
            }
            [closing, open]
        }

        /// Sets a segment's total, or the identity if it is empty.
        pub fn finish<T>(self, op: impl Operator<T>, segment: u32, total: T, totals: &mut [T]) {
            let [start, end] = self.bounds.extent(segment);
            if let Some(place) = totals.get_mut(segment as usize) {
                *place = if start == end { op.identity() } else { total };
            }
        }
    }
}
