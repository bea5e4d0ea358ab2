//! A device's ordered queue: everything that the back ends have in common.
//!
//! Operations are numbered as they are queued. Every [`BATCH`] of them is followed by a fence, and
//! when [`SLOTS`] are in flight the oldest batch is waited for and retired. That bounds the memory
//! that work in flight can hold, and costs a launch nothing but an entry in the log.

pub(crate) mod closing;
mod external;
mod faults;
mod fill;
mod image;
mod loops;
mod mailbox;
mod output;
mod part;
mod poison;
mod replay;
mod reports;
mod staging;

use std::any::Any;
use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::Duration;

use kernel_ir::abi;

pub(crate) use self::external::WatchSlot;
use self::external::Watches;
use self::faults::{FaultRing, SLOTS};
pub(crate) use self::fill::{doublings, seed};
use self::mailbox::Mailbox;
use self::output::Output;
pub use self::output::OutputStream;
pub(crate) use self::output::Sink;
pub(crate) use self::part::{BufferId, Part};
pub(crate) use self::poison::Use;
use self::poison::{Log, Operation, Reporter};
pub(crate) use self::replay::{Action, Replay};
use self::staging::Staging;
use crate::base::{Deadline, Error, KernelRef, Timeouts, Wire};
use crate::driver::surface::Surface;
use crate::driver::{Compilation, Driver, Fence, Job, Resources, Span, Stamp};

const BATCH: u64 = 1024;
/// The most operations in flight under a time limit. With about 1,024, CUDA waits inside a launch,
/// where no limit applies.
const LIMITED_IN_FLIGHT: u64 = 256;

pub(crate) struct Queue {
    /// The fences after the batches in flight, oldest first.
    batches: VecDeque<Checkpoint>,
    /// The number of the first operation that no batch holds.
    batched: u64,
    buffers: u64,
    /// The argument block of the launch being queued.
    block: Vec<u8>,
    ring: FaultRing,
    watches: Watches,
    /// Buffers whose memory has gone back to the application.
    expired: Vec<BufferId>,
    /// Images that were dropped while work that may use them ran on.
    dropped_images: Vec<Surface>,
    /// Whether its untold faults have been printed.
    is_closed: bool,
    timeouts: Arc<Timeouts>,
    staging: Staging,
    mailbox: Arc<Mailbox>,
    output: Output,
    // After the fields that point into its memory.
    driver: Box<dyn Driver>,
    // After the driver, which waits as it drops, because it keeps what the work in flight needs.
    log: Log,
}

/// A fence, and the number of operations before it.
pub(crate) struct Checkpoint {
    fence: Box<dyn Fence>,
    end: u64,
    /// [`Timeouts::count`] at the time.
    timeouts: u64,
}

/// Proof that the operations before a checkpoint have finished.
pub(crate) struct Finished {
    end: u64,
    timeouts: u64,
    /// That of the wait, which also holds for fetching what they printed.
    deadline: Deadline,
}

impl Checkpoint {
    /// Gives `None` at the deadline.
    pub fn wait(&self, deadline: Deadline) -> Result<Option<Finished>, Error> {
        let Checkpoint { end, timeouts, .. } = *self;
        Ok(self.fence.wait(deadline)?.then_some(Finished { end, timeouts, deadline }))
    }

    /// The same, but running out of time is an error, which the user must be given.
    pub fn wait_or_expire(
        &self,
        timeouts: &Timeouts,
        deadline: Deadline,
    ) -> Result<Finished, Error> {
        self.wait(deadline)?.ok_or_else(|| timeouts.expire(deadline))
    }
}

impl Queue {
    pub fn new(mut driver: Box<dyn Driver>) -> Result<Queue, Error> {
        let mut staging = Staging::new(&mut *driver)?;
        let ring = FaultRing::start(&mut *driver, &mut staging)?;
        Ok(Queue {
            log: Log::default(),
            batches: VecDeque::new(),
            batched: 0,
            buffers: 0,
            block: Vec::new(),
            ring,
            watches: Watches::default(),
            expired: Vec::new(),
            dropped_images: Vec::new(),
            is_closed: false,
            timeouts: Arc::clone(driver.timeouts()),
            staging,
            mailbox: Arc::new(Mailbox::new(&mut *driver)?),
            output: Output::new(),
            driver,
        })
    }

    /// Names a new buffer, and gives it memory unless `len` is 0.
    pub fn allocate(&mut self, len: u64) -> Result<(BufferId, Option<Span>), Error> {
        let memory = if len > 0 { Some(self.driver.allocate(len)?) } else { None };
        self.buffers += 1;
        Ok((BufferId(self.buffers), memory))
    }

    /// Forgets a buffer.
    ///
    /// # Safety
    ///
    /// `memory` is as [`Queue::allocate`] gave it, and is not used again.
    pub unsafe fn free(&mut self, buffer: BufferId, memory: Option<Span>) {
        self.clear_fault(buffer);
        self.expired.retain(|&expired| expired != buffer);
        if let Some(span) = memory {
            // SAFETY: the caller's promise.
            unsafe { self.driver.free(span) };
        }
    }

    /// This never waits, since it could not report a timeout. It has no use for its slot in the ring.
    pub fn clear_fault(&mut self, buffer: BufferId) {
        // This fails only on a lost device, which the next call that can fail will report.
        if self.collect_if_full().is_ok() {
            self.log.push(Operation::Reset(buffer));
        }
    }

    #[inline]
    pub fn has_code(&mut self, job: &Job) -> bool {
        self.driver.has_code(job)
    }

    pub fn compilation(&mut self, job: &Job) -> Result<Compilation, Error> {
        self.driver.compilation(job)
    }

    pub fn install(&mut self, job: &Job, code: Box<dyn Any>) -> Result<(), Error> {
        self.driver.install(job, code)
    }

    pub fn shortcomings(&mut self) -> Result<Vec<&'static str>, Error> {
        self.driver.shortcomings()
    }

    pub fn prepare(&mut self, job: &Job) -> Result<(), Error> {
        self.driver.prepare(job)
    }

    pub fn resources(&mut self, job: &Job) -> Result<Resources, Error> {
        self.driver.resources(job)
    }

    /// Queues a launch.
    ///
    /// # Safety
    ///
    /// `block` follows the kernel's signature, and its slices are live memory of this queue.
    pub unsafe fn launch(
        &mut self,
        job: &Job,
        block: &[u8],
        uses: impl Iterator<Item = Use> + Clone,
    ) -> Result<(), Error> {
        self.check_live(uses.clone().map(|used| used.buffer))?;
        self.make_room()?;
        self.block.clear();
        self.block.extend_from_slice(block);
        if let Some(offset) = job.decoded.output {
            self.bind_output(job, offset)?;
        }
        job.write_header(self.ring.claim(self.log.end()), &mut self.block);
        // SAFETY: the caller vouches for the arguments, and the header is now complete.
        unsafe { self.driver.launch(job, &mut self.block)? };
        self.log.push_launch(job.kernel.clone(), uses);
        Ok(())
    }

    /// Notes a launch that turned out to have no threads, so that a poisoned count still poisons what it would write.
    pub fn skip(
        &mut self,
        kernel: &KernelRef,
        uses: impl Iterator<Item = Use>,
    ) -> Result<(), Error> {
        self.make_room()?;
        self.log.push_launch(kernel.clone(), uses);
        Ok(())
    }

    /// Queues a write of as many bytes as `to` has.
    pub fn write(&mut self, to: Part<'_>, bytes: &[u8]) -> Result<(), Error> {
        self.check_live([to.buffer])?;
        self.make_room()?;
        // SAFETY: a part's memory is live, and is handed only to its own device's queue.
        unsafe { self.staging.write(&mut *self.driver, bytes, to.span)? };
        self.log.push(Operation::overwrite(to));
        Ok(())
    }

    /// Queues a fill with the bytes of one element.
    pub fn fill(&mut self, to: Part<'_>, pattern: &[u8]) -> Result<(), Error> {
        self.check_live([to.buffer])?;
        self.make_room()?;
        // SAFETY: a part's memory is live, and is handed only to its own device's queue.
        unsafe { fill::fill(&mut *self.driver, &mut self.staging, to.span, pattern)? };
        self.log.push(Operation::overwrite(to));
        Ok(())
    }

    /// Queues a copy between parts of one length.
    pub fn copy(&mut self, from: Part<'_>, to: Part<'_>) -> Result<(), Error> {
        assert!(from.span.len == to.span.len);
        from.check_copy_to(to)?;
        self.check_live([from.buffer, to.buffer])?;
        self.make_room()?;
        if to.span.len > 0 {
            // SAFETY: as for `write`; and they do not overlap.
            unsafe { self.driver.copy(from.span, to.span)? };
        }
        self.log.push(Operation::copy(from, to));
        Ok(())
    }

    /// Waits for the queue and fills `bytes`, unless the buffer is poisoned.
    pub fn read(&mut self, from: Part<'_>, bytes: &mut [MaybeUninit<u8>]) -> Result<(), Error> {
        self.check_live([from.buffer])?;
        if self.log.in_flight() > 0 {
            self.finish()?;
        }
        self.log.check(from.buffer)?;
        // SAFETY: a part's memory is live, and is handed only to its own device's queue.
        unsafe { self.staging.read(&mut *self.driver, from.span, bytes) }
    }

    pub fn is_idle(&self) -> bool {
        self.log.in_flight() == 0
    }

    /// Marks the end of the operations so far.
    pub fn checkpoint(&mut self) -> Result<Checkpoint, Error> {
        self.driver.fence().map(|fence| self.checkpoint_at(fence))
    }

    fn checkpoint_at(&self, fence: Box<dyn Fence>) -> Checkpoint {
        Checkpoint { fence, end: self.log.end(), timeouts: self.timeouts.count() }
    }

    /// Collects the faults and the output of operations that have finished.
    pub fn retire(&mut self, Finished { end, timeouts, deadline }: Finished) -> Result<(), Error> {
        self.timeouts.outlive(timeouts);
        let collected = self.collect(end);
        // Fetching the output waits for the later operations too. It can be left to a later wait.
        let is_behind = self.output.has_any_before(end) && !self.is_idle();
        if is_behind && !self.driver.fence()?.wait(deadline)? {
            return collected;
        }
        collected.and(self.print())
    }

    /// Prints the output of the operations that have been collected.
    pub fn print(&mut self) -> Result<(), Error> {
        let end = self.log.end() - self.log.in_flight();
        self.output.flush(&mut *self.driver, &mut self.staging, end)
    }

    /// Collects the faults of the operations before `end`, which have finished. It does not wait.
    fn collect(&mut self, end: u64) -> Result<(), Error> {
        let mut reset = Ok(());
        self.log.retire(end, |number, reporter| {
            // SAFETY: it has finished, and `make_room` holds its slot back until it is retired.
            let record = unsafe { self.ring.take(number)? };
            let flag = self.ring.claim(number).part(abi::CLAIM_FLAG.into(), 4);
            // SAFETY: the flag is an aligned word of the queue's own memory.
            if let Err(error) = unsafe { self.driver.fill(flag, 0) } {
                reset = Err(error);
            }
            let finding = self.driver.take_finding(self.ring.claim(number));
            Some(finding.unwrap_or_else(|| match reporter {
                Reporter::Kernel(kernel) => {
                    kernel.fault(&record).map_or_else(|error| error, Error::Fault)
                }
                Reporter::Loop { limit } => Error::LoopLimit { limit },
            }))
        });
        while self.batches.pop_front_if(|batch| batch.end <= end).is_some() {}
        self.batched = self.batched.max(end);
        if self.is_idle() {
            self.free_dropped_images();
        }
        self.driver.reclaim();
        reset
    }

    /// Fails with the oldest retired fault that this has not yet reported.
    pub fn report(&mut self) -> Result<(), Error> {
        self.log.report()
    }

    pub fn stamp(&mut self) -> Result<Stamp, Error> {
        self.driver.stamp()
    }

    pub fn elapsed(&mut self, start: Stamp, end: Stamp) -> Result<Duration, Error> {
        self.driver.elapsed(start, end)
    }

    pub fn release(&mut self, stamp: Stamp) {
        self.driver.release(stamp);
    }

    pub fn redirect_output(&mut self, sink: Sink) {
        self.output.sink = sink;
    }

    /// Waits for every operation, and retires them.
    fn finish(&mut self) -> Result<(), Error> {
        let finished =
            self.checkpoint()?.wait_or_expire(&self.timeouts, self.timeouts.deadline())?;
        self.retire(finished)
    }

    /// Gives the launch being queued a buffer to print to.
    #[cold]
    fn bind_output(&mut self, job: &Job, offset: usize) -> Result<(), Error> {
        if self.output.is_full() {
            // Launches that the driver refused have a buffer but no entry in the log.
            self.log.push(Operation::Pass);
            self.finish()?;
        }
        let buffer = self.output.open(&mut *self.driver, self.log.end(), job.kernel)?;
        [buffer.address, abi::OUTPUT_LEN.into()].encode(&mut self.block[offset..]);
        Ok(())
    }

    /// Sees to it that the next operation's slot in the ring is free.
    fn make_room(&mut self) -> Result<(), Error> {
        self.make_room_for(1)
    }

    /// The same for `count <= BATCH` operations.
    fn make_room_for(&mut self, count: u64) -> Result<(), Error> {
        let (batch, most) = match self.timeouts.has_limit() {
            true => (LIMITED_IN_FLIGHT / 4, LIMITED_IN_FLIGHT),
            false => (BATCH, SLOTS - count),
        };
        self.end_batch_of(batch)?;
        while self.log.in_flight() > most {
            let finished =
                self.batches[0].wait_or_expire(&self.timeouts, self.timeouts.deadline())?;
            self.retire(finished)?;
        }
        Ok(())
    }

    /// Keeps the log short as [`Queue::make_room`] does, but only if that takes no wait.
    fn collect_if_full(&mut self) -> Result<(), Error> {
        self.end_batch_of(BATCH)?;
        while self.log.in_flight() >= SLOTS
            && let Some(finished) = self.batches[0].wait(Deadline::after(Duration::ZERO))?
        {
            self.collect(finished.end)?;
        }
        Ok(())
    }

    /// Puts a fence after the operations that no batch holds, if there are at least `len`.
    fn end_batch_of(&mut self, len: u64) -> Result<(), Error> {
        if self.log.end() - self.batched >= len {
            let batch = self.checkpoint()?;
            self.batched = batch.end;
            self.batches.push_back(batch);
        }
        Ok(())
    }
}

/// A queue with work in flight is dropped only after [`Queue::close`] has seen that end.
impl Drop for Queue {
    fn drop(&mut self) {
        self.output.abandon(&mut *self.driver);
        self.free_dropped_images();
        for ring in self.watches.rings.iter().chain([&self.ring]) {
            // SAFETY: the driver allocated the claims, and no launch follows.
            unsafe { self.driver.free(ring.claims) };
        }
    }
}
