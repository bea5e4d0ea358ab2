//! The functions of C and CUDA that std lacks.

use super::*;

/// `10^x`.
pub fn exp10<T: Argument>(x: T) -> T {
    if fast_math() { fast::exp10(x) } else { unary(x, single::exp10, double::exp10) }
}

/// `1 / sqrt(x)`.
pub fn rsqrt<T: Argument>(x: T) -> T {
    if fast_math() { fast::rsqrt(x) } else { unary(x, single::rsqrt, double::rsqrt) }
}

/// `1 / cbrt(x)`.
pub fn rcbrt<T: Argument>(x: T) -> T {
    unary(x, single::rcbrt, double::rcbrt)
}

/// `sin(pi x)`, which is exact at each multiple of 1/2.
pub fn sinpi<T: Argument>(x: T) -> T {
    unary(x, single::sinpi, double::sinpi)
}

/// `cos(pi x)`, which is exact at each multiple of 1/2.
pub fn cospi<T: Argument>(x: T) -> T {
    unary(x, single::cospi, double::cospi)
}

/// The error function.
pub fn erf<T: Argument>(x: T) -> T {
    unary(x, single::erf, double::erf)
}

/// `1 - erf(x)`, which stays accurate for large `x`.
pub fn erfc<T: Argument>(x: T) -> T {
    unary(x, single::erfc, double::erfc)
}

/// `exp(x^2) erfc(x)`.
pub fn erfcx<T: Argument>(x: T) -> T {
    unary(x, single::erfcx, double::erfcx)
}

/// The inverse of [`erf`].
pub fn erfinv<T: Argument>(x: T) -> T {
    unary(x, single::erfinv, double::erfinv)
}

/// The inverse of [`erfc`].
pub fn erfcinv<T: Argument>(x: T) -> T {
    unary(x, single::erfcinv, double::erfcinv)
}

/// The standard normal distribution function.
pub fn normcdf<T: Argument>(x: T) -> T {
    unary(x, single::normcdf, double::normcdf)
}

/// The inverse of [`normcdf`].
pub fn normcdfinv<T: Argument>(x: T) -> T {
    unary(x, single::normcdfinv, double::normcdfinv)
}

/// The gamma function.
pub fn tgamma<T: Argument>(x: T) -> T {
    unary(x, single::tgamma, double::tgamma)
}

/// `ln(abs(tgamma(x)))`.
pub fn lgamma<T: Argument>(x: T) -> T {
    unary(x, single::lgamma, double::lgamma)
}

/// The Bessel function of the first kind and order 0.
pub fn j0<T: Argument>(x: T) -> T {
    unary(x, single::j0, double::j0)
}

/// The Bessel function of the first kind and order 1.
pub fn j1<T: Argument>(x: T) -> T {
    unary(x, single::j1, double::j1)
}

/// The Bessel function of the second kind and order 0.
pub fn y0<T: Argument>(x: T) -> T {
    unary(x, single::y0, double::y0)
}

/// The Bessel function of the second kind and order 1.
pub fn y1<T: Argument>(x: T) -> T {
    unary(x, single::y1, double::y1)
}

/// `floor(log2(abs(x)))`, exactly.
pub fn logb<T: Argument>(x: T) -> T {
    unary(x, single::logb, double::logb)
}

/// `x` clamped to `[0, 1]`. NaN gives 0.
pub fn saturate<T: Argument>(x: T) -> T {
    unary(x, single::saturate, double::saturate)
}

/// `x - y` if that is positive, or else 0.
pub fn fdim<T: Argument>(x: T, y: T) -> T {
    binary(x, y, single::fdim, double::fdim)
}

/// The Bessel function of the first kind and order `n`. Its time grows with `n`.
pub fn jn<T: Argument>(n: i32, x: T) -> T {
    unary(x, |x| single::jn(n, x), |x| double::jn(n, x))
}

/// The Bessel function of the second kind and order `n`. Its time grows with `n`.
pub fn yn<T: Argument>(n: i32, x: T) -> T {
    unary(x, |x| single::yn(n, x), |x| double::yn(n, x))
}

/// `x * 2^n`, rounded once.
pub fn ldexp<T: Argument>(x: T, n: i32) -> T {
    unary(x, |x| single::ldexp(x, n), |x| double::ldexp(x, n))
}

/// The same as [`ldexp`].
pub fn scalbn<T: Argument>(x: T, n: i32) -> T {
    ldexp(x, n)
}

/// [`logb`] as an integer: `i32::MIN` for zero and NaN, and `i32::MAX` for an infinity.
pub fn ilogb<T: Argument>(x: T) -> i32 {
    if T::__IS_DOUBLE { double::ilogb(x.__to_f64()) } else { single::ilogb(x.__to_f32()) }
}

/// The float next to `x` in the direction of `toward`.
pub fn nextafter<T: Float>(x: T, toward: T) -> T {
    if T::__IS_DOUBLE {
        return T::__from_f64(double::nextafter(x.__to_f64(), toward.__to_f64()));
    }
    let next = single::nextafter(x.__to_f32(), toward.__to_f32());
    narrow_rounded(next, if x < toward { Rounding::Up } else { Rounding::Down })
}

/// `x - n * y`, exactly, where `n` is the integer nearest to `x / y`, and even in a tie.
pub fn remainder<T: Argument>(x: T, y: T) -> T {
    remquo_pair(x, y).0
}

/// [`remainder`], and the sign and lowest three bits of its quotient.
pub fn remquo_pair<T: Argument>(x: T, y: T) -> (T, i32) {
    if T::__IS_DOUBLE {
        let (rest, quotient) = double::remquo(x.__to_f64(), y.__to_f64());
        (T::__from_f64(rest), quotient)
    } else {
        let (rest, quotient) = single::remquo(x.__to_f32(), y.__to_f32());
        (T::__from_f32(rest), quotient)
    }
}

/// [`remquo_pair`] in C's form.
pub fn remquo<T: Argument>(x: T, y: T, quotient: &mut i32) -> T {
    let pair = remquo_pair(x, y);
    *quotient = pair.1;
    pair.0
}

/// A fraction of size at least 1/2 and under 1, and the power of two that makes it `x`. Zeros,
/// infinities and NaN give themselves and 0.
pub fn frexp_pair<T: Argument>(x: T) -> (T, i32) {
    if T::__IS_DOUBLE {
        let (fraction, exponent) = double::frexp(x.__to_f64());
        (T::__from_f64(fraction), exponent)
    } else {
        let (fraction, exponent) = single::frexp(x.__to_f32());
        (T::__from_f32(fraction), exponent)
    }
}

/// [`frexp_pair`] in C's form.
pub fn frexp<T: Argument>(x: T, exponent: &mut i32) -> T {
    let pair = frexp_pair(x);
    *exponent = pair.1;
    pair.0
}

/// The fractional and whole parts, each with the sign of `x`.
pub fn modf_pair<T: Argument>(x: T) -> (T, T) {
    (unary(x, single::fraction, double::fraction), unary(x, trunc, trunc))
}

/// [`modf_pair`] in C's form.
pub fn modf<T: Argument>(x: T, whole: &mut T) -> T {
    let pair = modf_pair(x);
    *whole = pair.1;
    pair.0
}

/// [`sin_cos`] in C's form.
pub fn sincos<T: Argument>(x: T, sine: &mut T, cosine: &mut T) {
    (*sine, *cosine) = sin_cos(x);
}

/// [`sinpi`] and [`cospi`].
pub fn sincospi_pair<T: Argument>(x: T) -> (T, T) {
    (sinpi(x), cospi(x))
}

/// [`sincospi_pair`] in C's form.
pub fn sincospi<T: Argument>(x: T, sine: &mut T, cosine: &mut T) {
    *sine = sinpi(x);
    *cosine = cospi(x);
}
