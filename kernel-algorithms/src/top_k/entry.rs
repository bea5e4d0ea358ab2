//! The order in which elements are chosen.

use kernel_runtime::prelude::*;

pub use self::code::{Best, Entry};

#[device]
mod code {
    use crate::bits::Bits;
    use crate::operator::Operator;

    /// An element. The greater rank is the better, and of equal ranks the earlier, so no two tie.
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Entry<K> {
        pub rank: K,
        /// Its index, inverted.
        pub earliness: u32,
    }

    impl<K: Bits> Entry<K> {
        pub fn new(rank: K, index: u32) -> Self {
            Entry { rank, earliness: !index }
        }

        /// What stands where there is no element. Any other beats it.
        pub fn none() -> Self {
            Entry::new(K::narrow(0), u32::MAX)
        }

        pub fn index(self) -> u32 {
            !self.earliness
        }

        pub fn beats(self, other: Self) -> bool {
            (self.rank > other.rank)
                | (self.rank == other.rank) & (self.earliness > other.earliness)
        }
    }

    /// Takes the better entry.
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Best;

    impl<K: Bits> Operator<Entry<K>> for Best {
        const COMMUTATIVE: bool = true;

        fn identity(self) -> Entry<K> {
            Entry::none()
        }

        fn combine(self, a: Entry<K>, b: Entry<K>) -> Entry<K> {
            if b.beats(a) { b } else { a }
        }
    }
}
