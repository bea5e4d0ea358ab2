//! `print!` and its kin, as stores to the buffer that [`abi`] describes.
//!
//! The host joins each thread's messages, so a value of any shape or length is sent piece by piece.

use kernel_ir::{
    self as ir, Address, AtomicOp, Axis, Base, BinaryOp, CompareOp, Id, Inst, Op, Ordering,
    ParamId, ParamKind, Piece, Primitive, Query, Root, Style, Type, Value, abi,
};

use super::format::{Draft, Item};
use super::memory::Place;
use super::{Flow, Lowerer};
use crate::front::error::Result;
use crate::front::library::Lang;
use crate::front::tree::{Expr, ExprId, Format, Message, Stream};
use crate::front::ty::{Head, Mutability, Ty};

/// Where one thread's messages go.
#[derive(Clone, Copy)]
struct Channel {
    buffer: Base,
    stream: Stream,
    /// The thread's number in grid order.
    thread: Value,
}

impl Lowerer<'_> {
    pub(super) fn print(
        &mut self,
        expr: &Expr,
        stream: Stream,
        message: &Message<ExprId>,
    ) -> Flow<Place> {
        let draft = self.draft(expr, message)?;
        let mut thread = self.usize(0);
        for axis in Axis::ALL.into_iter().rev() {
            let [size, index] = [Query::GridSize, Query::GridIndex]
                .map(|query| self.ir.op(Type::I64, Op::Query(query, axis)));
            let before = self.ir.binary(BinaryOp::Mul, thread, size);
            thread = self.ir.binary(BinaryOp::Add, before, index);
        }
        let buffer = Base::Root(Root::Buffer(self.output_param()?));
        self.print_out(Channel { buffer, stream, thread }, draft).map(|()| Place::UNIT)
    }

    fn output_param(&mut self) -> Result<ParamId> {
        let signature = &mut self.module.signature;
        if let Some(index) =
            signature.params().iter().position(|param| param.name == abi::OUTPUT_PARAM)
        {
            return Ok(ParamId::new(index));
        }
        if signature.block_size() + abi::SLICE_SIZE > abi::MAX_BLOCK_SIZE {
            return Err(self.unsupported(format!(
                "this kernel's arguments leave no room for the {} bytes that printing needs",
                abi::SLICE_SIZE
            )));
        }
        Ok(signature.push(
            abi::OUTPUT_PARAM.into(),
            ParamKind::Atomic,
            ir::Layout::Primitive(Primitive::U64),
        ))
    }

    fn print_out(&mut self, channel: Channel, mut draft: Draft) -> Flow<()> {
        while let Some(item) = draft.next() {
            match item {
                Item::Text(text) => draft.text(&text),
                Item::Piece(piece, values) => {
                    if values.len() > draft.room() {
                        self.send(channel, &mut draft)?;
                    }
                    draft.push(piece, values);
                }
                Item::Value(place, ty, format) => {
                    self.print_value(channel, &mut draft, place, &ty, format)?
                }
            }
        }
        self.send(channel, &mut draft)
    }

    fn print_value(
        &mut self,
        channel: Channel,
        draft: &mut Draft,
        place: Place,
        ty: &Ty,
        format: Format,
    ) -> Flow<()> {
        let layout = self.layout(ty)?;
        match ty.head {
            Head::Str | Head::Array | Head::Slice
                if self.spell_out(draft, &place, ty, format)? => {}
            Head::Str => self.print_text(channel, draft, &place, format)?,
            Head::Array | Head::Slice => {
                draft.text("[");
                self.send(channel, draft)?;
                let len = self.len(&place, &layout);
                self.for_each_below(len, Vec::new(), &mut |this, index, _| {
                    let is_later = this.ir.compare_with(CompareOp::Ne, index, 0);
                    this.when(is_later, &mut |this| {
                        this.print_out(channel, Draft::of(vec![Item::Text(", ".into())]))
                    })?;
                    let element = this.nth(place.clone(), &layout, index)?;
                    let element = Item::Value(element, ty.inner().clone(), format);
                    this.print_out(channel, Draft::of(vec![element])).map(|()| Vec::new())
                })?;
                draft.text("]");
            }
            _ if self.has_shapes(ty, format)? => {
                self.send(channel, draft)?;
                let tag = self.tag(&place, &layout);
                for variant in 0..layout.variants.len() {
                    let is_it = self.ir.compare_with(CompareOp::Eq, tag, variant as u64);
                    self.when(is_it, &mut |this| {
                        let mut draft = Draft::of(Vec::new());
                        this.describe(&mut draft, place.clone(), ty, format, variant)?;
                        this.print_out(channel, draft)
                    })?;
                }
            }
            _ if self.describe(draft, place, ty, format, 0)? => {}
            _ => {
                let message = format!(
                    "a kernel cannot print `{}`; print the values that it holds",
                    self.program.show(ty)
                );
                return Err(self.unsupported(message).into());
            }
        }
        Ok(())
    }

    /// Sends a string that is not a literal, a character at a time.
    fn print_text(
        &mut self,
        channel: Channel,
        draft: &mut Draft,
        text: &Place,
        format: Format,
    ) -> Flow<()> {
        let (quote, style) =
            if format.style == Style::Debug { ("\"", Style::Escaped) } else { ("", Style::Char) };
        if style == Style::Char && (format.precision.is_some() || format.padding.width > 0) {
            let message = "a kernel can pad or cut a string only if it is a plain literal";
            return Err(self.unsupported(message).into());
        }
        let hole = Format { style, ..Format::plain() }.hole(Primitive::U32);
        let bytes = self.borrow(text.clone(), &Ty::leaf(Head::Str), Mutability::Shared)?;
        draft.text(quote);
        self.send(channel, draft)?;
        self.for_each_below(bytes.values()[1], Vec::new(), &mut |this, index, _| {
            let args = vec![bytes.clone(), Place::scalar(index)];
            let found = this.call_library(Lang::CharAt, Vec::new(), args)?;
            this.when(found.values()[0], &mut |this| {
                let character = Item::Piece(Piece::Hole(hole), vec![found.values()[1]]);
                this.print_out(channel, Draft::of(vec![character]))
            })?;
            Ok(Vec::new())
        })?;
        draft.text(quote);
        Ok(())
    }

    /// Sends what the draft holds so far, as one message.
    fn send(&mut self, channel: Channel, draft: &mut Draft) -> Flow<()> {
        draft.pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
        if draft.pieces.is_empty() {
            return Ok(());
        }
        let (site, source) = (
            self.sites.fault(std::mem::take(&mut draft.pieces), Vec::new()).site,
            self.sites.source(),
        );
        let tag = site.index() as u64
            | if channel.stream == Stream::Stderr { abi::OUTPUT_STDERR } else { 0 };
        let mut words = vec![self.usize(tag), channel.thread];
        for value in std::mem::take(&mut draft.values) {
            words.push(self.zero_extended(value));
        }
        let count = |this: &mut Self, op, results, by: u32| {
            let args = vec![this.ir.constant(Type::I32, by.into())];
            this.ir.insts.push(Inst::Atomic {
                op,
                ordering: Ordering::Relaxed,
                results,
                at: Address::at(channel.buffer, 0),
                args,
                source,
            });
        };
        let (start, unit) = (self.ir.function.bound(Type::I32), self.layout(&Ty::UNIT)?);
        count(self, AtomicOp::Add, vec![start], words.len() as u32);
        let has_room = self.ir.compare_with(CompareOp::ULt, start, abi::OUTPUT_CAPACITY.into());
        self.branch(has_room, &unit, &mut |this, taken| {
            if taken {
                let index = Some(this.ir.resize(start, Type::I64, false));
                for (offset, &word) in (8..).step_by(8).zip(&words) {
                    let to = Address { base: channel.buffer, index, scale: 8, offset };
                    this.ir.insts.push(Inst::Store { values: vec![word], to, source });
                }
            } else {
                count(this, AtomicOp::Store, Vec::new(), abi::OUTPUT_LEN);
            }
            Ok(Place::UNIT)
        })
        .map(drop)
    }
}
