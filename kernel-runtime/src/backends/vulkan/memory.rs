//! Buffers, which are destroyed when the device is done with them.

use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;

use super::Call;
use super::blocks::{Blocks, Location, Piece};
use super::context::Context;
use super::lease::{Lease, Owner};
use super::stream::Stream;
use crate::base::Error;
use crate::driver::{HostMemory, MIN_ALIGN, Mapped, Span};

const MIB: u64 = 1 << 20;
/// Buffers start on a boundary of the GPU's memory transactions.
const ALIGN: u64 = 256;
/// Bytes that freed buffers may hold before an allocation waits for them.
const MAX_FREED: u64 = 256 * MIB;
/// How many of the last freed buffers an allocation looks through for one of its size.
const REUSE_WINDOW: usize = 16;
const PAGE_SIZE: usize = 4096;

/// What the driver does with a buffer.
pub(super) const USAGE: vk::BufferUsageFlags = {
    use vk::BufferUsageFlags as Usage;
    let transfers = Usage::TRANSFER_SRC.as_raw() | Usage::TRANSFER_DST.as_raw();
    let kernels = Usage::SHADER_DEVICE_ADDRESS.as_raw() | Usage::STORAGE_BUFFER.as_raw();
    Usage::from_raw(transfers | kernels | Usage::INDIRECT_BUFFER.as_raw())
};

pub(super) struct Memory {
    blocks: Blocks,
    /// Indexed by [`Span::allocation`].
    buffers: Vec<Option<Buffer>>,
    vacant: Vec<usize>,
    /// Buffers that are freed, each with the last submission that may use it, oldest first.
    freed: VecDeque<(Span, u64)>,
    freed_bytes: u64,
    /// The memory of what we have done with, and another library has not.
    leased: Vec<(Arc<Lease>, Piece)>,
    /// For a driver that runs on the CPU.
    host: Option<HostMemory>,
    context: Arc<Context>,
}

struct Buffer {
    handle: vk::Buffer,
    address: u64,
    piece: Option<Piece>,
    #[cfg_attr(not(feature = "macros"), expect(dead_code, reason = "only kernels for copies ask"))]
    location: Location,
    owner: Owner,
}

impl Memory {
    pub fn new(
        instance: &ash::Instance,
        physical_device: vk::PhysicalDevice,
        context: Arc<Context>,
    ) -> Memory {
        // SAFETY: the device is this instance's.
        let (kind, properties) = unsafe {
            (
                instance.get_physical_device_properties(physical_device).device_type,
                instance.get_physical_device_memory_properties(physical_device),
            )
        };
        Memory {
            blocks: Blocks::new(kind, &properties, context.clone()),
            buffers: Vec::new(),
            vacant: Vec::new(),
            freed: VecDeque::new(),
            freed_bytes: 0,
            leased: Vec::new(),
            host: (!context.offer.capabilities.gpu).then(HostMemory::default),
            context,
        }
    }

    pub fn allocate(&mut self, stream: &Stream, len: u64) -> Result<Span, Error> {
        // The stream is ordered, so a new owner's commands run after the old one's.
        let recent = self.freed.len().saturating_sub(REUSE_WINDOW)..self.freed.len();
        let suits =
            |span: Span| span.len == len && matches!(self.buffer(span).owner, Owner::Driver);
        let same_size = recent.rev().find(|&i| suits(self.freed[i].0));
        if let Some((span, _)) = same_size.and_then(|i| self.freed.remove(i)) {
            self.freed_bytes -= len;
            return Ok(span);
        }
        if self.freed_bytes > MAX_FREED {
            stream.wait_idle()?;
        }
        self.reclaim();
        match self.create(len, Location::Device) {
            Err(Error::OutOfMemory { .. }) if !self.freed.is_empty() => {
                stream.wait_idle()?;
                self.reclaim();
                self.create(len, Location::Device)
            }
            result => result,
        }
    }

    /// Memory that shares no page with a buffer's, as Vulkan asks of a tiled image's.
    pub fn allocate_for_image(
        &mut self,
        stream: &Stream,
        mut needs: vk::MemoryRequirements,
    ) -> Result<Piece, Error> {
        needs.alignment = needs.alignment.max(self.context.offer.limits.buffer_image_granularity);
        if let Some(host) = &mut self.host {
            host.admit(needs.size)?;
        }
        if let Ok(piece) = self.blocks.allocate(needs, Location::Device) {
            return Ok(piece);
        }
        stream.wait_idle()?;
        self.reclaim();
        self.blocks.allocate(needs, Location::Device).map_err(|_| full(needs.size))
    }

    /// Takes back the memory of a buffer or an image that no command of ours in flight uses.
    pub fn release(&mut self, piece: Piece, owner: Owner) {
        match owner {
            Owner::Lease(lease) => self.leased.push((lease, piece)),
            _ => self.blocks.free(piece),
        }
    }

    /// Gives what keeps a buffer of ours for another library.
    #[cfg(feature = "wgpu")]
    pub fn lend(&mut self, span: Span) -> Arc<Lease> {
        let buffer = self.buffers[span.allocation].as_mut().expect("a span's memory is live");
        let piece = buffer.piece.as_ref().expect("the buffer is ours");
        buffer.owner.lend(super::lease::Object::Buffer(buffer.handle), &piece.memory)
    }

    pub fn allocate_mapped(&mut self, len: u64) -> Result<Mapped, Error> {
        let span = self.create(len, Location::Host)?;
        let host = self.buffer(span).piece.as_ref().and_then(|piece| piece.host);
        Ok(Mapped { span, host: host.expect("host memory is mapped") })
    }

    /// Gives an application's buffer a [`Span::allocation`].
    #[cfg(any(feature = "ash", feature = "wgpu"))]
    pub fn adopt(&mut self, handle: vk::Buffer, address: u64) -> usize {
        self.insert(Buffer {
            handle,
            address,
            piece: None,
            location: Location::Device,
            owner: Owner::Application,
        })
    }

    /// Whether a span is in the device's own memory, as far as we know.
    #[cfg(feature = "macros")]
    pub fn is_local(&self, span: Span) -> bool {
        matches!(self.buffer(span).location, Location::Device)
    }

    pub fn free(&mut self, stream: &Stream, span: Span) {
        if let Owner::Application = self.buffer(span).owner {
            return self.destroy(span.allocation);
        }
        self.freed.push_back((span, stream.last()));
        self.freed_bytes += span.len;
        self.reclaim();
    }

    /// Destroys the freed buffers that no command uses any more.
    pub fn reclaim(&mut self) {
        for (lease, piece) in self.leased.extract_if(.., |(lease, _)| Arc::strong_count(lease) == 1)
        {
            drop(lease);
            self.blocks.free(piece);
        }
        if self.freed.is_empty() {
            return;
        }
        let finished = self.context.finished().unwrap_or(0);
        while let Some((span, _)) = self.freed.pop_front_if(|(_, last)| *last <= finished) {
            self.freed_bytes -= span.len;
            self.destroy(span.allocation);
        }
    }

    /// The buffer that holds a span, and the span's offset in it.
    pub fn locate(&self, span: Span) -> (vk::Buffer, u64) {
        let buffer = self.buffer(span);
        (buffer.handle, span.address - buffer.address)
    }

    fn buffer(&self, span: Span) -> &Buffer {
        self.buffers[span.allocation].as_ref().expect("a span's memory is live")
    }

    fn create(&mut self, len: u64, location: Location) -> Result<Span, Error> {
        if let Some(host) = &mut self.host {
            host.admit(len)?;
        }
        let mut info = vk::BufferCreateInfo::default().size(len).usage(USAGE);
        if self.context.has_partner {
            use vk::BufferUsageFlags as Usage;
            info.usage |= Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER | Usage::UNIFORM_BUFFER;
            info.size = len.next_multiple_of(4);
        }
        // SAFETY: the size is not 0, and buffer addresses are enabled.
        let handle = match unsafe { self.context.device.create_buffer(&info, None) } {
            Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY) => return Err(full(len)),
            result => result.during("vkCreateBuffer")?,
        };
        let mut buffer = Buffer { handle, address: 0, piece: None, location, owner: Owner::Driver };
        let bound = self.bind(&mut buffer, len, location);
        let (address, index) = (buffer.address, self.insert(buffer));
        let span = Span { allocation: index, address, len };
        bound.map(|()| span).inspect_err(|_| self.destroy(index))
    }

    fn insert(&mut self, buffer: Buffer) -> usize {
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.buffers.push(None);
            self.buffers.len() - 1
        });
        self.buffers[index] = Some(buffer);
        index
    }

    fn bind(&mut self, buffer: &mut Buffer, len: u64, location: Location) -> Result<(), Error> {
        let device = &self.context.device;
        // SAFETY: the buffer is live.
        let mut requirements = unsafe { device.get_buffer_memory_requirements(buffer.handle) };
        requirements.alignment = requirements.alignment.max(ALIGN);
        let piece = self.blocks.allocate(requirements, location).map_err(|error| match error {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => full(len),
            vk::Result::ERROR_DEVICE_LOST => super::failure("vkAllocateMemory", error),
            // Every other failure of `vkAllocateMemory` is the lack of some resource too.
            other => Error::out_of_memory(len, other.to_string()),
        })?;
        let (handle, piece) = (&buffer.handle, buffer.piece.insert(piece));
        let info = vk::BufferDeviceAddressInfo::default().buffer(*handle);
        // SAFETY: the memory meets the buffer's requirements, and was allocated to have an address.
        let address = unsafe {
            device
                .bind_buffer_memory(*handle, piece.memory.handle, piece.offset)
                .during("vkBindBufferMemory")?;
            device.get_buffer_device_address(&info)
        };
        if address % MIN_ALIGN != 0 {
            let message = format!("the address {address:#x} is not a multiple of {MIN_ALIGN}");
            return Err(Error::Driver { call: "vkGetBufferDeviceAddress", message });
        }
        if let (Some(_), Some(bytes)) = (&self.host, piece.host) {
            // SAFETY: the mapping holds `len` bytes, which nothing uses yet.
            unsafe { touch(bytes, len as usize) };
        }
        buffer.address = address;
        Ok(())
    }

    fn destroy(&mut self, index: usize) {
        let Some(buffer) = self.buffers[index].take() else { return };
        if let Owner::Driver = buffer.owner {
            // SAFETY: each caller knows that no command in flight uses the buffer.
            unsafe { self.context.device.destroy_buffer(buffer.handle, None) };
        }
        if let Some(piece) = buffer.piece {
            self.release(piece, buffer.owner);
        }
        self.vacant.push(index);
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        (0..self.buffers.len()).for_each(|index| self.destroy(index));
    }
}

/// Makes the system back the pages now, so that [`HostMemory`] sees them as taken.
///
/// # Safety
///
/// The `len` bytes may be overwritten.
unsafe fn touch(bytes: NonNull<u8>, len: usize) {
    for offset in (0..len).step_by(PAGE_SIZE) {
        // SAFETY: the caller's promise.
        unsafe { bytes.add(offset).write_volatile(0) };
    }
}

fn full(len: u64) -> Error {
    Error::out_of_memory(len, "the device is full")
}
