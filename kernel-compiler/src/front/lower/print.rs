//! `print!` and its kin, as stores to the buffer that [`abi`] describes.
//!
//! The host joins each thread's messages, so a value of any shape or length is sent piece by piece.

use kernel_ir::{
    self as ir, Address, AtomicOp, Axis, Base, BinaryOp, CastOp, CompareOp, Exit, Id, Inst, Op,
    Ordering, ParamId, ParamKind, Primitive, Query, Root, Style, Type, Value, abi,
};

use super::format::{Draft, Item};
use super::memory::Place;
use super::{Flow, Lowerer};
use crate::front::error::Result;
use crate::front::tree::{Expr, ExprId, Format, Message, Stream};
use crate::front::ty::{Head, Ty};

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
        while let Some((place, ty, format)) = draft.next_value() {
            if draft.values.len() == abi::FAULT_VALUES as usize {
                self.send(channel, &mut draft)?;
            }
            let layout = self.layout(&ty)?;
            let len = self.len(&place, &layout);
            let known_len = self.ir.function.as_constant(len);
            if layout.has_tag() && self.derives_debug(&ty, format)? {
                self.send(channel, &mut draft)?;
                let tag = self.tag(&place, &layout);
                for variant in 0..layout.variants.len() {
                    let is_it = self.ir.compare_with(CompareOp::Eq, tag, variant as u64);
                    self.when(is_it, &mut |this| {
                        let mut draft = Draft::of(Vec::new());
                        this.describe(&mut draft, place.clone(), &ty, format, variant)?;
                        this.print_out(channel, draft)
                    })?;
                }
            } else if matches!(ty.head, Head::Array | Head::Slice)
                && known_len.is_none_or(|len| len > abi::FAULT_VALUES.into())
            {
                draft.text("[");
                self.send(channel, &mut draft)?;
                self.for_each_below(len, &mut |this, index| {
                    let is_later = this.ir.compare_with(CompareOp::Ne, index, 0);
                    this.when(is_later, &mut |this| {
                        this.print_out(channel, Draft::of(vec![Item::Text(", ".into())]))
                    })?;
                    let element = this.nth(place.clone(), &layout, index)?;
                    this.print_out(
                        channel,
                        Draft::of(vec![Item::Value(element, ty.inner().clone(), format)]),
                    )
                })?;
                draft.text("]");
            } else if let (Head::Str, None, Place::Memory(text)) =
                (ty.head, self.known_text(&place, known_len), &place)
            {
                if format.precision.is_some() || format.padding.width > 0 {
                    let message = "a kernel can pad or cut a string only if it is a plain literal";
                    return Err(self.unsupported(message).into());
                }
                let (quote, bytes) =
                    (if format.style == Style::Debug { "\"" } else { "" }, self.reference(*text));
                draft.text(quote);
                self.send(channel, &mut draft)?;
                self.for_each_below(len, &mut |this, index| {
                    this.print_char_at(channel, bytes.clone(), index)
                })?;
                draft.text(quote);
            } else {
                self.describe(&mut draft, place, &ty, format, 0)?;
            }
        }
        self.send(channel, &mut draft)
    }

    fn print_char_at(&mut self, channel: Channel, bytes: Place, index: Value) -> Flow<()> {
        let found =
            self.call_library("str", "char_at", Vec::new(), vec![bytes, Place::scalar(index)])?;
        let character =
            Item::Value(Place::scalar(found.values()[1]), Ty::leaf(Head::Char), Format::plain());
        self.when(found.values()[0], &mut |this| {
            this.print_out(channel, Draft::of(vec![character.clone()]))
        })
    }

    fn for_each_below(
        &mut self,
        end: Value,
        each: &mut dyn FnMut(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        let (label, index, zero) =
            (self.ir.function.label(), self.ir.function.bound(Type::I64), self.usize(0));
        let body = self.region(|this| {
            let is_below = this.ir.compare(CompareOp::ULt, index, end);
            this.guard(is_below, &mut |_| Ok(Exit::Break(label, Vec::new())))?;
            each(this, index)?;
            Ok(Exit::Continue(label, vec![this.ir.binary_with(BinaryOp::Add, index, 1)]))
        })?;
        self.ir.insts.push(Inst::Loop {
            label,
            results: Vec::new(),
            params: vec![index],
            init: vec![zero],
            body,
        });
        Ok(())
    }

    /// Sends what the draft holds so far, as one message.
    fn send(&mut self, channel: Channel, draft: &mut Draft) -> Flow<()> {
        draft.pieces.retain(|piece| !matches!(piece, ir::Piece::Text(text) if text.is_empty()));
        if draft.pieces.is_empty() {
            return Ok(());
        }
        let (site, source) =
            (self.fault(std::mem::take(&mut draft.pieces), Vec::new()).site, self.source());
        let tag = site.index() as u64
            | if channel.stream == Stream::Stderr { abi::OUTPUT_STDERR } else { 0 };
        let mut words = vec![self.usize(tag), channel.thread];
        for value in std::mem::take(&mut draft.values) {
            let bits = match self.ir.function.ty(value) {
                Type::F32 => self.ir.cast(CastOp::Bitcast, value, Type::I32),
                Type::F64 => self.ir.cast(CastOp::Bitcast, value, Type::I64),
                _ => value,
            };
            words.push(self.ir.resize(bits, Type::I64, false));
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
