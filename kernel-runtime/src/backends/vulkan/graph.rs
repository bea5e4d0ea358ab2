//! Records commands in secondary command buffers, which any number of batches then execute.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::vk;

use super::context::Context;
use super::pace::{Load, Pace};
use super::pipelines::Pipeline;
use super::{Call, Vulkan};
use crate::base::Error;
use crate::driver::{Command, Driver, Loops, Recorder, Recording};

/// The recordings' own pool, since they may be dropped on any thread and outlive the stream.
pub(super) struct Pool {
    context: Arc<Context>,
    handle: Mutex<vk::CommandPool>,
}

/// The most commands in a piece. The first time, all of them go in one submission, however long they take.
const PIECE: usize = 32;

/// A part of a recording. A submission can end only between two.
pub(super) struct Piece {
    buffer: vk::CommandBuffer,
    commands: usize,
    pace: Arc<Pace>,
}

struct Graph {
    pool: Arc<Pool>,
    pieces: Vec<Piece>,
    /// The cache may drop these while the buffers still name them.
    pipelines: Vec<Arc<Pipeline>>,
    /// If the pieces are one iteration of a loop.
    #[cfg(feature = "macros")]
    repeats: Option<super::loops::Loop>,
}

impl Recorder for Vulkan {
    unsafe fn record(&mut self, commands: &mut [Command]) -> Result<Recording, Error> {
        let pool = Arc::clone(&self.recordings);
        let mut graph = Graph {
            pieces: Vec::new(),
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

        let handle = pool.lock();
        let mut pieces = Pieces {
            pool: *handle,
            is_loop: matches!(commands, [Command::Begin { .. }, ..]),
            all: &mut graph.pieces,
        };
        // SAFETY: the caller vouches for each command.
        let recorded = unsafe {
            match commands {
                #[cfg(feature = "macros")]
                [Command::Begin { .. }, ..] => {
                    self.record_loop(&mut pieces, commands).map(|it| graph.repeats = Some(it))
                }
                _ => commands.iter_mut().try_for_each(|command| {
                    pieces.count_command(self)?;
                    self.run_command(command)
                }),
            }
        };
        recorded.and(self.end_piece())?;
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
        let execute = |piece: &Piece| {
            let buffers = [piece.buffer];
            // SAFETY: the batch is recording, a piece's buffer may be in use any number of times, and
            // the caller vouches for the memory.
            move |device: &ash::Device, batch| unsafe {
                device.cmd_execute_commands(batch, &buffers)
            }
        };
        let pieces =
            || graph.pieces.iter().map(|it| (Load::Recorded(&it.pace, it.commands), execute(it)));
        self.stream.check()?;
        #[cfg(feature = "macros")]
        if let Some(repeats) = &graph.repeats {
            let iterate = |vulkan: &Vulkan| {
                pieces().try_for_each(|(load, it)| vulkan.stream.gather(load, it))
            };
            // SAFETY: the caller's promise.
            return unsafe { self.run_loop(repeats, &iterate) }
                .map_err(|it| self.stream.break_off(it));
        }
        let queued = pieces().try_for_each(|(load, execute)| self.stream.run(load, execute));
        queued.map_err(|error| self.stream.break_off(error))
    }
}

/// Those of a recording that is being made, in a pool that is locked.
pub(super) struct Pieces<'a> {
    pool: vk::CommandPool,
    is_loop: bool,
    all: &'a mut Vec<Piece>,
}

impl Pieces<'_> {
    /// Diverts the stream to a piece that has room for one more command.
    pub fn count_command(&mut self, vulkan: &mut Vulkan) -> Result<(), Error> {
        if let Some(last) = self.all.last_mut().filter(|last| last.commands < PIECE) {
            last.commands += 1;
            return Ok(());
        }
        vulkan.end_piece()?;
        let device = &vulkan.context.device;
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(self.pool)
            .level(vk::CommandBufferLevel::SECONDARY)
            .command_buffer_count(1);
        // SAFETY: the pool is locked.
        let buffers = unsafe { device.allocate_command_buffers(&info) };
        let buffer = buffers.during("vkAllocateCommandBuffers")?[0];
        self.all.push(Piece { buffer, commands: 1, pace: Arc::new(Pace::new(self.is_loop)) });
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)
            .inheritance_info(&inheritance);
        // SAFETY: the buffer is new, and its pool is locked.
        unsafe { device.begin_command_buffer(buffer, &info) }.during("vkBeginCommandBuffer")?;
        vulkan.stream.diverted = Some(buffer);
        Ok(())
    }
}

impl Vulkan {
    fn end_piece(&mut self) -> Result<(), Error> {
        let Some(buffer) = self.stream.diverted.take() else { return Ok(()) };
        // SAFETY: the buffer is recording, and its pool is locked.
        unsafe { self.context.device.end_command_buffer(buffer) }.during("vkEndCommandBuffer")
    }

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
        let (device, handle) = (&self.pool.context.device, self.pool.lock());
        for piece in &self.pieces {
            // SAFETY: the lock guards the pool, and the queue's log keeps a graph until its replays
            // have finished.
            unsafe { device.free_command_buffers(*handle, &[piece.buffer]) };
        }
    }
}
