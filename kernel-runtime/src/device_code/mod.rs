//! Types and functions for use inside kernels.

#[cfg(any(feature = "glam", feature = "num-complex"))]
mod foreign;
#[cfg(feature = "glam")]
pub mod glam;
#[cfg(feature = "macros")]
pub mod hopper;
pub mod matrix;
#[cfg(feature = "num-complex")]
pub mod num_complex;
pub mod packed;
