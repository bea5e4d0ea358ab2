//! The layout of an `f32`.

pub type Real = f32;
pub type Bits = u32;
pub const IS_DOUBLE: bool = false;
pub const WIDTH: u32 = 32;
/// Without the implicit one.
pub const FRACTION: u32 = 23;
pub const BIAS: i32 = 127;
/// Adding this rounds a number to an integer, which lands in the sum's lowest bits.
pub const ROUNDER: f32 = 12582912.0;
/// Up to here, three floats' worth of pi reduce an angle well enough.
pub const NEAR_ANGLE: f32 = 106496.0;

/// Whether `|x| < limit`, which is false of a NaN.
#[inline]
pub fn below(x: f32, limit: f32) -> bool {
    x.abs() < limit
}

/// The word that holds the sign and the exponent.
#[inline]
pub fn top_word(x: f32) -> u32 {
    x.to_bits()
}

/// Adds to [`top_word`], wrapping.
#[inline]
pub fn add_to_top(x: f32, amount: u32) -> f32 {
    f32::from_bits(x.to_bits().wrapping_add(amount))
}

/// The number of fraction bits in [`top_word`].
pub const TOP_FRACTION: u32 = 23;
/// Less a third of `top_word(x)`, it is the top word of `x^(-1/3)` to within 3.5%.
pub const RCBRT_GUESS: u32 = 0x54a2_32a0;
