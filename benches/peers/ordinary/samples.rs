//! The kinds of kernel that CUDA is taught with.

use core::f32::consts::TAU;

use bench_twin::kernel;
use kernel_runtime::prelude::*;

use super::case::{Row, case};
use crate::data::{random, random_floats};

pub const ROWS: &[Row] = &[
    |scale| {
        let [width, height] = scale.pick([5000, 4000], [37, 21]);
        let (a, b) = (random_floats(1, width * height), vec![0.0; width * height]);
        case!(transpose_naive(width, height; a; b), [width, height])
    },
    |scale| {
        let [width, height] = scale.pick([5000, 4000], [37, 21]);
        let (a, b) = (random_floats(1, width * height), vec![0.0; width * height]);
        case!(transpose_tiled(width, height; a; b), [width.div_ceil(16), height.div_ceil(16)])
    },
    |scale| {
        let [m, n, k] = scale.pick([1300, 1400, 1500], [19, 21, 37]);
        let (a, b, c) = (random_floats(1, m * k), random_floats(2, k * n), vec![0.0; m * n]);
        case!(matmul_tiled(m, n, k; a, b; c), [n.div_ceil(16), m.div_ceil(16)]).within(1e-4)
    },
    |scale| {
        let [width, height, radius] = scale.pick([4000, 3000, 8], [37, 21, 3]);
        let (taps, image) = (random_floats(1, 2 * radius + 1), random_floats(2, width * height));
        let out = vec![0.0; width * height];
        case!(convolve_rows(width, height, radius; taps, image; out), [width, height]).within(1e-5)
    },
    |scale| {
        let [width, height, radius] = scale.pick([4000, 3000, 8], [37, 21, 3]);
        let (taps, image) = (random_floats(1, 2 * radius + 1), random_floats(2, width * height));
        let out = vec![0.0; width * height];
        case!(convolve_columns(width, height, radius; taps, image; out), [width, height])
            .within(1e-5)
    },
    |scale| {
        let [width, height] = scale.pick([7680, 4320], [37, 21]);
        let image = random(1, width * height, |bits| bits as u8 / 4);
        let edges = vec![0; width * height];
        case!(sobel(width, height; image; edges), [width, height])
    },
    |scale| {
        let [count] = scale.pick([7680 * 4320], [1001]);
        let pixels = random(1, count, |bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8]);
        let out = vec![0; count];
        case!(grey(count; pixels; out), [count])
    },
    |scale| {
        let [width, height] = scale.pick([3000, 2000], [60, 40]);
        let (limit, step, counts) = (500, 3.0 / width as f32, vec![0; width * height]);
        // Near the edge of the set, one fused multiply-add changes the count.
        case!(mandelbrot(width, height, limit, step;; counts), [width, height]).but_for(0.02)
    },
    |scale| {
        let [pairs, run, stride] = scale.pick([1 << 24, 1 << 20, 1 << 12], [512, 64, 8]);
        let keys = random(1, 2 * pairs, |bits| bits as u32);
        case!(bitonic(pairs, run, stride;; keys), [pairs])
    },
    |scale| {
        let [len, groups] = scale.pick([25_000_000, 1024], [2001, 3]);
        let (x, y, sums) = (random_floats(1, len), random_floats(2, len), vec![0.0; groups]);
        case!(dot_product(len; x, y; sums), [groups]).within(1e-4)
    },
    |scale| {
        let [options, paths] = scale.pick([500_000, 200], [301, 20]);
        let (drift, volatility) = (0.01, 0.3);
        let (strikes, prices) = (random_floats(1, options), vec![0.0; options]);
        case!(monte_carlo(options, paths, drift, volatility; strikes; prices), [options])
            .within(1e-4)
    },
];

#[kernel]
fn transpose_naive(width: usize, height: usize, a: &[f32], b: &mut [f32]) {
    let [x, y] = grid::xy();
    b[x * height + y] = a[y * width + x];
}

#[kernel(group = [16, 16])]
fn transpose_tiled(width: usize, height: usize, a: &[f32], b: &mut [f32]) {
    let tile = group::shared::<[[f32; 17]; 16]>();
    let [x, y] = group::thread_xy();
    let [left, top] = group::index_xy().map(|index| index * 16);
    if left + x < width && top + y < height {
        tile[y][x] = a[(top + y) * width + left + x];
    }
    group::barrier();
    if top + x < height && left + y < width {
        b[(left + y) * height + top + x] = tile[x][y];
    }
}

#[kernel(group = [16, 16])]
fn matmul_tiled(m: usize, n: usize, k: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    let tile_a = group::shared::<[[f32; 16]; 16]>();
    let tile_b = group::shared::<[[f32; 16]; 16]>();
    let [x, y] = group::thread_xy();
    let [column, row] = grid::xy();
    let mut sum = 0.0;
    for start in (0..k).step_by(16) {
        tile_a[y][x] = if row < m && start + x < k { a[row * k + start + x] } else { 0.0 };
        tile_b[y][x] = if start + y < k && column < n { b[(start + y) * n + column] } else { 0.0 };
        group::barrier();
        for l in 0..16 {
            sum += tile_a[y][l] * tile_b[l][x];
        }
        group::barrier();
    }
    if row < m && column < n {
        c[row * n + column] = sum;
    }
}

/// One half of a separable convolution, with signed offsets.
#[kernel]
fn convolve_rows(
    width: usize,
    _height: usize,
    radius: usize,
    taps: &[f32],
    image: &[f32],
    out: &mut [f32],
) {
    let [x, y] = grid::xy();
    let radius = radius as i32;
    let mut sum = 0.0;
    for offset in -radius..=radius {
        let from = (x as i32 + offset).clamp(0, width as i32 - 1);
        sum += taps[(offset + radius) as usize] * image[y * width + from as usize];
    }
    out[y * width + x] = sum;
}

/// The other half, with unsigned ones.
#[kernel]
fn convolve_columns(
    width: usize,
    height: usize,
    radius: usize,
    taps: &[f32],
    image: &[f32],
    out: &mut [f32],
) {
    let [x, y] = grid::xy();
    let mut sum = 0.0;
    for (k, tap) in taps.iter().enumerate() {
        let from = (y + k).saturating_sub(radius).min(height - 1);
        sum += tap * image[from * width + x];
    }
    out[y * width + x] = sum;
}

#[kernel]
fn sobel(width: usize, height: usize, image: &[u8], edges: &mut [u8]) {
    let [x, y] = grid::xy();
    if x == 0 || y == 0 || x == width - 1 || y == height - 1 {
        edges[y * width + x] = 0;
        return;
    }
    let at = |x: usize, y: usize| image[y * width + x] as i32;
    let right = at(x + 1, y - 1) + 2 * at(x + 1, y) + at(x + 1, y + 1);
    let left = at(x - 1, y - 1) + 2 * at(x - 1, y) + at(x - 1, y + 1);
    let below = at(x - 1, y + 1) + 2 * at(x, y + 1) + at(x + 1, y + 1);
    let above = at(x - 1, y - 1) + 2 * at(x, y - 1) + at(x + 1, y - 1);
    edges[y * width + x] = ((right - left).abs() + (below - above).abs()).min(255) as u8;
}

#[kernel]
fn grey(_count: usize, pixels: &[[u8; 3]], out: &mut [u8]) {
    let i = grid::index();
    let [r, g, b] = pixels[i];
    out[i] = ((77 * r as u32 + 150 * g as u32 + 29 * b as u32) >> 8) as u8;
}

#[kernel]
fn mandelbrot(width: usize, _height: usize, limit: u32, step: f32, counts: &mut [u32]) {
    let [column, row] = grid::xy();
    let (cx, cy) = (column as f32 * step - 2.0, row as f32 * step - 1.0);
    let (mut x, mut y, mut count) = (0.0f32, 0.0f32, 0);
    while count < limit && x * x + y * y <= 4.0 {
        (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
        count += 1;
    }
    counts[row * width + column] = count;
}

/// A step of a bitonic sort, with a thread for each pair. Runs of `run` keys rise and fall in turn.
#[kernel]
fn bitonic(_pairs: usize, run: usize, stride: usize, keys: &mut [u32]) {
    let pair = grid::index();
    let i = 2 * pair - (pair & (stride - 1));
    let (a, b) = (keys[i], keys[i + stride]);
    let rises = i & run == 0;
    keys[i] = if rises { a.min(b) } else { a.max(b) };
    keys[i + stride] = if rises { a.max(b) } else { a.min(b) };
}

/// Each group's part of a dot product.
#[kernel(group = 256)]
fn dot_product(len: usize, x: &[f32], y: &[f32], sums: &mut [f32]) {
    let (partial, thread) = (group::shared::<[f32; 256]>(), group::thread());
    let mut sum = 0.0;
    for i in (grid::index()..len).step_by(grid::size()) {
        sum += x[i] * y[i];
    }
    partial[thread] = sum;
    let mut half = 128;
    while half > 0 {
        group::barrier();
        if thread < half {
            partial[thread] += partial[thread + half];
        }
        half /= 2;
    }
    if thread == 0 {
        sums[group::index()] = partial[0];
    }
}

/// A number above 0 and at most 1, from a hash of `key`.
#[device]
fn uniform(key: u32) -> f32 {
    let mut bits = key.wrapping_mul(0x9e37_79b9);
    bits = (bits ^ (bits >> 16)).wrapping_mul(0x85eb_ca6b);
    bits = (bits ^ (bits >> 13)).wrapping_mul(0xc2b2_ae35);
    ((bits >> 8) + 1) as f32 / 16_777_216.0
}

/// The mean payoff of each call option, whose strike is given as its logarithm.
#[kernel]
fn monte_carlo(
    _options: usize,
    paths: usize,
    drift: f32,
    volatility: f32,
    strikes: &[f32],
    prices: &mut [f32],
) {
    let option = grid::index();
    let strike = strikes[option].exp();
    let mut sum = 0.0;
    for path in 0..paths {
        let key = 2 * (option * paths + path) as u32;
        let normal = (-2.0 * uniform(key).ln()).sqrt() * (TAU * uniform(key + 1)).cos();
        sum += ((drift + volatility * normal).exp() - strike).max(0.0);
    }
    prices[option] = sum / paths as f32;
}
