//! The layout of an `f64`.

pub type Real = f64;
pub type Bits = u64;
pub const IS_DOUBLE: bool = true;
pub const WIDTH: u32 = 64;
/// Without the implicit one.
pub const FRACTION: u32 = 52;
pub const BIAS: i32 = 1023;
/// Adding this rounds a number to an integer, which lands in the sum's lowest bits.
pub const ROUNDER: f64 = 6755399441055744.0;
/// Up to here, three floats' worth of pi reduce an angle well enough.
pub const NEAR_ANGLE: f64 = 2147483648.0;

/// Whether `|x| < limit`, which is false of a NaN. The limit's low word must be zero: comparing
/// integers leaves a GPU's scarce `f64` units free.
#[inline]
pub fn below(x: f64, limit: f64) -> bool {
    top_word(x) & 0x7fff_ffff < top_word(limit)
}

/// The word that holds the sign and the exponent.
#[inline]
pub fn top_word(x: f64) -> u32 {
    (x.to_bits() >> 32) as u32
}

/// Adds to [`top_word`], wrapping.
#[inline]
pub fn add_to_top(x: f64, amount: u32) -> f64 {
    f64::from_bits((top_word(x).wrapping_add(amount) as u64) << 32 | (x.to_bits() & 0xffff_ffff))
}

/// The number of fraction bits in [`top_word`].
pub const TOP_FRACTION: u32 = 20;
/// Less a third of `top_word(x)`, it is the top word of `x^(-1/3)` to within 3.5%.
pub const RCBRT_GUESS: u32 = 0x553e_f0fe;
