//! The barriers that keep a stream's commands in order.

use ash::vk;

const STAGES: vk::PipelineStageFlags = vk::PipelineStageFlags::from_raw(
    vk::PipelineStageFlags::COMPUTE_SHADER.as_raw() | vk::PipelineStageFlags::TRANSFER.as_raw(),
);

/// Makes later commands wait for earlier ones, and see their writes.
///
/// # Safety
///
/// `buffer` is recording.
pub(super) unsafe fn barrier(device: &ash::Device, buffer: vk::CommandBuffer) {
    use vk::AccessFlags as Access;
    let access =
        Access::SHADER_READ | Access::SHADER_WRITE | Access::TRANSFER_READ | Access::TRANSFER_WRITE;
    // SAFETY: the caller's promise.
    unsafe { publish_writes(device, buffer, STAGES, access) }
}

/// Lets later indirect dispatches see the counts that earlier commands wrote.
///
/// # Safety
///
/// `buffer` is recording.
#[cfg(feature = "macros")]
pub(super) unsafe fn barrier_to_dispatch(device: &ash::Device, buffer: vk::CommandBuffer) {
    let (stage, access) =
        (vk::PipelineStageFlags::DRAW_INDIRECT, vk::AccessFlags::INDIRECT_COMMAND_READ);
    // SAFETY: the caller's promise.
    unsafe { publish_writes(device, buffer, stage, access) }
}

/// Lets the host see the writes of earlier commands.
///
/// # Safety
///
/// `buffer` is recording.
pub(super) unsafe fn barrier_to_host(device: &ash::Device, buffer: vk::CommandBuffer) {
    let (stage, access) = (vk::PipelineStageFlags::HOST, vk::AccessFlags::HOST_READ);
    // SAFETY: the caller's promise.
    unsafe { publish_writes(device, buffer, stage, access | vk::AccessFlags::HOST_WRITE) }
}

/// Orders earlier commands of any kind before later ones of any kind, and before the host.
///
/// # Safety
///
/// `buffer` is recording.
pub(super) unsafe fn full_barrier(device: &ash::Device, buffer: vk::CommandBuffer) {
    use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
    let memory = vk::MemoryBarrier::default()
        .src_access_mask(Access::MEMORY_WRITE)
        .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE);
    let (all, flags) = (Stage::ALL_COMMANDS, vk::DependencyFlags::empty());
    // SAFETY: the caller's promise.
    unsafe {
        device.cmd_pipeline_barrier(buffer, all, all | Stage::HOST, flags, &[memory], &[], &[])
    }
}

unsafe fn publish_writes(
    device: &ash::Device,
    buffer: vk::CommandBuffer,
    stages: vk::PipelineStageFlags,
    access: vk::AccessFlags,
) {
    let memory = vk::MemoryBarrier::default()
        .src_access_mask(vk::AccessFlags::SHADER_WRITE | vk::AccessFlags::TRANSFER_WRITE)
        .dst_access_mask(access);
    let flags = vk::DependencyFlags::empty();
    // SAFETY: the buffer is recording, and a compute queue has these stages.
    unsafe { device.cmd_pipeline_barrier(buffer, STAGES, stages, flags, &[memory], &[], &[]) }
}
