//! What is particular to the CPU device: native code, rayon's pool and spare memory.

use std::sync::Barrier;
use std::time::Duration;

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, f16};
use test_helper::optimised::{add_up, hailstones, operate, operations, tally};

use crate::devices::{each_device, open};

fn steps_from(number: u64) -> u32 {
    let next = |&n: &u64| (n != 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    std::iter::successors(Some(number), next).count() as u32 - 1
}

#[test]
fn an_optimised_crate_has_native_code() {
    assert!(
        [operate::KERNEL, hailstones::KERNEL, tally::KERNEL, add_up::KERNEL]
            .iter()
            .all(|it| it.has_native_code())
    );
}

#[test]
fn every_operation_is_the_hosts() {
    let floats = [0.0, -0.0, 1.5, -2.5, 0.1, 3e9, -1e19, 1e-40, f64::INFINITY, f64::NAN];
    let floats = floats.iter().flat_map(|&it| [it.to_bits(), (it as f32).to_bits().into()]);
    let integers = [1, 3, 7, 0x80, 0x8000, !0, !6, 1 << 52, 0x1234_5678_9abc_def5];
    let words = Vec::from_iter(floats.chain(integers));
    let expected =
        Vec::from_iter(words.iter().flat_map(|&b| words.iter().map(move |&a| operations(a, b))));
    let device = open(Backend::Cpu);
    let mut out = device.zeros(expected.len()).unwrap();
    operate(&device.upload(&words).unwrap(), &mut out).launch(&device, [words.len(); 2]).unwrap();
    assert_eq!(out.to_vec().unwrap(), expected);
}

#[test]
fn atomics_are_exact() {
    let numbers = Vec::from_iter((0..50_000i32).map(|i| i.wrapping_mul(-1_640_531_535)));
    each_device(|device| {
        let (mut least, mut words) =
            (device.upload(&[0]).unwrap(), device.upload(&[0, 0, 1, 2]).unwrap());
        let (mut wide, mut floats) = (device.zeros(1).unwrap(), device.zeros(1).unwrap());
        let (input, mut halves) =
            (device.upload(&numbers).unwrap(), device.zeros::<f16>(2).unwrap());
        tally(&input, &mut least, &mut words, &mut wide, &mut floats, &mut halves)
            .launch(device, numbers.len())
            .unwrap();
        assert_eq!(least.to_vec().unwrap(), [*numbers.iter().min().unwrap()]);
        assert_eq!(
            words.to_vec().unwrap(),
            [numbers.iter().fold(0, |all, it| all ^ it) as u32, 1, 3, 5]
        );
        assert_eq!(
            wide.to_vec().unwrap(),
            [numbers.iter().map(|it| u64::from(it.unsigned_abs())).sum::<u64>()]
        );
        assert_eq!(floats.to_vec().unwrap(), [25_000.0]);
        assert_eq!(halves.to_vec().unwrap(), [0.0, 1.5].map(f16::from_f32));
    });
}

/// The launches are long and many enough for both engines to take part.
#[test]
fn any_grid_has_one_answer_and_one_first_fault() {
    let device = open(Backend::Cpu);
    for size in [[1, 1, 1], [60_001, 1, 1], [301, 77, 3], [3, 5, 4001], [1, 60_000, 1]].repeat(2) {
        let numbers = Vec::from_iter((1..).take(size.iter().product()));
        let (input, mut steps) =
            (device.upload(&numbers).unwrap(), device.zeros(numbers.len()).unwrap());
        hailstones(&input, &mut steps).launch(&device, size).unwrap();
        assert!(steps.to_vec().unwrap().into_iter().eq(numbers.iter().copied().map(steps_from)));

        let len = numbers.len() * 2 / 3;
        hailstones(&input, &mut steps.slice_mut(..len)).launch(&device, size).unwrap();
        let Err(Error::Fault(fault)) = device.sync() else { panic!("no fault") };
        assert_eq!(fault.thread, [len % size[0], len / size[0] % size[1], len / size[0] / size[1]]);
        assert_eq!(
            fault.message,
            format!("index out of bounds: the len is {len} but the index is {len}")
        );
    }
}

#[test]
fn an_endless_loop_holds_up_no_caller_and_is_stopped() {
    let device = open(Backend::Cpu);
    // After short launches the device expects another.
    for last in [0, 27, 27, 27, 0] {
        let (input, mut steps) = (device.upload(&[1, last]).unwrap(), device.zeros(2).unwrap());
        hailstones(&input, &mut steps).launch(&device, [2, 1, 1]).unwrap();
        if last == 0 {
            assert!(matches!(
                device.sync_timeout(Duration::from_millis(20)),
                Err(Error::Timeout { .. })
            ));
        } else {
            assert_eq!(steps.to_vec().unwrap(), [0, 111]);
        }
    }
}

#[test]
fn a_fault_stops_later_threads_that_would_never_end() {
    let device = open(Backend::Cpu);
    let numbers = Vec::from_iter((0..4000).map(|i| if i < 256 { 837_799 } else { 0 }));
    let mut steps = device.zeros(199).unwrap();
    hailstones(&device.upload(&numbers).unwrap(), &mut steps)
        .launch(&device, [4000, 1, 1])
        .unwrap();
    assert!(matches!(device.sync(), Err(Error::Fault(fault)) if fault.thread == [199, 0, 0]));
}

#[test]
fn a_reduction_keeps_its_order() {
    fn in_pairs(values: Vec<f32>) -> f32 {
        if let [value] = values[..] {
            value
        } else {
            in_pairs(values.chunks(2).map(|pair| pair.iter().sum()).collect())
        }
    }
    let device = open(Backend::Cpu);
    for [width, height] in [[1, 1], [255, 1], [257, 3], [70_001, 2], [5, 600]] {
        let numbers = Vec::from_iter((1..=width * height).map(|i| 1.0 / i as f32));
        let sum = in_pairs(numbers.chunks(width).map(|row| in_pairs(row.to_vec())).collect());
        let input = device.upload(&numbers).unwrap();
        assert_eq!(
            add_up(&input).launch(&device, [width, height]).unwrap(),
            (sum, numbers.len() as u64)
        );
        let len = numbers.len() * 2 / 3;
        let Err(Error::Fault(fault)) = add_up(&input.slice(..len)).launch(&device, [width, height])
        else {
            panic!()
        };
        assert_eq!(fault.thread, [len % width, len / width, 0]);
    }
}

#[test]
fn launches_end_while_they_fill_a_pool() {
    let (pool, all_busy) =
        (rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap(), Barrier::new(3));
    let numbers = Vec::from_iter(1..20_000);
    pool.broadcast(|_| {
        let device = open(Backend::Cpu);
        let (input, mut steps) =
            (device.upload(&numbers).unwrap(), device.zeros(numbers.len()).unwrap());
        all_busy.wait();
        hailstones(&input, &mut steps).launch(&device, [numbers.len(), 1, 1]).unwrap();
        let total = kernel_algorithms::reduce(&steps, kernel_algorithms::Sum).unwrap();
        all_busy.wait();
        assert_eq!(total, numbers.iter().copied().map(steps_from).sum::<u32>());
    });
}

#[test]
fn reused_memory_is_cleared_and_never_shared() {
    let device = open(Backend::Cpu);
    let mut held = Vec::new();
    for round in 1..20u32 {
        let mut buffer = device.zeros::<u32>(100_000 - round as usize).unwrap();
        assert!(buffer.to_vec().unwrap().iter().all(|&word| word == 0));
        buffer.fill(round).unwrap();
        held.extend((round % 3 == 0).then_some((round, buffer)));
    }
    assert!(
        held.iter().all(|(round, buffer)| buffer
            .to_vec()
            .unwrap()
            .iter()
            .all(|word| word == round))
    );
}
