//! Copies between buffers and `ndarray` arrays.
//!
//! A buffer holds an array's elements with the last axis fastest, however the array lies in memory.

use kernel_core::view::{View, ViewMut};
use ndarray::{Array, ArrayRef, Dim, Dimension, IntoDimension};

use super::{Buffer, Device, Slice, SliceMut};
use crate::base::{Element, Error};

impl Device {
    /// Makes a buffer of an array's elements, with the last axis fastest. The array may have any memory
    /// order and strides.
    ///
    /// ```
    /// # use kernel_runtime::prelude::*;
    /// let array = ndarray::array![[1, 2, 3], [4, 5, 6]];
    /// let transposed = Device::best()?.upload_array(&array.t())?;
    /// assert_eq!(transposed.to_vec()?, [1, 4, 2, 5, 3, 6]);
    /// assert_eq!(transposed.to_array((3, 2))?, array.t());
    /// # Ok::<(), kernel_runtime::Error>(())
    /// ```
    pub fn upload_array<T: Element + Clone, D: Dimension>(
        &self,
        array: &ArrayRef<T, D>,
    ) -> Result<Buffer<T>, Error> {
        // A broadcast view can be larger than any memory, so the device is asked before it is copied.
        let mut buffer = self.allocate(array.len())?;
        buffer.write_array(array)?;
        Ok(buffer)
    }
}

macro_rules! reading_methods {
    ($($buffer:ty),*) => {$(
        impl<T: Element> $buffer {
            /// As [`to_vec`](Self::to_vec), into an array of this shape with the last axis fastest.
            pub fn to_array<S: IntoDimension>(&self, shape: S) -> Result<Array<T, S::Dim>, Error> {
                let shape = shape.into_dimension();
                check_shape(shape.slice(), self.len())?;
                Array::from_shape_vec(shape.clone(), self.to_vec()?).map_err(|_| too_large(shape.slice()))
            }

            /// A [view](Self::view) with an array's shape reversed, so that `view[[x, y]]` stands for `array[[y, x]]`.
            pub fn view_like<U, const D: usize>(&self, array: &ArrayRef<U, Dim<[usize; D]>>) -> Result<View<'_, T, D>, Error>
            where
                Dim<[usize; D]>: Dimension,
            {
                self.view(reversed(array.shape()))
            }

            /// As [`to_array`](Self::to_array), into an array of any memory order and strides.
            pub fn read_into_array<D: Dimension>(&self, array: &mut ArrayRef<T, D>) -> Result<(), Error> {
                check_shape(array.shape(), self.len())?;
                if let Some(values) = array.as_slice_mut() {
                    return self.read_into(values);
                }
                array.iter_mut().zip(self.to_vec()?).for_each(|(place, value)| *place = value);
                Ok(())
            }
        }
    )*};
}

macro_rules! writing_methods {
    ($($buffer:ty),*) => {$(
        impl<T: Element + Clone> $buffer {
            /// As [`view_like`](Self::view_like), for writing.
            pub fn view_like_mut<U, const D: usize>(&mut self, array: &ArrayRef<U, Dim<[usize; D]>>) -> Result<ViewMut<'_, T, D>, Error>
            where
                Dim<[usize; D]>: Dimension,
            {
                self.view_mut(reversed(array.shape()))
            }

            /// As [`write`](Self::write), from an array of any memory order and strides. Its elements
            /// are stored with the last axis fastest.
            pub fn write_array<D: Dimension>(&mut self, array: &ArrayRef<T, D>) -> Result<(), Error> {
                check_shape(array.shape(), self.len())?;
                self.write(array.as_standard_layout().as_slice().expect("the layout is standard"))
            }
        }
    )*};
}

reading_methods!(Buffer<T>, Slice<'_, T>, SliceMut<'_, T>);
writing_methods!(Buffer<T>, SliceMut<'_, T>);

fn reversed<const D: usize>(shape: &[usize]) -> [usize; D] {
    std::array::from_fn(|axis| shape[D - 1 - axis])
}

fn check_shape(shape: &[usize], len: usize) -> Result<(), Error> {
    match shape.iter().try_fold(1usize, |count, &side| count.checked_mul(side)) {
        Some(count) if count == len => Ok(()),
        Some(count) => Err(Error::invalid_argument(format!(
            "an array of shape {shape:?} has {count} elements, but the buffer has {len}"
        ))),
        None => Err(too_large(shape)),
    }
}

pub(super) fn too_large(shape: &[usize]) -> Error {
    Error::invalid_argument(format!("no array can have a shape as large as {shape:?}"))
}
