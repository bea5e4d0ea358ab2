//! The types that a device's memory can hold.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize};

use half::{bf16, f16};
use kernel_core::atomic::{AtomicBf16, AtomicF16, AtomicF32, AtomicF64};
use kernel_ir::{Layout, Primitive};

use super::Value;

/// A type that a buffer can hold, and a kernel can take in a slice or return.
///
/// The elements are `bool`, the integers, `f16`, `bf16`, `f32` and `f64`, the atomics, arrays of elements, and `#[device]`
/// structs with `#[repr(C)]` and enums with `#[repr(C)]` or an integer `repr` of up to 64 bits, whose fields are elements.
///
/// Any bytes in a device's memory stand for a valid element: a `bool` that is not zero is `true`, and a tag that is no
/// variant's is the first variant's.
///
/// # Safety
///
/// `#[device]` implements this trait, and nothing else should. A type that claims to be plain must
/// have no padding and be valid for every bit pattern.
#[diagnostic::on_unimplemented(
    message = "a device's memory cannot hold `{Self}`",
    label = "not an element type",
    note = "the elements are numbers, `bool`, atomics, and arrays, `#[device] #[repr(C)]` structs and \
            `#[device] #[repr(u32)]` enums of these"
)]
pub unsafe trait Element: Value + Send + Sync + 'static {
    /// Whether memory can be copied as it is, in both directions.
    #[doc(hidden)]
    const __PLAIN: bool;

    /// Whether a kernel can change it through a shared reference.
    #[doc(hidden)]
    const __HAS_ATOMICS: bool = false;

    /// Reads a value from the start of `bytes`, whatever they hold.
    #[doc(hidden)]
    fn __decode(bytes: &[u8]) -> Self;
}

/// Makes an element of a type that has rustc's layout, from the bodies of its functions.
macro_rules! element {
    (
        impl$(<$param:ident>)? for $name:ty, plain: $plain:expr, $(atomic: $atomic:expr,)? layout: $layout:expr,
        encode: |$value:ident, $to:ident| $encode:expr, decode: |$from:ident| $decode:expr $(,)?
    ) => {
        #[diagnostic::do_not_recommend]
        impl$(<$param: $crate::base::Element>)? $crate::base::Value for $name {
            const __FOOTPRINT: $crate::base::Footprint = $crate::base::Footprint::of::<Self>();

            fn __layout() -> kernel_ir::Layout {
                $layout
            }

            #[inline]
            fn __encode(&self, $to: &mut [u8]) {
                let $value = self;
                $encode
            }
        }

        // SAFETY: each caller says why it is plain.
        #[diagnostic::do_not_recommend]
        unsafe impl$(<$param: $crate::base::Element>)? $crate::base::Element for $name {
            const __PLAIN: bool = $plain;
            $(const __HAS_ATOMICS: bool = $atomic;)?

            #[inline]
            fn __decode($from: &[u8]) -> Self {
                $decode
            }
        }
    };
}

pub(crate) use element;

/// A number has no padding, and every bit pattern is one.
macro_rules! numbers {
    ($($number:ty: $layout:expr),*) => {$(
        element! {
            impl for $number, plain: true, layout: $layout,
            encode: |number, bytes| bytes[..size_of::<Self>()].copy_from_slice(&number.to_le_bytes()),
            decode: |bytes| Self::from_le_bytes(*bytes.first_chunk().expect("there are enough bytes")),
        }
    )*};
    ($($number:ident $primitive:ident),*) => {
        numbers!($($number: Layout::Primitive(Primitive::$primitive)),*);
    };
}

numbers!(u8 U8, u16 U16, u32 U32, u64 U64, usize Usize, i8 I8, i16 I16, i32 I32, i64 I64, isize Isize);
numbers!(f16 F16, bf16 Bf16, f32 F32, f64 F64);
numbers!(u128: Layout::of_wide(false), i128: Layout::of_wide(true));

element! {
    impl for bool, plain: false, layout: Layout::Primitive(Primitive::Bool),
    encode: |flag, bytes| bytes[0] = u8::from(*flag),
    decode: |bytes| bytes[0] != 0,
}

/// An atomic is not plain, since another thread may change it while its bytes are copied.
macro_rules! atomics {
    ($($atomic:ident $number:ident),*) => {$(
        element! {
            impl for $atomic, plain: false, atomic: true, layout: $number::__layout(),
            encode: |atomic, bytes| atomic.load(Relaxed).__encode(bytes),
            decode: |bytes| Self::new($number::__decode(bytes)),
        }
    )*};
}

atomics!(AtomicU32 u32, AtomicI32 i32, AtomicU64 u64, AtomicI64 i64, AtomicUsize usize, AtomicIsize isize);
atomics!(AtomicF16 f16, AtomicBf16 bf16, AtomicF32 f32, AtomicF64 f64);

// SAFETY: an array adds neither padding nor invalid values to those of its elements.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    const __PLAIN: bool = T::__PLAIN;
    const __HAS_ATOMICS: bool = T::__HAS_ATOMICS;

    fn __decode(bytes: &[u8]) -> Self {
        std::array::from_fn(|i| T::__decode(&bytes[i * size_of::<T>()..]))
    }
}

/// Makes an element of a `#[repr(C)]` tuple struct, which is plain if its one field is and fills it.
macro_rules! wrapper_element {
    ($name:ident($field:ty)) => {
        $crate::base::element! {
            impl for $name,
            plain: <$field as $crate::base::Element>::__PLAIN && size_of::<Self>() == size_of::<$field>(),
            layout: $crate::base::struct_layout::<Self>(stringify!($name), &[("0", <$field as $crate::base::Value>::__layout())]),
            encode: |wrapper, bytes| $crate::base::Value::__encode(&wrapper.0, bytes),
            decode: |bytes| $name($crate::base::Element::__decode(bytes)),
        }
    };
}

pub(crate) use wrapper_element;
