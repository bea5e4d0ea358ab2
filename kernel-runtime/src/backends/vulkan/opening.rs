//! Opens a device whose offer is its own, and may first be narrowed: an application's, wgpu's, or a stub.

use std::fmt::Display;
use std::sync::Arc;

use ash::vk;

use super::adapter::{Adapter, Offer};
use super::context::Context;
use super::logical::{Logical, SharedQueue};
use super::start;
use super::stream::Partner;
use crate::base::{Backend, Error};
use crate::driver::Opened;

pub(super) struct Opening<'a> {
    instance: &'a ash::Instance,
    physical: vk::PhysicalDevice,
    name: String,
    pub offer: Offer,
}

pub(super) fn refused(reason: impl Display) -> Error {
    Error::unavailable(Backend::Vulkan, reason)
}

impl<'a> Opening<'a> {
    /// `adapter` is new. `family` is that of the queue, if another has chosen it.
    pub fn new(
        instance: &'a ash::Instance,
        Adapter { handle: physical, name, offer, .. }: Adapter,
        family: Option<u32>,
    ) -> Result<Self, Error> {
        let mut offer = Arc::into_inner(offer.map_err(refused)?).expect("the adapter is new");
        if let Some(number) = family {
            // SAFETY: the device is this instance's.
            let all = unsafe { instance.get_physical_device_queue_family_properties(physical) };
            let found = all.get(number as usize);
            let found = found.filter(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE));
            let found = found.ok_or_else(|| {
                refused(format!("{name} has no compute queues in family {number}"))
            })?;
            (offer.queue_family, offer.timestamp_bits) = (number, found.timestamp_valid_bits);
        }
        Ok(Opening { instance, physical, name, offer })
    }

    /// Takes a queue of a device that has all of the offer, and that device's owner unless it is the application.
    pub fn finish(
        self,
        device: ash::Device,
        queue: SharedQueue,
        logical: Option<Arc<Logical>>,
        partner: Option<Arc<dyn Partner>>,
    ) -> Result<Opened, Error> {
        let context = Context::new(self.instance, device, Arc::new(self.offer), queue, logical)?;
        start(self.instance, self.physical, self.name, context, partner)
    }
}
