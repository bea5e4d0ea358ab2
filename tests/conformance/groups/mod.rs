//! Group kernels, collectives and atomics.

mod algorithms;
mod atomics;
mod coarsened;
mod collectives;
mod half_atomics;
mod limits;
mod memory;
mod panics;
mod subgroups;
mod uniformity;

use kernel_runtime::prelude::*;

use crate::devices::{each_backend, each_device, open};
use crate::oracle::Random;

/// The CPU and the checker, with subgroups of 8 and of 32.
fn interpreters() -> impl Iterator<Item = Device> {
    let backends = [Backend::Cpu, Backend::Checker].into_iter();
    backends
        .flat_map(|backend| [8, 32].map(|size| Device::with_subgroup_size(backend, size).unwrap()))
}

/// Runs `test` on every back end, and on the interpreters at each subgroup size.
fn everywhere(mut test: impl FnMut(&Device)) {
    interpreters().for_each(|device| test(&device));
    each_device(|device| {
        if !is_interpreter(device.backend()) {
            test(device);
        }
    });
}

/// Like [`everywhere`], on devices that no other test uses.
fn everywhere_alone(mut test: impl FnMut(&Device)) {
    interpreters().for_each(|device| test(&device));
    each_backend(|backend| {
        if !is_interpreter(backend) {
            test(&open(backend));
        }
    });
}

fn is_interpreter(backend: Backend) -> bool {
    matches!(backend, Backend::Cpu | Backend::Checker)
}

fn words(len: usize) -> Vec<u32> {
    let mut random = Random(len as u64);
    (0..len).map(|_| random.bits() as u32).collect()
}

/// Between -4 and 4.
fn floats(len: usize) -> Vec<f32> {
    words(len).into_iter().map(|word| word as i32 as f32 / (1 << 29) as f32).collect()
}
