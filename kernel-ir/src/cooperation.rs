//! How threads work together: groups, their memory, collectives and atomics.

use serde::{Deserialize, Serialize};

use crate::op::named;
use crate::{
    CopyStep, Function, IdMap, InlinePtx, MatrixOp, MatrixType, Module, PtxKind, Sizing, SourceId,
    id,
};

id! {
    /// A [`Shared`] allocation of a module.
    pub struct SharedId
}

/// The most threads in a group.
pub const MAX_GROUP_SIZE: u32 = 1024;
/// The most threads in a subgroup, so that a ballot is an `I64`.
pub const MAX_SUBGROUP_SIZE: u32 = 64;

/// What the author of a group kernel has fixed. Its grid is a whole number of groups.
///
/// A group's threads are numbered with `X` fastest. With subgroups of `n`, a power of two, thread
/// `t` is lane `t % n` of subgroup `t / n`. The last subgroup may lack its upper lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    /// Threads along each axis.
    pub size: [u32; 3],
    /// The subgroup size, if the kernel demands one.
    pub subgroup: Option<u32>,
    /// `Some` if the author wrote a plain kernel, which is given groups so that it can reduce. Each
    /// thread then stands for this many positions along x, and the grid may end inside a group.
    pub lanes: Option<u32>,
}

/// How the threads' return values are combined: neighbours in pairs, and again until one is left. An
/// odd one out waits for the next level.
///
/// Each group does that for its own threads. The kernel's *combiner*, a plain kernel that reduces
/// slices of the groups' values, goes on along x, then along y and then along z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reduce {
    /// By addition, so that no threads give zero.
    Sum,
    /// By something that has no value for no threads.
    Other,
}

/// The parts of a kernel that reduces, beside its entry. Like that, they may fault.
pub struct Reduction {
    /// Takes two return values, and gives one.
    pub combine: Function,
    /// Takes each thread's value and the `I32` number of threads that have one. Gives thread 0 the
    /// group's value.
    pub finish: Function,
}

impl Group {
    /// The grid positions that it covers along each axis.
    pub fn tile(self) -> [u32; 3] {
        [self.size[0].saturating_mul(self.lanes.unwrap_or(1)), self.size[1], self.size[2]]
    }

    /// Threads in all.
    pub fn threads(self) -> u32 {
        self.size.into_iter().fold(1, u32::saturating_mul)
    }
}

/// Memory that each group has one copy of, unspecified until written.
///
/// There is one for each call of `group::shared` *as inlined*: a function that calls it and is
/// itself called twice has two. Were there one, the two `&mut`s would alias within a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shared {
    /// Bytes. With `sizing`, it is only an upper bound.
    pub size: u32,
    /// `Some` if specialization constants decide its size.
    pub sizing: Option<Sizing>,
    /// Bytes.
    pub align: u32,
    /// The call.
    pub source: SourceId,
}

impl Module {
    /// Each piece of group memory's offset when all are in one block, and that block's size.
    /// Those that have a [`Sizing`] are left out.
    pub fn shared_layout(&self) -> (IdMap<SharedId, u64>, u64) {
        let (mut offsets, mut end) = (IdMap::default(), 0u64);
        for (id, shared) in self.shared.iter().filter(|(_, it)| it.size != 0 && it.sizing.is_none())
        {
            let offset = end.next_multiple_of(shared.align.into());
            offsets.insert(id, offset);
            end = offset + u64::from(shared.size);
        }
        (offsets, end)
    }
}

named! {
    /// A set of threads that work together, narrowest first.
    Scope {
        Subgroup = "subgroup",
        Group = "group",
    }
}

named! {
    /// Rust's memory orderings, among all the threads of a launch.
    Ordering {
        Relaxed = "relaxed",
        Acquire = "acquire",
        Release = "release",
        AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }
}

impl Ordering {
    /// Whether later accesses stay after it.
    pub fn acquires(self) -> bool {
        matches!(self, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst)
    }

    /// Whether earlier accesses stay before it.
    pub fn releases(self) -> bool {
        matches!(self, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst)
    }
}

named! {
    /// An indivisible access to a 32- or 64-bit scalar. Unless it says otherwise, it takes one
    /// value, combines it with memory's as the [`BinaryOp`](crate::BinaryOp) of its name does, and
    /// gives what memory held before.
    ///
    /// The first four and the additions of halves [take an `I16`](Self::takes_halves), and leave its neighbours alone.
    AtomicOp {
        /// Takes no value. Integers only, like all but `FAdd`, `FMin` and `FMax`: floats travel as bits.
        Load = "load",
        /// Gives no result.
        Store = "store",
        Swap = "swap",
        /// Takes the expected value and the new one. It never fails spuriously.
        CompareExchange = "compare_exchange",
        Add = "add",
        And = "and",
        Or = "or",
        Xor = "xor",
        UMin = "umin",
        UMax = "umax",
        SMin = "smin",
        SMax = "smax",
        FAdd = "fadd",
        FMin = "fmin",
        FMax = "fmax",
        /// Adds the `f16`s that two `I16`s hold, with one rounding.
        F16Add = "f16_add",
        /// The same for `bf16`s. Only for a [target](Module::target) that includes `sm_90`.
        Bf16Add = "bf16_add",
        /// Accesses nothing, and gives the `I64` address of any place but a slot, for [`InlinePtx`].
        Address = "address",
        /// Accesses nothing, and tells where a place is. It gives an `I32` that is one more than its
        /// [`SharedId`], whether it is in a read-only buffer, and the low `I32` of its offset in the one or
        /// its address in the other. Any other place gives zeros, and so does one whose root is not known
        /// when the module is rooted, which removes this.
        Locate = "locate",
    }
}

impl AtomicOp {
    /// The operation that gives memory's new value from its old one and the operand.
    pub fn combiner(self) -> Option<crate::BinaryOp> {
        use crate::BinaryOp as B;
        Some(match self {
            Self::Load | Self::Store | Self::Swap | Self::CompareExchange => return None,
            Self::F16Add | Self::Bf16Add | Self::Address | Self::Locate => return None,
            Self::Add => B::Add,
            Self::And => B::And,
            Self::Or => B::Or,
            Self::Xor => B::Xor,
            Self::UMin => B::UMin,
            Self::UMax => B::UMax,
            Self::SMin => B::SMin,
            Self::SMax => B::SMax,
            Self::FAdd => B::FAdd,
            Self::FMin => B::FMin,
            Self::FMax => B::FMax,
        })
    }

    /// Whether it works on `I16`.
    pub fn takes_halves(self) -> bool {
        let moves = matches!(self, Self::Load | Self::Store | Self::Swap | Self::CompareExchange);
        moves || matches!(self, Self::F16Add | Self::Bf16Add)
    }

    /// Whether it works on `F32` or `F64`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FMin | Self::FMax)
    }
}

/// A step that involves other threads. All but `Fence`, `Ptx` and `Copy` are for group kernels only.
///
/// A **collective** is run by all the threads of its [scope](Self::scope) together: the same
/// instruction, in the same iteration of each enclosing loop. Threads that part at a branch are together
/// again after the construct that they all break to, or at the start of the iteration that they all
/// continue to. The compiler's uniformity analysis refuses a kernel in which that might not hold.
///
/// Before scheduling, a thread that faults takes the rest of its scope with it: none of them gets
/// past a collective that it has missed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncOp {
    /// A group collective. The group's accesses before it, to group memory and to buffers, happen
    /// before those after it.
    Barrier,
    /// A `Barrier` that takes a `Bool` and gives whether any thread's was true. Scheduled only,
    /// where no vote follows one that gives true.
    Vote,
    /// A subgroup collective that takes an `I32` value and an `I32` lane, and gives that lane's
    /// value, or any bits if there is no such lane. It orders no accesses.
    Shuffle,
    /// A subgroup collective that takes a `Bool` and gives an `I64` with each lane's in the bit of
    /// its number, and zeros for absent lanes. It orders no accesses.
    Ballot,
    /// A subgroup collective that takes an integer and gives an `I64` with the bits of the lanes that have
    /// the same. It orders no accesses.
    Match,
    /// A `Barrier` for a subgroup and its accesses.
    SubgroupBarrier,
    /// Gives its one operand, with the promise that the scope's threads which get here together all
    /// have the same. It is not a collective.
    Uniform(Scope),
    /// `core::sync::atomic::fence`.
    Fence(Ordering),
    /// Only for a CUDA [target](Module::target).
    Ptx(InlinePtx),
    /// Only for a target that has [such matrices](crate::Target::matrix_shape).
    Matrix(MatrixOp, MatrixType),
    /// Takes an `I32`. It runs only under [`Op::Checking`](crate::Op::Checking).
    Copy(CopyStep),
}

impl SyncOp {
    /// The threads that must run it together, if it is a collective.
    pub fn scope(self) -> Option<Scope> {
        match self {
            SyncOp::Barrier | SyncOp::Vote => Some(Scope::Group),
            SyncOp::Shuffle
            | SyncOp::Ballot
            | SyncOp::Match
            | SyncOp::SubgroupBarrier
            | SyncOp::Matrix(..) => Some(Scope::Subgroup),
            SyncOp::Uniform(_) | SyncOp::Fence(_) | SyncOp::Copy(_) => None,
            SyncOp::Ptx(ptx) => ptx.kind.scope(),
        }
    }

    /// Whether other threads' writes may become visible at it.
    pub fn orders_memory(self) -> bool {
        match self {
            SyncOp::Ptx(ptx) => matches!(ptx.kind, PtxKind::Memory | PtxKind::CollectiveMemory),
            // A load must stay among the accesses around it.
            SyncOp::Matrix(op, _) => op != MatrixOp::Product,
            _ => matches!(
                self,
                SyncOp::Barrier | SyncOp::SubgroupBarrier | SyncOp::Vote | SyncOp::Fence(_)
            ),
        }
    }
}
