//! Two 16-bit floats in a word, which a GPU works on in one instruction.
//!
//! Each half of a result is correctly rounded, so the host and the devices agree.
//!
//! ```
//! use kernel_runtime::packed::F16x2;
//! use kernel_runtime::{f16, prelude::*};
//!
//! #[kernel]
//! fn axpy(a: f16, x: &[F16x2], y: &mut [F16x2]) {
//!     let i = grid::index();
//!     y[i] = x[i].mul_add(F16x2::splat(a), y[i]);
//! }
//!
//! # fn main() -> Result<(), kernel_runtime::Error> {
//! let device = Device::best()?;
//! let x = device.upload(&[F16x2::from_f32([1.0, 2.0])])?;
//! let mut y = device.upload(&[F16x2::from_f32([10.0, 20.0])])?;
//! axpy(f16::from_f32(3.0), &x, &mut y).launch(&device, 1)?;
//! assert_eq!(y.to_vec()?[0].to_f32(), [13.0, 26.0]);
//! # Ok(())
//! # }
//! ```

use std::fmt;
use std::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use half::{bf16, f16};

use crate::base::wrapper_element;

#[cfg(feature = "macros")]
kernel_macros::export_library!(packed: Bf16x2 F16x2);

macro_rules! pair {
    ($pair:ident of $half:ident) => {
        #[doc = concat!("Two `", stringify!($half), "`s. The low one comes first in memory.")]
        #[derive(Clone, Copy, Default)]
        #[repr(C)]
        pub struct $pair(u32);

        wrapper_element!($pair(u32));

        impl $pair {
            /// Packs two values.
            pub fn new(low: $half, high: $half) -> Self {
                Self(u32::from(low.to_bits()) | u32::from(high.to_bits()) << 16)
            }

            /// One value twice.
            pub fn splat(value: $half) -> Self {
                Self::new(value, value)
            }

            /// Rounds two values to the nearest.
            pub fn from_f32([low, high]: [f32; 2]) -> Self {
                Self::new($half::from_f32(low), $half::from_f32(high))
            }

            /// The pair with these bits.
            pub const fn from_bits(bits: u32) -> Self {
                Self(bits)
            }

            /// The pair's bits.
            pub const fn to_bits(self) -> u32 {
                self.0
            }

            /// The two values.
            pub fn to_array(self) -> [$half; 2] {
                [self.0 as u16, (self.0 >> 16) as u16].map($half::from_bits)
            }

            /// The two values, widened.
            pub fn to_f32(self) -> [f32; 2] {
                self.to_array().map($half::to_f32)
            }

            /// Clears the signs.
            pub fn abs(self) -> Self {
                Self(self.0 & 0x7fff_7fff)
            }

            /// `self * b + c`, rounded once.
            pub fn mul_add(self, b: Self, c: Self) -> Self {
                let (a, b, c) = (self.to_f32(), b.to_f32(), c.to_f32());
                Self::from_f32([0, 1].map(|i| fma_to_odd(a[i], b[i], c[i])))
            }

            /// The lesser in each half, as by [`f32::min`].
            pub fn min(self, other: Self) -> Self {
                self.zip(other, f32::min)
            }

            /// The greater in each half, as by [`f32::max`].
            pub fn max(self, other: Self) -> Self {
                self.zip(other, f32::max)
            }

            fn zip(self, other: Self, f: fn(f32, f32) -> f32) -> Self {
                let (a, b) = (self.to_f32(), other.to_f32());
                Self::from_f32([f(a[0], b[0]), f(a[1], b[1])])
            }
        }

        impl fmt::Debug for $pair {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.to_array().fmt(f)
            }
        }

        impl Neg for $pair {
            type Output = Self;

            fn neg(self) -> Self {
                Self(self.0 ^ 0x8000_8000)
            }
        }

        pair!($pair: Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign);
    };
    ($pair:ident: $($trait:ident $method:ident $assign:ident $assign_method:ident),*) => {$(
        impl $trait for $pair {
            type Output = Self;

            fn $method(self, rhs: Self) -> Self {
                self.zip(rhs, f32::$method)
            }
        }

        impl $assign for $pair {
            fn $assign_method(&mut self, rhs: Self) {
                *self = self.$method(rhs);
            }
        }
    )*};
}

pair!(F16x2 of f16);
pair!(Bf16x2 of bf16);

/// `a * b + c` for factors with an exact product. An inexact result is odd, so that rounding it to fewer
/// bits gives what rounding the exact one would.
fn fma_to_odd(a: f32, b: f32, c: f32) -> f32 {
    let (product, sum) = (a * b, a.mul_add(b, c));
    let part = sum - product;
    let error = (product - (sum - part)) + (c - part);
    if error == 0.0 || !error.is_finite() {
        return sum;
    }
    let is_too_large = (error < 0.0) != (sum < 0.0);
    f32::from_bits((sum.to_bits() - u32::from(is_too_large)) | 1)
}
