//! A launch takes its size from a buffer, in and outside graphs.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Graph};

use super::{add_table, message, step, sum_of_powers};
use crate::devices::{each_device, each_fresh_device, open};

#[kernel]
pub fn add_size(x: &mut [u32]) {
    x[grid::index()] += grid::size() as u32;
}

#[kernel]
fn number_cells(x: &mut [u32]) {
    let ([i, j, k], [width, height, depth]) = (grid::xyz(), grid::size_xyz());
    x[(k * height + j) * width + i] += (i + 3 * j + 7 * k + depth) as u32;
}

/// Its groups share memory, and its threads leave at different places.
#[kernel(group = 64)]
fn mirror(x: &mut [u32]) {
    let tile = group::shared::<[u32; 64]>();
    tile[group::thread()] = grid::index() as u32;
    group::barrier();
    let total = subgroup::sum(1u32) / subgroup::size() as u32;
    if group::thread().is_multiple_of(3) {
        return;
    }
    x[grid::index()] += tile[63 - group::thread()] + total * group::count() as u32;
}

#[kernel]
fn tally(count: &[AtomicU32]) {
    count[0].fetch_add(1, Relaxed);
}

#[kernel]
fn note_last(last: &mut [usize]) {
    if grid::index() + 1 == grid::size() {
        last[0] = grid::index();
    }
}

#[kernel]
fn say() {
    println!("{} of {}", grid::index(), grid::size());
}

/// One level of a binary tree's nodes, which are numbered from 1.
#[kernel]
fn visit(frontier: &[u32], next: &mut [u32], added: &[AtomicU32], visits: &mut [u32]) {
    let node = frontier[grid::index()];
    visits[node as usize] += 1;
    for child in 2 * node..(2 * node + 2).min(visits.len() as u32) {
        next[added[0].fetch_add(1, Relaxed) as usize] = child;
    }
}

/// Enough for each of the hardware's groups to take several of the grid's.
fn many(device: &Device) -> u32 {
    if device.capabilities().gpu { 5_000_001 } else { 70_001 }
}

#[test]
fn exactly_that_many_threads_run() {
    each_device(|device| {
        let len = many(device) as usize + 5;
        let (mut count, mut x) =
            (device.zeros::<u32>(2).unwrap(), device.zeros::<u32>(len + 1).unwrap());
        let mut graph = Graph::new(device);
        graph.fill(&mut x, 1).unwrap();
        add_size(&mut x.slice_mut(1..)).record_indirect(&mut graph, &count.slice(1..)).unwrap();
        graph
            .capture(|| add_size(&mut x.slice_mut(1..)).launch_indirect(device, &count.slice(1..)))
            .unwrap();
        for n in [0, 1, 255, 1025, many(device), 3] {
            count.write(&[9, n]).unwrap();
            graph.replay().unwrap();
            add_size(&mut x.slice_mut(1..)).launch_indirect(device, &count.slice(1..)).unwrap();
            let expected =
                Vec::from_iter((0..len as u32).map(|i| if i < n { 1 + 3 * n } else { 1 }));
            assert!(x.slice(1..).to_vec().unwrap() == expected, "{n} threads");
        }
    });
}

#[test]
fn a_count_has_up_to_three_axes() {
    each_device(|device| {
        let tall = many(device) / 70;
        for size in [[33, 9, 3], [1, tall, 5], [70, 1, tall], [5, 0, 2], [5, 2, 0], [0, 2, 2]] {
            let [width, height, depth] = size;
            let mut x = device.zeros::<u32>((width * height * depth) as usize + 1).unwrap();
            number_cells(&mut x).launch_indirect(device, &device.upload(&size).unwrap()).unwrap();
            let cells = (0..width * height * depth).map(|at| {
                at % width + 3 * (at / width % height) + 7 * (at / width / height) + depth
            });
            assert!(x.to_vec().unwrap() == Vec::from_iter(cells.chain([0])), "{size:?}");
        }
    });
}

#[test]
fn a_group_kernel_counts_groups() {
    each_device(|device| {
        for groups in [0, 1, many(device) / 100] {
            let (count, mut x) = (
                device.upload(&[groups]).unwrap(),
                device.zeros::<u32>(64 * groups as usize + 64).unwrap(),
            );
            let mut graph = Graph::new(device);
            mirror(&mut x).launch_groups_indirect(device, &count).unwrap();
            mirror(&mut x).record_groups_indirect(&mut graph, &count).unwrap();
            graph.replay().unwrap();
            let cell = |i: u32| {
                if i / 64 < groups && !(i % 64).is_multiple_of(3) {
                    2 * ((i ^ 63) + groups)
                } else {
                    0
                }
            };
            assert!(
                x.to_vec().unwrap() == Vec::from_iter((0..64 * groups + 64).map(cell)),
                "{groups} groups"
            );
        }
    });
}

#[test]
fn a_kernel_may_change_its_own_count() {
    each_device(|device| {
        let (mut count, mut graph) = (device.upload(&[many(device)]).unwrap(), Graph::new(device));
        tally(&mut count).launch_indirect(device, &count).unwrap();
        graph.capture(|| tally(&mut count).launch_indirect(device, &count)).unwrap();
        graph.replay().unwrap();
        assert_eq!(count.to_vec().unwrap(), [4 * many(device)]);
    });
}

#[test]
fn a_gpu_takes_the_largest_count() {
    each_device(|device| {
        if device.capabilities().gpu {
            let mut last = device.zeros(1).unwrap();
            note_last(&mut last)
                .launch_indirect(device, &device.upload(&[u32::MAX]).unwrap())
                .unwrap();
            assert_eq!(last.to_vec().unwrap(), [u32::MAX as usize - 1]);
        }
    });
}

#[test]
fn a_kernel_may_print_return_a_value_or_have_large_arguments() {
    each_fresh_device(|device| {
        let (text, count) = (Arc::new(Mutex::new(String::new())), device.upload(&[2u32]).unwrap());
        let sink = Arc::clone(&text);
        device.redirect_output(move |_, line| *sink.lock().unwrap() += line);
        say().launch_indirect(device, &count).unwrap();
        let mut x = device.upload(&[1u32, 2, 3]).unwrap();
        add_table([10; 40], &mut x).launch_indirect(device, &count).unwrap();
        assert_eq!(sum_of_powers(&x).launch_indirect(device, &count).unwrap(), 23);
        assert_eq!(x.to_vec().unwrap(), [11, 12, 3]);
        assert_eq!(*text.lock().unwrap(), "0 of 2\n1 of 2\n");
    });
}

#[test]
fn faults_are_exact_and_a_poisoned_count_spreads() {
    each_fresh_device(|device| {
        let n = many(device);
        let (mut x, mut y) =
            (device.zeros::<u32>(n as usize - 1).unwrap(), device.zeros::<u32>(1).unwrap());
        add_size(&mut x).launch_indirect(device, &device.upload(&[n]).unwrap()).unwrap();
        let Err(Error::Fault(fault)) = device.sync() else { panic!("no fault") };
        assert_eq!(fault.thread, [n as usize - 1, 0, 0]);

        let mut count = device.zeros::<u32>(1).unwrap();
        step(0, &y, &mut count).launch(device, 2).unwrap();
        add_size(&mut y).launch_indirect(device, &count).unwrap();
        assert!(message(y.to_vec()).contains("kernel `step` panicked"));

        mirror(&mut x.slice_mut(..100))
            .launch_groups_indirect(device, &device.upload(&[n / 100]).unwrap())
            .unwrap();
        assert!(device.sync().is_err());
        assert!(message(device.sync()).contains("kernel `mirror` panicked"));
    });
}

#[test]
fn a_count_of_another_length_or_device_is_refused() {
    each_device(|device| {
        let (count, mut graph) = (device.zeros::<u32>(4).unwrap(), Graph::new(device));
        let launch = add_size(&mut device.zeros(1).unwrap());
        assert!(message(launch.launch_indirect(device, &count)).contains("has 4 elements"));
        assert!(
            message(launch.record_indirect(&mut graph, &count.slice(..0)))
                .contains("has 0 elements")
        );
        let stray = open(Backend::Cpu).zeros::<u32>(1).unwrap();
        assert!(matches!(launch.launch_indirect(device, &stray), Err(Error::WrongDevice { .. })));
        assert!(matches!(
            launch.record_indirect(&mut graph, &stray),
            Err(Error::WrongDevice { .. })
        ));
    });
}

#[test]
fn a_search_runs_to_its_end_in_one_replay() {
    each_device(|device| {
        const NODES: usize = 3000;
        let [mut frontier, mut next, mut visits] =
            [(); 3].map(|()| device.zeros::<u32>(NODES).unwrap());
        let (mut count, mut graph) = (device.zeros::<u32>(1).unwrap(), Graph::new(device));
        graph.capture(|| frontier.fill(1).and_then(|()| count.fill(1))).unwrap();
        let level = |count: &mut Buffer<u32>| {
            let mut added = device.zeros(1)?;
            visit(&frontier, &mut next, &mut added, &mut visits).launch_indirect(device, count)?;
            frontier.copy_from(&next)?;
            count.copy_from(&added)
        };
        graph.repeat_while(&mut count, 12, level).unwrap();
        graph.replay().unwrap();
        graph.replay().unwrap();
        assert!(visits.slice(1..).to_vec().unwrap() == [2; NODES - 1]);
    });
}

#[test]
fn an_axis_that_the_kernel_never_asks_for_must_count_one() {
    each_device(|device| {
        let (mut count, mut x) = (device.upload(&[2, 1, 1]).unwrap(), device.zeros(3).unwrap());
        let mut graph = Graph::new(device);
        add_size(&mut x).record_indirect(&mut graph, &count).unwrap();
        add_size(&mut x).launch_indirect(device, &count).unwrap();
        graph.replay().unwrap();
        count.write(&[2, 3, 1]).unwrap();
        assert!(
            message(add_size(&mut x).launch_indirect(device, &count)).contains("never asks for y")
        );
        assert!(message(graph.replay()).contains("never asks for y"));
        assert_eq!(x.to_vec().unwrap(), [4, 4, 0]);
    });
}

#[test]
fn a_poisoned_count_of_zero_poisons_what_the_kernel_would_write() {
    each_fresh_device(|device| {
        for axes in [1, 2] {
            let (mut count, mut x) = (device.zeros(axes).unwrap(), device.zeros(1).unwrap());
            add_size(&mut count.slice_mut(..0)).launch(device, 1).unwrap();
            add_size(&mut x).launch_indirect(device, &count).unwrap();
            assert!(message(x.to_vec()).contains("out of bounds"));
            device.sync().unwrap_err();
        }
    });
}
