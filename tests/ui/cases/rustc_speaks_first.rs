use kernel_runtime::prelude::*;

#[kernel]
fn mismatched(x: &mut [f32]) {
    x[0] = grid::index();
}

#[kernel]
fn read_only(x: &[f32]) {
    x[0] = 1.0;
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
fn panicking_constant(x: &mut [u32]) {
    const BAD: u32 = u32::MAX / (1 - 1);
    x[0] = BAD;
}

fn main() {}
