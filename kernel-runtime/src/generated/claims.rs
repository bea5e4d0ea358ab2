//! What generated code needs to have rustc confirm the kernel compiler's reading of a body.

use std::marker::PhantomData;
use std::ops::{Deref, Index};
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize};

use half::{bf16, f16};
use kernel_core::atomic::{AtomicBf16, AtomicF16, AtomicF32, AtomicF64};

use super::linkage::Registry;

/// Registers the bodies of the package `ID` that rustc has confirmed. `Tag` is a local type, for the orphan rule.
pub trait Confirms<const ID: u64, Tag> {
    /// In ascending order.
    const DIGESTS: &'static [u64];
}

/// Fails with the message of the first digest that a package has not registered.
pub const fn demand_confirmed<const ID: u64, Tag>(mut demands: &[(u64, &str)])
where
    Registry: Confirms<ID, Tag>,
{
    while let [(digest, message), rest @ ..] = demands {
        let mut digests = <Registry as Confirms<ID, Tag>>::DIGESTS;
        while digests.len() > 1 {
            let (low, high) = digests.split_at(digests.len() / 2);
            digests = if *digest < high[0] { low } else { high };
        }
        assert!(matches!(digests, [found] if *found == *digest), "{}", *message);
        demands = rest;
    }
}

/// Names the device type `ID` in any scope. `Itself` is the type again, for the orphan rule, and is left to inference.
pub trait Named<const ID: u64, Itself: ?Sized, Arguments> {
    /// The type with those arguments.
    type Type: ?Sized;
}

/// Types that stand for constant arguments among those of [`Named`].
pub mod constant {
    macro_rules! carriers {
        ($($name:ident $ty:ty),*) => {$(
            #[doc = concat!("A `", stringify!($ty), "`.")]
            pub struct $name<const VALUE: $ty>;
        )*};
    }

    carriers!(U8 u8, U16 u16, U32 u32, U64 u64, U128 u128, Usize usize, Bool bool, Char char);
    carriers!(I8 i8, I16 i16, I32 i32, I64 i64, I128 i128, Isize isize);
}

/// Has a constant for each of some standard traits that `T` implements.
pub struct Impls<T: ?Sized, Argument>(PhantomData<(Argument, T)>);

impl<T: Copy> Impls<T, ()> {
    /// `T` is `Copy`.
    pub const COPY: () = ();
}

impl<T: ?Sized + Deref> Impls<T, ()> {
    /// `T` can be dereferenced.
    pub const DEREF: () = ();
}

impl<T: ?Sized + Index<Argument>, Argument> Impls<T, Argument> {
    /// `T` can be indexed.
    pub const INDEX: () = ();
}

/// Whatever a reference leads to. It can be taken by value only if it has a size.
pub struct Referent<'a, T: ?Sized>(pub &'a T);

/// Stands in for a value that may have no size.
pub struct Unsized;

impl<T> Referent<'_, T> {
    /// Never runs.
    pub fn value(self) -> T {
        unreachable!()
    }
}

impl<T: ?Sized> Deref for Referent<'_, T> {
    type Target = Unsized;

    fn deref(&self) -> &Unsized {
        &Unsized
    }
}

impl Unsized {
    /// Serves where [`Referent::value`] does not apply.
    pub fn value(&self) -> Unsized {
        Unsized
    }
}

/// A type that a literal may have. A bound on `Itself` does not guide inference, as one on the literal's type would.
pub trait Number {
    /// `Self`.
    type Itself;
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(impl Number for $ty { type Itself = $ty; })*};
}

numbers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64);

/// A pattern looks through references.
impl<T: Number> Number for &T {
    type Itself = T::Itself;
}

impl<T: Number> Number for &mut T {
    type Itself = T::Itself;
}

/// Holds of a type and itself.
#[diagnostic::on_unimplemented(
    message = "rustc gives this literal the type `{Self}`, and a kernel would give it `{T}`",
    label = "write its type as a suffix",
    note = "an impl that is not device code may decide it: mark that `#[device]`"
)]
pub trait Inferred<T> {}

#[diagnostic::do_not_recommend]
impl<T> Inferred<T> for T {}

/// Compiles only if inference gives a literal the type `Expected`.
pub const fn literal<Expected, T: Number<Itself: Inferred<Expected>>>(value: T) -> T {
    value
}

/// Gives `T` once `Self` is known, and so keeps a bound from guiding inference. An alias can also use its parameters so.
pub trait Second<T: ?Sized> {
    /// `T`.
    type Type: ?Sized;
}

impl<First, T: ?Sized> Second<T> for First {
    type Type = T;
}

/// Holds of a type and itself.
#[diagnostic::on_unimplemented(
    message = "rustc passes this as `{Self}`, and a kernel would coerce it to `{T}`",
    label = "coerce it yourself, if that is meant",
    note = "an impl that is not device code may take it as it is: mark that `#[device]`"
)]
pub trait Coerced<T> {}

#[diagnostic::do_not_recommend]
impl<T> Coerced<T> for T {}

/// Compiles only if its surroundings coerce `value` to the type `Expected`.
pub const fn coerced<T: Second<T, Type: Coerced<Expected>>, Expected>(
    expected: Option<Expected>,
    value: T,
) -> T {
    std::mem::forget(expected);
    value
}

/// Holds of a pointer to a function, and not of a function or a closure, which cannot be compared.
#[diagnostic::on_unimplemented(
    message = "rustc passes this function as it is, and a kernel would make it a pointer",
    label = "cast it yourself, if that is meant",
    note = "an impl that is not device code may take it as it is: mark that `#[device]`"
)]
pub trait Pointer {}

#[diagnostic::do_not_recommend]
impl<T: PartialEq> Pointer for T {}

/// Compiles only if its surroundings coerce `value` to a pointer.
pub const fn pointer<T: Second<T, Type: Pointer>>(value: T) -> T {
    value
}

/// Gives `&()` a `clone` that is taken only if `Clone` is not in scope.
pub trait NoPrelude {
    /// Never runs.
    fn clone(&self) -> Unsized {
        Unsized
    }
}

impl NoPrelude for &() {}

/// What `Clone` makes of `&()`.
#[diagnostic::on_unimplemented(
    message = "under `#[no_implicit_prelude]` a kernel cannot tell whether this member's trait is in scope",
    label = "import the trait inside the function, or write `Trait::member`"
)]
pub trait InPrelude {}

#[diagnostic::do_not_recommend]
impl InPrelude for () {}

/// Compiles only for that.
pub fn in_prelude(_: impl InPrelude) {}

/// Holds of the atomic for a number. A launcher knows an atomic only by its name.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is written with the name of the atomic for `{Number}`, and is another type",
    label = "the host would pass a buffer of `{Number}` for this",
    note = "import it under another name"
)]
pub trait AtomicOf<Number> {
    /// Using it asks for the trait.
    const CONFIRMED: () = ();
}

macro_rules! atomics {
    ($($atomic:ty: $number:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl AtomicOf<$number> for $atomic {}
    )*};
}

atomics!(AtomicU32: u32, AtomicU64: u64, AtomicUsize: usize);
atomics!(AtomicI32: i32, AtomicI64: i64, AtomicIsize: isize);
atomics!(AtomicF16: f16, AtomicBf16: bf16, AtomicF32: f32, AtomicF64: f64);

/// Compiles only if two paths name one function.
pub const fn must_be_device_code<F: Copy>(function: F, _: F) -> F {
    function
}

/// The iterator that takes an array by value.
#[diagnostic::on_unimplemented(
    message = "in this edition an array's `into_iter` gives references, and in a kernel it would give values",
    label = "write `iter()`, or `IntoIterator::into_iter(array)`"
)]
pub trait ByValue {}

#[diagnostic::do_not_recommend]
impl<T, const N: usize> ByValue for std::array::IntoIter<T, N> {}

/// Compiles only for that iterator.
pub fn by_value(_: impl ByValue) {}
