//! Kernels with wide integers, odd strides, short loops and scattered accesses.

use core::sync::atomic::Ordering::Relaxed;

use bench_twin::kernel;
use kernel_runtime::prelude::*;

use super::case::{Row, case};
use crate::data::{random, random_floats, random_graph, random_indices};

pub const ROWS: &[Row] = &[
    |scale| {
        let [len] = scale.pick([6_000_000], [301]);
        let modulus: u64 = 0xffff_ffff_0000_0001;
        let [a, b] = [1, 2].map(|seed| random(seed, len, |bits| bits % modulus));
        let out = vec![0; len];
        case!(modular_product(len, modulus; a, b; out), [len])
    },
    |scale| {
        let [count] = scale.pick([4_000_000], [301]);
        let particle = |&[x, y, z, u, v, w]: &[f32; 6]| Particle {
            position: [x, y + 1.0, z],
            velocity: [u, v, w],
            age: 0,
        };
        let swarm = Vec::from_iter(random_floats(1, 6 * count).as_chunks().0.iter().map(particle));
        // A power of two makes the products exact, so that the same particles bounce.
        let dt = 1.0 / 64.0;
        case!(particles(count, dt;; swarm), [count])
    },
    |scale| {
        let [nodes] = scale.pick([6_000_000], [1001]);
        let (starts, targets) = random_graph(1, nodes, 1..7, 1000);
        let (shares, ranks) = (random_floats(3, nodes), vec![0.0; nodes]);
        case!(page_rank(nodes; starts, targets, shares; ranks), [nodes]).within(1e-5)
    },
    |scale| {
        let [rows, width] = scale.pick([200_000, 100], [19, 100]);
        let (x, factors) = (random_floats(1, rows * width), random_floats(2, rows));
        let out = vec![0.0; rows * width];
        case!(scale_rows(rows, width; x, factors; out), [rows * 32])
    },
    |scale| {
        let [len, count] = scale.pick([12_000_000, 500_000], [1001, 50]);
        let (keys, values) = (random_indices(1, len, count), random_floats(2, len));
        let sums = vec![0.0f32; count];
        case!(scatter_add(len; keys, values; sums), [len]).within(1e-5)
    },
    |scale| {
        let [len, entries] = scale.pick([16_000_000, 1 << 22], [1001, 64]);
        let (keys, table) = (random_indices(1, len, entries), random_floats(2, entries));
        let out = vec![0.0; len];
        case!(gather(len; keys, table; out), [len])
    },
];

#[kernel]
fn modular_product(_len: usize, modulus: u64, a: &[u64], b: &[u64], out: &mut [u64]) {
    let i = grid::index();
    out[i] = (a[i] as u128 * b[i] as u128 % modulus as u128) as u64;
}

/// 28 bytes.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Particle {
    position: [f32; 3],
    velocity: [f32; 3],
    age: u32,
}

/// Particles fall, and bounce off the floor.
#[kernel]
fn particles(_count: usize, dt: f32, swarm: &mut [Particle]) {
    let particle = &mut swarm[grid::index()];
    particle.velocity[1] -= 9.81 * dt;
    for axis in 0..3 {
        particle.position[axis] += particle.velocity[axis] * dt;
    }
    if particle.position[1] < 0.0 {
        particle.position[1] = -particle.position[1];
        particle.velocity[1] = -particle.velocity[1];
    }
    particle.age += 1;
}

/// Each node sums over its few edges.
#[kernel]
fn page_rank(nodes: usize, starts: &[u32], targets: &[u32], shares: &[f32], ranks: &mut [f32]) {
    let node = grid::index();
    let edges = &targets[starts[node] as usize..starts[node + 1] as usize];
    let sum: f32 = edges.iter().map(|&target| shares[target as usize]).sum();
    ranks[node] = 0.15 / nodes as f32 + 0.85 * sum;
}

/// 32 threads step along each short row.
#[kernel]
fn scale_rows(_rows: usize, width: usize, x: &[f32], factors: &[f32], out: &mut [f32]) {
    let (row, lane) = (grid::index() / 32, grid::index() % 32);
    for column in (lane..width).step_by(32) {
        out[row * width + column] = x[row * width + column] * factors[row];
    }
}

#[kernel]
fn scatter_add(_len: usize, keys: &[u32], values: &[f32], sums: &[AtomicF32]) {
    let i = grid::index();
    sums[keys[i] as usize].fetch_add(values[i], Relaxed);
}

/// Scattered reads of a table that fits the L2 cache.
#[kernel]
fn gather(_len: usize, keys: &[u32], table: &[f32], out: &mut [f32]) {
    let i = grid::index();
    out[i] = table[keys[i] as usize];
}
