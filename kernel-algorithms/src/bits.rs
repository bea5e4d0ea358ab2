//! Lets one kernel serve all the types of a width.

use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Slice, SliceMut};

pub use self::code::{Bits, Ranking};

/// `slice` as a type that is known to have its layout.
pub(crate) fn view<T: Element, U: Element>(slice: Slice<'_, T>) -> Slice<'_, U> {
    slice.cast().expect("the two types have one layout")
}

/// As [`view`], for writing.
pub(crate) fn view_mut<'a, T: Element, U: Element>(
    slice: &'a mut SliceMut<'_, T>,
) -> SliceMut<'a, U> {
    slice.cast_mut().expect("the two types have one layout")
}

#[device]
mod code {
    use core::ops::{BitAnd, BitXor, Shl};

    /// `u32` or `u64`.
    pub trait Bits:
        'static
        + Copy
        + PartialOrd
        + BitAnd<Output = Self>
        + BitXor<Output = Self>
        + Shl<u32, Output = Self>
    {
        /// The width in bits.
        const WIDTH: u32;

        /// The low bits of `bits`.
        fn narrow(bits: u64) -> Self;

        /// The same number.
        fn widen(self) -> u64;

        /// The top bit, in every place.
        fn sign(self) -> Self;

        /// The byte that starts at bit `shift`.
        fn digit(self, shift: u32) -> usize;
    }

    impl Bits for u32 {
        const WIDTH: u32 = 32;

        fn narrow(bits: u64) -> u32 {
            bits as u32
        }

        fn widen(self) -> u64 {
            self as u64
        }

        fn sign(self) -> u32 {
            (self as i32 >> 31) as u32
        }

        fn digit(self, shift: u32) -> usize {
            (self >> shift & 0xff) as usize
        }
    }

    impl Bits for u64 {
        const WIDTH: u32 = 64;

        fn narrow(bits: u64) -> u64 {
            bits
        }

        fn widen(self) -> u64 {
            self
        }

        fn sign(self) -> u64 {
            (self as i64 >> 63) as u64
        }

        fn digit(self, shift: u32) -> usize {
            ((self >> shift) as u32 & 0xff) as usize
        }
    }

    /// A map from a number's bits to an unsigned integer that has the same order.
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Ranking {
        /// The bits that are inverted in every number.
        pub always: u64,
        /// Those that are also inverted if the top one is set. It is not among them.
        pub if_negative: u64,
    }

    impl Ranking {
        /// The integer for these bits.
        pub fn rank<K: Bits>(self, bits: K) -> K {
            bits ^ K::narrow(self.always) ^ (bits.sign() & K::narrow(self.if_negative))
        }

        /// The inverse of [`Ranking::rank`].
        pub fn bits<K: Bits>(self, rank: K) -> K {
            let bits = rank ^ K::narrow(self.always);
            bits ^ (bits.sign() & K::narrow(self.if_negative))
        }
    }
}
