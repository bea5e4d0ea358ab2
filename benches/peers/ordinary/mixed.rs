//! A mix of layers, filters, solvers and searches.

use core::f32::consts::PI;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use bench_twin::kernel;
use kernel_runtime::bf16;
use kernel_runtime::prelude::*;

use super::case::{Row, case};
use crate::data::{random, random_between, random_floats, random_graph, random_indices};

pub const ROWS: &[Row] = &[
    |scale| {
        let [n] = scale.pick([4096 * 5632], [1001]);
        let [gates, ups, gradients] = [1, 2, 3].map(|seed| {
            Vec::from_iter(random_between(seed, n, -4.0, 4.0).into_iter().map(bf16::from_f32))
        });
        let (d_gates, d_ups) = (vec![bf16::ZERO; n], vec![bf16::ZERO; n]);
        // A result may round to the next `bf16`.
        case!(swiglu_backward(n; gates, ups, gradients; d_gates, d_ups), [n]).within(1e-2)
    },
    |scale| {
        let [batch, time, heads, depth] = scale.pick([4, 2048, 32, 128], [2, 11, 3, 10]);
        let pairs = batch * time * heads * depth / 2;
        let (x, out, base) = (random_floats(1, 2 * pairs), vec![0.0; 2 * pairs], 10_000.0);
        // The position multiplies the error of the frequency.
        case!(rope(pairs, time, heads, depth, base; x; out), [pairs]).within(3e-3)
    },
    |scale| {
        let [n] = scale.pick([7680 * 4320], [1001]);
        let pixel = |bits: u64| {
            let [r, g, b, a, ..] = bits.to_le_bytes();
            Pixel { r, g, b, a }
        };
        let (top, bottom) = (random(1, n, pixel), random(2, n, pixel));
        let (out, opacity) = (vec![Pixel::default(); n], 200);
        case!(composite(n, opacity; top, bottom; out), [n])
    },
    |scale| {
        let [n] = scale.pick([6000], [37]);
        let [u1, v1, u2, v2] = [1, 2, 3, 4].map(|seed| random_floats(seed, n));
        let a = random_floats(5, n * n);
        case!(gemver(n; u1, v1, u2, v2; a), [n, n]).within(1e-5)
    },
    |scale| {
        let [width, height] = scale.pick([6000, 4000], [37, 21]);
        let (image, out) = (random(1, width * height, |bits| bits as u8), vec![0; width * height]);
        case!(median(width, height; image; out), [width, height])
    },
    |scale| {
        let [nx, ny, nz] = scale.pick([360, 300, 240], [21, 19, 11]);
        let len = nx * ny * nz;
        let weights = vec![-205.0 / 72.0, 1.6, -0.2, 8.0 / 315.0, -1.0 / 560.0];
        let (speeds, next) = (random_between(1, len, 0.05, 0.15), vec![0.0; len]);
        let (previous, current) = (random_floats(2, len), random_floats(3, len));
        case!(wave_3d(nx, ny, nz; weights, speeds, previous, current; next), [nx, ny, nz])
            .within(1e-5)
    },
    |scale| {
        let [width, height] = scale.pick([3840, 2160], [37, 21]);
        let [ix, iy, it, u, v] = [1, 2, 3, 4, 5].map(|seed| random_floats(seed, width * height));
        let (next_u, next_v) = (vec![0.0; width * height], vec![0.0; width * height]);
        let (alpha, grid) = (0.2, [width, height]);
        case!(optical_flow(width, height, alpha; ix, iy, it, u, v; next_u, next_v), grid)
            .within(1e-5)
    },
    |scale| {
        let [m, n] = scale.pick([1000, 1200], [21, 37]);
        let (a, b, out, alpha) = (doubles(1, m * m), doubles(2, m * n), vec![0.0; m * n], 1.5);
        case!(trmm(m, n, alpha; a, b; out), [n, m]).within(1e-11)
    },
    |scale| {
        let [rows, features] = scale.pick([60_000, 128], [101, 19]);
        let (starts, columns) = random_graph(1, rows, 4..60, 5000);
        let (values, x) = (random_floats(3, columns.len()), random_floats(4, rows * features));
        let y = vec![0.0; rows * features];
        case!(spmm(rows, features; starts, columns, values, x; y), [features, rows]).within(1e-4)
    },
    |scale| {
        let [systems, len] = scale.pick([100_000, 128], [301, 13]);
        let [lower, upper, right] = [1, 2, 3].map(|seed| random_floats(seed, systems * len));
        let diagonal = random_between(4, systems * len, 3.0, 4.0);
        let (factors, x) = (vec![0.0; systems * len], vec![0.0; systems * len]);
        case!(tridiagonal(systems, len; lower, diagonal, upper, right; factors, x), [systems])
            .within(1e-5)
    },
    |scale| {
        let [batch, inputs, outputs, side, size] = scale.pick([8, 32, 64, 56, 3], [2, 3, 5, 19, 3]);
        let x = random_floats(1, batch * inputs * side * side);
        let weights = random_floats(2, outputs * inputs * size * size);
        let (bias, y) = (random_floats(3, outputs), vec![0.0; batch * outputs * side * side]);
        let grid = [side, side, batch * outputs];
        case!(conv_layer(inputs, outputs, side, size; x, weights, bias; y), grid).within(1e-4)
    },
    |scale| {
        let [batch, time, heads, depth] = scale.pick([2, 512, 12, 64], [2, 11, 3, 10]);
        let n = batch * heads * time * time;
        let (qkv, scores) = (random_floats(1, batch * time * 3 * heads * depth), vec![0.0; n]);
        case!(attention_scores(n, time, heads, depth; qkv; scores), [n]).within(1e-4)
    },
    |scale| {
        let [width, height] = scale.pick([4000, 3000], [37, 21]);
        let eddies = |i: usize| {
            let (x, y) = ((i % width) as f32 * 0.02, (i / width) as f32 * 0.02);
            [40.0 * x.sin() * y.cos(), -40.0 * x.cos() * y.sin()]
        };
        let velocity = Vec::from_iter((0..width * height).map(eddies));
        let (next, dt) = (vec![[0.0f32; 2]; width * height], 0.1);
        case!(advect(width, height, dt; velocity; next), [width, height]).within(1e-4)
    },
    |scale| {
        let [width, height] = scale.pick([3000, 2000], [37, 21]);
        let numbers = doubles(1, 3 * width * height);
        let cell = |&[h, hu, hv]: &[f64; 3]| Water { h: 2.0 + h, hu, hv };
        let cells = Vec::from_iter(numbers.as_chunks().0.iter().map(cell));
        let (next, dt, dx) = (vec![Water::default(); width * height], 0.01, 0.5);
        case!(shallow_water(width, height, dt, dx; cells; next), [width, height]).within(1e-11)
    },
    |scale| {
        let [width, height] = scale.pick([6000, 4000], [37, 21]);
        let cosine = |i: usize| match (i / 8, i % 8) {
            (0, _) => 0.125f32.sqrt(),
            (k, at) => 0.5 * (((2 * at + 1) * k) as f32 * PI / 16.0).cos(),
        };
        let basis = Vec::from_iter((0..64).map(cosine));
        let image = random(1, width * height, |bits| bits as u8);
        let blocks = [width.div_ceil(8), height.div_ceil(8)];
        let out = vec![0.0; 64 * blocks[0] * blocks[1]];
        case!(dct_8x8(width, height; basis, image; out), blocks).within(1e-4)
    },
    |scale| {
        let [rows, channels] = scale.pick([8192, 4096], [5, 300]);
        let (x, weights) = (random_floats(1, rows * channels), random_floats(2, channels));
        let (out, epsilon) = (vec![0.0; rows * channels], 1e-5);
        case!(rms_norm(channels, epsilon; x, weights; out), [rows]).within(1e-5)
    },
    |scale| {
        let [pairs, len] = scale.pick([16_000, 120], [5, 21]);
        let [firsts, seconds] =
            [1, 2].map(|seed| random(seed, pairs * len, |bits| (bits % ACIDS as u64) as u8));
        let mut similarity = random(3, ACIDS * ACIDS, |bits| (bits % 7) as i32 - 4);
        similarity.iter_mut().step_by(ACIDS + 1).for_each(|same| *same = 6);
        let (scores, gap) = (vec![0; pairs], 4);
        case!(needleman_wunsch(len, gap; similarity, firsts, seconds; scores), [pairs])
    },
    |scale| {
        let [n, m] = scale.pick([100_000, 2000], [301, 23]);
        let edges = Vec::from_iter((0..BINS).map(|bin| (bin as f32 * PI / BINS as f32).cos()));
        let (observed, simulated, counts) = (stars(1, n), stars(3, m), vec![0u32; BINS]);
        case!(tpacf(n, m; edges, observed, simulated; counts), [n.div_ceil(256)])
    },
    |scale| {
        let [n, records] = scale.pick([3_000_000, 1_000_000], [301, 500]);
        let (nodes, levels) = bulk_load(records);
        let (root, keys) = (nodes.len() - 1, random_indices(2, n, 2 * records));
        let found = vec![0; n];
        case!(b_tree(n, root, levels; nodes, keys; found), [n])
    },
    |scale| {
        let [nodes] = scale.pick([2_000_000], [701]);
        let (starts, targets) = random_graph(1, nodes, 2..20, 100_000);
        let lengths = random(3, targets.len(), |bits| 1 + (bits % 100) as u32);
        let distances = random_indices(4, nodes, 1000);
        let frontier = Vec::from_iter((0..nodes as u32).filter(|&i| distances[i as usize] < 500));
        let (n, next) = (frontier.len(), distances.clone());
        case!(relax_edges(n; frontier, starts, targets, lengths, distances; next), [n])
    },
];

/// Random numbers from -1 to 1.
fn doubles(seed: u64, len: usize) -> Vec<f64> {
    random(seed, len, |bits| bits as i64 as f64 / i64::MAX as f64)
}

/// Points on the unit sphere, with so few bits that their dot products are exact, fused or not.
fn stars(seed: u64, count: usize) -> Vec<[f32; 3]> {
    let star = |(z, angle): (f32, f32)| {
        let radius = (1.0 - z * z).sqrt();
        [radius * angle.cos(), radius * angle.sin(), z].map(|at| (at * 2048.0).round() / 2048.0)
    };
    let angles = random_between(seed + 1, count, -PI, PI);
    random_floats(seed, count).into_iter().zip(angles).map(star).collect()
}

/// A tree of half of the keys under `2 * records`, with its root last, and how many levels it has.
fn bulk_load(records: usize) -> (Vec<Node>, usize) {
    let odd = random_indices(1, records, 2);
    let mut entries = Vec::from_iter((0u32..).zip(odd).map(|(i, odd)| (2 * i + odd, i)));
    let (mut nodes, mut levels) = (Vec::new(), 0);
    while entries.len() > 1 {
        let parent = |entries: &[(u32, u32)]| {
            let mut node = Node { len: entries.len() as u32, keys: [0; ORDER], links: [0; ORDER] };
            for (slot, &entry) in entries.iter().enumerate() {
                (node.keys[slot], node.links[slot]) = entry;
            }
            nodes.push(node);
            (node.keys[0], nodes.len() as u32 - 1)
        };
        entries = entries.chunks(ORDER * 3 / 4).map(parent).collect();
        levels += 1;
    }
    (nodes, levels)
}

/// The gradients of `silu(gate) * up`.
#[kernel]
fn swiglu_backward(
    _n: usize,
    gates: &[bf16],
    ups: &[bf16],
    gradients: &[bf16],
    d_gates: &mut [bf16],
    d_ups: &mut [bf16],
) {
    let i = grid::index();
    let (gate, up, gradient) = (gates[i].to_f32(), ups[i].to_f32(), gradients[i].to_f32());
    let sigmoid = 1.0 / (1.0 + (-gate).exp());
    d_gates[i] = bf16::from_f32(gradient * up * sigmoid * (1.0 + gate * (1.0 - sigmoid)));
    d_ups[i] = bf16::from_f32(gradient * gate * sigmoid);
}

/// Rotary position embedding, with a thread for each pair of channels.
#[kernel]
fn rope(
    _pairs: usize,
    time: usize,
    heads: usize,
    depth: usize,
    base: f32,
    x: &[f32],
    out: &mut [f32],
) {
    let i = 2 * grid::index();
    let (position, channel) = (i / (heads * depth) % time, i % depth);
    let frequency = 1.0 / base.powf(channel as f32 / depth as f32);
    let (sin, cos) = (position as f32 * frequency).sin_cos();
    let (a, b) = (x[i], x[i + 1]);
    out[i] = a * cos - b * sin;
    out[i + 1] = a * sin + b * cos;
}

#[device]
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Pixel {
    r: u8,
    g: u8,
    b: u8,
    a: u8,
}

/// Lays one image over another. Their colours are not premultiplied.
#[kernel]
fn composite(_n: usize, opacity: u32, top: &[Pixel], bottom: &[Pixel], out: &mut [Pixel]) {
    let i = grid::index();
    let (over, under) = (top[i], bottom[i]);
    let front = over.a as u32 * opacity / 255;
    let back = under.a as u32 * (255 - front) / 255;
    let alpha = front + back;
    if alpha == 0 {
        out[i] = Pixel::default();
        return;
    }
    let mix = |a: u8, b: u8| ((a as u32 * front + b as u32 * back) / alpha) as u8;
    out[i] = Pixel {
        r: mix(over.r, under.r),
        g: mix(over.g, under.g),
        b: mix(over.b, under.b),
        a: alpha as u8,
    };
}

/// The update of rank two with which PolyBench's `gemver` starts.
#[kernel]
fn gemver(n: usize, u1: &[f32], v1: &[f32], u2: &[f32], v2: &[f32], a: &mut [f32]) {
    let [j, i] = grid::xy();
    a[i * n + j] += u1[i] * v1[j] + u2[i] * v2[j];
}

/// The median of 3 x 3 pixels, by sorting half of them. The border is copied.
#[kernel]
fn median(width: usize, height: usize, image: &[u8], out: &mut [u8]) {
    let [x, y] = grid::xy();
    if x == 0 || y == 0 || x == width - 1 || y == height - 1 {
        out[y * width + x] = image[y * width + x];
        return;
    }
    let mut window = [0u8; 9];
    for row in 0..3 {
        for column in 0..3 {
            window[row * 3 + column] = image[(y + row - 1) * width + x + column - 1];
        }
    }
    for i in 0..5 {
        for j in i + 1..9 {
            if window[j] < window[i] {
                window.swap(i, j);
            }
        }
    }
    out[y * width + x] = window[4];
}

#[device]
const RADIUS: usize = 4;

/// One step of the acoustic wave equation, to the eighth order in space.
#[kernel]
fn wave_3d(
    nx: usize,
    ny: usize,
    nz: usize,
    weights: &[f32],
    speeds: &[f32],
    previous: &[f32],
    current: &[f32],
    next: &mut [f32],
) {
    let [x, y, z] = grid::xyz();
    let inside = |at: usize, len: usize| at >= RADIUS && at < len - RADIUS;
    if !(inside(x, nx) && inside(y, ny) && inside(z, nz)) {
        return;
    }
    let (i, plane) = ((z * ny + y) * nx + x, nx * ny);
    let mut laplacian = 3.0 * weights[0] * current[i];
    for r in 1..=RADIUS {
        let along_x = current[i - r] + current[i + r];
        let along_y = current[i - r * nx] + current[i + r * nx];
        let along_z = current[i - r * plane] + current[i + r * plane];
        laplacian += weights[r] * (along_x + along_y + along_z);
    }
    next[i] = 2.0 * current[i] - previous[i] + speeds[i] * laplacian;
}

/// One Jacobi iteration of the method of Horn and Schunck.
#[kernel]
fn optical_flow(
    width: usize,
    height: usize,
    alpha: f32,
    ix: &[f32],
    iy: &[f32],
    it: &[f32],
    u: &[f32],
    v: &[f32],
    next_u: &mut [f32],
    next_v: &mut [f32],
) {
    let [x, y] = grid::xy();
    let i = y * width + x;
    let left = if x > 0 { i - 1 } else { i };
    let right = if x + 1 < width { i + 1 } else { i };
    let up = if y > 0 { i - width } else { i };
    let down = if y + 1 < height { i + width } else { i };
    let mean_u = 0.25 * (u[left] + u[right] + u[up] + u[down]);
    let mean_v = 0.25 * (v[left] + v[right] + v[up] + v[down]);
    let step = (ix[i] * mean_u + iy[i] * mean_v + it[i]) / (ix[i] * ix[i] + iy[i] * iy[i] + alpha);
    next_u[i] = mean_u - ix[i] * step;
    next_v[i] = mean_v - iy[i] * step;
}

/// Multiplies by the transpose of a lower triangular matrix with ones on its diagonal.
#[kernel]
fn trmm(m: usize, n: usize, alpha: f64, a: &[f64], b: &[f64], out: &mut [f64]) {
    let [j, i] = grid::xy();
    let mut sum = b[i * n + j];
    for k in i + 1..m {
        sum += a[k * m + i] * b[k * n + j];
    }
    out[i * n + j] = alpha * sum;
}

/// A matrix in compressed rows times a dense one.
#[kernel]
fn spmm(
    _rows: usize,
    features: usize,
    starts: &[u32],
    columns: &[u32],
    values: &[f32],
    x: &[f32],
    y: &mut [f32],
) {
    let [feature, row] = grid::xy();
    let entries = starts[row] as usize..starts[row + 1] as usize;
    y[row * features + feature] =
        entries.map(|k| values[k] * x[columns[k] as usize * features + feature]).sum();
}

/// Each thread solves one of many interleaved systems by Thomas's algorithm.
#[kernel]
fn tridiagonal(
    systems: usize,
    len: usize,
    lower: &[f32],
    diagonal: &[f32],
    upper: &[f32],
    right: &[f32],
    factors: &mut [f32],
    x: &mut [f32],
) {
    let system = grid::index();
    let (mut factor, mut value) = (0.0, 0.0);
    for row in 0..len {
        let i = row * systems + system;
        let pivot = diagonal[i] - lower[i] * factor;
        factor = upper[i] / pivot;
        value = (right[i] - lower[i] * value) / pivot;
        factors[i] = factor;
        x[i] = value;
    }
    for row in (0..len - 1).rev() {
        let i = row * systems + system;
        value = x[i] - factors[i] * value;
        x[i] = value;
    }
}

/// A direct convolution of square NCHW images, padded with zeros, and a ReLU.
#[kernel]
fn conv_layer(
    inputs: usize,
    outputs: usize,
    side: usize,
    size: usize,
    x: &[f32],
    weights: &[f32],
    bias: &[f32],
    y: &mut [f32],
) {
    let [column, row, plane] = grid::xyz();
    let (image, output, pad) = (plane / outputs, plane % outputs, size / 2);
    let mut sum = bias[output];
    for input in 0..inputs {
        for p in 0..size {
            for q in 0..size {
                let (r, c) =
                    ((row + p) as isize - pad as isize, (column + q) as isize - pad as isize);
                if r >= 0 && r < side as isize && c >= 0 && c < side as isize {
                    let pixel =
                        x[((image * inputs + input) * side + r as usize) * side + c as usize];
                    sum += pixel * weights[((output * inputs + input) * size + p) * size + q];
                }
            }
        }
    }
    y[(plane * side + row) * side + column] = sum.max(0.0);
}

/// The scaled product of each query with each key that is not after it.
#[kernel]
fn attention_scores(
    _n: usize,
    time: usize,
    heads: usize,
    depth: usize,
    qkv: &[f32],
    scores: &mut [f32],
) {
    let i = grid::index();
    let (from, to) = (i / time % time, i % time);
    if to > from {
        scores[i] = f32::NEG_INFINITY;
        return;
    }
    let (batch, head) = (i / (time * time * heads), i / (time * time) % heads);
    let channels = heads * depth;
    let query = &qkv[(batch * time + from) * 3 * channels + head * depth..][..depth];
    let key = &qkv[(batch * time + to) * 3 * channels + channels + head * depth..][..depth];
    let dot: f32 = query.iter().zip(key).map(|(q, k)| q * k).sum();
    scores[i] = dot / (depth as f32).sqrt();
}

/// Carries a fluid's velocity along itself, by tracing each cell back.
#[kernel]
fn advect(width: usize, height: usize, dt: f32, velocity: &[[f32; 2]], next: &mut [[f32; 2]]) {
    let [x, y] = grid::xy();
    let [u, v] = velocity[y * width + x];
    let from_x = (x as f32 - dt * u).clamp(0.5, width as f32 - 1.5);
    let from_y = (y as f32 - dt * v).clamp(0.5, height as f32 - 1.5);
    let (column, row) = (from_x as usize, from_y as usize);
    let (s, t) = (from_x - column as f32, from_y - row as f32);
    let lerp =
        |a: [f32; 2], b: [f32; 2], t: f32| [a[0] + t * (b[0] - a[0]), a[1] + t * (b[1] - a[1])];
    let at = row * width + column;
    let top = lerp(velocity[at], velocity[at + 1], s);
    let bottom = lerp(velocity[at + width], velocity[at + width + 1], s);
    next[y * width + x] = lerp(top, bottom, t);
}

#[device]
const GRAVITY: f64 = 9.81;

/// A depth and two momenta.
#[device]
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Water {
    h: f64,
    hu: f64,
    hv: f64,
}

#[device]
impl Water {
    fn flux_x(self) -> Water {
        let u = self.hu / self.h;
        Water { h: self.hu, hu: self.hu * u + 0.5 * GRAVITY * self.h * self.h, hv: self.hv * u }
    }

    fn flux_y(self) -> Water {
        let v = self.hv / self.h;
        Water { h: self.hv, hu: self.hu * v, hv: self.hv * v + 0.5 * GRAVITY * self.h * self.h }
    }
}

/// One step of Lax and Friedrichs, with open boundaries.
#[kernel]
fn shallow_water(
    width: usize,
    height: usize,
    dt: f64,
    dx: f64,
    cells: &[Water],
    next: &mut [Water],
) {
    let [x, y] = grid::xy();
    let west = cells[y * width + x.saturating_sub(1)];
    let east = cells[y * width + (x + 1).min(width - 1)];
    let south = cells[y.saturating_sub(1) * width + x];
    let north = cells[(y + 1).min(height - 1) * width + x];
    let (w, e, s, n) = (west.flux_x(), east.flux_x(), south.flux_y(), north.flux_y());
    let ratio = dt / (2.0 * dx);
    next[y * width + x] = Water {
        h: 0.25 * (west.h + east.h + south.h + north.h) - ratio * (e.h - w.h + n.h - s.h),
        hu: 0.25 * (west.hu + east.hu + south.hu + north.hu) - ratio * (e.hu - w.hu + n.hu - s.hu),
        hv: 0.25 * (west.hv + east.hv + south.hv + north.hv) - ratio * (e.hv - w.hv + n.hv - s.hv),
    };
}

/// JPEG's transform. Each group takes a block, and the last pixels fill those at the edges.
#[kernel(group = [8, 8])]
fn dct_8x8(width: usize, height: usize, basis: &[f32], image: &[u8], out: &mut [f32]) {
    let pixels = group::shared::<[[f32; 8]; 8]>();
    let rows = group::shared::<[[f32; 8]; 8]>();
    let ([x, y], [column, row]) = (grid::xy(), group::thread_xy());
    pixels[row][column] = image[y.min(height - 1) * width + x.min(width - 1)] as f32 - 128.0;
    group::barrier();
    let mut sum = 0.0;
    for k in 0..8 {
        sum += basis[column * 8 + k] * pixels[row][k];
    }
    rows[row][column] = sum;
    group::barrier();
    let mut sum = 0.0;
    for k in 0..8 {
        sum += basis[row * 8 + k] * rows[k][column];
    }
    out[y * group::count() * 8 + x] = sum;
}

/// Each group scales a row by the root of its mean square.
#[kernel(group = 256)]
fn rms_norm(channels: usize, epsilon: f32, x: &[f32], weights: &[f32], out: &mut [f32]) {
    let (start, thread) = (group::index() * channels, group::thread());
    let row = &x[start..start + channels];
    let mut squares = 0.0;
    for c in (thread..channels).step_by(256) {
        squares += row[c] * row[c];
    }
    let total: f32 = group::reduce(squares, |a, b| a + b);
    let scale = math::rsqrt(total / channels as f32 + epsilon);
    for c in (thread..channels).step_by(256) {
        out[start + c] = row[c] * scale * weights[c];
    }
}

#[device]
const ACIDS: usize = 20;

/// Each group aligns two proteins of under 128 residues, one antidiagonal at a time.
#[kernel(group = 128)]
fn needleman_wunsch(
    len: usize,
    gap: i32,
    similarity: &[i32],
    firsts: &[u8],
    seconds: &[u8],
    scores: &mut [i32],
) {
    let diagonals = group::shared::<[[i32; 128]; 3]>();
    let (pair, i) = (group::index(), group::thread());
    let (first, second) = (&firsts[pair * len..][..len], &seconds[pair * len..][..len]);
    for d in 0..=2 * len {
        let (now, last, before) = (d % 3, (d + 2) % 3, (d + 1) % 3);
        if i <= len && i <= d && d - i <= len {
            let j = d - i;
            diagonals[now][i] = if i == 0 || j == 0 {
                -gap * d as i32
            } else {
                let score = similarity[first[i - 1] as usize * ACIDS + second[j - 1] as usize];
                let skipped = diagonals[last][i - 1].max(diagonals[last][i]) - gap;
                skipped.max(diagonals[before][i - 1] + score)
            };
        }
        group::barrier();
    }
    if i == 0 {
        scores[pair] = diagonals[2 * len % 3][len];
    }
}

#[device]
const BINS: usize = 32;

/// Counts pairs of stars by the angle between them. The edges of the bins are falling cosines.
#[kernel(group = 256)]
fn tpacf(
    n: usize,
    _m: usize,
    edges: &[f32],
    observed: &[[f32; 3]],
    simulated: &[[f32; 3]],
    counts: &[AtomicU32],
) {
    let histogram = group::shared::<[AtomicU32; BINS]>();
    let (i, thread) = (grid::index(), group::thread());
    if thread < BINS {
        histogram[thread].store(0, Relaxed);
    }
    group::barrier();
    if i < n {
        let own = observed[i];
        for other in simulated {
            let cosine = own[0] * other[0] + own[1] * other[1] + own[2] * other[2];
            let (mut low, mut high) = (0, BINS);
            while high > low + 1 {
                let middle = (low + high) / 2;
                if cosine > edges[middle] {
                    high = middle;
                } else {
                    low = middle;
                }
            }
            histogram[low].fetch_add(1, Relaxed);
        }
    }
    group::barrier();
    if thread < BINS {
        counts[thread].fetch_add(histogram[thread].load(Relaxed), Relaxed);
    }
}

#[device]
const ORDER: usize = 16;

/// Each link leads to a node whose least key is beside it, or in a leaf to that key's record.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Node {
    len: u32,
    keys: [u32; ORDER],
    links: [u32; ORDER],
}

#[device]
impl Node {
    fn slot(&self, key: u32) -> usize {
        let mut slot = 0;
        while slot + 1 < self.len as usize && self.keys[slot + 1] <= key {
            slot += 1;
        }
        slot
    }
}

/// The record of each key in a B+ tree, or -1.
#[kernel]
fn b_tree(_n: usize, root: usize, levels: usize, nodes: &[Node], keys: &[u32], found: &mut [i32]) {
    let i = grid::index();
    let key = keys[i];
    let mut node = &nodes[root];
    for _ in 1..levels {
        node = &nodes[node.links[node.slot(key)] as usize];
    }
    let slot = node.slot(key);
    found[i] = if node.keys[slot] == key { node.links[slot] as i32 } else { -1 };
}

/// One round of Bellman and Ford, from the nodes that the last round improved.
#[kernel]
fn relax_edges(
    _n: usize,
    frontier: &[u32],
    starts: &[u32],
    targets: &[u32],
    lengths: &[u32],
    distances: &[u32],
    next: &[AtomicU32],
) {
    let node = frontier[grid::index()] as usize;
    let own = distances[node];
    let edges = starts[node] as usize..starts[node + 1] as usize;
    for (&target, &length) in targets[edges.clone()].iter().zip(&lengths[edges]) {
        let distance = own + length;
        if distance < distances[target as usize] {
            next[target as usize].fetch_min(distance, Relaxed);
        }
    }
}
