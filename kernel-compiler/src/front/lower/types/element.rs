//! The types that buffers, arguments and group memory can hold, as signatures describe them.

use kernel_ir::{self as ir, ChannelOrder, ChannelType, ImageLayout, ParamKind, Primitive};

use super::Types;
use crate::front::error::Result;
use crate::front::library::Lang;
use crate::front::ty::{Head, Mutability, Ty};

impl Types<'_> {
    /// The layout of a type that must be an element.
    pub fn passable(&mut self, ty: &Ty) -> Result<ir::Layout> {
        self.element_layout(ty)?.ok_or_else(|| {
            self.ill_typed(format!("`{}` cannot be passed to a kernel", self.program.show(ty)))
        })
    }

    /// The number inside a type, if that is an atomic.
    pub fn atomic_layout(&mut self, ty: &Ty) -> Result<Option<ir::Layout>> {
        match self.program.lang_of(ty) {
            Some(Lang::Atomic | Lang::AtomicFloat) => self.element_layout(ty.inner()),
            _ => Ok(None),
        }
    }

    pub fn suits_group_memory(&mut self, ty: &Ty) -> Result<bool> {
        match ty.head {
            Head::Array => self.suits_group_memory(ty.inner()),
            _ => Ok(self.atomic_layout(ty)?.is_some() || self.element_layout(ty)?.is_some()),
        }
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
        if let Some(primitive) = self.primitive(ty) {
            return Ok(Some(ir::Layout::Primitive(primitive)));
        }
        let layout = self.layout(ty)?;
        let def = match ty.head {
            Head::Array => {
                return Ok(self
                    .element_layout(ty.inner())?
                    .map(|element| ir::Layout::Array(Box::new(element), layout.len)));
            }
            Head::Adt(def) => def,
            _ => return Ok(None),
        };
        let adt = self.program.adt(def)?;
        if adt.is_enum || !adt.repr.suits_element() {
            return Ok(None);
        }
        let mut fields = Vec::new();
        for ((named, field), ty) in
            adt.variants[0].fields.iter().zip(&layout.variants[0]).zip(self.field_types(ty, 0)?)
        {
            let Some(layout) = self.element_layout(&ty)? else { return Ok(None) };
            fields.push(ir::FieldLayout { name: named.name.clone(), offset: field.offset, layout });
        }
        Ok(Some(ir::Layout::Struct(ir::StructLayout {
            name: self.program.def(def).name.clone(),
            size: layout.size,
            align: layout.align,
            fields,
        })))
    }
}
