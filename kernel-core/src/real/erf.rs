//! The error function, its kin and their inverses.

use super::*;

#[inline]
pub fn erf(x: Real) -> Real {
    let a = abs(x);
    let near = fma(polynomial(a * a, &ERF_NEAR), a, a);
    let root = polynomial(min(a, ERF_LIMIT) - 1.0, &ERF_FAR);
    let square = root * root;
    let result = if a >= 1.0 { fma(-square, square, 1.0) } else { near };
    times_sign(result, x)
}

/// Past this, `erfcx(a)` is `1 / (a sqrt(pi))`.
const ASYMPTOTIC: Real = 1073741824.0;

/// `erfcx(a)`, for `a` from 0 to [`ASYMPTOTIC`].
#[inline]
fn erfcx_wide(a: Real) -> Wide {
    let inverse = reciprocal(a + ERFCX_PIVOT);
    let q = (a - ERFCX_PIVOT) * inverse;
    let q = fma(fma(q, -a, fma(q + 1.0, -ERFCX_PIVOT, a)), inverse, q);
    ordered_sum(1.0, polynomial(q, &ERFCX)).over(sum(1.0, a + a))
}

/// Past this, `erfc` has underflowed to zero.
const ERFC_LIMIT: Real = if IS_DOUBLE { 28.0 } else { 11.0 };

/// `e^exponent * scaled`, for an exponent down to `-ERFC_LIMIT^2`. It is formed well above the
/// subnormals, so that only the last product can round into them.
#[inline]
fn gaussian_times(exponent: Wide, scaled: Wide) -> Real {
    let power = exp_wide(exponent);
    let fraction = fma(power.fraction, scaled.hi, power.fraction * scaled.lo);
    let raised = add_exponent(fraction, power.rounded);
    add_to_top(raised, (BIAS as u32 >> 1) << TOP_FRACTION) * power_of_two(-(BIAS >> 1))
}

#[inline]
pub fn erfc(x: Real) -> Real {
    let a = min(abs(x), ERFC_LIMIT);
    let tail = gaussian_times(product(a, -a), erfcx_wide(a));
    let result = if x < 0.0 { 2.0 - tail } else { tail };
    if x.is_nan() { x } else { result }
}

/// It is often the bulk of a kernel's work, so it has a shorter and rougher path than [`erfc`].
#[inline]
pub fn normcdf(x: Real) -> Real {
    let a = min(abs(x), NORMCDF_LIMIT);
    let inverse = reciprocal(a + 4.0);
    let lost = inverse * flushing_fma(-a, inverse, fma(inverse, -4.0, 1.0));
    let scaled = polynomial(flushing_fma(lost, -8.0, fma(inverse, -8.0, 1.0)), &NORMCDF);
    let tail = gaussian_times(product(a, -0.5 * a), Wide { hi: inverse, lo: lost }.times(scaled));
    let result = if x > 0.0 { 1.0 - tail } else { tail };
    if x.is_nan() { x } else { result }
}

#[inline]
pub fn erfcx(x: Real) -> Real {
    let a = abs(x);
    let positive = if a < ASYMPTOTIC { erfcx_wide(a).value() } else { FRAC_1_SQRT_PI / a };
    if x < 0.0 { fma(exp_wide(product(a, a)).value(), 2.0, -positive) } else { positive }
}

/// `erfcinv(y)`, for `y` under a hundredth.
#[inline(never)]
fn inverse_tail(y: Real) -> Real {
    if y.to_bits() << 1 == 0 {
        return Real::INFINITY;
    }
    let t = ln_wide(y).negated();
    let root = sqrt(t.hi);
    let lost = (fma(-root, root, t.hi) + t.lo) / (root + root);
    root + fma(root, polynomial(ln(t.hi) - 2.0, &ERFINV_TAIL), lost)
}

/// `erfinv(a)`, given `1 - a` and `1 - a^2` as accurately as the caller knows them.
#[inline]
fn inverse_erf(a: Real, complement: Real, square_complement: Real) -> Real {
    let w = -ln(square_complement);
    if w < 4.0 { fma(polynomial(w, &ERFINV_CENTRE), a, a) } else { inverse_tail(complement) }
}

#[inline]
pub fn erfinv(x: Real) -> Real {
    let a = abs(x);
    times_sign(inverse_erf(a, 1.0 - a, fma(a, -a, 1.0)), x)
}

#[inline]
pub fn erfcinv(y: Real) -> Real {
    let x = 1.0 - y;
    let nearer = if y > 1.0 { 2.0 - y } else { y };
    times_sign(inverse_erf(abs(x), nearer, fma(nearer, -nearer, nearer + nearer)), x)
}

#[inline]
pub fn normcdfinv(p: Real) -> Real {
    let x = erfcinv(p + p);
    let result = fma(x, -SQRT_2_HI, x * -SQRT_2_LO);
    if is_ordinary(x) { result } else { 0.0 - x }
}
