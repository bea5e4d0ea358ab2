//! Conversions from and to the buffers of the `image` crate.

use std::ops::Deref;

use image::{ImageBuffer, Luma, LumaA, Pixel};

use super::{Channel, Format, Image2d, R, Rg, Rgba};
use crate::api::Device;
use crate::base::Error;

/// A [`Format`] whose texels are a pixel type of the `image` crate: [`R`] is `Luma`, [`Rg`] is `LumaA`
/// and [`Rgba`] is `Rgba`, of the type that the channel stores.
///
/// GPUs have no format of three channels, so convert an RGB picture with `to_rgba8` or its kin first.
pub trait PixelFormat: Format {
    /// The pixel type.
    type Pixel: Pixel;

    #[doc(hidden)]
    fn __group(channels: &[Subpixel<Self>]) -> &[Self::Texel];

    #[doc(hidden)]
    fn __flatten(texels: Vec<Self::Texel>) -> Vec<Subpixel<Self>>;
}

type Subpixel<F> = <<F as PixelFormat>::Pixel as Pixel>::Subpixel;

impl<C: Channel> PixelFormat for R<C>
where
    Luma<C::Stored>: Pixel<Subpixel = C::Stored>,
{
    type Pixel = Luma<C::Stored>;

    fn __group(channels: &[C::Stored]) -> &[C::Stored] {
        channels
    }

    fn __flatten(texels: Vec<C::Stored>) -> Vec<C::Stored> {
        texels
    }
}

macro_rules! arrays {
    ($($format:ident: $($pixel:ident)::+, $count:literal;)*) => {$(
        impl<C: Channel> PixelFormat for $format<C>
        where
            $($pixel)::+<C::Stored>: Pixel<Subpixel = C::Stored>,
        {
            type Pixel = $($pixel)::+<C::Stored>;

            fn __group(channels: &[C::Stored]) -> &[[C::Stored; $count]] {
                channels.as_chunks().0
            }

            fn __flatten(texels: Vec<[C::Stored; $count]>) -> Vec<C::Stored> {
                texels.into_flattened()
            }
        }
    )*};
}

arrays! {
    Rg: LumaA, 2;
    Rgba: image::Rgba, 4;
}

impl<F: PixelFormat> Image2d<F> {
    /// Makes an image that holds a copy of a picture.
    pub fn from_image_buffer(
        device: &Device,
        picture: &ImageBuffer<F::Pixel, impl Deref<Target = [Subpixel<F>]>>,
    ) -> Result<Self, Error> {
        let [width, height] = [picture.width(), picture.height()].map(|side| side as usize);
        // A picture's container may be longer than its pixels.
        Self::from_texels(device, [width, height], &F::__group(picture.as_raw())[..width * height])
    }

    /// Waits for the device and returns the picture, or the fault that poisons the image.
    pub fn to_image_buffer(&self) -> Result<ImageBuffer<F::Pixel, Vec<Subpixel<F>>>, Error> {
        let [width, height, _] = self.storage.surface().extent;
        let picture = ImageBuffer::from_raw(width, height, F::__flatten(self.to_vec()?));
        Ok(picture.expect("there is a texel for each pixel"))
    }
}
