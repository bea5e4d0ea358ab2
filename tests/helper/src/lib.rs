//! A library of device code, as a user would publish one.
//!
//! Kernels work in doctests:
//!
//! ```
//! use kernel_runtime::prelude::*;
//!
//! #[device]
//! fn twice(x: u32) -> u32 {
//!     test_helper::scramble(x) % 100 * 2
//! }
//!
//! #[kernel]
//! fn fill(out: &mut [u32]) {
//!     out[grid::index()] = twice(grid::index() as u32);
//! }
//!
//! let device = Device::best()?;
//! let mut out = device.zeros(3)?;
//! fill(&mut out).launch(&device, 3)?;
//! assert_eq!(out.to_vec()?, [0, 1, 2].map(twice));
//! # Ok::<(), kernel_runtime::Error>(())
//! ```
//!
//! Before edition 2021 a panic's lone string is no format:
//!
//! ```edition2018
//! use kernel_runtime::prelude::*;
//!
//! #[kernel]
//! #[allow(non_fmt_panics)]
//! fn fail(x: u32) -> u32 {
//!     assert!(x == 0, "{x} {{");
//!     x
//! }
//!
//! let fault = fail(1).launch(&Device::best()?, 1).unwrap_err();
//! assert!(fault.to_string().ends_with(": {x} {{"), "{}", fault);
//! # Ok::<(), kernel_runtime::Error>(())
//! ```

// The macros must add no warning to a strict crate.
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, unreachable_pub, clippy::pedantic)]
#![deny(missing_debug_implementations, missing_copy_implementations, rust_2018_idioms)]

pub mod grouped;
pub mod optimised;

use kernel_runtime::prelude::*;

#[device]
const MULTIPLIER: u32 = 0x9e37_79b9;

#[device]
fn fold(x: u32) -> u32 {
    x ^ (x >> 15)
}

/// Uses items that are private to this crate.
#[device]
#[must_use]
pub fn scramble(x: u32) -> u32 {
    fold(x.wrapping_mul(MULTIPLIER))
}

/// Panics on the line that [`DIVISION_LINE`] gives, if `b` is zero.
#[device]
#[must_use]
pub fn divide(a: u32, b: u32) -> u32 {
    a / b
}

/// See [`divide`].
pub const DIVISION_LINE: u32 = line!() - 4;

/// Generic types, with their impls.
#[device]
pub mod algebra {
    use core::ops::{Add, Index, Mul};

    /// A vector of any length.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    pub struct Vector<T, const N: usize>(pub [T; N]);

    impl<T: Copy + Add<Output = T>, const N: usize> Add for Vector<T, N> {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Vector(core::array::from_fn(|i| self[i] + other[i]))
        }
    }

    impl<T, const N: usize> Index<usize> for Vector<T, N> {
        type Output = T;

        fn index(&self, index: usize) -> &T {
            &self.0[index]
        }
    }

    impl<T: Copy + Default + Add<Output = T> + Mul<Output = T>, const N: usize> Vector<T, N> {
        /// The inner product.
        pub fn dot(&self, other: &Self) -> T {
            self.0.iter().zip(&other.0).fold(T::default(), |sum, (&a, &b)| sum + a * b)
        }
    }

    /// A way to combine two values.
    pub trait Combine<T> {
        /// Combines them.
        fn combine(a: T, b: T) -> T;
    }

    /// Takes the greater.
    #[derive(Clone, Copy, Debug)]
    pub struct Greater;

    impl<T: PartialOrd> Combine<T> for Greater {
        fn combine(a: T, b: T) -> T {
            if a > b { a } else { b }
        }
    }
}

/// Combines each `N` neighbours.
#[kernel(instances(T = [u32, f32], C = [algebra::Greater], N = [2, 4]))]
pub fn pool<T: Copy, C: algebra::Combine<T>, const N: usize>(input: &[T], output: &mut [T]) {
    let window = &input[grid::index() * N..][..N];
    output[grid::index()] = window[1..].iter().copied().fold(window[0], C::combine);
}

/// Scrambles each value.
#[kernel]
pub fn scramble_all(values: &mut [u32]) {
    let value = &mut values[grid::index()];
    if let 1.. = *value {
        let value_before = *value;
        *value = scramble(value_before);
    }
}

/// What its users import by a glob.
pub mod bits {
    use kernel_runtime::prelude::*;

    /// Passes the trait on without its name.
    pub mod unnamed {
        pub use super::Folded as _;
    }

    /// The low byte.
    #[device]
    pub const MASK: u32 = 0xff;

    /// Has the name of a standard macro, and of a function in the crate's root.
    #[device]
    #[must_use]
    pub fn line(x: u32) -> u32 {
        x & MASK
    }

    /// Adds a method to a built-in type.
    #[device]
    pub trait Folded {
        /// The high half, on the low.
        #[must_use]
        fn folded(self) -> Self;
    }

    #[device]
    impl Folded for u32 {
        fn folded(self) -> u32 {
            super::fold(self)
        }
    }
}

/// See [`bits::line`].
#[device]
#[must_use]
pub fn line(x: u32) -> u32 {
    x / 80
}

/// Has the name of [`bits::MASK`].
#[device]
pub const MASK: u32 = 0xffff;

/// Writes items that their crate's files do not show.
#[macro_export]
macro_rules! unseen_items {
    () => {
        fn line<T>(_: T) -> u32 {
            2
        }

        #[device]
        fn step<T>(_: T) -> u32 {
            2
        }
    };
}

/// Stands for a crate that passes on this one's items by name, and hides some of them on the way.
#[macro_export]
macro_rules! facade {
    () => {
        mod inner {
            pub use $crate::algebra::*;
            pub use $crate::*;

            pub fn width<T>() -> usize {
                0
            }

            pub const ORIGIN: Opaque = Opaque(1);
        }

        pub use inner::{ORIGIN, Vector, width};
    };
}

mod private {
    use kernel_runtime::prelude::*;

    /// Has no identity at run time.
    #[device]
    #[must_use]
    pub fn width<T>() -> usize {
        size_of::<T>()
    }
}

pub use private::width;

/// Cannot be printed.
#[device]
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations)]
pub struct Opaque(pub usize);

/// Cannot be told from another by its value.
#[device]
pub const ORIGIN: Opaque = Opaque(0);

/// Writes a kernel that adds a value to [`MASK`].
#[macro_export]
macro_rules! mask_plus {
    ($value:expr) => {
        #[kernel]
        fn mask_plus() -> u32 {
            $crate::MASK + $value
        }
    };
}

/// Has the name of a standard macro.
#[macro_export]
macro_rules! cfg {
    ($($predicate:tt)*) => {
        true
    };
}

/// Passes a trait on under a condition.
#[cfg(any())]
pub mod chosen {
    pub use crate::bits::Folded as _;
}

/// Takes its place.
#[cfg(not(any()))]
pub mod chosen {}
