//! Entries in bulk.

use super::Entry;
use crate::base::wrapper_element;

/// 16 aligned bytes: the most that a thread moves at once, whatever numbers they hold.
///
/// The host passes `buffer.cast::<Chunk>()`. A kernel copies chunks to group memory, and views them there
/// as entries to load tiles from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(16))]
pub struct Chunk(pub [u32; 4]);

wrapper_element!(Chunk([u32; 4]));

impl Chunk {
    /// Zeros of any type.
    pub const ZERO: Chunk = Chunk([0; 4]);

    /// As `group::copy_async` from `from[index]`, but writes zeros if there is no such chunk. On CUDA that
    /// takes no branch, which makes it the quickest way to read near a matrix's edge.
    pub fn copy_async_or_zero(&mut self, from: &[Chunk], index: usize) {
        *self = from.get(index).copied().unwrap_or(Chunk::ZERO);
    }

    /// The same bytes as entries.
    pub fn view<T: Entry>(chunks: &[Chunk]) -> &[T] {
        let len = size_of_val(chunks) / size_of::<T>();
        // SAFETY: neither type has padding or invalid values, and a chunk is the more aligned.
        unsafe { std::slice::from_raw_parts(chunks.as_ptr().cast(), len) }
    }

    /// The same bytes as entries, for writing.
    pub fn view_mut<T: Entry>(chunks: &mut [Chunk]) -> &mut [T] {
        let len = size_of_val(chunks) / size_of::<T>();
        // SAFETY: as for `view`.
        unsafe { std::slice::from_raw_parts_mut(chunks.as_mut_ptr().cast(), len) }
    }
}
