//! Floats that threads can update together, which `core::sync::atomic` lacks.

use std::fmt;
use std::sync::atomic::{self, Ordering};

#[cfg(feature = "half")]
use half::{bf16, f16};

macro_rules! atomic_float {
    ($atomic:ident, $float:ident, $bits:ident) => {
        #[doc = concat!("One `", stringify!($float), "`, with the methods of an atomic integer.")]
        ///
        /// A kernel takes a slice of them for a buffer of floats, or has them in group memory. They
        /// work on the host too. Floats are not associative, so a sum depends on the threads' order.
        #[derive(Default)]
        #[repr(transparent)]
        pub struct $atomic(atomic::$bits);

        impl $atomic {
            /// Makes one, on the host.
            pub const fn new(value: $float) -> Self {
                Self(atomic::$bits::new(value.to_bits()))
            }

            /// Gives the value.
            pub fn load(&self, order: Ordering) -> $float {
                $float::from_bits(self.0.load(order))
            }

            /// Sets the value.
            pub fn store(&self, value: $float, order: Ordering) {
                self.0.store(value.to_bits(), order);
            }

            /// Sets the value, and gives the one before.
            pub fn swap(&self, value: $float, order: Ordering) -> $float {
                $float::from_bits(self.0.swap(value.to_bits(), order))
            }

            /// Sets the value to `new` if it has the bits of `current`, and gives the one before.
            pub fn compare_exchange(
                &self,
                current: $float,
                new: $float,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$float, $float> {
                let found =
                    self.0.compare_exchange(current.to_bits(), new.to_bits(), success, failure);
                found.map($float::from_bits).map_err($float::from_bits)
            }

            /// The same as [`compare_exchange`](Self::compare_exchange).
            pub fn compare_exchange_weak(
                &self,
                current: $float,
                new: $float,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$float, $float> {
                self.compare_exchange(current, new, success, failure)
            }

            /// Sets the value to what `f` makes of it, unless that is `None`, and gives the one
            /// before. `f` runs again if another thread gets in between.
            pub fn fetch_update<F: FnMut($float) -> Option<$float>>(
                &self,
                set_order: Ordering,
                fetch_order: Ordering,
                mut f: F,
            ) -> Result<$float, $float> {
                let mut old = self.load(fetch_order);
                while let Some(new) = f(old) {
                    match self.compare_exchange(old, new, set_order, fetch_order) {
                        Ok(found) => return Ok(found),
                        Err(found) => old = found,
                    }
                }
                Err(old)
            }

            /// Adds to the value, and gives the one before.
            pub fn fetch_add(&self, value: $float, order: Ordering) -> $float {
                self.apply(order, |old| old + value)
            }

            /// Subtracts from the value, and gives the one before.
            pub fn fetch_sub(&self, value: $float, order: Ordering) -> $float {
                self.apply(order, |old| old - value)
            }

            /// Keeps the lesser value, ignoring one NaN, and gives the one before.
            pub fn fetch_min(&self, value: $float, order: Ordering) -> $float {
                self.apply(order, |old| old.min(value))
            }

            /// Keeps the greater value, ignoring one NaN, and gives the one before.
            pub fn fetch_max(&self, value: $float, order: Ordering) -> $float {
                self.apply(order, |old| old.max(value))
            }

            fn apply(&self, order: Ordering, f: impl Fn($float) -> $float) -> $float {
                let (Ok(old) | Err(old)) =
                    self.fetch_update(order, Ordering::Relaxed, |old| Some(f(old)));
                old
            }
        }

        impl fmt::Debug for $atomic {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.load(Ordering::Relaxed).fmt(f)
            }
        }
    };
}

#[cfg(feature = "half")]
atomic_float!(AtomicF16, f16, AtomicU16);
#[cfg(feature = "half")]
atomic_float!(AtomicBf16, bf16, AtomicU16);
atomic_float!(AtomicF32, f32, AtomicU32);
atomic_float!(AtomicF64, f64, AtomicU64);
