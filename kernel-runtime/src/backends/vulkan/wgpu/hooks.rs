//! The three of Vulkan's functions that wgpu calls through us.
//!
//! wgpu has no way to ask for a buffer's address or for a storage view in another format, nor to submit another's commands under
//! its queue's lock. But it takes its functions from the device that it is given.

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::sync::OnceLock;
use std::{ptr, slice};

use ash::vk;

use super::courier::tell_submitted;

/// The loader's own, which serve every device.
static REAL: OnceLock<(ash::DeviceFnV1_0, ash::Entry)> = OnceLock::new();

thread_local! {
    /// Until a submission takes it.
    static WAITING: Cell<Option<Passenger>> = const { Cell::new(None) };
}

/// A batch of ours, which goes in the submission of wgpu's that holds a `marker`.
#[derive(Clone, Copy)]
pub struct Passenger {
    pub marker: vk::CommandBuffer,
    pub commands: vk::CommandBuffer,
    pub timeline: vk::Semaphore,
    pub number: u64,
}

/// Says who, if anyone, goes in this thread's next submission.
pub fn expect(passenger: Option<Passenger>) {
    WAITING.set(passenger);
}

/// The same device, with the hooks among its functions.
///
/// # Safety
///
/// The device is the instance's, and has buffer addresses.
pub unsafe fn install(
    entry: &ash::Entry,
    instance: &ash::Instance,
    device: vk::Device,
) -> ash::Device {
    let address =
        |function: vk::PFN_vkVoidFunction| function.map_or(ptr::null(), |it| it as *const c_void);
    let general = |name: &CStr| {
        // SAFETY: the instance is live.
        address(unsafe { entry.get_instance_proc_addr(instance.handle(), name.as_ptr()) })
    };
    REAL.get_or_init(|| (ash::DeviceFnV1_0::load(general), entry.clone()));
    let find = |name: &CStr| match name.to_bytes() {
        b"vkCreateBuffer" => create_buffer as vk::PFN_vkCreateBuffer as *const c_void,
        b"vkCreateImage" => create_image as vk::PFN_vkCreateImage as *const c_void,
        b"vkQueueSubmit" => queue_submit as vk::PFN_vkQueueSubmit as *const c_void,
        // SAFETY: the device is live.
        _ => address(unsafe { instance.get_device_proc_addr(device, name.as_ptr()) }),
    };
    // SAFETY: each function has the type of its name.
    unsafe { ash::Device::load_with(find, device) }
}

fn real() -> &'static ash::DeviceFnV1_0 {
    &REAL.get().expect("the hooks have been installed").0
}

/// A storage buffer also gets what ours have.
unsafe extern "system" fn create_buffer(
    device: vk::Device,
    info: *const vk::BufferCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    buffer: *mut vk::Buffer,
) -> vk::Result {
    // SAFETY: the caller keeps to Vulkan's rules, and wgpu allocates all memory to have addresses.
    unsafe {
        let mut info = *info;
        if info.usage.contains(vk::BufferUsageFlags::STORAGE_BUFFER) {
            info.usage |= crate::backends::vulkan::memory::USAGE;
        }
        (real().create_buffer)(device, &info, allocator, buffer)
    }
}

/// So does a storage image, which can then be seen in any format of its texels' size.
unsafe extern "system" fn create_image(
    device: vk::Device,
    info: *const vk::ImageCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    image: *mut vk::Image,
) -> vk::Result {
    // SAFETY: the caller keeps to Vulkan's rules. Each format that wgpu stores to can be sampled and copied.
    unsafe {
        let mut info = *info;
        if info.usage.contains(vk::ImageUsageFlags::STORAGE) {
            info.usage |= crate::backends::vulkan::image::USAGE;
            info.flags |= vk::ImageCreateFlags::MUTABLE_FORMAT;
            let first = info.p_next.cast::<vk::BaseInStructure<'_>>().as_ref();
            if let Some(list) =
                first.filter(|it| it.s_type == vk::StructureType::IMAGE_FORMAT_LIST_CREATE_INFO)
            {
                info.p_next = list.p_next.cast();
            }
        }
        (real().create_image)(device, &info, allocator, image)
    }
}

/// Adds this thread's passenger, ahead of the signal by which wgpu knows that its resources are free.
unsafe extern "system" fn queue_submit(
    queue: vk::Queue,
    count: u32,
    infos: *const vk::SubmitInfo<'_>,
    fence: vk::Fence,
) -> vk::Result {
    // SAFETY: the caller keeps to Vulkan's rules, and the passenger's buffer has been ended.
    unsafe {
        let theirs = || {
            slice::from_raw_parts(
                (*infos).p_command_buffers,
                (*infos).command_buffer_count as usize,
            )
        };
        let carries = |it: &Passenger| {
            count == 1 && (*infos).command_buffer_count > 0 && theirs().contains(&it.marker)
        };
        let Some(passenger) = WAITING.get().filter(carries) else {
            let result = (real().queue_submit)(queue, count, infos, fence);
            if WAITING.get().is_none() {
                tell_submitted(result);
            }
            return result;
        };
        WAITING.set(None);
        let (buffers, semaphores, values) =
            ([theirs(), &[passenger.commands]].concat(), [passenger.timeline], [passenger.number]);
        let mut signal =
            vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&values);
        let both = [
            (*infos).command_buffers(&buffers),
            vk::SubmitInfo::default().signal_semaphores(&semaphores).push_next(&mut signal),
        ];
        let result = (real().queue_submit)(queue, 2, both.as_ptr(), fence);
        tell_submitted(result);
        result
    }
}
