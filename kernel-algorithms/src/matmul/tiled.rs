//! A block's product on the tensor cores.
//!
//! Eight subgroups, two down and four across, each keep their part of the block in tiles. The factors pass
//! through group memory some terms at a time. Each subgroup loads its next tiles from there before it
//! multiplies the last ones, so that the tensor cores have work across the barriers.

use kernel_runtime::prelude::*;

pub use self::code::multiply;

#[device]
mod code {
    use kernel_runtime::matrix::{Accumulator, Chunk, Left, Right, Role, Tile};
    use kernel_runtime::prelude::*;

    use crate::matmul::epilogue::{Epilogue, Sink};
    use crate::matmul::kernel::{Panel, Reader, THREADS};
    use crate::matmul::operand::Input;

    /// The terms in a step.
    const DEPTH: usize = 32;
    /// The entries in a chunk.
    const CHUNK: usize = 8;
    /// The most tiles along a side of a subgroup's part, and chunks that a thread moves of a panel's step.
    const MOST: usize = 4;

    /// The steps that group memory holds: most cards lack the room for four. Without
    /// asynchronous copies, the next waits in registers.
    fn stages() -> usize {
        if target::sm_90a() {
            4
        } else if target::sm_80() {
            3
        } else {
            1
        }
    }

    /// A panel of `64 * K` rows or columns on its way through group memory. There each stored row has a
    /// spare chunk, which puts neighbouring rows in different banks.
    struct Stream<'a, const K: usize> {
        panel: Panel<'a>,
        reader: Reader,
        held: [Chunk; K],
    }

    impl<'a, const K: usize> Stream<'a, K> {
        /// The chunks of group memory for a step.
        const SIZE: usize = 64 * K * (DEPTH / CHUNK + 1);

        fn new(panel: Panel<'a>) -> Self {
            Stream {
                panel,
                reader: panel.reader(Self::thread(panel), [64 * K, DEPTH], CHUNK, 1),
                held: [Chunk::ZERO; K],
            }
        }

        /// The thread's place in a pass. Short rows share banks unless eight neighbours take two that are
        /// four apart.
        fn thread(panel: Panel<'_>) -> usize {
            let thread = group::thread();
            let shuffled = (thread & !28 | (thread & 4) << 2 | (thread & 24) >> 1) % THREADS;
            if panel.is_by_terms { thread } else { shuffled }
        }

        fn place(&self, pass: usize) -> usize {
            let padded = |across: usize| {
                let thread = Self::thread(self.panel);
                thread + thread / across + pass * (THREADS + THREADS / across)
            };
            if self.panel.is_by_terms { padded(64 * K / CHUNK) } else { padded(DEPTH / CHUNK) }
        }

        /// Starts to read a step. What the panel lacks becomes zeros if it `fills`, and else stays as it was.
        fn start(&mut self, step: usize, stage: &mut [Chunk], fills: bool) {
            for pass in 0..K {
                loops::unroll();
                let (chunks, place) = (self.panel.chunks, self.place(pass));
                let chunk = if fills {
                    self.reader.get(chunks, step, pass)
                } else {
                    chunks.get(self.reader.index(step, pass))
                };
                match chunk {
                    Some(chunk) if stages() == 1 => self.held[pass] = *chunk,
                    Some(chunk) => group::copy_async(&mut stage[place], chunk),
                    None if fills && stages() > 1 => stage[place] = Chunk::ZERO,
                    None => {}
                }
            }
        }

        /// Stores the step that waits in registers.
        fn finish(&self, stage: &mut [Chunk]) {
            for pass in 0..K {
                loops::unroll();
                stage[self.place(pass)] = self.held[pass];
            }
        }

        /// Loads the first `count` of some tiles, from the `first` tile of the panel and at a `term`.
        fn load<T: Input, R: Role>(
            &self,
            stage: &[Chunk],
            [first, count, term]: [usize; 3],
            is_right: bool,
        ) -> [Tile<T, R>; MOST] {
            let (entries, mut tiles) =
                (Chunk::view::<T>(stage), [Tile::splat(T::narrow(0.0)); MOST]);
            let mut load = |stride: usize, is_by_terms: bool| {
                for (index, tile) in tiles[..count].iter_mut().enumerate() {
                    loops::unroll();
                    let across = (first + index) * 16;
                    let source = &entries[if is_by_terms {
                        term * stride + across
                    } else {
                        across * stride + term
                    }..];
                    *tile = if is_by_terms == is_right {
                        Tile::load(source, stride)
                    } else {
                        Tile::load_transposed(source, stride)
                    };
                }
            };
            if self.panel.is_by_terms {
                load(64 * K + CHUNK, true)
            } else {
                load(DEPTH + CHUNK, false)
            }
            tiles
        }
    }

    /// Works out a block of `64 * M` by `64 * N`, in subgroups of at most 32.
    pub fn multiply<T: Input, E: Epilogue, const M: usize, const N: usize>(
        depth: usize,
        a: Panel<'_>,
        b: Panel<'_>,
        sink: Sink<'_, T, E>,
    ) {
        let (middle, size) = (Stream::<M>::SIZE, Stream::<M>::SIZE + Stream::<N>::SIZE);
        let memory = group::shared_slice::<Chunk>(stages() * size);
        let corner = [
            group::thread() / subgroup::size() / 4 % 2 * 2 * M,
            group::thread() / subgroup::size() % 4 * N,
        ];
        let (mut a, mut b, blocks) = (Stream::<M>::new(a), Stream::<N>::new(b), [a.first, b.first]);

        let start = |a: &mut Stream<M>,
                     b: &mut Stream<N>,
                     memory: &mut [Chunk],
                     step: usize,
                     stage: usize,
                     fills: bool| {
            let (for_a, for_b) = memory[stage * size..][..size].split_at_mut(middle);
            a.start(step, for_a, fills);
            b.start(step, for_b, fills);
            if stages() > 1 {
                group::commit_copies();
            }
        };
        let finish = |a: &Stream<M>, b: &Stream<N>, memory: &mut [Chunk]| {
            let (for_a, for_b) = memory.split_at_mut(middle);
            a.finish(for_a);
            b.finish(for_b);
        };
        let load = |a: &Stream<M>, b: &Stream<N>, memory: &[Chunk], stage: usize, term: usize| {
            let (of_a, of_b) = memory[stage * size..][..size].split_at(middle);
            let left: [Left<T>; MOST] = a.load(of_a, [corner[0], 2 * M, term], false);
            let right: [Right<T>; MOST] = b.load(of_b, [corner[1], N, term], true);
            (left, right)
        };

        // Only the last step can lack terms. It goes first, so that the loop need write no zeros.
        let steps = depth.div_ceil(DEPTH);
        for stage in 0..stages() {
            start(
                &mut a,
                &mut b,
                memory,
                if stage == 0 { steps.saturating_sub(1) } else { stage - 1 },
                stage,
                true,
            );
        }
        if stages() == 1 {
            finish(&a, &b, memory);
            start(&mut a, &mut b, memory, 0, 0, false);
        } else {
            group::wait_for_older_copies(stages() - 1);
        }
        group::barrier();

        let mut sums = [[Accumulator::splat(0.0); MOST]; MOST];
        let (mut tiles, mut stage) = (load(&a, &b, memory, 0, 0), 0);
        for step in 0..steps {
            for part in 1..DEPTH / 16 + 1 {
                loops::unroll();
                let (left, right) = tiles;
                if part == DEPTH / 16 {
                    if stages() > 1 {
                        group::wait_for_older_copies(stages() - 2);
                    } else {
                        // The two barriers stand together, since one that falls while loads are on their
                        // way slows Vulkan by a sixth.
                        group::barrier();
                        finish(&a, &b, memory);
                    }
                    group::barrier();
                    let free = stage % stages();
                    stage = (free + 1) % stages();
                    tiles = load(&a, &b, memory, stage, 0);
                    start(&mut a, &mut b, memory, step + stages().max(2) - 1, free, false);
                } else {
                    tiles = load(&a, &b, memory, stage % stages(), part * 16);
                }
                for index in 0..2 * M * N {
                    loops::unroll();
                    // To and fro, so that each product shares a factor with the last.
                    let i = index / N;
                    let j = if i % 2 == 1 { N - 1 - index % N } else { index % N };
                    sums[i][j].add_product(left[i], right[j]);
                }
            }
        }
        if stages() > 1 {
            group::wait_for_copies();
        }
        deliver::<T, E, M, N>(&sums, memory, blocks, sink);
    }

    /// Passes the sums through group memory, a row of tiles at a time, so that each thread has neighbours
    /// to store and the epilogue is compiled once.
    fn deliver<T: Input, E: Epilogue, const M: usize, const N: usize>(
        sums: &[[Accumulator<f32>; MOST]; MOST],
        memory: &mut [Chunk],
        [top, left]: [usize; 2],
        mut sink: Sink<'_, T, E>,
    ) {
        let (entries, stride, part) =
            (Chunk::view_mut::<f32>(memory), 64 * N + 8, group::thread() / subgroup::size());
        for round in 0..4 * M {
            group::barrier();
            for (index, tiles) in sums[..2 * M].iter().enumerate() {
                loops::unroll();
                if round == part / 4 * 2 * M + index {
                    for (column, tile) in tiles[..N].iter().enumerate() {
                        loops::unroll();
                        tile.store(&mut entries[(part % 4 * N + column) * 16..], stride);
                    }
                }
            }
            group::barrier();
            for pass in 0..N.div_ceil(2) {
                let run = pass * THREADS + group::thread();
                let (row, column) = (run / (8 * N), run % (8 * N));
                if row < 16 {
                    let sums = entries.as_chunks::<8>().0[row * stride / 8 + column];
                    sink.put(top + round * 16 + row, left + column * 8, sums);
                }
            }
        }
    }
}
