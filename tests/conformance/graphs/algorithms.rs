//! A graph captures the algorithms, and each replay works on the data that it then finds.

use kernel_algorithms::matmul::{Matrix, MatrixMut, matmul};
use kernel_algorithms::random::{Random, fill_uniform};
use kernel_algorithms::{
    Between, Identity, Sum, histogram, inclusive_scan, reduce, reduce_into, select, select_into,
    softmax, sort, sort_pairs, transpose, unique, unique_into,
};
use kernel_runtime::{Graph, f16};

use super::message;
use crate::devices::each_device;

fn numbers(seed: u64, len: usize, bound: u32) -> Vec<u32> {
    let mut random = Random::new(seed, 0);
    (0..len).map(|_| random.below(bound)).collect()
}

#[test]
fn a_pipeline_of_integers_is_replayed() {
    each_device(|device| {
        let len = if device.capabilities().gpu { 1_000_003 } else { 9001 };
        let [mut keys, mut sums, mut kept, mut distinct] =
            [(); 4].map(|()| device.zeros::<u32>(len).unwrap());
        let (mut counts, mut scalars) =
            (device.zeros::<u32>(100).unwrap(), device.zeros::<u32>(3).unwrap());
        let mut graph = Graph::new(device);
        let work = || {
            histogram(&keys, &mut counts, Identity)?;
            select_into(&keys, &mut kept, &mut scalars.slice_mut(..1), Between(10, 19))?;
            sort(&mut keys)?;
            unique_into(&keys, &mut distinct, &mut scalars.slice_mut(1..2))?;
            inclusive_scan(&keys, &mut sums, Sum)?;
            reduce_into(&keys, &mut scalars.slice_mut(2..), Sum)
        };
        graph.capture(work).unwrap();
        graph.name_buffer("keys", &keys).unwrap();
        for seed in 0..3 {
            let mut host = numbers(seed, len, 60 + 20 * seed as u32);
            let mut keys = device.upload(&host).unwrap();
            graph.set("keys", &mut keys).unwrap().replay().unwrap();

            let count = |bin| host.iter().filter(|&&key| key == bin).count() as u32;
            assert_eq!(counts.to_vec().unwrap(), Vec::from_iter((0..100).map(count)));
            let between = Vec::from_iter(host.iter().copied().filter(|key| (10..20).contains(key)));
            assert!(kept.slice(..between.len()).to_vec().unwrap() == between);
            host.sort();
            assert!(keys.to_vec().unwrap() == host);
            let mut total = 0;
            let running = Vec::from_iter(host.iter().map(|key| (total += key, total).1));
            assert!(sums.to_vec().unwrap() == running);
            host.dedup();
            assert_eq!(distinct.slice(..host.len()).to_vec().unwrap(), host);
            assert_eq!(scalars.to_vec().unwrap(), [between.len() as u32, host.len() as u32, total]);
        }
    });
}

#[test]
fn random_keys_sort_values_that_are_then_turned_and_normalised() {
    each_device(|device| {
        let (mut keys, mut values) =
            (device.zeros::<u32>(60).unwrap(), device.zeros::<[f32; 3]>(60).unwrap());
        let [mut turned, mut shares] = [(); 2].map(|()| device.zeros::<f32>(180).unwrap());
        let mut graph = Graph::new(device);
        let work = || {
            fill_uniform(&mut keys, 7)?;
            sort_pairs(&mut keys, &mut values)?;
            transpose(&values.cast::<f32>().unwrap(), &mut turned, 3)?;
            softmax(&turned, &mut shares, 60)
        };
        graph.capture(work).unwrap();
        for round in 1..3 {
            let (mut random, value) =
                (Random::new(7, 0), |i: usize| [0, 1, 2].map(|j| ((i * round + j) % 5) as f32));
            let mut pairs = Vec::from_iter((0..60).map(|i| (random.next_u32(), value(i))));
            values.write(&Vec::from_iter((0..60).map(value))).unwrap();
            graph.replay().unwrap();
            pairs.sort_by_key(|pair| pair.0);
            for (column, row) in shares.to_vec().unwrap().chunks(60).enumerate() {
                let powers = Vec::from_iter(pairs.iter().map(|pair| pair.1[column].exp()));
                let total: f32 = powers.iter().sum();
                assert!(
                    row.iter()
                        .zip(powers)
                        .all(|(share, power)| (share - power / total).abs() < 1e-6)
                );
            }
        }
    });
}

/// On Hopper the kernel reaches its matrices through tensor maps, which must follow them.
#[test]
fn a_product_follows_its_named_matrices() {
    each_device(|device| {
        let [m, k, n] = if device.capabilities().gpu { [2048, 1024, 2048] } else { [9, 13, 10] };
        let halves = |numbers: &[u32]| {
            device
                .upload(&Vec::from_iter(numbers.iter().map(|&it| f16::from_f32(it as f32))))
                .unwrap()
        };
        let (a, host_b) = (device.zeros::<f16>(m * k).unwrap(), numbers(0, k * n, 2));
        let (mut graph, mut c) = (Graph::new(device), device.zeros::<f16>(m * n).unwrap());
        let b = halves(&host_b);
        graph
            .capture(|| {
                matmul(Matrix::new(&a, m, k), Matrix::new(&b, k, n), MatrixMut::new(&mut c, m, n))
            })
            .unwrap();
        graph.name_buffer("a", &a).unwrap();
        graph.name_buffer("c", &c).unwrap();
        drop(b);
        for seed in 1..3 {
            let (host_a, mut c) = (numbers(seed, m * k, 2), device.zeros::<f16>(m * n).unwrap());
            graph.set("a", &halves(&host_a)).unwrap().set("c", &mut c).unwrap().replay().unwrap();
            for (at, entry) in c.to_vec().unwrap().into_iter().enumerate().step_by(1 + m * n / 997)
            {
                let sum: u32 =
                    (0..k).map(|i| host_a[at / n * k + i] * host_b[i * n + at % n]).sum();
                assert_eq!(entry.to_f32(), sum as f32, "entry {at}");
            }
        }
    });
}

#[test]
fn those_that_wait_name_the_form_that_does_not() {
    each_device(|device| {
        let (x, mut y) = (device.upload(&[1u32]).unwrap(), device.zeros::<u32>(1).unwrap());
        let mut graph = Graph::new(device);
        assert!(message(graph.capture(|| reduce(&x, Sum))).contains("`reduce_into`"));
        assert!(
            message(graph.capture(|| select(&x, &mut y, Between(0, 1)))).contains("`select_into`")
        );
        assert!(message(graph.capture(|| unique(&x, &mut y))).contains("`unique_into`"));
    });
}
