//! The few types and constants of `cuda.h` that we use.
//!
//! Full bindings would add ten CPU seconds or more to a user's cold build, so `cudarc`'s serve only to test these.

#![expect(non_camel_case_types, reason = "these are the driver's names")]

pub mod image;

use std::ffi::{c_int, c_uint, c_void};

pub type CUdevice = c_int;
pub type CUdeviceptr = u64;
pub type CUcontext = *mut c_void;
pub type CUevent = *mut c_void;
pub type CUfunction = *mut c_void;
pub type CUgraph = *mut c_void;
pub type CUgraphExec = *mut c_void;
pub type CUgraphNode = *mut c_void;
pub type CUmemoryPool = *mut c_void;
pub type CUmodule = *mut c_void;
pub type CUstream = *mut c_void;

pub const CU_MEMHOSTALLOC_DEVICEMAP: c_uint = 2;
/// The address that stands for a `CUstream`.
pub const CU_STREAM_PER_THREAD: usize = 2;

#[repr(C, align(8))]
pub struct CUmemPoolProps {
    pub allocation: CUmemAllocationType,
    pub exported_handles: u32,
    pub location: CUmemLocationType,
    pub device: CUdevice,
    /// Later versions give these meanings, for which zero is the default.
    pub defaults: [u8; 72],
}

/// The first version, which the functions without a suffix take.
#[repr(C)]
pub struct CUDA_KERNEL_NODE_PARAMS {
    pub function: CUfunction,
    pub groups: [c_uint; 3],
    pub group: [c_uint; 3],
    pub shared: c_uint,
    pub params: *mut *mut c_void,
    pub extra: *mut *mut c_void,
}

/// As it is for a conditional node.
#[repr(C)]
pub struct CUgraphNodeParams {
    pub kind: CUgraphNodeType,
    pub reserved: [c_int; 3],
    pub condition: u64,
    pub conditional_kind: CUgraphConditionalNodeType,
    pub body_count: c_uint,
    /// The driver sets it.
    pub bodies: *mut CUgraph,
    pub context: CUcontext,
    pub unused: [u64; 26],
}

#[repr(C)]
pub struct CUDA_MEMSET_NODE_PARAMS {
    pub address: CUdeviceptr,
    pub pitch: usize,
    pub value: c_uint,
    pub element_size: c_uint,
    /// Elements in a row, and rows.
    pub extent: [usize; 2],
}

#[repr(C)]
pub struct CUDA_MEMCPY3D {
    pub from: CopySide,
    pub to: CopySide,
    /// Bytes in a row, rows, and planes.
    pub extent: [usize; 3],
}

/// The fields that `CUDA_MEMCPY3D` has for each of its two sides.
#[repr(C)]
pub struct CopySide {
    /// Its x is in bytes.
    pub origin: [usize; 3],
    pub level: usize,
    pub memory: CUmemorytype,
    pub host: *mut c_void,
    pub address: CUdeviceptr,
    pub array: image::CUarray,
    pub reserved: usize,
    pub pitch: usize,
    pub height: usize,
}

impl CopySide {
    /// All else is zero.
    pub fn of(memory: CUmemorytype) -> CopySide {
        let (host, array) = (std::ptr::null_mut(), std::ptr::null_mut());
        CopySide {
            origin: [0; 3],
            level: 0,
            memory,
            host,
            address: 0,
            array,
            reserved: 0,
            pitch: 0,
            height: 0,
        }
    }
}

macro_rules! enums {
    ($($name:ident { $($variant:ident = $value:literal,)* })*) => {
        $(
            #[derive(Clone, Copy)]
            #[repr(u32)]
            #[allow(clippy::enum_variant_names, dead_code, reason = "only some features use some")]
            pub enum $name { $($variant = $value,)* }
        )*

        #[test]
        fn these_agree_with_generated_bindings() {
            use cudarc::driver::sys;
            $($(assert_eq!($name::$variant as u32, sys::$name::$variant as u32);)*)*
            assert_eq!(CU_MEMHOSTALLOC_DEVICEMAP, sys::CU_MEMHOSTALLOC_DEVICEMAP);
            assert_eq!(size_of::<CUmemPoolProps>(), size_of::<sys::CUmemPoolProps>());
            assert_eq!(size_of::<CUDA_KERNEL_NODE_PARAMS>(), size_of::<sys::CUDA_KERNEL_NODE_PARAMS_st>());
            assert_eq!(size_of::<CUDA_MEMSET_NODE_PARAMS>(), size_of::<sys::CUDA_MEMSET_NODE_PARAMS>());
            assert_eq!(size_of::<CUgraphNodeParams>(), size_of::<sys::CUgraphNodeParams>());
            assert_eq!(size_of::<CUDA_MEMCPY3D>(), size_of::<sys::CUDA_MEMCPY3D>());
        }
    };
}

enums! {
    CUresult {
        CUDA_SUCCESS = 0,
        CUDA_ERROR_OUT_OF_MEMORY = 2,
        CUDA_ERROR_NOT_READY = 600,
    }
    CUdevice_attribute {
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7,
        CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10,
        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
        CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH = 55,
        CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT = 57,
        CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH = 60,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
        CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED = 115,
    }
    CUevent_flags {
        CU_EVENT_DEFAULT = 0,
        CU_EVENT_BLOCKING_SYNC = 1,
        CU_EVENT_DISABLE_TIMING = 2,
    }
    CUfunction_attribute {
        CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
        CU_FUNC_ATTRIBUTE_NUM_REGS = 4,
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    }
    CUgraphConditionalNodeType {
        CU_GRAPH_COND_TYPE_WHILE = 1,
    }
    CUgraphNodeType {
        CU_GRAPH_NODE_TYPE_CONDITIONAL = 13,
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
    CUmemorytype {
        CU_MEMORYTYPE_DEVICE = 2,
        CU_MEMORYTYPE_ARRAY = 3,
    }
    CUmemPool_attribute {
        CU_MEMPOOL_ATTR_RELEASE_THRESHOLD = 4,
    }
    CUpointer_attribute {
        CU_POINTER_ATTRIBUTE_CONTEXT = 1,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
    }
    CUstream_flags {
        CU_STREAM_NON_BLOCKING = 1,
    }
}
