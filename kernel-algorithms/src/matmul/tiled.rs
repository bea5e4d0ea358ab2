//! A block's product on the tensor cores.
//!
//! Eight subgroups, two down and four across, each keep their part of the block in tiles. The factors pass
//! through group memory in steps of some terms. Products whose tiles are already in registers are put off
//! until the barriers, so that the tensor cores have work across those.

use kernel_runtime::prelude::*;

pub use self::code::multiply;

#[device]
mod code {
    use core::ops::Range;

    use kernel_runtime::matrix::{Accumulator, Chunk, Left, Right};
    use kernel_runtime::prelude::*;

    use crate::matmul::epilogue::{Epilogue, Sink};
    use crate::matmul::operand::Input;
    use crate::matmul::panel::{Panel, THREADS};
    use crate::matmul::stream::{MOST, Stream, is_asynchronous};

    /// A subgroup's tiles of both factors, for the same 16 terms.
    type Tiles<T> = ([Left<T>; MOST], [Right<T>; MOST]);

    /// A subgroup's part of the block.
    type Sums = [[Accumulator<f32>; MOST]; MOST];

    /// The factors of a block of `64 * M` by `64 * N`.
    struct Product<'a, const M: usize, const N: usize> {
        a: Stream<'a, M>,
        b: Stream<'a, N>,
        memory: &'a mut [Chunk],
        /// The terms in a step.
        depth: usize,
        /// The subgroup's row and column among the eight. Subgroups of under 32 lanes repeat those.
        seat: [usize; 2],
    }

    /// The steps that group memory holds.
    fn stages() -> usize {
        if is_asynchronous() { 3 } else { 1 }
    }

    impl<const M: usize, const N: usize> Product<'_, M, N> {
        /// The floats from one row to the next, of the 32 that are on their way out.
        const PITCH: usize = 64 * N + 8;

        fn size(depth: usize) -> usize {
            Stream::<M>::size(depth) + Stream::<N>::size(depth)
        }

        fn start(&mut self, step: u32, stage: usize, may_lack: bool) {
            let size = Self::size(self.depth);
            let (for_a, for_b) =
                self.memory[stage * size..][..size].split_at_mut(Stream::<M>::size(self.depth));
            self.a.start(step, for_a, may_lack);
            self.b.start(step, for_b, may_lack);
            if is_asynchronous() {
                group::commit_copies();
            }
        }

        fn finish(&mut self) {
            let (for_a, for_b) = self.memory.split_at_mut(Stream::<M>::size(self.depth));
            self.a.finish(for_a);
            self.b.finish(for_b);
        }

        fn load<T: Input>(&self, stage: usize, term: usize) -> Tiles<T> {
            let (size, [row, column]) = (Self::size(self.depth), self.seat);
            let (of_a, of_b) =
                self.memory[stage * size..][..size].split_at(Stream::<M>::size(self.depth));
            let right = self.b.load(of_b, [column * N, N, term], true);
            (self.a.load(of_a, [row * 2 * M, 2 * M, term], false), right)
        }

        fn add<T: Input>(sums: &mut Sums, (left, right): Tiles<T>, rows: Range<usize>) {
            for index in rows.start * N..rows.end * N {
                loops::unroll();
                // To and fro, so that each product shares a factor with the last.
                let i = index / N;
                let j = if i % 2 == 1 { N - 1 - index % N } else { index % N };
                sums[i][j].add_product(left[i], right[j]);
            }
        }

        /// Keeps a ring of stages full by asynchronous copies.
        fn run_ring<T: Input>(&mut self, steps: u32, sums: &mut Sums) {
            self.start(steps.saturating_sub(1), 0, true);
            for stage in 1..stages() {
                self.start(stage as u32 - 1, stage, false);
            }
            group::wait_for_older_copies(stages() - 1);
            group::barrier();

            let (mut tiles, mut stage) = (self.load::<T>(0, 0), 0u32);
            for step in 0..steps {
                let now = (stage as usize).min(stages() - 1);
                for part in 1..self.depth / 16 {
                    loops::unroll();
                    let ready = core::mem::replace(&mut tiles, self.load(now, part * 16));
                    Self::add(sums, ready, 0..2 * M);
                }
                group::wait_for_older_copies(stages() - 2);
                group::barrier();
                stage = if now == stages() - 1 { 0 } else { now as u32 + 1 };
                let next = (stage as usize).min(stages() - 1);
                let ready = core::mem::replace(&mut tiles, self.load(next, 0));
                self.start(step + stages() as u32 - 1, now, false);
                Self::add(sums, ready, 0..2 * M);
            }
            group::wait_for_copies();
        }

        /// Has one stage, and the next step in registers.
        fn run_in_place<T: Input>(&mut self, steps: u32, sums: &mut Sums) {
            self.start(steps.saturating_sub(1), 0, true);
            self.finish();
            self.start(0, 0, false);
            group::barrier();
            for step in 0..steps {
                for part in 0..self.depth / 16 - 1 {
                    loops::unroll();
                    Self::add(sums, self.load::<T>(0, part * 16), 0..2 * M);
                }
                let last = self.load::<T>(0, self.depth - 16);
                group::barrier();
                self.finish();
                self.start(step + 1, 0, false);
                Self::add(sums, last, 0..M);
                group::barrier();
                Self::add(sums, last, M..2 * M);
            }
        }

        /// Passes the sums through group memory, a row of each subgroup's tiles at a time, so that each
        /// thread has neighbours to store.
        fn regroup(self, sums: &Sums) -> [Runs<N>; MOST] {
            let (entries, [half, quarter]) = (Chunk::view_mut::<f32>(self.memory), self.seat);
            let mut rounds = [[[0.0; 8]; N]; MOST];
            for round in 0..2 * M {
                loops::unroll();
                group::barrier();
                if group::thread() / subgroup::size() < 8 {
                    for (column, tile) in sums[round][..N].iter().enumerate() {
                        loops::unroll();
                        let corner = (half * Self::PITCH + quarter * N + column) * 16;
                        tile.store(&mut entries[corner..], Self::PITCH);
                    }
                }
                group::barrier();
                rounds[round] = core::array::from_fn(|pass| {
                    let [row, run] = place::<N>(pass);
                    entries.as_chunks::<8>().0[row * (Self::PITCH / 8) + run]
                });
            }
            rounds
        }
    }

    /// A thread's sums of one round, in runs of eight neighbours.
    type Runs<const N: usize> = [[f32; 8]; N];

    /// The row, of a round's 32, and the run in it that the thread takes in a pass.
    fn place<const N: usize>(pass: usize) -> [usize; 2] {
        [pass * THREADS / (8 * N) + group::thread() / (8 * N), group::thread() % (8 * N)]
    }

    /// Gives the first item, and moves the rest up. A loop over this keeps them in registers without being
    /// unrolled, which would compile the epilogue again for each pass.
    fn take_first<I: Copy>(items: &mut [I]) -> I {
        let first = items[0];
        for index in 1..items.len() {
            loops::unroll();
            items[index - 1] = items[index];
        }
        first
    }

    /// No barrier is left by now. On Vulkan, one would wait for the stores before it to land.
    fn deliver<T: Input, E: Epilogue, const M: usize, const N: usize>(
        mut rounds: [Runs<N>; MOST],
        [top, left]: [usize; 2],
        mut sink: Sink<'_, T, E>,
        is_plain: bool,
    ) {
        for round in 0..2 * M {
            let mut runs = take_first(&mut rounds[..2 * M]);
            let locate = |pass: usize| {
                let [row, run] = place::<N>(pass);
                [top + (row / 16 * 2 * M + round) * 16 + row % 16, left + run * 8]
            };
            if is_plain {
                sink.put_plainly(core::array::from_fn(locate), runs);
                continue;
            }
            for [row, column] in (0..N).map(locate) {
                sink.put(row, column, take_first(&mut runs));
            }
        }
    }

    /// Works out a block of `64 * M` by `64 * N`, in subgroups of at most 32.
    pub fn multiply<T: Input, E: Epilogue, const M: usize, const N: usize>(
        a: Panel<'_>,
        b: Panel<'_>,
        sink: Sink<'_, T, E>,
        is_plain: bool,
    ) {
        // Longer steps have fewer barriers, but most devices lack the room for the largest block's.
        let has_room = (T::has_tiles() & (N < 4)) | (is_asynchronous() && target::sm_90a());
        let depth = if has_room { 64 } else { 32 };
        let len = (stages() * Product::<M, N>::size(depth)).max(8 * Product::<M, N>::PITCH);
        // A driver would work out anew in each step whatever it can trace to the thread's number.
        let number = subgroup::broadcast((group::thread() / subgroup::size()) as u32, 0) as usize;
        let mut product = Product::<M, N> {
            a: Stream::new(a, depth),
            b: Stream::new(b, depth),
            memory: group::shared_slice(len),
            depth,
            seat: [number / 4 % 2, number % 4],
        };
        // Only the last step can lack terms. It goes first, so that the loop need not test for that.
        let steps = a.terms.div_ceil(depth) as u32;
        let mut sums = [[Accumulator::splat(0.0); MOST]; MOST];
        if is_asynchronous() {
            product.run_ring::<T>(steps, &mut sums);
        } else {
            product.run_in_place::<T>(steps, &mut sums);
        }
        deliver::<T, E, M, N>(product.regroup(&sums), [a.first, b.first], sink, is_plain);
    }
}
