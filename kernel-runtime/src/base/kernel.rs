//! A compiled kernel: static data in the user's binary, or loaded from a module.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use kernel_ir::{Id, ImageUses, Lengths, Module, ParamKind, Schedule, Signature, SiteId, abi};

use super::{Element, Error, Fault, Record};

/// A kernel's code for every back end. `#[kernel] fn saxpy` defines it as `saxpy::KERNEL`.
pub struct Kernel {
    name: Cow<'static, str>,
    ir: Cow<'static, str>,
    /// The `Lowered` IR, for the checker. Its sites are those of `ir`.
    unoptimised: Option<&'static str>,
    variants: Variants,
    /// See [`linkage`](crate::generated::linkage).
    link_checks: &'static [LinkCheck],
    /// See [`kernel_ir::Reduce`].
    combiner: Combiner,
    /// Whether only its own function, which is `unsafe`, may start its arguments.
    pub(crate) is_unsafe: bool,
    parsed: OnceLock<Result<Parsed, String>>,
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

enum Variants {
    Embedded(&'static [Variant]),
    #[cfg_attr(not(feature = "modules"), allow(dead_code))]
    Loaded(Vec<OwnedCode>),
}

/// A [`Variant`] of any kernel.
pub(crate) struct Code<'a> {
    pub schedule: Schedule,
    pub ptx: &'a str,
    pub spirv: &'a [u32],
}

/// A [`Variant`] of a loaded kernel.
pub(crate) struct OwnedCode {
    pub schedule: Schedule,
    pub ptx: String,
    pub spirv: Vec<u32>,
}

type LinkCheck = fn() -> Option<&'static str>;

/// The GPU code for one schedule of a kernel.
#[derive(Clone, Copy)]
pub struct Variant {
    /// How a grid maps to hardware threads.
    pub schedule: Schedule,
    /// The code for CUDA.
    pub ptx: &'static str,
    /// The code for Vulkan.
    pub spirv: &'static Words<[u8]>,
}

/// Little-endian bytes, aligned as `u32`s. rustc reads a byte string much faster than a list.
#[repr(C, align(4))]
pub struct Words<B: ?Sized>(pub B);

/// What launches need from the IR, worked out at the first one.
pub(crate) struct Parsed {
    /// Counts the kernels in use, so that a device finds its compiled code without hashing.
    pub index: usize,
    pub module: Module,
    /// Those that the caller passes.
    pub params: Vec<Placement>,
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
    pub lengths: Lengths,
    /// See [`Module::sized_start`].
    pub sized_start: u64,
    /// Bytes of group memory, with the default constants.
    pub group_memory: u64,
    pub images: ImageUses,
}

/// A parameter, with its layout reduced to numbers.
pub(crate) struct Placement {
    /// Its position in the signature.
    pub index: usize,
    pub kind: ParamKind,
    pub offset: usize,
    pub size: usize,
    pub align: usize,
    /// Whether it has fields whose offsets have yet to be compared with rustc's.
    pub unconfirmed: AtomicBool,
}

/// Makes a kernel from its `Rooted` IR and its variants, the general one first.
///
/// The variants must come from a `const` item or block: rustc does not promote `*b".."`, so written
/// in the argument itself they would not live long enough.
pub const fn kernel(name: &'static str, ir: &'static str, variants: &'static [Variant]) -> Kernel {
    assert!(!variants.is_empty(), "a kernel needs a general variant");
    Kernel::new(Cow::Borrowed(name), Cow::Borrowed(ir), Variants::Embedded(variants))
}

impl Kernel {
    const fn new(name: Cow<'static, str>, ir: Cow<'static, str>, variants: Variants) -> Kernel {
        let combiner = Combiner { embedded: None, loaded: None };
        Kernel {
            name,
            ir,
            unoptimised: None,
            variants,
            link_checks: &[],
            combiner,
            is_unsafe: false,
            parsed: OnceLock::new(),
        }
    }

    /// Makes a kernel that owns its code, from its `Rooted` IR and its variants, the general one
    /// first.
    #[cfg_attr(not(feature = "modules"), allow(dead_code))]
    pub(crate) fn load(name: String, ir: String, code: Vec<OwnedCode>) -> Result<Kernel, Error> {
        assert!(!code.is_empty(), "a kernel needs a general variant");
        let parsed = OnceLock::from(Parsed::new(&ir, true));
        let kernel =
            Kernel { parsed, ..Kernel::new(name.into(), ir.into(), Variants::Loaded(code)) };
        kernel.parsed()?;
        Ok(kernel)
    }

    /// Adds the kernel that goes on with a loaded kernel's reduction.
    #[cfg(feature = "modules")]
    pub(crate) fn set_combiner(&mut self, combiner: Kernel) {
        self.combiner.loaded = Some(Arc::new(combiner));
    }

    /// The threads of a group, if its author wrote a group kernel.
    #[cfg(feature = "modules")]
    pub(crate) fn group_size(&self) -> Option<[u32; 3]> {
        let group = self.parsed().ok()?.module.group;
        group.filter(|group| group.lanes.is_none()).map(|group| group.size)
    }

    /// Adds the `Lowered` IR, for the checker.
    #[doc(hidden)]
    pub const fn with_unoptimised(mut self, ir: &'static str) -> Kernel {
        self.unoptimised = Some(ir);
        self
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
    pub fn spirv(&self) -> &[u32] {
        self.code(0).spirv
    }

    /// The PTX that serves any launch. It is empty if the kernel is for a Vulkan target alone.
    pub fn ptx(&self) -> &str {
        self.code(0).ptx
    }

    /// The parameters, where each stands in the argument block, and what the kernel returns.
    ///
    /// # Panics
    ///
    /// If the kernel cannot be launched on any device, with the error that a launch would give.
    pub fn signature(&self) -> &Signature {
        let parsed = self.parsed().unwrap_or_else(|error| panic!("{error}"));
        &parsed.module.signature
    }

    /// Every variant that the macro embedded, the general one first.
    #[doc(hidden)]
    pub fn variants(&self) -> &'static [Variant] {
        match self.variants {
            Variants::Embedded(variants) => variants,
            Variants::Loaded(_) => &[],
        }
    }

    /// The text of the IR that the CPU device runs.
    #[doc(hidden)]
    pub fn ir(&self) -> &str {
        &self.ir
    }

    pub(crate) fn variant_count(&self) -> usize {
        match &self.variants {
            Variants::Embedded(variants) => variants.len(),
            Variants::Loaded(variants) => variants.len(),
        }
    }

    #[inline]
    pub(crate) fn code(&self, variant: usize) -> Code<'_> {
        match &self.variants {
            Variants::Embedded(variants) => {
                let Variant { schedule, ptx, spirv } = variants[variant];
                Code { schedule, ptx, spirv: spirv.words() }
            }
            Variants::Loaded(variants) => {
                let OwnedCode { schedule, ptx, spirv } = &variants[variant];
                Code { schedule: *schedule, ptx, spirv }
            }
        }
    }

    #[inline]
    pub(crate) fn parsed(&self) -> Result<&Parsed, Error> {
        let parsed = self.parsed.get_or_init(|| match self.link_checks.iter().find_map(|check| check()) {
            Some(path) => Err(format!("`{path}` names an item without `#[device]`, which hides a device item that a glob imports; mark it `#[device]`, or rename it")),
            None => Parsed::new(&self.ir, false),
        });
        parsed.as_ref().map_err(|reason| self.invalid(reason))
    }

    /// The module that the checker runs.
    pub(crate) fn unoptimised(&self) -> Result<Module, Error> {
        self.unoptimised
            .unwrap_or(&self.ir)
            .parse()
            .map_err(|error| self.invalid(format_args!("its IR is malformed: {error}")))
    }

    /// The best of some variants for a launch that is, or is not, within the narrow one's limits.
    pub(crate) fn variant_for(&self, variants: Range<usize>, narrow: bool) -> usize {
        let general = variants.start;
        { variants }.rfind(|&i| narrow || !self.code(i).schedule.narrow).unwrap_or(general)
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
        let module = &self.parsed()?.module;
        let field = |offset: u32| &record[offset as usize..];
        let site = u32::decode(field(abi::RECORD_SITE)) as usize - 1;
        if site >= module.sites.len() {
            return Err(self.invalid(format_args!("it reported a fault at unknown site {site}")));
        }
        let site = &module.sites[SiteId::new(site)];
        let source = &module.sources[site.source];
        let values = <[u64; abi::FAULT_VALUES as usize]>::decode(field(abi::RECORD_VALUES));
        Ok(Fault {
            message: site.render(&values),
            file: source.file.clone(),
            line: source.line,
            column: source.column,
            kernel: self.name().to_owned(),
            thread: Element::decode(field(abi::RECORD_THREAD)),
            omitted: 0,
        })
    }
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

impl Words<[u8]> {
    /// The words that the bytes spell.
    pub fn words(&self) -> &[u32] {
        // SAFETY: the type aligns the bytes, the length is rounded down, and any bits are a `u32`.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() / 4) }
    }
}

impl Parsed {
    fn new(ir: &str, is_foreign: bool) -> Result<Parsed, String> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);

        let module: Module = ir.parse().map_err(|error| format!("its IR is malformed: {error}"))?;
        let block_size = module.signature.block_size();
        if block_size > abi::MAX_BLOCK_SIZE {
            let limit = abi::MAX_BLOCK_SIZE;
            return Err(format!("its arguments take {block_size} bytes, and the limit is {limit}"));
        }
        let signature = &module.signature;
        let output = signature.params().iter().find(|param| param.name == abi::OUTPUT_PARAM);
        let served = signature.params().iter().filter(|param| param.name == abi::ALL_SERVED_PARAM);
        let constants = || signature.constants().chain(served.clone());
        let start = constants().map(|param| param.offset).min().unwrap_or(0);
        let end = constants().map(|param| param.offset + param.size()).max().unwrap_or(0);
        if is_foreign || module.shared.values().any(|shared| shared.sizing.is_some()) {
            kernel_ir::verify(&module).map_err(|error| error.to_string())?;
        }
        let lengths = Lengths::of(&module).map_err(|_| "its group memory has no length")?;
        let mut defaults = vec![0; block_size as usize];
        signature.write_defaults(&mut defaults);
        let params = signature.passed().iter().enumerate().map(|(index, param)| Placement {
            index,
            kind: param.kind,
            offset: param.offset as usize,
            size: param.layout.size() as usize,
            align: param.layout.align() as usize,
            unconfirmed: AtomicBool::new(param.layout.has_fields()),
        });
        Ok(Parsed {
            images: ImageUses::of(&module),
            index: COUNT.fetch_add(1, Ordering::Relaxed),
            params: params.collect(),
            output: output.map(|param| param.offset as usize),
            results: signature.results().count(),
            constants: start as usize..end as usize,
            has_defaults: signature.params().iter().any(|param| param.kind == ParamKind::Spec),
            block_size: block_size as usize,
            group_memory: lengths.place(&module, &mut defaults),
            lengths,
            sized_start: module.sized_start(),
            module,
        })
    }
}
