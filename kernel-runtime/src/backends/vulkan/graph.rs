//! Records commands in a secondary command buffer, which any number of batches then execute.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::vk;

use super::context::Context;
use super::pipelines::Pipeline;
use super::{Call, Vulkan};
use crate::base::Error;
use crate::driver::{Command, Driver, Loops, Recorder, Recording};

/// The recordings' own pool, since they may be dropped on any thread and outlive the stream.
pub(super) struct Pool {
    context: Arc<Context>,
    handle: Mutex<vk::CommandPool>,
}

struct Graph {
    pool: Arc<Pool>,
    buffer: vk::CommandBuffer,
    /// The cache may drop these while the buffer still names them.
    pipelines: Vec<Arc<Pipeline>>,
    /// If the buffer is one iteration of a loop.
    #[cfg(feature = "macros")]
    repeats: Option<super::loops::Loop>,
}

impl Recorder for Vulkan {
    unsafe fn record(&mut self, commands: &mut [Command]) -> Result<Recording, Error> {
        let pool = Arc::clone(&self.recordings);
        let mut graph = Graph {
            buffer: pool.allocate()?,
            pool: Arc::clone(&pool),
            pipelines: Vec::new(),
            #[cfg(feature = "macros")]
            repeats: None,
        };
        for command in &*commands {
            if let Command::Launch { job, .. } = command {
                graph.pipelines.push(Arc::clone(self.pipeline(job)?));
            }
        }

        let (device, _lock) = (&pool.context.device, pool.lock());
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)
            .inheritance_info(&inheritance);
        // SAFETY: the buffer is new, and the lock guards its pool.
        unsafe { device.begin_command_buffer(graph.buffer, &info) }
            .during("vkBeginCommandBuffer")?;
        self.stream.diverted = Some(graph.buffer);
        // SAFETY: the caller vouches for each command.
        let recorded = unsafe {
            match commands {
                #[cfg(feature = "macros")]
                [Command::Begin { .. }, ..] => {
                    self.record_loop(commands).map(|it| graph.repeats = Some(it))
                }
                _ => commands.iter_mut().try_for_each(|command| self.run_command(command)),
            }
        };
        self.stream.diverted = None;
        recorded?;
        // SAFETY: the buffer is recording.
        unsafe { device.end_command_buffer(graph.buffer) }.during("vkEndCommandBuffer")?;
        Ok(Arc::new(graph))
    }

    fn loops(&self) -> Loops {
        // The kernels that run a loop are written as a user's are.
        if cfg!(feature = "macros") { Loops::Simple } else { Loops::None }
    }

    unsafe fn amend(&mut self, _: &Recording, _: usize, _: &mut Command) -> Result<bool, Error> {
        // Arguments are push constants, which are part of the buffer.
        Ok(false)
    }

    unsafe fn replay(&mut self, recording: &Recording) -> Result<(), Error> {
        let graph: &Graph =
            recording.downcast_ref().expect("a driver is given only its own recordings");
        // SAFETY: the batch is recording, the graph's buffer may be in use any number of times, and
        // the caller vouches for the memory.
        let execute = |device: &ash::Device, batch| unsafe {
            device.cmd_execute_commands(batch, &[graph.buffer])
        };
        #[cfg(feature = "macros")]
        if let Some(repeats) = &graph.repeats {
            // SAFETY: the caller's promise.
            return unsafe { self.run_loop(repeats, &|vulkan| vulkan.stream.defer(execute)) };
        }
        self.stream.run(execute)
    }
}

impl Vulkan {
    /// # Safety
    ///
    /// As for the [`Driver`] method of its name.
    pub(super) unsafe fn run_command(&mut self, command: &mut Command) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe {
            match command {
                Command::Launch { job, block } => self.launch(job, block),
                Command::Copy { from, to } => self.copy(*from, *to),
                Command::Fill { to, word } => self.fill(*to, *word),
                Command::Nothing => Ok(()),
                Command::Begin { .. } | Command::Repeat { .. } => {
                    unreachable!("a simple loop holds no other")
                }
            }
        }
    }
}

impl Pool {
    pub fn new(context: Arc<Context>) -> Result<Pool, Error> {
        let info =
            vk::CommandPoolCreateInfo::default().queue_family_index(context.offer.queue_family);
        // SAFETY: the device was made with a queue of this family.
        let handle = unsafe { context.device.create_command_pool(&info, None) }
            .during("vkCreateCommandPool")?;
        Ok(Pool { context, handle: Mutex::new(handle) })
    }

    fn allocate(&self) -> Result<vk::CommandBuffer, Error> {
        let handle = self.lock();
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(*handle)
            .level(vk::CommandBufferLevel::SECONDARY)
            .command_buffer_count(1);
        // SAFETY: the lock guards the pool.
        let buffers = unsafe { self.context.device.allocate_command_buffers(&info) };
        Ok(buffers.during("vkAllocateCommandBuffers")?[0])
    }

    fn lock(&self) -> MutexGuard<'_, vk::CommandPool> {
        self.handle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: each of its buffers held the pool, so all have been freed.
        unsafe { self.context.device.destroy_command_pool(*self.lock(), None) };
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let handle = self.pool.lock();
        // SAFETY: the lock guards the pool, and the queue's log keeps a graph until its replays
        // have finished.
        unsafe { self.pool.context.device.free_command_buffers(*handle, &[self.buffer]) };
    }
}
