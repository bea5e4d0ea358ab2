//! glam and num-complex in kernels, against those crates on the host.

mod cases;
mod complex;
mod lanes;
mod methods;
mod names;
mod transforms;
