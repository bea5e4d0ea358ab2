//! Roots of unity, and the tables in which kernels find them.

use std::f64::consts::FRAC_PI_4;

use kernel_runtime::prelude::*;

use super::complex::Complex;

/// `exp(-2 pi i k / n)`. The angle is reduced to an octant in integers, so the error is about an ULP.
#[device]
pub const fn root(k: u64, n: u64) -> [f64; 2] {
    let (octant, rest) = (k % n * 8 / n, k % n * 8 % n);
    let angle = (if octant % 2 == 0 { rest } else { n - rest }) as f64 / n as f64 * FRAC_PI_4;
    // Taylor's series, since `sin_cos` is not `const`.
    let (mut cos, mut sinc, mut order) = (1.0, 1.0, 18.0);
    while order > 0.0 {
        cos = 1.0 - cos * (angle * angle) / (order * (order - 1.0));
        sinc = 1.0 - sinc * (angle * angle) / (order * (order + 1.0));
        order -= 2.0;
    }
    let sin = angle * sinc;
    match octant {
        0 => [cos, -sin],
        1 => [sin, -cos],
        2 => [-sin, -cos],
        3 => [-cos, -sin],
        4 => [-cos, sin],
        5 => [-sin, cos],
        6 => [sin, cos],
        _ => [cos, sin],
    }
}

/// All the `n`th roots of unity, as products from two tables of about `sqrt(n)` entries.
#[device]
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Roots {
    /// Where the fine table starts. It holds each root less 1, which loses less to rounding. The
    /// coarse one follows it.
    pub start: u32,
    /// The bits of a power that choose its fine entry.
    pub bits: u32,
}

#[device]
impl Roots {
    pub fn power<T: Float>(self, table: &[Complex<T>], power: u32) -> Complex<T> {
        let len = 1 << (self.bits % 32);
        let fine = entry(table, (self.start + (power & (len - 1))) as usize);
        let coarse = entry(table, (self.start + len + (power >> (self.bits % 32))) as usize);
        coarse + coarse * fine
    }
}

/// An element, or zero past the end.
#[device]
fn entry<T: Float>(values: &[Complex<T>], index: usize) -> Complex<T> {
    values.get(index).copied().unwrap_or(Complex::zero())
}

/// One step's constants, while the host gathers them.
pub struct Table<T>(pub Vec<Complex<T>>);

impl<T: Float> Table<T> {
    /// Gives where they start.
    pub fn append(&mut self, values: impl IntoIterator<Item = [f64; 2]>) -> u32 {
        let start = self.0.len() as u32;
        self.0.extend(values.into_iter().map(Complex::from_f64));
        start
    }

    pub fn append_roots(&mut self, n: usize) -> Roots {
        let (n, bits) = (n as u64, n.ilog2().div_ceil(2));
        let start = self.append((0..1 << bits).map(|k| root(k, n)).map(|[re, im]| [re - 1.0, im]));
        self.append((0..=n >> bits).map(|k| root(k << bits, n)));
        Roots { start, bits }
    }
}

/// Bluestein's chirp, `exp(-pi i k^2 / len)` for each `k` below `len`, and then zeros up to `padded`.
pub fn chirp(len: usize, padded: usize) -> impl Iterator<Item = [f64; 2]> {
    (0..padded).map(move |k| chirp_at(len, k))
}

/// The conjugate of what Bluestein's algorithm convolves with: the chirp, both ways round a circle of
/// `padded` points. It is divided by that, for the inverse transform.
pub fn filter(len: usize, padded: usize) -> impl Iterator<Item = [f64; 2]> {
    (0..padded).map(move |k| chirp_at(len, k.min(padded - k)).map(|part| part / padded as f64))
}

fn chirp_at(len: usize, k: usize) -> [f64; 2] {
    if k < len { root((k as u64).pow(2), 2 * len as u64) } else { [0.0; 2] }
}
