//! Division by specialization constants, as products with their reciprocals.
//!
//! CUDA's driver expands `/` before it sees that the divisor is constant, and then folds nothing that
//! depends on the quotient.

use kernel_runtime::prelude::*;

/// Divides numbers below 2^31.
#[device]
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Divisor {
    pub value: u32,
    reciprocal: u32,
    shift: u32,
}

#[device]
impl Divisor {
    /// `value` is from 1 to 2^31.
    pub const fn new(value: usize) -> Self {
        let shift = 31 + value.next_power_of_two().ilog2();
        let reciprocal = (1u64 << shift).div_ceil(value as u64) as u32;
        Divisor { value: value as u32, reciprocal, shift }
    }

    /// The quotient and the remainder.
    pub fn divide(self, number: u32) -> (u32, u32) {
        let quotient = (number as u64 * self.reciprocal as u64).wrapping_shr(self.shift) as u32;
        (quotient, number - quotient * self.value)
    }
}

/// Divides numbers up to 1,024, the most threads in a group. It needs no wide product, which the
/// driver would not fold either.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SmallDivisor {
    pub value: u32,
    reciprocal: u32,
}

#[device]
impl SmallDivisor {
    const SHIFT: u32 = 20;

    /// `value` is from 1 to 1,024.
    pub const fn new(value: usize) -> Self {
        SmallDivisor {
            value: value as u32,
            reciprocal: (1u32 << Self::SHIFT).div_ceil(value as u32),
        }
    }

    /// The quotient and the remainder.
    pub fn divide(self, number: u32) -> (u32, u32) {
        let quotient = (number * self.reciprocal) >> Self::SHIFT;
        (quotient, number - quotient * self.value)
    }
}
