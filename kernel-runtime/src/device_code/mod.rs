//! Types and functions for use inside kernels.

#[cfg(feature = "glam")]
pub mod glam;
#[cfg(feature = "macros")]
pub mod hopper;
pub mod matrix;
pub mod packed;
