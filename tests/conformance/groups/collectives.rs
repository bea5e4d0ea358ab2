//! Each collective, in whole and partial subgroups, against a loop on the host.

use kernel_runtime::prelude::*;

use super::{everywhere, floats, words};
use crate::tools::validate;

/// Composes two maps `x * a + b`, which is associative and not commutative.
#[device]
fn compose(first: (u32, u32), then: (u32, u32)) -> (u32, u32) {
    (first.0.wrapping_mul(then.0), first.1.wrapping_mul(then.0).wrapping_add(then.1))
}

#[device]
fn across_group(x: &[u32], out: &mut [[u32; 6]]) {
    let threads = group::size_xyz().iter().product::<usize>();
    // The loop makes each collective use its memory again.
    for at in (group::index() * threads..x.len()).step_by(group::count() * threads) {
        let value = x[at + group::rank()];
        let map = (value | 1, value);
        out[at + group::rank()] = [
            group::reduce(map, compose).1,
            group::inclusive_scan(map, compose).1,
            group::exclusive_scan(map, (1, 0), compose).1,
            group::broadcast(value, threads / 2),
            group::any(value.is_multiple_of(97)) as u32,
            group::all(value % 97 != 1) as u32,
        ];
    }
}

fn expected_across_group(x: &[u32]) -> impl Iterator<Item = [u32; 6]> {
    let prefix = |len| x[..len].iter().map(|&x| (x | 1, x)).fold((1, 0), compose).1;
    let (any, all) = (x.iter().any(|x| x % 97 == 0), x.iter().all(|x| x % 97 != 1));
    let row = move |t| {
        [prefix(x.len()), prefix(t + 1), prefix(t), x[x.len() / 2], any.into(), all.into()]
    };
    (0..x.len()).map(row)
}

#[kernel(group = [5, 7, 3])]
fn ragged_group(x: &[u32], out: &mut [[u32; 6]]) {
    across_group(x, out);
}

#[kernel(group = 512)]
fn large_group(x: &[u32], out: &mut [[u32; 6]]) {
    across_group(x, out);
}

#[test]
fn group_collectives() {
    validate(ragged_group::KERNEL);
    let single = Device::with_subgroup_size(Backend::Checker, 1).unwrap();
    for threads in [105, 512] {
        let x = words(4 * threads);
        let expected: Vec<_> = x.chunks(threads).flat_map(expected_across_group).collect();
        let test = |device: &Device| {
            let (x, mut out) = (device.upload(&x).unwrap(), device.zeros(x.len()).unwrap());
            let launch =
                if threads == 105 { ragged_group(&x, &mut out) } else { large_group(&x, &mut out) };
            launch.launch_groups(device, 2).unwrap();
            assert!(out.to_vec().unwrap() == expected, "{threads} threads on {device}");
        };
        everywhere(test);
        test(&single);
    }
}

#[kernel(group = 200)]
fn float_sums(x: &[f32], out: &mut [[f32; 2]]) {
    let value = x[grid::index()];
    let add = |a, b| a + b;
    out[grid::index()] = [group::reduce(value, add), group::inclusive_scan(value, add)];
}

/// Adds the first power of two of the values to the rest.
pub(super) fn tree(x: &[f32]) -> f32 {
    match x {
        [only] => *only,
        _ => {
            tree(&x[..x.len().next_power_of_two() / 2])
                + tree(&x[x.len().next_power_of_two() / 2..])
        }
    }
}

#[test]
fn group_sums_have_the_same_bits_at_every_subgroup_size() {
    let x = floats(200);
    let expected: Vec<_> = (1..=200).map(|len| [tree(&x), tree(&x[..len])]).collect();
    everywhere(|device| {
        let (x, mut out) = (device.upload(&x).unwrap(), device.zeros(200).unwrap());
        float_sums(&x, &mut out).launch_groups(device, 1).unwrap();
        assert_eq!(out.to_vec().unwrap(), expected, "on {device}");
    });
}

#[kernel(group = [15, 5])]
fn across_subgroup(x: &[u32], out: &mut [[u64; 17]]) {
    let value = x[group::rank()];
    let wide = value as u64;
    out[group::rank()] = [
        subgroup::size() as u64,
        subgroup::lane() as u64,
        subgroup::index() as u64,
        subgroup::count() as u64,
        subgroup::sum(wide),
        subgroup::min(value as i16) as u64,
        subgroup::max(if value.is_multiple_of(3) { f64::NAN } else { value as f64 }) as u64,
        subgroup::inclusive_sum(wide),
        subgroup::exclusive_sum(wide),
        subgroup::shuffle(wide << 20, value as usize % 40),
        subgroup::shuffle_xor(value as u8, 5) as u64,
        subgroup::shuffle_up(Some(value).filter(|value| value % 2 == 0), 3).unwrap_or(1) as u64,
        subgroup::shuffle_down(value, 2) as u64,
        subgroup::broadcast(value, 2) as u64,
        subgroup::ballot(value % 2 == 1),
        subgroup::any(value.is_multiple_of(16)) as u64,
        subgroup::all(value % 16 != 1) as u64,
    ];
}

#[test]
fn subgroup_collectives() {
    validate(across_subgroup::KERNEL);
    let values = words(75);
    everywhere(|device| {
        let (x, mut out) = (device.upload(&values).unwrap(), device.zeros(75).unwrap());
        across_subgroup(&x, &mut out).launch_groups(device, 1).unwrap();
        let size = device.capabilities().subgroup_size as usize;
        for (rank, found) in out.to_vec().unwrap().into_iter().enumerate() {
            let (x, lane) = (values.chunks(size).nth(rank / size).unwrap(), rank % size);
            let of = |from: usize| u64::from(*x.get(from).unwrap_or(&x[lane]));
            let sum = |len| (0..len).map(of).sum();
            let above = of(lane.wrapping_sub(3));
            let expected = [
                size as u64,
                lane as u64,
                (rank / size) as u64,
                75usize.div_ceil(size) as u64,
                sum(x.len()),
                x.iter().map(|&x| x as i16).min().unwrap() as u64,
                x.iter().filter(|&x| x % 3 != 0).max().map_or(0, |&x| x.into()),
                sum(lane + 1),
                sum(lane),
                of(x[lane] as usize % 40) << 20,
                of(lane ^ 5) & 0xff,
                if above % 2 == 0 { above } else { 1 },
                of(lane + 2),
                of(2),
                (0..x.len()).map(|lane| (of(lane) % 2) << lane).sum(),
                x.iter().any(|x| x % 16 == 0).into(),
                x.iter().all(|x| x % 16 != 1).into(),
            ];
            assert_eq!(found, expected, "thread {rank} on {device}");
        }
    });
}

#[device]
const SHAPE: [u32; 3] = [3, 2, 5];

#[kernel(group = SHAPE)]
fn positions(out: &mut [[[usize; 3]; 4]]) {
    let ([x, y, z], [width, height, _]) = (grid::xyz(), grid::size_xyz());
    out[(z * height + y) * width + x] =
        [group::index_xyz(), group::thread_xyz(), group::count_xyz(), group::size_xyz()];
}

#[test]
fn positions_in_three_dimensions() {
    let (size, count) = (SHAPE.map(|size| size as usize), [2, 4, 3]);
    let place = |i: usize| {
        let at = [i % 6, i / 6 % 8, i / 48];
        [[0, 1, 2].map(|a| at[a] / size[a]), [0, 1, 2].map(|a| at[a] % size[a]), count, size]
    };
    let expected: Vec<_> = (0..6 * 8 * 15).map(place).collect();
    everywhere(|device| {
        let mut out = device.zeros(expected.len()).unwrap();
        positions(&mut out).launch_groups(device, [2, 0, 1]).unwrap();
        positions(&mut out).launch_groups(device, count).unwrap();
        assert_eq!(out.to_vec().unwrap(), expected, "on {device}");
    });
}
