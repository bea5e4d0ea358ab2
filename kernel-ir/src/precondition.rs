//! What a kernel's narrow variant asks of a launch's arguments.

use serde::{Deserialize, Serialize};

/// A condition on the [argument block](crate::abi). The host tests it, so that the
/// [narrow](crate::Schedule::narrow) variant need not. A launch that fails one runs the general
/// variant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Precondition {
    /// The slice at this offset starts at a multiple of [`Precondition::ALIGNMENT`].
    Aligned(u32),
    /// The `u64` at this offset is at most [`NARROW_LIMIT`](crate::abi::NARROW_LIMIT).
    Small(u32),
}

impl Precondition {
    /// The size of the widest access that GPUs have.
    pub const ALIGNMENT: u32 = 16;

    /// Whether the arguments in `block` meet it.
    pub fn is_met(&self, block: &[u8]) -> bool {
        let number = |offset: u32| {
            let bytes = block.get(offset as usize..)?.first_chunk()?;
            Some(u64::from_le_bytes(*bytes))
        };
        match *self {
            Precondition::Aligned(offset) => {
                number(offset).is_some_and(|address| address.is_multiple_of(Self::ALIGNMENT.into()))
            }
            Precondition::Small(offset) => {
                number(offset).is_some_and(|n| n <= crate::abi::NARROW_LIMIT)
            }
        }
    }
}
