//! The integers' wrapping, checked, overflowing and saturating methods.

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
                    let x = ((a as u128) << if $int::BITS > 64 { b % 65 } else { 0 }) as $int;
                    let (y, n) = (b as $int >> (a % 8), b as u32 % 70);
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
                    let (v, flag) = x.overflowing_neg();
                    mix(v as u64 ^ flag as u64);
                    mix(x.saturating_add(y) as u64);
                    mix(x.saturating_sub(y) as u64);
                    mix(x.saturating_mul(y) as u64);
                    mix(x.saturating_div(y | 1) as u64);
                    mix(x.saturating_pow(n) as u64);
                    own(x, y, n, &mut mix);
                    hash
                }
            }
        }
    )*};
}

programs! {
    overflow_i8: i8, overflow_i64: i64;
    fn own(x: Int, y: Int, _n: u32, mix: &mut impl FnMut(u64)) {
        let z = y.cast_unsigned();
        mix(x.wrapping_add_unsigned(z) as u64);
        mix(x.wrapping_sub_unsigned(z) as u64);
        mix(x.wrapping_abs() as u64);
        mix(x.checked_add_unsigned(z).map_or(7, |v| v as u64));
        mix(x.checked_sub_unsigned(z).map_or(7, |v| v as u64));
        mix(x.checked_abs().map_or(7, |v| v as u64));
        let (v, flag) = x.overflowing_add_unsigned(z);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.overflowing_sub_unsigned(z);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.overflowing_abs();
        mix(v as u64 ^ flag as u64);
        mix(x.saturating_add_unsigned(z) as u64);
        mix(x.saturating_sub_unsigned(z) as u64);
        mix(x.saturating_neg() as u64);
        mix(x.saturating_abs() as u64);
    }
}

programs! {
    overflow_u32: u32, overflow_u128: u128;
    fn own(x: Int, y: Int, _n: u32, mix: &mut impl FnMut(u64)) {
        let z = y.cast_signed();
        mix(x.wrapping_add_signed(z) as u64);
        mix(x.wrapping_sub_signed(z) as u64);
        mix(x.checked_add_signed(z).map_or(7, |v| v as u64));
        mix(x.checked_sub_signed(z).map_or(7, |v| v as u64));
        let (v, flag) = x.overflowing_add_signed(z);
        mix(v as u64 ^ flag as u64);
        let (v, flag) = x.overflowing_sub_signed(z);
        mix(v as u64 ^ flag as u64);
        mix(x.saturating_add_signed(z) as u64);
        mix(x.saturating_sub_signed(z) as u64);
    }
}
