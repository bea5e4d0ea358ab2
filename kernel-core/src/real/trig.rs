//! Sines, cosines and tangents, and their inverses.

use super::*;

/// Word `index` of the bits of `2 / pi` that start `shift` bits into a word.
#[inline]
fn window(index: u32, shift: u32) -> Bits {
    let first = *element(&TWO_OVER_PI, index as usize);
    let second = *element(&TWO_OVER_PI, index as usize + 1);
    (first << shift) | (second >> 1 >> (WIDTH - 1 - shift))
}

/// Payne and Hanek's reduction of `x`, of size [`NEAR_ANGLE`] or more: the nearest number of right
/// angles, modulo 4, and the two halves of what is left. Only three words of `2 / pi` matter,
/// because the earlier ones give whole turns.
#[inline(never)]
fn reduce_far(x: Real) -> (u32, Real, Real) {
    let a = abs(x);
    if !a.is_finite() {
        return (0, Real::NAN, Real::NAN);
    }
    let significand = (a.to_bits() & ((1 << FRACTION) - 1)) | (1 << FRACTION);
    let start = (top_word(a) >> TOP_FRACTION) + WIDTH - 2 - FRACTION - BIAS as u32;
    let (index, shift) = (start >> WIDTH.trailing_zeros(), start & (WIDTH - 1));
    let middle = window(index + 1, shift);
    let carried = mul_high(significand, window(index + 2, shift));
    let low = significand.wrapping_mul(middle).wrapping_add(carried);
    let high = significand.wrapping_mul(window(index, shift));
    let high = high.wrapping_add(mul_high(significand, middle) + (low < carried) as Bits);

    // The top two bits count right angles. Half a word converts to a float exactly.
    let quadrant = high.wrapping_add(SIGN >> 2) >> (WIDTH - 2);
    let high = high.wrapping_sub(quadrant << (WIDTH - 2));
    let (half, mask) = (WIDTH >> 1, Bits::MAX >> (WIDTH >> 1));
    let step = power_of_two(-(half as i32));
    let first = ((high >> (WIDTH - 32)) as i32 >> (32 - half)) as Real;
    let rest = sum(first, (high & mask) as u32 as Real * step)
        .plus((low >> half) as u32 as Real * (step * step))
        .plus((low & mask) as u32 as Real * (step * step * step));
    let r = rest.times_wide(Wide { hi: 2.0 * step * PI_HI, lo: 2.0 * step * PI_LO }).normalized();
    let quadrant = if x.is_sign_negative() { quadrant.wrapping_neg() } else { quadrant };
    (quadrant as u32, times_sign(r.hi, x), times_sign(r.lo, x))
}

/// The sine of some right angles plus a small angle, whose sine and cosine are given. Computing both
/// costs a GPU no more than choosing one's coefficients.
#[inline]
fn turn(right_angles: u32, sine: Real, cosine: Real) -> Real {
    add_to_top(if right_angles & 1 == 0 { sine } else { cosine }, (right_angles & 2) << 30)
}

/// `result`, but `x` if that is zero or subnormal: the reduction may flush it, and loses a zero's sign. No other
/// angle gives its steps a subnormal that matters.
#[inline]
fn unless_tiny(x: Real, result: Real) -> Real {
    if below(x, Real::MIN_POSITIVE) { x } else { result }
}

/// The nearest number of right angles, modulo 4, and the sine and the cosine of what is left.
#[inline]
fn reduce(x: Real) -> (u32, Real, Real) {
    let rounded = fma(x, 2.0 * FRAC_1_PI, ROUNDER);
    let k = rounded - ROUNDER;
    let rough = flushing_fma(k, -0.5 * PI_HI, x);
    let r = flushing_fma(k, -0.5 * PI_REST, flushing_fma(k, -0.5 * PI_LO, rough));
    let (quadrant, r, _) =
        if below(x, NEAR_ANGLE) { (low_bits(rounded), r, 0.0) } else { reduce_far(x) };
    let square = r * r;
    (quadrant, flushing_fma(polynomial(square, &SIN) * square, r, r), polynomial(square, &COS))
}

#[inline]
pub fn sin(x: Real) -> Real {
    let (quadrant, sine, cosine) = reduce(x);
    unless_tiny(x, turn(quadrant, sine, cosine))
}

#[inline]
pub fn cos(x: Real) -> Real {
    let (quadrant, sine, cosine) = reduce(x);
    turn(quadrant.wrapping_add(1), sine, cosine)
}

#[inline]
pub fn sin_cos(x: Real) -> (Real, Real) {
    let (quadrant, sine, cosine) = reduce(x);
    // A right angle more makes the cosine the sine, and the sine minus the cosine.
    (unless_tiny(x, turn(quadrant, sine, cosine)), turn(quadrant, cosine, -sine))
}

#[inline]
pub fn tan(x: Real) -> Real {
    let rounded = fma(x, 2.0 * FRAC_1_PI, ROUNDER);
    let k = rounded - ROUNDER;
    let rough = flushing_fma(k, -0.5 * PI_HI, x);
    let r = flushing_fma(k, -0.5 * PI_LO, rough);
    // The rounding error of `r` matters only where `r` is large, and only there is this its value.
    let rounding = flushing_fma(k, -0.5 * PI_LO, rough - r);
    let near = (low_bits(rounded), r, flushing_fma(rounding, abs(r), k * (-0.5 * PI_REST)));
    let (quadrant, r, lost) = if below(x, NEAR_ANGLE) { near } else { reduce_far(x) };

    let square = r * r;
    let t = ordered_sum(r, flushing_fma(polynomial(square, &TAN) * square, r, lost));
    let result = if quadrant & 1 == 0 {
        t.hi
    } else {
        let inverse = reciprocal(t.hi);
        let error = flushing_fma(inverse, t.lo, flushing_fma(inverse, t.hi, -1.0));
        flushing_fma(error, inverse, -inverse)
    };
    unless_tiny(x, result)
}

/// `sin(pi a)` for `a` that is not negative, after adding some right angles. A zero is positive.
#[inline]
fn sine_of_half_turns(a: Real, right_angles: u32) -> Real {
    let within_turn = fma(round_even(0.5 * a), -2.0, a);
    let rounded = fma(within_turn, 2.0, ROUNDER);
    let r = fma(rounded - ROUNDER, -0.5, within_turn);
    let quadrant = low_bits(rounded).wrapping_add(right_angles);
    let square = r * r;
    // Raised, so that the small term is not rounded as a subnormal when the sum is barely normal.
    let raised = 256.0 * r;
    let sine = fma(raised, PI_HI, raised * polynomial(square, &SINPI)) * (1.0 / 256.0);
    let result = turn(quadrant, sine, polynomial(square, &COSPI));
    if result == 0.0 { 0.0 } else { result }
}

#[inline]
pub fn sinpi(x: Real) -> Real {
    times_sign(sine_of_half_turns(abs(x), 0), x)
}

#[inline]
pub fn cospi(x: Real) -> Real {
    sine_of_half_turns(abs(x), 1)
}

/// The arcsine of `a` up to 1/2, or else half its arccosine. It is not normalized.
#[inline]
fn arcsine(a: Real) -> Wide {
    let (r, square) = if a > 0.5 {
        let square = fma(a, -0.5, 0.5);
        (sqrt(square), square)
    } else {
        (a, a * a)
    };
    Wide { hi: r, lo: polynomial(square, &ASIN) * square * r }
}

#[inline]
pub fn asin(x: Real) -> Real {
    let a = abs(x);
    let angle = arcsine(a);
    // Taken from 3/2, the leading part stays exact wherever the result is under 1.
    let far = fma(angle.hi, -2.0, 1.5) + fma(angle.lo, -2.0, 0.5 * PI_HI - 1.5 + 0.5 * PI_LO);
    times_sign(if a > 0.5 { far } else { angle.value() }, x)
}

#[inline]
pub fn acos(x: Real) -> Real {
    let angle = arcsine(abs(x)).value();
    let (right_angles, rest) = if x > 0.5 {
        (0.0, 2.0 * angle)
    } else if x < -0.5 {
        (2.0 * RIGHT_ANGLE_A, -2.0 * angle)
    } else {
        (RIGHT_ANGLE_A, -times_sign(angle, x))
    };
    flushing_fma(right_angles, RIGHT_ANGLE_B, rest)
}

/// For slopes up to 1.
#[inline]
fn arctangent(slope: Real) -> Real {
    let square = slope * slope;
    fma(polynomial(square, &ATAN) * square, slope, slope)
}

#[inline]
pub fn atan(x: Real) -> Real {
    let a = abs(x);
    let angle = arctangent(if a > 1.0 { reciprocal(min(a, 1e30)) } else { a });
    times_sign(if a > 1.0 { flushing_fma(RIGHT_ANGLE_A, RIGHT_ANGLE_B, -angle) } else { angle }, x)
}

#[inline]
pub fn atan2(y: Real, x: Real) -> Real {
    let (rise, run) = (abs(y), abs(x));
    let is_steep = rise > run;
    let slope = (if is_steep { run } else { rise }) / (if is_steep { rise } else { run });
    // Two zeros or two infinities have no quotient.
    let diagonal = if run == 0.0 { 0.0 } else { 1.0 };
    let angle = arctangent(if rise == run { diagonal } else { slope });
    let is_behind = (top_word(x) as i32) < 0;
    let axis = if is_behind { 2.0 * RIGHT_ANGLE_A } else { 0.0 };
    let axis = if is_steep { RIGHT_ANGLE_A } else { axis };
    let result = fma(axis, RIGHT_ANGLE_B, if is_steep != is_behind { -angle } else { angle });
    times_sign(result, y)
}
