//! Correctly rounded division and square root, from approximations and `Fma`.
//!
//! One Newton step from the target's approximation gives one of the two floats around the true
//! result. A second step, of twice the proper length, lands on the other one whenever that might be
//! nearer, and exact residuals choose between them. Nothing depends on the approximation's last
//! bits, and all of them are taken in `F32`, which is all that Vulkan promises of `F64`'s.
//!
//! That holds while no intermediate value overflows or is subnormal. Other operands go to a
//! function that takes them apart as integers and runs the same steps on their significands, so its
//! results are right even where the driver flushes subnormals.

use kernel_ir::BinaryOp::{self, *};
use kernel_ir::CompareOp::{Eq, FLt, SLt, ULe, ULt};
use kernel_ir::Type::{self, F32, I32, I64};
use kernel_ir::UnaryOp::{self, ApproxRecip, ApproxRsqrt, FAbs, FNeg};
use kernel_ir::{Builder, Exit, Function, FunctionId, Inst, Op, Region, Value};

use super::format::{Format, from_bits, to_bits};
use super::integer::shift_right_rounded;

/// A division by a power of two has the same bits as a product, if the reciprocal is normal too.
pub(super) fn as_product(b: &mut Builder, op: Op) -> Option<Value> {
    let Op::Binary(FDiv, x, y) = op else { return None };
    let (bits, format) = (b.function.as_constant(y)?, Format::of(b.function.ty(y)));
    let (sign, magnitude) = (bits & format.sign(), bits & !format.sign());
    let limit = 2 * format.power_of_two(0);
    let is_exact = magnitude.is_multiple_of(format.unit()) && (1..limit).contains(&magnitude);
    is_exact.then(|| b.binary_with(FMul, x, sign | (limit - magnitude)))
}

/// An operation that the target only approximates.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exact {
    Divide,
    Sqrt,
}

impl Exact {
    /// Which of them `op` is, and its operands.
    pub fn of(op: Op) -> Option<(Self, Vec<Value>)> {
        match op {
            Op::Binary(BinaryOp::FDiv, x, y) => Some((Exact::Divide, vec![x, y])),
            Op::Unary(UnaryOp::Sqrt, x) => Some((Exact::Sqrt, vec![x])),
            _ => None,
        }
    }

    /// Writes the short path, and a call to [`Exact::fallback`] for the operands that need it.
    pub fn expand(self, b: &mut Builder, args: Vec<Value>, fallback: FunctionId) -> Value {
        let ty = b.function.ty(args[0]);
        // The short path stands before the branch so that neighbouring ones can overlap.
        let (quick, ordinary) = match self {
            Exact::Divide => {
                let limit = if ty == F32 { 62 } else { 500 };
                let x = has_exponent(b, args[0], -limit..limit, Sign::Any);
                let y = has_exponent(b, args[1], -limit..limit, Sign::Any);
                (quotient(b, args[0], args[1]), b.binary(And, x, y))
            }
            Exact::Sqrt => {
                let exponents = if ty == F32 { -76..126 } else { -900..1000 };
                (root(b, args[0]), has_exponent(b, args[0], exponents, Sign::Positive))
            }
        };
        let (label, result, slow) =
            (b.function.label(), b.function.bound(ty), b.function.bound(ty));
        let call = Inst::Call { results: vec![slow], function: fallback, args };
        b.insts.push(Inst::If {
            label,
            results: vec![result],
            condition: ordinary,
            then: Region::exit(Exit::Break(label, vec![quick])),
            otherwise: Region { insts: vec![call], exit: Exit::Break(label, vec![slow]) },
        });
        result
    }

    /// A function that computes this for any operands of type `ty`.
    pub fn fallback(self, ty: Type) -> Function {
        let (name, arity) = if self == Exact::Divide { ("divide", 2) } else { ("sqrt", 1) };
        let mut function = Function::new(format!("{name}_{}", ty.name()));
        let params: Vec<Value> = (0..arity).map(|_| function.bound(ty)).collect();
        let body = Builder::new(&mut function).region(|b| {
            let bits = match self {
                Exact::Divide => any_quotient(b, params[0], params[1]),
                Exact::Sqrt => any_root(b, params[0]),
            };
            Exit::Return(vec![from_bits(b, bits)])
        });
        (function.params, function.results, function.body) = (params, vec![ty], body);
        function
    }
}

#[derive(PartialEq)]
enum Sign {
    Any,
    Positive,
}

/// Whether `x` has such a sign and exponent. It reads only the top 32 bits.
fn has_exponent(b: &mut Builder, x: Value, exponents: std::ops::Range<i64>, sign: Sign) -> Value {
    let format = Format::of(b.function.ty(x));
    let below = u64::from(format.int.bits() - 32);
    let mut top = to_bits(b, x);
    if below != 0 {
        top = b.binary_with(UShr, top, below);
        top = b.resize(top, I32, false);
    }
    if sign == Sign::Any {
        top = b.binary_with(Shl, top, 1);
    }
    let bound = |exponent| format.power_of_two(exponent) >> below << u32::from(sign == Sign::Any);
    let distance = b.binary_with(Sub, top, bound(exponents.start));
    b.compare_with(ULt, distance, bound(exponents.end) - bound(exponents.start))
}

/// `z + x * y`, rounded once.
fn add_product(b: &mut Builder, z: Value, x: Value, y: Value) -> Value {
    b.op(b.function.ty(z), Op::Fma(x, y, z))
}

/// `z - x * y`, rounded once.
fn sub_product(b: &mut Builder, z: Value, x: Value, y: Value) -> Value {
    let negated = b.unary(FNeg, x);
    add_product(b, z, negated, y)
}

/// [`UnaryOp::Reciprocal`], whose operand is always ordinary.
pub(super) fn exact_reciprocal(b: &mut Builder, y: Value) -> Value {
    let ty = b.function.ty(y);
    let one = b.constant(ty, Format::of(ty).power_of_two(0));
    quotient(b, one, y)
}

/// `x / y`, for ordinary operands.
fn quotient(b: &mut Builder, x: Value, y: Value) -> Value {
    let inverse = reciprocal(b, y);
    let rough = b.binary(FMul, x, inverse);
    let residual = sub_product(b, x, y, rough);
    let near = add_product(b, rough, residual, inverse);

    let near_residual = sub_product(b, x, y, near);
    let double = b.binary(FAdd, inverse, inverse);
    let other = add_product(b, near, near_residual, double);
    let other_residual = sub_product(b, x, y, other);
    // No quotient lies halfway between two normal floats.
    let (near_error, other_error) = (b.unary(FAbs, near_residual), b.unary(FAbs, other_residual));
    let nearer = b.compare(FLt, other_error, near_error);
    b.select(nearer, other, near)
}

/// `sqrt(x)`, for an ordinary operand.
pub(super) fn root(b: &mut Builder, x: Value) -> Value {
    let ty = b.function.ty(x);
    let inverse = reciprocal_root(b, x);
    let half = b.binary_with(FMul, inverse, Format::of(ty).power_of_two(-1));
    let rough = b.binary(FMul, x, inverse);
    let residual = sub_product(b, x, rough, rough);
    let near = add_product(b, rough, residual, half);

    let near_residual = sub_product(b, x, near, near);
    let other = add_product(b, near, near_residual, inverse);
    // Tuckerman's test: the root is above the middle of two neighbours just if `x` is above their
    // product.
    let (excess, zero) = (sub_product(b, x, near, other), b.constant(ty, 0));
    let (above_middle, above_near) =
        (b.compare(FLt, zero, excess), b.compare(FLt, zero, near_residual));
    let stays = b.binary(Xor, above_middle, above_near);
    b.select(stays, near, other)
}

/// `1 / y`, to well over half of the type's precision.
fn reciprocal(b: &mut Builder, y: Value) -> Value {
    let ty = b.function.ty(y);
    if ty == F32 {
        return b.unary(ApproxRecip, y);
    }
    let format = Format::F64;
    let bits = to_bits(b, y);
    let sign_and_exponent = b.binary_with(And, bits, !(format.unit() - 1));
    let scale = b.binary_with(Sub, sign_and_exponent, format.power_of_two(0));
    let seed = approximate_in_f32(b, ApproxRecip, bits, scale, scale);
    let one = b.constant(ty, format.power_of_two(0));
    let error = sub_product(b, one, y, seed);
    add_product(b, seed, seed, error)
}

/// `1 / sqrt(x)`, to well over half of the type's precision.
fn reciprocal_root(b: &mut Builder, x: Value) -> Value {
    let ty = b.function.ty(x);
    if ty == F32 {
        return b.unary(ApproxRsqrt, x);
    }
    let format = Format::F64;
    let bits = to_bits(b, x);
    let unbiased = b.binary_with(Sub, bits, format.power_of_two(0));
    let even_scale = b.binary_with(And, unbiased, !(2 * format.unit() - 1));
    let root_scale = b.binary_with(SShr, even_scale, 1);
    let seed = approximate_in_f32(b, ApproxRsqrt, bits, even_scale, root_scale);
    let (one, rough) = (b.constant(ty, format.power_of_two(0)), b.binary(FMul, x, seed));
    let error = sub_product(b, one, rough, seed);
    let half = b.binary_with(FMul, seed, format.power_of_two(-1));
    add_product(b, seed, half, error)
}

/// Applies `op` in `F32` to the `F64` with these bits. `before` is taken from the operand's bits, to
/// bring it into `[1, 4)`, and `after` from the result's.
fn approximate_in_f32(
    b: &mut Builder,
    op: UnaryOp,
    bits: Value,
    before: Value,
    after: Value,
) -> Value {
    let extra = Format::F64.fraction - Format::F32.fraction;
    let rebias = (Format::F64.bias - Format::F32.bias) << Format::F64.fraction;
    let reduced = b.binary(Sub, bits, before);
    let rebiased = b.binary_with(Sub, reduced, rebias);
    let short = b.binary_with(UShr, rebiased, extra);
    let short = b.resize(short, I32, false);
    let operand = from_bits(b, short);

    let result = b.unary(op, operand);
    let short = to_bits(b, result);
    let long = b.resize(short, I64, false);
    let long = b.binary_with(Shl, long, extra);
    let rebiased = b.binary_with(Add, long, rebias);
    let scaled = b.binary(Sub, rebiased, after);
    from_bits(b, scaled)
}

/// Leaves the function with the float that has these bits, if `condition` holds.
fn return_if(b: &mut Builder, condition: Value, bits: impl FnOnce(&mut Builder) -> Value) {
    let label = b.function.label();
    let then = b.region(|b| {
        let bits = bits(b);
        Exit::Return(vec![from_bits(b, bits)])
    });
    let otherwise = Region::exit(Exit::Break(label, Vec::new()));
    b.insts.push(Inst::If { label, results: Vec::new(), condition, then, otherwise });
}

/// Whether these bits are anything but a positive finite number's.
fn is_special(b: &mut Builder, format: Format, bits: Value) -> Value {
    let (previous, greatest) =
        (b.binary_with(Sub, bits, 1), b.constant(format.int, format.infinity() - 1));
    b.compare(ULe, greatest, previous)
}

/// Splits a positive finite number's bits into those of a float in `[1, 2)` and a signed exponent.
fn normalize(b: &mut Builder, format: Format, bits: Value) -> (Value, Value) {
    let spare = u64::from(format.int.bits()) - format.fraction - 1;
    let zeros = b.unary(UnaryOp::LeadingZeros, bits);
    let zeros = b.binary_with(UMax, zeros, spare);
    let shift = b.binary_with(Sub, zeros, spare);
    let normal = b.binary(Shl, bits, shift);

    let fraction = b.binary_with(And, normal, format.unit() - 1);
    let field = b.binary_with(UShr, normal, format.fraction);
    let exponent = b.binary_with(Sub, field, format.bias);
    (b.binary_with(Or, fraction, format.power_of_two(0)), b.binary(Sub, exponent, shift))
}

/// The bits of `x / y`.
fn any_quotient(b: &mut Builder, x: Value, y: Value) -> Value {
    let ty = b.function.ty(x);
    let format = Format::of(ty);
    let (x, y) = (to_bits(b, x), to_bits(b, y));
    let signs = b.binary(Xor, x, y);
    let sign = b.binary_with(And, signs, format.sign());
    let (x, y) = (b.binary_with(And, x, !format.sign()), b.binary_with(And, y, !format.sign()));
    let (zero, infinity) = (b.constant(format.int, 0), b.constant(format.int, format.infinity()));

    let (x_special, y_special) = (is_special(b, format, x), is_special(b, format, y));
    let special = b.binary(Or, x_special, y_special);
    return_if(b, special, |b| {
        // With a zero or an infinity on one side, the larger operand decides.
        let (vanishes, larger) = (b.compare(ULt, x, y), b.binary(UMax, x, y));
        let size = b.select(vanishes, zero, infinity);
        let number = b.binary(Or, size, sign);
        let (has_nan, alike) = (b.compare(ULt, infinity, larger), b.compare(Eq, x, y));
        let (invalid, nan) = (b.binary(Or, has_nan, alike), b.constant(format.int, format.nan()));
        b.select(invalid, nan, number)
    });

    let ((x, x_exponent), (y, y_exponent)) = (normalize(b, format, x), normalize(b, format, y));
    let (x, y) = (from_bits(b, x), from_bits(b, y));
    let ratio = quotient(b, x, y);
    let bits = to_bits(b, ratio);
    let (field, scale) =
        (b.binary_with(UShr, bits, format.fraction), b.binary(Sub, x_exponent, y_exponent));
    let field = b.binary(Add, field, scale);
    let fraction = b.binary_with(And, bits, format.unit() - 1);
    let placed = b.binary_with(Shl, field, format.fraction);
    let normal = b.binary(Or, placed, fraction);

    // A subnormal result is rounded again. Two more bits tell on which side of `ratio` the true
    // quotient lies, so that the first rounding cannot make a tie.
    let (residual, exact) = (sub_product(b, x, y, ratio), b.constant(ty, 0));
    let significand = b.binary_with(Or, fraction, format.unit());
    let mut extended = b.binary_with(Shl, significand, 2);
    for (op, less, greater) in [(Add, exact, residual), (Sub, residual, exact)] {
        let (applies, moved) = (b.compare(FLt, less, greater), b.binary_with(op, extended, 1));
        extended = b.select(applies, moved, extended);
    }
    let least_shift = b.constant(format.int, 3);
    let shift = b.binary(Sub, least_shift, field);
    let shift = b.binary_with(UMin, shift, format.fraction + 5);
    let subnormal = shift_right_rounded(b, extended, shift);

    let underflows = b.compare_with(SLt, field, 1);
    let fits = b.compare_with(SLt, field, format.infinity() >> format.fraction);
    let size = b.select(fits, normal, infinity);
    let size = b.select(underflows, subnormal, size);
    b.binary(Or, size, sign)
}

/// The bits of `sqrt(x)`.
fn any_root(b: &mut Builder, x: Value) -> Value {
    let format = Format::of(b.function.ty(x));
    let bits = to_bits(b, x);
    let special = is_special(b, format, bits);
    return_if(b, special, |b| {
        let size = b.binary_with(And, bits, !format.sign());
        let (zero, infinite) =
            (b.compare_with(Eq, size, 0), b.compare_with(Eq, bits, format.infinity()));
        let (own_root, nan) = (b.binary(Or, zero, infinite), b.constant(format.int, format.nan()));
        b.select(own_root, bits, nan)
    });

    let (significand, exponent) = normalize(b, format, bits);
    let odd = b.binary_with(And, exponent, 1);
    let doubling = b.binary_with(Shl, odd, format.fraction);
    let reduced = b.binary(Add, significand, doubling);
    let reduced = from_bits(b, reduced);
    let result = root(b, reduced);
    let (result, halved) = (to_bits(b, result), b.binary_with(SShr, exponent, 1));
    let scale = b.binary_with(Shl, halved, format.fraction);
    b.binary(Add, result, scale)
}
