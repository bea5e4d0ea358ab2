//! The transfers that a device queues, or that a graph [captures](crate::Graph::capture) in their place.

use std::alloc::Layout;
use std::sync::Arc;

use super::{Region, Storage};
use crate::api::Device;
use crate::base::Error;

impl Region {
    /// All the bytes of a buffer.
    pub fn whole(storage: &Arc<Storage>) -> Region {
        Region { storage: Arc::clone(storage), offset: 0, stride: 1, len: storage.size() }
    }

    /// New memory that holds a copy of `bytes`, whether or not a graph is capturing.
    pub fn holding(device: &Device, bytes: &[u8]) -> Result<Region, Error> {
        let region =
            Region::whole(&Arc::new(Storage::new(device, Layout::new::<u8>(), bytes.len())?));
        device.queue().write(region.part(), bytes)?;
        Ok(region)
    }

    /// The `len` bytes from `offset` on.
    pub fn bytes(&self, offset: usize, len: usize) -> Region {
        Region { storage: Arc::clone(&self.storage), offset: self.offset + offset, stride: 1, len }
    }

    pub fn size(&self) -> usize {
        self.len * self.stride
    }

    /// `bytes` has its size.
    pub fn write(&self, bytes: &[u8]) -> Result<(), Error> {
        let device = self.storage.device();
        if device.is_capturing() {
            return device.capture(|graph| graph.capture_write(self, bytes));
        }
        device.queue().write(self.part(), bytes)
    }

    /// Its size is a multiple of the pattern's.
    pub fn fill(&self, pattern: &[u8]) -> Result<(), Error> {
        let device = self.storage.device();
        if device.is_capturing() {
            device.capture(|graph| graph.capture_fill(self, pattern));
            return Ok(());
        }
        device.queue().fill(self.part(), pattern)
    }

    /// `source` has its size and its device.
    pub fn copy_from(&self, source: &Region) -> Result<(), Error> {
        let device = self.storage.device();
        if device.is_capturing() {
            return device.capture(|graph| graph.capture_copy(source, self));
        }
        device.queue().copy(source.part(), self.part())
    }
}

impl Storage {
    /// Allocates for a call that may be captured. Its graph then sets the memory up again in each replay.
    pub fn for_call(device: &Device, element: Layout, len: usize) -> Result<Arc<Storage>, Error> {
        let storage = Arc::new(Storage::new(device, element, len)?);
        if device.is_capturing() {
            // The host's own memory may not be read before it is written, which the graph may never do.
            if !device.capabilities().gpu {
                device.queue().fill(storage.part(0, storage.size()), &[0])?;
            }
            device.capture(|graph| graph.capture_allocation(&storage));
        }
        Ok(storage)
    }

    pub fn clear_fault(self: &Arc<Self>) {
        match self.device().is_capturing() {
            true => self.device().capture(|graph| graph.capture_clear(self)),
            false => self.device().queue().clear_fault(self.id()),
        }
    }
}
