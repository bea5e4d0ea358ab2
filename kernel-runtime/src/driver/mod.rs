//! What a back end provides: an ordered stream of commands on raw memory.
//!
//! Staging, fill patterns, faults and poison are built on this in [`crate::queue`], once for all
//! back ends.

mod capabilities;
mod host_memory;
mod programs;
pub(crate) mod surface;

use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use kernel_ir::{ParamKind, Schedule, abi};

pub use self::capabilities::Capabilities;
pub(crate) use self::host_memory::HostMemory;
pub(crate) use self::programs::{Key, Programs, timed};
use self::surface::ImageDriver;
use crate::base::{Deadline, Decoded, Error, KernelRef, Timeouts, Wire};

/// The alignment that every allocation has at least: that of the widest access.
pub(crate) const MIN_ALIGN: u64 = 16;

/// The most commands in a recording.
pub(crate) const MAX_COMMANDS: usize = 1024;

/// A device that a back end has opened.
pub(crate) struct Opened {
    pub name: String,
    pub capabilities: Capabilities,
    pub driver: Box<dyn Driver>,
}

/// One device's stream. Each command starts without further calls, runs after those before it, and
/// sees what they wrote. Dropping the driver waits for them all, without limit.
pub(crate) trait Driver: Any + ImageDriver + Send {
    /// What limits its own waits, and all others on the device.
    fn timeouts(&self) -> &Arc<Timeouts>;

    /// Whether dropping it might wait for overdue work of another device.
    fn is_held_up(&self) -> bool {
        false
    }

    /// Allocates `len > 0` bytes with unspecified contents.
    fn allocate(&mut self, len: u64) -> Result<Span, Error>;

    /// Allocates memory that both sides can reach, for as long as the driver lives.
    fn allocate_mapped(&mut self, len: u64) -> Result<Mapped, Error>;

    /// Frees memory once the commands so far have finished.
    ///
    /// # Safety
    ///
    /// `span` is as [`Driver::allocate`] gave it, and is not used again.
    unsafe fn free(&mut self, span: Span);

    /// Copies bytes.
    ///
    /// # Safety
    ///
    /// The spans are live memory of this driver, of one length that is not 0, and do not overlap.
    unsafe fn copy(&mut self, from: Span, to: Span) -> Result<(), Error>;

    /// Repeats a word.
    ///
    /// # Safety
    ///
    /// `to` is live memory of this driver and is not empty. Its ends are multiples of 4.
    unsafe fn fill(&mut self, to: Span, word: u32) -> Result<(), Error>;

    /// Whether a job's code needs no [`Compilation`].
    fn has_code(&mut self, _job: &Job) -> bool {
        true
    }

    /// Checks that the device suits a job whose code it lacks, and gives the slow part of [`Driver::prepare`].
    fn compilation(&mut self, _job: &Job) -> Result<Compilation, Error> {
        unreachable!("it has all code")
    }

    /// Keeps what a job's [`Compilation`] has made.
    fn install(&mut self, _job: &Job, _code: Box<dyn Any>) -> Result<(), Error> {
        unreachable!("it has all code")
    }

    /// Compiles a job's code, unless that is done.
    fn prepare(&mut self, job: &Job) -> Result<(), Error> {
        if self.has_code(job) {
            return Ok(());
        }
        let code = timed(job, self.compilation(job)?)?;
        self.install(job, code)
    }

    /// What keeps it from running some ordinary kernels. It may try its arithmetic first.
    fn shortcomings(&mut self) -> Result<Vec<&'static str>, Error> {
        Ok(Vec::new())
    }

    /// Compiles a job's code, and says what each of its threads takes.
    fn resources(&mut self, job: &Job) -> Result<Resources, Error> {
        self.prepare(job).map(|()| Resources::default())
    }

    /// Runs a kernel, and compiles it first if need be. It may change the block's
    /// [`abi::FIRST_GROUP`].
    ///
    /// # Safety
    ///
    /// `block` follows the kernel's signature, and its addresses are live memory of this driver.
    unsafe fn launch(&mut self, job: &Job, block: &mut [u8]) -> Result<(), Error>;

    /// How commands are recorded, if replaying them is cheaper than queueing them again.
    fn recorder(&mut self) -> Option<&mut dyn Recorder> {
        None
    }

    /// Why the launch with this claim filled in its record, if that was not for a panic.
    fn take_finding(&mut self, _claim: Span) -> Option<Error> {
        None
    }

    /// Marks the end of the commands so far.
    fn fence(&mut self) -> Result<Box<dyn Fence>, Error>;

    /// The same, for a wait that leaves its core to others, however late it then wakes.
    fn sleeping_fence(&mut self) -> Result<Box<dyn Fence>, Error> {
        self.fence()
    }

    /// Releases what was held for commands that have finished.
    fn reclaim(&mut self) {}

    /// Notes the time at which the commands so far finish.
    fn stamp(&mut self) -> Result<Stamp, Error>;

    /// The time between two stamps that a fence has passed.
    fn elapsed(&mut self, start: Stamp, end: Stamp) -> Result<Duration, Error>;

    /// Lets a stamp be used again.
    fn release(&mut self, stamp: Stamp);
}

/// Has a GPU's driver compile a job's code, which can take seconds. It needs no lock.
pub(crate) type Compilation = Box<dyn FnOnce(&Job) -> Result<Box<dyn Any>, Error>>;

/// What a driver tells of [`Inspection`](crate::Inspection)'s fields of the same names.
#[derive(Default)]
pub(crate) struct Resources {
    pub registers: Option<u32>,
    pub local_memory: Option<u64>,
}

/// Records commands once, to run any number of times.
pub(crate) trait Recorder {
    /// Records commands, and compiles their kernels if need be.
    ///
    /// # Safety
    ///
    /// Each command meets the conditions of the [`Driver`] method of its name. Loops are whole, and their memory is
    /// live.
    unsafe fn record(&mut self, commands: &mut [Command]) -> Result<Recording, Error>;

    /// Which loops it records. A recording then is one whole loop, or has none.
    fn loops(&self) -> Loops;

    /// Replaces a command in later replays, or returns `false` if the recording must be made again.
    ///
    /// # Safety
    ///
    /// As for [`Recorder::record`]. This driver made the recording, which has such a position.
    unsafe fn amend(
        &mut self,
        recording: &Recording,
        position: usize,
        command: &mut Command,
    ) -> Result<bool, Error>;

    /// Runs the commands in the stream. It may wait for a loop, and after a timeout has run only some of that.
    ///
    /// # Safety
    ///
    /// This driver made the recording, the commands' memory is still live, and the recording is
    /// kept until they have finished.
    unsafe fn replay(&mut self, recording: &Recording) -> Result<(), Error>;
}

/// The loops that a [`Recorder`] takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Loops {
    None,
    /// Those that hold no other, and whose copies are of aligned words.
    Simple,
    All,
}

/// A driver's own form of some commands. It may be dropped without the queue's lock.
pub(crate) type Recording = Arc<dyn Any + Send + Sync>;

/// The arguments of a [`Driver`] method, to be recorded.
pub(crate) enum Command<'a> {
    Launch {
        job: &'a Job<'a>,
        block: Vec<u8>,
    },
    Copy {
        from: Span,
        to: Span,
    },
    Fill {
        to: Span,
        word: u32,
    },
    /// Only takes a position.
    Nothing,
    /// Starts a loop's body. The driver may use the claim's last eight bytes as it likes.
    Begin {
        claim: Span,
    },
    /// Goes back to the innermost `Begin` if the word `flag` is not zero and no claim between theirs has been taken.
    /// After `limit` iterations it takes its own claim instead, and fills in [`abi::RECORD_SITE`].
    Repeat {
        claim: Span,
        flag: Span,
        limit: usize,
    },
}

/// A point in a stream. It can be waited for without the queue's lock.
pub(crate) trait Fence: Send {
    /// Gives `true` when the commands before it have finished and the host can see what they wrote,
    /// or `false` at the deadline.
    fn wait(&self, deadline: Deadline) -> Result<bool, Error>;

    /// The same within a device's limit, where running out of time is an error.
    fn wait_within(&self, timeouts: &Timeouts) -> Result<(), Error> {
        let deadline = timeouts.deadline();
        if self.wait(deadline)? { Ok(()) } else { Err(timeouts.expire(deadline)) }
    }
}

/// A driver's name for a point in time.
#[derive(Clone, Copy)]
pub(crate) struct Stamp(pub usize);

/// Bytes of device memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    /// The driver's name for the allocation, where the address is not enough.
    pub allocation: usize,
    pub address: u64,
    pub len: u64,
}

impl Span {
    /// Whether the two share a byte.
    pub fn overlaps(self, other: Span) -> bool {
        self.address.max(other.address) < (self.address + self.len).min(other.address + other.len)
    }

    /// The `len` bytes from `offset` on.
    #[inline]
    pub fn part(self, offset: u64, len: u64) -> Span {
        assert!(offset <= self.len && len <= self.len - offset);
        Span { address: self.address + offset, len, ..self }
    }
}

/// Host memory that the device can reach.
pub(crate) struct Mapped {
    pub span: Span,
    pub host: NonNull<u8>,
}

// SAFETY: the mapping belongs to the process and not to a thread.
unsafe impl Send for Mapped {}

/// What a launch runs.
pub(crate) struct Job<'a> {
    pub kernel: &'a KernelRef,
    pub decoded: &'a Decoded,
    /// An index into the kernel's variants.
    pub variant: usize,
    /// Threads on each axis, none of them 0.
    pub size: [usize; 3],
    /// Groups on each axis, under the variant's schedule.
    pub groups: [u32; 3],
    /// The argument block, with its header blank.
    pub arguments: &'a [u8],
    /// Bytes.
    pub group_memory: u64,
    /// For an indirect launch, one to three `u32` that give its size when it runs, in [units](Job::unit). The launch
    /// does not write them, its variant serves any size, and `size` means nothing. On a GPU, `groups` along x take
    /// the grid's groups in turn.
    pub count: Option<Span>,
}

impl Job<'_> {
    /// Fills in the header of a copy of the argument block. In place of a size, an indirect launch has the address
    /// and the length of its count.
    #[inline]
    pub fn write_header(&self, claim: Span, block: &mut [u8]) {
        claim.address.encode(&mut block[abi::FAULT_CLAIM as usize..]);
        let size = &mut block[abi::GRID_SIZE as usize..];
        match self.count {
            None => self.size.encode(size),
            Some(count) => [count.address, count.len / 4].encode(size),
        }
    }

    /// The threads that one of a count stands for on each axis: a group's, if the author wrote a group kernel.
    pub fn unit(&self) -> [u32; 3] {
        let group = self.decoded.artifact.group;
        group.filter(|group| group.lanes.is_none()).map_or([1; 3], |group| group.size)
    }

    /// Which of the kernel's programs a GPU runs. A variant has a second for indirect launches.
    #[inline]
    pub fn program(&self) -> usize {
        2 * self.variant + usize::from(self.count.is_some())
    }

    /// The bits of the specialization constants, which its code is compiled for.
    pub fn constants(&self) -> &[u8] {
        &self.arguments[self.decoded.constants.clone()]
    }

    /// The same for the arguments that its variant takes as such constants.
    #[inline]
    pub fn specialization(&self) -> u32 {
        self.decoded.artifact.variants[self.variant]
            .specialization(self.arguments)
            .expect("the variant admits the job")
    }

    /// The number and value of each word of the specialization constants, hidden ones too.
    pub fn spec_words(&self) -> impl Iterator<Item = (u32, u32)> {
        let params = self.decoded.artifact.signature.params().iter();
        let constants = params.filter(|param| param.kind == ParamKind::Spec);
        let offsets =
            constants.flat_map(|param| (param.offset..param.offset + param.size()).step_by(4));
        let specialized = &self.decoded.artifact.variants[self.variant].specialized;
        offsets
            .chain(specialized.iter().copied())
            .map(|offset| (offset / 4, u32::decode(&self.arguments[offset as usize..])))
    }

    #[inline]
    pub fn schedule(&self) -> Schedule {
        self.decoded.artifact.variants[self.variant].schedule
    }

    pub fn ptx(&self) -> &str {
        self.decoded.artifact.ptx(self.variant)
    }

    pub fn spirv(&self) -> &[u32] {
        self.decoded.artifact.spirv(self.variant)
    }

    /// Gives a copy of the argument block what the variant's GPU code leaves to the host.
    #[inline]
    pub fn precompute(&self, block: &mut [u8]) {
        for value in &self.decoded.artifact.variants[self.variant].precomputed {
            value.write(self.size.map(|it| it as u64), self.arguments, block);
        }
    }

    /// Calls `dispatch` with the block and the group counts of each piece that fits in `limit`.
    pub fn split(
        &self,
        limit: [u32; 3],
        block: &mut [u8],
        mut dispatch: impl FnMut(&mut [u8], [u32; 3]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.precompute(block);
        let mut first = [0u32; 3];
        loop {
            let count = [0, 1, 2].map(|axis| limit[axis].min(self.groups[axis] - first[axis]));
            first.encode(&mut block[abi::FIRST_GROUP as usize..]);
            dispatch(block, count)?;
            let unfinished = |&axis: &usize| first[axis] + count[axis] < self.groups[axis];
            let Some(axis) = (0..3).find(unfinished) else { return Ok(()) };
            first[axis] += count[axis];
            first[..axis].fill(0);
        }
    }
}
