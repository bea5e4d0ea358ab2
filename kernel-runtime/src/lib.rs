//! GPU kernels in ordinary Rust, on CUDA, Vulkan or the CPU.
