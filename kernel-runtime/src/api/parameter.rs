//! What the host passes for the parameters that borrow.

use kernel_core::view::{View, ViewMut};

use super::image::{Format, Image, Sampler};
use super::{Arguments, AsSlice, AsSliceMut};
use crate::base::{Element, Value};

/// A type that a kernel can take, and that may hold slices: a view, or a `#[device]` struct with a lifetime.
///
/// For such a struct `Name`, `#[device]` writes a struct `NameArgs` with the same fields, which the host fills in.
///
/// ```
/// use kernel_runtime::prelude::*;
///
/// #[device]
/// struct Table<'a> {
///     weights: &'a [f32],
///     scale: f32,
/// }
///
/// #[kernel(reduce = sum)]
/// fn total(table: Table<'_>) -> f32 {
///     table.weights[grid::index()] * table.scale
/// }
///
/// # fn main() -> Result<(), kernel_runtime::Error> {
/// let device = Device::best()?;
/// let weights = device.upload(&[1.0, 2.0])?;
/// assert_eq!(total(TableArgs { weights: &weights, scale: 0.5 }).launch(&device, 2)?, 1.5);
/// # Ok(())
/// # }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    label = "not made of primitives, slices and views",
    note = "a type that borrows must be a view, or a `#[device]` struct `Name` whose fields a kernel can take, and whose \
            module has no other `NameArgs`"
)]
pub trait Parameter {
    /// What the host passes.
    type Args;

    #[doc(hidden)]
    fn __pass(args: Self::Args, to: Arguments) -> Arguments;
}

/// What the host passes for a parameter of type `P`: `NameArgs` for a struct `Name` that holds slices, and a view for a view.
pub type Args<P> = <P as Parameter>::Args;

/// Another type may have the name of one that borrows.
#[diagnostic::do_not_recommend]
impl<T: Value> Parameter for T {
    type Args = T;

    fn __pass(value: T, to: Arguments) -> Arguments {
        to.value(value)
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: Element> Parameter for &'a [T] {
    type Args = &'a dyn AsSlice<T>;

    fn __pass(slice: Self::Args, to: Arguments) -> Arguments {
        to.slice(slice)
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: Element> Parameter for &'a mut [T] {
    type Args = &'a mut dyn AsSliceMut<T>;

    fn __pass(slice: Self::Args, to: Arguments) -> Arguments {
        to.slice_mut(slice)
    }
}

impl<T: Element, const D: usize> Parameter for View<'_, T, D> {
    type Args = Self;

    #[inline]
    fn __pass(view: Self, to: Arguments) -> Arguments {
        to.view(view, false)
    }
}

impl<T: Element, const D: usize> Parameter for ViewMut<'_, T, D> {
    type Args = Self;

    #[inline]
    fn __pass(view: Self, to: Arguments) -> Arguments {
        to.view(view.as_view(), true)
    }
}

#[diagnostic::do_not_recommend]
impl Parameter for Sampler {
    type Args = Self;

    fn __pass(sampler: Self, mut to: Arguments) -> Arguments {
        to.pass(&sampler.into());
        to
    }
}

/// What a launcher passes for a reference that is not a slice.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    label = "not a slice, an image, or a shared reference to a value",
    note = "take a `ViewMut` or a struct of slices by value; to write one value, take a `&mut [T]` of one element"
)]
pub trait Referenced {
    /// Adds it to the arguments.
    fn pass(self, to: Arguments) -> Arguments;
}

#[diagnostic::do_not_recommend]
impl<T: Value> Referenced for &T {
    #[inline]
    fn pass(self, to: Arguments) -> Arguments {
        to.value_at(self)
    }
}

#[diagnostic::do_not_recommend]
impl<F: Format, const D: usize> Referenced for &Image<F, D> {
    fn pass(self, mut to: Arguments) -> Arguments {
        to.pass(&self.into());
        to
    }
}

#[diagnostic::do_not_recommend]
impl<F: Format, const D: usize> Referenced for &mut Image<F, D> {
    fn pass(self, mut to: Arguments) -> Arguments {
        to.pass(&self.into());
        to
    }
}
