//! Upper bounds on floats, which show that one fits 32 bits when it becomes an index.

use kernel_ir::{BinaryOp, CastOp, CompareOp, Def, Function, Op, Type, UnaryOp, Value};

use super::{Bound, Facts};

/// How deep a float's arithmetic is followed.
const DEPTH: u32 = 5;
/// No greater bound is of use.
const MAX_BOUND: u64 = 1 << 31;

impl Facts<'_> {
    /// A number that a float is at most, unless it is NaN.
    pub fn ceiling(&self, f: &Function, value: Value) -> Option<u64> {
        self.ceiling_within(f, value, DEPTH)
    }

    fn ceiling_within(&self, f: &Function, value: Value, depth: u32) -> Option<u64> {
        let of = |operand| self.ceiling_within(f, operand, depth.checked_sub(1)?);
        let assumed = self.bounds_of(value).iter().filter_map(|bound| match *bound {
            Bound::AtMostFloat(limit) => self.of_number(f, limit),
            _ => None,
        });
        let computed = match f.def(value) {
            Def::Op(Op::Unary(
                UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Trunc | UnaryOp::RoundEven,
                a,
            )) => of(a),
            // A minimum is its other operand where one is NaN.
            Def::Op(Op::Binary(BinaryOp::FMin, a, b)) => {
                [a, b].into_iter().filter_map(|it| self.of_number(f, it)).min()
            }
            Def::Op(Op::Select(condition, a, b))
                if let Def::Op(Op::Compare(CompareOp::FLt, low, high)) = f.def(condition)
                    && (low, high) == (a, b) =>
            {
                self.of_number(f, a)
            }
            Def::Op(Op::Binary(BinaryOp::FMax, a, b) | Op::Select(_, a, b)) => {
                of(a).zip(of(b)).map(|(a, b)| a.max(b))
            }
            _ => self.of_number(f, value),
        };
        assumed.chain(computed).min()
    }

    /// The same for a constant or a converted integer, which is no NaN.
    fn of_number(&self, f: &Function, value: Value) -> Option<u64> {
        let most = match (f.def(value), f.ty(value)) {
            (Def::Const(bits), Type::F32) => f64::from(f32::from_bits(bits as u32)),
            (Def::Const(bits), _) => f64::from_bits(bits),
            (Def::Op(Op::Cast(CastOp::UToFloat, a)), _) => self.range(f, a).hi as f64,
            (Def::Op(Op::Cast(CastOp::SToFloat, a)), _) => (f.ty(a).mask() >> 1) as f64,
            _ => return None,
        };
        // Rounding cannot pass a power of two.
        (most <= MAX_BOUND as f64).then(|| (most.ceil() as u64).next_power_of_two())
    }
}
