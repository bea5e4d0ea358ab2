//! The driver's functions, looked up at run time.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::mem::transmute;
use std::ptr;
use std::sync::OnceLock;

use libloading::Library;

use super::sys::image::*;
use super::sys::*;
use crate::base::{Backend, Error};

pub(super) const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// A `CUresult`, which a newer driver may give any value.
#[must_use]
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(super) struct Status(c_uint);

impl Status {
    pub const SUCCESS: Status = Status(CUresult::CUDA_SUCCESS as c_uint);
    pub const OUT_OF_MEMORY: Status = Status(CUresult::CUDA_ERROR_OUT_OF_MEMORY as c_uint);
    pub const NOT_READY: Status = Status(CUresult::CUDA_ERROR_NOT_READY as c_uint);

    /// Whether it is one that ruins the context: bad memory, a bad address or instruction, the watchdog, or a failed launch.
    pub fn is_loss(self) -> bool {
        matches!(self.0, 214 | 700 | 702 | 710 | 714..=719)
    }
}

/// The functions for conditional nodes, which only newer drivers have.
#[derive(Clone, Copy)]
pub(super) struct LoopApi {
    pub create_condition:
        unsafe extern "system" fn(*mut u64, CUgraph, CUcontext, c_uint, c_uint) -> Status,
    pub add_node: unsafe extern "system" fn(
        *mut CUgraphNode,
        CUgraph,
        *const CUgraphNode,
        usize,
        *mut CUgraphNodeParams,
    ) -> Status,
}

impl LoopApi {
    /// # Safety
    ///
    /// The library is the driver, and is never unloaded.
    unsafe fn look_up(library: &Library) -> Option<LoopApi> {
        // SAFETY: each symbol is given the type that `cuda.h` declares.
        unsafe {
            Some(LoopApi {
                create_condition: *library.get(b"cuGraphConditionalHandleCreate").ok()?,
                add_node: *library.get(b"cuGraphAddNode").ok()?,
            })
        }
    }
}

type Untyped = unsafe extern "system" fn();

macro_rules! functions {
    ($($(#[$only:meta])? fn $name:ident($($param:ty),*);)*) => {
        #[expect(non_snake_case, reason = "these are the driver's names")]
        pub(super) struct Api {
            $($(#[$only])? pub $name: unsafe extern "system" fn($($param),*) -> Status,)*
            pub loops: Option<LoopApi>,
        }

        impl Api {
            fn look_up() -> Result<Api, String> {
                // SAFETY: loading the driver runs only its own initialisers, and each symbol is
                // given the type that `cuda.h` declares. The library is never unloaded.
                unsafe {
                    let library = Library::new(LIBRARY).map_err(|error| {
                        format!("the NVIDIA driver's library was not found ({error})")
                    })?;
                    let library = Box::leak(Box::new(library));
                    let find = |name: &str| match library.get::<Untyped>(name.as_bytes()) {
                        Ok(function) => Ok(*function),
                        Err(_) => Err(format!("the driver lacks {name}; it needs CUDA 11.2")),
                    };
                    Ok(Api {
                        $($(#[$only])? $name: transmute::<
                            Untyped,
                            unsafe extern "system" fn($($param),*) -> Status,
                        >(find(stringify!($name))?),)*
                        loops: LoopApi::look_up(library),
                    })
                }
            }
        }
    };
}

functions! {
    fn cuInit(c_uint);
    fn cuGetErrorName(Status, *mut *const c_char);
    fn cuGetErrorString(Status, *mut *const c_char);

    fn cuDriverGetVersion(*mut c_int);
    fn cuDeviceGetCount(*mut c_int);
    fn cuDeviceGet(*mut CUdevice, c_int);
    fn cuDeviceGetName(*mut c_char, c_int, CUdevice);
    fn cuDeviceGetAttribute(*mut c_int, CUdevice_attribute, CUdevice);
    fn cuDeviceTotalMem_v2(*mut usize, CUdevice);

    fn cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    fn cuDevicePrimaryCtxGetState(CUdevice, *mut c_uint, *mut c_int);
    fn cuCtxGetDevice(*mut CUdevice);
    fn cuCtxGetCurrent(*mut CUcontext);
    fn cuCtxSetCurrent(CUcontext);

    fn cuStreamCreate(*mut CUstream, c_uint);
    fn cuStreamGetCtx(CUstream, *mut CUcontext);
    #[cfg(any(feature = "cust", feature = "cudarc"))]
    fn cuStreamWaitEvent(CUstream, CUevent, c_uint);
    fn cuStreamQuery(CUstream);
    fn cuStreamSynchronize(CUstream);
    fn cuStreamDestroy_v2(CUstream);

    fn cuEventCreate(*mut CUevent, c_uint);
    fn cuEventRecord(CUevent, CUstream);
    fn cuEventQuery(CUevent);
    fn cuEventSynchronize(CUevent);
    fn cuEventElapsedTime(*mut f32, CUevent, CUevent);
    fn cuEventDestroy_v2(CUevent);

    fn cuMemPoolCreate(*mut CUmemoryPool, *const CUmemPoolProps);
    fn cuMemPoolSetAttribute(CUmemoryPool, CUmemPool_attribute, *mut c_void);
    fn cuMemPoolTrimTo(CUmemoryPool, usize);
    fn cuMemPoolDestroy(CUmemoryPool);
    fn cuMemAllocFromPoolAsync(*mut CUdeviceptr, usize, CUmemoryPool, CUstream);
    fn cuMemFreeAsync(CUdeviceptr, CUstream);
    fn cuMemAlloc_v2(*mut CUdeviceptr, usize);
    fn cuMemFree_v2(CUdeviceptr);
    fn cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
    fn cuMemHostGetDevicePointer_v2(*mut CUdeviceptr, *mut c_void, c_uint);
    fn cuMemFreeHost(*mut c_void);
    fn cuMemcpyAsync(CUdeviceptr, CUdeviceptr, usize, CUstream);
    fn cuMemcpyPeerAsync(CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, usize, CUstream);
    #[cfg(any(feature = "cust", feature = "cudarc"))]
    fn cuPointerGetAttributes(c_uint, *mut CUpointer_attribute, *mut *mut c_void, CUdeviceptr);
    fn cuMemsetD32Async(CUdeviceptr, c_uint, usize, CUstream);

    fn cuArray3DCreate_v2(*mut CUarray, *const CUDA_ARRAY3D_DESCRIPTOR);
    fn cuArrayDestroy(CUarray);
    fn cuMemcpy3DAsync_v2(*const CUDA_MEMCPY3D, CUstream);
    fn cuSurfObjectCreate(*mut u64, *const CUDA_RESOURCE_DESC);
    fn cuSurfObjectDestroy(u64);
    fn cuTexObjectCreate(*mut u64, *const CUDA_RESOURCE_DESC, *const CUDA_TEXTURE_DESC, *const c_void);
    fn cuTexObjectDestroy(u64);

    fn cuModuleLoadDataEx(*mut CUmodule, *const c_void, c_uint, *mut CUjit_option, *mut *mut c_void);
    fn cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    fn cuFuncGetAttribute(*mut c_int, CUfunction_attribute, CUfunction);
    fn cuFuncSetAttribute(CUfunction, CUfunction_attribute, c_int);
    fn cuModuleUnload(CUmodule);
    fn cuLaunchKernel(
        CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, CUstream,
        *mut *mut c_void, *mut *mut c_void
    );

    fn cuGraphCreate(*mut CUgraph, c_uint);
    fn cuGraphAddKernelNode(
        *mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_KERNEL_NODE_PARAMS
    );
    fn cuGraphAddMemcpyNode(
        *mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_MEMCPY3D, CUcontext
    );
    fn cuGraphAddMemsetNode(
        *mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_MEMSET_NODE_PARAMS, CUcontext
    );
    fn cuGraphInstantiate_v2(*mut CUgraphExec, CUgraph, *mut CUgraphNode, *mut c_char, usize);
    fn cuGraphExecKernelNodeSetParams(CUgraphExec, CUgraphNode, *const CUDA_KERNEL_NODE_PARAMS);
    fn cuGraphExecMemcpyNodeSetParams(CUgraphExec, CUgraphNode, *const CUDA_MEMCPY3D, CUcontext);
    fn cuGraphExecMemsetNodeSetParams(
        CUgraphExec, CUgraphNode, *const CUDA_MEMSET_NODE_PARAMS, CUcontext
    );
    fn cuGraphLaunch(CUgraphExec, CUstream);
    fn cuGraphExecDestroy(CUgraphExec);
    fn cuGraphDestroy(CUgraph);
}

/// Calls a driver function, and turns a failure into an error that names it.
macro_rules! call {
    ($api:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $api.check(stringify!($name), ($api.$name)($($argument),*))
    };
}
pub(super) use call;

impl Api {
    /// The driver, loaded and initialised once for the process.
    pub fn get() -> Result<&'static Api, Error> {
        static API: OnceLock<Result<Api, String>> = OnceLock::new();
        let api = API.get_or_init(|| {
            let api = Api::look_up()?;
            // SAFETY: the flags must be 0.
            unsafe { call!(api, cuInit(0)) }.map_err(|error| error.to_string())?;
            Ok(api)
        });
        api.as_ref().map_err(|reason| Error::unavailable(Backend::Cuda, reason))
    }

    #[inline]
    pub fn check(&self, call: &'static str, status: Status) -> Result<(), Error> {
        match status {
            Status::SUCCESS => Ok(()),
            _ => Err(self.failure(call, status)),
        }
    }

    #[cold]
    fn failure(&self, call: &'static str, status: Status) -> Error {
        let advice = "CUDA cannot use it again in this process, but a new `Device` can open it through Vulkan";
        match self.describe(status) {
            message if status.is_loss() => Error::device_lost(call, &message, advice),
            message => Error::Driver { call, message },
        }
    }

    #[cold]
    pub fn describe(&self, status: Status) -> String {
        let text = |get: unsafe extern "system" fn(Status, *mut *const c_char) -> Status| {
            let mut text = ptr::null();
            // SAFETY: on success the driver points `text` at a static C string.
            unsafe {
                let known = get(status, &mut text) == Status::SUCCESS && !text.is_null();
                known.then(|| CStr::from_ptr(text).to_string_lossy())
            }
        };
        match (text(self.cuGetErrorString), text(self.cuGetErrorName)) {
            (Some(description), Some(name)) => format!("{description} ({name})"),
            _ => format!("CUDA error {}", status.0),
        }
    }
}
