//! The accesses that go one lane at a time: atomics, those through pointers, and those that the
//! checker watches.

use half::f16;
use kernel_ir::{AtomicOp, Ordering, Root, Type, abi, eval};

use super::checker::{Finding, Touch, Watcher};
use super::mask::Mask;
use super::memory::{Access, Frames, Memory, Place};
use super::registers::{Register, Registers};
use crate::base::AccessKind;

/// A pointer is the index of one of the code's places, above this many bits of offset.
pub const OFFSET_BITS: u32 = abi::MAX_TABLE_SPAN.ilog2();

pub struct Atomic {
    pub op: AtomicOp,
    pub ordering: Ordering,
    /// Its value takes the result, if there is one.
    pub access: Access,
    pub args: Vec<Register>,
}

/// A batch's view of memory.
pub struct Lanes<'b, 'm> {
    pub memory: &'b mut Memory<'m>,
    pub frames: &'b mut Frames,
    pub registers: &'b mut Registers,
    /// Lane 0's index in the cohort.
    pub first_member: usize,
}

impl Lanes<'_, '_> {
    pub fn load(&mut self, access: &Access, mask: &Mask) -> Result<(), Finding> {
        for lane in mask.lanes() {
            let at = self.locate(access, lane);
            let bits = self.update(access, lane, at, |_| None);
            self.watch(access, lane, at, |watcher, touch| watcher.plain(touch, AccessKind::Read))?;
            let bits = match (access.ty, at.0) {
                (Type::Bool, _) => bits.min(1),
                (Type::Ptr, holder) if let Some(root) = holder.pointee(self.memory.code) => {
                    let index = self.memory.code.places.iter().position(|&place| place == root);
                    (index.expect("it was listed with its holder") as u64) << OFFSET_BITS | bits
                }
                _ => bits,
            };
            self.registers.set_lane(access.value, lane, bits);
        }
        Ok(())
    }

    pub fn store(&mut self, access: &Access, mask: &Mask) -> Result<(), Finding> {
        for lane in mask.lanes() {
            let (at, bits) = (self.locate(access, lane), self.registers.lane(access.value, lane));
            self.update(access, lane, at, |_| Some(bits));
            self.watch(access, lane, at, |watcher, touch| watcher.plain(touch, AccessKind::Write))?;
        }
        Ok(())
    }

    /// Gives whether memory changed.
    pub fn atomic(&mut self, atomic: &Atomic, mask: &Mask) -> Result<bool, Finding> {
        let Atomic { op, ordering, ref access, ref args } = *atomic;
        let mut has_changed = false;
        for lane in mask.lanes() {
            let [a, b] =
                [0, 1].map(|i| args.get(i).map_or(0, |&arg| self.registers.lane(arg, lane)));
            let new = |old| match (op, op.combiner()) {
                (_, Some(combiner)) => Some(eval::binary(combiner, access.ty, old, a)),
                (AtomicOp::Load, _) => None,
                (AtomicOp::CompareExchange, _) => (old == a).then_some(b),
                (AtomicOp::F16Add, _) => {
                    let [old, a] = [old, a].map(|bits| f16::from_bits(bits as u16));
                    Some((old + a).to_bits().into())
                }
                _ => Some(a),
            };
            let at = self.locate(access, lane);
            let old = self.update(access, lane, at, new);
            let (reads, written) = (op != AtomicOp::Store, new(old));
            has_changed |= written.is_some_and(|written| written != old);
            self.watch(access, lane, at, |watcher, touch| {
                watcher.atomic(touch, ordering, reads, written.is_some())
            })?;
            if reads {
                self.registers.set_lane(access.value, lane, old);
            }
        }
        Ok(has_changed)
    }

    /// The place and the byte that a lane accesses.
    fn locate(&self, access: &Access, lane: usize) -> (Place, u64) {
        let index = access.index.map_or(0, |index| self.registers.lane(index, lane));
        let at = index.wrapping_mul(access.scale.into()).wrapping_add(access.offset.into());
        let Place::Pointer(pointer) = access.place else { return (access.place, at) };
        let pointer = self.registers.lane(pointer, lane).wrapping_add(at);
        match self.memory.code.places.get((pointer >> OFFSET_BITS) as usize) {
            Some(&place) => (place, pointer & ((1 << OFFSET_BITS) - 1)),
            None => access.out_of_bounds(pointer, 0),
        }
    }

    fn update(
        &mut self,
        access: &Access,
        lane: usize,
        at: (Place, u64),
        new: impl Fn(u64) -> Option<u64>,
    ) -> u64 {
        match access.ty.size() {
            1 => self.memory.update::<u8>(access, self.frames, lane, at, &new),
            2 => self.memory.update::<u16>(access, self.frames, lane, at, &new),
            4 => self.memory.update::<u32>(access, self.frames, lane, at, &new),
            _ => self.memory.update::<u64>(access, self.frames, lane, at, &new),
        }
    }

    fn watch(
        &mut self,
        access: &Access,
        lane: usize,
        (place, at): (Place, u64),
        note: impl FnOnce(&mut Watcher, &Touch) -> Result<(), Finding>,
    ) -> Result<(), Finding> {
        let (watcher, root) = match (&mut self.memory.watcher, place) {
            (Some(watcher), Place::Buffer(param)) => (watcher, Root::Buffer(param)),
            (Some(watcher), Place::Shared(id)) => (watcher, Root::Shared(id)),
            _ => return Ok(()),
        };
        let bytes = at as usize..at as usize + access.ty.size() as usize;
        note(
            watcher,
            &Touch { member: self.first_member + lane, root, bytes, source: access.source },
        )
    }
}
