//! The logical devices that we make.
//!
//! A driver may give logical devices the GPU in turns, but runs the queues of one side by side. So
//! several of our devices share one, each with a queue of its own.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use ash::vk;

use super::adapter::Offer;
use super::request::Request;
use crate::base::Error;

/// Each queue costs memory and time to open, whether it is used or not.
const MAX_QUEUES: u32 = 4;

/// A queue, with the lock that Vulkan demands for it.
pub(super) type SharedQueue = Arc<Mutex<vk::Queue>>;

pub(super) struct Logical {
    pub device: ash::Device,
    /// One is free if nothing else holds it.
    queues: Vec<SharedQueue>,
    /// Whether the driver has said so to any of its users. It then gets no new ones.
    pub is_lost: Arc<AtomicBool>,
    /// Keeps an instance that is not ours.
    _instance: Box<dyn Any + Send + Sync>,
}

/// Those of a physical device that are in use.
#[derive(Default)]
pub(super) struct Logicals(Mutex<Vec<Weak<Logical>>>);

impl Logicals {
    /// A queue that nothing else uses, and its device.
    pub fn take_queue(
        &self,
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        offer: &Offer,
    ) -> Result<(Arc<Logical>, SharedQueue), Error> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|logical| {
            logical.upgrade().is_some_and(|it| !it.is_lost.load(Ordering::Relaxed))
        });
        for logical in known.iter().filter_map(Weak::upgrade) {
            let free = logical.queues.iter().find(|queue| Arc::strong_count(queue) == 1);
            if let Some(queue) = free.cloned() {
                return Ok((logical, queue));
            }
        }
        let logical = Arc::new(Logical::new(instance, physical, offer)?);
        known.push(Arc::downgrade(&logical));
        let queue = logical.first_queue();
        Ok((logical, queue))
    }
}

impl Logical {
    fn new(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        offer: &Offer,
    ) -> Result<Logical, Error> {
        let (mut request, count) = (Request::default(), offer.queue_count.min(MAX_QUEUES));
        request.add(offer);
        let device = request.create(instance, physical, offer.queue_family, count)?;
        Ok(Logical::of(device, offer.queue_family, count, Box::new(())))
    }

    /// Takes over a device that was made with `count` queues of a family.
    pub fn of(
        device: ash::Device,
        family: u32,
        count: u32,
        instance: Box<dyn Any + Send + Sync>,
    ) -> Logical {
        // SAFETY: the device was made with these queues.
        let queue = |index| unsafe { device.get_device_queue(family, index) };
        let queues = (0..count).map(|index| Arc::new(Mutex::new(queue(index)))).collect();
        Logical { device, queues, is_lost: Arc::default(), _instance: instance }
    }

    pub fn first_queue(&self) -> SharedQueue {
        Arc::clone(&self.queues[0])
    }
}

impl Drop for Logical {
    fn drop(&mut self) {
        // SAFETY: each context has waited for its queue, and destroyed its objects.
        unsafe { self.device.destroy_device(None) };
    }
}
