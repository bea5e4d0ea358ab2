//! Asynchronous copies, and what the checker says of those that are not waited for.

use kernel_runtime::matrix::Chunk;
use kernel_runtime::prelude::*;
use kernel_runtime::{AccessKind, Error};

use super::checker;
use crate::devices::each_device;

/// Reverses each 64 elements, with two more steps on their way while it does.
#[kernel(group = 64, instances(T = [Chunk, [u32; 2], [u32; 12], [u8; 4], u16]))]
fn reverse<T: Copy>(spared: usize, barrier: bool, x: &[T], y: &mut [T]) {
    let (ring, thread) = (group::shared::<[[T; 64]; 4]>(), group::thread());
    for step in 0..x.len() / 64 + 2 {
        if let Some(element) = x.get(step * 64 + thread) {
            group::copy_async(&mut ring[step % 4][thread], element);
        }
        group::commit_copies();
        if !barrier {
            group::barrier();
        }
        group::wait_for_older_copies(spared);
        if barrier {
            group::barrier();
        }
        if let Some(ready) = step.checked_sub(2) {
            y[ready * 64 + thread] = ring[ready % 4][63 - thread];
        }
    }
    group::wait_for_copies();
}

macro_rules! check_reversed {
    ($device:ident, $element:ty, $make:expr) => {
        let x: Vec<$element> = (0..641u32).map($make).collect();
        let (from, mut to) = ($device.upload(&x).unwrap(), $device.zeros(640).unwrap());
        for spared in [0, 2] {
            reverse::<$element>(spared, true, &from.slice(1..), &mut to)
                .launch_groups($device, 1)
                .unwrap();
            let expected = Vec::from_iter((0..640).map(|at| x[1 + (at ^ 63)]));
            assert_eq!(to.to_vec().unwrap(), expected);
        }
    };
}

#[test]
fn copies_of_any_size_arrive() {
    each_device(|device| {
        check_reversed!(device, Chunk, |n| Chunk([n, !n, 3 * n, 7]));
        check_reversed!(device, [u32; 2], |n| [n, !n]);
        check_reversed!(device, [u32; 12], |n| std::array::from_fn(|i| n * 12 + i as u32));
        check_reversed!(device, [u8; 4], |n| (n * 0x0013_0507).to_le_bytes());
        check_reversed!(device, u16, |n| n as u16);
    });
    for kernel in
        [reverse::<Chunk>::KERNEL, reverse::<[u32; 2]>::KERNEL, reverse::<[u32; 12]>::KERNEL]
    {
        crate::tools::validate(kernel);
        assert!(kernel.variants().iter().any(|variant| variant.ptx.contains("shared.global")));
    }
}

/// Thread `i` gives what the thread opposite copied.
#[kernel(group = 64)]
fn reverse_padded(first: usize, x: &[Chunk], y: &mut [Chunk]) {
    let (stage, thread) = (group::shared::<[Chunk; 64]>(), group::thread());
    stage[thread] = Chunk([1; 4]);
    stage[thread].copy_async_or_zero(x, first.wrapping_add(thread));
    group::wait_for_copies();
    group::barrier();
    y[thread] = stage[63 - thread];
}

#[test]
fn a_chunk_past_the_end_is_zeros() {
    let x = Vec::from_iter((0..50).map(|n| Chunk([n, !n, 3 * n, 7])));
    crate::tools::validate(reverse_padded::KERNEL);
    each_device(|device| {
        let (all, mut y) = (device.upload(&x).unwrap(), device.zeros(64).unwrap());
        for (first, len) in [(0, 40), (0, 0), (1 << 60, 40), (usize::MAX - 9, 50)] {
            reverse_padded(first, &all.slice(..len), &mut y).launch_groups(device, 1).unwrap();
            let chunk = |at| x[..len].get(first.wrapping_add(at)).copied().unwrap_or_default();
            assert_eq!(y.to_vec().unwrap(), Vec::from_iter((0..64).rev().map(chunk)));
        }
    });
}

#[test]
fn the_checker_reports_an_early_read() {
    let device = checker();
    let (x, mut y) = (device.zeros::<u16>(640).unwrap(), device.zeros(640).unwrap());
    // Waiting for too little, and waiting only after the barrier.
    for (spared, barrier, kind) in
        [(3, true, AccessKind::AsyncWrite), (2, false, AccessKind::Write)]
    {
        reverse::<u16>(spared, barrier, &x, &mut y).launch_groups(&device, 1).unwrap();
        let Err(Error::Race(race)) = device.sync() else { panic!("no race was found") };
        assert_eq!((race.first.kind, race.second.kind), (kind, AccessKind::Read));
        y.clear_fault();
    }
}
