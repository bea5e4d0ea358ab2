//! The accesses that a stretch of memory has seen.
//!
//! Each cell remembers its last plain write, and two accesses of each other kind that nothing
//! orders. Without acquiring atomics or subgroups' barriers a third would add nothing: whatever races
//! with it races with one of the two. With them, the rest are kept too.

use std::collections::BTreeMap;
use std::ops::Range;

use kernel_ir::{Id, SourceId};

use super::order::{Moment, Order};
use crate::base::AccessKind;

const PAGE_CELLS: usize = 512;
const KINDS: [AccessKind; 4] =
    [AccessKind::Write, AccessKind::AtomicWrite, AccessKind::Read, AccessKind::AtomicRead];

/// An access, in 16 bytes.
#[derive(Clone, Copy, Default)]
struct Stamp {
    thread: u64,
    time: u32,
    source: u32,
}

impl Stamp {
    fn moment(self) -> Moment {
        Moment { thread: self.thread, time: self.time }
    }
}

/// An access, for a report.
#[derive(Clone, Copy)]
pub struct Event {
    pub kind: AccessKind,
    pub thread: u64,
    pub source: SourceId,
}

impl AccessKind {
    fn conflicts_with(self, other: AccessKind) -> bool {
        use AccessKind::{AtomicWrite, Read, Write};
        matches!((self, other), (Write, _) | (_, Write) | (Read, AtomicWrite) | (AtomicWrite, Read))
    }

    /// The stamps that a cell holds.
    fn ways(self) -> usize {
        if self == AccessKind::Write { 1 } else { 2 }
    }
}

/// The accesses of one kind. Pages exist once they are touched.
#[derive(Default)]
struct History {
    pages: Vec<Vec<Stamp>>,
    /// By cell and thread, those that a cell has no room for.
    rest: BTreeMap<(usize, u64), Stamp>,
}

impl History {
    fn cell(&self, cell: usize, ways: usize) -> &[Stamp] {
        let (page, start) = (self.pages.get(cell / PAGE_CELLS), cell % PAGE_CELLS * ways);
        page.and_then(|page| page.get(start..start + ways)).unwrap_or_default()
    }

    fn cell_mut(&mut self, cell: usize, ways: usize) -> &mut [Stamp] {
        if self.pages.len() <= cell / PAGE_CELLS {
            self.pages.resize(cell / PAGE_CELLS + 1, Vec::new());
        }
        let page = &mut self.pages[cell / PAGE_CELLS];
        if page.is_empty() {
            *page = vec![Stamp::default(); PAGE_CELLS * ways];
        }
        &mut page[cell % PAGE_CELLS * ways..][..ways]
    }

    fn rest_of(&self, cell: usize) -> impl Iterator<Item = &Stamp> {
        self.rest.range((cell, 0)..(cell + 1, 0)).map(|(_, stamp)| stamp)
    }

    /// The same history, with each cell cut into `parts`.
    fn split(&self, parts: usize, ways: usize) -> History {
        let mut finer = History::default();
        let pages = self.pages.iter().enumerate();
        for (cell, stamps) in
            pages.flat_map(|(at, page)| (at * PAGE_CELLS..).zip(page.chunks(ways)))
        {
            for part in cell * parts..(cell + 1) * parts {
                finer.cell_mut(part, ways).copy_from_slice(stamps);
                finer.rest.extend(self.rest_of(cell).map(|stamp| ((part, stamp.thread), *stamp)));
            }
        }
        finer
    }
}

pub struct Shadow {
    /// A cell is `1 << shift` bytes: the size of the narrowest access so far.
    shift: u32,
    histories: [History; KINDS.len()],
    keeps_all: bool,
}

impl Shadow {
    /// `keeps_all` must be set if the kernel can order accesses with atomics or a subgroup's barrier.
    pub fn new(keeps_all: bool) -> Shadow {
        Shadow { shift: size_of::<u64>().ilog2(), histories: Default::default(), keeps_all }
    }

    /// Notes an aligned access by a thread of the cohort, or gives an earlier one that it races with.
    pub fn access(
        &mut self,
        order: &Order,
        member: usize,
        bytes: Range<usize>,
        kind: AccessKind,
        source: SourceId,
    ) -> Option<Event> {
        let Moment { thread, time } = order.moment(member);
        let stamp = Stamp { thread, time, source: source.index() as u32 };
        let is_over = |earlier: &Stamp| order.precedes(earlier.moment(), member);
        for cell in self.cells(bytes) {
            for other in KINDS {
                let history = &mut self.histories[other as usize];
                if history.pages.is_empty() || !kind.conflicts_with(other) {
                    continue;
                }
                let mut rival =
                    history.cell(cell, other.ways()).iter().find(|stamp| !is_over(stamp));
                if !history.rest.is_empty() {
                    rival = rival.or_else(|| history.rest_of(cell).find(|stamp| !is_over(stamp)));
                }
                if let Some(&Stamp { thread, source, .. }) = rival {
                    return Some(Event {
                        kind: other,
                        thread,
                        source: SourceId::new(source as usize),
                    });
                }
                if kind == AccessKind::Write && !history.rest.is_empty() {
                    history.rest.extract_if((cell, 0)..(cell + 1, 0), |_, _| true).for_each(drop);
                }
            }
            let history = &mut self.histories[kind as usize];
            match history.cell_mut(cell, kind.ways()).iter_mut().find(|stamp| is_over(stamp)) {
                Some(superseded) => *superseded = stamp,
                None if self.keeps_all => drop(history.rest.insert((cell, thread), stamp)),
                None => {}
            }
        }
        None
    }

    pub fn has_plain_accesses(&self) -> bool {
        let has = |kind: AccessKind| !self.histories[kind as usize].pages.is_empty();
        has(AccessKind::Read) || has(AccessKind::Write)
    }

    /// Whether each of these bytes has been written.
    pub fn is_written(&mut self, bytes: Range<usize>) -> bool {
        self.cells(bytes).all(|cell| {
            [AccessKind::Write, AccessKind::AtomicWrite].into_iter().any(|kind| {
                let stamps = self.histories[kind as usize].cell(cell, kind.ways());
                stamps.first().is_some_and(|stamp| stamp.time != 0)
            })
        })
    }

    /// The cells that are exactly these bytes.
    fn cells(&mut self, bytes: Range<usize>) -> Range<usize> {
        let shift = (bytes.start | bytes.end).trailing_zeros();
        if shift < self.shift {
            for kind in KINDS {
                let history = &mut self.histories[kind as usize];
                *history = history.split(1 << (self.shift - shift), kind.ways());
            }
            self.shift = shift;
        }
        bytes.start >> self.shift..bytes.end >> self.shift
    }
}
