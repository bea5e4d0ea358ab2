//! Reads the guards at a thread's start, such as `if x < r || x + r >= width { return }`, as a box in the grid.

use kernel_ir::{
    Axis, BinaryOp, Builder, CastOp, CompareOp, Def, Exit, Function, Inst, Obligation, Op, Query,
    Region, Type, Value,
};

use super::ranges::{Range, Ranges, order_of};
use crate::passes::queries::Guard;
use crate::passes::schedule::conditions::Atom;
use crate::passes::schedule::polynomial::Polynomial;

const NATURAL: [i64; 2] = [0, i32::MAX as i64];
/// How deep a limit's arithmetic may be.
const MAX_DEPTH: u32 = 6;

/// A position from which on, or before which, an axis's threads go on.
#[derive(Clone)]
pub(super) struct Limit {
    pub axis: Axis,
    pub is_end: bool,
    /// As an `I64`.
    pub range: Range,
    /// The position, in values that follow from the arguments.
    sum: Polynomial,
}

impl Limit {
    /// Computes it as an `I32`. `source` is the function that it was found in.
    pub fn value(&self, b: &mut Builder, source: &Function) -> Value {
        let constant = b.constant(Type::I32, self.sum.constant as u32 as u64);
        self.sum.terms.iter().fold(constant, |sum, (factors, multiple)| {
            let factor = import(b, source, factors[0]);
            let factor = b.resize(factor, Type::I32, false);
            let term = b.binary_with(BinaryOp::Mul, factor, *multiple as u32 as u64);
            b.binary(BinaryOp::Add, sum, term)
        })
    }
}

/// The limits that a guard amounts to, if it does nothing else. The host is to show that they are exact.
pub(super) fn of_guard(f: &Function, ranges: &mut Ranges, inst: &Inst) -> Option<Vec<Limit>> {
    let Guard { condition, stays, leaving } = Guard::of(inst)?;
    (*leaving == Region::exit(Exit::Return(Vec::new()))).then_some(())?;
    let (before, mut found) = (ranges.obligations.len(), Vec::new());
    Atom::split(f, condition, stays, &mut |atom| found.push(of_atom(f, ranges, atom)));
    let found: Option<Vec<Limit>> = found.into_iter().collect();
    if found.is_none() {
        ranges.obligations.truncate(before);
    }
    found
}

fn of_atom(f: &Function, ranges: &mut Ranges, atom: Atom) -> Option<Limit> {
    let (op, a, b) = atom.comparison(f).filter(|it| matches!(f.ty(it.1), Type::I32 | Type::I64))?;
    let mut difference = ranges.sums.difference(f, b, a);
    let axis_of = |value| match f.def(value) {
        Def::Op(Op::Cast(CastOp::Truncate, wide)) => f.def(wide),
        def => def,
    };
    let (at, axis) =
        difference.terms.iter().enumerate().find_map(|(at, term)| match axis_of(term.0[0]) {
            Def::Op(Op::Query(Query::GridIndex, axis)) => Some((at, axis)),
            _ => None,
        })?;
    let (position, sign) = difference.terms.remove(at);
    (sign.unsigned_abs() == 1
        && difference.terms.iter().all(|term| is_uniform(f, term.0[0], MAX_DEPTH)))
    .then_some(())?;

    // The position at which the two sides are equal, and then the first that is on the other side of the limit.
    let mut sum = Polynomial::default().plus(&difference, -sign);
    let is_end = match op {
        CompareOp::Eq => return None,
        CompareOp::Ne => sum != Polynomial::default(),
        _ => sign < 0,
    };
    let [of_a, of_b, position] = [a, b, position[0]].map(|value| ranges.of(f, value));
    let equal = ranges.of_sum(f, f.ty(a), &sum);
    [of_a, of_b, equal].iter().all(|range| range.is_known()).then_some(())?;
    // The difference of the sides then does not wrap.
    let sides = if op == CompareOp::Ne || order_of(op).is_signed {
        [-1 << 30, (1 << 30) - 1]
    } else {
        NATURAL
    };
    [of_a, of_b].into_iter().for_each(|range| ranges.require_within(range, sides));
    ranges.require_within(position, NATURAL);
    ranges.require_within(equal, [0, NATURAL[1] - 1]);
    if op == CompareOp::Ne && is_end {
        ranges.require(Obligation::AtMost, position, equal);
    }
    sum.constant = sum
        .constant
        .wrapping_add(i64::from(is_end != (op == CompareOp::Ne || order_of(op).is_strict)));
    let range = ranges.of_sum(f, f.ty(a), &sum);
    Some(Limit { axis, is_end, range: ranges.widened(range), sum })
}

fn is_uniform(f: &Function, value: Value, depth: u32) -> bool {
    match (f.def(value), depth) {
        (Def::Const(_) | Def::Op(Op::Argument(_) | Op::Len(_)), _) => true,
        (Def::Op(op @ (Op::Binary(..) | Op::Cast(..))), 1..) => {
            let mut all = true;
            op.operands(|operand| all = all && is_uniform(f, operand, depth - 1));
            all
        }
        _ => false,
    }
}

fn import(b: &mut Builder, source: &Function, value: Value) -> Value {
    match source.def(value) {
        Def::Op(mut op) => {
            op.operands_mut(|operand| *operand = import(b, source, *operand));
            b.op(source.ty(value), op)
        }
        _ => b.constant(source.ty(value), source.as_constant(value).expect("it is uniform")),
    }
}
