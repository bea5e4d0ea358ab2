//! Recognises a loop that counts up by one, as over `a..b` or `a..=b`.

use kernel_ir::{BinaryOp, CompareOp, Def, Exit, Function, Inst, Op, Region, Type, Value};

use crate::passes::queries::Guard;
use crate::passes::schedule::conditions::Atom;

/// The parameter that a loop tests before it does anything else.
pub(in crate::passes::schedule) struct Counter {
    pub param: Value,
    pub start: Value,
    /// An iteration runs if the counter stands in this order to `end`.
    pub order: CompareOp,
    pub end: Value,
    /// The parameter by which an inclusive range knows that it has reached its end.
    pub flag: Option<Value>,
    /// Whether a guard compares the counter, and not only the flag ends the loop.
    pub is_tested: bool,
    /// The loop's results once the count is over.
    pub gives: Vec<Value>,
    /// Where the guards that end the count stand in the body.
    tests: Vec<usize>,
}

impl Counter {
    pub fn of(f: &Function, inst: &Inst) -> Option<Counter> {
        let Inst::Loop { label, params, init, body, .. } = inst else { return None };
        let Exit::Continue(target, next) = &body.exit else { return None };
        (target == label).then_some(())?;
        let place = |value| params.iter().position(|&param| param == value);
        let (mut tested, mut flag, mut exit, mut tests) = (None, None, None::<&Exit>, Vec::new());
        let steps = body.insts.iter().enumerate();
        for (at, inst) in steps.filter(|(_, inst)| !matches!(inst, Inst::Let(_))) {
            let Some(Guard { condition, stays, leaving }) = Guard::of(inst) else { break };
            if !leaving.insts.is_empty() || exit.is_some_and(|exit| *exit != leaving.exit) {
                break;
            }
            match only_atom(f, condition, stays) {
                Some(Atom::Is(value, false)) if flag.is_none() && place(value).is_some() => {
                    flag = Some(value)
                }
                Some(Atom::Order(order, param, end)) if tested.is_none() => {
                    tested = Some((order, param, end))
                }
                _ => break,
            }
            exit = Some(&leaving.exit);
            tests.push(at);
        }
        let Exit::Break(target, gives) = exit? else { return None };

        let (order, param, end, goes_on) = match flag {
            None => tested.map(|(order, param, end)| (order, param, end, None))?,
            Some(flag) => {
                let at = place(flag)?;
                let goes_on = only_atom(f, next[at], false)?;
                let (order, param, end) = match goes_on {
                    Atom::Order(CompareOp::ULt, param, end) => (CompareOp::ULe, param, end),
                    Atom::Order(CompareOp::SLt, param, end) => (CompareOp::SLe, param, end),
                    _ => return None,
                };
                let is_range = f.as_constant(init[at]) == Some(0)
                    && tested.is_none_or(|test| test == (order, param, end));
                is_range.then_some((order, param, end, Some(goes_on)))?
            }
        };
        let at = place(param)?;
        let successor = match f.def(next[at]) {
            Def::Op(Op::Select(condition, successor, _))
                if goes_on.is_some() && only_atom(f, condition, true) == goes_on =>
            {
                successor
            }
            _ => next[at],
        };
        let counts = matches!(f.def(successor), Def::Op(Op::Binary(BinaryOp::Add, from, step))
            if from == param && f.as_constant(step) == Some(1));
        let is_private = gives.iter().all(|&value| value != param && Some(value) != flag);
        (target == label && counts && is_private && matches!(f.ty(param), Type::I32 | Type::I64))
            .then(|| Counter {
                param,
                start: init[at],
                order,
                end,
                flag,
                is_tested: tested.is_some(),
                gives: gives.clone(),
                tests,
            })
    }

    /// Takes the count's parameters and guards out of its loop.
    pub fn remove(&self, params: &mut Vec<Value>, init: &mut Vec<Value>, body: &mut Region) {
        for &at in self.tests.iter().rev() {
            body.insts.remove(at);
        }
        let Exit::Continue(_, next) = &mut body.exit else { unreachable!("it has a counter") };
        while let Some(at) = params.iter().position(|&it| it == self.param || Some(it) == self.flag)
        {
            for values in [&mut *params, &mut *init, &mut *next] {
                values.remove(at);
            }
        }
    }
}

fn only_atom(f: &Function, condition: Value, truth: bool) -> Option<Atom> {
    let (mut last, mut count) = (None, 0);
    Atom::split(f, condition, truth, &mut |atom| (last, count) = (Some(atom), count + 1));
    last.filter(|_| count == 1)
}
