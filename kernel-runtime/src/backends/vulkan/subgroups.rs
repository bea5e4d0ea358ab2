//! What a device's subgroups are like, and which size a kernel gets.

use std::ops::RangeInclusive;

use ash::vk;
use kernel_ir::MAX_SUBGROUP_SIZE;

const INTEL: u32 = 0x8086;

/// A device's subgroups, in compute shaders.
#[derive(Clone)]
pub(super) struct Subgroups {
    /// The size that a kernel gets unless it demands one, or its groups would then have too many.
    pub usual: u32,
    /// The sizes that a kernel can get.
    pub sizes: RangeInclusive<u32>,
    /// Whether the size is fixed by asking for it. Otherwise there is only one.
    pub controllable: bool,
    /// Whether a pipeline can be promised that its subgroups have all their lanes.
    pub fillable: bool,
    /// The most subgroups in a group whose size is asked for.
    pub per_group: u32,
    /// Whether a subgroup's threads can be promised to meet again after every branch.
    pub reconverge: bool,
}

impl Subgroups {
    pub fn new(
        instance: &ash::Instance,
        handle: vk::PhysicalDevice,
        vendor: u32,
        size: u32,
        has_extension: impl Fn(&std::ffi::CStr) -> bool,
    ) -> Subgroups {
        let mut limits = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        let mut control = vk::PhysicalDeviceSubgroupSizeControlFeatures::default();
        let mut meeting = vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR::default();
        let mut properties = vk::PhysicalDeviceProperties2::default();
        let mut features = vk::PhysicalDeviceFeatures2::default();
        if has_extension(ash::ext::subgroup_size_control::NAME) {
            properties = properties.push_next(&mut limits);
            features = features.push_next(&mut control);
        }
        if has_extension(ash::khr::shader_maximal_reconvergence::NAME) {
            features = features.push_next(&mut meeting);
        }
        // SAFETY: the device has the extension of each structure in the chains.
        unsafe {
            instance.get_physical_device_properties2(handle, &mut properties);
            instance.get_physical_device_features2(handle, &mut features);
        }
        let controllable = control.subgroup_size_control != 0
            && limits.min_subgroup_size < limits.max_subgroup_size
            && limits.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
        let (least, most) = match controllable {
            true => (limits.min_subgroup_size, limits.max_subgroup_size),
            false => (size, size),
        };
        Subgroups {
            // Intel's threads share a subgroup's registers, and AMD's recent units are 32 wide.
            usual: if vendor == INTEL { least } else { 32.clamp(least, most) },
            sizes: least..=most.min(MAX_SUBGROUP_SIZE),
            controllable,
            fillable: control.compute_full_subgroups != 0,
            per_group: if controllable { limits.max_compute_workgroup_subgroups } else { u32::MAX },
            reconverge: meeting.shader_maximal_reconvergence != 0,
        }
    }

    /// The size for a kernel's groups of `threads`, or a description of what the device lacks.
    pub fn choose(&self, demanded: Option<u32>, threads: u32) -> Result<u32, String> {
        let least = threads.div_ceil(self.per_group).next_power_of_two().min(*self.sizes.end());
        let size = demanded.unwrap_or(self.usual.max(least));
        if !self.sizes.contains(&size) {
            return Err(format!("subgroups of at most {MAX_SUBGROUP_SIZE} threads"));
        }
        match threads.div_ceil(size) {
            count if count <= self.per_group => Ok(size),
            count => Err(format!("groups of {count} subgroups")),
        }
    }
}
