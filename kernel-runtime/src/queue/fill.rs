//! Repeats a pattern of any size at any address, with the word fills and copies that drivers have.

use super::staging::Staging;
use crate::base::Error;
use crate::driver::{Driver, Span};

/// About how many bytes of a long pattern the host writes, before the device multiplies them.
const SEED_SIZE: usize = 16 << 10;

/// Queues commands that fill `to`, whose length is a multiple of the pattern's.
///
/// # Safety
///
/// `to` is live memory of `driver`, which made `staging`.
pub(super) unsafe fn fill(
    driver: &mut dyn Driver,
    staging: &mut Staging,
    to: Span,
    pattern: &[u8],
) -> Result<(), Error> {
    if to.len == 0 {
        return Ok(());
    }
    let at = |offset: u64| pattern[offset as usize % pattern.len()];
    let word_at = |offset: u64| [0, 1, 2, 3].map(|i| at(offset + i));

    if (0..pattern.len() as u64).all(|i| at(i) == at(i + 4)) {
        let head = (to.address.wrapping_neg() % 4).min(to.len);
        let body = (to.len - head) / 4 * 4;
        let tail = to.len - head - body;
        let word = word_at(head);
        // SAFETY: all three are parts of `to`, and the body's ends are multiples of 4.
        unsafe {
            staging.write(driver, &word_at(0)[..head as usize], to)?;
            if body > 0 {
                driver.fill(to.part(head, body), u32::from_le_bytes(word))?;
            }
            return staging.write(driver, &word[..tail as usize], to.part(head + body, tail));
        }
    }

    let seed = seed(pattern, to.len as usize);
    // SAFETY: the caller vouches for `to`.
    unsafe { staging.write(driver, &seed, to)? };
    for (start, len) in doublings(seed.len() as u64, to.len) {
        // SAFETY: both are parts of `to`, and the first ends no later than the second starts.
        unsafe { driver.copy(to.part(0, len), to.part(start, len))? };
    }
    Ok(())
}

/// The first of `len` bytes that repeat a pattern.
pub(crate) fn seed(pattern: &[u8], len: usize) -> Vec<u8> {
    // A multiple of 16 keeps the two sides of each copy aligned alike, which is the fast case.
    let repeats = SEED_SIZE.div_ceil(pattern.len()).next_multiple_of(16);
    pattern.repeat(repeats.min(len / pattern.len()))
}

/// Where each copy of the first bytes goes, and how many it takes, to spread a seed over `len` bytes.
pub(crate) fn doublings(seed: u64, len: u64) -> impl Iterator<Item = (u64, u64)> {
    let starts = std::iter::successors(Some(seed), |filled| filled.checked_mul(2));
    starts.take_while(move |&start| start < len).map(move |start| (start, start.min(len - start)))
}
