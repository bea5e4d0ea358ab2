//! The loop that each group of a chain runs.

use kernel_runtime::prelude::*;

pub use self::code::{HEADER, Pass, Relay, THREADS, Work, parks, slots};

#[device]
mod code {
    use core::marker::PhantomData;
    use core::sync::atomic::AtomicU32;
    use core::sync::atomic::Ordering::Relaxed;

    use kernel_runtime::prelude::*;

    use crate::chain::post::{ABANDONED, Glimpse, Post};
    use crate::operator::Operator;
    use crate::tile::USUAL_LANES;

    /// The threads in a group.
    pub const THREADS: usize = 256;
    /// The tiles in a block. Each thread reads two slots.
    const BLOCK: u32 = THREADS as u32;
    /// Past the last slot.
    const NO_SLOT: u32 = u32::MAX;
    /// The words before the slots: a counter for each launch, and a flag. They have a cache line to
    /// themselves. After the slots comes a flag for each tile that was left unfinished.
    pub const HEADER: usize = 32;
    /// The flag which says that some tile was.
    const ANY_LEFT: usize = HEADER - 1;

    /// One for each tile's total, and then one for each block's carry.
    pub fn slots(tiles: usize) -> usize {
        tiles + tiles.div_ceil(THREADS)
    }

    /// What one launch does. It is small, so that Vulkan can push a kernel's arguments.
    #[derive(Clone, Copy, Debug)]
    #[repr(C)]
    pub struct Pass {
        pub(crate) stage: u32,
        pub(crate) patience: u32,
    }

    impl Pass {
        /// The stage that does the work.
        pub(crate) const ALL: u32 = 0;
        /// The stage in which one group finishes the first tile of each block.
        pub(crate) const CARRIES: u32 = 1;
        /// The stage that finishes the other tiles.
        pub(crate) const REST: u32 = 2;

        /// The patience of a group that may wait for ever.
        pub(crate) const UNLIMITED: u32 = u32::MAX;
        /// How often a GPU's thread looks for a total: about a millisecond's worth.
        pub(crate) const GPU: u32 = 2000;
        /// The same on the CPU, where the group that is awaited may well not be running.
        pub(crate) const CPU: u32 = 16;
        /// The tiles that a group starts on the CPU. The checker runs one group at a time, and would
        /// see no exchange between groups if the first took them all.
        pub(crate) const CPU_QUOTA: u32 = 3;

        fn repairs(self) -> bool {
            self.stage >= Pass::CARRIES
        }
    }

    /// Whether a tile of `T`s waits in group memory and not in registers, which lets twice as many
    /// groups run. Older cards have too little of it, and so has NVIDIA's Vulkan driver.
    pub fn parks<T>() -> bool {
        size_of::<T>() <= 8 && target::sm_80()
    }

    /// What is done to each tile. The functions are collectives.
    pub trait Work<T> {
        /// What a thread keeps from the start of a tile to its finish.
        type Held: Copy;

        /// Reads a tile and writes nothing. One thread also gets the tile's total.
        fn start(&self, tile: usize) -> (Self::Held, Option<T>);

        /// May move a tile to group memory. The one before it has been finished.
        fn park(&mut self, held: &mut Self::Held);

        /// Writes a tile, given the total of those before it.
        fn finish(&mut self, tile: usize, held: Self::Held, before: T);
    }

    /// A group's view of the chain. A check in its loop would cost the group a vote, so its sizes
    /// are checked once, and it then uses `get`.
    pub struct Relay<'a, T, P> {
        pass: Pass,
        tiles: u32,
        header: &'a [AtomicU32; HEADER],
        slots: &'a [AtomicU32],
        left: &'a [AtomicU32],
        values: &'a mut [T],
        post: PhantomData<P>,
    }

    impl<'a, T: Copy, P: Post<T>> Relay<'a, T, P> {
        pub fn new(pass: Pass, tiles: usize, words: &'a [AtomicU32], values: &'a mut [T]) -> Self {
            let (header, rest) = words.split_first_chunk().expect("the chain has a header");
            assert!(!P::NEEDS_VALUES || values.len() == slots(tiles));
            let (slots, left) = rest.split_at(slots(tiles) * P::WORDS);
            let (tiles, left) = (tiles as u32, &left[..tiles]);
            Relay { pass, tiles, header, slots, left, values, post: PhantomData }
        }

        /// Does tiles until there are no more for this group.
        pub fn run(mut self, op: impl Operator<T>, mut work: impl Work<T>) {
            let is_rationed = self.pass.patience == Pass::CPU && !self.pass.repairs();
            // GPUs with narrow subgroups have too few registers to hold two tiles.
            let (overlaps, mut taken, mut waiting) = (subgroup::size() >= USUAL_LANES, 0, None);
            loop {
                let takes = group::thread() == 0 && !(is_rationed && taken == Pass::CPU_QUOTA);
                let tile = group::broadcast(if takes { self.take() } else { self.tiles }, 0);
                let started = (tile < self.tiles).then(|| {
                    let (held, total) = work.start(tile as usize);
                    if let Some(total) = total.filter(|_| !self.pass.repairs()) {
                        P::send(self.slots, self.values, tile as usize, total);
                    }
                    held
                });
                let due = if overlaps { waiting } else { started.map(|held| (tile, held)) };
                if let Some((tile, held)) = due {
                    match self.look_back(tile, op) {
                        Some(before) => work.finish(tile as usize, held, before),
                        None => self.leave(tile),
                    }
                }
                let Some(mut held) = started else { break };
                work.park(&mut held);
                (waiting, taken) = (Some((tile, held)), taken + 1);
            }
        }

        /// The next tile, or a number past the last.
        fn take(&self) -> u32 {
            let stage = self.pass.stage;
            let counter = &self.header[stage as usize % 4];
            if !self.pass.repairs() {
                return counter.fetch_add(1, Relaxed);
            }
            let step = if stage == Pass::CARRIES { BLOCK } else { 1 };
            while self.header[ANY_LEFT].load(Relaxed) != 0 {
                let tile = counter.fetch_add(step, Relaxed);
                if self.left.get(tile as usize).is_none_or(|left| left.swap(0, Relaxed) != 0) {
                    return tile;
                }
            }
            self.tiles
        }

        /// The slots that this thread reads for a tile. The group's are the carry of the block before
        /// the tile's own, and then the totals from the start of that block.
        fn window(&self, tile: u32) -> [u32; 2] {
            let (block, thread) = ((tile / BLOCK).saturating_sub(1), group::thread() as u32);
            let total = |slot: u32| if slot < tile { slot } else { NO_SLOT };
            let carry = if block > 0 { self.tiles + block } else { NO_SLOT };
            let second = block * BLOCK + 2 * thread;
            [if thread == 0 { carry } else { total(second - 1) }, total(second)]
        }

        /// The total of the tiles before this one, unless patience runs out.
        fn look_back(&mut self, tile: u32, op: impl Operator<T>) -> Option<T> {
            let (window, patience) = (self.window(tile), self.pass.patience);
            let mut looks_left = patience;
            let (seen, is_whole): ([Glimpse; 2], bool) = loop {
                let [a, b] = window.map(|slot| P::glimpse(self.slots, slot as usize));
                let is_whole = a.is_ready() & b.is_ready();
                looks_left -= (patience != Pass::UNLIMITED) as u32;
                if is_whole | a.is_abandoned() | (looks_left == 0) {
                    break ([a, b], is_whole);
                }
            };
            if patience != Pass::UNLIMITED && !group::all(is_whole) {
                return None;
            }
            let value = |index: usize| {
                let value = P::receive(seen[index], self.values, window[index] as usize);
                value.filter(|_| window[index] != NO_SLOT).unwrap_or(op.padding())
            };
            let before = group::reduce(op.combine(value(0), value(1)), |a, b| op.combine(a, b));
            if let Some(carry) = self.carry_of(tile) {
                P::send(self.slots, self.values, carry, before);
            }
            Some(before)
        }

        /// Leaves a tile to a later launch. Those who need its carry are told not to wait.
        fn leave(&self, tile: u32) {
            if let Some(left) = self.left.get(tile as usize).filter(|_| group::thread() == 0) {
                left.store(1, Relaxed);
                self.header[ANY_LEFT].store(1, Relaxed);
            }
            if let Some(word) =
                self.carry_of(tile).and_then(|carry| self.slots.get(carry * P::WORDS))
            {
                word.store(ABANDONED, Relaxed);
            }
        }

        /// The slot of the carry that this thread posts for a tile, if any.
        fn carry_of(&self, tile: u32) -> Option<usize> {
            let posts = group::thread() == 0 && tile.is_multiple_of(BLOCK);
            posts.then_some((self.tiles + tile / BLOCK) as usize)
        }
    }
}
