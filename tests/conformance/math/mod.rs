//! The math library: its accuracy on the host, and the same bits on each device.

mod accuracy;
mod catalog;
mod exact;
mod halves;
mod kernels;
mod rough;
mod sample;
