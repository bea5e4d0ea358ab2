//! What kernels call. Use it through `kernel_runtime::prelude`.

#![forbid(unsafe_code)]

pub mod grid;
