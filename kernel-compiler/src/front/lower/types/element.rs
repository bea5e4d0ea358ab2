//! The types that buffers, arguments and group memory can hold, as signatures describe them.

use kernel_ir::{self as ir, ChannelOrder, ChannelType, ImageLayout, ParamKind, Primitive};

use super::Types;
use crate::front::error::Result;
use crate::front::items::DefId;
use crate::front::library::Lang;
use crate::front::ty::{Head, Mutability, Ty};

#[derive(Clone, Copy, PartialEq)]
enum Class {
    /// What memory can hold, in rustc's layout.
    Element,
    /// Those, and the tuples, `Option`s, structs and enums of them that have no `repr`.
    Value,
}

impl Types<'_> {
    /// The layout of a type that must be an element.
    pub fn passable(&mut self, ty: &Ty) -> Result<ir::Layout> {
        self.layout(ty)?;
        self.element_layout(ty)?.ok_or_else(|| {
            self.ill_typed(format!("`{}` cannot be passed to a kernel", self.program.show(ty)))
        })
    }

    /// Whether an element is or holds an atomic.
    pub fn has_atomics(&mut self, ty: &Ty) -> Result<bool> {
        match ty.head {
            Head::Array => return self.has_atomics(ty.inner()),
            _ if self.is_atomic(ty) => return Ok(true),
            _ => {}
        }
        for variant in 0..self.layout(ty)?.variants.len() {
            for field in self.field_types(ty, variant)? {
                if self.has_atomics(&field)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn is_atomic(&self, ty: &Ty) -> bool {
        matches!(self.program.lang_of(ty), Some(Lang::Atomic | Lang::AtomicFloat))
    }

    /// How a parameter is passed, if it is an image or a sampler.
    pub fn image_kind(&self, ty: &Ty) -> Option<(ParamKind, ir::Layout)> {
        let kind = match ty.head {
            Head::Ref(Mutability::Shared) => ParamKind::Image,
            Head::Ref(Mutability::Mutable) => ParamKind::ImageMut,
            _ if self.program.lang_of(ty) == Some(Lang::Sampler) => {
                return Some((ParamKind::Sampler, ir::Layout::Sampler));
            }
            _ => return None,
        };
        Some((kind, ir::Layout::Image(self.image_layout(ty.inner())?)))
    }

    pub fn image_layout(&self, ty: &Ty) -> Option<ImageLayout> {
        let name = |ty: &Ty| match ty.head {
            Head::Adt(def) => {
                let def = self.program.def(def);
                def.is_library().then(|| def.name.to_lowercase())
            }
            head => Some(head.primitive()?.name().to_owned()),
        };
        let [format, dimensions] = ty.args() else { return None };
        let (Head::Const(dimensions @ 1..=3), Lang::Image) =
            (dimensions.head, self.program.lang_of(ty)?)
        else {
            return None;
        };
        Some(ImageLayout {
            dimensions: dimensions as u32,
            order: ChannelOrder::from_name(&name(format)?)?,
            channel: ChannelType::from_name(&name(format.args().first()?)?)?,
        })
    }

    /// The primitive that a type is, counting the 16-bit floats.
    pub fn primitive(&self, ty: &Ty) -> Option<Primitive> {
        match self.program.lang_of(ty) {
            Some(Lang::F16) => Some(Primitive::F16),
            Some(Lang::Bf16) => Some(Primitive::Bf16),
            _ => ty.head.primitive(),
        }
    }

    /// A type as signatures describe it, if it is an element.
    pub fn element_layout(&mut self, ty: &Ty) -> Result<Option<ir::Layout>> {
        self.described(ty, Class::Element)
    }

    /// The same, if it can be passed as one value.
    pub fn value_layout(&mut self, ty: &Ty) -> Result<Option<ir::Layout>> {
        self.described(ty, Class::Value)
    }

    fn described(&mut self, ty: &Ty, class: Class) -> Result<Option<ir::Layout>> {
        let (is_value, lang) = (class == Class::Value, self.program.lang_of(ty));
        Ok(match ty.head {
            _ if let Some(primitive) = self.primitive(ty) => Some(ir::Layout::Primitive(primitive)),
            _ if self.is_atomic(ty) => self.described(ty.inner(), class)?,
            Head::Int(int) => Some(ir::Layout::of_wide(int.is_signed())),
            Head::Array => {
                let len = self.layout(ty)?.len;
                self.described(ty.inner(), class)?.map(|it| ir::Layout::Array(Box::new(it), len))
            }
            Head::Tuple if is_value => {
                let fields = ty.args().iter().map(|field| self.described(field, class));
                fields.collect::<Result<Option<_>>>()?.map(ir::Layout::of_tuple)
            }
            _ if is_value && lang == Some(Lang::Option) => {
                self.described(ty.inner(), class)?.map(ir::Layout::of_option)
            }
            _ if is_value && lang == Some(Lang::PhantomData) => {
                Some(ir::Layout::of_struct("PhantomData", 1, Vec::new()))
            }
            Head::Adt(def) => self.described_adt(ty, def, class)?,
            _ => None,
        })
    }

    fn described_adt(&mut self, ty: &Ty, id: DefId, class: Class) -> Result<Option<ir::Layout>> {
        let (adt, def) = (self.program.adt(id)?, self.program.def(id));
        let _depth = self.program.descend(self.span)?;
        let tag = adt.repr.tag_type().filter(|_| adt.is_enum && !def.is_library());
        let suits_element = if adt.is_enum { tag.is_some() } else { adt.repr.suits_element() };
        let suits_value = class == Class::Value && !def.is_library() && adt.repr.packed == 0;
        if !(suits_element || suits_value) || adt.variants.is_empty() {
            return Ok(None);
        }
        let mut variants = Vec::new();
        for (number, variant) in adt.variants.iter().enumerate() {
            let mut fields = Vec::new();
            for (field, ty) in variant.fields.iter().zip(self.field_types(ty, number)?) {
                let Some(layout) = self.described(&ty, class)? else { return Ok(None) };
                fields.push((field.name.clone(), layout));
            }
            variants.push((variant.name.clone(), number as i128, fields));
        }
        if !adt.is_enum {
            return Ok(Some(ir::Layout::of_struct(
                &def.name,
                adt.repr.align,
                variants.remove(0).2,
            )));
        }
        if tag.is_some() {
            if self.host_tag(ty, id).is_err() {
                return Ok(None);
            }
            variants
                .iter_mut()
                .zip(self.program.discriminants(id)?)
                .for_each(|(it, value)| it.1 = value);
        }
        let (is_c, tag) = (adt.repr.ordered && tag.is_some(), tag.unwrap_or(Primitive::U32));
        Ok(Some(ir::Layout::of_enum(&def.name, tag, is_c, adt.repr.align, variants)))
    }
}
