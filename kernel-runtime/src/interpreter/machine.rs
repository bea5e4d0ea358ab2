//! Runs one batch at a time, on one core.

use kernel_ir::SiteId;

use super::code::{Block, BlockId, Code, End, Setup, Step, Target};
use super::launch::Grid;
use super::mask::{CHUNK, Mask};
use super::memory::{self, Buffer, Memory};
use super::registers::{Register, Registers};

/// A thread's panic.
pub struct Fault {
    /// The thread's number in grid order.
    pub thread: u128,
    pub site: SiteId,
    pub values: Vec<u64>,
}

pub struct Machine<'a> {
    code: &'a Code,
    registers: Registers,
    memory: Memory<'a>,
    /// The blocks at which lanes wait, with the first block last.
    waiting: Vec<(BlockId, Mask)>,
    /// The number of the thread in lane 0.
    first_thread: u128,
    fault: Option<Fault>,
}

impl<'a> Machine<'a> {
    /// A machine for batches of up to `lanes` threads of the launch with these arguments.
    pub fn new(code: &'a Code, block: &[u8], buffers: &'a [Buffer], lanes: usize) -> Self {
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
        let memory = Memory::new(buffers, &code.tables, code.frame_size, lanes);
        Machine { code, registers, memory, waiting: Vec::new(), first_thread: 0, fault: None }
    }

    /// Runs `lanes` consecutive threads, and returns the fault of the first that has one.
    pub fn run(&mut self, grid: Grid, first_thread: u128, lanes: usize) -> Option<Fault> {
        let code = self.code;
        self.first_thread = first_thread;
        for &(axis, register) in &code.positions {
            grid.fill(axis, first_thread, &mut self.registers.lanes_mut(register)[..lanes]);
        }
        self.wait(code.entry, Mask::below(lanes));
        while let Some((block, mask)) = self.waiting.pop() {
            self.block(&code.blocks[block], mask);
        }
        self.fault.take()
    }

    fn wait(&mut self, target: Target, mask: Mask) {
        if mask.is_empty() {
            return;
        }
        let block = self.code.targets[target].expect("each target is given a block");
        match self.waiting.iter().rposition(|&(other, _)| other >= block) {
            Some(index) if self.waiting[index].0 == block => self.waiting[index].1.add(&mask),
            later => self.waiting.insert(later.map_or(0, |index| index + 1), (block, mask)),
        }
    }

    fn block(&mut self, block: &Block, mut mask: Mask) {
        for step in &block.steps {
            match step {
                Step::Compute(compute) => compute.run(&mut self.registers, &mask),
                Step::Load(access) => self.memory.load(access, &mut self.registers, &mask),
                Step::Store(access) => self.memory.store(access, &self.registers, &mask),
                Step::Copy { from, to } => self.registers.copy(*from, *to, &mask),
                Step::Check { condition, site, values } => {
                    if let Some(lane) = self.split(*condition, &mut mask).first() {
                        self.fault(lane, *site, values);
                        mask.truncate(lane);
                    }
                }
            }
        }
        match block.end {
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
            End::Return => {}
            End::Unreachable => assert!(mask.is_empty(), "internal error: unreachable code ran"),
        }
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
        let read = |&value| self.registers.read(value, lane / CHUNK)[lane % CHUNK];
        let values = values.iter().map(read).collect();
        self.fault = Some(Fault { thread: self.first_thread + lane as u128, site, values });
        self.waiting.iter_mut().for_each(|(_, mask)| mask.truncate(lane));
    }
}
