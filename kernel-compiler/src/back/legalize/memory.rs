//! Turns `Bool`s in memory into bytes. Where slots and tables are typed arrays, it turns slots of
//! mixed types, tables of narrow ones and group memory of either into 32-bit words.

use kernel_ir::BinaryOp::{Add, And, Mul, Or, Shl, UShr};
use kernel_ir::{
    Address, AtomicOp, Builder, CastOp, CompareOp, Function, IdMap, Inst, Ordering, Root, SharedId,
    SlotId, SourceId, Type, UnaryOp, Value,
};

use super::atomics::Cell;
use super::format::{from_bits, to_bits};
use super::integer::{halves, join};
use super::{Target, rewrite};
use crate::back::root_of;

pub(super) fn legalize(function: &mut Function, target: Target) {
    let mut mixed_shared = IdMap::default();
    if !target.untyped_memory {
        let quads = function.matrix_sources();
        split_wide_shared(function, &quads);
        mixed_shared = self::mixed_shared(function, quads);
    }
    let mixed = if target.untyped_memory { IdMap::default() } else { mixed_slots(function) };
    for id in function.slots.ids() {
        if mixed.get(id).is_some() {
            let slot = &mut function.slots[id];
            slot.size = slot.size.next_multiple_of(4);
            slot.align = slot.align.max(4);
        }
    }

    let access = |address: Address, source, ty: Type| {
        let words = match root_of(&address) {
            Root::Slot(slot) => mixed.get(slot).is_some(),
            Root::Table(_) => !target.untyped_memory && ty.size() < 4,
            Root::Shared(shared) => mixed_shared.get(shared).is_some(),
            Root::Buffer(_) => false,
        };
        Access { address, source, words }
    };
    rewrite::insts(function, |b, inst| match inst {
        Inst::Load { results: values, .. } | Inst::Store { values, .. } if values.len() > 1 => None,
        Inst::Load { results, from, source } => {
            let ty = b.function.ty(results[0]);
            let access = access(*from, *source, ty);
            (access.words || ty == Type::Bool).then(|| vec![access.load(b, ty)])
        }
        Inst::Store { values, to, source } => {
            let ty = b.function.ty(values[0]);
            let access = access(*to, *source, ty);
            (access.words || ty == Type::Bool).then(|| {
                access.store(b, values[0]);
                Vec::new()
            })
        }
        _ => None,
    });
}

/// The slots that are accessed as more than one type.
fn mixed_slots(function: &Function) -> IdMap<SlotId, ()> {
    let (mut types, mut mixed) = (IdMap::default(), IdMap::default());
    function.body.walk(&mut |inst| {
        if let Inst::Load { results: values, from: address, .. }
        | Inst::Store { values, to: address, .. } = inst
            && let Root::Slot(slot) = root_of(address)
        {
            let ty = function.ty(values[0]);
            if types.insert(slot, ty).is_some_and(|earlier| earlier != ty) {
                mixed.insert(slot, ());
            }
        }
    });
    mixed
}

/// The group memory that is accessed as more than one type, or as a narrow one, beside `mixed`.
fn mixed_shared(function: &Function, mut mixed: IdMap<SharedId, ()>) -> IdMap<SharedId, ()> {
    let mut types = IdMap::default();
    function.body.walk(&mut |inst| {
        let (address, value) = match inst {
            Inst::Load { results: values, from: at, .. } | Inst::Store { values, to: at, .. } => {
                (at, values[0])
            }
            Inst::Atomic { at, results, args, .. } => {
                (at, *results.first().unwrap_or_else(|| &args[0]))
            }
            _ => return,
        };
        if let Root::Shared(shared) = root_of(address) {
            let ty = function.ty(value);
            if types.insert(shared, ty).is_some_and(|earlier| earlier != ty) || ty.size() < 4 {
                mixed.insert(shared, ());
            }
        }
    });
    mixed
}

/// The group memory in `quads` holds vectors of four words, which stay whole.
fn split_wide_shared(function: &mut Function, quads: &IdMap<SharedId, ()>) {
    rewrite::insts(function, |b, inst| {
        let loads = matches!(inst, Inst::Load { .. });
        let (Inst::Load { results: values, from: address, source }
        | Inst::Store { values, to: address, source }) = inst
        else {
            return None;
        };
        let Root::Shared(shared) = root_of(address) else { return None };
        let is_quad = values.len() == 4 && b.function.ty(values[0]).size() == 4;
        if values.len() == 1 || (is_quad && quads.get(shared).is_some()) {
            return None;
        }
        let mut access = Access { address: *address, source: *source, words: false };
        let mut loaded = Vec::new();
        for &value in values.iter() {
            let ty = b.function.ty(value);
            if loads {
                loaded.push(access.load(b, ty))
            } else {
                access.store(b, value)
            }
            access.address.offset += ty.size();
        }
        Some(loaded)
    });
}

/// A load or store of one scalar.
#[derive(Clone, Copy)]
struct Access {
    address: Address,
    source: SourceId,
    /// Whether the memory holds only `I32`s.
    words: bool,
}

impl Access {
    fn load(self, b: &mut Builder, ty: Type) -> Value {
        match ty {
            Type::Bool => {
                let byte = self.load(b, Type::I8);
                b.compare_with(CompareOp::Ne, byte, 0)
            }
            Type::F32 | Type::F64 if self.words => {
                let bits = self.load(b, if ty == Type::F32 { Type::I32 } else { Type::I64 });
                from_bits(b, bits)
            }
            Type::I64 if self.words => {
                let low = self.load(b, Type::I32);
                let high = self.next_word().load(b, Type::I32);
                join(b, low, high)
            }
            Type::I8 | Type::I16 if self.words => {
                let (word, shift) = self.enclosing_word(b);
                let word = match word.contended() {
                    Some(cell) => cell.load(b, Type::I32),
                    None => word.load(b, Type::I32),
                };
                let shifted = b.binary(UShr, word, shift);
                b.cast(CastOp::Truncate, shifted, ty)
            }
            _ => {
                let result = b.function.bound(ty);
                let (from, source) = (self.address, self.source);
                b.insts.push(Inst::Load { results: vec![result], from, source });
                result
            }
        }
    }

    fn store(self, b: &mut Builder, value: Value) {
        match b.function.ty(value) {
            Type::Bool => {
                let byte = b.cast(CastOp::ZeroExtend, value, Type::I8);
                self.store(b, byte);
            }
            Type::F32 | Type::F64 if self.words => {
                let bits = to_bits(b, value);
                self.store(b, bits);
            }
            Type::I64 if self.words => {
                let (low, high) = halves(b, value);
                self.store(b, low);
                self.next_word().store(b, high);
            }
            ty @ (Type::I8 | Type::I16) if self.words => {
                let (word, shift) = self.enclosing_word(b);
                let mask = b.constant(Type::I32, ty.mask());
                let field = b.binary(Shl, mask, shift);
                let others = b.unary(UnaryOp::Not, field);
                let wide = b.cast(CastOp::ZeroExtend, value, Type::I32);
                let placed = b.binary(Shl, wide, shift);
                if let Some(cell) = word.contended() {
                    cell.modify(b, AtomicOp::And, Ordering::Relaxed, &[others]);
                    cell.modify(b, AtomicOp::Or, Ordering::Relaxed, &[placed]);
                    return;
                }
                let old = word.load(b, Type::I32);
                let kept = b.binary(And, old, others);
                let new = b.binary(Or, kept, placed);
                word.store(b, new);
            }
            _ => {
                let (to, source) = (self.address, self.source);
                b.insts.push(Inst::Store { values: vec![value], to, source });
            }
        }
    }

    /// The word as an atomic, if other threads may be writing its other bytes.
    fn contended(self) -> Option<Cell> {
        let is_shared = matches!(root_of(&self.address), Root::Shared(_));
        is_shared.then_some(Cell { at: self.address, source: self.source })
    }

    fn next_word(mut self) -> Self {
        self.address.offset += 4;
        self
    }

    /// The word that holds the addressed byte, and the byte's position in it in bits.
    fn enclosing_word(mut self, b: &mut Builder) -> (Self, Value) {
        let Address { base, index, scale, offset } = self.address;
        let Some(index) = index.filter(|_| !scale.is_multiple_of(4)) else {
            self.address.offset &= !3;
            return (self, b.constant(Type::I32, u64::from(offset % 4 * 8)));
        };
        let index = b.resize(index, Type::I32, false);
        let scaled = b.binary_with(Mul, index, scale.into());
        let byte = b.binary_with(Add, scaled, offset.into());
        let word = b.binary_with(UShr, byte, 2);
        self.address = Address { base, index: Some(word), scale: 4, offset: 0 };
        let within = b.binary_with(And, byte, 3);
        (self, b.binary_with(Shl, within, 3))
    }
}
