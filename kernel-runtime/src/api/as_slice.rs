//! What the host can pass for a kernel's slice.

use std::rc::Rc;
use std::sync::Arc;

use super::{Buffer, Slice, SliceMut};
use crate::base::Element;

/// What can stand for a kernel's `&[T]`: a [`Buffer`], a part of one, or a pointer to either.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel as `&[{T}]`",
    label = "expected a `Buffer<{T}>` or a part of one",
    note = "a kernel reads device memory: `device.upload(&values)?` makes a buffer of host data, and \
            `&buffer.slice(a..b)` passes part of one"
)]
pub trait AsSlice<T>: sealed::Sealed {
    /// All of the elements.
    fn as_slice(&self) -> Slice<'_, T>;
}

/// What can stand for a kernel's `&mut [T]`: a [`Buffer`], a [`SliceMut`], or an exclusive pointer
/// to either.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel as `&mut [{T}]`",
    label = "expected a `Buffer<{T}>` or a mutable part of one",
    note = "a kernel writes device memory: `device.zeros(n)?` or `device.upload(&values)?` makes a \
            buffer, and `&mut buffer.slice_mut(a..b)` passes part of one"
)]
pub trait AsSliceMut<T>: AsSlice<T> {
    /// All of the elements, for writing.
    fn as_slice_mut(&mut self) -> SliceMut<'_, T>;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! buffers {
    ($($buffer:ty),*) => {$(
        impl<T> sealed::Sealed for $buffer {}

        impl<T: Element> AsSlice<T> for $buffer {
            fn as_slice(&self) -> Slice<'_, T> {
                self.whole()
            }
        }
    )*};
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<S: sealed::Sealed + ?Sized> sealed::Sealed for $pointer {}

        #[diagnostic::do_not_recommend]
        impl<T: Element, S: AsSlice<T> + ?Sized> AsSlice<T> for $pointer {
            fn as_slice(&self) -> Slice<'_, T> {
                S::as_slice(self)
            }
        }
    )*};
}

buffers!(Buffer<T>, Slice<'_, T>, SliceMut<'_, T>);
pointers!(&S, &mut S, Box<S>, Rc<S>, Arc<S>);

impl<T: Element> AsSliceMut<T> for Buffer<T> {
    fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        self.slice_mut(..)
    }
}

impl<T: Element> AsSliceMut<T> for SliceMut<'_, T> {
    fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        self.slice_mut(..)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element, S: AsSliceMut<T> + ?Sized> AsSliceMut<T> for &mut S {
    fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        S::as_slice_mut(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element, S: AsSliceMut<T> + ?Sized> AsSliceMut<T> for Box<S> {
    fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        S::as_slice_mut(self)
    }
}
