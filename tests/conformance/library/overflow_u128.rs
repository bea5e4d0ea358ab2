use kernel_runtime::prelude::*;

#[device]
pub mod overflow_u128 {

    pub fn run(a: u64, b: u64) -> u64 {
        let mut hash = 0u64;
        let mut mix =
            |v: u64| hash = (hash.rotate_left(23) ^ v).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let (x, y, n) = ((a as u128) << (b % 65), b as u128 >> (a % 8), b as u32 % 70);
        let z = y.cast_signed();
        mix(x.wrapping_add(y) as u64);
        mix(x.wrapping_sub(y) as u64);
        mix(x.wrapping_mul(y) as u64);
        mix(x.wrapping_div(y | 1) as u64);
        mix(x.wrapping_rem(y | 1) as u64);
        mix(x.wrapping_div_euclid(y | 1) as u64);
        mix(x.wrapping_rem_euclid(y | 1) as u64);
        mix(x.wrapping_pow(n) as u64);
        mix(x.wrapping_shl(n) as u64);
        mix(x.wrapping_shr(n) as u64);
        mix(x.wrapping_add_signed(z) as u64);
        mix(x.wrapping_sub_signed(z) as u64);
        mix(x.wrapping_neg() as u64);
        mix(x.checked_add(y).map_or(7, |v| v as u64));
        mix(x.checked_sub(y).map_or(7, |v| v as u64));
        mix(x.checked_mul(y).map_or(7, |v| v as u64));
        mix(x.checked_div(y | 1).map_or(7, |v| v as u64));
        mix(x.checked_rem(y | 1).map_or(7, |v| v as u64));
        mix(x.checked_div_euclid(y | 1).map_or(7, |v| v as u64));
        mix(x.checked_rem_euclid(y | 1).map_or(7, |v| v as u64));
        mix(x.checked_pow(n).map_or(7, |v| v as u64));
        mix(x.checked_shl(n).map_or(7, |v| v as u64));
        mix(x.checked_shr(n).map_or(7, |v| v as u64));
        mix(x.checked_add_signed(z).map_or(7, |v| v as u64));
        mix(x.checked_sub_signed(z).map_or(7, |v| v as u64));
        mix(x.checked_neg().map_or(7, |v| v as u64));
        let (v, flag) = x.overflowing_add(y);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.overflowing_sub(y);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.overflowing_mul(y);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.overflowing_div(y | 1);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.overflowing_rem(y | 1);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.overflowing_div_euclid(y | 1);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.overflowing_rem_euclid(y | 1);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.overflowing_pow(n);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.overflowing_shl(n);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.overflowing_shr(n);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.overflowing_add_signed(z);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.overflowing_sub_signed(z);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.overflowing_neg();
        mix(v as u64 ^ flag as u64);
        mix(x.saturating_add(y) as u64);
        mix(x.saturating_sub(y) as u64);
        mix(x.saturating_mul(y) as u64);
        mix(x.saturating_div(y | 1) as u64);
        mix(x.saturating_pow(n) as u64);
        mix(x.saturating_add_signed(z) as u64);
        mix(x.saturating_sub_signed(z) as u64);
        hash
    }
}
