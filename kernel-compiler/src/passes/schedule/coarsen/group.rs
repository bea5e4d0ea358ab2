//! Coarsens a group kernel: a smaller group of hardware threads does the work of the author's.
//!
//! A hardware thread's lanes are the hardware group's size apart, so they differ only on the group's last
//! axis. The first lanes of a hardware subgroup make up one of the author's subgroups, and so on. Lockstep
//! is just one of the orders in which threads may run between two barriers.

use kernel_ir::{
    Base, BinaryOp, Builder, Exit, Function, Group, IdMap, Inst, MAX_SUBGROUP_SIZE, Module, Query,
    Region, Root, Schedule, Scope, Type,
};

use super::cost::MAX_REGISTERS;
use super::lockstep::Lockstep;
use super::slopes::{Slopes, Writes};
use super::{Tiling, stay_together};
use crate::passes::queries::{leaves, region_may_fault, visit_all};
use crate::passes::rewrite::enclose;
use crate::passes::schedule::group::{Questions, coordinates};
use crate::passes::schedule::position::{Hardware, Place};

/// Lanes lie along the second axis of a slope.
const AXES: [bool; 2] = [false, true];
/// The lanes that a thread may have, best first.
const LANES: [u32; 2] = [4, 2];
/// A thread with more instructions has enough work of its own to hide its waits.
const MAX_SIZE: u32 = 400;
/// With more bytes of group memory for each hardware thread, a multiprocessor would hold too few of them.
const MAX_GROUP_MEMORY: u64 = 96;

/// A thread of a group kernel, ready to be run in lanes.
pub(in crate::passes::schedule) struct GroupCoarsener {
    code: Function,
    place: Place,
    group: Group,
    /// The last axis on which the group has several threads.
    axis: usize,
    questions: Questions,
    slopes: Slopes,
    pub lanes: u32,
}

impl GroupCoarsener {
    /// `code` is that of the thread at `place`, with its [panics](super::super::panics) lowered.
    pub fn new(module: &Module, mut code: Function, place: Place) -> Option<GroupCoarsener> {
        let group = module.group?;
        let axis = group.size.iter().rposition(|&size| size > 1)?;
        let mut body = std::mem::take(&mut code.body);
        if needs_own_thread(&mut code, &mut body) {
            return None;
        }
        let kinds = [Query::GroupIndex, Query::GroupThread, Query::SubgroupIndex];
        let questions = Questions::take(&code, &mut body, &kinds);
        let differ = questions.0.iter().filter(|it| match it.query {
            Query::GroupThread => it.axis as usize == axis,
            query => query == Query::SubgroupIndex,
        });
        let seeds = differ.map(|it| it.value).chain([place.position[axis]]).map(|it| (it, [0, 1]));
        let slopes_in = |f: &Function, body: &Region| {
            Slopes::of(module, f, body, Writes::Together, seeds.clone())
        };

        let mut slopes = slopes_in(&code, &body);
        // From where only some lanes may return, each runs the rest by itself.
        if let Some(at) = body.insts.iter().position(|it| leaves(it) && !slopes.is_shared(it, AXES))
        {
            let rest = Region { insts: body.insts.split_off(at), exit: body.exit };
            let mut b = Builder::new(&mut code);
            enclose(&mut b, rest, &[]);
            body.insts.append(&mut b.insts);
            body.exit = Exit::Return(Vec::new());
            slopes = slopes_in(&code, &body);
        }
        if !stay_together(&slopes, &body, AXES) {
            return None;
        }
        let divides = |lanes: u32| {
            group.size[axis].is_multiple_of(lanes)
                && group.threads().is_multiple_of(lanes * MAX_SUBGROUP_SIZE)
        };
        let lanes =
            LANES.into_iter().find(|&it| divides(it) && fits(module, &slopes, &body, it))?;
        code.body = body;
        Some(GroupCoarsener { code, place, group, axis, questions, slopes, lanes })
    }

    /// The hardware thread's code.
    pub fn emit(&self) -> (Function, Schedule) {
        let (mut code, lanes) = (self.code.clone(), self.lanes);
        let threads = self.group.threads() / lanes;
        let schedule = Schedule { group: [threads, 1, 1], tile: self.group.tile(), narrow: true };
        let body = std::mem::take(&mut code.body);
        code.body = Builder::new(&mut code).region(|b| {
            let (hardware, first) = (Hardware::ask(b, schedule), coordinates(b, self.group));
            let lane = |lane: u32| {
                let (mut thread, gap) = (first, self.group.size[self.axis] / lanes);
                thread[self.axis] =
                    b.binary_with(BinaryOp::Add, first[self.axis], (lane * gap).into());
                self.questions.answer(b, &hardware, &self.place, thread, lane * threads)
            };
            let names = (0..lanes).map(lane).collect();
            let owned = vec![b.constant(Type::Bool, 1); lanes as usize];
            let tiling = Tiling { width: 1, lanes: [1, lanes] };
            Lockstep { slopes: &self.slopes, tiling, lanes: names, owned }.region(b, &body)
        });
        (code, schedule)
    }
}

/// Whether so many lanes can gain, and have room in a multiprocessor.
fn fits(module: &Module, slopes: &Slopes, body: &Region, lanes: u32) -> bool {
    let tiling = Tiling { width: 1, lanes: [1, lanes] };
    let (mut size, mut carried) = (0, 0);
    body.walk(&mut |inst| {
        size += 1;
        if let Inst::Loop { params, .. } = inst {
            carried =
                params.iter().map(|&it| tiling.copies(slopes.get(it))).sum::<u32>().max(carried);
        }
    });
    let bytes: u64 = module.shared.values().map(|shared| u64::from(shared.size)).sum();
    let threads = module.group.map_or(0, Group::threads) / lanes;
    size <= MAX_SIZE && carried <= MAX_REGISTERS && bytes <= MAX_GROUP_MEMORY * u64::from(threads)
}

/// Whether a thread has memory of its own, may wait for another, or may end by a panic while the
/// subgroups of its fellow lanes still need it.
fn needs_own_thread(f: &mut Function, body: &mut Region) -> bool {
    let mut used = IdMap::default();
    f.region_operands_mut(body, &mut |value| _ = used.insert(*value, ()));
    let (mut needs, mut has_subgroups) = (false, false);
    body.walk(&mut |inst| match inst {
        Inst::Load { from: at, .. } | Inst::Store { to: at, .. } => {
            needs |= matches!(at.base, Base::Root(Root::Slot(_)))
        }
        Inst::Sync { op, .. } => has_subgroups |= op.scope() == Some(Scope::Subgroup),
        Inst::Loop { .. } => visit_all(inst, |inner| {
            let is_heeded = inner.results().iter().any(|&it| used.get(it).is_some());
            needs |= matches!(inner, Inst::Atomic { .. }) && is_heeded;
        }),
        _ => {}
    });
    needs || (has_subgroups && region_may_fault(body))
}
