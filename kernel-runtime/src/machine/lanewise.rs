//! The accesses that go one lane at a time: those of pointers or through them, and those that an observer watches.

use std::ops::Range;

use super::atomic::{Shared, Update};
use super::code::Tag;
use super::mask::LANES;
use super::memory::{Access, OFFSET_BITS, Place, Region, Sharing, Size, out_of_bounds, sized};
use super::registers::{Register, Registers};

/// An [`Observer`] has found a mistake, which it keeps.
pub struct Objection;

/// Is told what a core's threads do to buffers and group memory. A *member* is a thread's index in its cohort.
pub trait Observer {
    /// A cohort of consecutive threads starts.
    fn begin(&mut self, first_thread: u64, threads: usize);

    /// A thread has accessed some bytes of an area.
    fn access(
        &mut self,
        tag: Tag,
        member: usize,
        area: usize,
        bytes: Range<usize>,
        has_written: bool,
    ) -> Result<(), Objection>;

    /// These members, with these values, are at a [mark](super::Step::Mark).
    fn mark(&mut self, tag: Tag, members: &[(usize, u64)]) -> Result<(), Objection>;

    /// The group is about to pass a barrier, at which `member` and `arrived` in all have come together.
    fn barrier(&mut self, tag: Tag, member: usize, arrived: usize) -> Result<(), Objection>;
}

/// A batch's view of memory.
pub struct Lanewise<'a, 'o> {
    pub regions: &'a [Region],
    pub registers: &'a mut Registers,
    pub observer: Option<&'a mut (dyn Observer + 'o)>,
    /// Lane 0's index in the cohort.
    pub first_member: usize,
}

impl Region {
    /// Whether an observer is told of its accesses.
    #[inline(always)]
    pub(super) fn is_observed(&self) -> bool {
        !matches!(self.sharing, Sharing::Local(_) | Sharing::Constant)
    }
}

impl Lanewise<'_, '_> {
    /// Gives whether memory changed.
    #[inline(never)]
    pub fn run(
        mut self,
        access: &Access,
        update: &Update,
        operands: [Register; 2],
        to: Option<Register>,
    ) -> Result<bool, Objection> {
        let (mut olds, mut has_changed) = ([0; LANES], false);
        for lane in self.registers.running.mask.lanes() {
            let (area, at) = self.locate(access, lane);
            let (region, size) = (&self.regions[area], access.size as usize);
            let operands = operands.map(|operand| self.registers.lane(operand, lane));
            let new = |old| update.apply(access.size, old, operands);
            let old = sized!(access.size, replace(region, at, lane, &new));
            let written = new(old);
            has_changed |= written.is_some_and(|written| written != old);
            if let Some(observer) = self.observer.as_mut().filter(|_| region.is_observed()) {
                let bytes = at as usize..at as usize + size;
                observer.access(
                    access.tag,
                    self.first_member + lane,
                    area,
                    bytes,
                    written.is_some(),
                )?;
            }
            let pointee = region.pointee.filter(|_| access.is_pointer);
            olds[lane] = old | (pointee.unwrap_or(0) as u64) << OFFSET_BITS;
        }
        to.into_iter().for_each(|to| self.registers.set_each(to, |_, lane| olds[lane]));
        Ok(has_changed)
    }

    /// The area and the byte that a lane accesses.
    fn locate(&self, access: &Access, lane: usize) -> (usize, u64) {
        let at = access.byte(self.registers.lane(access.index, lane));
        match access.place {
            Place::Area(area) => (area as usize, at),
            Place::Pointer(pointer) => {
                let pointer = self.registers.lane(pointer, lane).wrapping_add(at);
                match (pointer >> OFFSET_BITS) as usize {
                    area if area < self.regions.len() => (area, pointer & ((1 << OFFSET_BITS) - 1)),
                    _ => out_of_bounds(pointer, 0),
                }
            }
        }
    }
}

fn replace<S: Shared>(
    region: &Region,
    at: u64,
    lane: usize,
    new: &dyn Fn(u64) -> Option<u64>,
) -> u64 {
    // A pointer of unsafe code may have strayed from a local with larger granules.
    if matches!(region.sharing, Sharing::Local(granule) if granule < S::SIZE) {
        out_of_bounds(at, region.size);
    }
    // SAFETY: the address is checked.
    unsafe { S::update(region, region.locate(at, size_of::<S>(), lane).cast(), new) }
}
