//! Evaluates a constant, and gathers what it refers to.

use kernel_ir::{Function, Id, Module, SlotId, Table, Type};
use rustc_hash::FxHashMap;

use super::memory::{self, Memory};
use super::{Stop, Thread};

/// Runs a function that has no parameters, and gives a table that starts with the final bytes of one of its
/// slots. All that the slot's pointers lead to follows.
///
/// Bytes that were never written are zero. Each instruction and each exit costs one unit of `fuel`.
pub fn slot_after(
    module: &Module,
    function: &Function,
    slot: SlotId,
    fuel: u64,
) -> Result<Table, Stop> {
    let mut thread = Thread::new(module, Memory::new(module, 0), fuel);
    let mut frame = thread.frame(function);
    thread.region(&mut frame, &function.body)?;

    let (mut memory, mut gathered) = (thread.memory, Gathered::default());
    gathered.start_of(frame.first_slot + slot.index(), &mut memory);
    while let Some((area, start)) = gathered.pending.pop() {
        for offset in std::mem::take(&mut memory.areas[area].pointers) {
            let at = start + offset;
            // An enum's other variants leave pointers that lead nowhere.
            let target = memory.locate(memory::decode(Type::Ptr, &gathered.bytes[at..]));
            let target = target.map(|(area, offset)| gathered.start_of(area, &mut memory) + offset);
            memory::encode(target.unwrap_or(0) as u64, size_of::<u64>(), &mut gathered.bytes[at..]);
        }
    }
    Ok(Table { bytes: gathered.bytes, align: gathered.align })
}

#[derive(Default)]
struct Gathered {
    bytes: Vec<u8>,
    align: u32,
    starts: FxHashMap<usize, usize>,
    /// The areas whose pointers have yet to be followed, with their starts.
    pending: Vec<(usize, usize)>,
}

impl Gathered {
    /// Appends an area, unless it is there.
    fn start_of(&mut self, area: usize, memory: &mut Memory) -> usize {
        *self.starts.entry(area).or_insert_with(|| {
            let align = memory.areas[area].align;
            let start = self.bytes.len().next_multiple_of(align as usize);
            self.bytes.resize(start, 0);
            self.bytes.append(&mut memory.take(area));
            self.align = self.align.max(align);
            self.pending.push((area, start));
            start
        })
    }
}
