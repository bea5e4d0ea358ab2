//! Commands in order, submitted in batches.
//!
//! A submission costs several times what a command does. So while the device has work, commands
//! gather in an open batch, and a thread submits that batch as soon as the device needs it.
//!
//! An application's queue gets each command at once, between full barriers, which keeps the commands in
//! order with the application's own.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use ash::vk;

use super::Call;
use super::context::{Context, Submitted};
use crate::base::{Deadline, Error, Timeouts};
use crate::driver::Fence;

/// Submissions that keep the device busy: one that runs, and one that follows without a gap.
const DEPTH: u64 = 2;

/// A command this soon after a submission is taken for one of a burst, and left to the submitter. A device
/// that is quicker than a submission would otherwise never have work, and get each command by itself.
const BURST: Duration = Duration::from_micros(50);

pub(super) struct Stream {
    shared: Arc<Shared>,
    submitter: Option<JoinHandle<()>>,
    /// A buffer that is recording a graph, and takes the commands in place of the open batch.
    pub diverted: Option<vk::CommandBuffer>,
    pub timeouts: Arc<Timeouts>,
}

struct Shared {
    context: Arc<Context>,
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
    open: Option<vk::CommandBuffer>,
    /// Whether the submitter must see to the open batch.
    due: bool,
    submitted: u64,
    submitted_at: Instant,
    /// The command buffers of the last submissions, oldest first.
    sent: VecDeque<vk::CommandBuffer>,
    closing: bool,
}

impl Stream {
    pub fn new(context: Arc<Context>) -> Result<Stream, Error> {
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
            submitted_at: Instant::now(),
            sent: VecDeque::new(),
            closing: false,
        });
        let (turn, failure) = (Mutex::new(()), OnceLock::new());
        let shared = Arc::new(Shared { context, batches, turn, failure, wake: Condvar::new() });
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

    /// Records commands that follow all earlier ones, and sees to it that they start.
    pub fn run(&self, commands: impl FnOnce(&ash::Device, vk::CommandBuffer)) -> Result<(), Error> {
        if self.diverted.is_some() {
            return self.defer(commands);
        }
        let context = &*self.shared.context;
        let mut batches = self.shared.lock_if_sound()?;
        batches.record(context, commands)?;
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

    /// Records commands that can wait for the next ones.
    pub fn defer(
        &self,
        commands: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<(), Error> {
        let context = &*self.shared.context;
        let Some(buffer) = self.diverted else {
            return self.shared.lock_if_sound()?.record(context, commands);
        };
        // SAFETY: the buffer is recording.
        unsafe { barrier(&context.device, buffer) };
        commands(&context.device, buffer);
        Ok(())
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
        let (device, batches) = (&self.shared.context.device, self.shared.lock());
        // SAFETY: the queue is locked, and after the wait no command buffer is in use.
        unsafe {
            let _ = device.queue_wait_idle(*self.shared.context.lock_queue());
            device.destroy_command_pool(batches.pool, None);
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Batches> {
        self.batches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_if_sound(&self) -> Result<MutexGuard<'_, Batches>, Error> {
        self.check().map(|()| self.lock())
    }

    fn check(&self) -> Result<(), Error> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Submits the open batch, if there is one, and returns the number of the last submission. Others can
    /// record the next batch meanwhile.
    fn submit(&self, mut batches: MutexGuard<'_, Batches>) -> Result<u64, Error> {
        let turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        self.check()?;
        let Some(buffer) = batches.open.take() else { return Ok(batches.submitted) };
        let (closed, number) = (batches.close(&self.context, buffer), batches.submitted);
        drop(batches);
        let sent = closed.and_then(|()| self.send(buffer, number));
        sent.map_err(|error| self.failure.get_or_init(|| error).clone())?;
        drop(turn);
        self.lock().submitted_at = Instant::now();
        Ok(number)
    }

    fn send(&self, buffer: vk::CommandBuffer, number: u64) -> Result<(), Error> {
        let (buffers, semaphores, values) = ([buffer], [self.context.timeline], [number]);
        let mut signal =
            vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&values);
        let submission = vk::SubmitInfo::default()
            .command_buffers(&buffers)
            .signal_semaphores(&semaphores)
            .push_next(&mut signal);
        let (queue, fence) = (self.context.lock_queue(), vk::Fence::null());
        // SAFETY: the buffer has been ended, and the queue is locked.
        unsafe { self.context.device.queue_submit(*queue, &[submission], fence) }
            .during("vkQueueSubmit")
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
    fn record(
        &mut self,
        context: &Context,
        commands: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<(), Error> {
        let buffer = match self.open {
            Some(buffer) => buffer,
            None => self.begin(context)?,
        };
        // SAFETY: the buffer is recording.
        unsafe { barrier(&context.device, buffer) };
        commands(&context.device, buffer);
        Ok(())
    }

    fn begin(&mut self, context: &Context) -> Result<vk::CommandBuffer, Error> {
        let unfinished = self.submitted - context.finished()?;
        let buffer = match self.sent.len() as u64 > unfinished {
            true => self.sent.pop_front().expect("the length is not 0"),
            false => {
                let info = vk::CommandBufferAllocateInfo::default()
                    .command_pool(self.pool)
                    .command_buffer_count(1);
                // SAFETY: the lock guards the pool.
                unsafe { context.device.allocate_command_buffers(&info) }
                    .during("vkAllocateCommandBuffers")?[0]
            }
        };
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the buffer is new or its submission has finished, and its pool allows resets.
        unsafe { context.device.begin_command_buffer(buffer, &info) }
            .during("vkBeginCommandBuffer")?;
        if context.is_adopted() {
            // SAFETY: the buffer is recording.
            unsafe { full_barrier(&context.device, buffer) };
        }
        Ok(*self.open.insert(buffer))
    }

    /// Ends the batch that was open, and counts it as submitted.
    fn close(&mut self, context: &Context, buffer: vk::CommandBuffer) -> Result<(), Error> {
        self.due = false;
        // SAFETY: the buffer is recording, and its pool is locked.
        unsafe {
            match context.is_adopted() {
                true => full_barrier(&context.device, buffer),
                false => barrier_to_host(&context.device, buffer),
            }
            context.device.end_command_buffer(buffer).during("vkEndCommandBuffer")?;
        }
        self.submitted += 1;
        self.submitted_at = Instant::now();
        self.sent.push_back(buffer);
        Ok(())
    }
}

const STAGES: vk::PipelineStageFlags = vk::PipelineStageFlags::from_raw(
    vk::PipelineStageFlags::COMPUTE_SHADER.as_raw() | vk::PipelineStageFlags::TRANSFER.as_raw(),
);

/// Makes later commands wait for earlier ones, and see their writes.
///
/// # Safety
///
/// `buffer` is recording.
unsafe fn barrier(device: &ash::Device, buffer: vk::CommandBuffer) {
    use vk::AccessFlags as Access;
    let access =
        Access::SHADER_READ | Access::SHADER_WRITE | Access::TRANSFER_READ | Access::TRANSFER_WRITE;
    // SAFETY: the caller's promise.
    unsafe { publish_writes(device, buffer, STAGES, access) }
}

/// Lets later indirect dispatches see the counts that earlier commands wrote.
///
/// # Safety
///
/// `buffer` is recording.
#[cfg(feature = "macros")]
pub(super) unsafe fn barrier_to_dispatch(device: &ash::Device, buffer: vk::CommandBuffer) {
    let (stage, access) =
        (vk::PipelineStageFlags::DRAW_INDIRECT, vk::AccessFlags::INDIRECT_COMMAND_READ);
    // SAFETY: the caller's promise.
    unsafe { publish_writes(device, buffer, stage, access) }
}

/// Lets the host see the writes of earlier commands.
///
/// # Safety
///
/// `buffer` is recording.
unsafe fn barrier_to_host(device: &ash::Device, buffer: vk::CommandBuffer) {
    let (stage, access) = (vk::PipelineStageFlags::HOST, vk::AccessFlags::HOST_READ);
    // SAFETY: the caller's promise.
    unsafe { publish_writes(device, buffer, stage, access | vk::AccessFlags::HOST_WRITE) }
}

/// Orders earlier commands of any kind before later ones of any kind, and before the host.
///
/// # Safety
///
/// `buffer` is recording.
pub(super) unsafe fn full_barrier(device: &ash::Device, buffer: vk::CommandBuffer) {
    use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
    let memory = vk::MemoryBarrier::default()
        .src_access_mask(Access::MEMORY_WRITE)
        .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE);
    let (all, flags) = (Stage::ALL_COMMANDS, vk::DependencyFlags::empty());
    // SAFETY: the caller's promise.
    unsafe {
        device.cmd_pipeline_barrier(buffer, all, all | Stage::HOST, flags, &[memory], &[], &[])
    }
}

unsafe fn publish_writes(
    device: &ash::Device,
    buffer: vk::CommandBuffer,
    stages: vk::PipelineStageFlags,
    access: vk::AccessFlags,
) {
    let memory = vk::MemoryBarrier::default()
        .src_access_mask(vk::AccessFlags::SHADER_WRITE | vk::AccessFlags::TRANSFER_WRITE)
        .dst_access_mask(access);
    let flags = vk::DependencyFlags::empty();
    // SAFETY: the buffer is recording, and a compute queue has these stages.
    unsafe { device.cmd_pipeline_barrier(buffer, STAGES, stages, flags, &[memory], &[], &[]) }
}
