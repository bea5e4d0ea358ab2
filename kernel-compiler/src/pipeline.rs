//! The compiler's stages, in order.

use kernel_ir::{
    Alternative, IdMap, ImageOp, ImageUses, Inst, Lengths, Module, Schedule, Source, SourceId,
    Stage, Target, Texture, Verified,
};
use proc_macro2::{Span, TokenStream};

use crate::back::ptx::inline::Mistake;
use crate::front::link::Unit;
use crate::front::{self, Entry, Error, Lowered};
use crate::{back, divergence, passes};

/// A kernel, for every back end.
#[derive(Default)]
pub struct Compiled {
    /// With its generic arguments.
    pub name: String,
    /// See [`Lowered::main`].
    pub main: Code,
    /// See [`Lowered::combiner`].
    pub combiner: Option<Code>,
    /// See [`Lowered::type_arguments`].
    pub type_arguments: Vec<bool>,
    /// Whether it is an `unsafe fn`.
    pub is_unsafe: bool,
    /// See [`Lowered::guards`].
    pub guards: TokenStream,
}

/// What one launch runs, on every back end.
#[derive(Default)]
pub struct Code {
    /// The text of the rooted IR, which the CPU device runs.
    pub ir: String,
    /// The text of the IR as the front end left it, which the checker runs.
    pub unoptimised: String,
    /// The code for GPUs. The first variant holds for every launch.
    pub variants: Vec<Variant>,
}

/// One way to run a kernel on a GPU.
pub struct Variant {
    /// How it maps the grid to hardware threads.
    pub schedule: Schedule,
    /// For CUDA, or empty if its target is Vulkan's.
    pub ptx: String,
    /// For Vulkan, or empty if its target is CUDA's.
    pub spirv: Vec<u32>,
}

/// Compiles the first unit as a kernel. See [`front::lower_kernel`].
pub fn compile(units: &[Unit], locate: &dyn Fn(Span) -> Source) -> Result<Compiled, Error> {
    let Lowered { main, alternatives, combiner, type_arguments, is_unsafe, guards } =
        front::lower_kernel(units, locate)?;
    let name = main.module.name.clone();
    let main = generate(main, alternatives)?;
    let combiner = combiner.map(|combiner| generate(combiner, Vec::new())).transpose()?;
    Ok(Compiled { name, main, combiner, type_arguments, is_unsafe, guards })
}

fn generate(main: Entry, alternatives: Vec<Entry>) -> Result<Code, Error> {
    let unoptimised = match &main.module {
        Module { target: Some(_), .. } => String::new(),
        module if module.entry.results.is_empty() => module.to_string(),
        module => {
            let mut delivered = module.clone();
            passes::deliver(&mut delivered, main.reduction.as_ref());
            delivered.to_string()
        }
    };
    let mut variants = Vec::new();
    let mut module = emit(main, &mut variants)?;
    for alternative in alternatives {
        let (start, spans) = (variants.len(), alternative.spans.clone());
        let other = emit(alternative, &mut variants)?;
        check_sized_alike(&module, &other, &spans)?;
        check_images_bound(&module, &other, &spans)?;
        let (variants, group_memory) = (start..variants.len(), other.sized_start());
        module.alternatives.extend(other.target.map(|target| Alternative {
            target,
            variants,
            group_memory,
        }));
        for demand in other.demands {
            if !module.demands.contains(&demand) {
                module.demands.push(demand);
            }
        }
    }
    Ok(Code { ir: module.to_string(), unoptimised, variants })
}

/// Appends an entry's variants, and gives its rooted IR.
fn emit(entry: Entry, variants: &mut Vec<Variant>) -> Result<Module, Error> {
    let Entry { mut module, reduction, spans } = entry;
    let fused = passes::optimize_returning(&mut module, reduction);
    divergence::check(&module, &spans)?;
    place_defaults(&mut module, &spans)?;
    let is_cuda = module.target.map(Target::is_cuda);
    for scheduled in passes::schedule(fused.as_ref().unwrap_or(&module)) {
        if is_cuda == Some(true) {
            back::ptx::inline::check(&scheduled)
                .map_err(|Mistake(source, message)| Error::unsupported(spans[source], message))?;
        }
        let verified = verify(&scheduled)?;
        if let Stage::Scheduled(schedule) = scheduled.stage {
            let ptx = (is_cuda != Some(false)).then(|| back::ptx::emit(verified));
            let spirv = (is_cuda != Some(true)).then(|| back::spirv::emit(verified));
            variants.push(Variant {
                schedule,
                ptx: ptx.unwrap_or_default(),
                spirv: spirv.unwrap_or_default(),
            });
        }
        // The runtime reads these from the rooted IR. The narrow variant comes last.
        (module.demands, module.upkeep) = (scheduled.demands, scheduled.upkeep);
    }
    Ok(module)
}

/// A launch places sized group memory by the baseline's formulas, so every target must have the same.
fn check_sized_alike(
    baseline: &Module,
    other: &Module,
    spans: &IdMap<SourceId, Span>,
) -> Result<(), Error> {
    let [first, second] = [baseline, other].map(|module| {
        Vec::from_iter(module.shared.values().filter_map(|it| {
            let placed = module.signature.param(it.sizing?.placement).default.clone();
            Some((it.sizing, it.align, placed, it.source))
        }))
    });
    match first
        .iter()
        .chain(&second)
        .find(|piece| !(first.contains(piece) && second.contains(piece)))
    {
        Some(&(.., source)) => Err(Error::unsupported(
            spans[source],
            "group memory that `#[spec]` parameters size must be the same for all targets; allocate it before asking about one",
        )),
        None => Ok(()),
    }
}

/// A launch binds the images and samplers that the baseline uses.
fn check_images_bound(
    baseline: &Module,
    other: &Module,
    spans: &IdMap<SourceId, Span>,
) -> Result<(), Error> {
    let (bound, mut unbound) = (ImageUses::of(baseline), None);
    other.entry.body.walk(&mut |inst| {
        let Inst::Image { op, image, source, .. } = *inst else { return };
        let is_bound = match op {
            ImageOp::Sample(sampler) => bound.textures.contains(&Texture { image, sampler }),
            _ => bound.surfaces.contains(&image),
        };
        unbound = unbound.or((!is_bound).then_some(source));
    });
    let message = "code for a target may use only the images and samplers that the portable code uses; move this out of the branch, or make it a kernel of its own";
    unbound.map_or(Ok(()), |source| Err(Error::unsupported(spans[source], message)))
}

/// Places sized group memory for the specialization constants' defaults, so that the code is whole as
/// it stands. Refuses a length that a launch could not work out.
fn place_defaults(module: &mut Module, spans: &IdMap<SourceId, Span>) -> Result<(), Error> {
    let lengths = Lengths::of(module).map_err(|piece| {
        Error::unsupported(
            spans[module.shared[piece].source],
            "the length of group memory must be plain arithmetic on constants and `#[spec]` parameters; allocate the most that is needed, and slice it",
        )
    })?;
    let mut block = vec![0; module.signature.block_size() as usize];
    module.signature.write_defaults(&mut block);
    lengths.place(module, &mut block);
    for sizing in module.shared.values().filter_map(|shared| shared.sizing) {
        let param = module.signature.param(sizing.placement);
        let default = block[param.offset as usize..][..param.default.len()].to_vec();
        module.signature.set_default(sizing.placement, default);
    }
    Ok(())
}

fn verify(module: &Module) -> Result<Verified<'_>, Error> {
    kernel_ir::verify(module).map_err(|error| {
        Error::unsupported(
            Span::call_site(),
            format!("internal error in the kernel compiler: {error}"),
        )
    })
}
