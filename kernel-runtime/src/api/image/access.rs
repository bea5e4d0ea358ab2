//! What kernels do with an image. Their own form of these methods is in the compiler's library.
//!
//! On the host each texel is a transfer of its own. That is for testing `#[device]` functions.

use std::mem::MaybeUninit;

use super::transfer::View;
use super::{Filterable, Format, Image, Sampler};

impl<F: Format, const D: usize> Image<F, D> {
    /// The texel at `at`.
    ///
    /// # Panics
    ///
    /// If that is out of bounds. On the host, where this waits for the device, also if that fails.
    #[track_caller]
    pub fn read(&self, at: [usize; D]) -> F::Value {
        F::__from_words(load(self.view(), self.checked(at)))
    }

    /// Overwrites the texel at `at`. A normalized channel takes the nearest value that it can hold,
    /// and zero for NaN.
    ///
    /// # Panics
    ///
    /// As [`read`](Self::read) does.
    #[track_caller]
    pub fn write(&mut self, at: [usize; D], value: F::Value) {
        let texel = self.view().texel(self.checked(at));
        let bytes = F::__to_words(value).map(u32::to_le_bytes);
        texel.upload(&bytes.as_flattened()[..texel.bytes()]).expect("cannot write to the image");
    }

    /// The image's value at any coordinate, as the sampler finds it. A coordinate that is NaN or
    /// infinite gives an unspecified value.
    pub fn sample(&self, sampler: Sampler, at: [f32; D]) -> F::Value
    where
        F: Filterable,
    {
        let load = |at| load(self.view(), at);
        F::__from_floats(sampler.__filtered::<F, D>(self.storage.surface().extent, at, load))
    }

    /// As [`sample`](Self::sample), for an image of any format, integers too.
    ///
    /// # Panics
    ///
    /// If the sampler's filter is linear.
    pub fn sample_nearest(&self, sampler: Sampler, at: [f32; D]) -> F::Value {
        F::__from_words(
            sampler.__nearest(self.storage.surface().extent, at, |at| load(self.view(), at)),
        )
    }

    #[track_caller]
    fn checked(&self, at: [usize; D]) -> [u32; 3] {
        let size = self.size();
        assert!(
            (0..D).all(|axis| at[axis] < size[axis]),
            "texel out of bounds: the size is {size:?} but the coordinates are {at:?}"
        );
        std::array::from_fn(|axis| at.get(axis).map_or(0, |&index| index as u32))
    }
}

fn load(image: View<'_>, at: [u32; 3]) -> [u32; 4] {
    let (texel, mut words) = (image.texel(at), [0; 4]);
    // SAFETY: a texel has at most 16 bytes, and only initialised ones are written.
    let bytes = unsafe {
        std::slice::from_raw_parts_mut(words.as_mut_ptr().cast::<MaybeUninit<u8>>(), texel.bytes())
    };
    texel.download(bytes).expect("cannot read the image");
    words
}
