//! A device that shares its GPU, its buffers and its images with wgpu.

use std::alloc::Layout;
use std::sync::Arc;

use super::origin::Origin;
use crate::api::image::{self, Format, Image};
use crate::api::{Buffer, Device, Storage};
use crate::backends::vulkan::{self, Vulkan};
use crate::base::{Backend, Element, Error};

const SHARED: Origin = Origin { constructor: "with_wgpu", made: Vulkan::has_partner };

impl Device {
    /// Opens a device of ours and one of wgpu's on the same Vulkan device. It takes the place of [`wgpu::Adapter::request_device`].
    ///
    /// Work runs in the order of the calls that queue it: ours, and wgpu's `submit`, `write_buffer` and `write_texture`. Both
    /// sides may be used from any thread.
    ///
    /// Our calls go through wgpu's queue, which runs the callbacks that are due, such as those of `map_async`. They run on a
    /// thread of ours, and may use this device. The call waits until they return or use a device, for 250 ms at most.
    pub fn with_wgpu(
        adapter: &wgpu::Adapter,
        descriptor: &wgpu::DeviceDescriptor<'_>,
    ) -> Result<(Device, wgpu::Device, wgpu::Queue), Error> {
        let (opened, device, queue) = vulkan::wgpu::open(adapter, descriptor)?;
        Ok((Device::start(Backend::Vulkan, opened)?, device, queue))
    }
}

impl<T: Element> Buffer<T> {
    /// The same memory as a buffer of wgpu's, with every usage that does not map it. Each call gives the same one, and the
    /// memory lasts until both sides have dropped it.
    pub fn as_wgpu(&self) -> Result<wgpu::Buffer, Error> {
        let span = self.whole().part().span;
        self.device().with_vulkan(SHARED, "as_wgpu", |vulkan| vulkan.lend_buffer(span))?
    }

    /// The same memory as a buffer of ours. It needs the usages `STORAGE` and `COPY_SRC`, and a size that is a multiple of 4 and of
    /// an element's.
    pub fn from_wgpu(device: &Device, buffer: &wgpu::Buffer) -> Result<Buffer<T>, Error> {
        let (bytes, each) = (buffer.size() as usize, size_of::<T>());
        if each == 0 || !bytes.is_multiple_of(each) {
            let reason = format!(
                "a wgpu buffer of {bytes} bytes is no whole number of elements of {each} bytes"
            );
            return Err(Error::invalid_argument(reason));
        }
        let locate = |_| {
            let span = device.with_vulkan(SHARED, "Buffer::from_wgpu", |vulkan| {
                vulkan.borrow_buffer(buffer)
            })??;
            Ok((Some(span), span))
        };
        // SAFETY: the driver keeps the buffer, and submits nothing once that has been destroyed.
        let storage =
            unsafe { Storage::foreign(device, Layout::new::<T>(), bytes / each, &locate)? };
        Ok(Buffer::from_storage(Arc::new(storage), bytes / each))
    }
}

impl<F: Format, const D: usize> Image<F, D> {
    /// The same texels as a texture of wgpu's, with every usage that its format allows. Each call gives the same one, and the
    /// memory lasts until both sides have dropped it.
    pub fn as_wgpu(&self) -> Result<wgpu::Texture, Error> {
        self.device().with_vulkan(SHARED, "as_wgpu", |vulkan| vulkan.lend_image(self.surface()))?
    }

    /// The same texels as an image of ours. The texture needs this format, the usages `STORAGE_BINDING` and `COPY_SRC`, and one layer,
    /// level and sample.
    pub fn from_wgpu(device: &Device, texture: &wgpu::Texture) -> Result<Image<F, D>, Error> {
        let layout = image::layout(F::__NAMES, D);
        let borrow = || {
            device.with_vulkan(SHARED, "Image::from_wgpu", |vulkan| {
                vulkan.borrow_image(texture, layout)
            })?
        };
        Ok(Image::from_storage(Storage::of_image(device, &borrow)?))
    }
}
