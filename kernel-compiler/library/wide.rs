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

/// The quotient and the remainder.
fn divide(a: Wide, b: Wide) -> (Wide, Wide) {
    if a.high | b.high == 0 {
        let quotient = intrinsics::unchecked_div(a.low, b.low);
        return (extend(quotient), extend(a.low - quotient * b.low));
    }
    let mut quotient = extend(0);
    let mut rest = a;
    let gap = leading_zeros(b).low as i32 - leading_zeros(a).low as i32;
    let mut divisor = shl(b, extend(gap as u64 & 127));
    let mut steps = gap + 1;
    while steps > 0 {
        quotient = add(quotient, quotient);
        if ule(divisor, rest) {
            rest = sub(rest, divisor);
            quotient.low |= 1;
        }
        divisor = Wide { low: (divisor.low >> 1) | (divisor.high << 63), high: divisor.high >> 1 };
        steps -= 1;
    }
    (quotient, rest)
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
