//! Finds races and reads of unwritten group memory while the interpreter runs a launch.
//!
//! The interpreter runs on one core and tells a [`Watcher`] of each access and each act of
//! synchronisation. [`order`] keeps the happens-before relation, and [`shadow`] the accesses that
//! later ones must come after. So a race is found whether or not this run's timing exposes it.

mod clock;
mod copies;
mod observer;
mod order;
mod shadow;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::Range;

use kernel_ir::{CopyStep, Id, Module, Ordering, Root, SourceId};

use self::clock::Clock;
use self::copies::Copies;
pub(super) use self::observer::Checker;
use self::order::Order;
use self::shadow::{Event, Shadow};
use crate::base::{Access, AccessKind, Error, Fault, Location, Race, UnwrittenRead};
use crate::driver::surface::image_extent;

/// A mistake, with threads by their numbers.
enum Finding {
    Race { at: (Root, usize), first: Event, second: Event },
    Unwritten { at: (Root, usize), read: Event },
    MissedBarrier { source: SourceId, thread: u64, arrived: usize },
}

/// One thread's access to some bytes of a root.
#[derive(Clone)]
struct Touch {
    /// The thread's index in the cohort.
    pub member: usize,
    pub root: Root,
    pub bytes: Range<usize>,
    pub source: SourceId,
}

/// Memory that threads share, and that some may write.
struct Area {
    shadow: Shadow,
    /// By byte, what an acquiring load of the atomic there would learn.
    published: HashMap<usize, Clock>,
}

/// Watches one launch.
struct Watcher {
    order: Order,
    /// Whether the kernel can order accesses with atomics or a subgroup's barrier.
    synchronises: bool,
    /// For each parameter that needs watching, its area and where in that it starts.
    views: Vec<Option<(usize, usize)>>,
    /// Those of the buffers, then one for each allocation of group memory.
    areas: Vec<Area>,
    first_shared: usize,
    copies: Copies,
}

impl Area {
    fn new(synchronises: bool) -> Area {
        Area { shadow: Shadow::new(synchronises), published: HashMap::new() }
    }
}

impl Watcher {
    /// `slices` gives the addresses that each parameter covers.
    pub fn new(module: &Module, slices: &[Range<usize>], synchronises: bool) -> Watcher {
        let mut by_start = Vec::<usize>::new();
        for (param, slice) in slices.iter().enumerate() {
            by_start.insert(by_start.partition_point(|&it| slices[it].start <= slice.start), param);
        }
        let (mut views, mut areas, mut rest) =
            (vec![None; slices.len()], Vec::new(), &by_start[..]);
        // Slices that overlap share an area.
        while let [first, ..] = *rest {
            let (Range { start, mut end }, mut count) = (slices[first].clone(), 1);
            while let Some(&next) = rest.get(count).filter(|&&next| slices[next].start < end) {
                (end, count) = (end.max(slices[next].end), count + 1);
            }
            let (params, later) = rest.split_at(count);
            if params.iter().any(|&param| module.signature.params()[param].kind.is_writable()) {
                for &param in params {
                    views[param] = Some((areas.len(), slices[param].start - (start & !7)));
                }
                areas.push(Area::new(synchronises));
            }
            rest = later;
        }
        let first_shared = areas.len();
        areas.extend(module.shared.ids().map(|_| Area::new(synchronises)));
        let order = Order::new(module.group.map_or(1, |group| group.threads().into()));
        Watcher { order, synchronises, views, areas, first_shared, copies: Copies::default() }
    }

    /// Starts a cohort: a group, or consecutive threads of a plain kernel.
    pub fn begin(&mut self, first: u64, threads: usize) {
        self.order.begin(first, threads);
        self.copies = Copies::default();
        self.areas[self.first_shared..].fill_with(|| Area::new(self.synchronises));
    }

    pub fn barrier(&mut self) {
        self.order.barrier();
    }

    /// These members, in order, are at a barrier for subgroups of `size`.
    pub fn subgroup_barrier(&mut self, members: &[usize], size: usize) {
        for subgroup in members.chunk_by(|a, b| a / size == b / size) {
            self.order.subgroup_barrier(subgroup, size);
        }
    }

    pub fn fence(&mut self, member: usize, ordering: Ordering) {
        self.order.fence(member, ordering.acquires(), ordering.releases());
    }

    pub fn copy_step(
        &mut self,
        member: usize,
        step: CopyStep,
        operand: usize,
    ) -> Result<(), Finding> {
        match step {
            CopyStep::Begin | CopyStep::End => {
                self.copies.set_copying(member, step == CopyStep::Begin)
            }
            CopyStep::Commit => self.copies.commit(member),
            CopyStep::Wait => {
                for touch in self.copies.wait(member, operand) {
                    self.note(&touch, AccessKind::Write, false)?;
                }
            }
        }
        Ok(())
    }

    /// A load or a store.
    pub fn plain(&mut self, touch: &Touch, kind: AccessKind) -> Result<(), Finding> {
        self.note(touch, kind, kind == AccessKind::Read)
    }

    /// An atomic access that `reads`, `writes` or does both.
    pub fn atomic(
        &mut self,
        touch: &Touch,
        ordering: Ordering,
        reads: bool,
        writes: bool,
    ) -> Result<(), Finding> {
        let kind = if writes { AccessKind::AtomicWrite } else { AccessKind::AtomicRead };
        let Some((area, start)) = self.view(touch.root).filter(|_| self.synchronises) else {
            return self.note(touch, kind, reads);
        };
        let byte = start + touch.bytes.start;
        // An update carries on what earlier stores published, and a mere store does not.
        let earlier = self.areas[area].published.remove(&byte).filter(|_| reads);
        let mut published = earlier.unwrap_or_default();
        self.order.observe(touch.member, &published, ordering.acquires());
        self.note(touch, kind, reads)?;
        if writes {
            published.join(&self.order.publish(touch.member, ordering.releases()));
        }
        if !published.is_empty() {
            self.areas[area].published.insert(byte, published);
        }
        Ok(())
    }

    fn view(&self, root: Root) -> Option<(usize, usize)> {
        match root {
            Root::Buffer(param) => self.views[param.index()],
            Root::Shared(id) => Some((self.first_shared + id.index(), 0)),
            Root::Slot(_) | Root::Table(_) => None,
        }
    }

    fn note(&mut self, touch: &Touch, kind: AccessKind, reads: bool) -> Result<(), Finding> {
        let Touch { member, root, ref bytes, source } = *touch;
        let Some((area, start)) = self.view(root) else { return Ok(()) };
        let (at, bytes) = ((root, bytes.start), start + bytes.start..start + bytes.end);
        let event = Event { kind, thread: self.order.moment(member).thread, source };
        if let Some(copy) = self.copies.access(touch) {
            let thread = self.order.moment(copy.member).thread;
            let first = Event { kind: AccessKind::AsyncWrite, thread, source: copy.source };
            return Err(Finding::Race { at, first, second: event });
        }
        let shadow = &mut self.areas[area].shadow;
        if reads && area >= self.first_shared && !shadow.is_written(bytes.clone()) {
            return Err(Finding::Unwritten { at, read: event });
        }
        if shadow.has_plain_accesses() || matches!(kind, AccessKind::Read | AccessKind::Write) {
            self.order.note_news(member);
        }
        let rival = shadow.access(&self.order, member, bytes, kind, source);
        rival.map_or(Ok(()), |first| Err(Finding::Race { at, first, second: event }))
    }
}

impl Finding {
    /// The error for the user. `position` gives a numbered thread's place in the grid.
    pub fn report(
        self,
        module: &Module,
        block: &[u8],
        position: impl Fn(u64) -> [usize; 3],
    ) -> Error {
        let kernel = module.name.clone();
        let access = |Event { kind, thread, source }| {
            let (source, thread) = (&module.sources[source], position(thread));
            let group =
                module.group.map(|group| [0, 1, 2].map(|i| thread[i] / group.size[i] as usize));
            Access {
                kind,
                file: source.file.clone(),
                line: source.line,
                column: source.column,
                thread,
                group,
            }
        };
        let location = |(root, offset)| match root {
            Root::Buffer(id) if let Some(layout) = module.signature.image(id) => {
                let (param, index) =
                    (module.signature.param(id), offset / layout.texel_size() as usize);
                let [width, height, _] = image_extent(block, param);
                let at = [index % width, index / width % height, index / width / height];
                Location::Texel {
                    param: param.name.clone(),
                    at: at[..layout.dimensions as usize].into(),
                }
            }
            Root::Buffer(param) => {
                let param = module.signature.param(param);
                Location::Buffer {
                    param: param.name.clone(),
                    index: offset / param.layout.size() as usize,
                }
            }
            Root::Shared(id) => {
                let source = &module.sources[module.shared[id].source];
                Location::Group { offset, file: source.file.clone(), line: source.line }
            }
            Root::Slot(_) | Root::Table(_) => unreachable!("these are not watched"),
        };
        match self {
            Finding::Race { at, first, second } => Error::Race(Box::new(Race {
                kernel,
                location: location(at),
                first: access(first),
                second: access(second),
            })),
            Finding::Unwritten { at, read } => Error::UnwrittenRead(Box::new(UnwrittenRead {
                kernel,
                location: location(at),
                access: access(read),
            })),
            Finding::MissedBarrier { source, thread, arrived } => {
                let (source, all) =
                    (&module.sources[source], module.group.map_or(0, |group| group.threads()));
                Error::Fault(Fault {
                    message: format!(
                        "only {arrived} of the group's {all} threads reached this barrier"
                    ),
                    file: source.file.clone(),
                    line: source.line,
                    column: source.column,
                    kernel,
                    thread: position(thread),
                    omitted: 0,
                })
            }
        }
    }
}
