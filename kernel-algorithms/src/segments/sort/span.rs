//! The segments that may span several tiles, and the two buffers that they move between.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use kernel_runtime::prelude::*;

pub use self::code::Span;
use crate::segments::bounds::Bounds;

/// Finds the segment at the start of each tile, and raises `needed` to its passes, if there is one.
#[kernel]
pub fn find_spans(bounds: Bounds<'_>, stride: u32, spans: &mut [Span], needed: &[AtomicU32]) {
    let position = (grid::index() as u32 * stride).min(bounds.len);
    let segment = bounds.containing(position, 0, bounds.count);
    let [start, end] = bounds.extent(segment);
    let further = (end.max(start + 1) - 1) / stride - start / stride;
    let passes = u32::BITS - further.leading_zeros();
    spans[grid::index()] = Span { segment, start, end, passes };
    if let Some(needed) = needed.first()
        && start / stride + 1 == grid::index() as u32
    {
        needed.fetch_max(passes, Relaxed);
    }
}

/// The caller's keys or values, and as many more unless there are no passes.
#[device]
pub struct Buffers<'a, T> {
    pub own: &'a mut [T],
    pub spare: &'a mut [T],
}

#[device]
mod code {
    use super::Buffers;
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Span {
        pub segment: u32,
        pub start: u32,
        pub end: u32,
        /// How often its pieces are merged in pairs.
        pub passes: u32,
    }

    impl Span {
        /// Whether it is in the spare buffer before this pass.
        pub fn is_spare(self, pass: u32) -> bool {
            (self.passes ^ pass) & 1 == 1
        }
    }

    impl<T> Buffers<'_, T> {
        /// The one to read, and the other.
        pub fn split(&mut self, is_spare: bool) -> (&[T], &mut [T]) {
            if is_spare { (self.spare, self.own) } else { (self.own, self.spare) }
        }
    }
}
