//! Fourier transforms beside cuFFT's, from one buffer to another.

mod cufft;
mod race;

use std::fmt;

use crate::{Card, Result};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Complex,
    FromReal,
    ToReal,
}

#[derive(Clone, Copy)]
struct Case {
    kind: Kind,
    shape: &'static [usize],
    batch: usize,
}

impl Case {
    fn points(self) -> usize {
        self.batch * self.shape.iter().product::<usize>()
    }

    /// The floats of its input and of its output.
    fn floats(self) -> [usize; 2] {
        let (points, width) = (self.points(), self.shape[self.shape.len() - 1]);
        let spectrum = 2 * points / width * (width / 2 + 1);
        match self.kind {
            Kind::Complex => [2 * points; 2],
            Kind::FromReal => [points, spectrum],
            Kind::ToReal => [spectrum, points],
        }
    }

    /// With the largest batch that has at most `1 << bits` points, or else a batch of one.
    fn filling(kind: Kind, bits: u32, shape: &'static [usize]) -> Case {
        Case { kind, shape, batch: ((1 << bits) / shape.iter().product::<usize>()).max(1) }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Complex => "complex",
            Kind::FromReal => "from real",
            Kind::ToReal => "to real",
        };
        write!(f, "{} of {:?}, {kind}", self.batch, self.shape)
    }
}

fn cases(kind: Kind, bits: u32, shapes: &[&'static [usize]]) -> Vec<Case> {
    shapes.iter().map(|shape| Case::filling(kind, bits, shape)).collect()
}

pub fn powers_suite(card: &Card) -> Result {
    let rows: &[&[usize]] = &[&[16], &[64], &[256], &[1024], &[2048], &[8192], &[1 << 14]];
    let long: &[&[usize]] = &[&[1 << 16], &[1 << 20], &[1 << 22], &[1 << 24]];
    let grids: &[&[usize]] = &[&[256; 2], &[1024; 2], &[2048; 2], &[64; 3], &[512; 3]];
    let cases = [
        cases(Kind::Complex, 25, &[rows, long, grids].concat()),
        cases(Kind::Complex, 28, &[&[4096], &[4096; 2], &[256; 3]]),
    ];
    race::all::<f32>(card, "powers of two", &cases.concat())
}

pub fn others_suite(card: &Card) -> Result {
    let smooth: &[&[usize]] = &[&[100], &[1000], &[1536], &[2187], &[10_000], &[1_000_000]];
    let grids: &[&[usize]] = &[&[1080, 1920], &[100; 3], &[192; 3]];
    let primes: &[&[usize]] = &[&[17], &[127], &[1009], &[4099], &[100_003], &[509; 2]];
    race::all::<f32>(
        card,
        "other lengths",
        &cases(Kind::Complex, 25, &[smooth, grids, primes].concat()),
    )
}

pub fn small_suite(card: &Card) -> Result {
    let rows: &[&[usize]] = &[&[256], &[4096], &[1 << 16], &[1 << 20], &[1000], &[1009]];
    let grids: &[&[usize]] = &[&[256; 2], &[1024; 2], &[64; 3], &[100; 3]];
    race::all::<f32>(card, "single transforms", &cases(Kind::Complex, 0, &[rows, grids].concat()))
}

pub fn real_suite(card: &Card) -> Result {
    let shapes: &[&[usize]] = &[&[1024], &[1 << 20], &[2048; 2], &[256; 3], &[1000], &[1001]];
    let cases = [Kind::FromReal, Kind::ToReal].map(|kind| cases(kind, 25, shapes));
    race::all::<f32>(card, "reals", &cases.concat())
}

pub fn double_suite(card: &Card) -> Result {
    let powers: &[&[usize]] = &[&[256], &[4096], &[1 << 20], &[2048; 2], &[256; 3]];
    let others: &[&[usize]] = &[&[1000], &[1009]];
    race::all::<f64>(card, "doubles", &cases(Kind::Complex, 24, &[powers, others].concat()))
}
