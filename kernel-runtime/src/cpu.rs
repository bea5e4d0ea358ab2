//! The CPU back end and the checker. Each command runs before the call that queues it returns.

mod image;

use std::alloc::{self, Layout};
use std::collections::HashMap;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::time::{Duration, Instant};

use kernel_ir::abi;

use crate::driver::{Driver, Fence, Job, Mapped, Opened, Record, Span, Stamp};
use crate::host_memory::HostMemory;
use crate::interpreter::{Failure, Options, Program};
use crate::programs::Programs;
use crate::{Capabilities, Element, Error};

/// A cache line, so that threads that work on two buffers never share one.
const ALIGN: usize = 64;

/// Bytes of group memory: more than any GPU has, and few enough to stay in a core's cache.
const GROUP_MEMORY: u64 = 1 << 20;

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
            memory: HostMemory::default(),
            options,
            findings: HashMap::new(),
            mapped: Vec::new(),
            programs: Programs::new(),
            opened: Instant::now(),
        }),
    }
}

struct Cpu {
    memory: HostMemory,
    options: Options,
    /// The checker's reports that the queue has yet to collect, by their launch's claim.
    findings: HashMap<u64, Error>,
    mapped: Vec<Span>,
    programs: Programs<Program>,
    opened: Instant,
}

fn pointer<T>(address: u64) -> *mut T {
    ptr::with_exposed_provenance_mut(address as usize)
}

impl Cpu {
    /// The interpreter runs the IR from before scheduling, so one program serves all variants.
    fn program(&mut self, job: &Job) -> Result<&Arc<Program>, Error> {
        self.programs.get_or_compile(job, 0, || {
            let mut module = match self.options.checks {
                true => job.kernel.unoptimised()?,
                false => job.parsed.module.clone(),
            };
            module.fix_sizes(job.arguments);
            kernel_ir::verify(&module).map(Program::new).map_err(|error| job.kernel.invalid(error))
        })
    }
}

impl Driver for Cpu {
    fn allocate(&mut self, len: u64) -> Result<Span, Error> {
        self.memory.admit(len)?;
        let refused = || Error::out_of_memory(len, "the host's allocator refused");
        let layout = Layout::from_size_align(len as usize, ALIGN).map_err(|_| refused())?;
        assert!(len > 0);
        // SAFETY: the size is not zero.
        let memory = NonNull::new(unsafe { alloc::alloc(layout) }).ok_or_else(refused)?;
        Ok(Span { allocation: 0, address: memory.as_ptr().expose_provenance() as u64, len })
    }

    fn allocate_mapped(&mut self, len: u64) -> Result<Mapped, Error> {
        let span = self.allocate(len)?;
        self.mapped.push(span);
        let host = NonNull::new(pointer(span.address)).expect("an allocation is not null");
        Ok(Mapped { span, host })
    }

    unsafe fn free(&mut self, span: Span) {
        // SAFETY: `allocate` made the span with this layout, and no command is in flight.
        unsafe {
            let layout = Layout::from_size_align_unchecked(span.len as usize, ALIGN);
            alloc::dealloc(pointer(span.address), layout);
        }
    }

    unsafe fn copy(&mut self, from: Span, to: Span) -> Result<(), Error> {
        let (source, len) = (pointer::<u8>(from.address), to.len as usize);
        // SAFETY: the caller promises live spans of one length that do not overlap.
        unsafe { ptr::copy_nonoverlapping(source, pointer(to.address), len) };
        Ok(())
    }

    unsafe fn fill(&mut self, to: Span, word: u32) -> Result<(), Error> {
        let (words, count) = (pointer::<u32>(to.address), to.len as usize / 4);
        // Doubling what is filled runs at the speed of `memcpy` in a debug build too. The pieces
        // stop growing while their source still fits in the cache.
        // SAFETY: the caller promises at least one live, aligned word, and each copy is from the
        // words filled so far to those after them.
        unsafe {
            words.write(word);
            let mut filled = 1;
            while filled < count {
                let piece = filled.min(count - filled).min(16 << 10);
                ptr::copy_nonoverlapping(words, words.add(filled), piece);
                filled += piece;
            }
        }
        Ok(())
    }

    fn prepare(&mut self, job: &Job) -> Result<(), Error> {
        self.program(job).map(drop)
    }

    unsafe fn launch(&mut self, job: &Job, block: &mut [u8]) -> Result<(), Error> {
        let options = self.options;
        let program = self.program(job)?;
        // SAFETY: the caller vouches for the block, and this driver's addresses are the host's.
        if let Some(failure) = unsafe { program.run(block, options) } {
            let claim = u64::decode(&block[abi::FAULT_CLAIM as usize..]);
            let record = match failure {
                Failure::Fault(record) => record,
                Failure::Finding(report) => {
                    self.findings.insert(claim, report);
                    [u8::MAX; _]
                }
            };
            // SAFETY: the block's claim is live, and holds the address of a live record.
            unsafe {
                let address = pointer::<u64>(claim + u64::from(abi::CLAIM_RECORD)).read();
                pointer::<Record>(address).write(record);
            }
        }
        Ok(())
    }

    fn take_finding(&mut self, claim: Span) -> Option<Error> {
        self.findings.remove(&claim.address)
    }

    fn fence(&mut self) -> Result<Box<dyn Fence>, Error> {
        Ok(Box::new(Passed))
    }

    fn reclaim(&mut self) {
        self.programs.reclaim();
    }

    fn stamp(&mut self) -> Result<Stamp, Error> {
        Ok(Stamp(self.opened.elapsed().as_nanos() as usize))
    }

    fn elapsed(&mut self, start: Stamp, end: Stamp) -> Result<Duration, Error> {
        Ok(Duration::from_nanos((end.0 - start.0) as u64))
    }

    fn release(&mut self, _: Stamp) {}
}

impl Drop for Cpu {
    fn drop(&mut self) {
        while let Some(span) = self.mapped.pop() {
            // SAFETY: `allocate` made it, and mapped memory lives only as long as the driver.
            unsafe { self.free(span) };
        }
    }
}

struct Passed;

impl Fence for Passed {
    fn wait(&self) -> Result<(), Error> {
        Ok(())
    }
}
