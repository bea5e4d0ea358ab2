//! The halves as `Float`s.

use kernel_runtime::math::Rounding::{Down, Nearest, TowardZero, Up};
use kernel_runtime::prelude::*;
use kernel_runtime::{bf16, f16};

use crate::oracle::{Random, compare};

#[device]
fn sample<T: Float>([a, b, c]: [T; 3]) -> [T; 5] {
    [
        (a * T::TAU).tanh() + b.abs().sqrt(),
        math::nextafter(a, b),
        math::mul_rounded(a, b, math::Rounding::Up),
        math::fma_rounded(a, b, c, math::Rounding::Nearest),
        T::from_i32(c.is_normal() as i32),
    ]
}

macro_rules! half {
    ($name:ident, $kernel:ident: $half:ident) => {
        #[kernel]
        fn $kernel(inputs: &[[$half; 3]], outputs: &mut [[$half; 5]]) {
            outputs[grid::index()] = sample(inputs[grid::index()]);
        }

        #[test]
        fn $name() {
            let mut all =
                Vec::from_iter((0..=u16::MAX).map($half::from_bits).filter(|x| !x.is_nan()));
            all.sort_by($half::total_cmp);
            all.dedup();
            let mut random = Random(3);
            let mut any = || all[1 + random.bits() as usize % (all.len() - 2)];
            let inputs = Vec::from_iter((0..2000).map(|_| [any(), any(), any()]));
            for &[a, b, c] in &inputs {
                let exact = a.to_f64() * b.to_f64();
                let down = all[all.partition_point(|x| x.to_f64() <= exact) - 1];
                let up = all[all.partition_point(|x| x.to_f64() < exact)];
                let found = [Down, Up, TowardZero].map(|to| math::mul_rounded(a, b, to));
                assert_eq!(found, [down, up, if exact < 0.0 { up } else { down }], "{a} * {b}");
                assert_eq!(math::mul_rounded(a, b, Nearest), a * b);
                let at = all.partition_point(|&x| x < a);
                assert_eq!(
                    math::nextafter(a, b),
                    all[at + usize::from(a < b) - usize::from(a > b)]
                );
                assert_eq!(Float::is_normal(c), c.is_normal());
            }
            // The product is a tie, which the addend breaks.
            let (step, least) = ($half::EPSILON, $half::MIN_POSITIVE_SUBNORMAL);
            let (a, b) = ($half::from_f32(1.5), $half::ONE + step);
            assert_eq!(math::fma_rounded(a, b, -least, Nearest), a + step);
            assert_eq!(<$half as Float>::TAU, $half::PI + $half::PI);
            compare(&inputs, |inputs, outputs| $kernel(inputs, outputs), |&input| sample(input));
        }
    };
}

half!(f16_is_a_float, sample_f16: f16);
half!(bf16_is_a_float, sample_bf16: bf16);
