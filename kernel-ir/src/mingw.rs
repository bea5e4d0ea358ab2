//! MinGW's own `fma`, `round` and their `f32` twins round wrongly, and `mul_add` and `round` call them. These take their place, in
//! the macros and in a program, so that constants, the CPU device and device code on the host all get a GPU's bits.

#[unsafe(no_mangle)]
extern "C" fn fma(a: f64, b: f64, c: f64) -> f64 {
    libm::fma(a, b, c)
}

#[unsafe(no_mangle)]
extern "C" fn fmaf(a: f32, b: f32, c: f32) -> f32 {
    libm::fmaf(a, b, c)
}

#[unsafe(no_mangle)]
extern "C" fn round(x: f64) -> f64 {
    libm::round(x)
}

#[unsafe(no_mangle)]
extern "C" fn roundf(x: f32) -> f32 {
    libm::roundf(x)
}
