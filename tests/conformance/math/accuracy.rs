//! The error of each inexact function on the host. `--nocapture` shows the largest ones.
//!
//! `KERNEL_MATH_CASES` sets the size of the `f32` sample, and `KERNEL_MATH_REFERENCE` names another
//! file from `scripts/math-reference.py` for `f64`.

use super::catalog::{FUNCTIONS, Function, evaluate};
use super::sample::{Real, edges};
use crate::oracle::Random;

/// The gap between the `T`s around `x`.
fn ulp<T: Real>(x: f64) -> f64 {
    let binade = f64::from_bits(x.to_bits() & f64::INFINITY.to_bits());
    binade.max(T::MIN_POSITIVE.to_f64()) * T::EPSILON.to_f64()
}

/// How many ULP lie between a result and `exact` plus `excess` ULP. Where a function is near zero by
/// cancellation, it is held to an absolute error, as CUDA's is: the ULP of 1, or of 1/2.
fn error<T: Real>(function: &Function, x: T, got: T, exact: f64, excess: f64) -> f64 {
    let (x, rounded) = (x.to_f64(), T::from_f64(exact));
    if !got.is_finite() || !exact.is_finite() || exact == 0.0 {
        let is_right = got.word() == rounded.word()
            || (matches!(function.name, "jn" | "yn") && got == rounded);
        return if is_right { 0.0 } else { f64::INFINITY };
    }
    let floor = match function.name {
        "j0" | "j1" | "y0" | "y1" if x.abs() >= 8.0 => 0.5,
        "lgamma" if (-23.0001..-2.2637).contains(&x) => 1.0,
        // Each step of the recurrence adds to the error.
        "jn" | "yn" => 2.0 + 16.0 * exact.abs(),
        _ => 0.0,
    };
    ((got.to_f64() - exact) / ulp::<T>(exact.abs().max(floor)) - excess).abs()
}

/// A case is two arguments, the result in `f64`, and the ULP by which the true one exceeds that.
fn check<T: Real>(mut cases: impl FnMut(&Function) -> Vec<(T, T, f64, f64)>) {
    let mut failed = Vec::new();
    for function in FUNCTIONS {
        let errors = cases(function).into_iter().map(|(x, y, exact, excess)| {
            let got = evaluate(function.id, x, y);
            (error(function, x, got, exact, excess), x, y, got, exact)
        });
        let (worst, x, y, got, exact) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("{:10} {worst:5.2} ULP at ({x:?}, {y:?}): {got:?} for {exact:?}", function.name);
        if worst > function.bounds[T::INDEX] {
            failed.push(function.name);
        }
    }
    assert!(failed.is_empty(), "these are out of bounds: {failed:?}");
}

/// [`edges`], but for orders that would take too long.
pub fn edges_of<T: Real>(function: &Function) -> impl Iterator<Item = (T, T)> {
    let has_order = matches!(function.name, "jn" | "yn");
    edges::<T>().filter(move |(_, y)| !has_order || y.abs().to_f64() < 10.0)
}

#[test]
fn f32_is_within_its_bounds() {
    let count = std::env::var("KERNEL_MATH_CASES").map_or(20_000, |text| text.parse().unwrap());
    check::<f32>(|function| {
        let mut random = Random(function.id.into());
        let count = if matches!(function.name, "jn" | "yn") { count / 10 } else { count };
        let sample = (0..count).map(|_| random.arguments::<f32>(function.name));
        let case = |(x, y): (f32, f32)| (x, y, (function.reference)(x.into(), y.into()), 0.0);
        sample.chain(edges_of(function)).map(case).collect()
    });
}

#[test]
fn f64_is_within_its_bounds() {
    let other = std::env::var_os("KERNEL_MATH_REFERENCE").map(|path| std::fs::read(path).unwrap());
    let mut bytes = other.as_deref().unwrap_or(include_bytes!("reference.bin"));
    check::<f64>(|function| {
        let header = bytes.split_off(..20).unwrap();
        assert_eq!(str::from_utf8(&header[..16]).unwrap().trim_end_matches('\0'), function.name);
        let count = u32::from_le_bytes(header[16..].try_into().unwrap()) as usize;
        let case = |case: &[u8]| {
            let (words, excess) = case.as_chunks();
            let [x, y, exact] = [0, 1, 2].map(|index| f64::from_le_bytes(words[index]));
            (x, y, exact, f32::from_le_bytes(excess.try_into().unwrap()).into())
        };
        let mut cases: Vec<_> =
            bytes.split_off(..28 * count).unwrap().chunks(28).map(case).collect();
        // The reference in `f64` can be trusted with zeros, infinities and NaN.
        let edges = edges_of(function).map(|(x, y)| (x, y, (function.reference)(x, y), 0.0));
        cases.extend(edges.filter(|case| case.2 == 0.0 || !case.2.is_finite()));
        cases
    });
}
