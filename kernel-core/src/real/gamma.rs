//! The gamma function and its logarithm.

use super::*;

/// `gamma(x)`, normalized, by recurrence from near 1. `x` is neither a pole nor tiny nor large.
#[inline(never)]
fn gamma_by_steps(x: Real) -> (Real, Real) {
    // Near its minimum the logarithm is small, and one step would cancel most of it.
    let z = x - if x > 1.0 && x < 1.625 { 1.0 } else { round_even(x) };
    let slope = ordered_sum(EULER_HI, z * polynomial(z, &RGAMMA));
    let slope = Wide { hi: slope.hi, lo: slope.lo + EULER_LO };
    let inverse = slope.times(z).plus(1.0).normalized();

    let is_above = x > z;
    let (mut factor, last) = if is_above { (z + 1.0, x - 1.0) } else { (x, z) };
    let mut steps = Wide::of(1.0);
    while factor <= last {
        steps = steps.times(factor);
        factor += 1.0;
    }
    let result = if is_above {
        steps.over(inverse)
    } else {
        Wide::of(1.0).over(steps.times_wide(inverse).normalized())
    };
    let result = result.normalized();
    (result.hi, result.lo)
}

/// `lgamma(a)`, normalized, for `a` from 8 up to where it overflows.
#[inline(never)]
fn stirling(a: Real) -> (Real, Real) {
    let inverse = 1.0 / a;
    let series = fma(inverse, polynomial(inverse * inverse, &STIRLING), LN_SQRT_TAU_LO);
    let main = ln_wide(a).plus(-1.0).times_wide(ordered_sum(a, -0.5));
    let result = main.plus(LN_SQRT_TAU_HI - 0.5).plus(series).normalized();
    (result.hi, result.lo)
}

/// Below this, `gamma(x)` rounds to `1 / x`.
const NEAR_POLE: Real = Real::EPSILON / 64.0;

#[inline(never)]
pub fn tgamma(x: Real) -> Real {
    let a = abs(x);
    if a < NEAR_POLE {
        return 1.0 / x;
    }
    if x.is_nan() || (x < 0.0 && trunc(x) == x) {
        return Real::NAN;
    }
    // The recurrence makes each factorial exact that can be.
    if a < 24.0 {
        return gamma_by_steps(x).0;
    }
    let (hi, lo) = stirling(min(a, 256.0));
    let logarithm = Wide { hi, lo };
    if x > 0.0 {
        return exp_wide(logarithm).value();
    }
    let sine = sinpi(x);
    let reflection = Wide { hi: PI_HI, lo: PI_LO }.over(product(a, abs(sine)));
    times_sign(exp_wide(logarithm.negated()).times(reflection), sine)
}

#[inline(never)]
pub fn lgamma(x: Real) -> Real {
    let a = abs(x);
    if a < NEAR_POLE {
        return -ln(a);
    }
    if !x.is_finite() || (x < 0.0 && trunc(x) == x) {
        return a + Real::INFINITY;
    }
    if x > -24.0 && x < 8.0 {
        let (hi, lo) = gamma_by_steps(x);
        return ln_wide(abs(hi)).plus(lo / hi).value();
    }
    let (hi, lo) = stirling(a);
    if x > 0.0 {
        return if hi.is_nan() { Real::INFINITY } else { hi };
    }
    (ln(PI_HI / abs(a * sinpi(a))) - lo) - hi
}
