//! `as`, and the conversions of half floats.

use half::{bf16, f16};

use super::table::table;
use super::values::rows;
use crate::oracle::Random;

macro_rules! to_integers {
    ($($test:ident $float:ident)*) => {$(
        #[test]
        fn $test() {
            let limits = [7, 8, 15, 16, 31, 32, 63, 64].map(|power| (2.0 as $float).powi(power));
            let near = limits.into_iter().flat_map(|limit| {
                [limit - 1.0, limit - 0.5, limit.next_down(), limit, limit.next_up(), limit + 1.0]
            });
            let mut inputs = rows(4000);
            inputs.extend(near.flat_map(|value| [[value], [-value]]));
            inputs.extend(rows::<i64, 1>(1000).into_iter().map(|[value]| [value as $float]));
            table!(|_| inputs.clone(), |a: $float| -> i64 [
                a as u8 as i64,
                a as u16 as i64,
                a as u32 as i64,
                a as u64 as i64,
                a as usize as i64,
                a as i8 as i64,
                a as i16 as i64,
                a as i32 as i64,
                a as i64,
            ]);
        }
    )*};
}

to_integers!(f32_saturates_to_integers f32 f64_saturates_to_integers f64);

macro_rules! from_integers {
    ($($test:ident $float:ident)*) => {$(
        #[test]
        fn $test() {
            // Integers at and beside the ties, which two roundings in a row get wrong.
            let ties = ($float::MANTISSA_DIGITS..64).flat_map(|top| {
                let half = 1u64 << (top - $float::MANTISSA_DIGITS);
                [half - 1, half, half + 1, 3 * half - 1, 3 * half].map(|low| (1 << top) + low)
            });
            let mut inputs = rows(4000);
            inputs.extend(ties.flat_map(|value| [[value], [value.wrapping_neg()]]));
            table!(|_| inputs.clone(), |a: u64| -> $float [
                a as u8 as $float,
                a as u16 as $float,
                a as u32 as $float,
                a as $float,
                a as i8 as $float,
                a as i16 as $float,
                a as i32 as $float,
                a as i64 as $float,
            ]);
        }
    )*};
}

from_integers!(integers_round_to_f32 f32 integers_round_to_f64 f64);

#[test]
fn integers_are_cut_and_extended() {
    table!(|_| rows(1000), |a: u64| -> u64 [
        a as u8 as u64,
        a as u16 as u64,
        a as u32 as u64,
        a as i8 as u64,
        a as i16 as u64,
        a as i32 as u64,
        a as i8 as u16 as u64,
        a as i16 as u32 as u64,
        a as u8 as i8 as i32 as u64,
    ]);
}

#[test]
fn f64_rounds_to_f32() {
    let (mut inputs, mut random) = (rows(2000), Random(9));
    let mut singles = rows::<f32, 1>(0);
    singles.extend((0..1000).map(|_| [f32::from_bits(random.bits() as u32)]));
    for [single] in singles {
        let tie = f64::from(single) + (f64::from(single) - f64::from(single.next_down())) / 2.0;
        inputs.extend([[tie.next_down()], [tie], [tie.next_up()]]);
    }
    table!(|_| inputs.clone(), |a: f64| -> f32 [a as f32]);
}

#[test]
fn f32_widens_to_f64() {
    table!(|_| rows(2000), |a: f32| -> f64 [a as f64]);
}

macro_rules! half_floats {
    ($($test:ident $float:ident)*) => {$(
        #[test]
        fn $test() {
            let all = || (0..=u16::MAX).map($float::from_bits);
            table!(|_| all().map(|half| [half]).collect(), |a: $float| -> f32 [a.to_f32()]);

            let mut inputs = rows(2000);
            for half in all().step_by(13).chain([$float::MAX, $float::MIN]) {
                let below = $float::from_bits(half.to_bits().saturating_sub(1));
                let tie = half.to_f32() + (half.to_f32() - below.to_f32()) / 2.0;
                inputs.extend([[tie.next_down()], [tie], [tie.next_up()]]);
            }
            table!(|_| inputs.clone(), |a: f32| -> $float [$float::from_f32(a)]);
        }
    )*};
}

half_floats!(f16_converts_both_ways f16 bf16_converts_both_ways bf16);

#[test]
fn bf16_quietens_a_nan_whose_bits_show() {
    table!(|_| Vec::from_iter((0..=u16::MAX).map(|bits| [bits])), |a: u16| -> u32 [
        bf16::from_bits(a).to_f32().to_bits(),
        (-bf16::from_bits(a).to_f32()).to_bits(),
    ]);
}

#[test]
fn bf16_widens_for_arithmetic() {
    let all = |_: &_| Vec::from_iter((0..=u16::MAX).map(|bits| [bf16::from_bits(bits)]));
    table!(all, |a: bf16| -> f32 [a.to_f32() * 3.0, a.to_f32().max(1.0)]);
}
