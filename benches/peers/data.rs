//! Random inputs, and the check of results.

use std::fmt::Debug;
use std::ops::Range;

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

/// Random numbers from `low` to `high`.
pub fn random_between(seed: u64, len: usize, low: f32, high: f32) -> Vec<f32> {
    random(seed, len, |bits| low + (high - low) * (bits as u32 as f32 / u32::MAX as f32))
}

/// Random indices of `count` things.
pub fn random_indices(seed: u64, len: usize, count: usize) -> Vec<u32> {
    random(seed, len, |bits| (((bits >> 32) * count as u64) >> 32) as u32)
}

/// A graph, or the pattern of a sparse matrix, in compressed rows: where each node's edges start and
/// the last one's end, and where each edge leads, which is at most `reach` nodes away.
pub fn random_graph(
    seed: u64,
    nodes: usize,
    degrees: Range<usize>,
    reach: usize,
) -> (Vec<u32>, Vec<u32>) {
    let mut starts = vec![0];
    for extra in random_indices(seed, nodes, degrees.len()) {
        starts.push(starts[starts.len() - 1] + degrees.start as u32 + extra);
    }
    let window = (2 * reach).min(nodes);
    let mut targets = random_indices(seed + 1, starts[nodes] as usize, window);
    for (node, ends) in starts.windows(2).enumerate() {
        let first = node.saturating_sub(reach).min(nodes - window) as u32;
        targets[ends[0] as usize..ends[1] as usize].iter_mut().for_each(|target| *target += first);
    }
    (starts, targets)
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
