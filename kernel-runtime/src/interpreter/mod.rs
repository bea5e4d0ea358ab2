//! Runs kernels on the host, for the CPU device and the checker.
//!
//! [`lower`] flattens a module into the [machine](crate::machine)'s code. On the way, [`select`] chooses the routines
//! of each operation, and then [`allocate`] picks the registers. A [`launch`] gives each core a [`share`] of the grid.
//! If the kernel has [`native`] code too, a [`contest`] decides which of the two runs.

mod allocate;
mod areas;
mod checker;
mod contest;
mod image;
mod launch;
mod lower;
mod native;
mod select;
mod share;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use kernel_ir::{CopyStep, Module, Ordering, Root, SourceId, Stage, Verified};

use self::contest::Contest;
pub(crate) use self::launch::Run;
use crate::base::native::Compiled;
use crate::base::{Error, Record};
use crate::machine::{Code, Isa, LANES};

/// How launches run.
#[derive(Clone, Copy)]
pub(crate) struct Options {
    /// Whether the [checker](crate::interpreter::checker) watches.
    pub checks: bool,
    /// For kernels that demand none: a power of two, up to 64.
    pub subgroup_size: u32,
    pub isa: Isa,
}

impl Options {
    /// With the processor's best instructions.
    pub fn new(checks: bool, subgroup_size: u32) -> Options {
        Options { checks, subgroup_size, isa: Isa::available().pop().expect("there is a baseline") }
    }
}

/// Why a launch ended early.
pub(crate) enum Failure {
    Fault(Record),
    /// The checker's report.
    Finding(Error),
    /// It was told to stop.
    Halted,
}

/// A kernel that is ready to run on the host.
pub(crate) struct Program {
    /// For its declarations.
    module: Module,
    code: Arc<Code>,
    /// What each tag stands for, but that of a check, which is its site.
    events: Vec<Event>,
    /// Each of the code's areas.
    roots: Vec<Root>,
    /// Bytes of locals for each thread.
    frame_size: usize,
    /// A guess at the steps that one thread takes.
    cost: u64,
    /// Whether a loop reads an atomic, and so may be waiting for another group.
    may_wait: bool,
    /// Each of the module's, in whole words.
    tables: Vec<Arc<[u64]>>,
    native: Option<Compiled>,
    /// One for each power of two of threads in a cohort, on which the machine's speed depends.
    contests: [Contest; LANES.ilog2() as usize + 1],
}

/// A step that the checker is told of.
#[derive(Clone, Copy)]
enum Event {
    /// A load or a store.
    Access(SourceId),
    Atomic {
        source: SourceId,
        ordering: Ordering,
        reads: bool,
    },
    Fence(Ordering),
    Copy(CopyStep),
    SubgroupBarrier,
    Barrier(SourceId),
}

impl Program {
    /// Prepares a module, which must not be scheduled, and the code that the macro wrote for that very module.
    pub fn new(module: Verified<'_>, native: Option<Compiled>) -> Program {
        assert!(
            !matches!(module.stage, Stage::Scheduled(_)),
            "internal error: scheduled IR on the CPU"
        );
        let has_images = module.signature.params().iter().any(|param| param.kind.is_image());
        let module =
            if has_images { image::lay_out_images(&module) } else { Module::clone(&module) };
        Program { native, ..lower::lower(module) }
    }
}
