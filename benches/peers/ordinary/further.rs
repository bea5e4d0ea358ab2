//! More kernels of all those kinds.

use core::f32::consts::PI;

use bench_twin::kernel;
use kernel_runtime::prelude::*;

use super::case::{Row, case};
use crate::data::{random, random_between, random_floats, random_graph, random_indices};

pub const ROWS: &[Row] = &[
    |scale| {
        let [rows, columns] = scale.pick([8192, 4096], [7, 45]);
        let n = rows * columns;
        let (x, scales) = (random_floats(1, n), random_between(2, rows, 0.004, 0.01));
        let (zeros, y) = (random(3, rows, |bits| 120 + (bits % 16) as i32), vec![0.0; n]);
        case!(fake_quantize(n, columns; x, scales, zeros; y), [n]).within(1e-6)
    },
    |scale| {
        let [n] = scale.pick([20_000_000], [1001]);
        let logits = random_between(1, n, -6.0, 6.0);
        let (labels, losses) = (random(2, n, |bits| u8::from(bits % 10 == 0)), vec![0.0; n]);
        let (alpha, gamma) = (0.25, 1.5);
        case!(focal_loss(n, alpha, gamma; logits, labels; losses), [n]).within(1e-4)
    },
    |scale| {
        let [n] = scale.pick([8_000_000], [301]);
        let spins = random_between(1, 3 * n, -5.0, 5.0).as_chunks::<3>().0.to_vec();
        let numbers = random_floats(2, 4 * n);
        let quaternions = numbers.as_chunks().0.iter();
        let attitudes =
            Vec::from_iter(quaternions.map(|&[w, x, y, z]| Quaternion { w, x, y, z }.normalized()));
        let dt = 0.01;
        case!(spin_bodies(n, dt; spins; attitudes), [n]).within(1e-5)
    },
    |scale| {
        let [width, height] = scale.pick([3840, 2160], [37, 21]);
        let [dx, dy] = [1, 2].map(|seed| random_floats(seed, width * height));
        let (k, response) = (0.04, vec![0.0; width * height]);
        case!(harris(width, height, k; dx, dy; response), [width, height]).within(1e-4)
    },
    |scale| {
        let grid = scale.pick([1280, 720], [37, 21]);
        let [left, right] = [1, 2].map(|seed| random(seed, grid[0] * grid[1], |bits| bits as u8));
        let disparities = vec![0u8; left.len()];
        let [width, height] = grid.map(|size| size as i32);
        let levels = 32;
        case!(stereo_disparity(width, height, levels; left, right; disparities), grid)
    },
    |scale| {
        let [width, height] = scale.pick([16_000, 1000], [37, 21]);
        let (image, out) = (random_between(1, width * height, 0.0, 1.0), vec![0.0; width * height]);
        let decay = 0.8;
        case!(recursive_blur(width, height, decay; image; out), [width]).within(1e-5)
    },
    |scale| {
        let [width, height] = scale.pick([4000, 3000], [37, 21]);
        let [edges, flow] = [1, 2].map(|seed| random_between(seed, width * height, 0.0, 1.0));
        let (vx, vy, next) = (0.6, -0.3, vec![0.0; width * height]);
        case!(gradient_flow(width, height, vx, vy; edges, flow; next), [width, height]).within(1e-4)
    },
    |scale| {
        let [m, n] = scale.pick([1000, 1200], [21, 37]);
        let (a, b, c) = (random_floats(1, m * m), random_floats(2, m * n), random_floats(3, m * n));
        let (alpha, beta) = (1.5, 0.5);
        case!(symm(m, n, alpha, beta; a, b; c), [n, m]).within(1e-4)
    },
    |scale| {
        let [batch, len, span] = scale.pick([400, 256, 96], [3, 23, 9]);
        let bases = random(1, batch * len, |bits| (bits >> 62) as u8);
        let table = random(2, batch * len * len, |bits| (bits % 1000) as i32);
        case!(nussinov(batch, len, span; bases; table), [len - span, batch])
    },
    |scale| {
        let [n] = scale.pick([2_000_000], [301]);
        let (starts, columns) = random_graph(1, n, 5..28, 2000);
        let doubles = |seed, len| random(seed, len, |bits| bits as i64 as f64 / i64::MAX as f64);
        let (values, b, x) = (doubles(3, columns.len()), doubles(4, n), doubles(5, n));
        let (omega, next) = (0.7, vec![0.0; n]);
        case!(l1_smoother(n, omega; starts, columns, values, b, x; next), [n]).within(1e-11)
    },
    |scale| {
        let [tokens, inputs, outputs] = scale.pick([1024, 768, 2304], [19, 37, 21]);
        let (dout, x) = (random_floats(1, tokens * outputs), random_floats(2, tokens * inputs));
        let (dweight, dbias) = (vec![0.0; outputs * inputs], vec![0.0; outputs]);
        case!(linear_backward(tokens, inputs, outputs; dout, x; dweight, dbias), [inputs, outputs])
            .within(1e-4)
    },
    |scale| {
        let [bags, dim, words] = scale.pick([50_000, 96, 500_000], [21, 13, 50]);
        let mut offsets = vec![0];
        for len in random_indices(1, bags, 40) {
            offsets.push(offsets[offsets.len() - 1] + len);
        }
        let ids = random_indices(2, offsets[bags] as usize, words);
        let (table, out) = (random_floats(3, words * dim), vec![0.0; bags * dim]);
        case!(embedding_bag(bags, dim; offsets, ids, table; out), [dim, bags]).within(1e-5)
    },
    |scale| {
        let [tokens, experts] = scale.pick([500_000, 60], [301, 11]);
        let logits = random_between(1, tokens * experts, -4.0, 4.0);
        let (chosen, gates) = (vec![0u32; tokens * TOP], vec![0.0; tokens * TOP]);
        case!(route_experts(tokens, experts; logits; chosen, gates), [tokens]).within(1e-5)
    },
    |scale| {
        let [n, side] = scale.pick([1_000_000, 50], [301, 4]);
        let mut positions = random_between(1, 3 * n, 0.0, 0.999).as_chunks::<3>().0.to_vec();
        let cell = |p: &[f32; 3]| {
            let [x, y, z] = p.map(|at| (at * side as f32) as usize);
            (z * side + y) * side + x
        };
        positions.sort_by_cached_key(cell);
        let start = |c| positions.partition_point(|p| cell(p) < c) as u32;
        let starts = Vec::from_iter((0..=side.pow(3)).map(start));
        let (side, mass, densities) = (side as i32, 1.0 / n as f32, vec![0.0; n]);
        case!(sph_density(n, side, mass; positions, starts; densities), [n]).within(1e-4)
    },
    |scale| {
        let [n] = scale.pick([6_000_000], [301]);
        let numbers = random_floats(1, 3 * n);
        let gas = |triple: &[f32; 3]| {
            let [a, b, c] = triple.map(f64::from);
            let (density, speed, pressure) = (1.0 + 0.5 * a, 1.5 * b, 1.0 + 0.5 * c);
            [density, density * speed, pressure / (GAMMA - 1.0) + 0.5 * density * speed * speed]
        };
        let cells = Vec::from_iter(numbers.as_chunks().0.iter().map(gas));
        let (courant, next) = (0.1, vec![[0.0; 3]; n]);
        case!(shock_tube(n, courant; cells; next), [n]).within(1e-11)
    },
    |scale| {
        let [batch, n] = scale.pick([4000, 64], [5, 13]);
        let [diagonals, offs] = [1, 2].map(|seed| random_floats(seed, batch * n));
        let values = vec![0.0; batch * n];
        case!(eigenvalues(batch, n; diagonals, offs; values), [batch * n]).within(1e-4)
    },
    |scale| {
        let [n, run] = scale.pick([10_000_000, 1024], [1001, 32]);
        let mut keys = random(1, n, |bits| (bits >> 44) as u32);
        keys.chunks_mut(run).for_each(<[u32]>::sort_unstable);
        let values = random(2, n, |bits| bits as u32);
        let (out_keys, out_values) = (vec![0; n], vec![0; n]);
        case!(merge_runs(n, run; keys, values; out_keys, out_values), [n])
    },
    |scale| {
        let [batch, groups, channels, area] = scale.pick([32, 32, 320, 48 * 48], [2, 3, 9, 101]);
        let (x, y) =
            (random_floats(1, batch * channels * area), vec![0.0; batch * channels * area]);
        let [gamma, beta] = [2, 3].map(|seed| random_floats(seed, channels));
        case!(group_norm(groups, channels, area; x, gamma, beta; y), [batch * groups]).within(1e-4)
    },
    |scale| {
        let [batch] = scale.pick([24_000], [3]);
        let (x, y) = (random_floats(1, batch * WALSH), vec![0.0; batch * WALSH]);
        case!(walsh(; x; y), [batch]).within(1e-5)
    },
    |scale| {
        let [m, n, dim] = scale.pick([3000, 3000, 100], [21, 37, 19]);
        let (a, b) = (random_floats(1, m * dim), random_floats(2, n * dim));
        let (gamma, gram) = (0.02, vec![0.0; m * n]);
        case!(rbf_gram(m, n, dim, gamma; a, b; gram), [n.div_ceil(TILE), m.div_ceil(TILE)])
            .within(1e-4)
    },
];

/// Rounds each row of weights to its own 256 levels, as in quantization-aware training.
#[kernel]
fn fake_quantize(
    n: usize,
    columns: usize,
    x: &[f32],
    scales: &[f32],
    zeros: &[i32],
    y: &mut [f32],
) {
    let i = grid::index();
    if i < n {
        let row = i / columns;
        let level = ((x[i] / scales[row]).round() as i32 + zeros[row]).clamp(0, 255);
        y[i] = (level - zeros[row]) as f32 * scales[row];
    }
}

/// A detector's loss, which counts easy examples for less.
#[kernel]
fn focal_loss(
    _n: usize,
    alpha: f32,
    gamma: f32,
    logits: &[f32],
    labels: &[u8],
    losses: &mut [f32],
) {
    let i = grid::index();
    let p = 1.0 / (1.0 + (-logits[i]).exp());
    let (right, weight) = if labels[i] != 0 { (p, alpha) } else { (1.0 - p, 1.0 - alpha) };
    losses[i] = -weight * (1.0 - right).powf(gamma) * right.max(1e-7).ln();
}

#[device]
mod rotation {
    use core::ops::Mul;

    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Quaternion {
        pub w: f32,
        pub x: f32,
        pub y: f32,
        pub z: f32,
    }

    impl Quaternion {
        pub fn normalized(self) -> Self {
            let Self { w, x, y, z } = self;
            let scale = (w * w + x * x + y * y + z * z).sqrt().recip();
            Self { w: w * scale, x: x * scale, y: y * scale, z: z * scale }
        }
    }

    impl Mul for Quaternion {
        type Output = Self;

        fn mul(self, q: Self) -> Self {
            Self {
                w: self.w * q.w - self.x * q.x - self.y * q.y - self.z * q.z,
                x: self.w * q.x + self.x * q.w + self.y * q.z - self.z * q.y,
                y: self.w * q.y - self.x * q.z + self.y * q.w + self.z * q.x,
                z: self.w * q.z + self.x * q.y - self.y * q.x + self.z * q.w,
            }
        }
    }
}

use rotation::Quaternion;

/// Turns each rigid body by its angular velocity.
#[kernel]
fn spin_bodies(_n: usize, dt: f32, spins: &[[f32; 3]], attitudes: &mut [Quaternion]) {
    let i = grid::index();
    let [x, y, z] = spins[i];
    let speed = (x * x + y * y + z * z).sqrt();
    if speed > 1e-6 {
        let (sin, cos) = (0.5 * speed * dt).sin_cos();
        let s = sin / speed;
        let turn = Quaternion { w: cos, x: x * s, y: y * s, z: z * s };
        attitudes[i] = (turn * attitudes[i]).normalized();
    }
}

/// How much of a corner each pixel is, from the gradients in a window of 5 x 5.
#[kernel]
fn harris(width: usize, height: usize, k: f32, dx: &[f32], dy: &[f32], response: &mut [f32]) {
    let [x, y] = grid::xy();
    if x < 2 || y < 2 || x + 2 >= width || y + 2 >= height {
        response[y * width + x] = 0.0;
        return;
    }
    let (mut xx, mut yy, mut xy) = (0.0, 0.0, 0.0);
    for row in y - 2..=y + 2 {
        for column in x - 2..=x + 2 {
            let (gx, gy) = (dx[row * width + column], dy[row * width + column]);
            xx += gx * gx;
            yy += gy * gy;
            xy += gx * gy;
        }
    }
    response[y * width + x] = xx * yy - xy * xy - k * (xx + yy) * (xx + yy);
}

/// The shift at which a block of 5 x 5 matches the other eye's best.
#[kernel]
fn stereo_disparity(
    width: i32,
    height: i32,
    levels: i32,
    left: &[u8],
    right: &[u8],
    disparities: &mut [u8],
) {
    let [x, y] = grid::xy().map(|at| at as i32);
    let pixel = |image: &[u8], x: i32, y: i32| {
        i32::from(image[(y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize])
    };
    let (mut best, mut least) = (0, i32::MAX);
    for d in 0..levels {
        let mut cost = 0;
        for j in -2..=2 {
            for i in -2..=2 {
                cost += (pixel(left, x + i, y + j) - pixel(right, x + i - d, y + j)).abs();
            }
        }
        if cost < least {
            (best, least) = (d, cost);
        }
    }
    disparities[(y * width + x) as usize] = best as u8;
}

/// A filter of the first order, down each column and up again.
#[kernel]
fn recursive_blur(width: usize, height: usize, decay: f32, image: &[f32], out: &mut [f32]) {
    let x = grid::index();
    let mut state = image[x];
    for y in 0..height {
        state = (1.0 - decay) * image[y * width + x] + decay * state;
        out[y * width + x] = state;
    }
    state = image[(height - 1) * width + x];
    for y in (0..height).rev() {
        state = (1.0 - decay) * image[y * width + x] + decay * state;
        out[y * width + x] = 0.5 * (out[y * width + x] + state);
    }
}

#[device]
fn heaviside(z: f32) -> f32 {
    z.atan() / PI + 0.5
}

/// One step of the motion gradient vector flow that tracks leukocytes.
#[kernel]
fn gradient_flow(
    width: usize,
    height: usize,
    vx: f32,
    vy: f32,
    edges: &[f32],
    flow: &[f32],
    next: &mut [f32],
) {
    let [x, y] = grid::xy();
    let (west, east) = (x.saturating_sub(1), (x + 1).min(width - 1));
    let (north, south) = (y.saturating_sub(1), (y + 1).min(height - 1));
    let i = y * width + x;
    let neighbours = [(west, y, -vx), (east, y, vx), (x, north, -vy), (x, south, vy)];
    let mut pull = 0.0;
    for (column, row, speed) in neighbours {
        let step = flow[row * width + column] - flow[i];
        pull += heaviside(10.0 * step * speed) * step;
    }
    let value = flow[i] + 0.1 * pull;
    next[i] = value - 0.2 * edges[i] * (value - edges[i]);
}

/// `c = alpha * a * b + beta * c`, where only the lower triangle of the symmetric `a` is stored.
#[kernel]
fn symm(m: usize, n: usize, alpha: f32, beta: f32, a: &[f32], b: &[f32], c: &mut [f32]) {
    let [j, i] = grid::xy();
    if i < m && j < n {
        let mut sum = 0.0;
        for k in 0..m {
            let entry = if k <= i { a[i * m + k] } else { a[k * m + i] };
            sum += entry * b[k * n + j];
        }
        c[i * n + j] = alpha * sum + beta * c[i * n + j];
    }
}

/// One diagonal of each RNA's table of the most pairs that a stretch can fold into.
#[kernel]
fn nussinov(_batch: usize, len: usize, span: usize, bases: &[u8], table: &mut [i32]) {
    let [i, strand] = grid::xy();
    let j = i + span;
    let at = |row: usize, column: usize| (strand * len + row) * len + column;
    let pairs = bases[strand * len + i] + bases[strand * len + j] == 3;
    let mut best = table[at(i + 1, j - 1)] + i32::from(pairs);
    for k in i..j {
        best = best.max(table[at(i, k)] + table[at(k + 1, j)]);
    }
    table[at(i, j)] = best;
}

/// A sweep of multigrid's l1-Jacobi smoother over a matrix in compressed rows.
#[kernel]
fn l1_smoother(
    _n: usize,
    omega: f64,
    starts: &[u32],
    columns: &[u32],
    values: &[f64],
    b: &[f64],
    x: &[f64],
    next: &mut [f64],
) {
    let row = grid::index();
    let (start, end) = (starts[row] as usize, starts[row + 1] as usize);
    let (mut residual, mut norm) = (b[row], 0.0);
    for (&column, &value) in columns[start..end].iter().zip(&values[start..end]) {
        residual -= value * x[column as usize];
        norm += value.abs();
    }
    next[row] = x[row] + omega * residual / norm;
}

/// The gradients of a linear layer's weights and biases.
#[kernel]
fn linear_backward(
    tokens: usize,
    inputs: usize,
    outputs: usize,
    dout: &[f32],
    x: &[f32],
    dweight: &mut [f32],
    dbias: &mut [f32],
) {
    let [i, o] = grid::xy();
    dweight[o * inputs + i] = (0..tokens).map(|t| dout[t * outputs + o] * x[t * inputs + i]).sum();
    if i == 0 {
        dbias[o] = (0..tokens).map(|t| dout[t * outputs + o]).sum();
    }
}

/// The mean of the embeddings of each bag's words.
#[kernel]
fn embedding_bag(
    _bags: usize,
    dim: usize,
    offsets: &[u32],
    ids: &[u32],
    table: &[f32],
    out: &mut [f32],
) {
    let [d, bag] = grid::xy();
    let words = &ids[offsets[bag] as usize..offsets[bag + 1] as usize];
    let sum: f32 = words.iter().map(|&id| table[id as usize * dim + d]).sum();
    out[bag * dim + d] = if words.is_empty() { 0.0 } else { sum / words.len() as f32 };
}

#[device]
const TOP: usize = 4;

/// Each token's best experts, and the softmax over them.
#[kernel]
fn route_experts(
    tokens: usize,
    experts: usize,
    logits: &[f32],
    chosen: &mut [u32],
    gates: &mut [f32],
) {
    let token = grid::index();
    if token >= tokens {
        return;
    }
    let (mut scores, mut ids) = ([f32::NEG_INFINITY; TOP], [0u32; TOP]);
    for (expert, &logit) in logits[token * experts..][..experts].iter().enumerate() {
        if logit > scores[TOP - 1] {
            let mut k = TOP - 1;
            while k > 0 && logit > scores[k - 1] {
                scores[k] = scores[k - 1];
                ids[k] = ids[k - 1];
                k -= 1;
            }
            scores[k] = logit;
            ids[k] = expert as u32;
        }
    }
    let weights = scores.map(|score| (score - scores[0]).exp());
    let total: f32 = weights.iter().sum();
    for k in 0..TOP {
        chosen[token * TOP + k] = ids[k];
        gates[token * TOP + k] = weights[k] / total;
    }
}

/// A fluid's density at each particle. They are sorted by cell, in a unit cube.
#[kernel]
fn sph_density(
    _n: usize,
    side: i32,
    mass: f32,
    positions: &[[f32; 3]],
    starts: &[u32],
    densities: &mut [f32],
) {
    let i = grid::index();
    let p = positions[i];
    let h = 1.0 / side as f32;
    let [cx, cy, cz] = p.map(|at| (at * side as f32) as i32);
    let mut sum = 0.0;
    for z in (cz - 1).max(0)..(cz + 2).min(side) {
        for y in (cy - 1).max(0)..(cy + 2).min(side) {
            for x in (cx - 1).max(0)..(cx + 2).min(side) {
                let cell = ((z * side + y) * side + x) as usize;
                for j in starts[cell]..starts[cell + 1] {
                    let q = positions[j as usize];
                    let r2 = (p[0] - q[0]).powi(2) + (p[1] - q[1]).powi(2) + (p[2] - q[2]).powi(2);
                    if r2 < h * h {
                        sum += (h * h - r2).powi(3);
                    }
                }
            }
        }
    }
    densities[i] = mass * 315.0 / (64.0 * PI * h.powi(9)) * sum;
}

#[device]
const GAMMA: f64 = 1.4;

/// A gas's flux, its speed, and that of sound in it.
#[device]
fn gas_flux([density, momentum, energy]: [f64; 3]) -> ([f64; 3], f64, f64) {
    let u = momentum / density;
    let p = (GAMMA - 1.0) * (energy - 0.5 * momentum * u);
    ([momentum, momentum * u + p, (energy + p) * u], u, (GAMMA * p / density).sqrt())
}

/// The flux between two cells, after Harten, Lax and van Leer.
#[device]
fn hll(left: [f64; 3], right: [f64; 3]) -> [f64; 3] {
    let ((fl, ul, cl), (fr, ur, cr)) = (gas_flux(left), gas_flux(right));
    let (slow, fast) = ((ul - cl).min(ur - cr), (ul + cl).max(ur + cr));
    if slow >= 0.0 {
        fl
    } else if fast <= 0.0 {
        fr
    } else {
        core::array::from_fn(|k| {
            (fast * fl[k] - slow * fr[k] + slow * fast * (right[k] - left[k])) / (fast - slow)
        })
    }
}

/// One step of Euler's equations in a tube with open ends.
#[kernel]
fn shock_tube(n: usize, courant: f64, cells: &[[f64; 3]], next: &mut [[f64; 3]]) {
    let i = grid::index();
    let own = cells[i];
    let inflow = hll(cells[i.saturating_sub(1)], own);
    let outflow = hll(own, cells[(i + 1).min(n - 1)]);
    for k in 0..3 {
        next[i][k] = own[k] - courant * (outflow[k] - inflow[k]);
    }
}

/// Of symmetric tridiagonal matrices with entries from -1 to 1, by bisection on Sturm's counts.
#[kernel]
fn eigenvalues(_batch: usize, n: usize, diagonals: &[f32], offs: &[f32], values: &mut [f32]) {
    let i = grid::index();
    let (matrix, rank) = (i / n, i % n);
    let diagonal = &diagonals[matrix * n..(matrix + 1) * n];
    let off = &offs[matrix * n..(matrix + 1) * n];
    let (mut low, mut high) = (-3.0f32, 3.0f32);
    while high - low > 1e-5 {
        let middle = 0.5 * (low + high);
        let mut pivot = diagonal[0] - middle;
        let mut below = usize::from(pivot < 0.0);
        for k in 1..n {
            if pivot == 0.0 {
                pivot = 1e-20;
            }
            pivot = diagonal[k] - middle - off[k] * off[k] / pivot;
            if pivot < 0.0 {
                below += 1;
            }
        }
        if below > rank {
            high = middle;
        } else {
            low = middle;
        }
    }
    values[i] = 0.5 * (low + high);
}

/// A pass of a stable merge sort: each key finds its rank in the run beside its own.
#[kernel]
fn merge_runs(
    n: usize,
    run: usize,
    keys: &[u32],
    values: &[u32],
    out_keys: &mut [u32],
    out_values: &mut [u32],
) {
    let i = grid::index();
    let start = i / (2 * run) * (2 * run);
    let (middle, end) = ((start + run).min(n), (start + 2 * run).min(n));
    let key = keys[i];
    let place = if i < middle {
        i + keys[middle..end].partition_point(|&other| other < key)
    } else {
        i - run + keys[start..middle].partition_point(|&other| other <= key)
    };
    out_keys[place] = key;
    out_values[place] = values[i];
}

/// Normalizes groups of channels of NCHW data, with a SiLU after it.
#[kernel(group = 256)]
fn group_norm(
    groups: usize,
    channels: usize,
    area: usize,
    x: &[f32],
    gamma: &[f32],
    beta: &[f32],
    y: &mut [f32],
) {
    let (sums, squares) = (group::shared::<[f32; 256]>(), group::shared::<[f32; 256]>());
    let (thread, depth) = (group::thread(), channels / groups);
    let len = depth * area;
    let (base, first) = (group::index() * len, group::index() % groups * depth);
    let (mut sum, mut square) = (0.0, 0.0);
    for k in (thread..len).step_by(256) {
        sum += x[base + k];
        square += x[base + k] * x[base + k];
    }
    sums[thread] = sum;
    squares[thread] = square;
    group::barrier();
    let mut half = 128;
    while half > 0 {
        if thread < half {
            sums[thread] += sums[thread + half];
            squares[thread] += squares[thread + half];
        }
        group::barrier();
        half /= 2;
    }
    let mean = sums[0] / len as f32;
    let scale = 1.0 / (squares[0] / len as f32 - mean * mean + 1e-5).sqrt();
    for k in (thread..len).step_by(256) {
        let channel = first + k / area;
        let value = (x[base + k] - mean) * scale * gamma[channel] + beta[channel];
        y[base + k] = value / (1.0 + (-value).exp());
    }
}

#[device]
const WALSH: usize = 1024;

/// The Walsh-Hadamard transform of each signal.
#[kernel(group = 256)]
fn walsh(x: &[f32], y: &mut [f32]) {
    let data = group::shared::<[f32; WALSH]>();
    let (thread, base) = (group::thread(), group::index() * WALSH);
    for k in (thread..WALSH).step_by(group::size()) {
        data[k] = x[base + k];
    }
    let mut stride = WALSH / 2;
    while stride > 0 {
        group::barrier();
        for pair in (thread..WALSH / 2).step_by(group::size()) {
            let low = pair & (stride - 1);
            let i = ((pair - low) << 1) + low;
            let (a, b) = (data[i], data[i + stride]);
            data[i] = a + b;
            data[i + stride] = a - b;
        }
        stride >>= 1;
    }
    group::barrier();
    for k in (thread..WALSH).step_by(group::size()) {
        y[base + k] = data[k];
    }
}

#[device]
const TILE: usize = 16;

/// The Gaussian kernel of each point of `a` with each of `b`, in tiles.
#[kernel(group = [TILE, TILE])]
fn rbf_gram(m: usize, n: usize, dim: usize, gamma: f32, a: &[f32], b: &[f32], gram: &mut [f32]) {
    let tile_a = group::shared::<[[f32; TILE]; TILE]>();
    let tile_b = group::shared::<[[f32; TILE + 1]; TILE]>();
    let ([tx, ty], [gx, gy]) = (group::thread_xy(), group::index_xy());
    let (row, column, loaded) = (gy * TILE + ty, gx * TILE + tx, gx * TILE + ty);
    let mut distance = 0.0;
    for tile in 0..dim.div_ceil(TILE) {
        let k = tile * TILE + tx;
        tile_a[ty][tx] = if row < m && k < dim { a[row * dim + k] } else { 0.0 };
        tile_b[ty][tx] = if loaded < n && k < dim { b[loaded * dim + k] } else { 0.0 };
        group::barrier();
        for (p, q) in tile_a[ty].iter().zip(&tile_b[tx]) {
            distance += (p - q) * (p - q);
        }
        group::barrier();
    }
    if row < m && column < n {
        gram[row * n + column] = (-gamma * distance).exp();
    }
}
