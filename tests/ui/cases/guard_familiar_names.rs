use kernel_runtime::prelude::*;

fn swap(_: &mut u32, _: &mut u32) {}

#[allow(non_snake_case)]
fn Some(x: u32) -> Option<u32> {
    Option::Some(x + 1)
}

mod grid {
    pub fn index() -> usize {
        0
    }
}

#[kernel]
fn function(x: &mut [u32]) {
    swap(&mut 1, &mut x[0]);
}

#[kernel]
fn variant(x: &mut [u32]) {
    x[0] = Some(1).unwrap();
}

#[kernel]
fn module(x: &mut [u32]) {
    x[grid::index()] = 1;
}

const PI: f32 = 3.0;

#[kernel]
fn constant(x: &mut [f32]) {
    x[0] = PI;
}

fn main() {}

macro_rules! matches {
    ($a:expr, $b:expr) => {
        $a > $b
    };
}

#[kernel]
fn own_macro(x: u32) -> bool {
    matches!(x, 3)
}
