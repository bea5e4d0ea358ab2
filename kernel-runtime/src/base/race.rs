//! What the checker reports, besides panics.

use std::fmt;

use super::Position;

/// Two accesses to the same bytes by different threads, which nothing orders. At least one writes,
/// and at least one is not atomic.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Race {
    /// The kernel's name.
    pub kernel: String,
    /// What `second` accessed.
    pub location: Location,
    /// The access that the checker ran first. On a GPU either may come first.
    pub first: Access,
    /// The other access.
    pub second: Access,
}

/// A read of group memory that no thread of the group has written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnwrittenRead {
    /// The kernel's name.
    pub kernel: String,
    /// What was read.
    pub location: Location,
    /// The read, or the atomic update.
    pub access: Access,
}

/// A place in memory that threads share.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// An element of a slice argument.
    #[non_exhaustive]
    Buffer {
        /// The parameter's name.
        param: String,
        /// The element's index in the slice.
        index: usize,
    },
    /// A texel of an image argument.
    #[non_exhaustive]
    Texel {
        /// The parameter's name.
        param: String,
        /// A coordinate for each of the image's dimensions.
        at: Vec<usize>,
    },
    /// Part of an allocation of group memory.
    #[non_exhaustive]
    Group {
        /// Bytes from the allocation's start.
        offset: usize,
        /// The file that calls `group::shared`.
        file: String,
        /// The line of that call.
        line: u32,
    },
}

/// One thread's access to memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// What it did.
    pub kind: AccessKind,
    /// The source file, as `file!()` gives it.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column, counted from 1.
    pub column: u32,
    /// The thread's position in the grid.
    pub thread: [usize; 3],
    /// Its group's position, in a group kernel.
    pub group: Option<[usize; 3]>,
}

/// What an [`Access`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AccessKind {
    /// A plain read.
    Read,
    /// A plain write.
    Write,
    /// An atomic load, or a comparison that failed.
    AtomicRead,
    /// An atomic store or update.
    AtomicWrite,
    /// A `group::copy_async` that its thread has not waited for.
    AsyncWrite,
}

impl fmt::Display for Race {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Race { kernel, location, first, second } = self;
        let advice = match (first.group, second.group) {
            _ if first.kind == AccessKind::AsyncWrite => {
                "wait for the copy in the thread that started it, then call `group::barrier()`"
            }
            (Some(a), Some(b)) if a == b => "put a `group::barrier()` between the two",
            (Some(_), _) => "no barrier spans two groups; use atomics, or two launches",
            (None, _) => "give each thread its own elements, or use atomics or two launches",
        };
        write!(
            f,
            "kernel `{kernel}` has a race on {location}\n  {first}\n  {second}\n  help: {advice}"
        )
    }
}

impl fmt::Display for UnwrittenRead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let UnwrittenRead { kernel, location, access } = self;
        let advice = "group memory starts unspecified; write it, then call `group::barrier()`";
        write!(
            f,
            "kernel `{kernel}` reads {location} before it is written\n  {access}\n  help: {advice}"
        )
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Location::Buffer { param, index } => write!(f, "`{param}[{index}]`"),
            Location::Texel { param, at } => write!(f, "texel {at:?} of `{param}`"),
            Location::Group { offset, file, line } => {
                write!(f, "byte {offset} of the group memory from {file}:{line}")
            }
        }
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Access { kind, file, line, column, thread, group } = self;
        let verb = match kind {
            AccessKind::Read => "read",
            AccessKind::Write => "written",
            AccessKind::AsyncWrite => "written asynchronously",
            AccessKind::AtomicRead => "read atomically",
            AccessKind::AtomicWrite => "written atomically",
        };
        write!(f, "{verb} at {file}:{line}:{column} by thread {}", Position(*thread))?;
        group.map_or(Ok(()), |group| write!(f, " (group {})", Position(group)))
    }
}

impl std::error::Error for Race {}
impl std::error::Error for UnwrittenRead {}
