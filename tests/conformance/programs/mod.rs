//! Ordinary Rust from many fields.

mod cordic;
mod heap_sort;
mod macros;

crate::oracle::programs!(cordic heap_sort macros);
