//! Finds the ranges of loops' parameters.

use kernel_ir::{
    BinaryOp, Builder, CompareOp, Def, Exit, Function, Inst, Obligation, Op, Region, Type, Value,
};

use super::ranges::{Range, Ranges, variable};
use crate::passes::queries::{Guard, any_exit, any_exit_in, assertion};
use crate::passes::rewrite::require;
use crate::passes::schedule::hoist::defined_in;
use crate::passes::schedule::sweep::Counter;

/// Makes a loop over `a..=b` one over `a..b + 1`, if the host can show that the sum does not wrap.
pub(super) fn make_exclusive(b: &mut Builder, ranges: &mut Ranges, inst: &mut Inst) -> Option<()> {
    let counter = Counter::of(b.function, inst).filter(|it| it.flag.is_some())?;
    let Counter { param, start, order, end, ref gives, .. } = counter;
    let (inside, last) = (defined_in(inst), ranges.of(b.function, end));
    let Inst::Loop { label, params, init, body, .. } = inst else { return None };
    let is_at_hand = |value: &Value| inside.get(*value).is_none() || params.contains(value);
    let mut continues = |exit: &Exit| matches!(exit, Exit::Continue(to, _) if to == label);
    let has_one_latch = !body.insts.iter().any(|inst| any_exit_in(inst, &mut continues));
    (last.is_modest()
        && inside.get(end).is_none()
        && gives.iter().all(is_at_hand)
        && has_one_latch)
        .then_some(())?;

    let (is_signed, most) = (order == CompareOp::SLe, i64::from(i32::MAX));
    ranges.require_within(last, [if is_signed { -most } else { 0 }, most - 1]);
    // With its flag alone the loop would run once even if it started past its end.
    if !counter.is_tested {
        let first = ranges.of(b.function, start);
        first.is_known().then_some(())?;
        ranges.require_within(first, [if is_signed { -most } else { 0 }, most]);
        ranges.require(Obligation::AtMost, first, last);
    }
    let flag = counter.flag?;
    counter.remove(params, init, body);
    let end = b.binary_with(BinaryOp::Add, end, 1);
    let mut successor = param;
    let head = b.region(|b| {
        let more = b.compare(if is_signed { CompareOp::SLt } else { CompareOp::ULt }, param, end);
        require(b, more, Exit::Break(*label, gives.clone()));
        successor = b.binary_with(BinaryOp::Add, param, 1);
        Exit::Unreachable
    });
    let mut lowered = crate::passes::rewrite::Renaming::default();
    lowered.set(flag, b.constant(Type::Bool, 0));
    lowered.apply(b.function, body);
    body.insts.splice(..0, head.insts);
    let Exit::Continue(_, next) = &mut body.exit else { unreachable!("it has a counter") };
    for (values, value) in [(params, param), (init, start), (next, successor)] {
        values.push(value);
    }
    Some(())
}

/// Gives each parameter a range, if it moves one way and a guard stops it.
///
/// The guess is that it never goes back past its first value. The host shows that an iteration keeps it so.
pub(super) fn bound(f: &Function, ranges: &mut Ranges, inst: &Inst) {
    let Inst::Loop { label, params, init, body, .. } = inst else { return };
    let mut latches: Vec<Vec<Value>> = Vec::new();
    any_exit(body, &mut |exit| {
        if let Exit::Continue(target, next) = exit
            && target == label
        {
            latches.push(next.clone());
        }
        false
    });
    let guards = guards_of_each_iteration(body, inst);
    for (at, (&param, &first)) in params.iter().zip(init).enumerate() {
        let (ty, first) = (f.ty(param), ranges.of(f, first));
        let nexts = Vec::from_iter(latches.iter().map(|next| next[at]));
        if !matches!(ty, Type::I32 | Type::I64) || !first.is_known() || nexts.is_empty() {
            continue;
        }
        let guess = guess(f, ranges, param, first, nexts[0], &guards);
        ranges.bound.insert(param, guess);
        ranges.forget();
        let mark = ranges.mark();
        guards.iter().for_each(|&(condition, truth)| ranges.assume(f, condition, truth));
        let later = Vec::from_iter(nexts.iter().map(|&next| {
            let range = ranges.of(f, next);
            ranges.here(range)
        }));
        ranges.roll_back(mark);
        ranges.bound.remove(param);
        if later.iter().all(|range| range.is_known()) {
            later.iter().for_each(|&range| ranges.require(Obligation::Within, range, guess));
            let all = later.into_iter().fold(first, |all, range| ranges.hull(all, range));
            ranges.bound.insert(param, all.rising_with(variable(param)));
        }
        ranges.forget();
    }
}

/// The conditions that hold whenever the loop goes on, other than its checks.
fn guards_of_each_iteration(body: &Region, whole: &Inst) -> Vec<(Value, bool)> {
    let mut continues =
        |exit: &Exit| matches!(exit, Exit::Continue(to, _) if Some(*to) == whole.label());
    let before_latches = body.insts.iter().take_while(|inst| !any_exit_in(inst, &mut continues));
    let guards = before_latches.filter(|inst| assertion(inst).is_none()).filter_map(Guard::of);
    guards.map(|guard| (guard.condition, guard.stays)).collect()
}

/// All values on one side of the first. The far end is not known until a guard gives it.
fn guess(
    f: &Function,
    ranges: &mut Ranges,
    param: Value,
    first: Range,
    next: Value,
    guards: &[(Value, bool)],
) -> Range {
    use BinaryOp::{SDiv, SShr, UDiv, UShr};
    let (ty, step) = (f.ty(param), ranges.sums.difference(f, next, param));
    let falls = matches!(f.def(next), Def::Op(Op::Binary(UDiv | SDiv | UShr | SShr, ..)))
        || (step.coefficient(&[param]) == 0
            && step.constant <= 0
            && step.terms.iter().all(|it| it.1 < 0));
    let is_signed = guards.iter().any(|&(condition, _)| {
        matches!(f.def(condition), Def::Op(Op::Compare(CompareOp::SLt | CompareOp::SLe, ..)))
    });
    // This leaves room for a step, so that a test of `param + step` does not seem to wrap.
    let far = if ty == Type::I64 { 1 << 62 } else { i64::from(i32::MAX) - (1 << 24) };
    let end = ranges.constant(
        ty,
        if !falls {
            far
        } else if is_signed {
            -far
        } else {
            0
        },
    );
    let mut guess = if falls { ranges.span(end, first, 0) } else { ranges.span(first, end, 0) };
    guess.term = ranges.hull(first, guess).term;
    guess.is_large = first.is_large;
    guess.ends[usize::from(!falls)] = falls && !is_signed;
    guess.rising_with(variable(param))
}
