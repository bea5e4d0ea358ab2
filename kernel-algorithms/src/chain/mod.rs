//! Gives each tile of a buffer the combined totals of the tiles before it, in one pass over memory.
//!
//! Groups take tiles in order from a counter. A group *starts* a tile by loading it and posting its
//! total, and *finishes* it once it has read the earlier totals. If it has the registers,
//! it starts its next tile in between, so those totals have almost always arrived, and memory is kept busy.
//!
//! A tile reads the totals of its own block of tiles and of the block before, and the *carry* of all
//! that precede these. The first tile of each block posts that block's carry. So the tree depends
//! only on the tile's number, and floats get the same bits in every run and on every device.
//!
//! Only on CUDA is a group that has started sure to go on while another waits for it, and only if it
//! cannot panic. Otherwise a group's patience is limited, and a tile that runs out of it is left
//! unwritten. Since totals are posted without waiting, they are all there when the launch ends. Two
//! more launches then finish what was left: the first tiles of the blocks in order, and then the
//! others.

mod post;
mod relay;

use kernel_runtime::{Backend, Buffer, Device, Element, Error, GroupLaunch};

pub use self::post::{Fenced, Packed, Post};
pub use self::relay::{Pass, Relay, THREADS, Work, parks};

/// More groups than any GPU holds at once. Those that start late find nothing to do.
const MAX_GROUPS: usize = 1024;
/// Tiles are counted in a word, which also runs a little past the last.
const MAX_TILES: usize = 1 << 31;
/// The groups that finish what was left.
const REPAIR_GROUPS: usize = 128;

/// Who wrote a kernel's operator or rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    /// It never panics.
    ThisCrate,
    /// It may panic, and then a total never comes.
    User,
}

/// The memory in which groups post their totals.
#[derive(Debug)]
pub struct Chain<T> {
    /// Counters and flags, which start as zero.
    pub words: Buffer<u32>,
    /// The totals that do not fit beside their flags.
    pub values: Buffer<T>,
    tiles: usize,
}

impl<T: Element> Chain<T> {
    /// For `tiles` tiles that post as `P` does.
    pub fn new<P: Post<T>>(device: &Device, tiles: usize) -> Result<Self, Error> {
        if tiles > MAX_TILES {
            return Err(Error::invalid_argument(format!(
                "cannot scan {tiles} tiles; the limit is {MAX_TILES}"
            )));
        }
        let slots = relay::slots(tiles);
        let words = device.zeros(relay::HEADER + slots * P::WORDS + tiles)?;
        let values = device.allocate(if P::NEEDS_VALUES { slots } else { 0 })?;
        Ok(Chain { words, values, tiles })
    }

    /// Queues the launches, each of which `kernel` prepares.
    pub fn run(
        mut self,
        author: Author,
        mut kernel: impl FnMut(Pass, &mut Self) -> GroupLaunch,
    ) -> Result<(), Error> {
        let (device, tiles) = (self.words.device().clone(), self.tiles);
        let is_gpu = device.capabilities().gpu;
        let can_wait = device.backend() == Backend::Cuda && author == Author::ThisCrate;
        let patience = match (can_wait, is_gpu) {
            (true, _) => Pass::UNLIMITED,
            (false, true) => Pass::GPU,
            (false, false) => Pass::CPU,
        };
        let groups = match is_gpu {
            true => tiles.min(MAX_GROUPS),
            false => tiles.div_ceil(Pass::CPU_QUOTA as usize),
        };
        let may_leave = !can_wait && tiles > 1;
        let stages = [
            (Pass::ALL, groups),
            // Only the tiles of the third block and later read a carry.
            (Pass::CARRIES, usize::from(may_leave && tiles > 2 * THREADS)),
            (Pass::REST, if may_leave { tiles.min(REPAIR_GROUPS) } else { 0 }),
        ];
        for (stage, groups) in stages.into_iter().filter(|&(_, groups)| groups > 0) {
            kernel(Pass { stage, patience }, &mut self).launch_groups(&device, groups)?;
        }
        Ok(())
    }
}
