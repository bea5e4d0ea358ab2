//! The text of each type: what its `Debug`, `Display` and their kin write.

use kernel_ir::{BinaryOp, CompareOp, Hole, Padding, Piece, Primitive, Style, Type};

use super::Lowerer;
use super::format::{Draft, Item};
use super::memory::Place;
use crate::front::error::{Error, Result};
use crate::front::items::{DefId, Origin};
use crate::front::library::Lang;
use crate::front::tree::Format;
use crate::front::ty::{Head, IntTy, Ty};

/// What std's errors display. An enum has a text for each variant.
const ERRORS: [(Lang, &[&str]); 7] = [
    (Lang::TryFromIntError, &["out of range integral type conversion attempted"]),
    (Lang::TryFromSliceError, &["could not convert slice to array"]),
    (Lang::TryFromCharError, &["unicode code point out of range"]),
    (Lang::CharTryFromError, &["converted integer out of range for `char`"]),
    (Lang::ParseBoolError, &["provided string was not `true` or `false`"]),
    (Lang::GetDisjointMutError, &["an index is out of bounds", "there were overlapping indices"]),
    (
        Lang::IntErrorKind,
        &[
            "cannot parse integer from empty string",
            "invalid digit found in string",
            "number too large to fit in target type",
            "number too small to fit in target type",
            "number would be zero for non-zero type",
        ],
    ),
];

/// The most bytes of a string that the message of a failed slicing quotes.
const EXCERPT_LEN: usize = 256;

impl Lowerer<'_> {
    /// Whether a type's text takes another shape for each of its variants.
    pub(super) fn has_shapes(&mut self, ty: &Ty, format: Format) -> Result<bool> {
        let Head::Adt(def) = ty.head else { return Ok(false) };
        let layout = self.layout(ty)?;
        Ok(layout.has_tag()
            && layout.variants.iter().any(|fields| !fields.is_empty())
            && self.derives_debug(def, format)?)
    }

    fn derives_debug(&self, def: DefId, format: Format) -> Result<bool> {
        let adt = self.program.adt(def)?;
        Ok(format.style == Style::Debug && adt.derives.iter().any(|name| name == "Debug"))
    }

    /// Puts the parts of a value next, and says whether the compiler knows them. Strings and slices are
    /// the caller's job.
    pub(super) fn describe(
        &mut self,
        draft: &mut Draft,
        place: Place,
        ty: &Ty,
        format: Format,
        variant: usize,
    ) -> Result<bool> {
        let layout = self.layout(ty)?;
        let items = match (self.hole(ty, format), ty.head) {
            (Some(hole), _) => {
                vec![Item::Piece(Piece::Hole(hole), self.read(place, &layout)?.values().to_vec())]
            }
            (_, Head::Int(int)) => {
                let primitive = if int == IntTy::I128 { Primitive::I64 } else { Primitive::U64 };
                let halves = self.read(place, &layout)?.values().to_vec();
                vec![Item::Piece(Piece::Wide(format.hole(primitive)), halves)]
            }
            (_, Head::Ref(_)) => {
                vec![Item::Value(self.follow(place, ty)?, ty.inner().clone(), format)]
            }
            (_, Head::Tuple) if ty.args().is_empty() => vec![Item::Text(format.pad("()"))],
            (_, Head::Tuple) => {
                let close = if ty.args().len() == 1 { ",)" } else { ")" };
                let fields = layout.variants[0].iter().zip(ty.args());
                let fields =
                    fields.map(|(at, ty)| Item::Value(place.field(at), ty.clone(), format));
                Item::list("(", fields, close)
            }
            (_, Head::Never) => Vec::new(),
            (_, Head::Adt(_)) if layout.variants.is_empty() => Vec::new(),
            (_, Head::Adt(def)) if self.derives_debug(def, format)? => {
                self.derived(def, &place, ty, format, variant)?
            }
            (_, Head::Adt(def)) if !self.program.def(def).is_library() => {
                return Err(self.own_formatting(def, format.style));
            }
            (_, Head::Adt(def)) => match self.handwritten(def, &place, ty, format)? {
                Some(items) => items,
                None => return Ok(false),
            },
            _ => return Ok(false),
        };
        draft.put_next(items);
        Ok(true)
    }

    fn own_formatting(&self, def: DefId, style: Style) -> Error {
        let name = &self.program.def(def).name;
        let implemented = match style {
            Style::Debug => {
                return self.unsupported(format!(
                "this may show a `{name}`, and kernels cannot run its own `Debug`; \
                 put `#[derive(Debug)]` below its `#[device]`, or print its fields with a message of your own"
            ));
            }
            Style::LowerHex => "LowerHex",
            Style::UpperHex => "UpperHex",
            Style::Binary => "Binary",
            Style::LowerExp => "LowerExp",
            _ => "Display",
        };
        self.unsupported(format!(
        "kernels cannot run the `{implemented}` of `{name}`; derive `Debug` and write `{{:?}}`, or print its fields"
    ))
    }

    /// How a type of one scalar shows.
    pub(super) fn hole(&self, ty: &Ty, format: Format) -> Option<Hole> {
        if ty.head == Head::Char {
            let style = if format.style == Style::Debug { Style::CharDebug } else { Style::Char };
            return Some(Format { style, ..format }.hole(Primitive::U32));
        }
        let bare = Format { style: format.style, ..Format::plain() };
        // `half` passes its flags on only for `{}` and `{:?}`.
        Some(match (self.types.primitive(ty)?, format.style) {
            (primitive, Style::Display | Style::Debug) => format.hole(primitive),
            (half @ (Primitive::F16 | Primitive::Bf16), Style::LowerExp) => bare.hole(half),
            (Primitive::F16 | Primitive::Bf16, _) => bare.hole(Primitive::U16),
            (primitive, _) => format.hole(primitive),
        })
    }

    fn fields(&mut self, place: &Place, ty: &Ty, variant: usize) -> Result<Vec<(Place, Ty)>> {
        let (layout, types) = (self.layout(ty)?, self.types().field_types(ty, variant)?);
        Ok(layout.variants[variant].iter().map(|field| place.field(field)).zip(types).collect())
    }

    /// One text for each of a type's variants.
    fn choice(&mut self, place: &Place, ty: &Ty, mut texts: Vec<String>) -> Result<Item> {
        if texts.len() == 1 {
            return Ok(Item::Text(texts.remove(0)));
        }
        let layout = self.layout(ty)?;
        let tag = self.tag(place, &layout);
        Ok(match self.ir.function.as_constant(tag) {
            Some(tag) if tag < texts.len() as u64 => Item::Text(texts.remove(tag as usize)),
            _ => Item::Piece(Piece::Choice(texts), vec![tag]),
        })
    }

    /// What `derive(Debug)` writes.
    fn derived(
        &mut self,
        def: DefId,
        place: &Place,
        ty: &Ty,
        format: Format,
        variant: usize,
    ) -> Result<Vec<Item>> {
        let adt = self.program.adt(def)?;
        if adt.variants.iter().all(|variant| variant.fields.is_empty()) {
            let names = adt.variants.iter().map(|variant| variant.name.clone()).collect();
            return Ok(vec![self.choice(place, ty, names)?]);
        }
        let (shape, fields) = (&adt.variants[variant], self.fields(place, ty, variant)?);
        let fields = fields.into_iter().map(|(place, ty)| Item::Value(place, ty, format));
        if shape.fields.is_empty() {
            return Ok(vec![Item::Text(shape.name.clone())]);
        } else if shape.is_tuple {
            return Ok(Item::list(&format!("{}(", shape.name), fields, ")"));
        }
        let mut items = vec![Item::Text(shape.name.clone())];
        for (index, (named, field)) in shape.fields.iter().zip(fields).enumerate() {
            let before = if index == 0 { " {" } else { "," };
            items.extend([Item::Text(format!("{before} {}: ", named.name)), field]);
        }
        items.push(Item::Text(" }".into()));
        Ok(items)
    }

    /// What a type of the library writes, where the crate that it stands for does not derive that.
    fn handwritten(
        &mut self,
        def: DefId,
        place: &Place,
        ty: &Ty,
        format: Format,
    ) -> Result<Option<Vec<Item>>> {
        let (def, fields) = (self.program.def(def), self.fields(place, ty, 0)?);
        let (name, item) = (def.name.as_str(), def.lang());
        let shown = |index: usize, format| {
            let (place, ty) = fields[index].clone();
            Item::Value(place, ty, format)
        };
        let (field, text) = (|index| shown(index, format), |text: &str| Item::Text(text.into()));
        if let Some((_, texts)) = ERRORS.iter().find(|error| Some(error.0) == item) {
            let texts = texts.iter().map(|text| format.pad(text)).collect();
            return Ok(Some(vec![self.choice(place, ty, texts)?]));
        } else if matches!(def.names.origin, Origin::Library("glam")) {
            let mut fields = fields;
            if name.contains("Affine") {
                let (matrix, ty) = fields.remove(0);
                fields.splice(..0, self.fields(&matrix, &ty, 0)?);
            }
            return self.glam(name, fields, format).map(Some);
        }
        let Some(item) = item else { return Ok(None) };
        Ok(Some(match item {
            Lang::Wrapping | Lang::Saturating | Lang::NonZero | Lang::ParseIntError => {
                vec![field(0)]
            }
            Lang::Range => vec![field(0), text(".."), field(1)],
            Lang::RangeFrom => vec![field(0), text("..")],
            Lang::RangeTo => vec![text(".."), field(0)],
            Lang::RangeToInclusive => vec![text("..="), field(0)],
            Lang::RangeFull => vec![text("..")],
            Lang::RangeInclusive => {
                let state = self.either(&fields[2].0, ["", " (exhausted)"])?;
                vec![field(0), text("..="), field(1), state]
            }
            Lang::F16x2 | Lang::Bf16x2 => {
                let layout = self.layout(ty)?;
                let word = self.read(place.clone(), &layout)?.values()[0];
                let hole =
                    format.hole(if item == Lang::F16x2 { Primitive::F16 } else { Primitive::Bf16 });
                let halves = [0, 16].map(|shift| {
                    let shifted = self.ir.binary_with(BinaryOp::UShr, word, shift);
                    Item::Piece(Piece::Hole(hole), vec![self.ir.resize(shifted, Type::I16, false)])
                });
                Item::list("[", halves, "]")
            }
            Lang::Complex
                if format.style == Style::Display && format.padding == Padding::default() =>
            {
                let mut items = Vec::new();
                for ((part, ty), plus) in fields.iter().zip(["", "+"]) {
                    let Some(part) = self.sign_and_size(part, ty, plus, format)? else {
                        return Ok(None);
                    };
                    items.extend(part);
                }
                items.push(text("i"));
                items
            }
            Lang::Discriminant => vec![text("Discriminant("), field(0), text(")")],
            Lang::BuildHasherDefault => vec![text(name)],
            Lang::PhantomData if is_nameless(ty.inner()) => vec![text(&self.program.show(ty))],
            Lang::Utf8Error => {
                let (len, len_ty) = &fields[1];
                let layout = self.layout(len_ty)?;
                let tag = self.tag(len, &layout);
                let is_invalid = self.ir.compare_with(CompareOp::Eq, tag, 1);
                let (len, len_ty) = self.fields(len, len_ty, 1)?.remove(0);
                let len = self.layout(&len_ty).and_then(|layout| self.read(len, &layout))?;
                let (len, none) = (
                    self.ir.resize(len.values()[0], Type::I32, false),
                    self.ir.constant(Type::I32, 0),
                );
                let invalid = (1..=3).map(|len| format!("invalid utf-8 sequence of {len} bytes"));
                let texts = ["incomplete utf-8 byte sequence".into()].into_iter().chain(invalid);
                let len = self.ir.select(is_invalid, len, none);
                let problem = Item::Piece(Piece::Choice(texts.collect()), vec![len]);
                vec![problem, text(" from index "), shown(0, Format::plain())]
            }
            Lang::Excerpt => {
                let whole = self.follow(fields[0].0.clone(), &fields[0].1)?;
                match self.known_text(&whole) {
                    Some(whole) => {
                        let (start, rest) = whole.split_at(whole.floor_char_boundary(EXCERPT_LEN));
                        vec![text(&format!(
                            "`{start}`{}",
                            if rest.is_empty() { "" } else { "[...]" }
                        ))]
                    }
                    None => vec![text("`"), field(0), text("`")],
                }
            }
            Lang::ToLowercase | Lang::ToUppercase if format.style == Style::Display => {
                let layout = self.layout(ty)?;
                let iter = self.read(place.clone(), &layout)?;
                let &[a, b, c, start, end] = iter.values() else { return Ok(None) };
                let chars = [a, b, c].into_iter().zip(0..).map(|(char, index)| {
                    let is_reached = self.ir.compare_with(CompareOp::ULe, start, index);
                    let is_past = self.ir.compare_with(CompareOp::ULe, end, index);
                    let [zero, one] = [0, 1].map(|len| self.usize(len));
                    let len = self.ir.select(is_reached, one, zero);
                    let values = vec![
                        self.ir.select(is_past, zero, len),
                        self.ir.resize(char, Type::I64, false),
                    ];
                    let element =
                        Format { style: Style::Char, ..Format::plain() }.hole(Primitive::U32);
                    Item::Piece(Piece::Sequence { element, words: 1 }, values)
                });
                chars.collect()
            }
            _ => return Ok(None),
        }))
    }

    /// The first text if a `bool` is false, and else the second.
    fn either(&mut self, flag: &Place, texts: [&str; 2]) -> Result<Item> {
        let layout = self.layout(&Ty::BOOL)?;
        let flag = self.read(flag.clone(), &layout)?.values()[0];
        let index = self.ir.resize(flag, Type::I32, false);
        Ok(match self.ir.function.as_constant(index) {
            Some(index) => Item::Text(texts[index as usize].into()),
            None => Item::Piece(Piece::Choice(texts.map(String::from).into()), vec![index]),
        })
    }

    /// A number of one scalar, as `plus` or `-` and then what it is without that. Minus zero and the least integer
    /// keep their own signs.
    fn sign_and_size(
        &mut self,
        number: &Place,
        ty: &Ty,
        plus: &str,
        format: Format,
    ) -> Result<Option<[Item; 2]>> {
        let layout = self.layout(ty)?;
        let &[value] = self.read(number.clone(), &layout)?.values() else { return Ok(None) };
        let (less, minus) = match ty.head {
            Head::Float(_) => (CompareOp::FLt, BinaryOp::FSub),
            Head::Int(int) if int.is_signed() => (CompareOp::SLt, BinaryOp::Sub),
            Head::Int(_) => (CompareOp::ULt, BinaryOp::Sub),
            _ => return Ok(None),
        };
        let zero = self.ir.constant(self.ir.function.ty(value), 0);
        let is_negative = self.ir.compare(less, value, zero);
        let negated = self.ir.binary(minus, zero, value);
        let size = self.ir.select(is_negative, negated, value);
        let sign = self.either(&is_negative.into(), [plus, "-"])?;
        Ok(Some([sign, Item::Value(size.into(), ty.clone(), format)]))
    }

    /// A vector, a quaternion, or for `{}` the columns of a matrix or a transform.
    fn glam(&mut self, name: &str, fields: Vec<(Place, Ty)>, format: Format) -> Result<Vec<Item>> {
        let is_debug = format.style == Style::Debug;
        let mut items = Vec::new();
        for (place, ty) in fields {
            let precision = format.precision.filter(|_| ty != Ty::BOOL);
            items.push(match is_debug {
                true if ty == Ty::BOOL => self.either(&place, ["0x0", "0xffffffff"])?,
                true => Item::Value(place, ty, format),
                false => Item::Value(place, ty, Format { precision, ..Format::plain() }),
            });
        }
        Ok(if is_debug {
            Item::list(&format!("{name}("), items, ")")
        } else {
            Item::list("[", items, "]")
        })
    }
}

/// Whether `type_name` spells a type without a module's path, which only rustc knows.
fn is_nameless(ty: &Ty) -> bool {
    match ty.head {
        Head::Tuple => ty.args().iter().all(is_nameless),
        Head::Array | Head::Slice | Head::Ref(_) => is_nameless(ty.inner()),
        head => head.is_scalar() || head == Head::Str,
    }
}
