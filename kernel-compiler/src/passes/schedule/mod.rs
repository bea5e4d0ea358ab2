//! Maps a grid to hardware threads.
//!
//! A hardware thread usually stands for one grid position. In a light kernel that streams through
//! its buffers it stands for several neighbours along x, its *lanes*, and moves their elements 16
//! bytes at a time: [`plan`] decides, and [`fuse`] writes the code.

mod fuse;
mod group;
mod linear;
mod overlap;
mod pack;
mod panics;
mod plan;
mod position;
mod stream;
mod widen;

use kernel_ir::{Axis, Builder, Def, Function, Inst, Module, Op, Schedule, Stage, Type};

use super::uniformity::Uniformity;
use super::{Optimizer, prune};
use plan::Plan;
use position::{Hardware, Place};

/// The 64-bit operations that a narrow variant must save to be worth its bytes in the program.
const MIN_SAVING: usize = 4;

/// Takes a [`Stage::Rooted`] module to its [`Stage::Scheduled`] variants: the general one first,
/// then a narrow one if that is better. A group kernel must have no
/// [divergence](super::divergence).
pub fn schedule(module: &Module) -> Vec<Module> {
    let group = position::group_shape(&module.entry);
    let mut entry = module.entry.clone();
    let is_light = module.group.is_none() && plan::is_light(&entry);
    if is_light {
        // Planning wants flat control flow.
        Optimizer::new(module, &mut entry).simplify();
    }
    let place = Place::introduce(&mut entry);
    let plan = if is_light { Plan::new(&module.signature, &entry, &place) } else { None };
    let tile = [group[0] * plan.as_ref().map_or(1, |plan| plan.lanes), group[1], group[2]];
    let (group, tile) = module.group.map_or((group, tile), |fixed| {
        panics::run(&mut entry, &Uniformity::of(module, fixed));
        ([fixed.threads(), 1, 1], fixed.tile())
    });

    let [general, narrow] = [false, true].map(|narrow| {
        let schedule = Schedule { group, tile, narrow };
        let mut variant = Module {
            name: module.name.clone(),
            signature: module.signature.clone(),
            stage: Stage::Scheduled(schedule),
            demands: Vec::new(),
            entry: Function::default(),
            functions: module.functions.clone(),
            tables: module.tables.clone(),
            group: module.group,
            reduce: module.reduce,
            shared: module.shared.clone(),
            sites: module.sites.clone(),
            sources: module.sources.clone(),
        };
        let mut entry = entry.clone();
        match module.group {
            Some(fixed) => group::lay_out(&mut entry, fixed, schedule, &place),
            None => lay_out(&mut entry, schedule, &place, plan.as_ref()),
        }
        if narrow || is_light || module.group.is_some() {
            Optimizer::new(&variant, &mut entry).polish();
        } else {
            prune::run(&mut entry);
        }
        if plan.is_none() {
            widen::run(&variant, &mut entry);
        }
        if module.group.is_none() {
            overlap::run(&mut entry);
        }
        variant.entry = entry;
        variant
    });
    let is_better = wide_operations(&narrow.entry) + MIN_SAVING <= wide_operations(&general.entry);
    if is_better { vec![general, narrow] } else { vec![general] }
}

/// Turns the code of the thread at `place` into that of a hardware thread.
fn lay_out(entry: &mut Function, schedule: Schedule, place: &Place, plan: Option<&Plan>) {
    let mut body = std::mem::take(&mut entry.body);
    entry.body = Builder::new(entry).region(|b| {
        let hardware = Hardware::ask(b, schedule);
        if let Some(plan) = plan {
            return fuse::emit(b, &hardware, place, plan, body);
        }
        let position = Axis::ALL.map(|axis| hardware.enter(b, axis));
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
