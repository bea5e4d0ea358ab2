//! Group kernels that have native code, like those of [`optimised`](crate::optimised).

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use kernel_runtime::prelude::*;

/// Adds each group's numbers by halves, in `len` words of group memory.
#[kernel(group = 100)]
pub fn sum_by_halves(numbers: &[u32], sums: &mut [u32], #[spec(default = 100)] len: usize) {
    let (partial, thread) = (group::shared_slice::<u32>(len), group::thread());
    partial[thread] = numbers.get(grid::index()).copied().unwrap_or(0);
    let mut half = 64;
    while half > 0 {
        group::barrier();
        if thread < half && thread + half < 100 {
            partial[thread] += partial[thread + half];
        }
        half /= 2;
    }
    if thread == 0 {
        sums[group::index()] = partial[0];
    }
}

/// Multiplies two `n` by `n` matrices, a tile at a time.
#[kernel(group = [8, 8])]
pub fn multiply(n: usize, left: &[f32], right: &[f32], out: &mut [f32]) {
    let tiles = group::shared::<[[[f32; 8]; 8]; 2]>();
    let ([tx, ty], [x, y], mut sum) = (group::thread_xy(), grid::xy(), 0.0);
    for at in (0..n).step_by(8) {
        tiles[0][ty][tx] = if y < n && at + tx < n { left[y * n + at + tx] } else { 0.0 };
        tiles[1][ty][tx] = if x < n && at + ty < n { right[(at + ty) * n + x] } else { 0.0 };
        group::barrier();
        for (left, right) in tiles[0][ty].iter().zip(&tiles[1]).take(n - at) {
            sum += left * right[tx];
        }
        group::barrier();
    }
    if x < n && y < n {
        out[y * n + x] = sum;
    }
}

/// Divides each row of `n` by its sum.
#[kernel(group = 24)]
pub fn normalise(n: usize, rows: &mut [f32]) {
    let row = &mut rows[group::index() * n..][..n];
    let own = || (group::thread()..n).step_by(24);
    let sum = group::reduce(own().fold(0.0, |sum, i| sum + row[i]), |a, b| a + b);
    own().for_each(|i| row[i] /= sum);
}

/// Gives each thread its group's position, and a digest of the positions of the threads before it.
#[kernel(group = [5, 3, 2])]
pub fn digest_positions(out: &mut [[usize; 4]]) {
    let ([x, y, z], [width, height, _]) = (grid::xyz(), grid::size_xyz());
    let (index, mut ring) = ((z * height + y) * width + x, [0; 70]);
    ring[index % 70] = index;
    // It composes maps `a * it + b`, and so does not commute.
    let then = |(a, b): (usize, usize), (c, d): (usize, usize)| (a * c % 1009, (b * c + d) % 1009);
    let (_, digest) = group::exclusive_scan((3, index % 1009), (1, 0), then);
    let [across, down, deep] = group::index_xyz();
    out[ring[(index + 70) % 70]] = [across, down, deep, digest];
}

/// Counts the numbers by their last four bits, and finds the greatest.
#[kernel(group = 32)]
pub fn count_in_groups(numbers: &[u32], counts: &[AtomicU32]) {
    let (bins, thread) = (group::shared::<[AtomicU32; 17]>(), group::thread());
    if thread <= 16 {
        bins[thread].store(0, Relaxed);
    }
    group::barrier();
    for &number in numbers.iter().skip(grid::index()).step_by(grid::size()) {
        bins[number as usize % 16].fetch_add(1, Relaxed);
        bins[16].fetch_max(number, Relaxed);
    }
    group::barrier();
    if thread < 16 {
        counts[thread].fetch_add(bins[thread].swap(0, Relaxed), Relaxed);
    } else if thread == 16 {
        counts[16].fetch_max(bins[16].load(Relaxed), Relaxed);
    }
}

/// Each thread panics in the step that it is given, if any. There is a barrier after every third.
#[kernel(group = [4, 4])]
pub fn stumble(steps: usize, fatal: &[usize]) {
    let [x, y] = grid::xy();
    let own = fatal[y * grid::size() + x];
    for step in 0..steps {
        if group::thread() < 2 {
            assert!(own != step, "in step {step}");
        } else {
            assert!(own != step, "in step {own}");
        }
        if step % 3 == 2 {
            group::barrier();
        }
    }
}

/// Reverses each group's numbers, prints them, and adds them with weights.
#[kernel(group = 4, reduce = sum)]
pub fn reverse_and_add(numbers: &[u32]) -> u32 {
    let (cells, thread) = (group::shared::<[u32; 4]>(), group::thread());
    cells[3 - thread] = numbers[grid::index()];
    print!("{thread}:");
    group::barrier();
    print!("{} ", cells[thread]);
    cells[thread] << thread
}

/// Gives each thread its neighbour's number, which only the machine can.
#[kernel(group = 64)]
pub fn swap_lanes(out: &mut [usize]) {
    out[grid::index()] = subgroup::shuffle_xor(grid::index(), 1) + subgroup::size();
}

/// Waits for the group before it, by a vote.
#[kernel(group = 32)]
pub fn follow_by_vote(done: &[AtomicU32]) {
    let own = group::index();
    while own > 0 && !group::any(done[own - 1].load(Acquire) != 0) {}
    done[own].store(1, Release);
}

/// The first thread waits for the last, for a count that it expects never to reach.
#[kernel(group = 64)]
pub fn follow_by_count(flag: &[AtomicU32]) {
    if group::thread() == 63 {
        flag[0].store(1, Release);
    } else if group::thread() == 0 {
        assert!((0..u64::MAX).any(|_| flag[0].load(Acquire) != 0));
    }
}

/// Notes whether a sum of 32 bits overflows, by conditions that each use the one before twice.
#[kernel(group = 64)]
#[allow(clippy::many_single_char_names, clippy::needless_bitwise_bool)]
pub fn carry_out(x: &[u32], y: &[u32], carries: &mut [u8]) {
    let (i, mut carry) = (grid::index(), false);
    for bit in 0..32 {
        loops::unroll();
        let (a, b) = ((x[i] >> bit) & 1 != 0, (y[i] >> bit) & 1 != 0);
        carry = (a & b) | (a & carry) | (b & carry);
    }
    if carry {
        carries[i] = 1;
    }
}
