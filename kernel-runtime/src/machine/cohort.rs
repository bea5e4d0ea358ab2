//! Runs one cohort after another. A group may be several batches, which take turns, each running until it reaches a barrier.

use std::ops::Range;
use std::sync::Arc;

use super::batch::{Batch, Fault, Pause, Watch};
use super::code::Code;
use super::grid::Grid;
use super::isa::Isa;
use super::lanewise::{Objection, Observer};
use super::mask::LANES;
use super::memory::{Buffer, Region, Sharing, Storage};

/// How far a core has got.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// It has run all the cohorts that it was given.
    Idle,
    /// It has taken the steps that it was allowed.
    Busy,
    /// Its threads are waiting on atomics.
    Waiting,
}

/// Why a cohort ended early.
pub enum Stop {
    /// Of the threads that fault before the same barrier, this is the first.
    Fault(Fault),
    /// The observer has objected.
    Objection,
}

/// One host thread's share of a launch.
pub struct Core {
    code: Arc<Code>,
    grid: Grid,
    batches: Vec<(Batch, Pause)>,
    /// The cohorts that are left, from the one that is running.
    cohorts: Range<u64>,
    has_started: bool,
    /// The steps until its caller has a turn.
    fuel: isize,
    /// Group memory and locals, which are reached through the batches' regions.
    _memory: Vec<Vec<u64>>,
}

impl Core {
    /// Readies a core for a launch with these arguments.
    ///
    /// # Safety
    ///
    /// Each register in the code is declared, with the class that its uses need, and only seeds and the setup set fixed ones.
    /// No access to a local is larger than its granule. Each buffer is initialised memory, and while the core advances,
    /// only this launch's cores write to any or read one that is writable.
    pub unsafe fn new(
        code: Arc<Code>,
        grid: Grid,
        arguments: &[u8],
        buffers: &[Buffer],
        isa: Isa,
    ) -> Core {
        let mut memory = Vec::new();
        let mut allocate = |size: usize| {
            // Whole cache lines, so that a vector's access never takes two.
            memory.push(vec![0u64; size.div_ceil(8) + 8]);
            let start = memory.last_mut().expect("it was just added").as_mut_ptr().cast::<u8>();
            start.wrapping_add(start.align_offset(64))
        };
        let shared = Vec::from_iter(code.areas.iter().map(|area| {
            let (start, size, sharing) = match area.storage {
                Storage::Buffer(index) => {
                    return Region { pointee: area.pointee, ..Region::of_buffer(buffers, index) };
                }
                Storage::Table(ref words, size) => {
                    (words.as_ptr().cast_mut().cast(), size.min(8 * words.len()), Sharing::Constant)
                }
                Storage::Group(size) => (allocate(size), size, Sharing::Group),
                Storage::Local { size, granule } => {
                    (std::ptr::null_mut(), size, Sharing::Local(granule))
                }
            };
            Region { start, size, sharing, lanes: 0, pointee: area.pointee }
        }));
        let batches = Vec::from_iter((0..grid.cohort()).step_by(LANES).map(|first| {
            let (mut regions, lanes) = (shared.clone(), LANES.min(grid.cohort() - first));
            for region in &mut regions {
                if let Sharing::Local(granule) = region.sharing {
                    (region.start, region.lanes) =
                        (allocate(region.size.next_multiple_of(granule as usize) * lanes), lanes);
                }
            }
            (Batch::new(&code, arguments, &grid, first, regions, isa), Pause::Done)
        }));
        Core { code, grid, batches, cohorts: 0..0, has_started: false, fuel: 0, _memory: memory }
    }

    /// Gives it cohorts to run, in place of any that are left.
    pub fn assign(&mut self, cohorts: Range<u64>) {
        (self.cohorts, self.has_started) = (cohorts, false);
    }

    /// The cohorts that it has not finished.
    pub fn cohorts(&self) -> Range<u64> {
        self.cohorts.clone()
    }

    /// A fault whose cohort has not yet ended.
    pub fn take_fault(&mut self) -> Option<Fault> {
        self.batches.iter_mut().find_map(|(batch, _)| batch.fault.take())
    }

    /// Goes on with its cohorts. It is [busy](Progress::Busy) once in so many `steps`.
    ///
    /// # Panics
    ///
    /// If the code accesses memory out of bounds.
    pub fn advance(
        &mut self,
        steps: usize,
        mut observer: Option<&mut dyn Observer>,
    ) -> Result<Progress, Stop> {
        if self.fuel <= 0 {
            self.fuel = steps as isize;
        }
        while !self.cohorts.is_empty() {
            if !std::mem::replace(&mut self.has_started, true) {
                let (first, threads) = self.grid.threads_of(self.cohorts.start);
                observer.iter_mut().for_each(|observer| observer.begin(first, threads));
                for (batch, pause) in &mut self.batches {
                    batch.start(&self.code, &self.grid, first, threads);
                    *pause = Pause::Ready;
                }
            }
            match self.run_cohort(&mut observer)? {
                Progress::Idle => self.assign(self.cohorts.start + 1..self.cohorts.end),
                progress => return Ok(progress),
            }
        }
        Ok(Progress::Idle)
    }

    fn run_cohort(&mut self, observer: &mut Watch) -> Result<Progress, Stop> {
        loop {
            for (batch, pause) in
                self.batches.iter_mut().filter(|(_, pause)| *pause == Pause::Ready)
            {
                let outcome = batch.run(&self.code, observer.as_deref_mut(), &mut self.fuel);
                if matches!(outcome, Ok(Pause::Ready)) {
                    return Ok(Progress::Busy);
                } else if let Some(fault) = batch.fault.take() {
                    return Err(Stop::Fault(fault));
                }
                *pause = outcome.map_err(|Objection| Stop::Objection)?;
            }
            if self.wake(|pause| pause == Pause::Spinning) {
                return Ok(Progress::Waiting);
            }
            let mut arrivals = self.batches.iter().filter_map(|(_, pause)| match pause {
                Pause::Barrier(arrival) => Some(arrival),
                _ => None,
            });
            let Some(first) = arrivals.next() else { return Ok(Progress::Idle) };
            if let Some(observer) = observer {
                let others =
                    arrivals.filter(|other| other.after == first.after).map(|other| other.lanes);
                let arrived = first.lanes + others.sum::<usize>();
                observer
                    .barrier(first.tag, first.member, arrived)
                    .map_err(|Objection| Stop::Objection)?;
            }
            self.wake(|_| true);
        }
    }

    /// Readies some of the batches, and says whether there were any.
    fn wake(&mut self, is_chosen: impl Fn(Pause) -> bool) -> bool {
        let chosen = self.batches.iter_mut().filter(|(_, pause)| is_chosen(*pause));
        chosen.map(|(_, pause)| *pause = Pause::Ready).count() > 0
    }
}
