//! Constant tables.
//!
//! SPIR-V has only arrays that are private to a thread. A driver may copy one for each thread, and takes minutes to
//! compile a large one. So those are in device memory, which the host fills as [`abi::TABLE_TEXT`] says.

use std::fmt::Write;

use kernel_ir::spirv::{Op, StorageClass, Word};
use kernel_ir::{Address, IdMap, TableId, Type, abi};

use super::function::FunctionWriter;
use super::memory::Access;
use super::writer::{Global, ModuleWriter, Shape};

/// The bytes in the largest table that is an array.
const SMALL: usize = 256;
/// The words in one text. SPIR-V limits a string to 65,535 characters.
const TEXT_WORDS: usize = 4096;

/// The tables that are in device memory.
#[derive(Default)]
pub(super) struct LargeTables {
    bytes: Vec<u8>,
    offsets: IdMap<TableId, u32>,
}

impl LargeTables {
    fn offset(&mut self, table: TableId, bytes: &[u8]) -> u32 {
        if let Some(&offset) = self.offsets.get(table) {
            return offset;
        }
        let offset = self.bytes.len().next_multiple_of(size_of::<u64>());
        self.bytes.resize(offset, 0);
        self.bytes.extend(bytes);
        self.offsets.insert(table, offset as u32);
        offset as u32
    }

    pub fn texts(&self) -> impl Iterator<Item = String> {
        self.bytes.as_chunks().0.chunks(TEXT_WORDS).map(|words| {
            let mut text = abi::TABLE_TEXT.to_owned();
            for &word in words {
                write!(text, "{:08x}", u32::from_le_bytes(word)).expect("a string can grow");
            }
            text
        })
    }
}

impl FunctionWriter<'_> {
    pub(super) fn load_from_table(&mut self, table: TableId, from: &Address, ty: Type) -> Word {
        let bytes = &self.legal.module.tables[table].bytes;
        if bytes.len() > SMALL {
            let module = &mut *self.code.module;
            let offset = module.large_tables.offset(table, bytes);
            let halves = abi::TABLE_ADDRESS.map(|id| module.spec_constant(id, 0));
            let lane = module.register(Type::I32);
            let pair = module.ty(Shape::Vector(lane, 2));
            let pair = self.code.instruction(Op::CompositeConstruct, pair, &halves);
            let base = self.code.op(Op::Bitcast, Type::I64, &[pair]);
            let start = self.load_address(base, from);
            let place = self.code.place(start, offset + from.offset, (ty, 1), Access::ReadOnly);
            return self.code.read(place);
        }
        let variable = self.code.module.global(Global::Table(table, ty), |module| {
            let (contents, ty) = contents(module, bytes, ty);
            (ty, Some(contents))
        });
        let (element, index) = (self.code.module.register(ty), self.element_index(from, ty));
        let pointer = self.code.chain(StorageClass::Private, element, &[variable, index]);
        self.code.op(Op::Load, ty, &[pointer])
    }
}

/// A table's bytes as a constant array of `ty`, and the array's type.
fn contents(module: &mut ModuleWriter, bytes: &[u8], ty: Type) -> (Word, Word) {
    let (element, size) = (module.register(ty), ty.size());
    let values = bytes.chunks_exact(size as usize).map(|chunk| abi::read(chunk, 0, size));
    let mut elements: Vec<Word> = values.map(|bits| module.constant(ty, bits)).collect();
    elements.resize(elements.len().max(1), module.constant(ty, 0));
    module.array(element, &elements)
}
