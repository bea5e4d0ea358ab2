//! Functions: values, instructions and structured control flow.

use rustc_hash::FxHashMap;

use crate::{
    Arena, AtomicOp, FunctionId, Id, IdMap, ImageOp, Op, Ordering, ParamId, SharedId, SiteId,
    SourceId, SyncOp, TableId, Type, id,
};

id! {
    /// An SSA value of one function.
    pub struct Value
}
id! {
    /// Names a block, `if` or loop of one function, for exits to refer to.
    pub struct Label
}
id! {
    /// A [`Slot`] of one function.
    pub struct SlotId
}

/// How deep blocks, `if`s and loops may nest, which bounds the stack that a walk over them needs.
pub const MAX_NESTING: usize = 1000;

/// A function of scalars. No pointer crosses a call, and only the entry touches buffers or faults:
/// the front end inlines everything else.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// For people reading the output; need not be unique.
    pub name: String,
    /// Empty for the entry.
    pub params: Vec<Value>,
    /// Empty for the entry.
    pub results: Vec<Type>,
    /// Every value, including those that passes have left unused.
    pub values: Arena<Value, ValueData>,
    /// Every slot, including those that passes have left unused.
    pub slots: Arena<SlotId, Slot>,
    /// The code.
    pub body: Region,
    /// Whether it is the function of this name in `math`, which the compiler will inline. The text
    /// form leaves this out.
    pub is_math: bool,
    /// For the compiler alone: the text form leaves them out.
    pub notes: IdMap<Label, Note>,
    labels: usize,
    constants: FxHashMap<(Type, Option<u64>), Value>,
}

/// What the source says of a construct, beyond its meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Note {
    /// Where an `If`'s condition is, in a group kernel.
    pub source: Option<SourceId>,
    /// Whether the author has asked for a loop to be unrolled.
    pub unroll: bool,
    /// Whether a loop takes as many iterations at a time as it should, so that a driver is not to add more.
    pub is_unrolled: bool,
    /// Whether a loop, or an `If`'s second arm, is the slow path of other code that lacks its checks.
    pub is_fallback: bool,
    /// Whether a loop may never end, though nothing depends on it. A driver must be kept from removing it.
    pub is_idle: bool,
}

/// A value's type and origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ValueData {
    /// The type.
    pub ty: Type,
    /// The origin.
    pub def: Def,
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Def {
    /// These bits, zero-extended. Equal constants are the same [`Value`].
    Const(u64),
    /// Any bits that suit: the payload of an absent variant, say. It never decides a branch or an
    /// access that runs.
    Undef,
    /// Computed where its [`Inst::Let`] stands.
    Op(Op),
    /// A parameter of the function or of a loop, or the result of another instruction.
    Bound,
}

/// Memory private to one thread's call of a function, unspecified until written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slot {
    /// Bytes.
    pub size: u32,
    /// Bytes.
    pub align: u32,
}

/// A piece of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    /// A slice parameter's elements. Other threads may write a writable one at any time, so each
    /// load from it happens at most once: a repeat might not give the value that was checked.
    ///
    /// A `Ptr` that is loaded from one is stored as an offset into its [pointee](crate::Signature::pointee).
    Buffer(ParamId),
    /// A local.
    Slot(SlotId),
    /// A constant.
    Table(TableId),
    /// Group memory. Loads from it are as racy as those from a writable buffer.
    Shared(SharedId),
}

/// What an [`Address`] counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// A root's first byte.
    Root(Root),
    /// A `Ptr` value.
    Pointer(Value),
}

/// The byte at `base + index * scale + offset`, in wrapping 64-bit arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// See [`Base`].
    pub base: Base,
    /// An `I64`, or an `I32` that is zero-extended. `None` counts as zero.
    pub index: Option<Value>,
    /// Bytes for each step of `index`.
    pub scale: u32,
    /// Bytes.
    pub offset: u32,
}

impl Address {
    /// A fixed number of bytes past a base.
    pub fn at(base: Base, offset: u32) -> Self {
        Address { base, index: None, scale: 1, offset }
    }

    fn operands_mut(&mut self, visit: &mut impl FnMut(&mut Value)) {
        if let Base::Pointer(pointer) = &mut self.base {
            visit(pointer);
        }
        if let Some(index) = &mut self.index {
            visit(index);
        }
    }
}

/// A panic: it is recorded, and the thread ends.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// The message and position.
    pub site: SiteId,
    /// One for each hole in the message.
    pub values: Vec<Value>,
    /// The thread's `I64` grid position. Scheduling fills it in.
    pub thread: Option<[Value; 3]>,
}

impl Fault {
    fn operands_mut(&mut self, visit: &mut impl FnMut(&mut Value)) {
        self.values.iter_mut().chain(self.thread.iter_mut().flatten()).for_each(visit);
    }
}

/// Instructions that run in order, then an exit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Region {
    /// The instructions.
    pub insts: Vec<Inst>,
    /// Where control goes afterwards.
    pub exit: Exit,
}

/// One step of a region.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Inst {
    /// Computes a value whose definition is an [`Op`].
    Let(Value),
    /// Reads one scalar. Once scheduled it may read two or four neighbours of one 32- or 64-bit
    /// type from a buffer or group memory: at most 16 bytes, aligned to their total size.
    Load { results: Vec<Value>, from: Address, source: SourceId },
    /// Writes scalars, under `Load`'s rules.
    Store { values: Vec<Value>, to: Address, source: SourceId },
    /// Accesses an [atomic](crate::ParamKind::Atomic) parameter or group memory. See [`AtomicOp`].
    Atomic {
        op: AtomicOp,
        ordering: Ordering,
        results: Vec<Value>,
        at: Address,
        args: Vec<Value>,
        source: SourceId,
    },
    /// See [`SyncOp`].
    Sync { op: SyncOp, results: Vec<Value>, args: Vec<Value>, source: SourceId },
    /// See [`ImageOp`].
    Image { op: ImageOp, image: ParamId, results: Vec<Value>, args: Vec<Value>, source: SourceId },
    /// Records a fault and goes on, so that the thread can attend collectives. Only for GPUs.
    Report(Fault),
    /// Faults unless `condition` is true.
    Check { condition: Value, fault: Fault },
    /// Calls an earlier function of the module. A call has no effect but its results, if it ends.
    Call { results: Vec<Value>, function: FunctionId, args: Vec<Value> },
    /// Runs `body`. A break to `label` gives `results`.
    Block { label: Label, results: Vec<Value>, body: Region },
    /// Runs one of two regions. A break to `label` gives `results`.
    If { label: Label, results: Vec<Value>, condition: Value, then: Region, otherwise: Region },
    /// Runs `body` with `params` set to `init`, and again at each continue to `label`. A break to
    /// `label` gives `results`.
    Loop { label: Label, results: Vec<Value>, params: Vec<Value>, init: Vec<Value>, body: Region },
}

/// How a region ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Exit {
    /// Goes on after an enclosing construct, with these as its results.
    Break(Label, Vec<Value>),
    /// Starts an enclosing loop's next iteration, with these as its parameters.
    Continue(Label, Vec<Value>),
    /// Leaves the function.
    Return(Vec<Value>),
    /// Panics.
    Fault(Fault),
    /// Control never gets here.
    #[default]
    Unreachable,
}

impl Function {
    /// A function with no code yet.
    pub fn new(name: impl Into<String>) -> Self {
        Function { name: name.into(), ..Function::default() }
    }

    /// A value's type.
    #[inline(always)]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// A value's origin.
    #[inline(always)]
    pub fn def(&self, value: Value) -> Def {
        self.values[value].def
    }

    /// A value's bits, if it is a constant.
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self.values[value].def {
            Def::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The constant with these bits, cut to the type's width.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.intern(ty, Some(bits & ty.mask()))
    }

    /// The type's `undef`.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern(ty, None)
    }

    fn intern(&mut self, ty: Type, bits: Option<u64>) -> Value {
        let def = bits.map_or(Def::Undef, Def::Const);
        *self.constants.entry((ty, bits)).or_insert_with(|| self.values.push(ValueData { ty, def }))
    }

    /// A new value for a parameter list or an instruction's results.
    pub fn bound(&mut self, ty: Type) -> Value {
        self.values.push(ValueData { ty, def: Def::Bound })
    }

    /// A new value for an [`Inst::Let`].
    pub fn computed(&mut self, ty: Type, op: Op) -> Value {
        self.values.push(ValueData { ty, def: Def::Op(op) })
    }

    /// A new label.
    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label::new(self.labels - 1)
    }

    /// The number of labels handed out.
    pub fn label_count(&self) -> usize {
        self.labels
    }

    /// Whether a loop is [unrolled](Note::is_unrolled).
    pub fn is_unrolled(&self, label: Label) -> bool {
        self.notes.get(label).is_some_and(|note| note.is_unrolled)
    }

    /// Whether a loop is [idle](Note::is_idle).
    pub fn is_idle(&self, label: Label) -> bool {
        self.notes.get(label).is_some_and(|note| note.is_idle)
    }

    /// Visits every operand of an instruction and of all that it holds.
    pub fn inst_operands_mut(&mut self, inst: &mut Inst, visit: &mut impl FnMut(&mut Value)) {
        if let Inst::Let(value) = *inst
            && let Def::Op(op) = &mut self.values[value].def
        {
            op.operands_mut(&mut *visit);
        }
        inst.operands_mut(&mut *visit);
        inst.regions_mut(|region| self.region_operands_mut(region, visit));
    }

    /// The same for a region, with its exit.
    pub fn region_operands_mut(&mut self, region: &mut Region, visit: &mut impl FnMut(&mut Value)) {
        region.insts.iter_mut().for_each(|inst| self.inst_operands_mut(inst, visit));
        region.exit.operands_mut(visit);
    }
}

impl Region {
    /// A region that only exits.
    pub fn exit(exit: Exit) -> Self {
        Region { insts: Vec::new(), exit }
    }

    /// Visits each instruction, nested ones after their construct.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Inst)) {
        for inst in &self.insts {
            visit(inst);
            inst.regions(|region| region.walk(visit));
        }
    }
}

impl Inst {
    /// The values that exist after this instruction.
    pub fn results(&self) -> &[Value] {
        match self {
            Inst::Let(value) => std::slice::from_ref(value),
            Inst::Store { .. } | Inst::Check { .. } | Inst::Report(_) => &[],
            Inst::Load { results, .. }
            | Inst::Atomic { results, .. }
            | Inst::Sync { results, .. }
            | Inst::Image { results, .. }
            | Inst::Call { results, .. }
            | Inst::Block { results, .. }
            | Inst::If { results, .. }
            | Inst::Loop { results, .. } => results,
        }
    }

    /// The label of a construct.
    pub fn label(&self) -> Option<Label> {
        match self {
            Inst::Block { label, .. } | Inst::If { label, .. } | Inst::Loop { label, .. } => {
                Some(*label)
            }
            _ => None,
        }
    }

    /// Visits the operands held in the instruction itself: not a `Let`'s, which are in its [`Op`],
    /// nor those in nested regions.
    pub fn operands_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Inst::Let(_) | Inst::Block { .. } => {}
            Inst::Load { from, .. } => from.operands_mut(&mut visit),
            Inst::Store { values, to, .. } | Inst::Atomic { args: values, at: to, .. } => {
                to.operands_mut(&mut visit);
                values.iter_mut().for_each(visit);
            }
            Inst::Check { condition, fault } => {
                visit(condition);
                fault.operands_mut(&mut visit);
            }
            Inst::Report(fault) => fault.operands_mut(&mut visit),
            Inst::Call { args: values, .. }
            | Inst::Sync { args: values, .. }
            | Inst::Image { args: values, .. }
            | Inst::Loop { init: values, .. } => values.iter_mut().for_each(visit),
            Inst::If { condition, .. } => visit(condition),
        }
    }

    /// Visits the regions directly inside.
    pub fn regions<'a>(&'a self, mut visit: impl FnMut(&'a Region)) {
        match self {
            Inst::Block { body, .. } | Inst::Loop { body, .. } => visit(body),
            Inst::If { then, otherwise, .. } => {
                visit(then);
                visit(otherwise);
            }
            _ => {}
        }
    }

    /// Visits the regions directly inside.
    pub fn regions_mut(&mut self, mut visit: impl FnMut(&mut Region)) {
        match self {
            Inst::Block { body, .. } | Inst::Loop { body, .. } => visit(body),
            Inst::If { then, otherwise, .. } => {
                visit(then);
                visit(otherwise);
            }
            _ => {}
        }
    }
}

impl Exit {
    /// Visits each operand, which the visitor may replace.
    pub fn operands_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Exit::Break(_, values) | Exit::Continue(_, values) | Exit::Return(values) => {
                values.iter_mut().for_each(visit)
            }
            Exit::Fault(fault) => fault.operands_mut(&mut visit),
            Exit::Unreachable => {}
        }
    }
}
