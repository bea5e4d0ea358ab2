//! Functions that take floats apart, and whose results are exact or correctly rounded.

use super::*;

#[inline]
pub fn frexp(x: Real) -> (Real, i32) {
    let size = x.to_bits() & !SIGN;
    // A subnormal's bits convert exactly, even on a device that would flush it.
    let (normal, offset) = if size < Real::MIN_POSITIVE.to_bits() {
        ((size as Real).to_bits(), 2 * BIAS - 2 + FRACTION as i32)
    } else {
        (size, BIAS - 1)
    };
    let fraction = Real::from_bits((normal & ((1 << FRACTION) - 1)) | power_of_two(-1).to_bits());
    let exponent = (normal >> FRACTION) as i32 - offset;
    if is_ordinary(x) { (times_sign(fraction, x), exponent) } else { (x, 0) }
}

#[inline]
pub fn ldexp(x: Real, n: i32) -> Real {
    let (fraction, exponent) = frexp(x);
    let k = min(max(exponent.saturating_add(n), 4 - 2 * BIAS), 2 * BIAS);
    // Only the second product can round.
    fraction * power_of_two(k >> 1) * power_of_two(k - (k >> 1))
}

#[inline]
pub fn ilogb(x: Real) -> i32 {
    let special = if x.is_infinite() { i32::MAX } else { i32::MIN };
    if is_ordinary(x) { frexp(x).1 - 1 } else { special }
}

#[inline]
pub fn logb(x: Real) -> Real {
    let special = if x == 0.0 { Real::NEG_INFINITY } else { abs(x) };
    if is_ordinary(x) { (frexp(x).1 - 1) as Real } else { special }
}

#[inline]
pub fn fraction(x: Real) -> Real {
    let fraction = if x.is_infinite() { 0.0 } else { x - trunc(x) };
    fraction.copysign(x)
}

#[inline]
pub fn nextafter(x: Real, toward: Real) -> Real {
    if x.is_nan() || toward.is_nan() {
        Real::NAN
    } else if x.to_bits() == toward.to_bits() || (x.to_bits() | toward.to_bits()) << 1 == 0 {
        toward
    } else if x.total_cmp(&toward).is_lt() {
        x.next_up()
    } else {
        x.next_down()
    }
}

#[inline]
pub fn fdim(x: Real, y: Real) -> Real {
    if x <= y { 0.0 } else { x - y }
}

#[inline]
pub fn saturate(x: Real) -> Real {
    if x > 0.0 { min(x, 1.0) } else { 0.0 }
}

#[inline(never)]
pub fn remquo(x: Real, y: Real) -> (Real, i32) {
    let step = abs(y);
    // Each subtraction is exact. A multiple that overflows is rightly never taken.
    let mut rest = abs(x) % (8.0 * step);
    let (mut quotient, mut multiple) = (0, 4);
    while multiple != 0 {
        if rest >= multiple as Real * step {
            rest -= multiple as Real * step;
            quotient += multiple;
        }
        multiple >>= 1;
    }
    if rest + rest > step || (rest + rest == step && quotient & 1 == 1) {
        rest -= step;
        quotient = (quotient + 1) & 7;
    }
    let is_negative = x.is_sign_negative() != y.is_sign_negative();
    (times_sign(rest, x), if is_negative { -quotient } else { quotient })
}
