//! The CPU back end and the checker.

mod heap;
mod image;
mod launch;
mod stream;

use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use kernel_ir::abi;

use self::heap::Heap;
use self::launch::{Findings, Launch};
use self::stream::Stream;
use crate::base::{Error, Timeouts, Wire, lock};
use crate::driver::{
    Capabilities, Driver, Fence, HostMemory, Job, Mapped, Opened, Programs, Span, Stamp, timed,
};
use crate::interpreter::{Options, Program};

/// Bytes of group memory: more than any GPU has, and few enough to stay in a core's cache.
const GROUP_MEMORY: u64 = 1 << 20;

/// The most bytes that are allocated ahead of the stream, which has yet to touch or free them.
const MAX_AHEAD: u64 = 256 << 20;

/// The subgroup size unless one is chosen: that of NVIDIA's GPUs.
pub(crate) const SUBGROUP_SIZE: u32 = 32;

pub(crate) fn open(options: Options) -> Opened {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = if options.checks { 1 } else { cores };
    let memory = HostMemory::total().unwrap_or(isize::MAX as u64);
    Opened {
        name: format!("{}-thread {} host", threads, std::env::consts::ARCH),
        capabilities: Capabilities::complete(false, memory, GROUP_MEMORY, options.subgroup_size),
        driver: Box::new(Cpu {
            stream: Stream::default(),
            timeouts: Arc::new(Timeouts::new(true)),
            heap: Arc::new(Mutex::new(Heap::new(memory))),
            ahead: 0,
            options,
            findings: Findings::default(),
            mapped: Vec::new(),
            programs: Programs::new(),
            opened: Instant::now(),
            stamps: Vec::new(),
            free_stamps: Vec::new(),
        }),
    }
}

struct Cpu {
    stream: Stream,
    timeouts: Arc<Timeouts>,
    heap: Arc<Mutex<Heap>>,
    /// Bytes allocated since the stream was last seen idle.
    ahead: u64,
    options: Options,
    findings: Findings,
    mapped: Vec<Span>,
    programs: Programs<Program>,
    opened: Instant,
    /// Nanoseconds since `opened`.
    stamps: Vec<Arc<AtomicU64>>,
    free_stamps: Vec<Stamp>,
}

fn pointer<T>(address: u64) -> *mut T {
    ptr::with_exposed_provenance_mut(address as usize)
}

/// # Safety
///
/// The spans are live and of one length, and do not overlap. Nothing else is using them.
unsafe fn copy(from: Span, to: Span) {
    let (source, len) = (pointer::<u8>(from.address), to.len as usize);
    // SAFETY: the caller's promise.
    unsafe { ptr::copy_nonoverlapping(source, pointer(to.address), len) };
}

/// # Safety
///
/// `to` is at least one live, aligned word. Nothing else is using it.
unsafe fn fill(to: Span, word: u32) {
    let (words, count) = (pointer::<u32>(to.address), to.len as usize / 4);
    // Doubling what is filled runs at the speed of `memcpy` in a debug build too. The pieces
    // stop growing while their source still fits in the cache.
    // SAFETY: the caller's promise, and each copy is from the words filled so far to those after them.
    unsafe {
        words.write(word);
        let mut filled = 1;
        while filled < count {
            let piece = filled.min(count - filled).min(16 << 10);
            ptr::copy_nonoverlapping(words, words.add(filled), piece);
            filled += piece;
        }
    }
}

/// The threads of an indirect launch.
///
/// # Safety
///
/// `count` is live, aligned words. Nothing is writing them.
unsafe fn size_of_grid(count: Span, unit: [u32; 3]) -> [u64; 3] {
    // SAFETY: the caller's promise.
    let count = unsafe {
        std::slice::from_raw_parts(pointer::<u32>(count.address), count.len as usize / 4)
    };
    [0, 1, 2].map(|axis| u64::from(*count.get(axis).unwrap_or(&1)) * u64::from(unit[axis]))
}

impl Cpu {
    /// The interpreter runs the IR from before scheduling, so one program serves all variants.
    fn program(&mut self, job: &Job) -> Result<&Arc<Program>, Error> {
        if self.programs.get(job, 0).is_none() {
            let checks = self.options.checks;
            let program = timed(job, |job| {
                let mut module =
                    if checks { job.kernel.lowered()? } else { job.kernel.rooted()?.clone() };
                module.fix_sizes(job.arguments);
                let module =
                    kernel_ir::verify(&module).map_err(|error| job.kernel.invalid(error))?;
                Ok(Program::new(module, job.kernel.native.filter(|_| !checks)))
            })?;
            self.programs.insert(job, 0, program);
        }
        Ok(self.programs.get(job, 0).expect("it has been made"))
    }
}

impl Driver for Cpu {
    fn timeouts(&self) -> &Arc<Timeouts> {
        &self.timeouts
    }

    fn allocate(&mut self, len: u64) -> Result<Span, Error> {
        self.ahead = if self.stream.is_idle() { 0 } else { self.ahead.saturating_add(len) };
        if self.ahead > MAX_AHEAD {
            self.stream.fence().wait_within(&self.timeouts)?;
            self.ahead = 0;
        }
        lock(&self.heap).allocate(len)
    }

    fn allocate_mapped(&mut self, len: u64) -> Result<Mapped, Error> {
        let span = self.allocate(len)?;
        self.mapped.push(span);
        let host = NonNull::new(pointer(span.address)).expect("an allocation is not null");
        Ok(Mapped { span, host })
    }

    unsafe fn free(&mut self, span: Span) {
        let heap = Arc::clone(&self.heap);
        // SAFETY: `allocate` made the span, and the commands before have finished.
        self.stream.run(move || unsafe { lock(&heap).free(span) });
    }

    unsafe fn copy(&mut self, from: Span, to: Span) -> Result<(), Error> {
        // SAFETY: the caller vouches for the spans, which only a later command can free.
        self.stream.run(move || unsafe { copy(from, to) });
        Ok(())
    }

    unsafe fn fill(&mut self, to: Span, word: u32) -> Result<(), Error> {
        // SAFETY: as for `copy`.
        self.stream.run(move || unsafe { fill(to, word) });
        Ok(())
    }

    fn prepare(&mut self, job: &Job) -> Result<(), Error> {
        self.program(job).map(drop)
    }

    unsafe fn launch(&mut self, job: &Job, block: &mut [u8]) -> Result<(), Error> {
        let (program, timeouts) = (Arc::clone(self.program(job)?), Arc::clone(&self.timeouts));
        let watched = (Arc::clone(&timeouts), timeouts.count());
        let (kernel, findings) = (job.kernel.clone(), Arc::clone(&self.findings));
        let (options, unit) = (self.options, job.unit());
        let start = move |block: Vec<u8>| Launch {
            claim: u64::decode(&block[abi::FAULT_CLAIM as usize..]),
            // SAFETY: the caller vouches for the block, and this driver's addresses are the host's.
            // The run advances only after the commands before it, and ends before those after it.
            run: unsafe { program.start(block, options, watched) },
            kernel,
            findings,
            timeouts,
        };
        let (count, mut block) = (job.count, block.to_vec());
        let start = move || {
            if let Some(count) = count {
                // SAFETY: the caller vouches for the count, and the commands before have finished.
                unsafe { size_of_grid(count, unit) }.encode(&mut block[abi::GRID_SIZE as usize..]);
            }
            start(block)
        };
        if !self.stream.is_idle() {
            self.stream.defer(Box::new(|| start().finish()));
            return Ok(());
        }
        let mut launch = start();
        if !launch.try_to_finish() {
            self.stream.defer(Box::new(|| launch.finish()));
        }
        Ok(())
    }

    fn take_finding(&mut self, claim: Span) -> Option<Error> {
        lock(&self.findings).remove(&claim.address)
    }

    fn fence(&mut self) -> Result<Box<dyn Fence>, Error> {
        Ok(self.stream.fence())
    }

    fn reclaim(&mut self) {
        self.programs.reclaim();
    }

    fn stamp(&mut self) -> Result<Stamp, Error> {
        let stamp = self.free_stamps.pop().unwrap_or_else(|| {
            self.stamps.push(Arc::default());
            Stamp(self.stamps.len() - 1)
        });
        let (time, opened) = (Arc::clone(&self.stamps[stamp.0]), self.opened);
        self.stream.run(move || time.store(opened.elapsed().as_nanos() as u64, Relaxed));
        Ok(stamp)
    }

    fn elapsed(&mut self, start: Stamp, end: Stamp) -> Result<Duration, Error> {
        let [start, end] = [start, end].map(|stamp| self.stamps[stamp.0].load(Relaxed));
        Ok(Duration::from_nanos(end - start))
    }

    fn release(&mut self, stamp: Stamp) {
        self.free_stamps.push(stamp);
    }
}

impl Drop for Cpu {
    fn drop(&mut self) {
        while let Some(span) = self.mapped.pop() {
            // SAFETY: `allocate` made it, and mapped memory lives only as long as the driver.
            unsafe { self.free(span) };
        }
    }
}
