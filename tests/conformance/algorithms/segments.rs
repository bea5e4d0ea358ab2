//! Reductions, scans and sorts of rows and segments, and reductions along an axis.

use std::cmp::Ordering;
use std::fmt::Debug;

use kernel_algorithms::*;
use kernel_runtime::prelude::*;
use kernel_runtime::{Element, bf16};

use self::maps::{Compose, Map};
use super::cuts::Cut;
use super::{Framed, assert_same, each_quick_device, everywhere, random};
use crate::devices::{each_device, open};

#[device]
mod maps {
    /// `x * self.0 + self.1`. The order of two matters.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    #[repr(C)]
    pub struct Map(pub u32, pub u32);

    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Compose;

    impl kernel_algorithms::Operator<Map> for Compose {
        fn identity(self) -> Map {
            Map(1, 0)
        }

        fn combine(self, a: Map, b: Map) -> Map {
            Map(a.0.wrapping_mul(b.0), a.1.wrapping_mul(b.0).wrapping_add(b.1))
        }
    }
}

kernel_algorithms::instantiate!(segmented<Map, Compose>, reduce_axis<Map, Compose>);

fn any_map(bits: u64) -> Map {
    Map(bits as u32 | 1, (bits >> 32) as u32)
}

fn check_totals<T: Element + Copy + Debug + Default + PartialEq>(
    device: &Device,
    cut: &Cut,
    op: impl Segmented<T> + Operator<T>,
    make: impl Fn(u64) -> T,
) {
    let (values, blank) = (random(cut.len(), &make), make(7));
    let (mut totals, mut inclusive, mut exclusive) = (vec![], vec![], vec![]);
    for range in &cut.ranges {
        let mut total = op.identity();
        for &value in &values[range.clone()] {
            exclusive.push(total);
            total = op.combine(total, value);
            inclusive.push(total);
        }
        totals.push(total);
    }
    let (input, mut output) =
        (Framed::new(device, &values, blank), Framed::blank(device, totals.len(), blank));
    segmented_reduce(&input.part(), &mut output.part_mut(), cut.segments(), op).unwrap();
    assert_same(device, &output.values(), &totals);
    let mut output = Framed::blank(device, values.len(), blank);
    segmented_inclusive_scan(&input.part(), &mut output.part_mut(), cut.segments(), op).unwrap();
    assert_same(device, &output.values(), &inclusive);
    segmented_exclusive_scan(&input.part(), &mut output.part_mut(), cut.segments(), op).unwrap();
    assert_same(device, &output.values(), &exclusive);
}

#[test]
fn totals_of_any_segments() {
    each_device(|device| {
        Cut::all(device).iter().for_each(|cut| check_totals(device, cut, Sum, |bits| bits as u32));
    });
    everywhere(|device| check_totals(device, &Cut::uneven(device), Compose, any_map));
}

#[test]
fn totals_of_other_types() {
    each_quick_device(|device| {
        let cut = Cut::uneven(device);
        check_totals(device, &cut, Min, |bits| bits as i64);
        check_totals(device, &cut, Max, |bits| bits as i32 as f32);
        check_totals(device, &cut, Sum, |bits| f64::from(bits as i16));

        let (bytes, mut sums) =
            (device.upload(&[200u8; 6]).unwrap(), device.zeros::<u32>(6).unwrap());
        segmented_exclusive_scan(&bytes, &mut sums, Rows(3), Sum).unwrap();
        segmented_reduce(&bytes, &mut sums.slice_mut(..1), Rows(6), Sum).unwrap();
        assert_eq!(sums.to_vec().unwrap(), [1200, 200, 400, 0, 200, 400]);
        let (ones, mut sums) =
            (device.upload(&[bf16::ONE; 1024]).unwrap(), device.zeros::<bf16>(2).unwrap());
        segmented_reduce(&ones, &mut sums, Rows(512), Sum).unwrap();
        assert_eq!(sums.to_vec().unwrap(), [bf16::from_f32(512.0); 2]);
        reduce_axis(ones.view([2, 512]).unwrap(), 1, &mut sums, Sum).unwrap();
        assert_eq!(sums.to_vec().unwrap(), [bf16::from_f32(512.0); 2]);
    });
}

/// More tiles than one group joins, and on a GPU more than one for each thread.
#[test]
fn totals_of_very_long_segments() {
    each_quick_device(|device| {
        let long = if device.capabilities().gpu { 120_000_000 } else { 470_000 };
        if device.backend() != Backend::Checker {
            let cut = Cut::of_lengths(device, &[3000, long, 7]);
            let values = random(cut.len(), any_map);
            let fold =
                |range| Vec::from(&values[range]).into_iter().reduce(|a, b| Compose.combine(a, b));
            let expected = Vec::from_iter(cut.ranges.iter().cloned().filter_map(fold));
            let mut totals = device.zeros(3).unwrap();
            segmented_reduce(
                &device.upload(&values).unwrap(),
                &mut totals,
                cut.segments(),
                Compose,
            )
            .unwrap();
            assert_same(device, &totals.to_vec().unwrap(), &expected);
        }
    });
}

#[test]
fn float_sums_have_the_same_bits_everywhere() {
    let (values, mut first) = (random(9000, |bits| (bits as i32 as f32).cbrt()), None);
    everywhere(|device| {
        let (input, mut sums) = (device.upload(&values).unwrap(), device.zeros(9000).unwrap());
        segmented_inclusive_scan(&input, &mut sums, Rows(4500), Sum).unwrap();
        let sums = sums.to_vec().unwrap();
        assert_same(device, &sums, first.get_or_insert(sums.clone()));
    });
}

#[test]
fn each_axis_of_a_view() {
    each_device(|device| {
        let (values, shape) = (random(300 * 5 * 19, any_map), [300, 5, 19]);
        let buffer = device.upload(&values).unwrap();
        for ranges in [[0..300, 0..5, 0..19], [3..40, 1..2, 2..19], [0..4, 2..2, 0..3]] {
            let host = View::new(&values, shape).part(ranges.clone()).permuted([1, 2, 0]);
            let view = buffer.view(shape).unwrap().part(ranges).permuted([1, 2, 0]);
            for (axis, others) in [[1, 2], [0, 2], [0, 1]].into_iter().enumerate() {
                let host = host.permuted([axis, others[0], others[1]]);
                let [len, width, height] = host.shape();
                let expected = Vec::from_iter((0..width * height).map(|at| {
                    let line = (0..len).map(|x| host[[x, at % width, at / width]]);
                    line.fold(Compose.identity(), |a, b| Compose.combine(a, b))
                }));
                let mut totals = Framed::blank(device, expected.len(), Map(9, 9));
                reduce_axis(view, axis, &mut totals.part_mut(), Compose).unwrap();
                assert_same(device, &totals.values(), &expected);
            }
        }
        let (row, mut least) = (device.upload(&[4, -2, 7]).unwrap(), device.zeros(1).unwrap());
        reduce_axis(row.view([3]).unwrap(), 0, &mut least, Min).unwrap();
        assert_eq!(least.to_vec().unwrap(), [-2]);
    });
}

/// Sorts the keys alone, and in the other direction with values.
fn check_sorts<K: Key + Debug + Default, V: Element + Copy + Debug + PartialEq>(
    device: &Device,
    cut: &Cut,
    (make, order): (impl Fn(u64) -> K, impl Fn(&K, &K) -> Ordering),
    value: impl Fn(usize) -> V,
) {
    let (keys, values) = (random(cut.len(), make), Vec::from_iter((0..cut.len()).map(&value)));
    let is_same = |a: &[K], b: &[K]| a.iter().zip(b).all(|(a, b)| order(a, b).is_eq());
    let (mut sorted, mut pairs) =
        (keys.clone(), Vec::from_iter(keys.iter().copied().zip(values.clone())));
    for range in &cut.ranges {
        sorted[range.clone()].sort_by(&order);
        pairs[range.clone()].sort_by(|a, b| order(&b.0, &a.0));
    }
    let mut found = Framed::new(device, &keys, K::default());
    segmented_sort(&mut found.part_mut(), cut.segments()).unwrap();
    assert!(is_same(&found.values(), &sorted), "{} keys on {device}", keys.len());

    let (mut found, mut moved) =
        (Framed::new(device, &keys, K::default()), Framed::new(device, &values, value(9)));
    segmented_sort_pairs_descending(&mut found.part_mut(), &mut moved.part_mut(), cut.segments())
        .unwrap();
    let (keys, values): (Vec<K>, Vec<V>) = pairs.into_iter().unzip();
    assert_same(device, &moved.values(), &values);
    assert!(is_same(&found.values(), &keys), "{} pairs on {device}", keys.len());
}

#[test]
fn sorts_of_any_segments() {
    each_device(|device| {
        for cut in Cut::all(device) {
            check_sorts(device, &cut, (|bits| bits as i32 >> (bits >> 59), i32::cmp), |at| {
                at as u32
            });
        }
    });
}

#[test]
fn sorts_with_any_subgroups() {
    for lanes in [1, 2, 64] {
        let device = &Device::with_subgroup_size(Backend::Cpu, lanes).unwrap();
        for cut in [Cut::rows(9, 30), Cut::rows(5, 1000), Cut::rows(1, 9000)] {
            check_sorts(device, &cut, (|bits| !(bits as u32 >> 23), u32::cmp), |at| at as u32);
        }
    }
}

#[test]
fn sorts_of_other_types() {
    each_quick_device(|device| {
        let cut = Cut::uneven(device);
        check_sorts(device, &cut, (f64::from_bits, f64::total_cmp), |at| at as f32);
        check_sorts(device, &Cut::rows(70, 37), (|bits| bits as i64 >> 60, i64::cmp), |at| at);
        let halves = (|bits| bf16::from_bits(bits as u16), bf16::total_cmp);
        check_sorts(device, &Cut::rows(3, 50), halves, |at| [at as u8; 3]);
        check_sorts(device, &Cut::rows(2, 2500), (|bits| u64::MAX << (bits % 3), u64::cmp), |at| {
            at
        });
    });
    let device = open(Backend::Cpu);
    let (mut keys, mut values) =
        (device.upload(&[1, 2, 4, 3]).unwrap(), device.upload(b"abcd").unwrap());
    segmented_sort_pairs(&mut keys, &mut values, Rows(2)).unwrap();
    segmented_sort_descending(&mut keys, Rows(2)).unwrap();
    assert_eq!(
        (keys.to_vec().unwrap(), values.to_vec().unwrap()),
        (vec![2, 1, 4, 3], b"abdc".to_vec())
    );
}
