//! A kernel's body as a plain loop under rayon. `bench_twin::kernel` writes the loop over a row.

use std::ops::Range;

use rayon::prelude::*;

/// Runs some threads.
///
/// # Safety
///
/// There is an argument of the right type for each parameter, and nothing else is using the arrays but other rows of
/// the grid. Those hold the same `&mut [T]`, as a kernel's threads do, and must keep to their own elements.
pub type Twin = unsafe fn(Row, &[Argument]);

/// Neighbouring threads.
pub struct Row {
    pub xs: Range<usize>,
    pub y: usize,
    pub z: usize,
    /// Of the grid.
    pub size: [usize; 3],
}

/// A value's bits, or an array's address and its bytes.
#[derive(Clone, Copy)]
pub struct Argument(pub u64, pub usize);

pub trait Parameter {
    /// # Safety
    ///
    /// As for a [`Twin`].
    unsafe fn of(argument: &Argument) -> Self;
}

macro_rules! values {
    ($($type:ty),*) => {$(
        impl Parameter for $type {
            unsafe fn of(&Argument(bits, _): &Argument) -> Self {
                Self::from_le_bytes(*bits.to_le_bytes().first_chunk().expect("no value is wider"))
            }
        }
    )*};
}
values!(usize, u32, i32, u64, f32, f64);

impl<T> Parameter for &[T] {
    unsafe fn of(&Argument(address, bytes): &Argument) -> Self {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(address as *const T, bytes / size_of::<T>()) }
    }
}

impl<T> Parameter for &mut [T] {
    unsafe fn of(&Argument(address, bytes): &Argument) -> Self {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(address as *mut T, bytes / size_of::<T>()) }
    }
}

/// Runs a grid, with rows as rayon's items, or parts of them if they are few or long.
///
/// # Safety
///
/// As for a [`Twin`].
pub unsafe fn run(twin: Twin, size @ [width, height, depth]: [usize; 3], arguments: &[Argument]) {
    let part = (width * height * depth / (16 * rayon::current_num_threads())).clamp(1, 1 << 14);
    let parts = width.div_ceil(part);
    (0..parts * height * depth).into_par_iter().for_each(|item| {
        let (start, row) = (item % parts * part, item / parts);
        let row =
            Row { xs: start..width.min(start + part), y: row % height, z: row / height, size };
        // SAFETY: the caller's promise.
        unsafe { twin(row, arguments) }
    });
}
