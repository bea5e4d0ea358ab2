//! Rewrites what a target lacks as IR that it has.
//!
//! Both emitters hold an `I8` or `I16` zero-extended in 32 bits, and can count on this afterwards:
//!
//! - No `Bool` is in memory, compared, selected or cast. No argument is under 32 bits.
//! - Specialization constants are read only as `I32`.
//! - A table is one or more whole 32-bit words.
//! - An `I8` or `I16` is only moved, resized, converted as a half, or given to an operation that
//!   means the same on its zero extension. It is sign-extended only to `I32`.
//! - There is no `SRem` or `TrailingZeros`, and bits are counted and reversed only in an `I32`.
//! - `FNeg` and `FAbs` feed only arithmetic, so they need not keep a NaN's bits.
//! - There is no atomic `FMin` or `FMax`, and no `SyncOp::Uniform`. No `I16` is swapped atomically.
//! - Only an `I32` or `I64` is matched.
//!
//! [`Target`] lists the rest.

mod atomics;
mod constants;
mod cooperation;
mod division;
mod float;
mod format;
mod integer;
mod long_division;
mod memory;
mod narrow;
mod rewrite;
mod subnormals;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use kernel_ir::{
    Arena, Builder, Function, FunctionId, IdMap, Inst, Module, Op, Type, UnaryOp, Value,
};

use self::division::Exact;
pub(super) use self::subnormals::MayFlush;
use super::pinned::Pinned;

/// What a target can do by itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Target {
    /// Slots, tables and group memory are bytes, rather than arrays of one 32- or 64-bit type that
    /// take no wide accesses.
    pub untyped_memory: bool,
    /// A bad divisor or shift count gives some value, and does no other harm.
    pub total_integer_ops: bool,
    /// Division and remainder of `I64`s.
    pub wide_division: bool,
    /// `UMulHigh` and `SMulHigh`.
    pub mul_high: bool,
    /// `FloatToU` and `FloatToS` saturate, and give zero for NaN from `F32` to `I32`. Otherwise they
    /// work only within the integer's range, and only to `I32`.
    pub saturating_casts: bool,
    /// An `I64` converts to a float with one rounding, and an unsigned `I32` whatever its top bit.
    pub wide_int_to_float: bool,
    /// `FAbs` and rounding to an integer respect NaN, infinities and zero's sign.
    pub special_values: bool,
    /// `HalfToFloat` and `FloatToHalf`.
    pub half_casts: bool,
    /// `FDiv` and `Sqrt` are correctly rounded.
    pub exact_division: bool,
    /// `SyncOp::Vote`.
    pub votes: bool,
    /// `SyncOp::Match`.
    pub matches: bool,
    /// Atomic operations on an `I16`.
    pub half_atomics: bool,
    /// `AtomicOp::FAdd`, which may flush `F32` subnormals in buffers. Otherwise only some devices have it, and
    /// only for buffers: each ends the second arm of an `If`, whose first arm serves any operand.
    pub float_atomic_add: bool,
}

impl Target {
    pub const PTX: Target = Target {
        untyped_memory: true,
        total_integer_ops: true,
        wide_division: true,
        mul_high: true,
        saturating_casts: true,
        wide_int_to_float: true,
        special_values: true,
        half_casts: true,
        exact_division: true,
        votes: true,
        matches: true,
        half_atomics: true,
        float_atomic_add: true,
    };

    pub const VULKAN: Target = Target {
        untyped_memory: false,
        total_integer_ops: false,
        wide_division: false,
        mul_high: false,
        saturating_casts: false,
        wide_int_to_float: false,
        special_values: false,
        half_casts: false,
        exact_division: false,
        votes: false,
        matches: false,
        half_atomics: false,
        float_atomic_add: false,
    };
}

/// A module that uses only what its target has.
pub(super) struct Legal {
    /// Holds no function that is never called.
    pub module: Module,
    /// The entry's loads that must not be repeated.
    pub pinned: Pinned,
    /// Of each function, and of the entry.
    pub may_flush: BTreeMap<Option<FunctionId>, MayFlush>,
}

/// Rewrites a scheduled module for a target.
pub(super) fn legalize(mut module: Module, target: Target) -> Legal {
    for table in module.tables.values_mut() {
        table.bytes.resize(table.bytes.len().max(1).next_multiple_of(4), 0);
    }
    let mut entry = std::mem::take(&mut module.entry);
    constants::legalize(&mut entry, &module.signature);
    atomics::legalize(&mut entry, &module.signature, target);
    cooperation::legalize(&mut module, &mut entry, target);
    memory::legalize(&mut entry, target);
    // The expansions add branches, but none that guards an access, so they should pin nothing.
    let pinned = Pinned::find(&module, &entry);

    let mut legalizer = Legalizer {
        target,
        original: std::mem::take(&mut module.functions),
        functions: Arena::default(),
        moved: IdMap::default(),
        fallbacks: Vec::new(),
        may_flush: BTreeMap::new(),
    };
    let of_entry = legalizer.operations(&mut entry);
    let Legalizer { functions, mut may_flush, .. } = legalizer;
    may_flush.insert(None, of_entry);
    Legal { module: Module { entry, functions, ..module }, pinned, may_flush }
}

/// Builds the new list of functions, adding each when it is first called.
struct Legalizer {
    target: Target,
    original: Arena<FunctionId, Function>,
    functions: Arena<FunctionId, Function>,
    moved: IdMap<FunctionId, FunctionId>,
    fallbacks: Vec<((Exact, Type), FunctionId)>,
    may_flush: BTreeMap<Option<FunctionId>, MayFlush>,
}

impl Legalizer {
    /// Each step may write operations that only a later one makes legal.
    fn operations(&mut self, function: &mut Function) -> MayFlush {
        let target = self.target;
        rewrite::insts(function, |b, inst| match inst {
            Inst::Call { function, .. } => {
                *function = self.callee(*function);
                None
            }
            _ => rewrite::op(b, inst, |b, value, op| narrow::expand(b, b.function.ty(value), op)),
        });
        let (observed, mut may_flush) = (float::Observed::find(function), MayFlush::default());
        rewrite::ops(function, |b, value, op| {
            if let Some(product) = division::as_product(b, op) {
                return Some(product);
            }
            let first = b.function.values.len();
            let exact = self.exact(b, op);
            let result = exact.or_else(|| float::expand(b, value, op, target, &observed))?;
            if exact.is_some() || matches!(op, Op::Cast(..)) {
                may_flush.extend(b.function, first);
            }
            Some(result)
        });
        if !target.wide_division {
            long_division::legalize(function);
        }
        integer::legalize(function, target);
        may_flush
    }

    fn callee(&mut self, id: FunctionId) -> FunctionId {
        if let Some(&moved) = self.moved.get(id) {
            return moved;
        }
        let mut function = std::mem::take(&mut self.original[id]);
        memory::legalize(&mut function, self.target);
        let may_flush = self.operations(&mut function);
        let moved = self.functions.push(function);
        self.may_flush.insert(Some(moved), may_flush);
        self.moved.insert(id, moved);
        moved
    }

    fn exact(&mut self, b: &mut Builder, op: Op) -> Option<Value> {
        if self.target.exact_division {
            return None;
        }
        match op {
            Op::Unary(UnaryOp::Reciprocal, y) => return Some(division::exact_reciprocal(b, y)),
            Op::Unary(UnaryOp::OrdinarySqrt, x) => return Some(division::root(b, x)),
            _ => {}
        }
        let (exact, args) = Exact::of(op)?;
        let fallback = self.fallback(exact, b.function.ty(args[0]));
        Some(exact.expand(b, args, fallback))
    }

    fn fallback(&mut self, exact: Exact, ty: Type) -> FunctionId {
        if let Some(&(_, id)) = self.fallbacks.iter().find(|(key, _)| *key == (exact, ty)) {
            return id;
        }
        let mut function = exact.fallback(ty);
        integer::legalize(&mut function, self.target);
        let mut may_flush = MayFlush::default();
        may_flush.extend(&function, 0);
        let id = self.functions.push(function);
        self.may_flush.insert(Some(id), may_flush);
        self.fallbacks.push(((exact, ty), id));
        id
    }
}
