//! How each concrete type is held, in memory and as a list of scalars.
//!
//! Fields lie in order under C's rules, and an element has rustc's layout. Other types never leave a thread, so theirs is
//! free to differ. An enum that is no element is a tag and then every variant's fields, none overlapping, so that each byte
//! always has one type.

use std::rc::Rc;

use kernel_ir::{self as ir, Target, Type};

use super::Types;
use crate::front::error::{Error, Result};
use crate::front::library::Lang;
use crate::front::limits;
use crate::front::tree::{Capture, CaptureMode};
use crate::front::ty::{Head, Mutability, Parts, Ty};

/// The most scalars in an array, and in anything else, that is passed around as a list of values.
const SMALL_ARRAY: usize = 32;
const SMALL: usize = 128;

/// The entries in a tile.
const ENTRIES: u32 = 256;

/// The type of a variant's index, which is the tag of an enum that is no element.
pub const TAG: Type = Type::I32;

#[derive(Default)]
pub struct Layout {
    pub size: u32,
    pub align: u32,
    /// Each scalar and its offset, unless the type is large or unsized.
    pub scalars: Option<Vec<(Type, u32)>>,
    /// The fields of each variant. A struct, tuple or closure has one. With two or more, a tag comes first.
    pub variants: Vec<Vec<Field>>,
    /// Of an enum that is an element: its tag's type, and each variant's tag. Its variants overlap.
    pub stored_tag: Option<(Type, Vec<u64>)>,
    /// Whether it holds such an enum with fields, so that not all of its scalars may be written.
    pub has_overlap: bool,
    /// Of an array or a slice.
    pub element: Option<Rc<Layout>>,
    /// Of an array.
    pub len: u32,
    pub has_array: bool,
    pub has_pointer: bool,
    /// Whether it can change behind a shared reference, so that it needs memory of its own.
    pub has_cell: bool,
}

pub struct Field {
    pub offset: u32,
    /// Where its scalars start among those of the whole.
    pub first: usize,
    pub layout: Rc<Layout>,
}

impl Layout {
    fn of_scalars(types: &[Type]) -> Layout {
        let size = types[0].size();
        let scalars = Some(types.iter().zip(0..).map(|(&ty, index)| (ty, index * size)).collect());
        Layout {
            size: size * types.len() as u32,
            align: size,
            scalars,
            has_pointer: types[0] == Type::Ptr,
            ..Layout::default()
        }
    }

    pub fn scalar_count(&self) -> usize {
        self.scalars.as_ref().map_or(0, Vec::len)
    }

    pub fn has_tag(&self) -> bool {
        self.variants.len() > 1 || self.stored_tag.is_some()
    }

    pub fn tag_type(&self) -> Type {
        self.stored_tag.as_ref().map_or(TAG, |tag| tag.0)
    }

    /// The bits of a variant's tag.
    pub fn tag_of(&self, variant: usize) -> u64 {
        self.stored_tag.as_ref().map_or(variant as u64, |tag| tag.1[variant])
    }

    /// Adds a field of the last variant.
    fn push(&mut self, layout: Rc<Layout>, offset: u32) {
        let first = self.scalar_count();
        self.has_array |= layout.has_array;
        self.has_pointer |= layout.has_pointer;
        self.has_cell |= layout.has_cell;
        self.has_overlap |= layout.has_overlap || self.stored_tag.is_some();
        match (&mut self.scalars, &layout.scalars) {
            (Some(all), Some(own)) if first + own.len() <= SMALL => {
                all.extend(own.iter().map(|&(ty, at)| (ty, offset + at)))
            }
            _ => self.scalars = None,
        }
        self.variants.last_mut().expect("it has a variant").push(Field { offset, first, layout });
    }
}

impl Types<'_> {
    /// The words that the library's `Share<T, W>` stands for.
    fn share(&mut self, share: &Ty) -> Result<Ty> {
        let (entry, word) = (&share.args()[0], &share.args()[1]);
        let bytes = self.layout(entry)?.size * ENTRIES / self.lanes;
        Ok(Ty::array(word.clone(), (bytes / self.layout(word)?.size) as usize))
    }

    /// Hopper's matrix products keep a whole array of sums in registers.
    fn small_array(&self) -> usize {
        if self.target == Some(Target::Sm90a) { SMALL } else { SMALL_ARRAY }
    }

    pub fn layout(&mut self, ty: &Ty) -> Result<Rc<Layout>> {
        if let Some(layout) = self.layouts.get(ty) {
            return Ok(layout.clone());
        }
        let _depth = self.program.descend(self.span)?;
        let layout = Rc::new(self.compute_layout(ty)?);
        self.layouts.insert(ty.clone(), layout.clone());
        Ok(layout)
    }

    fn compute_layout(&mut self, ty: &Ty) -> Result<Layout> {
        match ty.head {
            Head::Bool => Ok(Layout::of_scalars(&[Type::Bool])),
            Head::Char | Head::FnPointer => Ok(Layout::of_scalars(&[Type::I32])),
            Head::Int(int) => Ok(int.scalar().map_or_else(
                || Layout { align: 16, ..Layout::of_scalars(&[Type::I64; 2]) },
                |scalar| Layout::of_scalars(&[scalar]),
            )),
            Head::Float(float) => Ok(Layout::of_scalars(&[float.scalar()])),
            Head::Ref(_) if self.has_len(ty.inner()) => {
                Ok(Layout::of_scalars(&[Type::Ptr, Type::I64]))
            }
            Head::Ref(_) => Ok(Layout::of_scalars(&[Type::Ptr])),
            Head::Str => {
                Ok(Layout { align: 1, element: Some(self.layout(&Ty::U8)?), ..Layout::default() })
            }
            Head::Slice => Ok(Layout {
                align: 1,
                element: Some(self.layout(ty.inner())?),
                ..Layout::default()
            }),
            Head::Array if !ty.has(Parts::PARAM) => self.array_layout(ty),
            Head::Never | Head::Item(_) | Head::Constructor(..) => self.record(vec![Vec::new()], 0),
            Head::Tuple => self.record(vec![ty.args().to_vec()], 0),
            Head::Closure(..) => {
                let held = self.captures(ty)?.into_iter().map(|(_, ty, by_ref)| {
                    if by_ref { Ty::reference(Mutability::Mutable, ty) } else { ty }
                });
                self.record(vec![held.collect()], 0)
            }
            Head::Adt(_) if self.has_len(ty) => self.compute_layout(ty.inner()),
            Head::Adt(_) if self.program.lang_of(ty) == Some(Lang::Share) => {
                let words = self.share(ty)?;
                self.record(vec![vec![words]], 0)
            }
            Head::Adt(def) => {
                let adt = self.program.adt(def)?;
                if !self.program.def(def).is_library() {
                    self.held.push((def, self.span));
                }
                if adt.is_enum
                    && let Some(ir::Layout::Enum(stored)) = self.element_layout(ty)?
                {
                    return self.stored_enum(ty, &stored);
                }
                let variants = (0..adt.variants.len())
                    .map(|variant| self.field_types(ty, variant))
                    .collect::<Result<_>>()?;
                let layout = self.record(variants, adt.repr.align)?;
                Ok(Layout {
                    has_cell: layout.has_cell || self.program.lang_of(ty) == Some(Lang::Cell),
                    ..layout
                })
            }
            _ => {
                Err(self.ill_typed(format!("the size of `{}` is not known", self.program.show(ty))))
            }
        }
    }

    /// Comes last, since a function's body may hold the impl for a type that was met before it.
    pub fn refuse_destructors(&self) -> Result<()> {
        let Some(&(def, span)) =
            self.held.iter().find(|held| self.program.has_impl(held.0, Lang::Drop))
        else {
            return Ok(());
        };
        let name = &self.program.def(def).name;
        Err(Error::unsupported(
            span,
            format!("kernels do not run destructors; remove `impl Drop for {name}`"),
        ))
    }

    /// Whether a reference to a type holds a length.
    fn has_len(&self, ty: &Ty) -> bool {
        ty.is_unsized() || (self.program.lang_of(ty) == Some(Lang::Cell) && ty.inner().is_unsized())
    }

    pub fn field_types(&mut self, ty: &Ty, variant: usize) -> Result<Vec<Ty>> {
        self.program.field_types(ty, variant)?.into_iter().map(|field| self.normal(field)).collect()
    }

    /// What a closure captures: each place, its type, and whether it is held by reference.
    pub fn captures(&mut self, closure: &Ty) -> Result<Vec<(Capture, Ty, bool)>> {
        let Head::Closure(owner, routine) = closure.head else { return Ok(Vec::new()) };
        let (body, mut captures) = (self.program.body(owner)?, Vec::new());
        for &capture in &body.routines[routine as usize].captures {
            let ty = self.normal(body.locals[capture.local].ty.subst(closure.args()))?;
            let layout = self.layout(&ty)?;
            let by_ref = match capture.mode {
                CaptureMode::Moved => false,
                CaptureMode::Read => layout.has_cell || layout.scalars.is_none(),
                CaptureMode::Borrowed => true,
            };
            captures.push((capture, ty, by_ref));
        }
        Ok(captures)
    }

    fn checked_size(&self, size: u64) -> Result<u32> {
        let message = || {
            format!(
                "a value in a kernel may take at most {} MiB; pass this one as a slice",
                limits::VALUE_SIZE >> 20
            )
        };
        u32::try_from(size)
            .ok()
            .filter(|&size| size <= limits::VALUE_SIZE)
            .ok_or_else(|| self.unsupported(message()))
    }

    fn array_layout(&mut self, ty: &Ty) -> Result<Layout> {
        let (element, len) =
            (self.layout(ty.inner())?, self.checked_size(ty.array_len().unwrap_or(0))?);
        let size = self.checked_size(u64::from(element.size) * u64::from(len))?;
        let scalars = match &element.scalars {
            _ if size == 0 => Some(Vec::new()),
            Some(scalars) if scalars.len() * len as usize <= self.small_array() => Some(
                (0..len)
                    .flat_map(|index| scalars.iter().map(move |&(ty, offset)| (index, ty, offset)))
                    .map(|(index, ty, offset)| (ty, index * element.size + offset))
                    .collect(),
            ),
            _ => None,
        };
        Ok(Layout {
            size,
            align: element.align,
            scalars,
            len,
            has_array: true,
            has_pointer: element.has_pointer,
            has_cell: element.has_cell,
            has_overlap: element.has_overlap,
            element: Some(element),
            ..Layout::default()
        })
    }

    fn stored_enum(&mut self, ty: &Ty, stored: &ir::EnumLayout) -> Result<Layout> {
        let tags = stored.variants.iter().map(|variant| variant.discriminant).collect();
        let mut whole = Layout {
            size: self.checked_size(stored.size.into())?,
            align: stored.align,
            stored_tag: Some((stored.tag.ty(), tags)),
            ..Layout::of_scalars(&[stored.tag.ty()])
        };
        for (number, variant) in stored.variants.iter().enumerate() {
            whole.variants.push(Vec::new());
            for (ty, field) in self.field_types(ty, number)?.iter().zip(&variant.fields) {
                whole.push(self.layout(ty)?, field.offset);
            }
        }
        Ok(whole)
    }

    fn record(&mut self, variants: Vec<Vec<Ty>>, align: u32) -> Result<Layout> {
        let empty = || Layout { align: 1, scalars: Some(Vec::new()), ..Layout::default() };
        let mut whole = if variants.len() > 1 { Layout::of_scalars(&[TAG]) } else { empty() };
        for types in variants {
            whole.variants.push(Vec::new());
            for ty in types {
                if ty.is_unsized() {
                    return Err(self.unsupported(
                        "in a kernel a struct cannot end in a slice; hold a reference to one",
                    ));
                }
                let layout = self.layout(&ty)?;
                let offset = whole.size.next_multiple_of(layout.align);
                whole.size = self.checked_size(u64::from(offset) + u64::from(layout.size))?;
                whole.align = whole.align.max(layout.align);
                whole.push(layout, offset);
            }
        }
        whole.align = whole.align.max(align);
        whole.size = self.checked_size(whole.size.next_multiple_of(whole.align).into())?;
        Ok(whole)
    }
}
