//! Arithmetic with a chosen rounding direction.
//!
//! Each operation rounds to nearest, finds the sign of the exact error, and steps to the next float
//! if that was the wrong way. Operands are scaled to near 1 first, so that no error underflows.

use super::*;

/// `excess` has the sign of the true result less `nearest`, and is zero or NaN if they are equal.
#[inline]
pub fn redirect(nearest: Real, excess: Real, rounding: Rounding) -> Real {
    let is_negative = nearest.is_sign_negative();
    let (up, down) = match rounding {
        Rounding::Nearest => (false, false),
        Rounding::TowardZero => (is_negative, !is_negative),
        Rounding::Up => (true, false),
        Rounding::Down => (false, true),
    };
    // The bits count away from zero, and a result that underflowed has the true sign.
    let outward: Bits = if (excess < 0.0) == is_negative { 1 } else { Bits::MAX };
    let moves = (up & (excess > 0.0)) | (down & (excess < 0.0));
    if moves { Real::from_bits(nearest.to_bits().wrapping_add(outward)) } else { nearest }
}

/// An exact zero is negative when rounding down, unless both terms are positive.
#[inline]
fn sign_zero(result: Real, a: Real, b: Real, rounding: Rounding) -> Real {
    let is_cancelled = result.to_bits() == 0 && a.is_sign_negative() != b.is_sign_negative();
    if is_cancelled && matches!(rounding, Rounding::Down) { -0.0 } else { result }
}

#[inline]
pub fn add_rounded(a: Real, b: Real, rounding: Rounding) -> Real {
    let total = if abs(a) > abs(b) { ordered_sum(a, b) } else { ordered_sum(b, a) };
    sign_zero(redirect(total.hi, total.lo, rounding), a, b, rounding)
}

#[inline]
pub fn mul_rounded(a: Real, b: Real, rounding: Rounding) -> Real {
    let nearest = a * b;
    let ((a, a_exponent), (b, b_exponent)) = (frexp(a), frexp(b));
    redirect(nearest, fma(a, b, -ldexp(nearest, -a_exponent - b_exponent)), rounding)
}

#[inline]
pub fn div_rounded(a: Real, b: Real, rounding: Rounding) -> Real {
    let nearest = a / b;
    let ((a, a_exponent), (b, b_exponent)) = (frexp(a), frexp(b));
    let residual = fma(-ldexp(nearest, b_exponent - a_exponent), b, a);
    redirect(nearest, times_sign(residual, b), rounding)
}

#[inline]
pub fn sqrt_rounded(a: Real, rounding: Rounding) -> Real {
    let nearest = sqrt(a);
    let (root, exponent) = frexp(nearest);
    redirect(nearest, fma(-root, root, ldexp(a, -2 * exponent)), rounding)
}

/// A number with the sign of `a * b + c - nearest`.
#[inline(never)]
fn fma_excess(a: Real, b: Real, c: Real, nearest: Real) -> Real {
    if !is_ordinary(a) || !is_ordinary(b) || !c.is_finite() {
        return 0.0;
    }
    if nearest.is_infinite() {
        return -nearest;
    }
    let ((a, a_exponent), (b, b_exponent), (c, c_exponent)) = (frexp(a), frexp(b), frexp(c));
    let (exponent, reach) = (a_exponent + b_exponent, 2 * FRACTION as i32 + 8);
    if c != 0.0 && c_exponent - exponent > reach {
        return a * b;
    }
    // Of a term that is far below the product's last bit, only the sign matters.
    let c = ldexp(c, max(c_exponent - exponent, -reach));
    let exact = product(a, b);

    // Shewchuk's expansions: the parts never overlap, so the largest has the sign of the whole.
    let low = sum(c, exact.lo);
    let high = sum(low.hi, exact.hi);
    let first = sum(-ldexp(nearest, -exponent), low.lo);
    let second = sum(first.hi, high.lo);
    let third = sum(second.hi, high.hi);
    let lower = if second.lo != 0.0 { second.lo } else { first.lo };
    if third.hi != 0.0 { third.hi } else { lower }
}

#[inline]
pub fn fma_rounded(a: Real, b: Real, c: Real, rounding: Rounding) -> Real {
    let nearest = fma(a, b, c);
    let excess = fma_excess(a, b, c, nearest);
    let result = redirect(nearest, excess, rounding);
    if excess == 0.0 { sign_zero(result, times_sign(a, b), c, rounding) } else { result }
}

/// Converts a size and a sign.
#[inline]
pub fn from_integer(size: u64, is_negative: bool, rounding: Rounding) -> Real {
    let nearest = size as Real;
    let excess = if nearest >= 18446744073709551616.0 {
        -1.0
    } else {
        size.wrapping_sub(nearest as u64) as i64 as Real
    };
    let sign = if is_negative { -1.0 } else { 1.0 };
    redirect(sign * nearest, sign * excess, rounding)
}
