/// Rounds to a 16-bit format. Like `half`, it ignores the low 32 bits of a finite value.
fn narrow(value: f64, fraction_bits: u32, bias: i32) -> u16 {
    let high = (value.to_bits() >> 32) as u32;
    let sign = (high >> 16) & 0x8000;
    let fraction = high & 0xf_ffff;
    let dropped = 20 - fraction_bits;
    let infinity = ((2 * bias + 1) as u32) << fraction_bits;
    if value != value {
        return (sign | infinity | (1u32 << (fraction_bits - 1)) | (fraction >> dropped)) as u16;
    }
    let exponent = ((high >> 20) & 0x7ff) as i32 - 1023 + bias;
    let shift = intrinsics::min(dropped + intrinsics::max(1 - exponent, 0) as u32, 22);
    let significand = fraction | 0x10_0000;
    let rounded = (significand + (1u32 << (shift - 1)) - 1 + ((significand >> shift) & 1)) >> shift;
    // The implicit bit, and any carry from rounding, add to the exponent.
    let magnitude = ((intrinsics::max(exponent - 1, 0) as u32) << fraction_bits) + rounded;
    (sign | intrinsics::min(magnitude, infinity)) as u16
}
