//! OpenCL's rules for converting and sampling texels, in `f64`.

use kernel_runtime::f16;
use kernel_runtime::image::{Addressing, Filter, Sampler};

/// How a channel is stored.
#[derive(Clone, Copy, Debug)]
pub enum Encoding {
    /// With the integer that stands for 1.
    Unorm(f64),
    Snorm(f64),
    /// With its least and greatest values.
    Integer(f64, f64),
    Half,
    Single,
}

impl Encoding {
    /// The number that memory holds once a kernel has written `value`.
    pub fn store(self, value: f64) -> f64 {
        let scaled = |low: f32, one: f64| match value.is_nan() {
            true => 0.0,
            false => ((value as f32).clamp(low, 1.0) * one as f32).round_ties_even().into(),
        };
        match self {
            Encoding::Unorm(one) => scaled(0.0, one),
            Encoding::Snorm(one) => scaled(-1.0, one),
            Encoding::Half => f16::from_f32(value as f32).to_f64(),
            Encoding::Integer(..) | Encoding::Single => value,
        }
    }

    /// What a kernel reads where memory holds `stored`.
    pub fn load(self, stored: f64) -> f64 {
        match self {
            Encoding::Unorm(one) | Encoding::Snorm(one) => {
                (stored as f32 / one as f32).max(-1.0).into()
            }
            _ => stored,
        }
    }

    /// The gap between neighbouring values, for values of up to this size.
    fn step(self, size: f64) -> f64 {
        match self {
            Encoding::Unorm(one) | Encoding::Snorm(one) => 1.0 / one,
            Encoding::Half => size / 1024.0,
            _ => size * f64::from(f32::EPSILON),
        }
    }
}

/// One channel of an image, as kernels read it.
pub struct Plane {
    pub size: Vec<usize>,
    values: Vec<f64>,
    pub encoding: Encoding,
    /// The least and the greatest value, counting the border's.
    range: (f64, f64),
}

/// Every filter, addressing and normalization, on the texture unit and exact.
pub fn samplers() -> impl Iterator<Item = Sampler> {
    use Addressing::*;
    let filters = [Filter::Nearest, Filter::Linear].into_iter();
    filters
        .flat_map(|filter| {
            [ClampToEdge, Border, Repeat, Mirror].map(|mode| Sampler::new(filter, mode))
        })
        .flat_map(|sampler| [false, true].map(|normalized| sampler.normalized(normalized)))
        .flat_map(|sampler| [false, true].map(|exact| sampler.exact(exact)))
}

/// A coordinate in texels.
fn unnormalized(sampler: Sampler, coordinate: f32, len: usize) -> f64 {
    let (c, n) = (f64::from(coordinate), len as f64);
    match (sampler.addressing(), sampler.is_normalized()) {
        (Addressing::Repeat, true) => (c - c.floor()) * n,
        (Addressing::Mirror, true) => (c - 2.0 * (c / 2.0).round_ties_even()).abs() * n,
        (Addressing::Repeat | Addressing::Mirror, false) => c.rem_euclid(2.0 * n),
        (_, true) => c * n,
        (_, false) => c,
    }
}

/// The texel that a tap takes, unless that is the border.
fn address(addressing: Addressing, index: f64, len: usize) -> Option<usize> {
    let n = len as f64;
    let index = match addressing {
        Addressing::ClampToEdge => index.clamp(0.0, n - 1.0),
        Addressing::Border => index,
        Addressing::Repeat => index.rem_euclid(n),
        Addressing::Mirror => index.rem_euclid(2.0 * n).min((-1.0 - index).rem_euclid(2.0 * n)),
    };
    (0.0..n).contains(&index).then_some(index as usize)
}

impl Plane {
    pub fn new(size: &[usize], values: Vec<f64>, encoding: Encoding) -> Plane {
        let range = values.iter().fold((0.0, 0.0), |(low, high), &v| (v.min(low), v.max(high)));
        Plane { size: size.into(), values, encoding, range }
    }

    pub fn sample(&self, sampler: Sampler, at: &[f32]) -> f64 {
        // Each tap's position among the values, and its weight.
        let (mut taps, mut stride) = (vec![(Some(0), 1.0)], 1);
        for (&coordinate, &len) in at.iter().zip(&self.size) {
            let u = unnormalized(sampler, coordinate, len);
            let (below, fraction) = ((u - 0.5).floor(), (u - 0.5) - (u - 0.5).floor());
            let along = match sampler.filter() {
                Filter::Nearest => &[(u.floor(), 1.0)][..],
                Filter::Linear => &[(below, 1.0 - fraction), (below + 1.0, fraction)],
            };
            let mut next = Vec::new();
            for (start, weight) in taps {
                for &(index, share) in along {
                    let index = start.zip(address(sampler.addressing(), index, len));
                    next.push((index.map(|(start, index)| start + index * stride), weight * share));
                }
            }
            (taps, stride) = (next, stride * len);
        }
        taps.iter().map(|&(index, weight)| index.map_or(0.0, |i| self.values[i]) * weight).sum()
    }

    /// Whether rounding could move a nearest sample to another texel.
    pub fn is_on_an_edge(&self, sampler: Sampler, at: &[f32]) -> bool {
        at.iter().zip(&self.size).any(|(&coordinate, &len)| {
            let u = unnormalized(sampler, coordinate, len);
            (u - u.round()).abs() < 1.0 / 64.0 && u.abs() <= 2.0 * len as f64 + 1.0
        })
    }

    /// The bound that `docs/images.md` gives for a sample's error.
    pub fn bound(&self, sampler: Sampler, in_hardware: bool) -> f64 {
        if sampler.filter() == Filter::Nearest {
            return 0.0;
        }
        let (low, high) = self.range;
        let (spread, largest) = (high - low, high.max(-low));
        let of_axis = |&len: &usize| {
            let rounding = len as f64 * 2f64.powi(-22) * spread + 2f64.powi(-21) * largest;
            rounding + if in_hardware { spread / 256.0 + self.encoding.step(largest) } else { 0.0 }
        };
        self.size.iter().map(of_axis).sum()
    }
}
