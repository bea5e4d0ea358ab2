//! A sample of all kinds of kernels, from imaging and tomography to sparse algebra and lookups.

use core::ops::Mul;

use bench_twin::kernel;
use kernel_runtime::prelude::*;

use super::case::{Row, case};
use crate::data::{random, random_between, random_floats, random_graph, random_indices};

pub const ROWS: &[Row] = &[
    |scale| {
        let [len] = scale.pick([32_000_000], [1001]);
        let (x, y, mask) = (random_floats(1, len), vec![0.0; len], vec![0u8; len]);
        let (n, seed, rate) = (len as u32, 12345u32, 0.1);
        case!(dropout(n, seed, rate; x; y, mask), [len]).within(1e-6)
    },
    |scale| {
        let [n] = scale.pick([16_000_000], [1001]);
        let rgb = random(1, n, |bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8]);
        let hsv = vec![Hsv::default(); n];
        case!(rgb_to_hsv(n; rgb; hsv), [n]).within(1e-4)
    },
    |scale| {
        let [n, threads] = scale.pick([12_000_000, 1024 * 256], [1001, 100]);
        let [filter, signal] = [1, 2].map(|seed| {
            let numbers = random_floats(seed, 2 * n);
            Vec::from_iter(numbers.as_chunks().0.iter().map(|&[re, im]| Complex { re, im }))
        });
        let (gain, out) = (0.25, vec![Complex::default(); n]);
        case!(modulate(n, gain; filter, signal; out), [threads]).within(1e-5)
    },
    |scale| {
        let grid = scale.pick([4000, 3000], [37, 21]);
        let image = random(1, grid[0] * grid[1], |bits| bits as u8);
        let ([width, height], radius) = (grid.map(|size| size as i32), 2i32);
        let square = (-radius..=radius).flat_map(|y| (-radius..=radius).map(move |x| (x, y)));
        let shape = Vec::from_iter(square.map(|(x, y)| u8::from(x * x + y * y <= 5)));
        let out = vec![0u8; image.len()];
        case!(dilate(width, height, radius; image, shape; out), grid)
    },
    |scale| {
        let grid = scale.pick([1920, 1080], [21, 13]);
        let image = random_between(1, grid[0] * grid[1], 0.0, 1.0);
        let (strength, out) = (0.8, vec![0.0; image.len()]);
        let [width, height] = grid.map(|size| size as i32);
        case!(non_local_means(width, height, strength; image; out), grid).within(1e-4)
    },
    |scale| {
        let [from_width, from_height, width, height] =
            scale.pick([1920, 1080, 5000, 2800], [15, 9, 37, 21]);
        let image = random_between(1, from_width * from_height, 0.0, 1.0);
        let out = vec![0.0; width * height];
        // The image is noise, so a coordinate's last bit shows in the result.
        case!(resize_bicubic(from_width, from_height, width, height; image; out), [width, height])
            .within(2e-3)
    },
    |scale| {
        let [n] = scale.pick([4000], [37]);
        let [source, u] = [1, 2].map(|seed| random_doubles(seed, n * n));
        let (colour, omega, h) = (1usize, 1.5, 0.1);
        case!(red_black(n, colour, omega, h; source; u), [n, n]).within(1e-12)
    },
    |scale| {
        let [nr, nq, np] = scale.pick([150, 140, 160], [3, 7, 19]);
        let (a, c4) = (random_floats(1, nr * nq * np), random_floats(2, np * np));
        let sum = vec![0.0; a.len()];
        case!(doitgen(nq, np; a, c4; sum), [np, nq, nr]).within(1e-4)
    },
    |scale| {
        let [side] = scale.pick([5000], [37]);
        let distances = random_indices(1, side * side, 1000);
        let (next, via) = (vec![0u32; side * side], vec![0u32; side * side]);
        let (n, k) = (side as u32, side as u32 / 3);
        case!(floyd_warshall(n, k; distances; next, via), [side, side])
    },
    |scale| {
        let [nodes, rank] = scale.pick([200_000, 32], [31, 7]);
        let (starts, columns) = random_graph(1, nodes, 4..28, 20_000);
        let rows = (0u32..).zip(starts.windows(2));
        let rows =
            Vec::from_iter(rows.flat_map(|(row, ends)| (ends[0]..ends[1]).map(move |_| row)));
        let [left, right] = [3, 4].map(|seed| random_floats(seed, nodes * rank));
        let n = columns.len();
        let (values, out) = (random_floats(5, n), vec![0.0; n]);
        case!(sddmm(n, rank; rows, columns, values, left, right; out), [n]).within(1e-4)
    },
    |scale| {
        let [rows, columns] = scale.pick([1500, 20_000], [19, 37]);
        let data = random_between(1, rows * columns, 0.0, 10.0);
        let (means, deviations) = (vec![0.0; columns], vec![0.0; columns]);
        case!(column_moments(rows, columns; data; means, deviations), [columns]).within(1e-4)
    },
    |scale| {
        let [channels, height, width] = scale.pick([128, 224, 224], [3, 9, 13]);
        let (n, image) = (channels * height * width, random_floats(1, channels * height * width));
        let (size, pad, stride, patches) = (3, 1, 1, vec![0.0; 9 * n]);
        let [channels, height, width] = [channels, height, width].map(|size| size as i32);
        case!(im2col(channels, height, width, size, pad, stride; image; patches), [n])
    },
    |scale| {
        let [batch, tokens, heads, size] = scale.pick([4, 512, 12, 64], [2, 11, 3, 5]);
        let n = batch * tokens * heads * size;
        let attention = random_between(1, batch * heads * tokens * tokens, 0.0, 0.01);
        let (qkv, out) = (random_floats(2, 3 * n), vec![0.0; n]);
        case!(attention_values(n, tokens, heads, size; attention, qkv; out), [n]).within(1e-4)
    },
    |scale| {
        let [side, angles, bins] = scale.pick([1000, 360, 1450], [21, 9, 35]);
        let turn = |k: usize| (core::f32::consts::PI * k as f32 / angles as f32).sin_cos();
        let (sines, cosines): (Vec<f32>, Vec<f32>) = (0..angles).map(turn).unzip();
        let (sinogram, image) =
            (random_between(1, angles * bins, 0.0, 1.0), vec![0.0; side * side]);
        case!(back_project(side, angles, bins; sines, cosines, sinogram; image), [side, side])
            .within(1e-3)
    },
    |scale| {
        let [n, steps] = scale.pick([1_000_000, 200], [301, 20]);
        let positive =
            |seed, len| Vec::from_iter(random_doubles(seed, len).iter().map(|x| 1.0 + 0.5 * x));
        let rates = positive(1, 4 * n).as_chunks::<4>().0.to_vec();
        let starts = positive(2, 2 * n).as_chunks::<2>().0.to_vec();
        let (dt, ends) = (0.02, vec![[0.0f64; 2]; n]);
        case!(predator_prey(n, steps, dt; rates, starts; ends), [n]).within(1e-9)
    },
    |scale| {
        let [n] = scale.pick([24_000_000], [1201]);
        let (x, sums, groups) = (random_indices(1, n, 1000), vec![0u32; n], n.div_ceil(SPAN));
        let totals = vec![0u32; groups];
        case!(scan_blocks(n; x; sums, totals), [groups])
    },
    |scale| {
        let [width, height] = scale.pick([5000, 3000], [37, 21]);
        let (image, weights) = (random_floats(1, width * height), random_floats(2, 25));
        let (out, groups) = (vec![0.0; image.len()], [width, height].map(|n| n.div_ceil(TILE)));
        let [width, height] = [width, height].map(|size| size as i32);
        case!(convolve_tiled(width, height; image, weights; out), groups).within(1e-5)
    },
    |scale| {
        let [rows, groups] = scale.pick([400_000, 4096], [101, 2]);
        let (starts, columns) = random_graph(1, rows, 10..120, 5000);
        let (values, x) = (random_floats(3, columns.len()), random_floats(4, rows));
        let y = vec![0.0; rows];
        case!(spmv_vector(rows; starts, columns, values, x; y), [groups]).within(1e-4)
    },
    |scale| {
        let [n, capacity] = scale.pick([8_000_000, 1 << 22], [1001, 256]);
        // Half of these are in the table, which is then half full.
        let known = random(1, capacity, |bits| bits | 1);
        let (mut keys, mut values) = (vec![EMPTY; capacity], vec![0u32; capacity]);
        for (value, &key) in (0..).zip(&known[..capacity / 2]) {
            let mut slot = scramble(key) as usize % capacity;
            while keys[slot] != EMPTY {
                slot = (slot + 1) % capacity;
            }
            (keys[slot], values[slot]) = (key, value);
        }
        let queries = random(2, n, |bits| known[(bits >> 32) as usize % capacity]);
        let found = vec![0u32; n];
        case!(hash_lookup(n, capacity; keys, values, queries; found), [n])
    },
    |scale| {
        let [n, features, trees] = scale.pick([200_000, 28, 64], [301, 5, 4]);
        let (nodes, roots) = forest(trees, features);
        let (samples, scores) = (random_floats(3, n * features), vec![0.0; n]);
        case!(random_forest(n, features, trees; nodes, roots, samples; scores), [n]).within(1e-5)
    },
];

fn random_doubles(seed: u64, len: usize) -> Vec<f64> {
    random(seed, len, |bits| bits as i64 as f64 / i64::MAX as f64)
}

/// The nodes of trees whose leaves are from 3 to 10 deep, and their roots.
fn forest(trees: usize, features: usize) -> (Vec<Node>, Vec<u32>) {
    let (dice, values) = (random(1, trees << 11, |bits| bits), random_floats(2, trees << 11));
    let (mut nodes, mut roots, mut depths) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..trees {
        roots.push(nodes.len() as u32);
        depths.push(0);
        while let Some(&depth) = depths.get(nodes.len()) {
            let (bits, value) = (dice[nodes.len()], values[nodes.len()]);
            let left = depths.len() as u32;
            if depth == 10 || (depth >= 3 && bits % 5 == 0) {
                nodes.push(Node { feature: -1, value, left: 0, right: 0 });
            } else {
                let feature = ((bits >> 32) % features as u64) as i32;
                nodes.push(Node { feature, value: 0.6 * value, left, right: left + 1 });
                depths.extend([depth + 1; 2]);
            }
        }
    }
    (nodes, roots)
}

#[device]
fn pcg(input: u32) -> u32 {
    let state = input.wrapping_mul(747796405).wrapping_add(2891336453);
    let word = ((state >> ((state >> 28) + 4)) ^ state).wrapping_mul(277803737);
    (word >> 22) ^ word
}

/// Drops a share of the values, by a hash of their indices, and scales up the others.
#[kernel]
fn dropout(n: u32, seed: u32, rate: f32, x: &[f32], y: &mut [f32], mask: &mut [u8]) {
    let i = grid::index();
    if i >= n as usize {
        return;
    }
    let uniform = (pcg(i as u32 ^ pcg(seed)) >> 8) as f32 / 16777216.0;
    let keep = uniform >= rate;
    y[i] = if keep { x[i] / (1.0 - rate) } else { 0.0 };
    mask[i] = keep as u8;
}

#[device]
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Hsv {
    hue: f32,
    saturation: f32,
    value: f32,
}

#[kernel]
fn rgb_to_hsv(_n: usize, rgb: &[[u8; 3]], hsv: &mut [Hsv]) {
    let i = grid::index();
    let [r, g, b] = rgb[i].map(|byte| byte as f32 / 255.0);
    let value = r.max(g).max(b);
    let range = value - r.min(g).min(b);
    let sector = if range == 0.0 {
        0.0
    } else if value == r {
        (g - b) / range
    } else if value == g {
        (b - r) / range + 2.0
    } else {
        (r - g) / range + 4.0
    };
    let hue = 60.0 * if sector < 0.0 { sector + 6.0 } else { sector };
    let saturation = if value > 0.0 { range / value } else { 0.0 };
    hsv[i] = Hsv { hue, saturation, value };
}

#[device]
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Complex {
    re: f32,
    im: f32,
}

#[device]
impl Mul for Complex {
    type Output = Complex;

    fn mul(self, other: Complex) -> Complex {
        Complex {
            re: self.re * other.re - self.im * other.im,
            im: self.re * other.im + self.im * other.re,
        }
    }
}

/// The product of two spectra, in a loop that strides by the grid.
#[kernel]
fn modulate(n: usize, gain: f32, filter: &[Complex], signal: &[Complex], out: &mut [Complex]) {
    for i in (grid::index()..n).step_by(grid::size()) {
        let Complex { re, im } = filter[i] * signal[i];
        out[i] = Complex { re: re * gain, im: im * gain };
    }
}

/// The brightest pixel under a shape.
#[kernel]
fn dilate(width: i32, height: i32, radius: i32, image: &[u8], shape: &[u8], out: &mut [u8]) {
    let [x, y] = grid::xy();
    let (x, y, side) = (x as i32, y as i32, 2 * radius + 1);
    let mut brightest = 0;
    for i in 0..side {
        for j in 0..side {
            let (row, column) = (y + i - radius, x + j - radius);
            let inside = (0..height).contains(&row) && (0..width).contains(&column);
            if inside && shape[(i * side + j) as usize] != 0 {
                brightest = image[(row * width + column) as usize].max(brightest);
            }
        }
    }
    out[(y * width + x) as usize] = brightest;
}

#[device]
const SEARCH: i32 = 3;

#[device]
const PATCH: i32 = 1;

/// Averages the pixels nearby, by how alike the patches around them are.
#[kernel]
fn non_local_means(width: i32, height: i32, strength: f32, image: &[f32], out: &mut [f32]) {
    let [x, y] = grid::xy().map(|at| at as i32);
    if x >= width || y >= height {
        return;
    }
    let pixel =
        |x: i32, y: i32| image[(y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize];
    let (mut sum, mut total) = (0.0, 0.0);
    for dy in -SEARCH..=SEARCH {
        for dx in -SEARCH..=SEARCH {
            let mut distance = 0.0;
            for v in -PATCH..=PATCH {
                for u in -PATCH..=PATCH {
                    let gap = pixel(x + u, y + v) - pixel(x + dx + u, y + dy + v);
                    distance += gap * gap;
                }
            }
            let weight = f32::exp(-distance / (strength * strength));
            sum += weight * pixel(x + dx, y + dy);
            total += weight;
        }
    }
    out[(y * width + x) as usize] = sum / total;
}

#[device]
fn catmull_rom(t: f32) -> [f32; 4] {
    [
        ((-0.5 * t + 1.0) * t - 0.5) * t,
        (1.5 * t - 2.5) * t * t + 1.0,
        ((-1.5 * t + 2.0) * t + 0.5) * t,
        (0.5 * t - 0.5) * t * t,
    ]
}

#[kernel]
fn resize_bicubic(
    from_width: usize,
    from_height: usize,
    width: usize,
    height: usize,
    image: &[f32],
    out: &mut [f32],
) {
    let [x, y] = grid::xy();
    let sx = (x as f32 + 0.5) * (from_width as f32 / width as f32) - 0.5;
    let sy = (y as f32 + 0.5) * (from_height as f32 / height as f32) - 0.5;
    let (left, top) = (sx.floor(), sy.floor());
    let (across, down) = (catmull_rom(sx - left), catmull_rom(sy - top));
    let mut value = 0.0;
    for (i, wy) in down.iter().enumerate() {
        let row = (top as i32 + i as i32 - 1).clamp(0, from_height as i32 - 1) as usize;
        for (j, wx) in across.iter().enumerate() {
            let column = (left as i32 + j as i32 - 1).clamp(0, from_width as i32 - 1) as usize;
            value += wy * wx * image[row * from_width + column];
        }
    }
    out[y * width + x] = value;
}

/// Over-relaxes the cells of one colour of a chessboard, in place, for Poisson's equation.
#[kernel]
fn red_black(n: usize, colour: usize, omega: f64, h: f64, source: &[f64], u: &mut [f64]) {
    let [x, y] = grid::xy();
    if x > 0 && y > 0 && x < n - 1 && y < n - 1 && (x + y) % 2 == colour {
        let i = y * n + x;
        let relaxed = 0.25 * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] - h * h * source[i]);
        u[i] += omega * (relaxed - u[i]);
    }
}

/// A tensor times a matrix, along its last axis.
#[kernel]
fn doitgen(nq: usize, np: usize, a: &[f32], c4: &[f32], sum: &mut [f32]) {
    let [p, q, r] = grid::xyz();
    let mut total = 0.0;
    for s in 0..np {
        total += a[(r * nq + q) * np + s] * c4[s * np + p];
    }
    sum[(r * nq + q) * np + p] = total;
}

/// Shortens the paths between all pairs that gain by passing through `k`.
#[kernel]
fn floyd_warshall(n: u32, k: u32, distances: &[u32], next: &mut [u32], via: &mut [u32]) {
    let [j, i] = grid::xy().map(|at| at as u32);
    let at = |from: u32, to: u32| (from * n + to) as usize;
    let (direct, detour) = (distances[at(i, j)], distances[at(i, k)] + distances[at(k, j)]);
    next[at(i, j)] = direct.min(detour);
    if detour < direct {
        via[at(i, j)] = k;
    }
}

/// A product of dense matrices, at the entries of a sparse one alone.
#[kernel]
fn sddmm(
    _n: usize,
    rank: usize,
    rows: &[u32],
    columns: &[u32],
    values: &[f32],
    left: &[f32],
    right: &[f32],
    out: &mut [f32],
) {
    let entry = grid::index();
    let a = &left[rows[entry] as usize * rank..][..rank];
    let b = &right[columns[entry] as usize * rank..][..rank];
    out[entry] = values[entry] * a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
}

/// The mean and the deviation of each column, with which a correlation starts.
#[kernel]
fn column_moments(
    rows: usize,
    columns: usize,
    data: &[f32],
    means: &mut [f32],
    deviations: &mut [f32],
) {
    let j = grid::index();
    if j < columns {
        let mean = (0..rows).map(|i| data[i * columns + j]).sum::<f32>() / rows as f32;
        let squares: f32 = (0..rows).map(|i| (data[i * columns + j] - mean).powi(2)).sum();
        let deviation = (squares / rows as f32).sqrt();
        means[j] = mean;
        deviations[j] = if deviation <= 0.005 { 1.0 } else { deviation };
    }
}

/// Lays an image's patches out as columns, so that a convolution is a matrix product.
#[kernel]
fn im2col(
    channels: i32,
    height: i32,
    width: i32,
    size: i32,
    pad: i32,
    stride: i32,
    image: &[f32],
    patches: &mut [f32],
) {
    let index = grid::index() as i32;
    let rows = (height + 2 * pad - size) / stride + 1;
    let columns = (width + 2 * pad - size) / stride + 1;
    if index >= channels * rows * columns {
        return;
    }
    let (channel, row, column) = (index / columns / rows, index / columns % rows, index % columns);
    let mut to = (channel * size * size * rows + row) * columns + column;
    for i in 0..size {
        for j in 0..size {
            let (y, x) = (row * stride - pad + i, column * stride - pad + j);
            patches[to as usize] = if y >= 0 && x >= 0 && y < height && x < width {
                image[((channel * height + y) * width + x) as usize]
            } else {
                0.0
            };
            to += rows * columns;
        }
    }
}

/// Each token's weighted sum of the values up to its own.
#[kernel]
fn attention_values(
    _n: usize,
    tokens: usize,
    heads: usize,
    size: usize,
    attention: &[f32],
    qkv: &[f32],
    out: &mut [f32],
) {
    let (i, channels) = (grid::index(), heads * size);
    let (sample, token, channel) = (i / channels / tokens, i / channels % tokens, i % channels);
    let row = ((sample * heads + channel / size) * tokens + token) * tokens;
    let mut sum = 0.0;
    for (other, weight) in attention[row..=row + token].iter().enumerate() {
        sum += weight * qkv[((sample * tokens + other) * 3 + 2) * channels + channel];
    }
    out[i] = sum;
}

/// Smears the parallel projections of a tomograph back over the image.
#[kernel]
fn back_project(
    side: usize,
    angles: usize,
    bins: usize,
    sines: &[f32],
    cosines: &[f32],
    sinogram: &[f32],
    image: &mut [f32],
) {
    let [column, row] = grid::xy();
    let (x, y) = (column as f32 - 0.5 * side as f32, row as f32 - 0.5 * side as f32);
    let mut sum = 0.0;
    for angle in 0..angles {
        let t = x * cosines[angle] + y * sines[angle] + 0.5 * bins as f32;
        if t >= 0.0 && t < (bins - 1) as f32 {
            let (bin, share) = (t as usize, t - t.floor());
            let at = angle * bins + bin;
            sum += (1.0 - share) * sinogram[at] + share * sinogram[at + 1];
        }
    }
    image[row * side + column] = sum * core::f32::consts::PI / angles as f32;
}

#[device]
fn runge_kutta<const N: usize>(y: [f64; N], dt: f64, f: impl Fn([f64; N]) -> [f64; N]) -> [f64; N] {
    let ahead = |slope: [f64; N], by: f64| core::array::from_fn(|i| y[i] + by * slope[i]);
    let k1 = f(y);
    let k2 = f(ahead(k1, 0.5 * dt));
    let k3 = f(ahead(k2, 0.5 * dt));
    let k4 = f(ahead(k3, dt));
    core::array::from_fn(|i| y[i] + dt / 6.0 * (k1[i] + 2.0 * k2[i] + 2.0 * k3[i] + k4[i]))
}

/// Each thread integrates the equations of Lotka and Volterra with its own rates.
#[kernel]
fn predator_prey(
    _n: usize,
    steps: usize,
    dt: f64,
    rates: &[[f64; 4]],
    starts: &[[f64; 2]],
    ends: &mut [[f64; 2]],
) {
    let i = grid::index();
    let [birth, hunting, death, feeding] = rates[i];
    let mut state = starts[i];
    for _ in 0..steps {
        state = runge_kutta(state, dt, |[prey, predators]| {
            [prey * (birth - hunting * predators), predators * (feeding * prey - death)]
        });
    }
    ends[i] = state;
}

#[device]
const SPAN: usize = 512;

/// Blelloch's exclusive sums of each group's span, and the span's total.
#[kernel(group = SPAN / 2)]
fn scan_blocks(n: usize, x: &[u32], sums: &mut [u32], totals: &mut [u32]) {
    let tree = group::shared::<[u32; SPAN]>();
    let (start, thread) = (group::index() * SPAN, group::thread());
    for i in [thread, thread + SPAN / 2] {
        tree[i] = if start + i < n { x[start + i] } else { 0 };
    }
    let mut stride = 1;
    while stride < SPAN {
        group::barrier();
        let i = (thread + 1) * 2 * stride - 1;
        if i < SPAN {
            tree[i] += tree[i - stride];
        }
        stride *= 2;
    }
    if thread == 0 {
        totals[group::index()] = tree[SPAN - 1];
        tree[SPAN - 1] = 0;
    }
    while stride > 1 {
        stride /= 2;
        group::barrier();
        let i = (thread + 1) * 2 * stride - 1;
        if i < SPAN {
            let left = tree[i - stride];
            tree[i - stride] = tree[i];
            tree[i] += left;
        }
    }
    group::barrier();
    for i in [thread, thread + SPAN / 2] {
        if start + i < n {
            sums[start + i] = tree[i];
        }
    }
}

#[device]
const TILE: usize = 16;

#[device]
const HALO: usize = 2;

#[device]
const PADDED: usize = TILE + 2 * HALO;

/// A filter of 5 x 5, on a tile and its halo in group memory.
#[kernel(group = [TILE, TILE])]
fn convolve_tiled(width: i32, height: i32, image: &[f32], weights: &[f32], out: &mut [f32]) {
    let tile = group::shared::<[[f32; PADDED]; PADDED]>();
    let [tx, ty] = group::thread_xy();
    let [left, top] = group::index_xy().map(|at| (at * TILE) as i32);
    for i in (ty..PADDED).step_by(TILE) {
        for j in (tx..PADDED).step_by(TILE) {
            let y = (top + i as i32 - HALO as i32).clamp(0, height - 1);
            let x = (left + j as i32 - HALO as i32).clamp(0, width - 1);
            tile[i][j] = image[(y * width + x) as usize];
        }
    }
    group::barrier();
    let (x, y) = (left + tx as i32, top + ty as i32);
    if x < width && y < height {
        let mut sum = 0.0;
        for i in 0..=2 * HALO {
            for j in 0..=2 * HALO {
                sum += weights[i * (2 * HALO + 1) + j] * tile[ty + i][tx + j];
            }
        }
        out[(y * width + x) as usize] = sum;
    }
}

/// A matrix in compressed rows times a vector, with a subgroup to a row.
#[kernel(group = 128)]
fn spmv_vector(
    rows: usize,
    starts: &[u32],
    columns: &[u32],
    values: &[f32],
    x: &[f32],
    y: &mut [f32],
) {
    let mut row = group::index() * subgroup::count() + subgroup::index();
    while row < rows {
        let (start, end) = (starts[row] as usize, starts[row + 1] as usize);
        let mut part = 0.0f32;
        for k in (start + subgroup::lane()..end).step_by(subgroup::size()) {
            part += values[k] * x[columns[k] as usize];
        }
        let sum = subgroup::sum(part);
        if subgroup::lane() == 0 {
            y[row] = sum;
        }
        row += group::count() * subgroup::count();
    }
}

#[device]
const EMPTY: u64 = 0;

#[device]
fn scramble(mut key: u64) -> u64 {
    key = (key ^ (key >> 33)).wrapping_mul(0xff51_afd7_ed55_8ccd);
    key = (key ^ (key >> 33)).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
    key ^ (key >> 33)
}

/// Probes a table linearly. Its capacity is a power of two, and it is never full.
#[kernel]
fn hash_lookup(
    _n: usize,
    capacity: usize,
    keys: &[u64],
    values: &[u32],
    queries: &[u64],
    found: &mut [u32],
) {
    let i = grid::index();
    let query = queries[i];
    let mut slot = scramble(query) as usize & (capacity - 1);
    found[i] = loop {
        match keys[slot] {
            key if key == query => break values[slot],
            EMPTY => break u32::MAX,
            _ => slot = (slot + 1) & (capacity - 1),
        }
    };
}

/// A split at a value of a feature, or a leaf with a value if the feature is negative.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Node {
    feature: i32,
    value: f32,
    left: u32,
    right: u32,
}

/// The mean of what each tree predicts for a sample.
#[kernel]
fn random_forest(
    _n: usize,
    features: usize,
    trees: usize,
    nodes: &[Node],
    roots: &[u32],
    samples: &[f32],
    scores: &mut [f32],
) {
    let i = grid::index();
    let sample = &samples[i * features..(i + 1) * features];
    let mut sum = 0.0;
    for &root in roots {
        let mut node = nodes[root as usize];
        while node.feature >= 0 {
            let goes_left = sample[node.feature as usize] < node.value;
            node = nodes[if goes_left { node.left } else { node.right } as usize];
        }
        sum += node.value;
    }
    scores[i] = sum / trees as f32;
}
