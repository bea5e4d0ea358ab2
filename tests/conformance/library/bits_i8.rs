use kernel_runtime::prelude::*;

#[device]
pub mod bits_i8 {

    pub fn run(a: u64, b: u64) -> u64 {
        let mut hash = 0u64;
        let mut mix =
            |v: u64| hash = (hash.rotate_left(23) ^ v).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let (x, y, n) = (a as i8, b as i8 >> (a % 8), b as u32 % 140);
        let small = x & 3 | 1;
        mix(x.count_ones() as u64);
        mix(x.count_zeros() as u64);
        mix(x.leading_zeros() as u64);
        mix(x.leading_ones() as u64);
        mix(x.trailing_zeros() as u64);
        mix(x.trailing_ones() as u64);
        mix(x.reverse_bits() as u64);
        mix(x.swap_bytes() as u64);
        mix(x.to_be() as u64);
        mix(x.to_le() as u64);
        mix(x.rotate_left(n) as u64);
        mix(x.rotate_right(n) as u64);
        mix(x.unbounded_shl(n) as u64);
        mix(x.unbounded_shr(n) as u64);
        mix(x.abs_diff(y) as u64);
        mix(x.midpoint(y) as u64);
        mix(x.min(y) as u64);
        mix(x.max(y) as u64);
        mix(x.checked_ilog2().map_or(7, |v| v as u64));
        mix(x.checked_ilog10().map_or(7, |v| v as u64));
        mix(x.checked_ilog(y).map_or(7, |v| v as u64));
        mix(small.pow(n % 4) as u64);
        mix(small.ilog2() as u64);
        mix(small.ilog10() as u64);
        mix(small.ilog(3) as u64);
        mix(small.strict_add(9) as u64);
        mix(small.strict_sub(1) as u64);
        mix(small.strict_mul(5) as u64);
        mix(small.strict_div(2) as u64);
        mix(small.strict_rem(2) as u64);
        mix(small.strict_shl(2) as u64);
        mix(small.strict_shr(1) as u64);
        mix(small.strict_pow(3) as u64);
        mix((x & i8::MAX).isqrt() as u64);
        mix(x.clamp(3, 90) as u64);
        mix(x.div_euclid(small) as u64);
        mix(x.rem_euclid(small) as u64);
        mix(i8::from_be_bytes(x.to_le_bytes()) as u64);
        mix(i8::from_ne_bytes(y.to_be_bytes()) as u64);
        mix(u16::try_from(y).ok().map_or(7, |v| v as u64));
        mix(isize::try_from(x).ok().map_or(7, |v| v as u64));
        mix(x.signum() as u64);
        mix(x.unsigned_abs() as u64);
        mix(x.is_positive() as u64);
        mix(x.is_negative() as u64);
        mix(x.checked_isqrt().map_or(7, |v| v as u64));
        hash
    }
}
