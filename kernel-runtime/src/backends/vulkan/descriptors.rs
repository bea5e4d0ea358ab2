//! Binds a launch's images.
//!
//! Descriptors are pushed into the command buffer, so there are no sets to keep while work is in flight.

use std::sync::Arc;

use ash::vk::{self, DescriptorType};
use kernel_core::image::{Addressing, Filter, Sampler};
use kernel_ir::{Id, abi};

use super::Call;
use super::adapter::Offer;
use super::context::Context;
use super::image::Images;
use super::stream::Stream;
use crate::base::Error;
use crate::driver::{Job, surface};

/// The descriptors that a device can push, if it can push any.
const MAX_PUSHED: usize = 32;

/// What stands in for a sampler that the kernel applies by itself. It suits every image.
const UNUSED: Sampler = Sampler::new(Filter::Nearest, Addressing::ClampToEdge).normalized(true);

/// The layout of a kernel that uses images.
pub(super) struct ImageBindings {
    context: Arc<Context>,
    set: vk::DescriptorSetLayout,
    pub layout: vk::PipelineLayout,
}

/// What a device lacks to bind a kernel's images, if anything.
pub(super) fn missing(offer: &Offer, job: &Job) -> Option<String> {
    let (uses, limits) = (&job.parsed.images, &offer.limits);
    if !uses.is_empty() && !offer.pushes_descriptors {
        return Some("VK_KHR_push_descriptor, for its images".to_owned());
    }
    let (surfaces, textures) = (uses.surfaces.len(), uses.textures.len());
    let samplers = limits.max_per_stage_descriptor_samplers;
    let needs = [
        (
            surfaces + textures,
            MAX_PUSHED,
            "descriptors for its images and their pairs with samplers",
        ),
        (surfaces, limits.max_per_stage_descriptor_storage_images as usize, "storage images"),
        (
            textures,
            samplers.min(limits.max_per_stage_descriptor_sampled_images) as usize,
            "samplers",
        ),
    ];
    let (count, limit, what) = needs.into_iter().find(|(count, limit, _)| count > limit)?;
    Some(format!("{count} {what} (the limit is {limit})"))
}

/// Each binding and its type: the surfaces, then the textures.
fn bindings(job: &Job) -> impl Iterator<Item = (u32, DescriptorType)> {
    let (uses, signature) = (&job.parsed.images, &job.parsed.module.signature);
    let surfaces =
        uses.surfaces.iter().map(|id| (id.index() as u32, DescriptorType::STORAGE_IMAGE));
    let textures = uses.textures.iter().map(|&texture| signature.texture_binding(texture));
    surfaces.chain(textures.map(|binding| (binding, DescriptorType::COMBINED_IMAGE_SAMPLER)))
}

impl ImageBindings {
    /// Those of a kernel that the device has been found to suit, if it uses images.
    pub fn of(context: &Arc<Context>, job: &Job) -> Result<Option<ImageBindings>, Error> {
        if job.parsed.images.is_empty() {
            return Ok(None);
        }
        let stage = vk::ShaderStageFlags::COMPUTE;
        let entry =
            vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(stage);
        let entries = bindings(job).map(|(binding, ty)| entry.binding(binding).descriptor_type(ty));
        let entries: Vec<_> = entries.collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default()
            .flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR)
            .bindings(&entries);
        // SAFETY: the extension is enabled, and the bindings are within the device's limits.
        let set = unsafe { context.device.create_descriptor_set_layout(&info, None) }
            .during("vkCreateDescriptorSetLayout")?;
        let mut made =
            ImageBindings { context: Arc::clone(context), set, layout: vk::PipelineLayout::null() };

        let (sets, constants) =
            ([set], [vk::PushConstantRange::default().stage_flags(stage).size(abi::PUSH_SIZE)]);
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(&constants);
        // SAFETY: the set's layout is live, and every device has this many push constants.
        made.layout = unsafe { context.device.create_pipeline_layout(&info, None) }
            .during("vkCreatePipelineLayout")?;
        Ok(Some(made))
    }

    /// Records the binding of what [`describe`] gave for the job.
    ///
    /// # Safety
    ///
    /// `buffer` is recording, and the job's kernel is this layout's.
    pub unsafe fn push(
        &self,
        buffer: vk::CommandBuffer,
        job: &Job,
        images: &[vk::DescriptorImageInfo],
    ) {
        let writes = bindings(job).zip(images).map(|((binding, ty), image)| {
            let write = vk::WriteDescriptorSet::default().dst_binding(binding).descriptor_type(ty);
            write.image_info(std::slice::from_ref(image))
        });
        let (writes, point) = (Vec::from_iter(writes), vk::PipelineBindPoint::COMPUTE);
        // SAFETY: the caller's promise. The layout shows that the extension is enabled.
        unsafe {
            self.context.descriptors.cmd_push_descriptor_set(buffer, point, self.layout, 0, &writes)
        };
    }
}

impl Drop for ImageBindings {
    fn drop(&mut self) {
        // SAFETY: its pipeline keeps it until that one's commands have finished.
        unsafe {
            self.context.device.destroy_pipeline_layout(self.layout, None);
            self.context.device.destroy_descriptor_set_layout(self.set, None);
        }
    }
}

/// What each of a launch's bindings is to hold.
pub(super) fn describe(
    images: &mut Images,
    stream: &Stream,
    job: &Job,
    block: &[u8],
) -> Result<Vec<vk::DescriptorImageInfo>, Error> {
    let (uses, signature) = (&job.parsed.images, &job.parsed.module.signature);
    let general = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
    let mut described = Vec::new();
    for &id in &uses.surfaces {
        let image = images.get(surface::handle_in(block, signature, id));
        described.push(general.image_view(image.storage));
    }
    for &texture in &uses.textures {
        let served = surface::served_in(block, signature, texture);
        let sampler = images.sampler(stream, served.unwrap_or(UNUSED))?;
        let image = images.get(surface::handle_in(block, signature, texture.image));
        described.push(general.image_view(image.sampled).sampler(sampler));
    }
    Ok(described)
}
