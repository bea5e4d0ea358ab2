//! CUDA's integer intrinsics, where std has no method for them.

use core::ops::{Add, BitAnd, BitOr, BitXor, Shr, Sub};

use super::*;

/// `i32`, `u32`, `i64` or `u64`.
pub trait Word:
    Copy
    + Sealed
    + Add<Output = Self>
    + Sub<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shr<u32, Output = Self>
{
    /// The unsigned type of the same width.
    type Unsigned;

    #[doc(hidden)]
    fn __mul_hi(self, other: Self) -> Self;
    #[doc(hidden)]
    fn __sad(self, other: Self, sum: Self::Unsigned) -> Self::Unsigned;
}

/// The high half of the full product.
pub fn mul_hi<T: Word>(a: T, b: T) -> T {
    a.__mul_hi(b)
}

/// `(a + b) / 2`, rounded down, with no overflow.
pub fn hadd<T: Word>(a: T, b: T) -> T {
    (a & b) + ((a ^ b) >> 1u32)
}

/// `(a + b) / 2`, rounded up, with no overflow.
pub fn rhadd<T: Word>(a: T, b: T) -> T {
    (a | b) - ((a ^ b) >> 1u32)
}

/// `abs(a - b) + sum`, wrapping.
pub fn sad<T: Word>(a: T, b: T, sum: T::Unsigned) -> T::Unsigned {
    a.__sad(b, sum)
}

/// Picks four of the eight bytes of `a` and `b`, which are numbered from `a`'s lowest. The lowest
/// three bits of `selector`'s hexadecimal digit `i` choose the result's byte `i`.
pub fn byte_perm(a: u32, b: u32, selector: u32) -> u32 {
    pick_byte(a, b, selector)
        | (pick_byte(a, b, selector >> 4) << 8)
        | (pick_byte(a, b, selector >> 8) << 16)
        | (pick_byte(a, b, selector >> 12) << 24)
}

#[inline]
fn pick_byte(a: u32, b: u32, digit: u32) -> u32 {
    let word = if digit & 4 == 0 { a } else { b };
    (word >> ((digit & 3) * 8)) & 0xff
}

impl Sealed for i32 {}

impl Word for i32 {
    type Unsigned = u32;

    fn __mul_hi(self, other: i32) -> i32 {
        mul_high(self, other)
    }

    fn __sad(self, other: i32, sum: u32) -> u32 {
        self.abs_diff(other).wrapping_add(sum)
    }
}

impl Sealed for u32 {}

impl Word for u32 {
    type Unsigned = u32;

    fn __mul_hi(self, other: u32) -> u32 {
        mul_high(self, other)
    }

    fn __sad(self, other: u32, sum: u32) -> u32 {
        self.abs_diff(other).wrapping_add(sum)
    }
}

impl Sealed for i64 {}

impl Word for i64 {
    type Unsigned = u64;

    fn __mul_hi(self, other: i64) -> i64 {
        mul_high(self, other)
    }

    fn __sad(self, other: i64, sum: u64) -> u64 {
        self.abs_diff(other).wrapping_add(sum)
    }
}

impl Sealed for u64 {}

impl Word for u64 {
    type Unsigned = u64;

    fn __mul_hi(self, other: u64) -> u64 {
        mul_high(self, other)
    }

    fn __sad(self, other: u64, sum: u64) -> u64 {
        self.abs_diff(other).wrapping_add(sum)
    }
}
