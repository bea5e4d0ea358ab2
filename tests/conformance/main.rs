//! Kernels run on every back end and compared with what rustc computes.

mod buffers;
mod devices;
mod library;
mod oracle;
mod programs;
mod tools;
