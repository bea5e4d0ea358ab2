//! How the types that cross to a device lie in memory.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::op::named;
use crate::{ImageLayout, Type, abi};

/// A type as it lies in a buffer or in the argument block.
///
/// That is rustc's layout for an element. Any other value lies as it would if its structs and tuples were `#[repr(C)]`, and
/// its enums without a `repr` were `#[repr(u32)]` and numbered from zero.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Layout {
    /// A primitive.
    Primitive(Primitive),
    /// An array of this many elements.
    Array(Box<Layout>, u32),
    /// A struct or a tuple. A 128-bit integer is a struct of its halves.
    Struct(StructLayout),
    /// An enum.
    Enum(EnumLayout),
    /// What makes a view of the slice parameter before it: this many `usize`s of shape, and then as many strides.
    Axes(u32),
    /// An entry of a table of buffers: a `u64` byte offset into the slice parameter after it, and a `u64` length.
    Entry,
    /// A texel of this kind of image.
    Image(ImageLayout),
    /// A sampler's 32 bits.
    Sampler,
}

/// A struct as it lies in memory.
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

/// An enum as it lies in memory. A tag that is no variant's stands for the first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EnumLayout {
    /// The type's name, without a path.
    pub name: String,
    /// Bytes, with padding.
    pub size: u32,
    /// Bytes.
    pub align: u32,
    /// The integer at its start.
    pub tag: Primitive,
    /// In declaration order.
    pub variants: Vec<VariantLayout>,
}

/// A variant of an [`EnumLayout`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VariantLayout {
    /// The name.
    pub name: String,
    /// The bits of its tag.
    pub discriminant: u64,
    /// In declaration order. They overlap those of the other variants.
    pub fields: Vec<FieldLayout>,
}

/// A field of a struct or a variant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FieldLayout {
    /// The name, or the position in a tuple struct.
    pub name: String,
    /// Bytes from the start of the struct or the enum.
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

/// The names and types of some fields, in order.
#[doc(hidden)]
pub type Fields = Vec<(String, Layout)>;

/// Places fields by C's rules from `start` on. Also gives their end.
fn place(fields: Fields, start: u32) -> (Vec<FieldLayout>, u32) {
    let mut end = start;
    let placed = fields.into_iter().map(|(name, layout)| {
        let offset = round_up(end, layout.align());
        end = offset.saturating_add(layout.size());
        FieldLayout { name, offset, layout }
    });
    (placed.collect(), end)
}

/// A size that saturates is refused by whoever uses it.
fn round_up(size: u32, align: u32) -> u32 {
    size.checked_next_multiple_of(align).unwrap_or(u32::MAX)
}

fn most_aligned<'a>(fields: impl IntoIterator<Item = &'a (String, Layout)>) -> u32 {
    fields.into_iter().map(|field| field.1.align()).fold(1, u32::max)
}

impl Layout {
    /// A `#[repr(C, align(..))]` struct.
    #[doc(hidden)]
    pub fn of_struct(name: &str, align: u32, fields: Fields) -> Layout {
        let align = most_aligned(&fields).max(align);
        let (fields, end) = place(fields, 0);
        Layout::Struct(StructLayout {
            name: name.into(),
            size: round_up(end, align),
            align,
            fields,
        })
    }

    /// A tuple.
    #[doc(hidden)]
    pub fn of_tuple(fields: Vec<Layout>) -> Layout {
        let names = Vec::from_iter(fields.iter().map(Layout::to_string)).join(", ");
        let name = format!("({names}{})", if fields.len() == 1 { "," } else { "" });
        let fields = fields.into_iter().enumerate().map(|(at, it)| (at.to_string(), it));
        Layout::of_struct(&name, 1, fields.collect())
    }

    /// An `Option`.
    #[doc(hidden)]
    pub fn of_option(some: Layout) -> Layout {
        let name = format!("Option<{some}>");
        let variants =
            vec![("None".into(), 0, vec![]), ("Some".into(), 1, vec![("0".into(), some)])];
        Layout::of_enum(&name, Primitive::U32, false, 1, variants)
    }

    /// `u128` or `i128`.
    #[doc(hidden)]
    pub fn of_wide(is_signed: bool) -> Layout {
        let (name, high) =
            if is_signed { ("i128", Primitive::I64) } else { ("u128", Primitive::U64) };
        let halves = [("low", Primitive::U64), ("high", high)];
        Layout::of_struct(
            name,
            16,
            halves.map(|(name, it)| (name.into(), Layout::Primitive(it))).into(),
        )
    }

    /// An enum with a `repr`, from each variant's name, discriminant and fields. If that has `C`, all variants' fields start
    /// at one offset.
    #[doc(hidden)]
    pub fn of_enum(
        name: &str,
        tag: Primitive,
        is_c: bool,
        align: u32,
        variants: Vec<(String, i128, Fields)>,
    ) -> Layout {
        let (of_fields, tag_size) =
            (most_aligned(variants.iter().flat_map(|it| &it.2)), tag.ty().size());
        let (start, mut size) = (if is_c { round_up(tag_size, of_fields) } else { tag_size }, 0);
        let variants = Vec::from_iter(variants.into_iter().map(|(name, discriminant, fields)| {
            let (fields, end) = place(fields, start);
            size = size.max(end);
            VariantLayout { name, discriminant: discriminant as u64 & tag.ty().mask(), fields }
        }));
        let align = align.max(of_fields).max(tag_size);
        Layout::Enum(EnumLayout {
            name: name.into(),
            size: round_up(size, align),
            align,
            tag,
            variants,
        })
    }

    /// Bytes, as `size_of` gives them.
    pub fn size(&self) -> u32 {
        match self {
            Layout::Primitive(primitive) => primitive.ty().size(),
            Layout::Array(element, len) => element.size() * len,
            Layout::Struct(layout) => layout.size,
            Layout::Enum(layout) => layout.size,
            Layout::Axes(count) => 16 * count,
            Layout::Entry => abi::SLICE_SIZE,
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
            Layout::Enum(layout) => layout.align,
            Layout::Axes(_) | Layout::Entry => 8,
            Layout::Image(layout) => layout.channel.size(),
            Layout::Sampler => 4,
        }
    }

    /// Whether it or any type inside it passes a test.
    #[doc(hidden)]
    pub fn any(&self, test: &impl Fn(&Layout) -> bool) -> bool {
        let in_fields = |fields: &[FieldLayout]| fields.iter().any(|it| it.layout.any(test));
        test(self)
            || match self {
                Layout::Array(element, _) => element.any(test),
                Layout::Struct(layout) => in_fields(&layout.fields),
                Layout::Enum(layout) => layout.variants.iter().any(|it| in_fields(&it.fields)),
                _ => false,
            }
    }

    /// Whether it is or holds an enum.
    #[doc(hidden)]
    pub fn has_enum(&self) -> bool {
        self.any(&|it| matches!(it, Layout::Enum(_)))
    }

    /// Whether the two are the same but for the names of structs and enums, which each program may choose.
    #[doc(hidden)]
    pub fn agrees_with(&self, other: &Layout) -> bool {
        let same_name = |a: &str, b: &str| a.trim_start_matches("r#") == b.trim_start_matches("r#");
        let same_fields = |a: &[FieldLayout], b: &[FieldLayout]| {
            a.len() == b.len()
                && a.iter().zip(b).all(|(a, b)| {
                    same_name(&a.name, &b.name)
                        && a.offset == b.offset
                        && a.layout.agrees_with(&b.layout)
                })
        };
        match (self, other) {
            (Layout::Array(a, m), Layout::Array(b, n)) => m == n && a.agrees_with(b),
            (Layout::Struct(a), Layout::Struct(b)) => {
                (a.size, a.align) == (b.size, b.align) && same_fields(&a.fields, &b.fields)
            }
            (Layout::Enum(a), Layout::Enum(b)) => {
                (a.size, a.align, a.tag, a.variants.len())
                    == (b.size, b.align, b.tag, b.variants.len())
                    && a.variants.iter().zip(&b.variants).all(|(a, b)| {
                        same_name(&a.name, &b.name)
                            && a.discriminant == b.discriminant
                            && same_fields(&a.fields, &b.fields)
                    })
            }
            _ => self == other,
        }
    }
}

/// The type as Rust spells it. With `{:#}`, a struct or an enum shows its fields and their offsets.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Layout::Primitive(primitive) => f.write_str(primitive.name()),
            Layout::Array(element, len) if f.alternate() => write!(f, "[{element:#}; {len}]"),
            Layout::Array(element, len) => write!(f, "[{element}; {len}]"),
            Layout::Struct(StructLayout { name, size, align, fields }) if f.alternate() => {
                write!(f, "{name} {{ ")?;
                fields.iter().try_for_each(|field| write!(f, "{field}, "))?;
                write!(f, "size {size}, align {align} }}")
            }
            Layout::Struct(layout) => f.write_str(&layout.name),
            Layout::Enum(EnumLayout { name, size, align, tag, variants }) if f.alternate() => {
                write!(f, "{name}: {} {{ ", tag.name())?;
                for VariantLayout { name, discriminant, fields } in variants {
                    let fields =
                        Vec::from_iter(fields.iter().map(FieldLayout::to_string)).join(", ");
                    let fields =
                        if fields.is_empty() { fields } else { format!(" {{ {fields} }}") };
                    write!(f, "{name}{fields} = {discriminant}, ")?;
                }
                write!(f, "size {size}, align {align} }}")
            }
            Layout::Enum(layout) => f.write_str(&layout.name),
            Layout::Axes(count) => write!(f, "Axes<{count}>"),
            Layout::Entry => f.write_str("&[_]"),
            Layout::Image(layout) => layout.fmt(f),
            Layout::Sampler => f.write_str("Sampler"),
        }
    }
}

impl fmt::Display for FieldLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {:#} at {}", self.name, self.layout, self.offset)
    }
}
