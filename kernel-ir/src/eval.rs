//! The meaning of each pure operation, on zero-extended bits.
//!
//! Folding, constant evaluation and the CPU device all use these, so they cannot disagree. Each is
//! inlined, so that a loop over one constant operation and type compiles to that operation alone.

use crate::{BinaryOp, CastOp, CompareOp, Overflow, Type, UnaryOp};

/// Evaluates `$body` with the named bit patterns as floats of type `$ty`.
macro_rules! as_floats {
    ($ty:expr, |$($x:ident),*| $body:expr) => {
        if $ty == Type::F32 {
            $(let $x = f32::from_bits($x as u32);)*
            Bits::bits($body)
        } else {
            $(let $x = f64::from_bits($x);)*
            Bits::bits($body)
        }
    };
}

trait Bits {
    fn bits(self) -> u64;
}

impl Bits for f32 {
    #[inline]
    fn bits(self) -> u64 {
        self.to_bits().into()
    }
}

impl Bits for f64 {
    #[inline]
    fn bits(self) -> u64 {
        self.to_bits()
    }
}

impl Bits for bool {
    #[inline]
    fn bits(self) -> u64 {
        self.into()
    }
}

/// Applies a unary operation to a value of type `ty`.
#[inline(always)]
pub fn unary(op: UnaryOp, ty: Type, a: u64) -> u64 {
    let sign = 1 << (ty.bits() - 1);
    let result = match op {
        UnaryOp::Not => !a,
        UnaryOp::Neg => a.wrapping_neg(),
        UnaryOp::CountOnes => a.count_ones().into(),
        UnaryOp::LeadingZeros => (a.leading_zeros() - (64 - ty.bits())).into(),
        UnaryOp::TrailingZeros => a.trailing_zeros().min(ty.bits()).into(),
        UnaryOp::ReverseBits => a.reverse_bits() >> (64 - ty.bits()),
        UnaryOp::FNeg => a ^ sign,
        UnaryOp::FAbs => a & !sign,
        UnaryOp::Sqrt | UnaryOp::OrdinarySqrt | UnaryOp::ApproxSqrt => as_floats!(ty, |a| a.sqrt()),
        UnaryOp::ApproxRsqrt => as_floats!(ty, |a| a.sqrt().recip()),
        UnaryOp::Reciprocal | UnaryOp::ApproxRecip => as_floats!(ty, |a| a.recip()),
        UnaryOp::ApproxExp2 => as_floats!(ty, |a| a.exp2()),
        UnaryOp::ApproxLog2 => as_floats!(ty, |a| a.log2()),
        UnaryOp::ApproxSin => as_floats!(ty, |a| a.sin()),
        UnaryOp::ApproxCos => as_floats!(ty, |a| a.cos()),
        UnaryOp::Floor => as_floats!(ty, |a| a.floor()),
        UnaryOp::Ceil => as_floats!(ty, |a| a.ceil()),
        UnaryOp::Trunc => as_floats!(ty, |a| a.trunc()),
        UnaryOp::RoundEven => as_floats!(ty, |a| a.round_ties_even()),
    };
    result & ty.mask()
}

/// Applies a binary operation to values of type `ty`.
#[inline(always)]
pub fn binary(op: BinaryOp, ty: Type, a: u64, b: u64) -> u64 {
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    let result = match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::UMulHigh => ((u128::from(a) * u128::from(b)) >> ty.bits()) as u64,
        BinaryOp::SMulHigh => ((i128::from(signed_a) * i128::from(signed_b)) >> ty.bits()) as u64,
        BinaryOp::UDiv => a.checked_div(b).unwrap_or(0),
        BinaryOp::SDiv => signed_a.checked_div(signed_b).unwrap_or(0) as u64,
        BinaryOp::URem => a.checked_rem(b).unwrap_or(0),
        BinaryOp::SRem => signed_a.checked_rem(signed_b).unwrap_or(0) as u64,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a.wrapping_shl(b as u32),
        BinaryOp::UShr => a.wrapping_shr(b as u32),
        BinaryOp::SShr => signed_a.wrapping_shr(b as u32) as u64,
        BinaryOp::UMin => a.min(b),
        BinaryOp::UMax => a.max(b),
        BinaryOp::SMin => signed_a.min(signed_b) as u64,
        BinaryOp::SMax => signed_a.max(signed_b) as u64,
        BinaryOp::FAdd => as_floats!(ty, |a, b| a + b),
        BinaryOp::FSub => as_floats!(ty, |a, b| a - b),
        BinaryOp::FMul => as_floats!(ty, |a, b| a * b),
        BinaryOp::FDiv => as_floats!(ty, |a, b| a / b),
        BinaryOp::FMin => as_floats!(ty, |a, b| a.min(b)),
        BinaryOp::FMax => as_floats!(ty, |a, b| a.max(b)),
    };
    result & ty.mask()
}

/// Compares values of type `ty`.
#[inline(always)]
pub fn compare(op: CompareOp, ty: Type, a: u64, b: u64) -> bool {
    match op {
        CompareOp::Eq => a == b,
        CompareOp::Ne => a != b,
        CompareOp::ULt => a < b,
        CompareOp::ULe => a <= b,
        CompareOp::SLt => ty.signed(a) < ty.signed(b),
        CompareOp::SLe => ty.signed(a) <= ty.signed(b),
        CompareOp::FEq => as_floats!(ty, |a, b| a == b) != 0,
        CompareOp::FNe => as_floats!(ty, |a, b| a != b) != 0,
        CompareOp::FLt => as_floats!(ty, |a, b| a < b) != 0,
        CompareOp::FLe => as_floats!(ty, |a, b| a <= b) != 0,
    }
}

/// Whether arithmetic on integers of type `ty` stays in their range.
pub fn fits(op: Overflow, ty: Type, a: u64, b: u64) -> bool {
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    let unsigned = |result: Option<u64>| result.is_some_and(|result| result <= ty.mask());
    let signed =
        |result: Option<i64>| result.is_some_and(|result| ty.signed(result as u64) == result);
    match op {
        Overflow::UAdd => unsigned(a.checked_add(b)),
        Overflow::SAdd => signed(signed_a.checked_add(signed_b)),
        Overflow::USub => b <= a,
        Overflow::SSub => signed(signed_a.checked_sub(signed_b)),
        Overflow::UMul => unsigned(a.checked_mul(b)),
        Overflow::SMul => signed(signed_a.checked_mul(signed_b)),
        Overflow::Shift => a < b,
    }
}

/// Converts a value of type `from`.
#[inline(always)]
pub fn cast(op: CastOp, from: Type, to: Type, a: u64) -> u64 {
    let float = if from == Type::F32 { f32::from_bits(a as u32).into() } else { f64::from_bits(a) };
    let result = match (op, to) {
        (CastOp::Truncate | CastOp::ZeroExtend | CastOp::Bitcast, _) => a,
        (CastOp::SignExtend, _) => from.signed(a) as u64,
        (CastOp::UToFloat, Type::F32) => (a as f32).bits(),
        (CastOp::UToFloat, _) => (a as f64).bits(),
        (CastOp::SToFloat, Type::F32) => (from.signed(a) as f32).bits(),
        (CastOp::SToFloat, _) => (from.signed(a) as f64).bits(),
        (CastOp::FloatToU, _) => (float as u64).min(to.mask()),
        (CastOp::FloatToS, _) => {
            let max = (to.mask() >> 1) as i64;
            (float as i64).clamp(-max - 1, max) as u64
        }
        (CastOp::FloatToFloat, Type::F32) => (float as f32).bits(),
        (CastOp::FloatToFloat, _) => float.bits(),
        (CastOp::HalfToFloat, _) => half_to_float(a as u32).into(),
        (CastOp::FloatToHalf, _) => float_to_half(a as u32).into(),
    };
    result & to.mask()
}

/// What to add to a half's exponent field, in an `f32`'s position, to rebias it.
const HALF_REBIAS: u32 = (127 - 15) << 23;
/// The number of a half's smallest steps in 1.0.
const HALF_STEPS: f32 = (1 << 24) as f32;

#[inline]
fn half_to_float(half: u32) -> u32 {
    let magnitude = match half & 0x7fff {
        subnormal @ ..0x400 => (subnormal as f32 / HALF_STEPS).to_bits(),
        normal @ ..0x7c00 => (normal << 13) + HALF_REBIAS,
        special => (special << 13) | 0x7f80_0000,
    };
    (half & 0x8000) << 16 | magnitude
}

#[inline]
fn float_to_half(float: u32) -> u32 {
    let magnitude = match float & 0x7fff_ffff {
        tiny @ ..0x3880_0000 => (f32::from_bits(tiny) * HALF_STEPS).round_ties_even() as u32,
        normal @ ..0x4780_0000 => (normal - HALF_REBIAS + 0xfff + (normal >> 13 & 1)) >> 13,
        ..=0x7f80_0000 => 0x7c00,
        _ => 0x7e00,
    };
    (float >> 16) & 0x8000 | magnitude
}

/// `a * b + c` on floats of type `ty`, rounded once.
#[inline(always)]
pub fn fma(ty: Type, a: u64, b: u64, c: u64) -> u64 {
    as_floats!(ty, |a, b, c| a.mul_add(b, c))
}
