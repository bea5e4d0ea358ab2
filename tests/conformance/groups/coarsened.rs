//! Launches with so many groups that a GPU runs several of a group's threads in each of its own.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use kernel_runtime::Error;
use kernel_runtime::prelude::*;

use super::{is_interpreter, words};
use crate::devices::each_fresh_device;
use crate::tools::validate;

/// Enough groups of 256 for four lanes.
const GROUPS: usize = 2050;

fn each_gpu(mut test: impl FnMut(&Device)) {
    each_fresh_device(|device| {
        if !is_interpreter(device.backend()) {
            test(device);
        }
    });
}

#[kernel(group = [16, 16])]
fn product([m, n, k]: [usize; 3], a: &[u32], b: &[u32], c: &mut [u32]) {
    let (left, right) = (group::shared::<[[u32; 16]; 16]>(), group::shared::<[[u32; 16]; 16]>());
    let ([x, y], [column, row]) = (group::thread_xy(), grid::xy());
    let mut sum = 0u32;
    for start in (0..k).step_by(16) {
        left[y][x] = if row < m && start + x < k { a[row * k + start + x] } else { 0 };
        right[y][x] = if start + y < k && column < n { b[(start + y) * n + column] } else { 0 };
        group::barrier();
        for at in 0..16 {
            sum = sum.wrapping_add(left[y][at].wrapping_mul(right[at][x]));
        }
        group::barrier();
    }
    if row < m && column < n {
        c[row * n + column] = sum;
    }
}

#[test]
fn a_tiled_product_with_ragged_edges() {
    validate(product::KERNEL);
    let shape @ [m, n, k] = [729, 741, 19];
    let (a, b) = (words(m * k), words(k * n));
    let entry = |at: usize| {
        let terms = (0..k).map(|j| a[at / n * k + j].wrapping_mul(b[j * n + at % n]));
        terms.fold(0, u32::wrapping_add)
    };
    let expected = Vec::from_iter((0..m * n).map(entry));
    each_gpu(|device| {
        let [a, b] = [&a, &b].map(|it| device.upload(it).unwrap());
        let (mut c, groups) = (device.zeros(m * n).unwrap(), [n.div_ceil(16), m.div_ceil(16)]);
        let launch = product(shape, &a, &b, &mut c);
        assert_eq!(launch.inspect_groups(device, groups).unwrap().fused, 4);
        launch.launch_groups(device, groups).unwrap();
        assert!(c.to_vec().unwrap() == expected);
    });
}

#[kernel(group = 256)]
fn ranks(n: usize, x: &[u32], out: &mut [[u32; 3]]) {
    let (i, firsts) = (grid::index(), group::shared::<[u32; 256]>());
    let own = if i < n { x[i] } else { 0 };
    let neighbour = subgroup::shuffle_xor(own, 1);
    firsts[group::thread()] = (subgroup::index() * subgroup::size() + subgroup::lane()) as u32;
    group::barrier();
    if i >= n || own % 5 == 0 {
        return;
    }
    out[i] = [neighbour, firsts[255 - group::thread()], group::index() as u32];
}

#[kernel(group = 256)]
fn totals(x: &[u32], out: &mut [u32]) {
    let own = x[grid::index()];
    out[grid::index()] = own ^ group::reduce(own, |a, b| a.wrapping_add(b));
}

#[test]
fn each_lane_has_its_own_subgroup_and_may_return_alone() {
    validate(ranks::KERNEL);
    let (x, n) = (words(GROUPS * 256), GROUPS * 256 - 100);
    let rank = |i: usize| match x[i] % 5 {
        0 => [0; 3],
        _ => [x[i ^ 1], 255 - i as u32 % 256, i as u32 / 256],
    };
    let total = |group: &[u32]| {
        let sum = group.iter().copied().fold(0, u32::wrapping_add);
        Vec::from_iter(group.iter().map(|own| own ^ sum))
    };
    let (ranked, summed) =
        (Vec::from_iter((0..n).map(rank)), Vec::from_iter(x.chunks(256).flat_map(total)));
    each_gpu(|device| {
        let (x, mut out) = (device.upload(&x).unwrap(), device.zeros(n).unwrap());
        let launch = ranks(n, &x, &mut out);
        assert_eq!(launch.inspect_groups(device, GROUPS).unwrap().fused, 4);
        launch.launch_groups(device, GROUPS).unwrap();
        assert!(out.to_vec().unwrap() == ranked);

        let mut out = device.zeros(x.len()).unwrap();
        totals(&x, &mut out).launch_groups(device, GROUPS).unwrap();
        assert!(out.to_vec().unwrap() == summed);
    });
}

#[kernel(group = [8, 8, 2])]
fn flip(x: &[u32], out: &mut [u32]) {
    let (cube, [i, j, k]) = (group::shared::<[[[u32; 8]; 8]; 2]>(), group::thread_xyz());
    let at = group::index() * 128 + group::rank();
    cube[k][j][i] = x[at];
    group::barrier();
    out[at] = cube[1 - k][i][j];
}

#[test]
fn two_lanes_lie_along_the_last_axis() {
    validate(flip::KERNEL);
    let x = words(GROUPS * 128);
    let source = |at: usize| (at ^ 64) & !63 | (at % 8) << 3 | (at / 8 % 8);
    let expected = Vec::from_iter((0..x.len()).map(|at| x[source(at)]));
    each_gpu(|device| {
        let (x, mut out) = (device.upload(&x).unwrap(), device.zeros(x.len()).unwrap());
        let launch = flip(&x, &mut out);
        assert_eq!(launch.inspect_groups(device, GROUPS).unwrap().fused, 2);
        launch.launch_groups(device, GROUPS).unwrap();
        assert!(out.to_vec().unwrap() == expected);
    });
}

#[kernel(group = 256)]
fn look_up(keys: &[u32], table: &[u32], out: &mut [u32]) {
    let found = group::shared::<[u32; 256]>();
    found[group::thread()] = table[keys[grid::index()] as usize];
    group::barrier();
    out[grid::index()] = found[255 - group::thread()];
}

#[test]
fn a_panic_before_a_barrier_names_its_lane() {
    validate(look_up::KERNEL);
    let table = words(100);
    let keys = Vec::from_iter(words(GROUPS * 256).into_iter().map(|key| key % 100));
    let expected = Vec::from_iter((0..keys.len()).map(|i| table[keys[i ^ 255] as usize]));
    each_gpu(|device| {
        let (table, mut out) = (device.upload(&table).unwrap(), device.zeros(keys.len()).unwrap());
        let launch = look_up(&device.upload(&keys).unwrap(), &table, &mut out);
        assert_eq!(launch.inspect_groups(device, GROUPS).unwrap().fused, 4);
        launch.launch_groups(device, GROUPS).unwrap();
        assert!(out.to_vec().unwrap() == expected);

        for thread in [7 * 256 + 3, 9 * 256 + 200] {
            let mut keys = keys.clone();
            keys[thread] = 100;
            let (keys, mut out) =
                (device.upload(&keys).unwrap(), device.zeros(keys.len()).unwrap());
            look_up(&keys, &table, &mut out).launch_groups(device, GROUPS).unwrap();
            let Err(Error::Fault(fault)) = device.sync() else { panic!("it should panic") };
            assert_eq!(fault.thread, [thread, 0, 0]);
            assert_eq!(fault.message, "index out of bounds: the len is 100 but the index is 100");
        }
    });
}

#[kernel(group = 256)]
fn wait_for_the_last(flags: &[AtomicU32], out: &mut [u32]) {
    let flag = &flags[group::index()];
    for _ in 0..flags.len() {
        if group::thread() == 255 {
            flag.store(1, Release);
        }
        out[grid::index()] = flag.load(Acquire);
        group::barrier();
    }
}

#[test]
fn threads_that_may_wait_for_each_other_stay_apart() {
    each_gpu(|device| {
        let [mut flags, mut out] = [GROUPS, GROUPS * 256].map(|len| device.zeros(len).unwrap());
        assert_eq!(
            wait_for_the_last(&mut flags, &mut out).inspect_groups(device, GROUPS).unwrap().fused,
            1
        );
    });
}
