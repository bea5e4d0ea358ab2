use kernel_runtime::prelude::*;

#[kernel]
fn misspelt(values: &mut [f32]) {
    valeus[0] = 1.0;
}

#[device]
mod names {
    pub struct Point {
        pub x: u32,
    }
    pub const ONE: u32 = 1;
}

#[kernel]
fn not_a_struct() {
    let _ = names::ONE { x: 1 };
}

#[kernel]
fn not_a_value() {
    let _ = names::Point;
}

#[kernel]
fn not_a_type() {
    let _: names::ONE;
}

#[kernel]
fn not_a_trait() {
    fn _bounded<T: names::Point>() {}
    _bounded::<u8>();
}

#[kernel]
fn no_associated_type() {
    fn first<T: Iterator<Missing = u8>>(_: T::Absent) {}
    first::<core::ops::Range<u8>>(0);
}

#[kernel]
fn bad_format() {
    panic!("{");
}

#[kernel]
fn unstable_expression() {
    let _ = try { 1 };
}

fn main() {}
