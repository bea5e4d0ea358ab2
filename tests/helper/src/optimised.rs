//! Kernels that have native code, since this crate is optimised in every profile.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicI32, AtomicU32, AtomicU64};

use kernel_runtime::f16;
use kernel_runtime::prelude::*;

pub use self::code::{RESULTS, operations};

#[device]
#[allow(clippy::cast_lossless, clippy::cast_possible_truncation, clippy::cast_possible_wrap)]
#[allow(clippy::cast_precision_loss, clippy::cast_sign_loss, clippy::float_cmp)]
mod code {
    use kernel_runtime::f16;

    /// How many [`operations`] gives.
    pub const RESULTS: usize = 9;

    const PRIMES: [u16; 5] = [2, 3, 5, 7, 65521];

    fn mix<const N: usize>(parts: [u64; N]) -> u64 {
        parts
            .iter()
            .fold(0, |all, part| (all ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23))
    }

    macro_rules! integers {
        ($int:ident, $a:expr, $b:expr) => {{
            let (a, b) = ($a as $int, $b as $int);
            let (quotient, rest) = (a.checked_div(b).unwrap_or(1), a.checked_rem(b).unwrap_or(1));
            let shifts = a.wrapping_shl(b as u32) ^ a.wrapping_shr(b as u32);
            let counts = a.count_ones() << 16 | a.leading_zeros() << 8 | a.trailing_zeros();
            let tests = [a < b, a <= b, a == b, a.checked_mul(b).is_some()];
            let words = [
                quotient,
                rest,
                shifts,
                a.wrapping_sub(b).wrapping_neg(),
                a.min(b),
                a.max(b),
                !a.reverse_bits(),
            ];
            let floats = [u64::from((a as f32).to_bits()), (a as f64).to_bits()];
            let whole =
                [f32::from_bits($a as u32) as $int as u64, f64::from_bits($a) as $int as u64];
            mix([
                mix(words.map(|it| it as u64)),
                mix(tests.map(u64::from)),
                mix(floats),
                mix(whole),
                counts.into(),
            ])
        }};
    }

    macro_rules! floats {
        ($a:expr, $b:expr) => {{
            let (a, b) = ($a, $b);
            let rounded =
                [a.floor(), a.ceil(), a.trunc(), a.round_ties_even(), (a as f32).into(), -a.abs()];
            let others =
                [a / b, a.sqrt(), a.mul_add(b, a), a * b - a, a.min(b) + 0.0, a.max(b) + 0.0];
            let bits = |it| Some(f64::from(it)).filter(|it| !it.is_nan()).map_or(0, f64::to_bits);
            mix([
                mix(rounded.map(bits)),
                mix(others.map(bits)),
                mix([a < b, a <= b, a != b].map(u64::from)),
            ])
        }};
    }

    #[inline(never)]
    fn look_up(a: u64) -> u64 {
        PRIMES[(a % 5) as usize].into()
    }

    /// Digests of each kind of operation on two words.
    #[must_use]
    pub fn operations(a: u64, b: u64) -> [u64; RESULTS] {
        let half = f16::from_f32(f16::from_bits(a as u16 & 0xbfff).to_f32() * 1.7);
        [
            integers!(i8, a, b),
            integers!(u16, a, b),
            integers!(i32, a, b),
            integers!(u32, a, b),
            integers!(i64, a, b),
            integers!(u64, a, b),
            floats!(f32::from_bits(a as u32), f32::from_bits(b as u32)),
            floats!(f64::from_bits(a), f64::from_bits(b)),
            mix([look_up(a), look_up(b), half.to_bits().into()]),
        ]
    }
}

/// Gives the thread at `[x, y]` the [`operations`] of those two words.
#[kernel]
pub fn operate(words: &[u64], out: &mut [[u64; RESULTS]]) {
    let [x, y] = grid::xy();
    out[y * words.len() + x] = operations(words[x], words[y]);
}

/// Counts the steps from each number to 1, and never ends for 0.
#[kernel]
pub fn hailstones(numbers: &[u64], steps: &mut [u32]) {
    let [x, y, z] = grid::xyz();
    let [width, height, _] = grid::size_xyz();
    let i = (z * height + y) * width + x;
    let (mut number, mut count) = (numbers[i], 0u32);
    while number != 1 {
        number = if number % 2 == 0 { number / 2 } else { 3 * number + 1 };
        count = count.wrapping_add(1);
    }
    steps[i] = count;
}

/// Gathers facts about some numbers.
#[kernel]
pub fn tally(
    numbers: &[i32],
    least: &[AtomicI32],
    words: &[AtomicU32],
    wide: &[AtomicU64],
    floats: &[AtomicF32],
    halves: &[AtomicF16],
) {
    let number = numbers[grid::index()];
    least[0].fetch_min(number, Relaxed);
    words[0].fetch_xor(number.cast_unsigned(), Relaxed);
    if words[1].compare_exchange(0, 1, Relaxed, Relaxed).is_ok() {
        words[2].fetch_add(words[3].swap(5, Relaxed), Relaxed);
        halves[1].fetch_add(f16::from_f32(1.5), Relaxed);
    }
    wide[0].fetch_add(number.unsigned_abs().into(), Relaxed);
    floats[0].fetch_add(0.5, Relaxed);
}

/// Adds and counts the numbers of a grid.
#[kernel(reduce = sum)]
pub fn add_up(numbers: &[f32]) -> (f32, u64) {
    let ([x, y], [width, _]) = (grid::xy(), grid::size_xy());
    (numbers[y * width + x], 1)
}

/// Always panics, so that most of its native code is unreachable.
#[kernel]
pub fn unfinished() {
    todo!()
}
