//! Expands the atomic operations on floats and halves that a target lacks.

use kernel_ir::spirv::least_float_addend;
use kernel_ir::{
    Address, AtomicOp, BinaryOp, Builder, CastOp, CompareOp, Exit, Function, Inst, Label, Op,
    Ordering, Region, Root, Signature, SourceId, Type, Value,
};

use super::format::{Format, from_bits, to_bits};
use super::{Target, rewrite};
use crate::back::root_of;

pub(super) fn legalize(entry: &mut Function, signature: &Signature, target: Target) {
    rewrite::insts(entry, |b, inst| {
        let Inst::Atomic { op, ordering, at, ref results, ref args, source } = *inst else {
            return None;
        };
        let ty = b.function.ty(*results.first().or(args.first())?);
        let (cell, is_buffer) = (Cell { at, source }, matches!(root_of(&at), Root::Buffer(_)));
        let may_flush = ty == Type::F32 || !target.float_atomic_add;
        Some(vec![match op {
            _ if ty == Type::I16 && !target.half_atomics => {
                cell.within_word(b, (op, ordering), args, signature)
            }
            AtomicOp::Swap if ty == Type::I16 => cell.update(b, ty, ordering, |_, _| args[0]),
            AtomicOp::FAdd if is_buffer && may_flush => {
                cell.add_keeping_subnormals(b, ordering, args[0])
            }
            AtomicOp::FAdd if target.float_atomic_add => return None,
            _ if op.is_float() => cell.combine(b, op.combiner()?, ordering, args[0]),
            _ => return None,
        }])
    });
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

    pub fn store(self, b: &mut Builder, value: Value) {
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
            Exit::Break(label, vec![self.combine(b, BinaryOp::FAdd, ordering, operand)])
        });
        let otherwise = b.region(|b| {
            Exit::Break(label, vec![self.modify(b, AtomicOp::FAdd, ordering, &[operand])])
        });
        b.insts.push(Inst::If { label, results: vec![result], condition, then, otherwise });
        result
    }

    /// Combines a float with memory's, and gives the one before. Comparing bits lets the loop end on a NaN.
    fn combine(self, b: &mut Builder, op: BinaryOp, ordering: Ordering, operand: Value) -> Value {
        let bits = if b.function.ty(operand) == Type::F32 { Type::I32 } else { Type::I64 };
        let old = self.update(b, bits, ordering, |b, old| {
            let old = from_bits(b, old);
            let new = b.binary(op, old, operand);
            to_bits(b, new)
        });
        from_bits(b, old)
    }

    /// Does to an `I16` what an operation would, by way of the word that holds it.
    fn within_word(
        self,
        b: &mut Builder,
        (op, ordering): (AtomicOp, Ordering),
        args: &[Value],
        signature: &Signature,
    ) -> Value {
        let (cell, shift) = self.enclosing_word(b, signature);
        let half_of = |b: &mut Builder, word| {
            let shifted = b.binary(BinaryOp::UShr, word, shift);
            b.resize(shifted, Type::I16, false)
        };
        if op == AtomicOp::Load {
            let word = b.function.bound(Type::I32);
            cell.push(b, op, ordering, vec![word], Vec::new());
            return half_of(b, word);
        }
        let word = cell.update(b, Type::I32, ordering, |b, word| {
            let old = half_of(b, word);
            let new = match op {
                AtomicOp::CompareExchange => {
                    let is_expected = b.compare(CompareOp::Eq, old, args[0]);
                    b.select(is_expected, args[1], old)
                }
                AtomicOp::F16Add => {
                    let [x, y] =
                        [old, args[0]].map(|it| b.cast(CastOp::HalfToFloat, it, Type::F32));
                    let sum = b.binary(BinaryOp::FAdd, x, y);
                    b.cast(CastOp::FloatToHalf, sum, Type::I16)
                }
                _ => args[0],
            };
            let change = b.binary(BinaryOp::Xor, old, new);
            let change = b.resize(change, Type::I32, false);
            let change = b.binary(BinaryOp::Shl, change, shift);
            b.binary(BinaryOp::Xor, word, change)
        });
        half_of(b, word)
    }

    /// The aligned word that holds an `I16`, and that one's position in it in bits. A slice may start in the
    /// middle of a word, and group memory never does.
    fn enclosing_word(self, b: &mut Builder, signature: &Signature) -> (Cell, Value) {
        let Address { base, index, scale, offset } = self.at;
        let mut byte = b.constant(Type::I64, offset.into());
        if let Some(index) = index {
            let index = b.resize(index, Type::I64, false);
            let scaled = b.binary_with(BinaryOp::Mul, index, scale.into());
            byte = b.binary(BinaryOp::Add, scaled, byte);
        }
        let mut low = b.resize(byte, Type::I32, false);
        if let Root::Buffer(param) = root_of(&self.at) {
            let start = b.op(Type::I32, Op::Argument(signature.param(param).offset));
            low = b.binary(BinaryOp::Add, low, start);
        }
        let within = b.binary_with(BinaryOp::And, low, 2);
        let back = b.resize(within, Type::I64, false);
        let index = Some(b.binary(BinaryOp::Sub, byte, back));
        let cell = Cell { at: Address { base, index, scale: 1, offset: 0 }, ..self };
        (cell, b.binary_with(BinaryOp::Shl, within, 3))
    }

    /// Replaces an integer with what `change` makes of it, by compare and exchange, and gives the one before.
    fn update(
        self,
        b: &mut Builder,
        bits: Type,
        ordering: Ordering,
        change: impl FnOnce(&mut Builder, Value) -> Value,
    ) -> Value {
        let init = vec![self.load(b, bits)];
        let (label, expected, result) =
            (b.function.label(), b.function.bound(bits), b.function.bound(bits));
        let body = b.region(|b| {
            let new = change(b, expected);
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
        result
    }
}

/// Leaves a loop with `value`, if `other` is the same.
fn break_if_equal(b: &mut Builder, from: Label, value: Value, other: Value) {
    let (condition, label) = (b.compare(CompareOp::Eq, value, other), b.function.label());
    let then = Region::exit(Exit::Break(from, vec![value]));
    let otherwise = Region::exit(Exit::Break(label, Vec::new()));
    b.insts.push(Inst::If { label, results: Vec::new(), condition, then, otherwise });
}
