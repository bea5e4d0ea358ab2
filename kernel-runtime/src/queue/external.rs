//! What the queue does for memory and launches that are the application's.

use std::any::Any;
use std::collections::HashMap;

use kernel_ir::abi;

use super::faults::{FaultRing, SLOTS};
use super::poison::Operation;
use super::{BufferId, Checkpoint, Part, Queue};
use crate::base::{Deadline, Error, GRACE, Kernel, KernelRef, Record};
use crate::driver::{Driver, Span};

/// Fault claims and records for launches that the application runs. Each keeps one while it lives.
#[derive(Default)]
pub(super) struct Watches {
    pub rings: Vec<FaultRing>,
    vacant: Vec<WatchSlot>,
    /// The kernel of each slot that is in use, by its ring and number.
    taken: HashMap<(usize, u64), KernelRef>,
}

impl Watches {
    /// The records that have been filled in since they were last checked.
    pub fn unchecked(&self) -> impl Iterator<Item = (Record, &Kernel)> {
        let taken = self.taken.iter();
        taken.filter_map(|(&(ring, number), kernel)| {
            Some((self.rings[ring].peek(number)?, &**kernel))
        })
    }
}

/// One of them.
#[derive(Clone, Copy)]
pub(crate) struct WatchSlot {
    ring: usize,
    number: u64,
    pub claim: Span,
}

impl Queue {
    /// The driver, if it is of this type.
    pub fn driver_as<D: Driver>(&mut self) -> Option<&mut D> {
        (&mut *self.driver as &mut dyn Any).downcast_mut()
    }

    /// A checkpoint that is waited for without keeping a core busy.
    pub fn sleeping_checkpoint(&mut self) -> Result<Checkpoint, Error> {
        self.driver.sleeping_fence().map(|fence| self.checkpoint_at(fence))
    }

    /// Fails with the fault that poisons `buffer`, as of the last operation retired. The user must
    /// be given it.
    pub fn check_poison(&self, buffer: BufferId) -> Result<(), Error> {
        self.log.check(buffer)
    }

    /// Logs that a command which was given to the driver directly overwrites `to`.
    pub fn note_overwrite(&mut self, to: Part<'_>) -> Result<(), Error> {
        self.make_room().map(|()| self.log.push(Operation::overwrite(to)))
    }

    /// Refuses all later work on a buffer whose memory goes back to its owner.
    #[cfg(any(feature = "cust", feature = "cudarc"))]
    pub fn expire(&mut self, buffer: BufferId) {
        self.expired.push(buffer);
    }

    /// Fails if one of the buffers has expired.
    #[inline]
    pub fn check_live(&self, buffers: impl IntoIterator<Item = BufferId>) -> Result<(), Error> {
        if self.expired.is_empty() || !buffers.into_iter().any(|id| self.expired.contains(&id)) {
            return Ok(());
        }
        let reason = "this uses memory that was borrowed for a `Device::scope`, which has ended";
        Err(Error::invalid_argument(reason.to_owned()))
    }

    /// A slot that is ready for a launch on any stream.
    pub fn watch(&mut self, kernel: &KernelRef) -> Result<WatchSlot, Error> {
        if self.watches.vacant.is_empty() {
            let ring = self.watches.rings.len();
            self.watches.rings.push(FaultRing::start(&mut *self.driver, &mut self.staging)?);
            self.finish()?;
            let Watches { rings, vacant, .. } = &mut self.watches;
            let slot = |number| WatchSlot { ring, number, claim: rings[ring].claim(number) };
            vacant.extend((0..SLOTS).map(slot));
        }
        let slot = self.watches.vacant.pop().expect("the list was filled");
        self.watches.taken.insert((slot.ring, slot.number), kernel.clone());
        Ok(slot)
    }

    /// Fails with the fault in a slot, and makes the slot ready again.
    ///
    /// # Safety
    ///
    /// The slot's launch, of this kernel, is not running.
    pub unsafe fn check_watch(&mut self, slot: WatchSlot, kernel: &Kernel) -> Result<(), Error> {
        if self.watches.rings[slot.ring].peek(slot.number).is_none() {
            return Ok(());
        }
        // The record stays until the slot is ready, so that a timeout loses nothing.
        self.reset_watch(slot)?;
        self.finish()?;
        // SAFETY: the caller's promise.
        unsafe { self.take_watched(slot, kernel) }.map_or(Ok(()), Err)
    }

    fn reset_watch(&mut self, slot: WatchSlot) -> Result<(), Error> {
        // SAFETY: the flag is an aligned word of the queue's own memory.
        unsafe { self.driver.fill(slot.claim.part(abi::CLAIM_FLAG.into(), 4), 0) }
    }

    /// # Safety
    ///
    /// As for [`Queue::check_watch`].
    unsafe fn take_watched(&mut self, slot: WatchSlot, kernel: &Kernel) -> Option<Error> {
        // SAFETY: the caller's promise.
        let record = unsafe { self.watches.rings[slot.ring].take(slot.number)? };
        Some(kernel.fault(&record).map_or_else(|error| error, Error::Fault))
    }

    /// Takes a slot back. A fault that is still in it is left for [`Queue::report`].
    ///
    /// # Safety
    ///
    /// The slot's launch, of this kernel, does not run again.
    pub unsafe fn unwatch(&mut self, slot: WatchSlot, kernel: &Kernel) {
        self.watches.taken.remove(&(slot.ring, slot.number));
        // SAFETY: the caller's promise.
        if let Some(fault) = unsafe { self.take_watched(slot, kernel) } {
            self.log.report_later(fault);
            let reset = self.reset_watch(slot).and_then(|()| self.driver.fence());
            // A slot that is not soon ready is never used again.
            if !reset.and_then(|fence| fence.wait(Deadline::after(GRACE))).unwrap_or(false) {
                return;
            }
        }
        self.watches.vacant.push(slot);
    }
}
