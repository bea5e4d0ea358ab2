//! glam in kernels, against glam on the host.

mod methods;
mod names;
