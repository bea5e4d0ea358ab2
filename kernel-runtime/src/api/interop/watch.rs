//! What a launch needs while the application runs it.

use crate::api::{Arguments, Device};
use crate::base::Error;
use crate::driver::Job;
use crate::queue::WatchSlot;

/// Keeps a launch's buffers alive, and has a place for its fault. Whoever runs the launch promises
/// that it is not running when this is checked or dropped.
pub(super) struct Watch {
    device: Device,
    arguments: Arguments,
    slot: WatchSlot,
}

impl Watch {
    pub fn new(device: &Device, arguments: &Arguments) -> Result<Watch, Error> {
        let kernel = arguments.kernel();
        if kernel.decoded()?.output.is_some() {
            return Err(kernel.invalid("it prints, so only its device can launch it"));
        }
        let mut queue = device.queue();
        queue.check_live(arguments.uses().map(|used| used.buffer))?;
        let slot = queue.watch(kernel)?;
        Ok(Watch { device: device.clone(), arguments: arguments.clone(), slot })
    }

    /// The whole argument block of a job of these arguments.
    pub fn block(&self, job: &Job) -> Vec<u8> {
        let mut block = self.arguments.block(job).to_vec();
        job.write_header(self.slot.claim, &mut block);
        block
    }

    pub fn kernel_name(&self) -> &str {
        self.arguments.kernel().name()
    }

    pub fn check(&mut self) -> Result<(), Error> {
        // SAFETY: the promise of whoever runs the launch.
        unsafe { self.device.queue().check_watch(self.slot, self.arguments.kernel()) }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        // SAFETY: the promise of whoever runs the launch.
        unsafe { self.device.queue().unwatch(self.slot, self.arguments.kernel()) };
    }
}
