//! Arithmetic and conversions with a chosen rounding direction.

use super::*;

/// Where to take a result that falls between two floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// To the nearer one, and in a tie to the even one, as ordinary arithmetic does.
    Nearest,
    /// To the one of smaller size.
    TowardZero,
    /// Towards positive infinity.
    Up,
    /// Towards negative infinity.
    Down,
}

/// `a + b`.
///
/// ```
/// use kernel_core::math::{Rounding, add_rounded};
///
/// assert_eq!(add_rounded(1.0f32, 1e-20, Rounding::Up), 1.0 + f32::EPSILON);
/// ```
pub fn add_rounded<T: Float>(a: T, b: T, rounding: Rounding) -> T {
    binary(
        a,
        b,
        |a, b| single::add_rounded(a, b, rounding),
        |a, b| double::add_rounded(a, b, rounding),
    )
}

/// `a - b`.
pub fn sub_rounded<T: Float>(a: T, b: T, rounding: Rounding) -> T {
    add_rounded(a, -b, rounding)
}

/// `a * b`.
pub fn mul_rounded<T: Float>(a: T, b: T, rounding: Rounding) -> T {
    binary(
        a,
        b,
        |a, b| single::mul_rounded(a, b, rounding),
        |a, b| double::mul_rounded(a, b, rounding),
    )
}

/// `a / b`.
pub fn div_rounded<T: Float>(a: T, b: T, rounding: Rounding) -> T {
    binary(
        a,
        b,
        |a, b| single::div_rounded(a, b, rounding),
        |a, b| double::div_rounded(a, b, rounding),
    )
}

/// The square root.
pub fn sqrt_rounded<T: Float>(x: T, rounding: Rounding) -> T {
    unary(x, |x| single::sqrt_rounded(x, rounding), |x| double::sqrt_rounded(x, rounding))
}

/// `a * b + c`, rounded once.
pub fn fma_rounded<T: Float>(a: T, b: T, c: T, rounding: Rounding) -> T {
    ternary(
        a,
        b,
        c,
        |a, b, c| single::fma_rounded(a, b, c, rounding),
        |a, b, c| double::fma_rounded(a, b, c, rounding),
    )
}

/// The whole number in that direction. Follow it with `as` to convert to an integer type.
pub fn to_whole_rounded<T: Float>(x: T, rounding: Rounding) -> T {
    match rounding {
        Rounding::Nearest => x.round_ties_even(),
        Rounding::TowardZero => x.trunc(),
        Rounding::Up => x.ceil(),
        Rounding::Down => x.floor(),
    }
}

/// Converts a signed integer.
pub fn from_i64_rounded<T: Float>(x: i64, rounding: Rounding) -> T {
    from_size_and_sign(x.unsigned_abs(), x < 0, rounding)
}

/// Converts an unsigned integer.
pub fn from_u64_rounded<T: Float>(x: u64, rounding: Rounding) -> T {
    from_size_and_sign(x, false, rounding)
}

fn from_size_and_sign<T: Float>(size: u64, is_negative: bool, rounding: Rounding) -> T {
    if T::__IS_DOUBLE {
        T::__from_f64(double::from_integer(size, is_negative, rounding))
    } else {
        T::__from_f32(single::from_integer(size, is_negative, rounding))
    }
}

/// Converts to `f32`.
pub fn to_f32_rounded(x: f64, rounding: Rounding) -> f32 {
    let nearest = x as f32;
    let below = if x < nearest as f64 { -1.0 } else { 0.0 };
    single::redirect(nearest, if x > nearest as f64 { 1.0 } else { below }, rounding)
}
