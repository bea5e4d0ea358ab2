//! Cube roots, reciprocal roots and `hypot`.

use super::*;

const THIRD: Real = 1.0 / 3.0;
/// Below this, a residual could be subnormal. It is `2^-96`.
const TINY: Real = 1.0 / 79228162514264337593543950336.0;

#[inline]
fn is_moderate(x: Real) -> bool {
    (top_word(x) << 1).wrapping_sub(top_word(TINY) << 1)
        < (top_word(Real::INFINITY) - top_word(TINY)) << 1
}

/// `|x|^(-1/3)` to well over half the precision, for a moderate `x`.
#[inline]
fn rough_rcbrt(x: Real) -> Real {
    let a = abs(x);
    let y = add_to_top(0.0, RCBRT_GUESS.wrapping_sub(mul_high(top_word(x) << 1, 0x2aaa_aaab)));
    let error = flushing_fma(-(a * y), y * y, 1.0);
    let y = flushing_fma(y * error, polynomial(error, &RCBRT), y);
    if IS_DOUBLE { flushing_fma(y * THIRD, flushing_fma(-(a * y), y * y, 1.0), y) } else { y }
}

/// A number of moderate size, and the cube root of the factor by which `a` is larger. If `a` is
/// zero or not finite, they are 1 and `a`.
#[inline]
fn split_for_cbrt(a: Real) -> (Real, Real) {
    if !is_ordinary(a) {
        return (1.0, a);
    }
    let (fraction, exponent) = frexp(a);
    let third = (exponent * 0x5556) >> 16;
    (fraction * power_of_two(exponent - 3 * third), power_of_two(third))
}

#[inline]
fn moderate_cbrt(x: Real) -> Real {
    let y = rough_rcbrt(x);
    let square = y * y;
    let root = x * square;
    flushing_fma(flushing_fma(-(root * root), root, x), square * THIRD, root)
}

#[inline(never)]
fn unusual_cbrt(x: Real) -> Real {
    let (moderate, scale) = split_for_cbrt(x);
    moderate_cbrt(moderate) * scale
}

#[inline]
pub fn cbrt(x: Real) -> Real {
    let quick = moderate_cbrt(x);
    if is_moderate(x) { quick } else { unusual_cbrt(x) }
}

#[inline]
pub fn rcbrt(x: Real) -> Real {
    let (x, scale) = if is_moderate(x) {
        (x, 1.0)
    } else {
        let (moderate, scale) = split_for_cbrt(x);
        (moderate, 1.0 / scale)
    };
    let y = times_sign(rough_rcbrt(x), x);
    let nearly_one = product(x, y).times(y).times(y);
    flushing_fma((1.0 - nearly_one.hi) - nearly_one.lo, y * THIRD, y) * scale
}

#[inline]
pub fn rsqrt(x: Real) -> Real {
    let y = 1.0 / sqrt(x);
    if IS_DOUBLE && is_ordinary(x) {
        let root = product(x, y);
        fma(fma(-root.lo, y, fma(-root.hi, y, 1.0)), 0.5 * y, y)
    } else {
        y
    }
}

#[inline]
pub fn hypot(x: Real, y: Real) -> Real {
    let (a, b) = (abs(x), abs(y));
    let (long, short) = if a > b { (a, b) } else { (b, a) };
    // Both are scaled to near 1, so that no square overflows or underflows.
    let exponent = (top_word(long) >> TOP_FRACTION) as i32 - BIAS;
    let exponent = min(max(exponent, 1 - BIAS), BIAS - 1);
    let (long, short) = (long * power_of_two(-exponent), short * power_of_two(-exponent));
    let result = sqrt(fma(long, long, short * short)) * power_of_two(exponent);
    if (a == Real::INFINITY) | (b == Real::INFINITY) { Real::INFINITY } else { result }
}
