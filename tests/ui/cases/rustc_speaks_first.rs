use kernel_runtime::prelude::*;

#[kernel]
fn mismatched(x: &mut [f32]) {
    x[0] = grid::index();
}

#[kernel]
fn read_only(x: &[f32]) {
    x[0] = 1.0;
}

fn main() {}
