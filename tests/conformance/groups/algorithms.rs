//! The classic uses of group memory, without `unsafe`.

use std::sync::atomic::{AtomicU32, Ordering};

use kernel_runtime::prelude::*;

use super::{everywhere, floats, words};
use crate::tools::validate;

#[device]
const TILE: usize = 16;

#[kernel(group = [32, 8])]
fn transpose(width: usize, height: usize, from: &[f32], to: &mut [f32]) {
    let tile = group::shared::<[[f32; 33]; 32]>();
    let ([x, y], [column, row]) = (group::thread_xy(), group::index_xy());
    let (left, top) = (column * 32, row * 32);
    for y in (y..32).step_by(8) {
        if left + x < width && top + y < height {
            tile[y][x] = from[(top + y) * width + left + x];
        }
    }
    group::barrier();
    for y in (y..32).step_by(8) {
        if top + x < height && left + y < width {
            to[(left + y) * height + top + x] = tile[x][y];
        }
    }
}

#[test]
fn tiled_transpose() {
    validate(transpose::KERNEL);
    let (width, height) = (70, 45);
    let from = floats(width * height);
    let expected: Vec<f32> =
        (0..from.len()).map(|i| from[i % height * width + i / height]).collect();
    everywhere(|device| {
        let (from, mut to) = (device.upload(&from).unwrap(), device.zeros(from.len()).unwrap());
        let groups = [width.div_ceil(32), height.div_ceil(32)];
        transpose(width, height, &from, &mut to).launch_groups(device, groups).unwrap();
        assert_eq!(to.to_vec().unwrap(), expected, "on {device}");
    });
}

#[kernel(group = [TILE, TILE])]
fn matmul(rows: usize, inner: usize, columns: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    let of_a = group::shared::<[[f32; TILE]; TILE]>();
    let of_b = group::shared::<[[f32; TILE]; TILE]>();
    let ([x, y], [column, row]) = (group::thread_xy(), grid::xy());
    let mut sum = 0.0f32;
    for start in (0..inner).step_by(TILE) {
        of_a[y][x] = if row < rows && start + x < inner { a[row * inner + start + x] } else { 0.0 };
        let is_inside = start + y < inner && column < columns;
        of_b[y][x] = if is_inside { b[(start + y) * columns + column] } else { 0.0 };
        group::barrier();
        for k in 0..TILE {
            loops::unroll();
            sum = of_a[y][k].mul_add(of_b[k][x], sum);
        }
        group::barrier();
    }
    if row < rows && column < columns {
        c[row * columns + column] = sum;
    }
}

#[test]
fn tiled_matmul() {
    validate(matmul::KERNEL);
    let (rows, inner, columns) = (37, 50, 21);
    let (a, b) = (floats(rows * inner), floats(inner * columns));
    let product = |i: usize| {
        let term =
            |sum, k: usize| a[i / columns * inner + k].mul_add(b[k * columns + i % columns], sum);
        (0..inner).fold(0.0, term)
    };
    let expected: Vec<f32> = (0..rows * columns).map(product).collect();
    everywhere(|device| {
        let (a, b) = (device.upload(&a).unwrap(), device.upload(&b).unwrap());
        let mut c = device.zeros(rows * columns).unwrap();
        let groups = [columns.div_ceil(TILE), rows.div_ceil(TILE)];
        matmul(rows, inner, columns, &a, &b, &mut c).launch_groups(device, groups).unwrap();
        assert_eq!(c.to_vec().unwrap(), expected, "on {device}");
    });
    assert_eq!(matmul::KERNEL.ptx().matches("fma.rn").count(), TILE, "the loop is unrolled");
}

#[kernel(group = 256)]
fn tree_sum(x: &[u32], sums: &mut [u64]) {
    let (partial, thread) = (group::shared::<[u64; 256]>(), group::thread());
    partial[thread] = x.get(grid::index()).map_or(0, |&x| x as u64);
    group::barrier();
    let mut half = group::size() / 2;
    while half > 0 {
        if thread < half {
            partial[thread] += partial[thread + half];
        }
        group::barrier();
        half /= 2;
    }
    if thread == 0 {
        sums[group::index()] = partial[0];
    }
}

#[test]
fn tree_reduction() {
    validate(tree_sum::KERNEL);
    let x = words(1500);
    let sum = |chunk: &[u32]| chunk.iter().map(|&x| u64::from(x)).sum();
    let expected: Vec<u64> = x.chunks(256).map(sum).collect();
    everywhere(|device| {
        let (x, mut sums) = (device.upload(&x).unwrap(), device.zeros(expected.len()).unwrap());
        tree_sum(&x, &mut sums).launch_groups(device, sums.len()).unwrap();
        assert_eq!(sums.to_vec().unwrap(), expected, "on {device}");
    });
}

/// Each subgroup takes a row at a time.
#[kernel(group = 128)]
fn softmax(width: usize, x: &[f32], y: &mut [f32]) {
    let first = group::index() * subgroup::count() + subgroup::index();
    for row in (first..x.len() / width).step_by(group::count() * subgroup::count()) {
        let mine = (row * width + subgroup::lane()..(row + 1) * width).step_by(subgroup::size());
        let top = subgroup::max(mine.clone().fold(f32::NEG_INFINITY, |top, i| top.max(x[i])));
        let total = subgroup::sum(mine.clone().map(|i| (x[i] - top).exp()).sum::<f32>());
        for i in mine {
            y[i] = (x[i] - top).exp() / total;
        }
    }
}

#[test]
fn subgroup_softmax() {
    validate(softmax::KERNEL);
    let width = 77;
    let x = floats(41 * width);
    let mut expected = Vec::new();
    for row in x.chunks(width) {
        let total: f64 = row.iter().map(|&x| f64::from(x).exp()).sum();
        expected.extend(row.iter().map(|&x| f64::from(x).exp() / total));
    }
    everywhere(|device| {
        let (x, mut y) = (device.upload(&x).unwrap(), device.zeros(x.len()).unwrap());
        softmax(width, &x, &mut y).launch_groups(device, 2).unwrap();
        for (found, expected) in y.to_vec().unwrap().into_iter().zip(&expected) {
            assert!((f64::from(found) / expected - 1.0).abs() < 2e-6, "{found} on {device}");
        }
    });
}

#[kernel(group = 128)]
fn histogram(bytes: &[u8], counts: &[AtomicU32]) {
    let own = group::shared::<[AtomicU32; 256]>();
    for bin in (group::thread()..256).step_by(group::size()) {
        own[bin].store(0, Ordering::Relaxed);
    }
    group::barrier();
    for i in (grid::index()..bytes.len()).step_by(grid::size()) {
        own[bytes[i] as usize].fetch_add(1, Ordering::Relaxed);
    }
    group::barrier();
    for bin in (group::thread()..256).step_by(group::size()) {
        counts[bin].fetch_add(own[bin].load(Ordering::Relaxed), Ordering::Relaxed);
    }
}

#[test]
fn histogram_in_group_memory() {
    validate(histogram::KERNEL);
    let bytes: Vec<u8> = words(10_000).into_iter().map(|word| (word & word >> 8) as u8).collect();
    let mut expected = [0u32; 256];
    bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
    everywhere(|device| {
        let (bytes, mut counts) = (device.upload(&bytes).unwrap(), device.zeros(256).unwrap());
        histogram(&bytes, &mut counts).launch_groups(device, 5).unwrap();
        assert_eq!(counts.to_vec().unwrap(), expected, "on {device}");
    });
}
