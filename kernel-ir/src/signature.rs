//! A kernel's parameters and the layout of their types.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::op::named;
use crate::{Id, ImageLayout, Op, Type, abi, id};

id! {
    /// A position in a [`Signature`].
    #[derive(Serialize, Deserialize)]
    pub struct ParamId
}

/// A kernel's parameters, and where each stands in the argument block.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    params: Vec<Param>,
    /// In a variant, the offsets of the words of values that are specialization constants for it alone.
    #[doc(hidden)]
    #[serde(skip)]
    pub specialized: Vec<u32>,
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Param {
    /// The name in the source.
    pub name: String,
    /// How it is passed.
    pub kind: ParamKind,
    /// The type of the value, of the slice's elements, or of the image.
    pub layout: Layout,
    /// Bytes from the start of the argument block.
    pub offset: u32,
    /// A specialization constant's default, with zeros for padding. Empty for other kinds.
    pub default: Vec<u8>,
}

named! {
    /// How a parameter is passed.
    #[non_exhaustive]
    #[derive(Serialize, Deserialize)]
    ParamKind {
        /// An element.
        Value = "value",
        /// A specialization constant: an element that the GPU's code is compiled for.
        Spec = "spec",
        /// `&[T]`.
        Slice = "slice",
        /// `&mut [T]`.
        SliceMut = "slice_mut",
        /// `&[AtomicU32]` and the like. The layout is that of the number inside.
        Atomic = "atomic",
        /// `&Image`.
        Image = "image",
        /// `&mut Image`.
        ImageMut = "image_mut",
        /// A `Sampler`.
        Sampler = "sampler",
    }
}

impl ParamKind {
    /// Whether the host passes a buffer, or a part of one.
    pub fn is_slice(self) -> bool {
        matches!(self, ParamKind::Slice | ParamKind::SliceMut | ParamKind::Atomic)
    }

    /// Whether it is an image.
    pub fn is_image(self) -> bool {
        matches!(self, ParamKind::Image | ParamKind::ImageMut)
    }

    /// Whether the kernel may change the buffer or the image.
    pub fn is_writable(self) -> bool {
        matches!(self, ParamKind::SliceMut | ParamKind::Atomic | ParamKind::ImageMut)
    }
}

/// An element type as it lies in memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Layout {
    /// A primitive.
    Primitive(Primitive),
    /// An array of this many elements.
    Array(Box<Layout>, u32),
    /// A `#[repr(C)]` struct.
    Struct(StructLayout),
    /// A texel of this kind of image.
    Image(ImageLayout),
    /// A sampler's 32 bits.
    Sampler,
}

/// A `#[repr(C)]` struct as it lies in memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StructLayout {
    /// The type's name, without a path.
    pub name: String,
    /// Bytes, with padding.
    pub size: u32,
    /// Bytes.
    pub align: u32,
    /// In declaration order.
    pub fields: Vec<FieldLayout>,
}

/// A field of a [`StructLayout`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FieldLayout {
    /// The name, or the position in a tuple struct.
    pub name: String,
    /// Bytes from the start of the struct.
    pub offset: u32,
    /// The type.
    pub layout: Layout,
}

named! {
    /// A primitive element type.
    #[non_exhaustive]
    #[derive(Serialize, Deserialize)]
    Primitive {
        Bool = "bool",
        U8 = "u8",
        U16 = "u16",
        U32 = "u32",
        U64 = "u64",
        Usize = "usize",
        I8 = "i8",
        I16 = "i16",
        I32 = "i32",
        I64 = "i64",
        Isize = "isize",
        F16 = "f16",
        Bf16 = "bf16",
        F32 = "f32",
        F64 = "f64",
    }
}

impl Primitive {
    /// The IR type that holds it. The 16-bit floats travel as their bits.
    #[doc(hidden)]
    pub fn ty(self) -> Type {
        use Primitive::*;
        match self {
            Bool => Type::Bool,
            U8 | I8 => Type::I8,
            U16 | I16 | F16 | Bf16 => Type::I16,
            U32 | I32 => Type::I32,
            U64 | I64 | Usize | Isize => Type::I64,
            F32 => Type::F32,
            F64 => Type::F64,
        }
    }
}

impl Layout {
    /// Bytes, as `size_of` gives them.
    pub fn size(&self) -> u32 {
        match self {
            Layout::Primitive(primitive) => primitive.ty().size(),
            Layout::Array(element, len) => element.size() * len,
            Layout::Struct(layout) => layout.size,
            Layout::Image(layout) => layout.texel_size(),
            Layout::Sampler => 4,
        }
    }

    /// Bytes, as `align_of` gives them.
    pub fn align(&self) -> u32 {
        match self {
            Layout::Primitive(primitive) => primitive.ty().size(),
            Layout::Array(element, _) => element.align(),
            Layout::Struct(layout) => layout.align,
            Layout::Image(layout) => layout.channel.size(),
            Layout::Sampler => 4,
        }
    }

    /// Whether it is or holds a struct.
    #[doc(hidden)]
    pub fn has_fields(&self) -> bool {
        match self {
            Layout::Primitive(_) | Layout::Image(_) | Layout::Sampler => false,
            Layout::Array(element, _) => element.has_fields(),
            Layout::Struct(_) => true,
        }
    }

    /// Whether the two are the same but for the names of structs, which each program may choose.
    #[doc(hidden)]
    pub fn agrees_with(&self, other: &Layout) -> bool {
        match (self, other) {
            (Layout::Array(a, m), Layout::Array(b, n)) => m == n && a.agrees_with(b),
            (Layout::Struct(a), Layout::Struct(b)) => {
                (a.size, a.align, a.fields.len()) == (b.size, b.align, b.fields.len())
                    && a.fields.iter().zip(&b.fields).all(|(a, b)| {
                        a.name.trim_start_matches("r#") == b.name.trim_start_matches("r#")
                            && a.offset == b.offset
                            && a.layout.agrees_with(&b.layout)
                    })
            }
            _ => self == other,
        }
    }
}

/// The type as Rust spells it. With `{:#}`, a struct shows its fields and their offsets.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Layout::Primitive(primitive) => f.write_str(primitive.name()),
            Layout::Array(element, len) if f.alternate() => write!(f, "[{element:#}; {len}]"),
            Layout::Array(element, len) => write!(f, "[{element}; {len}]"),
            Layout::Struct(StructLayout { name, size, align, fields }) if f.alternate() => {
                write!(f, "{name} {{ ")?;
                for FieldLayout { name, offset, layout } in fields {
                    write!(f, "{name}: {layout:#} at {offset}, ")?;
                }
                write!(f, "size {size}, align {align} }}")
            }
            Layout::Struct(layout) => f.write_str(&layout.name),
            Layout::Image(layout) => layout.fmt(f),
            Layout::Sampler => f.write_str("Sampler"),
        }
    }
}

impl Param {
    /// Whether the runtime supplies it. Such a name is in angle brackets.
    pub fn is_hidden(&self) -> bool {
        self.name.starts_with('<')
    }

    /// Bytes in the argument block.
    #[doc(hidden)]
    pub fn size(&self) -> u32 {
        match self.kind {
            ParamKind::Value | ParamKind::Sampler => self.layout.size(),
            ParamKind::Image | ParamKind::ImageMut => abi::IMAGE_SIZE,
            ParamKind::Spec => self.layout.size().next_multiple_of(4),
            ParamKind::Slice | ParamKind::SliceMut | ParamKind::Atomic => abi::SLICE_SIZE,
        }
    }
}

impl Signature {
    /// The parameters: those that a call passes, then the specialization constants and those that
    /// are [hidden](Param::is_hidden).
    pub fn params(&self) -> &[Param] {
        &self.params
    }

    /// The parameters that a call passes, in order.
    pub fn passed(&self) -> &[Param] {
        let is_passed = |param: &&Param| param.kind != ParamKind::Spec && !param.is_hidden();
        &self.params[..self.params.iter().take_while(is_passed).count()]
    }

    /// The specialization constants that a launch may set.
    pub fn constants(&self) -> impl Iterator<Item = &Param> {
        self.params.iter().filter(|param| param.kind == ParamKind::Spec && !param.is_hidden())
    }

    /// What the kernel returns: no primitive, one, or a tuple's.
    pub fn returns(&self) -> impl Iterator<Item = Primitive> {
        self.results().filter_map(|(_, param)| match param.layout {
            Layout::Primitive(primitive) => Some(primitive),
            _ => None,
        })
    }

    /// The hidden slices that take what it returns.
    #[doc(hidden)]
    pub fn results(&self) -> impl Iterator<Item = (ParamId, &Param)> {
        let params = self.params.iter().enumerate();
        let params = params.map(|(index, param)| (ParamId::new(index), param));
        params.filter(|(_, param)| param.name.starts_with(abi::RESULT_PARAM))
    }

    /// Bytes in the argument block: a multiple of 8.
    pub fn block_size(&self) -> u32 {
        self.end().next_multiple_of(8) + abi::TEXTURE_SIZE * self.texture_count()
    }

    /// Adds a parameter, at the next offset that suits its alignment. That counts as 8 if it is
    /// more, unless it is [`abi::WIDE_ALIGN`] or more.
    #[doc(hidden)]
    pub fn push(&mut self, name: String, kind: ParamKind, layout: Layout) -> ParamId {
        let align = match kind {
            ParamKind::Value if layout.align() >= abi::WIDE_ALIGN => abi::WIDE_ALIGN,
            ParamKind::Value | ParamKind::Sampler => layout.align().min(8),
            ParamKind::Spec => layout.align().clamp(4, 8),
            _ => 8,
        };
        let offset = self.end().next_multiple_of(align);
        self.params.push(Param { name, kind, layout, offset, default: Vec::new() });
        ParamId::new(self.params.len() - 1)
    }

    /// Gives a specialization constant its default.
    #[doc(hidden)]
    pub fn set_default(&mut self, id: ParamId, bytes: Vec<u8>) {
        self.params[id.index()].default = bytes;
    }

    /// Writes the specialization constants' defaults into an argument block.
    #[doc(hidden)]
    pub fn write_defaults(&self, block: &mut [u8]) {
        for param in &self.params {
            block[param.offset as usize..][..param.default.len()].copy_from_slice(&param.default);
        }
    }

    /// The default of the 32-bit word around an offset, if that is in a specialization constant.
    #[doc(hidden)]
    pub fn spec_word(&self, offset: u32) -> Option<u32> {
        if self.specialized.contains(&(offset & !3)) {
            return Some(0);
        }
        let after = self.params.partition_point(|param| param.offset <= offset);
        let param = self.params[..after].last().filter(|param| param.kind == ParamKind::Spec)?;
        let rest = param.default.get(((offset & !3) - param.offset) as usize..)?;
        (!rest.is_empty()).then(|| abi::read(rest, 0, rest.len().min(4) as u32) as u32)
    }

    /// Whether an offset is in a value that a call passes.
    #[doc(hidden)]
    pub fn is_in_value(&self, offset: u32) -> bool {
        let holds = |param: &Param| (param.offset..param.offset + param.size()).contains(&offset);
        self.passed().iter().any(|param| param.kind == ParamKind::Value && holds(param))
    }

    /// Where an operation reads the argument block, if it does.
    #[doc(hidden)]
    pub fn offset_read_by(&self, op: Op) -> Option<u32> {
        match op {
            Op::Argument(offset) => Some(offset),
            Op::Len(param) => Some(self.param(param).offset + abi::SLICE_LEN),
            _ => None,
        }
    }

    /// One parameter.
    #[doc(hidden)]
    pub fn param(&self, id: ParamId) -> &Param {
        &self.params[id.index()]
    }

    fn end(&self) -> u32 {
        self.params.last().map_or(abi::HEADER_SIZE, |last| last.offset + last.size())
    }
}
