//! Transformations of the IR that every target shares.
//!
//! [`optimize`] repeats the passes until none finds more to do, because each uncovers work for the
//! others: a promoted slot reveals a pointer, which lets another slot be promoted, which reveals
//! the tag that a branch tests. [`schedule`] then maps the grid to hardware threads.
//!
//! Between passes, control flow is kept *flat*. A **guard** is an `If` with one empty arm that goes
//! on and one arm that leaves, so what it proves holds for the rest of its region. Only the last
//! pass nests guards again, into the two-armed `If`s that targets prefer.
//!
//! No pass changes a float's bits, repeats a load from a writable buffer, or reorders one thread's
//! faults and stores. What is known of writable memory is forgotten at a barrier, a fence or an
//! atomic. A collective is copied only with its whole loop's iteration, so its threads stay together.

mod dce;
mod deliver;
mod facts;
mod induction;
mod inline;
mod jump_threading;
mod lockstep;
mod math;
mod mem2reg;
mod merge;
mod nest;
mod partial;
mod queries;
mod rewrite;
mod root;
mod schedule;
mod simplify;
#[cfg(test)]
mod tests;
mod uniformity;
mod unit_strides;
mod unroll;
mod wide_atomics;

use kernel_ir::{Base, Function, Inst, Module, Reduction, Root, Stage};

pub use deliver::{SerialReduction, deliver};
pub use lockstep::{Class, Classes, Lockstep};
pub use math::expand_math;
pub use schedule::{fuse_reduction, schedule};
use simplify::Knowledge;
pub use uniformity::{Absence, Divergence, divergence};
pub use unit_strides::with_unit_strides;
pub use wide_atomics::separate_wide_atomics;

/// Bounds the time spent on one function. Stopping early costs speed, never correctness.
const MAX_ROUNDS: usize = 40;

/// Takes a [`Stage::Lowered`] module, and its reduction's functions, to [`Stage::Rooted`].
pub fn optimize(module: &mut Module, reduction: Option<&mut Reduction>) {
    for id in module.functions.ids() {
        let mut function = module.functions[id].clone();
        optimize_function(module, &mut function);
        module.functions[id] = function;
    }
    let mut entry = std::mem::take(&mut module.entry);
    optimize_function(module, &mut entry);
    module.entry = entry;
    module.stage = Stage::Rooted;
    if let Some(Reduction { combine, finish }) = reduction {
        optimize_function(module, combine);
        optimize_function(module, finish);
    }
}

/// Empties the group memory that no code is left to access.
pub fn release_unused_shared(module: &mut Module) {
    let mut used = module.entry.matrix_sources();
    module.entry.body.walk(&mut |inst| {
        if let Inst::Load { from: at, .. } | Inst::Store { to: at, .. } | Inst::Atomic { at, .. } =
            inst
            && let Base::Root(Root::Shared(id)) = at.base
        {
            used.insert(id, ());
        }
    });
    for id in module.shared.ids().filter(|&id| used.get(id).is_none()) {
        module.shared[id].size = 0;
    }
}

fn optimize_function(module: &Module, function: &mut Function) {
    let mut optimizer = Optimizer::new(module, function);
    optimizer.settle(Optimizer::sroa);
    optimizer.apply("root", |function| root::run(module, function));
    optimizer.settle(|o| {
        o.sroa()
            || o.apply("merge", merge::run)
            || (o.apply("induction", induction::run) | o.apply("unroll", unroll::run))
    });
    optimizer.finish();
}

/// Runs passes on one function, and holds what they learn about it.
struct Optimizer<'a> {
    module: &'a Module,
    function: &'a mut Function,
    knowledge: Knowledge,
    /// Whether the function has changed since it was last simplified.
    dirty: bool,
    /// Whether simplifying it again may achieve more.
    unsettled: bool,
    /// Instructions, as of the last simplification.
    size: usize,
}

impl<'a> Optimizer<'a> {
    fn new(module: &'a Module, function: &'a mut Function) -> Self {
        let knowledge = Knowledge::default();
        Optimizer { module, function, knowledge, dirty: true, unsettled: true, size: usize::MAX }
    }

    /// Runs a pass that says whether it changed anything.
    fn apply(&mut self, name: &str, pass: impl FnOnce(&mut Function) -> bool) -> bool {
        let changed = pass(self.function);
        self.dirty |= changed;
        self.audit(name);
        changed
    }

    #[cfg(test)]
    fn audit(&self, pass: &str) {
        tests::audit(self.module, self.function, pass);
    }

    #[cfg(not(test))]
    fn audit(&self, _pass: &str) {}

    fn simplify(&mut self) {
        let again = simplify::run(self.module, self.function, &mut self.knowledge);
        self.audit("simplify");
        let size = dce::run(self.module, self.function);
        self.audit("dce");
        (self.dirty, self.unsettled, self.size) = (false, again || size < self.size, size);
    }

    /// Alternates simplification and `step` until `step` has nothing to do.
    fn settle(&mut self, mut step: impl FnMut(&mut Self) -> bool) {
        for _ in 0..MAX_ROUNDS {
            if self.dirty || self.unsettled {
                self.simplify();
            }
            if !step(self) && !self.unsettled {
                break;
            }
        }
    }

    /// Removes a layer of the slots and enums that inlined abstractions leave.
    fn sroa(&mut self) -> bool {
        let reach = self.knowledge.reach.clone();
        self.apply("jump_threading", jump_threading::run)
            | self.apply("mem2reg", |f| mem2reg::run(f, &reach))
    }

    /// Cleans up after scheduling. The second walk uses what the first learns about loops.
    fn polish(&mut self) {
        self.simplify();
        self.simplify();
        self.apply("nest", nest::run);
    }

    fn finish(&mut self) {
        if self.dirty {
            self.simplify();
        }
        // The selects that nesting makes are often simpler than the branches were.
        if self.apply("nest", nest::run) {
            self.simplify();
            self.apply("nest", nest::run);
        }
    }
}
