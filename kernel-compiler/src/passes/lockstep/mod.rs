//! Readies a group kernel to run on one host thread, which does once what the group's threads agree on, and the rest in
//! loops over them.

mod classes;
mod peel;
mod subgroups;

use kernel_ir::{Exit, Function, Inst, Module, Region, SyncOp};

pub use self::classes::{Class, Classes};
use super::rewrite::exits_mut;
use super::uniformity::Uniformity;

/// A group kernel's entry, whose only collectives are barriers and votes.
///
/// A vote here says whether its operand is true in *all* threads. It may say no in any case, and is no barrier.
pub struct Lockstep {
    /// It takes the place of the module's.
    pub entry: Function,
    /// What is known of it.
    pub classes: Classes,
}

impl Lockstep {
    /// The kernel's results must not depend on the size of a subgroup.
    pub fn of(module: &Module) -> Option<Lockstep> {
        let group = module.group?;
        let mut entry = subgroups::dissolve(module, group)?;
        let mut is_simple = true;
        entry.body.walk(&mut |inst| {
            if let Inst::Sync { op, .. } = inst {
                is_simple &= matches!(op, SyncOp::Barrier | SyncOp::Fence(_) | SyncOp::Uniform(_));
            }
        });
        if !is_simple {
            return None;
        }
        return_early(&mut entry.body);
        let original = entry.clone();
        peel::run(&mut entry, &Uniformity::of(module, &original, group));
        let classes = Classes::of(&Uniformity::of(module, &entry, group), group)?;
        Some(Lockstep { entry, classes })
    }
}

/// Returns where a break leads straight to a return, so that threads which leave by the two have one destination.
fn return_early(region: &mut Region) {
    let Some(last) = region.insts.last_mut() else { return };
    let (Some(label), Exit::Return(_)) = (last.label(), &region.exit) else { return };
    last.regions_mut(|inner| {
        exits_mut(inner, &mut |it| {
            if matches!(it.exit, Exit::Break(to, _) if to == label) {
                it.exit = Exit::Return(Vec::new());
            }
        });
        return_early(inner);
    });
}
