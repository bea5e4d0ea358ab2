//! The collectives of a subgroup: an aligned run of `size` lanes, which is never split between batches.

use super::mask::{CHUNK, Mask};
use super::registers::{Register, Registers};

pub fn shuffle(
    registers: &mut Registers,
    [value, lane]: [Register; 2],
    to: Register,
    size: usize,
    mask: &Mask,
) {
    for (chunk, _) in mask.chunks() {
        let wanted = registers.chunk::<u32>(lane, chunk);
        *registers.chunk_mut(to, chunk) = std::array::from_fn(|own| {
            let from = (chunk * CHUNK + own) & !(size - 1) | wanted[own] as usize & (size - 1);
            registers.chunk::<u32>(value, from / CHUNK)[from % CHUNK]
        });
    }
}

pub fn ballot(
    registers: &mut Registers,
    condition: Register,
    to: Register,
    size: usize,
    mask: &Mask,
) {
    let mut truths = *mask;
    truths.retain(|chunk| registers.truths(condition, chunk));
    for (chunk, _) in mask.chunks() {
        *registers.chunk_mut(to, chunk) =
            std::array::from_fn(|own| truths.around(chunk * CHUNK + own, size));
    }
}

pub fn match_any(
    registers: &mut Registers,
    value: Register,
    to: Register,
    size: usize,
    mask: &Mask,
) {
    // The result may take the place of the values.
    let lanes = Vec::from_iter(mask.lanes().map(|lane| (lane, registers.lane(value, lane))));
    for subgroup in lanes.chunk_by(|a, b| a.0 / size == b.0 / size) {
        for &(lane, own) in subgroup {
            let same = subgroup.iter().filter(|other| other.1 == own);
            registers.set_lane(to, lane, same.map(|other| 1 << (other.0 % size)).sum());
        }
    }
}
