//! The trait for code that is generic over precision.

use core::fmt::{Debug, Display};
use core::iter::{Product, Sum};
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg};
use core::ops::{Rem, RemAssign, Sub, SubAssign};

use super::*;

/// `f32`, `f64`, `f16` or `bf16`, for code that is generic over precision.
///
/// The methods are std's. Called through this trait they give a kernel's bits on the host too. For the
/// halves, each is computed in `f32` and then rounded.
///
/// ```
/// use kernel_core::math::Float;
///
/// fn logistic<T: Float>(x: T) -> T {
///     T::from_f64(0.5) * (T::ONE + (x / T::from_i32(2)).tanh())
/// }
///
/// assert_eq!(logistic(0.0f32), 0.5);
/// assert_eq!(logistic(f64::INFINITY), 1.0);
/// ```
pub trait Float:
    Argument
    + Default
    + Debug
    + Display
    + PartialOrd
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
    + Sum
    + Product
    + Send
    + Sync
    + 'static
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// The gap between 1 and the next float.
    const EPSILON: Self;
    /// The most negative finite value.
    const MIN: Self;
    /// The largest finite value.
    const MAX: Self;
    /// The least positive normal value.
    const MIN_POSITIVE: Self;
    /// Positive infinity.
    const INFINITY: Self;
    /// Negative infinity.
    const NEG_INFINITY: Self;
    /// Not a number.
    const NAN: Self;
    /// Half a turn.
    const PI: Self;
    /// A whole turn.
    const TAU: Self;
    /// The base of natural logarithms.
    const E: Self;
    /// `sqrt(2)`.
    const SQRT_2: Self;
    /// `ln(2)`.
    const LN_2: Self;
    /// `ln(10)`.
    const LN_10: Self;
    /// The number of significant bits.
    const MANTISSA_DIGITS: u32;

    /// Of a half, the one that is so many places further from zero.
    #[doc(hidden)]
    fn __grown(self, _places: i16) -> Self {
        self
    }

    /// `x as Self`.
    fn from_f32(x: f32) -> Self {
        Self::__from_f32(x)
    }

    /// `x as Self`. A literal is converted by the compiler, and needs no `f64` on the device.
    fn from_f64(x: f64) -> Self {
        Self::__from_f64(x)
    }

    /// `x as Self`.
    fn from_i32(x: i32) -> Self {
        if Self::__IS_DOUBLE { Self::__from_f64(x as f64) } else { Self::__from_f32(x as f32) }
    }

    /// `x as Self`.
    fn from_u32(x: u32) -> Self {
        if Self::__IS_DOUBLE { Self::__from_f64(x as f64) } else { Self::__from_f32(x as f32) }
    }

    /// `x as Self`.
    fn from_i64(x: i64) -> Self {
        if Self::__IS_DOUBLE { Self::__from_f64(x as f64) } else { Self::__from_f32(x as f32) }
    }

    /// `x as Self`.
    fn from_u64(x: u64) -> Self {
        if Self::__IS_DOUBLE { Self::__from_f64(x as f64) } else { Self::__from_f32(x as f32) }
    }

    /// `x as Self`.
    fn from_usize(x: usize) -> Self {
        if Self::__IS_DOUBLE { Self::__from_f64(x as f64) } else { Self::__from_f32(x as f32) }
    }

    /// `self as f32`.
    fn to_f32(self) -> f32 {
        self.__to_f32()
    }

    /// `self as f64`.
    fn to_f64(self) -> f64 {
        self.__to_f64()
    }

    /// `self as i32`.
    fn to_i32(self) -> i32 {
        if Self::__IS_DOUBLE { self.__to_f64() as i32 } else { self.__to_f32() as i32 }
    }

    /// `self as u32`.
    fn to_u32(self) -> u32 {
        if Self::__IS_DOUBLE { self.__to_f64() as u32 } else { self.__to_f32() as u32 }
    }

    /// `self as i64`.
    fn to_i64(self) -> i64 {
        if Self::__IS_DOUBLE { self.__to_f64() as i64 } else { self.__to_f32() as i64 }
    }

    /// `self as u64`.
    fn to_u64(self) -> u64 {
        if Self::__IS_DOUBLE { self.__to_f64() as u64 } else { self.__to_f32() as u64 }
    }

    /// `self as usize`.
    fn to_usize(self) -> usize {
        if Self::__IS_DOUBLE { self.__to_f64() as usize } else { self.__to_f32() as usize }
    }

    /// See [`f64::is_nan`].
    fn is_nan(self) -> bool {
        if Self::__IS_DOUBLE { self.__to_f64().is_nan() } else { self.__to_f32().is_nan() }
    }

    /// See [`f64::is_infinite`].
    fn is_infinite(self) -> bool {
        if Self::__IS_DOUBLE {
            self.__to_f64().is_infinite()
        } else {
            self.__to_f32().is_infinite()
        }
    }

    /// See [`f64::is_finite`].
    fn is_finite(self) -> bool {
        if Self::__IS_DOUBLE { self.__to_f64().is_finite() } else { self.__to_f32().is_finite() }
    }

    /// See [`f64::is_normal`].
    fn is_normal(self) -> bool {
        if Self::__IS_DOUBLE {
            self.__to_f64().is_normal()
        } else {
            // A subnormal `f16` is a normal `f32`.
            self.__to_f32().is_normal() && self.__to_f32().abs() >= Self::MIN_POSITIVE.__to_f32()
        }
    }

    /// See [`f64::is_sign_positive`].
    fn is_sign_positive(self) -> bool {
        if Self::__IS_DOUBLE {
            self.__to_f64().is_sign_positive()
        } else {
            self.__to_f32().is_sign_positive()
        }
    }

    /// See [`f64::is_sign_negative`].
    fn is_sign_negative(self) -> bool {
        if Self::__IS_DOUBLE {
            self.__to_f64().is_sign_negative()
        } else {
            self.__to_f32().is_sign_negative()
        }
    }

    /// See [`f64::abs`].
    fn abs(self) -> Self {
        unary(self, f32::abs, f64::abs)
    }

    /// See [`f64::signum`].
    fn signum(self) -> Self {
        unary(self, f32::signum, f64::signum)
    }

    /// See [`f64::floor`].
    fn floor(self) -> Self {
        unary(self, f32::floor, f64::floor)
    }

    /// See [`f64::ceil`].
    fn ceil(self) -> Self {
        unary(self, f32::ceil, f64::ceil)
    }

    /// See [`f64::round`].
    fn round(self) -> Self {
        unary(self, f32::round, f64::round)
    }

    /// See [`f64::round_ties_even`].
    fn round_ties_even(self) -> Self {
        unary(self, f32::round_ties_even, f64::round_ties_even)
    }

    /// See [`f64::trunc`].
    fn trunc(self) -> Self {
        unary(self, f32::trunc, f64::trunc)
    }

    /// See [`f64::fract`].
    fn fract(self) -> Self {
        unary(self, f32::fract, f64::fract)
    }

    /// See [`f64::sqrt`].
    fn sqrt(self) -> Self {
        unary(self, f32::sqrt, f64::sqrt)
    }

    /// See [`f64::recip`].
    fn recip(self) -> Self {
        unary(self, f32::recip, f64::recip)
    }

    /// See [`f64::to_degrees`].
    fn to_degrees(self) -> Self {
        unary(self, f32::to_degrees, f64::to_degrees)
    }

    /// See [`f64::to_radians`].
    fn to_radians(self) -> Self {
        unary(self, f32::to_radians, f64::to_radians)
    }

    /// See [`f64::min`].
    fn min(self, other: Self) -> Self {
        binary(self, other, f32::min, f64::min)
    }

    /// See [`f64::max`].
    fn max(self, other: Self) -> Self {
        binary(self, other, f32::max, f64::max)
    }

    /// See [`f64::copysign`].
    fn copysign(self, other: Self) -> Self {
        binary(self, other, f32::copysign, f64::copysign)
    }

    /// See [`f64::div_euclid`].
    fn div_euclid(self, other: Self) -> Self {
        binary(self, other, f32::div_euclid, f64::div_euclid)
    }

    /// See [`f64::rem_euclid`].
    fn rem_euclid(self, other: Self) -> Self {
        binary(self, other, f32::rem_euclid, f64::rem_euclid)
    }

    /// See [`f64::clamp`].
    fn clamp(self, min: Self, max: Self) -> Self {
        ternary(self, min, max, f32::clamp, f64::clamp)
    }

    /// See [`f64::mul_add`].
    fn mul_add(self, a: Self, b: Self) -> Self {
        ternary(self, a, b, fma, fma)
    }

    /// See [`f64::powi`].
    fn powi(self, n: i32) -> Self {
        unary(self, |x| x.powi(n), |x| x.powi(n))
    }

    /// See [`exp`].
    fn exp(self) -> Self {
        exp(self)
    }

    /// See [`exp2`].
    fn exp2(self) -> Self {
        exp2(self)
    }

    /// See [`exp_m1`].
    fn exp_m1(self) -> Self {
        exp_m1(self)
    }

    /// See [`ln`].
    fn ln(self) -> Self {
        ln(self)
    }

    /// See [`log2`].
    fn log2(self) -> Self {
        log2(self)
    }

    /// See [`log10`].
    fn log10(self) -> Self {
        log10(self)
    }

    /// See [`ln_1p`].
    fn ln_1p(self) -> Self {
        ln_1p(self)
    }

    /// See [`sin`].
    fn sin(self) -> Self {
        sin(self)
    }

    /// See [`cos`].
    fn cos(self) -> Self {
        cos(self)
    }

    /// See [`tan`].
    fn tan(self) -> Self {
        tan(self)
    }

    /// See [`asin`].
    fn asin(self) -> Self {
        asin(self)
    }

    /// See [`acos`].
    fn acos(self) -> Self {
        acos(self)
    }

    /// See [`atan`].
    fn atan(self) -> Self {
        atan(self)
    }

    /// See [`sinh`].
    fn sinh(self) -> Self {
        sinh(self)
    }

    /// See [`cosh`].
    fn cosh(self) -> Self {
        cosh(self)
    }

    /// See [`tanh`].
    fn tanh(self) -> Self {
        tanh(self)
    }

    /// See [`asinh`].
    fn asinh(self) -> Self {
        asinh(self)
    }

    /// See [`acosh`].
    fn acosh(self) -> Self {
        acosh(self)
    }

    /// See [`atanh`].
    fn atanh(self) -> Self {
        atanh(self)
    }

    /// See [`cbrt`].
    fn cbrt(self) -> Self {
        cbrt(self)
    }

    /// See [`powf`].
    fn powf(self, y: Self) -> Self {
        powf(self, y)
    }

    /// See [`log`].
    fn log(self, base: Self) -> Self {
        log(self, base)
    }

    /// See [`atan2`].
    fn atan2(self, x: Self) -> Self {
        atan2(self, x)
    }

    /// See [`hypot`].
    fn hypot(self, y: Self) -> Self {
        hypot(self, y)
    }

    /// See [`sin_cos`].
    fn sin_cos(self) -> (Self, Self) {
        sin_cos(self)
    }
}

impl Float for f32 {
    const ZERO: f32 = 0.0;
    const ONE: f32 = 1.0;
    const EPSILON: f32 = f32::EPSILON;
    const MIN: f32 = f32::MIN;
    const MAX: f32 = f32::MAX;
    const MIN_POSITIVE: f32 = f32::MIN_POSITIVE;
    const INFINITY: f32 = f32::INFINITY;
    const NEG_INFINITY: f32 = f32::NEG_INFINITY;
    const NAN: f32 = f32::NAN;
    const PI: f32 = single::PI_HI;
    const TAU: f32 = 2.0 * single::PI_HI;
    const E: f32 = single::E;
    const SQRT_2: f32 = single::SQRT_2_HI;
    const LN_2: f32 = single::LN_2_HI;
    const LN_10: f32 = single::LN_10_HI;
    const MANTISSA_DIGITS: u32 = 24;
}

impl Float for f64 {
    const ZERO: f64 = 0.0;
    const ONE: f64 = 1.0;
    const EPSILON: f64 = f64::EPSILON;
    const MIN: f64 = f64::MIN;
    const MAX: f64 = f64::MAX;
    const MIN_POSITIVE: f64 = f64::MIN_POSITIVE;
    const INFINITY: f64 = f64::INFINITY;
    const NEG_INFINITY: f64 = f64::NEG_INFINITY;
    const NAN: f64 = f64::NAN;
    const PI: f64 = double::PI_HI;
    const TAU: f64 = 2.0 * double::PI_HI;
    const E: f64 = double::E;
    const SQRT_2: f64 = double::SQRT_2_HI;
    const LN_2: f64 = double::LN_2_HI;
    const LN_10: f64 = double::LN_10_HI;
    const MANTISSA_DIGITS: u32 = 53;
}
