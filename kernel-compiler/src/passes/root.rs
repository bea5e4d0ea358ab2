//! Replaces each pointer by an integer, and makes each access name its root.
//!
//! A points-to analysis finds the roots that each pointer may lead to. If there is one, the integer
//! is the byte offset into it. If there are several, or the pointer is in memory, the root's tag is
//! added in the top bits, and an access branches on those.

use std::collections::BTreeSet;

use kernel_ir::{
    Address, AtomicOp, Base, BinaryOp, Builder, CompareOp, Def, Exit, Function, Id, IdMap, Inst,
    Label, Module, Op, ParamKind, Region, Root, Signature, SlotId, Type, Value,
};

use super::rewrite::{Renaming, guard, results_mut};

/// Where a tag starts. An offset that is accessed is below this.
const TAG_SHIFT: u64 = 48;

type Roots = BTreeSet<Root>;

/// Gives whether there was any pointer.
pub(super) fn run(module: &Module, f: &mut Function) -> bool {
    let mut analysis = Analysis::default();
    loop {
        analysis.grew = false;
        analysis.region(&module.signature, f, &f.body);
        if !analysis.grew {
            break;
        }
    }
    let mut body = std::mem::take(&mut f.body);
    let (integers, copies, tags) = Default::default();
    let mut rooter = Rooter {
        module,
        b: Builder::new(f),
        analysis: &analysis,
        integers,
        copies,
        tags,
        changed: false,
    };
    rooter.region(&mut body);
    let changed = rooter.changed;
    f.body = body;
    changed
}

/// The root that all the pointers in another lead into, as offsets.
fn pointee(signature: &Signature, holder: Root) -> Option<Root> {
    match holder {
        Root::Table(_) => Some(holder),
        Root::Buffer(param) => signature.pointee(param).map(Root::Buffer),
        Root::Slot(_) | Root::Shared(_) => None,
    }
}

#[derive(Default)]
struct Analysis {
    values: IdMap<Value, Roots>,
    /// Where the pointers that are stored anywhere in a slot may lead.
    contents: IdMap<SlotId, Roots>,
    results: IdMap<Label, Vec<Value>>,
    params: IdMap<Label, Vec<Value>>,
    grew: bool,
}

impl Analysis {
    fn of(&self, pointer: Value) -> Roots {
        self.values.get(pointer).cloned().unwrap_or_default()
    }

    fn of_base(&self, base: Base) -> Roots {
        match base {
            Base::Root(root) => Roots::from([root]),
            Base::Pointer(pointer) => self.of(pointer),
        }
    }

    fn slots(&self, base: Base) -> impl Iterator<Item = SlotId> + use<> {
        self.of_base(base).into_iter().filter_map(|root| match root {
            Root::Slot(slot) => Some(slot),
            _ => None,
        })
    }

    fn add(&mut self, pointer: Value, roots: Roots) {
        let known = self.values.entry(pointer).get_or_insert_default();
        roots.into_iter().for_each(|root| self.grew |= known.insert(root));
    }

    fn flow(&mut self, f: &Function, from: &[Value], to: &[Value]) {
        for (&from, &to) in from.iter().zip(to) {
            if f.ty(from) == Type::Ptr {
                self.add(to, self.of(from));
            }
        }
    }

    fn region(&mut self, signature: &Signature, f: &Function, region: &Region) {
        for inst in region.insts.as_slice() {
            match inst {
                Inst::Let(value) => match f.def(*value) {
                    Def::Op(Op::AddressOf(root)) => self.add(*value, Roots::from([root])),
                    Def::Op(Op::Offset(pointer, _)) => self.flow(f, &[pointer], &[*value]),
                    Def::Op(Op::Select(_, a, b)) => self.flow(f, &[a, b], &[*value; 2]),
                    _ => {}
                },
                Inst::Load { results, from, .. } if f.ty(results[0]) == Type::Ptr => {
                    for root in self.of_base(from.base) {
                        let targets = match root {
                            Root::Slot(slot) => {
                                self.contents.get(slot).cloned().unwrap_or_default()
                            }
                            _ => Roots::from_iter(pointee(signature, root)),
                        };
                        self.add(results[0], targets);
                    }
                }
                Inst::Store { values, to, .. } if f.ty(values[0]) == Type::Ptr => {
                    for slot in self.slots(to.base) {
                        let roots = self.of(values[0]);
                        let known = self.contents.entry(slot).get_or_insert_default();
                        roots.into_iter().for_each(|root| self.grew |= known.insert(root));
                    }
                }
                Inst::Loop { label, params, init, .. } => {
                    self.flow(f, init, params);
                    self.params.insert(*label, params.clone());
                }
                _ => {}
            }
            if let Some(label) = inst.label() {
                self.results.insert(label, inst.results().to_vec());
                inst.regions(|inner| self.region(signature, f, inner));
            }
        }
        match &region.exit {
            Exit::Break(label, values) => self.flow(f, values, &self.results[*label].clone()),
            Exit::Continue(label, values) => self.flow(f, values, &self.params[*label].clone()),
            _ => {}
        }
    }
}

struct Rooter<'a> {
    module: &'a Module,
    b: Builder<'a>,
    analysis: &'a Analysis,
    /// The integer that stands for each pointer.
    integers: Renaming,
    copies: Renaming,
    tags: Vec<Root>,
    changed: bool,
}

impl Rooter<'_> {
    fn is_pointer(&self, value: Value) -> bool {
        self.b.function.ty(value) == Type::Ptr
    }

    fn tag(&mut self, root: Root) -> u64 {
        let at = self.tags.iter().position(|&other| other == root).unwrap_or_else(|| {
            self.tags.push(root);
            self.tags.len() - 1
        });
        (at as u64) << TAG_SHIFT
    }

    /// The tag that a pointer's integer leaves out.
    fn implied_tag(&mut self, pointer: Value) -> u64 {
        match self.analysis.values.get(pointer) {
            Some(roots) if roots.len() == 1 => roots.first().map_or(0, |&root| self.tag(root)),
            _ => 0,
        }
    }

    /// The tag that a pointer lacks while a root holds it.
    fn missing_tag(&mut self, holder: Root) -> u64 {
        pointee(&self.module.signature, holder).map_or(0, |root| self.tag(root))
    }

    /// A pointer's integer, for a place that leaves out the tag `implied`.
    fn integer(&mut self, pointer: Value, implied: u64) -> Value {
        self.changed = true;
        if self.b.function.def(pointer) == Def::Undef {
            return self.b.function.undef(Type::I64);
        }
        match self.implied_tag(pointer).wrapping_sub(implied) {
            0 => self.integers.get(pointer),
            tag => self.b.binary_with(BinaryOp::Add, self.integers.get(pointer), tag),
        }
    }

    /// Converts the pointers among `values` for the results or parameters that they become.
    fn pass(&mut self, values: &mut [Value], bound: &[Value]) {
        for (value, &bound) in values.iter_mut().zip(bound) {
            if self.is_pointer(bound) {
                let implied = self.implied_tag(bound);
                *value = self.integer(*value, implied);
            }
        }
    }

    fn rebind(&mut self, values: &mut [Value]) {
        for value in values {
            if self.is_pointer(*value) {
                let pointer = std::mem::replace(value, self.b.function.bound(Type::I64));
                self.integers.set(pointer, *value);
            }
        }
    }

    fn region(&mut self, region: &mut Region) {
        let outer = std::mem::take(&mut self.b.insts);
        for inst in std::mem::take(&mut region.insts) {
            self.inst(inst);
        }
        match &mut region.exit {
            Exit::Break(label, values) => self.pass(values, &self.analysis.results[*label]),
            Exit::Continue(label, values) => self.pass(values, &self.analysis.params[*label]),
            _ => {}
        }
        region.insts = std::mem::replace(&mut self.b.insts, outer);
    }

    fn inst(&mut self, mut inst: Inst) {
        match &mut inst {
            &mut Inst::Let(pointer) if self.is_pointer(pointer) => {
                let implied = self.implied_tag(pointer);
                let integer = match self.b.function.def(pointer) {
                    Def::Op(Op::Offset(base, bytes)) => {
                        let base = self.integer(base, implied);
                        self.b.binary(BinaryOp::Add, base, bytes)
                    }
                    Def::Op(Op::Select(condition, a, b)) => {
                        let [a, b] = [a, b].map(|arm| self.integer(arm, implied));
                        self.b.select(condition, a, b)
                    }
                    _ => self.b.constant(Type::I64, 0),
                };
                self.changed = true;
                return self.integers.set(pointer, integer);
            }
            Inst::Load { results, from, .. } => {
                let (loaded, from) = (results[0], *from);
                self.rebind(results);
                let is_pointer = self.is_pointer(loaded);
                self.access(inst, from, is_pointer);
                if is_pointer {
                    let mut tag = self.implied_tag(loaded);
                    if let Base::Root(root) = from.base {
                        tag = tag.wrapping_sub(self.missing_tag(root));
                    }
                    let integer = self.b.binary_with(BinaryOp::Sub, self.integers.get(loaded), tag);
                    self.integers.set(loaded, integer);
                    self.changed = true;
                }
                return;
            }
            Inst::Store { values, to, .. } => {
                if self.is_pointer(values[0]) {
                    values[0] = self.integer(values[0], 0);
                }
                let to = *to;
                return self.access(inst, to, false);
            }
            Inst::Atomic { op: AtomicOp::Locate, results, at, .. } => {
                return self.locate(std::mem::take(results), *at);
            }
            &mut Inst::Atomic { at, .. } => return self.access(inst, at, false),
            Inst::Loop { params, init, .. } => {
                self.pass(init, params);
                self.rebind(params);
            }
            _ => {}
        }
        inst.regions_mut(|inner| self.region(inner));
        if let Some(results) = results_mut(&mut inst) {
            self.rebind(results);
        }
        self.b.insts.push(inst);
    }

    /// Appends the answers to an [`AtomicOp::Locate`].
    fn locate(&mut self, results: Vec<Value>, at: Address) {
        self.changed = true;
        let roots = self.analysis.of_base(at.base);
        let zero = self.b.constant(Type::I32, 0);
        let (piece, start) = match roots.first().filter(|_| roots.len() == 1) {
            Some(Root::Shared(id)) => (id.index() as u64 + 1, None),
            Some(&Root::Buffer(id))
                if let param = self.module.signature.param(id)
                    && param.kind == ParamKind::Slice =>
            {
                (0, Some(self.b.op(Type::I64, Op::Argument(param.offset))))
            }
            _ => (0, None),
        };
        let pointer =
            if let Base::Pointer(it) = at.base { Some(self.integers.get(it)) } else { None };
        let mut low = zero;
        if piece != 0 || start.is_some() {
            low = self.b.constant(Type::I32, at.offset.into());
            for (term, scale) in [(start, 1), (pointer, 1), (at.index, at.scale)] {
                let Some(term) = term else { continue };
                let term = self.b.resize(term, Type::I32, false);
                let bytes = self.b.binary_with(BinaryOp::Mul, term, scale.into());
                low = self.b.binary(BinaryOp::Add, low, bytes);
            }
        }
        let is_read_only = self.b.constant(Type::Bool, start.is_some().into());
        let answers = vec![self.b.constant(Type::I32, piece), is_read_only, low];
        let label = self.b.function.label();
        self.b.insts.push(Inst::Block {
            label,
            results,
            body: Region::exit(Exit::Break(label, answers)),
        });
    }

    /// Whether this load or store can run on a root. The analysis lists some that it cannot.
    fn can_access(&self, access: &Inst, root: Root) -> bool {
        let (value, writes) = match access {
            Inst::Store { values, .. } => (values[0], true),
            Inst::Atomic { op: AtomicOp::Address, .. } => return true,
            Inst::Atomic { .. } => {
                return match root {
                    Root::Buffer(id) => self.module.signature.param(id).kind == ParamKind::Atomic,
                    root => matches!(root, Root::Shared(_)),
                };
            }
            _ => (access.results()[0], false),
        };
        let size = self.b.function.ty(value).size();
        match root {
            Root::Slot(slot) => size <= self.b.function.slots[slot].size,
            Root::Shared(shared) => size <= self.module.shared[shared].size,
            Root::Table(table) => !writes && size as usize <= self.module.tables[table].bytes.len(),
            Root::Buffer(param) => !writes || self.module.signature.param(param).kind.is_writable(),
        }
    }

    /// Appends a load or store, once for each root that its address may be in.
    fn access(&mut self, access: Inst, address: Address, loads_pointer: bool) {
        let Base::Pointer(pointer) = address.base else { return self.b.insts.push(access) };
        let implied = self.implied_tag(pointer);
        let mut at = self.integer(pointer, implied);
        if let Some(index) = address.index {
            let index = self.b.resize(index, Type::I64, false);
            let bytes = self.b.binary_with(BinaryOp::Mul, index, address.scale.into());
            at = self.b.binary(BinaryOp::Add, at, bytes);
        }
        let mut roots = self.analysis.of(pointer);
        roots.retain(|&root| self.can_access(&access, root));

        let is_choice = roots.len() > 1;

        let label = self.b.function.label();
        let outer = std::mem::take(&mut self.b.insts);
        let mut exit = Exit::Unreachable;
        while let Some(root) = roots.pop_first() {
            let tag = self.tag(root) - implied;
            let missing = if loads_pointer { self.missing_tag(root) } else { 0 };
            self.copies.clear();
            let case = self.b.region(|b| {
                let (mut index, mut offset) =
                    (b.binary_with(BinaryOp::Sub, at, tag), address.offset);
                // lavapipe may load in an arm that no thread takes, and crashes if a tag is in the address.
                let is_remote = matches!(root, Root::Buffer(_) | Root::Table(_));
                if is_choice && is_remote && matches!(access, Inst::Load { .. }) {
                    let byte = b.binary_with(BinaryOp::Add, at, std::mem::take(&mut offset).into());
                    index = b.binary_with(BinaryOp::And, byte, (1 << TAG_SHIFT) - 1);
                }
                let mut copy = self.copies.copy(b.function, &access);
                if let Inst::Load { from: at, .. }
                | Inst::Store { to: at, .. }
                | Inst::Atomic { at, .. } = &mut copy
                {
                    *at = Address { base: Base::Root(root), index: Some(index), scale: 1, offset };
                }
                let mut results = copy.results().to_vec();
                b.insts.push(copy);
                if missing != 0 {
                    results[0] = b.binary_with(BinaryOp::Add, results[0], missing);
                }
                Exit::Break(label, results)
            });
            if roots.is_empty() {
                self.b.insts.extend(case.insts);
                exit = case.exit;
            } else {
                let byte = self.b.binary_with(BinaryOp::Add, at, address.offset.into());
                let actual = self.b.binary_with(BinaryOp::UShr, byte, TAG_SHIFT);
                let differs = self.b.compare_with(CompareOp::Ne, actual, tag >> TAG_SHIFT);
                let next = self.b.function.label();
                self.b.insts.push(guard(next, differs, true, case));
            }
        }
        let body = Region { insts: std::mem::replace(&mut self.b.insts, outer), exit };
        self.b.insts.push(Inst::Block { label, results: access.results().to_vec(), body });
    }
}
