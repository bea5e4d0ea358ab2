//! The compiler's stages, in order.

use kernel_ir::{
    Alternative, Artifact, Def, GridUse, IdMap, ImageOp, ImageUses, Inst, Language, Lengths,
    Module, Op, Query, Source, SourceId, Stage, Texture, Variant, Verified,
};
use proc_macro2::{Span, TokenStream};

use crate::back::{EMITTERS, Emitter, Mistake, rust};
use crate::front::link::Unit;
use crate::front::{self, Entry, Error, Lowered};
use crate::{divergence, passes};

/// How far to take a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Far enough to find all its errors. The artifacts have no code.
    Check,
    /// To code for every back end.
    Build,
    /// The same, and to native code for the CPU.
    BuildNative,
}

/// A kernel, for every back end.
#[derive(Default)]
pub struct Compiled {
    /// See [`Lowered::main`].
    pub main: Artifact,
    /// See [`Lowered::combiner`].
    pub combiner: Option<Artifact>,
    /// For each of those two, the contents of a module of Rust that runs it on the CPU.
    pub native: [Option<String>; 2],
    /// See [`Lowered::type_arguments`].
    pub type_arguments: Vec<bool>,
    /// Whether it is an `unsafe fn`.
    pub is_unsafe: bool,
    /// See [`Lowered::guards`].
    pub guards: TokenStream,
}

/// Compiles the first unit as a kernel. See [`front::lower_kernel`].
pub fn compile(
    units: &[Unit],
    locate: &dyn Fn(Span) -> Source,
    goal: Goal,
) -> Result<Compiled, Error> {
    let Lowered { main, alternatives, combiner, type_arguments, is_unsafe, guards } =
        front::lower_kernel(units, locate)?;
    // The interpreter checks an `unsafe` kernel's accesses too.
    let goal = if is_unsafe && goal == Goal::BuildNative { Goal::Build } else { goal };
    let (main, native) = build(main, alternatives, goal)?;
    let (combiner, combiners) =
        combiner.map(|combiner| build(combiner, Vec::new(), goal)).transpose()?.unzip();
    Ok(Compiled {
        main,
        combiner,
        native: [native, combiners.flatten()],
        type_arguments,
        is_unsafe,
        guards,
    })
}

/// Makes the artifact of one launch and its native code, from its lowered code for each target.
fn build(
    baseline: Entry,
    alternatives: Vec<Entry>,
    goal: Goal,
) -> Result<(Artifact, Option<String>), Error> {
    let for_checker = (goal != Goal::Check && baseline.module.target.is_none()).then(|| {
        let mut module = baseline.module.clone();
        passes::deliver(&mut module, baseline.reduction.as_ref());
        module
    });
    let baseline = optimize(baseline, goal)?;
    let mut artifact = Artifact::describing(&baseline.module).expect("its lengths have formulas");
    artifact.grid = baseline.grid;
    emit(&baseline, goal, &mut artifact)?;

    for alternative in alternatives {
        let (other, start) = (optimize(alternative, goal)?, artifact.variants.len());
        check_sized_alike(&baseline.module, &other.module, &other.spans)?;
        check_images_bound(&baseline.module, &other.module, &other.spans)?;
        for axis in 0..2 {
            artifact.grid.needs[axis] |= other.grid.needs[axis];
            artifact.grid.ignores[axis] &= other.grid.ignores[axis];
        }
        emit(&other, goal, &mut artifact)?;
        artifact.alternatives.push(Alternative {
            target: other.module.target.expect("an alternative is for a target"),
            variants: start..artifact.variants.len(),
            group_memory: other.module.sized_start(),
        });
    }

    let native = (goal == Goal::BuildNative).then(|| emit_native(&baseline));
    if goal != Goal::Check {
        artifact.set_ir(Language::RootedIr, baseline.module);
        for_checker.into_iter().for_each(|module| artifact.set_ir(Language::LoweredIr, module));
    }
    Ok((artifact, native.flatten()))
}

fn emit_native(Rooted { module, serial, sees_subgroups, .. }: &Rooted) -> Option<String> {
    match module.group {
        Some(group) if group.lanes.is_none() => {
            let suits = !sees_subgroups && rust::may_suit_groups(module);
            rust::emit_groups(module, &suits.then(|| passes::Lockstep::of(module))??)
        }
        _ => rust::emit(module, serial.as_ref()),
    }
}

/// One target's code, ready to be scheduled.
struct Rooted {
    module: Module,
    /// A form of it that is better for GPUs.
    fused: Option<Module>,
    /// The form for GPUs where views have [unit strides](Variant::unit_strides), if that differs.
    dense: Option<Module>,
    /// For native code, if it is a plain kernel that reduces.
    serial: Option<passes::SerialReduction>,
    /// See [`Entry::sees_subgroups`].
    sees_subgroups: bool,
    grid: GridUse,
    spans: IdMap<SourceId, Span>,
}

/// The steps that do not depend on how threads are mapped to hardware.
fn optimize(
    Entry { mut module, mut reduction, spans, asked_axes, sees_subgroups }: Entry,
    goal: Goal,
) -> Result<Rooted, Error> {
    // A transform that must know `sin` from its polynomial belongs here.
    passes::expand_math(&mut module, reduction.as_mut());
    passes::optimize(&mut module, reduction.as_mut());
    passes::separate_wide_atomics(&mut module).map_err(|source| {
        let message = "group memory that `#[spec]` parameters size cannot mix 64-bit atomics with other types; give them a slice of their own";
        Error::unsupported(spans[source], message)
    })?;
    let grid = grid_use(&module, asked_axes);
    let deliver = |mut module: Module| {
        let fused =
            reduction.as_ref().and_then(|reduction| passes::fuse_reduction(&module, reduction));
        passes::deliver(&mut module, reduction.as_ref());
        passes::release_unused_shared(&mut module);
        (module, fused)
    };
    let dense = (goal != Goal::Check).then(|| passes::with_unit_strides(&module)).flatten();
    let serial = reduction
        .as_ref()
        .filter(|_| goal == Goal::BuildNative)
        .and_then(|it| passes::SerialReduction::of(&module, it));
    let (mut module, fused) = deliver(module);
    divergence::check(&module, &spans)?;
    place_defaults(&mut module, &spans)?;
    let dense = dense.and_then(|mut dense| {
        passes::optimize(&mut dense, None);
        let (plain, fused) = deliver(dense);
        // A launch places group memory and constants alike for all variants.
        let dense = Module {
            signature: module.signature.clone(),
            shared: module.shared.clone(),
            ..fused.unwrap_or(plain)
        };
        divergence::check(&dense, &spans).is_ok().then_some(dense)
    });
    Ok(Rooted { module, fused, dense, serial, sees_subgroups, grid, spans })
}

/// Comes before the code that delivers results, which asks about every axis.
fn grid_use(module: &Module, asked_axes: [bool; 3]) -> GridUse {
    let mut is_used = [false; 3];
    module.entry.body.walk(&mut |inst| {
        if let Inst::Let(value) = *inst
            && let Def::Op(Op::Query(Query::GridIndex | Query::GroupIndex, axis)) =
                module.entry.def(value)
        {
            is_used[axis as usize] = true;
        }
    });
    // Printing uses every axis, unasked.
    GridUse {
        needs: [1, 2].map(|axis| asked_axes[axis] && is_used[axis]),
        ignores: [1, 2].map(|axis| !asked_axes[axis]),
    }
}

/// Schedules one target's code, and adds each variant in each language that the target has.
fn emit(rooted: &Rooted, goal: Goal, artifact: &mut Artifact) -> Result<(), Error> {
    let Rooted { module, fused, dense, spans, .. } = rooted;
    if goal == Goal::Check && module.target.is_none() {
        return Ok(());
    }
    let serves = |it: &&dyn Emitter| module.target.is_none_or(|to| to.language() == it.language());
    let refuse = |Mistake(source, message)| Error::unsupported(spans[source], message);
    let strided =
        passes::schedule(fused.as_ref().unwrap_or(module)).into_iter().map(|it| (it, false));
    for (scheduled, unit_strides) in
        strided.chain(dense.iter().flat_map(passes::schedule).map(|it| (it, true)))
    {
        let emitters = EMITTERS.into_iter().filter(serves);
        if module.target.is_some() {
            emitters.clone().try_for_each(|emitter| emitter.check(&scheduled)).map_err(refuse)?;
        }
        if goal != Goal::Check {
            let (verified, number) = (verify(&scheduled)?, artifact.variants.len());
            emitters.for_each(|it| artifact.set_code(it.language(), number, it.emit(verified)));
        }
        let Module {
            stage: Stage::Scheduled(schedule),
            signature,
            preconditions,
            proof,
            precomputed,
            obstacles,
            checks,
            ..
        } = scheduled
        else {
            unreachable!("it has been scheduled")
        };
        let specialized = signature.specialized;
        artifact.variants.push(Variant {
            schedule,
            unit_strides,
            preconditions,
            proof,
            precomputed,
            specialized,
            obstacles,
            checks,
        });
    }
    Ok(())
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
    lengths.place(&mut block);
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
