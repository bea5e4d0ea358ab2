//! Stores for a whole batch. Of the lanes that write one address, the last wins.

use super::mask::{CHUNK, CHUNKS, Ones};
use super::memory::{Access, Region, Scalar, Size, each_block, sized};
use super::registers::{Form, Lanes, Register, Registers, Word};

#[inline(always)]
pub fn store(access: &Access, region: &Region, registers: &mut Registers, from: Register) {
    sized!(access.size, store_as(access, region, registers, from))
}

#[inline(never)]
fn store_as<S: Scalar>(
    access: &Access,
    region: &Region,
    registers: &mut Registers,
    from: Register,
) {
    region.assert_writable();
    let Some(pattern) = access.pattern::<S>(region, registers) else {
        return scatter::<S>(access, region, registers, from);
    };
    if pattern.offsets.is_uniform() {
        let word = S::Word::of(registers.lane(from, registers.running.last as usize));
        // SAFETY: a pattern's addresses are in the region, which is writable.
        return unsafe { pattern.at::<S>(0, 0).write_unaligned(S::narrow(word)) };
    }
    let (words, is_uniform) =
        (registers.lanes(from, 0), registers.cell(from).form == Form::Uniform);
    let running = &registers.running;
    registers.isa.run(
        #[inline(always)]
        move || {
            let (step, is_one_run) = (pattern.offsets.step as isize, pattern.offsets.jump == 0);
            let run = std::convert::identity(
                #[inline(always)]
                |row, lanes: std::ops::Range<usize>| {
                    let (to, from) = (pattern.at::<S>(lanes.start, row), words.lane(lanes.start));
                    // SAFETY: a pattern's addresses are in the region, and the register has every lane.
                    unsafe { write_run::<S>(to, step, from, is_uniform, lanes.len()) }
                },
            );
            if running.is_dense && (is_one_run || running.rows.length >= 4) {
                return running.each_run(is_one_run, run);
            }
            for chunk in Ones(running.chunks) {
                let (first, lanes) = (chunk * CHUNK, running.mask.0[chunk % CHUNKS]);
                let row = running.rows.of(first as u32);
                if lanes == u32::MAX
                    && (is_one_run || row == running.rows.of((first + CHUNK - 1) as u32))
                {
                    run(row, first..first + CHUNK);
                    continue;
                }
                for lane in Ones(lanes).map(|lane| first + lane) {
                    let to = pattern.at::<S>(lane, running.rows.of(lane as u32));
                    // SAFETY: as above.
                    unsafe { to.write_unaligned(S::narrow(words.lane::<S::Word>(lane).read())) };
                }
            }
        },
    );
}

/// # Safety
///
/// There is room for `len` scalars `step` bytes apart at `to`, and as many words at `from`, or one that serves for all.
#[inline(always)]
unsafe fn write_run<S: Scalar>(
    to: *mut S,
    step: isize,
    from: *const S::Word,
    is_uniform: bool,
    len: usize,
) {
    const BLOCK: usize = 8;
    // SAFETY: the caller's promise.
    unsafe {
        let block = |start: usize| to.add(start).cast::<[S; BLOCK]>();
        if len < BLOCK || step != size_of::<S>() as isize {
            write_apart(to, step, from, is_uniform, len);
        } else if is_uniform {
            let scalars = [S::narrow(from.read()); BLOCK];
            each_block::<BLOCK>(len, |start| block(start).write_unaligned(scalars));
        } else {
            each_block::<BLOCK>(len, |start| {
                block(start).write_unaligned(
                    from.add(start).cast::<[S::Word; BLOCK]>().read().map(S::narrow),
                )
            });
        }
    }
}

/// # Safety
///
/// As for [`write_run`].
#[inline(never)]
unsafe fn write_apart<S: Scalar>(
    to: *mut S,
    step: isize,
    from: *const S::Word,
    is_uniform: bool,
    len: usize,
) {
    let wrap = if is_uniform { 0 } else { usize::MAX };
    for lane in 0..len {
        // SAFETY: the caller's promise.
        unsafe {
            to.byte_offset(lane as isize * step)
                .write_unaligned(S::narrow(from.add(lane & wrap).read()))
        };
    }
}

/// Checks and writes each running lane's scalar by itself.
#[inline(never)]
fn scatter<S: Scalar>(access: &Access, region: &Region, registers: &mut Registers, from: Register) {
    let [indices, words]: [Lanes; 2] = [registers.lanes(access.index, 0), registers.lanes(from, 1)];
    let (access, region) = (*access, *region);
    // SAFETY: both registers have every lane, and each address is checked.
    registers.running.mask.lanes().for_each(|lane| unsafe {
        let to = region.locate(access.byte(indices.lane::<u64>(lane).read()), size_of::<S>(), lane);
        to.cast::<S>().write_unaligned(S::narrow(words.lane::<S::Word>(lane).read()));
    });
}
