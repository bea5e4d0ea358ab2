//! The kinds of kernel in Parboil: imaging, molecules, video and fluids.

use core::f32::consts::TAU;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bench_twin::kernel;
use kernel_runtime::prelude::*;

use super::case::{Row, case};
use crate::data::{random, random_between, random_floats, random_graph, random_indices};

pub const ROWS: &[Row] = &[
    |scale| {
        let [voxels, count] = scale.pick([200_000, 2048], [301, 19]);
        let samples = random_between(1, 4 * count, -8.0, 8.0).as_chunks::<4>().0.to_vec();
        let [x, y, z] = [2, 3, 4].map(|seed| random_between(seed, voxels, -0.5, 0.5));
        let (real, imaginary) = (vec![0.0; voxels], vec![0.0; voxels]);
        case!(mri_q(voxels, count; samples, x, y, z; real, imaginary), [voxels]).within(1e-3)
    },
    |scale| {
        let [nx, ny, nz, count] = scale.pick([100, 100, 60, 1000], [19, 18, 3, 50]);
        let (spacing, cutoff) = (0.5, 12.0);
        let atoms = random_between(1, 4 * count, 0.0, nx as f32 / 2.0).as_chunks::<4>().0.to_vec();
        let lattice = vec![0.0; nx * ny * nz];
        case!(cutcp(nx, ny, count, spacing, cutoff; atoms; lattice), [nx, ny, nz]).within(1e-4)
    },
    |scale| {
        let [count, len] = scale.pick([16_000_000, 250_000], [1001, 50]);
        let (values, bins) = (random_indices(1, count, len), vec![0u32; len]);
        case!(histo(count; values; bins), [count])
    },
    |scale| {
        let [width, height, range] = scale.pick([1920, 1080, 8], [20, 12, 2]);
        let [frame, reference] = [1, 2].map(|seed| random(seed, width * height, |bits| bits as u8));
        let count = (width / 4) * (height / 4) * (2 * range + 1).pow(2);
        let sums = vec![0; count];
        case!(sad(width, height, range; frame, reference; sums), [count])
    },
    |scale| {
        let [nx, ny, nz] = scale.pick([120, 120, 100], [19, 6, 5]);
        let (cells, omega) = (nx * ny * nz, 1.8);
        let solid = random(1, cells, |bits| u8::from(bits % 50 == 0));
        let (from, to) = (random_between(2, 19 * cells, 0.04, 0.06), vec![0.0; 19 * cells]);
        case!(lbm(nx, ny, nz, omega; solid, from; to), [nx, ny, nz]).within(1e-5)
    },
    |scale| {
        let [rows] = scale.pick([1_000_000], [301]);
        let (starts, columns) = random_graph(1, rows, 8..41, 4000);
        let (values, x) = (random_floats(3, columns.len()), random_floats(4, rows));
        let y = vec![0.0; rows];
        case!(spmv(rows; starts, columns, values, x; y), [rows]).within(1e-5)
    },
    |scale| {
        let [nx, ny, nz] = scale.pick([512, 512, 90], [19, 18, 5]);
        let (own, near) = (1.0 / 6.0, 1.0 / 36.0);
        let (a, b) = (random_floats(1, nx * ny * nz), vec![0.0; nx * ny * nz]);
        case!(stencil(nx, ny, nz, own, near; a; b), [nx, ny, nz]).within(1e-5)
    },
];

/// A Fourier sum at each voxel. A sample is its frequency on each axis and its magnitude.
#[kernel]
fn mri_q(
    _voxels: usize,
    count: usize,
    samples: &[[f32; 4]],
    x: &[f32],
    y: &[f32],
    z: &[f32],
    real: &mut [f32],
    imaginary: &mut [f32],
) {
    let i = grid::index();
    let (mut re, mut im) = (0.0, 0.0);
    for k in 0..count {
        let [kx, ky, kz, magnitude] = samples[k];
        let (sin, cos) = (TAU * (kx * x[i] + ky * y[i] + kz * z[i])).sin_cos();
        re += magnitude * cos;
        im += magnitude * sin;
    }
    real[i] = re;
    imaginary[i] = im;
}

/// The Coulomb potential of the atoms within a cutoff. An atom is its position and its charge.
#[kernel]
fn cutcp(
    nx: usize,
    ny: usize,
    count: usize,
    spacing: f32,
    cutoff: f32,
    atoms: &[[f32; 4]],
    lattice: &mut [f32],
) {
    let [x, y, z] = grid::xyz();
    let (px, py, pz) = (x as f32 * spacing, y as f32 * spacing, z as f32 * spacing);
    let limit = cutoff * cutoff;
    let inverse = 1.0 / limit;
    let mut potential = 0.0;
    for atom in &atoms[..count] {
        let (dx, dy, dz) = (atom[0] - px, atom[1] - py, atom[2] - pz);
        let square = dx * dx + dy * dy + dz * dz;
        if square < limit {
            let fade = 1.0 - square * inverse;
            potential += atom[3] / square.sqrt() * fade * fade;
        }
    }
    lattice[(z * ny + y) * nx + x] = potential;
}

/// A histogram with too many bins for group memory.
#[kernel]
fn histo(_count: usize, values: &[u32], bins: &[AtomicU32]) {
    bins[values[grid::index()] as usize].fetch_add(1, Relaxed);
}

/// The sum of absolute differences of each 4 x 4 block, at each shift of up to `range` pixels.
#[kernel]
fn sad(
    width: usize,
    height: usize,
    range: usize,
    frame: &[u8],
    reference: &[u8],
    sums: &mut [u16],
) {
    let i = grid::index();
    let side = 2 * range + 1;
    let (block, shift) = (i / (side * side), i % (side * side));
    let (left, top) = (block % (width / 4) * 4, block / (width / 4) * 4);
    let mut sum = 0;
    for y in top..top + 4 {
        for x in left..left + 4 {
            let from_x = (x + shift % side).saturating_sub(range).min(width - 1);
            let from_y = (y + shift / side).saturating_sub(range).min(height - 1);
            sum += frame[y * width + x].abs_diff(reference[from_y * width + from_x]) as u32;
        }
    }
    sums[i] = sum as u16;
}

/// After the first, each stands beside its opposite.
#[device]
#[rustfmt::skip]
const DIRECTIONS: [[i32; 3]; 19] = [
    [0, 0, 0],
    [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1],
    [1, 1, 0], [-1, -1, 0], [1, -1, 0], [-1, 1, 0], [1, 0, 1], [-1, 0, -1],
    [1, 0, -1], [-1, 0, 1], [0, 1, 1], [0, -1, -1], [0, 1, -1], [0, -1, 1],
];

#[device]
fn wrap(at: usize, step: i32, len: usize) -> usize {
    match step {
        1 if at == len - 1 => 0,
        -1 if at == 0 => len - 1,
        _ => at.wrapping_add_signed(step as isize),
    }
}

/// A lattice Boltzmann step in a periodic box: collide, or bounce off a solid, and then stream.
#[kernel]
fn lbm(nx: usize, ny: usize, nz: usize, omega: f32, solid: &[u8], from: &[f32], to: &mut [f32]) {
    let [x, y, z] = grid::xyz();
    let (cell, cells) = ((z * ny + y) * nx + x, nx * ny * nz);
    let mut f = [0.0f32; 19];
    let (mut density, mut ux, mut uy, mut uz) = (0.0, 0.0, 0.0, 0.0);
    for q in 0..19 {
        let [cx, cy, cz] = DIRECTIONS[q];
        f[q] = from[q * cells + cell];
        density += f[q];
        ux += f[q] * cx as f32;
        uy += f[q] * cy as f32;
        uz += f[q] * cz as f32;
    }
    let (ux, uy, uz) = (ux / density, uy / density, uz / density);
    let rest = 1.0 - 1.5 * (ux * ux + uy * uy + uz * uz);
    let is_solid = solid[cell] != 0;
    for q in 0..19 {
        let [cx, cy, cz] = DIRECTIONS[q];
        let (weight, opposite) = match q {
            0 => (1.0 / 3.0, 0),
            1..7 => (1.0 / 18.0, ((q - 1) ^ 1) + 1),
            _ => (1.0 / 36.0, ((q - 1) ^ 1) + 1),
        };
        let along = cx as f32 * ux + cy as f32 * uy + cz as f32 * uz;
        let balance = weight * density * (rest + along * (3.0 + 4.5 * along));
        let target = (wrap(z, cz, nz) * ny + wrap(y, cy, ny)) * nx + wrap(x, cx, nx);
        to[q * cells + target] =
            if is_solid { f[opposite] } else { f[q] + omega * (balance - f[q]) };
    }
}

/// A product with a matrix in compressed rows.
#[kernel]
fn spmv(_rows: usize, starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &mut [f32]) {
    let row = grid::index();
    let mut sum = 0.0;
    for at in starts[row] as usize..starts[row + 1] as usize {
        sum += values[at] * x[columns[at] as usize];
    }
    y[row] = sum;
}

/// Seven points in three dimensions.
#[kernel]
fn stencil(nx: usize, ny: usize, nz: usize, own: f32, near: f32, a: &[f32], b: &mut [f32]) {
    let [x, y, z] = grid::xyz();
    if x == 0 || y == 0 || z == 0 || x == nx - 1 || y == ny - 1 || z == nz - 1 {
        return;
    }
    let at = |x: usize, y: usize, z: usize| a[(z * ny + y) * nx + x];
    let around = at(x - 1, y, z)
        + at(x + 1, y, z)
        + at(x, y - 1, z)
        + at(x, y + 1, z)
        + at(x, y, z - 1)
        + at(x, y, z + 1);
    b[(z * ny + y) * nx + x] = near * around - own * at(x, y, z);
}
