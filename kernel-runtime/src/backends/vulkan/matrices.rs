//! Which cooperative matrices a device has.
//!
//! Kernels hold a matrix as each lane's scalars, so they must know which entries those are. Vulkan leaves
//! that to the driver. So a target is offered only on the drivers whose order the compiler knows,
//! and [`lane_order`](super::lane_order) checks that they still keep to it.

use std::sync::Arc;

use ash::vk;
use kernel_ir::{MatrixType, Target};

use super::adapter::{Adapter, Offer};
use super::extensions::{BFLOAT16, BFLOAT16_NUMBER, Bfloat16Features};

impl Adapter {
    /// Adds its targets to a new adapter's capabilities.
    pub(super) fn with_targets(mut self, entry: &ash::Entry, instance: &ash::Instance) -> Adapter {
        if let Some(offer) = self.offer.as_mut().ok().and_then(Arc::get_mut) {
            offer.capabilities.targets = targets(entry, instance, self.handle, offer);
        }
        self
    }
}

fn targets(
    entry: &ash::Entry,
    instance: &ash::Instance,
    handle: vk::PhysicalDevice,
    offer: &Offer,
) -> Vec<Target> {
    let (Offer { features, subgroups, .. }, mut v12) =
        (offer, vk::PhysicalDeviceVulkan12Properties::default());
    // SAFETY: the instance listed the device, which has Vulkan 1.2.
    let extensions = unsafe {
        instance.get_physical_device_properties2(
            handle,
            &mut vk::PhysicalDeviceProperties2::default().push_next(&mut v12),
        );
        instance.enumerate_device_extension_properties(handle).unwrap_or_default()
    };
    let has_extension = |name| extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
    let mut targets = match v12.driver_id {
        vk::DriverId::NVIDIA_PROPRIETARY => {
            vec![Target::CooperativeMatrix, Target::CooperativeMatrixBf16]
        }
        vk::DriverId::MESA_LLVMPIPE => vec![Target::CooperativeMatrix8x8],
        _ => return Vec::new(),
    };
    let has_basics =
        features.memory_model && features.float16 && features.int8 && subgroups.fillable;
    if !has_basics || !has_extension(ash::khr::cooperative_matrix::NAME) {
        return Vec::new();
    }
    let mut matrices = vk::PhysicalDeviceCooperativeMatrixFeaturesKHR::default();
    let mut bfloat16 = Bfloat16Features::default();
    let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut matrices);
    if has_extension(BFLOAT16) {
        all = all.push_next(&mut bfloat16);
    }
    // SAFETY: the device has the extension of each structure and function.
    let shapes = unsafe {
        instance.get_physical_device_features2(handle, &mut all);
        let functions = ash::khr::cooperative_matrix::Instance::new(entry, instance);
        let shapes = functions.get_physical_device_cooperative_matrix_properties(handle);
        shapes.map(|shapes| Vec::from_iter(shapes.iter().filter_map(describe))).unwrap_or_default()
    };
    let has_bfloat16 = bfloat16.has_matrices();
    // NVIDIA's cards without `bf16` have older tensor cores, on which the order has not been checked.
    if v12.driver_id == vk::DriverId::NVIDIA_PROPRIETARY
        && !shapes.iter().any(|shape| shape.0 == MatrixType::Bf16)
    {
        return Vec::new();
    }
    targets.retain(|&target| {
        let has = |ty| target.matrix_shape(ty).is_none_or(|shape| shapes.contains(&(ty, shape)));
        matrices.cooperative_matrix != 0
            && subgroups.sizes == (target.lanes()..=target.lanes())
            && [MatrixType::F16, MatrixType::Bf16, MatrixType::I8].into_iter().all(has)
            && (has_bfloat16 || target != Target::CooperativeMatrixBf16)
    });
    targets
}

/// A kind of product's type and [shape](Target::matrix_shape), if kernels could use it.
fn describe(kind: &vk::CooperativeMatrixPropertiesKHR) -> Option<(MatrixType, (u32, u32))> {
    use vk::ComponentTypeKHR as Component;
    let (ty, sum) = match kind.a_type {
        Component::FLOAT16 => (MatrixType::F16, Component::FLOAT32),
        Component::SINT8 => (MatrixType::I8, Component::SINT32),
        other if other.as_raw() == BFLOAT16_NUMBER => (MatrixType::Bf16, Component::FLOAT32),
        _ => return None,
    };
    let suits = [kind.b_type, kind.c_type, kind.result_type] == [kind.a_type, sum, sum]
        && kind.m_size == kind.n_size
        && kind.scope == vk::ScopeKHR::SUBGROUP
        && kind.saturating_accumulation == vk::FALSE;
    suits.then_some((ty, (kind.m_size, kind.k_size)))
}
