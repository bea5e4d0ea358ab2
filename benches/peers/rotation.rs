//! A bilinear rotation of an RGBA8 image, on the texture units.

use std::{mem, ptr};

use cudarc::driver::sys::{self, CUarray, CUmemorytype};
use kernel_runtime::image::*;
use kernel_runtime::prelude::*;

use crate::contest::{Clock, Contest};
use crate::cuda::argument;
use crate::data::random;
use crate::{Card, Result};

const SIDE: usize = 8192;
const ANGLE: f32 = 0.5;

/// The block shapes that each baseline is tried at.
const BLOCKS: [[usize; 2]; 7] = [[16, 8], [16, 32], [16, 16], [32, 8], [8, 32], [32, 16], [32, 32]];

/// The check takes every so many texels. This is prime, so it meets every row and column.
const CHECK_STEP: usize = 61;

type Texel = [u8; 4];

#[kernel]
fn rotate(from: &Image2d<Rgba8>, sampler: Sampler, to: &mut Image2d<Rgba8>, cos: f32, sin: f32) {
    let [x, y] = grid::xy();
    let centre = 0.5 * to.width() as f32;
    let (dx, dy) = (x as f32 + 0.5 - centre, y as f32 + 0.5 - centre);
    let at = [dx * cos - dy * sin + centre, dx * sin + dy * cos + centre];
    to.write([x, y], from.sample(sampler, at));
}

pub fn suite(Card { cuda, devices }: &Card) -> Result {
    let texels = random(5, SIDE * SIDE, |bits| (bits as u32).to_le_bytes());
    let ((sin, cos), side) = (ANGLE.sin_cos(), SIDE as u32);
    let expected: Vec<_> =
        (0..texels.len()).step_by(CHECK_STEP).map(|i| rotated(&texels, i)).collect();
    let mut found = vec![[0; 4]; texels.len()];

    let module = cuda.compile(include_str!("rotation.cu"))?;
    let (from, to, buffer) = (Array::new(&texels)?, Array::new(&found)?, cuda.upload(&found)?);
    let title = format!("bilinear rotation, {SIDE}x{SIDE} RGBA8");
    let mut contest =
        Contest::new(title, Clock::Device(10)).rate(texels.len() as f64 / 1e9, "Gtexel/s");
    for (name, target) in [("to_surface", to.surface), ("to_buffer", buffer.pointer(0))] {
        let (function, texture) = (module.function(name)?, from.texture);
        let run = move |block: [usize; 2]| {
            let mut arguments = [
                argument(&texture),
                argument(&target),
                argument(&side),
                argument(&cos),
                argument(&sin),
            ];
            // SAFETY: these are the parameters' types, and both images have `side` texels a side.
            unsafe { function.launch(block.map(|threads| SIDE / threads), block, &mut arguments) }
        };
        run(BLOCKS[0])?;
        cuda.sync()?;
        if target == to.surface {
            to.read_into(&mut found)?
        } else {
            buffer.read_into(&mut found)?
        }
        check(name, &found, &expected)?;
        for block in BLOCKS {
            contest.baseline(
                cuda,
                &name.replace('_', " a "),
                format!("blocks of {block:?}"),
                move || run(block),
            );
        }
    }

    let sampler = Sampler::new(Filter::Linear, Addressing::ClampToEdge);
    for device in devices {
        let from = Image::from_texels(device, [SIDE; 2], &texels)?;
        let mut to = Image::zeros(device, [SIDE; 2])?;
        let launch = rotate(&from, sampler, &mut to, cos, sin);
        launch.launch(device, [SIDE; 2])?;
        to.read_into(&mut found)?;
        check(&device.to_string(), &found, &expected)?;
        contest.ours(device, move || launch.launch(device, [SIDE; 2]));
        let exact = rotate(&from, sampler.exact(true), &mut to, cos, sin);
        exact.launch(device, [SIDE; 2])?;
        to.read_into(&mut found)?;
        check(&format!("{device}, exact"), &found, &expected)?;
        contest.ours_as(device, ", exact", move || exact.launch(device, [SIDE; 2]));
    }
    contest.run()
}

/// One texel of the result, before it is rounded.
fn rotated(texels: &[Texel], index: usize) -> [f64; 4] {
    let ((sin, cos), centre) = (ANGLE.sin_cos(), SIDE as f64 / 2.0);
    let [dx, dy] = [index % SIDE, index / SIDE].map(|at| at as f64 + 0.5 - centre);
    let (sin, cos) = (f64::from(sin), f64::from(cos));
    let [xs, ys] = [dx * cos - dy * sin, dx * sin + dy * cos].map(|at| {
        let (below, weight) = ((at + centre - 0.5).floor(), (at + centre - 0.5).rem_euclid(1.0));
        [(below, 1.0 - weight), (below + 1.0, weight)]
            .map(|(at, weight)| ((at as usize).min(SIDE - 1), weight))
    });
    [0, 1, 2, 3].map(|channel| {
        let row = |y: usize| {
            xs.iter()
                .map(|&(x, weight)| weight * f64::from(texels[y * SIDE + x][channel]))
                .sum::<f64>()
        };
        ys.iter().map(|&(y, weight)| weight * row(y)).sum()
    })
}

/// Allows one level for each axis's 8-bit weight, and one for rounding the coordinates and the result.
fn check(entrant: &str, found: &[Texel], expected: &[[f64; 4]]) -> Result {
    let found: Vec<_> =
        found.iter().step_by(CHECK_STEP).map(|texel| texel.map(f64::from)).collect();
    crate::data::check(entrant, &found, expected, |a, b| (0..4).all(|c| (a[c] - b[c]).abs() <= 3.0))
}

/// A baseline's image.
struct Array {
    handle: CUarray,
    texture: u64,
    surface: u64,
}

impl Array {
    fn new(texels: &[Texel]) -> Result<Array> {
        assert_eq!(texels.len(), SIDE * SIDE);
        let shape = sys::CUDA_ARRAY3D_DESCRIPTOR {
            Width: SIDE,
            Height: SIDE,
            Depth: 0,
            Format: sys::CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8,
            NumChannels: 4,
            Flags: sys::CUDA_ARRAY3D_SURFACE_LDST,
        };
        let mut array = Array { handle: ptr::null_mut(), texture: 0, surface: 0 };
        // SAFETY: zeros are valid in both descriptions, where they mean an array and the defaults, and
        // `texels` has the array's size.
        unsafe {
            sys::cuArray3DCreate_v2(&mut array.handle, &shape).result()?;
            let (mut resource, mut sampling): (sys::CUDA_RESOURCE_DESC, sys::CUDA_TEXTURE_DESC) =
                mem::zeroed();
            resource.res.array.hArray = array.handle;
            sampling.addressMode = [sys::CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP; 3];
            sampling.filterMode = sys::CUfilter_mode::CU_TR_FILTER_MODE_LINEAR;
            sys::cuTexObjectCreate(&mut array.texture, &resource, &sampling, ptr::null())
                .result()?;
            sys::cuSurfObjectCreate(&mut array.surface, &resource).result()?;
            array.copy(
                texels.as_ptr().cast_mut(),
                [CUmemorytype::CU_MEMORYTYPE_HOST, CUmemorytype::CU_MEMORYTYPE_ARRAY],
            )?;
        }
        Ok(array)
    }

    fn read_into(&self, texels: &mut [Texel]) -> Result {
        assert_eq!(texels.len(), SIDE * SIDE);
        // SAFETY: `texels` has the array's size.
        unsafe {
            self.copy(
                texels.as_mut_ptr(),
                [CUmemorytype::CU_MEMORYTYPE_ARRAY, CUmemorytype::CU_MEMORYTYPE_HOST],
            )
        }
    }

    /// # Safety
    ///
    /// `host` has the array's size, and is writable if the copy is to it.
    unsafe fn copy(&self, host: *mut Texel, [from, to]: [CUmemorytype; 2]) -> Result {
        let row = SIDE * size_of::<Texel>();
        let copy = sys::CUDA_MEMCPY2D {
            srcXInBytes: 0,
            srcY: 0,
            srcMemoryType: from,
            srcHost: host.cast(),
            srcDevice: 0,
            srcArray: self.handle,
            srcPitch: row,
            dstXInBytes: 0,
            dstY: 0,
            dstMemoryType: to,
            dstHost: host.cast(),
            dstDevice: 0,
            dstArray: self.handle,
            dstPitch: row,
            WidthInBytes: row,
            Height: SIDE,
        };
        // SAFETY: the caller's promise. The wait covers the end of a copy from pageable memory.
        unsafe {
            sys::cuMemcpy2D_v2(&copy).result()?;
            Ok(sys::cuCtxSynchronize().result()?)
        }
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        // SAFETY: this owns all three, and nothing runs after the wait.
        unsafe {
            let _ = sys::cuCtxSynchronize();
            let _ = sys::cuTexObjectDestroy(self.texture);
            let _ = sys::cuSurfObjectDestroy(self.surface);
            let _ = sys::cuArrayDestroy(self.handle);
        }
    }
}
