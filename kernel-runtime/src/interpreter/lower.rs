//! Flattens a module's functions into the machine's blocks.

use std::sync::Arc;

use kernel_ir::{
    Address, Arena, AtomicOp, Base, BinaryOp, CastOp, Def, Exit, Fault, Function, FunctionId, Id,
    IdMap, Inst, Label, Module, Op, Ordering, Query, Region, Scope, SourceId, SyncOp, Type, Value,
    abi, eval,
};

use super::allocate::{Life, Outline, allocate};
use super::areas::{Areas, size_of_type};
use super::select::Selector;
use super::{Event, Program};
use crate::base::native::add_halves;
use crate::machine::{
    Access, Atomic, Block, BlockId, Check, Code, Edge, End, Gather, Move, Place, Position,
    Register, Seed, Size, Step, Tag, Update, pointer_to,
};

/// How many iterations a loop is guessed to make.
const LOOP_WEIGHT: u64 = 64;

pub fn lower(module: Module) -> Program {
    let (mut draft, mut callees) =
        (Draft { areas: Areas::new(&module), ..Draft::default() }, Arena::default());
    for function in module.functions.values() {
        let callee = Lowering::new(&mut draft, &module, &callees, function).finish();
        callees.push(callee);
    }
    let entry = Lowering::new(&mut draft, &module, &callees, &module.entry).finish();

    let Draft { selector, areas, mut blocks, targets, positions, outline, events, may_wait } =
        draft;
    let block_of =
        |target: BlockId| targets[target.0 as usize].expect("each target is given a block");
    for block in &mut blocks {
        let (edges, others) = block.end.parts_mut();
        edges.into_iter().map(|edge| &mut edge.to).chain(others).for_each(|id| *id = block_of(*id));
    }
    let (frame_size, Selector { virtuals, seeds, setup, .. }) = (areas.frame_size(), selector);
    let (Areas { areas, roots, tables, .. }, registers) = (areas, Vec::new());
    let mut code = Code {
        registers,
        areas,
        seeds,
        setup,
        positions,
        blocks,
        entry: block_of(entry.start.target),
    };
    allocate(&mut code, &virtuals, &outline);
    Program {
        module,
        code: Arc::new(code),
        events,
        roots,
        frame_size,
        cost: entry.cost,
        may_wait,
        tables,
        native: None,
        contests: Default::default(),
    }
}

/// The code so far. Its jumps name targets, and its registers are virtual.
#[derive(Default)]
struct Draft {
    selector: Selector,
    areas: Areas,
    blocks: Vec<Block>,
    /// The block of each target, which may not exist yet when a jump to it is written.
    targets: Vec<Option<BlockId>>,
    positions: Vec<(Register, Position)>,
    outline: Outline,
    events: Vec<Event>,
    may_wait: bool,
}

/// A function as its callers see it.
struct Callee {
    start: Destination,
    results: Vec<Register>,
    cost: u64,
}

/// Where an exit goes, and the registers that take its values.
#[derive(Clone)]
struct Destination {
    target: BlockId,
    registers: Vec<Register>,
}

/// The two ways round a loop. The latch is behind the body, where lanes gather before they go to the head together.
#[derive(Clone)]
struct Loop {
    latch: Destination,
    /// There is none if it holds an atomic.
    shortcut: Option<Destination>,
}

struct Lowering<'a> {
    draft: &'a mut Draft,
    module: &'a Module,
    callees: &'a Arena<FunctionId, Callee>,
    function: &'a Function,
    registers: IdMap<Value, Register>,
    /// How many operands are each value.
    uses: IdMap<Value, u32>,
    returns: Destination,
    breaks: IdMap<Label, Destination>,
    continues: IdMap<Label, Loop>,
    /// The scope of the collective that the open block starts with.
    gathers: Option<Gather>,
    cost: u64,
    /// How often the open block is guessed to run.
    weight: u64,
}

impl Draft {
    fn target(&mut self) -> BlockId {
        self.targets.push(None);
        BlockId(self.targets.len() as u32 - 1)
    }

    fn destination(&mut self, types: impl Iterator<Item = Type>, life: Life) -> Destination {
        let registers = types.map(|ty| self.selector.register(ty, life)).collect();
        Destination { target: self.target(), registers }
    }

    fn tag(&mut self, event: Event) -> Tag {
        self.events.push(event);
        Tag(self.events.len() as u32 - 1)
    }

    /// Moves all at once: a loop may hand its parameters back in another order.
    fn edge(&mut self, destination: &Destination, mut sources: Vec<Register>) -> Edge {
        let mut pairs = Vec::new();
        for (position, source) in sources.iter_mut().enumerate() {
            if destination.registers[..position].contains(source) {
                let saved = self
                    .selector
                    .register(self.selector.virtuals[source.0 as usize].ty, Life::Scoped);
                pairs.push((std::mem::replace(source, saved), saved));
            }
        }
        pairs.extend(
            sources
                .into_iter()
                .zip(destination.registers.iter().copied())
                .filter(|(from, to)| from != to),
        );
        let moves = pairs.into_iter().map(|(from, to)| Move { from, to, is_last: false });
        Edge { to: destination.target, moves: moves.collect() }
    }
}

impl<'a> Lowering<'a> {
    fn new(
        draft: &'a mut Draft,
        module: &'a Module,
        callees: &'a Arena<FunctionId, Callee>,
        function: &'a Function,
    ) -> Self {
        draft.areas.start_function();
        draft.outline.functions.push(draft.blocks.len());
        let (mut uses, mut copy) = (IdMap::default(), function.clone());
        let mut body = std::mem::take(&mut copy.body);
        copy.region_operands_mut(&mut body, &mut |value| *uses.entry(*value).get_or_insert(0) += 1);
        Lowering {
            returns: draft.destination(function.results.iter().copied(), Life::Pinned),
            draft,
            module,
            callees,
            function,
            registers: IdMap::default(),
            uses,
            breaks: IdMap::default(),
            continues: IdMap::default(),
            gathers: None,
            cost: 0,
            weight: 1,
        }
    }

    fn finish(mut self) -> Callee {
        let start = self.receive(&self.function.params, Life::Pinned);
        self.open(start.target);
        self.region(&self.function.body);
        self.open(self.returns.target);
        self.close(End::Return);
        Callee { start, results: self.returns.registers, cost: self.cost }
    }

    fn register(&mut self, value: Value) -> Register {
        match self.function.def(value) {
            Def::Const(bits) => self.draft.selector.constant(self.function.ty(value), bits),
            Def::Undef => self.draft.selector.constant(self.function.ty(value), 0),
            Def::Op(_) | Def::Bound => self.registers[value],
        }
    }

    fn registers_of(&mut self, values: &[Value]) -> Vec<Register> {
        values.iter().map(|&value| self.register(value)).collect()
    }

    fn define(&mut self, value: Value) -> Register {
        let register = self.draft.selector.register(self.function.ty(value), Life::Scoped);
        self.registers.insert(value, register);
        register
    }

    /// A destination whose registers are those of these values.
    fn receive(&mut self, values: &[Value], life: Life) -> Destination {
        let destination =
            self.draft.destination(values.iter().map(|&value| self.function.ty(value)), life);
        for (&value, &register) in values.iter().zip(&destination.registers) {
            self.registers.insert(value, register);
        }
        destination
    }

    fn edge(&mut self, destination: &Destination, values: &[Value]) -> Edge {
        let sources = self.registers_of(values);
        self.draft.edge(destination, sources)
    }

    /// Starts a block. The one before must be closed.
    fn open(&mut self, target: BlockId) {
        self.draft.targets[target.0 as usize] = Some(BlockId(self.draft.blocks.len() as u32));
    }

    fn push(&mut self, step: Step) {
        self.draft.selector.push(step);
    }

    fn close(&mut self, end: End) {
        let steps = self.draft.selector.take_steps();
        self.charge(steps.len() as u64 + 1);
        self.draft.blocks.push(Block { gathers: self.gathers.take(), steps, end });
    }

    /// Ends the open block with a jump, and opens its destination.
    fn go_on(&mut self, destination: &Destination, sources: Vec<Register>) {
        let edge = self.draft.edge(destination, sources);
        self.close(End::Jump(edge));
        self.open(destination.target);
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
        let after = self.receive(inst.results(), Life::Scoped);
        self.breaks.insert(label, after);
        match inst {
            Inst::If { condition, then, otherwise, .. } => {
                self.branch(*condition, [then, otherwise])
            }
            Inst::Loop { params, init, body, .. } => self.repeat(label, params, init, body),
            _ => inst.regions(|body| self.region(body)),
        }
        self.open(self.breaks[label].target);
    }

    fn branch(&mut self, condition: Value, arms: [&Region; 2]) {
        // An arm that only jumps needs no block.
        let jumps = arms.map(|arm| match &arm.exit {
            _ if !arm.insts.is_empty() => None,
            Exit::Break(label, values) if values.is_empty() => Some(self.breaks[*label].target),
            Exit::Return(values) if values.is_empty() => Some(self.returns.target),
            _ => None,
        });
        let targets @ [then, otherwise] =
            jumps.map(|jump| jump.unwrap_or_else(|| self.draft.target()));
        let flag = self.register(condition);
        self.close(End::Branch { flag, then, otherwise });
        for side in [0, 1].into_iter().filter(|&side| jumps[side].is_none()) {
            self.open(targets[side]);
            self.region(arms[side]);
        }
    }

    fn repeat(&mut self, label: Label, params: &[Value], init: &[Value], body: &Region) {
        let mut spins = false;
        body.walk(&mut |inst| {
            if let Inst::Atomic { op, .. } = inst {
                spins = true;
                self.draft.may_wait |= matches!(op, AtomicOp::Load | AtomicOp::CompareExchange);
            }
        });
        let (sources, head) = (self.registers_of(init), self.receive(params, Life::Scoped));
        let latch = self
            .draft
            .destination(params.iter().map(|&param| self.function.ty(param)), Life::Scoped);
        self.continues
            .insert(label, Loop { latch: latch.clone(), shortcut: (!spins).then(|| head.clone()) });
        self.go_on(&head, sources);

        let (first, outer_weight) = (self.draft.blocks.len(), self.weight);
        self.weight = outer_weight.saturating_mul(LOOP_WEIGHT);
        self.region(body);
        self.open(latch.target);
        self.draft.outline.loops.push(first..=self.draft.blocks.len());
        let edge = self.draft.edge(&head, latch.registers);
        self.close(if spins { End::Spin(edge) } else { End::Jump(edge) });
        self.weight = outer_weight;
    }

    fn inst(&mut self, inst: &Inst) {
        match *inst {
            Inst::Let(value) => {
                let register = self.computed(value);
                self.registers.insert(value, register);
            }
            Inst::Load { ref results, ref from, source } => {
                let ty = self.function.ty(results[0]);
                let access = self.access(from, ty, Event::Access(source));
                let word = self
                    .draft
                    .selector
                    .register(if ty == Type::Bool { Type::I8 } else { ty }, Life::Scoped);
                self.push(Step::Load(access, word));
                let value = if ty == Type::Bool { self.draft.selector.flag_of(word) } else { word };
                self.registers.insert(results[0], value);
            }
            Inst::Store { ref values, ref to, source } => {
                let (ty, value) = (self.function.ty(values[0]), self.register(values[0]));
                let word = if ty == Type::Bool {
                    self.draft.selector.word_of(value, Type::I8)
                } else {
                    value
                };
                let access = self.access(to, ty, Event::Access(source));
                self.push(Step::Store(access, word));
            }
            Inst::Atomic { op, ordering, ref results, ref at, ref args, source } => {
                self.atomic(op, ordering, at, [args, results], source)
            }
            Inst::Sync { op, ref results, ref args, source } => {
                self.sync(op, args, results, source)
            }
            Inst::Image { .. } => unreachable!("images have been laid out as memory"),
            Inst::Report(_) => unreachable!("the module is not scheduled"),
            Inst::Check { condition, ref fault } => {
                let flag = self.register(condition);
                self.check(flag, fault);
            }
            Inst::Call { ref results, function, ref args } => {
                let (Callee { start, results: returned, cost }, after) =
                    (&self.callees[function], self.draft.target());
                let callee = self.edge(start, args);
                self.charge(*cost);
                self.close(End::Call { callee, after });
                self.open(after);
                let next = self.receive(results, Life::Scoped);
                self.go_on(&next, returned.clone());
            }
            Inst::Block { .. } | Inst::If { .. } | Inst::Loop { .. } => {
                unreachable!("constructs have labels")
            }
        }
    }

    fn atomic(
        &mut self,
        op: AtomicOp,
        ordering: Ordering,
        at: &Address,
        [args, results]: [&[Value]; 2],
        source: SourceId,
    ) {
        let ty = self.function.ty(*results.first().unwrap_or_else(|| &args[0]));
        let access =
            self.access(at, ty, Event::Atomic { source, ordering, reads: op != AtomicOp::Store });
        let update = match (op, op.combiner()) {
            (AtomicOp::Load, _) => Update::Load,
            (AtomicOp::CompareExchange, _) => Update::CompareExchange,
            (AtomicOp::Add, _) => Update::Add,
            (AtomicOp::FAdd, _) => Update::AddFloats,
            (_, Some(combiner)) => {
                Update::With(Box::new(move |old, a| eval::binary(combiner, ty, old, a)))
            }
            (AtomicOp::F16Add, _) => {
                Update::With(Box::new(|old, a| add_halves(old as u16, a as u16).into()))
            }
            _ => Update::Store,
        };
        let operands = [0, 1].map(|index| match args.get(index) {
            Some(&arg) => self.register(arg),
            None => self.draft.selector.constant(ty, 0),
        });
        let to = results
            .first()
            .filter(|&&result| self.uses.get(result).is_some())
            .map(|&result| self.define(result));
        let is_relaxed = ordering == Ordering::Relaxed;
        self.push(Step::Atomic(Box::new(Atomic { access, update, operands, to, is_relaxed })));
    }

    fn sync(&mut self, op: SyncOp, args: &[Value], results: &[Value], source: SourceId) {
        if let Some(scope) = op.scope() {
            let collective = self.receive(&[], Life::Scoped);
            self.go_on(&collective, Vec::new());
            self.gathers =
                Some(if scope == Scope::Group { Gather::Group } else { Gather::Subgroup });
        }
        let args = self.registers_of(args);
        let step = match op {
            SyncOp::Barrier => {
                let (after, tag) = (self.draft.target(), self.draft.tag(Event::Barrier(source)));
                self.close(End::Barrier { after, tag });
                return self.open(after);
            }
            SyncOp::Uniform(_) => {
                self.registers.insert(results[0], args[0]);
                return;
            }
            SyncOp::Shuffle => {
                Step::Shuffle { value: args[0], lane: args[1], to: self.define(results[0]) }
            }
            SyncOp::Ballot => Step::Ballot { flag: args[0], to: self.define(results[0]) },
            SyncOp::Match => Step::Match { value: args[0], to: self.define(results[0]) },
            SyncOp::SubgroupBarrier => self.mark(Event::SubgroupBarrier, None),
            SyncOp::Fence(ordering) => {
                self.push(Step::Fence);
                self.mark(Event::Fence(ordering), None)
            }
            SyncOp::Copy(step) => self.mark(Event::Copy(step), Some(args[0])),
            SyncOp::Vote | SyncOp::Ptx(_) | SyncOp::Matrix(..) => {
                unreachable!("the module is portable and not scheduled")
            }
        };
        self.push(step);
    }

    fn mark(&mut self, event: Event, operand: Option<Register>) -> Step {
        Step::Mark(
            self.draft.tag(event),
            operand.unwrap_or_else(|| self.draft.selector.constant(Type::I32, 0)),
        )
    }

    fn computed(&mut self, value: Value) -> Register {
        let Def::Op(op) = self.function.def(value) else { unreachable!("the module is verified") };
        let (function, ty) = (self.function, self.function.ty(value));
        let argument = |offset: u32| Seed::Argument(offset as usize..(offset + ty.size()) as usize);
        let mut operands = Vec::new();
        op.operands(|operand| operands.push(self.register(operand)));
        let selector = &mut self.draft.selector;
        match op {
            Op::Query(Query::GridSize, axis) => {
                selector.seed(ty, argument(abi::GRID_SIZE + 8 * axis as u32))
            }
            Op::Query(Query::SubgroupSize, _) => selector.seed(ty, Seed::SubgroupSize),
            Op::Query(query, axis) => self.position(query, axis as usize),
            Op::Len(param) => selector
                .seed(ty, argument(self.module.signature.param(param).offset + abi::SLICE_LEN)),
            Op::Argument(offset) => selector.seed(ty, argument(offset)),
            Op::Checking => selector.constant(ty, 1),
            Op::AddressOf(root) => {
                let area = self.draft.areas.of(self.module, function, root, Size::Eight);
                selector.constant(
                    ty,
                    pointer_to(area).expect("the kernel has too many references for the checker"),
                )
            }
            Op::Offset(..) => {
                selector.binary(BinaryOp::Add, ty, [operands[0], operands[1]], [false; 2])
            }
            Op::Unary(op, _) => selector.unary(op, ty, operands[0]),
            Op::Binary(op, a, b) => {
                // Other values may share their registers with their operands.
                let is_spent = [a, b].map(|it| {
                    self.uses[it] == 1 && matches!(function.def(it), Def::Op(Op::Binary(..)))
                });
                selector.binary(op, ty, [operands[0], operands[1]], is_spent)
            }
            Op::Compare(op, a, _) => selector.compare(op, function.ty(a), operands[0], operands[1]),
            Op::Cast(op, a) => selector.cast(op, function.ty(a), ty, operands[0]),
            Op::Fits(op, a, _) => selector.fits(op, function.ty(a), operands[0], operands[1]),
            Op::Select(..) => selector.select(ty, [operands[0], operands[1], operands[2]]),
            Op::Fma(..) | Op::FlushingFma(..) | Op::MulAdd(..) => {
                selector.fma(ty, [operands[0], operands[1], operands[2]])
            }
        }
    }

    fn position(&mut self, query: Query, axis: usize) -> Register {
        let position = match query {
            Query::GridIndex => Position::Grid(axis),
            Query::GroupThread => Position::InGroup(axis),
            Query::GroupIndex => Position::Group(axis),
            Query::SubgroupIndex => Position::Subgroup,
            Query::SubgroupLane => Position::InSubgroup,
            Query::GridSize | Query::SubgroupSize | Query::DispatchGroup => {
                unreachable!("{query:?} is no position")
            }
        };
        let Draft { positions, selector, .. } = self.draft;
        positions.iter().find(|it| it.1 == position).map(|it| it.0).unwrap_or_else(|| {
            positions.push((selector.register(query.ty(), Life::Pinned), position));
            positions[positions.len() - 1].0
        })
    }

    fn access(&mut self, address: &Address, ty: Type, event: Event) -> Access {
        let size = size_of_type(ty);
        let place = match address.base {
            Base::Root(root) => {
                Place::Area(self.draft.areas.of(self.module, self.function, root, size) as u32)
            }
            Base::Pointer(pointer) => Place::Pointer(self.register(pointer)),
        };
        let index = match address.index {
            Some(index) => {
                let register = self.register(index);
                self.draft.selector.cast(
                    CastOp::ZeroExtend,
                    self.function.ty(index),
                    Type::I64,
                    register,
                )
            }
            None => self.draft.selector.constant(Type::I64, 0),
        };
        let (Address { scale, offset, .. }, tag) = (*address, self.draft.tag(event));
        Access { place, index, scale, offset, size, is_pointer: ty == Type::Ptr, tag }
    }

    fn check(&mut self, flag: Register, fault: &Fault) {
        let check =
            Check { tag: Tag(fault.site.index() as u32), values: self.registers_of(&fault.values) };
        self.push(Step::Check(flag, Box::new(check)));
    }

    fn exit(&mut self, exit: &Exit) {
        let end = match exit {
            Exit::Break(label, values) => {
                End::Jump(self.edge(&self.breaks[*label].clone(), values))
            }
            Exit::Continue(label, values) => {
                let Loop { latch, shortcut } = self.continues[*label].clone();
                let latch = self.edge(&latch, values);
                match shortcut {
                    Some(head) => End::Continue { latch, head: self.edge(&head, values) },
                    None => End::Jump(latch),
                }
            }
            // Only a callee has values, which lanes that return later must leave alone.
            Exit::Return(values) if values.is_empty() => End::Return,
            Exit::Return(values) => End::Jump(self.edge(&self.returns.clone(), values)),
            Exit::Fault(fault) => {
                let never = self.draft.selector.constant(Type::Bool, 0);
                self.check(never, fault);
                End::Unreachable
            }
            Exit::Unreachable => End::Unreachable,
        };
        self.close(end);
    }
}
