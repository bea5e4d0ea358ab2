//! Group kernels that have native code on the CPU device. The other devices must agree.

use std::sync::mpsc::channel;
use std::time::Duration;

use kernel_runtime::Error;
use kernel_runtime::prelude::*;
use test_helper::grouped::*;

use crate::devices::{each_device, each_fresh_device, open};
use crate::oracle::Random;

fn numbers(len: usize) -> Vec<u32> {
    let mut random = Random(len as u64);
    (0..len).map(|_| random.bits() as u32 >> 12).collect()
}

fn floats(len: usize) -> Vec<f32> {
    numbers(len).into_iter().map(|number| number as f32 / 7e3 + 1.0).collect()
}

#[test]
fn only_subgroups_keep_a_kernel_on_the_machine() {
    let native = [
        sum_by_halves::KERNEL,
        multiply::KERNEL,
        normalise::KERNEL,
        digest_positions::KERNEL,
        count_in_groups::KERNEL,
        stumble::KERNEL,
        reverse_and_add::KERNEL,
    ];
    assert_eq!(native.map(|it| it.has_native_code()), [true; _]);
    assert!(!swap_lanes::KERNEL.has_native_code());
    let device = Device::with_subgroup_size(Backend::Cpu, 4).unwrap();
    let mut out = device.zeros(64).unwrap();
    swap_lanes(&mut out).launch_groups(&device, 1).unwrap();
    assert!(out.to_vec().unwrap().into_iter().eq((0..64).map(|i| (i ^ 1) + 4)));
}

#[test]
fn a_tree_of_barriers_adds() {
    let numbers = numbers(2_345);
    let expected = Vec::from_iter(numbers.chunks(100).map(|part| part.iter().sum::<u32>()));
    each_device(|device| {
        let (input, mut sums) = (device.upload(&numbers).unwrap(), device.zeros(24).unwrap());
        sum_by_halves(&input, &mut sums).launch_groups(device, 24).unwrap();
        assert_eq!(sums.to_vec().unwrap(), expected);
    });
    let device = open(Backend::Cpu);
    let (input, mut sums) = (device.upload(&numbers).unwrap(), device.zeros(24).unwrap());
    sum_by_halves(&input, &mut sums).with_len(77).launch_groups(&device, 24).unwrap();
    let Err(Error::Fault(fault)) = device.sync() else { panic!("no fault") };
    assert_eq!(fault.thread, [77, 0, 0]);
    assert_eq!(fault.message, "index out of bounds: the len is 77 but the index is 77");
}

#[test]
fn tiles_multiply_up_to_their_edges() {
    for n in [1, 8, 27] {
        let both = floats(2 * n * n);
        let (a, b) = both.split_at(n * n);
        let entry = |i: usize| (0..n).fold(0.0, |sum, k| sum + a[i / n * n + k] * b[k * n + i % n]);
        each_device(|device| {
            let [a, b] = [a, b].map(|it| device.upload(it).unwrap());
            let mut c = device.zeros(n * n).unwrap();
            multiply(n, &a, &b, &mut c).launch_groups(device, [n.div_ceil(8); 2]).unwrap();
            assert!(c.to_vec().unwrap().into_iter().eq((0..n * n).map(entry)));
        });
    }
}

#[test]
fn a_groups_sum_keeps_its_order() {
    for n in [1, 23, 24, 96, 250] {
        let rows = floats(5 * n);
        let expected = Vec::from_iter(rows.chunks(n).flat_map(|row| {
            let mut sums =
                Vec::from_iter((0..24).map(|t| row.iter().skip(t).step_by(24).sum::<f32>()));
            while sums.len() > 1 {
                sums = sums.chunks(2).map(|pair| pair.iter().sum()).collect();
            }
            row.iter().map(move |it| it / sums[0])
        }));
        each_device(|device| {
            let mut rows = device.upload(&rows).unwrap();
            normalise(n, &mut rows).launch_groups(device, 5).unwrap();
            assert_eq!(rows.to_vec().unwrap(), expected);
        });
    }
}

#[test]
fn groups_on_three_axes_scan_by_rank() {
    let mut expected = vec![[0; 4]; 15 * 6 * 8];
    for group in 0..3 * 2 * 4 {
        let (across, down, deep, mut digest) = (group % 3, group / 3 % 2, group / 6, 0);
        for rank in 0..30 {
            let (x, y, z) = (5 * across + rank % 5, 3 * down + rank / 5 % 3, 2 * deep + rank / 15);
            let index = (z * 6 + y) * 15 + x;
            expected[index] = [across, down, deep, digest];
            digest = (3 * digest + index) % 1009;
        }
    }
    each_device(|device| {
        let mut out = device.zeros(expected.len()).unwrap();
        digest_positions(&mut out).launch_groups(device, [3, 2, 4]).unwrap();
        assert_eq!(out.to_vec().unwrap(), expected);
    });
}

#[test]
fn atomics_in_group_memory_count() {
    let (numbers, mut expected) = (numbers(5_003), [0; 17]);
    numbers.iter().for_each(|&number| expected[number as usize % 16] += 1);
    expected[16] = *numbers.iter().max().unwrap();
    each_device(|device| {
        let (input, mut counts) = (device.upload(&numbers).unwrap(), device.zeros(17).unwrap());
        count_in_groups(&input, &mut counts).launch_groups(device, 7).unwrap();
        assert_eq!(counts.to_vec().unwrap(), expected);
    });
}

#[test]
fn a_kernel_prints_by_thread_and_reduces() {
    let numbers = numbers(40);
    let reversed = || numbers.chunks(4).flat_map(|group| group.iter().rev().enumerate());
    each_fresh_device(|device| {
        let (sink, printed) = channel();
        device.redirect_output(move |_, text| sink.send(text.to_owned()).unwrap());
        let sum = reverse_and_add(&device.upload(&numbers).unwrap()).launch_groups(device, 10);
        assert_eq!(sum.unwrap(), reversed().map(|(t, number)| number << t).sum::<u32>());
        device.sync().unwrap();
        let expected = String::from_iter(reversed().map(|(t, number)| format!("{t}:{number} ")));
        assert_eq!(String::from_iter(printed.try_iter()), expected);
    });
}

/// It is in the first group that has one, and the first thread's among those before the same barrier.
#[test]
fn the_first_fault_is_reported() {
    let (device, mut random) = (open(Backend::Cpu), Random(1));
    for _ in 0..200 {
        let fatal = Vec::from_iter((0..8 * 12).map(|_| random.bits() as usize % 64));
        let order = |&i: &usize| (i / 32, i % 8 / 4, fatal[i] / 3, i);
        let first = (0..fatal.len()).filter(|&i| fatal[i] < 9).min_by_key(order).unwrap();
        stumble(9, &device.upload(&fatal).unwrap()).launch_groups(&device, [2, 3]).unwrap();
        let Err(Error::Fault(fault)) = device.sync() else { panic!("no fault") };
        assert_eq!(fault.thread, [first % 8, first / 8, 0]);
        assert_eq!(fault.message, format!("in step {}", fatal[first]));
    }
}

#[test]
fn an_endless_loop_of_barriers_is_stopped() {
    let device = open(Backend::Cpu);
    let fatal = device.upload(&[usize::MAX; 16]).unwrap();
    stumble(usize::MAX, &fatal).launch_groups(&device, [1, 1]).unwrap();
    assert!(matches!(device.sync_timeout(Duration::from_millis(20)), Err(Error::Timeout { .. })));
}

#[test]
fn kernels_that_wait_stay_on_the_machine() {
    assert!(
        !follow_by_vote::KERNEL.has_native_code() && !follow_by_count::KERNEL.has_native_code()
    );
    let device = open(Backend::Cpu);
    let mut flags = device.zeros(5).unwrap();
    follow_by_vote(&mut flags).launch_groups(&device, 5).unwrap();
    assert_eq!(flags.to_vec().unwrap(), [1; 5]);
    follow_by_count(&mut device.zeros(1).unwrap()).launch_groups(&device, 1).unwrap();
    device.sync().unwrap();
}

#[test]
fn a_long_chain_of_conditions_compiles() {
    let [x, y] =
        [0x9e37_79b9u32, 0x85eb_ca6b].map(|it| Vec::from_iter((0..64).map(|i| it.wrapping_mul(i))));
    let expected = Vec::from_iter(x.iter().zip(&y).map(|(x, &y)| u8::from(x.overflowing_add(y).1)));
    each_device(|device| {
        let ([x, y], mut carries) =
            ([&x, &y].map(|it| device.upload(it).unwrap()), device.zeros(64).unwrap());
        carry_out(&x, &y, &mut carries).launch_groups(device, 1).unwrap();
        assert_eq!(carries.to_vec().unwrap(), expected);
    });
}
