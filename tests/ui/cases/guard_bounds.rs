#![allow(warnings)]
use kernel_runtime::prelude::*;

#[device]
struct Bare;

#[device]
trait Label {
    fn label(&self) -> u32;
}

#[device]
impl<T: core::fmt::Debug> Label for T {
    fn label(&self) -> u32 {
        1
    }
}

impl Label for Bare {
    fn label(&self) -> u32 {
        2
    }
}

#[device]
fn label(it: impl Label) -> u32 {
    it.label()
}

#[kernel]
fn a_plain_impl_in_place_of_a_blanket() -> u32 {
    label(Bare)
}

fn main() {}
