//! Reductions and scans of numbers.

use std::fmt::Debug;

use kernel_algorithms::*;
use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Graph};

use super::starved::Starved;
use super::{Framed, assert_same, each_quick_device, everywhere, lengths, random};
use crate::devices::{each_device, open};

/// Checks the reduction and all four scans against a fold.
pub fn check<T: Element + Copy + PartialEq + Debug>(
    device: &Device,
    values: &[T],
    op: impl Scan<T> + Reduce<T>,
    (identity, combine): (T, impl Fn(T, T) -> T),
) {
    let mut totals = vec![identity];
    values.iter().for_each(|&value| totals.push(combine(totals[totals.len() - 1], value)));
    let (before, through) = (&totals[..values.len()], &totals[1..]);
    let frame = values.first().copied().unwrap_or(identity);
    let mut input = Framed::new(device, values, frame);
    let mut output = Framed::blank(device, values.len(), frame);
    assert_eq!(reduce(&input.part(), op).unwrap(), totals[values.len()], "on {device}");
    if values.len().is_multiple_of(2) {
        exclusive_scan(&input.part(), &mut output.part_mut(), op).unwrap();
        inclusive_scan_in_place(&mut input.part_mut(), op).unwrap();
        std::mem::swap(&mut input, &mut output);
    } else {
        inclusive_scan(&input.part(), &mut output.part_mut(), op).unwrap();
        exclusive_scan_in_place(&mut input.part_mut(), op).unwrap();
    }
    assert_same(device, &output.values(), through);
    assert_same(device, &input.values(), before);
}

#[test]
fn sums_of_any_length() {
    everywhere(|device| {
        for len in lengths(device, &[0, 1, 2, 8192, 8193, 33_005]) {
            check(device, &random(len, |bits| bits as u32), Sum, (0, u32::wrapping_add));
        }
    });
}

#[test]
fn each_number_and_operator() {
    macro_rules! integers {
        ($device:ident, $len:ident: $($integer:ident)*) => {$(
            let values = random($len, |bits| bits as $integer);
            check($device, &values, Sum, (0, $integer::wrapping_add));
            check($device, &values, Min, ($integer::MAX, Ord::min));
            check($device, &values, Max, ($integer::MIN, Ord::max));
        )*};
    }
    macro_rules! floats {
        ($device:ident, $len:ident: $($float:ident)*) => {$(
            // Sums of these are exact.
            let mut values = random($len, |bits| (bits as i8 | 1) as $float);
            check($device, &values, Sum, (0.0, |a, b| a + b));
            values[1] = $float::NAN;
            check($device, &values, Min, ($float::INFINITY, $float::min));
            check($device, &values, Max, ($float::NEG_INFINITY, $float::max));
        )*};
    }
    each_quick_device(|device| {
        let len = if device.backend() == Backend::Checker { 70 } else { 8_345 };
        integers!(device, len: u32 i32 u64 i64 usize isize);
        floats!(device, len: f32 f64);
    });
}

/// Compares the reduction and both scans with a fold from the first element. Any NaN matches any other.
fn check_without_identity(
    device: &Device,
    values: &[f32],
    op: impl Scan<f32> + Reduce<f32>,
    (identity, combine): (f32, fn(f32, f32) -> f32),
) {
    let mut totals = [&[identity], values].concat();
    (2..totals.len()).for_each(|i| totals[i] = combine(totals[i - 1], totals[i]));
    let bits = |all: &[f32]| Vec::from_iter(all.iter().map(|x| (!x.is_nan()).then(|| x.to_bits())));
    let (input, mut output) = (device.upload(values).unwrap(), device.zeros(values.len()).unwrap());
    assert_same(device, &bits(&[reduce(&input, op).unwrap()]), &bits(&totals[values.len()..]));
    inclusive_scan(&input, &mut output, op).unwrap();
    assert_same(device, &bits(&output.to_vec().unwrap()), &bits(&totals[1..]));
    exclusive_scan(&input, &mut output, op).unwrap();
    assert_same(device, &bits(&output.to_vec().unwrap()), &bits(&totals[..values.len()]));
}

#[test]
fn the_identity_stands_only_for_no_elements() {
    each_device(|device| {
        for len in lengths(device, &[0, 1, 3, 17_000]) {
            let mut values = vec![f32::NAN; len];
            for numbers in [0, len / 3] {
                values[len - numbers..].fill(2.5);
                check_without_identity(device, &values, Min, (f32::INFINITY, f32::min));
                check_without_identity(device, &values, Max, (f32::NEG_INFINITY, f32::max));
            }
            check_without_identity(device, &vec![-0.0; len], Sum, (0.0, |a, b| a + b));
        }
    });
}

#[test]
fn float_sums_have_the_same_bits_everywhere() {
    let values = random(40_000, |bits| (bits as i32 >> (bits >> 60)) as f32 / 3e5);
    let size: f64 = values.iter().map(|&value| f64::from(value.abs())).sum();
    let mut first = None;
    everywhere(|device| {
        for is_starved in [false, true] {
            let (input, mut output) =
                (device.upload(&values).unwrap(), device.zeros(40_001).unwrap());
            let mut sums = output.slice_mut(..40_000);
            match is_starved {
                false => inclusive_scan(&input, &mut sums, Sum).unwrap(),
                true => inclusive_scan(&input, &mut sums, Starved(Sum, 1)).unwrap(),
            }
            reduce_into(&input, &mut output.slice_mut(40_000..), Sum).unwrap();
            let found = output.to_vec().unwrap();
            assert_same(device, &found, first.get_or_insert_with(|| found.clone()));
        }
    });
    let mut exact = 0.0;
    for (found, value) in first.unwrap().into_iter().zip(values.iter().chain([&0.0])) {
        exact += f64::from(*value);
        assert!((f64::from(found) - exact).abs() < size * 1e-7, "{found} is far from {exact}");
    }
}

/// The CPU device has scans of its own, but not for a graph, which may be stored and run on a GPU.
#[test]
fn the_cpus_own_float_sums_keep_the_order_of_tiles() {
    macro_rules! compare {
        ($float:ident: $($len:expr),*) => {$({
            let device = &open(Backend::Cpu);
            let values = random($len, |bits| (bits as i32 >> (bits >> 60)) as $float / 3e5);
            let input = device.upload(&values).unwrap();
            for is_inclusive in [false, true] {
                let [mut own, mut tiled] = [(); 2].map(|()| device.upload(&values).unwrap());
                let scan = |output: &mut Buffer<$float>| match is_inclusive {
                    true => inclusive_scan(&input, output, Sum),
                    false => exclusive_scan_in_place(output, Sum),
                };
                scan(&mut own).unwrap();
                let mut graph = Graph::new(device);
graph.capture(|| scan(&mut tiled)).unwrap();
graph.replay().unwrap();
                assert_same(device, &own.to_vec().unwrap(), &tiled.to_vec().unwrap());
            }
        })*};
    }
    // The longest have more than two blocks of tiles, and so a carry.
    compare!(f32: 1, 31, 32, 8191, 8192, 25_003, 515 * 8192 + 5);
    compare!(f64: 17, 4096, 4097, 770 * 4096 + 19);
}

#[test]
fn the_cpus_own_scans_join_their_chunks() {
    let device = &open(Backend::Cpu);
    check(device, &random(300_001, |bits| bits as u32), Sum, (0, u32::wrapping_add));
    let mut values = random(300_002, |bits| bits as i32 as f32);
    values[..5_000].fill(f32::NAN);
    check_without_identity(device, &values, Min, (f32::INFINITY, f32::min));
}

/// The tiles after the starved ones cannot get their totals in the first launch, so the results
/// show that they were left and then finished.
#[test]
fn scans_survive_groups_that_get_no_time() {
    everywhere(|device| {
        for len in lengths(device, &[20_020]) {
            check(device, &random(len, |bits| bits), Starved(Sum, 1), (0, u64::wrapping_add));
        }
    });
}
