//! What kernels call. Use it through `kernel_runtime::prelude`.

#![forbid(unsafe_code)]

#[allow(clippy::duplicate_mod, reason = "each precision compiles `real/`")]
mod double;
pub mod fast;
pub mod grid;
mod intrinsics;
pub mod math;
#[allow(clippy::duplicate_mod, reason = "each precision compiles `real/`")]
mod single;
mod sources;

#[doc(hidden)]
pub use sources::SOURCES;
