//! Lets a group go round a loop together, though its threads start at different places, as in `(thread..n).step_by(256)`.
//!
//! A copy of the loop runs while a vote finds that all threads would, and the original then does what is left. In the copy,
//! a counter is its first value plus an offset that all agree on.

use kernel_ir::{
    BinaryOp, Builder, CastOp, CompareOp, Def, Exit, Function, Id, Inst, Op, Region, Scope,
    SourceId, SyncOp, Type, UnaryOp, Value,
};

use crate::passes::queries::{Guard, leaves};
use crate::passes::rewrite::{Renaming, and_is, require, twins};
use crate::passes::uniformity::Uniformity;

/// `uniformity` is that of a copy of the function.
pub fn run(f: &mut Function, uniformity: &Uniformity) {
    let mut body = std::mem::take(&mut f.body);
    visit(&mut Builder::new(f), &mut body, uniformity);
    f.body = body;
}

/// Goes through the code that all threads run.
fn visit(b: &mut Builder, region: &mut Region, uniformity: &Uniformity) {
    let (outer, mut have_parted) = (std::mem::take(&mut b.insts), false);
    for mut inst in std::mem::take(&mut region.insts) {
        let is_divergent = match inst {
            _ if have_parted => true,
            Inst::If { condition, .. } => !uniformity.agree(condition, Scope::Group),
            Inst::Loop { .. } => peel(b, &mut inst, uniformity).is_some(),
            _ => false,
        };
        if !is_divergent {
            inst.regions_mut(|inner| visit(b, inner, uniformity));
        }
        have_parted |= is_divergent && leaves(&inst);
        b.insts.push(inst);
    }
    region.insts = std::mem::replace(&mut b.insts, outer);
}

/// Appends the copy, and has the loop start where that ends.
fn peel(b: &mut Builder, inst: &mut Inst, uniformity: &Uniformity) -> Option<()> {
    let Inst::Loop { label: original, params, init, body, .. } = inst else { return None };
    let head = body.insts.iter().position(|it| !matches!(it, Inst::Let(_)))?;
    let (guard, rest) = (Guard::of(&body.insts[head])?, &body.insts[head + 1..]);
    let Exit::Continue(to, next) = &body.exit else { return None };
    if to != original || uniformity.agree(guard.condition, Scope::Group) || rest.iter().any(leaves)
    {
        return None;
    }
    let mut inside = params.clone();
    body.walk(&mut |inst| inside.extend(inst.results()));
    let mut steps = Steps { uniformity, inside: &inside, clamps: Vec::new() };
    let is_counter = Vec::from_iter(params.iter().zip(next).map(|(&it, &next)| steps.of(it, next)));
    let counters = Vec::from_iter((0..params.len()).filter(|&index| is_counter[index]));
    let is_known = |value| counters.iter().any(|&index| params[index] == value);
    if counters.is_empty() || !steps.follows(guard.condition, &is_known) {
        return None;
    }

    let (label, is_inside) = (b.function.label(), |value| inside.contains(&value));
    let (offsets, results) = (twins(b.function, params), twins(b.function, params));
    let first = init.clone();
    let add_first = |b: &mut Builder, values: &[Value]| {
        let mut values = values.to_vec();
        counters.iter().for_each(|&at| values[at] = b.binary(BinaryOp::Add, first[at], values[at]));
        values
    };
    let copy = b.region(|b| {
        let (mut renaming, mut advancing) = (Renaming::default(), Renaming::default());
        renaming.set_all(params, &add_first(b, &offsets));
        advancing.set_all(params, &offsets);
        let condition = renaming.recompute(b, guard.condition, &is_inside);
        let mut all = if guard.stays { condition } else { b.unary(UnaryOp::Not, condition) };
        for &(clamp, step, room) in &steps.clamps {
            let [step, room] = [step, room].map(|it| renaming.recompute(b, it, &is_inside));
            let fits = b.compare(CompareOp::ULe, step, room);
            all = and_is(b, all, fits, true);
            advancing.set(clamp, step);
        }
        let (vote, source) = (b.function.bound(Type::Bool), SourceId::new(0));
        b.insts.push(Inst::Sync { op: SyncOp::Vote, results: vec![vote], args: vec![all], source });
        require(b, vote, Exit::Break(label, offsets.clone()));
        for inst in body.insts[..head].iter().chain(rest) {
            let copy = renaming.copy(b.function, inst);
            b.insts.push(copy);
        }
        let next = next.iter().zip(&is_counter).map(|(&next, &is_counter)| match is_counter {
            true => advancing.recompute(b, next, &is_inside),
            false => renaming.get(next),
        });
        Exit::Continue(label, next.collect())
    });
    counters.iter().for_each(|&at| init[at] = b.constant(b.function.ty(init[at]), 0));
    let (init_of_copy, ends) = (std::mem::take(init), results.clone());
    b.insts.push(Inst::Loop { label, results, params: offsets, init: init_of_copy, body: copy });
    *init = add_first(b, &ends);
    Some(())
}

/// Finds the parameters to which each thread adds the same.
struct Steps<'a> {
    uniformity: &'a Uniformity<'a>,
    /// The values that the loop defines.
    inside: &'a [Value],
    /// Each `min(step, room)` that keeps a counter from wrapping, with those two. The copy needs it to be the step.
    clamps: Vec<(Value, Value, Value)>,
}

impl Steps<'_> {
    /// Whether `value` is `param` plus steps.
    fn of(&mut self, param: Value, value: Value) -> bool {
        match self.uniformity.f.def(value) {
            _ if value == param => true,
            Def::Op(Op::Binary(BinaryOp::Add, a, b)) if self.inside.contains(&value) => {
                self.is_step(param, b) && self.of(param, a)
                    || self.is_step(param, a) && self.of(param, b)
            }
            _ => false,
        }
    }

    fn is_step(&mut self, param: Value, value: Value) -> bool {
        let is_fixed = |it| self.uniformity.agree(it, Scope::Group) && self.follows(it, &|_| false);
        match self.uniformity.f.def(value) {
            _ if is_fixed(value) => true,
            _ if !self.inside.contains(&value) => false,
            Def::Op(Op::Cast(CastOp::Truncate, wide)) => self.is_step(param, wide),
            Def::Op(Op::Binary(BinaryOp::UMin, a, b)) => {
                let [step, room] = if is_fixed(a) { [a, b] } else { [b, a] };
                let is_clamp = is_fixed(step) && self.follows(room, &|it| it == param);
                self.clamps.extend(is_clamp.then_some((value, step, room)));
                is_clamp
            }
            _ => false,
        }
    }

    /// Whether a value is a short computation from some known ones and those outside the loop.
    fn follows(&self, value: Value, is_known: &dyn Fn(Value) -> bool) -> bool {
        let mut left = vec![value];
        for _ in 0..32 {
            let Some(value) = left.pop() else { return true };
            match self.uniformity.f.def(value) {
                _ if is_known(value) || !self.inside.contains(&value) => {}
                Def::Op(op) => op.operands(|operand| left.push(operand)),
                _ => return false,
            }
        }
        false
    }
}
