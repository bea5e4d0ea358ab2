//! Histograms.

use std::fmt::Debug;

use kernel_algorithms::*;
use kernel_runtime::Element;
use kernel_runtime::prelude::*;

use super::{Framed, assert_same, each_quick_device, everywhere, lengths, random};
use crate::devices::each_device;

pub fn check<T: Element + Copy + Debug + Default>(
    device: &Device,
    values: &[T],
    (bins, count): (impl Histogram<T>, usize),
    bin: impl Fn(T) -> usize,
) {
    let mut expected = vec![0; count];
    values
        .iter()
        .map(|&value| bin(value))
        .filter(|&bin| bin < count)
        .for_each(|bin| expected[bin] += 1);
    let (input, mut counts) =
        (Framed::new(device, values, T::default()), Framed::blank(device, count, 9));
    histogram(&input.part(), &mut counts.part_mut(), bins).unwrap();
    assert_same(device, &counts.values(), &expected);
}

#[test]
fn bytes_of_any_number() {
    everywhere(|device| {
        for len in lengths(device, &[0, 1, 4097, 170_003]) {
            let bytes = random(len, |bits| (bits | bits >> 8) as u8);
            check(device, &bytes, (Identity, [256, 255, 300][len % 3]), usize::from);
        }
    });
}

#[test]
fn any_number_of_bins() {
    each_quick_device(|device| {
        for count in [0, 1, 77, 4000, 4001] {
            let values = random(9000, |bits| (bits % 5000) as i32 - 100);
            check(device, &values, (Identity, count), |value| value as usize);
        }
        check(device, &random(5000, |bits| bits as u16), (Identity, 1 << 16), usize::from);
        check(device, &random(5000, |bits| bits as u32 >> (bits >> 59)), (Identity, 50), |x| {
            x as usize
        });
        check(device, &random(5000, |bits| bits as i64 >> (bits & 63)), (Identity, 50), |x| {
            x as usize
        });
    });
}

#[test]
fn even_bins() {
    let edges = [-2.0, 6.0, 5.999_999_5, -2.000_000_2, f32::NAN, f32::INFINITY];
    let singles = [random(6000, |bits| f32::from(bits as i8) / 16.0), edges.to_vec()].concat();
    let doubles: Vec<f64> = singles.iter().map(|&value| value.into()).collect();
    let bin = |value: f64| if value >= -2.0 { ((value + 2.0) * 4.0) as usize } else { usize::MAX };
    each_device(|device| {
        check(device, &singles, (Even(-2.0, 6.0), 32), |value| bin(value.into()));
        check(device, &doubles, (Even(-2.0, 6.0), 32), bin);
    });
}
