//! Finds the accesses of a region that lie at fixed distances from each other and can be made at
//! one time: loads where the first of them stands, and stores where the last does.

use std::ops::Range;

use kernel_ir::{Address, Base, Exit, Function, Inst, Module, Ordering, Root, SourceId, Value};

use crate::passes::queries::{any_exit_in, leaves, visit_all};

/// A load or store of one scalar.
#[derive(Clone)]
pub(super) struct Member {
    /// Its place in the region.
    pub position: usize,
    /// Counted from the set's index.
    pub bytes: Range<u32>,
    pub value: Value,
}

/// Loads, or stores that do not overlap, whose addresses differ only in their offsets.
pub(super) struct Neighbours {
    pub stores: bool,
    /// With an offset of zero.
    pub at: Address,
    pub source: SourceId,
    /// In the order of the code.
    pub members: Vec<Member>,
    /// The bytes that have been written since the first member.
    written: Vec<Range<u32>>,
}

/// The sets of two or more among a region's own instructions.
pub(super) fn find(module: &Module, f: &Function, insts: &[Inst]) -> Vec<Neighbours> {
    let mut finder = Finder { module, open: Vec::new(), closed: Vec::new() };
    for (position, inst) in insts.iter().enumerate() {
        match inst {
            Inst::Let(_) | Inst::Call { .. } => {}
            Inst::Load { results: values, from: at, source }
            | Inst::Store { values, to: at, source }
                if let ([value], Base::Root(Root::Buffer(_) | Root::Shared(_))) =
                    (&values[..], at.base)
                    && let Some(end) = at.offset.checked_add(f.ty(*value).size())
                    && end <= i32::MAX as u32 =>
            {
                let member = Member { position, bytes: at.offset..end, value: *value };
                let stores = matches!(inst, Inst::Store { .. });
                finder.access(stores, Address { offset: 0, ..*at }, *source, member);
            }
            _ if finder.open.is_empty() => {}
            _ => finder.obstacle(inst),
        }
    }
    finder.close(|_| true);
    finder.closed
}

struct Finder<'m> {
    module: &'m Module,
    open: Vec<Neighbours>,
    closed: Vec<Neighbours>,
}

impl Finder<'_> {
    fn close(&mut self, mut which: impl FnMut(&Neighbours) -> bool) {
        let ended = self.open.extract_if(.., |set| which(set));
        self.closed.extend(ended.filter(|set| set.members.len() > 1));
    }

    fn access(&mut self, stores: bool, at: Address, source: SourceId, member: Member) {
        let overlaps =
            |bytes: &Range<u32>| bytes.start < member.bytes.end && member.bytes.start < bytes.end;
        self.close(|set| match (set.at == at, set.stores) {
            (false, _) => set.at.base == at.base && (stores || set.stores),
            (true, true) => set.written.iter().any(overlaps),
            (true, false) => !stores && set.written.iter().any(overlaps),
        });
        if !self.open.iter().any(|set| (set.at, set.stores) == (at, stores)) {
            // Stores that wait may move down past these loads' place.
            let waiting = self.open.iter().find(|set| set.at == at && set.stores);
            let written = waiting.map_or(Vec::new(), |set| set.written.clone());
            let members = Vec::new();
            self.open.push(Neighbours { stores, at, source, members, written });
        }
        for set in self.open.iter_mut().filter(|set| set.at == at) {
            if stores {
                set.written.push(member.bytes.clone());
            }
            if set.stores == stores {
                set.members.push(member.clone());
            }
        }
    }

    /// Endpoints the sets whose accesses may not move past an instruction.
    fn obstacle(&mut self, inst: &Inst) {
        if leaves(inst) || any_exit_in(inst, &mut |exit| matches!(exit, Exit::Fault(_))) {
            return self.close(|_| true);
        }
        let signature = &self.module.signature;
        let is_writable = |set: &Neighbours| match set.at.base {
            Base::Root(Root::Buffer(param)) => signature.param(param).kind.is_writable(),
            _ => true,
        };
        visit_all(inst, |inst| match inst {
            Inst::Let(_) | Inst::Call { .. } | Inst::Block { .. } | Inst::If { .. } => {}
            Inst::Load { from, .. } => self.close(|set| set.stores && set.at.base == from.base),
            Inst::Store { to: at, .. } | Inst::Atomic { at, ordering: Ordering::Relaxed, .. } => {
                self.close(|set| set.at.base == at.base)
            }
            Inst::Sync { op, .. } if !op.orders_memory() => {}
            Inst::Atomic { .. } | Inst::Sync { .. } => self.close(is_writable),
            _ => self.close(|_| true),
        });
    }
}
