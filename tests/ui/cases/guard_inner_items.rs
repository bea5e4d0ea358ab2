//! What a function's own items may hide.
#![allow(warnings)]
use kernel_runtime::prelude::*;

macro_rules! guard {
    ($name:ident) => {
        impl Drop for $name<'_> {
            fn drop(&mut self) {
                *self.0 = 0;
            }
        }
    };
}

#[kernel]
fn a_plain_macro_in_an_inner_item(mut x: u32) -> u32 {
    struct Reset<'a>(&'a mut u32);
    const _: () = {
        guard!(Reset);
    };
    Reset(&mut x);
    x
}

#[kernel]
fn an_impl_in_an_unused_function(mut x: u32) -> u32 {
    struct Reset<'a>(&'a mut u32);
    fn unused() {
        type Other<'a> = Reset<'a>;
        impl Drop for Other<'_> {
            fn drop(&mut self) {
                *self.0 = 0;
            }
        }
    }
    Reset(&mut x);
    x
}

/// Other macros under these names stand for another crate's.
mod foreign {
    pub use core::prelude::v1::{Default as Count, test as rewrite};
}

#[kernel]
fn a_derive_of_another_crate(x: u32) -> u32 {
    #[derive(foreign::Count)]
    struct Unused;
    x
}

#[kernel]
fn an_attribute_macro(x: u32) -> u32 {
    #[foreign::rewrite]
    fn unused() {}
    x
}

fn main() {}
