//! Loads for a whole batch.
//!
//! A kernel's threads may race on a buffer. Each scalar is then read into a register once, and any bits will do.

use super::mask::{CHUNK, CHUNKS, Ones};
use super::memory::{
    Access, Pattern, Region, Scalar, Sharing, Size, each_block, out_of_bounds, sized,
};
use super::registers::{Register, Registers, Word};

#[inline(always)]
pub fn load(access: &Access, region: &Region, registers: &mut Registers, to: Register) {
    sized!(access.size, load_as(access, region, registers, to))
}

#[inline(never)]
fn load_as<S: Scalar>(access: &Access, region: &Region, registers: &mut Registers, to: Register) {
    let Some(pattern) = access.pattern::<S>(region, registers) else {
        return gather::<S>(access, region, registers, to);
    };
    let offsets = pattern.offsets;
    if offsets.is_uniform() {
        // SAFETY: a pattern's addresses are in the region.
        return registers
            .set_uniform(to, unsafe { pattern.at::<S>(0, 0).read_unaligned() }.widen().bits());
    }
    let is_in_order = offsets.jump == 0 && offsets.step == size_of::<S::Word>() as u64;
    let whole = registers.chunks * size_of::<[S::Word; CHUNK]>();
    if is_in_order
        && size_of::<S>() == size_of::<S::Word>()
        && region.sharing == Sharing::Constant
        && offsets.base < region.limit(whole)
        && pattern.at::<S>(0, 0).is_aligned()
    {
        // SAFETY: the region has a word for every lane, and nothing writes it.
        return unsafe { registers.borrow(to, pattern.at(0, 0)) };
    }
    copy::<S>(&pattern, registers, to);
}

#[inline(always)]
fn copy<S: Scalar>(pattern: &Pattern, registers: &mut Registers, to: Register) {
    registers.isa.run(
        #[inline(always)]
        move || {
            let (home, running) = (registers.set_lanes::<S::Word>(to), &registers.running);
            let (step, is_one_run) = (pattern.offsets.step as isize, pattern.offsets.jump == 0);
            let is_cheap = step == 0 || step == size_of::<S>() as isize;
            let is_sparse =
                !is_cheap && !running.is_dense && 2 * running.mask.len() < running.span().len();
            if is_sparse || !is_one_run && running.rows.length < 4 {
                for chunk in Ones(running.chunks) {
                    for lane in
                        Ones(running.mask.0[chunk % CHUNKS]).map(|lane| chunk * CHUNK + lane)
                    {
                        let from = pattern.at::<S>(lane, running.rows.of(lane as u32));
                        // SAFETY: a pattern's addresses are in its region, and the home has every lane.
                        unsafe { home.add(lane).write(from.read_unaligned().widen()) };
                    }
                }
            } else {
                running.each_run(
                    is_one_run,
                    #[inline(always)]
                    // SAFETY: likewise.
                    |row, lanes| unsafe {
                        read_run::<S>(
                            home.add(lanes.start),
                            pattern.at(lanes.start, row),
                            step,
                            lanes.len(),
                        )
                    },
                );
            }
        },
    );
}

/// # Safety
///
/// There are `len` words at `to`, and as many scalars `step` bytes apart at `from`.
#[inline(always)]
unsafe fn read_run<S: Scalar>(to: *mut S::Word, from: *const S, step: isize, len: usize) {
    const BLOCK: usize = 8;
    let size = size_of::<S>() as isize;
    // SAFETY: the caller's promise.
    unsafe {
        let block = |start: usize| to.add(start).cast::<[S::Word; BLOCK]>();
        if len >= BLOCK && step == size {
            each_block::<BLOCK>(len, |start| {
                block(start)
                    .write(from.add(start).cast::<[S; BLOCK]>().read_unaligned().map(S::widen))
            });
        } else if len >= BLOCK && step == 0 {
            let words = [from.read_unaligned().widen(); BLOCK];
            each_block::<BLOCK>(len, |start| block(start).write(words));
        } else if len < CHUNK || size != 4 {
            read_apart(to, from, step, len);
        } else if step == 2 * size {
            read_every::<S, 2>(std::slice::from_raw_parts_mut(to, len), from);
        } else if step == 3 * size {
            read_every::<S, 3>(std::slice::from_raw_parts_mut(to, len), from);
        } else if step == 4 * size {
            read_every::<S, 4>(std::slice::from_raw_parts_mut(to, len), from);
        } else {
            read_apart(to, from, step, len);
        }
    }
}

/// # Safety
///
/// As for [`read_run`], with a step of `N` scalars.
#[inline(always)]
unsafe fn read_every<S: Scalar, const N: usize>(to: &mut [S::Word], from: *const S) {
    for (lane, word) in to.iter_mut().enumerate() {
        // SAFETY: the caller's promise.
        *word = unsafe { from.add(lane * N).read_unaligned() }.widen();
    }
}

/// # Safety
///
/// As for [`read_run`].
#[inline(never)]
unsafe fn read_apart<S: Scalar>(to: *mut S::Word, from: *const S, step: isize, len: usize) {
    for lane in 0..len {
        // SAFETY: the caller's promise.
        unsafe {
            to.add(lane).write(from.byte_offset(lane as isize * step).read_unaligned().widen())
        };
    }
}

/// Checks and reads each running lane's scalar by itself.
#[inline(never)]
fn gather<S: Scalar>(access: &Access, region: &Region, registers: &mut Registers, to: Register) {
    let (indices, access, region) = (registers.lanes(access.index, 0), *access, *region);
    let (home, running) = (registers.set_lanes::<S::Word>(to), &registers.running);
    let limit = region.limit(size_of::<S>());
    for chunk in Ones(running.chunks) {
        let lanes = running.mask.0[chunk % CHUNKS];
        let (indices, home) =
            (indices.chunk::<u64>(chunk).cast::<u64>(), home.wrapping_add(chunk * CHUNK));
        // SAFETY: both registers have the chunk, and each address is checked.
        let each = |locate: &dyn Fn(u64, usize) -> *mut u8, lane: usize| unsafe {
            let from = locate(access.byte(indices.add(lane).read()), chunk * CHUNK + lane);
            home.add(lane).write(from.cast::<S>().read_unaligned().widen());
        };
        let shared = |at: u64, _| match at < limit {
            true => region.start.wrapping_add(at as usize),
            false => out_of_bounds(at, region.size),
        };
        if let Sharing::Local(_) = region.sharing {
            Ones(lanes)
                .for_each(|lane| each(&|at, lane| region.locate(at, size_of::<S>(), lane), lane));
        } else if lanes == u32::MAX {
            (0..CHUNK).for_each(|lane| each(&shared, lane));
        } else {
            Ones(lanes).for_each(|lane| each(&shared, lane));
        }
    }
}
