//! Bessel functions of whole orders.
//!
//! Orders 0 and 1 take a series below 1/2, one of sixteen polynomials below 8, and Hankel's
//! asymptotic form beyond. The other orders come from them by recurrence.

use super::*;

/// For `a` from 1/2 to 8, which is cut into quarters of binades.
#[inline]
fn piecewise<const N: usize>(a: Real, centres: &[[Real; 2]], pieces: &[[Real; N]]) -> Real {
    let index = ((top_word(a) - top_word(0.5)) >> (TOP_FRACTION - 2)) as usize;
    let centre = element(centres, index);
    polynomial((a - *element(centre, 0)) - *element(centre, 1), element(pieces, index))
}

/// Both kinds, of order 0 or 1, for `a` from 8 up.
#[inline(never)]
fn hankel(a: Real, is_order_one: bool) -> (Real, Real) {
    if a == Real::INFINITY {
        return (0.0, 0.0);
    }
    let inverse = 1.0 / a;
    let square = inverse * inverse;
    let (sine, cosine) = sin_cos(a);
    // The last two are `sqrt(2)` times the cosine and sine of the phase.
    let (p, q, along, across) = if is_order_one {
        let (p, q) = (polynomial(square, &HANKEL_P1), polynomial(square, &HANKEL_Q1));
        (p, q, sine - cosine, -(sine + cosine))
    } else {
        let (p, q) = (polynomial(square, &HANKEL_P0), polynomial(square, &HANKEL_Q0));
        (p, q, sine + cosine, sine - cosine)
    };
    let (q, amplitude) = (q * inverse, FRAC_1_SQRT_PI / sqrt(a));
    (fma(p, along, -q * across) * amplitude, fma(p, across, q * along) * amplitude)
}

#[inline(never)]
pub fn j0(x: Real) -> Real {
    let a = abs(x);
    if a < 0.5 {
        polynomial(a * a, &J0_NEAR)
    } else if a < 8.0 {
        piecewise(a, &J0_CENTRES, &J0_PIECES)
    } else {
        hankel(a, false).0
    }
}

#[inline(never)]
pub fn j1(x: Real) -> Real {
    let a = abs(x);
    let result = if a < 0.5 {
        a * polynomial(a * a, &J1_NEAR)
    } else if a < 8.0 {
        piecewise(a, &J1_CENTRES, &J1_PIECES)
    } else {
        hankel(a, true).0
    };
    times_sign(result, x)
}

#[inline(never)]
pub fn y0(x: Real) -> Real {
    if x < 0.0 {
        Real::NAN
    } else if x < 0.5 {
        let singular = 2.0 * FRAC_1_PI * polynomial(x * x, &J0_NEAR);
        fma(ln(x), singular, polynomial(x * x, &Y0_NEAR))
    } else if x < 8.0 {
        piecewise(x, &Y0_CENTRES, &Y0_PIECES)
    } else {
        hankel(x, false).1
    }
}

#[inline(never)]
pub fn y1(x: Real) -> Real {
    if x < 0.0 {
        Real::NAN
    } else if x == 0.0 {
        Real::NEG_INFINITY
    } else if x < 0.5 {
        let singular = 2.0 * FRAC_1_PI * polynomial(x * x, &J1_NEAR);
        fma(x, fma(ln(x), singular, polynomial(x * x, &Y1_NEAR)), -2.0 * FRAC_1_PI / x)
    } else if x < 8.0 {
        piecewise(x, &Y1_CENTRES, &Y1_PIECES)
    } else {
        hankel(x, true).1
    }
}

/// Order `n`, from orders 0 and 1. It is stable for the second kind, and for the first up to `a`.
#[inline]
fn upwards(n: u32, a: Real, zeroth: Real, first: Real) -> Real {
    let (mut previous, mut current, mut k) = (zeroth, first, 1);
    while k < n && current.is_finite() {
        let next = fma(2.0 * k as Real / a, current, -previous);
        previous = current;
        current = next;
        k += 1;
    }
    if n == 0 { zeroth } else { current }
}

#[inline(never)]
pub fn jn(n: i32, x: Real) -> Real {
    let (order, a) = (n.unsigned_abs(), abs(x));
    let stable = order.min(a as u32);
    let mut result = upwards(stable, a, j0(a), j1(a));
    if stable < order {
        // The ratio of each order to the one before is a continued fraction, which forgets where it
        // was started. Order `stable` has no zero as low as `a`, so it is safe to scale.
        let mut k = order + 16 + (12.0 * cbrt(order as Real)) as u32;
        let mut ratio = 0.0;
        while k > stable && result != 0.0 {
            ratio = a / fma(-a, ratio, 2.0 * k as Real);
            if k <= order {
                result *= ratio;
            }
            k -= 1;
        }
    }
    if order & 1 == 1 && (n < 0) != x.is_sign_negative() { -result } else { result }
}

#[inline(never)]
pub fn yn(n: i32, x: Real) -> Real {
    let result = upwards(n.unsigned_abs(), x, y0(x), y1(x));
    if n < 0 && n & 1 == 1 { -result } else { result }
}
