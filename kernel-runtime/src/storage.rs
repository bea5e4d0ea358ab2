//! A buffer's memory, without its element type.

use std::alloc::Layout;
use std::marker::PhantomData;

use crate::driver::{MIN_ALIGN, Span};
use crate::queue::BufferId;
use crate::{Device, Error};

/// Device memory, shared by a buffer and the launches that were given it.
pub(crate) struct Storage {
    device: Device,
    id: BufferId,
    /// What the driver allocated, unless the buffer has no bytes.
    memory: Option<Span>,
    /// The aligned part of it that holds the elements.
    elements: Span,
}

/// Bytes of a [`Storage`], for its own device's queue.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub buffer: BufferId,
    pub span: Span,
    /// Whether it is all of the buffer.
    pub whole: bool,
    storage: PhantomData<&'a Storage>,
}

impl Storage {
    /// Allocates `len` elements with unspecified contents.
    pub fn new(device: &Device, element: Layout, len: usize) -> Result<Storage, Error> {
        let bytes = element.size() as u128 * len as u128;
        let limit = device.capabilities().max_buffer_size;
        if bytes > u128::from(limit) {
            let reason = format!("a buffer on {} holds at most {limit} bytes", device.name());
            return Err(Error::out_of_memory(bytes, reason));
        }
        let bytes = bytes as u64;
        let align = MIN_ALIGN.max(element.align() as u64);
        let padded = if bytes == 0 { 0 } else { bytes + align - MIN_ALIGN };
        let (id, memory) = device.queue().allocate(padded)?;
        let elements = match memory {
            Some(span) => span.part(span.address.wrapping_neg() % align, bytes),
            None => Span { allocation: 0, address: align, len: 0 },
        };
        Ok(Storage { device: device.clone(), id, memory, elements })
    }

    #[inline]
    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn id(&self) -> BufferId {
        self.id
    }

    /// The `len` bytes from `offset` on.
    #[inline]
    pub fn part(&self, offset: usize, len: usize) -> Part<'_> {
        let span = self.elements.part(offset as u64, len as u64);
        Part { buffer: self.id, span, whole: span.len == self.elements.len, storage: PhantomData }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        // SAFETY: this queue allocated the memory, and nothing refers to it any more.
        unsafe { self.device.queue().free(self.id, self.memory) };
    }
}
