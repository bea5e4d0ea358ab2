//! Hardware that a kernel may have code of its own for.

use serde::{Deserialize, Serialize};

use crate::op::named;
use crate::{Language, Scope, TableId};

named! {
    /// A kind of device that offers more than the portable baseline. Of two that one device has, the
    /// later is the better.
    #[non_exhaustive]
    #[derive(Serialize, Deserialize)]
    Target {
        /// CUDA, with compute capability 8.0 or later.
        Sm80 = "sm_80",
        /// CUDA 12, with compute capability 9.0 or later.
        Sm90 = "sm_90",
        /// CUDA 12, on Hopper alone.
        Sm90a = "sm_90a",
        /// Vulkan, with lavapipe's cooperative matrices of `f16` and `i8`, and subgroups of 8.
        CooperativeMatrix8x8 = "cooperative_matrix_8x8",
        /// Vulkan, with cooperative matrices of `f16` and `i8`, and subgroups of 32.
        CooperativeMatrix = "cooperative_matrix",
        /// The same, and those of `bf16` too.
        CooperativeMatrixBf16 = "cooperative_matrix_bf16",
    }
}

impl Target {
    /// Each of them, in order.
    #[doc(hidden)]
    pub const ALL: &[Target] = &[
        Target::Sm80,
        Target::Sm90,
        Target::Sm90a,
        Target::CooperativeMatrix8x8,
        Target::CooperativeMatrix,
        Target::CooperativeMatrixBf16,
    ];

    /// What its code is written in.
    #[doc(hidden)]
    pub fn language(self) -> Language {
        if self.is_cuda() { Language::Ptx } else { Language::SpirV }
    }

    /// Whether it is one of CUDA's.
    #[doc(hidden)]
    pub fn is_cuda(self) -> bool {
        matches!(self, Target::Sm80 | Target::Sm90 | Target::Sm90a)
    }

    /// Whether every device that has this target has the other too.
    #[doc(hidden)]
    pub fn includes(self, other: Target) -> bool {
        self == other
            || (self.is_cuda() && other.is_cuda() && self > other)
            || (self, other) == (Target::CooperativeMatrixBf16, Target::CooperativeMatrix)
    }
}

/// Instructions for CUDA that the IR knows nothing about.
///
/// Its operands are the inputs and then the *state*, which is as long as its results and gives
/// them their first values. In the text, `$2` is an input and `$s2` part of the state; `$2..5` and
/// `$s2..5` list several, and `$s` the whole state. `${2}` is a constant input as a decimal number, and
/// `$&2` the place in the argument block that an input was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InlinePtx {
    /// UTF-8.
    pub text: TableId,
    /// What the compiler must allow for.
    pub kind: PtxKind,
}

named! {
    /// What [`InlinePtx`] does, beside changing its state.
    PtxKind {
        /// Nothing.
        Pure = "pure",
        /// It may read or write any memory.
        Memory = "memory",
        /// It is a subgroup collective.
        Collective = "collective",
        /// Both.
        CollectiveMemory = "collective_memory",
        /// It stands before the entry's body, wherever it is in the code.
        Directive = "directive",
    }
}

impl PtxKind {
    /// See [`SyncOp::scope`](crate::SyncOp::scope).
    pub fn scope(self) -> Option<Scope> {
        matches!(self, PtxKind::Collective | PtxKind::CollectiveMemory).then_some(Scope::Subgroup)
    }
}
