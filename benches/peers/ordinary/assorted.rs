//! A sample of all kinds of kernels, from training and finance to physics and graphs.

use core::ops::{Add, Mul, Sub};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use bench_twin::kernel;
use kernel_runtime::prelude::*;

use super::case::{Row, case};
use crate::data::{random, random_between, random_floats, random_graph, random_indices};

pub const ROWS: &[Row] = &[
    |scale| {
        let [n] = scale.pick([16_000_000], [1001]);
        let [gradients, weights, velocities] = [1, 2, 3].map(|seed| random_floats(seed, n));
        let (rate, momentum, decay) = (0.01, 0.9, 1e-4);
        case!(sgd_momentum(n, rate, momentum, decay; gradients; weights, velocities), [n])
            .within(1e-5)
    },
    |scale| {
        let [n] = scale.pick([12_000_000], [1001]);
        let (spots, strikes) = (random_between(1, n, 5.0, 30.0), random_between(2, n, 1.0, 100.0));
        let (years, calls, puts) = (random_between(3, n, 0.25, 10.0), vec![0.0; n], vec![0.0; n]);
        let (rate, volatility) = (0.02, 0.3);
        case!(european_options(n, rate, volatility; spots, strikes, years; calls, puts), [n])
            .within(1e-4)
    },
    |scale| {
        let [n] = scale.pick([3840 * 2160 * 2], [1001]);
        let radiance = random_between(1, 4 * n, 0.0, 2.0).as_chunks::<4>().0.to_vec();
        let (exposure, gamma, pixels) = (0.8, 2.2, vec![[0u8; 4]; n]);
        // A few values round to the next byte.
        case!(tone_map(n, exposure, gamma; radiance; pixels), [n]).but_for(1e-3)
    },
    |scale| {
        let grid = scale.pick([6000, 4000], [38, 22]);
        let raw = random(1, grid[0] * grid[1], |bits| (bits >> 52) as u16);
        let rgb = vec![[0u16; 3]; raw.len()];
        let [width, height] = grid.map(|size| size as i32);
        case!(demosaic(width, height; raw; rgb), grid)
    },
    |scale| {
        let [width, height, radius] = scale.pick([8000, 2000, 10], [37, 21, 3]);
        let (image, out) = (random_between(1, width * height, 0.0, 1.0), vec![0.0; width * height]);
        case!(box_filter(width, height, radius; image; out), [width]).within(1e-4)
    },
    |scale| {
        let [width, height] = scale.pick([5000, 3000], [37, 21]);
        let [gx, gy] = [1, 2].map(|seed| random_floats(seed, width * height));
        let magnitude = Vec::from_iter(gx.iter().zip(&gy).map(|(x, y)| (x * x + y * y).sqrt()));
        let (low, high, edges) = (0.3, 0.9, vec![0u8; width * height]);
        case!(thin_edges(width, height, low, high; gx, gy, magnitude; edges), [width, height])
            .but_for(1e-4)
    },
    |scale| {
        let grid = scale.pick([6000, 5000], [37, 21]);
        let cells = random(1, grid[0] * grid[1], |bits| u8::from(bits % 3 == 0));
        let next = vec![0u8; cells.len()];
        let [width, height] = grid.map(|size| size as u32);
        case!(life(width, height; cells; next), grid)
    },
    |scale| {
        let [n, m] = scale.pick([900, 600], [21, 13]);
        let (a, b, c) = (random_floats(1, n * m), random_floats(2, n * m), random_floats(3, n * n));
        let (alpha, beta) = (1.5, 0.5);
        case!(syr2k(n, m, alpha, beta; a, b; c), [n, n]).within(1e-4)
    },
    |scale| {
        let [rows, columns, k] = scale.pick([1000, 12_000, 5], [19, 37, 5]);
        let limit = (3.0 / rows as f32).sqrt();
        let (q, a) = (random_between(1, rows, -limit, limit), random_floats(2, rows * columns));
        let r = vec![0.0; columns];
        case!(gram_schmidt(rows, columns, k; q; a, r), [columns]).within(1e-4)
    },
    |scale| {
        let [rows] = scale.pick([300_000], [101]);
        let (starts, columns) = random_graph(1, rows, 6..20, 2000);
        let triples = |seed, count: usize| {
            let numbers = random(seed, 3 * count, |bits| bits as i64 as f64 / i64::MAX as f64);
            numbers.as_chunks::<3>().0.to_vec()
        };
        let blocks = triples(3, 3 * columns.len()).as_chunks::<3>().0.to_vec();
        let (x, y) = (triples(4, rows), vec![[0.0f64; 3]; rows]);
        case!(block_spmv(rows; starts, columns, blocks, x; y), [rows]).within(1e-12)
    },
    |scale| {
        let [n] = scale.pick([1_000_000], [101]);
        let vectors =
            |seed, count: usize| random_floats(seed, count * ORDER).as_chunks::<ORDER>().0.to_vec();
        let mut matrices = vectors(1, n * ORDER).as_chunks::<ORDER>().0.to_vec();
        for matrix in &mut matrices {
            (0..ORDER).for_each(|i| matrix[i][i] += 8.0);
        }
        let (sides, solutions) = (vectors(2, n), vec![[0.0f32; ORDER]; n]);
        case!(cholesky_solve(n; matrices, sides; solutions), [n]).within(1e-4)
    },
    |scale| {
        let [batch, hidden] = scale.pick([4096, 1500], [7, 45]);
        let gates = random_between(1, 4 * batch * hidden, -3.0, 3.0);
        let (bias, cell) = (random_floats(2, 4 * hidden), random_floats(3, batch * hidden));
        let (next_cell, out) = (vec![0.0; cell.len()], vec![0.0; cell.len()]);
        case!(lstm_cell(batch, hidden; gates, bias, cell; next_cell, out), [batch * hidden])
            .within(1e-5)
    },
    |scale| {
        let [batch, channels, side] = scale.pick([32, 144, 56], [2, 3, 13]);
        let grid = [side, side, batch * channels];
        let x = random_floats(1, side * side * batch * channels);
        let (filters, bias) = (random_floats(2, channels * 9), random_floats(3, channels));
        let y = vec![0.0; x.len()];
        let [channels, height, width, size] = [channels, side, side, 3].map(|size| size as i32);
        case!(depthwise_conv(channels, height, width, size; x, filters, bias; y), grid).within(1e-5)
    },
    |scale| {
        let [width, height] = scale.pick([2000, 2000], [37, 21]);
        let vectors = |seed| {
            let numbers = random_between(seed, 3 * width * height, -0.2, 0.2);
            Vec::from_iter(numbers.as_chunks().0.iter().map(|&[x, y, z]| Vec3 { x, y, z }))
        };
        let (mut positions, velocities) = (vectors(1), vectors(2));
        for (i, position) in positions.iter_mut().enumerate() {
            position.x += (i % width) as f32;
            position.y += (i / width) as f32;
        }
        let (moved, sped) = (positions.clone(), velocities.clone());
        let (stiffness, dt) = (50.0, 0.01);
        case!(
            cloth(width, height, stiffness, dt; positions, velocities; moved, sped),
            [width, height]
        )
        .within(1e-4)
    },
    |scale| {
        let [n, side] = scale.pick([1_000_000, 512], [301, 40]);
        let place = |bits: u64| (bits >> 11) as f64 / (1u64 << 53) as f64 * side as f64;
        let [xs, ys] = [1, 2].map(|seed| random(seed, n, place));
        let square = (-4..=4).flat_map(|y| (-4..=4).map(move |x| [x, y]));
        let disk: Vec<[i32; 2]> = square.filter(|[x, y]| x * x + y * y < 25).collect();
        let (frame, weights) = (random(3, side * side, |bits| bits as u8), vec![0.0f64; n]);
        let (points, side) = (disk.len(), side as i32);
        case!(particle_weights(n, points, side; xs, ys, disk, frame; weights), [n]).within(1e-10)
    },
    |scale| {
        let [n] = scale.pick([30_000], [301]);
        let mut bodies = random_floats(1, 4 * n).as_chunks::<4>().0.to_vec();
        bodies.iter_mut().for_each(|body| body[3] = 1.0 + 0.5 * body[3]);
        let (softening, accelerations) = (0.01, vec![Vec3::default(); n]);
        case!(gravity(n, softening; bodies; accelerations), [n.div_ceil(TILE)]).within(1e-3)
    },
    |scale| {
        let [n, groups] = scale.pick([100_000_000, 1024], [3001, 3]);
        let (bytes, bins) = (random(1, n, |bits| (bits >> 56) as u8), vec![0u32; 256]);
        case!(byte_histogram(n; bytes; bins), [groups])
    },
    |scale| {
        let [rows, channels] = scale.pick([24_000, 768], [5, 150]);
        let [dy, x] = [1, 2].map(|seed| random_floats(seed, rows * channels));
        let (weight, means) = (random_floats(3, channels), random_between(4, rows, -0.1, 0.1));
        let (scales, dx) = (random_between(5, rows, 1.5, 2.0), vec![0.0; rows * channels]);
        case!(layernorm_backward(channels; dy, x, weight, means, scales; dx), [rows]).within(1e-4)
    },
    |scale| {
        let [n, dims, centres] = scale.pick([1_000_000, 64, 1000], [301, 7, 5]);
        let (coordinates, weights) = (random_floats(1, n * dims), random_between(2, n, 0.5, 1.5));
        let (owners, costs) =
            (random_indices(3, n, centres), random_between(4, n, 0.0, dims as f32));
        let (switches, savings, penalties) = (vec![0u8; n], vec![0.0; n], vec![0.0f32; centres]);
        let candidate = n / 3;
        case!(
            cluster_gain(
                n, dims, candidate; coordinates, weights, owners, costs;
                switches, savings, penalties
            ),
            [n]
        )
        .within(1e-4)
        .but_for(1e-4)
    },
    |scale| {
        let [nodes] = scale.pick([3_000_000], [301]);
        let (starts, targets) = random_graph(1, nodes, 2..24, 50_000);
        let priorities = random(3, nodes, |bits| bits as u32);
        let colours = random(4, nodes, |bits| if bits % 2 == 0 { -1 } else { (bits >> 61) as i32 });
        let next = vec![0i32; nodes];
        case!(colour_graph(nodes; starts, targets, priorities, colours; next), [nodes])
    },
];

/// A step of gradient descent, with momentum and weight decay.
#[kernel]
fn sgd_momentum(
    n: usize,
    rate: f32,
    momentum: f32,
    decay: f32,
    gradients: &[f32],
    weights: &mut [f32],
    velocities: &mut [f32],
) {
    let i = grid::index();
    if i < n {
        let gradient = gradients[i] + decay * weights[i];
        velocities[i] = momentum * velocities[i] + gradient;
        weights[i] -= rate * velocities[i];
    }
}

/// The normal distribution, by the polynomial of Abramowitz and Stegun.
#[device]
fn cumulative_normal(d: f32) -> f32 {
    let k = 1.0 / (1.0 + 0.2316419 * d.abs());
    let series =
        k * (0.31938153 + k * (-0.35656378 + k * (1.7814779 + k * (-1.821256 + k * 1.3302745))));
    let tail = 0.3989423 * (-0.5 * d * d).exp() * series;
    if d > 0.0 { 1.0 - tail } else { tail }
}

/// The formula of Black and Scholes.
#[kernel]
fn european_options(
    _n: usize,
    rate: f32,
    volatility: f32,
    spots: &[f32],
    strikes: &[f32],
    years: &[f32],
    calls: &mut [f32],
    puts: &mut [f32],
) {
    let i = grid::index();
    let (spot, strike, time) = (spots[i], strikes[i], years[i]);
    let spread = volatility * time.sqrt();
    let d1 = ((spot / strike).ln() + (rate + 0.5 * volatility * volatility) * time) / spread;
    let (n1, n2) = (cumulative_normal(d1), cumulative_normal(d1 - spread));
    let discounted = strike * (-rate * time).exp();
    calls[i] = spot * n1 - discounted * n2;
    puts[i] = discounted * (1.0 - n2) - spot * (1.0 - n1);
}

/// A filmic curve and a gamma, from radiance to bytes.
#[kernel]
fn tone_map(_n: usize, exposure: f32, gamma: f32, radiance: &[[f32; 4]], pixels: &mut [[u8; 4]]) {
    let i = grid::index();
    let encode = |value: f32| {
        let x = value * exposure;
        let mapped = x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14);
        (mapped.clamp(0.0, 1.0).powf(1.0 / gamma) * 255.0 + 0.5) as u8
    };
    let [red, green, blue, _] = radiance[i];
    pixels[i] = [encode(red), encode(green), encode(blue), 255];
}

#[device]
fn mirror(at: i32, size: i32) -> i32 {
    if at < 0 {
        -at
    } else if at >= size {
        2 * size - 2 - at
    } else {
        at
    }
}

/// Fills in the colours of an RGGB sensor, bilinearly.
#[kernel]
fn demosaic(width: i32, height: i32, raw: &[u16], rgb: &mut [[u16; 3]]) {
    let [x, y] = grid::xy().map(|at| at as i32);
    if x >= width || y >= height {
        return;
    }
    let at = |dx: i32, dy: i32| {
        u32::from(raw[(mirror(y + dy, height) * width + mirror(x + dx, width)) as usize])
    };
    let (own, across, along) = (at(0, 0), at(-1, 0) + at(1, 0), at(0, -1) + at(0, 1));
    let corners = at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1);
    let colour = match (y % 2, x % 2) {
        (0, 0) => [own, (across + along) / 4, corners / 4],
        (0, _) => [across / 2, own, along / 2],
        (_, 0) => [along / 2, own, across / 2],
        _ => [corners / 4, (across + along) / 4, own],
    };
    rgb[(y * width + x) as usize] = colour.map(|value| value as u16);
}

/// Each thread slides a window down a column.
#[kernel]
fn box_filter(width: usize, height: usize, radius: usize, image: &[f32], out: &mut [f32]) {
    let x = grid::index();
    let scale = 1.0 / (2 * radius + 1) as f32;
    let mut sum = image[x] * radius as f32;
    for y in 0..=radius {
        sum += image[y * width + x];
    }
    for y in 0..height {
        out[y * width + x] = sum * scale;
        sum += image[(y + radius + 1).min(height - 1) * width + x];
        sum -= image[y.saturating_sub(radius) * width + x];
    }
}

/// Canny's suppression of what is no maximum along the gradient, and his two thresholds.
#[kernel]
fn thin_edges(
    width: usize,
    height: usize,
    low: f32,
    high: f32,
    gx: &[f32],
    gy: &[f32],
    magnitude: &[f32],
    edges: &mut [u8],
) {
    let [x, y] = grid::xy();
    if x == 0 || y == 0 || x >= width - 1 || y >= height - 1 {
        return;
    }
    let i = y * width + x;
    let mut angle = gy[i].atan2(gx[i]).to_degrees();
    if angle < 0.0 {
        angle += 180.0;
    }
    let step = if !(22.5..157.5).contains(&angle) {
        1
    } else if angle < 67.5 {
        width + 1
    } else if angle < 112.5 {
        width
    } else {
        width - 1
    };
    let own = magnitude[i];
    edges[i] = if own < low || own < magnitude[i - step] || own < magnitude[i + step] {
        0
    } else if own < high {
        128
    } else {
        255
    };
}

/// A generation of Conway's game, on a torus.
#[kernel]
fn life(width: u32, height: u32, cells: &[u8], next: &mut [u8]) {
    let [x, y] = grid::xy().map(|at| at as u32);
    let mut around = 0;
    for row in [(y + height - 1) % height, y, (y + 1) % height] {
        for column in [(x + width - 1) % width, x, (x + 1) % width] {
            around += cells[(row * width + column) as usize];
        }
    }
    let i = (y * width + x) as usize;
    next[i] = matches!((cells[i], around - cells[i]), (1, 2) | (_, 3)) as u8;
}

/// The lower triangle of a symmetric update of rank 2m.
#[kernel]
fn syr2k(n: usize, m: usize, alpha: f32, beta: f32, a: &[f32], b: &[f32], c: &mut [f32]) {
    let [j, i] = grid::xy();
    if i < n && j <= i {
        let mut sum = 0.0;
        for k in 0..m {
            sum += a[i * m + k] * b[j * m + k] + b[i * m + k] * a[j * m + k];
        }
        c[i * n + j] = beta * c[i * n + j] + alpha * sum;
    }
}

/// Takes the part along `q` out of each column after the `k`th.
#[kernel]
fn gram_schmidt(rows: usize, columns: usize, k: usize, q: &[f32], a: &mut [f32], r: &mut [f32]) {
    let j = grid::index();
    if j <= k || j >= columns {
        return;
    }
    let dot: f32 = (0..rows).map(|i| q[i] * a[i * columns + j]).sum();
    r[j] = dot;
    for i in 0..rows {
        a[i * columns + j] -= q[i] * dot;
    }
}

/// A sparse matrix of 3 x 3 blocks in compressed rows, times a vector.
#[kernel]
fn block_spmv(
    _rows: usize,
    starts: &[u32],
    columns: &[u32],
    blocks: &[[[f64; 3]; 3]],
    x: &[[f64; 3]],
    y: &mut [[f64; 3]],
) {
    let row = grid::index();
    let (start, end) = (starts[row] as usize, starts[row + 1] as usize);
    let mut sums = [0.0; 3];
    for (block, &column) in blocks[start..end].iter().zip(&columns[start..end]) {
        let v = x[column as usize];
        for (sum, line) in sums.iter_mut().zip(block) {
            *sum += line[0] * v[0] + line[1] * v[1] + line[2] * v[2];
        }
    }
    y[row] = sums;
}

#[device]
const ORDER: usize = 6;

/// Each thread solves a small positive definite system, which is given by its lower triangle.
#[kernel]
fn cholesky_solve(
    _n: usize,
    matrices: &[[[f32; ORDER]; ORDER]],
    sides: &[[f32; ORDER]],
    solutions: &mut [[f32; ORDER]],
) {
    let system = grid::index();
    let a = &matrices[system];
    let mut l = [[0.0f32; ORDER]; ORDER];
    for i in 0..ORDER {
        for j in 0..=i {
            let mut sum = a[i][j];
            for k in 0..j {
                sum -= l[i][k] * l[j][k];
            }
            l[i][j] = if i == j { sum.sqrt() } else { sum / l[j][j] };
        }
    }
    let mut x = sides[system];
    for i in 0..ORDER {
        for k in 0..i {
            x[i] -= l[i][k] * x[k];
        }
        x[i] /= l[i][i];
    }
    for i in (0..ORDER).rev() {
        for k in i + 1..ORDER {
            x[i] -= l[k][i] * x[k];
        }
        x[i] /= l[i][i];
    }
    solutions[system] = x;
}

#[device]
fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

/// What follows the matrix products in a step of an LSTM.
#[kernel]
fn lstm_cell(
    _batch: usize,
    hidden: usize,
    gates: &[f32],
    bias: &[f32],
    cell: &[f32],
    next_cell: &mut [f32],
    out: &mut [f32],
) {
    let i = grid::index();
    let (sample, unit) = (i / hidden, i % hidden);
    let row = &gates[sample * 4 * hidden..(sample + 1) * 4 * hidden];
    let gate = |k: usize| row[k * hidden + unit] + bias[k * hidden + unit];
    let state = sigmoid(gate(1)) * cell[i] + sigmoid(gate(0)) * gate(2).tanh();
    next_cell[i] = state;
    out[i] = sigmoid(gate(3)) * state.tanh();
}

/// A filter for each channel of NCHW data, padded with zeros, and a ReLU6.
#[kernel]
fn depthwise_conv(
    channels: i32,
    height: i32,
    width: i32,
    size: i32,
    x: &[f32],
    filters: &[f32],
    bias: &[f32],
    y: &mut [f32],
) {
    let [column, row, plane] = grid::xyz().map(|at| at as i32);
    let channel = plane % channels;
    let mut sum = bias[channel as usize];
    for i in 0..size {
        for j in 0..size {
            let (r, c) = (row + i - size / 2, column + j - size / 2);
            if r >= 0 && r < height && c >= 0 && c < width {
                sum += x[((plane * height + r) * width + c) as usize]
                    * filters[((channel * size + i) * size + j) as usize];
            }
        }
    }
    y[((plane * height + row) * width + column) as usize] = sum.clamp(0.0, 6.0);
}

#[device]
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

#[device]
impl Vec3 {
    fn squared(self) -> f32 {
        self.x * self.x + self.y * self.y + self.z * self.z
    }
}

#[device]
impl Add for Vec3 {
    type Output = Vec3;

    fn add(self, other: Vec3) -> Vec3 {
        Vec3 { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

#[device]
impl Sub for Vec3 {
    type Output = Vec3;

    fn sub(self, other: Vec3) -> Vec3 {
        Vec3 { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

#[device]
impl Mul<f32> for Vec3 {
    type Output = Vec3;

    fn mul(self, factor: f32) -> Vec3 {
        Vec3 { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

/// One step of a sheet of unit masses, each on springs to the eight around it.
#[kernel]
fn cloth(
    width: usize,
    height: usize,
    stiffness: f32,
    dt: f32,
    positions: &[Vec3],
    velocities: &[Vec3],
    next_positions: &mut [Vec3],
    next_velocities: &mut [Vec3],
) {
    let [x, y] = grid::xy();
    let i = y * width + x;
    let (position, velocity) = (positions[i], velocities[i]);
    let mut force = Vec3 { x: 0.0, y: 0.0, z: -9.81 } - velocity * 0.1;
    for dy in -1..=1 {
        for dx in -1..=1 {
            let (nx, ny) = (x as i32 + dx, y as i32 + dy);
            if (dx == 0 && dy == 0) || nx < 0 || ny < 0 || nx >= width as i32 || ny >= height as i32
            {
                continue;
            }
            let spring = positions[ny as usize * width + nx as usize] - position;
            let (length, rest) = (spring.squared().sqrt(), ((dx * dx + dy * dy) as f32).sqrt());
            force = force + spring * (stiffness * (length - rest) / length);
        }
    }
    let velocity = velocity + force * dt;
    next_positions[i] = position + velocity * dt;
    next_velocities[i] = velocity;
}

/// How well the disk around each guess of a particle filter looks like the object in a frame.
#[kernel]
fn particle_weights(
    _n: usize,
    points: usize,
    side: i32,
    xs: &[f64],
    ys: &[f64],
    disk: &[[i32; 2]],
    frame: &[u8],
    weights: &mut [f64],
) {
    let i = grid::index();
    let (x, y) = (xs[i].round() as i32, ys[i].round() as i32);
    let mut likelihood = 0.0;
    for &[dx, dy] in disk {
        let (column, row) = ((x + dx).clamp(0, side - 1), (y + dy).clamp(0, side - 1));
        let pixel = f64::from(frame[(row * side + column) as usize]);
        likelihood += ((pixel - 100.0).powi(2) - (pixel - 228.0).powi(2)) / 5000.0;
    }
    weights[i] = (likelihood / points as f64).exp();
}

#[device]
const TILE: usize = 256;

/// The pull of all bodies on each, a tile at a time. A body is its place and its mass.
#[kernel(group = TILE)]
fn gravity(n: usize, softening: f32, bodies: &[[f32; 4]], accelerations: &mut [Vec3]) {
    let tile = group::shared::<[[f32; 4]; TILE]>();
    let (i, thread) = (grid::index(), group::thread());
    let own = bodies.get(i).copied().unwrap_or([0.0; 4]);
    let mut pull = Vec3::default();
    for start in (0..n).step_by(TILE) {
        tile[thread] = bodies.get(start + thread).copied().unwrap_or([0.0; 4]);
        group::barrier();
        for &[x, y, z, mass] in tile.iter() {
            let d = Vec3 { x: x - own[0], y: y - own[1], z: z - own[2] };
            let inverse = math::rsqrt(d.squared() + softening);
            pull = pull + d * (mass * inverse * inverse * inverse);
        }
        group::barrier();
    }
    if i < n {
        accelerations[i] = pull;
    }
}

/// Each group counts in its own memory first.
#[kernel(group = 256)]
fn byte_histogram(n: usize, bytes: &[u8], bins: &[AtomicU32]) {
    let (counts, thread) = (group::shared::<[AtomicU32; 256]>(), group::thread());
    counts[thread].store(0, Relaxed);
    group::barrier();
    for i in (grid::index()..n).step_by(group::count() * group::size()) {
        counts[bytes[i] as usize].fetch_add(1, Relaxed);
    }
    group::barrier();
    bins[thread].fetch_add(counts[thread].load(Relaxed), Relaxed);
}

/// The gradient of a layer norm's input. Each group takes a row.
#[kernel(group = 128)]
fn layernorm_backward(
    channels: usize,
    dy: &[f32],
    x: &[f32],
    weight: &[f32],
    means: &[f32],
    scales: &[f32],
    dx: &mut [f32],
) {
    let (row, thread) = (group::index(), group::thread());
    let span = row * channels..(row + 1) * channels;
    let (dy, x, dx) = (&dy[span.clone()], &x[span.clone()], &mut dx[span]);
    let (mean, scale) = (means[row], scales[row]);
    let (mut plain, mut weighted) = (0.0, 0.0);
    for c in (thread..channels).step_by(128) {
        let gradient = weight[c] * dy[c];
        plain += gradient;
        weighted += gradient * (x[c] - mean) * scale;
    }
    let plain = group::reduce(plain, |a: f32, b| a + b) / channels as f32;
    let weighted = group::reduce(weighted, |a: f32, b| a + b) / channels as f32;
    for c in (thread..channels).step_by(128) {
        dx[c] = (weight[c] * dy[c] - plain - (x[c] - mean) * scale * weighted) * scale;
    }
}

/// What each point would save at a new centre, or what closing its own would then cost.
#[kernel]
fn cluster_gain(
    n: usize,
    dims: usize,
    candidate: usize,
    coordinates: &[f32],
    weights: &[f32],
    owners: &[u32],
    costs: &[f32],
    switches: &mut [u8],
    savings: &mut [f32],
    penalties: &[AtomicF32],
) {
    let i = grid::index();
    let distance: f32 = (0..dims)
        .map(|d| coordinates[d * n + i] - coordinates[d * n + candidate])
        .map(|gap| gap * gap)
        .sum();
    let change = distance * weights[i] - costs[i];
    if change < 0.0 {
        switches[i] = 1;
        savings[i] = -change;
    } else {
        penalties[owners[i] as usize].fetch_add(change, Relaxed);
    }
}

/// A round of Jones and Plassmann: a node that outranks its uncoloured neighbours takes a colour.
#[kernel]
fn colour_graph(
    nodes: usize,
    starts: &[u32],
    targets: &[u32],
    priorities: &[u32],
    colours: &[i32],
    next: &mut [i32],
) {
    let node = grid::index();
    if node >= nodes {
        return;
    }
    next[node] = colours[node];
    if colours[node] >= 0 {
        return;
    }
    let mut taken = 0u32;
    for edge in starts[node]..starts[node + 1] {
        let other = targets[edge as usize] as usize;
        if colours[other] >= 0 {
            taken |= 1 << colours[other];
        } else if priorities[other] > priorities[node] {
            return;
        }
    }
    next[node] = taken.trailing_ones() as i32;
}
