//! The hardware's own forms are near the truth.

use kernel_runtime::Launch;
use kernel_runtime::prelude::*;

use crate::devices::each_device;
use crate::oracle::compare;
use crate::tools::validate;

fn exact(x: f64) -> [f64; 16] {
    let (root, (sine, cosine)) = (x.sqrt(), x.sin_cos());
    let exponentials = [x.exp(), x.exp2(), 10f64.powf(x), x.powf(2.5), x.tanh()];
    let rest = [x.ln(), x.log2(), x.log10(), sine, cosine, (0.25 * x).tan()];
    let algebraic = [root, root.recip(), x.recip(), 3.0 / x, libm::erf(x)];
    [&exponentials[..], &rest, &algebraic].concat().try_into().unwrap()
}

fn check(kernel: impl Fn(&Buffer<f32>, &mut Buffer<[f32; 16]>) -> Launch) {
    let arguments: Vec<f32> = (1..300u16).map(|n| f32::from(n) / 100.0).collect();
    each_device(|device| {
        let input = device.upload(&arguments).unwrap();
        let mut output = device.zeros(input.len()).unwrap();
        kernel(&input, &mut output).launch(device, input.len()).unwrap();
        for (&x, got) in arguments.iter().zip(output.to_vec().unwrap()) {
            for (column, (got, exact)) in got.into_iter().zip(exact(x.into())).enumerate() {
                // Vulkan promises no more of its sine and cosine.
                let tolerance = if (8..11).contains(&column) { 1e-3 } else { 1e-5 };
                let error = (f64::from(got) - exact).abs() / exact.abs().max(1.0);
                assert!(error < tolerance, "column {column} of {x} is {got} for {exact}");
            }
        }
    });
}

#[test]
fn fast_functions_are_close() {
    #[kernel]
    fn run(arguments: &[f32], results: &mut [[f32; 16]]) {
        let x = arguments[grid::index()];
        let (sine, cosine) = fast::sin_cos(x);
        results[grid::index()] = [
            fast::exp(x),
            fast::exp2(x),
            fast::exp10(x),
            fast::powf(x, 2.5),
            fast::tanh(x),
            fast::ln(x),
            fast::log2(x),
            fast::log10(x),
            sine,
            cosine,
            fast::tan(0.25 * x),
            fast::sqrt(x),
            fast::rsqrt(x),
            fast::recip(x),
            fast::div(3.0, x),
            math::erf(x),
        ];
    }

    validate(run::KERNEL);
    check(run);
}

#[test]
fn fast_math_takes_the_fast_forms_and_spares_the_other_functions() {
    #[kernel(fast_math)]
    fn run(arguments: &[f32], results: &mut [[f32; 16]]) {
        let x = arguments[grid::index()];
        let (sine, cosine) = x.sin_cos();
        let fused = (x * x + 1.0) - x * x * 0.5 - (0.5 * x) * x;
        results[grid::index()] = [
            x.exp(),
            x.exp2(),
            math::exp10(x),
            x.powf(2.5),
            x.tanh(),
            x.ln(),
            x.log2(),
            x.log10(),
            sine,
            cosine,
            (0.25 * x).tan(),
            x.sqrt() * fused,
            1.0 / x.sqrt(),
            x.recip(),
            3.0 / x,
            math::erf(x),
        ];
    }

    #[kernel(fast_math)]
    fn exact_ones(arguments: &[f32], results: &mut [[f32; 2]]) {
        let x = arguments[grid::index()];
        results[grid::index()] = [math::tgamma(x), (x as f64).ln_1p() as f32];
    }

    let ptx = run::KERNEL.ptx();
    assert!(!["div.rn", "sqrt.rn", "call"].iter().any(|slow| ptx.contains(slow)), "{ptx}");
    check(run);
    let arguments: Vec<f32> = (1..120u8).map(|n| f32::from(n) * 0.27).collect();
    let expected = |&x: &f32| [math::tgamma(x), math::ln_1p(f64::from(x)) as f32];
    compare(&arguments, exact_ones, expected);
}
