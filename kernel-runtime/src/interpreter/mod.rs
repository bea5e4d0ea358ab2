//! The CPU device's engine: an interpreter that runs a batch of threads in lockstep, so that the
//! cost of decoding a step is shared and the step itself is a vector loop.
//!
//! [`lower`] flattens the IR into [`code`]: basic blocks over the registers that [`allocate`] picks.
//! [`launch`] cuts the grid into batches and hands them to one [`machine`] for each core. A thread of
//! a batch is a *lane*, and a [`mask`] says which lanes a block runs for.

mod allocate;
mod code;
mod compute;
mod launch;
mod lower;
mod machine;
mod mask;
mod memory;
mod registers;
#[cfg(test)]
mod tests;

use kernel_ir::{Stage, Verified, abi};

/// A fault record in the ABI's layout.
type Record = [u8; abi::RECORD_SIZE as usize];

/// A kernel that is ready to run on the host.
pub(crate) struct Program {
    code: code::Code,
}

impl Program {
    /// Prepares a module, which must be at [`Stage::Rooted`].
    pub fn new(module: Verified<'_>) -> Program {
        assert_eq!(module.stage, Stage::Rooted, "internal error: the CPU runs rooted IR");
        Program { code: lower::lower(&module) }
    }

    /// Runs the grid that an argument block describes, and waits for it.
    ///
    /// Returns the record of the first thread in grid order that faults. The threads before that one
    /// have run to their end, and those after it may not have.
    ///
    /// # Panics
    ///
    /// If the kernel accesses memory out of bounds with no check before it.
    ///
    /// # Safety
    ///
    /// Each slice in `block` must give the host address and length of initialised memory. Until this
    /// returns, nothing else may write to any of them, or read one that the kernel can write.
    pub unsafe fn run(&self, block: &[u8]) -> Option<Record> {
        // SAFETY: the caller vouches for the slices until this returns, and `buffers` ends here.
        let buffers = unsafe { memory::Buffer::all_in(block, &self.code.signature) };
        launch::run(&self.code, block, &buffers)
    }
}
