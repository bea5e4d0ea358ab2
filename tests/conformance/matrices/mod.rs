//! Tiles, asynchronous copies, packed halves and `matmul`.

mod copies;
mod matmul;
mod packed;
mod tiles;

use kernel_runtime::{Backend, Device};

use crate::devices::{each_device, open};

/// Seeded bits.
fn noise(seed: u64, index: usize) -> u64 {
    let state = (seed << 40 | index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed ^ mixed >> 31
}

/// Seeded numbers from -1 to 1.
fn numbers(seed: u64, len: usize) -> impl Iterator<Item = f32> {
    (0..len).map(move |index| noise(seed, index) as i32 as f32 / 2f32.powi(31))
}

/// Runs `test` on each back end, and on the CPU with each size of subgroup.
fn each_subgroup_size(mut test: impl FnMut(&Device)) {
    each_device(&mut test);
    for size in [1, 2, 4, 8, 16, 64] {
        test(&Device::with_subgroup_size(Backend::Cpu, size).unwrap());
    }
}

fn checker() -> Device {
    open(Backend::Checker)
}
