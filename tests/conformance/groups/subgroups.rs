//! A subgroup's barrier, matches and clusters, in whole and partial subgroups.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use kernel_runtime::Error;
use kernel_runtime::prelude::*;

use super::{everywhere, everywhere_alone, floats, words};
use crate::tools::validate;

fn lanes(device: &Device) -> usize {
    device.capabilities().subgroup_size as usize
}

/// Each subgroup passes its values round, through both kinds of memory, as often as its number says.
#[kernel(group = 75)]
fn pass_round(x: &mut [u32], out: &mut [u32]) {
    let (cells, own) = (group::shared::<[u32; 75]>(), group::thread());
    let first = own - subgroup::lane();
    let next = first + (subgroup::lane() + 1) % subgroup::size().min(75 - first);
    for _ in 0..subgroup::index() + 1 {
        cells[own] = x[next];
        subgroup::barrier();
        x[own] = cells[next];
        subgroup::barrier();
    }
    group::barrier();
    out[own] = x[74 - own];
}

#[test]
fn a_barrier_orders_a_subgroups_accesses() {
    validate(pass_round::KERNEL);
    everywhere(|device| {
        let mut expected = words(75);
        let (mut x, mut out) = (device.upload(&expected).unwrap(), device.zeros(75).unwrap());
        pass_round(&mut x, &mut out).launch_groups(device, 1).unwrap();
        for (index, subgroup) in expected.chunks_mut(lanes(device)).enumerate() {
            subgroup.rotate_left(2 * (index + 1) % subgroup.len());
        }
        expected.reverse();
        assert_eq!(out.to_vec().unwrap(), expected, "on {device}");
    });
}

/// All of `readers` read what thread 0 then overwrites, and thread `last` reads after that.
#[kernel(group = 64)]
fn overwrite(readers: [usize; 3], barriers: [bool; 2], last: usize, y: &mut [u32]) {
    if readers.contains(&grid::index()) {
        y[1 + grid::index()] = y[0];
    }
    if barriers[0] {
        subgroup::barrier();
    }
    if grid::index() == 0 {
        y[0] = 1;
    }
    if barriers[1] {
        subgroup::barrier();
    }
    if grid::index() == last {
        y[1 + last] = y[0];
    }
}

#[test]
fn the_checker_knows_whom_a_barrier_orders() {
    let races = |readers, barriers, last| {
        let device = Device::checker().unwrap();
        let mut y = device.zeros(200).unwrap();
        overwrite(readers, barriers, last, &mut y).launch_groups(&device, 2).unwrap();
        match device.sync() {
            Ok(()) => false,
            Err(Error::Race(_)) => true,
            Err(other) => panic!("{other}"),
        }
    };
    assert!(!races([1, 2, 31], [true, true], 31));
    assert!(races([1, 2, 31], [false, true], 31));
    assert!(races([1, 2, 31], [true, false], 31));
    // Another subgroup, behind two readers that the barrier does order; and another group.
    assert!(races([1, 2, 32], [true, true], 31));
    assert!(races([1, 2, 31], [true, true], 32));
    assert!(races([1, 2, 31], [true, true], 65));
}

/// One lane publishes what all of its subgroup wrote.
#[kernel(group = 64)]
fn publish(arrived: &[AtomicU32], y: &mut [u32], total: &mut [u32]) {
    y[grid::index()] = grid::index() as u32;
    subgroup::barrier();
    let subgroups = (group::count() * subgroup::count()) as u32;
    if subgroup::lane() == 0 && arrived[0].fetch_add(1, Release) + 1 == subgroups {
        arrived[0].load(Acquire);
        total[0] = y.iter().sum();
    }
}

#[test]
fn a_release_covers_what_came_before_a_barrier() {
    everywhere(|device| {
        let [mut arrived, mut y, mut total] = [1, 320, 1].map(|len| device.zeros(len).unwrap());
        publish(&mut arrived, &mut y, &mut total).launch_groups(device, 5).unwrap();
        assert_eq!(total.to_vec().unwrap(), [(0..320).sum::<u32>()], "on {device}");
    });
}

#[kernel(group = 75)]
fn matches(x: &[u32], out: &mut [[u64; 7]]) {
    let value = x[group::thread()] & 0x8000_8081;
    out[group::thread()] = [
        subgroup::match_any(value),
        subgroup::match_any(value as i8),
        subgroup::match_any(value as i16),
        subgroup::match_any(u64::from(value) << 32),
        subgroup::match_any(value & 1 == 0),
        subgroup::match_any(u128::from(value) << 96),
        subgroup::match_any((value & 1 == 0).then_some(value >> 8)),
    ];
}

#[test]
fn lanes_find_those_with_the_same_value() {
    validate(matches::KERNEL);
    let keys: [fn(u32) -> u32; 7] = [
        |x| x,
        |x| x & 0xff,
        |x| x & 0xffff,
        |x| x,
        |x| x & 1,
        |x| x,
        |x| if x & 1 == 0 { x >> 8 } else { 1 },
    ];
    let x = Vec::from_iter(words(75).iter().map(|x| x & 0x8000_8081));
    let test = |device: &Device| {
        let mut out = device.zeros(75).unwrap();
        matches(&device.upload(&x).unwrap(), &mut out).launch_groups(device, 1).unwrap();
        let expected = x.chunks(lanes(device)).flat_map(|all| {
            let mask = |own, key: fn(u32) -> u32| {
                all.iter().rfold(0, |mask, &other| mask << 1 | u64::from(key(own) == key(other)))
            };
            all.iter().map(move |&own| keys.map(|key| mask(own, key)))
        });
        assert_eq!(out.to_vec().unwrap(), Vec::from_iter(expected), "on {device}");
    };
    everywhere(test);
    test(&Device::with_subgroup_size(Backend::Cpu, 64).unwrap());
}

#[kernel(group = 75)]
fn clusters(len: usize, x: &[f32], out: &mut [[f32; 5]]) {
    let value = x[group::thread()];
    out[group::thread()] = [
        subgroup::cluster_sum(value, len),
        subgroup::cluster_min(value, len),
        subgroup::cluster_max(if value < 0.0 { f32::NAN } else { value }, len).max(-1.0),
        subgroup::cluster_reduce(value, len, |_, later| later),
        subgroup::cluster_sum(value, 4),
    ];
}

#[test]
fn each_cluster_is_reduced_by_itself() {
    use super::collectives::tree;

    validate(clusters::KERNEL);
    let x = floats(75);
    everywhere(|device| {
        for len in (0..=lanes(device).ilog2()).map(|log| 1 << log) {
            let mut out = device.zeros(75).unwrap();
            clusters(len, &device.upload(&x).unwrap(), &mut out).launch_groups(device, 1).unwrap();
            let expected = (0..75).map(|thread| {
                let [all, four] = [len, 4].map(|len| x.chunks(len).nth(thread / len).unwrap());
                let most = all.iter().copied().filter(|&x| x >= 0.0).fold(-1.0, f32::max);
                [
                    tree(all),
                    all.iter().copied().fold(9.0, f32::min),
                    most,
                    all[all.len() - 1],
                    tree(four),
                ]
            });
            assert_eq!(out.to_vec().unwrap(), Vec::from_iter(expected), "{len} on {device}");
        }
    });
}

#[test]
fn a_cluster_must_fit_its_subgroup() {
    everywhere_alone(|device| {
        for len in [0, 3, 2 * lanes(device)] {
            let (x, mut out) = (device.zeros(75).unwrap(), device.zeros(75).unwrap());
            clusters(len, &x, &mut out).launch_groups(device, 1).unwrap();
            let message = format!(
                "a cluster is a power of two of at most {} lanes, not {len}",
                lanes(device)
            );
            assert!(device.sync().unwrap_err().to_string().ends_with(&message), "on {device}");
        }
    });
}
