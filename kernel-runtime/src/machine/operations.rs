//! The operations on words: each one's meaning in a lane, and its rule for affine operands.

use std::convert::identity;

use super::affine::{self, Affine, Kind};
use super::compute::{Routine, each_lane};
use super::mask::CHUNK;
use super::registers::Word;

/// How a register's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
}

/// An operation whose operands and result are one kind of number. Integers wrap, and so does a shift's count.
/// A division by zero, or one that overflows, gives any bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    /// The high half of the full product.
    MulHigh,
    Div,
    Rem,
    Min,
    Max,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
    /// `a * b + c`, rounded once.
    Fma,
}

/// Two operations in one pass over the lanes, each with its own rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    /// `(a first b) second c`.
    Left(Operation, Operation),
    /// `c - a * b`.
    LessProduct,
}

/// A comparison, which gives a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
}

/// A routine from `|operands: type| meaning`. After that may come `rule |running| affine`, in which the operands are
/// affine, and `if guard => quick`, a meaning that vectorises better and serves a chunk whose lanes all pass the guard.
/// One that is `rare` is not worth the time to compile it for each set of instructions.
macro_rules! routine {
    (rare |$x:ident: $ty:ty| $meaning:expr) => {
        routine!(@[$x] $ty, $meaning, [], |operands, meaning| slowly(operands, meaning))
    };
    (|$($x:ident),+: $ty:ty| $meaning:expr $(, rule |$running:pat_param| $rule:expr)?) => {
        routine!(@[$($x),+] $ty, $meaning, [$(|$running| $rule)?], |operands, meaning| each_lane(operands, meaning))
    };
    (|$($x:ident),+: $ty:ty| $meaning:expr $(, rule |$running:pat_param| $rule:expr)?, if $guard:expr => $quick:expr) => {
        routine!(@[$($x),+] $ty, $meaning, [$(|$running| $rule)?], |operands, meaning| {
            let failures = each_lane(operands, #[inline(always)] |[$($x),+]: [$ty; _]| u32::from($guard) ^ 1);
            match failures.iter().fold(0, |any, failure| any | failure) {
                0 => each_lane(operands, #[inline(always)] |[$($x),+]: [$ty; _]| $quick),
                _ => slowly(operands, meaning),
            }
        })
    };
    (@$xs:tt $ty:ty, $meaning:expr, [], $($chunk:tt)*) => {
        routine!(@$xs $ty, $meaning, [|_| { let _ = $xs; None }], $($chunk)*)
    };
    (@$xs:tt $ty:ty, $meaning:expr, [|$running:pat_param| $rule:expr], |$operands:ident, $each:ident| $chunk:expr) => {
        Routine(|step, registers| {
            let $each = identity(#[inline(always)] |$xs: [$ty; _]| $meaning);
            if !step.shortcut(registers, #[inline(always)] |$xs, $running| $rule, $each) {
                step.by_chunks(registers, #[inline(always)] move |$operands| $chunk);
            }
        })
    };
}

/// A routine that gives a flag, from `|a, b: type| meaning` and maybe a rule.
#[rustfmt::skip]
macro_rules! comparison {
    (|$a:ident, $b:ident: $ty:ty| $meaning:expr) => {
        comparison!(|$a, $b: $ty| $meaning, rule |_, _| None)
    };
    (|$a:ident, $b:ident: $ty:ty| $meaning:expr, rule $rule:expr) => {
        Routine(|step, registers| {
            step.compare(
                registers,
                #[inline(always)]
                $rule,
                #[inline(always)]
                |[$a, $b]: [$ty; 2]| $meaning,
            )
        })
    };
}

/// For what vector instructions cannot do.
#[inline(never)]
fn slowly<A: Word, R: Word, const N: usize>(
    operands: [&[A; CHUNK]; N],
    meaning: impl Fn([A; N]) -> R,
) -> [R; CHUNK] {
    each_lane(operands, meaning)
}

macro_rules! kind {
    ($int:ty) => {
        Kind { is_wide: <$int>::IS_WIDE, is_signed: <$int>::MIN != 0 }
    };
}

/// The operations for which an integer's sign does not matter.
#[rustfmt::skip]
macro_rules! bitwise {
    ($operation:expr, $int:ty) => {
        match $operation {
            Operation::Add => routine!(|a, b: $int| a.wrapping_add(b), rule |_| Some(a.plus(b))),
            Operation::Sub => routine!(|a, b: $int| a.wrapping_sub(b), rule |_| Some(a.minus(b))),
            Operation::Mul => routine!(|a, b: $int| a.wrapping_mul(b), rule |_| a.product(b)),
            Operation::And => {
                routine!(
                    |a, b: $int| a & b,
                    rule |running| affine::masked(<$int>::IS_WIDE, [a, b], running)
                )
            }
            Operation::Or => routine!(|a, b: $int| a | b),
            Operation::Xor => routine!(|a, b: $int| a ^ b),
            Operation::Shl => {
                routine!(|a, b: $int| a.wrapping_shl(b as u32), rule |_| a.shifted_left(b))
            }
            Operation::CountOnes => routine!(|a: $int| <$int>::from(a.count_ones())),
            Operation::LeadingZeros => routine!(rare |a: $int| <$int>::from(a.leading_zeros())),
            Operation::TrailingZeros => routine!(rare |a: $int| <$int>::from(a.trailing_zeros())),
            Operation::ReverseBits => routine!(rare |a: $int| a.reverse_bits()),
            _ => return None,
        }
    };
}

/// The others. `$double` has room for a product.
#[rustfmt::skip]
macro_rules! ordered {
    ($operation:expr, $int:ty, $double:ty) => {
        match $operation {
            Operation::MulHigh => {
                routine!(|a, b: $int| (<$double>::from(a) * <$double>::from(b) >> <$int>::BITS) as $int)
            }
            Operation::Div => routine!(
                |a, b: $int| a.checked_div(b).unwrap_or(0),
                rule |running| Some(affine::divided(kind!($int), [a, b], running)?[0]),
                if Divide::is_small(a, b) => a.quotient(b)
            ),
            Operation::Rem => routine!(
                |a, b: $int| a.checked_rem(b).unwrap_or(0),
                rule |running| Some(affine::divided(kind!($int), [a, b], running)?[1]),
                if Divide::is_small(a, b) => a.wrapping_sub(a.quotient(b).wrapping_mul(b))
            ),
            Operation::Min => routine!(
                |a, b: $int| a.min(b),
                rule |running| Some(affine::sorted(kind!($int), [a, b], running)?[0])
            ),
            Operation::Max => routine!(
                |a, b: $int| a.max(b),
                rule |running| Some(affine::sorted(kind!($int), [a, b], running)?[1])
            ),
            Operation::Shr => routine!(
                |a, b: $int| a.wrapping_shr(b as u32),
                rule |running| affine::shifted_right(kind!($int), [a, b], running)
            ),
            _ => return None,
        }
    };
}

macro_rules! float {
    ($operation:expr, $float:ty) => {
        match $operation {
            Operation::Add => routine!(|a, b: $float| a + b),
            Operation::Sub => routine!(|a, b: $float| a - b),
            Operation::Mul => routine!(|a, b: $float| a * b),
            Operation::Div => routine!(|a, b: $float| a / b),
            Operation::Min => routine!(|a, b: $float| if b < a || a.is_nan() { b } else { a }),
            Operation::Max => routine!(|a, b: $float| if b > a || a.is_nan() { b } else { a }),
            Operation::Sqrt => routine!(|a: $float| a.sqrt()),
            Operation::Floor => routine!(|a: $float| a.floor()),
            Operation::Ceil => routine!(|a: $float| a.ceil()),
            Operation::Trunc => routine!(|a: $float| a.trunc()),
            Operation::RoundEven => routine!(|a: $float| a.round_ties_even()),
            Operation::Fma => routine!(|a, b, c: $float| a.mul_add(b, c)),
            _ => return None,
        }
    };
}

macro_rules! fused_floats {
    ($fusion:expr, $float:ty) => {
        match $fusion {
            Fusion::Left(Operation::Mul, Operation::Add) => routine!(|a, b, c: $float| a * b + c),
            Fusion::Left(Operation::Mul, Operation::Sub) => routine!(|a, b, c: $float| a * b - c),
            Fusion::Left(Operation::Mul, Operation::Mul) => routine!(|a, b, c: $float| a * b * c),
            Fusion::Left(Operation::Add, Operation::Add) => routine!(|a, b, c: $float| a + b + c),
            Fusion::Left(Operation::Add, Operation::Mul) => routine!(|a, b, c: $float| (a + b) * c),
            Fusion::Left(Operation::Sub, Operation::Mul) => routine!(|a, b, c: $float| (a - b) * c),
            Fusion::LessProduct => routine!(|a, b, c: $float| c - a * b),
            _ => return None,
        }
    };
}

#[rustfmt::skip]
macro_rules! fused_integers {
    ($fusion:expr, $int:ty) => {
        match $fusion {
            Fusion::Left(Operation::Mul, Operation::Add) => routine!(
                |a, b, c: $int| a.wrapping_mul(b).wrapping_add(c),
                rule |_| Some(a.product(b)?.plus(c))
            ),
            Fusion::Left(Operation::Add, Operation::Add) => routine!(
                |a, b, c: $int| a.wrapping_add(b).wrapping_add(c),
                rule |_| Some(a.plus(b).plus(c))
            ),
            Fusion::Left(Operation::Xor, Operation::Xor) => routine!(|a, b, c: $int| a ^ b ^ c),
            Fusion::Left(Operation::Shr, Operation::Xor) => {
                routine!(|a, b, c: $int| a.wrapping_shr(b as u32) ^ c)
            }
            Fusion::Left(Operation::Shl, Operation::Xor) => {
                routine!(|a, b, c: $int| a.wrapping_shl(b as u32) ^ c)
            }
            Fusion::Left(Operation::Shl, Operation::Or) => {
                routine!(|a, b, c: $int| a.wrapping_shl(b as u32) | c)
            }
            _ => return None,
        }
    };
}

#[rustfmt::skip]
macro_rules! integer_comparison {
    ($comparison:expr, $int:ty) => {
        match $comparison {
            Comparison::Lt => comparison!(
                |a, b: $int| a < b,
                rule |operands, running| affine::below(kind!($int), operands, 0, running)
            ),
            _ => comparison!(
                |a, b: $int| a <= b,
                rule |operands, running| affine::below(kind!($int), operands, 1, running)
            ),
        }
    };
}

#[rustfmt::skip]
macro_rules! equality {
    ($comparison:expr, $int:ty) => {
        match $comparison {
            Comparison::Eq => comparison!(
                |a, b: $int| a == b,
                rule |operands, running| affine::equal(<$int>::IS_WIDE, operands, running)
            ),
            _ => comparison!(
                |a, b: $int| a != b,
                rule |operands, running| Some(!affine::equal(<$int>::IS_WIDE, operands, running)?)
            ),
        }
    };
}

macro_rules! float_comparison {
    ($comparison:expr, $float:ty) => {
        match $comparison {
            Comparison::Eq => comparison!(|a, b: $float| a == b),
            Comparison::Ne => comparison!(|a, b: $float| a != b),
            Comparison::Lt => comparison!(|a, b: $float| a < b),
            Comparison::Le => comparison!(|a, b: $float| a <= b),
        }
    };
}

/// Vector instructions truncate a float to an `i32` alone, and do not saturate.
macro_rules! truncation {
    ($float:ty, $to:expr) => {{
        #[inline(always)]
        fn whole(a: $float) -> i32 {
            // SAFETY: each routine's guard has found the number in range.
            unsafe { a.to_int_unchecked() }
        }
        const END: $float = -(i32::MIN as $float);
        match $to {
            Number::U32 => routine!(|a: $float| a as u32, if a.abs() < END => whole(a).max(0) as u32),
            Number::I32 => routine!(|a: $float| a as i32, if a.abs() < END => whole(a)),
            Number::U64 => routine!(|a: $float| a as u64, if a.abs() < END => u64::from(whole(a).max(0) as u32)),
            _ => routine!(|a: $float| a as i64, if a.abs() < END => i64::from(whole(a))),
        }
    }};
}

macro_rules! to_float {
    ($from:expr, $float:ty) => {
        match $from {
            Number::U32 => routine!(|a: u32| a as $float),
            Number::I32 => routine!(|a: i32| a as $float),
            Number::U64 => routine!(|a: u64| a as $float, if (a >> 31 == 0) => a as i32 as $float),
            _ => routine!(|a: i64| a as $float, if (a == i64::from(a as i32)) => a as i32 as $float),
        }
    };
}

impl Routine {
    /// From the bits of an IEEE half to `f32`.
    #[inline(never)]
    pub fn from_half() -> Routine {
        routine!(|half: u32| {
            let rest = half & 0x7fff;
            let subnormal = (rest as i32 as f32 * const { 1.0 / HALF_STEPS }).to_bits();
            let normal = (rest << 13) + if rest < 0x7c00 { HALF_REBIAS } else { 2 * HALF_REBIAS };
            (half & 0x8000) << 16 | if rest < 0x400 { subnormal } else { normal }
        })
    }

    /// From `f32` to the bits of the nearest IEEE half.
    #[inline(never)]
    pub fn to_half() -> Routine {
        routine!(|float: u32| {
            let rest = float & 0x7fff_ffff;
            // A float's steps between 0.5 and 1 are a half's smallest.
            let subnormal = (f32::from_bits(rest) + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
            let normal = (rest.wrapping_sub(HALF_REBIAS).wrapping_add(0xfff + (rest >> 13 & 1))
                >> 13)
                .min(0x7c00);
            let number = if rest < 0x3880_0000 { subnormal } else { normal };
            (float >> 16) & 0x8000 | if rest > 0x7f80_0000 { 0x7e00 } else { number }
        })
    }

    /// There is none for an operation that such numbers lack.
    #[inline(never)]
    pub fn of(operation: Operation, number: Number) -> Option<Routine> {
        use Operation::{Div, Max, Min, MulHigh, Rem, Shr};
        let is_ordered = matches!(operation, MulHigh | Div | Rem | Min | Max | Shr);
        Some(match number {
            Number::F32 => float!(operation, f32),
            Number::F64 => float!(operation, f64),
            Number::U32 if is_ordered => ordered!(operation, u32, u64),
            Number::I32 if is_ordered => ordered!(operation, i32, i64),
            Number::U64 if is_ordered => ordered!(operation, u64, u128),
            Number::I64 if is_ordered => ordered!(operation, i64, i128),
            Number::U32 | Number::I32 => bitwise!(operation, u32),
            Number::U64 | Number::I64 => bitwise!(operation, u64),
        })
    }

    /// There is one only for the pairs that are common, of floats and unsigned integers.
    #[inline(never)]
    pub fn fused(fusion: Fusion, number: Number) -> Option<Routine> {
        Some(match number {
            Number::F32 => fused_floats!(fusion, f32),
            Number::F64 => fused_floats!(fusion, f64),
            Number::U32 => fused_integers!(fusion, u32),
            Number::U64 => fused_integers!(fusion, u64),
            Number::I32 | Number::I64 => return None,
        })
    }

    /// Compares two numbers.
    #[inline(never)]
    pub fn comparing(comparison: Comparison, number: Number) -> Routine {
        let is_equality = matches!(comparison, Comparison::Eq | Comparison::Ne);
        match number {
            Number::F32 => float_comparison!(comparison, f32),
            Number::F64 => float_comparison!(comparison, f64),
            Number::U32 | Number::I32 if is_equality => equality!(comparison, u32),
            Number::U64 | Number::I64 if is_equality => equality!(comparison, u64),
            Number::U32 => integer_comparison!(comparison, u32),
            Number::I32 => integer_comparison!(comparison, i32),
            Number::U64 => integer_comparison!(comparison, u64),
            Number::I64 => integer_comparison!(comparison, i64),
        }
    }

    /// Rust's `as`, between numbers that are not integers of one size.
    #[inline(never)]
    pub fn converting(from: Number, to: Number) -> Routine {
        match (from, to) {
            (Number::F32, Number::F64) => routine!(|a: f32| f64::from(a)),
            (Number::F64, Number::F32) => routine!(|a: f64| a as f32),
            (Number::F32, _) => truncation!(f32, to),
            (Number::F64, _) => truncation!(f64, to),
            (_, Number::F32) => to_float!(from, f32),
            (_, Number::F64) => to_float!(from, f64),
            (Number::U32, _) => {
                routine!(
                    |a: u32| u64::from(a),
                    rule | running | Some(a.exact(kind!(u32), running)?.extended)
                )
            }
            (Number::I32, _) => {
                routine!(
                    |a: i32| i64::from(a),
                    rule | running | Some(a.exact(kind!(i32), running)?.extended)
                )
            }
            (Number::U64 | Number::I64, _) => {
                routine!(|a: u64| a as u32, rule | _ | Some::<Affine>(a))
            }
        }
    }
}

/// What to add to a half's exponent field, in an `f32`'s position, to rebias it.
const HALF_REBIAS: u32 = (127 - 15) << 23;
/// The number of a half's smallest steps in 1.0.
const HALF_STEPS: f32 = (1 << 24) as f32;

/// Vector instructions divide floats alone. The quotient of two whole `f64`s below 2^52 never rounds up to a whole one.
trait Divide: Sized {
    fn is_small(a: Self, b: Self) -> bool;
    /// Any bits, unless both are small.
    fn quotient(self, divisor: Self) -> Self;
}

/// The bits of `2^52 + n` are these, plus a whole `n` below 2^52.
const TWO_TO_52: f64 = (1u64 << 52) as f64;

impl Divide for u64 {
    #[inline(always)]
    fn is_small(a: u64, b: u64) -> bool {
        (a | b) >> 52 == 0
    }

    #[inline(always)]
    fn quotient(self, divisor: u64) -> u64 {
        let float = |whole: u64| f64::from_bits(whole | TWO_TO_52.to_bits()) - TWO_TO_52;
        ((float(self) / float(divisor)).trunc() + TWO_TO_52).to_bits() ^ TWO_TO_52.to_bits()
    }
}

impl Divide for i64 {
    #[inline(always)]
    fn is_small(a: i64, b: i64) -> bool {
        u64::is_small(a.unsigned_abs(), b.unsigned_abs())
    }

    #[inline(always)]
    fn quotient(self, divisor: i64) -> i64 {
        let size = self.unsigned_abs().quotient(divisor.unsigned_abs()) as i64;
        if self ^ divisor < 0 { size.wrapping_neg() } else { size }
    }
}

macro_rules! divide_as {
    ($($narrow:ty: $wide:ty),*) => {$(
        impl Divide for $narrow {
            #[inline(always)]
            fn is_small(_: $narrow, _: $narrow) -> bool {
                true
            }

            #[inline(always)]
            fn quotient(self, divisor: $narrow) -> $narrow {
                <$wide>::from(self).quotient(divisor.into()) as $narrow
            }
        }
    )*};
}
divide_as!(u32: u64, i32: i64);
