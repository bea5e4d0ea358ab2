use kernel_runtime::prelude::*;

#[device]
struct NotReprC(f32);

#[device]
#[repr(C)]
enum Choice {
    A,
}

#[device]
#[repr(C)]
struct HoldsAnEnum(Choice);

#[kernel]
fn reference(_x: &f32) {}

#[kernel]
fn tuple(_x: (f32, u32)) {}

#[kernel]
fn wide(_x: u128) {}

#[kernel]
fn characters(_x: &[char]) {}

#[kernel]
fn unordered(_x: &mut [NotReprC]) {}

#[kernel]
fn nested(_x: HoldsAnEnum) {}

#[kernel]
fn heap(_x: Vec<f32>) {}

#[kernel]
fn too_large(_x: [f32; 2000]) {}

#[kernel]
fn returns() -> [f32; 2] {
    [0.0; 2]
}

fn main() {}
