//! Where accesses lead. Each is checked against its area, whatever the compiler proved.

use std::ptr;
use std::sync::Arc;

use super::affine::{Affine, Kind};
use super::code::Tag;
use super::registers::{Form, Register, Registers, Word};

/// A pointer is the index of an area, above this many bits of offset.
pub const OFFSET_BITS: u32 = 47;

/// The bits of a pointer to an area's first byte, unless there are too many areas.
pub fn pointer_to(area: usize) -> Option<u64> {
    (area as u64).checked_mul(1 << OFFSET_BITS)
}

/// A piece of memory.
pub struct Area {
    /// Where it is.
    pub storage: Storage,
    /// The area that the pointers in it lead into, if it holds them as offsets.
    pub pointee: Option<usize>,
}

/// What an [`Area`] is.
pub enum Storage {
    /// The launch's buffer with this index.
    Buffer(usize),
    /// Constants, in whole words for their alignment, and how many bytes they are.
    Table(Arc<[u64]>, usize),
    /// So many bytes for each group.
    Group(usize),
    /// So many bytes for each lane, which are accessed no more than `granule` at a time. The lanes' granules take turns.
    Local { size: usize, granule: Size },
}

impl Storage {
    /// The words of a table of these bytes.
    pub fn words(bytes: &[u8]) -> Arc<[u64]> {
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        bytes.chunks(8).map(word).collect()
    }
}

/// Memory that all cores share.
#[derive(Clone, Copy, Default)]
pub struct Buffer {
    /// Its first byte, whose provenance is exposed.
    pub address: usize,
    /// Bytes.
    pub size: usize,
    /// Whether the kernel may write to it.
    pub is_writable: bool,
}

impl Buffer {
    /// Whether it overlaps a writable one.
    pub fn is_written(&self, all: &[Buffer]) -> bool {
        let overlaps = |it: &Buffer| {
            it.address < self.address + self.size && self.address < it.address + it.size
        };
        all.iter().any(|it| it.is_writable && overlaps(it))
    }
}

/// The bytes of a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    One = 1,
    Two = 2,
    Four = 4,
    Eight = 8,
}

/// What an address counts from.
#[derive(Clone, Copy)]
pub enum Place {
    /// The area with this index.
    Area(u32),
    /// Wherever each lane's pointer leads.
    Pointer(Register),
}

/// The scalar at the byte `index * scale + offset` of a place, in wrapping arithmetic.
#[derive(Clone, Copy)]
pub struct Access {
    /// What it counts from.
    pub place: Place,
    /// A wide register.
    pub index: Register,
    /// Bytes.
    pub scale: u32,
    /// Bytes.
    pub offset: u32,
    /// The scalar's size, to which it is aligned.
    pub size: Size,
    /// Whether the scalar is a pointer.
    pub is_pointer: bool,
    /// For the observer.
    pub tag: Tag,
}

/// Who may write a [`Region`].
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// Nobody, during the launch.
    Constant,
    /// Others may, since it overlaps a buffer that is written.
    Watched,
    /// Any core.
    Global,
    /// This core.
    Group,
    /// Each lane has its own, which starts this many bytes after the one before.
    Local(Size),
}

/// An area, as one batch finds it.
#[derive(Clone, Copy)]
pub struct Region {
    pub start: *mut u8,
    pub size: usize,
    pub sharing: Sharing,
    /// For locals, the lanes that take turns.
    pub lanes: usize,
    pub pointee: Option<usize>,
}

// SAFETY: it leads to buffers that cores may share, or to memory that moves between threads with it.
unsafe impl Send for Region {}

impl Region {
    pub fn of_buffer(buffers: &[Buffer], index: usize) -> Region {
        let Buffer { address, size, is_writable } = buffers[index];
        let sharing = match is_writable {
            true => Sharing::Global,
            false if buffers[index].is_written(buffers) => Sharing::Watched,
            false => Sharing::Constant,
        };
        Region {
            start: ptr::with_exposed_provenance_mut(address),
            size,
            sharing,
            lanes: 0,
            pointee: None,
        }
    }

    #[inline(always)]
    pub fn assert_writable(&self) {
        let is_read_only = matches!(self.sharing, Sharing::Constant | Sharing::Watched);
        assert!(!is_read_only, "internal error: a store to memory that is read-only");
    }

    /// One more than the last byte at which a scalar can start.
    #[inline(always)]
    pub fn limit(&self, size: usize) -> u64 {
        (self.size as u64 + 1).saturating_sub(size as u64)
    }

    /// The address of a lane's scalar of `size` bytes at a byte, which is checked.
    #[inline(always)]
    pub fn locate(&self, at: u64, size: usize, lane: usize) -> *mut u8 {
        if at >= self.limit(size) || at & (size as u64 - 1) != 0 {
            out_of_bounds(at, self.size);
        }
        let at = at as usize;
        self.start.wrapping_add(match self.sharing {
            Sharing::Local(granule) => {
                let within = at & (granule as usize - 1);
                (at - within) * self.lanes + lane * granule as usize + within
            }
            _ => at,
        })
    }
}

#[cold]
pub fn out_of_bounds(at: u64, size: usize) -> ! {
    panic!(
        "internal error, or a mistake in the kernel's unsafe code: an unchecked access to byte {at} of {size}"
    )
}

/// The addresses of an access, which are in its region for each lane from the first that runs to the last.
#[derive(Clone, Copy)]
pub struct Pattern {
    origin: *mut u8,
    /// Bytes from the origin.
    pub offsets: Affine,
}

impl Pattern {
    #[inline(always)]
    pub fn at<S>(&self, lane: usize, row: u32) -> *mut S {
        self.origin.wrapping_add(self.offsets.at(lane as u32, row) as usize).cast()
    }
}

impl Access {
    #[inline(always)]
    pub(super) fn byte(&self, index: u64) -> u64 {
        index.wrapping_mul(self.scale.into()).wrapping_add(self.offset.into())
    }

    /// Its addresses, if they are affine and can be checked together. It has no jump if the running lanes are in one row.
    #[inline(always)]
    pub(super) fn pattern<S>(&self, region: &Region, registers: &Registers) -> Option<Pattern> {
        let (index, running) = (registers.cell(self.index), &registers.running);
        let bytes = Affine {
            base: self.byte(index.affine().base),
            ..index.affine().times(self.scale.into())
        };
        match (index.form, region.sharing) {
            (Form::Uniform, sharing) => {
                let step = if let Sharing::Local(granule) = sharing { granule as u64 } else { 0 };
                let origin = region.locate(bytes.base, size_of::<S>(), 0);
                Some(Pattern { origin, offsets: Affine { base: 0, step, jump: 0 } })
            }
            (Form::Lanes, _) | (_, Sharing::Local(_)) => None,
            (Form::Affine, _) => {
                let mut offsets = bytes;
                if bytes.jump != 0
                    && running.rows.of(running.first) == running.rows.of(running.last)
                {
                    offsets = Affine {
                        base: bytes.at(0, running.rows.of(running.first)),
                        jump: 0,
                        ..bytes
                    };
                }
                let is_inside = (offsets.exact(Kind::SIZE, running)?.greatest as u64)
                    < region.limit(size_of::<S>());
                let is_aligned =
                    (offsets.base | offsets.step | offsets.jump) & (size_of::<S>() as u64 - 1) == 0;
                (is_inside && is_aligned).then_some(Pattern { origin: region.start, offsets })
            }
        }
    }
}

/// An unsigned integer in memory.
pub trait Scalar: Copy {
    /// What holds it in a register.
    type Word: Word;
    fn widen(self) -> Self::Word;
    fn narrow(word: Self::Word) -> Self;
}

macro_rules! scalars {
    ($($scalar:ty: $word:ty),*) => {$(
        impl Scalar for $scalar {
            type Word = $word;

            #[inline(always)]
            fn widen(self) -> $word {
                self.into()
            }

            #[inline(always)]
            fn narrow(word: $word) -> Self {
                word as Self
            }
        }
    )*};
}
scalars!(u8: u32, u16: u32, u32: u32, u64: u64);

/// Calls a generic function with the [`Scalar`] of a [`Size`].
macro_rules! sized {
    ($size:expr, $function:ident($($argument:expr),*)) => {
        match $size {
            Size::One => $function::<u8>($($argument),*),
            Size::Two => $function::<u16>($($argument),*),
            Size::Four => $function::<u32>($($argument),*),
            Size::Eight => $function::<u64>($($argument),*),
        }
    };
}
pub(super) use sized;

/// Covers `0..len`, which has at least `N`, with the starts of blocks of `N`. The last may overlap the one before.
#[inline(always)]
pub fn each_block<const N: usize>(len: usize, mut visit: impl FnMut(usize)) {
    let mut start = 0;
    while start + N < len {
        visit(start);
        start += N;
    }
    visit(len - N);
}
