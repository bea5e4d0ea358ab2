use kernel_runtime::matrix::Accumulator;
use kernel_runtime::prelude::*;

#[kernel(group = 64)]
fn by_some_lanes(x: &mut [f32]) {
    if subgroup::lane() < 16 {
        Accumulator::splat(1.0).store(x, 16);
    }
}

#[kernel]
fn without_groups(x: &mut [f32]) {
    Accumulator::splat(1.0).store(x, 16);
}

fn main() {}
