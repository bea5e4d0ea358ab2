use kernel_runtime::prelude::*;

#[kernel]
fn vector(x: &mut [u32]) {
    x[0] = vec![1, 2][0];
}

#[kernel]
fn boxed(x: &mut [u32]) {
    x[0] = *Box::new(1);
}

#[kernel]
fn copied(x: &mut [u32]) {
    x[0] = x.to_vec()[1];
}

#[kernel]
fn object(x: &mut [u32]) {
    let f: &dyn Fn() -> u32 = &|| 1;
    x[0] = f();
}

#[kernel]
fn raw_pointer(x: &mut [u32]) {
    let _p: *const u32 = &x[0];
}

#[kernel]
fn raw_borrow(x: &mut [u32]) {
    let _p = &raw const x[0];
}

#[kernel]
fn function_address(x: &mut [usize]) {
    #![allow(unknown_lints, function_casts_as_integer)]
    x[0] = u32::swap_bytes as usize;
}

fn main() {}
