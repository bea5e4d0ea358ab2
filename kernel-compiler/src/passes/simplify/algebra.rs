//! Identities of integers and booleans. Float arithmetic is left exactly as it was written.

use kernel_ir::{BinaryOp, CastOp, CompareOp, Def, Op, Type, UnaryOp, Value, eval};

use super::Simplifier;
use crate::passes::facts::negation;

/// What an operation can be replaced with.
pub(super) enum Simpler {
    Value(Value),
    Op(Op),
}

impl Simplifier<'_> {
    /// Takes one step towards an operation's simplest form, in which a constant is on the right.
    pub(super) fn reduce(&mut self, ty: Type, op: Op) -> Option<Simpler> {
        let simpler = match op {
            Op::Unary(UnaryOp::Not, a) => match self.op_of(a)? {
                Op::Unary(UnaryOp::Not, x) => Some(Simpler::Value(x)),
                Op::Compare(op, x, y) => negation(op, x, y).map(Simpler::Op),
                _ => None,
            },
            Op::Binary(op, a, b) if !ty.is_float() => self.reduce_binary(op, ty, a, b),
            Op::Compare(op, a, b) if !self.f.ty(a).is_float() => self.reduce_compare(op, a, b),
            Op::Cast(op, a) => self.reduce_cast(op, ty, a),
            Op::Select(condition, a, b) => return self.reduce_select(ty, condition, a, b),
            Op::Checking => return self.constant(ty, 0),
            Op::Fits(..) => return self.constant(ty, 1),
            _ => return None,
        };
        simpler.or_else(|| self.through_select(ty, op))
    }

    pub(super) fn op_of(&self, value: Value) -> Option<Op> {
        match self.f.def(value) {
            Def::Op(op) => Some(op),
            _ => None,
        }
    }

    /// The parts of a binary operation whose second operand is a constant.
    pub(super) fn with_constant(&self, value: Value) -> Option<(BinaryOp, Value, u64)> {
        let Def::Op(Op::Binary(op, a, b)) = self.f.def(value) else { return None };
        Some((op, a, self.f.as_constant(b)?))
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Option<Simpler> {
        Some(Simpler::Value(self.f.constant(ty, bits)))
    }

    fn binary_with(&mut self, op: BinaryOp, a: Value, bits: u64) -> Option<Simpler> {
        Some(Simpler::Op(Op::Binary(op, a, self.f.constant(self.f.ty(a), bits))))
    }

    fn is_non_negative(&self, value: Value) -> bool {
        self.facts.range(self.f, value).is_non_negative(self.f.ty(value))
    }

    /// Whether the operands of a commutative operation should change places.
    fn is_reversed(&self, a: Value, b: Value) -> bool {
        self.f.as_constant(b).is_none() && (self.f.as_constant(a).is_some() || b < a)
    }

    fn reduce_binary(&mut self, op: BinaryOp, ty: Type, a: Value, b: Value) -> Option<Simpler> {
        use BinaryOp::*;
        let value = |value| Some(Simpler::Value(value));
        let commutes = matches!(op, Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax);
        if commutes && self.is_reversed(a, b) {
            return Some(Simpler::Op(Op::Binary(op, b, a)));
        }
        if let Some(c) = self.f.as_constant(b) {
            match (op, c) {
                (Add | Sub | Or | Xor | Shl | UShr | SShr, 0) | (Mul | UDiv | SDiv, 1) => {
                    return value(a);
                }
                (Sub, _) => return self.binary_with(Add, a, c.wrapping_neg()),
                (Xor, _) if c == ty.mask() => return Some(Simpler::Op(Op::Unary(UnaryOp::Not, a))),
                (UDiv, _) if c.is_power_of_two() => {
                    return self.binary_with(UShr, a, c.ilog2().into());
                }
                (URem, _) if c.is_power_of_two() => return self.binary_with(And, a, c - 1),
                (And, _) if c & c.wrapping_add(1) == 0 && self.facts.range(self.f, a).hi <= c => {
                    return value(a);
                }
                _ => {}
            }
            if let Some((inner, x, d)) = self.with_constant(a)
                && commutes
                && inner == op
            {
                return self.binary_with(op, x, eval::binary(op, ty, c, d));
            }
        }
        match (op, self.op_of(a), self.op_of(b)) {
            (Sub | Xor, ..) if a == b => self.constant(ty, 0),
            (And | Or | SMin | SMax, ..) if a == b => value(a),
            (Sub, Some(Op::Binary(Add, x, y)), _) if x == b => value(y),
            (Sub, Some(Op::Binary(Add, x, y)), _) if y == b => value(x),
            (Sub, _, Some(Op::Binary(Sub, x, y))) if x == a => value(y),
            (Add, Some(Op::Binary(Sub, x, y)), _) if y == b => value(x),
            (Add, _, Some(Op::Binary(Sub, x, y))) if y == a => value(x),
            (
                And,
                Some(Op::Compare(CompareOp::ULt, x, m)),
                Some(Op::Compare(CompareOp::ULt, y, n)),
            ) if m == n
                && (self.facts.at_most(self.f, x, y) || self.facts.at_most(self.f, y, x)) =>
            {
                value(if self.facts.at_most(self.f, x, y) { b } else { a })
            }
            // A GPU does any logic on three words in one step, unless a part of it has other uses.
            (Xor | Or, Some(Op::Binary(And, w, x)), Some(Op::Binary(And, y, z)))
                if ty == Type::I32
                    && let Some((shared, x, z)) =
                        [(w, x, y, z), (w, x, z, y), (x, w, y, z), (x, w, z, y)]
                            .into_iter()
                            .find_map(|(p, x, q, z)| (p == q).then_some((p, x, z))) =>
            {
                Some(Simpler::Op(Op::Binary(And, shared, self.emit(ty, Op::Binary(op, x, z)))))
            }
            (URem, ..) if self.facts.below(self.f, a, b) => value(a),
            (UMin | UMax, ..) if self.facts.at_most(self.f, a, b) => {
                value(if op == UMin { a } else { b })
            }
            (UMin | UMax, ..) if self.facts.at_most(self.f, b, a) => {
                value(if op == UMin { b } else { a })
            }
            (SShr, ..) if self.is_non_negative(a) => Some(Simpler::Op(Op::Binary(UShr, a, b))),
            (SDiv | SRem | SMin | SMax, ..)
                if self.is_non_negative(a) && self.is_non_negative(b) =>
            {
                let unsigned = match op {
                    SDiv => UDiv,
                    SRem => URem,
                    SMin => UMin,
                    _ => UMax,
                };
                Some(Simpler::Op(Op::Binary(unsigned, a, b)))
            }
            _ => None,
        }
    }

    fn reduce_compare(&mut self, op: CompareOp, a: Value, b: Value) -> Option<Simpler> {
        use CompareOp::*;
        let compare = |op, a, b| Some(Simpler::Op(Op::Compare(op, a, b)));
        match op {
            Eq | Ne if self.is_reversed(a, b) => return compare(op, b, a),
            SLt | SLe if self.is_non_negative(a) && self.is_non_negative(b) => {
                return compare(if op == SLt { ULt } else { ULe }, a, b);
            }
            _ => {}
        }
        if let Some(truth) = self.facts.decide(self.f, op, a, b) {
            return self.constant(Type::Bool, truth.into());
        }
        if self.f.ty(a) == Type::Bool {
            let keeps = (self.f.as_constant(b)? != 0) == (op == Eq);
            let negated = Simpler::Op(Op::Unary(UnaryOp::Not, a));
            return Some(if keeps { Simpler::Value(a) } else { negated });
        }
        // Extended values compare as they did before.
        let source = |value| match self.op_of(value) {
            Some(Op::Cast(CastOp::ZeroExtend, source)) => Some(source),
            _ => None,
        };
        let sources = [(a, source(a)), (b, source(b))];
        let ty = self.f.ty(sources[0].1.or(sources[1].1)?);
        let [a, b] = sources.map(|(value, source)| match (source, self.f.as_constant(value)) {
            (Some(source), _) if self.f.ty(source) == ty => Some(source),
            (_, Some(bits)) if bits <= ty.mask() => Some(self.f.constant(ty, bits)),
            _ => None,
        });
        match op {
            Eq | Ne => compare(op, a?, b?),
            ULt | ULe if ty != Type::Bool => compare(op, a?, b?),
            _ => None,
        }
    }

    fn reduce_cast(&mut self, op: CastOp, to: Type, a: Value) -> Option<Simpler> {
        use CastOp::*;
        let cast = |op, a| Some(Simpler::Op(Op::Cast(op, a)));
        if op == SignExtend && self.is_non_negative(a) {
            return cast(ZeroExtend, a);
        }
        let Op::Cast(inner, x) = self.op_of(a)? else { return None };
        let from = self.f.ty(x);
        let resized = |widen| match from.bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => Some(Simpler::Value(x)),
            std::cmp::Ordering::Less => cast(widen, x),
            std::cmp::Ordering::Greater => cast(Truncate, x),
        };
        match (inner, op) {
            (Bitcast, Bitcast) => Some(Simpler::Value(x)),
            (ZeroExtend, ZeroExtend) | (SignExtend, SignExtend) | (Truncate, Truncate) => {
                cast(op, x)
            }
            (ZeroExtend | SignExtend, Truncate) => resized(inner),
            (Truncate, ZeroExtend) if self.facts.range(self.f, x).hi <= self.f.ty(a).mask() => {
                resized(ZeroExtend)
            }
            (ZeroExtend, UToFloat) if from != Type::Bool => cast(UToFloat, x),
            _ => None,
        }
    }

    fn reduce_select(&mut self, ty: Type, condition: Value, a: Value, b: Value) -> Option<Simpler> {
        if a == b || matches!(self.f.def(b), Def::Undef) {
            return Some(Simpler::Value(a));
        }
        if matches!(self.f.def(a), Def::Undef) {
            return Some(Simpler::Value(b));
        }
        if let Some(Op::Unary(UnaryOp::Not, opposite)) = self.op_of(condition) {
            return Some(Simpler::Op(Op::Select(opposite, b, a)));
        }
        let negated = |this: &mut Self| this.emit(ty, Op::Unary(UnaryOp::Not, condition));
        Some(Simpler::Op(match (ty, self.f.as_constant(a), self.f.as_constant(b)) {
            (Type::Bool, Some(1), _) => Op::Binary(BinaryOp::Or, condition, b),
            (Type::Bool, _, Some(0)) => Op::Binary(BinaryOp::And, condition, a),
            (Type::Bool, Some(_), _) => Op::Binary(BinaryOp::And, negated(self), b),
            (Type::Bool, _, Some(_)) => Op::Binary(BinaryOp::Or, negated(self), a),
            (_, Some(1), Some(0)) if ty.is_int() => Op::Cast(CastOp::ZeroExtend, condition),
            _ => match self.op_of(condition)? {
                Op::Compare(op, x, y) if (x, y) == (a, b) || (x, y) == (b, a) => {
                    let extreme = match (op, x == a) {
                        (CompareOp::ULt | CompareOp::ULe, true) => BinaryOp::UMin,
                        (CompareOp::ULt | CompareOp::ULe, false) => BinaryOp::UMax,
                        (CompareOp::SLt | CompareOp::SLe, true) => BinaryOp::SMin,
                        (CompareOp::SLt | CompareOp::SLe, false) => BinaryOp::SMax,
                        _ => return None,
                    };
                    Op::Binary(extreme, a, b)
                }
                _ => return None,
            },
        }))
    }

    /// Folds an operation on a choice of two constants into the choice.
    fn through_select(&mut self, ty: Type, op: Op) -> Option<Simpler> {
        let (Op::Binary(_, choice, _) | Op::Compare(_, choice, _) | Op::Cast(_, choice)) = op
        else {
            return None;
        };
        let Op::Select(condition, a, b) = self.op_of(choice)? else { return None };
        if ty == Type::I64 && self.f.ty(choice) != ty && self.narrows() {
            // Narrowing would undo it.
            return None;
        }
        let [a, b] = [a, b].map(|arm| {
            let mut op = op;
            op.operands_mut(|operand| *operand = if *operand == choice { arm } else { *operand });
            self.f.fold(ty, op)
        });
        Some(Simpler::Op(Op::Select(condition, a?, b?)))
    }
}
