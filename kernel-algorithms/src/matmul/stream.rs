//! A panel of halves on its way through group memory to the tensor cores.
//!
//! Tiles load at full speed only if neighbouring stored rows start in different banks. On CUDA each row's
//! chunks are therefore swizzled. Vulkan cannot load those, so there a row has a spare chunk instead. That
//! would not do for CUDA: an asynchronous copy to an odd chunk fetches its sector from the cache twice.

use kernel_runtime::prelude::*;

pub use self::code::{MOST, Stream, is_asynchronous};

#[device]
mod code {
    use kernel_runtime::matrix::{Chunk, Role, Tile};
    use kernel_runtime::prelude::*;

    use crate::matmul::operand::Input;
    use crate::matmul::panel::{Panel, Reader, THREADS};

    /// The entries in a chunk.
    const CHUNK: usize = 8;
    /// The most tiles along a side of a subgroup's part, and chunks of a panel that a thread holds.
    pub const MOST: usize = 4;

    /// Whether steps are copied straight to group memory. Otherwise the next waits in registers.
    pub fn is_asynchronous() -> bool {
        target::sm_80()
    }

    /// A panel of `64 * K` rows or columns, in steps of `depth` terms.
    pub struct Stream<'a, const K: usize> {
        panel: Panel<'a>,
        reader: Reader,
        depth: usize,
        held: [Chunk; MOST],
    }

    impl<'a, const K: usize> Stream<'a, K> {
        pub fn new(panel: Panel<'a>, depth: usize) -> Self {
            let reader = panel.reader(Self::thread(panel, depth), [64 * K, depth], CHUNK, 1);
            Stream { panel, reader, depth, held: [Chunk::ZERO; MOST] }
        }

        /// The chunks of group memory for a step, whichever way it is stored.
        pub fn size(depth: usize) -> usize {
            64 * K * (depth / CHUNK + usize::from(!is_asynchronous()))
        }

        /// The thread's place in a pass. Padded rows of four chunks share banks unless eight neighbours
        /// take two that are four apart.
        fn thread(panel: Panel<'_>, depth: usize) -> usize {
            let thread = group::thread();
            let shuffled = (thread & !28 | (thread & 4) << 2 | (thread & 24) >> 1) % THREADS;
            let is_short = !is_asynchronous() & (depth == 4 * CHUNK) & !panel.is_by_terms;
            if is_short { shuffled } else { thread }
        }

        /// Where a stage has a chunk of a stored row, if rows have `width` of them.
        fn locate(width: usize, line: usize, along: usize) -> usize {
            if is_asynchronous() {
                line * width + (along ^ (line / (8 / width).max(1) % width.min(8)))
            } else {
                line * (width + 1) + along
            }
        }

        fn passes(&self) -> usize {
            64 * K * self.depth / CHUNK / THREADS
        }

        fn place(&self, pass: usize) -> usize {
            let thread = Self::thread(self.panel, self.depth);
            let place = |width: usize| {
                let spare = if is_asynchronous() { 0 } else { pass * THREADS / width };
                Self::locate(width, thread / width, thread % width) + spare
            };
            let widths = [64 * K / CHUNK, self.depth / CHUNK];
            pass * THREADS
                + if self.panel.is_by_terms { place(widths[0]) } else { place(widths[1]) }
        }

        /// Starts to read a step. Unless it `may_lack` terms, it must have them all or never be used.
        pub fn start(&mut self, step: u32, stage: &mut [Chunk], may_lack: bool) {
            for pass in 0..self.passes() {
                loops::unroll();
                let (all, index) = (self.panel.chunks, self.reader.index(step, pass));
                let chunks = if may_lack { self.reader.unless_past(all, step, pass) } else { all };
                if is_asynchronous() {
                    stage[self.place(pass)].copy_async_or_zero(chunks, index);
                } else {
                    self.held[pass] = chunks.get(index).copied().unwrap_or(Chunk::ZERO);
                }
            }
        }

        /// Stores the step that waits in registers.
        pub fn finish(&self, stage: &mut [Chunk]) {
            for pass in 0..self.passes() {
                loops::unroll();
                stage[self.place(pass)] = self.held[pass];
            }
        }

        /// Loads the first `count` of some tiles, from the `first` tile of the panel and at a `term`.
        pub fn load<T: Input, R: Role>(
            &self,
            stage: &[Chunk],
            [first, count, term]: [usize; 3],
            is_right: bool,
        ) -> [Tile<T, R>; MOST] {
            let mut tiles = [Tile::splat(T::narrow(0.0)); MOST];
            let mut load = |width: usize, is_by_terms: bool| {
                for (index, tile) in tiles[..count].iter_mut().enumerate() {
                    loops::unroll();
                    let across = (first + index) * 16;
                    let corner = if is_by_terms { [term, across] } else { [across, term] };
                    *tile = Self::tile(stage, width, corner, is_by_terms != is_right);
                }
            };
            if self.panel.is_by_terms {
                load(64 * K / CHUNK, true)
            } else {
                load(self.depth / CHUNK, false)
            }
            tiles
        }

        fn tile<T: Input, R: Role>(
            stage: &[Chunk],
            width: usize,
            [top, left]: [usize; 2],
            is_transposed: bool,
        ) -> Tile<T, R> {
            if is_asynchronous() {
                let place =
                    |line, part| top * width + Self::locate(width, line, left / CHUNK + part);
                return match is_transposed {
                    true => Tile::gather_transposed(stage, place),
                    false => Tile::gather(stage, place),
                };
            }
            let stride = (width + 1) * CHUNK;
            let source = &Chunk::view::<T>(stage)[top * stride + left..];
            match is_transposed {
                true => Tile::load_transposed(source, stride),
                false => Tile::load(source, stride),
            }
        }
    }
}
