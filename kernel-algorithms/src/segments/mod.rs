//! Algorithms that treat each row or segment of a buffer by itself. The work is shared out by
//! elements, so their speed depends little on the lengths of the segments.

#[cfg(feature = "segments")]
mod axis;
mod bounds;
#[cfg(feature = "segments")]
mod sort;
mod tiling;
#[cfg(feature = "segments")]
mod totals;

#[cfg(feature = "segments")]
pub use self::{axis::*, sort::*, totals::*};
pub use self::{bounds::*, tiling::*};
