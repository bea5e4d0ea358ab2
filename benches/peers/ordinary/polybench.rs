//! The kinds of kernel in PolyBench: dense linear algebra and stencils, with no tiling.

use bench_twin::kernel;
use kernel_runtime::prelude::*;

use super::case::{Row, case};
use crate::data::random_floats;

pub const ROWS: &[Row] = &[
    |scale| {
        let [m, n, k] = scale.pick([1000, 1100, 1200], [19, 21, 23]);
        let (a, b, c) = (random_floats(1, m * k), random_floats(2, k * n), random_floats(3, m * n));
        let (alpha, beta) = (1.5, 0.5);
        case!(gemm(m, n, k, alpha, beta; a, b; c), [n, m]).within(1e-4)
    },
    |scale| {
        let [m, n] = scale.pick([3800, 4200], [37, 301]);
        let (a, ax, y) = (random_floats(1, m * n), random_floats(2, m), vec![0.0; n]);
        case!(atax(m, n; a, ax; y), [n]).within(1e-4)
    },
    |scale| {
        let [m, n] = scale.pick([4200, 3900], [301, 37]);
        let (a, p, q) = (random_floats(1, m * n), random_floats(2, n), vec![0.0; m]);
        case!(bicg(m, n; a, p; q), [m]).within(1e-4)
    },
    |scale| {
        let [n] = scale.pick([4001], [67]);
        let (a, [y1, y2, x1, x2]) =
            (random_floats(1, n * n), [2, 3, 4, 5].map(|seed| random_floats(seed, n)));
        case!(mvt(n; a, y1, y2; x1, x2), [n]).within(1e-4)
    },
    |scale| {
        let [n] = scale.pick([2800], [67]);
        let (a, b, x) = (random_floats(1, n * n), random_floats(2, n * n), random_floats(3, n));
        let (alpha, beta, y) = (1.5, 1.2, vec![0.0; n]);
        case!(gesummv(n, alpha, beta; a, b, x; y), [n]).within(1e-4)
    },
    |scale| {
        let [n, m] = scale.pick([900, 500], [21, 19]);
        let (alpha, beta, a, c) = (1.5, 0.5, random_floats(1, n * m), random_floats(2, n * n));
        case!(syrk(n, m, alpha, beta; a; c), [n, n]).within(1e-4)
    },
    |scale| {
        let [width, height] = scale.pick([5000, 4500], [37, 21]);
        let (a, b) = (random_floats(1, width * height), vec![0.0; width * height]);
        case!(convolution_2d(width, height; a; b), [width, height]).within(1e-5)
    },
    |scale| {
        let [nx, ny, nz] = scale.pick([300, 280, 260], [19, 18, 5]);
        let (a, b) = (random_floats(1, nx * ny * nz), vec![0.0; nx * ny * nz]);
        case!(convolution_3d(nx, ny, nz; a; b), [nx, ny, nz]).within(1e-5)
    },
    |scale| {
        let [n] = scale.pick([4750], [37]);
        let (a, b) = (random_floats(1, n * n), vec![0.0; n * n]);
        case!(jacobi(n; a; b), [n, n]).within(1e-6)
    },
    |scale| {
        let [width, height] = scale.pick([4096, 3000], [37, 21]);
        let [hz, ex, ey] = [1, 2, 3].map(|seed| random_floats(seed, width * height));
        let source = 0.25;
        case!(fdtd(width, height, source; hz; ex, ey), [width, height]).within(1e-6)
    },
    |scale| {
        let [samples, m] = scale.pick([1400, 1200], [23, 21]);
        let (data, means) = (random_floats(1, samples * m), random_floats(2, m));
        let out = vec![0.0; m * m];
        case!(covariance(samples, m; data, means; out), [m, m]).within(1e-4)
    },
];

#[kernel]
fn gemm(_m: usize, n: usize, k: usize, alpha: f32, beta: f32, a: &[f32], b: &[f32], c: &mut [f32]) {
    let [j, i] = grid::xy();
    let mut sum = 0.0;
    for l in 0..k {
        sum += a[i * k + l] * b[l * n + j];
    }
    c[i * n + j] = alpha * sum + beta * c[i * n + j];
}

/// The second product of `A^T (A x)`, which walks down columns and sums in the output.
#[kernel]
fn atax(m: usize, n: usize, a: &[f32], ax: &[f32], y: &mut [f32]) {
    let j = grid::index();
    y[j] = 0.0;
    for i in 0..m {
        y[j] += a[i * n + j] * ax[i];
    }
}

/// The `q = A p` of the biconjugate gradient method, which walks along rows.
#[kernel]
fn bicg(_m: usize, n: usize, a: &[f32], p: &[f32], q: &mut [f32]) {
    let i = grid::index();
    q[i] = a[i * n..][..n].iter().zip(p).map(|(a, p)| a * p).sum();
}

/// Products with a matrix and with its transpose.
#[kernel]
fn mvt(n: usize, a: &[f32], y1: &[f32], y2: &[f32], x1: &mut [f32], x2: &mut [f32]) {
    let i = grid::index();
    let (mut along, mut down) = (0.0, 0.0);
    for j in 0..n {
        along += a[i * n + j] * y1[j];
        down += a[j * n + i] * y2[j];
    }
    x1[i] += along;
    x2[i] += down;
}

#[kernel]
fn gesummv(n: usize, alpha: f32, beta: f32, a: &[f32], b: &[f32], x: &[f32], y: &mut [f32]) {
    let i = grid::index();
    let (mut ax, mut bx) = (0.0, 0.0);
    for j in 0..n {
        ax += a[i * n + j] * x[j];
        bx += b[i * n + j] * x[j];
    }
    y[i] = alpha * ax + beta * bx;
}

#[kernel]
fn syrk(n: usize, m: usize, alpha: f32, beta: f32, a: &[f32], c: &mut [f32]) {
    let [j, i] = grid::xy();
    let mut sum = 0.0;
    for k in 0..m {
        sum += a[i * m + k] * a[j * m + k];
    }
    c[i * n + j] = alpha * sum + beta * c[i * n + j];
}

#[kernel]
fn convolution_2d(width: usize, height: usize, a: &[f32], b: &mut [f32]) {
    let [x, y] = grid::xy();
    if x == 0 || y == 0 || x == width - 1 || y == height - 1 {
        return;
    }
    let weights = [[0.1, -0.4, 0.3], [0.7, 0.9, -0.2], [-0.6, 0.5, 0.8]];
    let mut sum = 0.0;
    for dy in 0..3 {
        for dx in 0..3 {
            sum += weights[dy][dx] * a[(y + dy - 1) * width + x + dx - 1];
        }
    }
    b[y * width + x] = sum;
}

#[kernel]
fn convolution_3d(nx: usize, ny: usize, nz: usize, a: &[f32], b: &mut [f32]) {
    let [x, y, z] = grid::xyz();
    if x == 0 || y == 0 || z == 0 || x == nx - 1 || y == ny - 1 || z == nz - 1 {
        return;
    }
    let weights = [0.2, 0.5, 0.3];
    let mut sum = 0.0;
    for dz in 0..3 {
        for dy in 0..3 {
            for dx in 0..3 {
                let weight = weights[dz] * weights[dy] * weights[dx];
                sum += weight * a[((z + dz - 1) * ny + y + dy - 1) * nx + x + dx - 1];
            }
        }
    }
    b[(z * ny + y) * nx + x] = sum;
}

#[kernel]
fn jacobi(n: usize, a: &[f32], b: &mut [f32]) {
    let [x, y] = grid::xy();
    if x > 0 && y > 0 && x < n - 1 && y < n - 1 {
        let i = y * n + x;
        b[i] = 0.2 * (a[i] + a[i - 1] + a[i + 1] + a[i - n] + a[i + n]);
    }
}

/// A step of the electric field, which the first row drives.
#[kernel]
fn fdtd(width: usize, _height: usize, source: f32, hz: &[f32], ex: &mut [f32], ey: &mut [f32]) {
    let [x, y] = grid::xy();
    let i = y * width + x;
    if y == 0 {
        ey[i] = source;
    } else {
        ey[i] -= 0.5 * (hz[i] - hz[i - width]);
    }
    if x > 0 {
        ex[i] -= 0.5 * (hz[i] - hz[i - 1]);
    }
}

/// The threads of one triangle fill both.
#[kernel]
fn covariance(samples: usize, m: usize, data: &[f32], means: &[f32], out: &mut [f32]) {
    let [j, i] = grid::xy();
    if j < i {
        return;
    }
    let mut sum = 0.0;
    for sample in 0..samples {
        sum += (data[sample * m + i] - means[i]) * (data[sample * m + j] - means[j]);
    }
    let value = sum / (samples - 1) as f32;
    out[i * m + j] = value;
    out[j * m + i] = value;
}
