//! Fully unrolls loops whose iterations can be counted, if they are tiny or if that fixes the offsets
//! at which they access a slot, so that it can live in registers, or if the author asks.

use kernel_ir::{
    Address, Base, BinaryOp, Def, Exit, Function, IdMap, Inst, Label, Op, Region, Root, SyncOp,
    Value,
};

use super::partial::Partial;
use super::rewrite::{Renaming, exits_mut, twins};

/// The most times that a body is copied.
const MAX_ITERATIONS: usize = 65;
/// The most instructions that one loop may become, for a slot's sake.
const MAX_SIZE: usize = 3000;
/// The most instructions that one loop may become, for no other gain.
const TINY_SIZE: usize = 96;
/// The most instructions that one loop may become so that its accesses can be checked and made together.
const SMALL_SIZE: usize = 400;
/// The most instructions that a loop with barriers may become so that its shifts and divisors are constants.
const MAX_STAGED_SIZE: usize = 1600;
/// The most instructions that one loop may become because the author asks.
const MAX_ASKED_SIZE: usize = 20_000;
/// The largest slot that is worth having in registers.
const MAX_SLOT_SIZE: u32 = 512;
/// The number of values in a function past which it is not made to grow.
const MAX_VALUES: usize = 60_000;

/// Gives whether it unrolled anything.
pub(super) fn run(f: &mut Function) -> bool {
    let mut body = std::mem::take(&mut f.body);
    let changed = visit(f, &mut body, &mut Renaming::default(), &mut Simulation::default());
    f.body = body;
    changed
}

fn visit(
    f: &mut Function,
    region: &mut Region,
    renaming: &mut Renaming,
    simulation: &mut Simulation,
) -> bool {
    let mut changed = false;
    for inst in region.insts.as_mut_slice() {
        // Once an inner loop is gone, the outer one may no longer need to go.
        let mut inner_changed = false;
        inst.regions_mut(|inner| inner_changed |= visit(f, inner, renaming, simulation));
        changed |= inner_changed;
        if let Inst::Loop { label, results, params, init, body } = inst
            && !inner_changed
            && f.values.len() < MAX_VALUES
            && let Some(iterations) =
                simulation.worthwhile_iterations(f, *label, params, init, body)
        {
            let mut insts = Vec::new();
            let mut current = init.clone();
            for _ in 0..iterations {
                renaming.clear();
                renaming.set_all(params, &current);
                let (iteration, mut body) = (f.label(), renaming.copy_region(f, body));
                exits_mut(&mut body, &mut |region| match &mut region.exit {
                    Exit::Continue(target, values) if target == label => {
                        region.exit = Exit::Break(iteration, std::mem::take(values));
                    }
                    _ => {}
                });
                current = twins(f, params);
                insts.push(Inst::Block { label: iteration, results: current.clone(), body });
            }
            let body = Region { insts, exit: Exit::Unreachable };
            *inst = Inst::Block { label: *label, results: std::mem::take(results), body };
            changed = true;
        }
    }
    changed
}

/// The bits of some values, where all the exits that give them agree.
type Agreed = Vec<Option<u64>>;

/// Runs a loop on the values that constants decide, down both arms of any other branch.
#[derive(Default)]
struct Simulation {
    partial: Partial,
    breaks: IdMap<Label, Agreed>,
    continues: IdMap<Label, Agreed>,
    size: usize,
    fixes_offset: bool,
    /// Whether it has decided the count of a shift, or a divisor.
    fixes_operand: bool,
    /// Whether a nested loop's iterations could not be counted.
    has_open_loop: bool,
}

impl Simulation {
    fn worthwhile_iterations(
        &mut self,
        f: &Function,
        label: Label,
        params: &[Value],
        init: &[Value],
        body: &Region,
    ) -> Option<usize> {
        let (mut accesses_slot, mut has_stages, mut gain_limit) = (false, false, TINY_SIZE);
        body.walk(&mut |inst| {
            has_stages |= matches!(inst, Inst::Sync { op: SyncOp::Barrier, .. });
            // An earlier simulation may have stopped inside this construct.
            if let Some(label) = inst.label() {
                self.breaks.remove(label);
                self.continues.remove(label);
            }
            if let Inst::Load { from: at, .. } | Inst::Store { to: at, .. } = inst {
                accesses_slot |= small_slot_index(f, at).is_some();
                if let Base::Root(Root::Buffer(_) | Root::Shared(_)) = at.base {
                    gain_limit = SMALL_SIZE;
                }
            }
        });
        self.partial.clear();
        self.continues.remove(label);
        (self.size, self.fixes_offset, self.fixes_operand, self.has_open_loop) =
            (0, false, false, false);
        if f.notes.get(label).is_some_and(|note| note.unroll) {
            return self.count(f, label, params, init, body, MAX_ASKED_SIZE);
        }
        let limit = if accesses_slot {
            MAX_SIZE
        } else if has_stages {
            MAX_STAGED_SIZE
        } else {
            gain_limit
        };
        let iterations = self.count(f, label, params, init, body, limit)?;
        let gain_limit =
            if has_stages && self.fixes_operand { MAX_STAGED_SIZE } else { gain_limit };
        (self.fixes_offset || (self.size <= gain_limit && !self.has_open_loop))
            .then_some(iterations)
    }

    /// The most times that a loop's body can start, if all of them fit within `limit`.
    fn count(
        &mut self,
        f: &Function,
        label: Label,
        params: &[Value],
        init: &[Value],
        body: &Region,
        limit: usize,
    ) -> Option<usize> {
        let mut bits: Agreed = init.iter().map(|&value| self.partial.get(f, value)).collect();
        let is_asked = f.notes.get(label).is_some_and(|note| note.unroll);
        for iterations in 1..=if is_asked { limit } else { MAX_ITERATIONS } {
            self.bind(params, &bits);
            let decided = self.region(f, body, limit);
            if self.size > limit {
                return None;
            }
            match self.continues.remove(label) {
                None => return Some(iterations),
                Some(next) if decided && next != bits => bits = next,
                Some(_) => return None,
            }
        }
        None
    }

    fn bind(&mut self, values: &[Value], bits: &[Option<u64>]) {
        values.iter().zip(bits).for_each(|(&value, &bits)| self.partial.set(value, bits));
    }

    /// Gives whether constants decided any branch, without which no iteration can be the last.
    fn region(&mut self, f: &Function, region: &Region, limit: usize) -> bool {
        let mut decided = false;
        for inst in region.insts.as_slice() {
            self.size += 1;
            if self.size > limit {
                return decided;
            }
            match inst {
                Inst::Let(value) => {
                    use BinaryOp::{FDiv, Shl, UDiv, URem, UShr};
                    self.partial.compute(f, *value);
                    self.fixes_operand |= matches!(f.def(*value), Def::Op(Op::Binary(Shl | UShr | UDiv | URem | FDiv, _, by))
                        if f.as_constant(by).is_none() && self.partial.get(f, by).is_some());
                }
                Inst::Load { from: at, .. } | Inst::Store { to: at, .. } => {
                    let index = small_slot_index(f, at);
                    self.fixes_offset |= index.is_some_and(|i| self.partial.get(f, i).is_some());
                }
                Inst::Check { condition, .. } => {
                    if self.partial.get(f, *condition) == Some(0) {
                        return decided;
                    }
                }
                Inst::Call { .. }
                | Inst::Atomic { .. }
                | Inst::Sync { .. }
                | Inst::Image { .. }
                | Inst::Report(_) => {}
                Inst::Block { body, .. } => decided |= self.region(f, body, limit),
                Inst::If { condition, then, otherwise, .. } => {
                    let bits = self.partial.get(f, *condition);
                    decided |= bits.is_some();
                    decided |= bits != Some(0) && self.region(f, then, limit);
                    decided |= bits != Some(1) && self.region(f, otherwise, limit);
                }
                Inst::Loop { label, params, init, body, .. } => {
                    let fixed_before = self.fixes_offset;
                    if self.count(f, *label, params, init, body, limit).is_none() {
                        (self.fixes_offset, self.has_open_loop) = (fixed_before, true);
                        self.bind(params, &vec![None; params.len()]);
                        self.region(f, body, limit);
                        self.continues.remove(*label);
                    }
                }
            }
            if let Some(label) = inst.label() {
                let Some(bits) = self.breaks.remove(label) else { return decided };
                self.bind(inst.results(), &bits);
            }
        }
        let (agreed, values) = match &region.exit {
            Exit::Break(label, values) => (self.breaks.entry(*label), values),
            Exit::Continue(label, values) => (self.continues.entry(*label), values),
            _ => return decided,
        };
        let here = values.iter().map(|&value| self.partial.get(f, value));
        *agreed = Some(match agreed.take() {
            None => here.collect(),
            Some(before) => here.zip(before).map(|(a, b)| a.filter(|_| a == b)).collect(),
        });
        decided
    }
}

fn small_slot_index(f: &Function, address: &Address) -> Option<Value> {
    match address.base {
        Base::Root(Root::Slot(slot)) if f.slots[slot].size <= MAX_SLOT_SIZE => address.index,
        _ => None,
    }
}
