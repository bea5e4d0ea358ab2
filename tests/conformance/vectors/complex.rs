//! Complex numbers.

#![allow(clippy::op_ref, reason = "the operators on references are under test")]

use kernel_runtime::num_complex::{Complex, Complex32, Complex64, c32, c64};
use kernel_runtime::prelude::*;

use super::cases::{angles, case, floats};
use crate::oracle::{Random, compare};

fn double(random: &mut Random) -> Complex64 {
    let [re, im] = floats(random);
    c64(re, im)
}

fn single(random: &mut Random) -> Complex32 {
    let Complex { re, im } = double(random);
    c32(re as f32, im as f32)
}

macro_rules! arithmetic {
    ($($name:ident: $C:ident $T:ident $input:ident,)*) => {$(
        case!($name: $C => [$C; 24], $input, |[a, b, c]| {
            let (s, mut d, mut e) = (c.re, a, a);
            d *= b;
            d -= &s;
            d /= &c;
            e %= b;
            e += 2.0;
            let tests = [a == b, a.is_nan(), a.is_finite(), a.is_infinite(), a.is_normal()];
            [
                a + b, &a - &b, a * &b, &a / b, a % b, d, e, -&a, a * s - 1.0, a / &s, a % s, s + a, &s - a, 2.0 * &a,
                s / a, s % a, a.inv(), a.conj().scale(s).unscale(b.re), a.powi((s * 2.0) as i32 % 9), a.powu(6),
                [a, b, c].iter().sum(), [a, b].into_iter().product(), $C::I * $C::from(a.norm_sqr()) + $C::default(),
                Complex::new(a.l1_norm(), tests.iter().fold(0.0, |bits, &test| 2.0 * bits + $T::from(test))),
            ]
        });
    )*};
}

arithmetic! {
    single_arithmetic: Complex32 f32 single,
    double_arithmetic: Complex64 f64 double,
}

/// Ordinary numbers, and points on the axes, where the branch cuts are.
fn tame(random: &mut Random) -> Complex32 {
    let parts = angles(random)
        .map(|x| [0.0, -0.0, 1.0, -1.0].get(random.bits() as usize % 16).copied().unwrap_or(x));
    let [re, im] = parts.map(|x| x as f32);
    c32(re, im)
}

case!(near functions: Complex32 => [Complex32; 24], tame, |[a, b, c]| {
    let (base, (radius, angle)) = (c.norm() + 1.5, a.to_polar());
    [
        a.exp(), a.exp2(), a.expf(base), a.ln(), a.log(base), a.log2(), a.log10(), a.powf(c.re), a.powc(b), a.sqrt(),
        a.cbrt(), a.sin(), a.cos(), a.tan(), a.sinh(), a.cosh(), a.tanh(), a.asin(), a.acos(), a.atan(), a.asinh(),
        a.acosh(), a.atanh(), Complex::from_polar(angle, radius).fdiv(b) * Complex::cis(c.im),
    ]
});

case!(near special_values: Complex64 => [Complex64; 4], double, |[a, _, _]| {
    // The sign of a NaN decides which part of its root is one.
    let known = if a.re.is_nan() { Complex::ONE } else { a };
    [a.exp(), known.sqrt(), a.ln(), a.finv()]
});

#[test]
fn they_are_elements_and_parameters_by_either_path() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    struct Sample {
        raw: num_complex::Complex<i16>,
        value: num_complex::Complex64,
    }

    #[device]
    fn turned(by: num_complex::Complex<i16>, Sample { raw, value }: Sample) -> Sample {
        let raw = 2 * (raw * by).conj() / Complex::new(1, 1) % 7 + raw.l1_norm();
        Sample { raw, value: value * num_complex::c64(raw.re, raw.im) }
    }

    #[kernel]
    fn run(by: Complex<i16>, inputs: &[Sample], outputs: &mut [Sample]) {
        outputs[grid::index()] = turned(by, inputs[grid::index()]);
    }

    let by = Complex::new(3, -2);
    let inputs =
        Vec::from_iter((-9..9).map(|x| Sample { raw: Complex::new(x, 5 - x), value: c64(x, 2) }));
    compare(&inputs, |inputs, outputs| run(by, inputs, outputs), |&it| turned(by, it));
}

#[test]
fn a_group_can_sum_them() {
    #[kernel(group = 100)]
    fn dot(x: &[Complex32], total: &mut [Complex32]) {
        let sum = group::reduce(
            x[group::thread()] * x[99 - group::thread()].conj() * Complex::I,
            |a, b| a + b,
        );
        if group::thread() == 0 {
            total[0] = sum;
        }
    }

    let x = Vec::from_iter((0..100i16).map(|i| c32(i % 7, i % 5 - 2)));
    let expected: Complex32 =
        x.iter().zip(x.iter().rev()).map(|(x, y)| x * y.conj() * Complex::I).sum();
    crate::devices::each_device(|device| {
        let mut total = device.zeros(1).unwrap();
        dot(&device.upload(&x).unwrap(), &mut total).launch_groups(device, 1).unwrap();
        assert_eq!(total.to_vec().unwrap(), [expected]);
    });
}
