//! The few types and constants of `cuda.h` that we use.
//!
//! Full bindings would add ten CPU seconds or more to a user's cold build, so `cudarc`'s serve only to test these.

#![expect(non_camel_case_types, reason = "these are the driver's names")]

use std::ffi::{c_int, c_uint, c_void};

pub type CUdevice = c_int;
pub type CUdeviceptr = u64;
pub type CUcontext = *mut c_void;
pub type CUevent = *mut c_void;
pub type CUfunction = *mut c_void;
pub type CUmemoryPool = *mut c_void;
pub type CUmodule = *mut c_void;
pub type CUstream = *mut c_void;

pub const CU_MEMHOSTALLOC_DEVICEMAP: c_uint = 2;

#[repr(C, align(8))]
pub struct CUmemPoolProps {
    pub allocation: CUmemAllocationType,
    pub exported_handles: u32,
    pub location: CUmemLocationType,
    pub device: CUdevice,
    /// Later versions give these meanings, for which zero is the default.
    pub defaults: [u8; 72],
}

macro_rules! enums {
    ($($name:ident { $($variant:ident = $value:literal,)* })*) => {
        $(
            #[derive(Clone, Copy)]
            #[repr(u32)]
            #[allow(clippy::enum_variant_names)]
            pub enum $name { $($variant = $value,)* }
        )*

        #[test]
        fn these_agree_with_generated_bindings() {
            use cudarc::driver::sys;
            $($(assert_eq!($name::$variant as u32, sys::$name::$variant as u32);)*)*
            assert_eq!(CU_MEMHOSTALLOC_DEVICEMAP, sys::CU_MEMHOSTALLOC_DEVICEMAP);
            assert_eq!(size_of::<CUmemPoolProps>(), size_of::<sys::CUmemPoolProps>());
        }
    };
}

enums! {
    CUresult {
        CUDA_SUCCESS = 0,
        CUDA_ERROR_OUT_OF_MEMORY = 2,
    }
    CUdevice_attribute {
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7,
        CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
        CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED = 115,
    }
    CUevent_flags {
        CU_EVENT_DEFAULT = 0,
        CU_EVENT_DISABLE_TIMING = 2,
    }
    CUfunction_attribute {
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    }
    CUjit_option {
        CU_JIT_ERROR_LOG_BUFFER = 5,
        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
    }
    CUmemAllocationType {
        CU_MEM_ALLOCATION_TYPE_PINNED = 1,
    }
    CUmemLocationType {
        CU_MEM_LOCATION_TYPE_DEVICE = 1,
    }
    CUmemPool_attribute {
        CU_MEMPOOL_ATTR_RELEASE_THRESHOLD = 4,
    }
    CUstream_flags {
        CU_STREAM_NON_BLOCKING = 1,
    }
}
