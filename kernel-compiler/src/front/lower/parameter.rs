//! A kernel's signature, and its arguments as values.
//!
//! A parameter that borrows nothing is one value in the signature. Any other is taken apart, as the launcher takes its
//! argument apart.

use kernel_ir::{
    self as ir, CompareOp, FieldLayout, Id, Op, ParamId, ParamKind, Primitive, Root, Type, Value,
    abi,
};

use super::Lowerer;
use super::memory::Place;
use super::types::{Field, Layout};
use crate::front::error::Result;
use crate::front::library::Lang;
use crate::front::ty::{Head, Mutability, Ty};

impl Lowerer<'_> {
    /// Adds a parameter, unless the code for an earlier target has.
    pub(super) fn add_param(
        &mut self,
        name: String,
        kind: ParamKind,
        layout: ir::Layout,
    ) -> Result<ParamId> {
        // Hygiene lets a specialization constant have another parameter's name.
        let is_same = |it: &ir::Param| it.name == name && it.kind == kind;
        if let Some(index) = self.module.signature.params().iter().position(is_same) {
            return Ok(ParamId::new(index));
        }
        let id = self.module.signature.push(name, kind, layout);
        if self.module.signature.block_size() > abi::MAX_BLOCK_SIZE {
            return Err(self.unsupported(format!(
                "a kernel's arguments may take {} bytes in all; pass this one as a slice",
                abi::MAX_BLOCK_SIZE - abi::HEADER_SIZE
            )));
        }
        Ok(id)
    }

    /// Adds what the signature needs for a parameter of the source, and gives its value.
    pub(super) fn parameter(&mut self, name: &str, ty: &Ty) -> Result<Place> {
        if let Some((kind, layout)) = self.types.image_kind(ty) {
            let id = self.add_param(name.into(), kind, layout)?;
            return self.image_argument(id, ty);
        }
        let (layout, lang) = (self.layout(ty)?, self.program.lang_of(ty));
        if let Some(stored) = self.types().value_layout(ty)? {
            if self.types().has_atomics(ty)? {
                return Err(self.unsupported(
                    "an atomic must be in a buffer for threads to share it; take a slice",
                ));
            }
            return self.value_parameter(name.into(), &layout, stored);
        }
        let parts = match ty.head {
            Head::Ref(mutability) if ty.inner().head == Head::Slice => {
                return self.slice(name, mutability, ty.inner().inner());
            }
            Head::Ref(Mutability::Shared) if !ty.inner().is_unsized() => {
                let referent = self.parameter(name, ty.inner())?;
                return self.borrow(referent, ty.inner(), Mutability::Shared);
            }
            _ if lang == Some(Lang::Option) => return self.optional(name, ty.inner(), &layout),
            _ if let Some(item @ (Lang::View | Lang::ViewMut)) = lang => {
                return self.view(name, item, ty, &layout);
            }
            Head::Array => {
                Vec::from_iter((0..layout.len).map(|at| (at.to_string(), ty.inner().clone())))
            }
            Head::Tuple => {
                (0..).map(|at: u32| at.to_string()).zip(ty.args().iter().cloned()).collect()
            }
            Head::Adt(def)
                if let adt = self.program.adt(def)?
                    && !adt.is_enum
                    && !self.program.def(def).is_library() =>
            {
                let names = adt.variants[0].fields.iter().map(|field| field.name.clone());
                names.zip(self.types().field_types(ty, 0)?).collect()
            }
            _ => {
                return Err(self.ill_typed(format!(
                    "`{}` cannot be passed to a kernel",
                    self.program.show(ty)
                )));
            }
        };
        let parts = parts.iter().map(|(part, ty)| self.parameter(&format!("{name}.{part}"), ty));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        self.assemble(&layout, 0, parts.into_iter().enumerate().collect())
    }

    fn value_parameter(
        &mut self,
        name: String,
        layout: &Layout,
        stored: ir::Layout,
    ) -> Result<Place> {
        let id = self.add_param(name, ParamKind::Value, stored.clone())?;
        self.argument(layout, &stored, self.module.signature.param(id).offset)
    }

    fn slice(&mut self, name: &str, mutability: Mutability, element: &Ty) -> Result<Place> {
        let id = match element.head {
            Head::Ref(_) if element.inner().head == Head::Slice => {
                let entries = self.add_param(name.into(), ParamKind::Slice, ir::Layout::Entry)?;
                let elements =
                    self.buffer(format!("{name}.elements"), mutability, element.inner().inner())?;
                if mutability != Mutability::Shared || element.head != Head::Ref(Mutability::Shared)
                {
                    return Err(self.unsupported(
                        "a table of buffers is for reading, as `&[&[T]]`; to write several, take an array, as `[&mut [T]; 3]`",
                    ));
                } else if self.module.signature.param(elements).kind.is_writable() {
                    return Err(self.unsupported(
                        "a table of buffers is for reading, so it cannot hold atomics; take an array, as `[&[T]; 3]`",
                    ));
                }
                entries
            }
            _ => self.buffer(name.into(), mutability, element)?,
        };
        let start = self.ir.op(Type::Ptr, Op::AddressOf(Root::Buffer(id)));
        Ok(Place::Scalars(vec![start, self.ir.op(Type::I64, Op::Len(id))]))
    }

    fn buffer(&mut self, name: String, mutability: Mutability, element: &Ty) -> Result<ParamId> {
        let layout = self.types().passable(element)?;
        let kind = match mutability {
            _ if self.types().has_atomics(element)? => ParamKind::Atomic,
            Mutability::Shared => ParamKind::Slice,
            Mutability::Mutable => ParamKind::SliceMut,
        };
        self.add_param(name, kind, layout)
    }

    /// As `kernel-core` lays a view out: its slice, a start, and its shape and strides.
    fn view(&mut self, name: &str, item: Lang, ty: &Ty, layout: &Layout) -> Result<Place> {
        let [element, Ty { head: Head::Const(count @ 1..=4), .. }] = ty.args() else {
            return Err(self.unsupported("a view has 1 to 4 axes"));
        };
        self.types().passable(element)?;
        let mutability = if item == Lang::View { Mutability::Shared } else { Mutability::Mutable };
        let mut scalars = self.slice(name, mutability, element)?.values().to_vec();
        let axes = self.add_param(
            format!("{name}.axes"),
            ParamKind::Value,
            ir::Layout::Axes(*count as u32),
        )?;
        let offset = self.module.signature.param(axes).offset;
        scalars.push(self.usize(0));
        scalars.extend(
            (0..2 * *count as u32).map(|at| self.ir.op(Type::I64, Op::Argument(offset + 8 * at))),
        );
        debug_assert_eq!(scalars.len(), layout.scalar_count());
        Ok(Place::Scalars(scalars))
    }

    fn optional(&mut self, name: &str, some: &Ty, layout: &Layout) -> Result<Place> {
        let flag = self.layout(&Ty::BOOL)?;
        let is_some =
            self.value_parameter(name.into(), &flag, ir::Layout::Primitive(Primitive::Bool))?;
        let inner = format!("{name}.0");
        let some = self.parameter(&inner, some)?;
        let mut params =
            self.module.signature.params().iter().filter(|it| it.name.starts_with(&inner));
        if params.any(|it| it.kind.is_image() || it.kind == ParamKind::Sampler) {
            return Err(self.unsupported(
                "an image or a sampler cannot be optional; pass a small one, and a `bool`",
            ));
        }
        let tag = self.ir.resize(is_some.values()[0], layout.tag_type(), false);
        self.of_any_variant(layout, tag, vec![Vec::new(), vec![some]])
    }

    /// The value that is `stored` at an offset of the argument block.
    pub(super) fn argument(
        &mut self,
        layout: &Layout,
        stored: &ir::Layout,
        offset: u32,
    ) -> Result<Place> {
        let parts = match stored {
            _ if let Some(scalars) = layout.scalars.as_ref().filter(|_| !stored.has_enum()) => {
                return Ok(Place::Scalars(
                    scalars.iter().map(|&(ty, at)| self.scalar_at(ty, offset + at)).collect(),
                ));
            }
            ir::Layout::Enum(stored) => {
                let mut tag = self.scalar_at(stored.tag.ty(), offset);
                if layout.stored_tag.is_none() {
                    tag = self.variant_index(
                        tag,
                        &Vec::from_iter(stored.variants.iter().map(|it| it.discriminant)),
                    );
                }
                let variants = layout.variants.iter().zip(&stored.variants);
                let variants =
                    variants.map(|(fields, stored)| self.fields_at(fields, &stored.fields, offset));
                let variants = variants.collect::<Result<_>>()?;
                return self.of_any_variant(layout, tag, variants);
            }
            ir::Layout::Array(stored, len) if let Some(element) = &layout.element => (0..*len)
                .map(|at| self.argument(element, stored, offset + at * stored.size()))
                .collect::<Result<_>>()?,
            ir::Layout::Struct(stored) => {
                self.fields_at(&layout.variants[0], &stored.fields, offset)?
            }
            _ => unreachable!("nothing else is large, or holds an enum"),
        };
        self.assemble(layout, 0, parts.into_iter().enumerate().collect())
    }

    fn fields_at(
        &mut self,
        fields: &[Field],
        stored: &[FieldLayout],
        offset: u32,
    ) -> Result<Vec<Place>> {
        let fields = fields.iter().zip(stored);
        fields
            .map(|(field, stored)| {
                self.argument(&field.layout, &stored.layout, offset + stored.offset)
            })
            .collect()
    }

    fn scalar_at(&mut self, ty: Type, offset: u32) -> Value {
        if ty != Type::Bool {
            return self.ir.op(ty, Op::Argument(offset));
        }
        let byte = self.ir.op(Type::I8, Op::Argument(offset));
        self.ir.compare_with(CompareOp::Ne, byte, 0)
    }
}
