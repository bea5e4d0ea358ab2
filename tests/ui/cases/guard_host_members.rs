//! rustc takes a type's own member before a trait's, also one that is for the host alone.

use std::sync::atomic::AtomicU32;

use kernel_runtime::image::{Image1d, R};
use kernel_runtime::prelude::*;

#[device]
trait Rival {
    fn new(_: f32) {}
    fn clear_fault(&self) {}
    fn as_ptr(&self) {}
}

#[device]
impl<T> Rival for T {}

#[kernel]
fn of_an_image(image: &Image1d<R<f32>>) {
    image.clear_fault();
}

#[kernel]
fn of_a_float_atomic() {
    let _ = AtomicF32::new(1.0);
}

#[kernel]
fn of_an_integer_atomic(counts: &[AtomicU32]) {
    let _ = counts[0].as_ptr();
}

fn main() {}
