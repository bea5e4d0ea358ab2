use kernel_runtime::prelude::*;

#[kernel]
fn copy(x: &[f32], y: &mut [f32]) {
    y[grid::index()] = x[grid::index()];
}

pub fn run(device: &Device, mut y: Buffer<f32>) {
    copy(&y, &mut y).launch(device, 1).unwrap();
}

fn main() {}

#[device]
struct Pair<'a>(&'a [f32], ViewMut<'a, f32, 1>);

#[kernel]
fn both(_pair: Pair<'_>) {}

pub fn overlap(device: &Device, mut y: Buffer<f32>) {
    both(PairArgs(&y, y.view_mut([1]).unwrap())).launch(device, 1).unwrap();
}
