//! `kernel_algorithms::matmul` against cuBLAS, and with a bias and GELU against cuBLASLt.

mod cublas;

use kernel_algorithms::matmul::{
    Compiled, Input, Matmul, Matrix, MatrixMut, Output, Position, Unchanged,
};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Target, bf16, f16};

use self::cublas::{Cublas, Operands};
use crate::contest::{Clock, Contest};
use crate::data::{random, random_floats};
use crate::{Card, Result};

/// The entries of each result that are checked.
const SAMPLES: usize = 96;
/// The random numbers are a prime number of them, over and over, so that no two rows are alike.
const PERIOD: usize = 1_000_003;

#[derive(Clone, Copy)]
struct Problem {
    /// The result's rows and columns, and the terms.
    size: [usize; 3],
    is_b_transposed: bool,
    is_fused: bool,
}

trait Number: Input + Output<Self> {
    /// The item for this type, of those for `f32`, `f16` and `bf16`.
    fn choose<I: Copy>(items: [I; 3]) -> I;
}

macro_rules! numbers {
    ($($number:ty: $position:literal),*) => {$(
        impl Number for $number {
            fn choose<I: Copy>(items: [I; 3]) -> I {
                items[$position]
            }
        }
    )*};
}

numbers!(f32: 0, f16: 1, bf16: 2);

/// In the form with `tanh`, as cuBLASLt's is.
#[device]
fn bias_gelu(value: f32, at: Position, bias: &[bf16]) -> f32 {
    let x = value + bias[at.column].to_f32();
    fast::div(x, 1.0 + fast::exp(x * (x * x).mul_add(-0.071_354_82, -1.595_769)))
}

kernel_algorithms::epilogue!(BiasGelu = bias_gelu(&[bf16]) for bf16);

fn problem(size: [usize; 3]) -> Problem {
    Problem { size, is_b_transposed: false, is_fused: false }
}

pub fn square_suite(card: &Card) -> Result {
    let cublas = Cublas::open(&card.cuda)?;
    plain::<f32>(card, &cublas, problem([4096; 3]))?;
    plain::<bf16>(card, &cublas, problem([4096; 3]))?;
    plain::<bf16>(card, &cublas, problem([8192; 3]))?;
    plain::<f16>(card, &cublas, problem([4096; 3]))?;
    plain::<bf16>(card, &cublas, Problem { is_b_transposed: true, ..problem([4096; 3]) })?;
    contest(card, &cublas, Problem { is_fused: true, ..problem([4096; 3]) }, |product, bias, c| {
        product.epilogue(BiasGelu, bias).run(c)
    })
}

pub fn shapes_suite(card: &Card) -> Result {
    let cublas = Cublas::open(&card.cuda)?;
    let small = [[256; 3], [1024; 3], [2048; 3]];
    let tall = [[65536, 64, 512], [16, 4096, 4096], [128, 128, 65536]];
    for size in [&small[..], &tall, &[[1000; 3], [4097; 3]]].concat() {
        plain::<f32>(card, &cublas, problem(size))?;
        plain::<bf16>(card, &cublas, problem(size))?;
    }
    Ok(())
}

fn plain<T: Number>(card: &Card, cublas: &Cublas, problem: Problem) -> Result
where
    Unchanged: Compiled<T>,
{
    contest::<T>(card, cublas, problem, |product, _, c| product.run(c))
}

type Run<T> = fn(Matmul<'_, T>, &Buffer<T>, MatrixMut<'_, T>) -> std::result::Result<(), Error>;

fn contest<T: Number>(card: &Card, cublas: &Cublas, problem: Problem, run: Run<T>) -> Result {
    let Problem { size: [m, n, k], is_b_transposed, is_fused } = problem;
    let values = |seed, len: usize| {
        let period: Vec<T> =
            random_floats(seed, len.min(PERIOD)).into_iter().map(T::narrow).collect();
        let mut values = period.repeat(len.div_ceil(PERIOD));
        values.truncate(len);
        values
    };
    let (a, b, bias) = (values(1, m * k), values(2, k * n), values(3, n));
    let mut found = [T::narrow(f32::NAN)].repeat(m * n);
    let expected = samples(problem, &a, &b, &bias);

    let cuda = &card.cuda;
    let (on_card, c) = ([&a, &b, &bias].map(|it| cuda.upload(it)), cuda.upload(&found)?);
    let [their_a, their_b, their_bias] = on_card;
    let theirs = Operands { problem, a: their_a?, b: their_b?, bias: their_bias?, c };
    let fused = is_fused.then(|| cublas.plan_fused(&theirs)).transpose()?;
    let baseline = || fused.as_ref().map_or_else(|| cublas.multiply(&theirs), |fused| fused());
    let name = if is_fused { "cuBLASLt" } else { "cuBLAS" };
    baseline()?;
    theirs.c.read_into(&mut found)?;
    // cuBLAS may round partial sums to the result's type, as it does for `bf16` at 4097^3.
    check(name, &found, &expected, T::choose([k, 16 * k, 16 * k]))?;

    let options = [(is_b_transposed, ", b transposed"), (is_fused, ", with bias and GELU")];
    let options: String = options.iter().filter(|option| option.0).map(|option| option.1).collect();
    let title =
        format!("matmul of {}, {m} x {n} x {k}{options}", T::choose(["f32", "f16", "bf16"]));
    let work = 2.0 * (m * n * k) as f64;
    let runs = (3e11 / work).clamp(1.0, 20.0) as u32;
    let mut contest = Contest::new(title, Clock::Device(runs)).rate(work / 1e12, "TFLOP/s");
    contest.peer(cuda, name, String::new(), baseline);
    for (device, is_portable) in card.devices.iter().flat_map(|it| [(it, false), (it, true)]) {
        let has_two_forms =
            size_of::<T>() == 2 && device.capabilities().targets.contains(&Target::Sm90a);
        if is_portable && !has_two_forms {
            continue;
        }
        let (a, b, bias, mut c) =
            (device.upload(&a)?, device.upload(&b)?, device.upload(&bias)?, device.zeros(m * n)?);
        let ours = move |c: &mut Buffer<T>| {
            let b = if is_b_transposed {
                Matrix::new(&b, n, k).transposed()
            } else {
                Matrix::new(&b, k, n)
            };
            run(
                Matmul::new(Matrix::new(&a, m, k), b).portable(is_portable),
                &bias,
                MatrixMut::new(c, m, n),
            )
        };
        ours(&mut c)?;
        c.read_into(&mut found)?;
        check(&device.to_string(), &found, &expected, k)?;
        contest.ours_as(device, if is_portable { ", portable" } else { "" }, move || ours(&mut c));
    }
    contest.run()
}

/// Some entries' places and values, the first and the last among them.
fn samples<T: Number>(problem: Problem, a: &[T], b: &[T], bias: &[T]) -> Vec<(usize, f64)> {
    let Problem { size: [m, n, k], is_b_transposed, is_fused } = problem;
    let sample = |at: usize| {
        let (row, column, exact) = (at / n, at % n, |value: T| f64::from(value.widen()));
        let of_b = |term| if is_b_transposed { column * k + term } else { term * n + column };
        let sum: f64 = (0..k).map(|term| exact(a[row * k + term]) * exact(b[of_b(term)])).sum();
        let x = sum + exact(bias[column]);
        let gelu = 0.5
            * x
            * (1.0 + ((2.0 / std::f64::consts::PI).sqrt() * (x + 0.044715 * x.powi(3))).tanh());
        (at, if is_fused { gelu } else { sum })
    };
    random(4, SAMPLES, |bits| bits as usize % (m * n))
        .into_iter()
        .chain([0, m * n - 1])
        .map(sample)
        .collect()
}

/// Allows for the rounding of the result, and of `terms` additions in `f32`.
fn check<T: Number>(entrant: &str, found: &[T], expected: &[(usize, f64)], terms: usize) -> Result {
    for &(at, expected) in expected {
        let found = f64::from(found[at].widen());
        let allowed = expected.abs() * T::choose([1e-6, 1e-3, 8e-3])
            + terms as f64 * T::choose([1e-7, 2e-6, 2e-6]);
        if (found - expected).abs() > allowed || found.is_nan() {
            return Err(format!("{entrant}: [{at}] is {found}, not {expected}").into());
        }
    }
    Ok(())
}
