//! Calls that need a Vulkan device which was opened in one way.

use super::unsuited;
use crate::api::Device;
use crate::backends::vulkan::Vulkan;
use crate::base::Error;

pub(super) struct Origin {
    /// A function of `Device`'s.
    pub constructor: &'static str,
    /// Whether that made a driver.
    pub made: fn(&Vulkan) -> bool,
}

impl Device {
    /// Calls `work` with the driver, on behalf of a public `call`.
    pub(super) fn with_vulkan<R>(
        &self,
        Origin { constructor, made }: Origin,
        call: &str,
        work: impl FnOnce(&mut Vulkan) -> R,
    ) -> Result<R, Error> {
        let found = self.queue().driver_as::<Vulkan>().filter(|vulkan| made(vulkan)).map(work);
        found.ok_or_else(|| unsuited(call, &format!("a device from `Device::{constructor}`"), self))
    }
}
