//! Kernels in the manifest, and their code in the archive.
//!
//! The format describes a kernel by its IR, from which the reader makes an [`Artifact`]. The manifest
//! repeats the interface for other hosts, and the two must agree.

use std::sync::Arc;

use kernel_ir::{
    Alternative, Artifact, Code, GridUse, Language, Layout, Module, Param, ParamKind, Precondition,
    Reduce, Schedule, Stage, Target, Variant, abi,
};
use serde::{Deserialize, Serialize};

use super::archive::{Reader, Writer};
use super::types::{TypeRecord, id_of};
use crate::api::module::{Export, Requirement, invalid};
use crate::base::{Error, Kernel, KernelRef, malformed};

const SPIRV_MAGIC: u32 = 0x0723_0203;
const SPIRV_HEADER_WORDS: usize = 5;
const MAX_VARIANTS: usize = 64;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ExportRecord {
    pub name: String,
    requires: Vec<Requirement>,
    code: CodeRecord,
    /// Of a kernel that reduces.
    combiner: Option<CodeRecord>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CodeRecord {
    interface: InterfaceRecord,
    ir: String,
    variants: Vec<VariantRecord>,
    /// Version 1 lacks it, and allows any size.
    #[serde(default)]
    grid: GridRecord,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GridRecord {
    needs: [bool; 2],
    ignores: [bool; 2],
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum ReturnRecord {
    /// A primitive's id.
    Primitive(u32),
    Other(TypeRecord),
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct InterfaceRecord {
    entry: String,
    block_size: u32,
    params: Vec<ParamRecord>,
    returns: Vec<ReturnRecord>,
    reduce: Option<ReduceRecord>,
    group: Option<[u32; 3]>,
    subgroup: Option<u32>,
    group_memory: u64,
    demands: Vec<DemandRecord>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ParamRecord {
    name: String,
    kind: String,
    r#type: TypeRecord,
    offset: u32,
    #[serde(default, with = "hex", skip_serializing_if = "Vec::is_empty")]
    default: Vec<u8>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ReduceRecord {
    Sum,
    Other,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum DemandRecord {
    Aligned(u32),
    Small(u32),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct VariantRecord {
    threads: [u32; 3],
    tile: [u32; 3],
    narrow: bool,
    #[serde(default)]
    unit_strides: bool,
    /// A [`Target`]'s name, unless it is portable. A target's code is in one language alone.
    target: Option<String>,
    ptx: Option<String>,
    spirv: Option<String>,
}

impl ExportRecord {
    pub fn write(export: &Export, number: usize, archive: &mut Writer) -> Result<Self, Error> {
        let mut write = |kernel: &Kernel, role: &str| {
            CodeRecord::write(kernel, &format!("kernels/{number}/{role}"), archive)
        };
        Ok(ExportRecord {
            name: export.name().to_owned(),
            requires: export.requirements().collect(),
            code: write(&export.kernel, "code")?,
            combiner: export.kernel.combiner().map(|it| write(&it, "combiner")).transpose()?,
        })
    }

    pub fn read(&self, archive: &mut Reader) -> Result<Export, Error> {
        let name = &self.name;
        let mut kernel = self.code.read(name, archive)?;
        match (&self.code.interface.reduce, &self.combiner) {
            (None, None) => {}
            (Some(_), Some(combiner)) if combiner.interface.combines(&self.code.interface) => {
                kernel.set_combiner(combiner.read(name, archive)?);
            }
            _ => return Err(refuse(name, "does not have the combiner that it needs")),
        }
        let export = Export::new(name, KernelRef::Loaded(Arc::new(kernel)))?;
        if !export.requirements().eq(self.requires.iter().copied()) {
            return Err(refuse(name, "does not require what the manifest says"));
        }
        Ok(export)
    }
}

impl CodeRecord {
    fn write(kernel: &Kernel, stem: &str, archive: &mut Writer) -> Result<CodeRecord, Error> {
        let artifact = &kernel.decoded()?.artifact;
        let (demands, alternatives) = (all_demands(artifact), stored_alternatives(artifact));
        let module = Module { preconditions: demands, alternatives, ..kernel.rooted()?.clone() };
        let ir = archive.add(format!("{stem}.ir"), module.to_string().as_bytes())?;
        let variants = stored(artifact).map(|(number, variant)| {
            let Schedule { group, tile, narrow } = variant.schedule;
            let spirv: Vec<u8> =
                artifact.spirv(number).iter().flat_map(|word| word.to_le_bytes()).collect();
            let mut add = |extension: &str, bytes: &[u8]| {
                let path = format!("{stem}.{number}.{extension}");
                (!bytes.is_empty()).then(|| archive.add(path, bytes)).transpose()
            };
            let (ptx, spirv) = (add("ptx", artifact.ptx(number).as_bytes())?, add("spv", &spirv)?);
            let target = artifact.target_of(number).map(|it| it.name().to_owned());
            Ok(VariantRecord {
                threads: group,
                tile,
                narrow,
                unit_strides: variant.unit_strides,
                target,
                ptx,
                spirv,
            })
        });
        let variants = variants.collect::<Result<_, Error>>()?;
        let grid = GridRecord { needs: artifact.grid.needs, ignores: artifact.grid.ignores };
        Ok(CodeRecord { interface: InterfaceRecord::new(kernel)?, ir, variants, grid })
    }

    fn read(&self, name: &str, archive: &mut Reader) -> Result<Kernel, Error> {
        if self.variants.first().is_none_or(|general| general.narrow) {
            return Err(refuse(name, "has no variant that serves every launch"));
        }
        let text = archive.read_text(&self.ir)?;
        let (mut module, mut artifact) = read_ir(&text)
            .map_err(|reason| invalid(Error::InvalidKernel { kernel: name.to_owned(), reason }))?;
        let demands = std::mem::take(&mut module.preconditions);
        // No release makes more, and checking them would take quadratic time.
        if demands.len() > abi::MAX_BLOCK_SIZE as usize / 4 || self.variants.len() > MAX_VARIANTS {
            return Err(refuse(name, "has too many variants or demands"));
        }
        artifact.grid = GridUse { needs: self.grid.needs, ignores: self.grid.ignores };
        artifact.alternatives = std::mem::take(&mut module.alternatives);
        for variant in &self.variants {
            variant.read(archive, &demands, &mut artifact)?;
        }
        self.check(name, &artifact)?;
        if module.stage != Stage::Rooted {
            return Err(refuse(name, "has IR of the wrong stage"));
        }
        let kernel = Kernel::load(name.to_owned(), artifact, module, text);
        if InterfaceRecord::new(&kernel)? != self.interface {
            return Err(refuse(name, "has one interface in the manifest and another in its IR"));
        }
        Ok(kernel)
    }

    fn check(&self, name: &str, artifact: &Artifact) -> Result<(), Error> {
        if !is_in_order(artifact.signature.params()) {
            return Err(refuse(name, "has parameters that the runtime cannot supply"));
        }
        let runs = || self.variants.chunk_by(|a, b| a.target == b.target);
        let has_views = artifact.signature.views().next().is_some();
        let is_ordered = |run: &[VariantRecord]| {
            !run[0].unit_strides
                && run.is_sorted_by_key(|it| it.unit_strides)
                && (has_views || !run[run.len() - 1].unit_strides)
        };
        let mut alike =
            runs().flat_map(|run| run.chunk_by(|a, b| a.unit_strides == b.unit_strides));
        if !runs().all(is_ordered)
            || !alike.all(|run| !run[0].narrow && run.iter().all(|it| it.suits(artifact, &run[0])))
        {
            return Err(refuse(name, "has a variant whose groups do not suit it"));
        }
        let is_there = |Alternative { variants, .. }: &Alternative| {
            0 < variants.start
                && variants.start < variants.end
                && variants.end <= self.variants.len()
        };
        if !artifact.alternatives.iter().all(is_there)
            || runs().count() != artifact.alternatives.len() + 1
            || !(0..).zip(&self.variants).all(|(number, it)| it.is_for(artifact.target_of(number)))
        {
            return Err(refuse(name, "does not have the code for its targets"));
        }
        for param in &self.interface.params {
            param.r#type.read_any()?;
        }
        Ok(())
    }
}

impl InterfaceRecord {
    fn new(kernel: &Kernel) -> Result<InterfaceRecord, Error> {
        let decoded = kernel.decoded()?;
        let artifact = &decoded.artifact;
        let params = artifact.signature.params().iter().map(|param| {
            Ok(ParamRecord {
                name: param.name.clone(),
                kind: param.kind.name().to_owned(),
                r#type: TypeRecord::new(&param.layout)?,
                offset: param.offset,
                default: param.default.clone(),
            })
        });
        let returns = artifact.signature.returns().map(|layout| match *layout {
            Layout::Primitive(primitive) => Ok(ReturnRecord::Primitive(id_of(primitive))),
            _ => TypeRecord::new(layout).map(ReturnRecord::Other),
        });
        Ok(InterfaceRecord {
            entry: abi::entry_name(&artifact.name),
            block_size: artifact.signature.block_size(),
            params: params.collect::<Result<_, Error>>()?,
            returns: returns.collect::<Result<_, Error>>()?,
            reduce: artifact.reduce.map(|reduce| match reduce {
                Reduce::Sum => ReduceRecord::Sum,
                Reduce::Other => ReduceRecord::Other,
            }),
            group: kernel.group_size(),
            subgroup: artifact.group.and_then(|group| group.subgroup),
            group_memory: decoded.group_memory,
            demands: all_demands(artifact).iter().map(DemandRecord::new).collect(),
        })
    }

    /// Whether this can be the combiner of `kernel`. Its slices are checked when they are passed.
    fn combines(&self, kernel: &InterfaceRecord) -> bool {
        self.reduce.is_some() && self.group.is_none() && self.returns == kernel.returns
    }
}

impl DemandRecord {
    fn new(demand: &Precondition) -> DemandRecord {
        match *demand {
            Precondition::Aligned(offset) => DemandRecord::Aligned(offset),
            Precondition::Small(offset) => DemandRecord::Small(offset),
        }
    }
}

impl VariantRecord {
    fn suits(&self, artifact: &Artifact, general: &VariantRecord) -> bool {
        let threads = self.threads.iter().fold(1u32, |all, &n| all.saturating_mul(n));
        let covers = match artifact.group {
            // The partial values of a reduction are counted from the general variant's tile.
            Some(group) if group.lanes.is_some() => self.tile == general.tile && self.tile[0] > 1,
            Some(group) => self.tile == group.tile(),
            None => true,
        };
        covers && !self.tile.contains(&0) && (1..=kernel_ir::MAX_GROUP_SIZE).contains(&threads)
    }

    fn is_for(&self, target: Option<Target>) -> bool {
        let is_cuda = target.map(Target::is_cuda);
        self.target.as_deref() == target.map(Target::name)
            && (self.ptx.is_none(), self.spirv.is_none())
                == (is_cuda == Some(false), is_cuda == Some(true))
    }

    /// Adds it to an artifact, given the demands of all that one's variants.
    fn read(
        &self,
        archive: &mut Reader,
        demands: &[Precondition],
        artifact: &mut Artifact,
    ) -> Result<(), Error> {
        let number = artifact.variants.len();
        if let Some(path) = &self.ptx {
            artifact.set_code(Language::Ptx, number, Code::Text(archive.read_text(path)?));
        }
        if let Some(path) = &self.spirv {
            artifact.set_code(Language::SpirV, number, Code::Words(read_spirv(archive, path)?));
        }
        let schedule = Schedule { group: self.threads, tile: self.tile, narrow: self.narrow };
        artifact.variants.push(Variant {
            preconditions: demands.to_vec(),
            unit_strides: self.unit_strides,
            ..Variant::new(schedule)
        });
        Ok(())
    }
}

/// The variants that the format has a place for, with their numbers. It has none for a proof.
fn stored(artifact: &Artifact) -> impl Iterator<Item = (usize, &Variant)> {
    artifact.variants.iter().enumerate().filter(|(_, variant)| variant.proof.is_none())
}

fn stored_alternatives(artifact: &Artifact) -> Vec<Alternative> {
    let place = |end: usize| stored(artifact).take_while(|&(number, _)| number < end).count();
    let renumbered = |it: &Alternative| Alternative {
        variants: place(it.variants.start)..place(it.variants.end),
        ..*it
    };
    artifact.alternatives.iter().map(renumbered).collect()
}

/// The format has one list for all of a kernel's narrow variants.
fn all_demands(artifact: &Artifact) -> Vec<Precondition> {
    let mut all = Vec::new();
    for demand in stored(artifact).flat_map(|(_, variant)| &variant.preconditions) {
        if !all.contains(demand) {
            all.push(demand.clone());
        }
    }
    all
}

fn read_ir(text: &str) -> Result<(Module, Artifact), String> {
    let module: Module = text.parse().map_err(malformed)?;
    kernel_ir::verify(&module).map_err(|error| error.to_string())?;
    let artifact = Artifact::describing(&module).map_err(|_| "its group memory has no length")?;
    Ok((module, artifact))
}

fn read_spirv(archive: &mut Reader, path: &str) -> Result<Vec<u32>, Error> {
    let bytes = archive.read(path)?;
    let (words, rest) = bytes.as_chunks();
    let spirv: Vec<u32> = words.iter().copied().map(u32::from_le_bytes).collect();
    if !rest.is_empty() || spirv.len() <= SPIRV_HEADER_WORDS || spirv[0] != SPIRV_MAGIC {
        return Err(invalid(format!("`{path}` is not SPIR-V")));
    }
    Ok(spirv)
}

/// Whether the parameters that a call passes come first, and the runtime has something for each of
/// the hidden ones.
fn is_in_order(params: &[Param]) -> bool {
    let is_passed = |param: &&Param| param.kind != ParamKind::Spec && !param.is_hidden();
    params.iter().skip_while(is_passed).all(|param| match param.kind {
        _ if param.name == abi::OUTPUT_PARAM => param.kind == ParamKind::Atomic,
        _ if param.name.starts_with(abi::RESULT_PARAM) => param.kind == ParamKind::SliceMut,
        kind => kind == ParamKind::Spec,
    })
}

fn refuse(kernel: &str, reason: impl std::fmt::Display) -> Error {
    invalid(format!("kernel `{kernel}` {reason}"))
}
