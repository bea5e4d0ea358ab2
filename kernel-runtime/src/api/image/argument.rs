//! Images and samplers as a kernel's arguments.

use std::sync::Arc;

use kernel_ir::{Layout, Param, Texture, abi};

use super::{Format, Image, Sampler};
use crate::api::{Argument, Datum, Storage};
use crate::base::{Decoded, Wire};
use crate::driver::surface;

impl<F: Format, const D: usize> Image<F, D> {
    pub(crate) fn shared(&self) -> SharedImage {
        SharedImage(Arc::clone(&self.storage))
    }

    fn argument(&self, writable: bool) -> Argument {
        Argument {
            layout: Layout::Image(self.storage.surface().layout),
            datum: Datum::Image { image: self.shared(), writable },
        }
    }
}

impl<F: Format, const D: usize> From<&Image<F, D>> for Argument {
    fn from(image: &Image<F, D>) -> Argument {
        image.argument(false)
    }
}

impl<F: Format, const D: usize> From<&mut Image<F, D>> for Argument {
    fn from(image: &mut Image<F, D>) -> Argument {
        image.argument(true)
    }
}

impl From<Sampler> for Argument {
    fn from(sampler: Sampler) -> Argument {
        Argument {
            layout: Layout::Sampler,
            datum: Datum::Value(sampler.__mode().to_le_bytes().into()),
        }
    }
}

/// An image without its type. It equals only itself.
#[derive(Clone)]
pub(crate) struct SharedImage(pub Arc<Storage>);

impl PartialEq for SharedImage {
    fn eq(&self, other: &SharedImage) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl SharedImage {
    /// Writes the image at the start of its place in an argument block.
    pub fn encode(&self, place: &mut [u8]) {
        let surface = self.0.surface();
        surface.handle.encode(place);
        surface.extent.encode(&mut place[abi::IMAGE_EXTENT as usize..]);
        surface.modes.encode(&mut place[abi::IMAGE_MODES as usize..]);
    }
}

/// Sets [`abi::ALL_SERVED_PARAM`] from the images and samplers that are in a block so far.
pub(crate) fn note_served(decoded: &Decoded, block: &mut [u8]) {
    let signature = &decoded.artifact.signature;
    let is_it = |param: &&Param| param.name == abi::ALL_SERVED_PARAM && param.size() == 4;
    if let Some(param) = signature.params().iter().find(is_it) {
        let is_served = |&texture: &Texture| {
            surface::served_in(block, signature, texture).is_some()
                && surface::modes_in(block, signature, texture.image) & abi::SERVES_FAR != 0
        };
        // The checker runs samples that the optimiser has dropped.
        let textures = &decoded.artifact.images.textures;
        let all = !textures.is_empty() && textures.iter().all(is_served);
        u32::from(all).encode(&mut block[param.offset as usize..]);
    }
}
