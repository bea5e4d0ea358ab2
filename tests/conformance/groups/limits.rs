//! Kernels that only some devices can run.

use kernel_runtime::Error;
use kernel_runtime::prelude::*;

use super::{everywhere, words};
use crate::tools::validate;

#[track_caller]
fn assert_refused(outcome: Result<(), Error>, expected: &str) {
    match outcome {
        Err(Error::Unsupported { missing, .. }) => assert!(missing.contains(expected), "{missing}"),
        other => panic!("expected a lack of {expected}, and got {other:?}"),
    }
}

#[device]
const WORDS: usize = 16 << 10;

#[kernel(group = 256)]
fn reverse_64_kib(x: &mut [u32]) {
    let copy = group::shared::<[u32; WORDS]>();
    for i in (group::thread()..WORDS).step_by(256) {
        copy[i] = x[i];
    }
    group::barrier();
    for i in (group::thread()..WORDS).step_by(256) {
        x[i] = copy[WORDS - 1 - i];
    }
}

#[test]
fn group_memory_past_48_kib() {
    validate(reverse_64_kib::KERNEL);
    everywhere(|device| {
        let mut expected = words(WORDS);
        let mut x = device.upload(&expected).unwrap();
        let outcome = reverse_64_kib(&mut x).launch_groups(device, 1);
        if device.capabilities().group_memory > 64 << 10 {
            outcome.unwrap();
            expected.reverse();
        } else {
            assert_refused(outcome, "bytes of group memory");
        }
        assert!(x.to_vec().unwrap() == expected, "on {device}");
    });
}

#[kernel(group = [32, 2], subgroup = 32)]
fn row_sums(rows: usize, sums: &mut [usize]) {
    let [x, y] = grid::xy();
    if y >= rows {
        return;
    }
    let sum = subgroup::sum(x * y);
    if x == 0 {
        sums[y] = sum;
    }
}

#[test]
fn a_demanded_subgroup_size() {
    validate(row_sums::KERNEL);
    everywhere(|device| {
        let mut sums = device.zeros(3).unwrap();
        let outcome = row_sums(3, &mut sums).launch_groups(device, [1, 2]);
        if device.capabilities().subgroup_sizes.contains(&32) {
            outcome.unwrap();
            assert_eq!(sums.to_vec().unwrap(), [0, 496, 992], "on {device}");
        } else {
            assert_refused(outcome, "subgroups of 32 threads");
        }
    });
}

#[test]
fn too_many_groups_are_an_error() {
    let device = Device::new(Backend::Cpu).unwrap();
    let launch = row_sums(0, &mut device.zeros(1).unwrap());
    for count in [1 << 32, usize::MAX] {
        assert!(matches!(
            launch.launch_groups(&device, [count, 1]),
            Err(Error::GridTooLarge { .. })
        ));
    }
}
