//! Runs the expansions on a model of the worst driver that Vulkan allows.

use kernel_ir::BinaryOp::*;
use kernel_ir::CompareOp::{Eq, FLe, FLt, ULt};
use kernel_ir::Type::{self, F32, F64, I16, I32};
use kernel_ir::UnaryOp::{self, ApproxRecip, ApproxRsqrt, Ceil, Floor, RoundEven, Sqrt, Trunc};
use kernel_ir::{Builder, CastOp, Exit, Inst, Module, Op, Region, Value};

use super::format::{Format, from_bits, to_bits};
use super::{Target, rewrite};
use crate::back::tests::operations::{Operation, Suite, TYPES, float, inputs};
use crate::back::tests::{Random, prepared};

#[derive(Clone, Copy)]
struct Driver {
    /// The error of each approximation.
    ulps: i64,
    flushes_f32: bool,
}

impl Driver {
    /// A module that does under `eval` what `module` would do on this driver.
    fn model(self, module: &Module) -> Module {
        let mut module = prepared(module, Target::VULKAN);
        for function in module.functions.values_mut().chain([&mut module.entry]) {
            rewrite::ops(function, |b, value, op| self.op(b, b.function.ty(value), op));
        }
        module
    }

    fn op(self, b: &mut Builder, ty: Type, mut op: Op) -> Option<Value> {
        match op {
            Op::Unary(ApproxRecip | ApproxRsqrt, _) => {
                assert_eq!(ty, F32);
                op.operands_mut(|operand| *operand = self.flush(b, *operand));
                let exact = b.op(ty, op);
                let bits = to_bits(b, exact);
                let wrong = b.binary_with(Add, bits, self.ulps as u64);
                let wrong = from_bits(b, wrong);
                return Some(self.flush(b, wrong));
            }
            Op::Binary(FAdd | FSub | FMul, ..) | Op::Fma(..) | Op::Compare(FLt | FLe, ..) => {
                op.operands_mut(|operand| *operand = self.flush(b, *operand));
                let result = b.op(ty, op);
                return Some(self.flush(b, result));
            }
            Op::Unary(Floor | Ceil | Trunc | RoundEven, _) => {
                // Zero loses its sign, and NaN becomes a number.
                let rounded = b.op(ty, op);
                let unsigned = b.binary_with(FAdd, rounded, 0);
                return Some(b.binary_with(FMin, unsigned, Format::of(ty).infinity() - 1));
            }
            Op::Binary(op @ (UDiv | URem | SDiv), x, y) => {
                assert!(ty.bits() <= 32);
                let by_zero = b.compare_with(Eq, y, 0);
                forbid(b, by_zero);
                if op == SDiv {
                    let least = b.compare_with(Eq, x, 1 << (ty.bits() - 1));
                    let by_minus_one = b.compare_with(Eq, y, ty.mask());
                    let overflows = b.binary(And, least, by_minus_one);
                    forbid(b, overflows);
                }
            }
            Op::Binary(Shl | UShr | SShr, _, count) => {
                let fits = b.compare_with(ULt, count, ty.bits().into());
                require(b, fits);
            }
            Op::Cast(op @ (CastOp::FloatToU | CastOp::FloatToS), x) => {
                assert_eq!(ty, I32);
                let (from, signed) = (b.function.ty(x), op == CastOp::FloatToS);
                let limit = 2f64.powi(ty.bits() as i32 - i32::from(signed));
                let least = b.constant(from, float(from, if signed { -limit } else { 0.0 }));
                for fits in [b.compare(FLe, least, x), b.compare_with(FLt, x, float(from, limit))] {
                    require(b, fits);
                }
            }
            Op::Cast(CastOp::UToFloat | CastOp::SToFloat, x) => assert_eq!(b.function.ty(x), I32),
            _ => {}
        }
        None
    }

    fn flush(self, b: &mut Builder, x: Value) -> Value {
        if !self.flushes_f32 || b.function.ty(x) != F32 {
            return x;
        }
        let bits = to_bits(b, x);
        let exponent = b.binary_with(And, bits, Format::F32.infinity());
        let (tiny, zero) =
            (b.compare_with(Eq, exponent, 0), b.binary_with(And, bits, Format::F32.sign()));
        let flushed = b.select(tiny, zero, bits);
        from_bits(b, flushed)
    }
}

/// Stops the executor if `condition` is true.
fn forbid(b: &mut Builder, condition: Value) {
    let label = b.function.label();
    let (then, otherwise) =
        (Region::exit(Exit::Unreachable), Region::exit(Exit::Break(label, vec![])));
    b.insts.push(Inst::If { label, results: Vec::new(), condition, then, otherwise });
}

fn require(b: &mut Builder, condition: Value) {
    let broken = b.unary(UnaryOp::Not, condition);
    forbid(b, broken);
}

#[test]
fn every_operation_matches_eval() {
    for ty in TYPES {
        let (suite, inputs) = (Suite::new(ty, Operation::all(ty)), inputs(ty, 100));
        suite.check(&prepared(&suite.module, Target::PTX), &inputs);
        suite.check(&Driver { ulps: 3, flushes_f32: false }.model(&suite.module), &inputs);
    }
}

#[test]
fn halves_convert_exactly_where_subnormals_are_flushed() {
    let driver = Driver { ulps: 0, flushes_f32: true };
    let halves = (0..0x500).chain((0x500..0x1_0000).step_by(61));
    let widen = Suite::new(I16, vec![Operation::Cast(CastOp::HalfToFloat, F32)]);
    let inputs: Vec<_> = halves.clone().map(|half| [half, 0, 0]).collect();
    widen.check(&driver.model(&widen.module), &inputs);

    let value =
        |half| f32::from_bits(kernel_ir::eval::cast(CastOp::HalfToFloat, I16, F32, half) as u32);
    let ties = halves.map(|half| u64::from(value(half).midpoint(value(half + 1)).to_bits()));
    let inputs: Vec<_> =
        ties.flat_map(|tie| [tie - 1, tie, tie + 1]).map(|x| [x & F32.mask(), 0, 0]).collect();
    let narrow = Suite::new(F32, vec![Operation::Cast(CastOp::FloatToHalf, I16)]);
    narrow.check(&driver.model(&narrow.module), &inputs);
}

/// Operands whose quotient or root lies very near the middle of two floats, at many exponents.
pub fn hard_operands(ty: Type, count: usize) -> Vec<[u64; 3]> {
    let (format, mut random) = (Format::of(ty), Random(2));
    let (unit, precision) = (format.unit(), format.fraction + 1);
    let mut operands = Vec::new();
    for _ in 0..count {
        let y = match random.below(4) {
            0 => 2 * unit - 1 - 2 * random.below(3) as u64,
            _ => unit | (random.next() % unit) | 1,
        };
        // Solve `middle * y = x * 2^(precision + 1) + miss` for an odd `middle`, by Newton's
        // iteration for an inverse modulo a power of two.
        let miss = random.pick(&[1i64, -1, 3, -3]) as u64;
        let inverse = (0..6).fold(y, |z, _| z.wrapping_mul(2u64.wrapping_sub(y.wrapping_mul(z))));
        let middle = (inverse.wrapping_mul(miss) % (4 * unit)) | (2 * unit);
        let dividend = nearest_significand(u128::from(middle) * u128::from(y), precision);

        // Likewise `middle^2 = x * 2^precision + miss`, a bit at a time.
        let miss = 1u128.wrapping_sub(8 * random.below(200) as u128);
        let lift =
            |root: u128, bit| root | (((root * root).wrapping_sub(miss) >> bit) & 1) << (bit - 1);
        let middle = (3..=precision).fold(1, lift) | random.pick(&[2u128, 3]) << format.fraction;
        let square = nearest_significand(middle * middle, precision);

        let fields = 2 * format.bias as usize + 1;
        let spread = random.pick(&[2, 60, fields]);
        let mut pack = |significand: u64| {
            let field = (fields - spread) / 2 + random.below(spread);
            (field as u64) << format.fraction | (significand % unit)
        };
        operands.extend([dividend, square, unit, 2 * unit - 1].map(|x| [pack(x), pack(y), 0]));
        // Subnormal quotients, at and next to ties.
        let divisor = float(ty, random.pick(&[2.0, 4.0, 6.0, 1024.0])) + random.below(3) as u64 - 1;
        operands.push([
            (random.next() % (4 * unit)) >> random.below(precision as usize),
            divisor,
            0,
        ]);
    }
    operands
}

fn nearest_significand(number: u128, precision: u64) -> u64 {
    let shift = u64::from(number.ilog2()) + 1 - precision;
    ((number + (1 << (shift - 1))) >> shift) as u64
}

#[test]
fn division_and_root_are_exact_for_any_approximation() {
    for ty in [F32, F64] {
        let suite = Suite::new(ty, vec![Operation::Binary(FDiv), Operation::Unary(Sqrt)]);
        let operands = [inputs(ty, 100), hard_operands(ty, 200)].concat();
        // Vulkan allows 2.5.
        for ulps in [-4, -1, 0, 2, 4] {
            suite.check(&Driver { ulps, flushes_f32: true }.model(&suite.module), &operands);
        }
    }
}
