//! What a physical device offers, and whether it can be trusted.

use std::ffi::{CStr, FromBytesUntilNulError};
use std::sync::{Arc, OnceLock};

use ash::vk;

use super::blocks;
use super::extensions::{FMA, FmaFeatures, Subset};
use super::logical::Logicals;
use super::spirv::{Arithmetic, Products};
use super::subgroups::Subgroups;
use super::trust::check_release;
use crate::driver::Capabilities;

/// The longest side that the exact filter and the runtime's transfers are made for.
const MAX_IMAGE_SIDE: u32 = 1 << 16;

/// A physical device.
pub(super) struct Adapter {
    pub handle: vk::PhysicalDevice,
    pub name: String,
    kind: vk::PhysicalDeviceType,
    /// Or the reason why it cannot be used.
    pub offer: Result<Arc<Offer>, String>,
    pub logicals: Logicals,
}

/// The properties of a usable device.
pub(super) struct Offer {
    pub features: Features,
    pub float_modes: FloatModes,
    pub subgroups: Subgroups,
    /// For `f32` and for `f64`, once that has been tried.
    pub arithmetic: [OnceLock<Arithmetic>; 2],
    /// For `f32` and for `f64`, whether the device's atomic addition gives the host's bits, once that has been tried.
    pub adds_floats_exactly: [OnceLock<bool>; 2],
    /// Those that its best target's are made of.
    pub products: Products,
    /// Whether cooperative matrices are laid out as kernels expect, once that has been tried.
    pub has_known_lane_order: OnceLock<bool>,
    pub limits: vk::PhysicalDeviceLimits,
    pub queue_family: u32,
    pub queue_count: u32,
    pub timestamp_bits: u32,
    pub is_lavapipe: bool,
    pub is_nvidia: bool,
    pub is_metal: bool,
    /// What tells the code that this driver makes for this device from any other's.
    pub cache_id: [u8; vk::UUID_SIZE],
    /// What a driver that is not wholly Vulkan does offer, which must be asked for.
    pub subset: Option<Subset>,
    pub pushes_descriptors: bool,
    pub capabilities: Capabilities,
}

/// The optional features that kernels can use. All that a device has are enabled.
#[derive(Clone, Copy, Default)]
pub(super) struct Features {
    pub float64: bool,
    pub float16: bool,
    pub int8: bool,
    pub int16: bool,
    pub storage8: bool,
    pub storage16: bool,
    pub push_constant8: bool,
    pub push_constant16: bool,
    pub buffer_atomics64: bool,
    pub group_atomics64: bool,
    /// A multiply-add that is sure to round once, of `f32` and of `f64`.
    pub fma: [bool; 2],
    /// Atomic addition in buffers, of `f32` and of `f64`.
    pub float_add: [bool; 2],
    pub scalar_layout: bool,
    pub memory_model: bool,
    pub subgroups: bool,
    pub ballots: bool,
    pub shuffles: bool,
}

/// The float widths for which each execution mode is asked.
#[derive(Clone, Default)]
pub(super) struct FloatModes {
    pub preserve_special: Vec<u32>,
    pub preserve_subnormal: Vec<u32>,
    pub round_to_even: Vec<u32>,
}

impl Adapter {
    pub fn new(instance: &ash::Instance, handle: vk::PhysicalDevice) -> Adapter {
        // SAFETY: the instance listed the device.
        let properties = unsafe { instance.get_physical_device_properties(handle) };
        let name = text(properties.device_name_as_c_str());
        let offer = Offer::new(instance, handle, &properties);
        let offer = offer.map(Arc::new).map_err(|reason| format!("{name} {reason}"));
        Adapter { handle, name, kind: properties.device_type, offer, logicals: Logicals::default() }
    }

    pub fn is_gpu(&self) -> bool {
        self.kind != vk::PhysicalDeviceType::CPU
    }

    /// Lower is better.
    pub fn rank(&self) -> u8 {
        match self.kind {
            vk::PhysicalDeviceType::DISCRETE_GPU => 0,
            vk::PhysicalDeviceType::INTEGRATED_GPU => 1,
            vk::PhysicalDeviceType::CPU => 3,
            _ => 2,
        }
    }
}

impl Offer {
    fn new(
        instance: &ash::Instance,
        handle: vk::PhysicalDevice,
        properties: &vk::PhysicalDeviceProperties,
    ) -> Result<Offer, String> {
        if properties.api_version < vk::API_VERSION_1_2 {
            return Err("does not offer Vulkan 1.2".to_owned());
        }
        let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut all =
            vk::PhysicalDeviceProperties2::default().push_next(&mut v11).push_next(&mut v12);
        // SAFETY: the device has Vulkan 1.2, which defines these structures.
        let (families, memory) = unsafe {
            instance.get_physical_device_properties2(handle, &mut all);
            (
                instance.get_physical_device_queue_family_properties(handle),
                instance.get_physical_device_memory_properties(handle),
            )
        };
        let is_lavapipe = v12.driver_id == vk::DriverId::MESA_LLVMPIPE;
        let release = text(v12.driver_info_as_c_str());
        check_release(v12.driver_id, &release)?;

        // SAFETY: the instance listed the device.
        let extensions = unsafe { instance.enumerate_device_extension_properties(handle) };
        let extensions = extensions.unwrap_or_default();
        let has_extension =
            |name: &CStr| extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
        let features = Features::new(instance, handle, &v11, has_extension)?;
        let subgroups = Subgroups::new(
            instance,
            handle,
            properties.vendor_id,
            v11.subgroup_size,
            has_extension,
        );
        let float_modes = FloatModes::new(&v12);
        let queue_family = best_family(&families).ok_or("has no compute queue")?;
        let heaps = memory.memory_heaps_as_slice().iter();
        let heaps = heaps.filter(|heap| blocks::is_for_buffers(properties.device_type, heap.flags));
        let sizes = heaps.map(|heap| heap.size);
        let (memory, largest_heap) = (sizes.clone().sum(), sizes.max().unwrap_or(0));
        let mut largest = v11.max_memory_allocation_size;
        if has_extension(ash::khr::maintenance4::NAME) {
            largest = largest.min(buffer_limit(instance, handle));
        }
        let limits = properties.limits;
        let capabilities = Capabilities {
            gpu: properties.device_type != vk::PhysicalDeviceType::CPU,
            driver: format!("{} {release}", text(v12.driver_name_as_c_str())),
            memory,
            // Drivers round a buffer's size up, and the result must still be within their limit.
            max_buffer_size: largest.min(largest_heap) & !0xffff,
            max_image_size: [
                limits.max_image_dimension1_d,
                limits.max_image_dimension2_d,
                limits.max_image_dimension3_d,
            ]
            .map(|side| side.min(MAX_IMAGE_SIDE) as usize),
            f64: features.float64,
            int8: features.int8 && features.storage8,
            int16: features.int16 && features.storage16,
            f32_subnormals: true,
            f64_subnormals: true,
            special_floats: float_modes.preserve_special.contains(&32)
                && (float_modes.preserve_special.contains(&64) || !features.float64),
            atomics64: features.buffer_atomics64 && features.group_atomics64,
            buffer_atomics64: features.buffer_atomics64,
            max_group_size: limits
                .max_compute_work_group_invocations
                .min(limits.max_compute_work_group_size[0])
                .min(kernel_ir::MAX_GROUP_SIZE),
            targets: Vec::new(),
            stages_tiles: false,
            multiprocessors: None,
            group_memory: limits.max_compute_shared_memory_size.into(),
            subgroup_size: subgroups.usual,
            subgroup_sizes: subgroups.sizes.clone(),
        };
        Ok(Offer {
            features,
            float_modes,
            subgroups,
            arithmetic: Default::default(),
            adds_floats_exactly: Default::default(),
            products: Products::default(),
            has_known_lane_order: OnceLock::new(),
            is_lavapipe,
            is_nvidia: v12.driver_id == vk::DriverId::NVIDIA_PROPRIETARY,
            is_metal: v12.driver_id == vk::DriverId::MOLTENVK,
            cache_id: properties.pipeline_cache_uuid,
            subset: has_extension(ash::khr::portability_subset::NAME)
                .then(|| Subset::of(instance, handle)),
            pushes_descriptors: has_extension(ash::khr::push_descriptor::NAME),
            limits,
            queue_family: queue_family as u32,
            queue_count: families[queue_family].queue_count,
            timestamp_bits: families[queue_family].timestamp_valid_bits,
            capabilities,
        })
    }
}

impl Features {
    fn new(
        instance: &ash::Instance,
        handle: vk::PhysicalDevice,
        properties: &vk::PhysicalDeviceVulkan11Properties,
        has_extension: impl Fn(&CStr) -> bool,
    ) -> Result<Features, String> {
        let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut atomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
        let mut fma = FmaFeatures::default();
        let mut all =
            vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12);
        if has_extension(ash::ext::shader_atomic_float::NAME) {
            all = all.push_next(&mut atomics);
        }
        if has_extension(FMA) {
            all = all.push_next(&mut fma);
        }
        // SAFETY: the device has Vulkan 1.2 and the extensions, which define these structures.
        unsafe { instance.get_physical_device_features2(handle, &mut all) };
        let v10 = all.features;
        let subgroups_have = |operations| {
            properties.subgroup_supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
                && properties.subgroup_supported_operations.contains(operations)
        };
        Ok(Features {
            subgroups: subgroups_have(vk::SubgroupFeatureFlags::BASIC),
            ballots: subgroups_have(vk::SubgroupFeatureFlags::BALLOT),
            shuffles: subgroups_have(vk::SubgroupFeatureFlags::SHUFFLE),
            fma: fma.formats(),
            ..Features::among(&v10, &v11, &v12, &atomics)?
        })
    }

    /// Those that are set in these structures, which say nothing of subgroups.
    pub fn among(
        v10: &vk::PhysicalDeviceFeatures,
        v11: &vk::PhysicalDeviceVulkan11Features,
        v12: &vk::PhysicalDeviceVulkan12Features,
        atomics: &vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT,
    ) -> Result<Features, String> {
        let required = [
            ("shaderInt64", v10.shader_int64),
            ("bufferDeviceAddress", v12.buffer_device_address),
            ("timelineSemaphore", v12.timeline_semaphore),
        ];
        if let Some((name, _)) = required.iter().find(|(_, offered)| *offered == vk::FALSE) {
            return Err(format!("lacks the feature {name}"));
        }
        Ok(Features {
            float64: v10.shader_float64 != 0,
            float16: v12.shader_float16 != 0,
            int8: v12.shader_int8 != 0,
            int16: v10.shader_int16 != 0,
            storage8: v12.storage_buffer8_bit_access != 0,
            storage16: v11.storage_buffer16_bit_access != 0,
            push_constant8: v12.storage_push_constant8 != 0,
            push_constant16: v11.storage_push_constant16 != 0,
            buffer_atomics64: v12.shader_buffer_int64_atomics != 0,
            group_atomics64: v12.shader_shared_int64_atomics != 0,
            float_add: [
                atomics.shader_buffer_float32_atomic_add != 0,
                atomics.shader_buffer_float64_atomic_add != 0,
            ],
            scalar_layout: v12.scalar_block_layout != 0,
            memory_model: v12.vulkan_memory_model != 0 && v12.vulkan_memory_model_device_scope != 0,
            ..Features::default()
        })
    }
}

impl FloatModes {
    fn new(offered: &vk::PhysicalDeviceVulkan12Properties) -> FloatModes {
        let special = [
            offered.shader_signed_zero_inf_nan_preserve_float16,
            offered.shader_signed_zero_inf_nan_preserve_float32,
            offered.shader_signed_zero_inf_nan_preserve_float64,
        ];
        let subnormal = [
            offered.shader_denorm_preserve_float16,
            offered.shader_denorm_preserve_float32,
            offered.shader_denorm_preserve_float64,
        ];
        let rounding = [
            offered.shader_rounding_mode_rte_float16,
            offered.shader_rounding_mode_rte_float32,
            offered.shader_rounding_mode_rte_float64,
        ];
        // NVIDIA's driver rounds to even unasked. Asked, it also makes each quick reciprocal a full division.
        let asks = offered.driver_id != vk::DriverId::NVIDIA_PROPRIETARY;
        let rounding = rounding.map(|offered| offered & vk::Bool32::from(asks));
        FloatModes {
            preserve_special: widths(special, vk::ShaderFloatControlsIndependence::ALL),
            preserve_subnormal: widths(subnormal, offered.denorm_behavior_independence),
            round_to_even: widths(rounding, offered.rounding_mode_independence),
        }
    }
}

/// A family that only computes, if it has timestamps. NVIDIA runs its queues side by side, and those
/// that also draw in turns.
fn best_family(families: &[vk::QueueFamilyProperties]) -> Option<usize> {
    let has = |index: usize, flag| families[index].queue_flags.contains(flag);
    (0..families.len()).filter(|&index| has(index, vk::QueueFlags::COMPUTE)).min_by_key(|&index| {
        (families[index].timestamp_valid_bits == 0, has(index, vk::QueueFlags::GRAPHICS))
    })
}

/// The largest buffer, on a device that has `VK_KHR_maintenance4`.
fn buffer_limit(instance: &ash::Instance, handle: vk::PhysicalDevice) -> u64 {
    let mut limits = vk::PhysicalDeviceMaintenance4Properties::default();
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut limits);
    // SAFETY: the device has the extension that defines this structure.
    unsafe { instance.get_physical_device_properties2(handle, &mut all) };
    limits.max_buffer_size
}

/// The widths that can have a mode, given which of 16, 32 and 64 offer it. Widths that are not
/// independent have it together or not at all.
fn widths(offered: [vk::Bool32; 3], independence: vk::ShaderFloatControlsIndependence) -> Vec<u32> {
    let [half, single, double] = offered.map(|offered| offered != vk::FALSE);
    let usable = match independence {
        vk::ShaderFloatControlsIndependence::ALL => [half, single, double],
        vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => {
            [half && double, single, half && double]
        }
        _ => [half && single && double; 3],
    };
    [16, 32, 64].into_iter().zip(usable).filter_map(|(width, on)| on.then_some(width)).collect()
}

fn text(string: Result<&CStr, FromBytesUntilNulError>) -> String {
    string.unwrap_or_default().to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dependent_widths_share_a_mode() {
        use vk::ShaderFloatControlsIndependence as Independence;
        assert_eq!(widths([0, 1, 1], Independence::ALL), [32, 64]);
        assert_eq!(widths([0, 1, 1], Independence::TYPE_32_ONLY), [32]);
        assert_eq!(widths([0, 1, 1], Independence::NONE), [0; 0]);
        assert_eq!(widths([1, 1, 1], Independence::NONE), [16, 32, 64]);
    }
}
