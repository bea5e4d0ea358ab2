//! What host code calls: devices, buffers, launches, graphs, images, interop and modules.

mod argument;
#[cfg(feature = "ndarray")]
mod arrays;
mod as_slice;
#[cfg(feature = "audit")]
pub mod audit;
mod buffer;
mod commands;
mod compile;
mod device;
mod future;
mod graph;
pub mod image;
pub mod interop;
mod launch;
#[cfg(feature = "modules")]
pub mod module;
mod parameter;
mod returns;
mod select;
mod storage;
#[cfg(feature = "macros")]
mod tensor_map;
mod transfer;
mod view;

pub use self::argument::Argument;
use self::argument::{Datum, Region};
pub use self::as_slice::{AsSlice, AsSliceMut};
pub use self::buffer::{Buffer, Slice, SliceMut};
pub use self::device::Device;
pub use self::future::SyncFuture;
pub use self::graph::{Graph, GraphInput, Recorded};
pub use self::launch::{Arguments, GridSize, GroupLaunch, Inspection, Launch, RemainingCheck};
pub use self::parameter::{Args, Parameter, Referenced};
pub use self::returns::{Destination, Reducer, Returns, Scalar};
pub use self::select::Candidate;
use self::storage::Storage;
pub use self::view::{ReadView, WriteView};
