//! Checks results on the device, since they are too large to fetch for each entrant.

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSlice, Element};

use crate::Result;

/// Changes with any word, and with the order of any two.
pub fn fingerprint<T: Element>(values: &impl AsSlice<T>) -> Result<u64> {
    let words = values.as_slice().cast().ok_or("the elements are not whole words")?;
    Ok(hash_words(&words).launch(words.device(), words.len())?)
}

#[kernel(reduce = sum)]
fn hash_words(words: &[u32]) -> u64 {
    let state = ((grid::index() as u64) << 32 | words[grid::index()] as u64).wrapping_add(1);
    let state = state.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed ^ mixed >> 31
}

pub fn agree(entrant: &Device, found: u64, expected: u64) -> Result {
    if found == expected {
        Ok(())
    } else {
        Err(format!("{entrant} disagrees with the baseline").into())
    }
}

pub fn within(entrant: impl std::fmt::Display, error: f64, tolerance: f64) -> Result {
    if error <= tolerance { Ok(()) } else { Err(format!("{entrant} is off by {error:e}").into()) }
}

/// The relative error of `found`, which is infinite if that is NaN.
#[device]
pub fn error(found: f32, exact: f64) -> f64 {
    (found as f64 / exact - 1.0).abs().min(f64::INFINITY)
}

#[kernel(reduce = sum)]
pub fn exact_sum(x: &[f32]) -> f64 {
    x[grid::index()] as f64
}

/// Each thread checks that a sum is the one before it plus its element.
#[kernel(reduce = max)]
pub fn scan_error(x: &[f32], sums: &[f32]) -> f64 {
    let i = grid::index();
    let before = if i == 0 { 0.0 } else { sums[i - 1] as f64 };
    error(sums[i] + 1.0, before + x[i] as f64 + 1.0)
}

/// Each thread checks a row.
#[kernel(reduce = max)]
pub fn softmax_error(width: usize, x: &[f32], y: &[f32]) -> f64 {
    let [x, y] = [x, y].map(|all| &all[grid::index() * width..][..width]);
    let sum: f64 = x.iter().map(|&x| (x as f64).exp()).sum();
    x.iter().zip(y).map(|(&x, &y)| error(y, (x as f64).exp() / sum)).fold(0.0, f64::max)
}
