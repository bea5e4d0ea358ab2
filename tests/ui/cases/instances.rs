use kernel_runtime::prelude::*;

#[kernel(instances(T = [f32], U = [u8]))]
fn stray<T>(_x: &[T]) {}

#[kernel(instances(T = [f32]))]
fn missing<T, const N: usize>(_x: &[T]) {}

#[kernel(instances(
    M = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17],
    N = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17]
))]
fn too_many<const M: usize, const N: usize>() {}

#[kernel]
fn too_generic<A, B, C, D, E, F, G, H, I>() {}

#[kernel(instances(T = [f32]))]
fn clear<T: Default>(x: &mut [T]) {
    x[grid::index()] = T::default();
}

kernel_runtime::instantiate!(clear);

pub fn unlisted(x: &mut Buffer<u8>) {
    let _ = clear(x);
}

#[device]
pub struct Pair<T>(T, T);

kernel_runtime::instantiate!(Pair<u8>);

#[kernel(instances(T = [u32]))]
fn validate<T: kernel_runtime::Element>(_value: T) {}

#[kernel]
fn calls_a_kernel(value: u32) {
    let _ = validate(value);
}

fn main() {}
