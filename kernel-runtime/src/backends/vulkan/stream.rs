//! Commands in order, submitted in batches.
//!
//! A submission costs several times what a command does. So while the device has work, commands
//! gather in an open batch, and a thread submits that batch as soon as the device needs it.
//! A batch that is [full](super::pace) goes at once.
//!
//! An application's queue gets each command at once, between full barriers, which keeps the commands in
//! order with the application's own.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use ash::vk;

use super::Call;
use super::barriers::{barrier, barrier_to_host, full_barrier};
use super::context::{Context, Submitted};
use super::pace::{self, Load, Plan};
use super::stamps;
use crate::base::{Deadline, Error, Timeouts};
use crate::driver::Fence;

/// Submissions that keep the device busy: one that runs, and one that follows without a gap.
const DEPTH: u64 = 2;

/// A command this soon after a submission is taken for one of a burst, and left to the submitter. A device
/// that is quicker than a submission would otherwise never have work, and get each command by itself.
const BURST: Duration = Duration::from_micros(50);

/// Timing a batch costs a GPU some 10 microseconds. So unless batches are full, one in this many is timed, and only on a busy device.
const TIMING_PERIOD: u64 = 32;

/// A library that owns the queue, and submits our batches with its own work.
pub(super) trait Partner: Any + Send + Sync {
    /// Fails if no batch could be submitted.
    fn check(&self) -> Result<(), Error>;

    /// Submits a buffer that has been ended, which then sets the timeline to `number`.
    fn submit(
        &self,
        context: &Context,
        commands: vk::CommandBuffer,
        number: u64,
    ) -> Result<(), Error>;

    /// Tells that we have done with a buffer, which it may share.
    fn forget_buffer(&self, handle: vk::Buffer);

    /// The same for an image.
    fn forget_image(&self, handle: vk::Image);
}

pub(super) struct Stream {
    shared: Arc<Shared>,
    submitter: Option<JoinHandle<()>>,
    /// A buffer that is recording a graph, and takes the commands in place of the open batch.
    pub diverted: Option<vk::CommandBuffer>,
    pub timeouts: Arc<Timeouts>,
}

struct Shared {
    context: Arc<Context>,
    partner: Option<Arc<dyn Partner>>,
    batches: Mutex<Batches>,
    /// Held during a submission. It is taken while `batches` is locked, which keeps submissions in order.
    turn: Mutex<()>,
    /// Commands that were accepted have been lost, so all later calls fail.
    failure: OnceLock<Error>,
    /// Tells the submitter that a batch is due, or that the stream is closing.
    wake: Condvar,
}

struct Batches {
    pool: vk::CommandPool,
    open: Option<Batch>,
    /// Whether the submitter must see to the open batch.
    due: bool,
    submitted_at: Instant,
    submitted: u64,
    /// What that was when a batch was last timed for no other reason than the [period](TIMING_PERIOD).
    timed: u64,
    /// The last submissions, oldest first.
    sent: VecDeque<Batch>,
    spare: Vec<Batch>,
    closing: bool,
}

struct Batch {
    buffer: vk::CommandBuffer,
    plan: Plan,
    /// For its start and its end. It is null until it has been needed.
    stamps: vk::QueryPool,
    is_timed: bool,
}

impl Stream {
    pub fn new(context: Arc<Context>, partner: Option<Arc<dyn Partner>>) -> Result<Stream, Error> {
        let family = context.offer.queue_family;
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
            .queue_family_index(family);
        // SAFETY: the device was made with a queue of this family.
        let pool = unsafe { context.device.create_command_pool(&info, None) }
            .during("vkCreateCommandPool")?;
        let batches = Mutex::new(Batches {
            pool,
            open: None,
            due: false,
            submitted: 0,
            timed: 0,
            submitted_at: Instant::now(),
            sent: VecDeque::new(),
            spare: Vec::new(),
            closing: false,
        });
        let (turn, failure) = (Mutex::new(()), OnceLock::new());
        let shared =
            Arc::new(Shared { context, partner, batches, turn, failure, wake: Condvar::new() });
        let timeouts = Arc::new(Timeouts::new(false));
        let mut stream =
            Stream { shared: Arc::clone(&shared), submitter: None, diverted: None, timeouts };
        if shared.context.is_adopted() {
            return Ok(stream);
        }
        let submitter = thread::Builder::new()
            .name("vulkan submitter".to_owned())
            .spawn(move || shared.submit_when_due())
            .map_err(|error| Error::Driver { call: "thread::spawn", message: error.to_string() })?;
        stream.submitter = Some(submitter);
        Ok(stream)
    }

    pub fn partner(&self) -> Option<&Arc<dyn Partner>> {
        self.shared.partner.as_ref()
    }

    /// Records commands that follow all earlier ones, and sees to it that they start.
    pub fn run(
        &self,
        load: Load,
        commands: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<(), Error> {
        if self.diverted.is_some() {
            return self.defer(commands);
        }
        let (batches, buffer) = self.shared.make_room(load)?;
        commands(&self.shared.context.device, buffer);
        self.start(batches)
    }

    /// The same for commands that can wait until their batch is full.
    #[cfg(feature = "macros")]
    pub fn gather(
        &self,
        load: Load,
        commands: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<(), Error> {
        let (_batches, buffer) = self.shared.make_room(load)?;
        commands(&self.shared.context.device, buffer);
        Ok(())
    }

    fn start(&self, mut batches: MutexGuard<'_, Batches>) -> Result<(), Error> {
        let context = &*self.shared.context;
        if batches.due {
            return Ok(());
        }
        let is_alone = batches.submitted_at.elapsed() > BURST;
        if context.is_adopted() || (is_alone && batches.submitted < context.finished()? + DEPTH) {
            return self.shared.submit(batches).map(drop);
        }
        batches.due = true;
        self.shared.wake.notify_one();
        Ok(())
    }

    /// Records short commands that can wait for the next ones.
    pub fn defer(
        &self,
        commands: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<(), Error> {
        let context = &*self.shared.context;
        let (batches, buffer) = match self.diverted {
            Some(buffer) => (None, buffer),
            None => {
                let mut batches = self.shared.lock_if_sound()?;
                let buffer = batches.open(context, false)?.buffer;
                (Some(batches), buffer)
            }
        };
        // SAFETY: the buffer is recording.
        unsafe { barrier(&context.device, buffer) };
        commands(&context.device, buffer);
        // A partner may refuse a later submission.
        let due = batches.filter(|_| self.partner().is_some());
        due.map_or(Ok(()), |batches| self.shared.submit(batches).map(drop))
    }

    /// Fails if no command could be queued.
    pub fn check(&self) -> Result<(), Error> {
        self.shared.lock_if_sound().map(drop)
    }

    /// Makes the stream fail for good, for an error that has left some work half queued.
    pub fn break_off(&self, error: Error) -> Error {
        if self.shared.check().is_err() || matches!(error, Error::Timeout { .. }) {
            return error;
        }
        let batches = self.shared.lock();
        self.shared.fail(error, batches.submitted)
    }

    /// Submits the open batch, and returns the number of the last submission.
    pub fn flush(&self) -> Result<u64, Error> {
        self.shared.submit(self.shared.lock())
    }

    /// The submission that holds, or will hold, the last command.
    pub fn last(&self) -> u64 {
        let batches = self.shared.lock();
        batches.submitted + u64::from(batches.open.is_some())
    }

    /// Waits for the commands so far, within the time limit.
    pub fn wait_idle(&self) -> Result<(), Error> {
        Submitted(Arc::clone(&self.shared.context), self.flush()?).wait_within(&self.timeouts)
    }

    /// Lavapipe makes no pipeline, image view or sampler while a command runs. So this must come before each, to do
    /// that wait within the time limit.
    pub fn wait_to_create(&self) -> Result<(), Error> {
        let must_wait = self.shared.context.offer.is_lavapipe && self.timeouts.has_limit();
        if must_wait { self.wait_idle() } else { Ok(()) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // These fail only if the device is lost, and then nothing runs on it.
        let _ = self.flush();
        self.shared.lock().closing = true;
        self.shared.wake.notify_one();
        if let Some(submitter) = self.submitter.take() {
            let _ = submitter.join();
        }
        let (context, batches) = (&*self.shared.context, self.shared.lock());
        let (device, is_shared) = (&context.device, self.shared.partner.is_some());
        if is_shared && self.shared.check().is_ok() {
            let _ = context.wait(batches.submitted, Deadline::NEVER);
        }
        // SAFETY: the queue is locked, and after the wait no command buffer is in use.
        unsafe {
            if !is_shared {
                let _ = device.queue_wait_idle(*context.lock_queue());
            }
            device.destroy_command_pool(batches.pool, None);
            for batch in batches.sent.iter().chain(&batches.spare).chain(&batches.open) {
                device.destroy_query_pool(batch.stamps, None);
            }
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Batches> {
        self.batches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_if_sound(&self) -> Result<MutexGuard<'_, Batches>, Error> {
        self.partner.as_ref().map_or(Ok(()), |partner| partner.check())?;
        self.check().map(|()| self.lock())
    }

    fn check(&self) -> Result<(), Error> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Keeps an error for all later calls, once the `last` submission that was made has finished. So after a failure nothing runs.
    fn fail(&self, error: Error, last: u64) -> Error {
        // This fails only on a device that runs nothing.
        let _ = self.context.wait(last, Deadline::NEVER);
        self.failure.get_or_init(|| error).clone()
    }

    /// Adds a load to a batch that has room for it, and gives the buffer in which it follows all earlier commands.
    fn make_room(&self, load: Load) -> Result<(MutexGuard<'_, Batches>, vk::CommandBuffer), Error> {
        let mut batches = self.lock_if_sound()?;
        let most = pace::max_commands(self.context.offer.is_nvidia);
        let is_full = batches.open.as_ref().is_some_and(|open| !open.plan.has_room_for(load, most));
        if is_full {
            self.submit(batches)?;
            batches = self.lock();
        }
        let batch = batches.open(&self.context, is_full || load.is_long())?;
        batch.plan.add(load);
        let buffer = batch.buffer;
        // SAFETY: the buffer is recording.
        unsafe { barrier(&self.context.device, buffer) };
        Ok((batches, buffer))
    }

    /// Submits the open batch, if there is one, and returns the number of the last submission. Others can
    /// record the next batch meanwhile.
    fn submit(&self, mut batches: MutexGuard<'_, Batches>) -> Result<u64, Error> {
        let turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        self.check()?;
        let Some(batch) = batches.open.take() else { return Ok(batches.submitted) };
        let buffer = batch.buffer;
        let number = batches.submitted + 1;
        let closed = batches.close(&self.context, batch);
        drop(batches);
        let sent = closed.and_then(|()| self.send(buffer, number));
        sent.map_err(|error| self.fail(error, number - 1))?;
        drop(turn);
        self.lock().submitted_at = Instant::now();
        Ok(number)
    }

    fn send(&self, buffer: vk::CommandBuffer, number: u64) -> Result<(), Error> {
        if let Some(partner) = &self.partner {
            return partner.submit(&self.context, buffer, number);
        }
        let (buffers, semaphores, values) = ([buffer], [self.context.timeline], [number]);
        let mut signal =
            vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&values);
        let submission = vk::SubmitInfo::default()
            .command_buffers(&buffers)
            .signal_semaphores(&semaphores)
            .push_next(&mut signal);
        let (queue, fence) = (self.context.lock_queue(), vk::Fence::null());
        // SAFETY: the buffer has been ended, and the queue is locked.
        let submitted = unsafe { self.context.device.queue_submit(*queue, &[submission], fence) };
        self.context.check("vkQueueSubmit", submitted)
    }

    fn submit_when_due(&self) {
        loop {
            let idle = |batches: &mut Batches| !batches.due && !batches.closing;
            let batches = self.wake.wait_while(self.lock(), idle);
            let batches = batches.unwrap_or_else(PoisonError::into_inner);
            if batches.closing {
                return;
            }
            let submitted = batches.submitted;
            drop(batches);

            let awaited = (submitted + 1).saturating_sub(DEPTH);
            if let Err(error) = self.context.wait(awaited, Deadline::NEVER) {
                self.failure.get_or_init(|| error);
                return;
            }
            let batches = self.lock();
            // A failure is kept for the next call.
            if batches.submitted == submitted && self.submit(batches).is_err() {
                return;
            }
        }
    }
}

impl Batches {
    /// The open batch, which is begun if there is none.
    fn open(&mut self, context: &Context, must_time: bool) -> Result<&mut Batch, Error> {
        if self.open.is_none() {
            let is_busy = self.retire(context)?;
            let batch = self.spare.pop().map_or_else(|| self.allocate(context), Ok)?;
            let info = vk::CommandBufferBeginInfo::default()
                .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            // SAFETY: the buffer is new or its submission has finished, and its pool allows resets.
            unsafe { context.device.begin_command_buffer(batch.buffer, &info) }
                .during("vkBeginCommandBuffer")?;
            let batch = self.open.insert(batch);
            if context.is_adopted() {
                // SAFETY: the buffer is recording.
                unsafe { full_barrier(&context.device, batch.buffer) };
            } else if is_busy && self.submitted >= self.timed + TIMING_PERIOD {
                self.timed = self.submitted;
                batch.time(context)?;
            }
        }
        let batch = self.open.as_mut().expect("it has been begun");
        if must_time {
            batch.time(context)?;
        }
        Ok(batch)
    }

    /// Learns from the submissions that have finished, and says whether any have not.
    fn retire(&mut self, context: &Context) -> Result<bool, Error> {
        let unfinished = self.submitted.saturating_sub(context.finished()?);
        // Lavapipe 25 waits for the whole device before it gives a timestamp.
        let may_ask = !context.offer.is_lavapipe || unfinished == 0 && !context.is_adopted();
        while self.sent.len() as u64 > unfinished
            && let Some(mut batch) = self.sent.pop_front()
        {
            let is_timed = std::mem::take(&mut batch.is_timed) && may_ask;
            batch.plan.finish(is_timed.then(|| stamps::interval(context, batch.stamps)).flatten());
            self.spare.push(batch);
        }
        Ok(unfinished > 0)
    }

    fn allocate(&self, context: &Context) -> Result<Batch, Error> {
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(self.pool)
            .command_buffer_count(1);
        // SAFETY: the lock guards the pool.
        let buffers = unsafe { context.device.allocate_command_buffers(&info) };
        let buffer = buffers.during("vkAllocateCommandBuffers")?[0];
        Ok(Batch { buffer, plan: Plan::default(), stamps: vk::QueryPool::null(), is_timed: false })
    }

    /// Ends the batch that was open, and counts it as submitted.
    fn close(&mut self, context: &Context, batch: Batch) -> Result<(), Error> {
        self.due = false;
        let Batch { buffer, stamps, is_timed, .. } = *self.sent.push_back_mut(batch);
        // SAFETY: the buffer is recording, and its pool is locked.
        unsafe {
            if is_timed {
                stamps::write(&context.device, buffer, stamps, 1);
            }
            match context.is_adopted() {
                true => full_barrier(&context.device, buffer),
                false => barrier_to_host(&context.device, buffer),
            }
            context.device.end_command_buffer(buffer).during("vkEndCommandBuffer")?;
        }
        self.submitted += 1;
        self.submitted_at = Instant::now();
        Ok(())
    }
}

impl Batch {
    /// Times what follows, if the queue can, and what came before holds no kernel that would be missed.
    fn time(&mut self, context: &Context) -> Result<(), Error> {
        if self.is_timed || !self.plan.is_empty() || context.offer.timestamp_bits == 0 {
            return Ok(());
        }
        if self.stamps == vk::QueryPool::null() {
            self.stamps = stamps::create(context, 2)?;
        }
        // SAFETY: the buffer is recording, and the pool is not in use.
        unsafe { stamps::write(&context.device, self.buffer, self.stamps, 0) };
        self.is_timed = true;
        Ok(())
    }
}
