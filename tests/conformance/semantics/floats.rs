//! Arithmetic, rounding and the special values, in each format.

use half::{bf16, f16};
use kernel_runtime::Device;

use super::table::table;
use super::values::{Number, rows};
use crate::oracle::Random;

/// Only a real GPU divides approximately, and it has time for more.
fn many(device: &Device) -> usize {
    if device.capabilities().gpu { 1 << 20 } else { 1 << 14 }
}

macro_rules! full_floats {
    ($($module:ident $float:ident)*) => {$(mod $module {
        use super::*;

        #[test]
        fn arithmetic_and_special_values() {
            table!(|_| rows(4000), |a, b, c: $float| -> $float [
                a + b,
                a - b,
                a * b,
                a % b,
                a.mul_add(b, c),
                -a,
                a.abs(),
                a.copysign(b),
                // Either zero may be the lesser, and the sum hides which.
                a.min(b) + 0.0,
                a.max(b) + 0.0,
                a.floor(),
                a.ceil(),
                a.trunc(),
                a.round(),
                a.round_ties_even(),
                a + 0.0,
                0.0 - a,
                a * 0.0,
                a - a,
                a / a,
                a / 3.0,
                1.0 / a,
                (a == a) as u8 as $float,
                (a == b) as u8 as $float,
                (a != b) as u8 as $float,
                (a < b) as u8 as $float,
                (a >= b) as u8 as $float,
                if a < b { a } else { b },
            ]);
        }

        #[test]
        fn nothing_is_fused_or_reordered() {
            let inputs = |_: &Device| {
                let mut random = Random(3);
                let mut next = || random.bits() as i64 as $float / 1e18;
                (0..2000).map(|_| [next(), next(), next()]).collect()
            };
            table!(inputs, |a, b, c: $float| -> $float [
                a * b + c,
                c - a * c,
                b * b - c * c,
                (a + b) + c,
                (a + b) - b,
                a * 3.0 * 5.0,
                a * 7.0 + b * 7.0,
                a / b * b,
                1.0 / a.abs().sqrt(),
            ]);
        }

        #[test]
        fn division_and_square_roots_are_exact() {
            let inputs = |device: &Device| {
                let (mut inputs, mut random) = (rows(many(device)), Random(5));
                // Quotients and roots that are almost halfway between two numbers.
                for _ in 0..many(device) / 4 {
                    let [q, b] = [(); 2].map(|()| $float::random(&mut random).abs());
                    let gap = q.next_up() - q;
                    inputs.extend([[q.mul_add(b, gap / 2.0 * b), b], [q.mul_add(q, gap * q), q]]);
                }
                inputs
            };
            table!(inputs, |a, b: $float| -> $float [a / b, a.sqrt()]);
        }
    })*};
}

full_floats!(of_f32 f32 of_f64 f64);

macro_rules! half_floats {
    ($($test:ident $float:ident)*) => {$(
        #[test]
        fn $test() {
            table!(|_| rows(8000), |a, b: $float| -> $float [
                a + b,
                a - b,
                a * b,
                a / b,
                a % b,
                -a,
                a.min(b),
                a.max(b),
                if a < b { a } else { b },
                if a == b { a } else { $float::ONE },
            ]);
        }
    )*};
}

half_floats!(of_f16 f16 of_bf16 bf16);
