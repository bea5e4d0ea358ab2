//! Shows what a kernel has become on a device.

use std::fmt;

use kernel_ir::Upkeep;

use super::Arguments;
use crate::api::Device;
use crate::base::{Error, Kernel, KernelRef};
use crate::driver::{Job, Resources};

/// What a kernel takes of a device, and what is left of its checks. See [`Device::inspect`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inspection {
    /// The kernel's name.
    pub kernel: String,
    /// The registers of each thread, if the driver tells.
    pub registers: Option<u32>,
    /// The bytes of each thread that are not in registers, if the driver tells: spills, and arrays
    /// that are indexed by a variable.
    pub local_memory: Option<u64>,
    /// The bytes of each group.
    pub group_memory: u64,
    /// The hardware threads of a GPU's group.
    pub group_size: [u32; 3],
    /// How many threads of the launch each of those runs.
    pub fused: u32,
    /// The places where the GPU's code can still panic, in the order of the source.
    pub checks: Vec<RemainingCheck>,
}

/// A bounds check, or another panic, that the compiler could not prove away.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RemainingCheck {
    /// As `file!()` gives it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1.
    pub column: u32,
    /// The panic's message, with `?` for each value.
    pub message: String,
    /// What it costs.
    pub upkeep: Upkeep,
}

impl Device {
    /// Compiles the code that a kernel's launches usually run, with its specialization constants at
    /// their defaults, and describes it.
    ///
    /// ```
    /// use kernel_runtime::Upkeep;
    /// use kernel_runtime::prelude::*;
    ///
    /// #[kernel]
    /// fn gather(x: &[f32], indices: &[u32], sum: &mut [f32]) {
    ///     sum[0] = indices.iter().map(|&index| x[index as usize]).sum();
    /// }
    ///
    /// # fn main() -> Result<(), kernel_runtime::Error> {
    /// let inspection = Device::best()?.inspect(gather::KERNEL)?;
    /// println!("{inspection}");
    /// assert!(inspection.checks.iter().any(|check| check.upkeep == Upkeep::InLoop));
    /// # Ok(())
    /// # }
    /// ```
    pub fn inspect(&self, kernel: &'static Kernel) -> Result<Inspection, Error> {
        let defaults = Arguments::of(KernelRef::Embedded(kernel));
        let decoded = kernel.decoded()?;
        defaults.check_device(self, decoded)?;
        let (variants, group_memory) = defaults.variants(self, decoded);
        let job = Job {
            kernel: &defaults.kernel,
            decoded,
            variant: decoded.best_of(variants, |_| true),
            size: [1; 3],
            groups: [1; 3],
            arguments: defaults.block.bytes(),
            group_memory,
        };
        let Resources { registers, local_memory } = self.queue().resources(&job)?;

        let artifact = &decoded.artifact;
        let mut checks =
            Vec::from_iter(artifact.variants[job.variant].checks.iter().map(|&(site, upkeep)| {
                let site = &artifact.sites[site];
                let source = &artifact.sources[site.source];
                let (file, line, column) = (source.file.clone(), source.line, source.column);
                RemainingCheck { file, line, column, message: site.render(&[]), upkeep }
            }));
        checks.sort_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column)));
        let schedule = job.schedule();
        let count = |size: [u32; 3]| size.iter().product::<u32>();
        Ok(Inspection {
            kernel: kernel.name().to_owned(),
            registers,
            local_memory,
            group_memory,
            group_size: schedule.group,
            fused: count(schedule.tile) / count(schedule.group),
            checks,
        })
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.group_size;
        write!(f, "kernel `{}`: groups of {x} x {y} x {z}", self.kernel)?;
        if self.fused > 1 {
            write!(f, ", {} threads fused into each", self.fused)?;
        }
        if let Some(registers) = self.registers {
            write!(f, ", {registers} registers")?;
        }
        if let Some(bytes) = self.local_memory {
            write!(f, ", {bytes} bytes of local memory")?;
        }
        write!(f, ", {} bytes of group memory", self.group_memory)?;
        self.checks.iter().try_for_each(|check| write!(f, "\n  {check}"))
    }
}

impl fmt::Display for RemainingCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let RemainingCheck { file, line, column, message, upkeep } = self;
        let when = match upkeep {
            Upkeep::Host => "tested by the host",
            Upkeep::Shared => "shares a test",
            Upkeep::InLoop => "tested in a loop",
            _ => "tested once",
        };
        write!(f, "{file}:{line}:{column}: {when}: {message}")
    }
}
