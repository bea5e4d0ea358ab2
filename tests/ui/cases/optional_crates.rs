use kernel_runtime::prelude::*;

#[derive(Clone, Copy)]
struct Complex<T> {
    re: T,
    im: T,
}

#[kernel]
fn not_the_crates(out: &mut [f32]) {
    let z = Complex { re: 1.0, im: 2.0 };
    out[0] = z.re + z.im;
}

#[kernel]
fn host_instructions(out: &mut [bool]) {
    out[0] = glam::Vec4::USES_SSE2;
}

#[kernel]
fn padded(z: kernel_runtime::num_complex::Complex32) {
    println!("{z:9}");
}

fn main() {}
