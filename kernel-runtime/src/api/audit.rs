//! For `kernel-platforms`, which compiles a program's kernels for GPUs that are not there.

use kernel_ir::Artifact;

use super::{Arguments, Device};
use crate::backends::cuda;
pub use crate::backends::vulkan::audit::Assumed;
use crate::backends::vulkan::{self, Vulkan};
use crate::base::{Backend, Error, Kernel, KernelRef};
use crate::driver::{Capabilities, Job};

/// One variant of a kernel, with its default constants.
pub struct Subject {
    arguments: Arguments,
    variant: usize,
}

/// The kernel that these bytes of a program start with, if any, and its artifact.
pub fn embedded(bytes: &'static [u8]) -> Option<(&'static Kernel, &'static Artifact)> {
    let kernel = Box::leak(Box::new(Kernel::of(Artifact::decode(bytes)?, bytes)));
    Some((kernel, &kernel.decoded().ok()?.artifact))
}

/// Opens the first Vulkan device, which may be a stub.
pub fn open(assumed: Assumed) -> Result<Device, Error> {
    Device::start(Backend::Vulkan, vulkan::audit::open(assumed)?)
}

/// Those of a card with a compute capability such as 86, and the newest driver.
pub fn cuda_capabilities(capability: u32) -> Capabilities {
    let targets = cuda::targets(capability, i32::MAX);
    Capabilities { targets, ..Capabilities::complete(true, u64::MAX, u64::MAX, 32) }
}

/// The variants that a device may run.
pub fn subjects(kernel: &'static Kernel, offer: &Capabilities) -> Result<Vec<Subject>, Error> {
    let (decoded, arguments) = (kernel.decoded()?, || Arguments::of(KernelRef::Embedded(kernel)));
    arguments().check_device(offer, decoded)?;
    let variants = arguments().for_target(offer, decoded).0;
    Ok(variants.map(|variant| Subject { arguments: arguments(), variant }).collect())
}

impl Subject {
    /// Its PTX for a compute capability.
    pub fn ptx(&self, capability: u32) -> Result<String, Error> {
        cuda::ptx_for(capability, &self.job()?)
    }

    /// The SPIR-V that a device's driver is given.
    pub fn spirv(&self, device: &Device) -> Result<Vec<u32>, Error> {
        device.queue().driver_as::<Vulkan>().expect("it is from `open`").fitted_spirv(&self.job()?)
    }

    /// Has a device's driver compile it, and gives what that tells of the code.
    pub fn statistics(&self, device: &Device) -> Result<Vec<(String, u64)>, Error> {
        device.queue().driver_as::<Vulkan>().expect("it is from `open`").statistics(&self.job()?)
    }

    fn job(&self) -> Result<Job<'_>, Error> {
        self.arguments.any_job(self.variant, 0)
    }
}
