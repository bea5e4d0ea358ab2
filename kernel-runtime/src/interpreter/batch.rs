//! Runs up to [`LANES`] threads in lockstep.
//!
//! Lanes that loop on an atomic may be waiting for lanes at a later block, which would never get
//! their turn. So such a loop *parks* its lanes now and then, until the others have run.

use std::sync::atomic::{self, Ordering::SeqCst};
use std::task::Poll;

use kernel_ir::{Scope, SiteId, SourceId};

use super::checker::Finding;
use super::code::{Block, BlockId, Code, End, Setup, Step, Target};
use super::grid::Grid;
use super::lanewise::Lanes;
use super::machine::Stop;
use super::mask::{CHUNK, LANES, Mask};
use super::memory::{self, Frames, Memory};
use super::registers::{Register, Registers};
use super::subgroup;

/// The iterations that a loop of atomics makes before it parks.
const PATIENCE: u32 = 1 << 14;
/// How many iterations it counts for if one changes no atomic, and so is likely to be a wait.
const IDLE_ITERATION: u32 = PATIENCE / 4;

/// The steps after which a batch lets its caller look at the time.
const SLICE: usize = 1 << 10;

/// A thread's panic.
pub struct Fault {
    /// The thread's number.
    pub thread: u128,
    pub site: SiteId,
    pub values: Vec<u64>,
}

/// Why a batch has stopped running.
#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    Done,
    Barrier(Arrival),
    /// Each of its lanes is in a loop of atomics, or waits for one that is.
    Spinning,
}

/// Lanes at a barrier.
#[derive(Clone, Copy, PartialEq)]
pub struct Arrival {
    pub after: Target,
    pub source: SourceId,
    pub lanes: usize,
    /// The first one's index in the cohort.
    pub member: usize,
}

/// Lanes that let later blocks run first.
struct Parked {
    block: BlockId,
    mask: Mask,
    /// Their values, if any block runs in the meantime: it may overwrite them.
    registers: Option<Registers>,
}

pub struct Batch<'a> {
    code: &'a Code,
    subgroup_size: usize,
    /// Lane 0's index in the cohort.
    first_member: usize,
    /// Lane 0's number in the launch.
    first_thread: u128,
    registers: Registers,
    frames: Frames,
    /// The blocks at which lanes wait, with the first block last.
    waiting: Vec<(BlockId, Mask)>,
    parked: Vec<Parked>,
    /// Parked lanes that wait again. They get their values back only as their block starts, since
    /// lanes that are behind them may yet define the same values.
    resuming: Vec<Parked>,
    /// Lanes at the end of a block with a barrier, which let the waiting ones run first.
    early: Vec<(BlockId, Mask)>,
    /// Counts up to [`SLICE`], from one cohort to the next.
    steps: usize,
    /// Counts up to [`PATIENCE`].
    iterations: u32,
    /// Whether an atomic has changed since the last iteration ended.
    has_progressed: bool,
    fault: Option<Fault>,
}

impl<'a> Batch<'a> {
    /// A batch of up to `lanes` threads, of the launch with these arguments.
    pub fn new(
        code: &'a Code,
        block: &[u8],
        grid: Grid,
        first_member: usize,
        lanes: usize,
    ) -> Self {
        let mut registers = Registers::new(&code.files);
        let one_chunk = Mask::below(CHUNK);
        for setup in &code.setup {
            match *setup {
                Setup::Constant { to, bits } => registers.write(to, 0, &[bits; CHUNK]),
                Setup::Argument { to, ty, offset } => {
                    registers.write(to, 0, &[memory::argument(block, offset, ty); CHUNK])
                }
                Setup::Compute(ref compute) => compute.run(&mut registers, &one_chunk),
            }
        }
        Batch {
            code,
            subgroup_size: grid.subgroup_size,
            first_member,
            first_thread: 0,
            registers,
            frames: Frames::new(code.frame_size, lanes),
            waiting: Vec::new(),
            parked: Vec::new(),
            resuming: Vec::new(),
            early: Vec::new(),
            steps: 0,
            iterations: 0,
            has_progressed: false,
            fault: None,
        }
    }

    /// Takes its share of the cohort of `threads` that starts at `first_thread`.
    pub fn start(&mut self, grid: &Grid, first_thread: u128, threads: usize) {
        let lanes = LANES.min(threads - self.first_member);
        self.first_thread = first_thread + self.first_member as u128;
        for &(query, axis, register) in &self.code.positions {
            self.registers.set_lanes(register, lanes, |answers| {
                grid.answer(query, axis, self.first_thread, answers)
            });
        }
        self.waiting.clear();
        self.resuming.clear();
        self.wait(self.code.entry, Mask::below(lanes));
    }

    /// Runs as far as it can alone. After a fault, the lanes before the faulting one go on until
    /// they need it, so that the first lane's fault is the one returned.
    ///
    /// It is pending after a slice of that work, and the next call goes on from there.
    pub fn run(&mut self, memory: &mut Memory) -> Poll<Result<Pause, Stop>> {
        let mut pause = std::task::ready!(self.run_blocks(memory));
        while let Some((id, mask)) = self.early.pop() {
            let arrival = self.end(&self.code.blocks[id].end, mask);
            pause = pause.map(|other| arrival.map_or(other, Pause::Barrier));
        }
        Poll::Ready(match self.fault.take() {
            Some(fault) => Err(Stop::Fault(fault)),
            None => pause.map_err(Stop::Finding),
        })
    }

    /// Why a batch that is pending ends, if it is not to go on.
    pub fn halt(&mut self) -> Stop {
        self.fault.take().map_or(Stop::Halted, Stop::Fault)
    }

    fn run_blocks(&mut self, memory: &mut Memory) -> Poll<Result<Pause, Finding>> {
        let code = self.code;
        loop {
            if self.steps >= SLICE {
                self.steps = 0;
                return Poll::Pending;
            }
            let Some((id, mut mask)) = self.waiting.pop() else { break };
            let block = &code.blocks[id];
            self.steps += block.steps.len() + 1;
            if !self.resuming.is_empty() {
                self.resume(id);
            }
            if let Some(scope) = block.gathers {
                self.gather(id, scope, &mut mask);
            }
            self.steps(block, &mut mask, memory)?;
            if matches!(block.end, End::Barrier { .. })
                && !mask.is_empty()
                && !self.waiting.is_empty()
            {
                // The absent lanes may be on their way to a panic that stands later in the code.
                self.early.push((id, mask));
            } else if let Some(arrival) = self.end(&block.end, mask) {
                return Poll::Ready(Ok(Pause::Barrier(arrival)));
            }
        }
        if self.parked.is_empty() {
            return Poll::Ready(Ok(Pause::Done));
        }
        while let Some(parked) = self.parked.pop() {
            self.wait_at(parked.block, parked.mask);
            self.resuming.push(parked);
        }
        Poll::Ready(Ok(Pause::Spinning))
    }

    fn block_of(&self, target: Target) -> BlockId {
        self.code.targets[target].expect("each target is given a block")
    }

    fn wait(&mut self, target: Target, mask: Mask) {
        if !mask.is_empty() {
            self.wait_at(self.block_of(target), mask);
        }
    }

    #[inline]
    fn wait_at(&mut self, block: BlockId, mask: Mask) {
        match self.waiting.iter().rposition(|&(other, _)| other >= block) {
            Some(index) if self.waiting[index].0 == block => self.waiting[index].1.add(&mask),
            later => self.waiting.insert(later.map_or(0, |index| index + 1), (block, mask)),
        }
    }

    fn park(&mut self, block: BlockId, mask: Mask, others_run: bool) {
        if !mask.is_empty() {
            let is_alone = !others_run && self.waiting.is_empty() && self.parked.is_empty();
            let registers = (!is_alone).then(|| self.registers.clone());
            self.parked.push(Parked { block, mask, registers });
        }
    }

    fn resume(&mut self, block: BlockId) {
        for parked in self.resuming.extract_if(.., |parked| parked.block == block) {
            if let Some(saved) = parked.registers {
                self.registers.restore(&saved, &self.code.files, &parked.mask);
            }
        }
    }

    /// Leaves in `mask` the lanes whose whole scope is there for a collective.
    fn gather(&mut self, block: BlockId, scope: Scope, mask: &mut Mask) {
        let size = if scope == Scope::Group { LANES } else { self.subgroup_size };
        if let Some(fault) = &self.fault {
            mask.truncate((fault.thread - self.first_thread) as usize / size * size);
        }
        if !self.parked.is_empty() {
            let mut absent = Mask::default();
            self.parked.iter().for_each(|parked| absent.add(&parked.mask));
            let held = mask.remove(&absent.widened(size));
            self.park(block, held, !mask.is_empty());
        }
    }

    fn steps(
        &mut self,
        block: &Block,
        mask: &mut Mask,
        memory: &mut Memory,
    ) -> Result<(), Finding> {
        for step in &block.steps {
            match step {
                Step::Compute(compute) => compute.run(&mut self.registers, mask),
                Step::Load(access) if memory.is_direct(access) => {
                    memory.load(access, &self.frames, &mut self.registers, mask)
                }
                Step::Store(access) if memory.is_direct(access) => {
                    memory.store(access, &mut self.frames, &self.registers, mask)
                }
                Step::Load(access) => self.lanes(memory).load(access, mask)?,
                Step::Store(access) => self.lanes(memory).store(access, mask)?,
                Step::Atomic(atomic) => {
                    self.has_progressed |= self.lanes(memory).atomic(atomic, mask)?
                }
                Step::Fence(ordering) => {
                    atomic::fence(SeqCst);
                    if let Some(watcher) = &mut memory.watcher {
                        mask.lanes()
                            .for_each(|lane| watcher.fence(self.first_member + lane, *ordering));
                    }
                }
                &Step::Tell(step, operand) => {
                    if let Some(watcher) = &mut memory.watcher {
                        for lane in mask.lanes() {
                            let operand = self.registers.lane(operand, lane) as usize;
                            watcher.copy_step(self.first_member + lane, step, operand)?;
                        }
                    }
                }
                &Step::Shuffle { value, lane, to } => subgroup::shuffle(
                    &mut self.registers,
                    [value, lane],
                    to,
                    self.subgroup_size,
                    mask,
                ),
                &Step::Ballot { condition, to } => {
                    subgroup::ballot(&mut self.registers, condition, to, self.subgroup_size, mask)
                }
                &Step::Match { value, to } => {
                    subgroup::match_any(&mut self.registers, value, to, self.subgroup_size, mask)
                }
                Step::SubgroupBarrier => {
                    if let Some(watcher) = &mut memory.watcher {
                        let members = mask.lanes().map(|lane| self.first_member + lane);
                        watcher.subgroup_barrier(&Vec::from_iter(members), self.subgroup_size);
                    }
                }
                Step::Copy { from, to } => self.registers.copy(*from, *to, mask),
                Step::Check { condition, site, values } => {
                    if let Some(lane) = self.split(*condition, mask).first() {
                        self.fault(lane, *site, values);
                        mask.truncate(lane);
                    }
                }
            }
        }
        Ok(())
    }

    fn lanes<'b, 'm>(&'b mut self, memory: &'b mut Memory<'m>) -> Lanes<'b, 'm> {
        Lanes {
            memory,
            frames: &mut self.frames,
            registers: &mut self.registers,
            first_member: self.first_member,
        }
    }

    fn end(&mut self, end: &End, mut mask: Mask) -> Option<Arrival> {
        match *end {
            End::Jump(target) => self.wait(target, mask),
            End::Branch { condition, then, otherwise } => {
                let others = self.split(condition, &mut mask);
                self.wait(otherwise, others);
                self.wait(then, mask);
            }
            End::Call { callee, after } => {
                self.wait(after, mask);
                self.wait(callee, mask);
            }
            End::Spin(head) => {
                self.iterations +=
                    if std::mem::take(&mut self.has_progressed) { 1 } else { IDLE_ITERATION };
                if self.iterations < PATIENCE {
                    self.wait(head, mask);
                } else {
                    self.iterations = 0;
                    self.park(self.block_of(head), mask, false);
                }
            }
            End::Barrier { after, source } => {
                let member = self.first_member + mask.first()?;
                self.wait(after, mask);
                return Some(Arrival { after, source, lanes: mask.len(), member });
            }
            End::Return => {}
            End::Unreachable => assert!(mask.is_empty(), "internal error: unreachable code ran"),
        }
        None
    }

    /// Keeps the lanes in which `condition` is true, and returns the others.
    fn split(&self, condition: Register, mask: &mut Mask) -> Mask {
        if condition.is_uniform() {
            let is_true = self.registers.chunk::<u32>(condition, 0)[0] != 0;
            return if is_true { Mask::default() } else { std::mem::take(mask) };
        }
        mask.retain(|chunk| self.registers.truths(condition, chunk))
    }

    /// Records a fault, and stops the waiting lanes after `lane`. So a later fault is in an earlier
    /// thread, and takes this one's place.
    #[cold]
    fn fault(&mut self, lane: usize, site: SiteId, values: &[Register]) {
        let values = values.iter().map(|&value| self.registers.lane(value, lane)).collect();
        self.fault = Some(Fault { thread: self.first_thread + lane as u128, site, values });
        self.waiting.iter_mut().for_each(|(_, mask)| mask.truncate(lane));
    }
}
