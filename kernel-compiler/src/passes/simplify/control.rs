//! Flattens control flow, and finds the results and parameters that only ever have one value.

use kernel_ir::{Def, Exit, Fault, Inst, Label, Op, Region, Type, UnaryOp, Value};

use super::Simplifier;
use crate::passes::facts::{Range, Trend};
use crate::passes::nest::is_speculable;
use crate::passes::queries::{Guard, any_exit, any_exit_in, breaks_to};
use crate::passes::rewrite::{self};

/// An enclosing construct, and the exits to it so far.
#[derive(Default)]
pub(super) struct Target {
    started: u32,
    breaks: u32,
    /// For each result, what the breaks give it apart from `undef`.
    incoming: Vec<Option<Incoming>>,
    /// The construct's results and the exit that directly follows it, which breaks take instead.
    shortcut: Option<(Vec<Value>, Exit)>,
    params: Vec<Param>,
    continues: bool,
}

#[derive(Clone, Copy)]
struct Incoming {
    /// The value, if all are the same.
    only: Option<Value>,
    range: Range,
}

struct Param {
    value: Value,
    init: Value,
    varies: bool,
    /// Whether `value` is the low half of what the continues give.
    narrowed: bool,
    trend: Option<Trend>,
}

impl Simplifier<'_> {
    fn target(&mut self, label: Label) -> &mut Target {
        self.targets.entry(label).get_or_insert_default()
    }

    fn open(&mut self, label: Label, results: &[Value], next: Option<&Exit>) {
        // A loop keeps its one continue, and a condition keeps the shape that becomes `and` or `or`.
        let shortcut = match next {
            Some(Exit::Continue(..) | Exit::Unreachable) | None => None,
            _ if matches!(results, [only] if self.f.ty(*only) == Type::Bool) => None,
            Some(exit) => Some((results.to_vec(), exit.clone())),
        };
        let (started, incoming) = (self.tick(), vec![None; results.len()]);
        self.targets.insert(label, Target { started, incoming, shortcut, ..Target::default() });
    }

    /// Appends a construct, and notes what is known of its results.
    fn close(&mut self, label: Label, construct: Inst) -> Option<Exit> {
        let target = self.targets.remove(label).unwrap_or_default();
        self.bear(construct.results());
        for (&result, incoming) in construct.results().iter().zip(target.incoming) {
            match incoming {
                None => drop(self.alias.insert(result, self.f.undef(self.f.ty(result)))),
                Some(Incoming { only: Some(value), .. })
                    if self.born.get(value).is_none_or(|&born| born < target.started) =>
                {
                    self.alias.insert(result, value);
                }
                Some(Incoming { range, .. }) => self.facts.define(self.f, result, range),
            }
        }
        self.out.push(construct);
        (target.breaks == 0).then_some(Exit::Unreachable)
    }

    pub(super) fn exit(&mut self, mut exit: Exit) -> Exit {
        // An integer that happens to be known here keeps its name, which other exits may share.
        exit.operands_mut(|value| {
            *value = self.resolve(*value);
            if self.f.ty(*value) == Type::Bool || matches!(self.op_of(*value), Some(Op::Select(..)))
            {
                *value = self.operand(*value);
            }
        });
        match &mut exit {
            Exit::Break(label, values) => {
                if let Some((results, next)) = &self.target(*label).shortcut {
                    let mut next = next.clone();
                    next.operands_mut(|operand| {
                        if let Some(at) = results.iter().position(|result| result == operand) {
                            *operand = values[at];
                        }
                    });
                    return self.exit(next);
                }
                self.note_break(*label, values);
            }
            Exit::Continue(label, values) => self.note_continue(*label, values),
            _ => {}
        }
        exit
    }

    fn note_break(&mut self, label: Label, values: &[Value]) {
        let target = self.targets.entry(label).get_or_insert_default();
        target.breaks += 1;
        for (incoming, &value) in target.incoming.iter_mut().zip(values) {
            if !matches!(self.f.def(value), Def::Undef) {
                let range = self.facts.range(self.f, value);
                let before = incoming.unwrap_or(Incoming { only: Some(value), range });
                let only = before.only.filter(|&only| only == value);
                *incoming = Some(Incoming { only, range: range.hull(before.range) });
            }
        }
    }

    fn note_continue(&mut self, label: Label, values: &mut [Value]) {
        for (at, next) in values.iter_mut().enumerate() {
            if self.target(label).params[at].narrowed {
                *next = self.low_half(*next);
            }
        }
        let target = self.targets.entry(label).get_or_insert_default();
        target.continues = true;
        for (param, &mut next) in target.params.iter_mut().zip(values) {
            param.varies |= next != param.value && next != param.init;
            if self.f.ty(next).is_int() {
                let trend = self.facts.trend(self.f, param.value, next);
                param.trend = Some(param.trend.map_or(trend, |before| before.and(trend)));
            }
        }
    }

    pub(super) fn check(&mut self, condition: Value, fault: Fault) -> Option<Exit> {
        match self.f.as_constant(condition) {
            Some(0) => return Some(Exit::Fault(fault)),
            Some(_) => {}
            None => {
                self.facts.assume(self.f, condition, true);
                self.out.push(Inst::Check { condition, fault });
            }
        }
        None
    }

    pub(super) fn block(
        &mut self,
        label: Label,
        results: Vec<Value>,
        body: Region,
        next: Option<&Exit>,
    ) -> Option<Exit> {
        self.open(label, &results, next);
        let scope = self.enter();
        let body = self.region(body);
        if !self.is_straight(label, &body) {
            self.leave(scope);
        }
        self.finish_block(label, results, body)
    }

    /// Whether control can only get past a block by its body's own exit, if at all.
    fn is_straight(&mut self, label: Label, body: &Region) -> bool {
        self.target(label).breaks <= u32::from(breaks_to(&body.exit, label))
    }

    /// Appends a simplified body, as a block only if it needs to be one.
    fn finish_block(
        &mut self,
        label: Label,
        results: Vec<Value>,
        mut body: Region,
    ) -> Option<Exit> {
        let mut leaves = |exit: &Exit| breaks_to(exit, label);
        let first_break = match self.is_straight(label, &body) {
            true => None,
            false => body.insts.iter().position(|inst| any_exit_in(inst, &mut leaves)),
        };
        let Some(first_break) = first_break else {
            self.out.append(&mut body.insts);
            let values = match body.exit {
                Exit::Break(target, values) if target == label => values,
                exit => return Some(exit),
            };
            for (result, value) in results.into_iter().zip(values) {
                self.alias.insert(result, value);
            }
            return None;
        };
        self.out.extend(body.insts.drain(..first_break));
        let Some(Guard { stays, .. }) = Guard::of(&body.insts[0]) else {
            return self.close(label, Inst::Block { label, results, body });
        };
        // A block that starts with a guard is an `If`.
        let Inst::If { label: old, condition, then, otherwise, .. } = body.insts.remove(0) else {
            unreachable!("a guard is an `If`")
        };
        rewrite::copy_note(self.f, old, label);
        let breaks = any_exit(&body, &mut leaves);
        let arms = if stays {
            [(body, breaks), (otherwise, true)]
        } else {
            [(then, true), (body, breaks)]
        };
        self.finish_branch(label, results, condition, arms)
    }

    pub(super) fn branch(
        &mut self,
        label: Label,
        results: Vec<Value>,
        condition: Value,
        [then, otherwise]: [Region; 2],
        next: Option<&Exit>,
    ) -> Option<Exit> {
        match self.f.def(condition) {
            Def::Const(0) => return self.block(label, results, otherwise, next),
            Def::Const(_) => return self.block(label, results, then, next),
            Def::Op(Op::Unary(UnaryOp::Not, opposite)) => {
                return self.branch(label, results, opposite, [otherwise, then], next);
            }
            _ => {}
        }
        self.open(label, &results, next);
        let then = self.scoped(then, Some((condition, true)));
        let from_then = self.target(label).breaks;
        let otherwise = self.scoped(otherwise, Some((condition, false)));
        let from_otherwise = self.target(label).breaks - from_then;
        let arms = [(then, from_then > 0), (otherwise, from_otherwise > 0)];
        self.finish_branch(label, results, condition, arms)
    }

    /// Appends two simplified arms, each given with whether it breaks to `label`.
    fn finish_branch(
        &mut self,
        label: Label,
        results: Vec<Value>,
        condition: Value,
        [(then, then_breaks), (otherwise, otherwise_breaks)]: [(Region, bool); 2],
    ) -> Option<Exit> {
        if then.insts.is_empty() && then == otherwise {
            return self.finish_block(label, results, then);
        }
        if then_breaks && otherwise_breaks {
            let is_logic = matches!(results[..], [only] if self.f.ty(only) == Type::Bool);
            if is_logic && is_speculable(self.f, label, [&then, &otherwise]) {
                let [a, b] = [then, otherwise].map(|mut arm| {
                    self.out.append(&mut arm.insts);
                    let mut result = condition;
                    arm.exit.operands_mut(|value| result = *value);
                    result
                });
                // The arms' ranges held only under the condition, so this walk must not use them.
                self.f.values[results[0]].def = Def::Op(Op::Select(condition, a, b));
                self.bear(&results);
                self.out.push(Inst::Let(results[0]));
                self.again = true;
                return None;
            }
            return self.close(label, Inst::If { label, results, condition, then, otherwise });
        }
        let stays = then_breaks || (!otherwise_breaks && self.rank(&then) >= self.rank(&otherwise));
        let (staying, leaving) = if stays { (then, otherwise) } else { (otherwise, then) };
        self.again |= staying.insts.len() > 1;
        let free = if self.is_straight(label, &staying) { label } else { self.f.label() };
        rewrite::copy_note(self.f, label, free);
        self.guard(free, condition, stays, leaving);
        self.finish_block(label, results, staying)
    }

    /// Of two arms that both leave, the one that leaves the fewest constructs is the main line.
    fn rank(&mut self, arm: &Region) -> (u32, bool, usize) {
        match arm.exit {
            Exit::Continue(label, _) => (self.target(label).started, true, arm.insts.len()),
            Exit::Break(label, _) => (self.target(label).started, false, arm.insts.len()),
            Exit::Return(_) => (0, true, arm.insts.len()),
            Exit::Fault(_) | Exit::Unreachable => (0, false, arm.insts.len()),
        }
    }

    fn guard(&mut self, label: Label, condition: Value, stays: bool, mut leaving: Region) {
        let is_pure =
            leaving.insts.len() <= 4 && leaving.insts.iter().all(|i| matches!(i, Inst::Let(_)));
        match leaving.exit {
            Exit::Fault(fault) if is_pure => {
                let passes = match stays {
                    true => condition,
                    false => self.emit(Type::Bool, Op::Unary(UnaryOp::Not, condition)),
                };
                self.out.append(&mut leaving.insts);
                self.out.push(Inst::Check { condition: passes, fault });
                self.facts.assume(self.f, passes, true);
            }
            _ => self.out.push(rewrite::guard(label, condition, stays, leaving)),
        }
        self.facts.assume(self.f, condition, stays);
    }

    pub(super) fn repeat(
        &mut self,
        label: Label,
        results: Vec<Value>,
        mut params: Vec<Value>,
        mut init: Vec<Value>,
        mut body: Region,
    ) -> Option<Exit> {
        let pairs = params.iter_mut().zip(&mut init);
        let narrowed: Vec<_> =
            pairs.map(|(p, init)| self.narrow_param(p, init, &mut body)).collect();
        self.open(label, &results, None);
        self.bear(&params);
        self.clobbered = self.tick();
        let scope = self.enter();
        for ((&value, &init), narrowed) in params.iter().zip(&init).zip(narrowed) {
            if let Some(&trend) = self.knowledge.trends.get(value) {
                self.facts.define_param(self.f, value, init, trend);
            }
            let param = Param { value, init, varies: false, narrowed, trend: None };
            self.target(label).params.push(param);
        }
        let mut body = self.region(body);
        self.leave(scope);

        let mut has_invariants = false;
        for param in std::mem::take(&mut self.target(label).params) {
            if !param.varies {
                self.invariants.set(param.value, param.init);
                has_invariants = true;
            } else if let Some(trend) = param.trend {
                let before = self.knowledge.trends.insert(param.value, trend);
                self.again |= trend.improves(before) || (before.is_none() && self.narrows());
            }
        }
        if has_invariants {
            self.invariants.apply(self.f, &mut body);
            self.again = true;
        }
        if !self.target(label).continues {
            return self.finish_block(label, results, body);
        }
        self.close(label, Inst::Loop { label, results, params, init, body })
    }
}
