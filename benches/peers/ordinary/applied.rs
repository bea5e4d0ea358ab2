//! Kernels from applied fields: images, signals, finance, biology and physics.

use core::cmp::Ordering;
use core::f32::consts::PI;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use bench_twin::kernel;
use kernel_runtime::prelude::*;

use super::case::{Row, case};
use crate::data::{random, random_between, random_floats, random_graph};

pub const ROWS: &[Row] = &[
    |scale| {
        let [batch, channels, area] = scale.pick([32, 256, 56 * 56], [2, 5, 49]);
        let len = batch * channels * area;
        let (x, variance) = (random_floats(1, len), random_between(2, channels, 0.5, 2.0));
        let [mean, gamma, beta] = [3, 4, 5].map(|seed| random_floats(seed, channels));
        let y = vec![0.0; len];
        let [n, channels, area] = [len, channels, area].map(|size| size as u32);
        case!(batch_norm(n, channels, area; x, mean, variance, gamma, beta; y), [len]).within(1e-5)
    },
    |scale| {
        let [n] = scale.pick([10_000_000], [1001]);
        let (current, spiked) = (random_between(1, n, 0.0, 15.0), vec![0u8; n]);
        let (v, u) = (random_between(2, n, -80.0, 0.0), random_between(3, n, -16.0, 0.0));
        let dt = 0.5;
        case!(izhikevich(n, dt; current; v, u, spiked), [n]).within(1e-5).but_for(1e-5)
    },
    |scale| {
        let [n] = scale.pick([8_000_000], [301]);
        let degrees =
            |seed, limit: f64| random(seed, n, |bits| limit * bits as i64 as f64 / i64::MAX as f64);
        let (lats, lons, km) = (degrees(1, 80.0), degrees(2, 180.0), vec![0.0; n]);
        let (lat, lon) = (48.8566, 2.3522);
        case!(haversine(n, lat, lon; lats, lons; km), [n]).within(1e-9)
    },
    |scale| {
        let [width, height] = scale.pick([7680, 4320], [38, 22]);
        let luma = random(1, width * height, |bits| bits as u8);
        let chroma = random(2, width * height / 2, |bits| bits as u8);
        let rgba = vec![[0u8; 4]; width * height];
        case!(nv12_to_rgba(width, height; luma, chroma; rgba), [width, height])
    },
    |scale| {
        let [width, height] = scale.pick([4000, 3000], [37, 21]);
        let [u, v] = [1, 2].map(|seed| random_between(seed, width * height, 0.0, 1.0));
        let (next_u, next_v) = (vec![0.0; width * height], vec![0.0; width * height]);
        let (feed, kill) = (0.035, 0.065);
        case!(gray_scott(width, height, feed, kill; u, v; next_u, next_v), [width, height])
            .within(1e-5)
    },
    |scale| {
        let grid = scale.pick([2560, 1440], [37, 21]);
        let image = random_between(1, grid[0] * grid[1], 0.0, 1.0);
        let out = vec![0.0; image.len()];
        let [width, height] = grid.map(|size| size as i32);
        let (radius, sigma_space, sigma_range) = (3, 2.0, 0.2);
        case!(bilateral(width, height, radius, sigma_space, sigma_range; image; out), grid)
            .within(1e-4)
    },
    |scale| {
        let [planes, height, width] = scale.pick([32 * 64, 112, 112], [3, 10, 13]);
        let n = planes * height.div_ceil(2) * width.div_ceil(2);
        let (x, y) = (random_floats(1, planes * height * width), vec![0.0; n]);
        case!(max_pool(n, height, width; x; y), [n])
    },
    |scale| {
        let [width, height] = scale.pick([5000, 4000], [37, 21]);
        let (image, out) = (random_between(1, width * height, 0.0, 1.0), vec![0.0; width * height]);
        let (sin, cos) = 0.3f32.sin_cos();
        // The image is noise, so a coordinate's last bit shows in the result.
        case!(rotate(width, height, sin, cos; image; out), [width, height])
            .within(5e-3)
            .but_for(1e-4)
    },
    |scale| {
        let [n, len, factor] = scale.pick([4_000_000, 63, 4], [301, 15, 4]);
        let (signal, taps) = (random_floats(1, n * factor + len), random_floats(2, len));
        let out = vec![0.0; n];
        case!(fir_decimate(n, len, factor; signal, taps; out), [n]).within(1e-5)
    },
    |scale| {
        let [n] = scale.pick([4_000_000], [301]);
        let keys = random(1, 8 * n, |bits| bits as u32).as_chunks::<8>().0.to_vec();
        let digests = vec![[0u32; 8]; n];
        case!(sha256(n; keys; digests), [n])
    },
    |scale| {
        let [n, count] = scale.pick([500_000, 300], [301, 40]);
        let triangle = |[centre, corners @ ..]: &[Vec3; 4]| {
            corners.map(|corner| Vec3 {
                x: centre.x + 0.3 * corner.x,
                y: centre.y + 0.3 * corner.y,
                z: centre.z + 0.3 * corner.z,
            })
        };
        let triangles = Vec::from_iter(points(1, 4 * count).as_chunks().0.iter().map(triangle));
        let (origins, directions) = (points(2, n), points(3, n));
        let (depths, hits) = (vec![0.0; n], vec![0; n]);
        case!(ray_cast(n, count; origins, directions, triangles; depths, hits), [n])
            .within(1e-3)
            .but_for(1e-3)
    },
    |scale| {
        let [pairs, len] = scale.pick([100_000, 50], [101, 20]);
        let [reads, references] =
            [1, 2].map(|seed| random(seed, pairs * len, |bits| b"ACGT"[(bits >> 62) as usize]));
        let distances = vec![0; pairs];
        case!(edit_distance(pairs, len; reads, references; distances), [pairs])
    },
    |scale| {
        let [n, knots] = scale.pick([12_000_000, 2000], [1001, 30]);
        let jitter = random_between(1, knots, 0.0, 0.9);
        let xs = Vec::from_iter(jitter.iter().enumerate().map(|(i, jitter)| i as f32 + jitter));
        let (ys, queries) = (random_floats(2, knots), random_between(3, n, 0.0, knots as f32));
        let out = vec![0.0; n];
        case!(interpolate(n, knots; xs, ys, queries; out), [n]).within(1e-5)
    },
    |scale| {
        let [side] = scale.pick([72], [6]);
        let n = side * side * side;
        let (positions, counts, neighbours) = crystal(side);
        let (forces, cutoff) = (vec![Vec3::default(); n], 2.5);
        case!(lennard_jones(n, cutoff; positions, counts, neighbours; forces), [n])
            .within(1e-4)
            .but_for(1e-4)
    },
    |scale| {
        let [nodes] = scale.pick([400_000], [101]);
        let (starts, sources, targets) = sorted_graph(nodes);
        let (edges, triangles) = (targets.len(), vec![0u32; nodes]);
        case!(count_triangles(edges; starts, sources, targets; triangles), [edges])
    },
    |scale| {
        let [len, k] = scale.pick([16_000_000, 11], [1001, 4]);
        let base = |bits: u64| match bits % 500 {
            0 => b'N',
            _ => b"ACGT"[(bits >> 62) as usize],
        };
        let (bases, counts) = (random(1, len, base), vec![0u32; 1 << (2 * k)]);
        case!(count_kmers(len, k; bases; counts), [len])
    },
    |scale| {
        let [count, cells] = scale.pick([4_000_000, 1024], [1001, 16]);
        let positions = random_between(1, 2 * count, 0.0, 1.0).as_chunks::<2>().0.to_vec();
        let (charges, density) = (random_floats(2, count), vec![0.0f32; cells * cells]);
        let [n, cells] = [count, cells].map(|size| size as u32);
        case!(deposit_charge(n, cells; positions, charges; density), [count]).within(1e-4)
    },
    |scale| {
        let [batch] = scale.pick([24_000], [3]);
        let signals = random_floats(1, 2 * batch * POINTS).as_chunks::<2>().0.to_vec();
        let spectra = vec![[0.0f32; 2]; batch * POINTS];
        case!(fft(; signals; spectra), [batch]).within(1e-4)
    },
    |scale| {
        let [options, steps] = scale.pick([8000, 250], [5, 30]);
        let [spots, strikes] = [1, 2].map(|seed| random_between(seed, options, 70.0, 130.0));
        let (years, prices) = (random_between(3, options, 0.5, 3.0), vec![0.0; options]);
        let (rate, volatility) = (0.03, 0.3);
        // An error in the last bit of a factor compounds at each step.
        case!(american_put(steps, rate, volatility; spots, strikes, years; prices), [options])
            .within(2e-3)
    },
    |scale| {
        let [rows, columns] = scale.pick([28_672, 8192], [7, 300]);
        let weights = random(1, rows * columns, |bits| bits as i8);
        let (scales, x) = (random_between(2, rows, 0.001, 0.002), random_floats(3, columns));
        let y = vec![0.0; rows];
        case!(quantized_matvec(columns; weights, scales, x; y), [rows]).within(1e-4)
    },
];

fn points(seed: u64, count: usize) -> Vec<Vec3> {
    let numbers = random_floats(seed, 3 * count);
    numbers.as_chunks().0.iter().map(|&[x, y, z]| Vec3 { x, y, z }).collect()
}

/// Atoms near the sites of a cubic lattice, how many neighbours each has, and those in columns.
fn crystal(side: usize) -> (Vec<Vec3>, Vec<u32>, Vec<u32>) {
    let n = side * side * side;
    let site = |i: usize, side: usize| [i % side, i / side % side, i / side / side];
    let offsets = (0..125).map(|i| site(i, 5).map(|at| at as isize - 2));
    let offsets =
        Vec::from_iter(offsets.filter(|[x, y, z]| (1..=6).contains(&(x * x + y * y + z * z))));
    let (mut positions, mut counts) = (points(1, n), vec![0; n]);
    let mut neighbours = vec![0; offsets.len() * n];
    for (i, p) in positions.iter_mut().enumerate() {
        let at = site(i, side);
        let place = |axis: usize, jitter: f32| 1.1 * at[axis] as f32 + 0.08 * jitter;
        *p = Vec3 { x: place(0, p.x), y: place(1, p.y), z: place(2, p.z) };
        for offset in &offsets {
            let [x, y, z] = [0, 1, 2].map(|axis| at[axis].wrapping_add_signed(offset[axis]));
            if x < side && y < side && z < side {
                neighbours[counts[i] as usize * n + i] = ((z * side + y) * side + x) as u32;
                counts[i] += 1;
            }
        }
    }
    (positions, counts, neighbours)
}

/// Where each node's edges start, and both ends of each. They lead to higher nodes, in order.
fn sorted_graph(nodes: usize) -> (Vec<u32>, Vec<u32>, Vec<u32>) {
    let (ends, all) = random_graph(1, nodes, 4..60, 100);
    let (mut starts, mut sources, mut targets) = (vec![0], Vec::new(), Vec::new());
    for (node, ends) in (0..).zip(ends.windows(2)) {
        let mut row = all[ends[0] as usize..ends[1] as usize].to_vec();
        row.retain(|&target| target > node);
        row.sort_unstable();
        row.dedup();
        targets.extend(row);
        sources.resize(targets.len(), node);
        starts.push(targets.len() as u32);
    }
    (starts, sources, targets)
}

/// Inference on NCHW data, with a ReLU after it.
#[kernel]
fn batch_norm(
    n: u32,
    channels: u32,
    area: u32,
    x: &[f32],
    mean: &[f32],
    variance: &[f32],
    gamma: &[f32],
    beta: &[f32],
    y: &mut [f32],
) {
    let i = grid::index();
    if i < n as usize {
        let c = (i as u32 / area % channels) as usize;
        let normal = (x[i] - mean[c]) / (variance[c] + 1e-5).sqrt();
        y[i] = (gamma[c] * normal + beta[c]).max(0.0);
    }
}

/// One step of spiking neurons.
#[kernel]
fn izhikevich(
    _n: usize,
    dt: f32,
    current: &[f32],
    v: &mut [f32],
    u: &mut [f32],
    spiked: &mut [u8],
) {
    let i = grid::index();
    let (mut potential, mut recovery) = (v[i], u[i]);
    potential +=
        dt * (0.04 * potential * potential + 5.0 * potential + 140.0 - recovery + current[i]);
    recovery += dt * 0.02 * (0.2 * potential - recovery);
    let fires = potential >= 30.0;
    if fires {
        potential = -65.0;
        recovery += 8.0;
    }
    v[i] = potential;
    u[i] = recovery;
    spiked[i] = fires as u8;
}

/// How far each place on Earth is from one.
#[kernel]
fn haversine(n: usize, lat: f64, lon: f64, lats: &[f64], lons: &[f64], km: &mut [f64]) {
    let i = grid::index();
    if i >= n {
        return;
    }
    let north = ((lats[i] - lat).to_radians() / 2.0).sin();
    let east = ((lons[i] - lon).to_radians() / 2.0).sin();
    let a = north * north + lat.to_radians().cos() * lats[i].to_radians().cos() * east * east;
    km[i] = 2.0 * 6371.0 * a.sqrt().min(1.0).asin();
}

/// A video frame's colours, by BT.601 in fixed point.
#[kernel]
fn nv12_to_rgba(width: usize, _height: usize, luma: &[u8], chroma: &[u8], rgba: &mut [[u8; 4]]) {
    let [x, y] = grid::xy();
    let pair = y / 2 * width + x / 2 * 2;
    let c = 298 * (luma[y * width + x] as i32 - 16);
    let (d, e) = (chroma[pair] as i32 - 128, chroma[pair + 1] as i32 - 128);
    let byte = |value: i32| ((value + 128) >> 8).clamp(0, 255) as u8;
    rgba[y * width + x] = [byte(c + 409 * e), byte(c - 100 * d - 208 * e), byte(c + 516 * d), 255];
}

/// One step of reaction and diffusion on a torus.
#[kernel]
fn gray_scott(
    width: usize,
    height: usize,
    feed: f32,
    kill: f32,
    u: &[f32],
    v: &[f32],
    next_u: &mut [f32],
    next_v: &mut [f32],
) {
    let [x, y] = grid::xy();
    let (left, right) = ((x + width - 1) % width, (x + 1) % width);
    let (up, down) = ((y + height - 1) % height, (y + 1) % height);
    let i = y * width + x;
    let laplacian = |f: &[f32]| {
        f[y * width + left] + f[y * width + right] + f[up * width + x] + f[down * width + x]
            - 4.0 * f[i]
    };
    let reaction = u[i] * v[i] * v[i];
    next_u[i] = u[i] + 0.16 * laplacian(u) - reaction + feed * (1.0 - u[i]);
    next_v[i] = v[i] + 0.08 * laplacian(v) + reaction - (feed + kill) * v[i];
}

/// A blur that keeps edges.
#[kernel]
fn bilateral(
    width: i32,
    height: i32,
    radius: i32,
    sigma_space: f32,
    sigma_range: f32,
    image: &[f32],
    out: &mut [f32],
) {
    let [x, y] = grid::xy().map(|at| at as i32);
    if x >= width || y >= height {
        return;
    }
    let centre = image[(y * width + x) as usize];
    let (space, range) = (-0.5 / (sigma_space * sigma_space), -0.5 / (sigma_range * sigma_range));
    let (mut sum, mut total) = (0.0, 0.0);
    for dy in -radius..=radius {
        for dx in -radius..=radius {
            let (column, row) = ((x + dx).clamp(0, width - 1), (y + dy).clamp(0, height - 1));
            let value = image[(row * width + column) as usize];
            let step = value - centre;
            let weight = ((dx * dx + dy * dy) as f32 * space + step * step * range).exp();
            sum += weight * value;
            total += weight;
        }
    }
    out[(y * width + x) as usize] = sum / total;
}

/// Windows of 3 x 3, with a stride of 2 and a padding of 1.
#[kernel]
fn max_pool(_n: usize, height: usize, width: usize, x: &[f32], y: &mut [f32]) {
    let i = grid::index();
    let (rows, columns) = (height.div_ceil(2), width.div_ceil(2));
    let (plane, row, column) = (i / columns / rows, i / columns % rows, i % columns);
    let mut best = f32::NEG_INFINITY;
    for r in (2 * row).saturating_sub(1)..(2 * row + 2).min(height) {
        for c in (2 * column).saturating_sub(1)..(2 * column + 2).min(width) {
            best = best.max(x[(plane * height + r) * width + c]);
        }
    }
    y[i] = best;
}

/// Turns an image about its centre, with bilinear sampling.
#[kernel]
fn rotate(width: usize, height: usize, sin: f32, cos: f32, image: &[f32], out: &mut [f32]) {
    let [x, y] = grid::xy();
    let (cx, cy) = (width as f32 * 0.5, height as f32 * 0.5);
    let (dx, dy) = (x as f32 - cx, y as f32 - cy);
    let (sx, sy) = (cos * dx + sin * dy + cx, cos * dy - sin * dx + cy);
    let mut value = 0.0;
    if sx >= 0.0 && sy >= 0.0 && sx < (width - 1) as f32 && sy < (height - 1) as f32 {
        let (column, row) = (sx as usize, sy as usize);
        let (fx, fy) = (sx - column as f32, sy - row as f32);
        let at = row * width + column;
        let top = image[at] * (1.0 - fx) + image[at + 1] * fx;
        let bottom = image[at + width] * (1.0 - fx) + image[at + width + 1] * fx;
        value = top * (1.0 - fy) + bottom * fy;
    }
    out[y * width + x] = value;
}

/// Filters a signal, and keeps one sample in `factor`.
#[kernel]
fn fir_decimate(
    _n: usize,
    len: usize,
    factor: usize,
    signal: &[f32],
    taps: &[f32],
    out: &mut [f32],
) {
    let i = grid::index();
    let window = &signal[i * factor..][..len];
    out[i] = window.iter().rev().zip(taps).map(|(sample, tap)| sample * tap).sum();
}

#[device]
const SHA_START: [u32; 8] = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];

#[device]
const SHA_ROUNDS: [u32; 64] = [
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
];

/// Hashes keys of 32 bytes, which are given as big-endian words.
#[kernel]
fn sha256(_n: usize, keys: &[[u32; 8]], digests: &mut [[u32; 8]]) {
    let i = grid::index();
    let mut w = [0u32; 64];
    w[..8].copy_from_slice(&keys[i]);
    w[8] = 0x8000_0000;
    w[15] = 256;
    for t in 16..64 {
        loops::unroll();
        let s0 = w[t - 15].rotate_right(7) ^ w[t - 15].rotate_right(18) ^ (w[t - 15] >> 3);
        let s1 = w[t - 2].rotate_right(17) ^ w[t - 2].rotate_right(19) ^ (w[t - 2] >> 10);
        w[t] = w[t - 16].wrapping_add(s0).wrapping_add(w[t - 7]).wrapping_add(s1);
    }
    let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = SHA_START;
    for t in 0..64 {
        loops::unroll();
        let s1 = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
        let choice = (e & f) ^ (!e & g);
        let t1 =
            h.wrapping_add(s1).wrapping_add(choice).wrapping_add(SHA_ROUNDS[t]).wrapping_add(w[t]);
        let s0 = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
        let t2 = s0.wrapping_add((a & b) ^ (a & c) ^ (b & c));
        (h, g, f, e) = (g, f, e, d.wrapping_add(t1));
        (d, c, b, a) = (c, b, a, t1.wrapping_add(t2));
    }
    let state = [a, b, c, d, e, f, g, h];
    digests[i] = core::array::from_fn(|k| SHA_START[k].wrapping_add(state[k]));
}

#[device]
mod vector {
    use core::ops::Sub;

    #[derive(Clone, Copy, Default)]
    #[repr(C)]
    pub struct Vec3 {
        pub x: f32,
        pub y: f32,
        pub z: f32,
    }

    impl Vec3 {
        pub fn dot(self, other: Vec3) -> f32 {
            self.x * other.x + self.y * other.y + self.z * other.z
        }

        pub fn cross(self, other: Vec3) -> Vec3 {
            Vec3 {
                x: self.y * other.z - self.z * other.y,
                y: self.z * other.x - self.x * other.z,
                z: self.x * other.y - self.y * other.x,
            }
        }
    }

    impl Sub for Vec3 {
        type Output = Vec3;

        fn sub(self, other: Vec3) -> Vec3 {
            Vec3 { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
        }
    }
}

use vector::Vec3;

/// How far along a ray a triangle is, by the test of Möller and Trumbore.
#[device]
fn intersect(origin: Vec3, direction: Vec3, [a, b, c]: [Vec3; 3]) -> Option<f32> {
    let (ab, ac) = (b - a, c - a);
    let p = direction.cross(ac);
    let determinant = ab.dot(p);
    if determinant.abs() < 1e-7 {
        return None;
    }
    let (inverse, s) = (1.0 / determinant, origin - a);
    let u = s.dot(p) * inverse;
    if !(0.0..=1.0).contains(&u) {
        return None;
    }
    let q = s.cross(ab);
    let v = direction.dot(q) * inverse;
    if v < 0.0 || u + v > 1.0 {
        return None;
    }
    let t = ac.dot(q) * inverse;
    (t > 1e-4).then_some(t)
}

/// The first triangle that each ray meets, or -1.
#[kernel]
fn ray_cast(
    _n: usize,
    _count: usize,
    origins: &[Vec3],
    directions: &[Vec3],
    triangles: &[[Vec3; 3]],
    depths: &mut [f32],
    hits: &mut [i32],
) {
    let i = grid::index();
    let (origin, direction) = (origins[i], directions[i]);
    let (mut depth, mut hit) = (f32::INFINITY, -1);
    for (k, &triangle) in triangles.iter().enumerate() {
        if let Some(t) = intersect(origin, direction, triangle)
            && t < depth
        {
            (depth, hit) = (t, k as i32);
        }
    }
    depths[i] = depth;
    hits[i] = hit;
}

#[device]
const LONGEST_READ: usize = 64;

/// Levenshtein's distance between each short read and its reference.
#[kernel]
fn edit_distance(pairs: usize, len: usize, reads: &[u8], references: &[u8], distances: &mut [u32]) {
    let pair = grid::index();
    if pair >= pairs {
        return;
    }
    let read = &reads[pair * len..(pair + 1) * len];
    let reference = &references[pair * len..(pair + 1) * len];
    let mut row = [0u32; LONGEST_READ + 1];
    for j in 0..=len {
        row[j] = j as u32;
    }
    for (i, &base) in read.iter().enumerate() {
        let mut diagonal = row[0];
        row[0] = i as u32 + 1;
        for j in 1..=len {
            let substitution = diagonal + u32::from(base != reference[j - 1]);
            diagonal = row[j];
            row[j] = substitution.min(row[j].min(row[j - 1]) + 1);
        }
    }
    distances[pair] = row[len];
}

/// Looks values up in a table of uneven steps, by binary search.
#[kernel]
fn interpolate(_n: usize, knots: usize, xs: &[f32], ys: &[f32], queries: &[f32], out: &mut [f32]) {
    let i = grid::index();
    let x = queries[i];
    let k = xs.partition_point(|&knot| knot <= x).clamp(1, knots - 1);
    let t = (x - xs[k - 1]) / (xs[k] - xs[k - 1]);
    out[i] = ys[k - 1] + t * (ys[k] - ys[k - 1]);
}

/// The force on each atom from those in its list of neighbours.
#[kernel]
fn lennard_jones(
    n: usize,
    cutoff: f32,
    positions: &[Vec3],
    counts: &[u32],
    neighbours: &[u32],
    forces: &mut [Vec3],
) {
    let i = grid::index();
    let own = positions[i];
    let mut force = Vec3::default();
    for k in 0..counts[i] as usize {
        let d = own - positions[neighbours[k * n + i] as usize];
        let r2 = d.dot(d);
        if r2 < cutoff * cutoff {
            let inverse2 = 1.0 / r2;
            let inverse6 = inverse2 * inverse2 * inverse2;
            let strength = 48.0 * inverse6 * (inverse6 - 0.5) * inverse2;
            force.x += d.x * strength;
            force.y += d.y * strength;
            force.z += d.z * strength;
        }
    }
    forces[i] = force;
}

/// Each edge merges the sorted neighbours of its ends. A triangle counts for its lowest node.
#[kernel]
fn count_triangles(
    _edges: usize,
    starts: &[u32],
    sources: &[u32],
    targets: &[u32],
    triangles: &[AtomicU32],
) {
    let edge = grid::index();
    let (from, to) = (sources[edge] as usize, targets[edge] as usize);
    let neighbours = |node: usize| &targets[starts[node] as usize..starts[node + 1] as usize];
    let (a, b) = (neighbours(from), neighbours(to));
    let (mut i, mut j, mut common) = (0, 0, 0);
    while i < a.len() && j < b.len() {
        match a[i].cmp(&b[j]) {
            Ordering::Less => i += 1,
            Ordering::Greater => j += 1,
            Ordering::Equal => {
                common += 1;
                i += 1;
                j += 1;
            }
        }
    }
    if common > 0 {
        triangles[from].fetch_add(common, Relaxed);
    }
}

/// Counts each run of `k` known bases, together with its reverse complement.
#[kernel]
fn count_kmers(len: usize, k: usize, bases: &[u8], counts: &[AtomicU32]) {
    let i = grid::index();
    if i + k > len {
        return;
    }
    let (mut forward, mut reverse) = (0u32, 0u32);
    for (j, &base) in bases[i..i + k].iter().enumerate() {
        let code = match base {
            b'A' => 0,
            b'C' => 1,
            b'G' => 2,
            b'T' => 3,
            _ => return,
        };
        forward = (forward << 2) | code;
        reverse |= (3 - code) << (2 * j);
    }
    counts[forward.min(reverse) as usize].fetch_add(1, Relaxed);
}

/// Shares each particle's charge between four cells of a periodic unit square.
#[kernel]
fn deposit_charge(
    n: u32,
    cells: u32,
    positions: &[[f32; 2]],
    charges: &[f32],
    density: &[AtomicF32],
) {
    let i = grid::index();
    if i < n as usize {
        let [x, y] = positions[i].map(|at| at * cells as f32);
        let (fx, fy) = (x - x.floor(), y - y.floor());
        let (x0, y0) = (x as u32 % cells, y as u32 % cells);
        let (x1, y1) = ((x0 + 1) % cells, (y0 + 1) % cells);
        let q = charges[i];
        density[(y0 * cells + x0) as usize].fetch_add(q * (1.0 - fx) * (1.0 - fy), Relaxed);
        density[(y0 * cells + x1) as usize].fetch_add(q * fx * (1.0 - fy), Relaxed);
        density[(y1 * cells + x0) as usize].fetch_add(q * (1.0 - fx) * fy, Relaxed);
        density[(y1 * cells + x1) as usize].fetch_add(q * fx * fy, Relaxed);
    }
}

#[device]
const STAGES: u32 = 9;

#[device]
const POINTS: usize = 1 << STAGES;

/// Each group transforms one signal in radix 2, with a butterfly for each thread.
#[kernel(group = POINTS / 2)]
fn fft(signals: &[[f32; 2]], spectra: &mut [[f32; 2]]) {
    let data = group::shared::<[[f32; 2]; POINTS]>();
    let (start, thread) = (group::index() * POINTS, group::thread());
    for i in [thread, thread + POINTS / 2] {
        data[((i as u32).reverse_bits() >> (32 - STAGES)) as usize] = signals[start + i];
    }
    group::barrier();
    for stage in 0..STAGES {
        let half = 1usize << stage;
        let k = thread & (half - 1);
        let i = 2 * (thread - k) + k;
        let (sin, cos) = (-PI * k as f32 / half as f32).sin_cos();
        let (a, b) = (data[i], data[i + half]);
        let (re, im) = (b[0] * cos - b[1] * sin, b[0] * sin + b[1] * cos);
        data[i] = [a[0] + re, a[1] + im];
        data[i + half] = [a[0] - re, a[1] - im];
        group::barrier();
    }
    for i in [thread, thread + POINTS / 2] {
        spectra[start + i] = data[i];
    }
}

/// Each group prices an option on a binomial tree of under 256 steps, with a thread for each leaf.
#[kernel(group = 256)]
fn american_put(
    steps: usize,
    rate: f32,
    volatility: f32,
    spots: &[f32],
    strikes: &[f32],
    years: &[f32],
    prices: &mut [f32],
) {
    let values = group::shared::<[f32; 256]>();
    let (option, node) = (group::index(), group::thread());
    let (strike, dt) = (strikes[option], years[option] / steps as f32);
    let jump = volatility * dt.sqrt();
    let (up, down, growth) = (jump.exp(), (-jump).exp(), (rate * dt).exp());
    let p = (growth - down) / (up - down);
    let (weight_up, weight_down) = (p / growth, (1.0 - p) / growth);
    let mut spot = spots[option] * (jump * (2.0 * node as f32 - steps as f32)).exp();
    let mut value = (strike - spot).max(0.0);
    for step in (0..steps).rev() {
        values[node] = value;
        group::barrier();
        if node <= step {
            spot *= up;
            value = (weight_up * values[node + 1] + weight_down * value).max(strike - spot);
        }
        group::barrier();
    }
    if node == 0 {
        prices[option] = value;
    }
}

/// A layer with 8-bit weights, for one token. Each group takes a row.
#[kernel(group = 256)]
fn quantized_matvec(columns: usize, weights: &[i8], scales: &[f32], x: &[f32], y: &mut [f32]) {
    let (row, thread) = (group::index(), group::thread());
    let weights = &weights[row * columns..][..columns];
    let part: f32 = (thread..columns).step_by(256).map(|c| weights[c] as f32 * x[c]).sum();
    let sum = group::reduce(part, |a, b| a + b);
    if thread == 0 {
        y[row] = sum * scales[row];
    }
}
