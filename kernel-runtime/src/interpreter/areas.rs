//! Gives each root that a module accesses an area of the machine's.

use std::collections::HashMap;
use std::sync::Arc;

use kernel_ir::{Function, Id, Module, Root, Type};

use crate::machine::{Area, Size, Storage};

#[derive(Default)]
pub struct Areas {
    pub areas: Vec<Area>,
    /// That of each area.
    pub roots: Vec<Root>,
    /// Each of the module's, in whole words for their alignment.
    pub tables: Vec<Arc<[u64]>>,
    indices: HashMap<Root, usize>,
}

pub fn size_of_type(ty: Type) -> Size {
    match ty.size() {
        1 => Size::One,
        2 => Size::Two,
        4 => Size::Four,
        _ => Size::Eight,
    }
}

impl Areas {
    pub fn new(module: &Module) -> Areas {
        let tables = module.tables.values().map(|table| Storage::words(&table.bytes));
        Areas { tables: tables.collect(), ..Areas::default() }
    }

    /// Nothing recurses, so each function's slots have areas of their own.
    pub fn start_function(&mut self) {
        self.indices.retain(|root, _| !matches!(root, Root::Slot(_)));
    }

    /// The index of a root's area, which can then be accessed `size` bytes at a time.
    pub fn of(&mut self, module: &Module, function: &Function, root: Root, size: Size) -> usize {
        let index =
            self.indices.get(&root).copied().unwrap_or_else(|| self.add(module, function, root));
        if let Storage::Local { granule, .. } = &mut self.areas[index].storage {
            *granule = size.max(*granule);
        }
        index
    }

    fn add(&mut self, module: &Module, function: &Function, root: Root) -> usize {
        let mut pointee = None;
        let storage = match root {
            Root::Buffer(param) => {
                let held = module.signature.pointee(param).map(Root::Buffer);
                pointee = held.map(|root| self.of(module, function, root, Size::Eight));
                Storage::Buffer(param.index())
            }
            Root::Table(table) => {
                pointee = Some(self.areas.len());
                Storage::Table(
                    Arc::clone(&self.tables[table.index()]),
                    module.tables[table].bytes.len(),
                )
            }
            Root::Shared(id) => Storage::Group(module.shared[id].size as usize),
            Root::Slot(slot) => {
                Storage::Local { size: function.slots[slot].size as usize, granule: Size::One }
            }
        };
        self.indices.insert(root, self.areas.len());
        self.areas.push(Area { storage, pointee });
        self.roots.push(root);
        self.areas.len() - 1
    }

    /// Bytes of locals for each thread.
    pub fn frame_size(&self) -> usize {
        let local =
            |area: &Area| if let Storage::Local { size, .. } = area.storage { size } else { 0 };
        self.areas.iter().map(local).sum()
    }
}
