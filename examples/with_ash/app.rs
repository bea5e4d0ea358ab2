//! A small Vulkan application that knows nothing of kernels, except for three features.

use std::collections::HashMap;
use std::error::Error;
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use ash::ext::debug_utils;
use ash::vk::{self, DebugUtilsMessageSeverityFlagsEXT as Severity};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// How many messages the validation layer has had.
static MESSAGES: AtomicUsize = AtomicUsize::new(0);

pub struct App {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    pub family: u32,
    pub queue: Arc<Mutex<vk::Queue>>,
    messenger: vk::DebugUtilsMessengerEXT,
    pool: vk::CommandPool,
    /// Each buffer's memory, where that is mapped, and its size.
    buffers: HashMap<vk::Buffer, (vk::DeviceMemory, *const u32, u64)>,
}

/// Calls `work` with the description of a device that has one queue, and the features that all
/// kernels need.
fn describe_device<R>(family: u32, work: impl FnOnce(&vk::DeviceCreateInfo) -> R) -> R {
    let features = vk::PhysicalDeviceFeatures::default().shader_int64(true);
    let mut v12 = vk::PhysicalDeviceVulkan12Features::default()
        .buffer_device_address(true)
        .timeline_semaphore(true);
    let queue = vk::DeviceQueueCreateInfo::default().queue_family_index(family);
    let queues = [queue.queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
    work(&info.enabled_features(&features).push_next(&mut v12))
}

unsafe extern "system" fn on_message(
    _: Severity,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the data is valid during the call.
    eprintln!("{:?}", unsafe { (*data).message_as_c_str() }.unwrap_or_default());
    MESSAGES.fetch_add(1, Ordering::Relaxed);
    vk::FALSE
}

impl App {
    pub fn new(validate: bool) -> Result<App> {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
        let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr()];
        let extensions = [debug_utils::NAME.as_ptr()];
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_layer_names(if validate { &layers } else { &[] })
            .enabled_extension_names(&extensions);
        let listener = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(on_message));
        // SAFETY: each object is made from a complete description, and from live objects.
        unsafe {
            let entry = ash::Entry::load()?;
            let instance = entry.create_instance(&info, None)?;
            let messenger = debug_utils::Instance::new(&entry, &instance)
                .create_debug_utils_messenger(&listener, None)?;
            let on_cpu = |&physical: &_| {
                instance.get_physical_device_properties(physical).device_type
                    == vk::PhysicalDeviceType::CPU
            };
            let physical = instance.enumerate_physical_devices()?.into_iter().min_by_key(on_cpu);
            let physical = physical.ok_or("Vulkan lists no device")?;
            let families = instance.get_physical_device_queue_family_properties(physical);
            let computes =
                |it: &vk::QueueFamilyProperties| it.queue_flags.contains(vk::QueueFlags::COMPUTE);
            let family = families.iter().position(computes).ok_or("no queue computes")? as u32;
            let device =
                describe_device(family, |info| instance.create_device(physical, info, None))?;
            let queue = Arc::new(Mutex::new(device.get_device_queue(family, 0)));
            let pool = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            let (pool, buffers) = (device.create_command_pool(&pool, None)?, HashMap::new());
            Ok(App { entry, instance, physical, device, family, queue, messenger, pool, buffers })
        }
    }

    /// Calls `work` with the description that the device was made from.
    pub fn with_create_info<R>(&self, work: impl FnOnce(&vk::DeviceCreateInfo) -> R) -> R {
        describe_device(self.family, work)
    }

    /// Makes a buffer that the host can read, and that kernels can reach.
    pub fn create_buffer(&mut self, size: u64) -> Result<vk::Buffer> {
        use vk::{BufferUsageFlags as Usage, MemoryPropertyFlags as Property};
        let usage = Usage::SHADER_DEVICE_ADDRESS | Usage::STORAGE_BUFFER;
        let usage = usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        // SAFETY: the memory meets the buffer's requirements, and is visible to the host.
        unsafe {
            let info = vk::BufferCreateInfo::default().size(size).usage(usage);
            let buffer = self.device.create_buffer(&info, None)?;
            let needs = self.device.get_buffer_memory_requirements(buffer);
            let offered = self.instance.get_physical_device_memory_properties(self.physical);
            let suits = |&index: &u32| {
                let properties = offered.memory_types[index as usize].property_flags;
                needs.memory_type_bits >> index & 1 == 1
                    && properties.contains(Property::HOST_VISIBLE | Property::HOST_COHERENT)
            };
            let index = (0..offered.memory_type_count).find(suits).ok_or("no memory suits")?;
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
            let info = info.memory_type_index(index).push_next(&mut flags);
            let memory = self.device.allocate_memory(&info, None)?;
            self.device.bind_buffer_memory(buffer, memory, 0)?;
            let host = self.device.map_memory(memory, 0, size, vk::MemoryMapFlags::empty())?;
            self.buffers.insert(buffer, (memory, host.cast_const().cast(), size));
            Ok(buffer)
        }
    }

    /// The words of a buffer that no command is writing.
    pub fn read(&self, buffer: vk::Buffer) -> Vec<u32> {
        let (_, host, size) = self.buffers[&buffer];
        // SAFETY: the mapping has this size.
        unsafe { std::slice::from_raw_parts(host, size as usize / 4) }.to_vec()
    }

    /// Starts to record a new command buffer.
    pub fn begin(&self) -> Result<vk::CommandBuffer> {
        let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool);
        // SAFETY: only this thread uses the pool.
        unsafe {
            let commands = self.device.allocate_command_buffers(&info.command_buffer_count(1))?[0];
            self.device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
            Ok(commands)
        }
    }

    pub fn end(&self, commands: vk::CommandBuffer) -> Result<()> {
        // SAFETY: `begin` gave the command buffer.
        Ok(unsafe { self.device.end_command_buffer(commands) }?)
    }

    pub fn submit(&self, commands: vk::CommandBuffer) -> Result<()> {
        let (commands, queue) = ([commands], self.queue.lock().unwrap());
        let submission = [vk::SubmitInfo::default().command_buffers(&commands)];
        // SAFETY: the command buffer has ended and is not pending, and the queue is locked.
        Ok(unsafe { self.device.queue_submit(*queue, &submission, vk::Fence::null()) }?)
    }

    pub fn wait_idle(&self) -> Result<()> {
        let queue = self.queue.lock().unwrap();
        // SAFETY: the queue is locked.
        Ok(unsafe { self.device.queue_wait_idle(*queue) }?)
    }

    /// Destroys everything, and fails if the validation layer has had a message.
    pub fn close(self) -> Result<()> {
        self.wait_idle()?;
        // SAFETY: the queue is idle, and each object goes before the one that it was made from.
        unsafe {
            for (&buffer, &(memory, ..)) in &self.buffers {
                self.device.destroy_buffer(buffer, None);
                self.device.free_memory(memory, None);
            }
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_device(None);
            debug_utils::Instance::new(&self.entry, &self.instance)
                .destroy_debug_utils_messenger(self.messenger, None);
            self.instance.destroy_instance(None);
        }
        match MESSAGES.load(Ordering::Relaxed) {
            0 => Ok(()),
            count => Err(format!("the validation layer had {count} messages").into()),
        }
    }
}
