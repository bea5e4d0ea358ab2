//! Runs a kernel's threads on one core, a batch at a time, with vector instructions across the threads.
//!
//! A kernel is [`Code`]: basic blocks of steps over registers. A thread of a batch is a *lane*, and each step is a call of
//! a routine that does one operation for all the running lanes. Most integers never take a loop at all: the
//! [registers](registers) keep them as [affine](affine) functions of the lane, and so an access to neighbouring elements is
//! one check and one copy.
//!
//! This folder names nothing but `std`, since the build script compiles it apart, optimised whatever the profile.

mod affine;
mod atomic;
mod batch;
mod code;
mod cohort;
mod compute;
mod grid;
mod isa;
mod lanewise;
mod load;
mod mask;
mod memory;
mod operations;
mod registers;
mod running;
mod store;
mod subgroup;

pub use self::atomic::{Atomic, Update};
pub use self::batch::Fault;
pub use self::code::{
    Block, BlockId, Check, Code, Edge, End, Foreign, Gather, Move, Seed, Step, Tag,
};
pub use self::cohort::{Core, Progress, Stop};
pub use self::compute::{Compute, Routine};
pub use self::grid::{Grid, Position};
pub use self::isa::Isa;
pub use self::lanewise::{Objection, Observer};
pub use self::mask::{CHUNK, LANES};
pub use self::memory::{Access, Area, Buffer, Place, Size, Storage, pointer_to};
pub use self::operations::{Comparison, Fusion, Number, Operation};
pub use self::registers::{Class, Declaration, Register};
