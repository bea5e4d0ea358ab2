//! The CPU device's engine: an interpreter that runs a batch of threads in lockstep, so that the
//! cost of decoding a step is shared and the step itself is a vector loop.
//!
//! [`lower`] flattens the IR into [`code`]: basic blocks over the registers that [`allocate`] picks.
//! [`launch`] cuts the [`grid`] into cohorts and hands them to one [`machine`] for each core, which
//! runs each as one [`batch`] or more. A thread of a batch is a *lane*, and a [`mask`] says which
//! lanes a block runs for.
//!
//! A launch is a future that is pending every so many steps, and needs no waking. So its caller can
//! hand it to another thread midway.

mod allocate;
mod batch;
pub(crate) mod checker;
mod code;
mod compute;
mod grid;
mod image;
mod lanewise;
mod launch;
mod lower;
mod machine;
mod mask;
mod memory;
mod registers;
mod subgroup;
#[cfg(test)]
mod tests;

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use kernel_ir::{Stage, Verified};

use crate::base::{Error, Record};

/// How launches run.
#[derive(Clone, Copy)]
pub(crate) struct Options {
    /// Whether the [checker](crate::interpreter::checker) watches.
    pub checks: bool,
    /// For kernels that demand none: a power of two, up to 64.
    pub subgroup_size: u32,
}

/// Why a launch ended early.
pub(crate) enum Failure {
    Fault(Record),
    /// The checker's report.
    Finding(Error),
    /// It was told to stop.
    Halted,
}

/// A launch in progress.
pub(crate) struct Run {
    future: Pin<Box<dyn Future<Output = Option<Failure>> + Send>>,
    is_parallel: bool,
}

/// A kernel that is ready to run on the host.
pub(crate) struct Program {
    code: code::Code,
}

impl Program {
    /// Prepares a module, which must not be scheduled.
    pub fn new(module: Verified<'_>) -> Program {
        assert!(
            !matches!(module.stage, Stage::Scheduled(_)),
            "internal error: scheduled IR on the CPU"
        );
        let has_images = module.signature.params().iter().any(|param| param.kind.is_image());
        let laid_out = has_images.then(|| image::lay_out_images(&module));
        Program { code: lower::lower(laid_out.as_ref().unwrap_or(&module)) }
    }

    /// Readies a run of the grid that an argument block describes. It stops soon after `is_halted`.
    ///
    /// Of the threads that fault, it reports the first in grid order. In a group kernel, that is the
    /// first of the first group, among those that fault before the same barrier.
    ///
    /// # Safety
    ///
    /// Each slice in `block` must give the host address and length of initialised memory. From the
    /// run's first advance to its last, nothing else may write to any of them, or read one that the
    /// kernel can write.
    pub unsafe fn start(
        self: Arc<Self>,
        block: Vec<u8>,
        options: Options,
        is_halted: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Run {
        let plan = launch::Partition::new(&self.code, &block, options);
        let future = Box::pin(async move {
            // SAFETY: the caller vouches for the slices until the run ends, as `buffers` does.
            let buffers = unsafe { memory::Buffer::all_in(&block, &self.code.module.signature) };
            launch::run(&self.code, &block, &buffers, plan?, &is_halted).await
        });
        Run { future, is_parallel: plan.is_some_and(|plan| plan.cores > 1) }
    }
}

impl Run {
    /// Whether it takes several cores, and so does all its work in one advance.
    pub fn is_parallel(&self) -> bool {
        self.is_parallel
    }

    /// Does some of the work, and tells how the launch ended if it has.
    ///
    /// # Panics
    ///
    /// If the kernel accesses memory out of bounds with no check before it.
    pub fn advance(&mut self) -> Poll<Option<Failure>> {
        self.future.as_mut().poll(&mut Context::from_waker(Waker::noop()))
    }
}
