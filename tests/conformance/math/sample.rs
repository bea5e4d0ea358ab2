//! Seeded arguments.

use kernel_runtime::Element;
use kernel_runtime::prelude::*;

use crate::oracle::Random;

pub trait Real: Float + Element {
    /// The position of its bound in a [`Function`](super::catalog::Function).
    const INDEX: usize;

    /// Takes the top bits.
    fn from_word(word: u64) -> Self;
    /// The bits, which are the same for every NaN.
    fn word(self) -> u64;
}

impl Real for f32 {
    const INDEX: usize = 0;

    fn from_word(word: u64) -> f32 {
        f32::from_bits((word >> 32) as u32)
    }

    fn word(self) -> u64 {
        if self.is_nan() { u64::MAX } else { u64::from(self.to_bits()) << 32 }
    }
}

impl Real for f64 {
    const INDEX: usize = 1;

    fn from_word(word: u64) -> f64 {
        f64::from_bits(word)
    }

    fn word(self) -> u64 {
        if self.is_nan() { u64::MAX } else { self.to_bits() }
    }
}

impl Random {
    /// From -1 to 1.
    pub fn unit(&mut self) -> f64 {
        self.bits() as i64 as f64 / i64::MAX as f64
    }

    /// Any bits, a moderate number, or one close to where some function is delicate.
    pub fn real<T: Real>(&mut self) -> T {
        let (kind, unit) = (self.bits() % 8, self.unit());
        let slightly = 1.0 + unit * (-f64::from(T::MANTISSA_DIGITS) * self.unit().abs()).exp2();
        T::from_f64(match kind {
            0 => return T::from_word(self.bits()),
            1 => unit,
            2 => 3.0 * unit,
            3 => 12.0 * unit,
            4 => 160.0 * unit,
            5 => unit * (34.0 * self.unit()).exp2(),
            6 => (4.5 * self.unit()).round() * 0.5 * slightly,
            _ => (20.0 * self.unit().abs()).exp2().round() * std::f64::consts::FRAC_PI_2,
        })
    }

    /// Two arguments that suit the named function.
    pub fn arguments<T: Real>(&mut self, name: &str) -> (T, T) {
        let (x, y) = (self.real::<T>(), self.real::<T>());
        match name {
            "jn" | "yn" => (x, T::from_u64(self.bits() % 129)),
            "powf" if self.bits().is_multiple_of(2) => {
                let reach = 1.2 * T::MAX.to_f64().log2() / x.to_f64().abs().log2();
                let y = T::from_f64(reach * self.unit());
                (x, if x < T::ZERO { y.round() } else { y })
            }
            _ => (x, y),
        }
    }
}

/// Each pair of the values at which Annex F of C99 has something to say.
pub fn edges<T: Real>() -> impl Iterator<Item = (T, T)> {
    let plain = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 1000.0, f64::INFINITY, f64::NAN].map(T::from_f64);
    let sizes = plain.into_iter().chain([T::MAX, T::MIN_POSITIVE, T::MIN_POSITIVE * T::EPSILON]);
    let values = sizes.flat_map(|size| [size, -size]);
    values.clone().flat_map(move |x| values.clone().map(move |y| (x, y)))
}
