//! A logical device, and the timeline that counts its finished submissions.

use std::sync::Arc;

use ash::khr::push_descriptor;
use ash::vk;

use super::Call;
use super::adapter::Offer;
use super::instance::Instance;
use crate::Error;
use crate::driver::Fence;

/// Each object made from the device holds this, so the device is destroyed last.
pub(super) struct Context {
    pub device: ash::Device,
    /// Its functions exist only if the offer says so.
    pub descriptors: push_descriptor::Device,
    pub offer: &'static Offer,
    /// Submission `n`, counted from 1, sets it to `n`.
    pub timeline: vk::Semaphore,
}

impl Context {
    pub fn new(
        instance: &Instance,
        physical: vk::PhysicalDevice,
        offer: &'static Offer,
    ) -> Result<Context, Error> {
        let (v10, mut v11, mut v12) = offer.features.request();
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(offer.queue_family)
            .queue_priorities(&[1.0])];
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_features(&v10)
            .push_next(&mut v11)
            .push_next(&mut v12);
        let mut extensions = Vec::new();
        let mut control = vk::PhysicalDeviceSubgroupSizeControlFeatures::default()
            .subgroup_size_control(offer.subgroups.controllable)
            .compute_full_subgroups(offer.subgroups.fillable);
        if offer.subgroups.controllable || offer.subgroups.fillable {
            extensions.push(ash::ext::subgroup_size_control::NAME.as_ptr());
            info = info.push_next(&mut control);
        }
        let mut meeting = vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR::default()
            .shader_maximal_reconvergence(true);
        if offer.subgroups.reconverge {
            extensions.push(ash::khr::shader_maximal_reconvergence::NAME.as_ptr());
            info = info.push_next(&mut meeting);
        }
        if offer.pushes_descriptors {
            extensions.push(push_descriptor::NAME.as_ptr());
        }
        let info = info.enabled_extension_names(&extensions);
        // SAFETY: the device offers the queue, the extensions and the features.
        let device = unsafe { instance.handle.create_device(physical, &info, None) }
            .during("vkCreateDevice")?;
        let descriptors = push_descriptor::Device::new(&instance.handle, &device);
        let mut context = Context { device, descriptors, offer, timeline: vk::Semaphore::null() };

        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: timeline semaphores are enabled.
        context.timeline =
            unsafe { context.device.create_semaphore(&info, None) }.during("vkCreateSemaphore")?;
        Ok(context)
    }

    /// How many submissions have finished.
    pub fn finished(&self) -> Result<u64, Error> {
        // SAFETY: the semaphore is a live timeline.
        unsafe { self.device.get_semaphore_counter_value(self.timeline) }
            .during("vkGetSemaphoreCounterValue")
    }

    /// Waits for a submission that has been made.
    pub fn wait(&self, submission: u64) -> Result<(), Error> {
        let (semaphores, values) = ([self.timeline], [submission]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is a live timeline.
        unsafe { self.device.wait_semaphores(&info, u64::MAX) }.during("vkWaitSemaphores")
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the stream waited for the queue as it dropped, and every other object is gone.
        unsafe {
            self.device.destroy_semaphore(self.timeline, None);
            self.device.destroy_device(None);
        }
    }
}

/// The end of a submission.
pub(super) struct Submitted(pub Arc<Context>, pub u64);

impl Fence for Submitted {
    fn wait(&self) -> Result<(), Error> {
        self.0.wait(self.1)
    }
}
