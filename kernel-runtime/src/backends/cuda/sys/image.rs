//! The part of `cuda.h` for arrays, surfaces and textures.

use std::ffi::{c_uint, c_void};

pub type CUarray = *mut c_void;

#[repr(C)]
pub struct CUDA_ARRAY3D_DESCRIPTOR {
    pub extent: [usize; 3],
    pub format: c_uint,
    pub channels: c_uint,
    pub flags: c_uint,
}

#[repr(C)]
pub struct CUDA_RESOURCE_DESC {
    kind: c_uint,
    array: CUarray,
    /// The rest of a union, and flags that must be zero.
    unused: [u64; 16],
}

impl CUDA_RESOURCE_DESC {
    pub fn of(array: CUarray) -> Self {
        CUDA_RESOURCE_DESC { kind: CU_RESOURCE_TYPE_ARRAY, array, unused: [0; _] }
    }
}

#[repr(C)]
pub struct CUDA_TEXTURE_DESC {
    pub addressing: [c_uint; 3],
    pub filter: c_uint,
    pub flags: c_uint,
    /// Zeros mean one level, no anisotropy and a border of zeros.
    pub defaults: [c_uint; 21],
}

macro_rules! constants {
    ($($name:ident = $value:literal $(in $scope:ident)?,)*) => {
        $(pub const $name: c_uint = $value;)*

        #[test]
        fn the_constants_agree_with_generated_bindings() {
            use cudarc::driver::sys;
            $(assert_eq!($name, sys::$($scope::)?$name as c_uint);)*
        }
    };
}

constants! {
    CUDA_ARRAY3D_SURFACE_LDST = 2,
    CU_TRSF_NORMALIZED_COORDINATES = 2,
    CU_AD_FORMAT_UNSIGNED_INT8 = 0x01 in CUarray_format,
    CU_AD_FORMAT_UNSIGNED_INT16 = 0x02 in CUarray_format,
    CU_AD_FORMAT_UNSIGNED_INT32 = 0x03 in CUarray_format,
    CU_AD_FORMAT_SIGNED_INT8 = 0x08 in CUarray_format,
    CU_AD_FORMAT_SIGNED_INT16 = 0x09 in CUarray_format,
    CU_AD_FORMAT_HALF = 0x10 in CUarray_format,
    CU_AD_FORMAT_FLOAT = 0x20 in CUarray_format,
    CU_RESOURCE_TYPE_ARRAY = 0 in CUresourcetype,
    CU_TR_ADDRESS_MODE_WRAP = 0 in CUaddress_mode,
    CU_TR_ADDRESS_MODE_CLAMP = 1 in CUaddress_mode,
    CU_TR_ADDRESS_MODE_MIRROR = 2 in CUaddress_mode,
    CU_TR_ADDRESS_MODE_BORDER = 3 in CUaddress_mode,
    CU_TR_FILTER_MODE_POINT = 0 in CUfilter_mode,
    CU_TR_FILTER_MODE_LINEAR = 1 in CUfilter_mode,
}

#[test]
fn the_layouts_agree_with_generated_bindings() {
    use cudarc::driver::sys;
    assert_eq!(size_of::<CUDA_ARRAY3D_DESCRIPTOR>(), size_of::<sys::CUDA_ARRAY3D_DESCRIPTOR>());
    assert_eq!(size_of::<CUDA_RESOURCE_DESC>(), size_of::<sys::CUDA_RESOURCE_DESC>());
    assert_eq!(size_of::<CUDA_TEXTURE_DESC>(), size_of::<sys::CUDA_TEXTURE_DESC>());
}
