//! Each operation that a GPU defines otherwise than Rust, bit for bit against rustc.

mod casts;
mod floats;
mod integers;
mod loops;
mod subnormals;
mod table;
mod values;
mod wide;
