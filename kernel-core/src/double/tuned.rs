//! The functions whose quickest form in `f64` is not that of `f32`.

use super::*;

#[inline]
pub fn exp(x: f64) -> f64 {
    exp_power(x).value()
}

#[inline]
pub fn ln(x: f64) -> f64 {
    let (k, f) = split_for_ln(x);
    let result = add_multiple(ln_near_one(f), k, LN_2_HI, LN_2_LO).value();
    if below(k, 4096.0) { result } else { k }
}

#[inline]
pub fn tanh(x: f64) -> f64 {
    let a = abs(x);
    let growth = exp_m1_wide(a + a);
    let result = growth.over(growth.plus(2.0)).value();
    let result = if below(x, 20.0) { result } else { 1.0 };
    if x.is_nan() { x } else { times_sign(result, x) }
}
