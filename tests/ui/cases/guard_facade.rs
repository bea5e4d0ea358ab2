//! Another crate hides items that have no identity at run time.
use kernel_runtime::prelude::*;

mod facade {
    test_helper::facade!();
}

#[kernel]
fn a_generic_function() -> usize {
    facade::width::<u16>()
}

#[kernel]
fn a_constant() -> usize {
    facade::ORIGIN.0
}

#[kernel]
fn an_item_that_is_passed_on() -> u32 {
    facade::Vector([1u32]).0[0]
}

fn main() {}
