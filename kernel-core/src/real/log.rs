//! Logarithms, powers and inverse hyperbolic functions.
//!
//! Each writes `x` as `2^k (1 + f)`, with `1 + f` within a factor of `sqrt(2)` of 1. Then
//! `ln(1 + f)` is `2 atanh(u / 2)`, an odd series in `u = f / (1 + f / 2)`.

use super::*;

/// `k` and `f`, for a positive normal number.
#[inline]
fn split_normal(x: Real) -> (Real, Real) {
    let k = top_word(x).wrapping_sub(top_word(0.5 * SQRT_2_HI)) as i32 >> TOP_FRACTION;
    (k as Real, add_to_top(x, (-k << TOP_FRACTION) as u32) - 1.0)
}

#[inline(never)]
fn split_unusual(x: Real) -> (Real, Real) {
    if x.to_bits() << 1 == 0 {
        (Real::NEG_INFINITY, 0.0)
    } else if x.to_bits() < Real::MIN_POSITIVE.to_bits() {
        let (k, f) = split_normal(x.to_bits() as Real);
        (k - (BIAS - 1 + FRACTION as i32) as Real, f)
    } else {
        (if x > 0.0 { x } else { Real::NAN }, 0.0)
    }
}

/// `k` and `f`. Where the logarithm is not finite, it is given as `k`.
#[inline]
pub fn split_for_ln(x: Real) -> (Real, Real) {
    let quick = split_normal(x);
    if between(x, Real::MIN_POSITIVE, Real::INFINITY) { quick } else { split_unusual(x) }
}

/// `u`. Its low half can be subnormal only where it is lost beside the high one.
#[inline]
fn series_argument(f: Real) -> Wide {
    let half = 0.5 * f;
    let inverse = reciprocal(half + 1.0);
    let hi = f * inverse;
    Wide { hi, lo: flushing_fma(-hi, half, f - hi) * inverse }
}

/// `ln(1 + f)`, with a few bits to spare. It is not normalized.
#[inline]
pub fn ln_near_one(f: Real) -> Wide {
    let u = series_argument(f);
    let square = u.hi * u.hi;
    Wide { hi: u.hi, lo: flushing_fma(polynomial(square, &LN_ODD) * square, u.hi, u.lo) }
}

/// `x + k * (hi + lo)`, for a whole `k` and `|x|` up to about half of `hi`.
#[inline]
pub fn add_multiple(x: Wide, k: Real, hi: Real, lo: Real) -> Wide {
    let high = fma(k, hi, x.hi);
    Wide { hi: high, lo: fma(k, lo, x.lo + (fma(k, hi, -high) + x.hi)) }
}

/// `ln(x)`, normalized, with enough bits to be multiplied by any exponent that does not overflow.
/// Where the logarithm is not finite, it is NaN.
#[inline]
pub fn ln_wide(x: Real) -> Wide {
    ln_wide_of_parts(split_for_ln(x))
}

#[inline]
fn ln_wide_of_parts((k, f): (Real, Real)) -> Wide {
    let u = series_argument(f);
    let square = product(u.hi, u.hi);
    let cube = square.times(u.hi);
    let hi = flushing_fma(cube.hi, TWELFTH_HI, u.hi);
    let lo = flushing_fma(cube.lo, TWELFTH_HI, flushing_fma(cube.hi, TWELFTH_HI, u.hi - hi));
    let lo = flushing_fma(u.lo, flushing_fma(square.hi, 0.25, 1.0), lo);
    let lo = flushing_fma(
        cube.hi,
        flushing_fma(square.hi, polynomial(square.hi, &LN_FINE), TWELFTH_LO),
        lo,
    );
    add_multiple(Wide { hi, lo }, k, LN_2_HI, LN_2_LO).normalized()
}

/// The logarithm in the base whose logarithms of e and 2 are given.
#[inline]
fn log_in_base(x: Real, of_e: Wide, of_two: Wide) -> Real {
    let (k, f) = split_for_ln(x);
    let result = add_multiple(ln_near_one(f).times_wide(of_e), k, of_two.hi, of_two.lo).value();
    if below(k, 4096.0) { result } else { k }
}

#[inline]
pub fn log2(x: Real) -> Real {
    log_in_base(x, Wide { hi: LOG2_E_HI, lo: LOG2_E_LO }, Wide::of(1.0))
}

#[inline]
pub fn log10(x: Real) -> Real {
    let of_two = Wide { hi: LOG10_2_HI, lo: LOG10_2_LO };
    log_in_base(x, Wide { hi: LOG10_E_HI, lo: LOG10_E_LO }, of_two)
}

#[inline]
pub fn log(x: Real, base: Real) -> Real {
    ln(x) / ln(base)
}

#[inline]
pub fn ln_1p(x: Real) -> Real {
    let whole = sum(1.0, x);
    let (k, f) = split_for_ln(whole.hi);
    let near = ln_near_one(if k == 0.0 { x } else { f });
    let lost = if k == 0.0 { 0.0 } else { whole.lo * reciprocal(min(whole.hi, 1e30)) };
    let result = add_multiple(Wide { hi: near.hi, lo: near.lo + lost }, k, LN_2_HI, LN_2_LO);
    if below(k, 4096.0) { result.value().copysign(x) } else { k }
}

#[inline]
pub fn powf(x: Real, y: Real) -> Real {
    let power = exp_wide(ln_wide_of_parts(split_normal(x)).times(y));
    let quick = add_exponent(power.fraction, power.rounded);
    let is_usual = power.is_normal() & between(x, Real::MIN_POSITIVE, Real::INFINITY);
    if is_usual { quick } else { unusual_power(x, y) }
}

#[inline(never)]
fn unusual_power(x: Real, y: Real) -> Real {
    let a = abs(x);
    if y == 0.0 || x == 1.0 || (a == 1.0 && y.is_infinite()) {
        return 1.0;
    }
    let is_whole = trunc(y) == y;
    if x.is_nan() || y.is_nan() || (is_ordinary(x) && x.is_sign_negative() && !is_whole) {
        return Real::NAN;
    }
    let size = if is_ordinary(x) {
        let power = exp_wide(ln_wide(a).times(y));
        extreme_power(power.fraction, power.rounded)
    } else if (a == 0.0) == (y < 0.0) {
        Real::INFINITY
    } else {
        0.0
    };
    if is_whole && trunc(0.5 * y) != 0.5 * y { times_sign(size, x) } else { size }
}

/// Past this, `sqrt(x^2 ± 1)` rounds to `x`.
const LARGE: Real = 1073741824.0;

#[inline]
pub fn asinh(x: Real) -> Real {
    let a = abs(x);
    let is_large = a > LARGE;
    let excess = fma(a, a / (1.0 + sqrt(fma(a, a, 1.0))), a);
    let result = ln_1p(if is_large { a - 1.0 } else { excess });
    times_sign(if is_large { result + LN_2_HI } else { result }, x)
}

#[inline]
pub fn acosh(x: Real) -> Real {
    let t = x - 1.0;
    let is_large = x > LARGE;
    let result = ln_1p(if is_large { t } else { t + sqrt(fma(t, t, t + t)) });
    let result = if is_large { result + LN_2_HI } else { result };
    if x < 1.0 { Real::NAN } else { result }
}

#[inline]
pub fn atanh(x: Real) -> Real {
    let a = abs(x);
    let ratio = Wide::of(a + a).over(ordered_sum(1.0, -a)).value();
    let edge = if a == 1.0 { Real::INFINITY } else { Real::NAN };
    times_sign(if a < 1.0 { 0.5 * ln_1p(ratio) } else { edge }, x)
}
