//! Shows what a kernel has become on a device.

use std::fmt;

use kernel_ir::{Source, Upkeep, Variant, WhyChecked, WhyUnfused};

use super::{Arguments, GridSize, GroupLaunch, Launch, Purpose};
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
    /// Why that is 1, if it is.
    pub why_unfused: Option<WhyUnfused>,
    /// The places where the GPU's code can still panic, in the order of the source.
    pub checks: Vec<RemainingCheck>,
    /// The parameters that the code is compiled for, as if they were `#[spec]`, because they count its inner loops.
    pub specialized: Vec<String>,
    /// The code that CUDA runs, to be read and not launched: its specialization constants are still to be set, and it may need
    /// values that the runtime computes. It is empty if the kernel has a `target` that is Vulkan's.
    pub ptx: String,
    /// The same for Vulkan.
    pub spirv: Vec<u32>,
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
    /// Why threads make it, unless its upkeep is [`Upkeep::Host`].
    pub why: Option<WhyChecked>,
}

impl Device {
    /// Compiles the code that a kernel's large launches run on a GPU, whatever their loops' counts, with its specialization constants at
    /// their defaults, and describes it. [`Launch::inspect`] does so for one launch.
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
        defaults.check_device(self.capabilities(), decoded)?;
        let (variants, group_memory) = defaults.variants(self, decoded);
        let variant = decoded.best_of(variants, |variant| variant.specialized.is_empty());
        defaults.describe(self, &defaults.any_job(variant, group_memory)?)
    }
}

impl<R> Launch<R> {
    /// Compiles the code that this launch of `size` threads would run on a GPU, and describes it. Nothing runs.
    ///
    /// ```
    /// use kernel_runtime::WhyUnfused;
    /// use kernel_runtime::prelude::*;
    ///
    /// #[kernel]
    /// fn mark(stride: usize, out: &mut [u32]) {
    ///     out[grid::index() * stride] = 1;
    /// }
    ///
    /// # fn main() -> Result<(), kernel_runtime::Error> {
    /// let device = Device::best()?;
    /// let inspection = mark(8, &mut device.zeros(800)?).inspect(&device, 100)?;
    /// assert_eq!(inspection.why_unfused, Some(WhyUnfused::Scattered));
    /// # Ok(())
    /// # }
    /// ```
    pub fn inspect(&self, device: &Device, size: impl GridSize) -> Result<Inspection, Error> {
        self.arguments.inspect(device, self.arguments.grid(size)?)
    }
}

impl<R> GroupLaunch<R> {
    /// The same as [`Launch::inspect`], for `count` groups.
    pub fn inspect_groups(
        &self,
        device: &Device,
        count: impl GridSize,
    ) -> Result<Inspection, Error> {
        self.0.inspect(device, count)
    }
}

impl Arguments {
    fn inspect(&self, device: &Device, size: [usize; 3]) -> Result<Inspection, Error> {
        if size.contains(&0) {
            return Err(self.kernel.invalid("a launch of no threads runs no code to inspect"));
        }
        let arguments = self.with_scratch(device)?;
        arguments.describe(
            device,
            &arguments.job_for(Purpose::Describe, device, size)?.expect("it has threads"),
        )
    }

    fn describe(&self, device: &Device, job: &Job) -> Result<Inspection, Error> {
        let Resources { registers, local_memory } = device.queue_for(job)?.resources(job)?;
        let artifact = &job.decoded.artifact;
        let (all, of_target) = (&artifact.variants, self.variants(device, job.decoded).0);
        let (chosen, better) = (&all[job.variant], &all[job.variant..of_target.end]);
        let obstacles = &all[of_target.start].obstacles;
        let mut checks = Vec::from_iter(chosen.checks.iter().map(|&(id, upkeep)| {
            let is_ever_spared =
                better.iter().any(|other| other.checks.contains(&(id, Upkeep::Host)));
            let recorded = obstacles.checks.iter().find(|it| it.0 == id).map(|it| it.1);
            let why = if is_ever_spared { Some(WhyChecked::ThisLaunch) } else { recorded };
            let site = &artifact.sites[id];
            let Source { file, line, column } = artifact.sources[site.source].clone();
            let why = why.filter(|_| upkeep != Upkeep::Host);
            RemainingCheck { file, line, column, message: site.render(&[]), upkeep, why }
        }));
        checks.sort_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column)));
        let is_ever_fused = better.iter().any(|other| fused(other) > 1);
        let why_unfused =
            if is_ever_fused { Some(WhyUnfused::ThisLaunch) } else { obstacles.fusion };
        let specialized = artifact.signature.passed().iter().filter(|param| {
            chosen
                .specialized
                .iter()
                .any(|offset| (param.offset..param.offset + param.size()).contains(offset))
        });
        Ok(Inspection {
            kernel: self.kernel.name().to_owned(),
            registers,
            local_memory,
            group_memory: job.group_memory,
            group_size: chosen.schedule.group,
            fused: fused(chosen),
            why_unfused: why_unfused.filter(|_| fused(chosen) == 1),
            checks,
            specialized: specialized.map(|param| param.name.clone()).collect(),
            ptx: job.ptx().to_owned(),
            spirv: job.spirv().to_vec(),
        })
    }
}

fn fused(variant: &Variant) -> u32 {
    let count = |size: [u32; 3]| size.iter().product::<u32>();
    count(variant.schedule.tile) / count(variant.schedule.group)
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
        for name in &self.specialized {
            write!(f, "\n  compiled for this value of `{name}`")?;
        }
        if let Some(why) = self.why_unfused {
            write!(f, "\n  not fused, since {why}")?;
        }
        self.checks.iter().try_for_each(|check| write!(f, "\n  {check}"))
    }
}

impl fmt::Display for RemainingCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let RemainingCheck { file, line, column, message, upkeep, why } = self;
        let when = match upkeep {
            Upkeep::Host => "tested by the host",
            Upkeep::Shared => "shares a test",
            Upkeep::InLoop => "tested in a loop",
            _ => "tested once",
        };
        let why = why.map(|why| format!(", since {why}")).unwrap_or_default();
        write!(f, "{file}:{line}:{column}: {when}{why}: {message}")
    }
}
