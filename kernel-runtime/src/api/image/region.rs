//! Transfers of an image's texels, whole or in part.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::transfer::View;
use super::{Format, Image};
use crate::api::buffer::{host_vec, same_length};
use crate::api::{AsSlice, AsSliceMut, Slice};
use crate::base::{Element, Error};
use crate::driver::surface::Direction;

/// A box of an [`Image`]'s texels, for reading.
pub struct ImageRegion<'a, F>(View<'a>, PhantomData<F>);

/// A box of an [`Image`]'s texels, for reading and writing.
pub struct ImageRegionMut<'a, F>(View<'a>, PhantomData<F>);

impl<F: Format, const D: usize> Image<F, D> {
    /// The box that starts at `origin`, if it is inside the image.
    pub fn region(
        &self,
        origin: [usize; D],
        size: [usize; D],
    ) -> Result<ImageRegion<'_, F>, Error> {
        Ok(ImageRegion(self.view().region(&origin, &size)?, PhantomData))
    }

    /// The same, for writing.
    pub fn region_mut(
        &mut self,
        origin: [usize; D],
        size: [usize; D],
    ) -> Result<ImageRegionMut<'_, F>, Error> {
        Ok(ImageRegionMut(self.view().region(&origin, &size)?, PhantomData))
    }
}

impl<F> ImageRegion<'_, F> {
    fn view(&self) -> View<'_> {
        self.0
    }
}

impl<F> ImageRegionMut<'_, F> {
    fn view(&self) -> View<'_> {
        self.0
    }
}

macro_rules! reading_methods {
    () => {
        /// Waits for the device and returns the texels, or the fault that poisons the image.
        pub fn to_vec(&self) -> Result<Vec<F::Texel>, Error> {
            let len = self.view().texels();
            let mut texels = host_vec(len)?;
            download::<F>(self.view(), &mut texels.spare_capacity_mut()[..len])?;
            // SAFETY: the download has written every byte, and a texel is numbers alone.
            unsafe { texels.set_len(len) };
            Ok(texels)
        }

        /// As [`to_vec`](Self::to_vec), into `texels`, which must have the same length.
        pub fn read_into(&self, texels: &mut [F::Texel]) -> Result<(), Error> {
            same_length(self.view().texels(), texels.len())?;
            // SAFETY: only initialised bytes are written, and a texel is numbers alone.
            let texels = unsafe { &mut *(&raw mut *texels as *mut [MaybeUninit<F::Texel>]) };
            download::<F>(self.view(), texels)
        }

        /// Queues a copy of the texels to `buffer`, which must have the same length and device. A
        /// fault's poison goes with them.
        pub fn copy_to(
            &self,
            buffer: &mut (impl AsSliceMut<F::Texel> + ?Sized),
        ) -> Result<(), Error>
        where
            F::Texel: Element,
        {
            let buffer = buffer.as_slice();
            same_length(self.view().texels(), buffer.len())?;
            copy(self.view(), buffer, Direction::FromImage)
        }
    };
}

macro_rules! writing_methods {
    () => {
        /// Overwrites the texels with `texels`, which must have the same length.
        pub fn upload(&mut self, texels: &[F::Texel]) -> Result<(), Error> {
            same_length(texels.len(), self.view().texels())?;
            let (start, len) = (texels.as_ptr().cast(), size_of_val(texels));
            // SAFETY: a texel is numbers alone, so every byte is initialised.
            self.view().upload(unsafe { std::slice::from_raw_parts(start, len) })
        }

        /// Queues a copy to the texels from `buffer`, which must have the same length and device. A
        /// fault's poison goes with them.
        pub fn copy_from(&mut self, buffer: &(impl AsSlice<F::Texel> + ?Sized)) -> Result<(), Error>
        where
            F::Texel: Element,
        {
            let buffer = buffer.as_slice();
            same_length(buffer.len(), self.view().texels())?;
            copy(self.view(), buffer, Direction::ToImage)
        }
    };
}

impl<F: Format, const D: usize> Image<F, D> {
    reading_methods!();
    writing_methods!();
}

impl<F: Format> ImageRegion<'_, F> {
    reading_methods!();
}

impl<F: Format> ImageRegionMut<'_, F> {
    reading_methods!();
    writing_methods!();
}

fn download<F: Format>(view: View<'_>, texels: &mut [MaybeUninit<F::Texel>]) -> Result<(), Error> {
    let len = size_of_val(texels);
    // SAFETY: the same memory, and neither type asks anything of its bytes.
    view.download(unsafe { std::slice::from_raw_parts_mut(texels.as_mut_ptr().cast(), len) })
}

fn copy<T: Element>(view: View<'_>, buffer: Slice<'_, T>, way: Direction) -> Result<(), Error> {
    if buffer.device() != view.storage.device() {
        return Err(Error::WrongDevice { buffer: "the buffer of the copy".to_owned() });
    }
    view.copy(&buffer.region(), way)
}

impl<F> fmt::Debug for ImageRegion<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ImageRegion({:?} at {:?})", self.0.area.extent, self.0.area.origin)
    }
}

impl<F> fmt::Debug for ImageRegionMut<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ImageRegionMut({:?} at {:?})", self.0.area.extent, self.0.area.origin)
    }
}
