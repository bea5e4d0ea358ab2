//! The types that a kernel can return, and where `launch_into` can leave them.

use std::marker::PhantomData;

use half::{bf16, f16};
use kernel_ir::Layout;

use super::{Argument, AsSliceMut};
use crate::base::{Element, Wire};

/// Each field of a return value starts at a multiple of this, as the host reads them.
pub(crate) const FIELD_ALIGN: usize = 16;

/// What a kernel can return: nothing, an [`Element`], or a tuple of up to twelve.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot return `{Self}`",
    label = "not an element or a tuple of elements",
    note = "the elements are numbers, `bool`, and arrays, `#[device] #[repr(C)]` structs and `#[device] #[repr(u32)]` enums of these"
)]
pub trait Returns: sealed::Fields {}

/// A primitive element: `bool`, an integer of up to 64 bits, or a float.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a primitive element")]
pub trait Scalar: Element + Returns {}

/// Where a kernel's value of type `R` can be left: `&mut` a buffer of one element or a one-element
/// part of one, and for a tuple a tuple of those.
#[diagnostic::on_unimplemented(
    message = "a `{R}` cannot be left in `{Self}`",
    note = "pass `&mut` a buffer of one element or `&mut buffer.slice_mut(i..i + 1)`, and for a tuple a tuple of those"
)]
pub trait Destination<R>: sealed::Buffers<R> {}

pub(crate) mod sealed {
    use super::*;

    /// A bound brings these names into a kernel, where they must hide none of the user's.
    pub trait Fields: Sized {
        const __COUNT: usize;

        /// The type of each field.
        fn __layouts() -> Vec<Layout>;

        /// See [`FIELD_ALIGN`].
        fn __read(bytes: &[u8]) -> Self;
    }

    pub trait Buffers<R> {
        fn append_to(self, buffers: &mut Vec<Argument>);
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element> Returns for T {}

impl<T: Element> sealed::Fields for T {
    const __COUNT: usize = 1;

    #[inline]
    fn __layouts() -> Vec<Layout> {
        vec![Self::layout()]
    }

    #[inline]
    fn __read(bytes: &[u8]) -> Self {
        Self::decode(bytes)
    }
}

/// Reads the field at the start of `bytes`, and moves on to the next.
fn next_field<T: Element>(bytes: &mut &[u8]) -> T {
    T::decode(
        bytes
            .split_off(..size_of::<T>().next_multiple_of(FIELD_ALIGN))
            .expect("each field was read"),
    )
}

macro_rules! scalars {
    ($($scalar:ty)*) => { $(impl Scalar for $scalar {})* };
}

scalars!(bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize f16 bf16 f32 f64);

impl Returns for () {}

impl sealed::Fields for () {
    const __COUNT: usize = 0;

    fn __layouts() -> Vec<Layout> {
        Vec::new()
    }

    #[inline]
    fn __read(_: &[u8]) {}
}

impl<T: Element, B: AsSliceMut<T> + ?Sized> Destination<T> for &mut B {}

impl<T: Element, B: AsSliceMut<T> + ?Sized> sealed::Buffers<T> for &mut B {
    fn append_to(self, buffers: &mut Vec<Argument>) {
        buffers.push(Argument::slice(self.as_slice(), true));
    }
}

/// Implements the traits for each tuple that ends like the first.
macro_rules! tuples {
    () => {};
    ($first:ident $first_to:ident, $($field:ident $to:ident,)*) => {
        tuples!(@one $first $first_to, $($field $to,)*);
        tuples!($($field $to,)*);
    };
    (@one $($field:ident $to:ident,)*) => {
        impl<$($field: Element),*> Returns for ($($field,)*) {}

        impl<$($field: Element),*> sealed::Fields for ($($field,)*) {
            const __COUNT: usize = 0 $(+ $field::__COUNT)*;

            fn __layouts() -> Vec<Layout> {
                vec![$($field::layout()),*]
            }

            fn __read(mut bytes: &[u8]) -> Self {
                ($(next_field::<$field>(&mut bytes),)*)
            }
        }

        impl<$($field: Element, $to: Destination<$field>),*> Destination<($($field,)*)> for ($($to,)*) {}

        impl<$($field: Element, $to: Destination<$field>),*> sealed::Buffers<($($field,)*)> for ($($to,)*) {
            #[allow(non_snake_case)]
            fn append_to(self, buffers: &mut Vec<Argument>) {
                let ($($to,)*) = self;
                $($to.append_to(buffers);)*
            }
        }
    };
}

tuples!(A Ta, B Tb, C Tc, D Td, E Te, F Tf, G Tg, H Th, I Ti, J Tj, K Tk, L Tl,);

/// `A` is what the function of a kernel's `reduce` takes: its whole value, or each field of it.
#[diagnostic::on_unimplemented(
    message = "a function of two `{A}` cannot reduce `{Self}`",
    note = "it must take and give the kernel's return type, or the one type of a tuple's fields"
)]
pub trait CombinesAs<A> {}

impl<T> CombinesAs<T> for T {}

macro_rules! uniform_tuples {
    () => {};
    ($first:ident $($field:ident)*) => {
        impl<T> CombinesAs<T> for ($first, $($field,)*) {}
        uniform_tuples!($($field)*);
    };
}

uniform_tuples!(T T T T T T T T T T T T);

/// Has rustc check the function of a kernel's `reduce`, which takes two `A`.
pub struct Reducer<A>(PhantomData<A>);

impl<A> Reducer<A> {
    /// Infers `A`.
    pub fn of(_: impl Fn(A, A) -> A) -> Self {
        Reducer(PhantomData)
    }

    /// Checks it against the return type.
    pub fn reduces<R: CombinesAs<A>>(self) {}
}
