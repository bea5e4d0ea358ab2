//! The functions whose quickest form in `f32` is not that of `f64`.

use super::*;

/// The least argument whose exponential is infinite.
const EXP_OVERFLOW: f32 = 88.72284;
/// An argument whose exponential rounds to zero.
const EXP_UNDERFLOW: f32 = -104.0;

/// It has no branch, which would keep a GPU from starting a loop's next loads early.
#[inline]
pub fn exp(x: f32) -> f32 {
    let power = exp_power(max(x, EXP_UNDERFLOW));
    let normal = add_exponent(power.fraction, power.rounded);
    // Raised and then lowered by a product, so that a subnormal is rounded.
    let small = add_to_top(normal, 64 << TOP_FRACTION) * power_of_two(-64);
    let finite = if x < -64.0 { small } else { normal };
    if x < EXP_OVERFLOW { finite } else { x + f32::INFINITY }
}

#[inline]
pub fn ln(x: f32) -> f32 {
    let (k, f) = split_for_ln(x);
    // `f` is a multiple of 2^-24.
    flushing_fma(k, LN_2_HI, flushing_fma(polynomial(f, &LN_1P) * f, f, f))
}

#[inline]
pub fn tanh(x: f32) -> f32 {
    let a = abs(x);
    let square = a * a;
    let near = fma(polynomial(square, &TANH) * square, a, a);

    // The exponential's error fades as it grows, so a rough one serves.
    let capped = min(a, 10.0);
    let rounded = fma(capped, 2.0 * LOG2_E_HI, ROUNDER);
    let r = flushing_fma(rounded - ROUNDER, -0.5 * LN_2_HI, capped);
    let growth = add_exponent(polynomial(r, &EXP_TWICE), rounded);
    let far = fma(reciprocal(growth + 1.0), -2.0, 1.0);
    times_sign(if a >= 0.625 { far } else { near }, x)
}
