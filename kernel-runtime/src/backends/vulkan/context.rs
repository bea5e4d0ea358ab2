//! A queue of a logical device, and the timeline that counts our finished submissions to it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ash::khr::push_descriptor;
use ash::prelude::VkResult;
use ash::vk;

use super::Call;
use super::adapter::Offer;
use super::logical::{Logical, SharedQueue};
use super::names::Names;
use crate::base::{Deadline, Error};
use crate::driver::Fence;

/// How long a wait polls before it sleeps. Waking takes several times as long as a short kernel does.
const SPIN: Duration = Duration::from_micros(200);

/// Each object made from the device holds this, so the device is destroyed last.
pub(super) struct Context {
    pub device: ash::Device,
    /// Its functions exist only if the offer says so.
    pub descriptors: push_descriptor::Device,
    pub names: Names,
    pub offer: Arc<Offer>,
    /// Whether the queue is wgpu's, and so only its stream's partner may use it.
    pub has_partner: bool,
    queue: SharedQueue,
    /// Submission `n`, counted from 1, sets it to `n`.
    pub timeline: vk::Semaphore,
    /// After a loss, a driver may pass any wait without having done the work.
    is_lost: Arc<AtomicBool>,
    /// The device's owner, unless that is the application.
    logical: Option<Arc<Logical>>,
}

impl Context {
    pub fn new(
        instance: &ash::Instance,
        device: ash::Device,
        offer: Arc<Offer>,
        queue: SharedQueue,
        logical: Option<Arc<Logical>>,
    ) -> Result<Context, Error> {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: timeline semaphores are enabled.
        let timeline =
            unsafe { device.create_semaphore(&info, None) }.during("vkCreateSemaphore")?;
        let descriptors = push_descriptor::Device::new(instance, &device);
        let names = Names::new(instance, &device);
        let is_lost = logical.as_ref().map_or_else(Arc::default, |it| Arc::clone(&it.is_lost));
        Ok(Context {
            device,
            descriptors,
            names,
            offer,
            has_partner: false,
            queue,
            timeline,
            is_lost,
            logical,
        })
    }

    /// Whether the application submits to the queue too.
    pub fn is_adopted(&self) -> bool {
        self.logical.is_none() || self.has_partner
    }

    pub fn lock_queue(&self) -> MutexGuard<'_, vk::Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Names the function in a result's error. Once the device has been lost, every result is that error.
    pub fn check<T>(&self, call: &'static str, result: VkResult<T>) -> Result<T, Error> {
        if matches!(result, Err(vk::Result::ERROR_DEVICE_LOST)) {
            self.is_lost.store(true, Ordering::Relaxed);
        }
        let is_lost = self.is_lost.load(Ordering::Relaxed);
        if is_lost { Err(vk::Result::ERROR_DEVICE_LOST) } else { result }.during(call)
    }

    /// How many submissions have finished.
    pub fn finished(&self) -> Result<u64, Error> {
        // SAFETY: the semaphore is a live timeline.
        let count = match unsafe { self.device.get_semaphore_counter_value(self.timeline) } {
            // Windows ends the waits on a lost device in this way.
            Ok(u64::MAX) => Err(vk::Result::ERROR_DEVICE_LOST),
            count => count,
        };
        self.check("vkGetSemaphoreCounterValue", count)
    }

    /// Waits for a submission that has been made, and says whether it finished in time.
    pub fn wait(&self, submission: u64, deadline: Deadline) -> Result<bool, Error> {
        let (semaphores, values) = ([self.timeline], [submission]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is a live timeline.
        match unsafe { self.device.wait_semaphores(&info, deadline.nanoseconds_left()) } {
            Err(vk::Result::TIMEOUT) => Ok(false),
            waited => self.check("vkWaitSemaphores", waited).and(self.finished()).map(|_| true),
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the stream waited for the queue as it dropped, and every other object is gone.
        unsafe { self.device.destroy_semaphore(self.timeline, None) };
    }
}

/// The end of a submission.
pub(super) struct Submitted(pub Arc<Context>, pub u64);

impl Fence for Submitted {
    fn wait(&self, deadline: Deadline) -> Result<bool, Error> {
        let Submitted(context, submission) = self;
        // A driver that runs on the CPU needs the core.
        let (start, spins) = (Instant::now(), context.offer.capabilities.gpu);
        while spins && start.elapsed() < deadline.left().map_or(SPIN, |left| left.min(SPIN)) {
            if context.finished()? >= *submission {
                return Ok(true);
            }
            std::hint::spin_loop();
        }
        context.wait(*submission, deadline)
    }
}
