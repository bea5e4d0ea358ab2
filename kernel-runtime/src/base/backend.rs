//! The names of the back ends.

use std::fmt;

/// A way to run kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// NVIDIA's driver.
    Cuda,
    /// A Vulkan 1.2 driver.
    Vulkan,
    /// All of the host's cores. It is always available.
    Cpu,
    /// An interpreter on one core, looking for mistakes: see [`Device::checker`](crate::Device::checker).
    Checker,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Backend::Cuda => "CUDA",
            Backend::Vulkan => "Vulkan",
            Backend::Cpu => "CPU",
            Backend::Checker => "checker",
        })
    }
}
