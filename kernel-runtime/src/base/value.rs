//! The types that a kernel can take by value, and their bytes.

use std::marker::PhantomData;

use kernel_ir::{Fields, Layout};

use super::Element;

/// A type that a kernel can take by value: an [`Element`], or a tuple, an `Option`, an array, or a `#[device]` struct or enum
/// of such types. Unlike an element it needs no `repr`, and a buffer cannot hold it.
///
/// `#[device]` implements this trait, and nothing else should.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    label = "not made of primitives",
    note = "a kernel takes numbers, `bool`, and arrays, tuples, `Option`s and `#[device]` structs and enums of these; \
            slices and views of elements; and `#[device]` structs of those, written with their lifetime, as in `Table<'_>`"
)]
pub trait Value: Sized {
    #[doc(hidden)]
    const __FOOTPRINT: Footprint;

    /// Of an enum's variants.
    #[doc(hidden)]
    const __DISCRIMINANTS: &'static [i128] = &[];

    #[doc(hidden)]
    fn __layout() -> Layout;

    /// Writes the value at the start of `bytes`, and leaves its padding as it is.
    #[doc(hidden)]
    fn __encode(&self, bytes: &mut [u8]);
}

/// The hidden members of [`Value`] and [`Element`], by names that would compete with a user's own.
pub(crate) trait Wire: Value {
    fn layout() -> Layout {
        Self::__layout()
    }

    #[inline]
    fn encode(&self, bytes: &mut [u8]) {
        self.__encode(bytes);
    }

    #[inline]
    fn decode(bytes: &[u8]) -> Self
    where
        Self: Element,
    {
        Self::__decode(bytes)
    }
}

impl<T: Value> Wire for T {}

/// The room that a value's [`Layout`] takes, as a constant.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub(crate) size: usize,
    pub(crate) align: usize,
    /// Where an enum's fields may start.
    start: usize,
}

impl Footprint {
    /// Of a type whose layout is rustc's.
    pub(crate) const fn of<T>() -> Footprint {
        Footprint { size: size_of::<T>(), align: align_of::<T>(), start: 0 }
    }

    /// Of a struct or a tuple that is aligned to at least `align`.
    pub const fn of_struct(align: usize, fields: &[Footprint]) -> Footprint {
        Footprint::of_enum(0, false, align, &[fields])
    }

    /// Of an enum whose tag has `tag` bytes. See [`Layout::of_enum`].
    pub const fn of_enum(
        tag: usize,
        is_c: bool,
        align: usize,
        variants: &[&[Footprint]],
    ) -> Footprint {
        let of_fields = Footprint::overlaid(0, variants).align;
        let start = if is_c { tag.next_multiple_of(of_fields) } else { tag };
        let align = max(align, max(of_fields, tag));
        Footprint {
            size: Footprint::overlaid(start, variants).size.next_multiple_of(align),
            align,
            start,
        }
    }

    /// Of variants whose fields all follow `start`, without padding at the end.
    const fn overlaid(start: usize, mut variants: &[&[Footprint]]) -> Footprint {
        let mut whole = Footprint { size: start, align: 1, start };
        while let [first, others @ ..] = variants {
            let (mut fields, mut end) = (*first, start);
            while let [field, rest @ ..] = fields {
                end = end.next_multiple_of(field.align) + field.size;
                (whole.align, fields) = (max(whole.align, field.align), rest);
            }
            (whole.size, variants) = (max(whole.size, end), others);
        }
        whole
    }
}

const fn max(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

/// Goes through the fields of a struct or a variant, in order.
pub struct Cursor(usize);

impl Cursor {
    /// Before the first field of a `T`.
    #[inline]
    pub fn of<T: Value>() -> Cursor {
        Cursor(T::__FOOTPRINT.start)
    }

    #[inline]
    fn next<T: Value>(&mut self) -> usize {
        let offset = self.0.next_multiple_of(T::__FOOTPRINT.align);
        self.0 = offset + T::__FOOTPRINT.size;
        offset
    }

    /// Writes the next field.
    #[inline]
    pub fn put<T: Value>(&mut self, field: &T, bytes: &mut [u8]) {
        field.__encode(&mut bytes[self.next::<T>()..]);
    }

    /// Reads the next field.
    #[inline]
    pub fn take<T: Element>(&mut self, bytes: &[u8]) -> T {
        T::__decode(&bytes[self.next::<T>()..])
    }
}

fn owned(fields: &[(&str, Layout)]) -> Fields {
    fields.iter().map(|(name, layout)| ((*name).to_owned(), layout.clone())).collect()
}

/// The layout of the struct `T`, from the name and layout of each field.
pub fn struct_layout<T: Value>(name: &str, fields: &[(&str, Layout)]) -> Layout {
    Layout::of_struct(name, T::__FOOTPRINT.align as u32, owned(fields))
}

/// The layout of the enum `T`, from the name and fields of each variant.
pub fn enum_layout<T: Value, Tag: Value>(
    name: &str,
    is_c: bool,
    variants: &[(&str, &[(&str, Layout)])],
) -> Layout {
    let Layout::Primitive(tag) = Tag::__layout() else { unreachable!("a tag is an integer") };
    let variants = variants.iter().zip(T::__DISCRIMINANTS);
    let variants = variants
        .map(|((name, fields), &discriminant)| ((*name).to_owned(), discriminant, owned(fields)));
    Layout::of_enum(name, tag, is_c, T::__FOOTPRINT.align as u32, variants.collect())
}

/// The discriminants of a `#[repr(C)]` enum, whose tag rustc may widen for them.
pub const fn of_c_enum(discriminants: &'static [i128]) -> &'static [i128] {
    let mut rest = discriminants;
    while let [first, others @ ..] = rest {
        assert!(
            *first as i32 as i128 == *first,
            "a `#[repr(C)]` enum cannot cross to a device with a discriminant outside `i32`; name an integer, as in `#[repr(u32)]`"
        );
        rest = others;
    }
    discriminants
}

/// The variant of the enum `T` that a tag stands for.
#[inline]
pub fn variant_of<T: Value>(tag: i128) -> usize {
    T::__DISCRIMINANTS.iter().position(|&it| it == tag).unwrap_or(0)
}

/// Writes `values` one after another at the start of `bytes`.
pub(crate) fn encode_all<T: Value>(values: &[T], bytes: &mut [u8]) {
    for (i, value) in values.iter().enumerate() {
        value.__encode(&mut bytes[i * T::__FOOTPRINT.size..]);
    }
}

impl<T: Value, const N: usize> Value for [T; N] {
    const __FOOTPRINT: Footprint =
        Footprint { size: N * T::__FOOTPRINT.size, align: T::__FOOTPRINT.align, start: 0 };

    fn __layout() -> Layout {
        Layout::Array(Box::new(T::__layout()), N as u32)
    }

    fn __encode(&self, bytes: &mut [u8]) {
        encode_all(self, bytes);
    }
}

impl<T: Value> Value for Option<T> {
    const __FOOTPRINT: Footprint = Footprint::of_enum(4, false, 1, &[&[T::__FOOTPRINT]]);

    fn __layout() -> Layout {
        Layout::of_option(T::__layout())
    }

    fn __encode(&self, bytes: &mut [u8]) {
        u32::from(self.is_some()).__encode(bytes);
        if let Some(value) = self {
            Cursor::of::<Self>().put(value, bytes);
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: ?Sized> Value for PhantomData<T> {
    const __FOOTPRINT: Footprint = Footprint::of::<Self>();

    fn __layout() -> Layout {
        struct_layout::<Self>("PhantomData", &[])
    }

    fn __encode(&self, _: &mut [u8]) {}
}

/// Implements the trait for each tuple that ends like the first.
macro_rules! tuples {
    ($($first:ident $($field:ident)*)?) => {
        tuples!(@one $($first $($field)*)?);
        $(tuples!($($field)*);)?
    };
    (@one $($field:ident)*) => {
        #[allow(non_snake_case, unused)]
        impl<$($field: Value),*> Value for ($($field,)*) {
            const __FOOTPRINT: Footprint = Footprint::of_struct(1, &[$($field::__FOOTPRINT),*]);

            fn __layout() -> Layout {
                Layout::of_tuple(vec![$($field::__layout()),*])
            }

            fn __encode(&self, bytes: &mut [u8]) {
                let (($($field,)*), mut cursor) = (self, Cursor::of::<Self>());
                $(cursor.put($field, bytes);)*
            }
        }
    };
}

tuples!(A B C D E F G H I J K L);
