//! Division of 128-bit integers.

use kernel_runtime::Device;
use kernel_runtime::prelude::*;

use super::table::table;
use crate::oracle::Random;

#[device]
fn join(high: u64, low: u64) -> u128 {
    (high as u128) << 64 | low as u128
}

#[device]
fn top(x: u128) -> u64 {
    (x >> 64) as u64
}

/// A number of any length, whose 32-bit digits are often those at which an estimate is most wrong.
fn number(random: &mut Random) -> u128 {
    let digits = [(); 4].map(|()| {
        let bits = random.bits();
        let edges = [0, 1, 0x7fff_ffff, 0x8000_0000, 0x8000_0001, u32::MAX - 1, u32::MAX];
        edges.get(bits as usize % 14).copied().unwrap_or((bits >> 32) as u32)
    });
    let whole = digits.into_iter().fold(0, |whole, digit| whole << 32 | u128::from(digit));
    whole >> (random.bits() % 128 * (random.bits() % 4).min(1))
}

/// Each pair of edges, then random pairs, half of them with a dividend that is next to a multiple.
fn operands(device: &Device) -> Vec<[u64; 4]> {
    let powers = [0, 1, 31, 32, 33, 63, 64, 65, 95, 96, 126, 127].map(|power| 1u128 << power);
    let edges = powers.map(|power| [power - 1, power, power + 1, power.wrapping_neg()]).concat();
    let mut pairs = Vec::from_iter(edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))));
    let random = &mut Random(13);
    for _ in 0..if device.capabilities().gpu { 1 << 19 } else { 1 << 12 } {
        let (a, b) = (number(random), number(random).max(1));
        let near = (a - a % b).wrapping_add(u128::from(random.bits() % 3)).wrapping_sub(1);
        pairs.extend([(a, b), (near, b)]);
    }
    pairs.retain(|&(_, b)| b != 0);
    pairs.into_iter().map(|(a, b)| [top(a), a as u64, top(b), b as u64]).collect()
}

#[test]
fn unsigned_division() {
    table!(operands, |a, b, c, d: u64| -> u64 [
        (join(a, b) / join(c, d)) as u64,
        top(join(a, b) / join(c, d)),
        (join(a, b) % join(c, d)) as u64,
        top(join(a, b) % join(c, d)),
        (a as u128 * b as u128 % d.max(1) as u128) as u64,
    ]);
}

#[test]
fn signed_division() {
    table!(operands, |a, b, c, d: u64| -> u64 [
        (join(a, b) as i128).wrapping_div(join(c, d) as i128) as u64,
        top((join(a, b) as i128).wrapping_div(join(c, d) as i128) as u128),
        (join(a, b) as i128).wrapping_rem(join(c, d) as i128) as u64,
        top((join(a, b) as i128).wrapping_rem(join(c, d) as i128) as u128),
    ]);
}

#[test]
fn division_by_constants() {
    table!(operands, |a, b, c, d: u64| -> u64 [
        (join(a, b) / 10) as u64,
        top(join(a, b) / 10),
        (join(a, b) % 0xffff_ffff_0000_0001) as u64,
        (join(c, d) / (1 << 64)) as u64,
        (join(c, d) % 10u128.pow(30)) as u64,
        (join(c, d) as i128 / -7) as u64,
        const { (u128::MAX / 10u128.pow(25) + u128::MAX % 1_000_003) as u64 },
    ]);
}
