//! What the compiler and the runtime share: the intermediate representation, the [`Artifact`] that
//! holds a compiled kernel, and the launch ABI.
//!
//! This crate is internal to `kernel-runtime` and has no stable API.
//!
//! # The IR's rules
//!
//! A [`Module`] is one kernel. Its [`Function`]s are in SSA form with structured control flow.
//!
//! - **Values are scalars.** Integers have no sign; operations do. Aggregates are lists of values,
//!   or live in memory.
//! - **Control flow is a tree** of [`Region`]s. Each ends in an [`Exit`], which may leave any number
//!   of enclosing constructs at once. Nothing falls through.
//! - **Scope is lexical.** A value is usable after its definition, in the same region and those
//!   nested in it. It leaves a construct only as one of its results. Constants and `undef` belong to
//!   no region and are usable everywhere.
//! - **An [`Op`] is pure and total**, so it may be repeated, moved or dropped. Where Rust would
//!   panic, the front end has put an [`Inst::Check`] first, and the operation's result is merely
//!   unspecified. [`eval`] defines each one.
//! - **Memory is bytes in named [`Root`]s.** Accesses are naturally aligned and in bounds, because a
//!   check guards them. Distinct roots never overlap unless both are read-only.
//! - **Images are not memory.** Only [`Inst::Image`] reaches one, and no two overlap unless both are
//!   read-only. The CPU device alone takes an image's parameter as a root, of its texels in rows.
//! - **Threads meet only at [`Inst::Sync`] and [`Inst::Atomic`].** [`SyncOp`] gives the rules for
//!   collectives, and [`Group`] the numbering of threads.
//!
//! A module passes through the [`Stage`]s in order, and each allows less than the one before.

#![cfg_attr(not(all(windows, target_env = "gnu")), forbid(unsafe_code))]

pub mod abi;
mod arena;
mod artifact;
mod builder;
mod cooperation;
pub mod eval;
mod formula;
mod function;
mod image;
mod layout;
mod matrix;
#[cfg(all(windows, target_env = "gnu"))]
mod mingw;
mod module;
mod obstacle;
mod op;
mod padding;
mod precondition;
mod proof;
mod render;
mod signature;
mod sized;
pub mod spirv;
mod target;
pub mod text;
mod verify;

pub use arena::{Arena, Id, IdMap};
pub use artifact::{Alternative, Artifact, Bytes, Code, GridUse, Language, Variant};
pub use builder::Builder;
pub use cooperation::*;
pub use formula::{Formula, Precomputed};
pub use function::*;
pub use image::*;
pub use layout::*;
pub use matrix::*;
pub use module::*;
pub use obstacle::{Obstacles, WhyChecked, WhyUnfused};
pub use op::*;
pub use padding::Padding;
pub use precondition::Precondition;
pub use proof::{Obligation, Order, Proof, Term, TermId};
pub use signature::*;
pub use sized::{Lengths, Placement, Sizing};
pub use target::*;
pub use text::ParseError;
pub use verify::{Verified, VerifyError, verify};
