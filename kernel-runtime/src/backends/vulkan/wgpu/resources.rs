//! Buffers and images that both sides use.

use std::any::Any;
use std::sync::Arc;

use ash::vk;
use kernel_ir::ImageLayout;
use wgpu::{BufferUsages, TextureUsages, hal};

use super::{Api, SharedBuffer, Wgpu, catching, formats};
use crate::backends::vulkan::Vulkan;
use crate::backends::vulkan::stream::Partner;
use crate::base::{Error, lock};
use crate::driver::Span;
use crate::driver::surface::Surface;

const LABEL: Option<&str> = Some("kernel-runtime");

fn refuse<T>(reason: String) -> Result<T, Error> {
    Err(Error::invalid_argument(reason))
}

fn refuse_for<T>(error: wgpu::Error) -> Result<T, Error> {
    refuse(format!("wgpu cannot share it: {}", error.to_string().trim_end()))
}

impl Wgpu {
    /// Calls wgpu, whose error is taken for one in the arguments.
    fn trying<R>(&self, work: impl FnOnce() -> R) -> Result<R, Error> {
        let (result, error) = catching(&self.device, work);
        error.map_or(Ok(result), refuse_for)
    }

    /// wgpu clears what has never been written when it first reads that, which would undo a kernel's writes. So this
    /// has it `copy` all of a resource now. It also fails for another device's, and for one that is mapped.
    fn settle(&self, copy: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result<(), Error> {
        let commands = self.trying(|| {
            let mut encoder = self.encoder();
            copy(&mut encoder);
            encoder.finish()
        })?;
        let outcome = self.courier.submit((&self.device, &self.queue), vec![commands], None)?;
        let failed =
            |result| Error::Driver { call: "vkQueueSubmit", message: format!("{result:?}") };
        match outcome {
            Ok(result) => result.result().map_err(failed),
            Err(Some(error)) => refuse_for(error),
            Err(None) => Err(failed(vk::Result::ERROR_DEVICE_LOST)),
        }
    }
}

impl Vulkan {
    pub fn has_partner(&self) -> bool {
        self.context.has_partner
    }

    fn partner(&self) -> Arc<Wgpu> {
        let partner: Arc<dyn Any + Send + Sync> =
            self.stream.partner().expect("the device is shared").clone();
        partner.downcast().expect("it is shared with wgpu")
    }

    /// `span` is all of a buffer's elements.
    pub fn lend_buffer(&mut self, span: Span) -> Result<wgpu::Buffer, Error> {
        use BufferUsages as Usage;
        let usage =
            Usage::STORAGE | Usage::VERTEX | Usage::INDEX | Usage::UNIFORM | Usage::INDIRECT;
        let usage = usage | Usage::COPY_SRC | Usage::COPY_DST;
        let (partner, size) = (self.partner(), span.len);
        let descriptor =
            wgpu::BufferDescriptor { label: LABEL, size, usage, mapped_at_creation: false };
        if size == 0 {
            return partner.trying(|| partner.device.create_buffer(&descriptor));
        }
        let (handle, 0) = self.memory.locate(span) else {
            return refuse("wgpu cannot share a buffer that is a part of another, or is aligned to over 256 bytes".to_owned());
        };
        let known = lock(&partner.buffers)
            .iter()
            .find(|it| it.handle == handle)
            .map(|it| (it.theirs.clone(), it.is_borrowed));
        // SAFETY: the handle is only looked for.
        let is_whole = |buffer: &wgpu::Buffer| unsafe { buffer.as_hal::<Api>() }.is_some();
        if let Some((theirs, _)) = known.filter(|(it, is_borrowed)| *is_borrowed || is_whole(it)) {
            return Ok(theirs);
        }
        let lease = self.memory.lend(span);
        // SAFETY: the buffer has these usages and whole words of memory, and lasts until the callback.
        let theirs = partner.trying(|| unsafe {
            let raw =
                hal::vulkan::Buffer::from_raw_externally_owned(handle, Box::new(|| drop(lease)));
            partner.device.create_buffer_from_hal::<Api>(raw, &descriptor)
        })?;
        partner.forget_buffer(handle);
        lock(&partner.buffers).push(SharedBuffer {
            handle,
            theirs: theirs.clone(),
            is_borrowed: false,
        });
        Ok(theirs)
    }

    /// Names a buffer of wgpu's that is not empty, until the driver frees the result.
    pub fn borrow_buffer(&mut self, theirs: &wgpu::Buffer) -> Result<Span, Error> {
        let (partner, size, usage) = (self.partner(), theirs.size(), theirs.usage());
        if !usage.contains(BufferUsages::STORAGE | BufferUsages::COPY_SRC)
            || usage.intersects(BufferUsages::MAP_READ | BufferUsages::MAP_WRITE)
        {
            return refuse(format!(
                "a wgpu buffer needs the usages `STORAGE` and `COPY_SRC`, and none that maps it, but this has {usage:?}"
            ));
        } else if !size.is_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT) {
            return refuse(format!(
                "a wgpu buffer's size must be a multiple of 4, but this has {size} bytes"
            ));
        } else if lock(&partner.buffers).iter().any(|it| it.theirs == *theirs) {
            return refuse("another `Buffer` already shares this wgpu buffer".to_owned());
        }
        partner.settle(|encoder| {
            let (usage, part) = (BufferUsages::COPY_DST, size.min(16 << 20));
            let sink = wgpu::BufferDescriptor {
                label: LABEL,
                size: part,
                usage,
                mapped_at_creation: false,
            };
            let sink = partner.device.create_buffer(&sink);
            for start in (0..size).step_by(part as usize) {
                encoder.copy_buffer_to_buffer(theirs, start, &sink, 0, part.min(size - start));
            }
        })?;
        // SAFETY: wgpu has just used it on this device, where a storage buffer has an address. The guard keeps it meanwhile.
        let (handle, span) = unsafe {
            let Some(raw) = theirs.as_hal::<Api>() else {
                return refuse("the wgpu buffer has been destroyed".to_owned());
            };
            (raw.raw_handle(), self.adopt_buffer(raw.raw_handle(), 0, size))
        };
        lock(&partner.buffers).push(SharedBuffer {
            handle,
            theirs: theirs.clone(),
            is_borrowed: true,
        });
        Ok(span)
    }

    pub fn lend_image(
        &mut self,
        &Surface { handle, layout, extent, .. }: &Surface,
    ) -> Result<wgpu::Texture, Error> {
        let (partner, image) = (self.partner(), self.images.get(handle).handle);
        if let Some((_, theirs)) = lock(&partner.textures).iter().find(|(it, _)| *it == image) {
            return Ok(theirs.clone());
        }
        let Some(format) = formats::format(layout) else {
            return refuse(format!("wgpu has no format for an `{layout}`"));
        };
        let (features, dimension) = (partner.device.features(), formats::dimension(layout));
        if !features.contains(format.required_features()) {
            return refuse(format!(
                "wgpu needs the feature {:?} for an `{layout}`",
                format.required_features()
            ));
        }
        let [width, height, depth_or_array_layers] = extent;
        let limits = partner.device.limits();
        let limit = [
            limits.max_texture_dimension_1d,
            limits.max_texture_dimension_2d,
            limits.max_texture_dimension_3d,
        ][layout.dimensions as usize - 1];
        if extent.iter().any(|&side| side > limit) {
            return refuse(format!(
                "wgpu's device has a limit of {limit} on a texture's sides, and this image's are {extent:?}"
            ));
        }
        let mut usage = TextureUsages::COPY_SRC
            | TextureUsages::COPY_DST
            | TextureUsages::TEXTURE_BINDING
            | TextureUsages::STORAGE_BINDING;
        usage.set(TextureUsages::RENDER_ATTACHMENT, layout.dimensions == 2);
        usage &= partner.adapter.get_texture_format_features(format).allowed_usages;
        if !features.contains(wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES) {
            usage &= format.guaranteed_format_features(features).allowed_usages;
        }
        let size = wgpu::Extent3d { width, height, depth_or_array_layers };
        let descriptor = wgpu::TextureDescriptor {
            label: LABEL,
            size,
            dimension,
            format,
            usage,
            ..plain_texture()
        };
        let raw = hal::TextureDescriptor {
            label: LABEL,
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension,
            format,
            usage: wgpu::TextureUses::empty(),
            memory_flags: hal::MemoryFlags::empty(),
            texture_binding_view_dimension: None,
            view_formats: Vec::new(),
        };
        let lease = self.images.lend(handle);
        // SAFETY: the image has these usages and may be seen in this format. It is in the general layout, has been written, and lasts
        // until the callback.
        let theirs = partner.trying(|| unsafe {
            let device = partner.device.as_hal::<Api>().expect("it is on Vulkan");
            let memory = hal::vulkan::TextureMemory::External;
            let raw = device.texture_from_raw(image, &raw, Some(Box::new(|| drop(lease))), memory);
            drop(device);
            partner.device.create_texture_from_hal::<Api>(
                raw,
                &descriptor,
                wgpu::TextureUses::STORAGE_READ_WRITE,
                true,
            )
        })?;
        lock(&partner.textures).push((image, theirs.clone()));
        Ok(theirs)
    }

    /// Names a texture of wgpu's, until the driver frees the result.
    pub fn borrow_image(
        &mut self,
        theirs: &wgpu::Texture,
        layout: ImageLayout,
    ) -> Result<Surface, Error> {
        let (partner, size, usage) = (self.partner(), theirs.size(), theirs.usage());
        let (dimension, format) = (theirs.dimension(), theirs.format());
        let layers = if layout.dimensions == 3 { 1 } else { size.depth_or_array_layers };
        if (formats::dimension(layout), formats::format(layout)) != (dimension, Some(format)) {
            return refuse(format!(
                "a wgpu texture of {dimension:?} and {format:?} is not an `{layout}`"
            ));
        } else if [layers, theirs.mip_level_count(), theirs.sample_count()] != [1; 3] {
            return refuse(
                "a wgpu texture must have one layer, one level and one sample".to_owned(),
            );
        } else if !usage.contains(TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC) {
            return refuse(format!(
                "a wgpu texture needs the usages `STORAGE_BINDING` and `COPY_SRC`, but this has {usage:?}"
            ));
        } else if lock(&partner.textures).iter().any(|(_, it)| it == theirs) {
            return refuse("another `Image` already shares this wgpu texture".to_owned());
        }
        partner.settle(|encoder| {
            let usage = TextureUsages::COPY_DST;
            let sink =
                wgpu::TextureDescriptor { size, dimension, format, usage, ..plain_texture() };
            let sink = partner.device.create_texture(&sink);
            encoder.copy_texture_to_texture(theirs.as_image_copy(), sink.as_image_copy(), size);
        })?;
        let extent = [size.width, size.height, size.depth_or_array_layers];
        // SAFETY: wgpu has just used it on this device, where a storage image has all that ours have. The guard keeps it meanwhile.
        let surface = unsafe {
            let Some(raw) = theirs.as_hal::<Api>() else {
                return refuse("the wgpu texture has been destroyed".to_owned());
            };
            if !matches!(raw.memory(), hal::vulkan::TextureMemory::Allocation(_)) {
                return refuse("only a texture from `create_texture` can be shared, and not a surface's; copy or draw an `Image` to that".to_owned());
            }
            self.adopt_image(raw.raw_handle(), layout, extent)?
        };
        lock(&partner.textures).push((self.images.get(surface.handle).handle, theirs.clone()));
        Ok(surface)
    }
}

/// What all of ours have in common.
fn plain_texture() -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: LABEL,
        size: Default::default(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::R8Unorm,
        usage: TextureUsages::empty(),
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}
