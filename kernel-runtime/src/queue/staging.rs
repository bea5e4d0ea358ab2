//! Transfers between the host and the device, through mapped memory.
//!
//! The memory of a *lane* has two halves, so that the host works on one while the device works on the
//! other. The device never sees the caller's memory, so a write need not wait for the queue.
//!
//! One core copies several times slower than the link to a GPU. So a large transfer is shared among
//! threads, each with a lane of its own, which take its chunks in turn.

use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex, OnceLock};
use std::{ptr, thread};

use crate::base::{Error, Timeouts, lock};
use crate::driver::{Driver, Fence, Mapped, Span};

const HALF: u64 = 4 << 20;
/// Transfers start on a cache line of their own.
const ALIGN: u64 = 256;
/// About enough to fill a PCIe 5 link.
const MAX_LANES: usize = 12;
/// The fewest bytes that are worth a thread.
const LANE_SHARE: usize = 4 * HALF as usize;

pub(super) struct Staging {
    /// Those after the first are made by the first transfer that can use them.
    lanes: Vec<Lane>,
    max_lanes: fn() -> usize,
}

struct Lane {
    memory: Mapped,
    /// The half in use, and how many of its bytes are taken.
    half: u64,
    taken: u64,
    /// Passes when the device is done with the other half.
    other_free: Option<Box<dyn Fence>>,
    timeouts: Arc<Timeouts>,
}

/// What the lanes of a transfer share. Neither lock is held while copying or waiting.
struct Transfer<'a, Chunks> {
    driver: Mutex<&'a mut dyn Driver>,
    /// The pieces of the host's side that no lane has taken, with their numbers.
    chunks: Mutex<Chunks>,
    /// The device's side.
    span: Span,
}

impl Staging {
    pub fn new(driver: &mut dyn Driver) -> Result<Staging, Error> {
        Ok(Staging { lanes: vec![Lane::new(driver)?], max_lanes: most_of_the_cores })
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
        let lanes = self.lanes_for(driver, bytes.len());
        let transfer = Transfer::new(driver, bytes.chunks(HALF as usize).enumerate(), to);
        // SAFETY: the caller's promise.
        side_by_side(lanes, &|lane| unsafe { lane.write(&transfer) })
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
        let lanes = self.lanes_for(driver, bytes.len());
        let transfer = Transfer::new(driver, bytes.chunks_mut(HALF as usize).enumerate(), from);
        // SAFETY: the caller's promise.
        side_by_side(lanes, &|lane| unsafe { lane.read(&transfer) })
    }

    /// The lanes for a transfer of `len` bytes, or fewer if mapped memory has run out.
    fn lanes_for(&mut self, driver: &mut dyn Driver, len: usize) -> &mut [Lane] {
        let wanted = match len / LANE_SHARE {
            0 | 1 => 1,
            shares => shares.min((self.max_lanes)()),
        };
        while self.lanes.len() < wanted
            && let Ok(lane) = Lane::new(driver)
        {
            self.lanes.push(lane);
        }
        let count = wanted.min(self.lanes.len());
        &mut self.lanes[..count]
    }
}

fn most_of_the_cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    let cores = CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from));
    (cores * 3 / 4).clamp(1, MAX_LANES)
}

/// Runs `work` on each lane at once. If a thread cannot be started, the others take its chunks.
fn side_by_side(
    lanes: &mut [Lane],
    work: &(dyn Fn(&mut Lane) -> Result<(), Error> + Sync),
) -> Result<(), Error> {
    let (first, others) = lanes.split_first_mut().expect("there is always a lane");
    if others.is_empty() {
        return work(first);
    }
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for lane in others {
            let builder = thread::Builder::new().name("kernel transfer".to_owned());
            threads.extend(builder.spawn_scoped(scope, || work(lane)));
        }
        let mut outcome = work(first);
        for thread in threads {
            let joined = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            outcome = outcome.and(joined);
        }
        outcome
    })
}

impl<'a, Chunks: Iterator> Transfer<'a, Chunks> {
    fn new(driver: &'a mut dyn Driver, chunks: Chunks, span: Span) -> Self {
        Transfer { driver: Mutex::new(driver), chunks: Mutex::new(chunks), span }
    }

    fn next_chunk(&self) -> Option<Chunks::Item> {
        lock(&self.chunks).next()
    }
}

impl Lane {
    fn new(driver: &mut dyn Driver) -> Result<Lane, Error> {
        let memory = driver.allocate_mapped(2 * HALF)?;
        Ok(Lane {
            memory,
            half: 0,
            taken: 0,
            other_free: None,
            timeouts: Arc::clone(driver.timeouts()),
        })
    }

    /// # Safety
    ///
    /// The transfer's span is live memory of its driver, which made `self`.
    unsafe fn write<'a>(
        &mut self,
        transfer: &Transfer<'_, impl Iterator<Item = (usize, &'a [u8])>>,
    ) -> Result<(), Error> {
        while let Some((i, chunk)) = transfer.next_chunk() {
            let len = chunk.len() as u64;
            let offset = self.reserve(&transfer.driver, len)?;
            let staged = self.memory.span.part(offset, len);
            // SAFETY: no command in flight uses the reserved bytes, and the caller vouches for the span.
            unsafe {
                ptr::copy_nonoverlapping(chunk.as_ptr(), self.host(offset), chunk.len());
                lock(&transfer.driver).copy(staged, transfer.span.part(i as u64 * HALF, len))?;
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`Lane::write`].
    unsafe fn read<'a>(
        &mut self,
        transfer: &Transfer<'_, impl Iterator<Item = (usize, &'a mut [MaybeUninit<u8>])>>,
    ) -> Result<(), Error> {
        let mut arriving = None;
        while let Some((i, chunk)) = transfer.next_chunk() {
            let len = chunk.len() as u64;
            let offset = self.reserve(&transfer.driver, len)?;
            let staged = self.memory.span.part(offset, len);
            let mut driver = lock(&transfer.driver);
            // SAFETY: the reserved bytes are free, and the caller vouches for the span.
            unsafe { driver.copy(transfer.span.part(i as u64 * HALF, len), staged)? };
            let fence = driver.fence()?;
            drop(driver);
            // The chunk before this one filled the other half.
            if let Some((fence, offset, chunk)) = arriving.replace((fence, offset, chunk)) {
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
        fence.wait_within(&self.timeouts)?;
        // SAFETY: this many bytes were reserved at `offset`, and the device has written them.
        unsafe {
            ptr::copy_nonoverlapping(self.host(offset), chunk.as_mut_ptr().cast(), chunk.len());
        }
        Ok(())
    }

    /// The offset of `len <= HALF` bytes that no command in flight uses.
    fn reserve(&mut self, driver: &Mutex<&mut dyn Driver>, len: u64) -> Result<u64, Error> {
        if self.taken + len > HALF {
            let this_free = lock(driver).fence()?;
            if let Some(fence) = &self.other_free {
                fence.wait_within(&self.timeouts)?;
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Device;

    #[test]
    fn lanes_share_a_large_transfer() {
        let len = (3 * LANE_SHARE + 12_345) / 8;
        let values: Vec<u64> = (0..len as u64).map(|i| i.wrapping_mul(0x9e37_79b9_7f4a)).collect();
        for device in Device::all() {
            device.queue().staging.max_lanes = || 3;
            let buffer = device.upload(&values).unwrap();
            assert_eq!(device.queue().staging.lanes.len(), 3);
            assert!(buffer.to_vec().unwrap() == values, "on {device}");
            assert!(buffer.slice(777..).to_vec().unwrap() == values[777..], "on {device}");
        }
    }
}
