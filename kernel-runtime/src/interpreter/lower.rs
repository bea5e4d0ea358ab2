//! Flattens a module's functions into [`Code`].

use kernel_ir::{
    Address, Arena, Base, BinaryOp, Def, Exit, Fault, Function, FunctionId, Id, IdMap, Inst, Label,
    Module, Op, Query, Region, Root, Scope, SlotId, SourceId, SyncOp, Type, Value, abi,
};

use super::allocate::allocate;
use super::code::{Block, BlockId, Code, End, Setup, Step, Target};
use super::compute::Compute;
use super::lanewise::{Atomic, OFFSET_BITS};
use super::memory::{Access, Place};
use super::registers::{FileSizes, Register, Width};

/// How many iterations a loop is guessed to make.
const LOOP_WEIGHT: u64 = 64;

pub fn lower(module: &Module) -> Code {
    let mut targets = Arena::default();
    let mut code = Code {
        module: module.clone(),
        places: Vec::new(),
        synchronises: false,
        files: FileSizes::default(),
        setup: Vec::new(),
        positions: Vec::new(),
        frame_size: 0,
        blocks: Arena::default(),
        entry: targets.push(None),
        targets,
        cost: 0,
    };
    let mut callees = Arena::default();
    for function in module.functions.values() {
        let callee = Lowering::new(&mut code, &callees, function).finish();
        callees.push(callee);
    }
    let entry = Lowering::new(&mut code, &callees, &module.entry).finish();
    Code { entry: entry.start, cost: entry.cost, ..code }
}

/// A function as its callers see it.
struct Callee {
    start: Target,
    params: Vec<Register>,
    results: Vec<Register>,
    cost: u64,
}

/// Where an exit goes, and the registers that take its values.
#[derive(Clone)]
struct Destination {
    target: Target,
    registers: Vec<Register>,
}

struct Lowering<'a> {
    code: &'a mut Code,
    callees: &'a Arena<FunctionId, Callee>,
    function: &'a Function,
    registers: IdMap<Value, Register>,
    results: Vec<Register>,
    /// Each used slot's offset in a lane's frame.
    slots: IdMap<SlotId, usize>,
    breaks: IdMap<Label, Destination>,
    continues: IdMap<Label, Destination>,
    /// The open block's steps so far.
    steps: Vec<Step>,
    /// The scope of the collective that the open block starts with.
    gathers: Option<Scope>,
    /// The atomics so far.
    atomics: usize,
    cost: u64,
    /// How often the open block is guessed to run.
    weight: u64,
}

impl<'a> Lowering<'a> {
    fn new(
        code: &'a mut Code,
        callees: &'a Arena<FunctionId, Callee>,
        function: &'a Function,
    ) -> Self {
        Lowering {
            registers: allocate(function, &mut code.files),
            results: function.results.iter().map(|&ty| code.files.varying(Width::of(ty))).collect(),
            code,
            callees,
            function,
            slots: IdMap::default(),
            breaks: IdMap::default(),
            continues: IdMap::default(),
            steps: Vec::new(),
            gathers: None,
            atomics: 0,
            cost: 0,
            weight: 1,
        }
    }

    fn finish(mut self) -> Callee {
        for (value, data) in self.function.values.iter() {
            if let (Def::Const(bits), Some(&to)) = (data.def, self.registers.get(value)) {
                self.code.setup.push(Setup::Constant { to, bits });
            }
        }
        let start = self.target();
        self.open(start);
        self.region(&self.function.body);
        let params = self.registers_of(&self.function.params);
        Callee { start, params, results: self.results, cost: self.cost }
    }

    fn registers_of(&self, values: &[Value]) -> Vec<Register> {
        values.iter().map(|&value| self.registers[value]).collect()
    }

    fn target(&mut self) -> Target {
        self.code.targets.push(None)
    }

    fn destination(&mut self, receivers: &[Value]) -> Destination {
        Destination { target: self.target(), registers: self.registers_of(receivers) }
    }

    /// Starts a block. The one before must be closed.
    fn open(&mut self, target: Target) {
        self.code.targets[target] = Some(BlockId::new(self.code.blocks.len()));
    }

    fn close(&mut self, end: End) {
        self.charge(self.steps.len() as u64 + 1);
        self.code.blocks.push(Block {
            gathers: self.gathers.take(),
            steps: std::mem::take(&mut self.steps),
            end,
        });
    }

    fn charge(&mut self, steps: u64) {
        self.cost = self.cost.saturating_add(steps.saturating_mul(self.weight));
    }

    /// Fills the open block with a region, and closes it.
    fn region(&mut self, region: &Region) {
        for inst in &region.insts {
            match inst.label() {
                Some(label) => self.construct(label, inst),
                None => self.inst(inst),
            }
        }
        self.exit(&region.exit);
    }

    fn construct(&mut self, label: Label, inst: &Inst) {
        let after = self.destination(inst.results());
        self.breaks.insert(label, after);
        match inst {
            Inst::If { condition, then, otherwise, .. } => {
                let arms = [self.target(), self.target()];
                let condition = self.registers[*condition];
                self.close(End::Branch { condition, then: arms[0], otherwise: arms[1] });
                self.open(arms[0]);
                self.region(then);
                self.open(arms[1]);
                self.region(otherwise);
            }
            Inst::Loop { params, init, body, .. } => {
                let (head, outer_weight) = (self.enter_loop(label, params, init), self.weight);
                self.weight = outer_weight.saturating_mul(LOOP_WEIGHT);
                let atomics_before = self.atomics;
                self.region(body);
                // Lanes gather here, behind the body, before they go round together.
                self.open(self.continues[label].target);
                self.close(if self.atomics > atomics_before {
                    End::Spin(head)
                } else {
                    End::Jump(head)
                });
                self.weight = outer_weight;
            }
            _ => inst.regions(|body| self.region(body)),
        }
        self.open(self.breaks[label].target);
    }

    /// Opens a loop's first block, and returns it.
    fn enter_loop(&mut self, label: Label, params: &[Value], init: &[Value]) -> Target {
        let (head, latch) = (self.destination(params), self.destination(params));
        self.continues.insert(label, latch);
        self.jump(&head, init);
        self.open(head.target);
        head.target
    }

    fn inst(&mut self, inst: &Inst) {
        match inst {
            Inst::Let(value) => self.computed(*value),
            Inst::Load { results, from, source } => {
                let access = self.access(from, results[0], *source);
                self.steps.push(Step::Load(access));
            }
            Inst::Store { values, to, source } => {
                let access = self.access(to, values[0], *source);
                self.steps.push(Step::Store(access));
            }
            &Inst::Atomic { op, ordering, ref results, ref at, ref args, source } => {
                let access = self.access(at, *results.first().unwrap_or_else(|| &args[0]), source);
                self.steps.push(Step::Atomic(Atomic {
                    op,
                    ordering,
                    access,
                    args: self.registers_of(args),
                }));
                self.code.synchronises |= ordering.acquires();
                self.atomics += 1;
            }
            Inst::Sync { op, results, args, source } => {
                self.sync(*op, &self.registers_of(args), &self.registers_of(results), *source)
            }
            Inst::Image { .. } => unreachable!("images have been laid out as memory"),
            Inst::Report(_) => unreachable!("the module is not scheduled"),
            Inst::Check { condition, fault } => self.check(self.registers[*condition], fault),
            Inst::Call { results, function, args } => {
                let (callee, after) = (&self.callees[*function], self.target());
                self.copy(self.registers_of(args), &callee.params);
                self.charge(callee.cost);
                self.close(End::Call { callee: callee.start, after });
                self.open(after);
                self.copy(callee.results.clone(), &self.registers_of(results));
            }
            Inst::Block { .. } | Inst::If { .. } | Inst::Loop { .. } => {
                unreachable!("constructs have labels")
            }
        }
    }

    fn sync(&mut self, op: SyncOp, args: &[Register], results: &[Register], source: SourceId) {
        if let Some(scope) = op.scope() {
            let collective = self.target();
            self.close(End::Jump(collective));
            self.open(collective);
            self.gathers = Some(scope);
        }
        match op {
            SyncOp::Barrier => {
                let after = self.target();
                self.close(End::Barrier { after, source });
                self.open(after);
            }
            SyncOp::Shuffle => {
                self.steps.push(Step::Shuffle { value: args[0], lane: args[1], to: results[0] })
            }
            SyncOp::Ballot => self.steps.push(Step::Ballot { condition: args[0], to: results[0] }),
            SyncOp::Match => self.steps.push(Step::Match { value: args[0], to: results[0] }),
            SyncOp::SubgroupBarrier => {
                self.steps.push(Step::SubgroupBarrier);
                self.code.synchronises = true;
            }
            SyncOp::Uniform(_) => self.copy(args.to_vec(), results),
            SyncOp::Fence(ordering) => {
                self.steps.push(Step::Fence(ordering));
                self.code.synchronises |= ordering.acquires();
            }
            SyncOp::Copy(step) => self.steps.push(Step::Tell(step, args[0])),
            SyncOp::Vote | SyncOp::Ptx(_) | SyncOp::Matrix(..) => {
                unreachable!("the module is portable and not scheduled")
            }
        }
    }

    fn computed(&mut self, value: Value) {
        let Def::Op(op) = self.function.def(value) else { unreachable!("the module is verified") };
        let (to, ty) = (self.registers[value], self.function.ty(value));
        let offset = match op {
            Op::Query(Query::GridSize, axis) => abi::GRID_SIZE + 8 * axis as u32,
            Op::Query(query, axis) => return self.code.positions.push((query, axis, to)),
            Op::Checking => return self.code.setup.push(Setup::Constant { to, bits: 1 }),
            Op::AddressOf(root) => {
                let place = self.place(root);
                if let Some(pointee) = place.pointee(self.code).filter(|&it| it != place) {
                    self.pointer_to(pointee);
                }
                let bits = self.pointer_to(place);
                return self.code.setup.push(Setup::Constant { to, bits });
            }
            Op::Len(param) => self.code.module.signature.param(param).offset + abi::SLICE_LEN,
            Op::Argument(offset) => offset,
            _ => {
                let mut operands = Vec::new();
                op.operands(|value| {
                    operands.push((self.registers[value], self.function.ty(value)))
                });
                let compute = match op {
                    Op::Offset(a, b) => Compute::new(
                        Op::Binary(BinaryOp::Add, a, b),
                        &[operands[1], operands[0]],
                        to,
                        Type::I64,
                    ),
                    _ => Compute::new(op, &operands, to, ty),
                };
                return match to.is_uniform() {
                    true => self.code.setup.push(Setup::Compute(compute)),
                    false => self.steps.push(Step::Compute(compute)),
                };
            }
        };
        self.code.setup.push(Setup::Argument { to, ty, offset });
    }

    fn place(&mut self, root: Root) -> Place {
        match root {
            Root::Buffer(param) => Place::Buffer(param),
            Root::Table(table) => Place::Table(table),
            Root::Shared(id) => Place::Shared(id),
            Root::Slot(slot) => {
                let size = self.function.slots[slot].size as usize;
                let start = *self.slots.entry(slot).get_or_insert_with(|| {
                    let start = self.code.frame_size.next_multiple_of(8);
                    self.code.frame_size = start + size;
                    start
                });
                Place::Slot { start, size }
            }
        }
    }

    /// Lists a place among those that pointers may lead into.
    fn pointer_to(&mut self, place: Place) -> u64 {
        let number = self.code.places.len() as u64;
        assert!(
            number <= u64::MAX >> OFFSET_BITS,
            "the kernel has too many references for the checker"
        );
        self.code.places.push(place);
        number << OFFSET_BITS
    }

    fn access(&mut self, address: &Address, value: Value, source: SourceId) -> Access {
        let place = match address.base {
            Base::Root(root) => self.place(root),
            Base::Pointer(pointer) => Place::Pointer(self.registers[pointer]),
        };
        if self.function.ty(value) == Type::Ptr
            && let Some(pointee) = place.pointee(self.code)
        {
            self.pointer_to(pointee);
        }
        Access {
            source,
            place,
            index: address.index.map(|index| self.registers[index]),
            scale: address.scale,
            offset: address.offset,
            value: self.registers[value],
            ty: self.function.ty(value),
        }
    }

    fn check(&mut self, condition: Register, fault: &Fault) {
        let values = self.registers_of(&fault.values);
        self.steps.push(Step::Check { condition, site: fault.site, values });
    }

    fn exit(&mut self, exit: &Exit) {
        match exit {
            Exit::Break(label, values) => self.jump(&self.breaks[*label].clone(), values),
            Exit::Continue(label, values) => self.jump(&self.continues[*label].clone(), values),
            Exit::Return(values) => {
                self.copy(self.registers_of(values), &self.results.clone());
                self.close(End::Return);
            }
            Exit::Fault(fault) => {
                let never = self.code.files.uniform(Width::Narrow);
                self.code.setup.push(Setup::Constant { to: never, bits: 0 });
                self.check(never, fault);
                self.close(End::Unreachable);
            }
            Exit::Unreachable => self.close(End::Unreachable),
        }
    }

    fn jump(&mut self, destination: &Destination, values: &[Value]) {
        self.copy(self.registers_of(values), &destination.registers);
        self.close(End::Jump(destination.target));
    }

    /// Copies all at once: a loop may hand its parameters back in another order.
    fn copy(&mut self, mut sources: Vec<Register>, destinations: &[Register]) {
        for (position, source) in sources.iter_mut().enumerate() {
            if destinations[..position].contains(source) {
                let saved = self.code.files.varying(source.width);
                self.steps.push(Step::Copy { from: std::mem::replace(source, saved), to: saved });
            }
        }
        let pairs = sources.into_iter().zip(destinations).filter(|(from, to)| from != *to);
        self.steps.extend(pairs.map(|(from, &to)| Step::Copy { from, to }));
    }
}
