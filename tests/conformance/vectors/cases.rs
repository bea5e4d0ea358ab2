//! Compares a function of glam's or num-complex's types in a kernel with the same on the host.

use std::fmt::Debug;

use kernel_runtime::glam::{DVec4, Vec4};
use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Launch};

use crate::devices::each_device;
use crate::oracle::Random;

/// Mostly ordinary numbers. In one vector of four, they are mixed with those at which forms differ.
pub fn floats<const N: usize>(random: &mut Random) -> [f64; N] {
    const EDGES: [f64; 10] = [0.0, -0.0, -0.0, 1.0, -0.25, 0.5, -2.5, 1e9, f64::INFINITY, f64::NAN];
    let has_edges = random.bits().is_multiple_of(4);
    std::array::from_fn(|_| match EDGES.get(random.bits() as usize % 12) {
        Some(&edge) if has_edges => edge,
        _ => random.bits() as i64 as f64 / (1u64 << 61) as f64,
    })
}

pub fn four(random: &mut Random) -> Vec4 {
    DVec4::from_array(floats(random)).as_vec4()
}

/// Numbers between -4 and 4, of which the math library has the platform's sines and cosines. So it has of their halves.
pub fn angles<const N: usize>(random: &mut Random) -> [f64; N] {
    let is_plain = |x: f64| {
        let single = x as f32;
        (math::sin(x), math::cos(x)) == x.sin_cos()
            && (math::sin(single), math::cos(single)) == single.sin_cos()
    };
    let numbers = std::iter::repeat_with(|| random.bits() as i64 as f64 / (1u64 << 61) as f64);
    let mut plain = numbers.filter(|&x| is_plain(x) && is_plain(x / 2.0));
    std::array::from_fn(|_| plain.next().unwrap())
}

/// Results are compared as text, which tells the zeros apart and the NaNs not.
pub fn same(actual: &str, expected: &str) -> bool {
    actual == expected
}

/// For results that pass through other functions of the math library, whose last bits are not the platform's.
pub fn near(actual: &str, expected: &str) -> bool {
    let tolerance = if expected.starts_with('D') { 1e-10 } else { 1e-4 };
    let is_gap = |c| "(), ".contains(c);
    actual.split(is_gap).zip(expected.split(is_gap)).all(|(a, b)| {
        match (a.parse::<f64>(), b.parse::<f64>()) {
            (Ok(x), Ok(y)) if y.is_finite() => (x - y).abs() <= tolerance * y.abs().max(1.0),
            _ => a == b,
        }
    })
}

pub fn compare<I: Element + Copy + Debug, O: Element + Debug, const N: usize>(
    agree: fn(&str, &str) -> bool,
    mut input: impl FnMut(&mut Random) -> I,
    kernel: impl Fn(&Buffer<I>, &mut Buffer<[O; N]>) -> Launch,
    on_host: impl Fn(I) -> [O; N],
) {
    let mut random = Random(5);
    let inputs: Vec<I> = (0..256).map(|_| input(&mut random)).collect();
    each_device(|device| {
        let mut outputs = device.zeros(inputs.len()).unwrap();
        kernel(&device.upload(&inputs).unwrap(), &mut outputs)
            .launch(device, inputs.len())
            .unwrap();
        for (&input, actual) in inputs.iter().zip(outputs.to_vec().unwrap()) {
            for (k, (actual, expected)) in actual.iter().zip(on_host(input)).enumerate() {
                let (actual, expected) = (format!("{actual:?}"), format!("{expected:?}"));
                assert!(
                    agree(&actual, &expected),
                    "result {k} of {input:?} is {actual}, not {expected}"
                );
            }
        }
    });
}

/// Declares a test of a function from three `$I`s to `$count` `$O`s.
macro_rules! case {
    ($name:ident: $($rest:tt)*) => {
        case!(same $name: $($rest)*);
    };
    ($agree:ident $name:ident: $I:ident => [$O:ident; $count:literal], $input:expr, |$inputs:pat_param| $body:block) => {
        #[test]
        fn $name() {
            #[device]
            fn results($inputs: [$I; 3]) -> [$O; $count] $body

            #[kernel]
            fn run(inputs: &[[$I; 3]], outputs: &mut [[$O; $count]]) {
                outputs[grid::index()] = results(inputs[grid::index()]);
            }

            crate::tools::validate(run::KERNEL);
            let input = |random: &mut crate::oracle::Random| std::array::from_fn(|_| $input(&mut *random));
            crate::vectors::cases::compare(crate::vectors::cases::$agree, input, |inputs, outputs| run(inputs, outputs), results);
        }
    };
}
pub(super) use case;
