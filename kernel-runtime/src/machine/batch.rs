//! Runs up to [`LANES`] threads in lockstep.
//!
//! Lanes that loop on an atomic may be waiting for lanes at a later block, which would never get
//! their turn. So such a loop *parks* its lanes now and then, until the others have run.

use std::sync::atomic::{Ordering::SeqCst, fence};

use super::atomic::{self, Update};
use super::code::{BlockId, Check, Code, Edge, End, Foreign, Gather, Seed, Step, Tag};
use super::grid::Grid;
use super::isa::Isa;
use super::lanewise::{Lanewise, Objection, Observer};
use super::load::load;
use super::mask::{LANES, Mask};
use super::memory::{Access, Place, Region};
use super::registers::{Class, Form, Register, Registers};
use super::running::Running;
use super::store::store;
use super::subgroup;

/// The iterations that a loop of atomics makes before it parks.
const PATIENCE: u32 = 1 << 14;
/// How many iterations it counts for if one changes no atomic, and so is likely to be a wait.
const IDLE_ITERATION: u32 = PATIENCE / 4;

/// A thread's panic.
pub struct Fault {
    /// The thread's number.
    pub thread: u64,
    /// That of the check.
    pub tag: Tag,
    /// Those of the check.
    pub values: Vec<u64>,
}

/// Why a batch has stopped running.
#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    /// It has not, or has only run out of fuel.
    Ready,
    Done,
    Barrier(Arrival),
    /// Each of its lanes is in a loop of atomics, or waits for one that is.
    Spinning,
}

/// Lanes at a barrier.
#[derive(Clone, Copy, PartialEq)]
pub struct Arrival {
    pub after: BlockId,
    pub tag: Tag,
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

/// The observer, if there is one.
pub type Watch<'a, 'o> = Option<&'a mut (dyn Observer + 'o)>;

/// What follows a block.
enum Next {
    /// The running lanes go on.
    Block(BlockId),
    /// They have ended or are waiting.
    Waiting,
    Barrier(Arrival),
}

pub struct Batch {
    subgroup_size: usize,
    /// Lane 0's index in the cohort.
    first_member: usize,
    /// Lane 0's number in the launch.
    first_thread: u64,
    registers: Registers,
    /// One for each area.
    regions: Vec<Region>,
    /// Where the running lanes go on, if they do.
    next: Option<BlockId>,
    /// The blocks at which lanes wait, with the first block last.
    waiting: Vec<(BlockId, Mask)>,
    parked: Vec<Parked>,
    /// Parked lanes that wait again. They get their values back only as their block starts, since
    /// lanes that are behind them may yet define the same values.
    resuming: Vec<Parked>,
    /// Lanes at a barrier, which let the waiting ones run first.
    early: Vec<(Arrival, Mask)>,
    /// Counts up to [`PATIENCE`].
    iterations: u32,
    /// Whether an atomic has changed since the last iteration ended.
    has_progressed: bool,
    /// The first so far. The lanes before the faulting one go on until they need it, in case they fault too.
    pub fault: Option<Fault>,
}

impl Batch {
    /// The batch of a grid's cohorts that starts at a member.
    pub fn new(
        code: &Code,
        arguments: &[u8],
        grid: &Grid,
        first_member: usize,
        regions: Vec<Region>,
        isa: Isa,
    ) -> Batch {
        let mut registers =
            Registers::new(&code.registers, LANES.min(grid.cohort() - first_member), isa);
        for (register, seed) in &code.seeds {
            let bits = match seed {
                Seed::Constant(bits) => *bits,
                Seed::Argument(at) => {
                    arguments[at.clone()].iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
                }
                Seed::SubgroupSize => grid.subgroup_size() as u64,
            };
            let is_flag = registers.cell(*register).class == Class::Flag;
            registers.set_uniform(*register, if is_flag { bits.min(1) } else { bits });
        }
        for step in &code.setup {
            match step {
                Step::Compute(compute) => (compute.routine.0)(compute, &mut registers),
                Step::Foreign(foreign) => call(foreign, &mut registers),
                _ => unreachable!("only computations set fixed registers"),
            }
        }
        Batch {
            subgroup_size: grid.subgroup_size(),
            first_member,
            first_thread: 0,
            registers,
            regions,
            next: None,
            waiting: Vec::new(),
            parked: Vec::new(),
            resuming: Vec::new(),
            early: Vec::new(),
            iterations: 0,
            has_progressed: false,
            fault: None,
        }
    }

    /// Takes its share of the cohort of `threads` that starts at `first_thread`.
    pub fn start(&mut self, code: &Code, grid: &Grid, first_thread: u64, threads: usize) {
        self.registers.running = Running::all(LANES.min(threads - self.first_member));
        self.first_thread = first_thread + self.first_member as u64;
        grid.place(&code.positions, &mut self.registers, first_thread, self.first_member as u64);
        self.waiting.clear();
        self.parked.clear();
        self.resuming.clear();
        self.next = Some(code.entry);
    }

    /// Runs as far as it can alone, or until it has taken as many steps as there is `fuel`.
    pub fn run(
        &mut self,
        code: &Code,
        mut observer: Watch,
        fuel: &mut isize,
    ) -> Result<Pause, Objection> {
        let mut next = self.next.take().map_or(Next::Waiting, Next::Block);
        let mut pause = loop {
            let id = match next {
                Next::Block(id) => id,
                Next::Barrier(arrival) => break Pause::Barrier(arrival),
                Next::Waiting => match self.waiting.pop() {
                    Some((id, mask)) if self.registers.running.set(mask) => id,
                    Some(_) => continue,
                    None => break self.unpark(),
                },
            };
            if *fuel <= 0 {
                self.next = Some(id);
                return Ok(Pause::Ready);
            }
            let block = &code.blocks[id.0 as usize];
            *fuel -= block.steps.len() as isize + 1;
            if !self.resuming.is_empty() {
                self.resume(id);
            }
            let has_lanes = block.gathers.is_none_or(|scope| self.gather(id, scope))
                && self.steps(&block.steps, &mut observer)?;
            next = if has_lanes { self.end(&block.end) } else { Next::Waiting };
        };
        while let Some((arrival, mask)) = self.early.pop() {
            self.wait(arrival.after, mask);
            pause = Pause::Barrier(arrival);
        }
        Ok(pause)
    }

    /// Gives whether any lanes are left.
    #[inline(always)]
    fn steps(&mut self, steps: &[Step], observer: &mut Watch) -> Result<bool, Objection> {
        for step in steps {
            match step {
                Step::Compute(compute) => (compute.routine.0)(compute, &mut self.registers),
                &Step::Load(ref access, to) => match direct(&self.regions, access, observer) {
                    Some(region) => load(access, region, &mut self.registers, to),
                    None => {
                        _ = self.lanewise(observer).run(
                            access,
                            &Update::Load,
                            [access.index; 2],
                            Some(to),
                        )?
                    }
                },
                &Step::Store(ref access, from) => match direct(&self.regions, access, observer) {
                    Some(region) => store(access, region, &mut self.registers, from),
                    None => {
                        _ = self.lanewise(observer).run(access, &Update::Store, [from; 2], None)?
                    }
                },
                Step::Check(flag, check) => {
                    if self.registers.agreement(*flag) != Some(true) && !self.record(*flag, check) {
                        return Ok(false);
                    }
                }
                _ => self.rare_step(step, observer)?,
            }
        }
        Ok(true)
    }

    #[inline(never)]
    fn rare_step(&mut self, step: &Step, observer: &mut Watch) -> Result<(), Objection> {
        let (registers, size) = (&mut self.registers, self.subgroup_size);
        match *step {
            Step::Foreign(ref foreign) => call(foreign, registers),
            Step::Atomic(ref it) => {
                self.has_progressed |= match direct(&self.regions, &it.access, observer) {
                    Some(region) => atomic::run(it, region, registers),
                    None => {
                        self.lanewise(observer).run(&it.access, &it.update, it.operands, it.to)?
                    }
                }
            }
            Step::Fence => fence(SeqCst),
            Step::Mark(tag, value) => {
                if let Some(observer) = observer {
                    let member = |lane| (self.first_member + lane, registers.lane(value, lane));
                    observer
                        .mark(tag, &Vec::from_iter(registers.running.mask.lanes().map(member)))?;
                }
            }
            Step::Shuffle { value, lane, to } => {
                subgroup::shuffle(registers, [value, lane], to, size)
            }
            Step::Ballot { flag, to } => subgroup::ballot(registers, flag, to, size),
            Step::Match { value, to } => subgroup::match_any(registers, value, to, size),
            Step::Compute(_) | Step::Load(..) | Step::Store(..) | Step::Check(..) => {
                unreachable!("these are common")
            }
        }
        Ok(())
    }

    fn lanewise<'a, 'o>(&'a mut self, observer: &'a mut Watch<'_, 'o>) -> Lanewise<'a, 'o> {
        let Batch { regions, registers, first_member, .. } = self;
        Lanewise {
            regions,
            registers,
            observer: observer.as_deref_mut(),
            first_member: *first_member,
        }
    }

    #[inline(always)]
    fn end(&mut self, end: &End) -> Next {
        match *end {
            End::Jump(ref edge) => {
                self.carry(edge);
                self.go(edge.to)
            }
            End::Branch { flag, then, otherwise } => match self.registers.agreement(flag) {
                Some(truth) => self.go(if truth { then } else { otherwise }),
                None => {
                    let truths = self.registers.flag(flag);
                    self.wait(otherwise, self.registers.running.mask & !truths);
                    self.wait(then, self.registers.running.mask & truths);
                    Next::Waiting
                }
            },
            End::Continue { ref latch, ref head } => {
                let edge = if self.is_first(latch.to) { head } else { latch };
                self.carry(edge);
                self.go(edge.to)
            }
            End::Spin(ref edge) => {
                self.carry(edge);
                self.iterations +=
                    if std::mem::take(&mut self.has_progressed) { 1 } else { IDLE_ITERATION };
                if self.iterations < PATIENCE {
                    return self.go(edge.to);
                }
                self.iterations = 0;
                self.park(edge.to, self.registers.running.mask, false);
                Next::Waiting
            }
            End::Call { ref callee, after } => {
                self.wait(after, self.registers.running.mask);
                self.carry(callee);
                Next::Block(callee.to)
            }
            End::Barrier { after, tag } => {
                let mask = self.registers.running.mask;
                let member = self.first_member + self.registers.running.first as usize;
                let arrival = Arrival { after, tag, lanes: mask.len(), member };
                if self.waiting.is_empty() && self.early.is_empty() {
                    self.next = Some(after);
                    return Next::Barrier(arrival);
                }
                // The absent lanes may be on their way to a panic that stands later in the code.
                self.early.push((arrival, mask));
                Next::Waiting
            }
            End::Return => Next::Waiting,
            End::Unreachable => panic!("internal error: unreachable code ran"),
        }
    }

    /// Whether a block stands before all those at which lanes wait.
    #[inline(always)]
    fn is_first(&self, block: BlockId) -> bool {
        self.waiting.last().is_none_or(|&(other, _)| block < other)
    }

    #[inline(always)]
    fn go(&mut self, block: BlockId) -> Next {
        if self.is_first(block) {
            return Next::Block(block);
        }
        self.wait(block, self.registers.running.mask);
        Next::Waiting
    }

    /// Makes an edge's moves.
    #[inline(always)]
    fn carry(&mut self, edge: &Edge) {
        let mut ahead = self.waiting.iter().rev().take_while(|&&(other, _)| other <= edge.to);
        if ahead.any(|&(other, _)| other == edge.to) {
            edge.moves.iter().for_each(|it| self.registers.merge(it.to, it.from));
        } else {
            edge.moves.iter().for_each(|it| self.registers.assign(it.to, it.from, it.is_last));
        }
    }

    #[inline]
    fn wait(&mut self, block: BlockId, mask: Mask) {
        match self.waiting.iter().rposition(|&(other, _)| other >= block) {
            Some(index) if self.waiting[index].0 == block => {
                self.waiting[index].1 = self.waiting[index].1 | mask
            }
            later => self.waiting.insert(later.map_or(0, |index| index + 1), (block, mask)),
        }
    }

    #[cold]
    fn park(&mut self, block: BlockId, mask: Mask, others_run: bool) {
        let is_alone = !others_run && self.waiting.is_empty() && self.parked.is_empty();
        self.parked.push(Parked {
            block,
            mask,
            registers: (!is_alone).then(|| self.registers.save()),
        });
    }

    /// Lets the parked lanes wait again, now that no others do.
    fn unpark(&mut self) -> Pause {
        let pause = if self.parked.is_empty() { Pause::Done } else { Pause::Spinning };
        while let Some(parked) = self.parked.pop() {
            self.wait(parked.block, parked.mask);
            self.resuming.push(parked);
        }
        pause
    }

    #[cold]
    fn resume(&mut self, block: BlockId) {
        for parked in self.resuming.extract_if(.., |parked| parked.block == block) {
            parked
                .registers
                .into_iter()
                .for_each(|saved| self.registers.restore(saved, parked.mask));
        }
    }

    /// Keeps running the lanes whose whole scope is there for a collective, and says whether there are any.
    fn gather(&mut self, block: BlockId, scope: Gather) -> bool {
        if self.fault.is_none() && self.parked.is_empty() {
            return true;
        }
        let size = if scope == Gather::Group { LANES } else { self.subgroup_size };
        let mut mask = self.registers.running.mask;
        if let Some(fault) = &self.fault {
            mask = mask & Mask::below((fault.thread - self.first_thread) as usize / size * size);
        }
        let absent = self
            .parked
            .iter()
            .fold(Mask::NONE, |absent, parked| absent | parked.mask)
            .widened(size);
        if !(mask & absent).is_empty() {
            self.park(block, mask & absent, !(mask & !absent).is_empty());
        }
        self.registers.running.set(mask & !absent)
    }

    /// Records the first failing lane's fault, and stops the lanes from it on. So a later fault is in an earlier thread,
    /// and takes this one's place. Gives whether any running lanes are left.
    #[cold]
    fn record(&mut self, flag: Register, check: &Check) -> bool {
        let failing = self.registers.running.mask & !self.registers.flag(flag);
        let lane = failing.lanes().next().expect("a lane has failed");
        let values = check.values.iter().map(|&value| self.registers.lane(value, lane)).collect();
        self.fault =
            Some(Fault { thread: self.first_thread + lane as u64, tag: check.tag, values });
        self.waiting.iter_mut().for_each(|(_, mask)| *mask = *mask & Mask::below(lane));
        self.registers.running.set(self.registers.running.mask & Mask::below(lane))
    }
}

/// The region of an access that can be made for all lanes at once.
#[inline(always)]
fn direct<'a>(regions: &'a [Region], access: &Access, observer: &Watch) -> Option<&'a Region> {
    let Place::Area(area) = access.place else { return None };
    let region = &regions[area as usize];
    let needs_care =
        access.is_pointer && region.pointee.is_some() || observer.is_some() && region.is_observed();
    (!needs_care).then_some(region)
}

fn call(&Foreign { ref function, to, operands }: &Foreign, registers: &mut Registers) {
    let lane = |registers: &Registers, lane| {
        function(operands.map(|operand| registers.lane(operand, lane)))
    };
    match operands.iter().all(|&operand| registers.cell(operand).form == Form::Uniform) {
        true => registers.set_uniform(to, lane(registers, 0)),
        false => registers.set_each(to, lane),
    }
}
