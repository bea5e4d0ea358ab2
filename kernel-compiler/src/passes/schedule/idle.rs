//! Notes the loops that may never end, and on which nothing else depends.
//!
//! A driver takes every loop to end, so it would remove these and run the code after them. The emitters give each an
//! effect. Other loops cost nothing: a driver needs their results, their effects or their choice of exit.

use kernel_ir::{
    Address, Base, BinaryOp, CompareOp, Def, Exit, Function, FunctionId, IdMap, Inst, Label,
    Module, Op, Region, Root, SlotId, Value,
};

use crate::passes::induction::next_values;
use crate::passes::queries::{Guard, any_exit_in};

pub(super) fn run(module: &mut Module) {
    let mut ignored = IdMap::default();
    mark(&mut module.entry, false, &mut ignored);
    // Callers come after their callees.
    for id in Vec::from_iter(module.functions.ids()).into_iter().rev() {
        mark(&mut module.functions[id], ignored.get(id).is_some(), &mut ignored);
    }
}

/// A function is *ignored* if a call has no use for one of its results. Any loop in it may then be idle.
fn mark(f: &mut Function, is_ignored: bool, ignored: &mut IdMap<FunctionId, ()>) {
    let (mut body, mut used) = (std::mem::take(&mut f.body), IdMap::default());
    f.region_operands_mut(&mut body, &mut |value| _ = used.insert(*value, ()));
    body.walk(&mut |inst| match inst {
        Inst::Call { results, function, .. }
            if is_ignored || results.iter().any(|&result| used.get(result).is_none()) =>
        {
            ignored.insert(*function, ());
        }
        Inst::Loop { label, results, params, body: iteration, .. }
            if (is_ignored
                || results.is_empty() && is_idle(f, &body, *label, params, iteration))
                && !is_counted(f, *label, params, iteration) =>
        {
            f.notes.entry(*label).get_or_insert_default().is_idle = true;
        }
        _ => {}
    });
    f.body = body;
}

/// Whether a loop has no effect, and whatever follows it is the same after any number of iterations.
fn is_idle(f: &mut Function, all: &Region, label: Label, params: &[Value], body: &Region) -> bool {
    let mut iteration = Iteration {
        label,
        open: Vec::new(),
        values: params.to_vec(),
        slots: Vec::new(),
        ways_out: Vec::new(),
        has_effect: false,
    };
    iteration.region(body);
    let Iteration { values, slots, mut ways_out, has_effect, .. } = iteration;
    let outside = |slot| loads(all, slot) - loads(body, slot);
    let leaving = |slot| ways_out.iter().map(|way| loads(way, slot)).sum::<usize>();
    if has_effect
        || ways_out.iter().any(|way| *way != ways_out[0])
        || slots.into_iter().any(|slot| outside(slot) + leaving(slot) > 0)
    {
        return false;
    }
    let mut is_needed = false;
    if let Some(way) = ways_out.first_mut() {
        f.region_operands_mut(way, &mut |value| is_needed |= values.contains(value));
    }
    !is_needed
}

/// The part of a loop that can run more than once.
struct Iteration {
    label: Label,
    /// The enclosing constructs inside the loop.
    open: Vec<Label>,
    /// What it computes, and the locals that it writes.
    values: Vec<Value>,
    slots: Vec<SlotId>,
    /// The code in the loop that cannot lead to another iteration.
    ways_out: Vec<Region>,
    has_effect: bool,
}

impl Iteration {
    fn stays(&self, exit: &Exit) -> bool {
        match exit {
            Exit::Break(label, _) => self.open.contains(label),
            Exit::Continue(label, _) => *label == self.label || self.open.contains(label),
            _ => false,
        }
    }

    fn region(&mut self, region: &Region) {
        let mut repeated = region.insts.len();
        if !self.stays(&region.exit) {
            let stays = |inst| any_exit_in(inst, &mut |exit| self.stays(exit));
            repeated = region.insts.iter().rposition(stays).map_or(0, |last| last + 1);
            let way =
                Region { insts: region.insts[repeated..].to_vec(), exit: region.exit.clone() };
            self.ways_out.extend((way != Region::exit(Exit::Unreachable)).then_some(way));
        }
        for inst in &region.insts[..repeated] {
            match inst {
                Inst::Let(_) | Inst::Load { .. } | Inst::Call { .. } => {}
                Inst::Image { results, .. } if !results.is_empty() => {}
                Inst::Store { to, .. } if let Some(slot) = slot_of(to) => self.slots.push(slot),
                Inst::Check { fault, .. } => {
                    self.ways_out.push(Region::exit(Exit::Fault(fault.clone())))
                }
                Inst::Loop { params, .. } => self.values.extend(params),
                Inst::Block { .. } | Inst::If { .. } => {}
                _ => self.has_effect = true,
            }
            if self.has_effect {
                return;
            }
            self.values.extend(inst.results());
            let depth = self.open.len();
            self.open.extend(inst.label());
            inst.regions(|inner| self.region(inner));
            self.open.truncate(depth);
        }
    }
}

fn slot_of(address: &Address) -> Option<SlotId> {
    match address.base {
        Base::Root(Root::Slot(slot)) => Some(slot),
        _ => None,
    }
}

fn loads(region: &Region, slot: SlotId) -> usize {
    let mut count = 0;
    region.walk(&mut |inst| {
        count += usize::from(matches!(inst, Inst::Load { from, .. } if slot_of(from) == Some(slot)))
    });
    count
}

/// Whether each iteration needs a counter to be strictly on one side of something. With an odd step the counter takes every
/// value, so it comes to one that cannot be.
fn is_counted(f: &Function, label: Label, params: &[Value], body: &Region) -> bool {
    let continues = next_values(label, body);
    let steps = |param, next| match f.def(next) {
        Def::Op(Op::Binary(BinaryOp::Add, from, step)) => {
            from == param && f.as_constant(step).is_some_and(|step| step % 2 == 1)
        }
        _ => false,
    };
    let is_counter = |value| {
        let [next] = &continues[..] else { return false };
        let mut counters = params.iter().zip(next).filter(|&(&param, &next)| steps(param, next));
        counters.any(|(&param, &next)| value == param || value == next)
    };
    let mut repeats = |exit: &Exit| matches!(exit, Exit::Continue(target, _) if *target == label);
    let certain = body.insts.iter().take_while(|inst| !any_exit_in(inst, &mut repeats));
    certain.filter_map(Guard::of).any(|guard| match (f.def(guard.condition), guard.stays) {
        (Def::Op(Op::Compare(CompareOp::ULt | CompareOp::SLt, a, b)), true)
        | (Def::Op(Op::Compare(CompareOp::ULe | CompareOp::SLe, a, b)), false) => {
            is_counter(a) || is_counter(b)
        }
        _ => false,
    })
}
