//! The form of a kernel that the machine runs.
//!
//! Blocks stand in the order of the IR's text, callees first, and the machine always runs the first
//! block at which lanes wait. So lanes that part at a branch meet again after it, no lane starts a
//! loop's next iteration while another is in this one, and a callee ends before its caller goes on.

use kernel_ir::{Arena, Axis, Module, Ordering, Query, Scope, SiteId, SourceId, Type, id};

use super::compute::Compute;
use super::lanewise::Atomic;
use super::memory::{Access, Place};
use super::registers::{FileSizes, Register};

id! {
    /// A [`Block`]. Ids are in the order of the blocks.
    pub struct BlockId
}
id! {
    /// Names a block, which may not exist yet when a jump to it is written.
    pub struct Target
}

pub struct Code {
    /// For its declarations.
    pub module: Module,
    /// What pointers can lead to.
    pub places: Vec<Place>,
    /// Whether more than the group's barriers can order accesses: a subgroup's, or an atomic or a fence that acquires.
    pub synchronises: bool,
    pub files: FileSizes,
    /// Fills the uniform registers, once for a launch.
    pub setup: Vec<Setup>,
    /// The registers that must hold each lane's answer to a query when a batch starts.
    pub positions: Vec<(Query, Axis, Register)>,
    /// Bytes of slots for each lane. Nothing recurses, so each function's slots have a fixed place.
    pub frame_size: usize,
    pub blocks: Arena<BlockId, Block>,
    pub targets: Arena<Target, Option<BlockId>>,
    pub entry: Target,
    /// A guess at the steps that one thread takes.
    pub cost: u64,
}

pub enum Setup {
    Constant { to: Register, bits: u64 },
    Argument { to: Register, ty: Type, offset: u32 },
    Compute(Compute),
}

pub struct Block {
    /// The lanes that must enter together, if it starts with a collective.
    pub gathers: Option<Scope>,
    pub steps: Vec<Step>,
    pub end: End,
}

pub enum Step {
    /// Sets its result in the running lanes, and may overwrite it in the others.
    Compute(Compute),
    /// Sets its result in the running lanes, and may overwrite it in the others.
    Load(Access),
    Store(Access),
    Atomic(Atomic),
    Fence(Ordering),
    /// For the checker: a step of an asynchronous copy, and its operand.
    Tell(kernel_ir::CopyStep, Register),
    Shuffle {
        value: Register,
        lane: Register,
        to: Register,
    },
    Ballot {
        condition: Register,
        to: Register,
    },
    Match {
        value: Register,
        to: Register,
    },
    /// For the checker: lanes in step need no barrier.
    SubgroupBarrier,
    /// Leaves the other lanes as they are.
    Copy {
        from: Register,
        to: Register,
    },
    Check {
        condition: Register,
        site: SiteId,
        values: Vec<Register>,
    },
}

pub enum End {
    Jump(Target),
    Branch {
        condition: Register,
        then: Target,
        otherwise: Target,
    },
    /// The lanes wait at both targets. The callee stands first, so it runs first.
    Call {
        callee: Target,
        after: Target,
    },
    /// Goes round a loop that holds an atomic.
    Spin(Target),
    /// Goes on once the rest of the group is at a barrier too.
    Barrier {
        after: Target,
        source: SourceId,
    },
    Return,
    Unreachable,
}
