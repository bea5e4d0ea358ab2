//! Shares a launch's cohorts among the cores.
//!
//! The thread that advances a [`Run`] claims cohorts itself. If there are many, it also asks rayon's pool for helpers,
//! but never waits for one that has not started. So a launch ends even if the application keeps that pool busy.

use std::any::Any;
use std::num::NonZero;
use std::ops::Range;
use std::panic::{catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::thread;
use std::time::{Duration, Instant};

use kernel_ir::{Id, Param, ParamId, ParamKind, abi};

use super::checker::Checker;
use super::contest::{Contest, Engine};
use super::share::{Share, Turn};
use super::{Failure, Options, Program};
use crate::base::native::{Compiled, Halt};
use crate::base::{Record, Timeouts, Wire, lock};
use crate::driver::surface::image_extent;
use crate::machine::{Buffer, CHUNK, Fault, Grid, Isa, LANES, Stop};

/// The steps of one thread from which a small grid is worth cutting into narrower batches, for more cores.
const LONG_THREAD: u64 = 1 << 7;
/// The bytes of locals that a plain kernel's batch may have, unless a single lane needs more.
const FRAME_BUDGET: usize = 1 << 20;
/// The seconds of work that make it worth waking another thread.
const WAKING: f32 = 25e-6;
/// How long to spin for the helpers' last claims before sleeping.
const SPIN: Duration = Duration::from_micros(200);

/// Asking the system takes longer than a small launch does.
static CORES: LazyLock<u64> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get) as u64);

/// A launch in progress.
pub(crate) struct Run {
    launch: Arc<Launch>,
    /// There is none once no cohorts are left to claim.
    own: Option<Share>,
    checker: Option<Checker>,
    /// The helpers that it has asked for, or `None` if it is to ask for no more.
    recruits: Option<u64>,
}

/// What the cores share.
pub(super) struct Launch {
    pub program: Arc<Program>,
    /// The program's, if this launch may use it.
    pub native: Option<Compiled>,
    pub block: Vec<u8>,
    /// One for each parameter.
    pub buffers: Vec<Buffer>,
    pub grid: Grid,
    pub isa: Isa,
    cohorts: u64,
    /// It stops once more of these have run out than this many.
    timeouts: (Arc<Timeouts>, u64),
    /// Claims are made in order and run to their end or a fault, so that the launch's first fault is always found.
    unclaimed: AtomicU64,
    /// The first cohort that need not run.
    end: AtomicU64,
    state: Mutex<State>,
    /// Signalled when no helper is at work.
    is_quiet: Condvar,
}

#[derive(Default)]
struct State {
    /// Those that are at work.
    helpers: usize,
    /// The earliest so far, with its cohort.
    ending: Option<(u64, Ending)>,
}

/// Why a core stopped early.
pub(super) enum Ending {
    Stop(Stop),
    Halted,
    Panic(Box<dyn Any + Send>),
}

impl Program {
    /// Readies a run of the grid that an argument block describes. It stops soon after the count of `timeouts` leaves the
    /// one that is given.
    ///
    /// Of the threads that fault, it reports the first in grid order. In a group kernel, that is the
    /// first of the first group, among those that fault before the same barrier.
    ///
    /// # Safety
    ///
    /// Each slice in `block` must give the host address and length of initialised memory. From the run's first advance
    /// until it ends or is dropped, nothing else may write to any of them, or read one that the kernel can write.
    pub unsafe fn start(
        self: Arc<Self>,
        block: Vec<u8>,
        options: Options,
        timeouts: (Arc<Timeouts>, u64),
    ) -> Run {
        let signature = &self.module.signature;
        let buffers =
            Vec::from_iter(signature.params().iter().map(|param| buffer_of(param, &block)));
        let grid = self.grid(Wire::decode(&block[abi::GRID_SIZE as usize..]), options);
        let checker =
            options.checks.then(|| Checker::new(Arc::clone(&self), &buffers, grid.subgroup_size()));
        // What a table leads to spans other buffers, and native code knows that.
        let is_apart = |index: usize| {
            buffers[index].is_writable
                || signature.is_pointee(ParamId::new(index))
                || !buffers[index].is_written(&buffers)
        };
        let native = self
            .native
            .filter(|_| options.isa.runs_native_code() && (0..buffers.len()).all(is_apart));
        let launch = Launch {
            program: self,
            native,
            block,
            buffers,
            grid,
            isa: options.isa,
            cohorts: grid.cohorts(),
            timeouts,
            unclaimed: AtomicU64::new(0),
            end: AtomicU64::new(grid.cohorts()),
            state: Mutex::default(),
            is_quiet: Condvar::new(),
        };
        Run {
            launch: Arc::new(launch),
            own: Some(Share::default()),
            checker,
            recruits: (!options.checks).then_some(0),
        }
    }

    fn grid(&self, size: [u64; 3], options: Options) -> Grid {
        if let Some(group) = self.module.group {
            return Grid::of_groups(
                size,
                group.size,
                group.subgroup.unwrap_or(options.subgroup_size) as usize,
            );
        }
        let mut lanes = (FRAME_BUDGET / self.frame_size.max(1)).min(LANES) as u64;
        if self.cost >= LONG_THREAD && !options.checks {
            let each = size.into_iter().fold(1, u64::saturating_mul).div_ceil(*CORES).min(lanes);
            lanes = lanes.min(if each > CHUNK as u64 {
                each.next_multiple_of(CHUNK as u64)
            } else {
                each
            });
        }
        Grid::plain(size, lanes as usize)
    }
}

/// It is empty for a parameter that is not a slice.
fn buffer_of(param: &Param, block: &[u8]) -> Buffer {
    let word = |offset: u32| u64::decode(&block[offset as usize..]) as usize;
    let len = match param.kind {
        ParamKind::Value | ParamKind::Spec | ParamKind::Sampler => return Buffer::default(),
        ParamKind::Image | ParamKind::ImageMut => image_extent(block, param).iter().product(),
        _ => word(param.offset + abi::SLICE_LEN),
    };
    let size = len * param.layout.size() as usize;
    Buffer { address: word(param.offset), size, is_writable: param.kind.is_writable() }
}

impl Run {
    /// Whether it is better done by a thread that may block. Nothing can take a thread back from a loop of native code.
    pub fn wants_to_block(&self) -> bool {
        let launch = &self.launch;
        let time = |engine| launch.expected_pace(engine).map(|pace| pace * launch.cohorts as f32);
        let is_small = time(Engine::Native).is_some_and(|time| time < WAKING)
            && time(Engine::Machine).is_none_or(|time| time < 2.0 * WAKING);
        launch.may_block() && launch.leader() == Engine::Native && launch.cohorts > 0 && !is_small
    }

    /// Does some of the work, and tells how the launch ended if it has. Another thread may do the next part.
    /// Unless it `may_block`, it takes about a millisecond at most.
    ///
    /// # Panics
    ///
    /// If the machine finds an access out of bounds with no check before it.
    pub fn advance(&mut self, may_block: bool) -> Poll<Option<Failure>> {
        while let Some(own) = &mut self.own {
            let launch = &self.launch;
            if let Some(recruits) = self.recruits.filter(|_| launch.cohorts > 1) {
                // The first cohort of a kernel that is new may take any time.
                let guess = if launch.may_block() && may_block { WAKING } else { 0.0 };
                let pace =
                    Some(own.pace).filter(|&it| it > 0.0).or(launch.expected_pace(launch.leader()));
                self.recruits =
                    launch.recruit(recruits, pace.unwrap_or(guess).max(own.least_pace()));
            }
            match own.advance(launch, may_block, self.checker.as_mut().map(|it| it as _)) {
                Turn::BetweenClaims if launch.left() == 0 => self.own = None,
                Turn::InClaim | Turn::BetweenClaims => return Poll::Pending,
                Turn::Over => self.own = None,
            }
        }
        let Some(mut state) = self.launch.wait_for_helpers() else { return Poll::Pending };
        let Launch { grid, block, .. } = &*self.launch;
        Poll::Ready(state.ending.take().map(|(_, ending)| match ending {
            Ending::Halted => Failure::Halted,
            Ending::Panic(panic) => resume_unwind(panic),
            Ending::Stop(Stop::Fault(fault)) => Failure::Fault(record(grid, &fault)),
            Ending::Stop(Stop::Objection) => {
                let checker = self.checker.take().expect("only the checker objects");
                Failure::Finding(
                    checker.report(block, |thread| grid.position(thread).map(|at| at as usize)),
                )
            }
        }))
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.launch.end.store(0, Relaxed);
        while self.launch.wait_for_helpers().is_none() {}
    }
}

impl Launch {
    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// The cohorts that are yet to be claimed.
    pub fn left(&self) -> u64 {
        self.end.load(Relaxed).saturating_sub(self.unclaimed.load(Relaxed))
    }

    pub fn needs(&self, cohort: u64) -> bool {
        cohort < self.end.load(Relaxed)
    }

    pub fn has_failed(&self) -> bool {
        !self.needs(self.cohorts - 1)
    }

    /// What stops the threads from a cohort on.
    pub fn halt(&self, cohort: u64) -> Halt<'_> {
        Halt {
            timeouts: (self.timeouts.0.counter(), self.timeouts.1),
            cohorts: (&self.end, cohort),
        }
    }

    /// Whether it has native code in which a thread may take long.
    pub fn may_block(&self) -> bool {
        self.native.is_some_and(|native| native.may_block)
    }

    pub fn contest(&self) -> &Contest {
        &self.program.contests[self.grid.cohort().min(LANES).ilog2() as usize]
    }

    pub fn leader(&self) -> Engine {
        if self.native.is_some() { self.contest().leader() } else { Engine::Machine }
    }

    /// The seconds that a cohort would take, at the speed of the program's last claim.
    pub fn expected_pace(&self, engine: Engine) -> Option<f32> {
        self.contest().pace(engine).map(|pace| pace * self.grid.cohort() as f32)
    }

    pub fn note_pace(&self, engine: Engine, seconds: f32) {
        self.contest().note_pace(engine, seconds / self.grid.cohort() as f32);
    }

    /// Takes about so many cohorts, if any are left.
    pub fn claim(&self, wanted: u64) -> Option<Range<u64>> {
        // Claims shrink towards the end, so that the cores end together. A group that waits does so for the one before it.
        let most = if self.program.may_wait { 1 } else { self.left().div_ceil(2 * *CORES) };
        let count = wanted.min(most).max(1);
        let start = self.unclaimed.fetch_add(count, Relaxed);
        Some(start..self.end.load(Relaxed).min(start + count)).filter(|claim| !claim.is_empty())
    }

    /// Adds to the `recruits` so far, for what is left at this pace. Gives their number, unless the pool has no more.
    fn recruit(self: &Arc<Self>, recruits: u64, pace: f32) -> Option<u64> {
        let wanted = self.left().min((self.left() as f32 * pace / WAKING) as u64);
        if wanted <= recruits {
            return Some(recruits);
        }
        // rayon panics if the system refuses it threads.
        let others = catch_unwind(rayon_core::current_num_threads).ok()? as u64 - 1;
        for _ in recruits..wanted.min(others) {
            let launch = Arc::clone(self);
            rayon_core::spawn(move || launch.help());
        }
        (wanted < others).then_some(wanted)
    }

    /// Runs claims on a thread of the pool. Between them the launch does not wait for it, and it takes the pool's other work.
    fn help(&self) {
        let mut share = Share::default();
        loop {
            let mut state = self.state();
            if self.left() == 0 {
                return;
            }
            state.helpers += 1;
            drop(state);
            while share.advance(self, true, None) == Turn::InClaim {}
            let mut state = self.state();
            state.helpers -= 1;
            if state.helpers == 0 && self.left() == 0 {
                self.is_quiet.notify_all();
            }
            drop(state);
            rayon_core::yield_now();
        }
    }

    /// Waits a little, once nothing is left to claim. Gives the state if no helper is at work.
    fn wait_for_helpers(&self) -> Option<MutexGuard<'_, State>> {
        let mut start = None;
        while self.state().helpers > 0 && start.get_or_insert_with(Instant::now).elapsed() < SPIN {
            thread::yield_now();
        }
        let waited =
            self.is_quiet.wait_timeout_while(self.state(), 5 * SPIN, |state| state.helpers > 0);
        Some(waited.unwrap_or_else(PoisonError::into_inner).0).filter(|state| state.helpers == 0)
    }

    /// Notes why a cohort has ended early.
    pub fn finish(&self, cohort: u64, ending: Ending) -> Turn {
        // A fault says more than the halt that it may have caused.
        let (rank, end) =
            if let Ending::Halted = ending { (u64::MAX, 0) } else { (cohort, cohort) };
        self.end.fetch_min(end, Relaxed);
        let mut state = self.state();
        if state.ending.as_ref().is_none_or(|&(other, _)| rank < other) {
            state.ending = Some((rank, ending));
        }
        Turn::Over
    }
}

fn record(grid: &Grid, fault: &Fault) -> Record {
    let mut record = [0; _];
    record[abi::RECORD_SITE as usize..][..4].copy_from_slice(&(fault.tag.0 + 1).to_le_bytes());
    let thread = grid.position(fault.thread);
    for (offset, words) in [(abi::RECORD_THREAD, &thread[..]), (abi::RECORD_VALUES, &fault.values)]
    {
        for (bytes, word) in record[offset as usize..].chunks_exact_mut(8).zip(words) {
            bytes.copy_from_slice(&word.to_le_bytes());
        }
    }
    record
}
