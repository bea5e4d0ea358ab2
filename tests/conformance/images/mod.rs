//! Images and samplers.

mod formats;
mod kernels;
mod opencl;
mod sampling;
mod transfers;
