//! Runs one *cohort* at a time, on one core: a whole group, or one batch of a plain kernel.
//!
//! A group may be several batches. They take turns, each running until it reaches a barrier.

use std::future::poll_fn;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::Poll;

use super::batch::{Batch, Fault, Pause};
use super::checker::{Finding, Watcher};
use super::code::Code;
use super::grid::Grid;
use super::mask::LANES;
use super::memory::{Buffer, Memory};

/// Why a cohort ended early.
pub enum Stop {
    Fault(Fault),
    Finding(Finding),
    Halted,
}

pub struct Machine<'a> {
    grid: Grid,
    memory: Memory<'a>,
    batches: Vec<Batch<'a>>,
    /// Where each batch stands. `None` if it can go on.
    pauses: Vec<Option<Pause>>,
}

impl<'a> Machine<'a> {
    /// A machine for cohorts of up to `threads`, of the launch with these arguments.
    pub fn new(
        code: &'a Code,
        block: &[u8],
        buffers: &'a [Buffer],
        grid: Grid,
        threads: usize,
        watcher: Option<Watcher>,
    ) -> Self {
        let batch = |first| Batch::new(code, block, grid, first, LANES.min(threads - first));
        let batches = (0..threads).step_by(LANES).map(batch).collect();
        Machine { grid, memory: Memory::new(code, buffers, watcher), batches, pauses: Vec::new() }
    }

    /// Runs consecutive threads. It stops waiting on atomics once `has_faulted`, since the thread
    /// that would end the wait may be gone.
    pub async fn run(
        &mut self,
        first_thread: u128,
        threads: usize,
        has_faulted: &AtomicBool,
        is_halted: &(dyn Fn() -> bool + Sync),
    ) -> Result<(), Stop> {
        if let Some(watcher) = &mut self.memory.watcher {
            watcher.begin(first_thread as u64, threads);
        }
        self.batches.iter_mut().for_each(|batch| batch.start(&self.grid, first_thread, threads));
        self.pauses.clear();
        self.pauses.resize(self.batches.len(), None);
        loop {
            for (batch, pause) in self.batches.iter_mut().zip(&mut self.pauses) {
                if matches!(pause, None | Some(Pause::Spinning)) {
                    let turn = poll_fn(|_| match batch.run(&mut self.memory) {
                        Poll::Pending if is_halted() => Poll::Ready(Err(batch.halt())),
                        outcome => outcome,
                    });
                    *pause = Some(turn.await?);
                }
            }
            if self.pauses.contains(&Some(Pause::Spinning)) {
                if has_faulted.load(Relaxed) {
                    return Ok(());
                }
                std::thread::yield_now();
            } else if self.pauses.iter().all(|&pause| pause == Some(Pause::Done)) {
                return Ok(());
            } else {
                self.pass_barrier(first_thread as u64, threads).map_err(Stop::Finding)?;
            }
        }
    }

    fn pass_barrier(&mut self, first_thread: u64, threads: usize) -> Result<(), Finding> {
        if let Some(watcher) = &mut self.memory.watcher {
            let mut arrivals = self.pauses.iter().filter_map(|pause| match pause {
                Some(Pause::Barrier(arrival)) => Some(arrival),
                _ => None,
            });
            let first = arrivals.next().expect("a batch is at a barrier");
            let others = arrivals.filter(|other| other.after == first.after);
            let arrived = first.lanes + others.map(|other| other.lanes).sum::<usize>();
            if arrived < threads {
                let thread = first_thread + first.member as u64;
                return Err(Finding::MissedBarrier { source: first.source, thread, arrived });
            }
            watcher.barrier();
        }
        self.pauses.fill(None);
        Ok(())
    }
}
