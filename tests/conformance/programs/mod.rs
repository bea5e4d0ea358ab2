//! Ordinary Rust from many fields.

mod cordic;
mod heap_sort;

crate::oracle::programs!(cordic heap_sort);
