//! Computes a loop's counters from one of them, where they advance in step, as those of `zip` and
//! `enumerate` do. What the loop's test proves about that one then carries over to the rest.

use kernel_ir::{
    BinaryOp, Builder, CompareOp, Def, Exit, Function, Inst, Label, Op, Region, Value,
};

use super::inspect::any_exit;
use super::rewrite::Renaming;

/// A parameter to which each pass adds the same constant.
#[derive(Clone, Copy)]
struct Counter {
    param: Value,
    init: Value,
    step: u64,
}

/// Gives whether it replaced any counter.
pub(super) fn run(f: &mut Function) -> bool {
    let mut body = std::mem::take(&mut f.body);
    let changed = visit(f, &mut body, &mut Renaming::default());
    f.body = body;
    changed
}

fn visit(f: &mut Function, region: &mut Region, renaming: &mut Renaming) -> bool {
    let mut changed = false;
    for inst in region.insts.as_mut_slice() {
        inst.regions_mut(|inner| changed |= visit(f, inner, renaming));
        if let Inst::Loop { label, params, init, body, .. } = inst
            && params.len() > 1
        {
            changed |= merge(f, &counters(f, *label, params, init, body), body, renaming);
        }
    }
    changed
}

fn counters(
    f: &Function,
    label: Label,
    params: &[Value],
    init: &[Value],
    body: &Region,
) -> Vec<Counter> {
    let mut steps = None::<Vec<Option<u64>>>;
    any_exit(body, &mut |exit| {
        if let Exit::Continue(target, values) = exit
            && *target == label
        {
            let here = params.iter().zip(values).map(|(&param, &next)| match f.def(next) {
                Def::Op(Op::Binary(BinaryOp::Add, a, b)) if a == param => f.as_constant(b),
                _ => None,
            });
            steps = Some(match steps.take() {
                None => here.collect(),
                Some(steps) => here.zip(steps).map(|(a, b)| a.filter(|_| a == b)).collect(),
            });
        }
        false
    });
    let counter = |((&param, &init), step): ((_, _), Option<u64>)| {
        Some(Counter { param, init, step: step.filter(|_| f.def(init) != Def::Undef)? })
    };
    params.iter().zip(init).zip(steps.unwrap_or_default()).filter_map(counter).collect()
}

fn merge(
    f: &mut Function,
    counters: &[Counter],
    body: &mut Region,
    renaming: &mut Renaming,
) -> bool {
    // The tested counter leads, because its range is known.
    let leader = body.insts.iter().find_map(|inst| {
        let Inst::If { condition, .. } = inst else { return None };
        let Def::Op(Op::Compare(op, a, b)) = f.def(*condition) else { return None };
        let is_tested = |c: &&Counter| c.step == 1 && (c.param == a || c.param == b);
        counters.iter().find(is_tested).filter(|_| !matches!(op, CompareOp::Eq | CompareOp::Ne))
    });
    renaming.clear();
    let mut b = Builder::new(f);
    let mut changed = false;
    for (at, counter) in counters.iter().enumerate() {
        let ty = b.function.ty(counter.param);
        let twin = counters[..at].iter().find(|c| (c.init, c.step) == (counter.init, counter.step));
        let value = match (leader, twin) {
            (Some(leader), _) if leader.param == counter.param => continue,
            (Some(leader), _) if b.function.ty(leader.param) == ty => {
                let passes = b.binary(BinaryOp::Sub, leader.param, leader.init);
                let distance = b.binary_with(BinaryOp::Mul, passes, counter.step);
                b.binary(BinaryOp::Add, distance, counter.init)
            }
            (_, Some(twin)) => twin.param,
            _ => continue,
        };
        renaming.set(counter.param, value);
        changed = true;
    }
    if changed {
        renaming.apply(b.function, body);
        body.insts.splice(..0, b.insts);
    }
    changed
}
