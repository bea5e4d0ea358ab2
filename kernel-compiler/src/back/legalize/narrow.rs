//! Does the work of `Bool`, `I8` and `I16` in 32 bits.
//!
//! PTX has no 8-bit arithmetic, and on Vulkan both widths are optional features.

use kernel_ir::BinaryOp::{self, *};
use kernel_ir::CastOp::{self, *};
use kernel_ir::Type::{self, Bool, I8, I16, I32};
use kernel_ir::{Builder, CompareOp, Op, UnaryOp, Value};

/// The expansion of `op`, whose result has type `ty`, if it needs one.
pub(super) fn expand(b: &mut Builder, ty: Type, op: Op) -> Option<Value> {
    match op {
        Op::Unary(op, x) if is_narrow(ty) => Some(unary(b, op, x)),
        Op::Binary(op, x, y) if is_narrow(ty) => binary(b, op, x, y),
        Op::Compare(op, x, y) => compare(b, op, x, y),
        Op::Cast(op, x) => cast(b, op, x, ty),
        Op::Select(condition, x, y) if ty == Bool => {
            let inverse = b.unary(UnaryOp::Not, condition);
            let (x, y) = (b.binary(And, condition, x), b.binary(And, inverse, y));
            Some(b.binary(Or, x, y))
        }
        Op::Argument(offset) if ty.size() < 4 => {
            let word = b.op(I32, Op::Argument(offset & !3));
            let shifted = b.binary_with(UShr, word, u64::from(offset % 4 * 8));
            if ty != Bool {
                return Some(b.cast(Truncate, shifted, ty));
            }
            let byte = b.binary_with(And, shifted, 0xff);
            Some(b.compare_with(CompareOp::Ne, byte, 0))
        }
        _ => None,
    }
}

fn is_narrow(ty: Type) -> bool {
    matches!(ty, I8 | I16)
}

fn unary(b: &mut Builder, op: UnaryOp, x: Value) -> Value {
    let ty = b.function.ty(x);
    if op == UnaryOp::Not {
        return b.binary_with(Xor, x, ty.mask());
    }
    let unused = u64::from(32 - ty.bits());
    let mut wide = b.cast(ZeroExtend, x, I32);
    if op == UnaryOp::TrailingZeros {
        wide = b.binary_with(Or, wide, 1 << ty.bits());
    }
    let result = b.unary(op, wide);
    let result = match op {
        UnaryOp::LeadingZeros => b.binary_with(Sub, result, unused),
        UnaryOp::ReverseBits => b.binary_with(UShr, result, unused),
        _ => result,
    };
    b.cast(Truncate, result, ty)
}

fn binary(b: &mut Builder, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    if matches!(op, And | Or | Xor | UShr | UMin | UMax | UDiv | URem) {
        return None;
    }
    let ty = b.function.ty(x);
    let signed = matches!(op, SMulHigh | SDiv | SRem | SShr | SMin | SMax);
    let (x, y) = (b.resize(x, I32, signed), b.resize(y, I32, signed && op != SShr));
    let result = if matches!(op, UMulHigh | SMulHigh) {
        let product = b.binary(Mul, x, y);
        b.binary_with(UShr, product, ty.bits().into())
    } else {
        b.binary(op, x, y)
    };
    Some(b.cast(Truncate, result, ty))
}

fn compare(b: &mut Builder, op: CompareOp, x: Value, y: Value) -> Option<Value> {
    match (op, b.function.ty(x)) {
        (CompareOp::Ne, Bool) => Some(b.binary(Xor, x, y)),
        (CompareOp::Eq, Bool) => {
            let differ = b.binary(Xor, x, y);
            Some(b.unary(UnaryOp::Not, differ))
        }
        (CompareOp::SLt | CompareOp::SLe, I8 | I16) => {
            let (x, y) = (b.cast(SignExtend, x, I32), b.cast(SignExtend, y, I32));
            Some(b.compare(op, x, y))
        }
        _ => None,
    }
}

fn cast(b: &mut Builder, op: CastOp, x: Value, to: Type) -> Option<Value> {
    let from = b.function.ty(x);
    Some(match op {
        ZeroExtend if from == Bool => {
            let (one, zero) = (b.constant(to, 1), b.constant(to, 0));
            b.select(x, one, zero)
        }
        SignExtend if is_narrow(from) && to != I32 => {
            let wide = b.cast(SignExtend, x, I32);
            b.resize(wide, to, true)
        }
        UToFloat | SToFloat if is_narrow(from) => {
            let wide = b.resize(x, I32, op == SToFloat);
            b.cast(op, wide, to)
        }
        FloatToU if is_narrow(to) => {
            let wide = b.cast(op, x, I32);
            let clamped = b.binary_with(UMin, wide, to.mask());
            b.cast(Truncate, clamped, to)
        }
        FloatToS if is_narrow(to) => {
            let (wide, max) = (b.cast(op, x, I32), to.mask() >> 1);
            let capped = b.binary_with(SMin, wide, max);
            let clamped = b.binary_with(SMax, capped, !max);
            b.cast(Truncate, clamped, to)
        }
        _ => return None,
    })
}
