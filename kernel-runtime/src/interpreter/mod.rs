//! The CPU device's engine: an interpreter that runs a batch of threads in lockstep, so that the
//! cost of decoding a step is shared and the step itself is a vector loop.
//!
//! [`lower`] flattens the IR into [`code`]: basic blocks over the registers that [`allocate`] picks.
//! [`launch`] cuts the [`grid`] into cohorts and hands them to one [`machine`] for each core, which
//! runs each as one [`batch`] or more. A thread of a batch is a *lane*, and a [`mask`] says which
//! lanes a block runs for.

mod allocate;
mod batch;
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

use kernel_ir::{Stage, Verified};

use crate::Error;
use crate::driver::Record;

/// How launches run.
#[derive(Clone, Copy)]
pub(crate) struct Options {
    /// Whether the [checker](crate::checker) watches.
    pub checks: bool,
    /// For kernels that demand none: a power of two, up to 64.
    pub subgroup_size: u32,
}

/// Why a launch ended early.
pub(crate) enum Failure {
    Fault(Record),
    /// The checker's report.
    Finding(Error),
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

    /// Runs the grid that an argument block describes, and waits for it.
    ///
    /// Of the threads that fault, it reports the first in grid order. In a group kernel, that is the
    /// first of the first group, among those that fault before the same barrier.
    ///
    /// # Panics
    ///
    /// If the kernel accesses memory out of bounds with no check before it.
    ///
    /// # Safety
    ///
    /// Each slice in `block` must give the host address and length of initialised memory. Until this
    /// returns, nothing else may write to any of them, or read one that the kernel can write.
    pub unsafe fn run(&self, block: &[u8], options: Options) -> Option<Failure> {
        // SAFETY: the caller vouches for the slices until this returns, and `buffers` ends here.
        let buffers = unsafe { memory::Buffer::all_in(block, &self.code.module.signature) };
        launch::run(&self.code, block, &buffers, options)
    }
}
