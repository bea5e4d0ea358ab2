//! Reads which features an application has enabled on its device. Vulkan cannot be asked.

use std::ffi::CStr;

use ash::vk::{self, StructureType as Type};

use super::adapter::{Features, Offer};

#[derive(Default)]
pub(super) struct Enabled {
    v10: vk::PhysicalDeviceFeatures,
    v11: vk::PhysicalDeviceVulkan11Features<'static>,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    atomics: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    size_control: vk::Bool32,
    full_subgroups: vk::Bool32,
    reconvergence: vk::Bool32,
    push_descriptors: bool,
}

impl Enabled {
    /// # Safety
    ///
    /// The pointers in `info` are valid, as `vkCreateDevice` demands.
    pub unsafe fn by(info: &vk::DeviceCreateInfo<'_>) -> Enabled {
        let mut enabled = Enabled::default();
        // SAFETY: the caller's promise.
        unsafe {
            enabled.v10 = info.p_enabled_features.as_ref().copied().unwrap_or_default();
            let extension = |i| CStr::from_ptr(*info.pp_enabled_extension_names.add(i as usize));
            let has = |name| (0..info.enabled_extension_count).any(|i| extension(i) == name);
            enabled.push_descriptors = has(ash::khr::push_descriptor::NAME);
            let mut next = info.p_next.cast::<vk::BaseInStructure<'_>>();
            while !next.is_null() {
                enabled.read(next);
                next = (*next).p_next;
            }
            // A driver ignores the structure of an extension that is not enabled.
            if !has(ash::ext::shader_atomic_float::NAME) {
                enabled.atomics = Default::default();
            }
        }
        enabled
    }

    /// Most features can be enabled by their version's structure or by one of their own.
    ///
    /// # Safety
    ///
    /// `link` points to a structure of the type that it names.
    unsafe fn read(&mut self, link: *const vk::BaseInStructure<'_>) {
        /// Copies fields of one structure to `self`, or to those of the same names in a part of it.
        macro_rules! take {
            ($from:ident => $part:ident { $($field:ident),* }) => {{
                // SAFETY: each arm names the structure of its type.
                let from = unsafe { &*link.cast::<vk::$from<'_>>() };
                $(self.$part.$field = from.$field;)*
            }};
            ($from:ident => $($own:ident = $field:ident),*) => {{
                // SAFETY: each arm names the structure of its type.
                let from = unsafe { &*link.cast::<vk::$from<'_>>() };
                $(self.$own = from.$field;)*
            }};
        }
        // SAFETY: the caller's promise.
        match unsafe { (*link).s_type } {
            Type::PHYSICAL_DEVICE_FEATURES_2 => take!(PhysicalDeviceFeatures2 => v10 = features),
            Type::PHYSICAL_DEVICE_VULKAN_1_1_FEATURES => {
                // SAFETY: it is that structure. The copy's chain is not followed.
                self.v11 = unsafe { *link.cast() };
            }
            Type::PHYSICAL_DEVICE_VULKAN_1_2_FEATURES => {
                // SAFETY: as above.
                self.v12 = unsafe { *link.cast() };
            }
            Type::PHYSICAL_DEVICE_VULKAN_1_3_FEATURES => take!(PhysicalDeviceVulkan13Features =>
                size_control = subgroup_size_control, full_subgroups = compute_full_subgroups),
            Type::PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES => {
                take!(PhysicalDeviceSubgroupSizeControlFeatures =>
                    size_control = subgroup_size_control, full_subgroups = compute_full_subgroups);
            }
            Type::PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR => {
                take!(PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR =>
                    reconvergence = shader_maximal_reconvergence);
            }
            Type::PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES => {
                take!(PhysicalDevice16BitStorageFeatures =>
                    v11 { storage_buffer16_bit_access, storage_push_constant16 });
            }
            Type::PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES => {
                take!(PhysicalDevice8BitStorageFeatures =>
                    v12 { storage_buffer8_bit_access, storage_push_constant8 });
            }
            Type::PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES => {
                take!(PhysicalDeviceBufferDeviceAddressFeatures => v12 { buffer_device_address });
            }
            Type::PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES => {
                take!(PhysicalDeviceTimelineSemaphoreFeatures => v12 { timeline_semaphore });
            }
            Type::PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES => {
                take!(PhysicalDeviceShaderFloat16Int8Features =>
                    v12 { shader_float16, shader_int8 });
            }
            Type::PHYSICAL_DEVICE_SHADER_ATOMIC_INT64_FEATURES => {
                take!(PhysicalDeviceShaderAtomicInt64Features =>
                    v12 { shader_buffer_int64_atomics, shader_shared_int64_atomics });
            }
            Type::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT => {
                take!(PhysicalDeviceShaderAtomicFloatFeaturesEXT =>
                    atomics { shader_buffer_float32_atomic_add, shader_buffer_float64_atomic_add });
            }
            Type::PHYSICAL_DEVICE_SCALAR_BLOCK_LAYOUT_FEATURES => {
                take!(PhysicalDeviceScalarBlockLayoutFeatures => v12 { scalar_block_layout });
            }
            Type::PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES => {
                take!(PhysicalDeviceVulkanMemoryModelFeatures =>
                    v12 { vulkan_memory_model, vulkan_memory_model_device_scope });
            }
            _ => {}
        }
    }

    /// Takes from an offer what is not enabled, or says why the rest is of no use.
    pub fn restrict(&self, offer: &mut Offer) -> Result<(), String> {
        let offered = offer.features;
        let features = Features::among(&self.v10, &self.v11, &self.v12, &self.atomics)?;
        // It makes every atomic operation of a kernel invalid, and a fault is claimed with one.
        if self.v12.vulkan_memory_model != 0 && !features.memory_model {
            return Err("enables vulkanMemoryModel without vulkanMemoryModelDeviceScope".to_owned());
        }
        // Unless it can be asked for a size, a driver may use smaller subgroups than it reports.
        let is_sized = !offer.subgroups.controllable || self.size_control != 0;
        offer.features = Features {
            subgroups: offered.subgroups && is_sized,
            ballots: offered.ballots,
            shuffles: offered.shuffles,
            ..features
        };
        offer.subgroups.fillable &= self.full_subgroups != 0;
        offer.subgroups.reconverge &= self.reconvergence != 0;
        offer.pushes_descriptors &= self.push_descriptors;

        let capabilities = &mut offer.capabilities;
        capabilities.f64 &= features.float64;
        capabilities.int8 &= features.int8 && features.storage8;
        capabilities.int16 &= features.int16 && features.storage16;
        capabilities.atomics64 &= features.buffer_atomics64 && features.group_atomics64;
        capabilities.buffer_atomics64 &= features.buffer_atomics64;
        // Each of these needs an extension of its own.
        capabilities.targets.clear();
        Ok(())
    }
}
