//! The complex numbers of the kernels, as which callers' buffers are seen.

use std::ops::{Add, Mul, Sub};

use kernel_runtime::prelude::*;

#[device]
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct Complex<T> {
    pub re: T,
    pub im: T,
}

#[device]
impl<T: Float> Complex<T> {
    pub fn zero() -> Self {
        Complex { re: T::ZERO, im: T::ZERO }
    }

    pub fn from_f64([re, im]: [f64; 2]) -> Self {
        Complex { re: T::from_f64(re), im: T::from_f64(im) }
    }

    pub fn conj(self) -> Self {
        Complex { re: self.re, im: -self.im }
    }

    pub fn times_minus_i(self) -> Self {
        Complex { re: self.im, im: -self.re }
    }

    pub fn scale(self, factor: T) -> Self {
        Complex { re: self.re * factor, im: self.im * factor }
    }
}

#[device]
impl<T: Float> Add for Complex<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Complex { re: self.re + other.re, im: self.im + other.im }
    }
}

#[device]
impl<T: Float> Sub for Complex<T> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Complex { re: self.re - other.re, im: self.im - other.im }
    }
}

#[device]
impl<T: Float> Mul for Complex<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Complex {
            re: self.re * other.re - self.im * other.im,
            im: self.re * other.im + self.im * other.re,
        }
    }
}

/// What a kernel does to values as they enter and leave it. An inverse transform is the forward one
/// between two conjugations, so both directions run the same code.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scaling<T> {
    /// -1 to conjugate, and otherwise 1.
    pub sign: T,
    pub factor: T,
}

#[device]
impl<T: Float> Scaling<T> {
    pub fn enter(self, value: Complex<T>) -> Complex<T> {
        Complex { re: value.re, im: value.im * self.sign }
    }

    pub fn leave(self, value: Complex<T>) -> Complex<T> {
        Complex { re: value.re * self.factor, im: value.im * (self.factor * self.sign) }
    }
}

/// Turns points `k` and `n - k` of the transform of `n` pairs of reals into twice point `k` of the
/// transform of the `2 * n` reals, and conjugates back again. `root` is `exp(-pi i k / n)`.
#[device]
pub fn untangle<T: Float>(point: Complex<T>, mirror: Complex<T>, root: Complex<T>) -> Complex<T> {
    point + mirror.conj() + ((point - mirror.conj()) * root).times_minus_i()
}
