//! What kernels call. Use it through `kernel_runtime::prelude`.

#![deny(unsafe_code)]

pub mod atomic;
#[allow(clippy::duplicate_mod, reason = "each precision compiles `real/`")]
mod double;
pub mod fast;
pub mod grid;
pub mod group;
pub mod image;
mod intrinsics;
pub mod loops;
pub mod math;
#[allow(clippy::duplicate_mod, reason = "each precision compiles `real/`")]
mod single;
mod sources;
pub mod subgroup;
pub mod target;

#[doc(hidden)]
pub use sources::SOURCES;
