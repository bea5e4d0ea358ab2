//! Has the driver encode a tensor map. Only drivers for CUDA 12 and later can.

use std::ffi::c_uint;
use std::sync::OnceLock;

use libloading::Library;

use super::Cuda;
use super::api::{LIBRARY, Status};
use crate::base::Error;

const NAME: &str = "cuTensorMapEncodeTiled";

/// Takes the map, the data type, the rank, the address, the shape, the pitches, the tile, the steps, and
/// the modes for interleaving, swizzling, L2 promotion and filling.
type Encode = unsafe extern "system" fn(
    *mut Encoded,
    c_uint,
    c_uint,
    u64,
    *const u64,
    *const u64,
    *const u32,
    *const u32,
    c_uint,
    c_uint,
    c_uint,
    c_uint,
) -> Status;

/// The arguments of [`TensorMap::new`](crate::hopper::TensorMap::new), with pitches in bytes.
pub(crate) struct Tensor {
    pub address: u64,
    pub element_size: usize,
    pub shape: [u64; 3],
    pub pitches: [u64; 2],
    pub tile: [u32; 3],
    /// A `CUtensorMapSwizzle`.
    pub swizzle: u32,
}

#[repr(C, align(128))]
struct Encoded([u64; 16]);

/// `CUtensorMapDataType`s of 1, 2, 4 and 8 bytes. A copy does not look at what the bits mean.
const DATA_TYPES: [c_uint; 4] = [0, 1, 2, 4];
/// `CU_TENSOR_MAP_L2_PROMOTION_L2_256B`.
const PROMOTION: c_uint = 3;

pub(crate) fn encode(Cuda { context, .. }: &Cuda, tensor: &Tensor) -> Result<[u64; 16], Error> {
    static ENCODE: OnceLock<Option<Encode>> = OnceLock::new();
    // SAFETY: the library is loaded already and stays so, and `cuda.h` gives the symbol this type.
    let encode = ENCODE
        .get_or_init(|| unsafe { Some(*Library::new(LIBRARY).ok()?.get(NAME.as_bytes()).ok()?) });
    let encode = encode
        .ok_or_else(|| Error::Driver { call: NAME, message: "the driver lacks it".into() })?;

    let Tensor { address, element_size, ref shape, ref pitches, ref tile, swizzle } = *tensor;
    let (mut map, data_type) = (Encoded([0; 16]), DATA_TYPES[element_size.ilog2() as usize]);
    let _current = context.enter()?;
    // SAFETY: each array has the length that rank 3 asks for.
    let status = unsafe {
        let (shape, pitches, tile, steps) =
            (shape.as_ptr(), pitches.as_ptr(), tile.as_ptr(), &[1; 3]);
        encode(
            &mut map,
            data_type,
            3,
            address,
            shape,
            pitches,
            tile,
            steps.as_ptr(),
            0,
            swizzle,
            PROMOTION,
            0,
        )
    };
    context.api.check(NAME, status).map(|()| map.0)
}
