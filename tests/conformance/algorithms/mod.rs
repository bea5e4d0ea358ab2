//! `kernel-algorithms`. The oracle is the same work on a `Vec`, by the standard library or a plain loop.

mod captured;
mod counting;
mod cuts;
mod fft;
mod matrices;
mod narrow;
mod neighbours;
mod own_types;
mod partitions;
mod pieces;
mod random;
mod refusals;
mod scans;
mod segments;
mod selections;
mod sorts;
mod sparse;
mod starved;
mod top_k;

use std::fmt::Debug;

use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Slice, SliceMut};

use crate::devices::each_device;
use crate::oracle::Random;

/// Runs `test` on every back end, and on the CPU with very small and with the largest subgroups.
fn everywhere(mut test: impl FnMut(&Device)) {
    each_device(&mut test);
    for size in [2, 64] {
        test(&Device::with_subgroup_size(Backend::Cpu, size).unwrap());
    }
}

/// Runs `test` on each device but lavapipe, which takes seconds to compile each kernel. It is for
/// tests that go through many instances of code which others run there.
fn each_quick_device(mut test: impl FnMut(&Device)) {
    each_device(|device| {
        if device.backend() != Backend::Vulkan || device.capabilities().gpu {
            test(device);
        }
    });
}

/// `small`, and on a GPU also a length at which it is full many times over.
fn lengths(device: &Device, small: &[usize]) -> Vec<usize> {
    small.iter().copied().chain(device.capabilities().gpu.then_some(4_400_011)).collect()
}

fn random<T>(len: usize, mut from_bits: impl FnMut(u64) -> T) -> Vec<T> {
    let mut random = Random(len as u64);
    (0..len).map(|_| from_bits(random.bits())).collect()
}

/// Fails at the first difference, without printing all the elements.
#[track_caller]
fn assert_same<T: PartialEq + Debug>(device: &Device, found: &[T], expected: &[T]) {
    let (len, lanes) = (expected.len(), device.capabilities().subgroup_size);
    assert_eq!(found.len(), len, "the lengths differ on {device}");
    if let Some(i) = found.iter().zip(expected).position(|(found, expected)| found != expected) {
        let (found, expected) = (&found[i], &expected[i]);
        panic!("[{i}] of {len} is {found:?}, not {expected:?}, on {device} with {lanes} lanes");
    }
}

/// Values in the middle of a buffer, at an alignment that varies with their number.
struct Framed<T> {
    buffer: Buffer<T>,
    margin: usize,
    frame: T,
}

impl<T: Element + Copy + Debug> Framed<T> {
    fn new(device: &Device, values: &[T], frame: T) -> Self {
        let margin = 16 + values.len() % 7 % 4;
        let all = [&vec![frame; margin], values, &[frame; 16]].concat();
        Framed { buffer: device.upload(&all).unwrap(), margin, frame }
    }

    /// An output, which starts full of the frame's value.
    fn blank(device: &Device, len: usize, frame: T) -> Self {
        Framed::new(device, &vec![frame; len], frame)
    }

    fn part(&self) -> Slice<'_, T> {
        self.buffer.slice(self.margin..self.buffer.len() - 16)
    }

    fn part_mut(&mut self) -> SliceMut<'_, T> {
        let end = self.buffer.len() - 16;
        self.buffer.slice_mut(self.margin..end)
    }

    /// The values, after a check that nothing around them has changed.
    #[track_caller]
    fn values(&self) -> Vec<T> {
        let mut all = self.buffer.to_vec().unwrap();
        let values = all.drain(self.margin..all.len() - 16).collect();
        assert_eq!(format!("{all:?}"), format!("{:?}", vec![self.frame; all.len()]));
        values
    }
}
