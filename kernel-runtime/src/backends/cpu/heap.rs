//! The CPU device's memory. Large blocks are kept for reuse, since fresh pages cost more than most kernels do.

use std::alloc::{self, Layout};
use std::collections::VecDeque;
use std::ptr::NonNull;

use super::pointer;
use crate::base::Error;
use crate::driver::{HostMemory, Span};

/// A cache line, so that threads that work on two buffers never share one.
const ALIGN: usize = 64;
/// The allocator itself reuses smaller blocks.
const LARGE: u64 = 128 << 10;
/// The most bytes that are kept, unless that is more than a sixteenth of the host's.
const MAX_SPARE: u64 = 1 << 30;

pub(super) struct Heap {
    host: HostMemory,
    /// Whole blocks, with the oldest first.
    spare: VecDeque<Span>,
    /// Bytes that may yet be added to those.
    room: u64,
}

/// The size of the block that holds so many bytes. There are sixteen to each power of two.
fn block_size(len: u64) -> u64 {
    if len < LARGE {
        len
    } else {
        len.checked_next_multiple_of(1 << (len.ilog2() - 4)).unwrap_or(len)
    }
}

impl Heap {
    /// For a host with so many bytes.
    pub fn new(memory: u64) -> Heap {
        Heap {
            host: HostMemory::default(),
            spare: VecDeque::new(),
            room: MAX_SPARE.min(memory / 16),
        }
    }

    /// `len` must not be zero.
    pub fn allocate(&mut self, len: u64) -> Result<Span, Error> {
        let size = block_size(len);
        let kept = (len >= LARGE)
            .then(|| self.spare.iter().rposition(|block| block.len == size))
            .flatten();
        if let Some(block) = kept.and_then(|index| self.spare.remove(index)) {
            self.room += size;
            return Ok(Span { len, ..block });
        }
        self.fresh(len).or_else(|_| {
            self.release_until(u64::MAX);
            self.fresh(len)
        })
    }

    fn fresh(&mut self, len: u64) -> Result<Span, Error> {
        self.host.admit(len)?;
        let refused = || Error::out_of_memory(len, "the host's allocator refused");
        let layout =
            Layout::from_size_align(block_size(len) as usize, ALIGN).map_err(|_| refused())?;
        assert!(len > 0);
        // SAFETY: the size is not zero.
        let memory = NonNull::new(unsafe { alloc::alloc(layout) }).ok_or_else(refused)?;
        let span = Span { allocation: 0, address: memory.as_ptr().expose_provenance() as u64, len };
        #[cfg(target_os = "linux")]
        ask_for_huge_pages(span);
        Ok(span)
    }

    /// # Safety
    ///
    /// This heap gave the span, and nothing is using it.
    pub unsafe fn free(&mut self, span: Span) {
        let block = Span { len: block_size(span.len), ..span };
        if (LARGE..=MAX_SPARE).contains(&block.len) && self.release_until(block.len) {
            self.room -= block.len;
            self.spare.push_back(block);
        } else {
            // SAFETY: the caller's promise.
            unsafe { release(block) };
        }
    }

    /// Gives spare blocks back until there is so much room, and says whether there is.
    fn release_until(&mut self, room: u64) -> bool {
        while self.room < room
            && let Some(block) = self.spare.pop_front()
        {
            self.room += block.len;
            // SAFETY: it was freed.
            unsafe { release(block) };
        }
        self.room >= room
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.release_until(u64::MAX);
    }
}

/// # Safety
///
/// It is a whole block that nothing is using.
unsafe fn release(block: Span) {
    // SAFETY: it was allocated with this layout.
    unsafe {
        alloc::dealloc(
            pointer(block.address),
            Layout::from_size_align_unchecked(block.len as usize, ALIGN),
        )
    };
}

/// Threads that walk down columns take a page for each lane, which is more small ones than a core can keep track of.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(span: Span) {
    unsafe extern "C" {
        fn madvise(address: *mut u8, len: usize, advice: std::ffi::c_int) -> std::ffi::c_int;
    }
    const HUGE_PAGE: u64 = 2 << 20;
    const MADV_HUGEPAGE: std::ffi::c_int = 14;
    let (start, end) = (
        span.address.next_multiple_of(HUGE_PAGE),
        (span.address + span.len) / HUGE_PAGE * HUGE_PAGE,
    );
    if start < end {
        // SAFETY: the pages are the span's, and this advice leaves their contents alone. A refusal does no harm.
        unsafe { madvise(pointer(start), (end - start) as usize, MADV_HUGEPAGE) };
    }
}
