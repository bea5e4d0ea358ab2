//! Estimates which way to work out a product is quickest.
//!
//! Groups run in waves that fill the device. A larger block does its work at less cost, but leaves more of
//! a small product's last wave empty. Splitting the terms between groups fills that, at the price of a second
//! kernel. The times are nanoseconds on an H200, and only their ratios matter.

use kernel_runtime::{Backend, Device};

/// About as many as a large GPU has, which Vulkan does not tell.
const PROCESSORS: u32 = 128;
/// The terms that take as long as it takes a group to start and to store its block.
const OVERHEAD: usize = 192;
/// A part has at least this many terms, and is whole steps of any kernel.
const LEAST_TERMS: usize = 128;
const STEP: usize = 64;

/// The part of the result that one group works out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    /// 64 by 64.
    Small,
    /// 128 by 128.
    Medium,
    /// 128 by 256.
    Large,
}

impl Block {
    pub(super) fn size(self) -> [usize; 2] {
        match self {
            Block::Small => [64, 64],
            Block::Medium => [128, 128],
            Block::Large => [128, 256],
        }
    }

    pub(super) fn count(self, rows: usize, columns: usize) -> usize {
        let [height, width] = self.size();
        rows.div_ceil(height) * columns.div_ceil(width)
    }
}

/// A batch of products.
#[derive(Clone, Copy)]
pub(super) struct Work {
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    pub batch: usize,
    pub is_half: bool,
}

/// A way to use the portable kernels.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub block: Block,
    /// Into which the terms are split.
    pub parts: usize,
    /// In each part but the last.
    pub terms: usize,
    pub time: f64,
}

impl Work {
    pub fn plan(self, device: &Device) -> Plan {
        let offer = device.capabilities();
        let processors =
            offer.multiprocessors.unwrap_or(if offer.gpu { PROCESSORS } else { 1 }) as usize;
        let [large, medium, small] = match device.backend() {
            _ if self.is_half => [16.5, 10.0, 4.0],
            // Two medium blocks run at once on a multiprocessor there.
            Backend::Cuda => [198.0, 90.0, 36.0],
            _ => [180.0, 108.0, 36.0],
        };
        // One small block waits for memory as long as two would work.
        let blocks =
            [(Block::Large, large, 1), (Block::Medium, medium, 1), (Block::Small, small, 2)];
        // GPUs with narrow subgroups have too few registers for the sums of a larger block.
        let is_cramped = offer.gpu && offer.subgroup_size < 32;
        // Those of phones and Apple's, which have little group memory, have too few for the largest.
        let is_small = offer.gpu && offer.group_memory < 48 << 10;
        let blocks = blocks.into_iter().filter(|&(block, ..)| match block {
            Block::Small => true,
            Block::Medium => !is_cramped,
            // Staged tiles need registers beside the sums.
            Block::Large => !(is_cramped || is_small || self.is_half && offer.stages_tiles),
        });
        let plans = blocks.flat_map(|(block, per_term, least_waves)| {
            let groups = block.count(self.rows, self.columns) * self.batch;
            let most = (processors * least_waves / groups).min(self.depth / LEAST_TERMS);
            [1, most.max(1)].map(|parts| {
                let terms = self.depth.div_ceil(parts).next_multiple_of(STEP).max(STEP);
                let parts = self.depth.div_ceil(terms).max(1);
                let waves = (groups * parts).div_ceil(processors).max(least_waves);
                let time = waves as f64 * (terms + OVERHEAD) as f64 * per_term;
                Plan { block, parts, terms, time: time + self.time_to_add(parts) }
            })
        });
        plans.min_by(|a, b| a.time.total_cmp(&b.time)).expect("a small block suits any device")
    }

    /// Of Hopper's kernel, if its clusters take so many squares one after another.
    pub fn time_on_hopper(self, waves: usize) -> f64 {
        waves as f64 * (self.depth + 2 * OVERHEAD) as f64 * 10.0
    }

    fn time_to_add(self, parts: usize) -> f64 {
        let sums = (self.rows * self.columns * self.batch * parts) as f64;
        if parts == 1 { 0.0 } else { 4000.0 + sums / 300.0 }
    }
}
