//! The `num-complex` crate, with its numbers as device code.
//!
//! These are that crate's own items, and a kernel can import them from either place.
//!
//! ```
//! use kernel_runtime::num_complex::Complex32;
//! use kernel_runtime::prelude::*;
//!
//! #[kernel]
//! fn step(c: Complex32, orbits: &mut [Complex32]) {
//!     let z = &mut orbits[grid::index()];
//!     *z = *z * *z + c;
//! }
//!
//! # fn main() -> Result<(), kernel_runtime::Error> {
//! let device = Device::best()?;
//! let mut orbits = device.upload(&[Complex32::I])?;
//! step(Complex32::new(0.5, 2.0), &mut orbits).launch(&device, 1)?;
//! assert_eq!(orbits.to_vec()?, [Complex32::new(-0.5, 2.0)]);
//! # Ok(())
//! # }
//! ```

#[doc(no_inline)]
pub use ::num_complex::*;

use super::foreign::struct_element;

#[cfg(feature = "macros")]
kernel_macros::export_library!(num_complex: Complex Complex32 Complex64 c32 c64);

pub(crate) mod guard {
    /// Compiles only if a name in device code is the item of num-complex's that it was taken for.
    pub const fn must_be_device_or_of_our_num_complex<T>(_: &T, _: &T) {}
}

struct_element!(Complex<T> { re: T, im: T });
