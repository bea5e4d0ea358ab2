//! A replay does what the same calls do one by one.

mod algorithms;
mod captures;
mod indirect;
mod loops;
mod stored;

use std::sync::{Arc, Mutex};

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Graph};

use crate::devices::{each_device, each_fresh_device, open};

#[kernel]
fn step(factor: u32, x: &[u32], y: &mut [u32]) {
    let i = grid::index();
    y[i] = y[i].wrapping_mul(factor).wrapping_add(x[i]);
}

#[kernel(group = 4)]
fn reverse_fours(y: &mut [u32]) {
    let tile = group::shared::<[u32; 4]>();
    tile[group::thread()] = y[grid::index()];
    group::barrier();
    y[grid::index()] = tile[3 - group::thread()];
}

/// Its arguments are too many to push on Vulkan.
#[kernel]
fn add_table(table: [u32; 40], y: &mut [u32]) {
    y[grid::index()] += table[grid::index()];
}

#[kernel]
fn mark_row(rows: &mut [u32]) {
    let [_, y] = grid::xy();
    rows[y] += 1;
}

#[kernel]
fn divide(by: u32, y: &mut [u32]) {
    y[grid::index()] /= by;
}

#[kernel]
fn show(y: &[u32]) {
    println!("{}", y[0]);
}

#[kernel(reduce = sum)]
fn sum_of_powers(x: &[u32], #[spec(default = 1)] power: u32) -> u64 {
    u64::from(x[grid::index()]).pow(power)
}

fn stepped(factor: u32, x: &[u32], y: &mut [u32]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y = y.wrapping_mul(factor).wrapping_add(*x));
}

fn message<T>(result: Result<T, Error>) -> String {
    result.err().expect("an error").to_string()
}

const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<Graph>();
    crosses_threads::<kernel_runtime::module::Instance>();
};

#[test]
fn every_kind_of_node_runs_in_order() {
    each_device(|device| {
        let mut x: Vec<u32> = (1..=12).collect();
        let mut y = vec![0; 12];
        let table: [u32; 40] = std::array::from_fn(|i| 1000 * i as u32);
        let (mut on_x, mut on_y) = (device.upload(&x).unwrap(), device.upload(&y).unwrap());
        let mut bytes = device.zeros::<[u8; 3]>(5).unwrap();

        let mut graph = Graph::new(device);
        graph.replay().unwrap();
        graph.fill(&mut on_y.slice_mut(..6), 7).unwrap();
        step(3, &on_x, &mut on_y).record(&mut graph, 12).unwrap();
        step(9, &on_x, &mut on_y).record(&mut graph, 0).unwrap();
        graph.fill(&mut bytes.slice_mut(1..4), [1, 2, 3]).unwrap();
        reverse_fours(&mut on_y).record_groups(&mut graph, 3).unwrap();
        add_table(table, &mut on_y).record(&mut graph, 12).unwrap();
        graph.copy(&on_y.slice(2..7), &mut on_x.slice_mut(5..10)).unwrap();
        graph.copy(&on_y.slice(..0), &mut on_x.slice_mut(..0)).unwrap();
        assert_eq!(on_y.to_vec().unwrap(), y, "recording runs nothing");

        for _ in 0..3 {
            graph.replay().unwrap();
            y[..6].fill(7);
            stepped(3, &x, &mut y);
            y.chunks_mut(4).for_each(<[u32]>::reverse);
            y.iter_mut().zip(table).for_each(|(y, entry)| *y += entry);
            x[5..10].copy_from_slice(&y[2..7]);
        }
        assert_eq!((on_x.to_vec().unwrap(), on_y.to_vec().unwrap()), (x, y));
        assert_eq!(bytes.to_vec().unwrap(), [[0; 3], [1, 2, 3], [1, 2, 3], [1, 2, 3], [0; 3]]);
    });
}

#[test]
fn replays_in_flight_keep_their_own_arguments() {
    each_device(|device| {
        let mut host = [vec![1u32; 64], vec![2; 64], vec![3; 64]];
        let mut buffers = host.each_ref().map(|values| device.upload(values).unwrap());
        let [a, b, c] = &mut buffers;
        let mut graph = Graph::new(device);
        step(0, a, b).record(&mut graph, 64).unwrap().name("factor", "k").unwrap();
        graph.copy(&b.slice(..8), &mut c.slice_mut(8..16)).unwrap();
        graph.fill(&mut a.slice_mut(..4), 0).unwrap().name("value", "k").unwrap();
        step(5, c, b).record(&mut graph, 64).unwrap();
        for (name, buffer) in ["a", "b", "c"].into_iter().zip(&buffers) {
            graph.name_buffer(name, buffer).unwrap();
        }

        for round in 0..50 {
            graph.set("k", round).unwrap();
            for (name, buffer) in ["a", "b", "c"].into_iter().zip(&mut buffers) {
                graph.set(name, buffer).unwrap();
            }
            for _ in 0..1 + round % 4 {
                graph.replay().unwrap();
                let [a, b, c] = &mut host;
                stepped(round, a, b);
                c[8..16].copy_from_slice(&b[..8]);
                a[..4].fill(round);
                stepped(5, c, b);
            }
            if round % 3 == 0 {
                host.rotate_left(1);
                buffers.rotate_left(1);
            }
        }
        drop(graph);
        assert_eq!(buffers.map(|buffer| buffer.to_vec().unwrap()), host);
    });
}

#[test]
fn a_named_size_lets_buffers_change_length_and_alignment() {
    each_device(|device| {
        let (x, mut y) = (device.zeros::<u32>(8).unwrap(), device.zeros::<u32>(8).unwrap());
        let mut graph = Graph::new(device);
        for factor in [2, 3] {
            step(factor, &x, &mut y).record(&mut graph, 8).unwrap().name_size("n").unwrap();
        }
        graph.name_buffer("x", &x).unwrap();
        graph.name_buffer("y", &y).unwrap();
        graph.replay().unwrap();

        for (start, n) in [(0, 1000), (1, 37), (0, 0), (3, 1), (4, 996)] {
            let values: Vec<u32> = (0..1000).collect();
            let (x, mut y) = (device.upload(&values).unwrap(), device.upload(&values).unwrap());
            graph.set("x", x.slice(..n)).unwrap().set("y", y.slice_mut(start..start + n)).unwrap();
            graph.set("n", n).unwrap().replay().unwrap();
            let mut expected = values.clone();
            stepped(2, &values, &mut expected[start..start + n]);
            stepped(3, &values, &mut expected[start..start + n]);
            assert_eq!(y.to_vec().unwrap(), expected);
        }
    });
}

#[test]
fn a_reduction_follows_its_size_and_its_constants() {
    each_fresh_device(|device| {
        let values: Vec<u32> = (0..20_000).collect();
        let (x, mut sums) = (device.upload(&values).unwrap(), device.zeros::<u64>(2).unwrap());
        let mut graph = Graph::new(device);
        let squares = sum_of_powers(&x).with_power(2);
        squares.record_into(&mut graph, 4, &mut sums.slice_mut(..1)).unwrap();
        let node = sum_of_powers(&x).record_into(&mut graph, 1, &mut sums.slice_mut(1..)).unwrap();
        node.name("power", "power").unwrap().name_size("n").unwrap();
        for (n, power) in [(1, 1u32), (20_000, 1), (19_000, 3), (20_001, 3), (20_000, 3), (0, 2)] {
            graph.set("n", n as usize).unwrap().set("power", power).unwrap().replay().unwrap();
            if n > 20_000 {
                assert!(message(sums.to_vec()).contains("the index is 20000"));
                sums.clear_fault();
            } else {
                assert_eq!(sums.to_vec().unwrap(), [14, (0..n).map(|i: u64| i.pow(power)).sum()]);
            }
        }
    });
}

#[test]
fn a_named_buffer_is_replaced_where_it_is_used_as_another_type() {
    each_device(|device| {
        let (mut first, mut second) = (device.zeros(8).unwrap(), device.zeros::<u8>(12).unwrap());
        let mut graph = Graph::new(device);
        graph.fill(&mut first.cast_mut::<u32>().unwrap(), 0x0403_0201).unwrap();
        graph.name_buffer::<u8>("bytes", &first).unwrap();
        graph.fill(&mut first.slice_mut(7..), 9).unwrap();
        graph.set("bytes", second.slice_mut(4..)).unwrap().replay().unwrap();
        assert_eq!(second.to_vec().unwrap(), [0, 0, 0, 0, 1, 2, 3, 4, 1, 2, 3, 9]);
        assert_eq!(first.to_vec().unwrap(), [0; 8]);
        let misaligned = graph.set("bytes", second.slice_mut(1..9)).unwrap().replay();
        assert!(message(misaligned).contains("`bytes` is not aligned for `u32`"));
        assert!(
            message(graph.set("bytes", second.slice_mut(..4))).contains("do not hold the part")
        );
    });
}

#[test]
fn a_launch_past_the_drivers_limits_is_recorded_in_pieces() {
    each_device(|device| {
        if !device.capabilities().gpu {
            return;
        }
        const ROWS: usize = 5 << 20;
        let mut rows = device.zeros::<u32>(ROWS).unwrap();
        let mut graph = Graph::new(device);
        for _ in 0..2 {
            mark_row(&mut rows).record(&mut graph, [1, 2]).unwrap().name_size("size").unwrap();
        }
        for size in [[1, 2], [1, ROWS], [1, ROWS - 1], [1, 1]] {
            graph.set("size", size).unwrap().replay().unwrap();
        }
        assert_eq!(rows.slice(..3).to_vec().unwrap(), [8, 6, 4]);
        assert_eq!(rows.slice(ROWS - 2..).to_vec().unwrap(), [4, 2]);
    });
}

#[test]
fn each_replay_reports_its_own_faults_and_poisons_as_launches_do() {
    each_fresh_device(|device| {
        let [mut before, mut divided, mut fed, mut copied, mut apart] =
            [(); 5].map(|()| device.upload(&[8u32; 4]).unwrap());
        let mut graph = Graph::new(device);
        step(1, &divided, &mut before).record(&mut graph, 4).unwrap();
        divide(1, &mut divided).record(&mut graph, 1).unwrap().name("by", "by").unwrap();
        step(1, &divided, &mut fed).record(&mut graph, 4).unwrap();
        graph.copy(&fed, &mut copied).unwrap();
        graph.fill(&mut divided, 8).unwrap();
        step(1, &divided, &mut apart).record(&mut graph, 4).unwrap().name_size("n").unwrap();

        for (by, n) in [(1u32, 4usize), (0, 4), (1, 4), (0, 4)] {
            graph.set("by", by).unwrap().set("n", n).unwrap().prepare().unwrap();
            graph.replay().unwrap();
        }
        assert_eq!(before.to_vec().unwrap(), [40; 4]);
        assert_eq!(divided.to_vec().unwrap(), [8; 4]);
        assert_eq!(apart.to_vec().unwrap(), [40; 4]);
        let Err(Error::Fault(fault)) = copied.to_vec() else { panic!("no fault") };
        assert_eq!((&*fault.kernel, &*fault.message), ("divide", "attempt to divide by zero"));

        graph.set("by", 1u32).unwrap().set("n", 5usize).unwrap().replay().unwrap();
        drop(graph);
        let reports = std::iter::from_fn(|| match device.sync() {
            Err(Error::Fault(fault)) => Some((fault.kernel, fault.thread[0])),
            other => other.map(|()| None).unwrap(),
        });
        let expected = [("divide", 0), ("divide", 0), ("step", 4)];
        assert_eq!(reports.collect::<Vec<_>>(), expected.map(|(name, i)| (name.to_owned(), i)));
        assert!(message(apart.to_vec()).contains("the len is 4 but the index is 4"));
    });
}

#[test]
fn a_fault_poisons_the_buffers_that_its_own_replay_had() {
    each_fresh_device(|device| {
        let [mut divided, mut copies] =
            [(); 2].map(|()| [(); 3].map(|()| device.upload(&[8u32]).unwrap()));
        let mut graph = Graph::new(device);
        divide(2, &mut divided[0]).record(&mut graph, 1).unwrap().name("by", "by").unwrap();
        graph.copy(&divided[0], &mut copies[0]).unwrap();
        graph.name_buffer("y", &divided[0]).unwrap();
        graph.name_buffer("copy", &copies[0]).unwrap();
        for (by, (y, copy)) in [2u32, 0, 4].into_iter().zip(divided.iter_mut().zip(&mut copies)) {
            graph.set("by", by).unwrap().set("y", y).unwrap().set("copy", copy).unwrap();
            graph.prepare().unwrap();
            graph.replay().unwrap();
        }
        for buffers in [divided, copies] {
            assert_eq!(buffers.map(|it| it.to_vec().ok()), [Some(vec![4]), None, Some(vec![2])]);
        }
    });
}

#[test]
fn a_long_graph_loses_no_fault_as_the_ring_wraps() {
    each_fresh_device(|device| {
        const NODES: u32 = 1100;
        let x = device.upload(&[1u32]).unwrap();
        let (mut y, mut z) = (device.zeros::<u32>(1).unwrap(), device.zeros::<u32>(1).unwrap());
        let mut graph = Graph::new(device);
        for node in 0..NODES {
            step(1, &x, &mut y).record(&mut graph, 1).unwrap();
            if node % 500 == 499 {
                divide(0, &mut z).record(&mut graph, 1).unwrap();
            }
        }
        (0..5).for_each(|_| graph.replay().unwrap());
        assert_eq!(y.to_vec().unwrap(), [5 * NODES]);
        assert_eq!(std::iter::from_fn(|| device.sync().err()).count(), 10);
    });
}

#[test]
fn kernels_print_at_each_replay() {
    each_fresh_device(|device| {
        let printed = Arc::new(Mutex::new(String::new()));
        let sink = Arc::clone(&printed);
        device.redirect_output(move |_, text| sink.lock().unwrap().push_str(text));
        let (x, mut y) = (device.upload(&[1u32]).unwrap(), device.zeros::<u32>(1).unwrap());
        let mut graph = Graph::new(device);
        for _ in 0..2 {
            step(1, &x, &mut y).record(&mut graph, 1).unwrap();
            step(1, &x, &mut y).record(&mut graph, 1).unwrap();
            show(&y).record(&mut graph, 1).unwrap();
        }
        (0..10).for_each(|_| graph.replay().unwrap());
        device.sync().unwrap();
        let expected: String = (1..=20).map(|i| format!("{}\n", 2 * i)).collect();
        assert_eq!(*printed.lock().unwrap(), expected);
    });
}

#[test]
fn anything_may_be_dropped_while_replays_are_in_flight() {
    each_device(|shared| {
        for keeps_output in [true, false] {
            let device = open(shared.backend());
            let x = device.upload(&[1u32; 4096]).unwrap();
            let mut y = device.zeros::<u32>(4096).unwrap();
            let mut graph = Graph::new(&device);
            for _ in 0..4 {
                step(1, &x, &mut y).record(&mut graph, 4096).unwrap();
            }
            let y = keeps_output.then_some(y);
            drop((device, x));
            (0..5).for_each(|_| graph.replay().unwrap());
            drop(graph);
            y.inspect(|y| assert_eq!(y.to_vec().unwrap(), [20; 4096]));
        }
    });
}

#[test]
fn a_wrong_input_is_refused_and_changes_nothing() {
    each_device(|device| {
        let (x, mut y) = (device.upload(&[1u32; 4]).unwrap(), device.zeros::<u32>(4).unwrap());
        let mut graph = Graph::new(device);
        step(1, &x, &mut y).record(&mut graph, 4).unwrap().name("factor", "k").unwrap();
        step(1, &x.slice(2..), &mut y).record(&mut graph, 2).unwrap();
        graph.name_buffer("x", &x).unwrap();
        graph.name_buffer("y", &y).unwrap();

        let mut foreign = open(Backend::Cpu).zeros::<u32>(4).unwrap();
        let floats = device.zeros::<f32>(4).unwrap();
        let mut scratch = Graph::new(device);
        let mut name = |factor, param, name| {
            step(factor, &x, &mut y).record(&mut scratch, 4)?.name(param, name).map(drop)
        };
        name(1, "factor", "k").unwrap();
        let cases = [
            (message(name(2, "factor", "k")), "holds another value"),
            (message(name(1, "x", "x")), "name it with `name_buffer`"),
            (message(name(1, "f", "k")), "the names are `factor`, `x`, `y`"),
            (message(graph.set("z", 1u32)), "no graph input named `z`"),
            (message(graph.set("k", 1i32)), "is `u32`, but was given `i32`"),
            (message(graph.set("k", &x)), "is `u32`, but was given `&[u32]`"),
            (message(graph.set("x", &floats)), "is `&[u32]`, but was given `&[f32]`"),
            (message(graph.set("y", &x)), "is `&mut [u32]`, but was given `&[u32]`"),
            (message(graph.set("x", x.slice(1..))), "has 4 elements, but was given 3"),
            (message(graph.set("y", &mut foreign)), "belongs to another device"),
            (message(graph.copy(&x, &mut foreign)), "belongs to another device"),
            (message(step(1, &x, &mut foreign).record(&mut graph, 4)), "belongs to another device"),
            (message(graph.copy(&x, &mut y.slice_mut(1..))), "cannot copy 4 elements"),
            (message(graph.name_buffer("w", &x)), "it is `x` already"),
            (message(graph.name_buffer("k", &floats)), "has an input `k` already"),
            (message(graph.set("x", &y).unwrap().replay()), "writes `y`, which overlaps `x`"),
        ];
        for (message, expected) in cases {
            assert!(message.contains(expected), "{message}");
        }
        graph.set("x", &x).unwrap().replay().unwrap();
        assert_eq!(y.to_vec().unwrap(), [2, 2, 1, 1]);
    });
}
