//! Transfers inside a GPU's memory, as kernels: large copies, and all those of a [loop](super::loops).
//!
//! A driver may run its own copy command on an engine that is built for the link to the host,
//! which is several times slower than the memory, and far slower still at an odd address.

use kernel_ir::abi;

use super::Vulkan;
use crate::base::{Error, Kernel, KernelRef, Wire};
use crate::driver::{Driver, Job, Span};
use crate::prelude::{grid, kernel};

/// The fewest bytes for which a GPU gets a kernel. Below this, starting any command costs most.
pub(super) const THRESHOLD: u64 = 4 << 20;

#[kernel]
fn copy_buffer(to: &mut [u32], from: &[u32]) {
    to[grid::index()] = from[grid::index()];
}

#[kernel]
fn fill_buffer(to: &mut [u32], word: u32) {
    to[grid::index()] = word;
}

/// For a source that starts 8, 16 or 24 bits into `from`, which has one more word than `to`.
#[kernel]
fn copy_buffer_shifted(to: &mut [u32], from: &[u32], bits: u32) {
    let i = grid::index();
    to[i] = from[i] >> bits | from[i + 1] << (32 - bits);
}

/// A span as a kernel's argument, with elements of `stride` bytes.
pub(super) fn slice_of(span: Span, stride: u64) -> [u8; abi::SLICE_SIZE as usize] {
    let mut bytes = [0; _];
    [span.address, span.len / stride].encode(&mut bytes);
    bytes
}

impl Vulkan {
    /// Whether a kernel is the better way to reach a span.
    pub(super) fn is_bulk(&self, span: Span) -> bool {
        span.len >= self.bulk_threshold && self.memory.is_local(span)
    }

    /// # Safety
    ///
    /// As for [`Driver::copy`]. The spans are aligned words, or have 12 bytes or more.
    pub(super) unsafe fn bulk_copy(&mut self, from: Span, to: Span) -> Result<(), Error> {
        let head = to.address.wrapping_neg() % 4;
        let shift = (from.address + head) % 4;
        // Buffers start on a word but may end anywhere, so no word may reach past the source.
        let words = (to.len - head + shift) / 4;
        let body = 4 * if shift == 0 { words } else { words - 1 };
        let source =
            slice_of(Span { address: from.address + head - shift, len: 4 * words, ..from }, 4);
        let (target, bits) = (to.part(head, body), (8 * shift as u32).to_le_bytes());
        // SAFETY: the kernel's slices are words of the spans' buffers, and the rest is copied apart.
        unsafe {
            match shift {
                0 => self.run_on_words(copy_buffer::KERNEL, target, &[&source])?,
                _ => self.run_on_words(copy_buffer_shifted::KERNEL, target, &[&source, &bits])?,
            }
            for (at, len) in [(0, head), (head + body, to.len - head - body)] {
                if len > 0 {
                    self.copy(from.part(at, len), to.part(at, len))?;
                }
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`Driver::fill`].
    pub(super) unsafe fn bulk_fill(&mut self, to: Span, word: u32) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.run_on_words(fill_buffer::KERNEL, to, &[&word.to_le_bytes()]) }
    }

    /// Launches a thread for each word of `to`. None can fault, so the launch has no claim.
    ///
    /// # Safety
    ///
    /// `to` is live words, and `others` are the kernel's other arguments.
    unsafe fn run_on_words(
        &mut self,
        kernel: &'static Kernel,
        to: Span,
        others: &[&[u8]],
    ) -> Result<(), Error> {
        let to_words = slice_of(to, 4);
        // SAFETY: the caller's promise.
        unsafe { self.run_own(kernel, to.len / 4, 0, &[&[&to_words[..]], others].concat()) }
    }

    /// Launches one of the runtime's own kernels.
    ///
    /// # Safety
    ///
    /// The arguments are the kernel's, and live. `claim` is the address of one, unless no thread can fault.
    pub(super) unsafe fn run_own(
        &mut self,
        kernel: &'static Kernel,
        threads: u64,
        claim: u64,
        arguments: &[&[u8]],
    ) -> Result<(), Error> {
        let (decoded, size) = (kernel.decoded()?, [threads as usize, 1, 1]);
        let mut block = vec![0; decoded.block_size];
        size.encode(&mut block[abi::GRID_SIZE as usize..]);
        claim.encode(&mut block[abi::FAULT_CLAIM as usize..]);
        for (param, bytes) in decoded.params.iter().zip(arguments) {
            block[param.offset..][..bytes.len()].copy_from_slice(bytes);
        }

        let groups =
            [threads.div_ceil(decoded.artifact.variants[0].schedule.tile[0].into()) as u32, 1, 1];
        let (kernel, arguments) = (&KernelRef::Embedded(kernel), &block.clone());
        let job = Job {
            kernel,
            decoded,
            variant: 0,
            size,
            groups,
            arguments,
            group_memory: 0,
            count: None,
        };
        // SAFETY: the caller's promise.
        unsafe { self.launch(&job, &mut block) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Device;

    #[test]
    fn kernels_copy_at_any_offset() {
        let bytes: Vec<u8> = (0..20_000u32).map(|i| (i % 251) as u8).collect();
        for device in Device::all() {
            match device.queue().driver_as::<Vulkan>() {
                Some(vulkan) => vulkan.bulk_threshold = 12,
                None => continue,
            }
            let source = device.upload(&bytes).unwrap();
            let offsets = (0..8).flat_map(|from| (0..4).map(move |to| (from, 20 + to)));
            let lengths = |(from, to)| [12, 13, 14, 15, 16_384, 19_001].map(|len| (from, to, len));
            for (from, to, len) in offsets.flat_map(lengths) {
                let mut target = device.upload(&vec![7u8; bytes.len()]).unwrap();
                target.slice_mut(to..to + len).copy_from(&source.slice(from..from + len)).unwrap();
                let mut expected = vec![7; bytes.len()];
                expected[to..to + len].copy_from_slice(&bytes[from..from + len]);
                assert!(target.to_vec().unwrap() == expected, "{len} bytes from {from} to {to}");
            }
        }
    }
}
