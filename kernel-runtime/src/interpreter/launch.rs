//! Cuts a grid into batches and shares them among the cores.

use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;

use kernel_ir::{Axis, Id, Type, abi};

use super::Record;
use super::code::Code;
use super::machine::{Fault, Machine};
use super::mask::LANES;
use super::memory::{self, Buffer};

/// The lane-steps that make it worth starting a host thread.
const WORK_PER_CORE: u128 = 1 << 19;
/// The bytes of slots that one batch may have, unless a single lane needs more.
const FRAME_BUDGET: usize = 1 << 20;
/// The most batches that a core claims at once. Claiming fewer would make the cores contend.
const LONGEST_CLAIM: u128 = 16;

/// Asking the system takes longer than a small launch does.
static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// A grid's size. Its threads are numbered with x fastest, and there may be more than `u64::MAX`.
#[derive(Clone, Copy)]
pub struct Grid([u64; 3]);

impl Grid {
    fn threads(self) -> u128 {
        self.0.iter().fold(1, |threads, &size| threads.saturating_mul(size.into()))
    }

    /// How many consecutive threads have the same position on an axis.
    fn stride(self, axis: Axis) -> u128 {
        self.0[..axis as usize].iter().map(|&size| u128::from(size)).product()
    }

    fn position(self, axis: Axis, thread: u128) -> u64 {
        (thread / self.stride(axis) % u128::from(self.0[axis as usize])) as u64
    }

    /// Writes the positions along an axis of consecutive threads.
    pub fn fill(self, axis: Axis, first_thread: u128, mut positions: &mut [u64]) {
        let (size, stride) = (self.0[axis as usize], self.stride(axis));
        let mut next = self.position(axis, first_thread);
        let mut repeats = stride - first_thread % stride;
        while !positions.is_empty() {
            let run = if stride == 1 { u128::from(size - next) } else { repeats };
            let (run, rest) = positions.split_at_mut(run.min(positions.len() as u128) as usize);
            if stride == 1 {
                run.iter_mut().zip(next..size).for_each(|(position, at)| *position = at);
                next = 0;
            } else {
                run.fill(next);
                (next, repeats) = (if next + 1 == size { 0 } else { next + 1 }, stride);
            }
            positions = rest;
        }
    }
}

/// What the cores share.
struct Launch<'a> {
    code: &'a Code,
    block: &'a [u8],
    buffers: &'a [Buffer],
    grid: Grid,
    /// Threads in a batch.
    lanes: usize,
    /// Threads in a claim: a whole number of batches.
    claim_size: u128,
    /// Claims are made in grid order and run to their end or their first fault, so that the grid's
    /// first fault is always found.
    next_claim: AtomicU64,
    has_faulted: AtomicBool,
}

pub fn run(code: &Code, block: &[u8], buffers: &[Buffer]) -> Option<Record> {
    let size = |axis| memory::argument(block, abi::GRID_SIZE + 8 * axis as u32, Type::I64);
    let grid = Grid(Axis::ALL.map(size));
    let threads = grid.threads();
    if threads == 0 {
        return None;
    }
    let work = threads.saturating_mul(code.cost.into());
    let cores = (work / WORK_PER_CORE).clamp(1, threads.min(*CORES as u128));
    let most_lanes = (FRAME_BUDGET / code.frame_size.max(1)).clamp(1, LANES);
    let lanes = threads.div_ceil(cores).min(most_lanes as u128);
    // Each core gets many claims, so that they end together even if threads differ in cost.
    let batches_in_claim = (threads / (lanes * cores * 16)).clamp(1, LONGEST_CLAIM);
    let launch = Launch {
        code,
        block,
        buffers,
        grid,
        lanes: lanes as usize,
        claim_size: lanes * batches_in_claim,
        next_claim: AtomicU64::new(0),
        has_faulted: AtomicBool::new(false),
    };
    launch.run_on(cores as usize).map(|fault| record(grid, &fault))
}

impl Launch<'_> {
    fn run_on(&self, cores: usize) -> Option<Fault> {
        thread::scope(|scope| {
            // If the system refuses a thread, the others take its share.
            let start = |_| thread::Builder::new().spawn_scoped(scope, || self.work()).ok();
            let others: Vec<_> = (1..cores).filter_map(start).collect();
            let own = self.work();
            let join = |other: thread::ScopedJoinHandle<'_, _>| {
                other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            others.into_iter().filter_map(join).chain(own).min_by_key(|fault| fault.thread)
        })
    }

    fn work(&self) -> Option<Fault> {
        let mut machine = Machine::new(self.code, self.block, self.buffers, self.lanes);
        let threads = self.grid.threads();
        while !self.has_faulted.load(Relaxed) {
            let start = u128::from(self.next_claim.fetch_add(1, Relaxed)) * self.claim_size;
            if start >= threads {
                break;
            }
            let end = threads.min(start + self.claim_size);
            for first in (start..end).step_by(self.lanes) {
                let lanes = self.lanes.min((end - first) as usize);
                if let Some(fault) = machine.run(self.grid, first, lanes) {
                    self.has_faulted.store(true, Relaxed);
                    return Some(fault);
                }
            }
        }
        None
    }
}

fn record(grid: Grid, fault: &Fault) -> Record {
    let mut record = [0; _];
    let site = fault.site.index() as u32 + 1;
    record[abi::RECORD_SITE as usize..][..4].copy_from_slice(&site.to_le_bytes());
    let thread = Axis::ALL.map(|axis| grid.position(axis, fault.thread));
    for (offset, words) in [(abi::RECORD_THREAD, &thread[..]), (abi::RECORD_VALUES, &fault.values)]
    {
        for (bytes, word) in record[offset as usize..].chunks_exact_mut(8).zip(words) {
            bytes.copy_from_slice(&word.to_le_bytes());
        }
    }
    record
}
