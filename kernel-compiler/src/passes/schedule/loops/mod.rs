//! Puts a faster loop ahead of each counted one.
//!
//! The new loop runs several iterations at a time, for as long as the loop's own test and its checks of
//! affine indices are [sure to hold](evolution), and so has none of them. The original loop then takes
//! over. It runs the last few iterations and any that panic, so each fault is the one that it always was.

mod evolution;
mod fast;
mod iterations;
mod masked;

use kernel_ir::{
    BinaryOp, Builder, CompareOp, Def, Exit, Function, IdMap, Inst, Label, Module, Op, Region,
    Type, Value,
};

use super::batch::assume;
use super::counted;
use super::hoist::defined_in;
use super::sweep::Counter;
use crate::passes::queries::{
    Guard, any_exit_in, assertion, breaks_to, buffer_accesses, may_fault,
};
use crate::passes::rewrite::{Renaming, exits_mut, fallback_label, guard, twins};
use evolution::{Evolution, Variance};
use fast::Fast;
use iterations::Order;
use masked::Masked;

/// The iterations that run at a time, for loops of up to so many instructions.
const FACTORS: [(usize, u32); 3] = [(48, 4), (96, 2), (400, 1)];
/// A loop whose count is loaded, as a node's edges are, is often shorter than this, and setting up would cost more than it saves.
const MIN_LOADED_COUNT: u64 = 8;
/// Without checks, an iteration with so many accesses keeps memory busy, and a second would only cost registers.
const MANY_ACCESSES: usize = 8;
/// The most instructions in the usual steps of all a kernel's new loops.
const MAX_GROWTH: usize = 2000;

type Loaded = IdMap<Value, ()>;

/// Gives whether it added any loop.
pub(super) fn run(module: &Module, f: &mut Function) -> bool {
    let (mut body, mut budget) = (std::mem::take(&mut f.body), MAX_GROWTH);
    let loaded = loaded_values(f, &body);
    visit(module, f, &mut body, &loaded, &mut budget);
    f.body = body;
    budget < MAX_GROWTH
}

/// The values that follow from elements which need not be the same for all threads.
fn loaded_values(f: &Function, body: &Region) -> Loaded {
    let mut loaded = Loaded::default();
    body.walk(&mut |inst| {
        let mut is_loaded = false;
        match inst {
            Inst::Load { from, .. } => is_loaded = from.index.is_some(),
            Inst::Let(value) if let Def::Op(op) = f.def(*value) => {
                op.operands(|operand| is_loaded |= loaded.get(operand).is_some())
            }
            _ => {}
        }
        inst.results().iter().filter(|_| is_loaded).for_each(|&it| _ = loaded.insert(it, ()));
    });
    loaded
}

fn visit(
    module: &Module,
    f: &mut Function,
    region: &mut Region,
    loaded: &Loaded,
    budget: &mut usize,
) {
    for inst in region.insts.as_mut_slice() {
        match Original::of(inst) {
            Some(_) if module.proof.is_some() && counted::applies(f, inst) => {}
            Some(original) => {
                let is_outside = |it: &Counter| defined_in(inst).get(it.end).is_none();
                let counter = Counter::of(f, inst).filter(is_outside);
                if let Some(block) =
                    original.accelerate(module, f, counter.as_ref(), loaded, budget)
                {
                    *inst = block;
                }
            }
            None => inst.regions_mut(|inner| visit(module, f, inner, loaded, budget)),
        }
    }
}

/// An innermost loop with one continue, whose threads need not stay together.
struct Original<'a> {
    label: Label,
    results: &'a [Value],
    params: &'a [Value],
    init: &'a [Value],
    next: &'a [Value],
    body: &'a Region,
    size: usize,
}

impl<'a> Original<'a> {
    fn of(inst: &'a Inst) -> Option<Self> {
        let Inst::Loop { label, results, params, init, body } = inst else { return None };
        let continues = |exit: &Exit| matches!(exit, Exit::Continue(target, _) if target == label);
        let Exit::Continue(_, next) = &body.exit else { return None };
        let (mut size, mut suits) = (0, continues(&body.exit));
        body.walk(&mut |inst| {
            size += 1;
            suits &= !matches!(inst, Inst::Loop { .. } | Inst::Sync { .. });
        });
        (suits && !body.insts.iter().any(|inst| any_exit_in(inst, &mut { continues })))
            .then_some(Original { label: *label, results, params, init, next, body, size })
    }

    /// A block that holds both loops, if that is a gain. Given a `counter`, a short loop with a loaded count
    /// skips the new one, unless that is [masked].
    fn accelerate(
        &self,
        module: &Module,
        f: &mut Function,
        counter: Option<&Counter>,
        loaded: &Loaded,
        budget: &mut usize,
    ) -> Option<Inst> {
        let &(_, factor) = FACTORS.iter().find(|(most, _)| self.size <= *most)?;
        let mut evolution = Evolution::new(f, [self.params, self.init, self.next], self.body);
        let mut known = self.foreseen_exits(f, &mut evolution)?;
        // The driver unrolls such a loop whole.
        let factor = if evolution.fix_count(f, &module.signature) { 1 } else { factor };
        let (exits, is_loaded) = (known.len(), evolution.ends_at_any(f, loaded));
        self.body.walk(&mut |inst| {
            known
                .extend(panics_unless(inst).filter(|&(it, truth)| evolution.require(f, it, truth)));
        });
        let (lean, is_checked) = (self.without(f, &evolution, &known), known.len() > exits);
        let carried: Vec<usize> = (0..self.params.len())
            .filter(|&at| evolution.variance(f, self.params[at]) != Variance::Affine)
            .collect();
        let pick = |values: &[Value]| Vec::from_iter(carried.iter().map(|&at| values[at]));
        let order = Order::of(module, f, &lean, &pick(self.params));
        let is_busy = module.proof.is_some() && buffer_accesses(self.body) >= MANY_ACCESSES;
        if !is_checked && (factor == 1 || is_busy || !order.gains_by_unrolling) {
            return None;
        }
        *budget = budget.checked_sub(self.size * factor as usize)?;
        let gathers = is_loaded && order.hands_over && factor == masked::WIDTH;
        let masked = gathers.then(|| Masked::of(f, &lean, &order)).flatten();
        let counter =
            counter.filter(|_| is_loaded && masked.is_none() && lean.insts.iter().any(may_fault));

        let Exit::Continue(_, next) = &lean.exit else { unreachable!("it is a loop's body") };
        let (carried, next, current) = (pick(self.params), pick(next), pick(self.init));
        let (counters, indices) = Default::default();
        let mut fast = Fast { lean: &lean, counters, indices, carried, next, current };
        let body = Builder::new(f).region(|b| {
            let (label, reached) = (b.function.label(), twins(b.function, self.params));
            let body = b.region(|b| {
                if let Some(&Counter { start, end, .. }) = counter {
                    let count = b.binary(BinaryOp::Sub, end, start);
                    let is_short = b.compare_with(CompareOp::ULt, count, MIN_LOADED_COUNT);
                    let leave = Region::exit(Exit::Break(label, self.init.to_vec()));
                    b.insts.push(guard(b.function.label(), is_short, false, leave));
                }
                let count = fast.prepare(b, &mut evolution);
                match &masked {
                    Some(masked) => masked.run(module, b, &mut fast, &order, count),
                    None => fast.run(b, &order, factor, count),
                }
                let state = fast.state();
                Exit::Break(label, self.params.iter().map(|&param| state.get(param)).collect())
            });
            b.insts.push(Inst::Block { label, results: reached.clone(), body });
            self.resume(b, reached)
        });
        Some(Inst::Block { label: self.label, results: self.results.to_vec(), body })
    }

    /// Has `evolution` count on the conditions for staying in the loop, and gives them, if that bounds it.
    fn foreseen_exits(
        &self,
        f: &Function,
        evolution: &mut Evolution,
    ) -> Option<Vec<(Value, bool)>> {
        let exits = self.body.insts.iter().filter(|inst| panics_unless(inst).is_none());
        let exits = exits.filter_map(Guard::of).map(|guard| (guard.condition, guard.stays));
        let known = exits.filter(|&(it, truth)| evolution.require(f, it, truth)).collect();
        evolution.is_bounded(f).then_some(known)
    }

    /// The body without the tests whose truths are known.
    fn without(&self, f: &mut Function, evolution: &Evolution, known: &[(Value, bool)]) -> Region {
        let (mut lean, mut decided) = (self.body.clone(), Renaming::default());
        assume(&mut lean, known);
        for inst in &lean.insts {
            if let Inst::Let(value) = *inst
                && let Def::Op(Op::Compare(..)) = f.def(value)
                && let Some(truth) = evolution.truth(f, value)
            {
                decided.set(value, f.constant(Type::Bool, truth.into()));
            }
        }
        // Not the operands of `Let`s, which the original loop shares.
        lean.exit.operands_mut(|value| *value = decided.get(*value));
        lean.insts.retain(|inst| !matches!(inst, Inst::Block { body, .. } if is_empty(inst, body)));
        lean
    }

    /// Appends the original loop, from these values on. Its label passes to the block around it.
    fn resume(&self, b: &mut Builder, init: Vec<Value>) -> Exit {
        let (label, mut body) = (fallback_label(b.function), self.body.clone());
        exits_mut(&mut body, &mut |region| {
            if let Exit::Break(target, _) | Exit::Continue(target, _) = &mut region.exit
                && *target == self.label
            {
                *target = label;
            }
        });
        let results = twins(b.function, self.results);
        let params = self.params.to_vec();
        b.insts.push(Inst::Loop { label, results: results.clone(), params, init, body });
        Exit::Break(self.label, results)
    }
}

fn is_empty(block: &Inst, body: &Region) -> bool {
    body.insts.is_empty()
        && block.results().is_empty()
        && block.label().is_some_and(|label| breaks_to(&body.exit, label))
}

/// Like [`assertion`], and also for a check whose fault is reported among barriers.
fn panics_unless(inst: &Inst) -> Option<(Value, bool)> {
    assertion(inst).or_else(|| {
        let guard = Guard::of(inst)?;
        let mut reports = false;
        guard.leaving.walk(&mut |inst| reports |= matches!(inst, Inst::Report(_)));
        reports.then_some((guard.condition, guard.stays))
    })
}
