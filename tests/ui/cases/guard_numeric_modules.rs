//! Modules under the names of built-in types.
#![allow(warnings)]
use kernel_runtime::prelude::*;

mod constants {
    use core::f64 as f32;

    #[super::kernel]
    fn of_another_type() -> u64 {
        (f32::consts::PI as f64).to_bits()
    }
}

#[kernel]
fn a_type_behind_another_module() -> usize {
    use core::f64 as f32;
    size_of::<f32>()
}

fn main() {}
