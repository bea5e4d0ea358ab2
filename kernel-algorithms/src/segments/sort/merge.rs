//! Merges sorted runs of a tile, of which each thread holds `N` neighbours in its registers.

use kernel_runtime::prelude::*;

pub use self::code::{Cells, Held, THREADS};

#[device]
mod code {
    use kernel_runtime::prelude::*;

    use crate::bits::Bits;

    pub const THREADS: usize = 256;

    /// A thread's keys as their ranks, and their values if the sort has any.
    pub struct Held<K, const N: usize> {
        pub keys: [K; N],
        pub values: [u32; N],
    }

    /// A tile in group memory. Keys and values take turns in it.
    pub struct Cells<K: 'static, const N: usize>(&'static mut [K]);

    impl<K: Bits, const N: usize> Cells<K, N> {
        pub fn new() -> Self {
            Cells(group::shared_slice(THREADS * N + THREADS / 2))
        }

        /// A gap after every second thread's cells puts the threads on different banks.
        fn place(at: u32) -> usize {
            let at = at % (THREADS * N) as u32;
            (at + at / (2 * N as u32)) as usize
        }

        pub fn get(&self, at: u32) -> K {
            self.0[Self::place(at)]
        }

        fn own(&mut self) -> &mut [K] {
            &mut self.0[group::thread() * N + group::thread() / 2..][..N]
        }

        fn put(&mut self, items: [K; N]) {
            for (cell, item) in self.own().iter_mut().zip(items) {
                loops::unroll();
                *cell = item;
            }
        }

        /// The positions that a thread moves to or from a buffer, and their places.
        fn striped(index: usize) -> (u32, usize) {
            let place = Self::place(group::thread() as u32) + index * (THREADS + THREADS / (2 * N));
            ((index * THREADS + group::thread()) as u32, place)
        }

        /// This thread's items of a tile. Neighbouring threads call `source` with neighbouring positions.
        pub fn load(&mut self, source: impl Fn(u32) -> K) -> [K; N] {
            let items: [K; N] = core::array::from_fn(|index| source(Self::striped(index).0));
            for (index, item) in items.into_iter().enumerate() {
                loops::unroll();
                self.0[Self::striped(index).1] = item;
            }
            group::barrier();
            let own = self.own();
            let items = core::array::from_fn(|index| own[index]);
            group::barrier();
            items
        }

        /// The reverse of [`load`](Self::load).
        pub fn store(&mut self, items: [K; N], mut target: impl FnMut(u32, K)) {
            self.put(items);
            group::barrier();
            for index in 0..N {
                loops::unroll();
                let (at, place) = Self::striped(index);
                target(at, self.0[place]);
            }
            group::barrier();
        }

        /// Merges the runs at `start..middle` and `middle..end`. Each thread names those that it may have a part of.
        /// The shorter has at most `reach` keys, a power of two.
        pub fn merge<const PAIRS: bool>(
            &mut self,
            held: &mut Held<K, N>,
            [start, middle, end]: [u32; 3],
            reach: u32,
        ) {
            let own = (group::thread() * N) as u32;
            let takes_part =
                (start < middle) & (middle < end) & (start < own + N as u32) & (own < end);
            if takes_part {
                self.put(held.keys);
            }
            group::barrier();
            let mut origins: [u32; N] = core::array::from_fn(|index| own + index as u32);
            if takes_part {
                // How many of the keys before this thread's are from the left. All lanes take as many
                // steps to find that, since those that leave a loop early may not meet the others again.
                let (before, mut step) = (own.saturating_sub(start), reach);
                let (mut taken, most) =
                    (before.saturating_sub(end - middle), before.min(middle - start));
                while step > 0 {
                    let more = taken + step;
                    let is_before = self.get(start + more - 1)
                        <= self.get((middle + before).wrapping_sub(more));
                    taken = if (more <= most) & is_before { more } else { taken };
                    step /= 2;
                }
                let [mut left, mut right] =
                    [start + taken, middle + before - taken].map(|at| (at, self.get(at)));
                for (origin, key) in origins.iter_mut().zip(&mut held.keys) {
                    loops::unroll();
                    if (start..end).contains(origin) {
                        let is_right = (right.0 < end) & ((left.0 >= middle) | (right.1 < left.1));
                        (*origin, *key) = if is_right { right } else { left };
                        let next = (*origin + 1, self.get(*origin + 1));
                        (left, right) = if is_right { (left, next) } else { (next, right) };
                    }
                }
            }
            group::barrier();
            if PAIRS {
                if takes_part {
                    self.put(held.values.map(|value| K::narrow(value as u64)));
                }
                group::barrier();
                if takes_part {
                    held.values = origins.map(|at| self.get(at).widen() as u32);
                }
                group::barrier();
            }
        }
    }
}
