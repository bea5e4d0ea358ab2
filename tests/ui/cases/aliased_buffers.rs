use kernel_runtime::prelude::*;

#[kernel]
fn copy(x: &[f32], y: &mut [f32]) {
    y[grid::index()] = x[grid::index()];
}

pub fn run(device: &Device, mut y: Buffer<f32>) {
    copy(&y, &mut y).launch(device, 1).unwrap();
}

fn main() {}
