//! A launcher knows an atomic by its name, and takes a buffer of that one's numbers.

use std::sync::atomic::{AtomicU32 as AtomicF32, Ordering};

use kernel_runtime::{View, kernel};

#[kernel]
fn in_a_slice(bits: &[AtomicF32]) {
    bits[0].store(1, Ordering::Relaxed);
}

#[kernel]
fn in_a_view(bits: View<[AtomicF32; 2], 1>) {
    bits[0][1].store(1, Ordering::Relaxed);
}

fn main() {}
