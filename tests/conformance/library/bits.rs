//! The integers' methods on bits, powers and logarithms.

/// `$own` tries the methods that only signed types have, or only unsigned ones.
macro_rules! programs {
    ($($name:ident: $int:ident),*; $own:item) => {$(
        pub mod $name {
            #[kernel_runtime::prelude::device]
            pub mod $name {
                type Int = $int;

                $own

                pub fn run(a: u64, b: u64) -> u64 {
                    let mut hash = 0u64;
                    let mut mix =
                        |v: u64| hash = (hash.rotate_left(23) ^ v).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                    let (x, y, n) = (a as $int, b as $int >> (a % 8), b as u32 % 140);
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
                    mix((x & $int::MAX).isqrt() as u64);
                    mix(x.clamp(3, 90) as u64);
                    mix(x.div_euclid(small) as u64);
                    mix(x.rem_euclid(small) as u64);
                    mix($int::from_be_bytes(x.to_le_bytes()) as u64);
                    mix($int::from_ne_bytes(y.to_be_bytes()) as u64);
                    mix(u16::try_from(y).ok().map_or(7, |v| v as u64));
                    mix(isize::try_from(x).ok().map_or(7, |v| v as u64));
                    own(x, y, n, &mut mix);
                    hash
                }
            }
        }
    )*};
}

programs! {
    bits_i8: i8, bits_i64: i64;
    fn own(x: Int, _y: Int, _n: u32, mix: &mut impl FnMut(u64)) {
        mix(x.signum() as u64);
        mix(x.unsigned_abs() as u64);
        mix(x.is_positive() as u64);
        mix(x.is_negative() as u64);
        mix(x.checked_isqrt().map_or(7, |v| v as u64));
    }
}

programs! {
    bits_u32: u32, bits_u128: u128;
    fn own(x: Int, y: Int, n: u32, mix: &mut impl FnMut(u64)) {
        mix(x.div_ceil(y | 1) as u64);
        mix(x.is_multiple_of(y) as u64);
        mix(x.is_power_of_two() as u64);
        mix(x.checked_next_power_of_two().map_or(7, |v| v as u64));
        mix(x.checked_next_multiple_of(y).map_or(7, |v| v as u64));
        mix(x.checked_signed_diff(y).map_or(7, |v| v as u64));
        let (v, flag) = x.carrying_add(y, n > 9);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.borrowing_sub(y, n > 9);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.carrying_mul(y, x);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.carrying_mul_add(y, x, y);
        mix(v as u64 ^ flag as u64);
    }
}
