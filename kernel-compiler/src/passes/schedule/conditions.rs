//! Finds few comparisons that imply many, where their left sides differ only by constants.

use kernel_ir::{BinaryOp, CastOp, CompareOp, Def, Function, Op, Type, UnaryOp, Value};

use crate::passes::facts::{Facts, negation};

/// The greatest distance between two sums that count as neighbours.
const MAX_DISTANCE: u64 = 1 << 24;
/// How deep a sum is taken apart.
const DEPTH: u32 = 6;

/// One part of a condition.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Atom {
    /// An ordering of two integers, which must hold.
    Order(CompareOp, Value, Value),
    /// A `Bool`, and the truth that it must have.
    Is(Value, bool),
}

impl Atom {
    /// The comparison that it says is true.
    pub fn comparison(self, f: &Function) -> Option<(CompareOp, Value, Value)> {
        let op = match self {
            Atom::Order(op, a, b) => Op::Compare(op, a, b),
            Atom::Is(value, truth) => match f.def(value) {
                Def::Op(Op::Compare(op, a, b)) if !truth => negation(op, a, b)?,
                Def::Op(op) => op,
                _ => return None,
            },
        };
        let Op::Compare(op, a, b) = op else { return None };
        f.ty(a).is_int().then_some((op, a, b))
    }

    /// Visits the parts that together give a condition this truth.
    pub fn split(f: &Function, condition: Value, truth: bool, visit: &mut impl FnMut(Atom)) {
        use CompareOp::{SLe, SLt, ULe, ULt};
        match (f.def(condition), truth) {
            (Def::Op(Op::Unary(UnaryOp::Not, a)), _) => Atom::split(f, a, !truth, visit),
            (Def::Op(Op::Binary(BinaryOp::And, a, b)), true)
            | (Def::Op(Op::Binary(BinaryOp::Or, a, b)), false) => {
                Atom::split(f, a, truth, visit);
                Atom::split(f, b, truth, visit);
            }
            (Def::Op(Op::Compare(op @ (ULt | ULe | SLt | SLe), a, b)), _) => {
                visit(match negation(op, a, b) {
                    Some(Op::Compare(op, a, b)) if !truth => Atom::Order(op, a, b),
                    _ => Atom::Order(op, a, b),
                })
            }
            _ => visit(Atom::Is(condition, truth)),
        }
    }
}

/// Multiples of values and a constant, added in wrapping arithmetic.
#[derive(Clone)]
pub(super) struct Sum {
    terms: Vec<(Value, u64)>,
    constant: u64,
    /// The type in which it wraps.
    ty: Type,
    /// What is then done to it.
    pub extension: Option<CastOp>,
}

impl Sum {
    pub fn of(f: &Function, value: Value) -> Sum {
        let (inner, extension) = match f.def(value) {
            Def::Op(Op::Cast(op @ (CastOp::ZeroExtend | CastOp::SignExtend), inner)) => {
                (inner, Some(op))
            }
            _ => (value, None),
        };
        let mut sum = Sum { terms: Vec::new(), constant: 0, ty: f.ty(inner), extension };
        sum.add(f, inner, 1, DEPTH);
        sum.terms.sort_unstable();
        sum
    }

    /// How much this is above another, unless it wraps, if the two differ only by a small constant.
    pub fn above(&self, other: &Sum) -> Option<i64> {
        let distance = self.ty.signed(self.constant.wrapping_sub(other.constant));
        let is_like =
            (self.ty, self.extension) == (other.ty, other.extension) && self.terms == other.terms;
        let is_near =
            distance.unsigned_abs() <= MAX_DISTANCE && (self.ty.bits() >= 32 || distance == 0);
        (is_like && is_near).then_some(distance)
    }

    fn add(&mut self, f: &Function, value: Value, factor: u64, depth: u32) {
        match f.def(value) {
            Def::Const(bits) => {
                self.constant = self.constant.wrapping_add(bits.wrapping_mul(factor))
            }
            Def::Op(Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b)) if depth > 0 => {
                self.add(f, a, factor, depth - 1);
                let factor = if op == BinaryOp::Add { factor } else { factor.wrapping_neg() };
                self.add(f, b, factor, depth - 1);
            }
            Def::Op(Op::Binary(BinaryOp::Mul, a, b))
                if let (Some(bits), 1..) = (f.as_constant(b), depth) =>
            {
                self.add(f, a, factor.wrapping_mul(bits), depth - 1)
            }
            _ => self.terms.push((value, factor)),
        }
    }
}

/// Orderings `left + constant < bound` that differ only in the constant.
struct Family {
    op: CompareOp,
    bound: Value,
    /// The left side of the first member.
    sum: Sum,
    /// The distance from that and the left side, of the least member and of the greatest.
    ends: [(i64, Value); 2],
}

/// Conditions that are all to hold.
#[derive(Default)]
pub(super) struct Conditions {
    families: Vec<Family>,
    others: Vec<Atom>,
}

impl Conditions {
    /// Adds a part. Gives the number of its family, if it has one.
    pub fn add(&mut self, f: &Function, atom: Atom) -> Option<usize> {
        let Atom::Order(op, left, bound) = atom else {
            if !self.others.contains(&atom) {
                self.others.push(atom);
            }
            return None;
        };
        let sum = Sum::of(f, left);
        let found = self.families.iter().enumerate().find_map(|(at, family)| {
            let is_like = (family.op, family.bound) == (op, bound);
            Some((at, (is_like.then(|| sum.above(&family.sum))??, left)))
        });
        let Some((found, member)) = found else {
            self.families.push(Family { op, bound, sum, ends: [(0, left); 2] });
            return Some(self.families.len() - 1);
        };
        let [least, greatest] = &mut self.families[found].ends;
        (*least, *greatest) = (member.min(*least), member.max(*greatest));
        Some(found)
    }

    /// Whether a family has members with different constants.
    pub fn is_plural(&self, family: usize) -> bool {
        let [least, greatest] = self.families[family].ends;
        least.0 != greatest.0
    }

    /// Parts that imply all the conditions, and whether the conditions imply them too.
    pub fn essence(&self, f: &Function, facts: &Facts) -> (Vec<Atom>, bool) {
        let (mut atoms, mut is_exact) = (self.others.clone(), true);
        for &Family { op, bound, ref sum, ends: [(low, first), (high, last)] } in &self.families {
            let Sum { ty, extension, .. } = *sum;
            atoms.push(Atom::Order(op, last, bound));
            let is_signed = matches!(op, CompareOp::SLt | CompareOp::SLe);
            let is_plain = !is_signed && extension != Some(CastOp::SignExtend);
            if low == high || (is_plain && facts.at_most(f, first, last)) {
                continue;
            }
            // The members between the ends follow unless the sums wrap on the way. Just before
            // they would, they are far above a length.
            let wraps_from = if is_plain { ty.mask() } else { ty.mask() >> 1 } - 2 * MAX_DISTANCE;
            if !is_signed && facts.range(f, bound).hi <= wraps_from {
                atoms.push(Atom::Order(op, first, bound));
            } else {
                let at_most = if is_signed { CompareOp::SLe } else { CompareOp::ULe };
                atoms.push(Atom::Order(at_most, first, last));
                is_exact = false;
            }
        }
        (atoms, is_exact)
    }
}
