//! Maps a grid to hardware threads.
//!
//! A hardware thread usually stands for one grid position. In a light kernel that streams through
//! its buffers it stands for several neighbours along x, its *lanes*, and moves their elements 16
//! bytes at a time: [`plan`] decides, and [`fuse`] writes the code.

mod addresses;
mod alignment;
mod batch;
mod coarsen;
mod conditions;
mod counted;
mod divide;
mod fuse;
mod group;
mod hoist;
mod idle;
mod interior;
mod linear;
mod loops;
mod neighbours;
mod obstacles;
mod overlap;
mod pack;
mod panics;
mod plan;
mod polynomial;
mod position;
mod precompute;
mod prove;
mod reduce;
mod remaining;
mod sink;
mod small;
mod specialize;
mod sqrt;
mod stream;
mod sweep;
mod unchecked;
mod widen;

use kernel_ir::{
    Axis, Builder, Def, Function, Group, IdMap, Inst, Module, Op, Precondition, Schedule, SiteId,
    Stage, Type, Upkeep,
};

use super::uniformity::Uniformity;
use super::{Optimizer, dce};
use plan::Fusion;
use position::{Hardware, Place};
pub use reduce::fuse_reduction;

/// The 64-bit operations that a narrow variant must save to be worth its bytes in the program.
const MIN_SAVING: usize = 4;

/// Takes a [`Stage::Rooted`] module to its [`Stage::Scheduled`] variants: the general one first,
/// then a narrow one if that is better, and then the [unchecked] ones. A group kernel must have no
/// [divergence](super::divergence).
pub fn schedule(module: &Module) -> Vec<Module> {
    let thread = match module.group {
        Some(group) => Thread::in_group(module, group),
        None => Thread::plain(module),
    };
    let [(general, _), (narrow, has_gained)] =
        [false, true].map(|narrow| thread.variant(module, narrow));
    let is_better = has_gained
        || wide_operations(&narrow.entry) + MIN_SAVING <= wide_operations(&general.entry);
    let (mut unchecked, obstacles) = unchecked::variants(module, &thread);
    for variant in &mut unchecked {
        let is_gone = |site: &SiteId| variant.checks.iter().all(|check| check.0 != *site);
        let gone = Vec::from_iter(narrow.checks.iter().map(|check| check.0).filter(is_gone));
        variant.checks.extend(gone.into_iter().map(|site| (site, Upkeep::Host)));
    }
    let general = Module { obstacles, ..general };
    [general].into_iter().chain(is_better.then_some(narrow)).chain(unchecked).collect()
}

/// What the variants share: the code of the thread at `place`, and how threads are to be laid out.
struct Thread {
    code: Function,
    place: Place,
    plan: Option<Fusion>,
    group: [u32; 3],
    /// The positions that a group covers, unless threads are fused by `plan`.
    tile: [u32; 3],
    /// Whether even the general variant is worth simplifying again.
    is_rough: bool,
}

impl Thread {
    fn plain(module: &Module) -> Thread {
        let group = position::group_shape(&module.entry);
        if let Some(thread) = Thread::sweeping(module, group) {
            return thread;
        }
        let mut code = module.entry.clone();
        let is_light = plan::is_light(&code);
        if is_light {
            // Planning wants flat control flow.
            Optimizer::new(module, &mut code).simplify();
        }
        let place = Place::introduce(&mut code);
        let plan = if is_light { Fusion::new(&module.signature, &mut code, &place) } else { None };
        let is_batched = plan.is_none() && batch::run(module, &mut code);
        Thread { code, place, plan, group, tile: group, is_rough: is_batched }
    }

    /// A plain thread, if it can be fused through its loops.
    fn sweeping(module: &Module, group: [u32; 3]) -> Option<Thread> {
        if !sweep::may_apply(&module.entry) || !plan::is_light_but_for_loops(&module.entry) {
            return None;
        }
        let mut code = module.entry.clone();
        Optimizer::new(module, &mut code).simplify();
        let place = Place::introduce(&mut code);
        let plan = Fusion::new(&module.signature, &mut code, &place);
        let plan = Some(plan.filter(|plan| !plan.sweeps.is_empty())?);
        Some(Thread { code, place, plan, group, tile: group, is_rough: true })
    }

    fn in_group(module: &Module, group: Group) -> Thread {
        let mut batched = module.entry.clone();
        batch::run(module, &mut batched);
        let mut uniformity = Uniformity::of(module, &batched, group);
        if uniformity.divergence.is_some() {
            // A jump that all threads take has come to stand behind a test that they need not share.
            uniformity = Uniformity::of(module, &module.entry, group);
        }
        let mut code = uniformity.f.clone();
        let place = Place::introduce(&mut code);
        panics::run(&mut code, &uniformity);
        let (group, tile) = ([group.threads(), 1, 1], group.tile());
        Thread { code, place, plan: None, group, tile, is_rough: true }
    }

    /// Also gives whether the variant has gained more than shorter arithmetic by being narrow.
    fn variant(&self, module: &Module, narrow: bool) -> (Module, bool) {
        let plan = self.plan.as_ref().filter(|plan| narrow || plan.is_tiny());
        let mut schedule = Schedule { group: self.group, tile: self.tile, narrow };
        schedule.tile[0] *= plan.map_or(1, |plan| plan.lanes);
        let mut variant = without_code(module, schedule);
        let mut entry = self.code.clone();
        match module.group {
            Some(fixed) => group::lay_out(&mut entry, fixed, schedule, &self.place),
            None => lay_out(&mut entry, schedule, &self.place, plan),
        }
        let is_faster = narrow && plan.is_none() && loops::run(&variant, &mut entry);
        let upkeep = remaining::upkeep(&entry);
        if narrow || self.is_rough || plan.is_some() {
            Optimizer::new(&variant, &mut entry).polish();
        } else {
            dce::run(&variant, &mut entry);
        }
        finish(&mut variant, entry, plan.is_none(), &upkeep);
        let is_aligned = variant
            .preconditions
            .iter()
            .any(|precondition| matches!(precondition, Precondition::Aligned(_)));
        (variant, is_faster || is_aligned || plan.is_some_and(|plan| !plan.is_tiny()))
    }
}

/// A variant of a module, but for its entry.
fn without_code(module: &Module, schedule: Schedule) -> Module {
    Module {
        name: module.name.clone(),
        signature: module.signature.clone(),
        stage: Stage::Scheduled(schedule),
        preconditions: if schedule.narrow { small::preconditions(module) } else { Vec::new() },
        functions: module.functions.clone(),
        tables: module.tables.clone(),
        group: module.group,
        reduce: module.reduce,
        target: module.target,
        fast_math: module.fast_math,
        shared: module.shared.clone(),
        sites: module.sites.clone(),
        sources: module.sources.clone(),
        ..Module::default()
    }
}

/// Gives a variant its entry, after the passes that choose instructions. `upkeep` is that of its
/// checks before their tests were merged.
fn finish(variant: &mut Module, mut entry: Function, widens: bool, upkeep: &IdMap<SiteId, Upkeep>) {
    if (widens && widen::run(variant, &mut entry)) | sqrt::run(&mut entry) | divide::run(&mut entry)
    {
        dce::run(variant, &mut entry);
    }
    variant.functions.values_mut().for_each(|function| _ = divide::by_constants(function));
    if variant.group.is_none() {
        overlap::run(&mut entry);
    }
    let left = remaining::upkeep(&entry);
    let sites = variant.sites.ids().filter(|&site| left.get(site).is_some());
    variant.checks = sites.map(|site| (site, upkeep[site])).collect();
    variant.entry = entry;
    idle::run(variant);
}

/// Turns the code of the thread at `place` into that of a hardware thread.
fn lay_out(entry: &mut Function, schedule: Schedule, place: &Place, plan: Option<&Fusion>) {
    let mut body = std::mem::take(&mut entry.body);
    entry.body = Builder::new(entry).region(|b| {
        let hardware = Hardware::ask(b, schedule);
        if let Some(plan) = plan {
            return fuse::emit(b, &hardware, place, plan, body);
        }
        let position = hardware.enter(b, Axis::ALL);
        place.at(&hardware, position).apply(b.function, &mut body);
        b.insts.append(&mut body.insts);
        body.exit
    });
}

/// Counts the 64-bit integer operations. One that stands in a loop counts for several.
fn wide_operations(f: &Function) -> usize {
    let is_wide = |inst: &Inst| {
        matches!(inst, Inst::Let(value) if matches!(f.def(*value),
            Def::Op(Op::Binary(_, a, _) | Op::Compare(_, a, _)) if f.ty(a) == Type::I64))
    };
    let mut count = 0;
    f.body.walk(&mut |inst| match inst {
        Inst::Loop { body, .. } => {
            count += MIN_SAVING * body.insts.iter().filter(|inst| is_wide(inst)).count()
        }
        _ => count += usize::from(is_wide(inst)),
    });
    count
}
