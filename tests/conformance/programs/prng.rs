use kernel_runtime::prelude::*;

/// PCG and xoshiro generators, with distributions and shuffling.
#[device]
pub mod prng {
    pub mod rng {
        use core::ops::Range;
        pub trait Rng {
            fn next_u64(&mut self) -> u64;
            fn random<T: Standard>(&mut self) -> T
            where
                Self: Sized,
            {
                T::sample(self)
            }
            fn range(&mut self, Range { start, end }: Range<usize>) -> usize {
                start + ((self.next_u64() as u128 * (end - start) as u128) >> 64) as usize
            }
        }
        impl<R: Rng + ?Sized> Rng for &mut R {
            fn next_u64(&mut self) -> u64 {
                (**self).next_u64()
            }
        }
        pub trait Standard: Sized {
            fn sample<R: Rng>(rng: &mut R) -> Self;
        }
        impl Standard for bool {
            fn sample<R: Rng>(rng: &mut R) -> bool {
                (rng.next_u64() as i64).is_negative()
            }
        }
        impl Standard for f64 {
            fn sample<R: Rng>(rng: &mut R) -> f64 {
                f64::from_bits(0x3ff << 52 | rng.next_u64() >> 12) - 1.
            }
        }
        impl<T: Standard, const N: usize> Standard for [T; N] {
            fn sample<R: Rng>(rng: &mut R) -> Self {
                [(); N].map(|()| rng.random())
            }
        }
        pub(super) mod engines {
            use super::Rng;
            pub struct Pcg {
                pub state: u128,
            }
            pub struct Xoshiro(pub [u64; 4]);
            impl Rng for Pcg {
                fn next_u64(&mut self) -> u64 {
                    self.state = self
                        .state
                        .wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645)
                        .wrapping_add(1);
                    ((self.state >> 64) as u64 ^ self.state as u64)
                        .rotate_right((self.state >> 122) as u32)
                }
            }
            impl Rng for Xoshiro {
                fn next_u64(&mut self) -> u64 {
                    let [s0, s1, s2, s3] = &mut self.0;
                    let (out, t) = (s1.wrapping_mul(5).rotate_left(7).wrapping_mul(9), *s1 << 17);
                    *s2 ^= *s0;
                    *s3 ^= *s1;
                    *s1 ^= *s2;
                    *s0 ^= *s3;
                    *s2 ^= t;
                    *s3 = s3.rotate_left(45);
                    out
                }
            }
            impl<R: Rng> From<&mut R> for Xoshiro {
                fn from(seed: &mut R) -> Self {
                    Self(core::array::from_fn(|_| seed.next_u64()))
                }
            }
        }
    }
    use self::rng::{
        Rng,
        engines::{self, Xoshiro as Fast},
    };
    trait Shuffle {
        fn shuffle(&mut self, rng: impl Rng);
    }
    impl<T> Shuffle for [T] {
        fn shuffle(&mut self, mut rng: impl Rng) {
            for i in (1..self.len()).rev() {
                self.swap(i, rng.range(0..i + 1));
            }
        }
    }
    fn in_disc(rng: &mut impl Rng) -> (f64, f64) {
        loop {
            let [x, y]: [f64; 2] = rng.random();
            if x * x + y * y < 1.0 {
                break (x, y);
            }
        }
    }
    pub fn run(a: u64, b: u64) -> u64 {
        let mut pcg = engines::Pcg { state: u128::from(a) << 64 | u128::from(b) };
        let mut fast: Fast = (&mut pcg).into();
        let mut deck: [u8; 13] = core::array::from_fn(|i| i as _);
        deck.shuffle(&mut fast);
        let heads =
            core::iter::repeat_with(|| pcg.random::<bool>()).take(20).filter(|h| *h).count();
        let (x, y) = in_disc(&mut fast);
        deck.iter().rev().fold(heads as u64, |h, &c| h * 13 + c as u64) ^ (x - y).to_bits()
    }
}
