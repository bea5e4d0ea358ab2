//! What host code calls: devices, buffers, launches, graphs, images, interop and modules.

pub(crate) mod argument;
#[cfg(feature = "ndarray")]
mod arrays;
pub(crate) mod as_slice;
pub(crate) mod buffer;
pub(crate) mod device;
pub(crate) mod future;
pub(crate) mod graph;
pub mod image;
pub mod interop;
pub(crate) mod launch;
#[cfg(feature = "modules")]
pub mod module;
pub(crate) mod returns;
pub(crate) mod select;
pub(crate) mod storage;
#[cfg(feature = "macros")]
mod tensor_map;
mod transfer;
