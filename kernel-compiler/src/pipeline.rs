//! The compiler's stages, in order.

use kernel_ir::{IdMap, Lengths, Module, Schedule, Source, SourceId, Stage, Verified};
use proc_macro2::{Span, TokenStream};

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
    /// For CUDA.
    pub ptx: String,
    /// For Vulkan.
    pub spirv: Vec<u32>,
}

/// Compiles the first unit as a kernel. See [`front::lower_kernel`].
pub fn compile(units: &[Unit], locate: &dyn Fn(Span) -> Source) -> Result<Compiled, Error> {
    let Lowered { main, combiner, type_arguments, guards } = front::lower_kernel(units, locate)?;
    let name = main.module.name.clone();
    let (main, combiner) = (generate(main)?, combiner.map(generate).transpose()?);
    Ok(Compiled { name, main, combiner, type_arguments, guards })
}

fn generate(Entry { mut module, reduction, spans }: Entry) -> Result<Code, Error> {
    let unoptimised = if module.entry.results.is_empty() {
        module.to_string()
    } else {
        let mut delivered = module.clone();
        passes::deliver(&mut delivered, reduction.as_ref());
        delivered.to_string()
    };
    let fused = passes::optimize_returning(&mut module, reduction);
    divergence::check(&module, &spans)?;
    place_defaults(&mut module, &spans)?;
    let mut variants = Vec::new();
    for scheduled in passes::schedule(fused.as_ref().unwrap_or(&module)) {
        let verified = verify(&scheduled)?;
        if let Stage::Scheduled(schedule) = scheduled.stage {
            variants.push(Variant {
                schedule,
                ptx: back::ptx::emit(verified),
                spirv: back::spirv::emit(verified),
            });
        }
        // The runtime reads these from the rooted IR. The narrow variant comes last.
        module.demands = scheduled.demands;
    }
    Ok(Code { ir: module.to_string(), unoptimised, variants })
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
