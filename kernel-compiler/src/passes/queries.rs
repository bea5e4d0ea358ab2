//! Questions about a piece of code: where it can go, and what it can do.

use kernel_ir::{Address, Base, Exit, Function, Inst, Label, Region, Root, Type, Value};

/// Whether any exit in a region passes a test.
pub(super) fn any_exit(region: &Region, test: &mut impl FnMut(&Exit) -> bool) -> bool {
    test(&region.exit) || region.insts.iter().any(|inst| any_exit_in(inst, test))
}

/// Whether any exit in an instruction passes a test.
pub(super) fn any_exit_in(inst: &Inst, test: &mut impl FnMut(&Exit) -> bool) -> bool {
    match inst {
        Inst::Block { body, .. } | Inst::Loop { body, .. } => any_exit(body, test),
        Inst::If { then, otherwise, .. } => any_exit(then, test) || any_exit(otherwise, test),
        _ => false,
    }
}

pub(super) fn breaks_to(exit: &Exit, label: Label) -> bool {
    matches!(exit, Exit::Break(target, _) if *target == label)
}

/// Whether two exits go to one place, whatever they give it. A fault goes nowhere.
pub(super) fn same_target(a: &Exit, b: &Exit) -> bool {
    match (a, b) {
        (Exit::Break(a, _), Exit::Break(b, _)) | (Exit::Continue(a, _), Exit::Continue(b, _)) => {
            a == b
        }
        (Exit::Return(_), Exit::Return(_)) => true,
        _ => false,
    }
}

/// The parts of a guard.
pub(super) struct Guard<'a> {
    pub condition: Value,
    /// The value of `condition` for which control goes on.
    pub stays: bool,
    pub leaving: &'a Region,
}

impl<'a> Guard<'a> {
    pub fn of(inst: &'a Inst) -> Option<Self> {
        let Inst::If { label, results, condition, then, otherwise } = inst else { return None };
        let goes_on = |arm: &Region| arm.insts.is_empty() && breaks_to(&arm.exit, *label);
        let stays = goes_on(then);
        let leaving = if stays { otherwise } else { then };
        let is_guard = results.is_empty()
            && (stays || goes_on(otherwise))
            && !any_exit(leaving, &mut |exit| breaks_to(exit, *label));
        is_guard.then_some(Guard { condition: *condition, stays, leaving })
    }
}

/// The condition of a check, or of a guard that can only panic, and the truth that passes it.
pub(super) fn assertion(inst: &Inst) -> Option<(Value, bool)> {
    if let Inst::Check { condition, .. } = inst {
        return Some((*condition, true));
    }
    let guard = Guard::of(inst).filter(|_| !leaves(inst))?;
    Some((guard.condition, guard.stays))
}

/// Whether an instruction can return, or jump to a construct around it.
pub(super) fn leaves(inst: &Inst) -> bool {
    fn search(inst: &Inst, open: &mut Vec<Label>) -> bool {
        let Some(label) = inst.label() else { return false };
        open.push(label);
        let mut found = false;
        inst.regions(|region| {
            found = found
                || match region.exit {
                    Exit::Break(target, _) | Exit::Continue(target, _) => !open.contains(&target),
                    Exit::Return(_) => true,
                    Exit::Fault(_) | Exit::Unreachable => false,
                }
                || region.insts.iter().any(|inst| search(inst, open));
        });
        open.pop();
        found
    }
    search(inst, &mut Vec::new())
}

/// Visits an instruction, then those inside it.
pub(super) fn visit_all(inst: &Inst, mut visit: impl FnMut(&Inst)) {
    visit(inst);
    inst.regions(|region| region.walk(&mut visit));
}

/// Whether an instruction is or holds a check or a fault.
pub(super) fn may_fault(inst: &Inst) -> bool {
    let mut may = matches!(inst, Inst::Check { .. });
    inst.regions(|region| may = may || region_may_fault(region));
    may
}

/// The same for a region, with its exit.
pub(super) fn region_may_fault(region: &Region) -> bool {
    matches!(region.exit, Exit::Fault(_)) || region.insts.iter().any(may_fault)
}

/// The address of a load from a buffer or a store to one.
pub(super) fn buffer_address(inst: &Inst) -> Option<Address> {
    let (Inst::Load { from: at, .. } | Inst::Store { to: at, .. }) = inst else { return None };
    matches!(at.base, Base::Root(Root::Buffer(_))).then_some(*at)
}

/// Counts the loads from buffers and the stores to them.
pub(super) fn buffer_accesses(region: &Region) -> usize {
    let mut count = 0;
    region.walk(&mut |inst| count += usize::from(buffer_address(inst).is_some()));
    count
}

/// The type of the scalar that a load or store moves.
pub(super) fn accessed_type(f: &Function, access: &Inst) -> Type {
    match access {
        Inst::Store { values, .. } => f.ty(values[0]),
        _ => f.ty(access.results()[0]),
    }
}
