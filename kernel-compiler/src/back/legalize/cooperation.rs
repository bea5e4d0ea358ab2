//! Expands the float atomics and the votes that a target lacks, and drops promises of uniformity.

use kernel_ir::spirv::least_float_addend;
use kernel_ir::{
    Address, AtomicOp, Base, BinaryOp, Builder, CompareOp, Exit, Function, Inst, Label, Module,
    Ordering, Region, Root, Shared, Slot, SourceId, SyncOp, Type, Value,
};

use super::format::{Format, from_bits, to_bits};
use super::{Target, rewrite};
use crate::back::root_of;

pub(super) fn legalize(module: &mut Module, entry: &mut Function, target: Target) {
    let mut urn = None;
    rewrite::insts(entry, |b, inst| match *inst {
        Inst::Sync { op: SyncOp::Uniform(_), ref args, .. } => Some(args.clone()),
        Inst::Sync { op: SyncOp::Vote, ref args, source, .. } if !target.votes => {
            let urn = urn.get_or_insert_with(|| Urn::new(module, b.function, source));
            Some(vec![urn.vote(b, args[0])])
        }
        Inst::Atomic { op, ordering, at, ref args, source, .. } if op.is_float() => {
            let (cell, is_buffer) = (Cell { at, source }, matches!(root_of(&at), Root::Buffer(_)));
            let may_flush = b.function.ty(args[0]) == Type::F32 || !target.float_atomic_add;
            Some(vec![match op {
                AtomicOp::FAdd if is_buffer && may_flush => {
                    cell.add_keeping_subnormals(b, ordering, args[0])
                }
                AtomicOp::FAdd if target.float_atomic_add => return None,
                _ => cell.update(b, op.combiner()?, ordering, args[0]),
            }])
        }
        _ => None,
    });
    if let Some(urn) = urn {
        let mut b = Builder::new(entry);
        urn.clear(&mut b);
        let start = b.insts;
        entry.body.insts.splice(..0, start);
    }
}

/// A place that is accessed atomically.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub at: Address,
    pub source: SourceId,
}

impl Cell {
    pub fn load(self, b: &mut Builder, ty: Type) -> Value {
        let result = b.function.bound(ty);
        self.push(b, AtomicOp::Load, Ordering::Relaxed, vec![result], Vec::new());
        result
    }

    fn store(self, b: &mut Builder, value: Value) {
        self.push(b, AtomicOp::Store, Ordering::Relaxed, Vec::new(), vec![value]);
    }

    pub fn modify(self, b: &mut Builder, op: AtomicOp, order: Ordering, args: &[Value]) -> Value {
        let result = b.function.bound(b.function.ty(args[0]));
        self.push(b, op, order, vec![result], args.to_vec());
        result
    }

    fn push(
        self,
        b: &mut Builder,
        op: AtomicOp,
        ordering: Ordering,
        results: Vec<Value>,
        args: Vec<Value>,
    ) {
        b.insts.push(Inst::Atomic {
            op,
            ordering,
            results,
            at: self.at,
            args,
            source: self.source,
        });
    }

    /// The hardware's addition may flush subnormals in buffers. That shows only if the operand is so small
    /// that a subnormal could change it, or that the sum could be one.
    fn add_keeping_subnormals(self, b: &mut Builder, ordering: Ordering, operand: Value) -> Value {
        let (bits, ty) = (to_bits(b, operand), b.function.ty(operand));
        let size = b.binary_with(BinaryOp::And, bits, !Format::of(ty).sign());
        let condition = b.compare_with(CompareOp::ULt, size, least_float_addend(ty));
        let (label, result) = (b.function.label(), b.function.bound(ty));
        let then = b.region(|b| {
            Exit::Break(label, vec![self.update(b, BinaryOp::FAdd, ordering, operand)])
        });
        let otherwise = b.region(|b| {
            Exit::Break(label, vec![self.modify(b, AtomicOp::FAdd, ordering, &[operand])])
        });
        b.insts.push(Inst::If { label, results: vec![result], condition, then, otherwise });
        result
    }

    /// Combines a float with memory's by compare and exchange, and gives the one before. Comparing
    /// bits lets the loop end on a NaN.
    fn update(self, b: &mut Builder, op: BinaryOp, ordering: Ordering, operand: Value) -> Value {
        let bits = if b.function.ty(operand) == Type::F32 { Type::I32 } else { Type::I64 };
        let init = vec![self.load(b, bits)];
        let (label, expected, result) =
            (b.function.label(), b.function.bound(bits), b.function.bound(bits));
        let body = b.region(|b| {
            let old = from_bits(b, expected);
            let new = b.binary(op, old, operand);
            let new = to_bits(b, new);
            // Adding zero, or offering a minimum that loses, then makes no thread wait for another.
            if ordering == Ordering::Relaxed {
                break_if_equal(b, label, new, expected);
            }
            let found = self.modify(b, AtomicOp::CompareExchange, ordering, &[expected, new]);
            break_if_equal(b, label, found, expected);
            Exit::Continue(label, vec![found])
        });
        b.insts.push(Inst::Loop {
            label,
            results: vec![result],
            params: vec![expected],
            init,
            body,
        });
        from_bits(b, result)
    }
}

/// Leaves a loop with `value`, if `other` is the same.
fn break_if_equal(b: &mut Builder, from: Label, value: Value, other: Value) {
    let (condition, label) = (b.compare(CompareOp::Eq, value, other), b.function.label());
    let then = Region::exit(Exit::Break(from, vec![value]));
    let otherwise = Region::exit(Exit::Break(label, Vec::new()));
    b.insts.push(Inst::If { label, results: Vec::new(), condition, then, otherwise });
}

/// Two flags in group memory that votes use in turn, so that a thread which is already at the next
/// vote cannot change this one's result. A flag is never cleared: the group ends once one is set.
struct Urn {
    flags: Root,
    /// Holds the number of the flag whose turn it is.
    turn: Address,
    source: SourceId,
}

impl Urn {
    fn new(module: &mut Module, entry: &mut Function, source: SourceId) -> Self {
        let flags =
            Root::Shared(module.shared.push(Shared { size: 8, sizing: None, align: 4, source }));
        let turn = Root::Slot(entry.slots.push(Slot { size: 4, align: 4 }));
        Urn { flags, turn: Address::at(Base::Root(turn), 0), source }
    }

    fn flag(&self, number: Value) -> Cell {
        let at = Address { base: Base::Root(self.flags), index: Some(number), scale: 4, offset: 0 };
        Cell { at, source: self.source }
    }

    fn barrier(&self, b: &mut Builder) {
        let (results, args) = (Vec::new(), Vec::new());
        b.insts.push(Inst::Sync { op: SyncOp::Barrier, results, args, source: self.source });
    }

    fn clear(&self, b: &mut Builder) {
        let [zero, one] = [0, 1].map(|bits| b.constant(Type::I32, bits));
        self.flag(zero).store(b, zero);
        self.flag(one).store(b, zero);
        b.insts.push(Inst::Store { values: vec![zero], to: self.turn, source: self.source });
        self.barrier(b);
    }

    fn vote(&self, b: &mut Builder, condition: Value) -> Value {
        let (turn, source) = (b.function.bound(Type::I32), self.source);
        b.insts.push(Inst::Load { results: vec![turn], from: self.turn, source });
        let next = b.binary_with(BinaryOp::Xor, turn, 1);
        b.insts.push(Inst::Store { values: vec![next], to: self.turn, source });

        let (label, flag) = (b.function.label(), self.flag(turn));
        let then = b.region(|b| {
            let one = b.constant(Type::I32, 1);
            flag.store(b, one);
            Exit::Break(label, Vec::new())
        });
        let otherwise = Region::exit(Exit::Break(label, Vec::new()));
        b.insts.push(Inst::If { label, results: Vec::new(), condition, then, otherwise });
        self.barrier(b);
        let found = flag.load(b, Type::I32);
        b.compare_with(CompareOp::Ne, found, 0)
    }
}
