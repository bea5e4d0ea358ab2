//! Inlines one function of a module into another.

use kernel_ir::{
    Base, Builder, Def, Exit, Function, Id, Inst, Label, Op, Region, Root, SlotId, Type, Value,
};

use super::rewrite::{Renaming, enclose, results_mut};

/// A function's code, in terms of its caller's values, labels and slots.
pub(super) struct Callee {
    params: Vec<Value>,
    results: Vec<Type>,
    body: Region,
}

impl Callee {
    pub fn import(caller: &mut Function, callee: &Function) -> Callee {
        let mut import = Import {
            values: Vec::with_capacity(callee.values.len()),
            labels: (0..callee.label_count()).map(|_| caller.label()).collect(),
            slots: callee.slots.values().map(|&slot| caller.slots.push(slot)).collect(),
        };
        for data in callee.values.values() {
            import.values.push(match data.def {
                Def::Const(bits) => caller.constant(data.ty, bits),
                Def::Undef => caller.undef(data.ty),
                Def::Op(_) | Def::Bound => caller.values.push(*data),
            });
        }
        for &value in &import.values {
            if let Def::Op(op) = &mut caller.values[value].def {
                op.operands_mut(|operand| import.value(operand));
                if let Op::AddressOf(root) = op {
                    import.root(root);
                }
            }
        }
        for (index, &label) in import.labels.iter().enumerate() {
            *caller.notes.entry(label) = callee.notes.get(Label::new(index)).copied();
        }
        let (mut params, mut body) = (callee.params.clone(), callee.body.clone());
        params.iter_mut().for_each(|param| import.value(param));
        import.region(&mut body);
        Callee { params, results: callee.results.clone(), body }
    }

    /// Appends a copy of the code, and gives what it returns.
    pub fn call(&self, b: &mut Builder, args: &[Value]) -> Vec<Value> {
        let mut renaming = Renaming::default();
        renaming.set_all(&self.params, args);
        let body = renaming.copy_region(b.function, &self.body);
        enclose(b, body, &self.results)
    }
}

/// The caller's id for each of the callee's.
struct Import {
    values: Vec<Value>,
    labels: Vec<Label>,
    slots: Vec<SlotId>,
}

impl Import {
    fn value(&self, value: &mut Value) {
        *value = self.values[value.index()];
    }

    fn root(&self, root: &mut Root) {
        if let Root::Slot(slot) = root {
            *slot = self.slots[slot.index()];
        }
    }

    fn region(&self, region: &mut Region) {
        for inst in &mut region.insts {
            inst.operands_mut(|operand| self.value(operand));
            results_mut(inst).into_iter().flatten().for_each(|result| self.value(result));
            inst.regions_mut(|inner| self.region(inner));
            if let Inst::Loop { params, .. } = inst {
                params.iter_mut().for_each(|param| self.value(param));
            }
            match inst {
                Inst::Let(value) => self.value(value),
                Inst::Block { label, .. } | Inst::If { label, .. } | Inst::Loop { label, .. } => {
                    *label = self.labels[label.index()]
                }
                Inst::Load { from: at, .. }
                | Inst::Store { to: at, .. }
                | Inst::Atomic { at, .. } => {
                    if let Base::Root(root) = &mut at.base {
                        self.root(root);
                    }
                }
                _ => {}
            }
        }
        region.exit.operands_mut(|operand| self.value(operand));
        if let Exit::Break(label, _) | Exit::Continue(label, _) = &mut region.exit {
            *label = self.labels[label.index()];
        }
    }
}
