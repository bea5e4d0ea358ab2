//! Compiles each Rust snippet of the README and the manual, as a module named for its page and line.
//!
//! A snippet that has a `main` stands alone, and is run. Any other can use what is in `common`, and if it
//! has statements, `device`, the buffers `x` and `y` and the length `n`. What else it needs stands just before
//! it in the page, in a comment that starts with `<!-- given`. If that ends in an attribute, the attribute
//! applies to the snippet.

#![cfg(test)]
#![allow(unused, clippy::all)]

mod common {
    pub use kernel_runtime::prelude::*;

    pub type Outcome = Result<(), Box<dyn std::error::Error>>;

    #[kernel]
    pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
        y[grid::index()] += a * x[grid::index()];
    }

    /// Stands for a value that the reader has.
    pub fn any<T>() -> T {
        unreachable!("statements are compiled and never run")
    }
}

include!(concat!(env!("OUT_DIR"), "/snippets.rs"));
