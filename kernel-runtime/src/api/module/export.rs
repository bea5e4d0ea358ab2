//! A module's kernel, and what it needs of a device.

use std::collections::BTreeSet;
use std::fmt;

use kernel_ir::Signature;
use kernel_ir::spirv::Capability;
use serde::{Deserialize, Serialize};

use super::Call;
use crate::api::Device;
use crate::base::{Decoded, Error, Kernel, KernelRef};
use crate::driver::Capabilities;

/// A kernel of a [`Module`](super::Module), under its name there.
#[derive(Clone)]
pub struct Export {
    name: String,
    pub(super) kernel: KernelRef,
    requirements: BTreeSet<Requirement>,
}

/// A feature that not every device has, named as in [`Capabilities`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Requirement {
    /// `f64`.
    F64,
    /// 8-bit integers.
    Int8,
    /// 16-bit integers and floats.
    Int16,
    /// 64-bit atomics.
    Atomics64,
}

impl Export {
    pub(super) fn new(name: &str, kernel: KernelRef) -> Result<Export, Error> {
        kernel.decoded()?;
        let mut requirements = Requirement::of(&kernel);
        requirements.extend(kernel.combiner().iter().flat_map(|it| Requirement::of(it)));
        Ok(Export { name: name.to_owned(), kernel, requirements })
    }

    /// The name that launches it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The parameters, specialization constants and return values.
    pub fn signature(&self) -> &Signature {
        self.kernel.signature()
    }

    /// The threads of a group on each axis, if it is a group kernel.
    pub fn group_size(&self) -> Option<[u32; 3]> {
        self.kernel.group_size()
    }

    /// The SPIR-V that serves any launch.
    pub fn spirv(&self) -> &[u32] {
        self.kernel.spirv()
    }

    /// The PTX that serves any launch.
    pub fn ptx(&self) -> &str {
        self.kernel.ptx()
    }

    /// The text of the IR that the CPU device runs.
    pub fn ir(&self) -> &str {
        self.kernel.ir()
    }

    /// The optional features that it uses.
    pub fn requirements(&self) -> impl Iterator<Item = Requirement> {
        self.requirements.iter().copied()
    }

    /// Fails, as a launch would, if `device` lacks a feature or has too small groups.
    pub fn check(&self, device: &Device) -> Result<(), Error> {
        self.check_against(device.capabilities())
    }

    /// Starts its arguments.
    pub fn call(&self) -> Call {
        Call::new(self.kernel.clone())
    }

    pub(super) fn is(&self, kernel: &Kernel) -> bool {
        std::ptr::eq(&*self.kernel, kernel)
    }

    fn check_against(&self, offered: &Capabilities) -> Result<(), Error> {
        let decoded = self.kernel.decoded()?;
        let missing = self.requirements().filter(|it| !it.is_in(offered));
        let mut missing: Vec<_> = missing.map(|it| format!("`{it}`")).collect();
        let target = decoded.artifact.target.filter(|target| !offered.targets.contains(target));
        missing.extend(target.map(|target| format!("the target `{}`", target.name())));
        let group = decoded.artifact.group;
        missing.extend(group.and_then(|group| offered.lack_for(group, decoded.group_memory)));
        if missing.is_empty() {
            return Ok(());
        }
        let needed_by = format!("kernel `{}`", self.name);
        Err(Error::Unsupported { needed_by, missing: missing.join(" and ") })
    }
}

impl Requirement {
    /// Only Vulkan devices lack any, so they follow from the capabilities that the SPIR-V declares.
    fn of(kernel: &Kernel) -> BTreeSet<Requirement> {
        // A device need not run the code for other targets.
        let variants = kernel.decoded().into_iter().flat_map(|Decoded { artifact, .. }| {
            artifact.baseline().map(|variant| artifact.spirv(variant))
        });
        let declared = variants.flat_map(crate::backends::vulkan::declared_capabilities);
        let required = declared.flatten().filter_map(|capability| match capability {
            Capability::Float64 => Some(Requirement::F64),
            Capability::Int64Atomics => Some(Requirement::Atomics64),
            Capability::Int16
            | Capability::StorageBuffer16BitAccess
            | Capability::StoragePushConstant16 => Some(Requirement::Int16),
            Capability::Int8
            | Capability::StorageBuffer8BitAccess
            | Capability::StoragePushConstant8 => Some(Requirement::Int8),
            _ => None,
        });
        required.collect()
    }

    fn is_in(self, offered: &Capabilities) -> bool {
        match self {
            Requirement::F64 => offered.f64,
            Requirement::Int8 => offered.int8,
            Requirement::Int16 => offered.int16,
            Requirement::Atomics64 => offered.buffer_atomics64,
        }
    }
}

/// The name in a module's manifest.
impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Debug for Export {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Export").field("name", &self.name).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use kernel_ir::{Artifact, Code, Language, Schedule, Variant};

    use super::*;

    #[test]
    fn a_missing_feature_is_named() {
        let mut artifact = Artifact::default();
        let schedule = Schedule { group: [1; 3], tile: [1; 3], narrow: false };
        artifact.variants.push(Variant::new(schedule));
        // A header, and then `OpCapability Float64`.
        let words = vec![0x0723_0203, 0, 0, 0, 0, 0x2_0011, 10];
        artifact.set_code(Language::SpirV, 0, Code::Words(words));

        let kernel = Kernel::load("k".into(), artifact, Default::default(), String::new());
        let export = Export::new("k", KernelRef::Loaded(Arc::new(kernel))).unwrap();
        let complete = Capabilities::complete(true, 1 << 30, 1 << 15, 32);
        export.check_against(&complete).unwrap();
        let error = export.check_against(&Capabilities { f64: false, ..complete }).unwrap_err();
        assert_eq!(error.to_string(), "kernel `k` needs `f64`, which this device does not offer");
    }
}
