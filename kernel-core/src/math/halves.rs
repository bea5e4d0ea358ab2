//! The 16-bit floats as arguments.

use half::{bf16, f16};

use super::*;

impl Sealed for f16 {}

impl Argument for f16 {
    const __IS_DOUBLE: bool = false;

    fn __from_f32(x: f32) -> f16 {
        f16::from_f32(x)
    }

    fn __from_f64(x: f64) -> f16 {
        f16::from_f64(x)
    }

    fn __to_f32(self) -> f32 {
        f16::to_f32(self)
    }

    fn __to_f64(self) -> f64 {
        f16::to_f64(self)
    }
}

impl Sealed for bf16 {}

impl Argument for bf16 {
    const __IS_DOUBLE: bool = false;

    fn __from_f32(x: f32) -> bf16 {
        bf16::from_f32(x)
    }

    fn __from_f64(x: f64) -> bf16 {
        bf16::from_f64(x)
    }

    fn __to_f32(self) -> f32 {
        bf16::to_f32(self)
    }

    fn __to_f64(self) -> f64 {
        bf16::to_f64(self)
    }
}
