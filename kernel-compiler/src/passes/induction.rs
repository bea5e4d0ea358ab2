//! Computes a loop's counters from one of them, where they advance in step, as those of `zip` and
//! `enumerate` do. What the loop's test proves about that one then carries over to the rest.
//!
//! It also merges parameters that always hold the same value. A slot that is promoted in two rounds
//! leaves those, and each would take a register.

use kernel_ir::{
    BinaryOp, Builder, CompareOp, Def, Exit, Function, Inst, Label, Op, Region, Value,
};
use rustc_hash::FxHashMap;

use super::queries::any_exit;
use super::rewrite::Renaming;

/// A parameter to which each iteration adds the same constant.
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
            let continues = next_values(*label, body);
            changed |= merge_copies(f, params, init, &continues, body, renaming)
                || merge(f, &counters(f, params, init, &continues), body, renaming);
        }
    }
    changed
}

/// What each of a loop's continues gives its parameters.
pub(super) fn next_values(label: Label, body: &Region) -> Vec<Vec<Value>> {
    let mut all = Vec::new();
    any_exit(body, &mut |exit| {
        if let Exit::Continue(target, values) = exit
            && *target == label
        {
            all.push(values.clone());
        }
        false
    });
    all
}

fn merge_copies(
    f: &mut Function,
    params: &[Value],
    init: &[Value],
    continues: &[Vec<Value>],
    body: &mut Region,
    renaming: &mut Renaming,
) -> bool {
    let Some(next) = continues.first() else { return false };
    renaming.clear();
    let (mut seen, mut changed) = (FxHashMap::default(), false);
    for at in 0..params.len() {
        let first = *seen.entry((init[at], next[at])).or_insert(at);
        if first != at && continues.iter().all(|next| next[first] == next[at]) {
            renaming.set(params[at], params[first]);
            changed = true;
        }
    }
    if changed {
        renaming.apply(f, body);
    }
    changed
}

fn counters(
    f: &Function,
    params: &[Value],
    init: &[Value],
    continues: &[Vec<Value>],
) -> Vec<Counter> {
    let counter = |at: usize| {
        let (param, init) = (params[at], init[at]);
        let mut steps = continues.iter().map(|next| match f.def(next[at]) {
            Def::Op(Op::Binary(BinaryOp::Add, a, b)) if a == param => f.as_constant(b),
            _ => None,
        });
        let step = steps.next()??;
        let is_steady = steps.all(|other| other == Some(step)) && f.def(init) != Def::Undef;
        is_steady.then_some(Counter { param, init, step })
    };
    (0..params.len()).filter_map(counter).collect()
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
                let iterations = b.binary(BinaryOp::Sub, leader.param, leader.init);
                let distance = b.binary_with(BinaryOp::Mul, iterations, counter.step);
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
