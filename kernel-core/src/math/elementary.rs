//! The functions that std has as methods.

use super::*;

/// `e^x`.
pub fn exp<T: Argument>(x: T) -> T {
    if fast_math() { fast::exp(x) } else { unary(x, single::exp, double::exp) }
}

/// `2^x`.
pub fn exp2<T: Argument>(x: T) -> T {
    if fast_math() { fast::exp2(x) } else { unary(x, single::exp2, double::exp2) }
}

/// `e^x - 1`, which stays accurate near zero.
pub fn exp_m1<T: Argument>(x: T) -> T {
    unary(x, single::exp_m1, double::exp_m1)
}

/// The natural logarithm.
pub fn ln<T: Argument>(x: T) -> T {
    if fast_math() { fast::ln(x) } else { unary(x, single::ln, double::ln) }
}

/// The base-2 logarithm.
pub fn log2<T: Argument>(x: T) -> T {
    if fast_math() { fast::log2(x) } else { unary(x, single::log2, double::log2) }
}

/// The base-10 logarithm.
pub fn log10<T: Argument>(x: T) -> T {
    if fast_math() { fast::log10(x) } else { unary(x, single::log10, double::log10) }
}

/// `ln(1 + x)`, which stays accurate near zero.
pub fn ln_1p<T: Argument>(x: T) -> T {
    unary(x, single::ln_1p, double::ln_1p)
}

/// The sine of an angle in radians.
pub fn sin<T: Argument>(x: T) -> T {
    if fast_math() { fast::sin(x) } else { unary(x, single::sin, double::sin) }
}

/// The cosine of an angle in radians.
pub fn cos<T: Argument>(x: T) -> T {
    if fast_math() { fast::cos(x) } else { unary(x, single::cos, double::cos) }
}

/// The tangent of an angle in radians.
pub fn tan<T: Argument>(x: T) -> T {
    if fast_math() { fast::tan(x) } else { unary(x, single::tan, double::tan) }
}

/// The arcsine, from `-pi / 2` to `pi / 2`.
pub fn asin<T: Argument>(x: T) -> T {
    unary(x, single::asin, double::asin)
}

/// The arccosine, from 0 to `pi`.
pub fn acos<T: Argument>(x: T) -> T {
    unary(x, single::acos, double::acos)
}

/// The arctangent, from `-pi / 2` to `pi / 2`.
pub fn atan<T: Argument>(x: T) -> T {
    unary(x, single::atan, double::atan)
}

/// The hyperbolic sine.
pub fn sinh<T: Argument>(x: T) -> T {
    unary(x, single::sinh, double::sinh)
}

/// The hyperbolic cosine.
pub fn cosh<T: Argument>(x: T) -> T {
    unary(x, single::cosh, double::cosh)
}

/// The hyperbolic tangent.
pub fn tanh<T: Argument>(x: T) -> T {
    if fast_math() { fast::tanh(x) } else { unary(x, single::tanh, double::tanh) }
}

/// The inverse hyperbolic sine.
pub fn asinh<T: Argument>(x: T) -> T {
    unary(x, single::asinh, double::asinh)
}

/// The inverse hyperbolic cosine.
pub fn acosh<T: Argument>(x: T) -> T {
    unary(x, single::acosh, double::acosh)
}

/// The inverse hyperbolic tangent.
pub fn atanh<T: Argument>(x: T) -> T {
    unary(x, single::atanh, double::atanh)
}

/// The cube root.
pub fn cbrt<T: Argument>(x: T) -> T {
    unary(x, single::cbrt, double::cbrt)
}

/// `x^y`.
pub fn powf<T: Argument>(x: T, y: T) -> T {
    if fast_math() { fast::powf(x, y) } else { binary(x, y, single::powf, double::powf) }
}

/// `ln(x) / ln(base)`.
pub fn log<T: Argument>(x: T, base: T) -> T {
    binary(x, base, single::log, double::log)
}

/// The angle of the point `(x, y)`, from `-pi` to `pi`.
pub fn atan2<T: Argument>(y: T, x: T) -> T {
    binary(y, x, single::atan2, double::atan2)
}

/// `sqrt(x^2 + y^2)`, with no overflow or underflow on the way.
pub fn hypot<T: Argument>(x: T, y: T) -> T {
    binary(x, y, single::hypot, double::hypot)
}

/// The sine and the cosine.
pub fn sin_cos<T: Argument>(x: T) -> (T, T) {
    if fast_math() {
        fast::sin_cos(x)
    } else if T::__IS_DOUBLE {
        let (sine, cosine) = double::sin_cos(x.__to_f64());
        (T::__from_f64(sine), T::__from_f64(cosine))
    } else {
        let (sine, cosine) = single::sin_cos(x.__to_f32());
        (T::__from_f32(sine), T::__from_f32(cosine))
    }
}
