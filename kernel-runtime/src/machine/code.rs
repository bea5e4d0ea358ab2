//! The form of a kernel that the machine runs.
//!
//! Blocks stand in the order of structured text, callees first, and the machine always runs the first block at which
//! lanes wait. So lanes that part at a branch meet again after it, no lane starts a loop's next iteration while another
//! is in this one, and a callee ends before its caller goes on.

use super::atomic::Atomic;
use super::compute::Compute;
use super::grid::Position;
use super::memory::{Access, Area, Place};
use super::registers::{Declaration, Register};

/// An index into [`Code::blocks`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlockId(pub u32);

/// Names something to the code's author. The machine only hands it back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag(pub u32);

/// A kernel.
#[derive(Default)]
pub struct Code {
    /// Each register.
    pub registers: Vec<Declaration>,
    /// The memory that it accesses.
    pub areas: Vec<Area>,
    /// The fixed registers of words that are not computed.
    pub seeds: Vec<(Register, Seed)>,
    /// Computes the other fixed registers.
    pub setup: Vec<Step>,
    /// The registers that say where each lane is when a batch starts.
    pub positions: Vec<(Register, Position)>,
    /// The blocks, in order.
    pub blocks: Vec<Block>,
    /// Where all lanes start.
    pub entry: BlockId,
}

/// A value that is the same for a whole launch.
pub enum Seed {
    /// These bits.
    Constant(u64),
    /// These bytes of the launch's arguments.
    Argument(std::ops::Range<usize>),
    /// The size of a whole subgroup.
    SubgroupSize,
}

/// Steps that the same lanes run.
pub struct Block {
    /// The lanes that must enter together, if it starts with a collective.
    pub gathers: Option<Gather>,
    /// What it does.
    pub steps: Vec<Step>,
    /// Where its lanes go.
    pub end: End,
}

/// The threads of a collective.
#[derive(Clone, Copy, PartialEq)]
pub enum Gather {
    /// A subgroup, which is an aligned run of lanes in one batch.
    Subgroup,
    /// The whole group.
    Group,
}

/// It sets its result in the running lanes, and may overwrite it in the others. The result may be one of its operands.
pub enum Step {
    /// An operation that the machine has.
    Compute(Compute),
    /// One that it lacks.
    Foreign(Box<Foreign>),
    /// Sets a register of words from memory.
    Load(Access, Register),
    /// Writes a register of words.
    Store(Access, Register),
    /// An indivisible access.
    Atomic(Box<Atomic>),
    /// Orders this core's accesses.
    Fence,
    /// Tells the observer of each lane's value, and does nothing else.
    Mark(Tag, Register),
    /// Gives each lane the narrow `value` of the lane of its subgroup that it asks for.
    Shuffle { value: Register, lane: Register, to: Register },
    /// Gives each lane a wide word, with a bit for each lane of its subgroup that has the flag.
    Ballot { flag: Register, to: Register },
    /// The same, for each lane that has the same value.
    Match { value: Register, to: Register },
    /// Faults in the lanes that lack the flag.
    Check(Register, Box<Check>),
}

/// A function that is called for each lane.
pub struct Foreign {
    /// Takes and gives zero-extended bits.
    pub function: Box<dyn Fn([u64; 3]) -> u64 + Send + Sync>,
    /// A register of words.
    pub to: Register,
    /// Registers of words.
    pub operands: [Register; 3],
}

/// What a fault reports.
pub struct Check {
    /// Which fault it is.
    pub tag: Tag,
    /// Of any class.
    pub values: Vec<Register>,
}

/// A jump, which takes values along. If lanes wait at its block already, they keep theirs.
pub struct Edge {
    /// The block.
    pub to: BlockId,
    /// They are made one after another.
    pub moves: Vec<Move>,
}

/// A copy between two registers of one class.
#[derive(Clone, Copy)]
pub struct Move {
    /// The source.
    pub from: Register,
    /// It is not fixed.
    pub to: Register,
    /// Whether no lane needs the source afterwards.
    pub is_last: bool,
}

/// How a block ends.
pub enum End {
    /// All lanes go one way.
    Jump(Edge),
    /// Each lane goes by its flag.
    Branch { flag: Register, then: BlockId, otherwise: BlockId },
    /// A jump to a loop's `latch`, its last block. Lanes that are alone in the loop go straight on to its `head`.
    Continue { latch: Edge, head: Edge },
    /// Goes round a loop that holds an atomic.
    Spin(Edge),
    /// The lanes wait at both blocks. The callee stands first, so it runs first.
    Call { callee: Edge, after: BlockId },
    /// Goes on once the rest of the group is at a barrier too.
    Barrier { after: BlockId, tag: Tag },
    /// The lanes go nowhere.
    Return,
    /// No lane gets here.
    Unreachable,
}

impl Step {
    /// Visits each register that it reads.
    pub fn operands_mut(&mut self, mut visit: impl FnMut(&mut Register)) {
        let mut address = |access: &mut Access| {
            if let Place::Pointer(pointer) = &mut access.place {
                visit(pointer);
            }
            visit(&mut access.index);
        };
        match self {
            Step::Load(access, _) | Step::Store(access, _) => address(access),
            Step::Atomic(atomic) => address(&mut atomic.access),
            _ => {}
        }
        match self {
            Step::Compute(compute) => compute.operands.iter_mut().for_each(visit),
            Step::Foreign(foreign) => foreign.operands.iter_mut().for_each(visit),
            Step::Atomic(atomic) => atomic.operands.iter_mut().for_each(visit),
            Step::Store(_, value) | Step::Mark(_, value) => visit(value),
            Step::Ballot { flag: value, .. } | Step::Match { value, .. } => visit(value),
            Step::Shuffle { value, lane, .. } => [value, lane].into_iter().for_each(visit),
            Step::Check(flag, check) => check.values.iter_mut().chain([flag]).for_each(visit),
            Step::Load(..) | Step::Fence => {}
        }
    }

    /// The register that it sets.
    pub fn result_mut(&mut self) -> Option<&mut Register> {
        match self {
            Step::Compute(Compute { to, .. })
            | Step::Load(_, to)
            | Step::Shuffle { to, .. }
            | Step::Ballot { to, .. }
            | Step::Match { to, .. } => Some(to),
            Step::Foreign(foreign) => Some(&mut foreign.to),
            Step::Atomic(atomic) => atomic.to.as_mut(),
            Step::Store(..) | Step::Fence | Step::Mark(..) | Step::Check(..) => None,
        }
    }
}

impl End {
    /// Its edges, and the other blocks that it names.
    pub fn parts_mut(&mut self) -> (Vec<&mut Edge>, Vec<&mut BlockId>) {
        match self {
            End::Jump(edge) | End::Spin(edge) => (vec![edge], Vec::new()),
            End::Branch { then, otherwise, .. } => (Vec::new(), vec![then, otherwise]),
            End::Continue { latch, head } => (vec![latch, head], Vec::new()),
            End::Call { callee, after } => (vec![callee], vec![after]),
            End::Barrier { after, .. } => (Vec::new(), vec![after]),
            End::Return | End::Unreachable => (Vec::new(), Vec::new()),
        }
    }
}
