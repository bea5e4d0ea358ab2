//! The greatest and least elements. The oracle is a stable sort.

use std::cmp::Ordering;
use std::fmt::Debug;

use kernel_algorithms::*;
use kernel_runtime::f16;
use kernel_runtime::prelude::*;

use super::cuts::Cut;
use super::{Framed, assert_same, each_quick_device, everywhere, random};
use crate::devices::each_device;

fn check<K: Key + Debug + Default>(
    device: &Device,
    cut: &Cut,
    keys: &[K],
    (k, is_top): (usize, bool),
    order: impl Fn(&K, &K) -> Ordering,
) {
    let (input, len) = (Framed::new(device, keys, K::default()), cut.ranges.len() * k);
    let (mut values, mut indices) =
        (Framed::blank(device, len, K::default()), Framed::blank(device, len, 9));
    let (input, mut to, mut at) = (input.part(), values.part_mut(), indices.part_mut());
    match (k, is_top) {
        (1, true) => segmented_arg_max(&input, &mut to, &mut at, cut.segments()),
        (1, false) => segmented_arg_min(&input, &mut to, &mut at, cut.segments()),
        (_, true) => segmented_top_k(&input, &mut to, &mut at, cut.segments(), k),
        (_, false) => segmented_bottom_k(&input, &mut to, &mut at, cut.segments(), k),
    }
    .unwrap();
    let before = |a: &K, b: &K| if is_top { order(b, a) } else { order(a, b) };
    let (values, mut expected) = (values.values(), vec![]);
    for (range, values) in cut.ranges.iter().zip(values.chunks(k)) {
        let mut sorted = Vec::from_iter(keys[range.clone()].iter().zip(0u32..));
        sorted.sort_by(|a, b| before(a.0, b.0));
        for (place, value) in values.iter().enumerate() {
            expected.push(sorted.get(place).map_or(u32::MAX, |found| found.1));
            match sorted.get(place) {
                Some(found) => {
                    assert!(order(found.0, value).is_eq(), "{place} of {k} in {range:?}")
                }
                None => assert!(keys.iter().take(99).all(|key| before(key, value).is_le())),
            }
        }
    }
    assert_same(device, &indices.values(), &expected);
}

#[test]
fn of_any_segments() {
    each_device(|device| {
        for cut in [Cut::uneven(device), Cut::rows(90, 33), Cut::rows(2, 3000), Cut::rows(0, 5)] {
            let keys = random(cut.len(), |bits| bits as i32 >> (bits >> 59));
            check(device, &cut, &keys, (1, cut.len() % 7 < 3), i32::cmp);
            check(device, &cut, &keys, (5, cut.len() % 7 >= 3), i32::cmp);
        }
        // These take the most group memory.
        for k in [1, 257] {
            check(device, &Cut::rows(1, 900), &random(900, |bits| bits), (k, true), u64::cmp);
        }
    });
    everywhere(|device| {
        let cut = Cut::of_lengths(device, &[0, 3, 20_000, 600, 0, 8192, 49]);
        let keys = random(cut.len(), |bits| f32::from_bits(bits as u32));
        check(device, &cut, &keys, (50, true), f32::total_cmp);
    });
}

/// Each order takes its own path through the selection.
#[test]
fn of_rising_falling_and_tied_rows() {
    each_quick_device(|device| {
        let width = if device.capabilities().gpu { 1_500_001 } else { 13_001 };
        let rows: [fn(u32) -> u32; 5] = [|at| at, |at| !at, |_| 0, |_| u32::MAX, |at| at % 3];
        let keys = Vec::from_iter(rows.iter().flat_map(|key| (0..width as u32).map(key)));
        for k in [64, 1024] {
            check(device, &Cut::rows(5, width), &keys, (k, k == 64), u32::cmp);
        }
    });
}

#[test]
fn of_other_types_and_any_k() {
    each_quick_device(|device| {
        let doubles = random(9000, f64::from_bits);
        for k in [1, 2, 256, 257, 1025] {
            check(device, &Cut::rows(1, 9000), &doubles, (k, k % 2 == 0), f64::total_cmp);
        }
        check(device, &Cut::rows(2, 600), &random(1200, |bits| bits >> 62), (600, true), u64::cmp);
        let halves = random(2000, |bits| f16::from_bits(bits as u16));
        check(device, &Cut::rows(2, 1000), &halves, (9, true), f16::total_cmp);
    });
}

#[test]
fn of_a_whole_buffer() {
    each_device(|device| {
        let keys = device.upload(&[3, -8, 12, -8, 12]).unwrap();
        let (mut values, mut indices) = (device.zeros(2).unwrap(), device.zeros(2).unwrap());
        top_k(&keys, &mut values, &mut indices, 2).unwrap();
        assert_eq!(
            (values.to_vec().unwrap(), indices.to_vec().unwrap()),
            (vec![12, 12], vec![2, 4])
        );
        bottom_k(&keys, &mut values, &mut indices, 2).unwrap();
        assert_eq!(
            (values.to_vec().unwrap(), indices.to_vec().unwrap()),
            (vec![-8, -8], vec![1, 3])
        );
        assert_eq!(
            (arg_max(&keys).unwrap(), arg_min(&keys).unwrap()),
            (Some((2, 12)), Some((1, -8)))
        );
        assert_eq!(arg_max(&keys.slice(..0)).unwrap(), None);
    });
}
