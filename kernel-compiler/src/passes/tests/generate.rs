//! Writes random kernels in the shapes that the front end gives. Each thread writes only its own row
//! of the output, so the order of threads does not matter.

use kernel_ir::{
    Address, Base, BinaryOp, Builder, CompareOp, Exit, Fault, FunctionId, Id, Inst, Label, Module,
    Op, ParamId, Region, Root, SiteId, Slot, SourceId, TableId, Type, UnaryOp, Value,
};

use super::Rng;
use crate::passes::rewrite::guard;

/// The bytes of a thread's row.
pub const ROW_SIZE: u64 = 32;

const PRELUDE: &str = r#"
    kernel random lowered
    param n: value u64
    param input: slice u32
    param rows: slice_mut [u32; 8]
    site !first "first " {usize}
    site !second "second " {usize}
    table #table align 4 "03000000010000000400000001000080"
    fn larger(%a: i32, %b: i32) -> i32 {
      slot $best size 4 align 4
      store $best[0] = %a
      %less = slt %a, %b
      if 'swap %less {
        store $best[0] = %b
        break 'swap
      } else {
        break 'swap
      }
      %best: i32 = load $best[0]
      return %best
    }
    entry {
      %i = grid_index x
      %rows = len @rows
      %inside = ult %i, %rows
      check %inside else !first(%i)
      %n: i64 = argument 48
      %len = len @input
      return
    }
"#;

/// What a variable holds.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Scalar(Type),
    /// A pointer and a length in `u32`s.
    Slice {
        writable: bool,
    },
}

const I8: Kind = Kind::Scalar(Type::I8);
const I32: Kind = Kind::Scalar(Type::I32);
const I64: Kind = Kind::Scalar(Type::I64);
const SHARED: Kind = Kind::Slice { writable: false };
const UNIQUE: Kind = Kind::Slice { writable: true };
const KINDS: [Kind; 9] = [I8, I32, I32, I64, I64, I64, Kind::Scalar(Type::Bool), SHARED, UNIQUE];

impl Kind {
    fn types(self) -> Vec<Type> {
        match self {
            Kind::Scalar(ty) => vec![ty],
            Kind::Slice { .. } => vec![Type::Ptr, Type::I64],
        }
    }
}

/// Somewhere that an exit can go.
#[derive(Clone)]
enum Target {
    Break(Label, Vec<Kind>),
    /// A loop, with its counter's next value and the kinds of its other parameters.
    Continue(Label, Value, Vec<Kind>),
    /// A construct that gives a tag and, where that is 1, a payload.
    Option(Label, Kind),
}

struct Generator<'a> {
    rng: &'a mut Rng,
    b: Builder<'a>,
    values: Vec<(Kind, Vec<Value>)>,
    /// Pointers to initialised variables.
    variables: Vec<(Kind, Value)>,
    targets: Vec<Target>,
    row: Value,
    budget: u32,
}

pub fn kernel(rng: &mut Rng) -> Module {
    let mut module: Module = PRELUDE.parse().unwrap();
    let insts = std::mem::take(&mut module.entry.body.insts);
    let [i, n, len] = [0, 4, 5].map(|at| insts[at].results()[0]);
    let mut b = Builder { function: &mut module.entry, insts };
    let [input, rows] =
        [1, 2].map(|at| b.op(Type::Ptr, Op::AddressOf(Root::Buffer(ParamId::new(at)))));
    let table = b.op(Type::Ptr, Op::AddressOf(Root::Table(TableId::new(0))));
    let bytes = b.binary_with(BinaryOp::Mul, i, ROW_SIZE);
    let row = b.op(Type::Ptr, Op::Offset(rows, bytes));
    let scattered = b.binary_with(BinaryOp::Mul, i, 0x9e37_79b9_7f4a_7c15);
    let values = vec![
        (SHARED, vec![input, len]),
        (SHARED, vec![table, b.constant(Type::I64, 4)]),
        (UNIQUE, vec![row, b.constant(Type::I64, 7)]),
        (I32, vec![b.resize(i, Type::I32, false)]),
        (I64, vec![len]),
        (I64, vec![scattered]),
        (I64, vec![n]),
        (I64, vec![i]),
    ];
    let budget = 10 + rng.below(70) as u32;
    let mut g = Generator { rng, b, values, variables: vec![], targets: vec![], row, budget };
    while g.budget > 0 {
        g.statement();
    }
    (0..4).for_each(|_| g.observe_any());
    module.entry.body.insts = g.b.insts;
    module
}

impl Generator<'_> {
    fn constant(&mut self, ty: Type) -> Value {
        let edge = self.rng.pick(&[0, ty.mask() >> 1, ty.mask() >> 32, ty.mask(), ty.mask()]);
        let bits = match self.rng.below(5) {
            0 => edge.wrapping_add(self.rng.below(3)).wrapping_sub(1),
            _ => self.rng.below(6),
        };
        self.b.constant(ty, bits)
    }

    /// A value in scope, most likely a recent one.
    fn get(&mut self, kind: Kind) -> Vec<Value> {
        let suits = |have: Kind| have == kind || (have, kind) == (UNIQUE, SHARED);
        let found: Vec<_> = self.values.iter().rev().filter(|(have, _)| suits(*have)).collect();
        let window = found.len().min(self.rng.pick(&[2, 5, 100]));
        match kind {
            Kind::Scalar(ty) if found.is_empty() || self.rng.one_in(6) => vec![self.constant(ty)],
            _ => self.rng.pick(&found[..window]).1.clone(),
        }
    }

    fn scalar(&mut self, ty: Type) -> Value {
        self.get(Kind::Scalar(ty))[0]
    }

    fn all(&mut self, kinds: &[Kind]) -> Vec<Value> {
        kinds.iter().flat_map(|&kind| self.get(kind)).collect()
    }

    fn kinds(&mut self) -> Vec<Kind> {
        (0..self.rng.below(3)).map(|_| self.rng.pick(&KINDS)).collect()
    }

    fn define(&mut self, value: Value) {
        self.values.push((Kind::Scalar(self.b.function.ty(value)), vec![value]));
        if self.rng.one_in(2) {
            self.observe(value);
        }
    }

    /// Brings new results or parameters into scope.
    fn bind(&mut self, kinds: &[Kind]) -> Vec<Value> {
        let mut all = Vec::new();
        for &kind in kinds {
            let values: Vec<_> = kind.types().iter().map(|&ty| self.b.function.bound(ty)).collect();
            all.extend(&values);
            self.values.push((kind, values));
        }
        all
    }

    fn int_type(&mut self) -> Type {
        self.rng.pick(&[Type::I8, Type::I32, Type::I32, Type::I64, Type::I64, Type::I64])
    }

    fn condition(&mut self) -> Value {
        use CompareOp::*;
        if self.rng.one_in(4) {
            return self.scalar(Type::Bool);
        }
        let ty = self.int_type();
        let (a, b) = (self.scalar(ty), self.scalar(ty));
        let condition = self.b.compare(self.rng.pick(&[Eq, Ne, ULt, ULt, ULe, SLt, SLe]), a, b);
        self.define(condition);
        condition
    }

    fn arithmetic(&mut self) -> Value {
        use BinaryOp::*;
        let ty = self.int_type();
        let (a, b) = (self.scalar(ty), self.scalar(ty));
        let (b, ops): (_, &[_]) = match self.rng.below(12) {
            0 => {
                let to = self.int_type();
                return self.b.resize(a, to, self.rng.one_in(2));
            }
            1 => {
                use UnaryOp::*;
                return self.b.unary(self.rng.pick(&[Not, Neg, CountOnes, LeadingZeros]), a);
            }
            2 => {
                let (a, b) = (self.condition(), self.condition());
                let logic = self.b.binary(self.rng.pick(&[And, Or, Xor]), a, b);
                return if self.rng.one_in(2) { self.b.unary(UnaryOp::Not, logic) } else { logic };
            }
            3 => (self.b.binary_with(And, b, u64::from(ty.bits()) - 1), &[Shl, UShr, SShr]),
            8 => {
                let masked =
                    self.b.binary_with(And, a, ty.mask() >> self.rng.below(ty.bits().into()));
                let count = self.rng.below(ty.bits().into());
                return self.b.binary_with(self.rng.pick(&[Shl, UShr]), masked, count);
            }
            4 => (self.b.binary_with(UMax, b, 1), &[UDiv, URem]),
            5 => (self.b.constant(ty, 1 + self.rng.below(8)), &[UDiv, URem, SDiv, SRem]),
            6 | 7 => (self.constant(ty), &[Add, Add, Sub, Mul, And]),
            _ => (b, &[Add, Add, Sub, Sub, Mul, UMulHigh, And, Or, Xor, UMin, UMax, SMin, SMax]),
        };
        self.b.binary(self.rng.pick(ops), a, b)
    }

    fn load(&mut self, ty: Type, pointer: Value, offset: u32) -> Value {
        let (value, from) =
            (self.b.function.bound(ty), Address::at(Base::Pointer(pointer), offset));
        self.b.insts.push(Inst::Load { results: vec![value], from, source: SourceId::new(0) });
        value
    }

    fn store(&mut self, value: Value, pointer: Value, offset: u32) {
        let to = Address::at(Base::Pointer(pointer), offset);
        self.b.insts.push(Inst::Store { values: vec![value], to, source: SourceId::new(0) });
    }

    fn slot(&mut self, size: u32) -> Value {
        let slot = self.b.function.slots.push(Slot { size, align: 8 });
        self.b.op(Type::Ptr, Op::AddressOf(Root::Slot(slot)))
    }

    fn element(&mut self, pointer: Value, index: Value) -> Value {
        let bytes = self.b.binary_with(BinaryOp::Mul, index, 4);
        self.b.op(Type::Ptr, Op::Offset(pointer, bytes))
    }

    fn observe_any(&mut self) {
        let ty = self.int_type();
        let value = self.scalar(ty);
        self.observe(value);
    }

    /// Mixes a value into the last word of the row.
    fn observe(&mut self, value: Value) {
        let value = self.b.resize(value, Type::I64, false);
        let value = self.b.binary_with(BinaryOp::URem, value, 0xffff_fffb);
        let value = self.b.resize(value, Type::I32, false);
        let hash = self.load(Type::I32, self.row, 28);
        let hash = self.b.binary_with(BinaryOp::Mul, hash, 31);
        let hash = self.b.binary(BinaryOp::Add, hash, value);
        self.store(hash, self.row, 28);
    }

    fn fault(&mut self) -> Fault {
        let site = SiteId::new(self.rng.below(2) as usize);
        Fault { site, values: self.get(I64), thread: None }
    }

    fn exit_to(&mut self, target: Target) -> Exit {
        match target {
            Target::Break(label, kinds) => Exit::Break(label, self.all(&kinds)),
            Target::Continue(label, next, kinds) => {
                Exit::Continue(label, [vec![next], self.all(&kinds)].concat())
            }
            Target::Option(label, kind) => {
                let some = self.rng.one_in(2);
                let mut values = vec![self.b.constant(Type::I32, some.into())];
                values.extend(match some {
                    true => self.get(kind),
                    false => kind.types().iter().map(|&ty| self.b.function.undef(ty)).collect(),
                });
                Exit::Break(label, values)
            }
        }
    }

    fn any_exit(&mut self) -> Exit {
        if self.targets.is_empty() || self.rng.one_in(10) {
            return if self.rng.one_in(2) {
                Exit::Fault(self.fault())
            } else {
                Exit::Return(vec![])
            };
        }
        let target = self.rng.pick(&self.targets);
        self.exit_to(target)
    }

    /// A region that starts with `open`, which says where it usually ends.
    fn region(&mut self, open: impl FnOnce(&mut Self) -> Target) -> Region {
        let outer = std::mem::take(&mut self.b.insts);
        let marks = (self.values.len(), self.variables.len(), self.targets.len());
        let target = open(self);
        self.targets.push(target.clone());
        for _ in 0..self.rng.below(6).min(self.budget.into()) {
            self.statement();
        }
        let exit = if self.rng.one_in(12) { self.any_exit() } else { self.exit_to(target) };
        self.values.truncate(marks.0);
        self.variables.truncate(marks.1);
        self.targets.truncate(marks.2);
        Region { insts: std::mem::replace(&mut self.b.insts, outer), exit }
    }

    /// Goes on only if `condition` holds.
    fn require(&mut self, condition: Value) {
        let inst = match self.rng.one_in(4) {
            true => Inst::Check { condition, fault: self.fault() },
            false => guard(self.b.function.label(), condition, true, Region::exit(self.any_exit())),
        };
        self.b.insts.push(inst);
    }

    fn access(&mut self) {
        let writable = self.rng.one_in(2);
        let (slice, mut index) = (self.get(Kind::Slice { writable }), self.scalar(Type::I64));
        if self.targets.is_empty() || self.rng.one_in(2) {
            let len = self.b.binary_with(BinaryOp::UMax, slice[1], 1);
            index = self.b.binary(BinaryOp::URem, index, len);
        }
        let inside = self.b.compare(CompareOp::ULt, index, slice[1]);
        self.require(inside);
        let pointer = self.element(slice[0], index);
        if self.rng.one_in(5) {
            let len = self.b.binary(BinaryOp::Sub, slice[1], index);
            self.values.push((Kind::Slice { writable }, vec![pointer, len]));
        } else if writable {
            let value = self.scalar(Type::I32);
            self.store(value, pointer, 0);
        } else {
            let ty = if self.rng.one_in(8) { Type::I8 } else { Type::I32 };
            let value = self.load(ty, pointer, 0);
            self.define(value);
        }
    }

    fn variable(&mut self) {
        let is_new = self.variables.is_empty() || self.rng.one_in(4);
        if is_new {
            let variable = (self.rng.pick(&KINDS), self.slot(16));
            self.variables.push(variable);
        }
        let first = if is_new { self.variables.len() - 1 } else { 0 };
        let (kind, mut pointer) = self.rng.pick(&self.variables[first..]);
        let (other_kind, other) = self.rng.pick(&self.variables);
        if !is_new && other_kind == kind && self.rng.one_in(5) {
            let condition = self.condition();
            pointer = self.b.select(condition, pointer, other);
        }
        if self.rng.one_in(5) {
            let holder = self.slot(8);
            self.store(pointer, holder, 0);
            pointer = self.load(Type::Ptr, holder, 0);
        }
        if is_new || self.rng.one_in(2) {
            for (value, offset) in self.get(kind).into_iter().zip([0, 8]) {
                self.store(value, pointer, offset);
            }
        } else {
            let fields = kind.types().into_iter().zip([0, 8]);
            let values: Vec<_> =
                fields.map(|(ty, offset)| self.load(ty, pointer, offset)).collect();
            self.observe(values[values.len() - 1]);
            self.values.push((kind, values));
        }
    }

    /// An array, with a variable after it in the same slot.
    fn array(&mut self) {
        let len = 1 + self.rng.below(4) as u32;
        let pointer = self.slot(4 * len + 4);
        for at in 0..=len {
            let value = self.scalar(Type::I32);
            self.store(value, pointer, 4 * at);
        }
        let len = self.b.constant(Type::I64, len.into());
        self.values.push((UNIQUE, vec![pointer, len]));
        let after = self.element(pointer, len);
        self.variables.extend([(I32, after), (I32, pointer)]);
        self.access();
        let first = self.load(Type::I32, pointer, 0);
        self.observe(first);
    }

    /// An `If` or a `Block` that leads to `target`.
    fn construct(&mut self, label: Label, target: Target, kinds: &[Kind]) -> Vec<Value> {
        let condition = self.condition();
        let then = self.region(|_| target.clone());
        let otherwise = (!self.rng.one_in(3)).then(|| self.region(|_| target));
        let results = self.bind(kinds);
        self.b.insts.push(match (otherwise, results.clone()) {
            (Some(otherwise), results) => Inst::If { label, results, condition, then, otherwise },
            (None, results) => Inst::Block { label, results, body: then },
        });
        results
    }

    /// Makes an `Option` and matches on it.
    fn option(&mut self) {
        let (label, kind) = (self.b.function.label(), self.rng.pick(&KINDS));
        let tag = self.construct(label, Target::Option(label, kind), &[I32, kind])[0];
        let payload = self.values.pop().unwrap();
        let condition = self.b.compare_with(CompareOp::Eq, tag, 1);
        if self.rng.one_in(3) {
            self.require(condition);
            return self.values.push(payload);
        }
        let (label, kinds) = (self.b.function.label(), self.kinds());
        let then = self.region(|this| {
            this.values.push(payload);
            Target::Break(label, kinds.clone())
        });
        let otherwise = self.region(|_| Target::Break(label, kinds.clone()));
        let results = self.bind(&kinds);
        self.b.insts.push(Inst::If { label, results, condition, then, otherwise });
    }

    /// A loop of a few passes, which counts up or down and has a second counter in a slot.
    fn repeat(&mut self) {
        let (label, kinds, ty) = (self.b.function.label(), self.kinds(), self.int_type());
        let (low, span) = (self.scalar(ty), self.scalar(ty));
        let span = self.b.binary_with(BinaryOp::And, span, 3);
        let high = self.b.binary(BinaryOp::Add, low, span);
        let (rises, op) = (!self.rng.one_in(3), self.rng.pick(&[CompareOp::ULt, CompareOp::SLt]));
        let (other_start, follower) = (self.scalar(ty), self.slot(8));
        self.store(other_start, follower, 0);
        let init = [vec![if rises { low } else { high }], self.all(&kinds)].concat();
        let mut params = Vec::new();
        let body = self.region(|this| {
            params = this.bind(&[&[Kind::Scalar(ty)], &kinds[..]].concat());
            let (a, b) = if rises { (params[0], high) } else { (low, params[0]) };
            let (more, done) = (this.b.compare(op, a, b), Target::Break(label, kinds.clone()));
            let leaving = Region::exit(this.exit_to(done.clone()));
            this.b.insts.push(guard(this.b.function.label(), more, true, leaving));
            let other = this.load(ty, follower, 0);
            let other_next = this.b.binary_with(BinaryOp::Add, other, 1 + this.rng.below(2));
            this.store(other_next, follower, 0);
            let step = if rises { BinaryOp::Add } else { BinaryOp::Sub };
            let next = this.b.binary_with(step, params[0], 1);
            [other, next].into_iter().for_each(|value| this.define(value));
            this.targets.push(done);
            Target::Continue(label, next, kinds.clone())
        });
        let results = self.bind(&kinds);
        self.b.insts.push(Inst::Loop { label, results, params, init, body });
    }

    fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        match self.rng.below(27) {
            0..6 => {
                let value = self.arithmetic();
                self.define(value);
            }
            6..10 => self.access(),
            10..14 => self.variable(),
            14 => self.array(),
            15 | 16 => {
                let (label, kinds) = (self.b.function.label(), self.kinds());
                self.construct(label, Target::Break(label, kinds.clone()), &kinds);
            }
            17 | 18 => self.option(),
            19 | 20 => self.repeat(),
            21 if !self.targets.is_empty() => {
                let condition = self.condition();
                self.require(condition);
            }
            22 => {
                let (kind, condition) = (self.rng.pick(&KINDS), self.condition());
                let pairs = self.get(kind).into_iter().zip(self.get(kind));
                let values = pairs.map(|(a, b)| self.b.select(condition, a, b)).collect();
                self.values.push((kind, values));
            }
            23 => {
                let (args, results) = (self.all(&[I32, I32]), self.bind(&[I32]));
                self.b.insts.push(Inst::Call { results, function: FunctionId::new(0), args });
            }
            _ => self.observe_any(),
        }
    }
}
