//! Launches that the application makes from a kernel's PTX.

use std::fmt;

use kernel_ir::abi;

use super::unsuited;
use super::watch::Watch;
use crate::api::launch::{Purpose, count_groups};
use crate::api::{Arguments, Device, GridSize, GroupLaunch, Launch};
use crate::backends::cuda::{self, Cuda};
use crate::base::Error;
use crate::driver::Job;

/// What `cuLaunchKernel` needs to run a launch from a module that the application has loaded.
///
/// It keeps the launch's buffers alive. It may be run any number of times, one at a time, in its
/// device's context. No run may be in flight when it is checked or dropped.
#[must_use = "the parameter is valid only while this lives"]
pub struct PtxLaunch {
    /// The module: [`Kernel::ptx`](crate::Kernel::ptx), with the launch's specialization constants.
    pub ptx: String,
    /// The function's name.
    pub entry: String,
    /// The grid, in blocks.
    pub groups: [u32; 3],
    /// The block, in threads.
    pub group_size: [u32; 3],
    /// Bytes of dynamic shared memory. Past 48 KiB, the function's limit must be raised first.
    pub group_memory: u32,
    /// The bytes of the function's one parameter.
    pub parameter: Vec<u8>,
    watch: Watch,
}

impl Launch {
    /// Packs a launch of exactly `size` threads for the application to make. The kernel must not print
    /// or take images.
    pub fn to_ptx(&self, device: &Device, size: impl GridSize) -> Result<PtxLaunch, Error> {
        PtxLaunch::new(&self.arguments, device, self.arguments.grid(size)?)
    }
}

impl GroupLaunch {
    /// As [`Launch::to_ptx`], for `count` whole groups.
    pub fn to_ptx_groups(&self, device: &Device, count: impl GridSize) -> Result<PtxLaunch, Error> {
        self.0.to_ptx(device, count)
    }
}

impl PtxLaunch {
    fn new(arguments: &Arguments, device: &Device, size: [usize; 3]) -> Result<PtxLaunch, Error> {
        let card =
            device.queue().driver_as::<Cuda>().map(|cuda| (cuda.max_groups(), cuda.capability));
        let (limit, capability) = card.ok_or_else(|| unsuited("to_ptx", "CUDA", device))?;
        let kernel = arguments.kernel();
        let job = arguments.job_for(Purpose::Describe, device, size)?;
        let job = job.ok_or_else(|| kernel.invalid("CUDA cannot launch an empty grid"))?;
        if job.decoded.artifact.signature.params().iter().any(|param| param.kind.is_image()) {
            return Err(kernel.invalid("it takes images, so only its device can launch it"));
        }
        let schedule = job.decoded.artifact.variants[0].schedule;
        let groups = count_groups(size, schedule.tile)
            .filter(|groups| (0..3).all(|axis| groups[axis] <= limit[axis]))
            .ok_or_else(|| Error::GridTooLarge { kernel: kernel.name().to_owned(), size })?;
        let job = Job { variant: 0, groups, group_memory: arguments.group_memory, ..job };
        let watch = Watch::new(device, arguments)?;
        Ok(PtxLaunch {
            ptx: cuda::ptx_for(capability, &job)?,
            entry: abi::entry_name(&job.decoded.artifact.name),
            groups,
            group_size: schedule.group,
            group_memory: cuda::dynamic_memory(&job),
            parameter: watch.block(&job),
            watch,
        })
    }

    /// Fails with the first fault of the runs since the last check.
    ///
    /// The device does not see those runs, so no buffer is poisoned. A fault that is unchecked when
    /// this is dropped goes to [`Device::sync`].
    pub fn check(&mut self) -> Result<(), Error> {
        self.watch.check()
    }
}

impl fmt::Debug for PtxLaunch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernel = self.watch.kernel_name();
        f.debug_struct("PtxLaunch").field("kernel", &kernel).finish_non_exhaustive()
    }
}
