//! An application's device, buffers and command buffers.

use std::sync::{Arc, Mutex};

use ash::vk;

use super::Vulkan;
use super::adapter::Adapter;
use super::barriers::full_barrier;
use super::enabled::Enabled;
use super::opening::{Opening, refused};
use crate::base::Error;
use crate::driver::{Driver, Job, Opened, Recording, Span};

/// Opens a device on an application's queue.
///
/// # Safety
///
/// As for [`Device::from_ash`](crate::Device::from_ash).
pub(crate) unsafe fn adopt(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    device: &ash::Device,
    create_info: &vk::DeviceCreateInfo<'_>,
    queue_family: u32,
    queue: Arc<Mutex<vk::Queue>>,
) -> Result<Opened, Error> {
    let adapter = Adapter::new(instance, physical);
    let mut opening = Opening::new(instance, adapter, Some(queue_family))?;
    // SAFETY: the caller made a device from it.
    let restricted = unsafe { Enabled::by(create_info) }.restrict(&mut opening.offer);
    restricted.map_err(|reason| refused(format_args!("the application's device {reason}")))?;
    opening.finish(device.clone(), queue, None, None)
}

impl Vulkan {
    pub fn is_adopted(&self) -> bool {
        self.context.is_adopted() && !self.context.has_partner
    }

    pub fn describe(&self, span: Span) -> vk::DescriptorBufferInfo {
        if span.len == 0 {
            return vk::DescriptorBufferInfo::default();
        }
        let (buffer, offset) = self.memory.locate(span);
        vk::DescriptorBufferInfo { buffer, offset, range: span.len }
    }

    /// Records a launch in an application's command buffer, and gives what must outlive its runs.
    ///
    /// # Safety
    ///
    /// As for [`Driver::launch`]. `commands` is recording, outside a render pass, for this queue.
    pub unsafe fn record_in(
        &mut self,
        commands: vk::CommandBuffer,
        job: &Job,
        block: &mut [u8],
    ) -> Result<Recording, Error> {
        let pipeline = Arc::clone(self.pipeline(job)?);
        // Its tables, or a new image's change of layout, may still be in the open batch.
        self.stream.flush()?;
        self.stream.diverted = Some(commands);
        // SAFETY: the caller's promise.
        let recorded = unsafe {
            full_barrier(&self.context.device, commands);
            let recorded = self.launch(job, block);
            full_barrier(&self.context.device, commands);
            recorded
        };
        self.stream.diverted = None;
        recorded.map(|()| pipeline as Recording)
    }
}
