//! The logical devices that we make.
//!
//! A driver may give logical devices the GPU in turns, but runs the queues of one side by side. So
//! several of our devices share one, each with a queue of its own.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use ash::vk;
use kernel_ir::Target;

use super::Call;
use super::adapter::Offer;
use super::extensions::{BFLOAT16, Bfloat16Features, FMA, FmaFeatures, Subset};
use crate::base::Error;

/// Each queue costs memory and time to open, whether it is used or not.
const MAX_QUEUES: u32 = 4;

/// A queue, with the lock that Vulkan demands for it.
pub(super) type SharedQueue = Arc<Mutex<vk::Queue>>;

pub(super) struct Logical {
    pub device: ash::Device,
    /// One is free if nothing else holds it.
    queues: Vec<SharedQueue>,
    /// Whether the driver has said so to any of its users. It then gets no new ones.
    pub is_lost: Arc<AtomicBool>,
}

/// Those of a physical device that are in use.
#[derive(Default)]
pub(super) struct Logicals(Mutex<Vec<Weak<Logical>>>);

impl Logicals {
    /// A queue that nothing else uses, and its device.
    pub fn take_queue(
        &self,
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        offer: &Offer,
    ) -> Result<(Arc<Logical>, SharedQueue), Error> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|logical| {
            logical.upgrade().is_some_and(|it| !it.is_lost.load(Ordering::Relaxed))
        });
        for logical in known.iter().filter_map(Weak::upgrade) {
            let free = logical.queues.iter().find(|queue| Arc::strong_count(queue) == 1);
            if let Some(queue) = free.cloned() {
                return Ok((logical, queue));
            }
        }
        let logical = Arc::new(Logical::new(instance, physical, offer)?);
        known.push(Arc::downgrade(&logical));
        let queue = Arc::clone(&logical.queues[0]);
        Ok((logical, queue))
    }
}

impl Logical {
    fn new(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        offer: &Offer,
    ) -> Result<Logical, Error> {
        let (v10, mut v11, mut v12) = offer.features.request();
        let count = offer.queue_count.min(MAX_QUEUES);
        let priorities = vec![1.0; count as usize];
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(offer.queue_family)
            .queue_priorities(&priorities)];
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
        let [single, double] = offer.features.float_add;
        let mut atomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default()
            .shader_buffer_float32_atomic_add(single)
            .shader_buffer_float64_atomic_add(double);
        if single || double {
            extensions.push(ash::ext::shader_atomic_float::NAME.as_ptr());
            info = info.push_next(&mut atomics);
        }
        if offer.pushes_descriptors {
            extensions.push(ash::khr::push_descriptor::NAME.as_ptr());
        }
        let mut matrices =
            vk::PhysicalDeviceCooperativeMatrixFeaturesKHR::default().cooperative_matrix(true);
        if !offer.capabilities.targets.is_empty() {
            extensions.push(ash::khr::cooperative_matrix::NAME.as_ptr());
            info = info.push_next(&mut matrices);
        }
        let mut bfloat16 = Bfloat16Features::new(true);
        if offer.capabilities.targets.contains(&Target::CooperativeMatrixBf16) {
            extensions.push(BFLOAT16.as_ptr());
            info = info.push_next(&mut bfloat16);
        }
        let mut fma = FmaFeatures::new(offer.features.fma);
        if offer.features.fma.contains(&true) {
            extensions.push(FMA.as_ptr());
            info = info.push_next(&mut fma);
        }
        let mut subset = offer.subset.map(Subset::request);
        if let Some(subset) = &mut subset {
            extensions.push(ash::khr::portability_subset::NAME.as_ptr());
            info = info.push_next(subset);
        }
        #[cfg(feature = "audit")]
        let mut statistics = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default()
            .pipeline_executable_info(true);
        #[cfg(feature = "audit")]
        if super::audit::is_under_way() {
            extensions.push(ash::khr::pipeline_executable_properties::NAME.as_ptr());
            info = info.push_next(&mut statistics);
        }
        let info = info.enabled_extension_names(&extensions);
        // SAFETY: the device offers the queues, the extensions and the features.
        let device =
            unsafe { instance.create_device(physical, &info, None) }.during("vkCreateDevice")?;
        // SAFETY: the device was made with these queues.
        let queue = |index| unsafe { device.get_device_queue(offer.queue_family, index) };
        let queues = (0..count).map(|index| Arc::new(Mutex::new(queue(index)))).collect();
        Ok(Logical { device, queues, is_lost: Arc::default() })
    }
}

impl Drop for Logical {
    fn drop(&mut self) {
        // SAFETY: each context has waited for its queue, and destroyed its objects.
        unsafe { self.device.destroy_device(None) };
    }
}
