//! The collectives of a subgroup: an aligned run of `size` lanes, which is never split between batches.

use super::mask::{CHUNK, LANES, Ones};
use super::registers::{Form, Register, Registers};

#[inline(never)]
pub fn shuffle(registers: &mut Registers, [value, lane]: [Register; 2], to: Register, size: usize) {
    if registers.cell(value).form == Form::Uniform {
        return registers.assign(to, value, false);
    }
    let (values, wanted) = (registers.lanes(value, 0), registers.lanes(lane, 1));
    // The result may take the place of the values, and the last subgroup may reach past the batch.
    let mut words = [0u32; LANES];
    // SAFETY: the register has every chunk.
    unsafe { words.as_mut_ptr().copy_from(values.lane(0), registers.chunks * CHUNK) };
    let home = registers.set_lanes::<[u32; CHUNK]>(to);
    for chunk in Ones(registers.running.chunks) {
        // SAFETY: likewise.
        let mut lanes = unsafe { wanted.chunk::<u32>(chunk).read() };
        for (own, lane) in (chunk * CHUNK..).zip(&mut lanes) {
            *lane = words[(own & !(size - 1) | *lane as usize & (size - 1)) % LANES];
        }
        // SAFETY: likewise.
        unsafe { home.add(chunk).write(lanes) };
    }
}

#[inline(never)]
pub fn ballot(registers: &mut Registers, flag: Register, to: Register, size: usize) {
    let truths = registers.flag(flag) & registers.running.mask;
    let home = registers.set_lanes::<[u64; CHUNK]>(to);
    for chunk in Ones(registers.running.chunks) {
        let first = chunk * CHUNK;
        let words = match size >= CHUNK {
            true => [truths.around(first, size); CHUNK],
            false => std::array::from_fn(|own| truths.around(first + own, size)),
        };
        // SAFETY: the home has every chunk.
        unsafe { home.add(chunk).write(words) };
    }
}

#[inline(never)]
pub fn match_any(registers: &mut Registers, value: Register, to: Register, size: usize) {
    let (mask, mut values) = (registers.running.mask, [0; LANES]);
    mask.lanes().for_each(|lane| values[lane] = registers.lane(value, lane));
    registers.set_each(to, |_, lane| {
        let subgroup = values[lane & !(size - 1)..][..size].iter().enumerate();
        let same =
            subgroup.fold(0, |same, (other, &it)| same | u64::from(it == values[lane]) << other);
        same & mask.around(lane, size)
    });
}
