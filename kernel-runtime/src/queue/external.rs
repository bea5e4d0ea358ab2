//! What the queue does for memory and launches that are the application's.

use std::any::Any;

use kernel_ir::abi;

use super::faults::{FaultRing, SLOTS};
use super::poison::Operation;
use super::{BufferId, Checkpoint, Queue};
use crate::driver::{Driver, Span};
use crate::storage::Part;
use crate::{Error, Kernel};

/// Fault claims and records for launches that the application runs. Each keeps one while it lives.
#[derive(Default)]
pub(super) struct Watches {
    pub rings: Vec<FaultRing>,
    vacant: Vec<WatchSlot>,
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
        Ok(Checkpoint { fence: self.driver.sleeping_fence()?, end: self.log.end() })
    }

    /// Fails with the fault that poisons `buffer`, as of the last operation retired.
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
    pub fn watch(&mut self) -> Result<WatchSlot, Error> {
        if self.watches.vacant.is_empty() {
            let ring = self.watches.rings.len();
            self.watches.rings.push(FaultRing::start(&mut *self.driver, &mut self.staging)?);
            self.finish()?;
            let Watches { rings, vacant } = &mut self.watches;
            let slot = |number| WatchSlot { ring, number, claim: rings[ring].claim(number) };
            vacant.extend((0..SLOTS).map(slot));
        }
        Ok(self.watches.vacant.pop().expect("the list was filled"))
    }

    /// Fails with the fault in a slot, and makes the slot ready again.
    ///
    /// # Safety
    ///
    /// The slot's launch, of this kernel, is not running.
    pub unsafe fn check_watch(&mut self, slot: WatchSlot, kernel: &Kernel) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        let Some(record) = (unsafe { self.watches.rings[slot.ring].take(slot.number) }) else {
            return Ok(());
        };
        // SAFETY: the flag is an aligned word of the queue's own memory.
        unsafe { self.driver.fill(slot.claim.part(abi::CLAIM_FLAG.into(), 4), 0)? };
        self.finish()?;
        Err(Error::Fault(kernel.fault(&record)?))
    }

    /// Takes a slot back. A fault that is still in it is left for [`Queue::report`].
    ///
    /// # Safety
    ///
    /// The slot's launch, of this kernel, does not run again.
    pub unsafe fn unwatch(&mut self, slot: WatchSlot, kernel: &Kernel) {
        // SAFETY: the caller's promise.
        if let Err(fault) = unsafe { self.check_watch(slot, kernel) } {
            self.log.report_later(fault);
        }
        self.watches.vacant.push(slot);
    }
}
