//! Compiles a kernel's source to IR, SPIR-V and PTX. It does no I/O and is deterministic.
//!
//! This crate is internal to `kernel-runtime` and has no stable API.

#![forbid(unsafe_code)]

extern crate proc_macro;

mod back;
mod divergence;
pub mod execute;
pub mod front;
pub mod passes;
mod pipeline;

pub use pipeline::{Compiled, Goal, compile};
