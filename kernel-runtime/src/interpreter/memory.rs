//! Loads and stores. Each is checked against its root, whatever the compiler proved.

use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use kernel_ir::{Id, ParamId, ParamKind, SharedId, Signature, SourceId, TableId, Type, abi};

use super::checker::Watcher;
use super::code::Code;
use super::mask::{CHUNK, Mask, Ones};
use super::registers::{Register, Registers};
use crate::driver::surface::image_extent;

/// A root, as the machine finds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Buffer(ParamId),
    Table(TableId),
    Shared(SharedId),
    /// Wherever each lane's pointer leads.
    Pointer(Register),
    /// These bytes of each lane's frame.
    Slot {
        start: usize,
        size: usize,
    },
}

impl Place {
    /// The place that all the pointers in this one lead into, as offsets.
    pub fn pointee(self, code: &Code) -> Option<Place> {
        match self {
            Place::Table(_) => Some(self),
            Place::Buffer(param) => code.module.signature.pointee(param).map(Place::Buffer),
            _ => None,
        }
    }
}

/// Moves `value` to or from the byte `index * scale + offset` of a place.
pub struct Access {
    pub place: Place,
    pub index: Option<Register>,
    pub scale: u32,
    pub offset: u32,
    pub value: Register,
    pub ty: Type,
    pub source: SourceId,
}

impl Access {
    /// Visits the running lanes of a chunk, each with the byte of its place at which it accesses an
    /// `S`. That byte and the rest of the `S` are inside the place's `size` bytes.
    #[inline(always)]
    fn each_lane<S>(
        &self,
        registers: &Registers,
        (chunk, lanes): (usize, u32),
        size: usize,
        mut visit: impl FnMut(usize, usize),
    ) {
        let indices = self.index.map_or([0; CHUNK], |index| registers.read(index, chunk));
        let (scale, offset) = (u64::from(self.scale), u64::from(self.offset));
        let starts = (size as u64 + 1).saturating_sub(size_of::<S>() as u64);
        for lane in Ones(lanes) {
            let at = indices[lane].wrapping_mul(scale).wrapping_add(offset);
            if at >= starts {
                self.out_of_bounds(at, size);
            }
            visit(lane, at as usize);
        }
    }

    /// Checks that an `S` at byte `at` is inside `size` bytes.
    fn inside<S>(&self, at: u64, size: usize) -> usize {
        if at.saturating_add(size_of::<S>() as u64) > size as u64 {
            self.out_of_bounds(at, size);
        }
        at as usize
    }

    #[cold]
    pub fn out_of_bounds(&self, at: u64, size: usize) -> ! {
        panic!(
            "internal error, or a mistake in the kernel's unsafe code: an unchecked access to byte \
             {at} of {:?}, which has {size} bytes",
            self.place
        )
    }
}

/// An unsigned integer that is accessed in one piece.
pub trait Scalar {
    fn read(bytes: &[u8]) -> u64;
    fn write(bytes: &mut [u8], bits: u64);
    /// # Safety
    /// `at` is aligned and valid for reads, and all accesses that race with this one are atomic.
    unsafe fn load(at: *mut Self) -> u64;
    /// # Safety
    /// As for `load`, and `at` is valid for writes.
    unsafe fn store(at: *mut Self, bits: u64);
    /// Replaces the bits with what `new` makes of them, if anything, and gives the old ones.
    /// # Safety
    /// As for `load`, and `at` is valid for writes if `new` asks for one.
    unsafe fn update(at: *mut Self, new: &dyn Fn(u64) -> Option<u64>) -> u64;
}

macro_rules! scalar {
    ($($int:ty: $atomic:ty),*) => {$(
        impl Scalar for $int {
            #[inline(always)]
            fn read(bytes: &[u8]) -> u64 {
                Self::from_le_bytes(*bytes.first_chunk().expect("the access is in bounds")).into()
            }
            #[inline(always)]
            fn write(bytes: &mut [u8], bits: u64) {
                bytes[..size_of::<Self>()].copy_from_slice(&(bits as Self).to_le_bytes());
            }
            #[inline(always)]
            unsafe fn load(at: *mut Self) -> u64 {
                // SAFETY: the caller's promise. A relaxed load is allowed of read-only memory too.
                Self::from_le(unsafe { <$atomic>::from_ptr(at) }.load(Relaxed)).into()
            }
            #[inline(always)]
            unsafe fn store(at: *mut Self, bits: u64) {
                // SAFETY: the caller's promise.
                unsafe { <$atomic>::from_ptr(at) }.store((bits as Self).to_le(), Relaxed)
            }
            unsafe fn update(at: *mut Self, new: &dyn Fn(u64) -> Option<u64>) -> u64 {
                // SAFETY: the caller's promise.
                let atomic = unsafe { <$atomic>::from_ptr(at) };
                let (Ok(old) | Err(old)) =
                    atomic.fetch_update(SeqCst, SeqCst, |old| Some(new(old.into())? as Self));
                old.into()
            }
        }
    )*};
}
scalar!(u8: AtomicU8, u16: AtomicU16, u32: AtomicU32, u64: AtomicU64);

/// A slice argument's bytes, which all cores share.
#[derive(Clone, Copy, Default)]
pub struct Buffer {
    address: usize,
    size: usize,
}

impl Buffer {
    /// One for each parameter. It is empty for a parameter that is not a slice.
    ///
    /// # Safety
    ///
    /// What [`Program::start`](super::Program::start) requires must hold for as long as they are used.
    pub unsafe fn all_in(block: &[u8], signature: &Signature) -> Vec<Buffer> {
        let word = |offset| argument(block, offset, Type::I64) as usize;
        let buffers = signature.params().iter().map(|param| match param.kind {
            ParamKind::Value | ParamKind::Spec | ParamKind::Sampler => Buffer::default(),
            ParamKind::Image | ParamKind::ImageMut => {
                let texels: usize = image_extent(block, param).iter().product();
                Buffer { address: word(param.offset), size: texels * param.layout.size() as usize }
            }
            _ => Buffer {
                address: word(param.offset),
                size: word(param.offset + abi::SLICE_LEN) * param.layout.size() as usize,
            },
        });
        buffers.collect()
    }

    pub fn addresses(self) -> Range<usize> {
        self.address..self.address + self.size
    }

    #[inline(always)]
    fn aligned<S>(self, at: usize) -> *mut S {
        let address = self.address + at;
        assert!(address.is_multiple_of(size_of::<S>()), "internal error: a misaligned access");
        std::ptr::with_exposed_provenance_mut(address)
    }
}

/// A scalar of an argument block.
pub fn argument(block: &[u8], offset: u32, ty: Type) -> u64 {
    let bytes = &block[offset as usize..][..ty.size() as usize];
    let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    if ty == Type::Bool { bits.min(1) } else { bits }
}

/// Each lane's slots, one lane after another.
pub struct Frames {
    bytes: Vec<u8>,
    stride: usize,
}

impl Frames {
    pub fn new(size: usize, lanes: usize) -> Frames {
        // With an odd number of cache lines, the lanes' copies of a local fall in different sets.
        const LINE: usize = 64;
        let stride = if size <= LINE { size } else { (size.div_ceil(LINE) | 1) * LINE };
        Frames { bytes: vec![0; stride * lanes], stride }
    }
}

/// What the batches of a cohort share.
pub struct Memory<'a> {
    pub code: &'a Code,
    buffers: &'a [Buffer],
    /// Each allocation of group memory.
    shared: Vec<Vec<u8>>,
    pub watcher: Option<Watcher>,
}

impl<'a> Memory<'a> {
    pub fn new(code: &'a Code, buffers: &'a [Buffer], watcher: Option<Watcher>) -> Self {
        let shared = code.module.shared.values().map(|shared| vec![0; shared.size as usize]);
        Memory { code, buffers, shared: shared.collect(), watcher }
    }

    /// Whether [`Memory::load`] or [`Memory::store`] can make an access, a chunk at a time.
    #[inline]
    pub fn is_direct(&self, access: &Access) -> bool {
        match access.place {
            Place::Slot { .. } => true,
            _ if access.ty == Type::Ptr => false,
            Place::Table(_) => true,
            Place::Buffer(_) | Place::Shared(_) => self.watcher.is_none(),
            Place::Pointer(_) => false,
        }
    }

    /// Replaces one lane's scalar with what `new` makes of it, if anything, in one indivisible
    /// step. Gives the old one.
    pub fn update<S: Scalar>(
        &mut self,
        access: &Access,
        frames: &mut Frames,
        lane: usize,
        (place, at): (Place, u64),
        new: &dyn Fn(u64) -> Option<u64>,
    ) -> u64 {
        let read_only = |old| assert!(new(old).is_none(), "internal error: {place:?} is read-only");
        let bytes = match place {
            Place::Buffer(param) => {
                let buffer = self.buffers[param.index()];
                let address = buffer.aligned(access.inside::<S>(at, buffer.size));
                if self.code.module.signature.param(param).kind.is_writable() {
                    // SAFETY: it is aligned and inside a writable buffer, which is accessed atomically.
                    return unsafe { S::update(address, new) };
                }
                // SAFETY: it is aligned and inside the buffer, which is accessed atomically.
                let old = unsafe { S::load(address) };
                read_only(old);
                return old;
            }
            Place::Table(table) => {
                let bytes = &self.code.module.tables[table].bytes;
                let old = S::read(&bytes[access.inside::<S>(at, bytes.len())..]);
                read_only(old);
                return old;
            }
            Place::Shared(id) => &mut self.shared[id.index()][..],
            Place::Slot { start, size } => {
                &mut frames.bytes[lane * frames.stride + start..][..size]
            }
            Place::Pointer(_) => unreachable!("a pointer leads to a root"),
        };
        let at = access.inside::<S>(at, bytes.len());
        let old = S::read(&bytes[at..]);
        if let Some(bits) = new(old) {
            S::write(&mut bytes[at..], bits);
        }
        old
    }

    pub fn load(&self, access: &Access, frames: &Frames, registers: &mut Registers, mask: &Mask) {
        match access.ty.size() {
            1 => self.load_as::<u8>(access, frames, registers, mask),
            2 => self.load_as::<u16>(access, frames, registers, mask),
            4 => self.load_as::<u32>(access, frames, registers, mask),
            _ => self.load_as::<u64>(access, frames, registers, mask),
        }
    }

    pub fn store(
        &mut self,
        access: &Access,
        frames: &mut Frames,
        registers: &Registers,
        mask: &Mask,
    ) {
        match access.ty.size() {
            1 => self.store_as::<u8>(access, frames, registers, mask),
            2 => self.store_as::<u16>(access, frames, registers, mask),
            4 => self.store_as::<u32>(access, frames, registers, mask),
            _ => self.store_as::<u64>(access, frames, registers, mask),
        }
    }

    fn load_as<S: Scalar>(
        &self,
        access: &Access,
        frames: &Frames,
        registers: &mut Registers,
        mask: &Mask,
    ) {
        let mut bits = [0; CHUNK];
        for running @ (chunk, _) in mask.chunks() {
            match access.place {
                Place::Buffer(param) => {
                    let buffer = self.buffers[param.index()];
                    access.each_lane::<S>(registers, running, buffer.size, |lane, at| {
                        // SAFETY: it is aligned and inside the buffer, which is accessed atomically.
                        bits[lane] = unsafe { S::load(buffer.aligned(at)) };
                    });
                }
                Place::Table(table) => {
                    let bytes = &self.code.module.tables[table].bytes;
                    access.each_lane::<S>(registers, running, bytes.len(), |lane, at| {
                        bits[lane] = S::read(&bytes[at..]);
                    });
                }
                Place::Slot { start, size } => {
                    access.each_lane::<S>(registers, running, size, |lane, at| {
                        let frame = (chunk * CHUNK + lane) * frames.stride;
                        bits[lane] = S::read(&frames.bytes[frame + start + at..]);
                    });
                }
                Place::Shared(id) => {
                    let bytes = &self.shared[id.index()];
                    access.each_lane::<S>(registers, running, bytes.len(), |lane, at| {
                        bits[lane] = S::read(&bytes[at..]);
                    });
                }
                Place::Pointer(_) => unreachable!("the access is direct"),
            }
            if access.ty == Type::Bool {
                bits = bits.map(|byte| byte.min(1));
            }
            registers.write(access.value, chunk, &bits);
        }
    }

    fn store_as<S: Scalar>(
        &mut self,
        access: &Access,
        frames: &mut Frames,
        registers: &Registers,
        mask: &Mask,
    ) {
        for running @ (chunk, _) in mask.chunks() {
            let bits = registers.read(access.value, chunk);
            match access.place {
                Place::Buffer(param) => {
                    let buffer = self.buffers[param.index()];
                    access.each_lane::<S>(registers, running, buffer.size, |lane, at| {
                        // SAFETY: it is aligned and inside the buffer, which is accessed atomically.
                        // The verifier allows stores to writable buffers alone.
                        unsafe { S::store(buffer.aligned(at), bits[lane]) };
                    });
                }
                Place::Slot { start, size } => {
                    access.each_lane::<S>(registers, running, size, |lane, at| {
                        let frame = (chunk * CHUNK + lane) * frames.stride;
                        S::write(&mut frames.bytes[frame + start + at..], bits[lane]);
                    });
                }
                Place::Shared(id) => {
                    let bytes = &mut self.shared[id.index()];
                    access.each_lane::<S>(registers, running, bytes.len(), |lane, at| {
                        S::write(&mut bytes[at..], bits[lane]);
                    });
                }
                Place::Table(_) => unreachable!("the module is verified"),
                Place::Pointer(_) => unreachable!("the access is direct"),
            }
        }
    }
}
