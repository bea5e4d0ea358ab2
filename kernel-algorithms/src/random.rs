//! Random numbers from a counter, so that any thread can make any of them.
//!
//! The generator is Philox4x32-10, of Salmon, Moraes, Dror and Shaw ("Parallel random numbers: as easy
//! as 1, 2, 3", 2011). A seed gives the same bits on every device and on the host. It is not for
//! cryptography.
//!
//! ```
//! use kernel_algorithms::random::Random;
//! use kernel_runtime::prelude::*;
//!
//! #[kernel]
//! fn roll(seed: u64, dice: &mut [u32]) {
//!     dice[grid::index()] = 1 + Random::new(seed, grid::index() as u64).below(6);
//! }
//!
//! let device = Device::best()?;
//! let mut dice = device.zeros(100)?;
//! roll(7, &mut dice).launch(&device, 100)?;
//! assert_eq!(dice.to_vec()?[42], 1 + Random::new(7, 42).below(6));
//! # Ok::<(), kernel_runtime::Error>(())
//! ```

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSliceMut, Element, Error, SliceMut};
#[cfg(feature = "narrow")]
use kernel_runtime::{bf16, f16};

pub use self::code::{Random, philox};
use crate::bits::view_mut;

/// A number that [`fill_uniform`] can make: a 32- or 64-bit integer, or any float.
pub trait Uniform: Element {
    #[doc(hidden)]
    fn fill(values: SliceMut<'_, Self>, seed: u64) -> Result<(), Error>;
}

/// A number that [`fill_normal`] can make: any float. Halves are `f32`s, rounded.
pub trait Normal: Element {
    #[doc(hidden)]
    fn fill(values: SliceMut<'_, Self>, seed: u64) -> Result<(), Error>;
}

/// Fills `values` with what `Random::new(seed, 0)` gives in turn: integers of any bits, or floats
/// from 0 up to but not including 1.
pub fn fill_uniform<T: Uniform>(
    values: &mut (impl AsSliceMut<T> + ?Sized),
    seed: u64,
) -> Result<(), Error> {
    T::fill(values.as_slice_mut(), seed)
}

/// Fills `values` with the normal pairs that `Random::new(seed, 0)` gives in turn.
pub fn fill_normal<T: Normal>(
    values: &mut (impl AsSliceMut<T> + ?Sized),
    seed: u64,
) -> Result<(), Error> {
    T::fill(values.as_slice_mut(), seed)
}

/// Defines a kernel in which each thread turns one block of the stream into `$count` numbers, and
/// implements a trait with it.
macro_rules! filler {
    ($kernel:ident: $made:ident, $count:literal, $make:expr; $fill:ident for $($number:ident)*) => {
        #[kernel]
        fn $kernel(seed: u64, values: &mut [$made]) {
            let mut random = Random::new(seed, 0);
            random.seek(grid::index() as u64);
            let made: [$made; $count] = draw(&mut random, $make);
            for (index, number) in made.into_iter().enumerate() {
                loops::unroll();
                if let Some(value) = values.get_mut(grid::index() * $count + index) {
                    *value = number;
                }
            }
        }

        $(impl $fill for $number {
            fn fill(mut values: SliceMut<'_, Self>, seed: u64) -> Result<(), Error> {
                let launch = $kernel(seed, &mut view_mut(&mut values));
                launch.launch(values.device(), values.len().div_ceil($count))
            }
        })*
    };
}

/// `N` numbers, from as many calls of `make` as that takes.
#[device]
fn draw<T: Copy + Default, const N: usize, const EACH: usize>(
    random: &mut Random,
    make: impl Fn(&mut Random) -> [T; EACH],
) -> [T; N] {
    let mut made = [T::default(); N];
    for some in made.as_chunks_mut::<EACH>().0 {
        loops::unroll();
        *some = make(random);
    }
    made
}

filler!(uniform_u32: u32, 4, |random| [random.next_u32()]; Uniform for u32 i32);
filler!(uniform_u64: u64, 2, |random| [random.next_u64()]; Uniform for u64 i64 usize isize);
filler!(uniform_f32: f32, 4, |random| [random.next_f32()]; Uniform for f32);
filler!(uniform_f64: f64, 2, |random| [random.next_f64()]; Uniform for f64);
filler!(normal_f32: f32, 4, Random::normal_pair_f32; Normal for f32);
filler!(normal_f64: f64, 2, Random::normal_pair_f64; Normal for f64);
#[cfg(feature = "narrow")]
filler!(uniform_f16: f16, 4, |random| [random.next_half()]; Uniform for f16);
#[cfg(feature = "narrow")]
filler!(uniform_bf16: bf16, 4, |random| [random.next_half()]; Uniform for bf16);
#[cfg(feature = "narrow")]
filler!(normal_f16: f16, 4, |random| random.normal_pair_f32().map(f16::from_f32); Normal for f16);
#[cfg(feature = "narrow")]
filler!(normal_bf16: bf16, 4, |random| random.normal_pair_f32().map(bf16::from_f32); Normal for bf16);

#[device]
mod code {
    use kernel_runtime::prelude::*;

    const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
    /// The fractions of the golden ratio and of the root of 3.
    const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

    /// Philox4x32-10: for each key, a permutation of the counters that looks random.
    pub fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
        for _ in 0..10 {
            loops::unroll();
            let [a_low, a_high] = halves(MULTIPLIERS[0] * counter[0] as u64);
            let [b_low, b_high] = halves(MULTIPLIERS[1] * counter[2] as u64);
            counter = [b_high ^ counter[1] ^ key[0], b_low, a_high ^ counter[3] ^ key[1], a_low];
            key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
        }
        counter
    }

    fn halves(bits: u64) -> [u32; 2] {
        [bits as u32, (bits >> 32) as u32]
    }

    /// One of a seed's 2^64 streams, each of 2^64 blocks of four words. It works in kernels and on
    /// the host, and costs nothing to make.
    #[derive(Clone, Debug)]
    pub struct Random {
        seed: u64,
        stream: u64,
        block: u64,
        /// The first `left` of these have not been given out.
        words: [u32; 4],
        left: u32,
    }

    impl Random {
        /// The start of a stream. A thread's index is the usual choice of `stream`.
        pub fn new(seed: u64, stream: u64) -> Random {
            Random { seed, stream, block: 0, words: [0; 4], left: 0 }
        }

        /// Goes to the start of a block of the stream.
        pub fn seek(&mut self, block: u64) {
            (self.block, self.left) = (block, 0);
        }

        /// The next word.
        pub fn next_u32(&mut self) -> u32 {
            if self.left == 0 {
                let ([a, b], [c, d]) = (halves(self.block), halves(self.stream));
                self.words = philox([a, b, c, d], halves(self.seed));
                (self.block, self.left) = (self.block.wrapping_add(1), 4);
            }
            let [next, b, c, d] = self.words;
            (self.words, self.left) = ([b, c, d, 0], self.left - 1);
            next
        }

        /// The next two words, the first as the low half.
        pub fn next_u64(&mut self) -> u64 {
            let low = self.next_u32() as u64;
            low | (self.next_u32() as u64) << 32
        }

        /// A multiple of 2^-24, from 0 up to but not including 1.
        pub fn next_f32(&mut self) -> f32 {
            (self.next_u32() >> 8) as f32 * (f32::EPSILON / 2.0)
        }

        /// The top bits of [`next_f32`](Self::next_f32), so that a half is never rounded up to 1.
        #[cfg(feature = "narrow")]
        pub(crate) fn next_half<H: Float>(&mut self) -> H {
            let steps = (1u32 << H::MANTISSA_DIGITS) as f32;
            H::from_f32((self.next_f32() * steps).floor() / steps)
        }

        /// A multiple of 2^-53, from 0 up to but not including 1.
        pub fn next_f64(&mut self) -> f64 {
            (self.next_u64() >> 11) as f64 * (f64::EPSILON / 2.0)
        }

        /// A number less than `bound`, each as likely as any other.
        ///
        /// # Panics
        ///
        /// If `bound` is zero.
        pub fn below(&mut self, bound: u32) -> u32 {
            assert!(bound != 0, "no number is below 0");
            loop {
                // The few products whose low half is small would make some results more likely.
                let [low, high] = halves(self.next_u32() as u64 * bound as u64);
                if low >= bound || low >= bound.wrapping_neg() % bound {
                    return high;
                }
            }
        }

        /// Two independent normal numbers with mean 0 and variance 1, by the Box-Muller transform.
        pub fn normal_pair_f32(&mut self) -> [f32; 2] {
            let radius = (-2.0 * math::ln(1.0 - self.next_f32())).sqrt();
            let turn = 2.0 * self.next_f32();
            [radius * math::cospi(turn), radius * math::sinpi(turn)]
        }

        /// As [`normal_pair_f32`](Self::normal_pair_f32), in `f64`.
        pub fn normal_pair_f64(&mut self) -> [f64; 2] {
            let radius = (-2.0 * math::ln(1.0 - self.next_f64())).sqrt();
            let turn = 2.0 * self.next_f64();
            [radius * math::cospi(turn), radius * math::sinpi(turn)]
        }
    }
}
