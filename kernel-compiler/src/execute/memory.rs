//! The executor's memory: an area for each buffer, then each table, then each live slot.
//!
//! A pointer is an area's number in its top bits and a byte offset below, so that it can be stored,
//! selected and moved as any other 64 bits.

use std::collections::BTreeSet;

use kernel_ir::{Function, Module, ParamKind, Type};

use super::Stop;

const OFFSET_BITS: u32 = 48;

pub(super) struct Area {
    pub bytes: Vec<u8>,
    /// The device address of the first byte, which decides what is aligned.
    pub address: u64,
    pub align: u32,
    /// The offsets at which pointers have been stored.
    pub pointers: BTreeSet<usize>,
    writable: bool,
}

impl Area {
    fn new(bytes: Vec<u8>, align: u32, writable: bool) -> Area {
        Area { bytes, address: 0, align, pointers: BTreeSet::new(), writable }
    }
}

pub(super) struct Memory {
    pub areas: Vec<Area>,
    /// What unwritten bytes hold.
    filler: u8,
}

/// A pointer to an area's first byte. It is never zero, so an unwritten pointer leads nowhere.
pub(super) fn pointer_to(area: usize) -> u64 {
    (area as u64 + 1) << OFFSET_BITS
}

/// A pointer's area, which may not exist, and its offset there.
fn split(pointer: u64) -> (usize, u64) {
    (((pointer >> OFFSET_BITS) as usize).wrapping_sub(1), pointer & ((1 << OFFSET_BITS) - 1))
}

/// Reads a scalar from the start of `bytes`.
pub(super) fn decode(ty: Type, bytes: &[u8]) -> u64 {
    let (mut bits, mut at) = (0, ty.size() as usize);
    while at > 0 {
        at -= 1;
        bits = bits << 8 | bytes[at] as u64;
    }
    if matches!(ty, Type::Bool) { (bits != 0) as u64 } else { bits }
}

/// Writes a scalar to the start of `bytes`.
pub(super) fn encode(bits: u64, size: usize, bytes: &mut [u8]) {
    let mut at = 0;
    while at < size {
        bytes[at] = (bits >> (8 * at)) as u8;
        at += 1;
    }
}

impl Memory {
    /// The module's tables, and an empty buffer for each parameter.
    pub fn new(module: &Module, filler: u8) -> Self {
        let params = module.signature.params().iter();
        let buffers =
            params.map(|param| Area::new(Vec::new(), 1, param.kind == ParamKind::SliceMut));
        let tables =
            module.tables.values().map(|table| Area::new(table.bytes.clone(), table.align, false));
        Memory { areas: buffers.chain(tables).collect(), filler }
    }

    /// The bits of a value that nothing specifies.
    pub fn unspecified(&self) -> u64 {
        u64::from_le_bytes([self.filler; 8])
    }

    /// Adds a function's slots, and gives the area of the first.
    pub fn push_slots(&mut self, function: &Function) -> usize {
        let first = self.areas.len();
        for slot in function.slots.values() {
            let bytes = vec![self.filler; slot.size as usize];
            self.areas.push(Area::new(bytes, slot.align, true));
        }
        first
    }

    pub fn pop_slots(&mut self, first: usize) {
        self.areas.truncate(first);
    }

    pub fn take(&mut self, area: usize) -> Vec<u8> {
        std::mem::take(&mut self.areas[area].bytes)
    }

    pub fn read(&mut self, pointer: u64, len: usize) -> Result<&[u8], Stop> {
        self.access(pointer, len, false).map(|bytes| &*bytes)
    }

    pub fn write(&mut self, pointer: u64, len: usize) -> Result<&mut [u8], Stop> {
        self.access(pointer, len, true)
    }

    /// One in a table is an offset in that table.
    pub fn read_pointer(&mut self, at: u64) -> Result<u64, Stop> {
        let bits = decode(Type::Ptr, self.read(at, size_of::<u64>())?);
        let (area, _) = self.locate(at).ok_or(Stop::OutOfBounds)?;
        Ok(if self.areas[area].writable { bits } else { pointer_to(area).wrapping_add(bits) })
    }

    pub fn write_pointer(&mut self, at: u64, pointer: u64) -> Result<(), Stop> {
        encode(pointer, size_of::<u64>(), self.write(at, size_of::<u64>())?);
        let (area, offset) = self.locate(at).ok_or(Stop::OutOfBounds)?;
        self.areas[area].pointers.insert(offset);
        Ok(())
    }

    /// The area that a pointer leads to, and the offset in it.
    pub fn locate(&self, pointer: u64) -> Option<(usize, usize)> {
        let (area, offset) = split(pointer);
        (area < self.areas.len()).then_some((area, offset as usize))
    }

    fn access(&mut self, pointer: u64, len: usize, writes: bool) -> Result<&mut [u8], Stop> {
        let (number, offset) = split(pointer);
        let areas = self.areas.as_mut_slice();
        if number >= areas.len() {
            return Err(Stop::OutOfBounds);
        }
        let area = &mut areas[number];
        if offset + len as u64 > area.bytes.len() as u64 || (writes && !area.writable) {
            return Err(Stop::OutOfBounds);
        }
        if !(area.address + offset).is_multiple_of(len as u64) {
            return Err(Stop::Misaligned);
        }
        Ok(&mut area.bytes.as_mut_slice()[offset as usize..])
    }
}
