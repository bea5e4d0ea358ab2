//! Checks one function's scopes, control flow, accesses and faults.

use super::{Outcome, require};
use crate::{
    Address, Base, Def, Exit, Fault, Function, FunctionId, Id, Inst, Label, MAX_NESTING, Module,
    ParamId, Piece, Region, Root, SourceId, Stage, Type, Value, ValueData,
};

/// How far a walk in program order has come with a value.
#[derive(Clone, Copy)]
enum Life {
    Ahead,
    InScope,
    Over,
}

/// How far it has come with a label.
#[derive(Clone, Copy)]
enum Target<'m> {
    Ahead,
    Open { results: &'m [Value], params: Option<&'m [Value]> },
    Closed,
}

pub(super) struct Checker<'m> {
    pub module: &'m Module,
    pub function: &'m Function,
    /// `None` for the entry.
    id: Option<FunctionId>,
    lives: Vec<Life>,
    /// The values in scope, innermost last.
    scope: Vec<Value>,
    targets: Vec<Target<'m>>,
    /// The instructions and exits begun so far.
    steps: usize,
}

impl<'m> Checker<'m> {
    pub fn entry(module: &'m Module) -> Self {
        Self::new(module, &module.entry, None)
    }

    pub fn callee(module: &'m Module, id: FunctionId) -> Self {
        Self::new(module, &module.functions[id], Some(id))
    }

    fn new(module: &'m Module, function: &'m Function, id: Option<FunctionId>) -> Self {
        let lives = vec![Life::Ahead; function.values.len()];
        let targets = vec![Target::Ahead; function.label_count()];
        Checker { module, function, id, lives, scope: Vec::new(), targets, steps: 0 }
    }

    /// The position of the instruction or exit at which checking stopped.
    pub fn step(&self) -> Option<usize> {
        self.steps.checked_sub(1)
    }

    pub fn check(&mut self) -> Outcome {
        let Function { params, results, slots, body, .. } = self.function;
        let is_bare = params.is_empty() && results.is_empty();
        require!(self.id.is_some() || is_bare, "the entry has parameters or results");
        self.check_bound(params)?;
        let has_pointer = params.iter().any(|&param| self.function.ty(param) == Type::Ptr);
        require!(!has_pointer && !results.contains(&Type::Ptr), "a pointer crosses a call");
        for slot in slots.values() {
            require!(slot.align.is_power_of_two(), "a slot has alignment {}", slot.align);
        }
        self.region(body, params, 0)
    }

    pub fn is_scheduled(&self) -> bool {
        matches!(self.module.stage, Stage::Scheduled(_))
    }

    pub fn require_entry(&self) -> Outcome {
        require!(self.id.is_none(), "only the entry may do this");
        Ok(())
    }

    fn data(&self, value: Value) -> Outcome<ValueData> {
        let Some(&data) = self.function.values.get(value) else {
            return Err("a value belongs to another function".into());
        };
        let is_lowered = matches!(self.module.stage, Stage::Lowered);
        require!(is_lowered || !matches!(data.ty, Type::Ptr), "a pointer is left after rooting");
        Ok(data)
    }

    /// The type of a value that is used here.
    pub fn operand(&self, value: Value) -> Outcome<Type> {
        let ValueData { ty, def } = self.data(value)?;
        match (def, self.lives[value.index()]) {
            (Def::Const(bits), _) => require!(bits <= ty.mask(), "a constant exceeds its type"),
            (Def::Undef, _) | (_, Life::InScope) => {}
            (_, Life::Ahead) => return Err("an operand is not defined yet".into()),
            (_, Life::Over) => return Err("an operand is used outside its region".into()),
        }
        Ok(ty)
    }

    pub fn expect(&self, value: Value, wanted: Type) -> Outcome {
        let found = self.operand(value)?;
        require!(found == wanted, "expected {}, found {}", wanted.name(), found.name());
        Ok(())
    }

    /// Checks values that are handed to `receivers`, which belong to `owner`.
    fn pass(&self, values: &[Value], owner: &Function, receivers: &[Value]) -> Outcome {
        same_count(values.len(), receivers.len())?;
        for (&value, &receiver) in values.iter().zip(receivers) {
            self.expect(value, owner.ty(receiver))?;
        }
        Ok(())
    }

    fn check_bound(&self, values: &[Value]) -> Outcome {
        for &value in values {
            let is_bound = matches!(self.data(value)?.def, Def::Bound);
            require!(is_bound, "a result or parameter has a definition of its own");
        }
        Ok(())
    }

    /// Claims values for the instruction at hand. They are not usable until they enter the scope.
    fn define(&mut self, values: &[Value]) -> Outcome {
        for &value in values {
            let life = std::mem::replace(&mut self.lives[value.index()], Life::Over);
            require!(matches!(life, Life::Ahead), "a value is defined twice");
        }
        Ok(())
    }

    fn enter_scope(&mut self, values: &[Value]) {
        for &value in values {
            self.lives[value.index()] = Life::InScope;
            self.scope.push(value);
        }
    }

    fn region(&mut self, region: &'m Region, params: &[Value], depth: usize) -> Outcome {
        let outer = self.scope.len();
        self.define(params)?;
        self.enter_scope(params);
        for inst in &region.insts {
            self.steps += 1;
            self.inst(inst, depth)?;
            match inst {
                Inst::Block { body, .. } => self.region(body, &[], depth + 1)?,
                Inst::Loop { body, params, .. } => self.region(body, params, depth + 1)?,
                Inst::If { then, otherwise, .. } => {
                    self.region(then, &[], depth + 1)?;
                    self.region(otherwise, &[], depth + 1)?;
                }
                _ => {}
            }
            if let Some(label) = inst.label() {
                self.targets[label.index()] = Target::Closed;
            }
            self.enter_scope(inst.results());
        }
        self.steps += 1;
        self.exit(&region.exit)?;
        for value in self.scope.drain(outer..) {
            self.lives[value.index()] = Life::Over;
        }
        Ok(())
    }

    /// Checks all of an instruction but its regions.
    fn inst(&mut self, inst: &'m Inst, depth: usize) -> Outcome {
        if !matches!(inst, Inst::Let(_)) {
            self.check_bound(inst.results())?;
        }
        match inst {
            Inst::Let(value) => match self.data(*value)? {
                ValueData { ty, def: Def::Op(op) } => self.op(op, ty)?,
                _ => return Err("the value is not an operation's".into()),
            },
            Inst::Load { results, from, source } => self.access(from, results, *source)?,
            Inst::Store { values, to, source } => {
                values.iter().try_for_each(|&value| self.operand(value).map(drop))?;
                self.access(to, values, *source)?;
                require!(self.may_be_writable(to.base), "the root is read-only");
            }
            Inst::Atomic { op, ordering, results, at, args, source } => {
                self.atomic(*op, *ordering, at, [args, results], *source)?
            }
            Inst::Sync { op, results, args, source } => self.sync(*op, [args, results], *source)?,
            Inst::Image { op, image, results, args, source } => {
                self.image(*op, *image, [args, results], *source)?
            }
            Inst::Report(fault) => {
                let is_for_gpu = self.is_scheduled() || self.module.target.is_some();
                require!(is_for_gpu, "only a GPU goes on after a fault");
                self.fault(fault)?;
            }
            Inst::Check { condition, fault } => {
                self.expect(*condition, Type::Bool)?;
                self.fault(fault)?;
            }
            Inst::Call { results, function, args } => self.call(results, *function, args)?,
            Inst::Block { label, results, .. } => self.open(*label, results, None, depth)?,
            Inst::If { label, results, condition, .. } => {
                self.expect(*condition, Type::Bool)?;
                self.open(*label, results, None, depth)?;
            }
            Inst::Loop { label, results, params, init, .. } => {
                self.check_bound(params)?;
                self.pass(init, self.function, params)?;
                self.open(*label, results, Some(params), depth)?;
            }
        }
        self.define(inst.results())
    }

    fn open(
        &mut self,
        label: Label,
        results: &'m [Value],
        params: Option<&'m [Value]>,
        depth: usize,
    ) -> Outcome {
        require!(depth < MAX_NESTING, "control flow nests more than {MAX_NESTING} deep");
        match self.targets.get_mut(label.index()) {
            Some(target @ Target::Ahead) => *target = Target::Open { results, params },
            Some(_) => return Err("the label names two constructs".into()),
            None => return Err("the label belongs to another function".into()),
        }
        Ok(())
    }

    fn exit(&self, exit: &Exit) -> Outcome {
        match exit {
            Exit::Break(label, values) => match self.targets.get(label.index()) {
                Some(Target::Open { results, .. }) => self.pass(values, self.function, results),
                _ => Err("the label is not an enclosing construct's".into()),
            },
            Exit::Continue(label, values) => match self.targets.get(label.index()) {
                Some(Target::Open { params: Some(params), .. }) => {
                    self.pass(values, self.function, params)
                }
                _ => Err("the label is not an enclosing loop's".into()),
            },
            Exit::Return(values) => {
                let types = &self.function.results;
                same_count(values.len(), types.len())?;
                values.iter().zip(types).try_for_each(|(&value, &ty)| self.expect(value, ty))
            }
            Exit::Fault(fault) => self.fault(fault),
            Exit::Unreachable => Ok(()),
        }
    }

    fn call(&self, results: &[Value], id: FunctionId, args: &[Value]) -> Outcome {
        let earlier = self.id.map_or(self.module.functions.len(), Id::index);
        require!(id.index() < earlier, "the callee is not an earlier function");
        let callee = &self.module.functions[id];
        self.pass(args, callee, &callee.params)?;
        let types = results.iter().map(|&result| self.function.ty(result));
        require!(types.eq(callee.results.iter().copied()), "the callee has other results");
        Ok(())
    }

    fn fault(&self, fault: &Fault) -> Outcome {
        self.require_entry()?;
        let Some(site) = self.module.sites.get(fault.site) else {
            return Err("the site does not exist".into());
        };
        let holes = site.message.iter().flat_map(Piece::types);
        same_count(fault.values.len(), holes.clone().count())?;
        fault.values.iter().zip(holes).try_for_each(|(&value, ty)| self.expect(value, ty))?;
        let names_thread = fault.thread.is_some();
        require!(names_thread == self.is_scheduled(), "a fault names its thread once scheduled");
        fault.thread.iter().flatten().try_for_each(|&axis| self.expect(axis, Type::I64))
    }

    pub fn slice(&self, id: ParamId) -> Outcome {
        self.require_entry()?;
        let kind = self.module.signature.params().get(id.index()).map(|param| param.kind);
        let is_slice =
            kind.is_some_and(|kind| kind.is_slice() || (kind.is_image() && !self.is_scheduled()));
        require!(is_slice, "the parameter is not a slice");
        Ok(())
    }

    pub fn root(&self, root: Root) -> Outcome {
        let exists = match root {
            Root::Buffer(param) => return self.slice(param),
            Root::Slot(slot) => self.function.slots.get(slot).is_some(),
            Root::Table(table) => self.module.tables.get(table).is_some(),
            Root::Shared(id) => {
                self.require_entry().map(|()| self.module.shared.get(id).is_some())?
            }
        };
        require!(exists, "the root does not exist");
        Ok(())
    }

    fn may_be_writable(&self, base: Base) -> bool {
        match base {
            Base::Root(Root::Buffer(id)) => self.module.signature.param(id).kind.is_writable(),
            Base::Root(Root::Table(_)) => false,
            Base::Root(Root::Slot(_) | Root::Shared(_)) | Base::Pointer(_) => true,
        }
    }

    /// Bounds are not checked: an access that is out of them may stand behind a check that fails.
    pub fn access(&self, address: &Address, values: &[Value], source: SourceId) -> Outcome {
        require!(self.module.sources.get(source).is_some(), "the source does not exist");
        require!(!values.is_empty(), "the access has no values");
        let ty = self.function.ty(values[0]);
        if let Some(index) = address.index {
            let index = self.operand(index)?;
            require!(matches!(index, Type::I32 | Type::I64), "the index is {}", index.name());
        }
        match address.base {
            Base::Pointer(pointer) => self.expect(pointer, Type::Ptr)?,
            Base::Root(root) => {
                self.root(root)?;
                let is_own = match root {
                    Root::Buffer(param) => self.module.signature.pointee(param).is_some(),
                    _ => matches!(root, Root::Slot(_) | Root::Table(_)),
                };
                require!(ty != Type::Ptr || is_own, "only a slot or a table can hold a pointer");
                let index_decides =
                    address.index.is_some() && !address.scale.is_multiple_of(ty.size());
                let is_aligned = address.offset.is_multiple_of(ty.size());
                require!(index_decides || is_aligned, "the access is misaligned");
            }
        }
        if values.len() > 1 {
            let is_buffer = matches!(address.base, Base::Root(Root::Buffer(_) | Root::Shared(_)));
            require!(
                self.is_scheduled() && is_buffer,
                "wide accesses are to buffers or group memory, once scheduled"
            );
            let is_uniform = values.iter().all(|&value| self.function.ty(value) == ty);
            let fits = matches!((values.len(), ty.size()), (2, 4 | 8) | (4, 4));
            require!(is_uniform && fits, "a wide access is 2 or 4 like words, 16 bytes at most");
        }
        Ok(())
    }
}

fn same_count(found: usize, wanted: usize) -> Outcome {
    require!(found == wanted, "expected {wanted} values, found {found}");
    Ok(())
}
