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
    rounded(
        rounding,
        |rounding| single::add_rounded(a.__to_f32(), b.__to_f32(), rounding),
        |rounding| double::add_rounded(a.__to_f64(), b.__to_f64(), rounding),
    )
}

/// `a - b`.
pub fn sub_rounded<T: Float>(a: T, b: T, rounding: Rounding) -> T {
    add_rounded(a, -b, rounding)
}

/// `a * b`.
pub fn mul_rounded<T: Float>(a: T, b: T, rounding: Rounding) -> T {
    rounded(
        rounding,
        |rounding| single::mul_rounded(a.__to_f32(), b.__to_f32(), rounding),
        |rounding| double::mul_rounded(a.__to_f64(), b.__to_f64(), rounding),
    )
}

/// `a / b`.
pub fn div_rounded<T: Float>(a: T, b: T, rounding: Rounding) -> T {
    rounded(
        rounding,
        |rounding| single::div_rounded(a.__to_f32(), b.__to_f32(), rounding),
        |rounding| double::div_rounded(a.__to_f64(), b.__to_f64(), rounding),
    )
}

/// The square root.
pub fn sqrt_rounded<T: Float>(x: T, rounding: Rounding) -> T {
    rounded(
        rounding,
        |rounding| single::sqrt_rounded(x.__to_f32(), rounding),
        |rounding| double::sqrt_rounded(x.__to_f64(), rounding),
    )
}

/// `a * b + c`, rounded once.
pub fn fma_rounded<T: Float>(a: T, b: T, c: T, rounding: Rounding) -> T {
    rounded(
        rounding,
        |rounding| single::fma_rounded(a.__to_f32(), b.__to_f32(), c.__to_f32(), rounding),
        |rounding| double::fma_rounded(a.__to_f64(), b.__to_f64(), c.__to_f64(), rounding),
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
    rounded(
        rounding,
        |rounding| single::from_integer(size, is_negative, rounding),
        |rounding| double::from_integer(size, is_negative, rounding),
    )
}

/// Converts to `f32`.
pub fn to_f32_rounded(x: f64, rounding: Rounding) -> f32 {
    let nearest = x as f32;
    let below = if x < nearest as f64 { -1.0 } else { 0.0 };
    single::redirect(nearest, if x > nearest as f64 { 1.0 } else { below }, rounding)
}

/// The result of an operation that can be done in either precision, in any direction.
fn rounded<T: Float>(
    rounding: Rounding,
    in_f32: impl Fn(Rounding) -> f32,
    in_f64: impl Fn(Rounding) -> f64,
) -> T {
    if T::__IS_DOUBLE {
        return T::__from_f64(in_f64(rounding));
    }
    if !is_half::<T>() || rounding != Rounding::Nearest {
        return narrow_rounded(in_f32(rounding), rounding);
    }
    // Rounding twice to the nearest could make a tie of what was none. The odd neighbour is never one.
    let (down, up) = (in_f32(Rounding::Down), in_f32(Rounding::Up));
    T::__from_f32(if down.to_bits() & 1 == 1 { down } else { up })
}

fn is_half<T: Float>() -> bool {
    T::MANTISSA_DIGITS < 24
}

/// Converts to `T`, which is no wider. The direction is not [`Rounding::Nearest`] unless `T` is `f32`.
pub(super) fn narrow_rounded<T: Float>(x: f32, rounding: Rounding) -> T {
    let nearest = T::__from_f32(x);
    if !is_half::<T>() {
        return nearest;
    }
    let (found, exact) = (nearest.__to_f32().abs(), x.abs());
    if rounding == (if x < 0.0 { Rounding::Down } else { Rounding::Up }) {
        nearest.__grown((found < exact) as i16)
    } else {
        nearest.__grown(-((found > exact) as i16))
    }
}
