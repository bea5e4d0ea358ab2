//! Kernels give the bits that the host's `math` does.

use std::fmt::Debug;

use half::f16;
use kernel_runtime::math::Rounding;
use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Launch};

use super::accuracy::edges_of;
use super::catalog::{FUNCTIONS, Function, evaluate};
use super::sample::{Real, edges};
use crate::devices::each_device;
use crate::oracle::{Random, compare, inputs};
use crate::tools::validate;

#[kernel]
pub fn evaluate_f32(id: u32, arguments: &[[f32; 2]], results: &mut [f32]) {
    let [x, y] = arguments[grid::index()];
    results[grid::index()] = evaluate(id, x, y);
}

fn same_bits<T: Real>(kernel: impl Fn(&Function, &Buffer<[T; 2]>, &mut Buffer<T>) -> Launch) {
    let count = std::env::var("KERNEL_MATH_CASES").map_or(2000, |text| text.parse().unwrap());
    let mut failures = Vec::new();
    for function in FUNCTIONS {
        let mut random = Random(function.id.into());
        let sample = (0..count).map(|_| random.arguments::<T>(function.name));
        let arguments: Vec<[T; 2]> = sample.chain(edges_of(function)).map(Into::into).collect();
        let expected: Vec<T> =
            arguments.iter().map(|&[x, y]| evaluate(function.id, x, y)).collect();
        each_device(|device| {
            let input = device.upload(&arguments).unwrap();
            let mut output = device.zeros(input.len()).unwrap();
            kernel(function, &input, &mut output).launch(device, input.len()).unwrap();
            let mut cases = arguments.iter().zip(output.to_vec().unwrap()).zip(&expected);
            let wrong = cases.find(|((_, got), host)| got.word() != host.word());
            failures.extend(wrong.map(|case| format!("{} on {device}: {case:?}", function.name)));
        });
    }
    assert!(failures.is_empty(), "((arguments, device), host) differ:\n{}", failures.join("\n"));
}

#[test]
fn f32_has_the_same_bits_everywhere() {
    validate(evaluate_f32::KERNEL);
    let capability_float64 = [0x0002_0011, 10];
    assert!(
        !evaluate_f32::KERNEL.spirv().array_windows().any(|words| *words == capability_float64)
    );
    same_bits::<f32>(|function, arguments, results| evaluate_f32(function.id, arguments, results));
}

#[test]
fn f64_has_the_same_bits_everywhere() {
    FUNCTIONS.iter().for_each(|function| validate(function.kernel));
    same_bits::<f64>(|function, arguments, results| (function.launch)(arguments, results));
}

#[device]
fn exact<T: Float>(x: T, y: T, z: T, direction: usize) -> [T; 22] {
    let rounding = match direction % 4 {
        0 => Rounding::Nearest,
        1 => Rounding::TowardZero,
        2 => Rounding::Up,
        _ => Rounding::Down,
    };
    let (fraction, exponent) = math::frexp_pair(x);
    let (rest, quotient) = math::remquo_pair(x, y);
    [
        fraction,
        T::from_i32(exponent),
        rest,
        T::from_i32(quotient),
        math::modf_pair(x).0,
        math::modf_pair(x).1,
        math::scalbn(x, y.to_i32()),
        T::from_i32(math::ilogb(x)),
        math::logb(x),
        math::nextafter(x, y),
        math::fdim(x, y),
        math::saturate(x),
        math::add_rounded(x, y, rounding),
        math::sub_rounded(x, y, rounding),
        math::mul_rounded(x, y, rounding),
        math::div_rounded(x, y, rounding),
        math::sqrt_rounded(x, rounding),
        math::fma_rounded(x, y, z, rounding),
        math::to_whole_rounded(x, rounding),
        math::from_i64_rounded(x.to_i64() ^ y.to_i64(), rounding),
        math::from_u64_rounded(x.to_u64() ^ y.to_u64(), rounding),
        T::from_f32(math::to_f32_rounded(x.to_f64().clamp(1e-30, 1e300) * 1.1, rounding)),
    ]
}

fn same_exact_bits<T: Real>(kernel: impl Fn(&Buffer<[T; 3]>, &mut Buffer<[T; 22]>) -> Launch) {
    let mut random = Random(4);
    let mut arguments: Vec<[T; 3]> = edges::<T>().map(|(x, y)| [x, y, -x]).collect();
    arguments.extend((0..2000).map(|_| [random.real::<T>(), random.real(), random.real()]));
    each_device(|device| {
        let input = device.upload(&arguments).unwrap();
        let mut output = device.zeros(input.len()).unwrap();
        kernel(&input, &mut output).launch(device, input.len()).unwrap();
        for (i, (&[x, y, z], got)) in arguments.iter().zip(output.to_vec().unwrap()).enumerate() {
            for (column, (got, host)) in got.into_iter().zip(exact(x, y, z, i)).enumerate() {
                let is_right = got.word() == host.word();
                assert!(is_right, "{column} of case {i}, {:?}, is {got:?} for {host:?}", [x, y, z]);
            }
        }
    });
}

#[test]
fn exact_functions_have_the_same_bits_everywhere() {
    #[kernel]
    fn single(arguments: &[[f32; 3]], results: &mut [[f32; 22]]) {
        let [x, y, z] = arguments[grid::index()];
        results[grid::index()] = exact(x, y, z, grid::index());
    }

    #[kernel]
    fn double(arguments: &[[f64; 3]], results: &mut [[f64; 22]]) {
        let [x, y, z] = arguments[grid::index()];
        results[grid::index()] = exact(x, y, z, grid::index());
    }

    same_exact_bits::<f32>(single);
    same_exact_bits::<f64>(double);
}

#[test]
fn sin_cos_is_the_sine_and_the_cosine() {
    #[kernel]
    fn run(arguments: &[f32], results: &mut [[u32; 2]]) {
        let (sine, cosine) = arguments[grid::index()].sin_cos();
        results[grid::index()] = [sine.to_bits(), cosine.to_bits()];
    }

    let sizes = (0..f32::INFINITY.to_bits()).step_by(1_000_003).map(f32::from_bits);
    let arguments = Vec::from_iter(sizes.flat_map(|size| [size, -size]));
    compare(&arguments, run, |&x| [math::sin(x).to_bits(), math::cos(x).to_bits()]);
}

/// Compares a kernel with a host function, on arguments from 1/16 to 1.
fn compare_moderate<O: Element + Debug + PartialEq>(
    kernel: impl Fn(&Buffer<f32>, &mut Buffer<O>) -> Launch,
    expected: impl Fn(f32) -> O,
) {
    let arguments: Vec<f32> = (16..256u16).map(|n| f32::from(n) / 256.0).collect();
    compare(&arguments, kernel, |&x| expected(x));
}

macro_rules! methods {
    ($($unary:ident)*; $($binary:ident)*) => {
        #[test]
        fn std_methods_are_the_math_functions() {
            #[kernel]
            fn run(arguments: &[f32], results: &mut [[f32; 26]]) {
                let x = arguments[grid::index()];
                let cosine = (x as f64).sin_cos().1 as f32;
                results[grid::index()] =
                    [$(x.$unary(),)* $(f32::$binary(x, 2.5),)* (1.0 + x).acosh(), cosine, 2f32.ln()];
            }

            compare_moderate(run, |x| {
                let cosine = math::cos(f64::from(x)) as f32;
                [$(math::$unary(x),)* $(math::$binary(x, 2.5),)* math::acosh(1.0 + x), cosine, math::ln(2.0)]
            });
        }
    };
}

methods! {
    exp exp2 exp_m1 ln log2 log10 ln_1p sin cos tan asin acos atan sinh cosh tanh asinh atanh cbrt;
    powf log atan2 hypot
}

#[device]
fn generic<T: Float>(x: T) -> T {
    let mut total: T =
        [x.abs(), x.sqrt(), x.recip(), x.powi(3), x.round(), x.exp()].into_iter().sum();
    total += x.mul_add(T::PI, T::from_f64(0.5)).clamp(T::ONE, T::E) % x.max(T::LN_2);
    total *= (-x).copysign(T::TAU).rem_euclid(T::SQRT_2) - T::from_usize(x.to_degrees().to_usize());
    if x.is_finite() && total < T::default() { total / x.powf(x) } else { x.sin_cos().0 }
}

#[test]
fn code_can_be_generic_over_precision() {
    #[kernel]
    fn run(arguments: &[f32], results: &mut [[f64; 3]]) {
        let x = arguments[grid::index()];
        let narrow = math::erf(half::f16::from_f32(x)).to_f64();
        results[grid::index()] = [generic(x) as f64, generic(x as f64), narrow];
    }

    let expected = |x| [generic(x) as f64, generic(x as f64), math::erf(f16::from_f32(x)).to_f64()];
    compare_moderate(run, expected);
}

#[device]
struct Polar {
    sine: f32,
    exponent: i32,
}

#[test]
fn out_parameters_reach_every_kind_of_place() {
    #[kernel]
    fn run(arguments: &[f32], results: &mut [[f32; 10]]) {
        let i = grid::index();
        let x = 40.0 * arguments[i];
        let (mut local, mut quotient) = (0.0, 0);
        let (mut polar, mut array) = (Polar { sine: 0.0, exponent: 0 }, [0.0; 3]);
        math::sincos(x, &mut polar.sine, &mut results[i][0]);
        math::sincospi(x, &mut array[x as usize % 3], &mut local);
        results[i][1] = math::frexp(x, &mut polar.exponent);
        results[i][2] = math::modf(x, &mut results[i][3]);
        results[i][4] = math::remquo(x, 0.75, &mut quotient);
        let rest =
            [polar.sine, array[x as usize % 3], local, polar.exponent as f32, quotient as f32];
        results[i][5..].copy_from_slice(&rest);
    }

    let expected = |x: f32| {
        let x = 40.0 * x;
        let ((fraction, exponent), (rest, n)) = (libm::frexpf(x), libm::remquof(x, 0.75));
        let (sine, cosine) = math::sincospi_pair(x);
        let (exponent, n) = (exponent as f32, (n % 8) as f32);
        [
            math::cos(x),
            fraction,
            x.fract(),
            x.trunc(),
            rest,
            math::sin(x),
            sine,
            cosine,
            exponent,
            n,
        ]
    };
    compare_moderate(run, expected);
}

#[test]
fn out_parameters_reach_group_memory() {
    #[kernel(group = 32)]
    fn run(results: &mut [[f32; 2]]) {
        let (sines, exponents) = (group::shared::<[f32; 32]>(), group::shared::<[i32; 32]>());
        let (i, mut cosine) = (group::thread(), 0.0);
        math::sincos(i as f32, &mut sines[i], &mut cosine);
        math::frexp(cosine, &mut exponents[i]);
        group::barrier();
        results[i] = [sines[31 - i], exponents[31 - i] as f32];
    }

    let pair = |i: u8| [math::sin(f32::from(i)), libm::frexpf(f32::from(i).cos()).1 as f32];
    each_device(|device| {
        let mut results = device.zeros(32).unwrap();
        run(&mut results).launch_groups(device, 1).unwrap();
        assert_eq!(results.to_vec().unwrap(), (0..32).rev().map(pair).collect::<Vec<_>>());
    });
}

#[device]
fn integers(a: u64, b: u64) -> [u64; 9] {
    let (x, y) = (a as i32, b as i32);
    [
        math::mul_hi(a, b),
        math::mul_hi(a as i64, b as i64) as u64,
        math::mul_hi(x, y) as u64,
        math::hadd(a, b),
        math::hadd(x, y) as u64,
        math::rhadd(x as u32, y as u32) as u64,
        math::sad(x, y, 7) as u64,
        math::sad(a, b, a),
        math::byte_perm(x as u32, y as u32, (a >> 32) as u32) as u64,
    ]
}

#[test]
fn integer_intrinsics_run_in_kernels() {
    #[kernel]
    fn run(arguments: &[[u64; 2]], results: &mut [[u64; 9]]) {
        let [a, b] = arguments[grid::index()];
        results[grid::index()] = integers(a, b);
    }

    compare(&inputs(), run, |&[a, b]| integers(a, b));
}

#[device]
mod steps {
    #[inline(never)]
    pub fn plain(mut n: u32, scale: f32) -> (u32, Option<f32>) {
        let mut digits = [0; 4];
        while n > 0 {
            digits[(n & 3) as usize & 3] += 1;
            n >>= 2;
        }
        (digits[1], (digits[2] > 0).then_some(scale * 2.0))
    }

    #[inline(never)]
    pub fn without_checks(n: u32, scale: f32) -> (u32, Option<f32>) {
        if n & 1 == 0 {
            return (n >> 1, None);
        }
        (n.wrapping_mul(3), Some(scale * 0.5))
    }

    #[inline(never)]
    pub fn may_panic(n: u32) -> u32 {
        1000 / n
    }

    #[inline(never)]
    pub fn by_reference(n: &mut u32) {
        *n += 1;
    }

    pub fn run(x: f32) -> [f32; 2] {
        let (first, second) = (plain((x * 1e4) as u32, x), without_checks((x * 999.0) as u32, x));
        let mut n = may_panic(first.0 + 1) + second.0 + without_checks(first.0, x).0;
        by_reference(&mut n);
        [n as f32, first.1.or(second.1).unwrap_or(-1.0)]
    }
}

#[test]
fn functions_that_are_never_inlined_stay_calls_where_they_can() {
    #[kernel]
    fn run(arguments: &[f32], results: &mut [[f32; 2]]) {
        results[grid::index()] = steps::run(arguments[grid::index()]);
    }

    let ptx = run::KERNEL.ptx();
    assert_eq!(
        ptx.lines().filter(|line| line.trim_start().starts_with("call")).count(),
        2,
        "{ptx}"
    );
    compare_moderate(run, steps::run);
}
