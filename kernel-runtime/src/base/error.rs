//! What can go wrong.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use super::{Backend, Race, UnwrittenRead};

/// Why a call failed. The device stays usable after every error but [`Error::Driver`].
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A kernel panicked.
    #[error("{0}")]
    Fault(Fault),

    /// The checker found a race. It is reported, and poisons buffers, as a fault does.
    #[error("{0}")]
    Race(Box<Race>),

    /// The checker found a read of unwritten group memory. It is reported as a race is.
    #[error("{0}")]
    UnwrittenRead(Box<UnwrittenRead>),

    /// The body of a [loop](crate::Graph::repeat_while) ran as often as it may, and its flag was still set. It is
    /// reported, and poisons buffers, as a fault does.
    #[error("a graph's loop reached its limit of {limit} iterations, and its flag was still set")]
    #[non_exhaustive]
    LoopLimit {
        /// The most iterations that the loop was given.
        limit: usize,
    },

    /// A call that has to wait for the device was made during a [capture](crate::Graph::capture).
    #[error("{call} has to wait for the device, so a graph cannot capture it; {advice}")]
    #[non_exhaustive]
    CannotCapture {
        /// The call.
        call: &'static str,
        /// What to do instead.
        advice: &'static str,
    },

    /// A wait ran out of time: see [`Device::sync_timeout`](crate::Device::sync_timeout).
    #[error("timed out after {limit:?}: {}", Aftermath(*stopped, kernel.as_deref()))]
    #[non_exhaustive]
    Timeout {
        /// The time that the wait had.
        limit: Duration,
        /// Whether the unfinished launches were stopped, as on the CPU. If not, they go on.
        stopped: bool,
        /// The kernel that was stopped, if this comes from reading what it wrote.
        kernel: Option<String>,
    },

    /// The chosen device cannot be opened.
    #[error("{backend} is not available: {reason}")]
    #[non_exhaustive]
    Unavailable {
        /// The back end that was asked for.
        backend: Backend,
        /// What is missing.
        reason: String,
    },

    /// `KERNEL_DEVICE` has this value, which names no back end.
    #[error(
        "KERNEL_DEVICE is `{0}`; expected `cuda`, `vulkan`, `cpu` or `checker`, with an optional \
         index as in `cuda:1`"
    )]
    UnknownDevice(String),

    /// An allocation is too large for the device or the host.
    #[error("out of memory: cannot allocate {bytes} bytes: {reason}")]
    #[non_exhaustive]
    OutOfMemory {
        /// The size that was asked for.
        bytes: u128,
        /// The limit that it met.
        reason: String,
    },

    /// A buffer was used on a device other than the one that allocated it.
    #[error(
        "{buffer} belongs to another device; each `Device` that is opened has its own buffers, so \
         clone the `Device`, or move the data with `to_device` or `transfer_from`"
    )]
    #[non_exhaustive]
    WrongDevice {
        /// Which buffer.
        buffer: String,
    },

    /// The two sides of a copy differ in length.
    #[error("cannot copy {from} elements to a destination of length {to}")]
    #[non_exhaustive]
    LengthMismatch {
        /// The source's length.
        from: usize,
        /// The destination's length.
        to: usize,
    },

    /// A kernel that returns a value, other than a sum, was launched with no threads.
    #[error("kernel `{kernel}` has no value to return, because it was launched with no threads")]
    #[non_exhaustive]
    NoValue {
        /// The kernel's name.
        kernel: String,
    },

    /// An image would have a side that is empty or too long.
    #[error(
        "cannot make an image of size {size:?}: on this device each side must be from 1 to {limit}"
    )]
    #[non_exhaustive]
    ImageSize {
        /// The size that was asked for.
        size: Vec<usize>,
        /// The longest side for that many dimensions.
        limit: usize,
    },

    /// A region is not inside its image.
    #[error("a region of size {size:?} at {origin:?} does not fit in an image of size {image:?}")]
    #[non_exhaustive]
    ImageRegion {
        /// Where the region starts.
        origin: Vec<usize>,
        /// The region's size.
        size: Vec<usize>,
        /// The image's size.
        image: Vec<usize>,
    },

    /// A launch has more threads than can be counted.
    #[error("kernel `{kernel}` cannot be launched on a grid as large as {size:?}")]
    #[non_exhaustive]
    GridTooLarge {
        /// The kernel's name.
        kernel: String,
        /// The threads on each axis.
        size: [usize; 3],
    },

    /// The device lacks a feature.
    #[error("{needed_by} needs {missing}, which this device does not offer")]
    #[non_exhaustive]
    Unsupported {
        /// The kernel or call that needs it.
        needed_by: String,
        /// The features.
        missing: String,
    },

    /// A kernel's code was refused, or does not agree with its arguments.
    #[error("kernel `{kernel}` cannot run: {reason}")]
    #[non_exhaustive]
    InvalidKernel {
        /// The kernel's name.
        kernel: String,
        /// What is wrong, with the driver's log if there is one.
        reason: String,
    },

    /// An argument does not suit the graph or the call that it was given to.
    #[error("{reason}")]
    #[non_exhaustive]
    InvalidArgument {
        /// What is wrong.
        reason: String,
    },

    /// A graph or a module has nothing of this name.
    #[error("there is no {what} named `{name}`; {}", Choices(known))]
    #[non_exhaustive]
    NotFound {
        /// What kind of thing was asked for.
        what: String,
        /// The name that was asked for.
        name: String,
        /// The names that there are.
        known: Vec<String>,
    },

    /// A module cannot be made or loaded.
    #[error("invalid module: {reason}")]
    #[non_exhaustive]
    InvalidModule {
        /// What is wrong.
        reason: String,
    },

    /// A file cannot be read or written.
    #[error("cannot {action} {}: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// `"read"` or `"write"`.
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// The system's error.
        source: Arc<io::Error>,
    },

    /// The driver reported a failure.
    #[error("{call} failed: {message}")]
    #[non_exhaustive]
    Driver {
        /// The driver's function.
        call: &'static str,
        /// The driver's description.
        message: String,
    },
}

impl Error {
    pub(crate) fn unavailable(backend: Backend, reason: impl fmt::Display) -> Error {
        Error::Unavailable { backend, reason: reason.to_string() }
    }

    /// `status` is the driver's own word for it.
    pub(crate) fn device_lost(call: &'static str, status: &str, advice: &str) -> Error {
        let message = format!(
            "the device was lost, with its buffers ({status}): the system may have stopped a kernel that ran too long, \
             an `unsafe` one may have gone wrong, or the GPU was reset; {advice}"
        );
        Error::Driver { call, message }
    }

    /// An [`Error::InvalidArgument`], for libraries that check what they pass on to kernels.
    pub fn invalid_argument(reason: String) -> Error {
        Error::InvalidArgument { reason }
    }

    /// An [`Error::CannotCapture`], for libraries whose calls wait.
    pub fn cannot_capture(call: &'static str, advice: &'static str) -> Error {
        Error::CannotCapture { call, advice }
    }

    pub(crate) fn not_found<'a>(
        what: impl Into<String>,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Error {
        let known = known.into_iter().map(str::to_owned).collect();
        Error::NotFound { what: what.into(), name: name.to_owned(), known }
    }

    pub(crate) fn out_of_memory(bytes: impl Into<u128>, reason: impl fmt::Display) -> Error {
        Error::OutOfMemory { bytes: bytes.into(), reason: reason.to_string() }
    }
}

// `main` and `unwrap` print errors with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A panic in a kernel. Where several threads of a launch panic, it describes one of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// Rust's panic message.
    pub message: String,
    /// The source file, as `file!()` gives it.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column, counted from 1.
    pub column: u32,
    /// The kernel's name.
    pub kernel: String,
    /// The thread's position in the grid.
    pub thread: [usize; 3],
    /// How many later faults are reported by this count alone, because too many were waiting for
    /// [`Device::sync`](crate::Device::sync).
    pub omitted: u64,
}

/// A fault as a thread records it, in the layout of [`kernel_ir::abi`].
pub(crate) type Record = [u8; kernel_ir::abi::RECORD_SIZE as usize];

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Fault { message, file, line, column, kernel, thread, omitted } = self;
        let thread = Position(*thread);
        write!(
            f,
            "kernel `{kernel}` panicked at {file}:{line}:{column} in thread {thread}: {message}"
        )?;
        if *omitted > 0 {
            write!(f, " (and {omitted} later launches panicked)")?;
        }
        Ok(())
    }
}

impl std::error::Error for Fault {}

/// Shows what became of the work after a timeout, given whether and which kernel was stopped.
struct Aftermath<'a>(bool, Option<&'a str>);

impl fmt::Display for Aftermath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Aftermath(_, Some(kernel)) => write!(f, "kernel `{kernel}` was stopped unfinished"),
            Aftermath(true, None) => f.write_str("the device's unfinished launches were stopped"),
            Aftermath(false, None) => f.write_str("the device is still working"),
        }
    }
}

/// Shows the first few of the names that could have been given.
struct Choices<'a>(&'a [String]);

impl fmt::Display for Choices<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 20;
        match self.0.split_at(self.0.len().min(SHOWN)) {
            ([], _) => f.write_str("there are none"),
            (all, []) => write!(f, "the names are `{}`", all.join("`, `")),
            (some, rest) => {
                write!(f, "the names are `{}` and {} more", some.join("`, `"), rest.len())
            }
        }
    }
}

/// Shows a position without the axes that it does not need.
pub(crate) struct Position(pub [usize; 3]);

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 0, 0] => write!(f, "{x}"),
            [x, y, 0] => write!(f, "[{x}, {y}]"),
            xyz => write!(f, "{xyz:?}"),
        }
    }
}
