//! `transpose` and `softmax`.

use std::fmt::Debug;

use kernel_algorithms::*;
use kernel_runtime::Element;
use kernel_runtime::prelude::*;

use super::{Framed, assert_same, each_quick_device, everywhere, random};
use crate::devices::each_device;

fn check_transpose<T: Element + Copy + Debug + PartialEq>(
    device: &Device,
    [width, height]: [usize; 2],
    from_bits: impl Fn(u64) -> T,
) {
    let values = random(width * height, &from_bits);
    let expected: Vec<T> =
        (0..values.len()).map(|i| values[i % height * width + i / height]).collect();
    let input = Framed::new(device, &values, from_bits(1));
    let mut output = Framed::blank(device, values.len(), from_bits(2));
    transpose(&input.part(), &mut output.part_mut(), width).unwrap();
    assert_same(device, &output.values(), &expected);
}

#[test]
fn transposes_of_any_shape_and_element() {
    each_device(|device| check_transpose(device, [70, 45], |bits| bits as u32));
    each_quick_device(|device| {
        for size in [[0, 0], [5, 0], [1, 9], [300, 3], [32, 64], [70, 45], [9, 131]] {
            check_transpose(device, size, |bits| bits as u32);
            check_transpose(device, size, |bits| bits as u8);
            check_transpose(device, size, |bits| bits as i16);
            check_transpose(device, size, |bits| bits as f64);
            check_transpose(device, size, |bits| [bits as u8, 1, (bits >> 8) as u8]);
            check_transpose(device, size, |bits| [bits, !bits]);
        }
        if device.backend() != Backend::Checker {
            check_transpose(device, [1031, 1019], |bits| bits as f32);
        }
    });
}

/// Some scores are masked, and the others are far too large to be exponentiated as they are.
fn scores(len: usize) -> Vec<f32> {
    let score = |bits: u64| 500.0 + f32::from(bits as i16) / 4096.0;
    let mut scores =
        random(len, |bits| if bits >> 61 == 0 { f32::NEG_INFINITY } else { score(bits) });
    scores.iter_mut().take(3).for_each(|score| *score = 500.0);
    scores
}

fn exact_softmax(scores: &[f32], width: usize) -> Vec<f64> {
    let row = |row: &[f32]| {
        let weights: Vec<f64> = row.iter().map(|&score| (f64::from(score) - 500.0).exp()).collect();
        let sum: f64 = weights.iter().sum();
        weights.into_iter().map(move |weight| weight / sum)
    };
    scores.chunks(width).flat_map(row).collect()
}

#[test]
fn softmax_of_any_width() {
    for (width, rows) in
        [(1, 3), (4, 0), (12, 300), (77, 41), (1000, 5), (4096, 2), (4100, 2), (4101, 2)]
    {
        let singles = scores(width * rows);
        let doubles: Vec<f64> = singles.iter().map(|&score| score.into()).collect();
        let (expected, mut first) = (exact_softmax(&singles, width), None);
        let check = |device: &Device, found: &[f64], tolerance: f64| {
            let is_near = |(found, exact): (&f64, &f64)| (found - exact).abs() <= exact * tolerance;
            let near: Vec<bool> = found.iter().zip(&expected).map(is_near).collect();
            assert_same(device, &near, &vec![true; expected.len()]);
        };
        everywhere(|device| {
            let mut output = Framed::blank(device, singles.len(), 7.0);
            softmax(&Framed::new(device, &singles, 9e9).part(), &mut output.part_mut(), width)
                .unwrap();
            let found: Vec<f64> = output.values().into_iter().map(f64::from).collect();
            check(device, &found, 1e-6);
            assert_same(device, &found, first.get_or_insert_with(|| found.clone()));
        });
        each_quick_device(|device| {
            let mut output = Framed::blank(device, doubles.len(), 7.0);
            softmax(&Framed::new(device, &doubles, 9e9).part(), &mut output.part_mut(), width)
                .unwrap();
            check(device, &output.values(), 1e-13);
        });
    }
}

#[test]
fn a_row_without_a_softmax_is_all_nan() {
    each_quick_device(|device| {
        for width in [8, 4101] {
            let mut scores = [vec![f32::NEG_INFINITY; width], vec![1.0; 2 * width]].concat();
            scores[width + 5] = f32::NAN;
            let mut weights = device.zeros(scores.len()).unwrap();
            softmax(&device.upload(&scores).unwrap(), &mut weights, width).unwrap();
            let nans: Vec<bool> = weights.to_vec().unwrap().into_iter().map(f32::is_nan).collect();
            assert_same(device, &nans, &[vec![true; 2 * width], vec![false; width]].concat());
        }
    });
}
