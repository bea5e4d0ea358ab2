//! Finds the loads that a driver must not repeat.
//!
//! A driver may assume that there are no races, and so load a value again rather than keep it in a
//! register. If another thread writes in between, the index that is used is not the one that was
//! checked. So a load from writable memory is *pinned* if its value can reach an address or a
//! branch. Other loads are left to the driver, since a race only makes their data unspecified.

use std::collections::BTreeMap;

use kernel_ir::{
    Address, Def, Exit, Function, FunctionId, IdMap, Inst, Label, Module, ParamId, Region, Root,
    Value,
};

/// The values of an entry function that can reach an address or a branch.
pub(super) struct Pinned {
    values: IdMap<Value, ()>,
    /// The images that some of them are loaded from.
    images: IdMap<ParamId, ()>,
}

impl Pinned {
    /// Analyses `entry`, whose calls are to the functions of `module`.
    pub fn find(module: &Module, entry: &Function) -> Self {
        Pinned::following(module, entry, Flow::default())
    }

    /// The same, with the values that get there by way of group memory, as a collective's do.
    pub fn through_groups(module: &Module, entry: &Function) -> Self {
        Pinned::following(module, entry, Flow { enters_groups: true, ..Flow::default() })
    }

    fn following<'f>(module: &Module, entry: &'f Function, mut flow: Flow<'f>) -> Self {
        for (id, function) in module.functions.iter() {
            let mut accesses = false;
            function.body.walk(&mut |inst| match inst {
                Inst::Load { .. } | Inst::Store { .. } => accesses = true,
                Inst::Call { function, .. } => accesses |= flow.accesses_memory[*function],
                _ => {}
            });
            flow.accesses_memory.insert(id, accesses);
        }
        flow.region(&entry.body);

        let mut reached = IdMap::default();
        while let Some(value) = flow.deciding.pop() {
            if reached.insert(value, ()).is_some() {
                continue;
            }
            if let Def::Op(op) = entry.def(value) {
                op.operands(|operand| flow.deciding.push(operand));
            } else if let Some(inputs) = flow.inputs.remove(value) {
                flow.deciding.extend(inputs);
            } else if let Some(root) = flow.loaded_from.remove(value) {
                flow.deciding.extend(flow.stored.remove(&root).unwrap_or_default());
            }
        }
        let mut pinned = Pinned { values: reached, images: IdMap::default() };
        for (image, results) in flow.texels {
            if pinned.contains(results) {
                pinned.images.insert(image, ());
            }
        }
        pinned
    }

    /// Whether a load from writable memory that gives these results is pinned.
    pub fn contains(&self, results: &[Value]) -> bool {
        results.iter().any(|&result| self.values.get(result).is_some())
    }

    /// Whether any load from an image is pinned.
    pub fn reaches_image(&self, image: ParamId) -> bool {
        self.images.get(image).is_some()
    }
}

/// Where the values that no `Op` defines come from.
#[derive(Default)]
struct Flow<'f> {
    /// Values that reach an address or a branch, and whose origins are still to be followed.
    deciding: Vec<Value>,
    inputs: IdMap<Value, Vec<Value>>,
    enters_groups: bool,
    loaded_from: IdMap<Value, Root>,
    stored: BTreeMap<Root, Vec<Value>>,
    results: IdMap<Label, &'f [Value]>,
    params: IdMap<Label, &'f [Value]>,
    accesses_memory: IdMap<FunctionId, bool>,
    texels: Vec<(ParamId, &'f [Value])>,
}

impl<'f> Flow<'f> {
    fn region(&mut self, region: &'f Region) {
        for inst in &region.insts {
            self.inst(inst);
            if let Some(label) = inst.label() {
                self.results.insert(label, inst.results());
                inst.regions(|region| self.region(region));
            }
        }
        match &region.exit {
            Exit::Break(label, values) => self.pass(self.results[*label], values),
            Exit::Continue(label, values) => self.pass(self.params[*label], values),
            Exit::Return(_) | Exit::Fault(_) | Exit::Unreachable => {}
        }
    }

    fn inst(&mut self, inst: &'f Inst) {
        match inst {
            Inst::Let(_) | Inst::Block { .. } | Inst::Report(_) => {}
            Inst::Atomic { at, .. } => self.deciding.extend(at.index),
            // A driver cannot repeat these, but may see through one whose operand is uniform.
            Inst::Sync { results, args, .. } => self.pass(results, args),
            // The check of its coordinates pins them, and a sampler is safe wherever it looks.
            Inst::Image { image, results, args, .. } => {
                self.texels.push((*image, results));
                for &result in results {
                    self.inputs.insert(result, args.clone());
                }
            }
            Inst::Load { results, from, .. } => {
                if let Some(root) = self.address(from) {
                    self.loaded_from.insert(results[0], root);
                }
            }
            Inst::Store { values, to, .. } => {
                if let Some(root) = self.address(to) {
                    self.stored.entry(root).or_default().extend(values);
                }
            }
            Inst::Check { condition, .. } | Inst::If { condition, .. } => {
                self.deciding.push(*condition)
            }
            Inst::Call { function, args, .. } if self.accesses_memory[*function] => {
                self.deciding.extend(args)
            }
            Inst::Call { results, args, .. } => {
                for &result in results {
                    self.inputs.insert(result, args.clone());
                }
            }
            Inst::Loop { label, params, init, .. } => {
                self.params.insert(*label, params);
                self.pass(params, init);
            }
        }
    }

    /// Notes an address's index, and gives its root if values are followed through that.
    fn address(&mut self, address: &Address) -> Option<Root> {
        self.deciding.extend(address.index);
        match super::root_of(address) {
            root @ Root::Slot(_) => Some(root),
            root @ Root::Shared(_) if self.enters_groups => Some(root),
            _ => None,
        }
    }

    fn pass(&mut self, receivers: &[Value], values: &[Value]) {
        for (&receiver, &value) in receivers.iter().zip(values) {
            self.inputs.entry(receiver).get_or_insert_default().push(value);
        }
    }
}
