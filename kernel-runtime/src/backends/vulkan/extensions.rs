//! The features of extensions that our bindings lack, or that cannot be kept as they give them.

use std::ffi::{CStr, c_void};

use ash::vk;

pub(super) const BFLOAT16: &CStr = c"VK_KHR_shader_bfloat16";
/// Its first number for a structure or a type of component.
pub(super) const BFLOAT16_NUMBER: i32 = 1_000_141_000;
pub(super) const FMA: &CStr = c"VK_KHR_shader_fma";

/// `VkPhysicalDeviceShaderBfloat16FeaturesKHR`: the type, its dot product, and its cooperative matrices.
pub(super) type Bfloat16Features = Flags<BFLOAT16_NUMBER, 3>;
/// `VkPhysicalDeviceShaderFmaFeaturesKHR`: `f16`, `f32` and `f64`.
pub(super) type FmaFeatures = Flags<1_000_579_000, 3>;
/// `VkPhysicalDevicePortabilitySubsetFeaturesKHR`.
pub(super) type SubsetFeatures = Flags<1_000_163_000, 15>;

/// A structure of features, with the number of its type.
#[repr(C)]
pub(super) struct Flags<const TYPE: i32, const N: usize> {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    flags: [vk::Bool32; N],
}

// SAFETY: each alias above has its structure's layout, and those extend these two.
unsafe impl<const TYPE: i32, const N: usize> vk::ExtendsPhysicalDeviceFeatures2 for Flags<TYPE, N> {}
// SAFETY: as above.
unsafe impl<const TYPE: i32, const N: usize> vk::ExtendsDeviceCreateInfo for Flags<TYPE, N> {}

// SAFETY: `Default` gives it this type.
unsafe impl<const TYPE: i32, const N: usize> vk::TaggedStructure for Flags<TYPE, N> {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(TYPE);
}

impl<const TYPE: i32, const N: usize> Default for Flags<TYPE, N> {
    fn default() -> Self {
        Flags {
            s_type: vk::StructureType::from_raw(TYPE),
            p_next: std::ptr::null_mut(),
            flags: [vk::FALSE; N],
        }
    }
}

impl Bfloat16Features {
    pub fn has_matrices(&self) -> bool {
        self.flags[0] != 0 && self.flags[2] != 0
    }

    pub fn enable_matrices(&mut self) {
        (self.flags[0], self.flags[2]) = (vk::TRUE, vk::TRUE);
    }
}

impl FmaFeatures {
    /// Whether it has `f32`, and `f64`.
    pub fn formats(&self) -> [bool; 2] {
        [self.flags[1] != 0, self.flags[2] != 0]
    }

    pub fn enable(&mut self, [single, double]: [bool; 2]) {
        (self.flags[1], self.flags[2]) = (single.into(), double.into());
    }
}

/// The parts of Vulkan that a driver with `VK_KHR_portability_subset` has, such as views in another format.
#[derive(Clone, Copy)]
pub(super) struct Subset([vk::Bool32; 15]);

impl Subset {
    pub fn of(instance: &ash::Instance, handle: vk::PhysicalDevice) -> Subset {
        let mut subset = SubsetFeatures::default();
        let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut subset);
        // SAFETY: the device has the extension.
        unsafe { instance.get_physical_device_features2(handle, &mut all) };
        Subset(subset.flags)
    }

    pub fn enable(self, features: &mut SubsetFeatures) {
        features.flags = self.0;
    }
}
