//! Texel formats and samplers. Use them through `kernel_runtime::image`.
//!
//! Kernels are compiled against these same files, so a conversion or an exact sample gives the same
//! bits on the host and on every device.

mod channel;
mod filter;
mod format;
#[cfg(feature = "half")]
mod halves;
mod sampler;
mod sealed;

use std::fmt;
use std::hash::{Hash, Hasher};

pub use self::channel::{Channel, Snorm8, Snorm16, Unorm8, Unorm16};
pub use self::format::{Bgra, Bgra8, Filterable, Format, R, Rg, Rgba, Rgba8};
use self::sampler::NO_PARAM;
pub use self::sampler::{Addressing, Filter, Sampler};
use self::sealed::Listed;

impl fmt::Debug for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sampler")
            .field("filter", &self.filter())
            .field("addressing", &self.addressing())
            .field("normalized", &self.is_normalized())
            .field("exact", &self.is_exact())
            .finish()
    }
}

impl Hash for Sampler {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.mode.hash(state);
    }
}

impl Sampler {
    /// The 32 bits that a kernel is passed.
    #[doc(hidden)]
    pub const fn __mode(self) -> u32 {
        self.mode
    }

    /// The sampler of those bits, of which a kernel too ignores all but five.
    #[doc(hidden)]
    pub const fn __from_mode(mode: u32) -> Sampler {
        Sampler { mode: mode % 32, param: NO_PARAM }
    }
}
