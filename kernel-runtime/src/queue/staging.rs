//! Transfers between the host and the device, through mapped memory.
//!
//! The memory has two halves, so that the host works on one while the device works on the other.
//! The device never sees the caller's memory, so a write need not wait for the queue.

use std::mem::MaybeUninit;
use std::ptr;

use crate::Error;
use crate::driver::{Driver, Fence, Mapped, Span};

const HALF: u64 = 4 << 20;
/// Transfers start on a cache line of their own.
const ALIGN: u64 = 256;

pub(super) struct Staging {
    memory: Mapped,
    /// The half in use, and how many of its bytes are taken.
    half: u64,
    taken: u64,
    /// Passes when the device is done with the other half.
    other_free: Option<Box<dyn Fence>>,
}

impl Staging {
    pub fn new(driver: &mut dyn Driver) -> Result<Staging, Error> {
        let memory = driver.allocate_mapped(2 * HALF)?;
        Ok(Staging { memory, half: 0, taken: 0, other_free: None })
    }

    /// Queues a copy of `bytes` to the start of `to`.
    ///
    /// # Safety
    ///
    /// `to` is live memory of `driver`, which made `self`.
    pub unsafe fn write(
        &mut self,
        driver: &mut dyn Driver,
        bytes: &[u8],
        to: Span,
    ) -> Result<(), Error> {
        for (i, chunk) in bytes.chunks(HALF as usize).enumerate() {
            let len = chunk.len() as u64;
            let offset = self.reserve(driver, len)?;
            // SAFETY: no command in flight uses the reserved bytes, and the caller vouches for `to`.
            unsafe {
                ptr::copy_nonoverlapping(chunk.as_ptr(), self.host(offset), chunk.len());
                driver.copy(self.memory.span.part(offset, len), to.part(i as u64 * HALF, len))?;
            }
        }
        Ok(())
    }

    /// Fills `bytes` from the start of `from`. Unless `bytes` is empty, the queue is then idle.
    ///
    /// # Safety
    ///
    /// `from` is live memory of `driver`, which made `self`.
    pub unsafe fn read(
        &mut self,
        driver: &mut dyn Driver,
        from: Span,
        bytes: &mut [MaybeUninit<u8>],
    ) -> Result<(), Error> {
        let mut arriving = None;
        for (i, chunk) in bytes.chunks_mut(HALF as usize).enumerate() {
            let len = chunk.len() as u64;
            let offset = self.reserve(driver, len)?;
            let staged = self.memory.span.part(offset, len);
            // SAFETY: the reserved bytes are free, and the caller vouches for `from`.
            unsafe { driver.copy(from.part(i as u64 * HALF, len), staged)? };
            // The chunk before this one filled the other half.
            if let Some((fence, offset, chunk)) = arriving.replace((driver.fence()?, offset, chunk))
            {
                self.collect(&*fence, offset, chunk)?;
            }
        }
        arriving.map_or(Ok(()), |(fence, offset, chunk)| self.collect(&*fence, offset, chunk))
    }

    fn collect(
        &self,
        fence: &dyn Fence,
        offset: u64,
        chunk: &mut [MaybeUninit<u8>],
    ) -> Result<(), Error> {
        fence.wait()?;
        // SAFETY: this many bytes were reserved at `offset`, and the device has written them.
        unsafe {
            ptr::copy_nonoverlapping(self.host(offset), chunk.as_mut_ptr().cast(), chunk.len());
        }
        Ok(())
    }

    /// The offset of `len <= HALF` bytes that no command in flight uses.
    fn reserve(&mut self, driver: &mut dyn Driver, len: u64) -> Result<u64, Error> {
        if self.taken + len > HALF {
            let this_free = driver.fence()?;
            if let Some(fence) = &self.other_free {
                fence.wait()?;
            }
            self.other_free = Some(this_free);
            self.half = 1 - self.half;
            self.taken = 0;
        }
        let offset = self.half * HALF + self.taken;
        self.taken += len.next_multiple_of(ALIGN);
        Ok(offset)
    }

    fn host(&self, offset: u64) -> *mut u8 {
        self.memory.host.as_ptr().wrapping_add(offset as usize)
    }
}
