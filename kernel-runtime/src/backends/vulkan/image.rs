//! Images. Each is made as plain words of its texels' size, which every device can load and store, and
//! has a second view in its real format for sampling. It stays in the general layout, so the stream's
//! memory barriers are all that it needs.

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk::{self, Format, FormatFeatureFlags as Feature, Handle, ImageUsageFlags as Usage};
use kernel_core::image::{Addressing, Filter, Sampler};
use kernel_ir::{ChannelType, ImageLayout, abi};

use super::blocks::Piece;
use super::context::Context;
use super::lease::Owner;
use super::pace::Load;
use super::stream::Stream;
use super::{Call, Vulkan};
use crate::base::Error;
use crate::driver::Span;
use crate::driver::surface::{self, Area, Direction, HARDWARE_MODES, ImageDriver, Surface};

/// The fewest bits in a filter's weights that meet the documented bound.
const WEIGHT_BITS: u32 = 8;

/// What the driver does with an image.
pub(super) const USAGE: Usage = Usage::from_raw(
    Usage::STORAGE.as_raw()
        | Usage::SAMPLED.as_raw()
        | Usage::TRANSFER_SRC.as_raw()
        | Usage::TRANSFER_DST.as_raw(),
);

const ALL_OF_IT: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

/// A device's images, by their numbers, and its samplers.
pub(super) struct Images {
    context: Arc<Context>,
    instance: ash::Instance,
    physical: vk::PhysicalDevice,
    live: HashMap<u64, Image>,
    /// How many there have been. The application's may come again before it has been freed.
    count: u64,
    /// By mode, made when first used.
    samplers: [vk::Sampler; HARDWARE_MODES],
}

/// What is not made yet is null.
#[derive(Default)]
pub(super) struct Image {
    pub handle: vk::Image,
    memory: Option<Piece>,
    owner: Owner,
    pub storage: vk::ImageView,
    /// Null for integers.
    pub sampled: vk::ImageView,
}

impl Images {
    pub fn new(
        context: Arc<Context>,
        instance: ash::Instance,
        physical: vk::PhysicalDevice,
    ) -> Images {
        Images {
            context,
            instance,
            physical,
            live: HashMap::new(),
            count: 0,
            samplers: Default::default(),
        }
    }

    pub fn get(&self, handle: u64) -> &Image {
        &self.live[&handle]
    }

    /// Gives what keeps an image of ours for another library.
    #[cfg(feature = "wgpu")]
    pub fn lend(&mut self, handle: u64) -> Arc<super::lease::Lease> {
        let image = self.live.get_mut(&handle).expect("the image is live");
        let piece = image.memory.as_ref().expect("the image is ours");
        image.owner.lend(super::lease::Object::Image(image.handle), &piece.memory)
    }

    pub fn sampler(&mut self, stream: &Stream, sampler: Sampler) -> Result<vk::Sampler, Error> {
        let made = &mut self.samplers[sampler.__mode() as usize];
        if !made.is_null() {
            return Ok(*made);
        }
        stream.wait_to_create()?;
        let filter = match sampler.filter() {
            Filter::Nearest => vk::Filter::NEAREST,
            Filter::Linear => vk::Filter::LINEAR,
        };
        let mode = match sampler.addressing() {
            Addressing::ClampToEdge => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            Addressing::Border => vk::SamplerAddressMode::CLAMP_TO_BORDER,
            Addressing::Repeat => vk::SamplerAddressMode::REPEAT,
            Addressing::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
        };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .address_mode_u(mode)
            .address_mode_v(mode)
            .address_mode_w(mode)
            .border_color(vk::BorderColor::FLOAT_TRANSPARENT_BLACK)
            .unnormalized_coordinates(!sampler.is_normalized());
        // SAFETY: no image has an unnormalized mode that does not clamp.
        *made =
            unsafe { self.context.device.create_sampler(&info, None) }.during("vkCreateSampler")?;
        Ok(*made)
    }

    fn features(&self, format: Format) -> Feature {
        // SAFETY: the device is this instance's.
        unsafe { self.instance.get_physical_device_format_properties(self.physical, format) }
            .optimal_tiling_features
    }

    /// The format of the sampled view, and the modes that it serves.
    fn sampling(&self, layout: ImageLayout) -> Option<(Format, u32)> {
        let format = real_format(layout)?;
        let features = self.features(format);
        if !features.contains(Feature::SAMPLED_IMAGE) {
            // A kernel needs some view of floats to be bound, though it will not use this one.
            return Some((of_size(layout, FLOAT_FORMATS), 0));
        }
        let blends = features.contains(Feature::SAMPLED_IMAGE_FILTER_LINEAR)
            && self.context.offer.limits.sub_texel_precision_bits >= WEIGHT_BITS;
        // Vulkan promises neither a correctly rounded fraction nor anything of far coordinates, and
        // lavapipe gives neither. NVIDIA's units have been tested for both.
        let is_tested = self.context.offer.is_nvidia;
        let fetches = is_tested || !layout.channel.is_normalized();
        let modes = surface::modes(layout, |sampler| {
            (if sampler.filter() == Filter::Nearest { fetches } else { blends })
                && (sampler.is_normalized() || (surface::clamps(sampler) && layout.dimensions < 3))
        });
        Some((format, if is_tested { modes | abi::SERVES_FAR } else { modes }))
    }

    fn view(
        &self,
        image: vk::Image,
        layout: ImageLayout,
        format: Format,
        usage: Usage,
    ) -> Result<vk::ImageView, Error> {
        use vk::ImageViewType as Type;
        let mut usage = vk::ImageViewUsageCreateInfo::default().usage(usage);
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(
                [Type::TYPE_1D, Type::TYPE_2D, Type::TYPE_3D][layout.dimensions as usize - 1],
            )
            .format(format)
            .subresource_range(ALL_OF_IT)
            .push_next(&mut usage);
        // SAFETY: the image has memory and a mutable format of this size, which allows this usage.
        unsafe { self.context.device.create_image_view(&info, None) }.during("vkCreateImageView")
    }
}

impl Drop for Images {
    fn drop(&mut self) {
        for sampler in self.samplers {
            // SAFETY: the stream is dropped first, so no command uses it. It may be null.
            unsafe { self.context.device.destroy_sampler(sampler, None) };
        }
    }
}

/// For texels of 1, 2, 4, 8 and 16 bytes.
type BySize = [Format; 5];

/// Those that kernels declare for their storage images.
const WORD_FORMATS: BySize = [
    Format::R8_UINT,
    Format::R16_UINT,
    Format::R32_UINT,
    Format::R32G32_UINT,
    Format::R32G32B32A32_UINT,
];

/// Every device can sample these.
const FLOAT_FORMATS: BySize = [
    Format::R8_UNORM,
    Format::R16_SFLOAT,
    Format::R32_SFLOAT,
    Format::R32G32_SFLOAT,
    Format::R32G32B32A32_SFLOAT,
];

fn of_size(layout: ImageLayout, formats: BySize) -> Format {
    formats[layout.texel_size().ilog2() as usize]
}

/// The format whose samples are the channels in the order of memory, unless they are integers.
fn real_format(layout: ImageLayout) -> Option<Format> {
    use Format as F;
    let formats = match layout.channel {
        ChannelType::Unorm8 => [F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8A8_UNORM],
        ChannelType::Snorm8 => [F::R8_SNORM, F::R8G8_SNORM, F::R8G8B8A8_SNORM],
        ChannelType::Unorm16 => [F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16A16_UNORM],
        ChannelType::Snorm16 => [F::R16_SNORM, F::R16G16_SNORM, F::R16G16B16A16_SNORM],
        ChannelType::F16 => [F::R16_SFLOAT, F::R16G16_SFLOAT, F::R16G16B16A16_SFLOAT],
        ChannelType::F32 => [F::R32_SFLOAT, F::R32G32_SFLOAT, F::R32G32B32A32_SFLOAT],
        _ => return None,
    };
    Some(formats[layout.order.count().ilog2() as usize])
}

fn extent_3d([width, height, depth]: [u32; 3]) -> vk::Extent3D {
    vk::Extent3D { width, height, depth }
}

impl Vulkan {
    /// Fills in an image part by part, and gives its modes.
    fn build_image(
        &mut self,
        image: &mut Image,
        layout: ImageLayout,
        extent: [u32; 3],
    ) -> Result<u32, Error> {
        use vk::ImageType as Type;
        let (device, words) = (&self.context.device, of_size(layout, WORD_FORMATS));
        if !self.images.features(words).contains(Feature::STORAGE_IMAGE) {
            let missing = format!("storage images of {}-byte texels", layout.texel_size());
            return Err(Error::Unsupported { needed_by: format!("an `{layout}`"), missing });
        }
        let is_drawn_to = self.context.has_partner && layout.dimensions == 2;
        let info = vk::ImageCreateInfo::default()
            .flags(vk::ImageCreateFlags::MUTABLE_FORMAT)
            .image_type(
                [Type::TYPE_1D, Type::TYPE_2D, Type::TYPE_3D][layout.dimensions as usize - 1],
            )
            .format(words)
            .extent(extent_3d(extent))
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(if is_drawn_to { USAGE | Usage::COLOR_ATTACHMENT } else { USAGE });
        // SAFETY: the format allows these usages, and the extent is within the device's limits.
        image.handle = match unsafe { device.create_image(&info, None) } {
            Err(error @ vk::Result::ERROR_OUT_OF_DEVICE_MEMORY) => {
                return Err(Error::out_of_memory(surface::bytes(layout, extent), error));
            }
            result => result.during("vkCreateImage")?,
        };
        // SAFETY: the image is live.
        let needs = unsafe { device.get_image_memory_requirements(image.handle) };
        let piece = image.memory.insert(self.memory.allocate_for_image(&self.stream, needs)?);
        // SAFETY: the memory meets the image's requirements.
        unsafe { device.bind_image_memory(image.handle, piece.memory.handle, piece.offset) }
            .during("vkBindImageMemory")?;

        let modes = self.add_views(image, layout)?;
        self.make_general(image.handle).map(|()| modes)
    }

    fn add_views(&self, image: &mut Image, layout: ImageLayout) -> Result<u32, Error> {
        image.storage = self.images.view(
            image.handle,
            layout,
            of_size(layout, WORD_FORMATS),
            Usage::STORAGE,
        )?;
        let Some((format, modes)) = self.images.sampling(layout) else { return Ok(0) };
        image.sampled = self.images.view(image.handle, layout, format, Usage::SAMPLED)?;
        Ok(modes)
    }

    /// Keeps an image that has been built, with its `modes`, or destroys what there is of it.
    fn keep_image(
        &mut self,
        image: Image,
        modes: Result<u32, Error>,
        layout: ImageLayout,
        extent: [u32; 3],
    ) -> Result<Surface, Error> {
        self.images.count += 1;
        let handle = self.images.count;
        match modes {
            Ok(_) => _ = self.images.live.insert(handle, image),
            // SAFETY: the last step of building is the first to record a command.
            Err(_) => unsafe { self.destroy_image(image) },
        }
        modes.map(|modes| Surface { handle, modes, layout, extent })
    }

    /// Names an application's image, until the driver frees the result.
    ///
    /// # Safety
    ///
    /// It is this device's, has memory, [`USAGE`] and a mutable format, and is in the general layout whenever our commands run.
    #[cfg(feature = "wgpu")]
    pub(super) unsafe fn adopt_image(
        &mut self,
        handle: vk::Image,
        layout: ImageLayout,
        extent: [u32; 3],
    ) -> Result<Surface, Error> {
        self.stream.wait_to_create()?;
        let mut image = Image { handle, owner: Owner::Application, ..Image::default() };
        let modes = self.add_views(&mut image, layout);
        self.keep_image(image, modes, layout, extent)
    }

    fn make_general(&self, image: vk::Image) -> Result<(), Error> {
        let access = vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE;
        let barrier = vk::ImageMemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(access)
            .old_layout(vk::ImageLayout::UNDEFINED)
            .new_layout(vk::ImageLayout::GENERAL)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image)
            .subresource_range(ALL_OF_IT);
        let (all, flags) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::DependencyFlags::empty());
        // SAFETY: the buffer is recording, and the image has memory.
        self.stream.defer(|device, buffer| unsafe {
            device.cmd_pipeline_barrier(buffer, all, all, flags, &[], &[], &[barrier]);
        })
    }

    /// # Safety
    ///
    /// No command in flight uses the image.
    unsafe fn destroy_image(&mut self, image: Image) {
        let device = &self.context.device;
        // SAFETY: the caller's promise. Any of them may be null.
        unsafe {
            device.destroy_image_view(image.sampled, None);
            device.destroy_image_view(image.storage, None);
            if let Owner::Driver = image.owner {
                device.destroy_image(image.handle, None);
            }
        }
        if let Some(piece) = image.memory {
            self.memory.release(piece, image.owner);
        }
    }
}

impl ImageDriver for Vulkan {
    fn create_image(&mut self, layout: ImageLayout, extent: [u32; 3]) -> Result<Surface, Error> {
        self.stream.wait_to_create()?;
        let mut image = Image::default();
        let modes = self.build_image(&mut image, layout, extent);
        self.keep_image(image, modes, layout, extent)
    }

    fn abandon_image(&mut self, image: &Surface) {
        if let Some(partner) = self.stream.partner() {
            partner.forget_image(self.images.get(image.handle).handle);
        }
    }

    unsafe fn free_image(&mut self, image: &Surface) {
        let image = self.images.live.remove(&image.handle).expect("the image is live");
        // SAFETY: the caller promises that no command uses it.
        unsafe { self.destroy_image(image) };
    }

    unsafe fn copy_image(
        &mut self,
        image: &Surface,
        area: Area,
        memory: Span,
        direction: Direction,
    ) -> Result<(), Error> {
        let (packed, offset) = self.memory.locate(memory);
        let [x, y, z] = area.origin.map(|at| at as i32);
        let level = vk::ImageSubresourceLayers::default().aspect_mask(ALL_OF_IT.aspect_mask);
        let regions = [vk::BufferImageCopy::default()
            .buffer_offset(offset)
            .image_subresource(level.layer_count(1))
            .image_offset(vk::Offset3D { x, y, z })
            .image_extent(extent_3d(area.extent))];
        let (image, general) = (self.images.get(image.handle).handle, vk::ImageLayout::GENERAL);
        // SAFETY: the buffer is recording, and the caller vouches for both sides.
        self.stream.run(Load::Bytes(memory.len), |device, buffer| unsafe {
            match direction {
                Direction::ToImage => {
                    device.cmd_copy_buffer_to_image(buffer, packed, image, general, &regions);
                }
                Direction::FromImage => {
                    device.cmd_copy_image_to_buffer(buffer, image, general, packed, &regions);
                }
            }
        })
    }
}
