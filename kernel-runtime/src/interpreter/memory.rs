//! Loads and stores. Each is checked against its root, whatever the compiler proved.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use kernel_ir::{Arena, Id, ParamId, ParamKind, Signature, Table, TableId, Type, abi};

use super::mask::{CHUNK, Mask, Ones};
use super::registers::{Register, Registers};

/// A root, as the machine finds it.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Buffer(ParamId),
    Table(TableId),
    /// These bytes of each lane's frame.
    Slot {
        start: usize,
        size: usize,
    },
}

/// Moves `value` to or from the byte `index * scale + offset` of a place.
pub struct Access {
    pub place: Place,
    pub index: Option<Register>,
    pub scale: u32,
    pub offset: u32,
    pub value: Register,
    pub ty: Type,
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

    #[cold]
    fn out_of_bounds(&self, at: u64, size: usize) -> ! {
        panic!(
            "internal error, or a mistake in the kernel's unsafe code: an unchecked access to byte \
             {at} of {:?}, which has {size} bytes",
            self.place
        )
    }
}

/// An unsigned integer that is accessed in one piece.
trait Scalar {
    fn read(bytes: &[u8]) -> u64;
    fn write(bytes: &mut [u8], bits: u64);
    /// # Safety
    /// `at` is aligned and valid for reads, and all accesses that race with this one are atomic.
    unsafe fn load(at: *mut Self) -> u64;
    /// # Safety
    /// As for `load`, and `at` is valid for writes.
    unsafe fn store(at: *mut Self, bits: u64);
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
    /// What [`Program::run`](super::Program::run) requires must hold for as long as they are used.
    pub unsafe fn all_in(block: &[u8], signature: &Signature) -> Vec<Buffer> {
        let word = |offset| argument(block, offset, Type::I64) as usize;
        let buffers = signature.params().iter().map(|param| match param.kind {
            ParamKind::Value => Buffer::default(),
            _ => Buffer {
                address: word(param.offset),
                size: word(param.offset + abi::SLICE_LEN) * param.layout.size() as usize,
            },
        });
        buffers.collect()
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

/// All that one batch can access.
pub struct Memory<'a> {
    buffers: &'a [Buffer],
    tables: &'a Arena<TableId, Table>,
    /// Each lane's slots, one lane after another.
    frames: Vec<u8>,
    frame_stride: usize,
}

impl<'a> Memory<'a> {
    pub fn new(
        buffers: &'a [Buffer],
        tables: &'a Arena<TableId, Table>,
        frame_size: usize,
        lanes: usize,
    ) -> Self {
        // With an odd number of cache lines, the lanes' copies of a local fall in different sets.
        const LINE: usize = 64;
        let frame_stride =
            if frame_size <= LINE { frame_size } else { (frame_size.div_ceil(LINE) | 1) * LINE };
        Memory { buffers, tables, frames: vec![0; frame_stride * lanes], frame_stride }
    }

    pub fn load(&self, access: &Access, registers: &mut Registers, mask: &Mask) {
        match access.ty.size() {
            1 => self.load_as::<u8>(access, registers, mask),
            2 => self.load_as::<u16>(access, registers, mask),
            4 => self.load_as::<u32>(access, registers, mask),
            _ => self.load_as::<u64>(access, registers, mask),
        }
    }

    pub fn store(&mut self, access: &Access, registers: &Registers, mask: &Mask) {
        match access.ty.size() {
            1 => self.store_as::<u8>(access, registers, mask),
            2 => self.store_as::<u16>(access, registers, mask),
            4 => self.store_as::<u32>(access, registers, mask),
            _ => self.store_as::<u64>(access, registers, mask),
        }
    }

    fn load_as<S: Scalar>(&self, access: &Access, registers: &mut Registers, mask: &Mask) {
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
                    let bytes = &self.tables[table].bytes;
                    access.each_lane::<S>(registers, running, bytes.len(), |lane, at| {
                        bits[lane] = S::read(&bytes[at..]);
                    });
                }
                Place::Slot { start, size } => {
                    access.each_lane::<S>(registers, running, size, |lane, at| {
                        let frame = (chunk * CHUNK + lane) * self.frame_stride;
                        bits[lane] = S::read(&self.frames[frame + start + at..]);
                    });
                }
            }
            if access.ty == Type::Bool {
                bits = bits.map(|byte| byte.min(1));
            }
            registers.write(access.value, chunk, &bits);
        }
    }

    fn store_as<S: Scalar>(&mut self, access: &Access, registers: &Registers, mask: &Mask) {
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
                        let frame = (chunk * CHUNK + lane) * self.frame_stride;
                        S::write(&mut self.frames[frame + start + at..], bits[lane]);
                    });
                }
                Place::Table(_) => unreachable!("the module is verified"),
            }
        }
    }
}
