//! Elements with a shape. Use them through `kernel_runtime::prelude`.
//!
//! Kernels are compiled against these same files, but for `data.rs`.

#[allow(missing_docs, reason = "it is public for the runtime alone")]
mod axes;
mod data;
mod exclusive;
mod shared;

use std::fmt;

#[doc(hidden)]
pub use self::axes::Axes;
#[doc(hidden)]
pub use self::data::Owner;
pub use self::exclusive::ViewMut;
pub use self::shared::View;

impl<T, const D: usize> fmt::Debug for View<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "View {{ shape: {:?}, strides: {:?} }}", self.shape(), self.strides())
    }
}

impl<T, const D: usize> fmt::Debug for ViewMut<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ViewMut {{ shape: {:?}, strides: {:?} }}", self.shape(), self.strides())
    }
}
