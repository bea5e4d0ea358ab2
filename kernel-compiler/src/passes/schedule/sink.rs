//! Makes one store of two that a branch chooses between, so that fused threads can join it with their neighbours'.
//!
//! ```text
//! if dark { y[i] = 0; return }          v = if dark { 0 } else { .. }
//! ..                             =>     y[i] = v
//! y[i] = v
//! ```

use kernel_ir::{Address, Base, Builder, Def, Exit, Function, Inst, Module, Region, Root, Value};

use super::hoist::defined_in;
use crate::passes::queries::{Guard, any_exit_in, breaks_to, buffer_address};
use crate::passes::rewrite::{Renaming, twins};

/// How deep two indices are compared.
const MAX_DEPTH: u32 = 8;

/// Gives whether it changed anything.
pub(super) fn run(module: &Module, f: &mut Function) -> bool {
    let mut body = std::mem::take(&mut f.body);
    let changed = visit(module, f, &mut body);
    f.body = body;
    changed
}

fn visit(module: &Module, f: &mut Function, region: &mut Region) -> bool {
    let mut changed = false;
    // From the end, so that each branch finds the stores that later ones have given up.
    for at in (0..region.insts.len()).rev() {
        region.insts[at].regions_mut(|inner| changed |= visit(module, f, inner));
        let gives_nothing = matches!(&region.exit, Exit::Return(values) | Exit::Break(_, values) if values.is_empty());
        if let Some(Guard { stays, leaving, .. }) = Guard::of(&region.insts[at])
            && leaving.exit == region.exit
            && gives_nothing
            && let (rest, other) = (&region.insts[at + 1..], &leaving.insts[..])
            && last_pair(module, f, if stays { [rest, other] } else { [other, rest] }).is_some()
        {
            let rest = region.insts.split_off(at + 1);
            let Inst::If { label, then, otherwise, .. } = &mut region.insts[at] else {
                unreachable!("it is a guard")
            };
            let (staying, leaving) = if stays { (then, otherwise) } else { (otherwise, then) };
            (staying.insts, leaving.exit) = (rest, Exit::Break(*label, Vec::new()));
        }
        let sunk = sink(module, f, &mut region.insts[at]);
        changed |= !sunk.is_empty();
        region.insts.splice(at + 1..at + 1, sunk);
    }
    changed
}

/// Takes the last stores out of both arms of an `If`. Gives the code that is to follow it.
fn sink(module: &Module, f: &mut Function, inst: &mut Inst) -> Vec<Inst> {
    let Inst::If { label, then, otherwise, .. } = &*inst else { return Vec::new() };
    let meets = |arm: &Region| {
        let mut breaks = |exit: &Exit| breaks_to(exit, *label);
        breaks(&arm.exit) && !arm.insts.iter().any(|inst| any_exit_in(inst, &mut breaks))
    };
    if !(meets(then) && meets(otherwise))
        || last_pair(module, f, [&then.insts, &otherwise.insts]).is_none()
    {
        return Vec::new();
    }
    let (inside, mut stores) = (defined_in(inst), Vec::new());
    let Inst::If { results, then, otherwise, .. } = inst else { unreachable!("it was one above") };
    while let Some(places) = last_pair(module, f, [&then.insts, &otherwise.insts]) {
        let [mut store, _] =
            [(&mut *then, places[0]), (&mut *otherwise, places[1])].map(|(arm, at)| {
                let store = arm.insts.remove(at);
                if let (Inst::Store { values, .. }, Exit::Break(_, given)) = (&store, &mut arm.exit)
                {
                    given.extend(values);
                }
                store
            });
        if let Inst::Store { values, .. } = &mut store {
            *values = twins(f, values);
            results.extend(&*values);
        }
        stores.push(store);
    }
    let (mut b, mut copies) = (Builder::new(f), Renaming::default());
    for mut store in stores.into_iter().rev() {
        if let Inst::Store { to, .. } = &mut store {
            to.index = to
                .index
                .map(|index| copies.recompute(&mut b, index, &|it| inside.get(it).is_some()));
        }
        b.insts.push(store);
    }
    b.insts
}

/// The positions of the first arm's last store and of the second's to the same place, if nothing after them could tell
/// that they were put off.
fn last_pair(module: &Module, f: &Function, arms: [&[Inst]; 2]) -> Option<[usize; 2]> {
    let is_pure = |inst: &Inst| match inst {
        Inst::Load { from: Address { base: Base::Root(Root::Buffer(param)), .. }, .. } => {
            !module.signature.param(*param).kind.is_writable()
        }
        _ => matches!(inst, Inst::Let(_)),
    };
    let first = arms[0].iter().rposition(|inst| !is_pure(inst))?;
    let Inst::Store { values, to, .. } = &arms[0][first] else { return None };
    let is_elsewhere = |inst: &Inst| buffer_address(inst).is_some_and(|at| at.base != to.base);
    let second = arms[1].iter().rposition(|inst| !is_pure(inst) && !is_elsewhere(inst))?;
    let Inst::Store { values: others, to: other, .. } = &arms[1][second] else { return None };
    let is_same = matches!(to.base, Base::Root(Root::Buffer(_)))
        && *to == Address { index: to.index, ..*other }
        && to.index.zip(other.index).is_some_and(|(a, b)| are_equal(f, a, b, MAX_DEPTH))
        && values.iter().map(|&it| f.ty(it)).eq(others.iter().map(|&it| f.ty(it)));
    is_same.then_some([first, second])
}

/// Whether two values are the same operations on the same values.
fn are_equal(f: &Function, a: Value, b: Value, depth: u32) -> bool {
    // An operation's operands, and the operation with `a` in the place of each.
    let parts = |value| {
        let (Def::Op(mut op), mut operands) = (f.def(value), Vec::new()) else { return None };
        op.operands_mut(|operand| operands.push(std::mem::replace(operand, a)));
        Some((operands, (op, f.ty(value))))
    };
    a == b
        || depth > 0
            && parts(a).zip(parts(b)).is_some_and(|((left, form), (right, other))| {
                form == other
                    && left.into_iter().zip(right).all(|(a, b)| are_equal(f, a, b, depth - 1))
            })
}
