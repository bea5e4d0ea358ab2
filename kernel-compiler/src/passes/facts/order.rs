//! Proves comparisons from the facts and from how their operands are computed.

use kernel_ir::{BinaryOp, CastOp, CompareOp, Def, Function, Op, Value};

use super::{Bound, Facts};

/// The most steps in one search for a proof.
const STEPS: u32 = 24;
/// The longest chain of steps in a proof.
const DEPTH: u32 = 4;

impl Facts<'_> {
    /// A comparison's result, if it is the same whenever control is here.
    pub fn decide(&self, f: &Function, op: CompareOp, a: Value, b: Value) -> Option<bool> {
        let below_signed = |a, b| {
            self.bounds_of(a).iter().any(|bound| matches!(bound, Bound::BelowSigned(x) if *x == b))
        };
        match op {
            CompareOp::ULt if self.below(f, a, b) => Some(true),
            CompareOp::ULt if self.at_most(f, b, a) => Some(false),
            CompareOp::ULe => self.decide(f, CompareOp::ULt, b, a).map(|truth| !truth),
            CompareOp::Eq if a == b => Some(true),
            CompareOp::Eq if self.below(f, a, b) || self.below(f, b, a) => Some(false),
            CompareOp::Ne => self.decide(f, CompareOp::Eq, a, b).map(|truth| !truth),
            CompareOp::SLt if below_signed(a, b) => Some(true),
            CompareOp::SLt if a == b || below_signed(b, a) => Some(false),
            CompareOp::SLt => {
                let (ty, of_a, of_b) = (f.ty(a), self.range(f, a), self.range(f, b));
                match (ty.signed(of_a.lo) < 0, ty.signed(of_b.lo) < 0) {
                    (true, false) if of_b.is_non_negative(ty) => Some(true),
                    (false, true) if of_a.is_non_negative(ty) => Some(false),
                    _ => None,
                }
            }
            CompareOp::SLe => self.decide(f, CompareOp::SLt, b, a).map(|truth| !truth),
            _ => None,
        }
    }

    /// Whether `a < b` can be proved, unsigned.
    pub fn below(&self, f: &Function, a: Value, b: Value) -> bool {
        Search { facts: self, f, steps: STEPS }.prove(a, 1, b, DEPTH)
    }

    /// Whether `a <= b` can be proved, unsigned.
    pub fn at_most(&self, f: &Function, a: Value, b: Value) -> bool {
        Search { facts: self, f, steps: STEPS }.prove(a, 0, b, DEPTH)
    }
}

struct Search<'a> {
    facts: &'a Facts<'a>,
    f: &'a Function,
    steps: u32,
}

impl Search<'_> {
    /// Tries to prove that `a + gap <= b`, in arithmetic that does not wrap.
    fn prove(&mut self, a: Value, gap: i128, b: Value, depth: u32) -> bool {
        if a == b {
            return gap <= 0;
        }
        let (of_a, of_b) = (self.facts.range(self.f, a), self.facts.range(self.f, b));
        if of_a.hi as i128 + gap <= of_b.lo as i128 {
            return true;
        }
        if depth == 0 || self.steps == 0 || of_a.lo as i128 + gap > of_b.hi as i128 {
            return false;
        }
        self.steps -= 1;
        let mut bounds = self.facts.bounds_of(a);
        while let [earlier @ .., bound] = bounds {
            bounds = earlier;
            let proved = match *bound {
                Bound::Below(x) => self.prove(x, gap - 1, b, depth - 1),
                Bound::AtMost(x) => self.prove(x, gap, b, depth - 1),
                Bound::BelowSigned(_) | Bound::AtMostFloat(_) => false,
            };
            if proved {
                return true;
            }
        }
        self.by_left(a, gap, b, depth - 1) || self.by_right(a, gap, b, depth - 1)
    }

    /// Replaces `a` by an operand that bounds it from above.
    fn by_left(&mut self, a: Value, gap: i128, b: Value, depth: u32) -> bool {
        let (op, x, y) = match self.f.def(a) {
            Def::Op(Op::Binary(op, x, y)) => (op, x, y),
            Def::Op(Op::Cast(CastOp::ZeroExtend | CastOp::Truncate, x)) => {
                return self.prove(x, gap, b, depth);
            }
            Def::Op(Op::Select(_, x, y)) => {
                return self.prove(x, gap, b, depth) && self.prove(y, gap, b, depth);
            }
            _ => return false,
        };
        let (ty, of_x, of_y) =
            (self.f.ty(a), self.facts.range(self.f, x), self.facts.range(self.f, y));
        let modulus = 1i128 << ty.bits();
        match op {
            BinaryOp::Add if of_x.lo as i128 + of_y.lo as i128 >= modulus => {
                self.prove(x, gap + of_y.hi as i128 - modulus, b, depth)
            }
            BinaryOp::Add => {
                self.prove(x, gap + of_y.hi as i128, b, depth)
                    || self.prove(y, gap + of_x.hi as i128, b, depth)
                    || self.within_difference(x, y, gap, b, depth)
                    || self.within_difference(y, x, gap, b, depth)
            }
            BinaryOp::Sub => {
                self.prove(x, gap - of_y.lo as i128, b, depth) && self.prove(y, 0, x, depth)
            }
            BinaryOp::UMin | BinaryOp::And => {
                self.prove(x, gap, b, depth) || self.prove(y, gap, b, depth)
            }
            BinaryOp::UMax => self.prove(x, gap, b, depth) && self.prove(y, gap, b, depth),
            BinaryOp::URem if of_y.lo > 0 => {
                self.prove(y, gap - 1, b, depth) || self.prove(x, gap, b, depth)
            }
            BinaryOp::UDiv if of_y.lo > 0 => self.prove(x, gap, b, depth),
            BinaryOp::UShr if of_y.hi < ty.bits() as u64 => self.prove(x, gap, b, depth),
            _ => false,
        }
    }

    /// Proves `start + i + gap <= b` from `i < end - start`, as indexing a part of a slice needs.
    fn within_difference(
        &mut self,
        start: Value,
        i: Value,
        gap: i128,
        b: Value,
        depth: u32,
    ) -> bool {
        self.facts.bounds_of(i).iter().any(|bound| {
            let Bound::Below(len) = *bound else { return false };
            matches!(self.f.def(len), Def::Op(Op::Binary(BinaryOp::Sub, end, x))
                if x == start && self.prove(start, 0, end, depth) && self.prove(end, gap - 1, b, depth))
        })
    }

    /// Replaces `b` by an operand that bounds it from below.
    fn by_right(&mut self, a: Value, gap: i128, b: Value, depth: u32) -> bool {
        let (op, x, y) = match self.f.def(b) {
            Def::Op(Op::Binary(op, x, y)) => (op, x, y),
            Def::Op(Op::Cast(CastOp::ZeroExtend, x)) => return self.prove(a, gap, x, depth),
            _ => return false,
        };
        let (of_x, of_y) = (self.facts.range(self.f, x), self.facts.range(self.f, y));
        let modulus = 1i128 << self.f.ty(b).bits();
        match op {
            BinaryOp::Add => {
                let wrap = if of_x.hi as i128 + of_y.hi as i128 >= modulus { modulus } else { 0 };
                self.prove(a, gap - of_y.lo as i128 + wrap, x, depth)
                    || (wrap == 0 && self.prove(a, gap - of_x.lo as i128, y, depth))
            }
            BinaryOp::UMin => self.prove(a, gap, x, depth) && self.prove(a, gap, y, depth),
            BinaryOp::UMax | BinaryOp::Or => {
                self.prove(a, gap, x, depth) || self.prove(a, gap, y, depth)
            }
            _ => false,
        }
    }
}
