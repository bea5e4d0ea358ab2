//! Copies code, and replaces values and exits in it.

use kernel_ir::{
    BinaryOp, Builder, Def, Exit, Function, IdMap, Inst, Label, Note, Region, Type, UnaryOp, Value,
};

/// Visits each exit in a region, nested ones first, as the region that it ends.
pub(super) fn exits_mut(region: &mut Region, visit: &mut impl FnMut(&mut Region)) {
    for inst in region.insts.as_mut_slice() {
        inst.regions_mut(|inner| exits_mut(inner, visit));
    }
    visit(region);
}

/// An instruction's results, unless it is a `Let` or can have none.
pub(super) fn results_mut(inst: &mut Inst) -> Option<&mut Vec<Value>> {
    match inst {
        Inst::Let(_) | Inst::Store { .. } | Inst::Check { .. } | Inst::Report(_) => None,
        Inst::Load { results, .. }
        | Inst::Atomic { results, .. }
        | Inst::Sync { results, .. }
        | Inst::Image { results, .. }
        | Inst::Call { results, .. }
        | Inst::Block { results, .. }
        | Inst::If { results, .. }
        | Inst::Loop { results, .. } => Some(results),
    }
}

/// Visits the operands of an instruction, a `Let`'s too, but not those in nested regions.
pub(super) fn operands_mut(f: &mut Function, inst: &mut Inst, visit: impl FnMut(&mut Value)) {
    match inst {
        Inst::Let(value) => {
            if let Def::Op(op) = &mut f.values[*value].def {
                op.operands_mut(visit);
            }
        }
        _ => inst.operands_mut(visit),
    }
}

/// New values with the types of these.
pub(super) fn twins(f: &mut Function, values: &[Value]) -> Vec<Value> {
    values.iter().map(|&value| f.bound(f.ty(value))).collect()
}

/// Gives a construct the note of the one that it stands for.
pub(super) fn copy_note(f: &mut Function, from: Label, to: Label) {
    if let Some(&note) = f.notes.get(from) {
        f.notes.insert(to, note);
    }
}

/// A new label for a loop, or for an `If` whose second arm, that is a slow path.
pub(super) fn fallback_label(f: &mut Function) -> Label {
    let label = f.label();
    f.notes.insert(label, Note { is_fallback: true, ..Note::default() });
    label
}

/// A guard: control goes on if `condition` is `stays`, and else runs `leaving`.
pub(super) fn guard(label: Label, condition: Value, stays: bool, leaving: Region) -> Inst {
    let staying = Region::exit(Exit::Break(label, Vec::new()));
    let (then, otherwise) = if stays { (staying, leaving) } else { (leaving, staying) };
    Inst::If { label, results: Vec::new(), condition, then, otherwise }
}

/// Appends a guard that takes `exit` unless `condition` is true.
pub(super) fn require(b: &mut Builder, condition: Value, exit: Exit) {
    let label = b.function.label();
    b.insts.push(guard(label, condition, true, Region::exit(exit)));
}

/// Whether `all` is true and `condition` has this truth.
pub(super) fn and_is(b: &mut Builder, all: Value, condition: Value, truth: bool) -> Value {
    let holds = if truth { condition } else { b.unary(UnaryOp::Not, condition) };
    b.binary(BinaryOp::And, all, holds)
}

/// Appends code that returns values of these types, as a block that gives them instead.
pub(super) fn enclose(b: &mut Builder, mut body: Region, types: &[Type]) -> Vec<Value> {
    let label = b.function.label();
    exits_mut(&mut body, &mut |region| {
        if let Exit::Return(values) = &mut region.exit {
            region.exit = Exit::Break(label, std::mem::take(values));
        }
    });
    let results: Vec<Value> = types.iter().map(|&ty| b.function.bound(ty)).collect();
    b.insts.push(Inst::Block { label, results: results.clone(), body });
    results
}

/// Says which values and labels stand for which.
#[derive(Default)]
pub(super) struct Renaming {
    values: IdMap<Value, Value>,
    labels: IdMap<Label, Label>,
    /// The keys of `values`, so that clearing costs no more than filling did.
    renamed: Vec<Value>,
}

impl Renaming {
    /// Forgets every renamed value.
    pub fn clear(&mut self) {
        while let Some(value) = self.renamed.pop() {
            self.values.remove(value);
        }
    }

    pub fn set(&mut self, old: Value, new: Value) {
        self.values.insert(old, new);
        self.renamed.push(old);
    }

    pub fn set_all(&mut self, old: &[Value], new: &[Value]) {
        old.iter().zip(new).for_each(|(&old, &new)| self.set(old, new));
    }

    /// Like [`set_all`](Self::set_all), and also redirects what stood for the old values.
    pub fn forward(&mut self, old: &[Value], new: &[Value]) {
        for at in 0..self.renamed.len() {
            let earlier = self.renamed[at];
            if let Some(at) = old.iter().position(|&value| value == self.get(earlier)) {
                self.values.insert(earlier, new[at]);
            }
        }
        self.set_all(old, new);
    }

    #[inline(always)]
    pub fn get(&self, value: Value) -> Value {
        match self.values.get(value) {
            Some(new) => *new,
            None => value,
        }
    }

    /// Renames the operands throughout a region.
    pub fn apply(&self, f: &mut Function, region: &mut Region) {
        for inst in region.insts.as_mut_slice() {
            self.apply_to(f, inst);
        }
        region.exit.operands_mut(|value| *value = self.get(*value));
    }

    /// Renames the operands throughout an instruction.
    pub fn apply_to(&self, f: &mut Function, inst: &mut Inst) {
        operands_mut(f, inst, |value| *value = self.get(*value));
        inst.regions_mut(|inner| self.apply(f, inner));
    }

    /// A copy of an instruction that defines new values and labels, which this then holds.
    pub fn copy(&mut self, f: &mut Function, inst: &Inst) -> Inst {
        let mut copy = inst.clone();
        self.refresh(f, &mut copy);
        copy
    }

    /// Computes a value again in another place, with those of its operands that are `inside` the code
    /// that it comes from. This then holds the copies, so that each is made once.
    pub fn recompute(
        &mut self,
        b: &mut Builder,
        value: Value,
        inside: &dyn Fn(Value) -> bool,
    ) -> Value {
        if inside(value)
            && self.get(value) == value
            && let Def::Op(mut op) = b.function.def(value)
        {
            op.operands_mut(|operand| *operand = self.recompute(b, *operand, inside));
            self.set(value, b.op(b.function.ty(value), op));
        }
        self.get(value)
    }

    /// See [`copy`](Self::copy).
    pub fn copy_region(&mut self, f: &mut Function, region: &Region) -> Region {
        let mut copy = region.clone();
        self.refresh_region(f, &mut copy);
        copy
    }

    fn refresh_region(&mut self, f: &mut Function, region: &mut Region) {
        for inst in region.insts.as_mut_slice() {
            self.refresh(f, inst);
        }
        region.exit.operands_mut(|value| *value = self.get(*value));
        if let Exit::Break(label, _) | Exit::Continue(label, _) = &mut region.exit {
            *label = *self.labels.get(*label).unwrap_or(label);
        }
    }

    fn refresh(&mut self, f: &mut Function, inst: &mut Inst) {
        if let Inst::Let(value) = inst {
            self.redefine(f, value);
        }
        operands_mut(f, inst, |value| *value = self.get(*value));
        if let Inst::Loop { params, .. } = inst {
            params.iter_mut().for_each(|param| self.redefine(f, param));
        }
        if let Inst::Block { label, .. } | Inst::If { label, .. } | Inst::Loop { label, .. } = inst
        {
            let old = std::mem::replace(label, f.label());
            self.labels.insert(old, *label);
            copy_note(f, old, *label);
            inst.regions_mut(|inner| self.refresh_region(f, inner));
            self.labels.remove(old);
        }
        if let Some(results) = results_mut(inst) {
            results.iter_mut().for_each(|result| self.redefine(f, result));
        }
    }

    fn redefine(&mut self, f: &mut Function, value: &mut Value) {
        let old = std::mem::replace(value, f.values.push(f.values[*value]));
        self.set(old, *value);
    }
}
