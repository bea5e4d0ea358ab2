//! The implementations of [`Driver`](crate::driver::Driver).

pub(crate) mod cpu;
pub(crate) mod cuda;
pub(crate) mod vulkan;
