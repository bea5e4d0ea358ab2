//! Division of 64-bit integers, made from that of 32-bit ones.
//!
//! NVIDIA's Vulkan driver (580) miscompiles some shaders that hold more than one 64-bit division:
//! a later one gives an earlier one's result.

use kernel_ir::BinaryOp::{self, *};
use kernel_ir::CompareOp::{Eq, ULt};
use kernel_ir::Type::{I32, I64};
use kernel_ir::UnaryOp::LeadingZeros;
use kernel_ir::{Builder, Exit, Function, Inst, Op, Region, Value};

use super::integer::halves;
use super::rewrite;

pub(super) fn legalize(function: &mut Function) {
    rewrite::ops(function, |b, value, op| match op {
        Op::Binary(op @ (UDiv | URem | SDiv | SRem), x, y) if b.function.ty(value) == I64 => {
            Some(expand(b, op, x, y))
        }
        _ => None,
    });
}

fn expand(b: &mut Builder, op: BinaryOp, x: Value, y: Value) -> Value {
    if matches!(op, UDiv | URem) {
        return unsigned(b, op, x, y);
    }
    let (x_sign, y_sign) = (b.binary_with(SShr, x, 63), b.binary_with(SShr, y, 63));
    let (x, y) = (negate_if(b, x_sign, x), negate_if(b, y_sign, y));
    let (op, sign) =
        if op == SDiv { (UDiv, b.binary(Xor, x_sign, y_sign)) } else { (URem, x_sign) };
    let size = unsigned(b, op, x, y);
    negate_if(b, sign, size)
}

/// `mask` is zero or all ones.
fn negate_if(b: &mut Builder, mask: Value, x: Value) -> Value {
    let flipped = b.binary(Xor, x, mask);
    b.binary(Sub, flipped, mask)
}

fn unsigned(b: &mut Builder, op: BinaryOp, x: Value, y: Value) -> Value {
    let Some(divisor) = b.function.as_constant(y) else { return by_variable(b, op, x, y) };
    let quotient = by_constant(b, x, divisor.max(1));
    if op == UDiv {
        return quotient;
    }
    let multiple = b.binary(Mul, quotient, y);
    b.binary(Sub, x, multiple)
}

/// Multiplies by a 65-bit reciprocal that is rounded up, after Granlund and Montgomery.
fn by_constant(b: &mut Builder, x: Value, divisor: u64) -> Value {
    if divisor.is_power_of_two() {
        return b.binary_with(UShr, x, divisor.ilog2().into());
    }
    let (shift, divisor) = (divisor.ilog2(), u128::from(divisor));
    let reciprocal = (((2 << shift) - divisor) << 64) / divisor + 1;
    let product = b.binary_with(UMulHigh, x, reciprocal as u64);
    let difference = b.binary(Sub, x, product);
    let half = b.binary_with(UShr, difference, 1);
    let mean = b.binary(Add, product, half);
    b.binary_with(UShr, mean, shift.into())
}

fn by_variable(b: &mut Builder, op: BinaryOp, x: Value, y: Value) -> Value {
    let either = b.binary(Or, x, y);
    let (_, high) = halves(b, either);
    let condition = b.compare_with(Eq, high, 0);
    let (label, result) = (b.function.label(), b.function.bound(I64));
    let then = b.region(|b| {
        let (x, y) = (b.resize(x, I32, false), b.resize(y, I32, false));
        let narrow = b.binary(op, x, y);
        Exit::Break(label, vec![b.resize(narrow, I64, false)])
    });
    let otherwise = b.region(|b| Exit::Break(label, vec![by_estimates(b, op, x, y)]));
    b.insts.push(Inst::If { label, results: vec![result], condition, then, otherwise });
    result
}

/// Subtracts multiples of `y` until less than `y` is left. Each is estimated from the leading 32
/// bits of what is left and the leading 16 of `y`, is never too large, and settles 14 bits or more.
fn by_estimates(b: &mut Builder, op: BinaryOp, x: Value, y: Value) -> Value {
    // Any result will do for a divisor of zero, but the loop must end.
    let (is_zero, one) = (b.compare_with(Eq, y, 0), b.constant(I64, 1));
    let y = b.select(is_zero, one, y);
    let y_shift = bits_past(b, y, 16);
    // Rounded up.
    let less = b.binary(Sub, y, one);
    let y_top = leading(b, less, y_shift);
    let y_top = b.binary_with(Add, y_top, 1);

    let (label, init) = (b.function.label(), vec![b.constant(I64, 0), x]);
    let [result, quotient, rest] = [(); 3].map(|()| b.function.bound(I64));
    let body = b.region(|b| {
        let (test, condition) = (b.function.label(), b.compare(ULt, rest, y));
        let then = Region::exit(Exit::Break(label, vec![if op == UDiv { quotient } else { rest }]));
        let otherwise = Region::exit(Exit::Break(test, Vec::new()));
        b.insts.push(Inst::If { label: test, results: Vec::new(), condition, then, otherwise });

        let shift = bits_past(b, rest, 32);
        let shift = b.binary(UMax, shift, y_shift);
        let top = leading(b, rest, shift);
        let digit = b.binary(UDiv, top, y_top);
        // It is zero only when the two shifts are equal, and `y` goes in at least once.
        let digit = b.binary_with(UMax, digit, 1);
        let scale = b.binary(Sub, shift, y_shift);
        let (digit, scale) = (b.resize(digit, I64, false), b.resize(scale, I64, false));
        let step = b.binary(Shl, digit, scale);
        let multiple = b.binary(Mul, step, y);
        Exit::Continue(label, vec![b.binary(Add, quotient, step), b.binary(Sub, rest, multiple)])
    });
    b.insts.push(Inst::Loop {
        label,
        results: vec![result],
        params: vec![quotient, rest],
        init,
        body,
    });
    result
}

/// By how many bits `x` is longer than `len`, or zero, as an `I32`.
fn bits_past(b: &mut Builder, x: Value, len: u64) -> Value {
    let (zeros, spare) = (b.unary(LeadingZeros, x), b.constant(I32, 64 - len));
    let zeros = b.resize(zeros, I32, false);
    let zeros = b.binary(UMin, zeros, spare);
    b.binary(Sub, spare, zeros)
}

/// `x >> shift`, which must fit an `I32`.
fn leading(b: &mut Builder, x: Value, shift: Value) -> Value {
    let shift = b.resize(shift, I64, false);
    let shifted = b.binary(UShr, x, shift);
    b.resize(shifted, I32, false)
}
