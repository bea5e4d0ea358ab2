//! A kernel's parameters.

use serde::{Deserialize, Serialize};

use crate::op::named;
use crate::{Id, Layout, Op, abi, id};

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
    /// The name in the source. A parameter that holds slices is taken apart, into such as `table.weights`.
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
        /// A value that borrows nothing.
        Value = "value",
        /// A specialization constant: an element that the GPU's code is compiled for.
        Spec = "spec",
        /// `&[T]`.
        Slice = "slice",
        /// `&mut [T]`.
        SliceMut = "slice_mut",
        /// A slice whose elements are or hold atomics. The layout has the number inside in each one's place.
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

    /// What the kernel returns: no element, one, or a tuple's.
    pub fn returns(&self) -> impl Iterator<Item = &Layout> {
        self.results().map(|(_, param)| &param.layout)
    }

    /// The slice, the [axes](Layout::Axes) and the number of axes of each view.
    #[doc(hidden)]
    pub fn views(&self) -> impl Iterator<Item = (&Param, &Param, u32)> {
        self.params.array_windows().filter_map(|[slice, axes]| match axes.layout {
            Layout::Axes(count) => Some((slice, axes, count)),
            _ => None,
        })
    }

    /// The slice that the pointers in a table of buffers lead into, if a parameter is such a [table](Layout::Entry).
    #[doc(hidden)]
    pub fn pointee(&self, table: ParamId) -> Option<ParamId> {
        (self.param(table).layout == Layout::Entry).then(|| ParamId::new(table.index() + 1))
    }

    /// Whether a parameter is a table's [pointee](Self::pointee), which spans several allocations.
    #[doc(hidden)]
    pub fn is_pointee(&self, id: ParamId) -> bool {
        id.index().checked_sub(1).is_some_and(|table| self.pointee(ParamId::new(table)).is_some())
    }

    /// A parameter's layout, or for a table of buffers that of their elements.
    #[doc(hidden)]
    pub fn held_by(&self, id: ParamId) -> &Layout {
        &self.param(self.pointee(id).unwrap_or(id)).layout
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

    /// The value that a call passes around an offset, if any.
    #[doc(hidden)]
    pub fn value_at(&self, offset: u32) -> Option<&Param> {
        let holds = |param: &Param| (param.offset..param.offset + param.size()).contains(&offset);
        self.passed().iter().find(|param| param.kind == ParamKind::Value && holds(param))
    }

    /// Whether an offset is that of a slice's length.
    #[doc(hidden)]
    pub fn is_len(&self, offset: u32) -> bool {
        self.params.iter().any(|it| it.kind.is_slice() && it.offset + abi::SLICE_LEN == offset)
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
