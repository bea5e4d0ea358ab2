//! Messages. A device sends back only numbers, so each shape of message is a site of its own: to show an
//! enum, the code branches on its variant.

use kernel_ir::{Base, CompareOp, Exit, Hole, Piece, Primitive, Root, Style, Value, abi};

use super::memory::{Memory, Place};
use super::{Flow, Lowerer};
use crate::front::error::Result;
use crate::front::tree::{Expr, ExprId, Format, Message, MessagePart};
use crate::front::ty::{Head, Mutability, Ty};

/// The most shapes of one message. Past it, and past [`abi::FAULT_VALUES`], a value shows as `..`.
const MAX_SHAPES: usize = 32;

#[derive(Clone)]
pub enum Item {
    Text(String),
    Value(Place, Ty, Format),
}

/// What to do with a finished message and its values.
type Finish<'f, L> = dyn FnMut(&mut L, Vec<Piece>, Vec<Value>) -> Flow<Place> + 'f;

/// A message in the making.
#[derive(Clone)]
pub struct Draft {
    pub pieces: Vec<Piece>,
    pub values: Vec<Value>,
    /// What is still to be written, last first.
    pending: Vec<Item>,
    shapes: usize,
}

impl Draft {
    /// `pending` is last first.
    pub fn of(pending: Vec<Item>) -> Draft {
        Draft { pieces: Vec::new(), values: Vec::new(), pending, shapes: 1 }
    }

    /// Writes the text that is pending before the next value, and takes that value.
    pub fn next_value(&mut self) -> Option<(Place, Ty, Format)> {
        loop {
            match self.pending.pop()? {
                Item::Text(text) => self.text(&text),
                Item::Value(place, ty, format) => return Some((place, ty, format)),
            }
        }
    }

    pub fn text(&mut self, text: &str) {
        match self.pieces.last_mut() {
            Some(Piece::Text(last)) => last.push_str(text),
            _ => self.pieces.push(Piece::Text(text.into())),
        }
    }

    /// Puts a bracketed list next.
    fn list(&mut self, open: String, entries: Vec<(String, Item)>, close: &str) {
        self.pending.push(Item::Text(close.into()));
        for (index, (label, item)) in entries.into_iter().enumerate().rev() {
            self.pending
                .extend([item, Item::Text(if index == 0 { label } else { format!(", {label}") })]);
        }
        self.pending.push(Item::Text(open));
    }
}

impl Lowerer<'_> {
    pub(super) fn panic(&mut self, expr: &Expr, message: &Message<ExprId>) -> Flow<Place> {
        let draft = self.draft(expr, message)?;
        self.write_out(draft, &mut |this, pieces, values| {
            Err(Exit::Fault(this.fault(pieces, values)).into())
        })
    }

    /// Evaluates a message's arguments.
    pub(super) fn draft(&mut self, expr: &Expr, message: &Message<ExprId>) -> Flow<Draft> {
        let mut args = Vec::new();
        for &arg in &message.args {
            args.push((self.place(arg, Mutability::Shared)?, self.ty(arg)?));
        }
        self.at(expr.span);
        let pending = message.parts.iter().rev().map(|part| match part {
            MessagePart::Text(text) => Item::Text(text.clone()),
            MessagePart::Arg(index, format) => {
                Item::Value(args[*index].0.clone(), args[*index].1.clone(), *format)
            }
        });
        Ok(Draft::of(pending.collect()))
    }

    /// Writes the rest of a message, and hands each shape of it to `finish`.
    fn write_out(&mut self, mut draft: Draft, finish: &mut Finish<'_, Self>) -> Flow<Place> {
        while let Some((place, ty, format)) = draft.next_value() {
            let layout = self.layout(&ty)?;
            if !layout.has_tag() || !self.derives_debug(&ty, format)? {
                self.describe(&mut draft, place, &ty, format, 0)?;
                continue;
            }
            let (tag, count) = (self.tag(&place, &layout), layout.variants.len());
            if self.ir.function.as_constant(tag).is_none() {
                if draft.shapes * count > MAX_SHAPES {
                    draft.text("..");
                    continue;
                }
                draft.shapes *= count;
            }
            let unit = self.layout(&Ty::UNIT)?;
            return self.join(&unit, &mut |this, done| {
                for variant in 0..count {
                    let is_other = this.ir.compare_with(CompareOp::Ne, tag, variant as u64);
                    this.guard(is_other, &mut |this| {
                        let mut draft = draft.clone();
                        this.describe(&mut draft, place.clone(), &ty, format, variant)?;
                        let value = this.write_out(draft, finish)?;
                        Ok(this.leave(done, value)?)
                    })?;
                }
                Err(Exit::Unreachable.into())
            });
        }
        finish(self, draft.pieces, draft.values)
    }

    /// Whether a struct or enum shows its fields. The library's all do.
    pub(super) fn derives_debug(&self, ty: &Ty, format: Format) -> Result<bool> {
        let Head::Adt(def) = ty.head else { return Ok(false) };
        Ok(format.style == Style::Debug
            && (self.program.def(def).is_library()
                || self.program.adt(def)?.derives.iter().any(|name| name == "Debug")))
    }

    /// Writes a primitive, or puts the parts of anything else next.
    pub(super) fn describe(
        &mut self,
        draft: &mut Draft,
        place: Place,
        ty: &Ty,
        format: Format,
        variant: usize,
    ) -> Result<()> {
        let layout = self.layout(ty)?;
        let is_char = ty.head == Head::Char;
        if let Some(primitive) = self.primitive(ty).or(is_char.then_some(Primitive::U32)) {
            if draft.values.len() == abi::FAULT_VALUES as usize {
                draft.text("..");
                return Ok(());
            }
            let Format { style, precision, padding } = format;
            let style = match style {
                Style::Debug if is_char => Style::CharDebug,
                _ if is_char => Style::Char,
                style => style,
            };
            draft.values.push(self.read(place, &layout)?.values()[0]);
            draft.pieces.push(Piece::Hole(Hole { primitive, style, precision, padding }));
            return Ok(());
        }
        let item = |place, ty: &Ty| Item::Value(place, ty.clone(), format);
        let known_len = self.len(&place, &layout);
        match (ty.head, self.ir.function.as_constant(known_len)) {
            (Head::Ref(_), _) => draft.pending.push(item(self.follow(place, ty)?, ty.inner())),
            (Head::Str, len) => match self.known_text(&place, len) {
                Some(text) if format.style == Style::Debug => draft.text(&format!("{text:?}")),
                Some(text) => {
                    let most = usize::from(format.precision.unwrap_or(u16::MAX));
                    draft.text(&format.padding.text(&format!("{text:.most$}")))
                }
                None => draft.text(".."),
            },
            (Head::Array | Head::Slice, Some(len)) if len <= abi::FAULT_VALUES.into() => {
                let mut entries = Vec::new();
                for index in 0..len {
                    let index = self.usize(index);
                    entries.push((
                        String::new(),
                        item(self.nth(place.clone(), &layout, index)?, ty.inner()),
                    ));
                }
                draft.list("[".into(), entries, "]");
            }
            (Head::Array | Head::Slice, _) => draft.text("[..]"),
            (Head::Tuple, _) => {
                let entries = layout.variants[0]
                    .iter()
                    .zip(ty.args())
                    .map(|(field, ty)| (String::new(), item(place.field(field), ty)));
                draft.list(
                    "(".into(),
                    entries.collect(),
                    if ty.args().len() == 1 { ",)" } else { ")" },
                );
            }
            (Head::Adt(def), _)
                if self.derives_debug(ty, format)? && !layout.variants.is_empty() =>
            {
                let (adt, types) = (self.program.adt(def)?, self.field_types(ty, variant)?);
                let shape = &adt.variants[variant];
                let label = |name| if shape.is_tuple { String::new() } else { format!("{name}: ") };
                let fields = shape.fields.iter().zip(&layout.variants[variant]).zip(&types);
                let entries = fields
                    .map(|((named, field), ty)| (label(&named.name), item(place.field(field), ty)))
                    .collect();
                let (open, close) = if types.is_empty() {
                    ("", "")
                } else if shape.is_tuple {
                    ("(", ")")
                } else {
                    (" { ", " }")
                };
                draft.list(format!("{}{open}", shape.name), entries, close);
            }
            _ => draft.text(&format!("<{}>", self.program.show(ty))),
        }
        Ok(())
    }

    /// A string's text, if it is plainly a literal.
    pub(super) fn known_text(&self, place: &Place, len: Option<u64>) -> Option<String> {
        let Place::Memory(Memory { address, .. }) = place else { return None };
        let (Base::Root(Root::Table(table)), None) = (address.base, address.index) else {
            return None;
        };
        let bytes =
            self.module.tables[table].bytes.get(address.offset as usize..)?.get(..len? as usize)?;
        String::from_utf8(bytes.to_vec()).ok()
    }
}
