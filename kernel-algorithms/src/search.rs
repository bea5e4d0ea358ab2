//! Binary search, in kernels.

use kernel_runtime::prelude::*;

/// The first of `start..end` from which on `holds` is true, or else `end`.
#[device]
pub fn first_where(mut start: u32, mut end: u32, holds: impl Fn(u32) -> bool) -> u32 {
    while start < end {
        let middle = start + (end - start) / 2;
        if holds(middle) { end = middle } else { start = middle + 1 }
    }
    start
}
