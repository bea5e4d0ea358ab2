//! Group kernels as they are written for a GPU, each beside the plain loop that does its job, under rayon.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Error};
use rayon::prelude::*;

use crate::measure::{random, report, time};

const LEN: usize = 1 << 20;
const SIDE: usize = 1000;

#[kernel(group = 256)]
fn tree_sum(x: &[u32], sums: &mut [u32]) {
    let (partial, thread) = (group::shared::<[u32; 256]>(), group::thread());
    partial[thread] = x.get(grid::index()).copied().unwrap_or(0);
    let mut half = 128;
    while half > 0 {
        group::barrier();
        if thread < half {
            partial[thread] = partial[thread].wrapping_add(partial[thread + half]);
        }
        half /= 2;
    }
    if thread == 0 {
        sums[group::index()] = partial[0];
    }
}

#[kernel(group = 256)]
fn hillis_steele(x: &[u32], sums: &mut [u32]) {
    let (partial, thread) = (group::shared::<[u32; 256]>(), group::thread());
    partial[thread] = x[grid::index()];
    let mut offset = 1;
    while offset < 256 {
        group::barrier();
        let before = if thread >= offset { partial[thread - offset] } else { 0 };
        group::barrier();
        partial[thread] = partial[thread].wrapping_add(before);
        offset *= 2;
    }
    sums[grid::index()] = partial[thread];
}

#[kernel(group = 256)]
fn group_scan(x: &[u32], sums: &mut [u32]) {
    sums[grid::index()] = group::inclusive_scan(x[grid::index()], u32::wrapping_add);
}

#[kernel(group = 256)]
fn histogram(x: &[u32], counts: &[AtomicU32]) {
    let (bins, thread) = (group::shared::<[AtomicU32; 256]>(), group::thread());
    bins[thread].store(0, Relaxed);
    group::barrier();
    let mut i = grid::index();
    while i < x.len() {
        bins[x[i] as usize % 256].fetch_add(1, Relaxed);
        i += grid::size();
    }
    group::barrier();
    counts[thread].fetch_add(bins[thread].load(Relaxed), Relaxed);
}

#[kernel(group = [16, 16])]
fn transpose(n: usize, a: &[f32], b: &mut [f32]) {
    let tile = group::shared::<[[f32; 17]; 16]>();
    let ([tx, ty], [x, y]) = (group::thread_xy(), grid::xy());
    if x < n && y < n {
        tile[ty][tx] = a[y * n + x];
    }
    group::barrier();
    let (column, row) = (y - ty + tx, x - tx + ty);
    if column < n && row < n {
        b[row * n + column] = tile[tx][ty];
    }
}

#[kernel(group = [16, 16])]
fn product(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    let (left, right) = (group::shared::<[[f32; 16]; 16]>(), group::shared::<[[f32; 16]; 16]>());
    let ([tx, ty], [x, y]) = (group::thread_xy(), grid::xy());
    let mut sum = 0.0;
    for start in (0..n).step_by(16) {
        left[ty][tx] = if y < n && start + tx < n { a[y * n + start + tx] } else { 0.0 };
        right[ty][tx] = if x < n && start + ty < n { b[(start + ty) * n + x] } else { 0.0 };
        group::barrier();
        for k in 0..16 {
            sum += left[ty][k] * right[k][tx];
        }
        group::barrier();
    }
    if x < n && y < n {
        c[y * n + x] = sum;
    }
}

#[kernel(group = [32, 8])]
fn stencil(n: usize, a: &[f32], b: &mut [f32]) {
    let tile = group::shared::<[[f32; 34]; 10]>();
    let ([tx, ty], [x, y]) = (group::thread_xy(), grid::xy());
    let at = |x: usize, y: usize| a[y.min(n - 1) * n + x.min(n - 1)];
    tile[ty + 1][tx + 1] = at(x, y);
    if tx == 0 {
        tile[ty + 1][0] = at(x.saturating_sub(1), y);
        tile[ty + 1][33] = at(x + 32, y);
    }
    if ty == 0 {
        tile[0][tx + 1] = at(x, y.saturating_sub(1));
        tile[9][tx + 1] = at(x, y + 8);
    }
    group::barrier();
    if x < n && y < n {
        b[y * n + x] =
            tile[ty + 1][tx] + tile[ty + 1][tx + 2] + tile[ty][tx + 1] + tile[ty + 2][tx + 1];
    }
}

#[device]
fn pull(own: [f32; 4], other: [f32; 4], sum: [f32; 3]) -> [f32; 3] {
    let [x, y, z] = [0, 1, 2].map(|axis| other[axis] - own[axis]);
    let square = x * x + y * y + z * z + 0.01;
    let scale = other[3] / (square * square.sqrt());
    [sum[0] + x * scale, sum[1] + y * scale, sum[2] + z * scale]
}

#[kernel(group = 128)]
fn n_body(bodies: &[[f32; 4]], forces: &mut [f32]) {
    let (tile, thread) = (group::shared::<[[f32; 4]; 128]>(), group::thread());
    let (own, mut sum) = (bodies[grid::index()], [0.0; 3]);
    for start in (0..bodies.len()).step_by(128) {
        tile[thread] = bodies[start + thread];
        group::barrier();
        for &other in tile.iter() {
            sum = pull(own, other, sum);
        }
        group::barrier();
    }
    forces[3 * grid::index()..][..3].copy_from_slice(&sum);
}

#[kernel(group = 128)]
fn softmax(n: usize, x: &[f32], y: &mut [f32]) {
    let (x, y) = (&x[group::index() * n..][..n], &mut y[group::index() * n..][..n]);
    let own = || (group::thread()..n).step_by(128);
    let most = group::reduce(own().fold(f32::MIN, |most, i| most.max(x[i])), f32::max);
    let mut sum = 0.0;
    for i in own() {
        y[i] = (x[i] - most).exp();
        sum += y[i];
    }
    let sum = group::reduce(sum, |a, b| a + b);
    own().for_each(|i| y[i] /= sum);
}

#[kernel(group = 128)]
fn layer_norm(n: usize, x: &[f32], y: &mut [f32]) {
    let (start, mut sums, mut i) = (group::index() * n, (0.0, 0.0), group::thread());
    while i < n {
        sums = (sums.0 + x[start + i], sums.1 + x[start + i] * x[start + i]);
        i += 128;
    }
    let (shift, scale) = normalising(group::reduce(sums, |a, b| (a.0 + b.0, a.1 + b.1)), n);
    for i in (group::thread()..n).step_by(128) {
        y[start + i] = (x[start + i] - shift) * scale;
    }
}

#[device]
fn normalising((sum, squares): (f32, f32), n: usize) -> (f32, f32) {
    let mean = sum / n as f32;
    (mean, 1.0 / (squares / n as f32 - mean * mean + 1e-5).sqrt())
}

/// Times a loop and a launch that each fill `len` zeros, and compares what they leave.
fn race<T: Element + Copy + Default + Into<f64>>(
    device: &Device,
    (work, len): (&str, usize),
    peer: impl Fn(&mut [T]),
    ours: impl Fn(&mut Buffer<T>) -> Result<(), Error>,
) -> Result<(), Error> {
    let (mut host, mut buffer) = (vec![T::default(); len], device.zeros(len)?);
    let clear = |host: &mut Vec<T>| {
        host.fill(T::default());
        Ok(())
    };
    let peer = time(&mut host, clear, |host| {
        peer(host);
        Ok(())
    })?;
    let clear = |it: &mut Buffer<T>| it.fill(T::default()).and(device.sync());
    let ours = time(&mut buffer, clear, |it| ours(it).and(device.sync()))?;
    // Sums of floats differ in their order.
    let is_close = |(a, b): (T, T)| (a.into() - b.into()).abs() < 1e-4;
    assert!(buffer.to_vec()?.into_iter().zip(host).all(is_close), "{work}");
    report(work, peer, ours);
    Ok(())
}

fn integers(device: &Device) -> Result<(), Error> {
    let numbers = random(LEN);
    let (x, groups) = (&device.upload(&numbers)?, LEN / 256);
    let sum = |sums: &mut [u32]| {
        let rows = sums.par_iter_mut().zip(numbers.par_chunks(256));
        rows.for_each(|(sum, row)| *sum = row.iter().copied().fold(0, u32::wrapping_add));
    };
    race(device, ("groups: tree sum, 2^20", groups), sum, |y| {
        tree_sum(x, y).launch_groups(device, groups)
    })?;
    let scan = |sums: &mut [u32]| {
        sums.par_chunks_mut(256).zip(numbers.par_chunks(256)).for_each(|(sums, row)| {
            let mut total = 0u32;
            for (sum, &number) in sums.iter_mut().zip(row) {
                total = total.wrapping_add(number);
                *sum = total;
            }
        });
    };
    race(device, ("groups: Hillis-Steele scan, 2^20", LEN), scan, |y| {
        hillis_steele(x, y).launch_groups(device, groups)
    })?;
    race(device, ("groups: inclusive_scan, 2^20", LEN), scan, |y| {
        group_scan(x, y).launch_groups(device, groups)
    })?;
    let count = |counts: &mut [u32]| {
        let parts = numbers.par_chunks(LEN / 64).map(|part| {
            let mut bins = [0; 256];
            part.iter().for_each(|&number| bins[number as usize % 256] += 1);
            bins
        });
        for bins in parts.collect::<Vec<_>>() {
            counts.iter_mut().zip(bins).for_each(|(count, bin)| *count += bin);
        }
    };
    race(device, ("groups: histogram, 2^20", 256), count, |y| {
        histogram(x, y).launch_groups(device, 64)
    })
}

fn floats(device: &Device) -> Result<(), Error> {
    let a = Vec::from_iter(random(SIDE * SIDE).iter().map(|bits| (bits % 8) as f32));
    let (x, n, len) = (&device.upload(&a)?, SIDE, SIDE * SIDE);
    fn rows(out: &mut [f32], n: usize, fill: impl Fn(usize, &mut [f32]) + Sync) {
        out.par_chunks_mut(n).enumerate().for_each(|(y, row)| fill(y, row));
    }

    let turn = |y: usize, row: &mut [f32]| (0..n).for_each(|x| row[x] = a[x * n + y]);
    race(
        device,
        ("groups: tiled transpose, 1000^2", len),
        |b| rows(b, n, turn),
        |b| transpose(n, x, b).launch_groups(device, [n.div_ceil(16); 2]),
    )?;
    let at = |x: usize, y: usize| a[y.min(n - 1) * n + x.min(n - 1)];
    let blur = |y: usize, row: &mut [f32]| {
        for (x, out) in row.iter_mut().enumerate() {
            let across = at(x.saturating_sub(1), y) + at(x + 1, y);
            *out = across + at(x, y.saturating_sub(1)) + at(x, y + 1);
        }
    };
    race(
        device,
        ("groups: stencil with a halo, 1000^2", len),
        |b| rows(b, n, blur),
        |b| stencil(n, x, b).launch_groups(device, [n.div_ceil(32), n.div_ceil(8)]),
    )?;
    let soften = |y: usize, row: &mut [f32]| {
        let x = &a[y * n..][..n];
        let most = x.iter().copied().fold(f32::MIN, f32::max);
        row.iter_mut().zip(x).for_each(|(y, x)| *y = (x - most).exp());
        let sum: f32 = row.iter().sum();
        row.iter_mut().for_each(|y| *y /= sum);
    };
    race(
        device,
        ("groups: softmax of rows, 1000^2", len),
        |b| rows(b, n, soften),
        |b| softmax(n, x, b).launch_groups(device, n),
    )?;
    let normalise = |y: usize, row: &mut [f32]| {
        let x = &a[y * n..][..n];
        let (shift, scale) =
            normalising(x.iter().fold((0.0, 0.0), |s, x| (s.0 + x, s.1 + x * x)), n);
        row.iter_mut().zip(x).for_each(|(y, x)| *y = (x - shift) * scale);
    };
    race(
        device,
        ("groups: layer norm, 1000^2", len),
        |b| rows(b, n, normalise),
        |b| layer_norm(n, x, b).launch_groups(device, n),
    )?;

    let n = 384;
    let multiply = |y: usize, row: &mut [f32]| {
        for (left, right) in a[y * n..][..n].iter().zip(a.chunks(n)) {
            row.iter_mut().zip(right).for_each(|(sum, right)| *sum += left * right);
        }
    };
    race(
        device,
        ("groups: tiled product, 384^3", n * n),
        |c| rows(c, n, multiply),
        |c| product(n, x, x, c).launch_groups(device, [n / 16; 2]),
    )?;
    let bodies = &a.as_chunks::<4>().0[..2048];
    let x = &device.upload(bodies)?;
    let attract = |own: usize, force: &mut [f32]| {
        force.copy_from_slice(&bodies.iter().fold([0.0; 3], |sum, &it| pull(bodies[own], it, sum)));
    };
    race(
        device,
        ("groups: tiled n-body, 2,048", 3 * 2048),
        |f| rows(f, 3, attract),
        |f| n_body(x, f).launch_groups(device, 2048 / 128),
    )
}

pub fn run(device: &Device) -> Result<(), Error> {
    integers(device)?;
    floats(device)
}
