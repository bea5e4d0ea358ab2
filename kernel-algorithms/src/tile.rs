//! The group-level pieces of the algorithms, for your own group kernels.
//!
//! ```
//! use kernel_algorithms::{Sum, tile::Tile};
//! use kernel_runtime::prelude::*;
//!
//! /// The running sums of each 512 numbers.
//! #[kernel(group = 64)]
//! fn running_sums(x: &mut [u32]) {
//!     let start = group::index() * 512;
//!     let mut tile = Tile::<u32, 4, 2>::load(x, start, 0);
//!     tile.inclusive_scan(Sum);
//!     tile.store(x, start);
//! }
//!
//! let device = Device::best()?;
//! let mut x = device.upload(&[1; 600])?;
//! running_sums(&mut x).launch_groups(&device, 2)?;
//! assert_eq!(x.slice(510..514).to_vec()?, [511, 512, 1, 2]);
//! # Ok::<(), kernel_runtime::Error>(())
//! ```

use kernel_runtime::prelude::*;

pub use self::code::Tile;
pub use crate::sort::sort_in_group as sort;

/// Whether to use kernels in which each thread does much by itself. A captured graph may be stored, and run on a GPU.
pub(crate) fn is_for_cpu(device: &Device) -> bool {
    device.backend() == Backend::Cpu && !device.is_capturing()
}

/// The CPU device's counterpart of a tile is a *chunk*, which one thread takes. This is how many of `len` elements it has.
pub(crate) fn chunk_len(len: usize) -> usize {
    // There are enough for many cores, and each is long beside what it costs to start.
    len.div_ceil(512).max(2048)
}

#[device]
mod code {
    use kernel_runtime::prelude::*;

    use crate::operator::Operator;

    /// A thread's share of `RUN * RUNS` elements for each thread of the group, held in registers.
    ///
    /// The threads take runs of `RUN` neighbours in turn, `RUNS` times over. Runs of 16 bytes move
    /// quickest. The methods that combine values are collectives, and use one fixed tree, so floats
    /// get the same bits on every device.
    #[derive(Clone, Copy, Debug)]
    pub struct Tile<T, const RUN: usize, const RUNS: usize>(pub [[T; RUN]; RUNS]);

    impl<T: Copy + 'static, const RUN: usize, const RUNS: usize> Tile<T, RUN, RUNS> {
        /// The elements that the whole group holds.
        pub fn size() -> usize {
            RUN * RUNS * threads()
        }

        /// Where in the tile this thread's `self.0[run][index]` is.
        pub fn position(run: usize, index: usize) -> usize {
            (run * threads() + group::rank()) * RUN + index
        }

        /// Takes `source` from `start` on. If that is too short, `padding` stands for the rest.
        /// It counts as any element does. [`Operator::padding`] changes no result, whereas the identity of a
        /// float [`Min`](crate::Min), an infinity, would win over NaNs.
        pub fn load(source: &[T], start: usize, padding: T) -> Self {
            let mut tile = Tile([[padding; RUN]; RUNS]);
            if let Some(rest) = source.get(start..)
                && let Some(whole) = rest.get(..Self::size())
            {
                tile.visit(|at, item| *item = whole[at]);
                return tile;
            }
            let rest = tail(source, start);
            for run in 0..RUNS {
                let item = |index| rest.get(Self::position(run, index)).copied().unwrap_or(padding);
                tile.shift_in(core::array::from_fn(item));
            }
            tile
        }

        /// Writes as much as fits to `target`, from `start` on.
        pub fn store(mut self, target: &mut [T], start: usize) {
            if let Some(rest) = target.get_mut(start..)
                && let Some(whole) = rest.get_mut(..Self::size())
            {
                return self.visit(|at, item| whole[at] = *item);
            }
            let rest = tail_mut(target, start);
            for run in 0..RUNS {
                for (index, item) in self.shift_in(self.0[0]).into_iter().enumerate() {
                    loops::unroll();
                    if let Some(place) = rest.get_mut(Self::position(run, index)) {
                        *place = item;
                    }
                }
            }
        }

        /// Adds a last run and gives the first. Registers cannot be indexed, so this is how a loop
        /// that is not unrolled gets at each run, and keeps the code for a partial tile short.
        fn shift_in(&mut self, last: [T; RUN]) -> [T; RUN] {
            let first = self.0[0];
            for run in 1..RUNS {
                loops::unroll();
                self.0[run - 1] = self.0[run];
            }
            self.0[RUNS - 1] = last;
            first
        }

        /// Calls `visitor` with the position and the value of each of this thread's elements.
        pub fn visit(&mut self, mut visitor: impl FnMut(usize, &mut T)) {
            for run in 0..RUNS {
                loops::unroll();
                for index in 0..RUN {
                    loops::unroll();
                    visitor(Self::position(run, index), &mut self.0[run][index]);
                }
            }
        }

        /// All the elements combined, in their order.
        pub fn reduce(&self, op: impl Operator<T>) -> T {
            let totals = self.share_totals(op);
            let own = fold(&totals[group::rank()], op);
            group::reduce(own, |a, b| op.combine(a, b))
        }

        /// Replaces each element by the combination of those up to it. The group's last thread is
        /// given that of all.
        pub fn inclusive_scan(&mut self, op: impl Operator<T>) -> Option<T> {
            self.scan(op, true)
        }

        /// As [`inclusive_scan`](Self::inclusive_scan), with those before each element. The first
        /// becomes the identity.
        pub fn exclusive_scan(&mut self, op: impl Operator<T>) -> Option<T> {
            let total = self.scan(op, false);
            if group::rank() == 0 {
                self.0[0][0] = op.identity();
            }
            total
        }

        /// An exclusive scan leaves the padding in the first element.
        pub(crate) fn scan(&mut self, op: impl Operator<T>, inclusive: bool) -> Option<T> {
            let totals = self.share_totals(op);
            let mut own = totals[group::rank()];
            let before =
                group::exclusive_scan(fold(&own, op), op.padding(), |a, b| op.combine(a, b));
            let total = scan_run(&mut own, before, op, false);
            totals[group::rank()] = own;
            group::barrier();
            for run in 0..RUNS {
                loops::unroll();
                let before = totals.as_flattened()[run * threads() + group::rank()];
                scan_run(&mut self.0[run], before, op, inclusive);
            }
            (group::rank() + 1 == threads()).then_some(total)
        }

        /// Puts each run's total in group memory, where a thread can take `RUNS` neighbours.
        fn share_totals(&self, op: impl Operator<T>) -> &'static mut [[T; RUNS]] {
            let totals = group::shared_slice::<[T; RUNS]>(threads());
            for run in 0..RUNS {
                loops::unroll();
                totals.as_flattened_mut()[run * threads() + group::rank()] = fold(&self.0[run], op);
            }
            group::barrier();
            totals
        }
    }

    /// The subgroup size of most GPUs.
    pub(crate) const USUAL_LANES: usize = 32;

    /// A way to share out a tile, in which each `lanes` threads hold a stretch of it. They take its
    /// elements in turn, `N` times over.
    #[derive(Clone, Copy)]
    pub(crate) struct Stretch<const N: usize> {
        pub lanes: usize,
    }

    impl<const N: usize> Stretch<N> {
        /// Where in the tile this thread's `index`th item is.
        pub fn position(self, index: usize) -> usize {
            let (rank, bits) = (group::rank(), self.lanes.trailing_zeros());
            (((rank >> bits) * N + index) << bits) + (rank & (self.lanes - 1))
        }

        /// If `source` has a whole tile and the lanes are the usual number, that tile and this
        /// layout. The compiler then knows that each position is inside it.
        pub fn usual<T>(self, source: &[T]) -> Option<(&[T], Self)> {
            let whole = source.get(..N * threads()).filter(|_| self.lanes == USUAL_LANES)?;
            Some((whole, Stretch { lanes: USUAL_LANES }))
        }

        /// This thread's items from the start of `source`, with `padding` for those past its end.
        pub fn load<T: Copy>(self, source: &[T], padding: T) -> [T; N] {
            match self.usual(source) {
                Some((whole, usual)) => core::array::from_fn(|index| whole[usual.position(index)]),
                None => core::array::from_fn(|index| {
                    source.get(self.position(index)).copied().unwrap_or(padding)
                }),
            }
        }
    }

    pub(crate) fn threads() -> usize {
        let [x, y, z] = group::size_xyz();
        x * y * z
    }

    fn fold<T: Copy, const N: usize>(run: &[T; N], op: impl Operator<T>) -> T {
        let mut total = run[0];
        for &item in &run[1..] {
            loops::unroll();
            total = op.combine(total, item);
        }
        total
    }

    /// Gives `running` combined with all of the run.
    fn scan_run<T: Copy, const N: usize>(
        run: &mut [T; N],
        mut running: T,
        op: impl Operator<T>,
        inclusive: bool,
    ) -> T {
        for item in run {
            loops::unroll();
            let next = op.combine(running, *item);
            *item = if inclusive { next } else { running };
            running = next;
        }
        running
    }

    /// What is left of `slice` from `start` on.
    pub(crate) fn tail<T>(slice: &[T], start: usize) -> &[T] {
        &slice[start.min(slice.len())..]
    }

    /// What `slice` has of the `len` elements from `start` on.
    #[cfg(feature = "segments")]
    pub(crate) fn window<T>(slice: &[T], start: usize, len: usize) -> &[T] {
        let rest = tail(slice, start);
        &rest[..len.min(rest.len())]
    }

    /// As [`tail`], for writing.
    pub(crate) fn tail_mut<T>(slice: &mut [T], start: usize) -> &mut [T] {
        let start = start.min(slice.len());
        &mut slice[start..]
    }
}

#[cfg(feature = "segments")]
pub(crate) use self::code::window;
pub(crate) use self::code::{Stretch, USUAL_LANES, tail, tail_mut, threads};
