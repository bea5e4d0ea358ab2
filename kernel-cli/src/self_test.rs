//! A few small kernels, whose results are compared with the host's. Each leans on something that drivers get wrong.

use std::fmt::Debug;
use std::sync::atomic::{AtomicU32, Ordering};

use kernel_runtime::Error;
use kernel_runtime::prelude::*;

type Outcome = Result<(), Box<dyn std::error::Error>>;

type Check = fn(&Device) -> Outcome;

pub const CHECKS: [(&str, Check); 5] = [
    ("integers", integers),
    ("exact floats", floats),
    ("long loops", loops),
    ("groups and atomics", groups),
    ("panics", panics),
];

const LEN: usize = 4096;

#[device]
fn scramble(x: u64) -> u64 {
    let x = (x ^ 0x2545_f491).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    x ^ x >> 29
}

#[device]
fn mix(index: usize) -> u8 {
    let x = scramble(index as u64);
    (x / (index as u64 + 3)) as u8 ^ (x >> (index % 64)).leading_zeros() as u8
}

#[kernel]
fn fill_mixed(out: &mut [u8]) {
    out[grid::index()] = mix(grid::index());
}

fn integers(device: &Device) -> Outcome {
    let mut out = device.zeros(LEN)?;
    fill_mixed(&mut out).launch(device, LEN)?;
    compare(out.to_vec()?, mix)
}

/// On any bits, subnormal ones too.
#[device]
fn compute(index: usize) -> [u32; 6] {
    let bits = scramble(index as u64);
    let (a, b) = (f32::from_bits(bits as u32), f32::from_bits((bits >> 32) as u32));
    let results =
        [a * b + a, a.mul_add(b, -(a * b)), a / b, a.sqrt(), math::exp(a % 100.0), 0.0 - a * 0.0];
    results.map(|it| if it.is_nan() { u32::MAX } else { it.to_bits() })
}

#[kernel]
fn fill_computed(out: &mut [[u32; 6]]) {
    out[grid::index()] = compute(grid::index());
}

fn floats(device: &Device) -> Outcome {
    let mut out = device.zeros(LEN)?;
    fill_computed(&mut out).launch(device, LEN)?;
    compare(out.to_vec()?, compute)
}

#[device]
fn iterate(index: usize) -> u64 {
    (0..100_000 + index).fold(0, |x, _| scramble(x))
}

#[kernel]
fn fill_iterated(out: &mut [u64]) {
    out[grid::index()] = iterate(grid::index());
}

fn loops(device: &Device) -> Outcome {
    let mut out = device.zeros(4)?;
    fill_iterated(&mut out).launch(device, 4)?;
    compare(out.to_vec()?, iterate)
}

#[device]
const GROUP: usize = 256;

/// Each thread adds its mirror image's number to a total.
#[kernel(group = GROUP)]
fn exchange(totals: &[AtomicU32]) {
    let (numbers, thread) = (group::shared::<[u32; GROUP]>(), group::thread());
    numbers[thread] = grid::index() as u32;
    group::barrier();
    let is_even = subgroup::sum(1u32).is_multiple_of(2);
    totals[thread].fetch_add(numbers[GROUP - 1 - thread] + u32::from(is_even), Ordering::AcqRel);
}

fn groups(device: &Device) -> Outcome {
    let mut totals = device.zeros::<u32>(GROUP)?;
    exchange(&mut totals).launch_groups(device, LEN / GROUP)?;
    let numbers = |thread| (GROUP - 1 - thread..LEN).step_by(GROUP);
    compare(totals.to_vec()?, |thread| numbers(thread).map(|it| it as u32 + 1).sum())
}

fn panics(device: &Device) -> Outcome {
    fill_mixed(&mut device.zeros(LEN)?).launch(device, LEN + 1)?;
    match device.sync() {
        Err(Error::Fault(fault)) if fault.thread == [LEN, 0, 0] => Ok(()),
        other => Err(format!("an index past the end gave {other:?}").into()),
    }
}

fn compare<T: PartialEq + Debug>(found: Vec<T>, expected: impl Fn(usize) -> T) -> Outcome {
    match (0..found.len()).find(|&index| found[index] != expected(index)) {
        Some(at) => {
            Err(format!("element {at} is {:x?}, and should be {:x?}", found[at], expected(at))
                .into())
        }
        None => Ok(()),
    }
}
