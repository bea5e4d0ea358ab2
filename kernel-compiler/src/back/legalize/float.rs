//! Signs, rounding, and conversions to and from floats.

use kernel_ir::BinaryOp::*;
use kernel_ir::CastOp::{self, *};
use kernel_ir::CompareOp::{FLe, FLt, FNe, Ne, SLt, ULe, ULt};
use kernel_ir::Type::{self, F32, F64, I16, I32, I64};
use kernel_ir::UnaryOp::{self, Ceil, FAbs, FNeg, Floor, RoundEven, Trunc};
use kernel_ir::{Builder, Def, Function, IdMap, Inst, Op, Query, Region, Value};

use super::Target;
use super::format::{Format, from_bits, to_bits};
use super::integer::{halves, join, shift_right_rounded};

/// The values that are used as more than numbers, so that a NaN's sign or payload could show.
///
/// A target's own negation costs nothing as an operand of arithmetic, but may not keep those.
pub(super) struct Observed(IdMap<Value, ()>);

impl Observed {
    pub fn find(function: &mut Function) -> Self {
        let mut observed = Observed(IdMap::default());
        let mut body = std::mem::take(&mut function.body);
        observed.region(function, &mut body);
        function.body = body;
        observed
    }

    fn region(&mut self, function: &Function, region: &mut Region) {
        for inst in &mut region.insts {
            if let Inst::Let(value) = *inst
                && let Def::Op(op) = function.def(value)
                && let Op::Select(..) | Op::Cast(Bitcast, _) | Op::Unary(FNeg | FAbs, _) = op
            {
                op.operands(|operand| self.insert(operand));
            }
            inst.operands_mut(|operand| self.insert(*operand));
            inst.regions_mut(|region| self.region(function, region));
        }
        region.exit.operands_mut(|operand| self.insert(*operand));
    }

    fn insert(&mut self, value: Value) {
        self.0.insert(value, ());
    }

    fn contains(&self, value: Value) -> bool {
        self.0.get(value).is_some()
    }
}

/// The expansion of `op`, which defines `value`, if it needs one.
pub(super) fn expand(
    b: &mut Builder,
    value: Value,
    op: Op,
    target: Target,
    observed: &Observed,
) -> Option<Value> {
    let ty = b.function.ty(value);
    Some(match op {
        Op::Unary(FNeg, x) if observed.contains(value) => {
            let bits = to_bits(b, x);
            let flipped = b.binary_with(Xor, bits, Format::of(ty).sign());
            from_bits(b, flipped)
        }
        Op::Unary(FAbs, x) if observed.contains(value) || !target.special_values => {
            let magnitude = magnitude(b, x);
            from_bits(b, magnitude)
        }
        Op::Select(test, other, x)
            if !observed.contains(value) && swaps_nan(b.function, test, other, x) =>
        {
            x
        }
        Op::Unary(op @ (Floor | Ceil | Trunc | RoundEven), x) if !target.special_values => {
            round(b, op, x)
        }
        Op::Cast(op @ (FloatToU | FloatToS), x) if !target.saturating_casts => {
            saturate(b, op, x, ty)
        }
        Op::Cast(op @ (FloatToU | FloatToS), x) if (b.function.ty(x), ty) != (F32, I32) => {
            let (nan, zero, converted) =
                (b.compare(FNe, x, x), b.constant(ty, 0), b.cast(op, x, ty));
            b.select(nan, zero, converted)
        }
        Op::Cast(op @ (UToFloat | SToFloat), x)
            if b.function.ty(x) == I64 && !target.wide_int_to_float =>
        {
            match (op, ty) {
                (_, F64) => wide_to_f64(b, op, x),
                (UToFloat, _) => unsigned_to_f32(b, x),
                _ => signed_to_f32(b, x),
            }
        }
        Op::Cast(UToFloat, x) if !target.wide_int_to_float && may_be_extended(b.function, x) => {
            word_to_float(b, x, ty)
        }
        Op::Cast(HalfToFloat, x) if !target.half_casts => half_to_float(b, x),
        Op::Cast(FloatToHalf, x) if !target.half_casts => float_to_half(b, x),
        _ => return None,
    })
}

/// Whether `if test { other } else { x }` only sets bits of `x` where it is a NaN, as `bf16::to_f32` does.
fn swaps_nan(function: &Function, test: Value, other: Value, x: Value) -> bool {
    let bits = |float| match function.def(float) {
        Def::Op(Op::Cast(Bitcast, bits)) => Some(bits),
        _ => None,
    };
    matches!(function.def(test), Def::Op(Op::Compare(FNe, a, b)) if a == x && b == x)
        && bits(other).is_some_and(|other| {
            matches!(function.def(other), Def::Op(Op::Binary(Or, own, _)) if Some(own) == bits(x))
        })
}

/// A float's bits without the sign.
fn magnitude(b: &mut Builder, x: Value) -> Value {
    let bits = to_bits(b, x);
    b.binary_with(And, bits, !Format::of(b.function.ty(x)).sign())
}

/// Trusts the target with the magnitude of a result that might have had a fraction, and no more.
fn round(b: &mut Builder, op: UnaryOp, x: Value) -> Value {
    let format = Format::of(b.function.ty(x));
    let bits = to_bits(b, x);
    let sign = b.binary_with(And, bits, format.sign());
    let size = b.binary(Xor, bits, sign);
    let small = b.compare_with(ULt, size, format.power_of_two(format.fraction as i64));
    let rounded = if format.int == I64 {
        round_by_adding(b, op, size, sign)
    } else {
        let rounded = b.unary(op, x);
        magnitude(b, rounded)
    };
    let signed = b.binary(Or, rounded, sign);
    let result = b.select(small, signed, bits);
    from_bits(b, result)
}

/// The magnitude of a rounded `F64` that is below 2^52, as bits. Drivers tend to emulate these
/// instructions, and lavapipe's `Trunc` and `RoundEven` are wrong for some operands.
fn round_by_adding(b: &mut Builder, op: UnaryOp, size: Value, sign: Value) -> Value {
    let format = Format::F64;
    // The sum has no room for a fraction.
    let (x, shift) = (from_bits(b, size), format.power_of_two(format.fraction as i64));
    let sum = b.binary_with(FAdd, x, shift);
    let nearest = b.binary_with(FSub, sum, shift);
    let nearest_bits = magnitude(b, nearest);
    let step = |b: &mut Builder, op, less, greater| {
        let (needed, next) =
            (b.compare(ULt, less, greater), b.binary_with(op, nearest, format.power_of_two(0)));
        let next = magnitude(b, next);
        b.select(needed, next, nearest_bits)
    };
    if op == RoundEven {
        return nearest_bits;
    }
    let down = step(b, FSub, size, nearest_bits);
    if op == Trunc {
        return down;
    }
    let up = step(b, FAdd, nearest_bits, size);
    let outward = b.compare_with(Ne, sign, if op == Floor { 0 } else { format.sign() });
    b.select(outward, up, down)
}

/// Converts only what is in range. A NaN fails every comparison, and so becomes zero.
fn saturate(b: &mut Builder, op: CastOp, x: Value, to: Type) -> Value {
    let from = b.function.ty(x);
    let (format, signed) = (Format::of(from), op == FloatToS);
    let max = to.mask() >> u32::from(signed);
    let limit = format.power_of_two(max.count_ones().into());
    let upper = b.constant(from, limit);
    let lower = b.constant(from, if signed { limit | format.sign() } else { 0 });

    let (above_lower, below_upper) = (b.compare(FLt, lower, x), b.compare(FLt, x, upper));
    let (in_range, zero) = (b.binary(And, above_lower, below_upper), b.constant(from, 0));
    let safe = b.select(in_range, x, zero);
    let mut result = if to == I64 { to_wide(b, safe, signed) } else { b.cast(op, safe, to) };
    if signed {
        let (too_low, min) = (b.compare(FLe, x, lower), b.constant(to, !max));
        result = b.select(too_low, min, result);
    }
    let (too_high, max) = (b.compare(FLe, upper, x), b.constant(to, max));
    b.select(too_high, max, result)
}

/// Converts a float that is in range by halves. Given a conversion to 64 bits of which only the low
/// ones are used, NVIDIA's Vulkan driver (580) converts to fewer, and saturates.
fn to_wide(b: &mut Builder, x: Value, signed: bool) -> Value {
    let ty = b.function.ty(x);
    let format = Format::of(ty);
    let size = magnitude(b, x);
    let size = from_bits(b, size);
    // Each of these steps is exact, but for the fractions that the casts drop.
    let scaled = b.binary_with(FMul, size, format.power_of_two(-32));
    let high = b.cast(FloatToU, scaled, I32);
    let whole = b.cast(UToFloat, high, ty);
    let whole = b.binary_with(FMul, whole, format.power_of_two(32));
    let rest = b.binary(FSub, size, whole);
    let low = b.cast(FloatToU, rest, I32);
    let result = join(b, low, high);
    if !signed {
        return result;
    }
    let (negative, negated) = (b.compare_with(FLt, x, 0), b.unary(UnaryOp::Neg, result));
    b.select(negative, negated, result)
}

/// Whether a driver might find that an `I32` is a negative number's sign extension. It cannot if the
/// value is plainly below 2^31, or is an argument or a thread's position, of which it knows too little.
fn may_be_extended(function: &Function, x: Value) -> bool {
    let is_thread =
        |value| matches!(function.def(value), Def::Op(Op::Query(Query::GroupThread, _)));
    !match function.def(x) {
        Def::Op(Op::Cast(ZeroExtend, _) | Op::Argument(_) | Op::Query(..)) => true,
        Def::Op(Op::Binary(Add, a, b)) => is_thread(a) || is_thread(b),
        Def::Op(Op::Binary(UShr, _, count)) => function.as_constant(count).is_some_and(|n| n > 0),
        Def::Op(Op::Binary(And, _, mask)) => {
            function.as_constant(mask).is_some_and(|m| m < 1 << 31)
        }
        _ => false,
    }
}

/// Converts an unsigned `I32` without showing the target its top bit. NVIDIA's Vulkan driver (580)
/// converts it as signed if it finds that the value is a sign extension.
fn word_to_float(b: &mut Builder, x: Value, to: Type) -> Value {
    if to == F64 {
        // The last bit of 2^52 is worth one.
        let (wide, shift) = (b.resize(x, I64, false), Format::F64.power_of_two(52));
        let bits = b.binary_with(Or, wide, shift);
        let sum = from_bits(b, bits);
        return b.binary_with(FSub, sum, shift);
    }
    let (low, high) = (b.binary_with(And, x, 0xffff), b.binary_with(UShr, x, 16));
    let (low, high) = (b.cast(UToFloat, low, F32), b.cast(UToFloat, high, F32));
    let high = b.binary_with(FMul, high, Format::F32.power_of_two(16));
    b.binary(FAdd, high, low)
}

/// Each half converts exactly, so only their sum rounds.
fn wide_to_f64(b: &mut Builder, op: CastOp, x: Value) -> Value {
    let (low, high) = halves(b, x);
    let (low, high) = (
        word_to_float(b, low, F64),
        match op {
            UToFloat => word_to_float(b, high, F64),
            _ => b.cast(op, high, F64),
        },
    );
    let high = b.binary_with(FMul, high, Format::F64.power_of_two(32));
    b.binary(FAdd, high, low)
}

/// Converts the leading 32 bits, with the last of them set if any bit after it is.
fn unsigned_to_f32(b: &mut Builder, x: Value) -> Value {
    let (_, high) = halves(b, x);
    let (width, zeros) = (b.constant(I32, 32), b.unary(UnaryOp::LeadingZeros, high));
    let dropped = b.binary(Sub, width, zeros);
    let shift = b.resize(zeros, I64, false);
    let aligned = b.binary(Shl, x, shift);
    let (rest, leading) = halves(b, aligned);
    let sticky = b.binary_with(UMin, rest, 1);
    let leading = b.binary(Or, leading, sticky);
    let rounded = b.cast(UToFloat, leading, F32);

    let exponent = b.binary_with(Add, dropped, Format::F32.bias);
    let scale = b.binary_with(Shl, exponent, Format::F32.fraction);
    let scale = from_bits(b, scale);
    b.binary(FMul, rounded, scale)
}

fn signed_to_f32(b: &mut Builder, x: Value) -> Value {
    let (negative, negated) = (b.compare_with(SLt, x, 0), b.unary(UnaryOp::Neg, x));
    let size = b.select(negative, negated, x);
    let float = unsigned_to_f32(b, size);
    let opposite = b.unary(FNeg, float);
    b.select(negative, opposite, float)
}

/// The bits by which an `f32`'s fraction is longer than a half's.
const HALF_SHIFT: u64 = 13;
/// The difference of the two exponent biases, in an `f32`'s exponent field.
const HALF_REBIAS: u64 = (127 - 15) << 23;
const HALF_SIGN: u64 = 0x8000;
const HALF_INFINITY: u64 = 0x7c00;
const HALF_NAN: u64 = 0x7e00;
const HALF_LEAST_NORMAL: u64 = 0x400;

fn half_to_float(b: &mut Builder, half: Value) -> Value {
    let half = b.resize(half, I32, false);
    let size = b.binary_with(And, half, HALF_SIGN - 1);
    let shifted = b.binary_with(Shl, size, HALF_SHIFT);
    let normal = b.binary_with(Add, shifted, HALF_REBIAS);
    let special = b.binary_with(Or, shifted, Format::F32.infinity());
    // A subnormal half is a normal `f32`, so no driver flushes this product.
    let steps = b.cast(UToFloat, size, F32);
    let subnormal = b.binary_with(FMul, steps, Format::F32.power_of_two(-24));
    let subnormal = to_bits(b, subnormal);

    let is_finite = b.compare_with(ULt, size, HALF_INFINITY);
    let is_subnormal = b.compare_with(ULt, size, HALF_LEAST_NORMAL);
    let result = b.select(is_finite, normal, special);
    let result = b.select(is_subnormal, subnormal, result);
    let sign = b.binary_with(And, half, HALF_SIGN);
    let sign = b.binary_with(Shl, sign, 16);
    let result = b.binary(Or, result, sign);
    from_bits(b, result)
}

fn float_to_half(b: &mut Builder, x: Value) -> Value {
    let format = Format::F32;
    let bits = to_bits(b, x);
    let size = b.binary_with(And, bits, !format.sign());

    // Below the least normal half, each step down in exponent drops one more bit.
    let least_exponent = b.constant(I32, format.bias - 14);
    let exponent = b.binary_with(UShr, size, format.fraction);
    let capped = b.binary(UMin, exponent, least_exponent);
    let shortfall = b.binary(Sub, least_exponent, capped);
    let shift = b.binary_with(Add, shortfall, HALF_SHIFT);
    let shift = b.binary_with(UMin, shift, 31);
    let fraction = b.binary_with(And, size, format.unit() - 1);
    let significand = b.binary_with(Or, fraction, format.unit());
    let rebiased = b.binary_with(Sub, size, HALF_REBIAS);
    let is_subnormal = b.compare_with(Ne, shortfall, 0);
    let unrounded = b.select(is_subnormal, significand, rebiased);
    let rounded = shift_right_rounded(b, unrounded, shift);
    let number = b.binary_with(UMin, rounded, HALF_INFINITY);

    let (is_number, nan) =
        (b.compare_with(ULe, size, format.infinity()), b.constant(I32, HALF_NAN));
    let result = b.select(is_number, number, nan);
    let sign = b.binary_with(UShr, bits, 16);
    let sign = b.binary_with(And, sign, HALF_SIGN);
    let result = b.binary(Or, result, sign);
    b.cast(Truncate, result, I16)
}
