//! Gives nearby square roots and reciprocals one range check.
//!
//! Rounded correctly, each is a few instructions and a branch to a slow path for extreme operands.
//! The branches keep them from overlapping, and cost as much as the rest. Here the quick forms of a
//! whole run come first, and one test decides whether to do all of it again the slow way. To make a run,
//! each waits for the next, together with the arithmetic that uses it.

use kernel_ir::{
    BinaryOp, Builder, CastOp, CompareOp, Def, Exit, Function, Inst, Op, Region, Type, UnaryOp,
    Value,
};

use crate::passes::rewrite::{Renaming, operands_mut};

/// The bits of the `F32`s from 2^-64 up to 2^100, which suit both quick forms.
const ORDINARY: std::ops::Range<u64> = (127 - 64) << 23..(127 + 100) << 23;

/// The most in a run, whose operands and results all need registers.
const MAX_RUN: usize = 8;

/// Gives whether it changed anything.
pub(super) fn run(f: &mut Function) -> bool {
    let mut body = std::mem::take(&mut f.body);
    let changed = region(f, &mut body);
    f.body = body;
    changed
}

/// The operation's quick form and its operand.
fn quick(f: &Function, inst: &Inst) -> Option<(UnaryOp, Value)> {
    let Inst::Let(value) = *inst else { return None };
    match (f.def(value), f.ty(value)) {
        (Def::Op(Op::Unary(UnaryOp::Sqrt, x)), Type::F32) => Some((UnaryOp::OrdinarySqrt, x)),
        (Def::Op(Op::Binary(BinaryOp::FDiv, one, x)), Type::F32)
            if f.as_constant(one) == Some(1f32.to_bits().into()) =>
        {
            Some((UnaryOp::Reciprocal, x))
        }
        _ => None,
    }
}

fn region(f: &mut Function, body: &mut Region) -> bool {
    let (mut changed, mut held) = (false, Held::default());
    for mut inst in std::mem::take(&mut body.insts) {
        let (is_slow, mut waits) = (quick(f, &inst).is_some(), false);
        if is_slow && held.slow == MAX_RUN {
            changed |= held.release(f, &mut body.insts);
        }
        operands_mut(f, &mut inst, |operand| waits |= held.values.contains(operand));
        match inst {
            Inst::Let(value) if is_slow || waits => {
                held.values.push(value);
                held.slow += usize::from(is_slow);
                continue;
            }
            Inst::Let(_) | Inst::Load { .. } | Inst::Check { .. } if !waits => {}
            _ => changed |= held.release(f, &mut body.insts),
        }
        inst.regions_mut(|inner| changed |= region(f, inner));
        body.insts.push(inst);
    }
    changed | held.release(f, &mut body.insts)
}

/// Operations that have been put off, in order.
#[derive(Default)]
struct Held {
    values: Vec<Value>,
    /// How many of them have quick forms.
    slow: usize,
}

impl Held {
    /// Appends them all. Gives whether they made a run.
    fn release(&mut self, f: &mut Function, out: &mut Vec<Inst>) -> bool {
        let Held { values, slow } = std::mem::take(self);
        if slow < 2 {
            out.extend(values.into_iter().map(Inst::Let));
            return false;
        }
        let mut needed = Vec::new();
        for &value in values.iter().rev() {
            if let Def::Op(op) = f.def(value)
                && (quick(f, &Inst::Let(value)).is_some() || needed.contains(&value))
            {
                needed.push(value);
                op.operands(|operand| needed.push(operand));
            }
        }
        let (run, rest): (Vec<_>, Vec<_>) =
            values.into_iter().map(Inst::Let).partition(|it| needed.contains(&it.results()[0]));
        let mut b = Builder::new(f);
        join(&mut b, &run);
        out.extend(b.insts.into_iter().chain(rest));
        true
    }
}

fn join(b: &mut Builder, run: &[Inst]) {
    let results: Vec<Value> = run.iter().flat_map(Inst::results).copied().collect();
    let (mut quick_forms, mut tests) = (Renaming::default(), Vec::new());
    for (inst, &result) in run.iter().zip(&results) {
        let Some((op, x)) = quick(b.function, inst) else {
            let copy = quick_forms.copy(b.function, inst);
            b.insts.push(copy);
            continue;
        };
        let x = quick_forms.get(x);
        // The root of an ordinary number is one too.
        if !matches!(b.function.def(x), Def::Op(Op::Unary(UnaryOp::OrdinarySqrt, _))) {
            tests.push(is_ordinary(b, x, op == UnaryOp::Reciprocal));
        }
        quick_forms.set(result, b.unary(op, x));
    }
    let yes = b.constant(Type::Bool, 1);
    let condition =
        tests.into_iter().reduce(|all, it| b.binary(BinaryOp::And, all, it)).unwrap_or(yes);
    let label = b.function.label();
    let then =
        Region::exit(Exit::Break(label, results.iter().map(|&it| quick_forms.get(it)).collect()));
    let slow = Region { insts: run.to_vec(), exit: Exit::Break(label, results.clone()) };
    let otherwise = Renaming::default().copy_region(b.function, &slow);
    results.iter().for_each(|&result| b.function.values[result].def = Def::Bound);
    b.insts.push(Inst::If { label, results, condition, then, otherwise });
}

fn is_ordinary(b: &mut Builder, x: Value, may_be_negative: bool) -> Value {
    let (mut bits, shift) = (b.cast(CastOp::Bitcast, x, Type::I32), u64::from(may_be_negative));
    if may_be_negative {
        bits = b.binary_with(BinaryOp::Shl, bits, shift);
    }
    let distance = b.binary_with(BinaryOp::Sub, bits, ORDINARY.start << shift);
    b.compare_with(CompareOp::ULt, distance, (ORDINARY.end - ORDINARY.start) << shift)
}
