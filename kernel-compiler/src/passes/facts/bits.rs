//! What each operation makes of the zeros at the low end of its operands.

use kernel_ir::{BinaryOp, CastOp, Function, Op, Value};

/// How many of a result's lowest bits are sure to be zero, given the same of its operands.
pub(in crate::passes) fn low_zeros(f: &Function, op: Op, of: impl Fn(Value) -> u32) -> u32 {
    use BinaryOp::*;
    match op {
        Op::Binary(Add | Sub | Or | Xor | UMin | UMax | SMin | SMax, a, b)
        | Op::Select(_, a, b) => match of(a) {
            0 => 0,
            zeros => zeros.min(of(b)),
        },
        Op::Binary(Mul, a, b) => (of(a) + of(b)).min(64),
        Op::Binary(And, a, b) => of(a).max(of(b)),
        Op::Binary(Shl, a, b) if let Some(count @ ..64) = f.as_constant(b) => {
            (of(a) + count as u32).min(64)
        }
        Op::Binary(UShr | SShr, a, b) if let Some(count @ ..64) = f.as_constant(b) => {
            of(a).saturating_sub(count as u32)
        }
        Op::Cast(CastOp::ZeroExtend | CastOp::SignExtend | CastOp::Truncate, a) => of(a),
        _ => 0,
    }
}
