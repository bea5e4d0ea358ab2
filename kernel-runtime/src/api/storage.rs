//! A buffer's memory, without its element type.

use std::alloc::Layout;
use std::sync::Arc;

use super::Device;
use crate::base::Error;
use crate::driver::surface::Surface;
use crate::driver::{MIN_ALIGN, Span};
use crate::queue::{BufferId, Part};

/// Device memory, shared by a buffer and the launches that were given it.
pub(crate) struct Storage {
    device: Device,
    id: BufferId,
    /// What the driver allocated, unless the buffer has no bytes.
    memory: Option<Span>,
    /// The aligned part of it that holds the elements.
    elements: Span,
    /// If it is a field of a module, the root buffer that owns the memory, and the field's name.
    field: Option<(Arc<Storage>, String)>,
    /// The image that this is, in which case it has no elements.
    surface: Option<Surface>,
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
        Ok(Storage { device: device.clone(), id, memory, elements, field: None, surface: None })
    }

    /// Refers to `len` elements of an application's memory. `locate` takes their size unless that is
    /// 0, and gives what the driver must be told to free, and the elements.
    ///
    /// # Safety
    ///
    /// The elements are live memory of the device whenever work that uses them runs.
    pub unsafe fn foreign(
        device: &Device,
        element: Layout,
        len: usize,
        locate: &dyn Fn(u64) -> Result<(Option<Span>, Span), Error>,
    ) -> Result<Storage, Error> {
        let mut storage = Storage::new(device, element, 0)?;
        let bytes = element.size().checked_mul(len).filter(|&bytes| isize::try_from(bytes).is_ok());
        let too_long = || Error::invalid_argument(format!("no memory holds {len} such elements"));
        let bytes = bytes.ok_or_else(too_long)? as u64;
        if bytes > 0 {
            (storage.memory, storage.elements) = locate(bytes)?;
        }
        let (address, align) = (storage.elements.address, element.align() as u64);
        if address == 0 {
            return Err(Error::invalid_argument("the address is null".to_owned()));
        } else if !address.is_multiple_of(align) {
            let reason = format!("the address {address:#x} is not a multiple of {align}");
            return Err(Error::invalid_argument(reason));
        }
        Ok(storage)
    }

    /// Makes `len` bytes of `root` a buffer with a poison of its own. The caller sees to it that
    /// fields do not overlap, and that the root is not used beside them.
    #[cfg(feature = "modules")]
    pub fn field(root: &Arc<Self>, name: &str, offset: usize, len: usize) -> Result<Self, Error> {
        let (device, elements) = (root.device.clone(), root.part(offset, len).span);
        let (id, memory) = device.queue().allocate(0)?;
        let field = Some((Arc::clone(root), name.to_owned()));
        Ok(Storage { device, id, memory, elements, field, surface: None })
    }

    #[cfg(feature = "modules")]
    pub fn field_name(&self) -> Option<&str> {
        self.field.as_ref().map(|(_, name)| name.as_str())
    }

    /// Owns the image that `make` has the device's driver make.
    pub fn of_image(
        device: &Device,
        make: &dyn Fn() -> Result<Surface, Error>,
    ) -> Result<Storage, Error> {
        let mut storage = Storage::new(device, Layout::new::<u8>(), 0)?;
        storage.surface = Some(make()?);
        Ok(storage)
    }

    /// # Panics
    ///
    /// If this is not an image.
    pub fn surface(&self) -> &Surface {
        self.surface.as_ref().expect("the storage is an image's")
    }

    pub fn is_image(&self) -> bool {
        self.surface.is_some()
    }

    #[inline]
    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn id(&self) -> BufferId {
        self.id
    }

    /// Bytes of elements.
    pub fn size(&self) -> usize {
        self.elements.len as usize
    }

    /// Whether more than one [`Buffer`](crate::Buffer) may refer to it, so that borrowing does not
    /// keep a kernel's arguments apart.
    #[inline]
    pub fn has_aliases(&self) -> bool {
        self.field.is_some()
    }

    /// The `len` bytes from `offset` on.
    #[inline]
    pub fn part(&self, offset: usize, len: usize) -> Part<'_> {
        Part::new(self.id, &self.elements, offset as u64, len as u64)
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Some(image) = &self.surface {
            // SAFETY: this queue made the image, and nothing refers to it any more.
            unsafe { self.device.queue().free_image(image) };
        }
        // SAFETY: this queue allocated the memory, and nothing refers to it any more.
        unsafe { self.device.queue().free(self.id, self.memory) };
    }
}
