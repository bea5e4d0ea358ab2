//! An application's Vulkan device, buffers and command buffers, through the `ash` crate.

use std::alloc::Layout;
use std::fmt;
use std::sync::{Arc, Mutex};

use ash::vk;

use super::origin::Origin;
use super::watch::Watch;
use crate::api::{Buffer, Device, GridSize, GroupLaunch, Launch, Slice, SliceMut, Storage};
use crate::backends::vulkan::{self, Vulkan};
use crate::base::{Backend, Element, Error};
use crate::driver::{MIN_ALIGN, Recording};

const ADOPTED: Origin = Origin { constructor: "from_ash", made: Vulkan::is_adopted };

impl Device {
    /// Makes a device that submits its work to an application's queue.
    ///
    /// Each call submits before it returns, between full barriers. So the work runs in order with the
    /// application's own submissions, and each sees what the other wrote.
    ///
    /// `create_info` tells which features and extensions are enabled. `bufferDeviceAddress`,
    /// `shaderInt64` and `timelineSemaphore` must be. A kernel that needs any other which is not is
    /// refused, with that one's name.
    ///
    /// # Safety
    ///
    /// - `device` was made from `physical_device` with `create_info`, on an instance that asked for
    ///   Vulkan 1.2 or later. Both outlive the result and all that is made from it.
    /// - `queue` is one of its queues, of `queue_family`. The application holds the lock whenever
    ///   Vulkan demands sole use of the queue, as `vkQueueSubmit` and `vkDeviceWaitIdle` do. Using the
    ///   result on a thread that holds the lock is a deadlock.
    pub unsafe fn from_ash(
        instance: &ash::Instance,
        physical_device: vk::PhysicalDevice,
        device: &ash::Device,
        create_info: &vk::DeviceCreateInfo<'_>,
        queue_family: u32,
        queue: Arc<Mutex<vk::Queue>>,
    ) -> Result<Device, Error> {
        // SAFETY: the caller's promise.
        let opened = unsafe {
            vulkan::adopt(instance, physical_device, device, create_info, queue_family, queue)?
        };
        Device::start(Backend::Vulkan, opened)
    }
}

impl<T: Element> Buffer<T> {
    /// Makes a buffer of `len` elements, `offset` bytes into an application's buffer. Nothing is
    /// copied, and dropping the result destroys nothing. `offset` is a multiple of 16.
    ///
    /// # Safety
    ///
    /// `buffer` is of the device that [`Device::from_ash`] was given, is owned by or shared with its
    /// queue's family, and has memory for that range. Its usage includes `SHADER_DEVICE_ADDRESS`,
    /// `STORAGE_BUFFER`, `TRANSFER_SRC` and `TRANSFER_DST`.
    ///
    /// Its lifetime and other uses are as for [`Buffer::from_cuda`].
    pub unsafe fn from_ash(
        device: &Device,
        buffer: vk::Buffer,
        offset: u64,
        len: usize,
    ) -> Result<Buffer<T>, Error> {
        // Vulkan's commands count alignment from the start of the buffer.
        if !offset.is_multiple_of(MIN_ALIGN) {
            let reason = format!("the offset {offset} is not a multiple of {MIN_ALIGN}");
            return Err(Error::invalid_argument(reason));
        }
        let locate = |bytes| {
            // SAFETY: the caller's promise.
            let adopt = |vulkan: &mut Vulkan| unsafe { vulkan.adopt_buffer(buffer, offset, bytes) };
            device.with_vulkan(ADOPTED, "Buffer::from_ash", adopt).map(|span| (Some(span), span))
        };
        // SAFETY: the caller's promise.
        let storage = unsafe { Storage::foreign(device, Layout::new::<T>(), len, &locate)? };
        Ok(Buffer::from_storage(Arc::new(storage), len))
    }
}

macro_rules! lending {
    ($($buffer:ty),*) => {$(
        impl<T: Element> $buffer {
            /// The Vulkan buffer that holds the elements, and their range in it. The handle is null if
            /// there are no bytes. The device must be from [`Device::from_ash`].
            ///
            /// It can be used for storage and transfers. Keep this [`Buffer`] until the application's
            /// commands on it have finished.
            pub fn as_ash(&self) -> Result<vk::DescriptorBufferInfo, Error> {
                let span = self.whole().part().span;
                self.device().with_vulkan(ADOPTED, "as_ash", |vulkan| vulkan.describe(span))
            }
        }
    )*};
}

lending!(Buffer<T>, Slice<'_, T>, SliceMut<'_, T>);

/// Keeps what a launch in an application's command buffer needs, and takes its fault.
#[must_use = "the command buffer is valid only while this lives"]
pub struct AshLaunch {
    // First, because the watch keeps the device open.
    _pipeline: Option<Recording>,
    watch: Watch,
}

impl Launch {
    /// Records a launch of exactly `size` threads in an application's command buffer, between full
    /// barriers. It replaces the bound compute pipeline, its descriptors and the push constants. The
    /// kernel must not print.
    ///
    /// # Safety
    ///
    /// - `commands` is recording, outside a render pass, and no other thread uses its pool.
    /// - It is submitted only to the queue that [`Device::from_ash`] was given, any number of times,
    ///   and only while the result lives. It is not pending when the result is checked or dropped.
    /// - Memory that was borrowed for the launch's buffers is still there when it runs.
    pub unsafe fn record_ash(
        &self,
        device: &Device,
        commands: vk::CommandBuffer,
        size: impl GridSize,
    ) -> Result<AshLaunch, Error> {
        device.with_vulkan(ADOPTED, "record_ash", |_| ())?;
        let job = self.arguments.job(device, self.arguments.grid(size)?)?;
        let watch = Watch::new(device, &self.arguments)?;
        let Some(job) = job else { return Ok(AshLaunch { _pipeline: None, watch }) };
        drop(device.queue_for(&job)?);
        let mut block = watch.block(&job);
        // SAFETY: the job's arguments were checked, the watch keeps them alive, and the caller vouches
        // for the command buffer.
        let record = |vulkan: &mut Vulkan| unsafe { vulkan.record_in(commands, &job, &mut block) };
        Ok(AshLaunch {
            _pipeline: Some(device.with_vulkan(ADOPTED, "record_ash", record)??),
            watch,
        })
    }
}

impl GroupLaunch {
    /// As [`Launch::record_ash`], for `count` whole groups.
    ///
    /// # Safety
    ///
    /// As for [`Launch::record_ash`].
    pub unsafe fn record_ash_groups(
        &self,
        device: &Device,
        commands: vk::CommandBuffer,
        count: impl GridSize,
    ) -> Result<AshLaunch, Error> {
        // SAFETY: the caller's promise.
        unsafe { self.0.record_ash(device, commands, count) }
    }
}

impl AshLaunch {
    /// Fails with the first fault of the submissions since the last check, which have all finished.
    ///
    /// The device does not see those submissions, so no buffer is poisoned. A fault that is unchecked
    /// when this is dropped goes to [`Device::sync`].
    pub fn check(&mut self) -> Result<(), Error> {
        self.watch.check()
    }
}

impl fmt::Debug for AshLaunch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernel = self.watch.kernel_name();
        f.debug_struct("AshLaunch").field("kernel", &kernel).finish_non_exhaustive()
    }
}
