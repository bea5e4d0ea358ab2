//! Control flow around collectives that must be accepted. `tests/ui` has what must be refused.

use kernel_runtime::prelude::*;

use super::{everywhere, words};
use crate::tools::validate;

/// Sums each row. The bounds come from memory, and groups take rows in turn.
#[kernel(group = 32)]
fn ragged_sums(starts: &[usize], x: &[u32], sums: &mut [u64]) {
    if group::index() + 1 >= starts.len() {
        return;
    }
    let mut row = group::index();
    while let Some(&[start, end]) = starts.get(row..row + 2) {
        let mut sum = 0;
        for tile in x[start..end].chunks(32) {
            let mine = tile.get(group::thread()).map_or(0, |&x| x as u64);
            sum += group::reduce(mine, |a, b| a + b);
        }
        if group::thread() == 0 {
            sums[row] = sum;
        }
        row += group::count();
    }
}

#[test]
fn loops_bounded_by_read_only_memory() {
    validate(ragged_sums::KERNEL);
    let (starts, x) = ([0, 0, 5, 37, 37, 200, 264], words(264));
    let sum = |row: &[usize]| x[row[0]..row[1]].iter().map(|&x| u64::from(x)).sum();
    let expected: Vec<u64> = starts.windows(2).map(sum).collect();
    everywhere(|device| {
        let (starts, x) = (device.upload(&starts).unwrap(), device.upload(&x).unwrap());
        for groups in [2, 9] {
            let mut sums = device.upload(&[1; 6]).unwrap();
            ragged_sums(&starts, &x, &mut sums).launch_groups(device, groups).unwrap();
            assert_eq!(sums.to_vec().unwrap(), expected, "on {device}");
        }
    });
}

#[device]
#[expect(clippy::manual_find, reason = "the early return is what is tested")]
fn first_factor(n: usize) -> Option<usize> {
    for factor in 2..n {
        if n.is_multiple_of(factor) {
            return Some(factor);
        }
    }
    None
}

/// Threads part in a helper, in a loop and in a branch, and meet again after each.
#[kernel(group = 128)]
fn meet_again(out: &mut [usize]) {
    let thread = group::thread();
    let mut value = first_factor(thread).unwrap_or(0);
    value = group::reduce(value, |a, b| a + b);
    if thread / subgroup::size() == 0 {
        value += subgroup::broadcast(thread + 1, 0);
    }
    if thread >= 64 {
        value += subgroup::all(thread > 0) as usize;
    }
    out[thread] = value;
}

#[test]
fn threads_that_have_met_again() {
    validate(meet_again::KERNEL);
    let total: usize = (0..128).filter_map(first_factor).sum();
    everywhere(|device| {
        let mut out = device.zeros(128).unwrap();
        meet_again(&mut out).launch_groups(device, 1).unwrap();
        let size = device.capabilities().subgroup_size as usize;
        let expected = (0..128).map(|t| total + usize::from(t < size) + usize::from(t >= 64));
        assert!(out.to_vec().unwrap().into_iter().eq(expected), "on {device}");
    });
}

#[kernel(group = 16)]
fn promised(out: &mut [u32]) {
    let rounds = group::shared::<u32>();
    if group::thread() == 0 {
        *rounds = 3;
    }
    group::barrier();
    // SAFETY: nothing writes `rounds` after the barrier.
    for _ in 0..unsafe { group::assume_uniform(*rounds) } {
        out[group::thread()] += group::reduce(1, |a, b| a + b);
    }
}

#[test]
fn a_promise_of_uniformity() {
    everywhere(|device| {
        let mut out = device.zeros(16).unwrap();
        promised(&mut out).launch_groups(device, 1).unwrap();
        assert_eq!(out.to_vec().unwrap(), [48; 16], "on {device}");
    });
}
