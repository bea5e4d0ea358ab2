//! Rewrites a function in one forward walk: folds, shares and simplifies its operations, resolves
//! its addresses, drops the checks and branches that the facts decide, and flattens what is left.

mod algebra;
mod available;
mod control;
mod memory;
mod narrow;

use kernel_ir::{
    Def, Exit, Function, IdMap, Inst, Label, Module, Op, ParamId, Region, SharedId, SlotId, Type,
    Value,
};

use super::facts::{Facts, Trend};
use super::rewrite::Renaming;
use available::{Available, Key};
use control::Target;

/// For each slot, the bytes that accesses at computed offsets may touch.
pub(super) type Reach = IdMap<SlotId, Vec<Span>>;

/// The bytes of a slot that one access may touch.
#[derive(Clone, PartialEq)]
pub(super) struct Span {
    pub bytes: std::ops::Range<u32>,
    pub written: bool,
}

/// What one walk finds out for later walks and other passes.
#[derive(Default)]
pub(super) struct Knowledge {
    pub trends: IdMap<Value, Trend>,
    pub reach: Reach,
}

/// Gives whether the walk learnt something that it could not use itself.
pub(super) fn run(module: &Module, f: &mut Function, knowledge: &mut Knowledge) -> bool {
    knowledge.reach = Reach::default();
    let body = std::mem::take(&mut f.body);
    let mut simplifier = Simplifier {
        available: Available::with_capacity(f.values.len()),
        module,
        f,
        knowledge,
        facts: Facts::new(module),
        alias: IdMap::default(),
        born: IdMap::default(),
        targets: IdMap::default(),
        slot_stored: IdMap::default(),
        buffer_stored: IdMap::default(),
        invariants: Renaming::default(),
        shared_stored: IdMap::default(),
        clobbered: 0,
        time: 0,
        out: Vec::new(),
        again: false,
    };
    simplifier.f.body = simplifier.scoped(body, None);
    simplifier.again
}

struct Simplifier<'a> {
    module: &'a Module,
    f: &'a mut Function,
    knowledge: &'a mut Knowledge,
    facts: Facts<'a>,
    available: Available,
    /// Values that are replaced by others.
    alias: IdMap<Value, Value>,
    /// When each value was defined. One that is in scope inside a construct is also in scope after
    /// it if it is the older of the two.
    born: IdMap<Value, u32>,
    /// The enclosing constructs.
    targets: IdMap<Label, Target>,
    /// Loop parameters that always have their first value.
    invariants: Renaming,
    /// When each slot was last written.
    slot_stored: IdMap<SlotId, u32>,
    /// When each buffer was last written.
    buffer_stored: IdMap<ParamId, u32>,
    /// When each piece of group memory was last written.
    shared_stored: IdMap<SharedId, u32>,
    /// When any writable memory last may have changed.
    clobbered: u32,
    time: u32,
    /// The open region's instructions so far.
    out: Vec<Inst>,
    again: bool,
}

/// The state to restore on leaving a scope.
struct Scope {
    facts: usize,
    available: usize,
}

impl Simplifier<'_> {
    fn tick(&mut self) -> u32 {
        self.time += 1;
        self.time
    }

    fn enter(&self) -> Scope {
        Scope { facts: self.facts.mark(), available: self.available.mark() }
    }

    fn leave(&mut self, scope: Scope) {
        self.facts.roll_back(scope.facts);
        self.available.roll_back(scope.available);
    }

    /// Simplifies a region in a scope of its own, where a condition may be known.
    fn scoped(&mut self, region: Region, given: Option<(Value, bool)>) -> Region {
        let scope = self.enter();
        if let Some((condition, truth)) = given {
            self.facts.assume(self.f, condition, truth);
        }
        let region = self.region(region);
        self.leave(scope);
        region
    }

    /// Simplifies a region, and leaves its values and facts in force.
    fn region(&mut self, region: Region) -> Region {
        let outer = std::mem::replace(&mut self.out, Vec::with_capacity(region.insts.len()));
        let mut insts = region.insts.into_iter();
        let exit = loop {
            let Some(inst) = insts.next() else { break self.exit(region.exit) };
            let next = if insts.len() == 0 { Some(&region.exit) } else { None };
            if let Some(exit) = self.inst(inst, next) {
                break exit;
            }
        };
        Region { insts: std::mem::replace(&mut self.out, outer), exit }
    }

    /// Simplifies an instruction, which `next` directly follows if it is given. Gives the exit that
    /// ends the region, if control cannot go on.
    fn inst(&mut self, mut inst: Inst, next: Option<&Exit>) -> Option<Exit> {
        if let Inst::Let(value) = inst {
            if let Def::Op(mut op) = self.f.def(value) {
                op.operands_mut(|operand| *operand = self.operand(*operand));
                let result = self.compute(self.f.ty(value), op, Some(value));
                if result != value {
                    self.alias.insert(value, result);
                }
            }
            return None;
        }
        inst.operands_mut(|operand| *operand = self.operand(*operand));
        match inst {
            Inst::Let(_) => None,
            Inst::Load { results, from, source } => self.load(results, from, source),
            Inst::Store { values, to, source } => self.store(values, to, source),
            Inst::Check { condition, fault } => self.check(condition, fault),
            Inst::Atomic { .. } => self.atomic(inst),
            Inst::Sync { op: kernel_ir::SyncOp::Ballot, ref results, ref args, .. }
                if self.module.target.is_some() && self.f.as_constant(args[0]) == Some(0) =>
            {
                // The baseline keeps it, for the analysis of uniformity.
                let (label, none) = (self.f.label(), self.f.constant(kernel_ir::Type::I64, 0));
                self.block(
                    label,
                    results.clone(),
                    Region::exit(Exit::Break(label, vec![none])),
                    next,
                )
            }
            Inst::Sync { op, ref results, .. } => {
                if op.orders_memory() {
                    self.clobbered = self.tick();
                }
                self.bear(results);
                self.out.push(inst);
                None
            }
            Inst::Call { .. } | Inst::Image { .. } | Inst::Report(_) => {
                let results = inst.results();
                self.bear(results);
                self.out.push(inst);
                None
            }
            Inst::Block { label, results, body } => self.block(label, results, body, next),
            Inst::If { label, results, condition, then, otherwise } => {
                self.branch(label, results, condition, [then, otherwise], next)
            }
            Inst::Loop { label, results, params, init, body } => {
                self.repeat(label, results, params, init, body)
            }
        }
    }

    /// Notes that these values are defined now.
    fn bear(&mut self, values: &[Value]) {
        let now = self.tick();
        for &value in values {
            self.born.insert(value, now);
        }
    }

    #[inline(always)]
    fn resolve(&self, value: Value) -> Value {
        match self.alias.get(value) {
            Some(alias) => *alias,
            None => value,
        }
    }

    /// The simplest value that equals this one here.
    fn operand(&mut self, value: Value) -> Value {
        let value = self.resolve(value);
        match self.f.def(value) {
            Def::Const(_) | Def::Undef => return value,
            Def::Op(Op::Select(condition, a, b)) => {
                let range = self.facts.range(self.f, condition);
                if range.lo == range.hi {
                    return self.operand(if range.lo != 0 { a } else { b });
                }
            }
            _ => {}
        }
        let range = self.facts.range(self.f, value);
        if range.lo == range.hi { self.f.constant(self.f.ty(value), range.lo) } else { value }
    }

    /// The value of an operation on simplified operands.
    fn emit(&mut self, ty: Type, op: Op) -> Value {
        self.compute(ty, op, None)
    }

    /// Like [`emit`](Self::emit). If the operation needs a `Let`, it defines `name`.
    fn compute(&mut self, ty: Type, mut op: Op, name: Option<Value>) -> Value {
        loop {
            if let Some(value) = self.f.fold(ty, op) {
                return value;
            }
            match self.reduce(ty, op) {
                Some(algebra::Simpler::Value(value)) => return value,
                Some(algebra::Simpler::Op(simpler)) => op = simpler,
                None => break,
            }
        }
        let range = self.facts.range_of(self.f, ty, op);
        if range.lo == range.hi {
            return self.f.constant(ty, range.lo);
        }
        if let Some(narrow) = self.narrow(ty, op, range) {
            return narrow;
        }
        let key = Key::Op(ty, op);
        if let Some((value, _)) = self.available.get(&key) {
            self.facts.refine(self.f, value, range);
            return value;
        }
        let value = name.unwrap_or_else(|| self.f.computed(ty, op));
        self.f.values[value].def = Def::Op(op);
        self.facts.define(self.f, value, range);
        let now = self.tick();
        self.born.insert(value, now);
        self.available.insert(key, value, now);
        self.out.push(Inst::Let(value));
        value
    }
}
