//! What a kernel's native code is given. That is Rust which the macro writes, and it imports all of this.

pub use std::cmp::Ord;
pub use std::hint::black_box;
pub use std::option::Option::{self, None, Some};
pub use std::ptr::read_volatile;
use std::sync::Arc;
pub use std::sync::atomic::Ordering::{Relaxed, SeqCst};
pub use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64, fence};

use half::f16;
use kernel_ir::{CastOp, Type, abi, eval};

pub use super::span::Span;

/// Runs the threads of a [`Call`] one after another, as far as the first that faults.
///
/// # Safety
///
/// The processor has AVX2 if it is an x86-64. The arguments and the tables are the kernel's, and the arguments' slices are
/// live. Only this launch's threads write to any of them or read one that is writable, and none that is read-only
/// overlaps one of those.
pub type Native = unsafe fn(&mut Call) -> Outcome;

/// Native code that is vouched for.
#[derive(Clone, Copy)]
pub struct Compiled {
    pub(crate) run: Native,
    /// Whether a thread may take long.
    pub(crate) may_block: bool,
}

impl Compiled {
    /// # Safety
    ///
    /// It was written from the rooted IR of the kernel that it will be given to.
    pub const unsafe fn new(run: Native, may_block: bool) -> Compiled {
        Compiled { run, may_block }
    }
}

/// Some neighbouring threads of a launch. If the kernel has groups, they are whole ones.
///
/// A group kernel counts as a grid with a row for each row of groups, in which each group's threads follow each other.
pub struct Call<'a> {
    /// The argument block.
    pub arguments: &'a [u8],
    /// Each of the module's tables.
    pub tables: &'a [Arc<[u64]>],
    /// Says when to give up.
    pub halt: Halt<'a>,
    /// The position of the first thread, or afterwards of the one that faulted.
    pub first: [u64; 3],
    /// Where they end along x.
    pub end: u64,
    /// Those of the fault.
    pub values: Vec<u64>,
}

/// How a call ended.
pub enum Outcome {
    /// All its threads ran.
    Done,
    /// It was told to stop.
    Halted,
    /// At the site with this index.
    Fault(u32),
}

/// Says when some threads are to stop.
#[derive(Clone, Copy)]
pub struct Halt<'a> {
    /// The waits that have run out, and how many had when the launch was queued.
    pub(crate) timeouts: (&'a AtomicU64, u64),
    /// The first cohort that need not run, and their own.
    pub(crate) cohorts: (&'a AtomicU64, u64),
}

impl Halt<'_> {
    #[inline(always)]
    pub(crate) fn has_timed_out(self) -> bool {
        self.timeouts.0.load(Relaxed) != self.timeouts.1
    }

    /// Whether they are.
    #[inline(always)]
    pub fn is_due(self) -> bool {
        self.has_timed_out() || self.cohorts.0.load(Relaxed) <= self.cohorts.1
    }
}

impl<'a> Call<'a> {
    /// # Safety
    ///
    /// There is a `T` at this offset of the arguments.
    #[inline(always)]
    pub unsafe fn argument<T>(&self, offset: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.arguments.as_ptr().add(offset).cast::<T>().read_unaligned() }
    }

    /// # Safety
    ///
    /// There is a slice at this offset, of elements of this size, which nothing writes.
    #[inline]
    pub unsafe fn slice(&self, offset: usize, element: usize) -> &'a [u8] {
        // SAFETY: the caller's promise.
        unsafe {
            match self.argument::<usize>(offset + abi::SLICE_LEN as usize) * element {
                0 => &[],
                size => std::slice::from_raw_parts(self.buffer(offset), size),
            }
        }
    }

    /// # Safety
    ///
    /// There is a slice at this offset.
    #[inline(always)]
    pub unsafe fn buffer(&self, offset: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        std::ptr::with_exposed_provenance_mut(unsafe { self.argument(offset) })
    }

    /// Notes that the thread at `x` has faulted.
    #[cold]
    pub fn fault(&mut self, site: u32, x: u64, values: &[u64]) -> Outcome {
        (self.first[0], self.values) = (x, values.to_vec());
        Outcome::Fault(site)
    }
}

/// # Safety
///
/// The byte `index * scale + offset`, in wrapping arithmetic, is in the memory that starts at `start`.
#[inline(always)]
pub unsafe fn at(start: *mut u8, index: u64, scale: u64, offset: u64) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe { start.add(index.wrapping_mul(scale).wrapping_add(offset) as usize) }
}

/// Memory that starts a cache line.
#[repr(align(64))]
pub struct Aligned<T>(pub T);

/// Group memory whose size is not known until the launch.
pub fn zeroed(size: u32) -> Vec<u64> {
    vec![0; size.div_ceil(8) as usize]
}

/// How many of `len` positions are below a bound.
#[inline]
pub fn cut(bound: i128, len: u64) -> u64 {
    bound.max(0).min(len.into()) as u64
}

/// Combines the first `count` values of `tree` in [a reduction's order](kernel_ir::Reduce). The rest is room for that.
#[inline(always)]
pub fn in_pairs<T: Copy>(tree: &mut [T], count: usize, mut combine: impl FnMut(T, T) -> T) -> T {
    let (mut level, mut room) = tree.split_at_mut(count);
    while let [_, .., last] = *level {
        let (next, rest) = room.split_at_mut(level.len().div_ceil(2));
        next[next.len() - 1] = last;
        for (value, &[left, right]) in next.iter_mut().zip(level.as_chunks().0) {
            *value = combine(left, right);
        }
        (level, room) = (next, rest);
    }
    level[0]
}

/// The IR's cast of this name.
#[inline]
pub fn half_to_float(half: u16) -> f32 {
    f32::from_bits(eval::cast(CastOp::HalfToFloat, Type::I16, Type::F32, half.into()) as u32)
}

/// The IR's cast of this name.
#[inline]
pub fn float_to_half(float: f32) -> u16 {
    eval::cast(CastOp::FloatToHalf, Type::F32, Type::I16, float.to_bits().into()) as u16
}

/// The sum of two halves, with one rounding.
pub fn add_halves(a: u16, b: u16) -> u16 {
    (f16::from_bits(a) + f16::from_bits(b)).to_bits()
}

/// Stands where the compiler has found that no thread gets.
#[cold]
pub fn unreachable() -> ! {
    panic!("internal error: unreachable code ran")
}
