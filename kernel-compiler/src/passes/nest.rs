//! Gives flat control flow the shape that targets prefer: a guard that leaves for the same place as
//! its region becomes a two-armed `If`, and an `If` that only picks cheap values becomes selects.

use kernel_ir::{BinaryOp, Def, Exit, Function, Inst, Label, Op, Region, UnaryOp, Value};

use super::queries::{Guard, breaks_to, same_target};

/// The most operations that are computed needlessly to save a branch.
const MAX_SPECULATED: usize = 6;
/// The most selects that replace one branch.
const MAX_SELECTS: usize = 8;

/// The most guards of one region that are nested, which bounds the depth of the result.
const MAX_ENCLOSED: usize = 12;

/// Gives whether it made any select.
pub(super) fn run(f: &mut Function) -> bool {
    let mut body = std::mem::take(&mut f.body);
    let mut nester = Nester { f, selected: false };
    nester.region(&mut body);
    nester.f.body = body;
    nester.selected
}

/// Whether it is cheaper to run both arms of the `If` with this label than to choose.
pub(super) fn is_speculable(f: &Function, label: Label, arms: [&Region; 2]) -> bool {
    let is_cheap = |inst| is_cheap(f, inst);
    arms[0].insts.len() + arms[1].insts.len() <= MAX_SPECULATED
        && arms.iter().all(|arm| breaks_to(&arm.exit, label) && arm.insts.iter().all(is_cheap))
}

/// Whether an instruction only computes, and in a cycle or two.
pub(super) fn is_cheap(f: &Function, inst: &Inst) -> bool {
    use BinaryOp::{FDiv, SDiv, SRem, UDiv, URem};
    matches!(inst, Inst::Let(value) if !matches!(
        f.def(*value),
        Def::Op(Op::Binary(UDiv | SDiv | URem | SRem | FDiv, ..) | Op::Unary(UnaryOp::Sqrt, _))
    ))
}

struct Nester<'f> {
    f: &'f mut Function,
    selected: bool,
}

impl Nester<'_> {
    fn region(&mut self, region: &mut Region) {
        // From the end, so that each guard takes in the ones after it. `rest` is in reverse.
        let mut rest = Vec::with_capacity(region.insts.len());
        let mut enclosed = 0;
        while let Some(mut inst) = region.insts.pop() {
            inst.regions_mut(|inner| self.region(inner));
            if let Some(Guard { stays, leaving, .. }) = Guard::of(&inst)
                && same_target(&leaving.exit, &region.exit)
                && !matches!(&region.exit, Exit::Return(values) if values.is_empty())
                && enclosed < MAX_ENCLOSED
            {
                enclosed += 1;
                rest.reverse();
                self.enclose(&mut inst, stays, std::mem::take(&mut rest), &mut region.exit);
            }
            match inst {
                Inst::If { label, results, condition, then, otherwise }
                    if results.len() <= MAX_SELECTS
                        && is_speculable(self.f, label, [&then, &otherwise]) =>
                {
                    let picks = passed(&then.exit).iter().zip(passed(&otherwise.exit));
                    for (result, (&a, &b)) in results.into_iter().zip(picks) {
                        self.f.values[result].def = Def::Op(Op::Select(condition, a, b));
                        rest.push(Inst::Let(result));
                    }
                    rest.extend(then.insts.into_iter().chain(otherwise.insts).rev());
                    (self.selected, enclosed) = (true, enclosed.saturating_sub(1));
                }
                inst => rest.push(inst),
            }
        }
        rest.reverse();
        region.insts = rest;
    }

    /// Moves `rest` into a guard's empty arm. Both arms then meet before `exit`.
    fn enclose(&mut self, guard: &mut Inst, stays: bool, rest: Vec<Inst>, exit: &mut Exit) {
        let Inst::If { label, results, then, otherwise, .. } = guard else { return };
        let (staying, leaving) = if stays { (then, otherwise) } else { (otherwise, then) };
        let (mut from_staying, mut from_leaving) = (Vec::new(), Vec::new());
        let mut others = passed(&leaving.exit).iter();
        exit.operands_mut(|value| {
            // A value that both give was defined before the guard.
            if let Some(&other) = others.next().filter(|&other| other != value) {
                from_leaving.push(other);
                from_staying.push(std::mem::replace(value, self.f.bound(self.f.ty(other))));
                results.push(*value);
            }
        });
        *staying = Region { insts: rest, exit: Exit::Break(*label, from_staying) };
        leaving.exit = Exit::Break(*label, from_leaving);
    }
}

fn passed(exit: &Exit) -> &[Value] {
    match exit {
        Exit::Break(_, values) | Exit::Continue(_, values) | Exit::Return(values) => values,
        Exit::Fault(_) | Exit::Unreachable => &[],
    }
}
