//! Messages. A device sends back only numbers, so each shape of message is a site of its own: to show an
//! enum with fields, the code branches on its variant.

use kernel_ir::{
    Base, BinaryOp, CastOp, CompareOp, Exit, Hole, Inst, Piece, Primitive, Root, Style, Type,
    Value, abi,
};

use super::memory::{Memory, Place};
use super::types::Layout;
use super::{Flow, Lowerer};
use crate::front::tree::{Expr, ExprId, Format, Message, MessagePart};
use crate::front::ty::{Head, Mutability, Ty};

/// The most shapes of one panic's message. Past it, and past [`abi::FAULT_VALUES`], a value shows as `..`.
const MAX_SHAPES: usize = 64;

/// The most elements of an array that a panic sends one by one, if packing them would save values.
const MAX_UNPACKED: u64 = 2;

/// A loop's body, which takes the index and the carried values, and gives the next of those.
type Iteration<'f, L> = dyn FnMut(&mut L, Value, &[Value]) -> Flow<Vec<Value>> + 'f;

#[derive(Clone)]
pub enum Item {
    Text(String),
    Piece(Piece, Vec<Value>),
    Value(Place, Ty, Format),
}

impl Item {
    /// Entries in brackets, with commas between them.
    pub fn list(open: &str, entries: impl IntoIterator<Item = Item>, close: &str) -> Vec<Item> {
        let mut items = vec![Item::Text(open.into())];
        for (index, entry) in entries.into_iter().enumerate() {
            items.extend((index > 0).then(|| Item::Text(", ".into())));
            items.push(entry);
        }
        items.push(Item::Text(close.into()));
        items
    }
}

/// A message in the making.
#[derive(Clone)]
pub struct Draft {
    pub pieces: Vec<Piece>,
    pub values: Vec<Value>,
    /// What is still to be written, last first.
    pending: Vec<Item>,
    shapes: usize,
    sequences: Vec<Sequence>,
}

/// A string or a slice in a panic's message. It has one word so far, and gets its share of the values that
/// are left at the end.
#[derive(Clone)]
struct Sequence {
    place: Place,
    ty: Ty,
    /// Its positions among the pieces and the values.
    piece: usize,
    value: usize,
    /// The words that would hold all of it.
    wanted: usize,
}

impl Draft {
    pub fn of(items: Vec<Item>) -> Draft {
        let pending = items.into_iter().rev().collect();
        Draft { pieces: Vec::new(), values: Vec::new(), pending, shapes: 1, sequences: Vec::new() }
    }

    /// Takes what is to be written next.
    pub fn next(&mut self) -> Option<Item> {
        self.pending.pop()
    }

    pub fn put_next(&mut self, items: Vec<Item>) {
        self.pending.extend(items.into_iter().rev());
    }

    pub fn text(&mut self, text: &str) {
        match self.pieces.last_mut() {
            Some(Piece::Text(last)) => last.push_str(text),
            _ => self.pieces.push(Piece::Text(text.into())),
        }
    }

    /// How many more values one message can take.
    pub fn room(&self) -> usize {
        abi::FAULT_VALUES as usize - self.values.len()
    }

    pub fn push(&mut self, piece: Piece, values: Vec<Value>) {
        self.pieces.push(piece);
        self.values.extend(values);
    }
}

impl Lowerer<'_> {
    pub(super) fn panic(&mut self, expr: &Expr, message: &Message<ExprId>) -> Flow<Place> {
        let draft = self.draft(expr, message)?;
        self.panic_with(draft)
    }

    /// Evaluates a message's arguments.
    pub(super) fn draft(&mut self, expr: &Expr, message: &Message<ExprId>) -> Flow<Draft> {
        let mut args = Vec::new();
        for &arg in &message.args {
            args.push((self.place(arg, Mutability::Shared)?, self.ty(arg)?));
        }
        self.at(expr.span);
        let items = message.parts.iter().map(|part| match part {
            MessagePart::Text(text) => Item::Text(text.clone()),
            MessagePart::Arg(index, format) => {
                Item::Value(args[*index].0.clone(), args[*index].1.clone(), *format)
            }
        });
        Ok(Draft::of(items.collect()))
    }

    /// Writes the rest of a message, and panics with each shape of it.
    fn panic_with(&mut self, mut draft: Draft) -> Flow<Place> {
        while let Some(item) = draft.next() {
            match item {
                Item::Text(text) => draft.text(&text),
                Item::Piece(_, values) if values.len() > draft.room() => draft.text(".."),
                Item::Piece(piece, values) => draft.push(piece, values),
                Item::Value(place, ty, format) if self.has_shapes(&ty, format)? => {
                    let layout = self.layout(&ty)?;
                    let (tag, count) = (self.tag(&place, &layout), layout.variants.len());
                    if self.ir.function.as_constant(tag).is_none() {
                        if draft.shapes * count > MAX_SHAPES {
                            draft.text("..");
                            continue;
                        }
                        draft.shapes *= count;
                    }
                    for variant in 0..count {
                        let is_other = self.ir.compare_with(CompareOp::Ne, tag, variant as u64);
                        self.guard(is_other, &mut |this| {
                            let mut draft = draft.clone();
                            this.describe(&mut draft, place.clone(), &ty, format, variant)?;
                            this.panic_with(draft).map(|_| Exit::Unreachable)
                        })?;
                    }
                    return Err(Exit::Unreachable.into());
                }
                Item::Value(place, ty, format)
                    if matches!(ty.head, Head::Str | Head::Array | Head::Slice) =>
                {
                    self.add_sequence(&mut draft, place, ty, format)?
                }
                Item::Value(place, ty, format) => {
                    if !self.describe(&mut draft, place, &ty, format, 0)? {
                        draft.text("..");
                    }
                }
            }
        }
        self.fill_sequences(&mut draft)?;
        Err(Exit::Fault(self.fault(draft.pieces, draft.values)).into())
    }

    fn add_sequence(
        &mut self,
        draft: &mut Draft,
        place: Place,
        ty: Ty,
        format: Format,
    ) -> Flow<()> {
        let (layout, is_text) = (self.layout(&ty)?, ty.head == Head::Str);
        let len = self.len(&place, &layout);
        let known_len = self.ir.function.as_constant(len);
        let element = if is_text {
            let style = if format.style == Style::Debug { Style::Escaped } else { Style::Char };
            Some(Format { style, ..format }.hole(Primitive::U8))
        } else {
            self.hole(ty.inner(), format)
        };
        let packs = |element: Hole| element.per_word() > 1 && known_len > Some(MAX_UNPACKED);
        let is_spelt_out = is_text || !element.is_some_and(packs);
        if is_spelt_out && self.spell_out(draft, &place, &ty, format)? {
            return Ok(());
        }
        let [open, close] = match (is_text, format.style) {
            (false, _) => ["[", "]"],
            (true, Style::Debug) => ["\"", "\""],
            (true, _) => ["", ""],
        };
        draft.text(open);
        match element {
            Some(element) if draft.room() >= 2 => {
                let wanted =
                    known_len.map_or(usize::MAX, |len| (len as usize).div_ceil(element.per_word()));
                let (piece, value) = (draft.pieces.len(), draft.values.len() + 1);
                draft.sequences.push(Sequence { place, ty, piece, value, wanted });
                draft.push(Piece::Sequence { element, words: 1 }, vec![len, len]);
            }
            _ => draft.text(".."),
        }
        draft.text(close);
        Ok(())
    }

    /// Puts next a literal's text, or each element of a short array. Says whether it was either.
    pub(super) fn spell_out(
        &mut self,
        draft: &mut Draft,
        place: &Place,
        ty: &Ty,
        format: Format,
    ) -> Flow<bool> {
        if ty.head == Head::Str {
            let Some(text) = self.known_text(place) else { return Ok(false) };
            draft.text(&if format.style == Style::Debug {
                format!("{text:?}")
            } else {
                format.pad(&text)
            });
            return Ok(true);
        }
        let layout = self.layout(ty)?;
        let len = self.len(place, &layout);
        let Some(len) =
            self.ir.function.as_constant(len).filter(|&len| len <= abi::FAULT_VALUES.into())
        else {
            return Ok(false);
        };
        let mut entries = Vec::new();
        for index in 0..len {
            let index = self.usize(index);
            let element = self.nth(place.clone(), &layout, index)?;
            entries.push(Item::Value(element, ty.inner().clone(), format));
        }
        draft.put_next(Item::list("[", entries, "]"));
        Ok(true)
    }

    /// Shares the spare values among a message's sequences, and packs their elements.
    fn fill_sequences(&mut self, draft: &mut Draft) -> Flow<()> {
        let (mut room, mut shares) = (draft.room(), vec![1; draft.sequences.len()]);
        for _ in 0..draft.room() {
            for (share, sequence) in shares.iter_mut().zip(&draft.sequences) {
                if room > 0 && *share < sequence.wanted {
                    (*share, room) = (*share + 1, room - 1);
                }
            }
        }
        for (sequence, share) in draft.sequences.iter().zip(shares).rev() {
            if let Piece::Sequence { element, words } = &mut draft.pieces[sequence.piece] {
                *words = share as u8;
                let packed = self.pack(sequence, *element, share)?;
                draft.values.splice(sequence.value..=sequence.value, packed);
            }
        }
        Ok(())
    }

    /// The first elements of a sequence, as [`Piece::Sequence`] takes them.
    fn pack(&mut self, sequence: &Sequence, element: Hole, words: usize) -> Flow<Vec<Value>> {
        let (layout, per_word) = (self.layout(&sequence.ty)?, element.per_word() as u64);
        let (len, most) = (self.len(&sequence.place, &layout), words as u64 * per_word);
        let zero = self.usize(0);
        let mut packed = vec![zero; words];
        // Constant indices leave an array free to stay in registers.
        if let Some(len) = self.ir.function.as_constant(len) {
            for index in 0..len.min(most) {
                let (word, index) = (&mut packed[(index / per_word) as usize], self.usize(index));
                let bits = self.shifted_element(&sequence.place, &layout, index, per_word)?;
                *word = self.ir.binary(BinaryOp::Or, *word, bits);
            }
            return Ok(packed);
        }
        let end = self.ir.binary_with(BinaryOp::UMin, len, most);
        self.for_each_below(end, packed, &mut |this, index, packed| {
            let bits = this.shifted_element(&sequence.place, &layout, index, per_word)?;
            let home = this.ir.binary_with(BinaryOp::UShr, index, per_word.ilog2().into());
            let next = packed.iter().zip(0..).map(|(&word, position)| {
                let is_home = this.ir.compare_with(CompareOp::Eq, home, position);
                let added = this.ir.select(is_home, bits, zero);
                this.ir.binary(BinaryOp::Or, word, added)
            });
            Ok(next.collect())
        })
    }

    /// An element's bits, where they go in their word.
    fn shifted_element(
        &mut self,
        place: &Place,
        layout: &Layout,
        index: Value,
        per_word: u64,
    ) -> Flow<Value> {
        let element = self.nth(place.clone(), layout, index)?;
        let scalar = layout.element.as_ref().ok_or_else(|| self.ill_typed("expected a slice"))?;
        let element = self.read(element, scalar)?.values()[0];
        let (bits, lane) =
            (self.zero_extended(element), self.ir.binary_with(BinaryOp::And, index, per_word - 1));
        let shift = self.ir.binary_with(BinaryOp::Mul, lane, 64 / per_word);
        Ok(self.ir.binary(BinaryOp::Shl, bits, shift))
    }

    /// A scalar's bits, zero-extended to 64.
    pub(super) fn zero_extended(&mut self, value: Value) -> Value {
        let bits = match self.ir.function.ty(value) {
            Type::F32 => self.ir.cast(CastOp::Bitcast, value, Type::I32),
            Type::F64 => self.ir.cast(CastOp::Bitcast, value, Type::I64),
            _ => value,
        };
        self.ir.resize(bits, Type::I64, false)
    }

    /// Lowers a loop over the indices below `end`, which carries some values.
    pub(super) fn for_each_below(
        &mut self,
        end: Value,
        mut init: Vec<Value>,
        each: &mut Iteration<'_, Self>,
    ) -> Flow<Vec<Value>> {
        let function = &mut self.ir.function;
        let [mut params, results] = [(); 2].map(|()| {
            init.iter().map(|&value| function.bound(function.ty(value))).collect::<Vec<_>>()
        });
        let (label, index) = (function.label(), function.bound(Type::I64));
        let body = self.region(|this| {
            let is_below = this.ir.compare(CompareOp::ULt, index, end);
            this.guard(is_below, &mut |_| Ok(Exit::Break(label, params.clone())))?;
            let mut next = each(this, index, &params)?;
            next.push(this.ir.binary_with(BinaryOp::Add, index, 1));
            Ok(Exit::Continue(label, next))
        })?;
        params.push(index);
        init.push(self.usize(0));
        self.ir.insts.push(Inst::Loop { label, results: results.clone(), params, init, body });
        Ok(results)
    }

    /// A string's text, if it is plainly a literal.
    pub(super) fn known_text(&self, place: &Place) -> Option<String> {
        let Place::Memory(Memory { address, len, .. }) = place else { return None };
        let (Base::Root(Root::Table(table)), None) = (address.base, address.index) else {
            return None;
        };
        let len = self.ir.function.as_constant((*len)?)?;
        let bytes =
            self.module.tables[table].bytes.get(address.offset as usize..)?.get(..len as usize)?;
        String::from_utf8(bytes.to_vec()).ok()
    }
}
