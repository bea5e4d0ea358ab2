//! What kernels call. Use it through `kernel_runtime::prelude`.

#![deny(unsafe_code)]
#![allow(
    clippy::manual_div_ceil,
    clippy::manual_is_multiple_of,
    reason = "in a kernel, an operator takes less time to compile than a call"
)]

pub mod atomic;
mod copies;
#[allow(clippy::duplicate_mod, reason = "each precision compiles `real/`")]
mod double;
pub mod fast;
pub mod grid;
pub mod group;
mod host;
pub mod image;
#[rustfmt::skip]
mod intrinsics;
pub mod loops;
pub mod math;
#[allow(clippy::duplicate_mod, reason = "each precision compiles `real/`")]
mod single;
mod sources;
pub mod subgroup;
pub mod target;
pub mod view;

#[doc(hidden)]
pub use sources::SOURCES;
