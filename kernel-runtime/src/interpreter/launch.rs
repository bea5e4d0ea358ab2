//! Cuts a grid into cohorts and shares them among the cores.

use std::num::NonZero;
use std::pin::pin;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};
use std::thread;

use kernel_ir::{Axis, Id, ParamId, Type, abi};

use super::batch::Fault;
use super::checker::Watcher;
use super::code::Code;
use super::grid::Grid;
use super::machine::{Machine, Stop};
use super::mask::LANES;
use super::memory::{self, Buffer};
use super::{Failure, Options, Record};

/// The lane-steps that make it worth starting a host thread.
const WORK_PER_CORE: u128 = 1 << 19;
/// The bytes of slots that a plain kernel's batch may have, unless a single lane needs more.
const FRAME_BUDGET: usize = 1 << 20;
/// The most cohorts that a core claims at once. Claiming fewer would make the cores contend.
const LONGEST_CLAIM: u128 = 16;

/// Asking the system takes longer than a small launch does.
static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// How a grid is shared out.
#[derive(Clone, Copy)]
pub struct Partition {
    grid: Grid,
    pub cores: usize,
    /// Threads in a cohort.
    cohort: usize,
    /// Threads in a claim: a whole number of cohorts.
    claim_size: u128,
    checks: bool,
}

/// What the cores share.
struct Launch<'a> {
    code: &'a Code,
    block: &'a [u8],
    buffers: &'a [Buffer],
    plan: Partition,
    is_halted: &'a (dyn Fn() -> bool + Sync),
    /// Claims are made in order and run to their end or their first fault, so that the launch's
    /// first fault is always found.
    next_claim: AtomicU64,
    has_faulted: AtomicBool,
}

impl Partition {
    /// There is none for an empty grid.
    pub fn new(code: &Code, block: &[u8], options: Options) -> Option<Partition> {
        let size = |axis| memory::argument(block, abi::GRID_SIZE + 8 * axis as u32, Type::I64);
        let grid = Grid::new(Axis::ALL.map(size), code.module.group, options.subgroup_size);
        let threads = grid.threads();
        if threads == 0 {
            return None;
        }
        let work = threads.saturating_mul(code.cost.into());
        let most_cores = if options.checks { 1 } else { threads.min(*CORES as u128) };
        let cores = (work / WORK_PER_CORE).clamp(1, most_cores);
        let most_lanes = (FRAME_BUDGET / code.frame_size.max(1)).clamp(1, LANES);
        let cohort = match code.module.group {
            Some(group) => group.threads().into(),
            None => threads.div_ceil(cores).min(most_lanes as u128),
        };
        // Each core gets many claims, so that they end together even if threads differ in cost.
        let cohorts_in_claim = (threads / (cohort * cores * 16)).clamp(1, LONGEST_CLAIM);
        Some(Partition {
            grid,
            cores: cores.min(threads.div_ceil(cohort)) as usize,
            cohort: cohort as usize,
            claim_size: cohort * cohorts_in_claim,
            checks: options.checks,
        })
    }
}

pub async fn run(
    code: &Code,
    block: &[u8],
    buffers: &[Buffer],
    plan: Partition,
    is_halted: &(dyn Fn() -> bool + Sync),
) -> Option<Failure> {
    if is_halted() {
        return Some(Failure::Halted);
    }
    let (grid, next_claim, has_faulted) = (plan.grid, AtomicU64::new(0), AtomicBool::new(false));
    let launch = Launch { code, block, buffers, plan, is_halted, next_claim, has_faulted };
    let watcher = plan.checks.then(|| {
        let mut slices: Vec<_> = buffers.iter().map(|buffer| buffer.addresses()).collect();
        // A table's elements span other buffers, but nothing writes those that it leads to.
        for table in (0..slices.len()).map(ParamId::new) {
            code.module
                .signature
                .pointee(table)
                .into_iter()
                .for_each(|it| slices[it.index()] = 0..0);
        }
        Watcher::new(&code.module, &slices, code.synchronises)
    });
    let stop = if plan.cores > 1 { launch.run_on_cores() } else { launch.work(watcher).await };
    Some(match stop? {
        Stop::Halted => Failure::Halted,
        Stop::Fault(fault) => Failure::Fault(record(grid, &fault)),
        Stop::Finding(finding) => {
            let position = |thread: u64| grid.position(thread.into()).map(|at| at as usize);
            Failure::Finding(finding.report(&code.module, block, position))
        }
    })
}

impl Launch<'_> {
    fn run_on_cores(&self) -> Option<Stop> {
        let work = || {
            let (mut work, mut context) =
                (pin!(self.work(None)), Context::from_waker(Waker::noop()));
            loop {
                if let Poll::Ready(stop) = work.as_mut().poll(&mut context) {
                    break stop;
                }
            }
        };
        thread::scope(|scope| {
            // If the system refuses a thread, the others take its share.
            let start = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let others: Vec<_> = (1..self.plan.cores).filter_map(start).collect();
            let own = work();
            let join = |other: thread::ScopedJoinHandle<'_, _>| {
                other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            others.into_iter().filter_map(join).chain(own).min_by_key(|stop| match stop {
                Stop::Fault(fault) => fault.thread,
                Stop::Halted => u128::MAX,
                Stop::Finding(_) => unreachable!("nothing watches"),
            })
        })
    }

    async fn work(&self, watcher: Option<Watcher>) -> Option<Stop> {
        let Partition { grid, cohort, claim_size, .. } = self.plan;
        let mut machine = Machine::new(self.code, self.block, self.buffers, grid, cohort, watcher);
        let threads = grid.threads();
        while !self.has_faulted.load(Relaxed) {
            let start = u128::from(self.next_claim.fetch_add(1, Relaxed)) * claim_size;
            if start >= threads {
                break;
            }
            let end = threads.min(start + claim_size);
            for first in (start..end).step_by(cohort) {
                let count = cohort.min((end - first) as usize);
                if let Err(stop) =
                    machine.run(first, count, &self.has_faulted, self.is_halted).await
                {
                    self.has_faulted.store(true, Relaxed);
                    return Some(stop);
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
    let thread = grid.position(fault.thread);
    for (offset, words) in [(abi::RECORD_THREAD, &thread[..]), (abi::RECORD_VALUES, &fault.values)]
    {
        for (bytes, word) in record[offset as usize..].chunks_exact_mut(8).zip(words) {
            bytes.copy_from_slice(&word.to_le_bytes());
        }
    }
    record
}
