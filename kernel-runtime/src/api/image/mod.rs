//! Images and samplers, on the GPU's texture units. `docs/images.md` is the guide.
//!
//! ```
//! use kernel_runtime::image::*;
//! use kernel_runtime::prelude::*;
//!
//! #[kernel]
//! fn resize(from: &Image2d<R<f32>>, sampler: Sampler, to: &mut Image2d<R<f32>>) {
//!     let [x, y] = grid::xy();
//!     let u = (x as f32 + 0.5) / to.width() as f32;
//!     let v = (y as f32 + 0.5) / to.height() as f32;
//!     to.write([x, y], from.sample(sampler, [u, v]));
//! }
//!
//! # fn main() -> Result<(), kernel_runtime::Error> {
//! let device = Device::best()?;
//! let from = Image2d::from_texels(&device, [2, 1], &[0.0, 4.0])?;
//! let mut to = Image2d::zeros(&device, [4, 1])?;
//! let sampler = Sampler::new(Filter::Linear, Addressing::ClampToEdge).normalized(true);
//! resize(&from, sampler, &mut to).launch(&device, to.size())?;
//! assert_eq!(to.to_vec()?, [0.0, 1.0, 3.0, 4.0]);
//! # Ok(())
//! # }
//! ```

mod access;
pub(crate) mod argument;
#[cfg(feature = "image")]
mod pixels;
mod region;
mod transfer;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

pub use kernel_core::image::*;
use kernel_ir::{ChannelOrder, ChannelType, ImageLayout};

#[cfg(feature = "image")]
pub use self::pixels::PixelFormat;
pub use self::region::{ImageRegion, ImageRegionMut};
use self::transfer::View;
use crate::api::{Device, Storage};
use crate::base::Error;
use crate::driver::surface;
use crate::driver::surface::Surface;

#[cfg(feature = "macros")]
kernel_macros::export_library!(image:
    Addressing Bgra Bgra8 Channel Filter Filterable Format Image Image1d Image2d Image3d R Rg Rgba Rgba8
    Sampler Snorm8 Snorm16 Unorm8 Unorm16
);

/// Texels of format `F` in a device's memory, in `D` dimensions: 1, 2 or 3.
///
/// A kernel takes `&Image` or `&mut Image`, and can call [`size`](Self::size) and its kin,
/// [`read`](Self::read), [`write`](Self::write), [`sample`](Self::sample) and
/// [`sample_nearest`](Self::sample_nearest). Coordinates and sizes have x first, and the host's data
/// has x fastest, with no gaps.
///
/// Order, faults and poison are as for a [`Buffer`](crate::Buffer). An image may be dropped while work
/// that uses it is in flight, but freeing it waits for the device.
pub struct Image<F, const D: usize> {
    storage: Arc<Storage>,
    format: PhantomData<F>,
}

/// A row of texels.
pub type Image1d<F> = Image<F, 1>;
/// A picture.
pub type Image2d<F> = Image<F, 2>;
/// A volume.
pub type Image3d<F> = Image<F, 3>;

impl<F: Format, const D: usize> Image<F, D> {
    /// Makes an image whose channels are all zero.
    ///
    /// Each side must be from 1 to the device's [`max_image_size`](crate::Capabilities).
    pub fn zeros(device: &Device, size: [usize; D]) -> Result<Self, Error> {
        let image = Self::allocate(device, size)?;
        device.initialize(&mut || image.view().zero())?;
        Ok(image)
    }

    /// Makes an image that holds a copy of `texels`, of which there must be as many as it has.
    pub fn from_texels(
        device: &Device,
        size: [usize; D],
        texels: &[F::Texel],
    ) -> Result<Self, Error> {
        let mut image = Self::allocate(device, size)?;
        device.initialize(&mut || image.upload(texels))?;
        Ok(image)
    }

    fn allocate(device: &Device, size: [usize; D]) -> Result<Self, Error> {
        allocate(device, layout(F::__NAMES, D), &size).map(Image::from_storage)
    }

    pub(super) fn from_storage(storage: Storage) -> Self {
        const { assert!(matches!(D, 1..=3), "an image has 1, 2 or 3 dimensions") };
        Image { storage: Arc::new(storage), format: PhantomData }
    }

    pub(super) fn surface(&self) -> &Surface {
        self.storage.surface()
    }

    /// The texels on each axis.
    pub fn size(&self) -> [usize; D] {
        std::array::from_fn(|axis| self.surface().extent[axis] as usize)
    }

    /// The texels along x.
    pub fn width(&self) -> usize {
        self.surface().extent[0] as usize
    }

    /// The texels along y, or 1 if there is no such axis.
    pub fn height(&self) -> usize {
        self.surface().extent[1] as usize
    }

    /// The texels along z, or 1 if there is no such axis.
    pub fn depth(&self) -> usize {
        self.surface().extent[2] as usize
    }

    /// The device that holds the texels.
    pub fn device(&self) -> &Device {
        self.storage.device()
    }

    /// Whether the texture unit serves this sampler when it is passed to a kernel with this image. If
    /// not, the kernel computes the same formula itself, as it does for an [exact](Sampler::exact) one.
    pub fn has_hardware_for(&self, sampler: Sampler) -> bool {
        surface::serves(self.surface().modes, sampler)
    }

    /// Lets the image be read again after a fault, as [`Buffer::clear_fault`](crate::Buffer::clear_fault)
    /// does.
    pub fn clear_fault(&self) {
        self.storage.clear_fault();
    }

    fn view(&self) -> View<'_> {
        View::whole(&self.storage)
    }
}

pub(super) fn layout([order, channel]: [&str; 2], dimensions: usize) -> ImageLayout {
    ImageLayout {
        dimensions: dimensions as u32,
        order: ChannelOrder::from_name(order).expect("formats are sealed"),
        channel: ChannelType::from_name(channel).expect("channels are sealed"),
    }
}

fn allocate(device: &Device, layout: ImageLayout, size: &[usize]) -> Result<Storage, Error> {
    let capabilities = device.capabilities();
    let limit = capabilities.max_image_size[size.len() - 1];
    if size.iter().any(|side| !(1..=limit).contains(side)) {
        return Err(Error::ImageSize { size: size.to_vec(), limit });
    }
    let extent = std::array::from_fn(|axis| size.get(axis).map_or(1, |&side| side as u32));
    let (bytes, limit) = (surface::bytes(layout, extent), capabilities.max_buffer_size);
    if bytes > limit {
        let reason = format!("an image on {} holds at most {limit} bytes", device.name());
        return Err(Error::out_of_memory(bytes, reason));
    }
    Storage::of_image(device, &|| device.queue().create_image(layout, extent))
}

impl<F, const D: usize> fmt::Debug for Image<F, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Surface { layout, extent, .. } = self.storage.surface();
        write!(f, "{layout}({:?} on {})", &extent[..D], self.storage.device().name())
    }
}
