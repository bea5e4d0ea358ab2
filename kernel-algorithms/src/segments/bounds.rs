//! Where the segments of a buffer start and end.

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSlice, Element, Error, Slice};

use crate::arguments::{Named, refuse, rows, same_device};

/// The most elements, and the most segments. So a sum of two positions fits a `u32`.
const LIMIT: usize = i32::MAX as usize;

/// How a buffer is cut into segments. A function that takes this also takes `&offsets`.
#[derive(Clone, Copy, Debug)]
pub enum Segments<'a> {
    /// Rows of this many elements.
    #[cfg_attr(not(feature = "segments"), expect(dead_code))]
    Rows(usize),
    /// Segment `i` is `offsets[i]..offsets[i + 1]`, and may be empty. The offsets start at 0, never fall,
    /// and end at the buffer's length. The device checks that, and reports a fault.
    Offsets(Slice<'a, u32>),
}

impl<'a, S: AsSlice<u32> + ?Sized> From<&'a S> for Segments<'a> {
    fn from(offsets: &'a S) -> Self {
        Segments::Offsets(offsets.as_slice())
    }
}

/// Segments that have been checked against their buffer.
#[derive(Debug)]
pub struct Cut {
    /// None for rows. If they were wrong this is poisoned, and passes that on to every result.
    pub(crate) offsets: Option<Buffer<u32>>,
    /// No segment is longer. For rows it is their width.
    pub(crate) longest: usize,
    pub(crate) count: usize,
    pub(crate) len: usize,
}

impl Cut {
    /// Queues the check of any offsets.
    pub(crate) fn new<T: Element>(
        function: &str,
        elements: Named<'_, T>,
        segments: Segments<'_>,
    ) -> Result<Cut, Error> {
        let len = elements.1.len();
        let offsets = match segments {
            Segments::Rows(width) => {
                return Cut::rows(function, rows(function, len, width)?, width);
            }
            Segments::Offsets(offsets) => offsets,
        };
        same_device(function, elements, ("offsets", offsets))?;
        let Some(count) = offsets.len().checked_sub(1) else {
            return refuse(function, "needs one more offset than segments, but has none".into());
        };
        let mut cut = Cut::sized(function, count, len, len)?;
        let copy = cut.offsets.insert(offsets.device().allocate(offsets.len())?);
        check_offsets(len as u32, &offsets, copy).launch(offsets.device(), offsets.len())?;
        Ok(cut)
    }

    pub(crate) fn rows(function: &str, count: usize, width: usize) -> Result<Cut, Error> {
        Cut::sized(function, count, count.saturating_mul(width), width)
    }

    /// One that is yet to be given any offsets.
    pub(crate) fn sized(
        function: &str,
        count: usize,
        len: usize,
        longest: usize,
    ) -> Result<Cut, Error> {
        if count.max(len) > LIMIT {
            let reason =
                format!("takes at most {LIMIT} elements and segments, not {len} and {count}");
            return refuse(function, reason);
        }
        Ok(Cut { offsets: None, longest: longest.min(len), count, len })
    }

    pub(crate) fn bounds(&self) -> BoundsArgs<'_> {
        BoundsArgs {
            offsets: self.offsets.as_ref().map(|offsets| offsets as _),
            width: self.longest as u32,
            count: self.count as u32,
            len: self.len as u32,
        }
    }
}

#[kernel]
fn check_offsets(len: u32, offsets: &[u32], copy: &mut [u32]) {
    let at = grid::index();
    let offset = offsets[at];
    copy[at] = offset;
    assert!(at != 0 || offset == 0, "the first offset must be 0, not {offset}");
    match offsets.get(at + 1) {
        Some(&next) => {
            assert!(offset <= next, "the offsets fall from {offset} to {next} after position {at}")
        }
        None => assert!(offset == len, "the last offset must be the length, {len}, not {offset}"),
    }
}

/// A [`Cut`](super::Cut) in a kernel. Kernels still run after wrong offsets, and must then end without a
/// panic of their own.
#[device]
#[derive(Clone, Copy)]
pub struct Bounds<'a> {
    /// None for rows.
    pub offsets: Option<&'a [u32]>,
    /// The length of a row.
    pub width: u32,
    /// The segments.
    pub count: u32,
    /// The elements.
    pub len: u32,
}

#[device]
mod code {
    use super::Bounds;
    use crate::search::first_where;

    impl Bounds<'_> {
        /// Where a segment starts. After the last one, that is the length.
        pub fn start(self, segment: u32) -> u32 {
            let start = match self.offsets {
                Some(offsets) => offsets.get(segment as usize).copied().unwrap_or(self.len),
                None => segment.wrapping_mul(self.width),
            };
            start.min(self.len)
        }

        /// Where a segment starts and ends.
        pub fn extent(self, segment: u32) -> [u32; 2] {
            let start = self.start(segment);
            [start, self.start(segment.wrapping_add(1)).max(start)]
        }

        /// The segment that has the element at `position`. It is one of `first..=last`, and most likely
        /// the first.
        pub fn containing(self, position: u32, first: u32, last: u32) -> u32 {
            let is_reached = |segment: u32| self.start(segment.wrapping_add(1)) > position;
            match self.offsets {
                None => position / self.width.max(1),
                Some(_) if is_reached(first) => first,
                Some(_) => first_where(first, last, is_reached),
            }
        }
    }
}
