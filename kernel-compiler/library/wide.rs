//! The 128-bit operations, in terms of 64-bit ones. The compiler calls these by name.

#[derive(Clone, Copy)]
struct Wide {
    low: u64,
    high: u64,
}

fn extend(low: u64) -> Wide {
    Wide { low, high: 0 }
}

fn is_negative(a: Wide) -> bool {
    (a.high as i64) < 0
}

fn negate_if(negate: bool, a: Wide) -> Wide {
    if negate { neg(a) } else { a }
}

fn magnitude(a: Wide) -> Wide {
    negate_if(is_negative(a), a)
}

fn add(a: Wide, b: Wide) -> Wide {
    let low = a.low + b.low;
    Wide { low, high: a.high + b.high + (low < a.low) as u64 }
}

fn sub(a: Wide, b: Wide) -> Wide {
    Wide { low: a.low - b.low, high: a.high - b.high - (a.low < b.low) as u64 }
}

fn neg(a: Wide) -> Wide {
    Wide { low: 0 - a.low, high: !a.high + (a.low == 0) as u64 }
}

fn product(a: u64, b: u64) -> Wide {
    Wide { low: a * b, high: intrinsics::mul_high(a, b) }
}

fn mul(a: Wide, b: Wide) -> Wide {
    Wide {
        low: a.low * b.low,
        high: intrinsics::mul_high(a.low, b.low) + a.low * b.high + a.high * b.low,
    }
}

fn umul_high(a: Wide, b: Wide) -> Wide {
    let first = add(product(a.high, b.low), extend(intrinsics::mul_high(a.low, b.low)));
    let second = add(product(a.low, b.high), extend(first.low));
    add(add(product(a.high, b.high), extend(first.high)), extend(second.high))
}

fn smul_high(a: Wide, b: Wide) -> Wide {
    let mut high = umul_high(a, b);
    if is_negative(a) {
        high = sub(high, b);
    }
    if is_negative(b) {
        high = sub(high, a);
    }
    high
}

/// `(2^96 - 1) / d - 2^32`, for `d` with its top bit set. It has no branch and no division, so that it folds, or is
/// hoisted or shared, with the divisor.
fn invert(d: u64) -> u32 {
    let top = (d >> 32) as u32;
    // A line gives `2^63 / top` to 3.5 bits, and each of Newton's steps doubles those.
    let x = 0x7504_f333 - top;
    let x = intrinsics::mul_high(x, !intrinsics::mul_high(x, top)) << 1;
    let x = intrinsics::mul_high(x, !intrinsics::mul_high(x, top)) << 1;
    let x = intrinsics::mul_high(x, !intrinsics::mul_high(x, top)) << 1;
    // Now under `2^95 / d`, by less than 32. A step with all of `d` leaves the answer or one less.
    let x = x - 2;
    let error =
        (u64::MAX >> 1) - (x as u64 * top as u64 + intrinsics::mul_high(x, d as u32) as u64);
    let next = 2 * x as u64 + ((intrinsics::mul_high(x, (error >> 8) as u32) >> 22) + 1) as u64;
    next as u32 - (intrinsics::mul_high(next, d) >> 32) as u32
}

/// Divides `high * 2^32 + low` by `d`, which is more than `high`. This is algorithm 5 of Möller and Granlund's
/// "Improved division by invariant integers".
fn divide_digit(high: u64, low: u32, d: u64, inverse: u32) -> (u32, u64) {
    let estimate = (high >> 32) * inverse as u64 + high;
    let rest = (high << 32 | low as u64) - (estimate >> 32) * d;
    let is_short = (((rest - d) >> 32) as u32) < estimate as u32;
    let rest = if is_short { rest - d } else { rest };
    let is_still_short = rest >= d;
    let digit = (estimate >> 32) as u32 + is_short as u32 + is_still_short as u32;
    (digit, if is_still_short { rest - d } else { rest })
}

/// The same for `high * 2^64 + low`.
fn divide_word(high: u64, low: u64, d: u64, inverse: u32) -> (u64, u64) {
    let (first, rest) = divide_digit(high, (low >> 32) as u32, d, inverse);
    let (second, rest) = divide_digit(rest, low as u32, d, inverse);
    ((first as u64) << 32 | second as u64, rest)
}

/// The quotient and the remainder, by long division. Both numbers are first shifted until the top bit of the
/// divisor's leading word is set.
fn divide(a: Wide, b: Wide) -> (Wide, Wide) {
    let is_narrow = b.high == 0;
    let (leading, trailing) = if is_narrow { (b.low, 0) } else { (b.high, b.low) };
    let n = intrinsics::leading_zeros(leading) as u32;
    let d = Wide { low: trailing << n, high: (leading << n) | (trailing >> 1 >> !n) };
    let inverse = invert(d.high);

    let (top, middle, bottom) = (a.high >> 1 >> !n, (a.high << n) | (a.low >> 1 >> !n), a.low << n);
    // A product of two residues takes the first arm.
    let (first, rest) =
        if a.high < leading { (0, middle) } else { divide_word(top, middle, d.high, inverse) };
    if is_narrow {
        let (second, rest) = divide_word(rest, bottom, d.high, inverse);
        return (Wide { low: second, high: first }, extend(rest >> n));
    }
    // The divisor's trailing word takes at most one from the quotient.
    let (rest, owed) = (Wide { low: bottom, high: rest }, product(first, d.low));
    let is_over = ult(rest, owed);
    let rest = add(sub(rest, owed), if is_over { d } else { extend(0) });
    let rest = Wide { low: (rest.low >> n) | (rest.high << 1 << !n), high: rest.high >> n };
    (extend(first - is_over as u64), rest)
}

fn udiv(a: Wide, b: Wide) -> Wide {
    divide(a, b).0
}

fn urem(a: Wide, b: Wide) -> Wide {
    divide(a, b).1
}

fn sdiv(a: Wide, b: Wide) -> Wide {
    negate_if(is_negative(a) != is_negative(b), udiv(magnitude(a), magnitude(b)))
}

fn srem(a: Wide, b: Wide) -> Wide {
    negate_if(is_negative(a), urem(magnitude(a), magnitude(b)))
}

fn and(a: Wide, b: Wide) -> Wide {
    Wide { low: a.low & b.low, high: a.high & b.high }
}

fn or(a: Wide, b: Wide) -> Wide {
    Wide { low: a.low | b.low, high: a.high | b.high }
}

fn xor(a: Wide, b: Wide) -> Wide {
    Wide { low: a.low ^ b.low, high: a.high ^ b.high }
}

fn not(a: Wide) -> Wide {
    Wide { low: !a.low, high: !a.high }
}

// The bits that cross between the halves move in two steps: a shift by 64 would be one by 0.

fn shl(a: Wide, count: Wide) -> Wide {
    let n = count.low as u32;
    let low = a.low << n;
    if n < 64 {
        Wide { low, high: (a.high << n) | (a.low >> 1 >> !n) }
    } else {
        Wide { low: 0, high: low }
    }
}

fn ushr(a: Wide, count: Wide) -> Wide {
    let n = count.low as u32;
    let high = a.high >> n;
    if n < 64 {
        Wide { low: (a.low >> n) | (a.high << 1 << !n), high }
    } else {
        Wide { low: high, high: 0 }
    }
}

fn sshr(a: Wide, count: Wide) -> Wide {
    let n = count.low as u32;
    let high = (a.high as i64 >> n) as u64;
    if n < 64 {
        Wide { low: (a.low >> n) | (a.high << 1 << !n), high }
    } else {
        Wide { low: high, high: (a.high as i64 >> 63) as u64 }
    }
}

fn eq(a: Wide, b: Wide) -> bool {
    (a.low == b.low) & (a.high == b.high)
}

fn ne(a: Wide, b: Wide) -> bool {
    (a.low != b.low) | (a.high != b.high)
}

fn ult(a: Wide, b: Wide) -> bool {
    (a.high < b.high) | ((a.high == b.high) & (a.low < b.low))
}

fn slt(a: Wide, b: Wide) -> bool {
    ((a.high as i64) < b.high as i64) | ((a.high == b.high) & (a.low < b.low))
}

fn ule(a: Wide, b: Wide) -> bool {
    !ult(b, a)
}

fn umin(a: Wide, b: Wide) -> Wide {
    if ult(b, a) { b } else { a }
}

fn umax(a: Wide, b: Wide) -> Wide {
    if ult(a, b) { b } else { a }
}

fn sle(a: Wide, b: Wide) -> bool {
    !slt(b, a)
}

fn smin(a: Wide, b: Wide) -> Wide {
    if slt(b, a) { b } else { a }
}

fn smax(a: Wide, b: Wide) -> Wide {
    if slt(a, b) { b } else { a }
}

fn count_ones(a: Wide) -> Wide {
    extend(intrinsics::count_ones(a.low) + intrinsics::count_ones(a.high))
}

fn leading_zeros(a: Wide) -> Wide {
    extend(if a.high != 0 {
        intrinsics::leading_zeros(a.high)
    } else {
        64 + intrinsics::leading_zeros(a.low)
    })
}

fn trailing_zeros(a: Wide) -> Wide {
    extend(if a.low != 0 {
        intrinsics::trailing_zeros(a.low)
    } else {
        64 + intrinsics::trailing_zeros(a.high)
    })
}

fn reverse_bits(a: Wide) -> Wide {
    Wide { low: intrinsics::reverse_bits(a.high), high: intrinsics::reverse_bits(a.low) }
}

/// The top 64 bits of `a`, and how many are below them. If any of those is set, so is the lowest
/// of the 64, which makes them round as `a` does.
fn leading_bits(a: Wide) -> (u64, u64) {
    let spare = intrinsics::leading_zeros(a.high);
    let shifted = shl(a, extend(spare));
    (shifted.high | (shifted.low != 0) as u64, 64 - spare)
}

fn u_to_f32(a: Wide) -> f32 {
    let (top, below) = leading_bits(a);
    let scale: f32 = intrinsics::transmute((below as u32 + 127) << 23);
    top as f32 * scale
}

fn s_to_f32(a: Wide) -> f32 {
    let size = u_to_f32(magnitude(a));
    if is_negative(a) { -size } else { size }
}

fn f32_to_u(a: f32) -> Wide {
    if a >= 1.0 { truncate(a.to_bits() as u64, 23, 127) } else { extend(0) }
}

fn f32_to_s(a: f32) -> Wide {
    saturate(a < 0.0, f32_to_u(intrinsics::abs(a)))
}

fn u_to_f64(a: Wide) -> f64 {
    let (top, below) = leading_bits(a);
    let scale: f64 = intrinsics::transmute((below + 1023) << 52);
    top as f64 * scale
}

fn s_to_f64(a: Wide) -> f64 {
    let size = u_to_f64(magnitude(a));
    if is_negative(a) { -size } else { size }
}

fn f64_to_u(a: f64) -> Wide {
    if a >= 1.0 { truncate(a.to_bits(), 52, 1023) } else { extend(0) }
}

fn f64_to_s(a: f64) -> Wide {
    saturate(a < 0.0, f64_to_u(intrinsics::abs(a)))
}

/// The whole part of a float that is at least one, or the greatest value if that is less.
fn truncate(bits: u64, fraction_bits: u64, bias: u64) -> Wide {
    let exponent = (bits >> fraction_bits) - bias;
    if exponent > 127 {
        return not(extend(0));
    }
    let significand = (bits << (63 - fraction_bits)) | (1u64 << 63);
    ushr(Wide { low: 0, high: significand }, extend(127 - exponent))
}

fn saturate(negative: bool, size: Wide) -> Wide {
    let least = Wide { low: 0, high: 1u64 << 63 };
    if negative { neg(umin(size, least)) } else { umin(size, not(least)) }
}
