//! Makes the tensor maps that Hopper's bulk copies take.

use std::sync::Arc;

use kernel_ir::Target;

use super::{AsSlice, Region, Scalar};
use crate::backends::cuda::tensor_map::{Tensor, encode};
use crate::base::{Error, Wire};
use crate::device_code::hopper::{Swizzle, TensorMap};

impl TensorMap {
    /// Describes `elements` as an array of `shape`, with x first, to be copied in pieces of `tile`.
    /// `pitches` are the elements from one row to the next, and from one plane to the next.
    ///
    /// The array's start, its pitches and the tile's rows must be multiples of 16 bytes. A tile is at most
    /// 256 along each axis, and a swizzle must span its rows.
    pub fn new<T: Scalar>(
        elements: &(impl AsSlice<T> + ?Sized),
        shape: [usize; 3],
        pitches: [usize; 2],
        tile: [u32; 3],
        swizzle: Swizzle,
    ) -> Result<TensorMap, Error> {
        let elements = elements.as_slice().region();
        let describe =
            move |elements: &Region| TensorMap::describe(elements, shape, pitches, tile, swizzle);
        let (map, device) = (describe(&elements)?, elements.storage.device());
        if device.is_capturing() {
            let bytes = |map: TensorMap| map.words.map(u64::to_le_bytes).concat();
            let derive = Arc::new(move |elements: &Region| describe(elements).map(bytes));
            device.capture(|graph| {
                graph.note_derived(bytes(map), elements.clone(), T::layout(), derive)
            });
        }
        Ok(map)
    }

    fn describe(
        elements: &Region,
        shape: [usize; 3],
        pitches: [usize; 2],
        tile: [u32; 3],
        swizzle: Swizzle,
    ) -> Result<TensorMap, Error> {
        let size = elements.stride;
        let refuse = |reason: &str| Err(Error::invalid_argument(format!("a tensor map {reason}")));
        let device = elements.storage.device();
        if !device.capabilities().targets.contains(&Target::Sm90) {
            return Err(Error::Unsupported {
                needed_by: "a tensor map".into(),
                missing: "the target `sm_90`".into(),
            });
        }
        if shape.iter().any(|&len| !(1..=i32::MAX as usize).contains(&len)) {
            return refuse("must have 1 to 2^31 - 1 elements along each axis");
        }
        let steps = shape.into_iter().zip([1, pitches[0], pitches[1]]);
        if steps.map(|(len, pitch)| (len - 1) as u128 * pitch as u128).sum::<u128>()
            >= elements.len as u128
        {
            return refuse("reaches past the end of its buffer");
        }
        let (address, row) = (elements.part().span.address, u64::from(tile[0]) * size as u64);
        let pitches = pitches.map(|pitch| pitch.saturating_mul(size) as u64);
        if !(address | pitches[0] | pitches[1] | row).is_multiple_of(16) {
            return refuse(
                "needs its start, its pitches and its tile's rows to be multiples of 16 bytes",
            );
        }
        if tile.iter().any(|len| !(1..=256).contains(len))
            || (swizzle != Swizzle::None && row > 16 << swizzle as u32)
        {
            return refuse(
                "needs a tile of 1 to 256 along each axis, with rows no longer than its swizzle",
            );
        }
        let shape = shape.map(|len| len as u64);
        let tensor =
            Tensor { address, element_size: size, shape, pitches, tile, swizzle: swizzle as u32 };
        let mut queue = device.queue();
        encode(queue.driver_as().expect("only CUDA has that target"), &tensor)
            .map(|words| TensorMap { words })
    }
}
