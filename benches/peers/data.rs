//! Random inputs, and the check of results.

use std::fmt::Debug;

use crate::Result;

/// `len` values, each made from 64 seeded random bits.
pub fn random<T>(seed: u64, len: usize, from_bits: impl Fn(u64) -> T) -> Vec<T> {
    let bits = |index: u64| {
        let state = (seed << 40 | index).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed ^ mixed >> 31
    };
    (0..len as u64).map(|index| from_bits(bits(index))).collect()
}

/// Random numbers from -1 to 1.
pub fn random_floats(seed: u64, len: usize) -> Vec<f32> {
    random(seed, len, |bits| bits as i32 as f32 / -(i32::MIN as f32))
}

/// Fails at the first element on which `agree` is false.
pub fn check<T: Copy + Debug>(
    entrant: &str,
    actual: &[T],
    expected: &[T],
    agree: impl Fn(T, T) -> bool,
) -> Result {
    assert_eq!(actual.len(), expected.len());
    match actual.iter().zip(expected).position(|(&actual, &expected)| !agree(actual, expected)) {
        Some(i) => {
            Err(format!("{entrant}: [{i}] is {:?}, not {:?}", actual[i], expected[i]).into())
        }
        None => Ok(()),
    }
}
