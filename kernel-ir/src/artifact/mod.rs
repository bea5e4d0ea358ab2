//! What the compiler hands to the runtime for one launch.

mod code;
mod delta;

use std::ops::Range;

use serde::{Deserialize, Serialize, Serializer};

use self::code::Stored;
pub use self::code::{Code, Language};
use crate::{
    Arena, Group, Id, ImageUses, Lengths, Module, Obstacles, ParseError, Precomputed, Precondition,
    Proof, Reduce, Schedule, SharedId, Signature, Site, SiteId, Source, SourceId, Target, Upkeep,
    abi,
};

/// A compiled kernel: all that a launch must know of it, and its code for each back end.
#[derive(Default, Serialize, Deserialize)]
pub struct Artifact {
    /// The kernel's name, with its generic arguments.
    pub name: String,
    /// Its parameters.
    pub signature: Signature,
    /// See [`Module::reduce`].
    pub reduce: Option<Reduce>,
    /// What a launch's size must suit. The default allows any.
    pub grid: GridUse,

    /// What a device must have to run it. `None` for portable code.
    pub target: Option<Target>,
    /// `None` for a plain kernel.
    pub group: Option<Group>,
    /// Its group memory.
    pub lengths: Lengths,
    /// Bytes of each thread's arrays.
    pub locals: u64,
    /// The images that a launch binds.
    pub images: ImageUses,

    /// The places that can panic or print, which all its code numbers alike.
    pub sites: Arena<SiteId, Site>,
    /// Positions in the user's code. No other part of an artifact depends on them.
    pub sources: Arena<SourceId, Source>,

    /// The ways to run it on a GPU. The first serves every launch.
    pub variants: Vec<Variant>,
    /// The variants that are for better targets than its own, worst first.
    pub alternatives: Vec<Alternative>,
    /// By language and variant. The IR serves all variants, and stands with the first.
    #[serde(skip)]
    code: Vec<((Language, usize), Stored)>,
}

/// What a kernel makes of the grid's y and z.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GridUse {
    /// Whether its work depends on a thread's position along each, so that a launch must have that axis.
    pub needs: [bool; 2],
    /// Whether it never asks about each, so that more threads along it would only repeat the same work.
    pub ignores: [bool; 2],
}

/// One way to run a kernel on a GPU.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variant {
    /// How it maps the grid to hardware threads.
    pub schedule: Schedule,
    /// Whether it takes each view's stride along x for 1. Such variants come last for their target, and have a general one of
    /// their own.
    pub unit_strides: bool,
    /// See [`Module::preconditions`].
    pub preconditions: Vec<Precondition>,
    /// See [`Module::proof`].
    pub proof: Option<Proof>,
    /// See [`Module::precomputed`].
    pub precomputed: Vec<Precomputed>,
    /// The offsets of the `u32`s among the arguments that its code takes as specialization constants.
    pub specialized: Vec<u32>,
    /// See [`Module::obstacles`].
    pub obstacles: Obstacles,
    /// See [`Module::checks`].
    pub checks: Vec<(SiteId, Upkeep)>,
}

/// Variants of a kernel that were compiled for one target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alternative {
    /// What a device must have.
    pub target: Target,
    /// Positions among the kernel's variants, the general one first.
    pub variants: Range<usize>,
    /// Their [`Module::sized_start`].
    pub group_memory: u64,
}

impl Variant {
    /// One that asks nothing of the arguments.
    pub fn new(schedule: Schedule) -> Variant {
        let (preconditions, precomputed, specialized, obstacles, checks) = Default::default();
        Variant {
            schedule,
            unit_strides: false,
            preconditions,
            proof: None,
            precomputed,
            specialized,
            obstacles,
            checks,
        }
    }

    /// Its [specialized](Self::specialized) arguments as one number, unless one is past the limit.
    #[inline]
    pub fn specialization(&self, block: &[u8]) -> Option<u32> {
        const { assert!(abi::MAX_SPECIALIZED <= size_of::<u32>()) };
        self.specialized.iter().try_fold(0, |key, &offset| {
            let value = abi::read(block, offset, 4);
            (value <= abi::SPECIALIZED_LIMIT.into()).then_some(key << 8 | value as u32)
        })
    }

    /// Whether it may run a launch whose sizes and lengths are within the [narrow](Schedule::narrow) limit.
    #[inline]
    pub fn admits(&self, size: [u64; 3], block: &[u8]) -> bool {
        self.preconditions.iter().all(|precondition| precondition.is_met(block))
            && self.proof.as_ref().is_none_or(|proof| proof.holds(size, block))
    }
}

impl Artifact {
    /// What an [encoded](Self::encode) one starts with, so that a tool can find it in a program.
    pub const MAGIC: &[u8] = b"\x7fkernel\x01";

    /// Describes a verified, optimised module. It has no variants and no code yet. Fails as
    /// [`Lengths::of`] does.
    pub fn describing(module: &Module) -> Result<Artifact, SharedId> {
        Ok(Artifact {
            name: module.name.clone(),
            signature: module.signature.clone(),
            reduce: module.reduce,
            target: module.target,
            group: module.group,
            lengths: Lengths::of(module)?,
            locals: module.entry.slots.values().map(|slot| u64::from(slot.size)).sum(),
            images: ImageUses::of(module),
            sites: module.sites.clone(),
            sources: module.sources.clone(),
            ..Artifact::default()
        })
    }

    /// The target of one of its variants.
    pub fn target_of(&self, variant: usize) -> Option<Target> {
        let alternative = self.alternatives.iter().find(|it| it.variants.contains(&variant));
        alternative.map(|it| it.target).or(self.target)
    }

    /// The variants for its own target.
    #[inline]
    pub fn baseline(&self) -> Range<usize> {
        0..self.alternatives.first().map_or(self.variants.len(), |first| first.variants.start)
    }

    /// Those of one target's variants that are best for views with or without [unit strides](Variant::unit_strides).
    pub fn for_strides(&self, all: Range<usize>, unit_strides: bool) -> Range<usize> {
        match all.clone().find(|&number| self.variants[number].unit_strides) {
            Some(first) if unit_strides => first..all.end,
            first => all.start..first.unwrap_or(all.end),
        }
    }

    fn code(&self, language: Language, variant: usize) -> Option<&Code> {
        let stored = self.code.iter().find(|(key, _)| *key == (language, variant));
        stored.map(|(_, stored)| stored.code(language))
    }

    /// A variant's code for CUDA, or nothing if its target is Vulkan's.
    pub fn ptx(&self, variant: usize) -> &str {
        self.code(Language::Ptx, variant).map_or("", Code::text)
    }

    /// A variant's code for Vulkan, or nothing if its target is CUDA's.
    pub fn spirv(&self, variant: usize) -> &[u32] {
        self.code(Language::SpirV, variant).map_or(&[], Code::words)
    }

    /// Gives a variant its code in one language.
    pub fn set_code(&mut self, language: Language, variant: usize, code: Code) {
        self.code.retain(|(key, _)| *key != (language, variant));
        self.code.push(((language, variant), Stored::plain(code)));
    }

    /// Keeps a module as its IR in one language. The module's sources must be among its own.
    pub fn set_ir(&mut self, language: Language, mut module: Module) {
        // The text gives each source's number, from 1, in place of its line.
        for id in module.sources.ids() {
            module.sources[id] =
                Source { file: String::new(), line: id.index() as u32 + 1, column: 0 };
        }
        self.set_code(language, 0, Code::Text(module.to_string()));
    }

    /// Reads what [`set_ir`](Self::set_ir) has kept.
    pub fn ir(&self, language: Language) -> Option<Result<Module, ParseError>> {
        let module = self.code(language, 0)?.text().parse::<Module>();
        Some(module.map(|mut module| {
            for source in module.sources.values_mut() {
                *source = self.sources[SourceId::new(source.line as usize - 1)].clone();
            }
            module
        }))
    }

    /// The compressed form that a binary holds. Only this release can read it.
    // So a program's copy of this crate compiles no serialiser.
    #[inline]
    pub fn encode(&self) -> Vec<u8> {
        let description = code::deflate(&to_bytes(self));
        let code = self.code.iter().map(|(key, stored)| (key, Bytes(stored.packed())));
        [Self::MAGIC, &to_bytes(&(Bytes(&description), Vec::from_iter(code)))].concat()
    }

    /// Reads what [`encode`](Self::encode) has written. Code stays compressed until it is asked for.
    pub fn decode(bytes: &[u8]) -> Option<Artifact> {
        let (description, code): (&[u8], Vec<(_, &[u8])>) =
            postcard::from_bytes(bytes.strip_prefix(Self::MAGIC)?).ok()?;
        let code =
            code.into_iter().map(|(key, packed)| (key, Stored::compressed(packed))).collect();
        Some(Artifact { code, ..postcard::from_bytes(&code::inflate(description)?).ok()? })
    }
}

/// Is written at once, where a slice would be written byte by byte.
#[derive(Deserialize)]
pub struct Bytes<'a>(pub &'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("postcard can write all of an artifact's types")
}
