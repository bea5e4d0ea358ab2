//! Which kernels can be a loop over threads.

use std::collections::BTreeSet;

use kernel_ir::{Address, Base, Exit, Function, Inst, Module, Region, Root, SlotId, Stage, SyncOp};

use super::loops::is_counted;
use crate::passes::SerialReduction;

/// rustc's time grows more quickly than a function does.
const MAX_INSTRUCTIONS: usize = 10_000;
/// Its parser and its later stages recurse.
const MAX_DEPTH: usize = 64;
/// Bytes of locals, which are on a host thread's stack.
const MAX_FRAME: u64 = 64 << 10;
/// Scalars in a value that is reduced. A group's are on the stack too.
const MAX_REDUCED: usize = 16;

/// Whether each thread can run to its end before the next starts, and rustc can be asked to compile that.
pub fn suits(module: &Module, reduction: Option<&SerialReduction>) -> bool {
    let entries = reduction.map_or(vec![&module.entry], |it| vec![&it.thread, &it.combine]);
    let (mut instructions, mut frame, mut is_plain) = (0, 0, true);
    for function in module.functions.values().chain(entries) {
        frame += used_slots(function)
            .iter()
            .map(|&slot| u64::from(function.slots[slot].size))
            .sum::<u64>();
        is_plain &= depth(&function.body) <= MAX_DEPTH;
        function.body.walk(&mut |inst| {
            instructions += 1;
            is_plain &= match inst {
                Inst::Sync { op, .. } => matches!(op, SyncOp::Fence(_)),
                Inst::Loop { body, .. } => !has_atomic(body) || is_counted(function, inst),
                Inst::Image { .. } => false,
                _ => true,
            };
        });
    }
    let is_portable = module.stage == Stage::Rooted && module.target.is_none();
    is_portable
        && is_plain
        && reduction.map_or(module.group.is_none(), is_simple)
        && instructions <= MAX_INSTRUCTIONS
        && frame <= MAX_FRAME
}

/// Whether its values are few, and combining them neither faults nor takes long.
fn is_simple(SerialReduction { thread, combine, .. }: &SerialReduction) -> bool {
    let mut is_simple = (1..=MAX_REDUCED).contains(&thread.results.len());
    combine.body.walk(&mut |inst| {
        is_simple &= !matches!(inst, Inst::Check { .. } | Inst::Loop { .. } | Inst::Call { .. })
    });
    each_exit(&combine.body, &mut |exit| is_simple &= !matches!(exit, Exit::Fault(_)));
    is_simple
}

/// A loop that has one may be waiting for a later thread.
fn has_atomic(body: &Region) -> bool {
    let mut found = false;
    body.walk(&mut |inst| found |= matches!(inst, Inst::Atomic { .. }));
    found
}

fn depth(region: &Region) -> usize {
    let mut deepest = 0;
    region
        .insts
        .iter()
        .for_each(|inst| inst.regions(|inner| deepest = deepest.max(1 + depth(inner))));
    deepest
}

pub fn address_of(inst: &Inst) -> Option<&Address> {
    match inst {
        Inst::Load { from: at, .. } | Inst::Store { to: at, .. } | Inst::Atomic { at, .. } => {
            Some(at)
        }
        _ => None,
    }
}

pub fn used_slots(function: &Function) -> BTreeSet<SlotId> {
    let mut slots = BTreeSet::new();
    function.body.walk(&mut |inst| {
        if let Some(&Address { base: Base::Root(Root::Slot(slot)), .. }) = address_of(inst) {
            slots.insert(slot);
        }
    });
    slots
}

pub fn each_exit<'a>(region: &'a Region, visit: &mut impl FnMut(&'a Exit)) {
    region.insts.iter().for_each(|inst| inst.regions(|inner| each_exit(inner, visit)));
    visit(&region.exit);
}
