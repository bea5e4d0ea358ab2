//! The extensions and features that a logical device is made with.

use std::any::Any;
use std::ffi::CStr;

use ash::vk::{self, TaggedStructure};
use kernel_ir::Target;

use super::Call;
use super::adapter::Offer;
use super::extensions::{BFLOAT16, Bfloat16Features, FMA, FmaFeatures, SubsetFeatures};
use crate::base::Error;

/// It may start from another library's, to which it then only adds.
#[derive(Default)]
pub(super) struct Request<'a> {
    pub extensions: Vec<&'static CStr>,
    core: vk::PhysicalDeviceFeatures,
    info: vk::DeviceCreateInfo<'a>,
    /// The structures of the chain that are not the other library's.
    own: Vec<Box<dyn Any>>,
}

impl<'a> Request<'a> {
    /// # Safety
    ///
    /// The structures in `info`'s chain may be written, and none is that of a whole version of Vulkan.
    #[cfg(feature = "wgpu")]
    pub unsafe fn after(
        extensions: Vec<&'static CStr>,
        core: vk::PhysicalDeviceFeatures,
        info: vk::DeviceCreateInfo<'a>,
    ) -> Request<'a> {
        Request { extensions, core, info, own: Vec::new() }
    }

    /// Adds all that a device offers to kernels.
    pub fn add(&mut self, offer: &Offer) {
        /// Sets each flag of a structure whose condition holds, after adding its extension if it has one.
        macro_rules! enable {
            ($structure:ident $(in $extension:expr)?, $($flag:ident: $is_wanted:expr),*) => {$(
                if $is_wanted {
                    self.features::<vk::$structure<'static>>().$flag = vk::TRUE;
                }
            )*
                let _is_used = $($is_wanted)||*;
                $(if _is_used { self.extend($extension) })?
            };
        }
        use ash::{ext, khr};
        let (Offer { features: it, subgroups, .. }, targets) = (offer, &offer.capabilities.targets);
        self.core.shader_int64 = vk::TRUE;
        self.core.shader_float64 |= vk::Bool32::from(it.float64);
        self.core.shader_int16 |= vk::Bool32::from(it.int16);
        enable!(PhysicalDeviceBufferDeviceAddressFeatures, buffer_device_address: true);
        enable!(PhysicalDeviceTimelineSemaphoreFeatures, timeline_semaphore: true);
        enable!(PhysicalDeviceScalarBlockLayoutFeatures, scalar_block_layout: it.scalar_layout);
        enable!(PhysicalDeviceShaderFloat16Int8Features, shader_float16: it.float16, shader_int8: it.int8);
        enable!(PhysicalDevice8BitStorageFeatures,
            storage_buffer8_bit_access: it.storage8, storage_push_constant8: it.push_constant8);
        enable!(PhysicalDevice16BitStorageFeatures,
            storage_buffer16_bit_access: it.storage16, storage_push_constant16: it.push_constant16);
        enable!(PhysicalDeviceShaderAtomicInt64Features,
            shader_buffer_int64_atomics: it.buffer_atomics64, shader_shared_int64_atomics: it.group_atomics64);
        enable!(PhysicalDeviceVulkanMemoryModelFeatures,
            vulkan_memory_model: it.memory_model, vulkan_memory_model_device_scope: it.memory_model);
        enable!(PhysicalDeviceSubgroupSizeControlFeatures in ext::subgroup_size_control::NAME,
            subgroup_size_control: subgroups.controllable, compute_full_subgroups: subgroups.fillable);
        enable!(PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR in khr::shader_maximal_reconvergence::NAME,
            shader_maximal_reconvergence: subgroups.reconverge);
        enable!(PhysicalDeviceShaderAtomicFloatFeaturesEXT in ext::shader_atomic_float::NAME,
            shader_buffer_float32_atomic_add: it.float_add[0], shader_buffer_float64_atomic_add: it.float_add[1]);
        enable!(PhysicalDeviceCooperativeMatrixFeaturesKHR in khr::cooperative_matrix::NAME,
            cooperative_matrix: !targets.is_empty());
        #[cfg(feature = "audit")]
        {
            enable!(PhysicalDevicePipelineExecutablePropertiesFeaturesKHR in khr::pipeline_executable_properties::NAME,
                pipeline_executable_info: super::audit::is_under_way());
        }
        if offer.pushes_descriptors {
            self.extend(khr::push_descriptor::NAME);
        }
        if targets.contains(&Target::CooperativeMatrixBf16) {
            self.extend(BFLOAT16);
            self.features::<Bfloat16Features>().enable_matrices();
        }
        if it.fma.contains(&true) {
            self.extend(FMA);
            self.features::<FmaFeatures>().enable(it.fma);
        }
        if let Some(subset) = offer.subset {
            self.extend(khr::portability_subset::NAME);
            subset.enable(self.features::<SubsetFeatures>());
        }
    }

    pub fn extend(&mut self, extension: &'static CStr) {
        if !self.extensions.contains(&extension) {
            self.extensions.push(extension);
        }
    }

    /// The chain's structure of a type, which is added if there is none.
    fn features<T: vk::ExtendsDeviceCreateInfo + TaggedStructure + Default + 'static>(
        &mut self,
    ) -> &mut T {
        let link =
            self.find(T::STRUCTURE_TYPE).unwrap_or_else(|| self.push(Box::new(T::default())));
        // SAFETY: the link is a structure of this type, which may be written.
        unsafe { &mut *link.cast() }
    }

    fn find(&self, ty: vk::StructureType) -> Option<*mut vk::BaseOutStructure<'a>> {
        let mut link = self.info.p_next.cast::<vk::BaseOutStructure<'a>>().cast_mut();
        // SAFETY: each link is null or a live structure.
        unsafe {
            while link.as_ref()?.s_type != ty {
                link = (*link).p_next;
            }
        }
        Some(link)
    }

    /// `structure` is one that extends a device's description.
    fn push(&mut self, structure: Box<dyn Any>) -> *mut vk::BaseOutStructure<'a> {
        let link = (&raw mut **self.own.push_mut(structure)).cast::<vk::BaseOutStructure<'a>>();
        // SAFETY: every such structure starts in this way.
        unsafe { (*link).p_next = self.info.p_next.cast_mut().cast() };
        self.info.p_next = link.cast();
        link
    }

    /// Makes a device that offers all this, with some queues of a family.
    pub fn create(
        &self,
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        family: u32,
        queues: u32,
    ) -> Result<ash::Device, Error> {
        let priorities = vec![1.0; queues as usize];
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&priorities)];
        let extensions = Vec::from_iter(self.extensions.iter().map(|name| name.as_ptr()));
        let info = self.info.queue_create_infos(&queues).enabled_features(&self.core);
        // SAFETY: the device offers the queues, the extensions and the features.
        unsafe {
            instance.create_device(physical, &info.enabled_extension_names(&extensions), None)
        }
        .during("vkCreateDevice")
    }
}
