//! Exponentials and hyperbolic functions.
//!
//! Each writes `e^x` as `2^k e^r`, with `|r|` at most `ln(2) / 2`.

use super::*;

/// `fraction * 2^k`, where `rounded` is `k + ROUNDER`.
#[derive(Clone, Copy)]
pub struct Power {
    pub fraction: Real,
    pub rounded: Real,
}

impl Power {
    /// Whether [`add_exponent`] can apply `k` to a fraction between 1/2 and 2.
    #[inline]
    pub fn is_normal(self) -> bool {
        below(self.rounded - ROUNDER, (BIAS - 1) as Real)
    }

    #[inline]
    pub fn value(self) -> Real {
        let quick = add_exponent(self.fraction, self.rounded);
        if self.is_normal() { quick } else { extreme_power(self.fraction, self.rounded) }
    }

    /// The value of a product, for a positive factor that is not extreme.
    #[inline]
    pub fn times(self, factor: Wide) -> Real {
        extreme_power(fma(self.fraction, factor.hi, self.fraction * factor.lo), self.rounded)
    }
}

/// A [`Power`]'s value, which may overflow or underflow. Far out of range the fraction is ignored.
#[inline(never)]
pub fn extreme_power(fraction: Real, rounded: Real) -> Real {
    let k = rounded - ROUNDER;
    if below(k, (2 * BIAS - 4) as Real) {
        let k = low_bits(rounded).wrapping_sub(low_bits(ROUNDER)) as i32;
        fraction * power_of_two(k >> 1) * power_of_two(k - (k >> 1))
    } else if k < 0.0 {
        0.0
    } else {
        k + Real::INFINITY
    }
}

#[inline]
pub fn exp_power(x: Real) -> Power {
    let rounded = fma(x, LOG2_E_HI, ROUNDER);
    let k = rounded - ROUNDER;
    // Only a subnormal `x` makes one of these subnormal, and the polynomial is then 1.
    let r = flushing_fma(k, -LN_2_LO, flushing_fma(k, -LN_2_HI, x));
    Power { fraction: polynomial(r, &EXP), rounded }
}

#[inline]
pub fn exp_wide(x: Wide) -> Power {
    let rounded = fma(x.hi, LOG2_E_HI, ROUNDER);
    let k = rounded - ROUNDER;
    let r = flushing_fma(k, -LN_2_HI, x.hi) + fma(k, -LN_2_LO, x.lo);
    Power { fraction: polynomial(r, &EXP), rounded }
}

#[inline]
pub fn exp2(x: Real) -> Real {
    let rounded = x + ROUNDER;
    Power { fraction: polynomial(x - (rounded - ROUNDER), &EXP2), rounded }.value()
}

#[inline]
pub fn exp10(x: Real) -> Real {
    exp_wide(Wide { hi: LN_10_HI, lo: LN_10_LO }.times(x)).value()
}

/// Past this, 1 is lost beside `e^x` even in a [`Wide`].
const DOMINANT: Real = 64.0;

/// `e^x - 1`, normalized, for `|x|` under [`DOMINANT`].
#[inline]
pub fn exp_m1_wide(x: Real) -> Wide {
    let rounded = fma(x, LOG2_E_HI, ROUNDER);
    let k = rounded - ROUNDER;
    let rough = fma(k, -LN_2_HI, x);
    let r = fma(k, -LN_2_LO, rough);
    let lost = fma(k, -LN_2_LO, rough - r);
    let tail = fma(r, fma(r, polynomial(r, &EXP_M1), lost), lost);

    let scale = add_exponent(1.0, rounded);
    let whole = ordered_sum(scale, -1.0);
    let hi = fma(scale, r, whole.hi);
    ordered_sum(hi, fma(scale, tail, fma(scale, r, whole.hi - hi) + whole.lo))
}

#[inline(never)]
fn half_exp(x: Real) -> Real {
    let power = exp_power(x);
    extreme_power(0.5 * power.fraction, power.rounded)
}

#[inline]
pub fn exp_m1(x: Real) -> Real {
    if below(x, DOMINANT) { exp_m1_wide(x).hi.copysign(x) } else { exp(x) - 1.0 }
}

#[inline]
pub fn sinh(x: Real) -> Real {
    let a = abs(x);
    let result = if below(a, DOMINANT) {
        let growth = exp_m1_wide(a);
        0.5 * growth.plus_wide(growth.over(growth.plus(1.0))).value()
    } else {
        half_exp(a)
    };
    times_sign(result, x)
}

#[inline]
pub fn cosh(x: Real) -> Real {
    let a = abs(x);
    if below(a, DOMINANT) {
        let growth = exp_m1_wide(a).plus(1.0);
        0.5 * growth.plus_wide(Wide::of(1.0).over(growth)).value()
    } else {
        half_exp(a)
    }
}
