//! Which cooperative matrices a device has.
//!
//! Kernels hold a matrix as each lane's scalars, in the shape and the order of their target. Where the device has that shape,
//! [`lane_order`](super::lane_order) finds out whether it has that order too. Any other device's matrices are
//! [staged](super::spirv::stage_matrices), which needs only a shape that divides the target's.

use std::sync::Arc;

use ash::vk;
use kernel_ir::spirv::Capability;
use kernel_ir::{Alternative, Artifact, MATRIX_SUMS, MatrixType, Target};

use super::adapter::{Adapter, Offer};
use super::extensions::{BFLOAT16, BFLOAT16_NUMBER, Bfloat16Features};
use super::spirv::{Products, declared_capabilities};
use crate::base::Kernel;
use crate::driver::Capabilities;

/// If it is set, matrices are staged on any device. That is how the tests reach this code.
const ALWAYS_STAGE: &str = "KERNEL_VULKAN_STAGE_MATRICES";

/// The bytes of group memory that may be added to report panics, with their padding.
const FAULT_FLAG: u64 = 16;

/// In the order of [`Products`].
const TYPES: [MatrixType; 3] = [MatrixType::F16, MatrixType::Bf16, MatrixType::I8];

/// A type of factor, and the rows, columns and terms of a product of those.
type Product = (MatrixType, [u32; 3]);

impl Adapter {
    /// Adds its targets to a new adapter's capabilities.
    pub(super) fn with_targets(mut self, entry: &ash::Entry, instance: &ash::Instance) -> Adapter {
        let Some(offer) = self.offer.as_mut().ok().and_then(Arc::get_mut) else { return self };
        let offered = offered(entry, instance, self.handle, offer);
        let has_lanes = |target: &Target| offer.subgroups.sizes.contains(&target.lanes());
        let best = Target::ALL.iter().rev().copied().filter(|it| !it.is_cuda()).filter(has_lanes);
        let Some((best, products)) =
            best.filter_map(|target| Some((target, choose(target, &offered)?))).next()
        else {
            return self;
        };
        offer.products = products;
        offer.capabilities.targets =
            Target::ALL.iter().copied().filter(|&it| best.includes(it)).collect();
        if products != TYPES.map(|ty| shape(best, ty)) || std::env::var_os(ALWAYS_STAGE).is_some() {
            offer.has_known_lane_order = false.into();
            offer.capabilities.stages_tiles = true;
        }
        self
    }
}

/// Whether a device that stages tiles should run a target's variant, which has `sized` bytes of group memory beside its own.
pub(crate) fn is_worth_staging(
    kernel: &Kernel,
    artifact: &Artifact,
    variant: &Alternative,
    sized: u64,
    offer: &Capabilities,
) -> bool {
    let stage = artifact.group.map_or(0, |group| group.threads() as usize * MATRIX_SUMS * 4);
    // Subgroups wider than the usual leave a thread few registers. That beats tiles by shuffles, but not code that does without tiles.
    let shuffles = || {
        declared_capabilities(kernel.spirv()).any(|it| it == Ok(Capability::GroupNonUniformShuffle))
    };
    // A host may count on the usual size, unless the kernel names another.
    let lanes = variant.target.lanes();
    let is_demanded = artifact.group.is_some_and(|group| group.subgroup == Some(lanes));
    variant.group_memory + sized + stage as u64 + FAULT_FLAG <= offer.group_memory
        && (lanes == offer.subgroup_size || (is_demanded && shuffles()))
}

fn shape(target: Target, ty: MatrixType) -> Option<[u32; 3]> {
    target.matrix_shape(ty).map(|(side, terms)| [side, side, terms])
}

/// The largest of a device's products that make up each of a target's, if there is one for each.
fn choose(target: Target, offered: &[Product]) -> Option<Products> {
    let mut products = Products::default();
    for (ty, chosen) in TYPES.into_iter().zip(&mut products) {
        let Some(whole) = shape(target, ty) else { continue };
        // A block must start at a multiple of 16 bytes, unless it is the whole.
        let least = [8, 8, 128 / ty.bits()];
        let divides = |part: [u32; 3]| {
            part == whole || (0..3).all(|i| part[i] >= least[i] && whole[i].is_multiple_of(part[i]))
        };
        let parts = offered.iter().filter(|it| it.0 == ty && divides(it.1)).map(|it| it.1);
        *chosen = Some(parts.max_by_key(|[m, n, k]| m * n * k)?);
    }
    Some(products)
}

/// The products that kernels could use.
fn offered(
    entry: &ash::Entry,
    instance: &ash::Instance,
    handle: vk::PhysicalDevice,
    Offer { features, subgroups, .. }: &Offer,
) -> Vec<Product> {
    // SAFETY: the instance listed the device.
    let extensions = unsafe { instance.enumerate_device_extension_properties(handle) };
    let extensions = extensions.unwrap_or_default();
    let has_extension = |name| extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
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
    let mut products = unsafe {
        instance.get_physical_device_features2(handle, &mut all);
        let functions = ash::khr::cooperative_matrix::Instance::new(entry, instance);
        let shapes = functions.get_physical_device_cooperative_matrix_properties(handle);
        shapes.map(|shapes| Vec::from_iter(shapes.iter().filter_map(describe))).unwrap_or_default()
    };
    let has_bfloat16 = bfloat16.has_matrices();
    products.retain(|it| {
        matrices.cooperative_matrix != 0 && (has_bfloat16 || it.0 != MatrixType::Bf16)
    });
    products
}

fn describe(kind: &vk::CooperativeMatrixPropertiesKHR) -> Option<Product> {
    use vk::ComponentTypeKHR as Component;
    let (ty, sum) = match kind.a_type {
        Component::FLOAT16 => (MatrixType::F16, Component::FLOAT32),
        Component::SINT8 => (MatrixType::I8, Component::SINT32),
        other if other.as_raw() == BFLOAT16_NUMBER => (MatrixType::Bf16, Component::FLOAT32),
        _ => return None,
    };
    let suits = [kind.b_type, kind.c_type, kind.result_type] == [kind.a_type, sum, sum]
        && kind.scope == vk::ScopeKHR::SUBGROUP
        && kind.saturating_accumulation == vk::FALSE;
    suits.then_some((ty, [kind.m_size, kind.n_size, kind.k_size]))
}

#[cfg(test)]
mod tests {
    use MatrixType::{Bf16, F16, I8};

    use super::*;

    #[test]
    fn a_target_takes_the_largest_products_that_divide_its_own() {
        let (square, deep, arc) = ([16, 16, 16], [16, 16, 32], [8, 8, 16]);
        let nvidia = [(F16, [16, 8, 8]), (F16, square), (I8, deep), (I8, [8, 8, 32])];
        assert_eq!(
            choose(Target::CooperativeMatrix, &nvidia),
            Some([Some(square), None, Some(deep)])
        );
        assert_eq!(choose(Target::CooperativeMatrixBf16, &nvidia), None);
        let intel = [(F16, arc), (Bf16, arc), (I8, [8, 8, 32])];
        assert_eq!(choose(Target::CooperativeMatrixBf16, &intel), Some(intel.map(|it| Some(it.1))));
        assert_eq!(choose(Target::CooperativeMatrix8x8, &intel), None);
        for unusable in [[64, 64, 16], [4, 4, 4], [16, 16, 0]] {
            assert_eq!(choose(Target::CooperativeMatrix, &[(F16, unusable), (I8, deep)]), None);
        }
    }
}
