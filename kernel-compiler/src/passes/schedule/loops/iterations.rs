//! Writes several iterations of a loop as one.
//!
//! Mostly they follow each other. But a check of loaded data would hold up the loads of the iterations
//! after it, and a tiny loop spends much of its time on branches. So until anything has had an
//! effect, a test that fails may *hand over* to the original loop, which starts those iterations again.

use kernel_ir::{
    Address, Base, BinaryOp, Builder, Def, Exit, Function, IdMap, Inst, Module, Region, Root, Type,
    Value,
};

use super::fast::Line;
use super::panics_unless;
use crate::passes::nest::is_cheap;
use crate::passes::queries::{Guard, leaves, may_fault};
use crate::passes::rewrite::{Renaming, and_is, require};

/// The most instructions in a loop that is run on past its exit.
const MAX_OVERRUN: usize = 20;
/// The greatest offset that GPUs' instructions hold.
const MAX_OFFSET: i128 = (1 << 23) - 1;

/// How the instructions of several iterations are arranged.
pub(super) struct Order {
    /// Whether each of the body's instructions runs ahead of the rest, for all the iterations at once.
    pub ahead: Vec<bool>,
    /// Whether the body only computes, so that its exits can be tested together at the end.
    overruns: bool,
    /// Whether the iterations share a test of loaded data.
    pub hands_over: bool,
    /// Whether there is a point in this even where no check goes.
    pub gains_by_unrolling: bool,
}

impl Order {
    /// `carried` are the parameters that one iteration computes for the next.
    pub fn of(module: &Module, f: &Function, body: &Region, carried: &[Value]) -> Order {
        let is_tiny = |inst: &Inst| is_cheap(f, inst) || Guard::of(inst).is_some();
        let overruns = body.insts.len() <= MAX_OVERRUN && body.insts.iter().all(is_tiny);
        let mut loads = false;
        body.walk(&mut |inst| loads |= matches!(inst, Inst::Load { .. }));
        let is_slow = |(inst, &is_ahead): (&Inst, &bool)| {
            is_ahead && !is_cheap(f, inst) && !matches!(inst, Inst::Load { .. })
        };
        // Only a check or a slow operation gains by running ahead.
        let ahead = independent(module, f, body, carried)
            .filter(|ahead| !overruns && body.insts.iter().zip(ahead).any(is_slow));
        Order {
            hands_over: ahead.is_some() && body.insts.iter().any(can_end),
            gains_by_unrolling: overruns
                || ahead.is_some()
                || (loads && !body.insts.iter().any(can_end)),
            ahead: ahead.unwrap_or_else(|| vec![false; body.insts.len()]),
            overruns,
        }
    }
}

/// Whether an instruction may be the loop's last.
fn can_end(inst: &Inst) -> bool {
    may_fault(inst) || leaves(inst)
}

/// Which instructions need nothing of earlier iterations, if all the checks are among them.
fn independent(
    module: &Module,
    f: &Function,
    body: &Region,
    carried: &[Value],
) -> Option<Vec<bool>> {
    let mut is_late = IdMap::default();
    carried.iter().for_each(|&param| _ = is_late.insert(param, ()));
    let mut ahead = Vec::new();
    for inst in &body.insts {
        let is_ready = |value| is_late.get(value).is_none();
        let is_ahead = match inst {
            Inst::Let(value) if let Def::Op(op) = f.def(*value) => {
                let mut all = true;
                op.operands(|operand| all &= is_ready(operand));
                all
            }
            Inst::Load { from, .. } => {
                from.index.is_none_or(is_ready) && is_fixed(module, body, from)
            }
            _ if let Some((condition, _)) = panics_unless(inst) => is_ready(condition),
            _ => false,
        };
        if !is_ahead {
            // A later load may be in bounds only because the loop has not ended here.
            if can_end(inst) {
                return None;
            }
            inst.results().iter().for_each(|&result| _ = is_late.insert(result, ()));
        }
        ahead.push(is_ahead);
    }
    Some(ahead)
}

/// Appends a check that is sure to pass, which only tells the survey that its test remains. Its message
/// may name values that do not exist yet, so it must be seen to pass.
pub(super) fn note_check(b: &mut Builder, names: &mut Renaming, check: &Inst) {
    let (condition, truth) = panics_unless(check).expect("it is a check");
    let own = names.get(condition);
    names.set(condition, b.constant(Type::Bool, truth.into()));
    let copy = names.copy(b.function, check);
    b.insts.push(copy);
    names.set(condition, own);
}

/// Whether nothing in a loop can change what a load gives.
fn is_fixed(module: &Module, body: &Region, from: &Address) -> bool {
    if let Base::Root(Root::Buffer(param)) = from.base
        && !module.signature.param(param).kind.is_writable()
    {
        return true;
    }
    let mut is_fixed = true;
    body.walk(&mut |inst| match inst {
        Inst::Store { to, .. } => is_fixed &= to.base != from.base,
        Inst::Atomic { .. } => is_fixed = false,
        _ => {}
    });
    is_fixed
}

/// An `I64` index that has 32 bits.
struct Index {
    original: Value,
    /// Its low half in the first iteration.
    first: Value,
    stride: Value,
}

impl Index {
    /// An address in one of `count` iterations, as a distance from one that they share.
    fn address(&self, b: &mut Builder, at: Address, iteration: i64, count: i64) -> Address {
        let Some(stride) = b.function.as_constant(self.stride) else {
            let distance = b.binary_with(BinaryOp::Mul, self.stride, iteration as u64);
            let [first, distance] = [self.first, distance].map(|it| b.resize(it, Type::I64, false));
            return Address { index: Some(b.binary(BinaryOp::Add, first, distance)), ..at };
        };
        let stride = Type::I32.signed(stride);
        let least = if stride < 0 { count - 1 } else { 0 };
        let offset =
            i128::from((iteration - least) * stride) * i128::from(at.scale) + i128::from(at.offset);
        let (from, offset) =
            if offset <= MAX_OFFSET { (least, offset as u32) } else { (iteration, at.offset) };
        let index = b.binary_with(BinaryOp::Add, self.first, (from * stride) as u64);
        Address { index: Some(index), offset, ..at }
    }
}

pub(super) struct Iterations<'a> {
    body: &'a Region,
    order: &'a Order,
    /// Each iteration's names for the body's values.
    names: Vec<Renaming>,
    indices: Vec<Index>,
    hand_over: Exit,
}

impl<'a> Iterations<'a> {
    pub fn new(body: &'a Region, order: &'a Order, count: u32, hand_over: Exit) -> Self {
        let names = (0..count).map(|_| Renaming::default()).collect();
        Iterations { body, order, names, indices: Vec::new(), hand_over }
    }

    /// Gives a counter its value in each iteration, after `done` earlier ones.
    pub fn count(&mut self, b: &mut Builder, line: &Line, done: Value) {
        let mut value = line.after(b, done);
        for names in &mut self.names {
            names.set(line.value, value);
            value = b.binary(BinaryOp::Add, value, line.stride);
        }
    }

    /// The same for an index, in the accesses that have it.
    pub fn index(&mut self, b: &mut Builder, line: &Line, done: Value) {
        let first = line.after(b, done);
        self.indices.push(Index { original: line.value, first, stride: line.stride });
    }

    /// Appends the iterations. The other `params` start as `given`, and the result is their last `next`.
    pub fn emit(&mut self, b: &mut Builder, [params, given, next]: [&[Value]; 3]) -> Vec<Value> {
        let steps = || self.body.insts.iter().zip(&self.order.ahead);
        let (ahead, in_turn): (Vec<_>, Vec<_>) = steps().partition(|step| *step.1);
        let yes = b.constant(Type::Bool, 1);
        for (inst, _) in ahead {
            match panics_unless(inst) {
                Some(test) => {
                    let all = self
                        .names
                        .iter()
                        .fold(yes, |all, names| and_is(b, all, names.get(test.0), test.1));
                    require(b, all, self.hand_over.clone());
                    note_check(b, &mut self.names[0], inst);
                }
                None => (0..self.names.len()).for_each(|iteration| self.copy(b, iteration, inst)),
            }
        }

        let (mut carried, mut stays) = (given.to_vec(), yes);
        for iteration in 0..self.names.len() {
            self.names[iteration].set_all(params, &carried);
            for &(inst, _) in &in_turn {
                match Guard::of(inst).filter(|_| self.order.overruns) {
                    Some(guard) => {
                        stays = and_is(
                            b,
                            stays,
                            self.names[iteration].get(guard.condition),
                            guard.stays,
                        )
                    }
                    None => self.copy(b, iteration, inst),
                }
            }
            carried = next.iter().map(|&value| self.names[iteration].get(value)).collect();
        }
        if stays != yes {
            require(b, stays, self.hand_over.clone());
        }
        carried
    }

    fn copy(&mut self, b: &mut Builder, iteration: usize, inst: &Inst) {
        let mut copy = self.names[iteration].copy(b.function, inst);
        if let Inst::Load { from: old, .. } | Inst::Store { to: old, .. } = inst
            && let Inst::Load { from: at, .. } | Inst::Store { to: at, .. } = &mut copy
            && let Some(index) = self.indices.iter().find(|it| Some(it.original) == old.index)
        {
            *at = index.address(b, *at, iteration as i64, self.names.len() as i64);
        }
        b.insts.push(copy);
    }
}
