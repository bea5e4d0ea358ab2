//! Images as CUDA arrays. Each has a surface object, and a texture object for each sampler that has
//! been used with it, because CUDA binds the two together.

use std::collections::HashMap;
use std::ptr;

use kernel_core::image::{Addressing, Filter, Sampler};
use kernel_ir::{ChannelType, ImageLayout, abi};

use super::Cuda;
use super::api::{Api, Status, call};
use super::context::Context;
use super::sys::CUdevice_attribute::*;
use super::sys::image::*;
use super::sys::{CUDA_MEMCPY3D, CUmemorytype, CopySide};
use crate::base::{Error, Wire};
use crate::driver::surface::{self, Area, Direction, HARDWARE_MODES, ImageDriver, Surface};
use crate::driver::{Job, Span};

/// The live images, by their surface objects.
#[derive(Default)]
pub(super) struct Images(HashMap<u64, Array>);

struct Array {
    handle: CUarray,
    dimensions: u32,
    /// By the sampler's mode. They go with the array, so the cache needs no other bound.
    textures: [Option<u64>; HARDWARE_MODES],
}

/// See [`Capabilities::max_image_size`](crate::Capabilities).
pub(super) fn max_size(context: &Context) -> Result<[usize; 3], Error> {
    // A texture may be as large as a surface, and a 3D one is as high and as deep as it is wide.
    let sides = [
        CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH,
        CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT,
        CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH,
    ];
    let [one, two, three] = sides.map(|side| context.attribute(side).map(|side| side as usize));
    Ok([one?, two?, three?])
}

impl Images {
    /// Puts the launch's texture objects in its block. The context must be current.
    pub fn bind(&mut self, api: &Api, job: &Job, block: &mut [u8]) -> Result<(), Error> {
        let signature = &job.decoded.artifact.signature;
        for &texture in &job.decoded.artifact.images.textures {
            let Some(sampler) = surface::served_in(block, signature, texture) else { continue };
            let image = surface::handle_in(block, signature, texture.image);
            let array = self.0.get_mut(&image).expect("an argument's image is live");
            let mode = sampler.__mode() as usize;
            let object =
                array.textures[mode].map_or_else(|| create_texture(api, array, sampler), Ok)?;
            array.textures[mode] = Some(object);
            object.encode(&mut block[signature.texture_offset(texture) as usize..]);
        }
        Ok(())
    }
}

fn create_texture(api: &Api, array: &Array, sampler: Sampler) -> Result<u64, Error> {
    let mode = match sampler.addressing() {
        Addressing::ClampToEdge => CU_TR_ADDRESS_MODE_CLAMP,
        Addressing::Border => CU_TR_ADDRESS_MODE_BORDER,
        Addressing::Repeat => CU_TR_ADDRESS_MODE_WRAP,
        Addressing::Mirror => CU_TR_ADDRESS_MODE_MIRROR,
    };
    let sampling = CUDA_TEXTURE_DESC {
        // A line is sampled as the top edge of a picture, which must not blend with a border.
        addressing: [0, 1, 2]
            .map(|axis| if axis < array.dimensions { mode } else { CU_TR_ADDRESS_MODE_CLAMP }),
        filter: match sampler.filter() {
            Filter::Nearest => CU_TR_FILTER_MODE_POINT,
            Filter::Linear => CU_TR_FILTER_MODE_LINEAR,
        },
        flags: if sampler.is_normalized() { CU_TRSF_NORMALIZED_COORDINATES } else { 0 },
        defaults: [0; _],
    };
    let (resource, mut object) = (CUDA_RESOURCE_DESC::of(array.handle), 0);
    // SAFETY: the descriptions have the driver's layout, and the array is live.
    unsafe { call!(api, cuTexObjectCreate(&mut object, &resource, &sampling, ptr::null()))? };
    Ok(object)
}

/// A texture object reads integers of 8 and 16 bits as normalized, unless it is told not to.
fn format(channel: ChannelType) -> u32 {
    match (channel, channel.size()) {
        (ChannelType::F16, _) => CU_AD_FORMAT_HALF,
        (ChannelType::F32, _) => CU_AD_FORMAT_FLOAT,
        (ChannelType::Snorm8, _) => CU_AD_FORMAT_SIGNED_INT8,
        (ChannelType::Snorm16, _) => CU_AD_FORMAT_SIGNED_INT16,
        (_, 1) => CU_AD_FORMAT_UNSIGNED_INT8,
        (_, 2) => CU_AD_FORMAT_UNSIGNED_INT16,
        _ => CU_AD_FORMAT_UNSIGNED_INT32,
    }
}

impl Cuda {
    /// The context must be current.
    fn try_create_array(&self, shape: &CUDA_ARRAY3D_DESCRIPTOR) -> Result<Option<CUarray>, Error> {
        let (api, mut array) = (self.context.api, ptr::null_mut());
        // SAFETY: the description has the driver's layout.
        match unsafe { (api.cuArray3DCreate_v2)(&mut array, shape) } {
            Status::OUT_OF_MEMORY => Ok(None),
            status => api.check("cuArray3DCreate", status).map(|()| Some(array)),
        }
    }
}

impl ImageDriver for Cuda {
    fn create_image(&mut self, layout: ImageLayout, extent: [u32; 3]) -> Result<Surface, Error> {
        let (api, _current) = (self.context.api, self.context.enter()?);
        let shape = CUDA_ARRAY3D_DESCRIPTOR {
            // An axis that the array lacks has length 0.
            extent: [0, 1, 2]
                .map(|i| if i < layout.dimensions { extent[i as usize] as usize } else { 0 }),
            format: format(layout.channel),
            channels: layout.order.count(),
            flags: CUDA_ARRAY3D_SURFACE_LDST,
        };
        let mut array = self.try_create_array(&shape)?;
        if array.is_none() {
            self.release_kept_memory()?;
            array = self.try_create_array(&shape)?;
        }
        let full = || Error::out_of_memory(surface::bytes(layout, extent), "the device is full");
        let (array, mut handle) = (array.ok_or_else(full)?, 0);
        // SAFETY: the array was made for surfaces, and nothing else has it if that fails.
        unsafe {
            call!(api, cuSurfObjectCreate(&mut handle, &CUDA_RESOURCE_DESC::of(array)))
                .inspect_err(|_| _ = (api.cuArrayDestroy)(array))?;
        }
        self.images.0.insert(
            handle,
            Array { handle: array, dimensions: layout.dimensions, textures: [None; _] },
        );
        // Unnormalized, CUDA clamps in silence where it is asked to repeat or to mirror.
        let modes =
            surface::modes(layout, |sampler| sampler.is_normalized() || surface::clamps(sampler));
        Ok(Surface { handle, modes: modes | abi::SERVES_FAR, layout, extent })
    }

    unsafe fn free_image(&mut self, image: &Surface) {
        let (api, _current) = (self.context.api, self.context.enter());
        let array = self.images.0.remove(&image.handle).expect("the image is live");
        // These fail only in a context that is lost, which the next command will report.
        // SAFETY: no command uses the image, and the caller gives it up.
        unsafe {
            for object in array.textures.into_iter().flatten() {
                let _ = (api.cuTexObjectDestroy)(object);
            }
            let _ = (api.cuSurfObjectDestroy)(image.handle);
            let _ = (api.cuArrayDestroy)(array.handle);
        }
    }

    unsafe fn copy_image(
        &mut self,
        image: &Surface,
        area: Area,
        memory: Span,
        direction: Direction,
    ) -> Result<(), Error> {
        let (api, _current) = (self.context.api, self.context.enter()?);
        let texel = image.layout.texel_size() as usize;
        let [origin, extent] = [area.origin, area.extent]
            .map(|[x, y, z]| [x as usize * texel, y as usize, z as usize]);
        let array = CopySide {
            origin,
            array: self.images.0[&image.handle].handle,
            ..CopySide::of(CUmemorytype::CU_MEMORYTYPE_ARRAY)
        };
        let packed = CopySide {
            address: memory.address,
            pitch: extent[0],
            height: extent[1],
            ..CopySide::of(CUmemorytype::CU_MEMORYTYPE_DEVICE)
        };
        let (from, to) = match direction {
            Direction::ToImage => (packed, array),
            Direction::FromImage => (array, packed),
        };
        // SAFETY: the description has the driver's layout, and the caller vouches for both sides.
        unsafe { call!(api, cuMemcpy3DAsync_v2(&CUDA_MEMCPY3D { from, to, extent }, self.stream)) }
    }
}
