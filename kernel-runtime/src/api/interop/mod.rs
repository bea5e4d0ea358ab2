//! Sharing a GPU with an application's own CUDA or Vulkan code.
//!
//! | | Feature | Adopt a queue | Use its memory | Lend it ours |
//! |---|---|---|---|---|
//! | CUDA's handles | | [`Device::from_cuda`](crate::Device::from_cuda) | [`Buffer::from_cuda`](crate::Buffer::from_cuda) | [`device_address`](crate::Buffer::device_address) |
//! | `cust` | `cust` | `Device::from_cust` | `Device::scope`, `Buffer::from_cust` | `device_address` |
//! | `cudarc` | `cudarc` | `Device::from_cudarc` | `Device::scope` | `as_cudarc`, `as_cudarc_mut` |
//! | `ash` | `ash` | `Device::from_ash` | `Buffer::from_ash` | `as_ash` |
//! | `wgpu` | `wgpu` | `Device::with_wgpu` | `Buffer::from_wgpu`, `Image::from_wgpu` | `as_wgpu` |
//!
//! The application can also run a launch by itself: see [`PtxLaunch`] and `AshLaunch`.

#[cfg(feature = "ash")]
mod ash;
mod cuda;
#[cfg(feature = "cudarc")]
mod cudarc;
#[cfg(feature = "cust")]
mod cust;
#[cfg(any(feature = "ash", feature = "wgpu"))]
mod origin;
mod ptx;
#[cfg(any(feature = "cust", feature = "cudarc"))]
mod scope;
mod watch;
#[cfg(feature = "wgpu")]
mod wgpu;

#[cfg(feature = "ash")]
pub use self::ash::AshLaunch;
#[cfg(feature = "cudarc")]
pub use self::cudarc::{CudarcSlice, CudarcSliceMut};
pub use self::ptx::PtxLaunch;
#[cfg(any(feature = "cust", feature = "cudarc"))]
pub use self::scope::{ForeignSlice, ForeignSliceMut, Scope};
use crate::api::Device;
use crate::base::Error;

/// The error of a call that was given a device of another kind.
fn unsuited(call: &str, needs: &str, device: &Device) -> Error {
    Error::invalid_argument(format!("`{call}` needs {needs}, but the device is {device}"))
}
