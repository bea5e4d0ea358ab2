//! What a back end provides for images.

use kernel_core::image::{Addressing, Sampler};
use kernel_ir::{ImageLayout, Param, ParamId, Signature, Texture, abi};

use super::Span;
use crate::base::{Error, Wire};

/// The samplers that a texture unit might serve have the modes below this. The exact ones follow.
pub(crate) const HARDWARE_MODES: usize = 16;

/// An image, as its driver knows it.
#[derive(Clone, Copy)]
pub(crate) struct Surface {
    /// The driver's name for it, which the argument block holds.
    pub handle: u64,
    /// See [`abi::IMAGE_MODES`].
    pub modes: u32,
    pub layout: ImageLayout,
    pub extent: [u32; 3],
}

/// A box of texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Area {
    pub origin: [u32; 3],
    pub extent: [u32; 3],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    ToImage,
    FromImage,
}

/// The part of a [`Driver`](crate::driver::Driver) that keeps images.
pub(crate) trait ImageDriver {
    /// Makes an image with unspecified contents, of a size within the device's capabilities.
    fn create_image(&mut self, layout: ImageLayout, extent: [u32; 3]) -> Result<Surface, Error>;

    /// Tells that no later command uses an image.
    fn abandon_image(&mut self, _image: &Surface) {}

    /// Frees an image.
    ///
    /// # Safety
    ///
    /// `image` is as this driver made it. No command in flight uses it, nor does a later one.
    unsafe fn free_image(&mut self, image: &Surface);

    /// Copies between an area and memory that holds its texels with no gaps.
    ///
    /// # Safety
    ///
    /// `image` and `memory` are live, and this driver's. `area` is inside the image and is not empty.
    /// `memory` has its size, and starts at a multiple of a texel's.
    unsafe fn copy_image(
        &mut self,
        image: &Surface,
        area: Area,
        memory: Span,
        direction: Direction,
    ) -> Result<(), Error>;
}

/// Bytes in this many texels.
pub(crate) fn bytes(layout: ImageLayout, extent: [u32; 3]) -> u64 {
    extent.into_iter().map(u64::from).product::<u64>() * u64::from(layout.texel_size())
}

/// The [`abi::IMAGE_MODES`] of the samplers that pass a test. Integers are always fetched by the kernel.
pub(crate) fn modes(layout: ImageLayout, is_served: impl Fn(Sampler) -> bool) -> u32 {
    let served = (0..HARDWARE_MODES as u32)
        .filter(|&mode| !layout.channel.is_integer() && is_served(Sampler::__from_mode(mode)));
    served.map(|mode| 1 << mode).sum()
}

pub(crate) fn serves(modes: u32, sampler: Sampler) -> bool {
    !sampler.is_exact() && modes >> sampler.__mode() & 1 != 0
}

/// The handle of an image in an argument block.
pub(crate) fn handle_in(block: &[u8], signature: &Signature, image: ParamId) -> u64 {
    u64::decode(&block[signature.param(image).offset as usize..])
}

/// The texels on each axis of an image in an argument block.
pub(crate) fn image_extent(block: &[u8], image: &Param) -> [usize; 3] {
    let extent = <[u32; 3]>::decode(&block[(image.offset + abi::IMAGE_EXTENT) as usize..]);
    extent.map(|side| side as usize)
}

/// The sampler of a texture in an argument block, if the texture unit serves the pair.
pub(crate) fn served_in(block: &[u8], signature: &Signature, texture: Texture) -> Option<Sampler> {
    let mode = u32::decode(&block[signature.param(texture.sampler).offset as usize..]);
    let sampler = Sampler::__from_mode(mode);
    serves(modes_in(block, signature, texture.image), sampler).then_some(sampler)
}

/// The [`abi::IMAGE_MODES`] of an image in an argument block.
pub(crate) fn modes_in(block: &[u8], signature: &Signature, image: ParamId) -> u32 {
    u32::decode(&block[(signature.param(image).offset + abi::IMAGE_MODES) as usize..])
}

/// Whether a sampler's addressing is one that texture units can do in unnormalized coordinates.
pub(crate) fn clamps(sampler: Sampler) -> bool {
    matches!(sampler.addressing(), Addressing::ClampToEdge | Addressing::Border)
}
