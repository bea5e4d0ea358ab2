//! Samplers, as values.

/// How a sample between the centres of texels is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    /// The texel that the coordinate is in.
    Nearest,
    /// A blend of the two nearest texels on each axis.
    Linear,
}

/// What lies outside an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addressing {
    /// The nearest texel of the edge.
    ClampToEdge,
    /// Zero in every channel.
    Border,
    /// The image again.
    Repeat,
    /// The image again, with every other copy reversed.
    Mirror,
}

/// A way to sample images. It belongs to no image and no device, and a kernel takes it by value.
///
/// ```
/// # use kernel_core::image::{Addressing, Filter, Sampler};
/// let tiles = Sampler::new(Filter::Linear, Addressing::Repeat).normalized(true);
/// assert!(tiles.is_normalized() && !tiles.is_exact());
/// ```
#[derive(Clone, Copy)]
pub struct Sampler {
    pub(super) mode: u32,
    /// In a kernel, the parameter that this is a copy of.
    #[expect(dead_code, reason = "only the compiler's library reads it")]
    pub(super) param: u32,
}

/// The `param` of a sampler that no texture unit has been told of.
pub(crate) const NO_PARAM: u32 = u32::MAX;

const NORMALIZED: u32 = 1;
const LINEAR: u32 = 2;
const ADDRESSING_SHIFT: u32 = 2;
const EXACT: u32 = 16;

impl Sampler {
    /// A sampler whose coordinates count texels, so that the centre of texel `k` is at `k + 0.5`.
    pub const fn new(filter: Filter, addressing: Addressing) -> Sampler {
        let mode = (filter as u32 * LINEAR) | (addressing as u32) << ADDRESSING_SHIFT;
        Sampler { mode, param: NO_PARAM }
    }

    /// Whether coordinates run from 0 to 1 across an image, whatever its size.
    #[must_use]
    pub const fn normalized(self, normalized: bool) -> Sampler {
        self.with(NORMALIZED, normalized)
    }

    /// Whether to filter in the kernel, with `f32` weights, in place of the texture unit's 8-bit ones.
    /// It is slower, and gives the same bits on every device.
    #[must_use]
    pub const fn exact(self, exact: bool) -> Sampler {
        self.with(EXACT, exact)
    }

    /// The filter.
    pub const fn filter(self) -> Filter {
        if self.is_linear() { Filter::Linear } else { Filter::Nearest }
    }

    /// The addressing, which is the same on every axis.
    pub const fn addressing(self) -> Addressing {
        match self.mode >> ADDRESSING_SHIFT & 3 {
            0 => Addressing::ClampToEdge,
            1 => Addressing::Border,
            2 => Addressing::Repeat,
            _ => Addressing::Mirror,
        }
    }

    /// See [`normalized`](Self::normalized).
    pub const fn is_normalized(self) -> bool {
        self.mode & NORMALIZED != 0
    }

    /// See [`exact`](Self::exact).
    pub const fn is_exact(self) -> bool {
        self.mode & EXACT != 0
    }

    pub(crate) const fn is_linear(self) -> bool {
        self.mode & LINEAR != 0
    }

    const fn with(self, flag: u32, is_set: bool) -> Sampler {
        Sampler { mode: if is_set { self.mode | flag } else { self.mode & !flag }, param: NO_PARAM }
    }
}

impl PartialEq for Sampler {
    fn eq(&self, other: &Sampler) -> bool {
        self.mode == other.mode
    }
}

impl Eq for Sampler {}
