//! A bitonic network over the registers of a team of lanes. It takes far fewer instructions than merging, but is not stable.

use kernel_runtime::prelude::*;

/// Sorts the keys of each `team` neighbouring lanes, a power of two. Each lane ends with `N` neighbours.
#[device]
pub fn sort_in_teams<K: Copy + Ord, const N: usize>(keys: &mut [K; N], team: u32) {
    for level in 0..N.ilog2() {
        loops::unroll();
        order_own(keys, (2 << level) - 1);
        finish_own(keys, level);
    }
    let mut half = 1;
    while half < team {
        let mirrored = core::array::from_fn(|index| keys[N - 1 - index]);
        order_lanes(keys, mirrored, 2 * half - 1, half);
        let mut step = half / 2;
        while step > 0 {
            order_lanes(keys, *keys, step, step);
            step /= 2;
        }
        finish_own(keys, N.ilog2());
        half *= 2;
    }
}

/// Sorts each bitonic run of `1 << bits` keys.
#[device]
fn finish_own<K: Copy + Ord, const N: usize>(keys: &mut [K; N], bits: u32) {
    for step in 0..bits {
        loops::unroll();
        order_own(keys, 1 << (bits - 1 - step));
    }
}

/// Orders each two keys whose positions differ by the bits of `flip`.
#[device]
fn order_own<K: Copy + Ord, const N: usize>(keys: &mut [K; N], flip: usize) {
    for at in 0..N {
        loops::unroll();
        let (a, b) = (keys[at], keys[at ^ flip]);
        if at < at ^ flip {
            (keys[at], keys[at ^ flip]) = (a.min(b), a.max(b));
        }
    }
}

/// The same between lanes, each of which compares its keys with those that the other has `offered`. The
/// one with the bit `upper` keeps the greater.
#[device]
fn order_lanes<K: Copy + Ord, const N: usize>(
    keys: &mut [K; N],
    offered: [K; N],
    flip: u32,
    upper: u32,
) {
    let is_upper = subgroup::lane() as u32 & upper != 0;
    for (key, offered) in keys.iter_mut().zip(offered) {
        loops::unroll();
        let other = subgroup::shuffle_xor(offered, flip as usize);
        *key = if (other < *key) != is_upper { other } else { *key };
    }
}
