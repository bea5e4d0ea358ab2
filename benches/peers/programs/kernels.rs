//! Six kernels as a user would first write them.
//!
//! Each is a function of what it indexes, so that one source runs on slices, with their checks, on
//! [`Unchecked`](code::Unchecked) ones, and on the host.

use kernel_runtime::prelude::*;

use code::{Unchecked, UncheckedMut};

#[device]
pub mod code {
    use core::ops::{Index, IndexMut};

    /// A slice that is indexed without a check.
    pub struct Unchecked<'a, T>(pub &'a [T]);
    pub struct UncheckedMut<'a, T>(pub &'a mut [T]);

    impl<T> Index<usize> for Unchecked<'_, T> {
        type Output = T;

        fn index(&self, index: usize) -> &T {
            // SAFETY: the same launch has just passed with its checks.
            unsafe { self.0.get_unchecked(index) }
        }
    }

    impl<T> Index<usize> for UncheckedMut<'_, T> {
        type Output = T;

        fn index(&self, index: usize) -> &T {
            // SAFETY: as above.
            unsafe { self.0.get_unchecked(index) }
        }
    }

    impl<T> IndexMut<usize> for UncheckedMut<'_, T> {
        fn index_mut(&mut self, index: usize) -> &mut T {
            // SAFETY: as above.
            unsafe { self.0.get_unchecked_mut(index) }
        }
    }

    pub fn stencil<In, Out>([x, y]: [usize; 2], [width, height]: [usize; 2], u: &In, next: &mut Out)
    where
        In: Index<usize, Output = f32> + ?Sized,
        Out: IndexMut<usize, Output = f32> + ?Sized,
    {
        let i = y * width + x;
        if x == 0 || y == 0 || x == width - 1 || y == height - 1 {
            next[i] = u[i];
        } else {
            next[i] = 0.2 * (u[i] + u[i - 1] + u[i + 1] + u[i - width] + u[i + width]);
        }
    }

    pub fn nbody<In>(i: usize, count: usize, bodies: &In) -> [f32; 4]
    where
        In: Index<usize, Output = [f32; 4]> + ?Sized,
    {
        let (own, mut pull) = (bodies[i], [0.0; 4]);
        for j in 0..count {
            let other = bodies[j];
            let (dx, dy, dz) = (other[0] - own[0], other[1] - own[1], other[2] - own[2]);
            let inverse = 1.0 / (dx * dx + dy * dy + dz * dz + 0.01).sqrt();
            let strength = other[3] * inverse * inverse * inverse;
            pull = [pull[0] + dx * strength, pull[1] + dy * strength, pull[2] + dz * strength, 0.0];
        }
        pull
    }

    pub fn mandelbrot([column, row]: [usize; 2], side: usize, limit: u32) -> u32 {
        let scale = 2.5 / side as f32;
        let (cx, cy) = (column as f32 * scale - 2.0, row as f32 * scale - 1.25);
        let (mut x, mut y, mut count) = (0.0f32, 0.0f32, 0);
        while count < limit && x * x + y * y <= 4.0 {
            (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
            count += 1;
        }
        count
    }

    pub const ROUND_CONSTANTS: [u32; 64] = [
        0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4,
        0xab1c5ed5, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe,
        0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f,
        0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7,
        0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc,
        0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b,
        0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116,
        0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
        0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
        0xc67178f2,
    ];
    pub const INITIAL_STATE: [u32; 8] = [
        0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab,
        0x5be0cd19,
    ];

    /// The state after message `i`, which is padded already and has `blocks` blocks.
    pub fn sha256<In>(i: usize, blocks: usize, words: &In) -> [u32; 8]
    where
        In: Index<usize, Output = u32> + ?Sized,
    {
        let mut state = INITIAL_STATE;
        for block in 0..blocks {
            let mut w = [0u32; 64];
            for t in 0..16 {
                w[t] = words[(i * blocks + block) * 16 + t];
            }
            for t in 16..64 {
                let s0 = w[t - 15].rotate_right(7) ^ w[t - 15].rotate_right(18) ^ w[t - 15] >> 3;
                let s1 = w[t - 2].rotate_right(17) ^ w[t - 2].rotate_right(19) ^ w[t - 2] >> 10;
                w[t] = w[t - 16].wrapping_add(s0).wrapping_add(w[t - 7]).wrapping_add(s1);
            }
            let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = state;
            for t in 0..64 {
                let s1 = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
                let t1 = h.wrapping_add(s1).wrapping_add((e & f) ^ (!e & g));
                let t1 = t1.wrapping_add(ROUND_CONSTANTS[t]).wrapping_add(w[t]);
                let s0 = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
                let t2 = s0.wrapping_add((a & b) ^ (a & c) ^ (b & c));
                (h, g, f, e, d, c, b, a) =
                    (g, f, e, d.wrapping_add(t1), c, b, a, t1.wrapping_add(t2));
            }
            for (word, new) in state.iter_mut().zip([a, b, c, d, e, f, g, h]) {
                *word = word.wrapping_add(new);
            }
        }
        state
    }

    pub fn matmul<In>([column, row]: [usize; 2], n: usize, a: &In, b: &In) -> f32
    where
        In: Index<usize, Output = f32> + ?Sized,
    {
        let mut sum = 0.0;
        for k in 0..n {
            sum += a[row * n + k] * b[k * n + column];
        }
        sum
    }

    pub fn spmv<Indices, In>(
        row: usize,
        starts: &Indices,
        columns: &Indices,
        values: &In,
        x: &In,
    ) -> f32
    where
        Indices: Index<usize, Output = u32> + ?Sized,
        In: Index<usize, Output = f32> + ?Sized,
    {
        let mut sum = 0.0;
        for j in starts[row] as usize..starts[row + 1] as usize {
            sum += values[j] * x[columns[j] as usize];
        }
        sum
    }
}

#[kernel]
pub fn stencil(size: [usize; 2], u: &[f32], next: &mut [f32]) {
    code::stencil(grid::xy(), size, u, next);
}

#[kernel]
pub fn stencil_unchecked(size: [usize; 2], u: &[f32], next: &mut [f32]) {
    code::stencil(grid::xy(), size, &Unchecked(u), &mut UncheckedMut(next));
}

#[kernel]
pub fn nbody(count: usize, bodies: &[[f32; 4]], pulls: &mut [[f32; 4]]) {
    let i = grid::index();
    pulls[i] = code::nbody(i, count, bodies);
}

#[kernel]
pub fn nbody_unchecked(count: usize, bodies: &[[f32; 4]], pulls: &mut [[f32; 4]]) {
    let i = grid::index();
    UncheckedMut(pulls)[i] = code::nbody(i, count, &Unchecked(bodies));
}

#[kernel]
pub fn mandelbrot(side: usize, limit: u32, counts: &mut [u32]) {
    let [column, row] = grid::xy();
    counts[row * side + column] = code::mandelbrot([column, row], side, limit);
}

#[kernel]
pub fn mandelbrot_unchecked(side: usize, limit: u32, counts: &mut [u32]) {
    let [column, row] = grid::xy();
    UncheckedMut(counts)[row * side + column] = code::mandelbrot([column, row], side, limit);
}

#[kernel]
pub fn sha256(blocks: usize, words: &[u32], digests: &mut [[u32; 8]]) {
    let i = grid::index();
    digests[i] = code::sha256(i, blocks, words);
}

#[kernel]
pub fn sha256_unchecked(blocks: usize, words: &[u32], digests: &mut [[u32; 8]]) {
    let i = grid::index();
    UncheckedMut(digests)[i] = code::sha256(i, blocks, &Unchecked(words));
}

#[kernel]
pub fn matmul(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    let [column, row] = grid::xy();
    c[row * n + column] = code::matmul([column, row], n, a, b);
}

#[kernel]
pub fn matmul_unchecked(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    let [column, row] = grid::xy();
    UncheckedMut(c)[row * n + column] =
        code::matmul([column, row], n, &Unchecked(a), &Unchecked(b));
}

#[kernel]
pub fn spmv(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &mut [f32]) {
    let row = grid::index();
    y[row] = code::spmv(row, starts, columns, values, x);
}

#[kernel]
pub fn spmv_unchecked(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &mut [f32]) {
    let (row, starts, columns) = (grid::index(), Unchecked(starts), Unchecked(columns));
    UncheckedMut(y)[row] = code::spmv(row, &starts, &columns, &Unchecked(values), &Unchecked(x));
}
