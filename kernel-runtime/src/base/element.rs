//! The types that can cross between the host and a device.

use half::{bf16, f16};
use kernel_ir::{FieldLayout, Layout, Primitive, StructLayout};

/// A type that a kernel can take by value or in a slice.
///
/// The elements are `bool`, the 8- to 64-bit integers, `usize`, `isize`, `f16`, `bf16`, `f32` and
/// `f64`, arrays of elements, and `#[device] #[repr(C)]` structs of elements.
///
/// # Safety
///
/// `#[device]` implements this trait, and nothing else should. A type that claims to be plain must
/// have no padding and be valid for every bit pattern.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    label = "not an element type",
    note = "a kernel takes `bool`, 8- to 64-bit integers, `usize`, `isize`, floats, arrays of these, \
            `#[device] #[repr(C)]` structs of these, and slices of any of them"
)]
pub unsafe trait Element: Sized + Send + Sync + 'static {
    /// Whether memory can be copied as it is, in both directions.
    #[doc(hidden)]
    const __PLAIN: bool;

    /// The type as rustc lays it out.
    #[doc(hidden)]
    fn layout() -> Layout;

    /// Writes the value at the start of `bytes`, and leaves its padding as it is.
    #[doc(hidden)]
    fn encode(&self, bytes: &mut [u8]);

    /// Reads a value from the start of `bytes`, whatever they hold.
    #[doc(hidden)]
    fn decode(bytes: &[u8]) -> Self;
}

macro_rules! numbers {
    ($($number:ty: $primitive:ident),*) => {$(
        // SAFETY: a number has no padding, and every bit pattern is one.
        unsafe impl Element for $number {
            const __PLAIN: bool = true;

            fn layout() -> Layout {
                Layout::Primitive(Primitive::$primitive)
            }

            #[inline]
            fn encode(&self, bytes: &mut [u8]) {
                bytes[..size_of::<Self>()].copy_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn decode(bytes: &[u8]) -> Self {
                let mut own = [0; size_of::<Self>()];
                own.copy_from_slice(&bytes[..size_of::<Self>()]);
                Self::from_le_bytes(own)
            }
        }
    )*};
}

numbers!(u8: U8, u16: U16, u32: U32, u64: U64, usize: Usize);
numbers!(i8: I8, i16: I16, i32: I32, i64: I64, isize: Isize);
numbers!(f16: F16, bf16: Bf16, f32: F32, f64: F64);

// SAFETY: it does not claim to be plain.
unsafe impl Element for bool {
    const __PLAIN: bool = false;

    fn layout() -> Layout {
        Layout::Primitive(Primitive::Bool)
    }

    #[inline]
    fn encode(&self, bytes: &mut [u8]) {
        bytes[0] = u8::from(*self);
    }

    #[inline]
    fn decode(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }
}

// SAFETY: an array adds neither padding nor invalid values to those of its elements.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    const __PLAIN: bool = T::__PLAIN;

    fn layout() -> Layout {
        Layout::Array(Box::new(T::layout()), N as u32)
    }

    fn encode(&self, bytes: &mut [u8]) {
        encode_all(self, bytes);
    }

    fn decode(bytes: &[u8]) -> Self {
        std::array::from_fn(|i| T::decode(&bytes[i * size_of::<T>()..]))
    }
}

/// The layout of the struct `T`, from the name, offset and layout of each field.
pub fn struct_layout<T>(name: &str, fields: &[(&str, usize, Layout)]) -> Layout {
    let fields = fields.iter().map(|(name, offset, layout)| FieldLayout {
        name: (*name).to_owned(),
        offset: *offset as u32,
        layout: layout.clone(),
    });
    Layout::Struct(StructLayout {
        name: name.to_owned(),
        size: size_of::<T>() as u32,
        align: align_of::<T>() as u32,
        fields: fields.collect(),
    })
}

/// Makes an element of a `#[repr(C)]` tuple struct whose one field fills it.
macro_rules! wrapper_element {
    ($name:ident($field:ty)) => {
        // SAFETY: it has the bytes of its field.
        unsafe impl $crate::base::Element for $name {
            const __PLAIN: bool = <$field as $crate::base::Element>::__PLAIN
                && size_of::<Self>() == size_of::<$field>();

            fn layout() -> kernel_ir::Layout {
                let field = ("0", 0, <$field as $crate::base::Element>::layout());
                $crate::base::struct_layout::<Self>(stringify!($name), &[field])
            }

            #[inline]
            fn encode(&self, bytes: &mut [u8]) {
                $crate::base::Element::encode(&self.0, bytes)
            }

            #[inline]
            fn decode(bytes: &[u8]) -> Self {
                $name($crate::base::Element::decode(bytes))
            }
        }
    };
}

pub(crate) use wrapper_element;

/// Writes `values` one after another at the start of `bytes`.
pub(crate) fn encode_all<T: Element>(values: &[T], bytes: &mut [u8]) {
    for (i, value) in values.iter().enumerate() {
        value.encode(&mut bytes[i * size_of::<T>()..]);
    }
}
