//! GPU kernels in ordinary Rust, on CUDA, Vulkan or the CPU.
//!
//! Open a [`Device`], put data in its [`Buffer`]s, and call a kernel to get a [`Launch`]. A device
//! runs its work in order: launches and writes return at once, and reads wait. A panic in a kernel
//! becomes a [`Fault`]. A [`Graph`] records work once and replays it.
//!
//! | Feature | |
//! |---|---|
//! | `macros` (default) | `#[kernel]` and `#[device]`, and so the compiler |
//! | `glam` | glam's vectors, matrices, quaternions and transforms in kernels |
//! | `image` | copies between [images](mod@image) and the `image` crate's buffers |
//! | `ndarray` | copies between buffers and `ndarray` arrays |
//! | `num-complex` | its complex numbers in kernels |
//! | `modules` | saving kernels to a file, and running them without their source |
//! | `ash`, `cudarc`, `cust`, `wgpu` | sharing a GPU with code that uses that crate: see [`interop`] |

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!(
    "kernels share their data's layout with the host, which must be 64-bit little-endian"
);

// For the kernels that the runtime has itself.
#[cfg(feature = "macros")]
extern crate self as kernel_runtime;

#[cfg(all(machine_is_built, not(doc)))]
kernel_macros::machine!();

mod api;
mod backends;
mod base;
mod device_code;
mod driver;
mod generated;
mod interpreter;
#[cfg(any(doc, not(machine_is_built)))]
mod machine;
mod queue;

pub use half::{bf16, f16};
pub use kernel_core::atomic::{AtomicBf16, AtomicF16, AtomicF32, AtomicF64};
pub use kernel_core::view::{View, ViewMut};
pub use kernel_core::{fast, math};
pub use kernel_ir::{Target, Upkeep, WhyChecked, WhyUnfused};
#[cfg(feature = "macros")]
pub use kernel_macros::{device, instantiate, kernel};

#[cfg(feature = "modules")]
pub use crate::api::module;
pub use crate::api::{
    Args, Argument, AsSlice, AsSliceMut, Buffer, Candidate, Destination, Device, Graph, GraphInput,
    GridSize, GroupLaunch, Inspection, Launch, Parameter, ReadView, Recorded, RemainingCheck,
    Returns, Scalar, Slice, SliceMut, SyncFuture, WriteView, image, interop,
};
pub use crate::base::{
    Access, AccessKind, Backend, Element, Error, Fault, Kernel, Location, Race, UnwrittenRead,
    Value,
};
#[cfg(feature = "glam")]
pub use crate::device_code::glam;
#[cfg(feature = "macros")]
pub use crate::device_code::hopper;
#[cfg(feature = "num-complex")]
pub use crate::device_code::num_complex;
pub use crate::device_code::{matrix, packed};
pub use crate::driver::Capabilities;
pub use crate::queue::OutputStream;

#[cfg(feature = "macros")]
kernel_macros::export_library!(bounds: Element Returns Scalar Value);

/// What a program with kernels needs in scope.
pub mod prelude {
    pub use kernel_core::math::Float;
    pub use kernel_core::{fast, grid, group, loops, math, subgroup, target};
    #[cfg(feature = "macros")]
    pub use kernel_macros::{device, kernel};

    pub use crate::{
        AtomicBf16, AtomicF16, AtomicF32, AtomicF64, Backend, Buffer, Device, ReadView as _, View,
        ViewMut, WriteView as _,
    };
}

/// A kernel's parameters and their layout, as [`Kernel::signature`] gives them.
pub mod signature {
    pub use kernel_ir::{
        ChannelOrder, ChannelType, EnumLayout, FieldLayout, ImageLayout, Layout, Param, ParamKind,
        Primitive, Signature, StructLayout, VariantLayout,
    };
}

/// For generated code and this workspace's tests. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use kernel_ir::Schedule;
    #[cfg(feature = "macros")]
    pub use kernel_macros::{Configured, discard, link, native};

    pub use crate::{__absent as absent, __present as present};
    pub use half;

    #[cfg(feature = "audit")]
    pub use crate::api::audit;
    pub use crate::api::{Arguments, Reducer, Referenced};
    pub use crate::backends::vulkan::validate_vulkan;
    pub use crate::base::{
        Cursor, Footprint, Listing, enum_layout, kernel, native, of_c_enum, struct_layout,
        variant_of,
    };
    #[cfg(feature = "glam")]
    pub use crate::device_code::glam::guard::must_be_device_or_of_our_glam;
    #[cfg(feature = "num-complex")]
    pub use crate::device_code::num_complex::guard::must_be_device_or_of_our_num_complex;
    pub use crate::generated::claims::{
        AtomicOf, Confirms, Impls, Named, NoPrelude, Referent, Second, by_value, coerced, constant,
        demand_confirmed, in_prelude, literal, must_be_device_code, pointer,
    };
    pub use crate::generated::linkage::{
        Constant, Defines, Identify, Identity, Instance, Names, Registry,
    };
}
