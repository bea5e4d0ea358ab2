//! Signs and exponents, as integers.

use super::*;

pub const SIGN: Bits = 1 << (WIDTH - 1);

/// `x`, negated if `sign`'s sign bit is set.
#[inline]
pub fn times_sign(x: Real, sign: Real) -> Real {
    Real::from_bits(x.to_bits() ^ (sign.to_bits() & SIGN))
}

/// The lowest bits of the integer in a sum with [`ROUNDER`].
#[inline]
#[allow(clippy::unnecessary_cast, reason = "`f64` needs it")]
pub fn low_bits(rounded: Real) -> u32 {
    rounded.to_bits() as u32
}

/// `x * 2^k`, where `rounded` is `k + ROUNDER`. Both `x` and the result must be normal.
#[inline]
pub fn add_exponent(x: Real, rounded: Real) -> Real {
    add_to_top(x, low_bits(rounded) << TOP_FRACTION)
}

/// `2^k`, which must be normal.
#[inline]
pub fn power_of_two(k: i32) -> Real {
    Real::from_bits(((k + BIAS) as Bits) << FRACTION)
}

/// Whether `low <= x < high`, for positive limits whose bits are all in their top words.
#[inline]
pub fn between(x: Real, low: Real, high: Real) -> bool {
    top_word(x).wrapping_sub(top_word(low)) < top_word(high) - top_word(low)
}

/// Whether `x` is finite and not zero, even on a device that takes subnormals for zero.
#[inline]
pub fn is_ordinary(x: Real) -> bool {
    (x.to_bits() & !SIGN).wrapping_sub(1) < Real::MAX.to_bits()
}
