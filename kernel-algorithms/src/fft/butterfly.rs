//! Transforms of a few points, in one thread's registers.

use kernel_runtime::prelude::*;

use super::complex::Complex;
use super::roots::root;

/// The radices that [`butterflies`] has for threads of so many `points`.
pub fn radices(points: usize, is_head: bool) -> &'static [usize] {
    match (points, is_head) {
        (16, _) => &[16, 15, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2],
        (_, true) => &[32, 16, 8, 4, 2],
        (_, false) => &[32],
    }
}

/// `ROOTS[n][k]` is `exp(-2 pi i k / n)`.
#[device]
const ROOTS: [[[f64; 2]; 16]; 17] = {
    let mut roots = [[[0.0; 2]; 16]; 17];
    let mut index = 16;
    while index < 17 * 16 {
        roots[index / 16][index % 16] = root(index as u64 % 16, index as u64 / 16);
        index += 1;
    }
    roots
};

/// Transforms the first `radix` points. If `IS_HEAD`, it does as many transforms as `P` points
/// hold, and their points are interleaved. A radix that has no butterfly changes nothing.
#[device]
pub fn butterflies<T: Float, const P: usize, const IS_HEAD: bool>(
    points: &mut [Complex<T>; P],
    radix: u32,
) {
    macro_rules! by_radix {
        ($is_offered:expr; $($radix:literal => $dft:ident),*) => {
            if $is_offered {$(
                if radix == $radix {
                    if IS_HEAD && P / $radix > 1 {
                        interleaved::<T, P, $radix>(points, $dft);
                    } else if let Some(first) = points.first_chunk_mut::<$radix>() {
                        *first = $dft(*first);
                    }
                }
            )*}
        };
    }
    by_radix!(P == 16 || IS_HEAD; 2 => two, 4 => four, 8 => eight, 16 => sixteen);
    by_radix!(P == 16; 3 => three, 5 => five, 7 => odd, 11 => odd, 13 => odd);
    by_radix!(P == 16; 6 => six, 9 => nine, 10 => ten, 12 => twelve, 15 => fifteen);
    by_radix!(P == 32; 32 => thirty_two);
}

/// As `array::from_fn`, but always written out, so that the array stays in registers.
#[device]
pub fn gather<T, const N: usize>(point: impl Fn(usize) -> T) -> [T; N] {
    core::array::from_fn(|k| {
        loops::unroll();
        point(k)
    })
}

#[device]
fn interleaved<T: Float, const P: usize, const R: usize>(
    points: &mut [Complex<T>; P],
    dft: impl Fn([Complex<T>; R]) -> [Complex<T>; R],
) {
    for first in 0..P / R {
        loops::unroll();
        let results = dft(gather(|k| points[first + k * (P / R)]));
        for k in 0..R {
            loops::unroll();
            points[first + k * (P / R)] = results[k];
        }
    }
}

#[device]
fn two<T: Float>([a, b]: [Complex<T>; 2]) -> [Complex<T>; 2] {
    [a + b, a - b]
}

#[device]
fn three<T: Float>([a, b, c]: [Complex<T>; 3]) -> [Complex<T>; 3] {
    let root = Complex::<T>::from_f64(ROOTS[3][1]);
    let (even, odd) = (a + (b + c).scale(root.re), (c - b).scale(root.im).times_minus_i());
    [a + (b + c), even + odd, even - odd]
}

#[device]
fn four<T: Float>([a, b, c, d]: [Complex<T>; 4]) -> [Complex<T>; 4] {
    let (even, odd) = ([a + c, a - c], [b + d, (b - d).times_minus_i()]);
    [even[0] + odd[0], even[1] + odd[1], even[0] - odd[0], even[1] - odd[1]]
}

#[device]
fn five<T: Float>([a, b, c, d, e]: [Complex<T>; 5]) -> [Complex<T>; 5] {
    let (u, v) = (Complex::<T>::from_f64(ROOTS[5][1]), Complex::<T>::from_f64(ROOTS[5][2]));
    let (outer, inner) = (b + e, c + d);
    let even =
        [a + outer.scale(u.re) + inner.scale(v.re), a + outer.scale(v.re) + inner.scale(u.re)];
    let (far, near) = ((e - b).times_minus_i(), (d - c).times_minus_i());
    let odd = [far.scale(u.im) + near.scale(v.im), far.scale(v.im) - near.scale(u.im)];
    [a + outer + inner, even[0] + odd[0], even[1] + odd[1], even[1] - odd[1], even[0] - odd[0]]
}

/// The definition, with the terms of `k` and `R - k` taken together.
#[device]
fn odd<T: Float, const R: usize>(x: [Complex<T>; R]) -> [Complex<T>; R] {
    let mut results = x;
    for k in 1..R / 2 + 1 {
        loops::unroll();
        let (mut cosines, mut sines) = (x[0], Complex::zero());
        for j in 1..R / 2 + 1 {
            loops::unroll();
            let root = Complex::<T>::from_f64(ROOTS[R][j * k % R]);
            let term = (x[R - j] - x[j]).scale(root.im);
            cosines = cosines + (x[j] + x[R - j]).scale(root.re);
            sines = if j == 1 { term } else { sines + term };
        }
        results[0] = results[0] + (x[k] + x[R - k]);
        results[k] = cosines + sines.times_minus_i();
        results[R - k] = cosines - sines.times_minus_i();
    }
    results
}

// The rest are transforms of columns and then of rows. Their indices are written out, because nested
// loops in every stage would take the kernel past the size at which the compiler stops unrolling.

/// Transforms each list of points.
#[device]
macro_rules! each {
    ($x:ident, $dft:ident: $([$($k:literal)*])*) => { $([$($x[$k]),*] = $dft([$($x[$k]),*]);)* };
}

/// Multiplies points by powers of the `n`th root of unity.
#[device]
macro_rules! rotate {
    ($x:ident, $n:literal: $($k:literal by $power:literal),*) => {$(
        $x[$k] = if 4 * $power == $n {
            $x[$k].times_minus_i()
        } else {
            $x[$k] * Complex::from_f64(const { root($power, $n) })
        };
    )*};
}

#[device]
macro_rules! pick {
    ($x:ident: $($k:literal)*) => { [$($x[$k]),*] };
}

// Cooley and Tukey's algorithm.

#[device]
fn eight<T: Float>(mut x: [Complex<T>; 8]) -> [Complex<T>; 8] {
    each!(x, two: [0 4] [1 5] [2 6] [3 7]);
    rotate!(x, 8: 5 by 1, 6 by 2, 7 by 3);
    each!(x, four: [0 1 2 3] [4 5 6 7]);
    pick!(x: 0 4 1 5 2 6 3 7)
}

#[device]
fn nine<T: Float>(mut x: [Complex<T>; 9]) -> [Complex<T>; 9] {
    each!(x, three: [0 3 6] [1 4 7] [2 5 8]);
    rotate!(x, 9: 4 by 1, 5 by 2, 7 by 2, 8 by 4);
    each!(x, three: [0 1 2] [3 4 5] [6 7 8]);
    pick!(x: 0 3 6 1 4 7 2 5 8)
}

#[device]
fn sixteen<T: Float>(mut x: [Complex<T>; 16]) -> [Complex<T>; 16] {
    each!(x, four: [0 4 8 12] [1 5 9 13] [2 6 10 14] [3 7 11 15]);
    rotate!(x, 16: 5 by 1, 6 by 2, 7 by 3, 9 by 2, 10 by 4, 11 by 6, 13 by 3, 14 by 6, 15 by 9);
    each!(x, four: [0 1 2 3] [4 5 6 7] [8 9 10 11] [12 13 14 15]);
    pick!(x: 0 4 8 12 1 5 9 13 2 6 10 14 3 7 11 15)
}

#[device]
fn thirty_two<T: Float>(mut x: [Complex<T>; 32]) -> [Complex<T>; 32] {
    each!(x, four:
        [0 8 16 24] [1 9 17 25] [2 10 18 26] [3 11 19 27]
        [4 12 20 28] [5 13 21 29] [6 14 22 30] [7 15 23 31]
    );
    rotate!(x, 32:
        9 by 1, 10 by 2, 11 by 3, 12 by 4, 13 by 5, 14 by 6, 15 by 7, 17 by 2, 18 by 4, 19 by 6, 20 by 8,
        21 by 10, 22 by 12, 23 by 14, 25 by 3, 26 by 6, 27 by 9, 28 by 12, 29 by 15, 30 by 18, 31 by 21
    );
    each!(x, eight:
        [0 1 2 3 4 5 6 7] [8 9 10 11 12 13 14 15]
        [16 17 18 19 20 21 22 23] [24 25 26 27 28 29 30 31]
    );
    pick!(x: 0 8 16 24 1 9 17 25 2 10 18 26 3 11 19 27 4 12 20 28 5 13 21 29 6 14 22 30 7 15 23 31)
}

// Good and Thomas's algorithm, which needs no twiddles where the two factors are coprime.

#[device]
fn six<T: Float>(mut x: [Complex<T>; 6]) -> [Complex<T>; 6] {
    each!(x, two: [0 3] [2 5] [4 1]);
    each!(x, three: [0 2 4] [3 5 1]);
    pick!(x: 0 5 4 3 2 1)
}

#[device]
fn ten<T: Float>(mut x: [Complex<T>; 10]) -> [Complex<T>; 10] {
    each!(x, two: [0 5] [2 7] [4 9] [6 1] [8 3]);
    each!(x, five: [0 2 4 6 8] [5 7 9 1 3]);
    pick!(x: 0 7 4 1 8 5 2 9 6 3)
}

#[device]
fn twelve<T: Float>(mut x: [Complex<T>; 12]) -> [Complex<T>; 12] {
    each!(x, four: [0 3 6 9] [4 7 10 1] [8 11 2 5]);
    each!(x, three: [0 4 8] [3 7 11] [6 10 2] [9 1 5]);
    pick!(x: 0 7 2 9 4 11 6 1 8 3 10 5)
}

#[device]
fn fifteen<T: Float>(mut x: [Complex<T>; 15]) -> [Complex<T>; 15] {
    each!(x, three: [0 5 10] [3 8 13] [6 11 1] [9 14 4] [12 2 7]);
    each!(x, five: [0 3 6 9 12] [5 8 11 14 2] [10 13 1 4 7]);
    pick!(x: 0 8 1 9 2 10 3 11 4 12 5 13 6 14 7)
}
