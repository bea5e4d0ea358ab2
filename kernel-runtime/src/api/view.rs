//! Views of buffers, and copies to and from them.

use std::sync::Arc;

use kernel_core::view::{Axes, View, ViewMut};
#[cfg(feature = "ndarray")]
use ndarray::{Array, ArrayRef, Dim, Dimension};

use super::buffer::{host_vec, same_length};
use super::{Buffer, Slice, SliceMut, Storage};
use crate::base::{Element, Error, Wire};

impl<'a, T: Element> Slice<'a, T> {
    /// `strides` is `None` for all the elements, with x fastest.
    fn axes<const D: usize>(
        self,
        shape: [usize; D],
        strides: Option<[usize; D]>,
    ) -> Result<Axes<D>, Error> {
        let (axes, len) =
            (strides.map_or(Axes::dense(shape), |strides| Axes::new(shape, strides)), self.len());
        let reason = match (axes.span(), strides) {
            (Some(span), _) if span == len || (span < len && strides.is_some()) => {
                return Ok(Axes { start: self.start(), ..axes });
            }
            (Some(span), None) => {
                format!("a view of shape {shape:?} has {span} elements, but the buffer has {len}")
            }
            (Some(span), Some(strides)) => {
                format!(
                    "a view of shape {shape:?} with strides {strides:?} needs {span} elements, but the buffer has {len}"
                )
            }
            (None, _) => format!("no view can have a shape as large as {shape:?}"),
        };
        Err(Error::invalid_argument(reason))
    }

    /// The elements from a view's first to its last, and its axes among those.
    pub(crate) fn under<const D: usize>(view: View<'a, T, D>) -> Result<(Self, Axes<D>), Error> {
        let (owner, axes) = view.__parts();
        let storage =
            owner.and_then(|owner| owner.downcast_ref::<Arc<Storage>>()).ok_or_else(|| {
                Error::invalid_argument(
                    "this view is of the host's memory; upload that, and take `buffer.view(shape)`"
                        .into(),
                )
            })?;
        let span = axes.span().expect("a view's axes fit its buffer");
        Ok((
            Slice::of(storage, if span == 0 { 0 } else { axes.start }, span),
            Axes { start: 0, ..axes },
        ))
    }
}

/// A view of a `Slice` may outlive that `Slice`.
macro_rules! reading_methods {
    ($part:lifetime) => {
        /// All the elements along the axes of `shape`, with x first and fastest. It must have as many positions as there are
        /// elements.
        pub fn view<const D: usize>(&self, shape: [usize; D]) -> Result<View<$part, T, D>, Error> {
            let whole = self.whole();
            Ok(View::__of_buffer(whole.storage(), whole.axes(shape, None)?))
        }

        /// The elements from the first on, with `strides[axis]` of them from one position to the next. No position may be
        /// past the end.
        pub fn view_strided<const D: usize>(
            &self,
            shape: [usize; D],
            strides: [usize; D],
        ) -> Result<View<$part, T, D>, Error> {
            let whole = self.whole();
            Ok(View::__of_buffer(whole.storage(), whole.axes(shape, Some(strides))?))
        }
    };
}

macro_rules! writing_methods {
    () => {
        /// As [`view`](Self::view), for writing.
        pub fn view_mut<const D: usize>(
            &mut self,
            shape: [usize; D],
        ) -> Result<ViewMut<'_, T, D>, Error> {
            let whole = self.whole();
            Ok(ViewMut::__of_buffer(whole.storage(), whole.axes(shape, None)?))
        }

        /// As [`view_strided`](Self::view_strided), for writing.
        pub fn view_strided_mut<const D: usize>(
            &mut self,
            shape: [usize; D],
            strides: [usize; D],
        ) -> Result<ViewMut<'_, T, D>, Error> {
            let whole = self.whole();
            Ok(ViewMut::__of_buffer(whole.storage(), whole.axes(shape, Some(strides))?))
        }
    };
}

impl<T: Element> Buffer<T> {
    reading_methods!('_);
    writing_methods!();
}

impl<'a, T: Element> Slice<'a, T> {
    reading_methods!('a);
}

impl<T: Element> SliceMut<'_, T> {
    reading_methods!('_);
    writing_methods!();
}

/// Reads a view of a buffer. The prelude brings these methods.
pub trait ReadView<T, const D: usize>: sealed::AnyView<T, D> {
    /// Waits for the device and returns the elements, with x fastest. All from the first to the last are transferred.
    fn to_vec(&self) -> Result<Vec<T>, Error>
    where
        T: Element,
    {
        let (slice, axes) = Slice::under(self.shared())?;
        if is_dense(axes) {
            return slice.to_vec();
        }
        let (bytes, count) = (bytes_of(slice).to_vec()?, self.shared().len());
        let mut values = host_vec(count)?;
        values.extend(
            (0..count).map(|number| T::decode(&bytes[axes.nth(number) * size_of::<T>()..])),
        );
        Ok(values)
    }

    /// The same as an array. Its axes are in the reverse order, so `view[[x, y]]` is `array[[y, x]]`.
    #[cfg(feature = "ndarray")]
    fn to_array(&self) -> Result<Array<T, Dim<[usize; D]>>, Error>
    where
        T: Element,
        Dim<[usize; D]>: Dimension,
    {
        let (mut dim, shape) = (Dim::<[usize; D]>::default(), self.shared().transposed().shape());
        dim.slice_mut().copy_from_slice(&shape);
        Array::from_shape_vec(dim, self.to_vec()?).map_err(|_| super::arrays::too_large(&shape))
    }
}

/// Writes a view of a buffer. The prelude brings these methods.
pub trait WriteView<T, const D: usize>: ReadView<T, D> {
    /// Overwrites the elements with `values`, which has one for each position, with x fastest. If there are gaps between the
    /// elements, this reads those too, and so waits for the device.
    fn write(&mut self, values: &[T]) -> Result<(), Error>
    where
        T: Element,
    {
        let (slice, axes) = Slice::under(self.shared())?;
        same_length(values.len(), self.shared().len())?;
        if is_dense(axes) {
            return SliceMut::of_exclusive(slice).write(values);
        }
        let mut bytes = match has_gaps(axes) {
            true => {
                slice.storage().device().may_wait("a write to a view with gaps")?;
                bytes_of(slice).to_vec()?
            }
            false => vec![0; bytes_of(slice).len()],
        };
        for (number, value) in values.iter().enumerate() {
            value.encode(&mut bytes[axes.nth(number) * size_of::<T>()..]);
        }
        SliceMut::of_exclusive(bytes_of(slice)).write(&bytes)
    }

    /// The same from an array of any memory order, whose shape is the reverse of the view's.
    #[cfg(feature = "ndarray")]
    fn write_array(&mut self, array: &ArrayRef<T, Dim<[usize; D]>>) -> Result<(), Error>
    where
        T: Element + Clone,
        Dim<[usize; D]>: Dimension,
    {
        let (shape, wanted) = (self.shared().shape(), self.shared().transposed().shape());
        if array.shape() != wanted {
            let reason = format!(
                "a view of shape {shape:?} takes an array of shape {wanted:?}, not {:?}",
                array.shape()
            );
            return Err(Error::invalid_argument(reason));
        }
        self.write(array.as_standard_layout().as_slice().expect("the layout is standard"))
    }
}

impl<T, const D: usize> ReadView<T, D> for View<'_, T, D> {}
impl<T, const D: usize> ReadView<T, D> for ViewMut<'_, T, D> {}
impl<T, const D: usize> WriteView<T, D> for ViewMut<'_, T, D> {}

mod sealed {
    use super::*;

    pub trait AnyView<T, const D: usize> {
        fn shared(&self) -> View<'_, T, D>;
    }

    impl<T, const D: usize> AnyView<T, D> for View<'_, T, D> {
        fn shared(&self) -> View<'_, T, D> {
            *self
        }
    }

    impl<T, const D: usize> AnyView<T, D> for ViewMut<'_, T, D> {
        fn shared(&self) -> View<'_, T, D> {
            self.as_view()
        }
    }
}

fn is_dense<const D: usize>(axes: Axes<D>) -> bool {
    let dense = Axes::dense(axes.shape);
    (0..D).all(|axis| axes.shape[axis] == 1 || axes.strides[axis] == dense.strides[axis])
}

/// Whether it may leave out an element between its first and its last.
fn has_gaps<const D: usize>(axes: Axes<D>) -> bool {
    let mut order: [usize; D] = std::array::from_fn(|axis| axis);
    order.sort_by_key(|&axis| axes.strides[axis]);
    !is_dense(Axes::new(order.map(|axis| axes.shape[axis]), order.map(|axis| axes.strides[axis])))
}

fn bytes_of<T: Element>(slice: Slice<'_, T>) -> Slice<'_, u8> {
    Slice::of(slice.storage(), slice.start() * size_of::<T>(), slice.len() * size_of::<T>())
}
