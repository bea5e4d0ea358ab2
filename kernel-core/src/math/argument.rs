//! The types that the functions take, and the choice of each one's precision.

use super::*;

/// A float type: `f32`, `f64`, or `f16` or `bf16`, which are computed in `f32`.
pub trait Argument: Copy + Sealed {
    #[doc(hidden)]
    const __IS_DOUBLE: bool;
    #[doc(hidden)]
    fn __from_f32(x: f32) -> Self;
    #[doc(hidden)]
    fn __from_f64(x: f64) -> Self;
    #[doc(hidden)]
    fn __to_f32(self) -> f32;
    #[doc(hidden)]
    fn __to_f64(self) -> f64;
}

impl Sealed for f32 {}

impl Argument for f32 {
    const __IS_DOUBLE: bool = false;

    fn __from_f32(x: f32) -> f32 {
        x
    }

    fn __from_f64(x: f64) -> f32 {
        x as f32
    }

    fn __to_f32(self) -> f32 {
        self
    }

    fn __to_f64(self) -> f64 {
        self as f64
    }
}

impl Sealed for f64 {}

impl Argument for f64 {
    const __IS_DOUBLE: bool = true;

    fn __from_f32(x: f32) -> f64 {
        x as f64
    }

    fn __from_f64(x: f64) -> f64 {
        x
    }

    fn __to_f32(self) -> f32 {
        self as f32
    }

    fn __to_f64(self) -> f64 {
        self
    }
}

pub(crate) fn unary<T: Argument>(
    x: T,
    in_f32: impl Fn(f32) -> f32,
    in_f64: impl Fn(f64) -> f64,
) -> T {
    if T::__IS_DOUBLE {
        T::__from_f64(in_f64(x.__to_f64()))
    } else {
        T::__from_f32(in_f32(x.__to_f32()))
    }
}

pub(crate) fn binary<T: Argument>(
    x: T,
    y: T,
    in_f32: impl Fn(f32, f32) -> f32,
    in_f64: impl Fn(f64, f64) -> f64,
) -> T {
    if T::__IS_DOUBLE {
        T::__from_f64(in_f64(x.__to_f64(), y.__to_f64()))
    } else {
        T::__from_f32(in_f32(x.__to_f32(), y.__to_f32()))
    }
}

pub(crate) fn ternary<T: Argument>(
    x: T,
    y: T,
    z: T,
    in_f32: impl Fn(f32, f32, f32) -> f32,
    in_f64: impl Fn(f64, f64, f64) -> f64,
) -> T {
    if T::__IS_DOUBLE {
        T::__from_f64(in_f64(x.__to_f64(), y.__to_f64(), z.__to_f64()))
    } else {
        T::__from_f32(in_f32(x.__to_f32(), y.__to_f32(), z.__to_f32()))
    }
}
