//! The compiler's stages, in order.

use kernel_ir::{Module, Schedule, Source, Stage, Verified};
use proc_macro2::{Span, TokenStream};

use crate::front::link::Unit;
use crate::front::{self, Error, Lowered};
use crate::{back, divergence, passes};

/// A kernel, for every back end.
#[derive(Default)]
pub struct Compiled {
    /// With its generic arguments.
    pub name: String,
    /// The text of the rooted IR, which the CPU device runs.
    pub ir: String,
    /// The text of the IR as the front end left it, which the checker runs.
    pub unoptimised: String,
    /// The code for GPUs. The first variant holds for every launch.
    pub variants: Vec<Variant>,
    /// See [`Lowered::type_arguments`].
    pub type_arguments: Vec<bool>,
    /// See [`Lowered::guards`].
    pub guards: TokenStream,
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
    let Lowered { mut module, spans, type_arguments, guards } = front::lower_kernel(units, locate)?;
    let unoptimised = module.to_string();
    passes::optimize(&mut module);
    divergence::check(&module, &spans)?;
    let mut variants = Vec::new();
    for scheduled in passes::schedule(&module) {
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
    Ok(Compiled {
        ir: module.to_string(),
        name: module.name,
        unoptimised,
        variants,
        type_arguments,
        guards,
    })
}

fn verify(module: &Module) -> Result<Verified<'_>, Error> {
    kernel_ir::verify(module).map_err(|error| {
        Error::unsupported(
            Span::call_site(),
            format!("internal error in the kernel compiler: {error}"),
        )
    })
}
