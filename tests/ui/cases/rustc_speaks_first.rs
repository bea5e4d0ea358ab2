use kernel_runtime::prelude::*;

#[kernel]
fn mismatched(x: &mut [f32]) {
    x[0] = grid::index();
}

#[kernel]
fn read_only(x: &[f32]) {
    x[0] = 1.0;
}

#[device]
mod names {
    pub struct Point {
        pub x: u32,
    }
    pub const ONE: u32 = 1;
}

#[kernel]
fn not_a_function(n: u32) {
    n();
}

#[kernel]
fn no_loop() {
    break;
}

#[kernel]
fn not_a_struct() {
    let _ = u32 { x: 1 };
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
fn too_many_fields(n: u32) {
    let (_, _, _) = (n, n);
}

#[kernel]
fn not_a_slice(n: u32) {
    let [_] = n;
}

#[kernel]
fn too_many_arguments() {
    let _: Option<u8, u8> = None;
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

#[kernel]
fn panicking_constant(x: &mut [u32]) {
    const BAD: u32 = [1][names::ONE as usize];
    x[0] = BAD;
}

fn main() {}
