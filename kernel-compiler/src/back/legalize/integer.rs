//! Bit counts, division, shifts and the high half of a product.

use kernel_ir::BinaryOp::{self, *};
use kernel_ir::CompareOp::Eq;
use kernel_ir::Type::{I32, I64};
use kernel_ir::UnaryOp::{self, CountOnes, LeadingZeros, ReverseBits, TrailingZeros};
use kernel_ir::{Builder, CastOp, Def, Function, Op, Value};

use super::{Target, rewrite};

pub(super) fn legalize(function: &mut Function, target: Target) {
    rewrite::ops(function, |b, value, op| match op {
        Op::Unary(op @ (CountOnes | LeadingZeros | TrailingZeros | ReverseBits), x) => {
            (op == TrailingZeros || b.function.ty(value) == I64).then(|| bit_op(b, op, x))
        }
        Op::Binary(op, x, y) => binary(b, op, x, y, target),
        _ => None,
    });
}

/// The low and the high `I32` of an `I64`.
pub(super) fn halves(b: &mut Builder, x: Value) -> (Value, Value) {
    let high = b.binary_with(UShr, x, 32);
    (b.cast(CastOp::Truncate, x, I32), b.cast(CastOp::Truncate, high, I32))
}

/// The inverse of [`halves`].
pub(super) fn join(b: &mut Builder, low: Value, high: Value) -> Value {
    let (low, high) = (b.resize(low, I64, false), b.resize(high, I64, false));
    let high = b.binary_with(Shl, high, 32);
    b.binary(Or, high, low)
}

/// `x / 2^shift` to the nearest integer, ties to even. The shift is at least 1 and below the width,
/// and the top bit of `x` is clear.
pub(super) fn shift_right_rounded(b: &mut Builder, x: Value, shift: Value) -> Value {
    let one = b.constant(b.function.ty(x), 1);
    let unit = b.binary(Shl, one, shift);
    let half = b.binary(UShr, unit, one);
    let under_half = b.binary(Sub, half, one);
    let truncated = b.binary(UShr, x, shift);
    let odd = b.binary(And, truncated, one);
    let increment = b.binary(Add, under_half, odd);
    let sum = b.binary(Add, x, increment);
    b.binary(UShr, sum, shift)
}

fn bit_op(b: &mut Builder, op: UnaryOp, x: Value) -> Value {
    if b.function.ty(x) == I32 {
        if op != TrailingZeros {
            return b.unary(op, x);
        }
        let reversed = b.unary(ReverseBits, x);
        return b.unary(LeadingZeros, reversed);
    }
    let (low, high) = halves(b, x);
    let (of_low, of_high) = (bit_op(b, op, low), bit_op(b, op, high));
    let count = match op {
        ReverseBits => return join(b, of_high, of_low),
        CountOnes => b.binary(Add, of_low, of_high),
        _ => {
            let (first, of_first) =
                if op == LeadingZeros { (high, of_high) } else { (low, of_low) };
            let empty = b.compare_with(Eq, first, 0);
            let both = b.binary(Add, of_low, of_high);
            b.select(empty, both, of_first)
        }
    };
    b.resize(count, I64, false)
}

fn binary(b: &mut Builder, op: BinaryOp, x: Value, y: Value, target: Target) -> Option<Value> {
    let guard = !target.total_integer_ops;
    Some(match op {
        UMulHigh | SMulHigh if !target.mul_high => mul_high(b, x, y, op == SMulHigh),
        // Neither target defines the remainder of negative operands.
        SRem => {
            let divisor = if guard { signed_divisor(b, x, y) } else { y };
            let quotient = b.binary(SDiv, x, divisor);
            let multiple = b.binary(Mul, quotient, divisor);
            b.binary(Sub, x, multiple)
        }
        SDiv if guard => {
            let divisor = signed_divisor(b, x, y);
            b.binary(op, x, divisor)
        }
        UDiv | URem if guard => {
            let divisor = b.binary_with(UMax, y, 1);
            b.binary(op, x, divisor)
        }
        Shl | UShr | SShr if guard => {
            let limit = u64::from(b.function.ty(x).bits() - 1);
            if upper_bound(b.function, y).is_some_and(|bound| bound <= limit) {
                return None;
            }
            let count = b.binary_with(And, y, limit);
            b.binary(op, x, count)
        }
        _ => return None,
    })
}

/// A bound on a shift count that is a constant, or that is masked as Rust masks it.
fn upper_bound(function: &Function, count: Value) -> Option<u64> {
    match function.def(count) {
        Def::Const(bits) => Some(bits),
        Def::Op(Op::Binary(And, _, mask)) => function.as_constant(mask),
        Def::Op(Op::Cast(CastOp::ZeroExtend | CastOp::Truncate, x)) => upper_bound(function, x),
        _ => None,
    }
}

/// `y`, or 1 where `x / y` is not defined.
fn signed_divisor(b: &mut Builder, x: Value, y: Value) -> Value {
    let ty = b.function.ty(x);
    if b.function.as_constant(y).is_some_and(|y| y != 0 && y != ty.mask()) {
        return y;
    }
    let by_zero = b.compare_with(Eq, y, 0);
    let least = b.compare_with(Eq, x, 1 << (ty.bits() - 1));
    let by_minus_one = b.compare_with(Eq, y, ty.mask());
    let overflows = b.binary(And, least, by_minus_one);
    let undefined = b.binary(Or, by_zero, overflows);
    let one = b.constant(ty, 1);
    b.select(undefined, one, y)
}

fn mul_high(b: &mut Builder, x: Value, y: Value, signed: bool) -> Value {
    if b.function.ty(x) == I32 {
        let (x, y) = (b.resize(x, I64, signed), b.resize(y, I64, signed));
        let product = b.binary(Mul, x, y);
        let high = b.binary_with(UShr, product, 32);
        return b.resize(high, I32, false);
    }

    // Long multiplication in base 2^32. A digit's product plus a carry cannot overflow.
    let digits =
        |b: &mut Builder, x| (b.binary_with(And, x, I32.mask()), b.binary_with(UShr, x, 32));
    let mul_add = |b: &mut Builder, x, y, carry| {
        let product = b.binary(Mul, x, y);
        b.binary(Add, product, carry)
    };
    let ((x0, x1), (y0, y1)) = (digits(b, x), digits(b, y));
    let lowest = b.binary(Mul, x0, y0);
    let carry = b.binary_with(UShr, lowest, 32);
    let first = mul_add(b, x1, y0, carry);
    let (first_low, first_high) = digits(b, first);
    let second = mul_add(b, x0, y1, first_low);
    let second_high = b.binary_with(UShr, second, 32);
    let top = mul_add(b, x1, y1, first_high);
    let mut high = b.binary(Add, top, second_high);
    if signed {
        // Read as unsigned, a negative factor is 2^64 too large.
        for (factor, other) in [(x, y), (y, x)] {
            let negative = b.binary_with(SShr, factor, 63);
            let excess = b.binary(And, negative, other);
            high = b.binary(Sub, high, excess);
        }
    }
    high
}
