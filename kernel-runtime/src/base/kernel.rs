//! A compiled kernel: static data in the user's binary, or loaded from a module.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use kernel_ir::{
    Artifact, Id, Language, Layout, Module, ParamKind, Schedule, Signature, SiteId, Variant, abi,
};

use super::native::Compiled;
use super::{Error, Fault, Record, Wire};

/// A kernel's code for every back end. `#[kernel] fn saxpy` defines it as `saxpy::KERNEL`.
pub struct Kernel {
    name: Cow<'static, str>,
    /// Its [`Artifact`], unless it was loaded.
    encoded: &'static [u8],
    /// See [`linkage`](crate::generated::linkage).
    link_checks: &'static [LinkCheck],
    /// See [`kernel_ir::Reduce`].
    combiner: Combiner,
    /// Whether only its own function, which is `unsafe`, may start its arguments.
    pub(crate) is_unsafe: bool,
    /// Its rooted IR as rustc compiled it, in a build that optimises.
    pub(crate) native: Option<Compiled>,
    decoded: OnceLock<Result<Decoded, String>>,
    /// The IR that the CPU device runs, and its text.
    rooted: OnceLock<Result<Module, String>>,
    ir: OnceLock<String>,
}

/// As two options, because a `const fn` cannot replace a value that may need dropping.
struct Combiner {
    embedded: Option<&'static Kernel>,
    loaded: Option<Arc<Kernel>>,
}

/// Keeps a kernel alive. For an embedded one that costs nothing.
#[derive(Clone)]
pub(crate) enum KernelRef {
    Embedded(&'static Kernel),
    #[cfg_attr(not(feature = "modules"), allow(dead_code))]
    Loaded(Arc<Kernel>),
}

type LinkCheck = fn() -> Option<&'static str>;

/// The GPU code for one schedule of a kernel.
#[derive(Clone, Copy)]
pub struct Listing<'a> {
    /// How a grid maps to hardware threads.
    pub schedule: Schedule,
    /// The code for CUDA, if any.
    pub ptx: &'a str,
    /// The code for Vulkan, if any.
    pub spirv: &'a [u32],
}

/// A kernel's artifact and what follows from it, worked out at the first launch.
pub(crate) struct Decoded {
    /// Counts the kernels in use, so that a device finds its compiled code without hashing.
    pub index: usize,
    pub artifact: Artifact,
    /// Those that the caller passes.
    pub params: Vec<Placement>,
    pub views: Vec<ViewPlacement>,
    /// The offset of the parameter for printing, if the kernel prints.
    pub output: Option<usize>,
    pub block_size: usize,
    /// The fields of its return value.
    pub results: usize,
    /// The part of the block that holds the specialization constants which a launch may set, and
    /// [`abi::ALL_SERVED_PARAM`].
    pub constants: Range<usize>,
    /// Whether it has specialization constants of any kind.
    pub has_defaults: bool,
    /// For each constant that a launch may set, the address of a function that gives its layout, once a
    /// host's type has been seen to have that.
    pub constant_layouts: Vec<AtomicUsize>,
    /// Bytes of group memory, with the default constants.
    pub group_memory: u64,
}

/// A parameter, with its layout reduced to numbers.
pub(crate) struct Placement {
    /// Its position in the signature.
    pub index: usize,
    /// Atomics count as a mutable slice, which is what the host passes.
    pub kind: ParamKind,
    pub offset: usize,
    pub size: usize,
    pub align: usize,
    /// Whether it has fields whose offsets have yet to be compared with rustc's.
    pub unconfirmed: AtomicBool,
}

/// Where a view stands in the argument block.
pub(crate) struct ViewPlacement {
    pub name: String,
    pub slice: u32,
    /// Its strides follow.
    pub shape: u32,
    pub axes: u32,
}

/// Makes a kernel from an [encoded](Artifact::encode) artifact.
pub const fn kernel(name: &'static str, encoded: &'static [u8]) -> Kernel {
    Kernel::new(Cow::Borrowed(name), encoded)
}

impl Kernel {
    const fn new(name: Cow<'static, str>, encoded: &'static [u8]) -> Kernel {
        Kernel {
            name,
            encoded,
            link_checks: &[],
            combiner: Combiner { embedded: None, loaded: None },
            is_unsafe: false,
            native: None,
            decoded: OnceLock::new(),
            rooted: OnceLock::new(),
            ir: OnceLock::new(),
        }
    }

    /// Makes a kernel whose artifact has been decoded already.
    #[cfg(feature = "audit")]
    pub(crate) fn of(artifact: Artifact, encoded: &'static [u8]) -> Kernel {
        let kernel = Kernel::new(artifact.name.clone().into(), encoded);
        Kernel { decoded: Decoded::new(artifact).into(), ..kernel }
    }

    /// Makes a kernel that owns its code. `ir` is the text of `rooted`, as it was stored.
    #[cfg(any(test, feature = "modules"))]
    pub(crate) fn load(name: String, artifact: Artifact, rooted: Module, ir: String) -> Kernel {
        let (decoded, rooted) = (Decoded::new(artifact).into(), Ok(rooted).into());
        Kernel { decoded, rooted, ir: ir.into(), ..Kernel::new(name.into(), &[]) }
    }

    /// Makes a kernel for the CPU device and the checker, with a general and a narrow variant.
    #[cfg(test)]
    pub(crate) fn from_ir(text: &str) -> Kernel {
        let module: Module = text.parse().unwrap();
        let mut artifact = Artifact::describing(&module).unwrap();
        let schedule = |narrow| Schedule { group: [4, 1, 1], tile: [8, 1, 1], narrow };
        artifact.variants = [false, true].map(schedule).map(Variant::new).into();
        Kernel::load(artifact.name.clone(), artifact, module, text.into())
    }

    /// Adds the kernel that goes on with a loaded kernel's reduction.
    #[cfg(feature = "modules")]
    pub(crate) fn set_combiner(&mut self, combiner: Kernel) {
        self.combiner.loaded = Some(Arc::new(combiner));
    }

    /// The threads of a group, if its author wrote a group kernel.
    #[cfg(feature = "modules")]
    pub(crate) fn group_size(&self) -> Option<[u32; 3]> {
        let group = self.decoded().ok()?.artifact.group;
        group.filter(|group| group.lanes.is_none()).map(|group| group.size)
    }

    /// Adds the kernel that goes on with its reduction.
    #[doc(hidden)]
    pub const fn with_combiner(mut self, combiner: &'static Kernel) -> Kernel {
        self.combiner.embedded = Some(combiner);
        self
    }

    /// The kernel that goes on with its reduction.
    pub(crate) fn combiner(&self) -> Option<KernelRef> {
        let Combiner { embedded, loaded } = &self.combiner;
        embedded.map(KernelRef::Embedded).or_else(|| loaded.clone().map(KernelRef::Loaded))
    }

    /// Says that it is an `unsafe fn`.
    #[doc(hidden)]
    pub const fn marked_unsafe(mut self) -> Kernel {
        self.is_unsafe = true;
        self
    }

    /// Adds its native code.
    #[doc(hidden)]
    pub const fn with_native(mut self, native: Compiled) -> Kernel {
        self.native = Some(native);
        self
    }

    /// Adds the checks that the first launch makes.
    #[doc(hidden)]
    pub const fn with_link_checks(mut self, checks: &'static [LinkCheck]) -> Kernel {
        self.link_checks = checks;
        self
    }

    /// The name in the source, with the arguments of a generic kernel.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The SPIR-V that serves any launch. It is empty if the kernel is for a CUDA target alone.
    ///
    /// # Panics
    ///
    /// As [`signature`](Self::signature) does.
    pub fn spirv(&self) -> &[u32] {
        self.artifact().spirv(0)
    }

    /// The PTX that serves any launch. It is empty if the kernel is for a Vulkan target alone.
    ///
    /// # Panics
    ///
    /// As [`signature`](Self::signature) does.
    pub fn ptx(&self) -> &str {
        self.artifact().ptx(0)
    }

    /// The parameters, where each stands in the argument block, and what the kernel returns.
    ///
    /// # Panics
    ///
    /// If the kernel cannot be launched on any device, with the error that a launch would give.
    pub fn signature(&self) -> &Signature {
        &self.artifact().signature
    }

    /// The code of every variant, the general one first.
    #[doc(hidden)]
    pub fn variants(&self) -> Vec<Listing<'_>> {
        let artifact = self.artifact();
        let listing = |(number, variant): (_, &Variant)| Listing {
            schedule: variant.schedule,
            ptx: artifact.ptx(number),
            spirv: artifact.spirv(number),
        };
        artifact.variants.iter().enumerate().map(listing).collect()
    }

    /// Whether the CPU device has native code for it.
    #[doc(hidden)]
    pub fn has_native_code(&self) -> bool {
        self.native.is_some()
    }

    /// The text of the IR that the CPU device runs.
    #[doc(hidden)]
    pub fn ir(&self) -> &str {
        let module = || self.rooted().unwrap_or_else(|error| panic!("{error}"));
        self.ir.get_or_init(|| module().to_string())
    }

    fn artifact(&self) -> &Artifact {
        &self.decoded().unwrap_or_else(|error| panic!("{error}")).artifact
    }

    #[inline]
    pub(crate) fn decoded(&self) -> Result<&Decoded, Error> {
        let decoded = self.decoded.get_or_init(|| match self.link_checks.iter().find_map(|check| check()) {
            Some(path) => Err(format!("`{path}` names an item without `#[device]`, which hides a device item that a glob imports; mark it `#[device]`, or rename it")),
            None => Decoded::new(Artifact::decode(self.encoded).ok_or("its artifact is damaged")?),
        });
        decoded.as_ref().map_err(|reason| self.invalid(reason))
    }

    /// The IR that the CPU device runs.
    pub(crate) fn rooted(&self) -> Result<&Module, Error> {
        let artifact = &self.decoded()?.artifact;
        let parse = || artifact.ir(Language::RootedIr).ok_or("it has no IR")?.map_err(malformed);
        self.rooted.get_or_init(parse).as_ref().map_err(|reason| self.invalid(reason))
    }

    /// The IR that the checker runs. A loaded kernel has only the other.
    pub(crate) fn lowered(&self) -> Result<Module, Error> {
        match self.decoded()?.artifact.ir(Language::LoweredIr) {
            Some(module) => module.map_err(|error| self.invalid(malformed(error))),
            None => self.rooted().cloned(),
        }
    }

    #[cold]
    pub(crate) fn invalid(&self, reason: impl fmt::Display) -> Error {
        Error::InvalidKernel { kernel: self.name().to_owned(), reason: reason.to_string() }
    }

    #[cold]
    pub(crate) fn unsupported(&self, missing: String) -> Error {
        Error::Unsupported { needed_by: format!("kernel `{}`", self.name), missing }
    }

    /// Decodes a record that one of this kernel's threads filled in.
    pub(crate) fn fault(&self, record: &Record) -> Result<Fault, Error> {
        let Artifact { sites, sources, .. } = &self.decoded()?.artifact;
        let field = |offset: u32| &record[offset as usize..];
        let site = u32::decode(field(abi::RECORD_SITE)) as usize - 1;
        if site >= sites.len() {
            return Err(self.invalid(format_args!("it reported a fault at unknown site {site}")));
        }
        let site = &sites[SiteId::new(site)];
        let source = &sources[site.source];
        let values = <[u64; abi::FAULT_VALUES as usize]>::decode(field(abi::RECORD_VALUES));
        Ok(Fault {
            message: site.render(&values),
            file: source.file.clone(),
            line: source.line,
            column: source.column,
            kernel: self.name().to_owned(),
            thread: Wire::decode(field(abi::RECORD_THREAD)),
            omitted: 0,
        })
    }
}

pub(crate) fn malformed(error: kernel_ir::ParseError) -> String {
    format!("its IR is malformed: {error}")
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("name", &self.name).finish_non_exhaustive()
    }
}

impl Deref for KernelRef {
    type Target = Kernel;

    #[inline]
    fn deref(&self) -> &Kernel {
        match self {
            KernelRef::Embedded(kernel) => kernel,
            KernelRef::Loaded(kernel) => kernel,
        }
    }
}

impl Decoded {
    fn new(artifact: Artifact) -> Result<Decoded, String> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);

        if artifact.variants.is_empty() {
            return Err("it was checked, but not built".into());
        }
        let signature = &artifact.signature;
        let block_size = signature.block_size();
        let output = signature.params().iter().find(|param| param.name == abi::OUTPUT_PARAM);
        let served = signature.params().iter().filter(|param| param.name == abi::ALL_SERVED_PARAM);
        let constants = || signature.constants().chain(served.clone());
        let start = constants().map(|param| param.offset).min().unwrap_or(0);
        let end = constants().map(|param| param.offset + param.size()).max().unwrap_or(0);
        let mut defaults = vec![0; block_size as usize];
        signature.write_defaults(&mut defaults);
        let params = signature.passed().iter().enumerate().map(|(index, param)| Placement {
            index,
            kind: if param.kind == ParamKind::Atomic { ParamKind::SliceMut } else { param.kind },
            offset: param.offset as usize,
            size: param.layout.size() as usize,
            align: param.layout.align() as usize,
            unconfirmed: AtomicBool::new(
                param.layout.any(&|it| matches!(it, Layout::Struct(_) | Layout::Enum(_))),
            ),
        });
        let views = signature.views().map(|(slice, shape, axes)| ViewPlacement {
            name: slice.name.clone(),
            slice: slice.offset,
            shape: shape.offset,
            axes,
        });
        Ok(Decoded {
            views: views.collect(),
            index: COUNT.fetch_add(1, Ordering::Relaxed),
            params: params.collect(),
            output: output.map(|param| param.offset as usize),
            results: signature.results().count(),
            constants: start as usize..end as usize,
            has_defaults: signature.params().iter().any(|param| param.kind == ParamKind::Spec),
            constant_layouts: signature.constants().map(|_| AtomicUsize::new(0)).collect(),
            block_size: block_size as usize,
            group_memory: artifact.lengths.place(&mut defaults),
            artifact,
        })
    }

    /// The best of some variants that a launch may run. The first serves every launch.
    #[inline]
    pub fn best_of(&self, variants: Range<usize>, admits: impl Fn(&Variant) -> bool) -> usize {
        let (general, all) = (variants.start, &self.artifact.variants);
        { variants }.rfind(|&i| !all[i].schedule.narrow || admits(&all[i])).unwrap_or(general)
    }
}
