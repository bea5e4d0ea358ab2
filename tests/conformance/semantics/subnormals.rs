//! Arithmetic whose operands or results are subnormal, which drivers would flush.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use kernel_runtime::prelude::*;

use super::table::table;
use super::values::{Number, rows};
use crate::devices::each_device;
use crate::oracle::Random;

fn many(device: &Device) -> usize {
    if device.capabilities().gpu { 1 << 20 } else { 1 << 15 }
}

macro_rules! suites {
    ($($module:ident $float:ident $bits:ident $atomic:ident)*) => {$(mod $module {
        use super::*;

        const DIGITS: u64 = $float::MANTISSA_DIGITS as u64;
        const BIAS: u64 = $float::MAX_EXP as u64 - 1;

        /// A number with this exponent field. Its fraction is often short, which makes for ties.
        fn number(random: &mut Random, field: u64) -> $float {
            let [bits, start, end, sign] = [(); 4].map(|()| random.bits());
            let fraction = (bits >> (65 - DIGITS)) >> [0, start % DIGITS][sign as usize & 1];
            let cut = [0, end % DIGITS][sign as usize >> 1 & 1];
            let size = $float::from_bits((field << (DIGITS - 1) | fraction >> cut << cut) as _);
            if sign & 4 == 0 { size } else { -size }
        }

        /// Operands whose sum, product or `mul_add` is near the subnormals, or has one to break a tie.
        fn operands(device: &Device) -> Vec<[$float; 3]> {
            let random = &mut Random(11);
            let row = |kind: usize| {
                let [x, y, z] = [(); 3].map(|()| random.bits());
                let low = |bits: u64| (bits % (3 * DIGITS)).saturating_sub(DIGITS);
                let any = |bits: u64| bits % (2 * BIAS + 1);
                let (first, product) = (x % BIAS * (z >> 63), y % (4 * DIGITS));
                let second = (BIAS + product).saturating_sub(first + DIGITS + 2);
                let fields = match kind % 6 {
                    0 => [low(x), low(y), low(z)],
                    1 => [0, any(y), any(z)],
                    2 => [any(x), any(y), 0],
                    _ => [first, second, low(z)],
                };
                let [a, b, c] = fields.map(|field| number(random, field));
                match kind % 12 {
                    3 => [a, b, -(a * b)],
                    4 => [a, b, c - a * b],
                    5 => [a, b, c * 0.0],
                    _ => [b, a, c],
                }
            };
            (0..many(device)).map(row).collect()
        }

        #[test]
        fn each_operation_has_the_hosts_bits() {
            table!(operands, |a, b, c: $float| -> $float [
                a + c,
                b - c,
                a * b,
                a.mul_add(b, c),
                b / a,
                c / 16.0,
                c.abs().sqrt(),
                c.min(b) + 0.0,
                c.max(-1.0),
                if c < 1.0 { c } else { 1.0 },
                c.floor(),
                c.ceil(),
                (b < c) as u8 as $float,
                (b <= c) as u8 as $float,
                (c == 0.0) as u8 as $float,
                if b != c { b / (b - c) } else { 0.0 },
                (c as f64 * 0.37) as f32 as $float,
                (c as f64 * 1e270) as f32 as $float,
                c.mul_add(0.3, 0.7).mul_add(c, 1e-9),
            ]);
        }

        #[device]
        const SIGN: $bits = 1 << ($bits::BITS - 1);

        fn edges(_: &Device) -> Vec<[$float; 2]> {
            let least = $float::MIN_POSITIVE;
            let sizes = [0.0, $float::from_bits(1), least / 100.0, least.next_down(), least, 0.7, 3.0];
            let values = sizes.map(|size| [size, -size]).concat();
            values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect()
        }

        /// A driver may see a float operation in what is done to the bits, once it has them as a float.
        #[test]
        fn their_bits_are_right_beside_arithmetic() {
            table!(edges, |a, b: $float| -> $float [
                a % b,
                a * 1.0,
                a.powi(-1),
                a.rem_euclid(b),
                math::ln(a),
                a.next_up(),
                a.next_down(),
                math::nextafter(a, b),
                (a.to_bits() << 1 == 0) as u8 as $float,
                ((a * b).abs().to_bits() == 0) as u8 as $float,
                ((a + b).to_bits() == 0 || (a + b).to_bits() == SIGN) as u8 as $float,
                (a - b).classify() as u8 as $float,
                (a - b).signum(),
                a.total_cmp(&b) as i8 as $float,
                $float::from_bits(a.to_bits() & !SIGN),
                $float::from_bits((a * b).to_bits() ^ SIGN),
                $float::from_bits((a + b).to_bits() | SIGN),
                $float::from_bits(a.to_bits() & !SIGN | b.to_bits() & SIGN),
                $float::from_bits(a.to_bits().max(b.to_bits())),
            ]);
        }

        /// Lavapipe passes even integers through float instructions, where branches meet.
        #[test]
        fn integers_with_their_bits_are_not_zero() {
            #[device]
            fn merged(mut a: $bits, b: $bits, passes: $bits) -> $bits {
                for _ in 0..passes + b % 2 {
                    a = a.rotate_left(1) ^ b;
                }
                a
            }
            let inputs = |device: &Device| {
                edges(device).into_iter().map(|row| row.map($float::to_bits)).collect()
            };
            table!(inputs, |a, b: $bits| -> $bits [
                (a & !SIGN == 0) as $bits,
                (merged(a, b, 0) & !SIGN == 0) as $bits,
                (merged(a, b, 1) | SIGN != SIGN) as $bits,
                (merged(a, b, 2) << 1 > 0) as $bits,
                (merged(a, b, 3) & !SIGN).min(1),
                (merged(a, b, 4) & !SIGN).leading_zeros() as $bits,
                (merged(a, b, 5) & !SIGN).trailing_zeros() as $bits,
                $bits::MAX.checked_div(merged(a, b, 6) & !SIGN).unwrap_or(7),
                match merged(a, b, 7) & !SIGN { 0 => b, 1 => 5, 2 => a / 3, 9 => 1, _ => a },
            ]);
        }

        /// Where a driver flushes in its own multiply-add alone, another instruction stands in for that.
        #[test]
        fn a_multiply_add_rounds_once_whatever_is_around_it() {
            let inputs = |device: &Device| {
                let mut random = Random(3);
                let mut next = || random.bits() as i64 as $float / 1e18;
                (0..2000).map(|_| [next(), next(), next()]).chain(operands(device)).collect()
            };
            table!(inputs, |a, b, c: $float| -> $float [
                a.mul_add(b, -(a * b)),
                (-a).mul_add(b, c),
                b.mul_add(a, a),
                a.mul_add(a, c * b),
                c.mul_add(0.3, c.mul_add(0.7, a)),
                c.mul_add(-0.7, b),
                (b * 0.1).mul_add(0.3, 0.0),
                b.mul_add(c, -0.0).mul_add(1.1, b.mul_add(2.0, a.mul_add(c, b))),
                (0.1 as $float).mul_add(0.3, a),
                (if a < b { 0.1 } else { 0.9 } as $float).mul_add(0.3, c),
                (0..a.to_bits() % 5).fold(c, |sum, _| (a + 1.0).mul_add(b, sum)),
                (0..a.to_bits() % 5).fold(0.1, |x: $float, _| x.mul_add(0.7, c)),
                if a < c { (a - b).mul_add(c, b) } else { (a - b) * c },
                if a < c { (a + b).mul_add(c, b) } else { (a + b).mul_add(c, a) },
            ]);
        }

        #[test]
        fn a_multiply_add_rounds_once_among_more_plain_products() {
            table!(operands, |a, b, c: $float| -> $float [
                a.mul_add(b, -(a * b)),
                (-c).mul_add(0.3, c * 0.3) * b * c * a,
            ]);
        }

        #[test]
        fn specialized_factors_are_not_multiplied_first() {
            #[kernel]
            fn shift(x: &mut [$float], #[spec(default = 0.1)] a: $float) {
                x[grid::index()] = a.mul_add(0.3, x[grid::index()]);
            }
            let x = [-0.03, -0.21, $float::from_bits(9)];
            each_device(|device| {
                for a in [0.1, 0.7, $float::from_bits(77)] {
                    let mut found = device.upload(&x).unwrap();
                    shift(&mut found).with_a(a).launch(device, x.len()).unwrap();
                    assert_eq!(found.to_vec().unwrap(), x.map(|x| a.mul_add(0.3, x)));
                }
            });
        }

        #[test]
        fn atomics_keep_them() {
            #[kernel]
            fn update(cells: &[$atomic], x: &[$float]) {
                let x = x[grid::index()];
                cells[0].fetch_add(x, Relaxed);
                cells[1].fetch_sub(x, SeqCst);
                cells[2].fetch_max(x, Relaxed);
                cells[3].fetch_add(0.0, Relaxed);
            }
            let x = Vec::from_iter((0..300).map($float::from_bits));
            let (sum, least): ($float, _) = (x.iter().sum(), $float::MIN_POSITIVE);
            each_device(|device| {
                let mut cells = device.upload(&[0.0, least, 0.0, x[7]]).unwrap();
                update(&mut cells, &device.upload(&x).unwrap()).launch(device, x.len()).unwrap();
                assert_eq!(cells.to_vec().unwrap(), [sum, least - sum, x[299], x[7]]);
            });
        }

        #[test]
        fn an_atomic_sum_has_the_hosts_bits() {
            #[kernel]
            fn add(cells: &[$atomic], x: &mut [$float]) {
                let i = grid::index();
                x[i] = cells[i].fetch_add(x[i], Relaxed);
            }
            each_device(|device| {
                let mut pairs = Vec::from_iter(operands(device).into_iter().map(|[a, _, c]| [a, c]));
                pairs.extend(rows::<$float, 2>(2000));
                let [mut cells, mut x] =
                    [0, 1].map(|k| device.upload(&Vec::from_iter(pairs.iter().map(|it| it[k]))).unwrap());
                add(&mut cells, &mut x).launch(device, pairs.len()).unwrap();
                let found = cells.to_vec().unwrap().into_iter().zip(x.to_vec().unwrap());
                for ([a, b], (sum, old)) in pairs.into_iter().zip(found) {
                    assert!(sum.is(a + b) && old.is(a), "{a:e} + {b:e} is {sum:e}, after {old:e}");
                }
            });
        }
    })*};
}

suites!(of_f32 f32 u32 AtomicF32 of_f64 f64 u64 AtomicF64);

#[test]
fn a_loose_multiply_add_keeps_them() {
    let rows = |_: &Device| {
        Vec::from_iter((1..999).map(|n| [f32::from_bits(n * 7), n as f32, f32::from_bits(n)]))
    };
    // These products are exact.
    table!(rows, |a, b, c: f32| -> f32 [fast::mul_add(a, b, c) => a * b + c]);
}
