//! A panic among collectives is reported, hangs nothing, and leaves the device usable.

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, GroupLaunch};

use super::everywhere_alone;
use crate::tools::validate;

/// Launches three groups of 64 in which each thread reads its element of `steps`, which are all 1
/// but for a culprit's 99. Without a culprit, each thread must give `expected`.
#[track_caller]
fn check(
    kernel: impl Fn(&Buffer<u32>, &mut Buffer<u32>) -> GroupLaunch,
    message: &str,
    expected: u32,
) {
    everywhere_alone(|device| {
        for culprit in [Some(0), Some(77), Some(191), None] {
            let steps: Vec<u32> =
                (0..192).map(|i| if Some(i) == culprit { 99 } else { 1 }).collect();
            let (steps, mut out) = (device.upload(&steps).unwrap(), device.zeros(192).unwrap());
            kernel(&steps, &mut out).launch_groups(device, 3).unwrap();
            match (culprit, device.sync()) {
                (Some(culprit), Err(Error::Fault(fault))) => {
                    assert_eq!(
                        (&*fault.message, fault.thread),
                        (message, [culprit, 0, 0]),
                        "on {device}"
                    );
                    assert_eq!(fault.file, file!());
                    assert!(out.to_vec().is_err());
                }
                (None, Ok(())) => assert_eq!(out.to_vec().unwrap(), [expected; 192], "on {device}"),
                (_, outcome) => panic!("{outcome:?} for thread {culprit:?} on {device}"),
            }
        }
    });
}

const OUT_OF_BOUNDS: &str = "index out of bounds: the len is 4 but the index is 99";

#[device]
fn look_up(step: u32) -> u32 {
    [0, 1, 2, 3][step as usize]
}

/// What the culprit fails to write would keep its neighbour in the loop for ever.
#[kernel(group = 64)]
fn before_barrier(steps: &[u32], out: &mut [u32]) {
    let (shared, thread) = (group::shared::<[u32; 64]>(), group::thread());
    shared[thread] = 0;
    shared[thread] = look_up(steps[grid::index()]);
    group::barrier();
    let mut total = 0;
    while total < 5 {
        total += shared[(thread + 1) % 64];
    }
    out[grid::index()] = total;
}

#[test]
fn before_a_barrier() {
    validate(before_barrier::KERNEL);
    check(before_barrier, OUT_OF_BOUNDS, 5);
}

/// The loop ends only when every thread has done its part.
#[kernel(group = 64)]
fn among_barriers(steps: &[u32], out: &mut [u32]) {
    let mut done = 0;
    while group::any(done < 6) {
        let step = steps[grid::index()];
        assert!(done < 3 || step == 1, "bad step {step}");
        done += 1;
    }
    out[grid::index()] = done;
}

#[test]
fn inside_a_loop_of_barriers() {
    validate(among_barriers::KERNEL);
    check(among_barriers, "bad step 99", 6);
}

#[kernel(group = 64)]
fn among_shuffles(steps: &[u32], out: &mut [u32]) {
    let mut done = 0;
    while subgroup::min(done) < 4 {
        done += look_up(steps[grid::index()]);
    }
    out[grid::index()] = done;
}

#[test]
fn beside_a_subgroup_operation() {
    validate(among_shuffles::KERNEL);
    check(among_shuffles, OUT_OF_BOUNDS, 4);
}

/// Subgroups make different numbers of passes, and the group then meets.
#[kernel(group = 64)]
fn at_both_scopes(steps: &[u32], out: &mut [u32]) {
    let mut least = 0;
    for round in 0..steps.len() / 64 {
        for pass in 0..=subgroup::index() {
            let step =
                if (round, pass) == (1, subgroup::index()) { steps[grid::index()] } else { 1 };
            least = subgroup::min(look_up(step));
        }
        group::barrier();
    }
    out[grid::index()] = least;
}

#[test]
fn in_a_subgroup_loop_between_barriers() {
    validate(at_both_scopes::KERNEL);
    check(at_both_scopes, OUT_OF_BOUNDS, 1);
}

/// The panic comes where the threads have parted, on their way to the next pass.
#[kernel(group = 64)]
fn after_parting(steps: &[u32], out: &mut [u32]) {
    let mut total = 0;
    'rounds: for round in 0..steps.len() / 32 {
        if round > 1 {
            group::barrier();
            if (round + group::thread()).is_multiple_of(2) {
                continue;
            }
        }
        for tries in 0..steps.len() {
            if tries == round {
                continue 'rounds;
            }
            total +=
                look_up(if round > 3 { steps[grid::index()] } else { 0 }).min((tries == 0) as u32);
        }
    }
    group::barrier();
    out[grid::index()] = total;
}

#[test]
fn after_the_threads_have_parted() {
    validate(after_parting::KERNEL);
    check(after_parting, OUT_OF_BOUNDS, 1);
}

#[kernel(group = 64)]
fn in_an_arm(steps: &[u32], out: &mut [u32]) {
    match 2u32.checked_sub(steps[grid::index()]) {
        Some(left) => out[grid::index()] = group::reduce(left, |a, b| a + b),
        None => panic!("too far"),
    }
}

#[test]
fn in_the_other_arm_of_a_branch() {
    validate(in_an_arm::KERNEL);
    check(in_an_arm, "too far", 64);
}
