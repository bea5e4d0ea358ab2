//! The layout that rustc gives a type on a 64-bit host, where that can be known without asking it.

use super::Types;
use crate::front::error::{Error, Result};
use crate::front::items::DefId;
use crate::front::library::Lang;
use crate::front::syntax::attributes::Repr;
use crate::front::tree::ExprKind;
use crate::front::ty::{Head, IntTy, Ty};

/// The library's types that have the layout of the one value that they hold.
const WRAPPERS: [Lang; 7] = [
    Lang::Cell,
    Lang::ManuallyDrop,
    Lang::MaybeUninit,
    Lang::NonZero,
    Lang::Reverse,
    Lang::Saturating,
    Lang::Wrapping,
];

#[derive(Clone)]
pub struct HostLayout {
    pub size: u64,
    pub align: u64,
    /// Of a struct's fields, if Rust promises them.
    offsets: Option<Vec<u64>>,
}

impl HostLayout {
    fn new(size: u64, align: u64) -> Self {
        HostLayout { size, align, offsets: None }
    }

    /// Unless it must keep the fields in order, rustc sorts them so that no padding lies between.
    fn record(fields: &[HostLayout], repr: Repr) -> Self {
        let (mut size, mut align, mut offsets) = (0u64, u64::from(repr.align.max(1)), Vec::new());
        for field in fields {
            let own =
                if repr.packed == 0 { field.align } else { field.align.min(repr.packed.into()) };
            let offset = size.next_multiple_of(if repr.ordered { own } else { 1 });
            offsets.push(offset);
            (size, align) = (offset + field.size, align.max(own));
        }
        let size = size.next_multiple_of(align);
        let is_promised = repr.ordered || size == 0;
        HostLayout { size, align, offsets: is_promised.then_some(offsets) }
    }

    fn union(members: impl Iterator<Item = HostLayout>) -> Self {
        let (size, align) = members
            .fold((0, 1), |(size, align), member| (member.size.max(size), member.align.max(align)));
        HostLayout::new(size.next_multiple_of(align), align)
    }
}

impl Types<'_> {
    pub fn host_layout(&mut self, ty: &Ty) -> Result<HostLayout> {
        let layout = self.layout(ty)?;
        let in_order = Repr { ordered: true, ..Repr::default() };
        match ty.head {
            Head::Int(IntTy::I128 | IntTy::U128) => Ok(HostLayout::new(16, 16)),
            Head::FnPointer => Ok(HostLayout::new(8, 8)),
            head if head.is_scalar()
                || head == Head::Never
                || matches!(head, Head::Ref(_) | Head::Item(_)) =>
            {
                Ok(HostLayout::new(layout.size.into(), layout.align.into()))
            }
            Head::Array => {
                let element = self.host_layout(ty.inner())?;
                Ok(HostLayout::new(element.size * u64::from(layout.len), element.align))
            }
            Head::Tuple => Ok(HostLayout::record(&self.host_fields(ty, 0)?, Repr::default())),
            _ if let Some(payload) = self.nullable(ty)? => self.host_layout(&payload),
            Head::Adt(def) if self.program.adt(def)?.is_enum => self.enum_layout(ty, def),
            Head::Adt(def) if !self.program.def(def).is_library() => {
                Ok(HostLayout::record(&self.host_fields(ty, 0)?, self.program.adt(def)?.repr))
            }
            Head::Adt(def)
                if layout.size == 0
                    || self.wrapped(ty)?.is_some()
                    || self.element_layout(ty)?.is_some() =>
            {
                let repr = Repr { align: self.program.adt(def)?.repr.align, ..in_order };
                Ok(HostLayout::record(&self.host_fields(ty, 0)?, repr))
            }
            _ => Err(self.unknown_layout(ty)),
        }
    }

    fn host_fields(&mut self, ty: &Ty, variant: usize) -> Result<Vec<HostLayout>> {
        self.field_types(ty, variant)?.iter().map(|field| self.host_layout(field)).collect()
    }

    /// With `repr(C)` the tag comes before a union of the variants. Otherwise it starts each of them.
    fn enum_layout(&mut self, ty: &Ty, def: DefId) -> Result<HostLayout> {
        let (adt, in_order) = (self.program.adt(def)?, Repr { ordered: true, ..Repr::default() });
        if adt.repr.transparent {
            return Ok(HostLayout::record(&self.host_fields(ty, 0)?, adt.repr));
        }
        let tag = self.host_tag(ty, def)?;
        let (tag, mut variants) = (self.host_layout(&tag)?, Vec::new());
        for variant in 0..adt.variants.len() {
            let mut fields = Vec::from_iter((!adt.repr.ordered).then(|| tag.clone()));
            fields.extend(self.host_fields(ty, variant)?);
            variants.push(HostLayout::record(&fields, in_order));
        }
        let mut parts = Vec::from_iter(adt.repr.ordered.then_some(tag));
        parts.push(HostLayout::union(variants.into_iter()));
        let whole = HostLayout::record(&parts, Repr { align: adt.repr.align, ..in_order });
        Ok(HostLayout::new(whole.size, whole.align))
    }

    /// The integer that holds an enum's discriminant.
    pub fn host_tag(&self, ty: &Ty, def: DefId) -> Result<Ty> {
        let repr = self.program.adt(def)?.repr;
        let fits_c = |value: &i128| i32::try_from(*value).is_ok();
        match repr.int {
            Some(int) => Ok(Ty::leaf(Head::Int(int))),
            None if repr.ordered
                && !repr.transparent
                && self.program.discriminants(def)?.iter().all(fits_c) =>
            {
                Ok(Ty::leaf(Head::Int(IntTy::I32)))
            }
            None if self.program.lang_of(ty) == Some(Lang::Ordering) => {
                Ok(Ty::leaf(Head::Int(IntTy::I8)))
            }
            None => Err(self.unknown_layout(ty)),
        }
    }

    /// The type of the one field of a struct that has just that field's layout.
    pub fn wrapped(&mut self, ty: &Ty) -> Result<Option<Ty>> {
        let Head::Adt(def) = ty.head else { return Ok(None) };
        let (adt, def) = (self.program.adt(def)?, self.program.def(def));
        let is_plain = adt.repr.suits_element() && adt.repr.align == 0 && !adt.is_enum;
        if !is_plain && !def.lang().is_some_and(|item| WRAPPERS.contains(&item)) {
            return Ok(None);
        }
        let mut fields = self.field_types(ty, 0)?;
        Ok(fields.pop().filter(|_| fields.is_empty()))
    }

    /// What an `Option` holds, if Rust promises that its `None` is that type's zero.
    pub fn nullable(&mut self, ty: &Ty) -> Result<Option<Ty>> {
        let program = self.program;
        if program.lang_of(ty) != Some(Lang::Option) {
            return Ok(None);
        }
        let mut inner = ty.inner().clone();
        while let Head::Adt(def) = inner.head
            && program.adt(def)?.repr.transparent
            && let Some(field) = self.wrapped(&inner)?
        {
            inner = field;
        }
        let has_zero = matches!(inner.head, Head::Ref(_) | Head::FnPointer)
            || program.lang_of(&inner) == Some(Lang::NonZero);
        Ok(has_zero.then(|| ty.inner().clone()))
    }

    /// Where the fields of a struct or a tuple lie.
    pub fn host_offsets(&mut self, ty: &Ty) -> Result<Vec<u64>> {
        self.host_layout(ty)?.offsets.ok_or_else(|| self.unknown_layout(ty))
    }

    /// The offset of the field that a closure such as `|value: &T| &value.a.b` selects.
    pub fn offset_of(&mut self, selector: &Ty) -> Result<u64> {
        let Head::Closure(owner, routine) = selector.head else {
            return Err(self.ill_typed("expected a field"));
        };
        let (body, mut offset) = (self.program.body(owner)?, 0);
        let mut next = body.routines[routine as usize].value;
        while let Some(expr) = next.take() {
            match body.exprs[expr].kind {
                ExprKind::Borrow(_, place) => next = Some(place),
                ExprKind::Field(base, index) => {
                    let ty = self.normal(body.exprs[base].ty.subst(selector.args()))?;
                    let is_transparent = ty
                        .def()
                        .map(|def| self.program.adt(def))
                        .transpose()?
                        .is_some_and(|adt| adt.repr.transparent);
                    // rustc may put the empty fields of a transparent struct anywhere.
                    if is_transparent && self.layout(&ty)?.variants[0][index].layout.size == 0 {
                        return Err(self.unknown_layout(&ty));
                    }
                    offset += self.host_offsets(&ty)?[index];
                    next = Some(base);
                }
                _ => {}
            }
        }
        Ok(offset)
    }

    fn unknown_layout(&self, ty: &Ty) -> Error {
        let advice = match ty.head {
            _ if self.program.is_builtin(ty) => "use a `#[repr(C)]` struct",
            Head::Adt(def) if self.program.adt(def).is_ok_and(|adt| adt.is_enum) => {
                "give it `#[repr(u8)]` or the like"
            }
            Head::Adt(_) => "give it `#[repr(C)]`",
            _ => "use a `#[repr(C)]` struct",
        };
        self.unsupported(format!(
            "only rustc knows the layout of `{}`; {advice}",
            self.program.show(ty)
        ))
    }
}
