//! How one group hands a value to others, through a slot that is written once.

use kernel_runtime::prelude::*;

pub use self::code::{ABANDONED, Fenced, Glimpse, Packed, Post};

#[device]
mod code {
    use core::sync::atomic::AtomicU32;
    use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

    use kernel_runtime::prelude::*;

    /// In each word of a slot that holds its value.
    const READY: u32 = 1;
    /// In the first word of one whose writer has given up.
    pub const ABANDONED: u32 = 2;
    /// The bits of a packed word above those two.
    const PAYLOAD: usize = 30;
    const MAX_WORDS: usize = 3;

    /// A layout of slots.
    pub trait Post<T> {
        /// The words of each slot.
        const WORDS: usize;
        /// Whether a slot also has one of `values`, which its word releases.
        const NEEDS_VALUES: bool;

        /// Fills a slot.
        fn send(words: &[AtomicU32], values: &mut [T], slot: usize, value: T);

        /// Reads a slot's words, and makes no use of them, so that other reads need not wait.
        fn glimpse(words: &[AtomicU32], slot: usize) -> Glimpse;

        /// The value of a slot that was seen to be ready.
        fn receive(glimpse: Glimpse, values: &[T], slot: usize) -> Option<T>;
    }

    /// A slot's words, as they were seen once.
    #[derive(Clone, Copy, Debug)]
    pub struct Glimpse([u32; MAX_WORDS]);

    impl Glimpse {
        /// What there is no need to wait for.
        pub(crate) const NOTHING: Glimpse = Glimpse([READY; MAX_WORDS]);

        pub(crate) fn is_ready(self) -> bool {
            self.0[0] & self.0[1] & self.0[2] & READY != 0
        }

        pub(crate) fn is_abandoned(self) -> bool {
            self.0[0] & ABANDONED != 0
        }
    }

    /// For any type: the value is written first, and then a flag releases it.
    #[derive(Debug)]
    pub struct Fenced;

    impl<T: Copy> Post<T> for Fenced {
        const WORDS: usize = 1;
        const NEEDS_VALUES: bool = true;

        fn send(words: &[AtomicU32], values: &mut [T], slot: usize, value: T) {
            if let (Some(word), Some(place)) = (words.get(slot), values.get_mut(slot)) {
                *place = value;
                word.store(READY, Release);
            }
        }

        fn glimpse(words: &[AtomicU32], slot: usize) -> Glimpse {
            Glimpse([words.get(slot).map_or(READY, |word| word.load(Acquire)), READY, READY])
        }

        fn receive(_: Glimpse, values: &[T], slot: usize) -> Option<T> {
            values.get(slot).copied()
        }
    }

    /// For numbers: each word has part of the value and a flag of its own, so nothing needs ordering,
    /// and no device needs 64-bit atomics.
    #[derive(Debug)]
    pub struct Packed;

    macro_rules! packed {
        ($number:ty, $words:literal, $bits:ty, $to_bits:expr, $from_bits:expr) => {
            impl Post<$number> for Packed {
                const WORDS: usize = $words;
                const NEEDS_VALUES: bool = false;

                fn send(words: &[AtomicU32], _: &mut [$number], slot: usize, value: $number) {
                    let Some(words) = words.as_chunks::<$words>().0.get(slot) else { return };
                    for (index, word) in words.iter().enumerate() {
                        loops::unroll();
                        let part = ($to_bits(value) >> (index * PAYLOAD)) as u32;
                        word.store(part << 2 | READY, Relaxed);
                    }
                }

                fn glimpse(words: &[AtomicU32], slot: usize) -> Glimpse {
                    let mut seen = Glimpse::NOTHING;
                    if let Some(words) = words.as_chunks::<$words>().0.get(slot) {
                        for (seen, word) in seen.0.iter_mut().zip(words) {
                            loops::unroll();
                            *seen = word.load(Relaxed);
                        }
                    }
                    seen
                }

                fn receive(glimpse: Glimpse, _: &[$number], _: usize) -> Option<$number> {
                    let part =
                        |index: usize| ((glimpse.0[index] >> 2) as $bits) << (index * PAYLOAD);
                    Some($from_bits((0..$words).map(part).fold(0, |bits, part| bits | part)))
                }
            }
        };
    }

    packed!(u32, 2, u32, u32::from, u32::from);
    packed!(i32, 2, u32, i32::cast_unsigned, u32::cast_signed);
    packed!(f32, 2, u32, f32::to_bits, f32::from_bits);
    packed!(u64, 3, u64, u64::from, u64::from);
    packed!(i64, 3, u64, i64::cast_unsigned, u64::cast_signed);
    packed!(f64, 3, u64, f64::to_bits, f64::from_bits);
}
