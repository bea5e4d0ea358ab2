//! Halves, and inputs that are narrower than their totals.

use kernel_algorithms::random::{Random, fill_normal, fill_uniform};
use kernel_algorithms::*;
use kernel_runtime::{bf16, f16};

use super::counting::check as check_bins;
use super::{Framed, assert_same, each_quick_device, random};
use crate::devices::each_device;

#[test]
fn totals_may_be_wider_than_the_elements() {
    macro_rules! check {
        ($device:ident, $len:expr, $narrow:ident as $wide:ident, $make:expr, $wrap:expr) => {{
            let values: Vec<$narrow> = random($len, $make);
            let input = Framed::new($device, &values, $narrow::default());
            let wide = values.iter().map(|&value| $wide::from(value));
            let running =
                wide.clone().scan(0 as $wide, |sum, x| Some(std::mem::replace(sum, *sum + x)));
            let mut sums = Framed::blank($device, $len, 9 as $wide);
            exclusive_scan(&input.part(), &mut sums.part_mut(), $wrap(Sum)).unwrap();
            assert_same($device, &sums.values(), &Vec::from_iter(running));
            let sum: $wide = reduce(&input.part(), Wide(Sum)).unwrap();
            assert_eq!(sum, wide.clone().sum::<$wide>());
            if let Some(least) = wide.reduce($wide::min) {
                assert_eq!(reduce::<_, $wide>(&input.part(), Wide(Min)).unwrap(), least);
            }
        }};
    }
    use std::convert::identity;
    each_device(|device| check!(device, 9001, u8 as u32, |bits| bits as u8, identity));
    each_quick_device(|device| {
        for len in [0, 1, 700] {
            check!(device, len, bool as u32, |bits| bits & 1 == 1, identity);
            check!(device, len, u16 as i32, |bits| bits as u16, identity);
            check!(device, len, i8 as i64, |bits| bits as i8, identity);
            check!(device, len, i16 as i32, |bits| bits as i16, identity);
            check!(device, len, u32 as u64, |bits| bits as u32, Wide);
            check!(device, len, i32 as i64, |bits| bits as i32, Wide);
            check!(device, len, f32 as f64, |bits| (bits >> 40) as f32, Wide);
            check!(device, len, f16 as f32, |bits| f16::from(bits as i8), identity);
        }
    });
}

macro_rules! halves {
    ($name:ident: $half:ident, $each:ident) => {
        #[test]
        fn $name() {
            let bits =
                |values: &[$half]| Vec::from_iter(values.iter().map(|value| value.to_bits()));
            let small = random(3001, |bits| $half::from((bits % 7) as u8));
            let any = random(3001, |bits| $half::from_bits(bits as u16));
            $each(|device| {
                // Sums of halves in halves would stall long before the end.
                let (input, mut output) =
                    (device.upload(&small).unwrap(), device.zeros(3001).unwrap());
                let mut sum = 0.0;
                let sums = Vec::from_iter(
                    small.iter().map(|x| $half::from_f32((sum += x.to_f32(), sum).1)),
                );
                inclusive_scan(&input, &mut output, Sum).unwrap();
                assert_same(device, &output.to_vec().unwrap(), &sums);
                assert_eq!(reduce(&input, Sum).unwrap(), sums[3000]);
                exclusive_scan_in_place(&mut output, Max).unwrap();
                assert_eq!(output.slice(..2).to_vec().unwrap(), [$half::NEG_INFINITY, sums[0]]);

                let (mut keys, mut sorted) = (Framed::new(device, &any, $half::ONE), any.clone());
                sort(&mut keys.part_mut()).unwrap();
                sorted.sort_by($half::total_cmp);
                assert_same(device, &bits(&keys.values()), &bits(&sorted));

                let count =
                    select(&keys.part(), &mut output, Between(-$half::PI, $half::E)).unwrap();
                sorted.retain(|key| (-$half::PI..=$half::E).contains(key));
                assert_same(device, &output.slice(..count).to_vec().unwrap(), &sorted);
                check_bins(device, &small, (Even(1.0, 5.0), 2), |x| {
                    (x.to_f32() as usize).div_ceil(2).wrapping_sub(1)
                });
            });
            each_quick_device(|device| {
                let (input, mut output) =
                    (device.upload(&small).unwrap(), device.zeros(3001).unwrap());
                let (count, mut distinct) = (unique(&input, &mut output).unwrap(), small.clone());
                distinct.dedup();
                assert_same(device, &output.slice(..count).to_vec().unwrap(), &distinct);

                fill_uniform(&mut output, 5).unwrap();
                let mut stream = Random::new(5, 0);
                for found in output.to_vec().unwrap() {
                    let below = stream.next_f32() - found.to_f32();
                    assert!((0.0..$half::EPSILON.to_f32() / 2.0).contains(&below));
                }
                fill_normal(&mut output, 5).unwrap();
                let first = Random::new(5, 0).normal_pair_f32().map($half::from_f32);
                assert_eq!(output.slice(..2).to_vec().unwrap(), first);

                for width in [7, 64, 8200] {
                    let mut scores =
                        random(2 * width, |bits| $half::from_f32((bits % 64) as f32 / 16.0));
                    scores[width..].fill($half::NEG_INFINITY);
                    let mut weights = device.zeros(2 * width).unwrap();
                    softmax(&device.upload(&scores).unwrap(), &mut weights, width).unwrap();
                    let weights = weights.to_vec().unwrap();
                    let sum: f64 = scores[..width].iter().map(|x| x.to_f64().exp()).sum();
                    for (score, weight) in scores[..width].iter().zip(&weights) {
                        let exact = score.to_f64().exp() / sum;
                        let place = (exact * $half::EPSILON.to_f64()).max(6e-8);
                        assert!(
                            (weight.to_f64() - exact).abs() <= 0.51 * place,
                            "{weight} for {exact}"
                        );
                    }
                    assert!(weights[width..].iter().all(|weight| weight.is_nan()));
                }
            });
        }
    };
}

halves!(f16_goes_where_floats_do: f16, each_quick_device);
halves!(bf16_goes_where_floats_do: bf16, each_device);

#[test]
fn even_bins_of_integers_are_exact() {
    macro_rules! check {
        ($device:ident, $integer:ident, $low:expr, $high:expr, $count:expr) => {{
            let (low, width) = ($low as i128, $high as i128 - $low as i128);
            let edges =
                (0..=$count).flat_map(|k| [-1, 0, 1].map(|step| low + k * width / $count + step));
            let values =
                [random(5000, |bits| bits as $integer), edges.map(|x| x as $integer).collect()];
            check_bins($device, &values.concat(), (Even($low, $high), $count), |value| {
                usize::try_from(((value as i128 - low) * $count).div_euclid(width))
                    .unwrap_or(usize::MAX)
            });
        }};
    }
    each_device(|device| check!(device, u32, 5u32, u32::MAX, 77));
    each_quick_device(|device| {
        check!(device, u8, 0, 256, 5);
        check!(device, i8, -100i8, 3, 300);
        check!(device, u16, 0u32, 65_536, 4);
        check!(device, i16, i32::MIN, i32::MAX, 2);
        check!(device, i32, i32::MIN, i32::MAX, 4001);
        check!(device, u64, 1u64 << 60, u64::MAX, 7);
        check!(device, i64, i64::MIN, i64::MAX - 5, 1000);
    });
}
