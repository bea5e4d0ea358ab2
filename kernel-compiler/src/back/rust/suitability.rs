//! Which kernels can be loops over threads, and which gain by vectors.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Deref;

use kernel_ir::{
    Address, Base, BinaryOp, Def, Exit, Function, Inst, Module, Op, Region, Root, SlotId, Stage,
    SyncOp, Type,
};

use super::loops::is_counted;
use crate::back::pinned::Pinned;
use crate::passes::SerialReduction;

/// rustc's time grows more quickly than a function does.
const MAX_INSTRUCTIONS: usize = 10_000;
/// Most of a group kernel's are written twice, in loops that LLVM vectorises.
const MAX_GROUP_INSTRUCTIONS: usize = 1_000;
/// Its parser and its later stages recurse.
const MAX_DEPTH: usize = 64;
/// Bytes of locals, which are on a host thread's stack.
const MAX_FRAME: u64 = 64 << 10;
/// Scalars in a value that is reduced. A group's are on the stack too.
const MAX_REDUCED: usize = 16;

/// Whether each thread can run to its end before the next starts, and rustc can be asked to compile that.
pub fn suits(module: &Module, reduction: Option<&SerialReduction>) -> bool {
    let entries = reduction.map_or(vec![&module.entry], |it| vec![&it.thread, &it.combine]);
    let mut has_collective = false;
    for entry in &entries {
        entry.body.walk(&mut |inst| {
            has_collective |=
                matches!(inst, Inst::Sync { op, .. } if !matches!(op, SyncOp::Fence(_)))
        });
    }
    !has_collective
        && reduction.map_or(module.group.is_none(), is_simple)
        && fits(module, &entries, MAX_INSTRUCTIONS)
}

/// Whether it is worth readying a group kernel, which removes the instructions for subgroups.
pub fn may_suit_groups(module: &Module) -> bool {
    fits(module, &[&module.entry], 4 * MAX_GROUP_INSTRUCTIONS)
}

/// Whether rustc can be asked to compile a group kernel with this entry.
pub fn suits_groups(module: &Module, entry: &Function) -> bool {
    fits(module, &[entry], MAX_GROUP_INSTRUCTIONS)
}

fn fits(module: &Module, entries: &[&Function], max_instructions: usize) -> bool {
    let (mut instructions, mut frame, mut is_plain) = (0, 0, true);
    for function in module.functions.values().chain(entries.iter().copied()) {
        frame += used_slots(function)
            .iter()
            .map(|&slot| u64::from(function.slots[slot].size))
            .sum::<u64>();
        is_plain &= depth(&function.body) <= MAX_DEPTH;
        let pinned = LazyCell::new(|| Pinned::through_groups(module, function));
        function.body.walk(&mut |inst| {
            instructions += 1;
            is_plain &= match inst {
                Inst::Loop { body, .. } => {
                    // A group's threads may count on each other to run, and so on ending a count early.
                    let is_alone = module.group.is_none_or(|group| group.lanes.is_some());
                    !may_wait(body, &pinned)
                        || (is_counted(function, inst) && (is_alone || ways_out(inst) == 1))
                }
                Inst::Image { .. } => false,
                _ => true,
            };
        });
    }
    let is_portable = module.stage == Stage::Rooted && module.target.is_none();
    is_portable && is_plain && instructions <= max_instructions && frame <= MAX_FRAME
}

/// Whether LLVM should be kept from vectorising a loop of these threads. No vector instruction multiplies 64-bit words, so with
/// 128-bit products and no floats that is a loss.
pub fn is_best_scalar(thread: &Function) -> bool {
    let (mut is_wide, mut has_floats) = (false, false);
    thread.body.walk(&mut |inst| {
        if let Inst::Let(value) = *inst {
            has_floats |= thread.ty(value).is_float();
            is_wide |= thread.ty(value) == Type::I64
                && matches!(
                    thread.def(value),
                    Def::Op(Op::Binary(BinaryOp::UMulHigh | BinaryOp::SMulHigh, ..))
                );
        }
    });
    is_wide && !has_floats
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

/// Whether what an atomic gives may decide when a loop ends, so that it may be waiting for a later thread.
fn may_wait(body: &Region, pinned: &impl Deref<Target = Pinned>) -> bool {
    let mut found = false;
    body.walk(&mut |inst| {
        found |= matches!(inst, Inst::Atomic { results, .. } if pinned.contains(results))
    });
    found
}

/// Counts the exits that leave a loop, other than its panics.
fn ways_out(inst: &Inst) -> usize {
    let (mut inner, mut count) = (Vec::new(), 0);
    inst.regions(|body| {
        body.walk(&mut |it| inner.extend(it.label()));
        each_exit(body, &mut |exit| {
            count += usize::from(match *exit {
                Exit::Break(label, _) => !inner.contains(&label),
                Exit::Continue(label, _) => !inner.contains(&label) && Some(label) != inst.label(),
                Exit::Return(_) => true,
                Exit::Fault(_) | Exit::Unreachable => false,
            })
        });
    });
    count
}

pub fn may_fault(region: &Region) -> bool {
    let mut found = false;
    region.walk(&mut |inst| found |= matches!(inst, Inst::Check { .. }));
    each_exit(region, &mut |exit| found |= matches!(exit, Exit::Fault(_)));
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
