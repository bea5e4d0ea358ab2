//! Division, shifts, bit counts and overflow, at each width.

use kernel_runtime::{Backend, Device};

use super::table::table;
use super::values::rows;

macro_rules! widths {
    ($($test:ident $int:ident)*) => {$(
        #[test]
        fn $test() {
            // The checker reports an overflow, as a debug build does.
            let fits = |[a, b]: [$int; 2]| {
                [a.checked_add(b), a.checked_sub(b), a.checked_mul(b)].iter().all(Option::is_some)
                    && (0..$int::BITS as $int).contains(&b)
            };
            let inputs = |device: &Device| {
                let wraps = device.backend() != Backend::Checker;
                rows(2000).into_iter().filter(|&row| wraps || fits(row)).collect()
            };
            table!(inputs, |a, b: $int| -> $int [
                a.checked_div(b).unwrap_or(42),
                a.checked_rem(b).unwrap_or(42),
                a.checked_rem_euclid(b).unwrap_or(42),
                a.wrapping_div(b | 1),
                a.wrapping_rem(b | 1),
                a / 7,
                a % 7,
                a / 8,
                a % 8,
                a << b => a.wrapping_shl(b as u32),
                a >> b => a.wrapping_shr(b as u32),
                a.rotate_left(b as u32),
                a.rotate_right(b as u32),
                a.count_ones() as $int,
                a.leading_zeros() as $int,
                a.trailing_zeros() as $int,
                a.reverse_bits(),
                a.swap_bytes(),
                a + b => a.wrapping_add(b),
                a - b => a.wrapping_sub(b),
                a * b => a.wrapping_mul(b),
                a.saturating_add(b),
                a.saturating_sub(b),
                a.saturating_mul(b),
                a.abs_diff(b) as $int,
                a.min(b),
                a.max(b),
                a.cmp(&b) as $int,
            ]);
        }
    )*};
}

widths!(of_u8 u8 of_u16 u16 of_u32 u32 of_u64 u64 of_i8 i8 of_i16 i16 of_i32 i32 of_i64 i64);
