//! Turns the parts of slots that are only accessed at fixed offsets into SSA values.
//!
//! A part that a load at a computed offset may also reach keeps its stores, but its own loads still
//! go. That is what reveals the bounds of an iterator that shares a slot with its array.

use kernel_ir::{
    Address, Arena, Base, CastOp, Def, Exit, Function, IdMap, Inst, Label, Op, Region, Root,
    SlotId, Type, Value, id,
};

use super::rewrite::{Renaming, operands_mut, results_mut};
use super::simplify::Reach;

/// The largest slot to consider. A larger one could not live in registers anyway.
const MAX_SLOT_SIZE: u32 = 4096;

id! {
    /// A [`Cell`].
    struct CellId
}

/// One scalar of a slot. Times count instructions in the order in which they are written.
struct Cell {
    slot: SlotId,
    offset: u32,
    ty: Type,
    /// Whether it is accessed as a float too, as where an enum's variants overlap. It is then an integer.
    is_punned: bool,
    promotable: bool,
    is_loaded: bool,
    keeps_stores: bool,
    first_access: u32,
    last_access: u32,
    /// If the first access is a store, the region that it stands in. While that is open, the store
    /// has run, so nothing reads what the cell held before.
    initialised_in: Option<usize>,
}

/// Gives whether it promoted anything. `reach` must describe the function's computed offsets.
pub(super) fn run(f: &mut Function, reach: &Reach) -> bool {
    let mut survey = Survey::default();
    survey.region(f, &f.body);
    let mut any = false;
    for cell in survey.cells.values_mut() {
        let end = cell.offset + cell.ty.size();
        let spans = reach.get(cell.slot).map_or(&[][..], Vec::as_slice);
        for span in spans {
            if span.bytes.start < end && cell.offset < span.bytes.end {
                cell.keeps_stores = true;
                cell.promotable &= cell.is_loaded && !span.written;
            }
        }
        cell.promotable &=
            survey.escaped.get(cell.slot).is_none() && !(cell.is_punned && cell.keeps_stores);
        any |= cell.promotable;
    }
    if any {
        let mut body = std::mem::take(&mut f.body);
        let (carried, current, loaded) = Default::default();
        Promoter { f, survey: &survey, carried, current, trail: Vec::new(), loaded }
            .region(&mut body);
        f.body = body;
    }
    any
}

/// A type that has the bits of both.
fn common_type(a: Type, b: Type) -> Option<Type> {
    match (a, b) {
        (Type::I32, Type::F32) | (Type::F32, Type::I32) => Some(Type::I32),
        (Type::I64, Type::F64) | (Type::F64, Type::I64) => Some(Type::I64),
        _ => (a == b).then_some(a),
    }
}

/// Where a construct stands.
struct Extent {
    start: u32,
    end: u32,
    in_loop: bool,
    /// Its part of [`Survey::stores`].
    stores: std::ops::Range<usize>,
}

#[derive(Default)]
struct Survey {
    cells: Arena<CellId, Cell>,
    /// The cell that covers each byte.
    bytes: IdMap<SlotId, Vec<Option<CellId>>>,
    /// The slots whose address is taken.
    escaped: IdMap<SlotId, ()>,
    /// The cell of each store, in order.
    stores: Vec<CellId>,
    extents: IdMap<Label, Extent>,
    /// Whether each region so far is still being walked.
    open: Vec<bool>,
    loops: u32,
    time: u32,
}

impl Survey {
    fn region(&mut self, f: &Function, region: &Region) {
        let number = self.open.len();
        self.open.push(true);
        for inst in region.insts.as_slice() {
            self.time += 1;
            match inst {
                Inst::Let(value) => {
                    if let Def::Op(Op::AddressOf(Root::Slot(slot))) = f.def(*value) {
                        self.escaped.insert(slot, ());
                    }
                }
                Inst::Load { results, from, .. } => drop(self.access(f, from, results[0], None)),
                Inst::Store { values, to, .. } => {
                    if let Some(cell) = self.access(f, to, values[0], Some(number)) {
                        self.stores.push(cell);
                    }
                }
                Inst::Check { .. }
                | Inst::Call { .. }
                | Inst::Atomic { .. }
                | Inst::Sync { .. }
                | Inst::Image { .. }
                | Inst::Report(_) => {}
                Inst::Block { label, .. } | Inst::If { label, .. } | Inst::Loop { label, .. } => {
                    let (start, first_store) = (self.time, self.stores.len());
                    let repeats = matches!(inst, Inst::Loop { .. }) as u32;
                    self.loops += repeats;
                    inst.regions(|inner| self.region(f, inner));
                    let (in_loop, stores) = (self.loops > 0, first_store..self.stores.len());
                    self.extents.insert(*label, Extent { start, end: self.time, in_loop, stores });
                    self.loops -= repeats;
                }
            }
        }
        self.open[number] = false;
    }

    /// Notes a load, or a store in the region `stored_in`.
    fn access(
        &mut self,
        f: &Function,
        address: &Address,
        value: Value,
        stored_in: Option<usize>,
    ) -> Option<CellId> {
        let (Base::Root(Root::Slot(slot)), None) = (address.base, address.index) else {
            return None;
        };
        let (ty, offset, size) = (f.ty(value), address.offset, f.slots[slot].size);
        if size > MAX_SLOT_SIZE {
            return None;
        }
        let bytes = self.bytes.entry(slot).get_or_insert_with(|| vec![None; size as usize]);
        let bytes = &mut bytes[offset as usize..(offset + ty.size()) as usize];
        if let Some(id) = bytes[0]
            && let cell = &mut self.cells[id]
            && cell.offset == offset
            && let Some(held) = common_type(cell.ty, ty)
        {
            (cell.is_punned, cell.ty) = (cell.is_punned || cell.ty != ty, held);
            cell.last_access = self.time;
            cell.is_loaded |= stored_in.is_none();
            cell.initialised_in = cell.initialised_in.filter(|&region| self.open[region]);
            return Some(id);
        }
        let id = self.cells.push(Cell {
            slot,
            offset,
            ty,
            is_punned: false,
            promotable: true,
            is_loaded: stored_in.is_none(),
            keeps_stores: false,
            first_access: self.time,
            last_access: self.time,
            initialised_in: stored_in,
        });
        for byte in bytes {
            if let Some(other) = byte.replace(id) {
                self.cells[other].promotable = false;
                self.cells[id].promotable = false;
            }
        }
        Some(id)
    }

    /// The promoted cell at an address.
    fn cell(&self, address: &Address) -> Option<CellId> {
        let (Base::Root(Root::Slot(slot)), None) = (address.base, address.index) else {
            return None;
        };
        let id = self.bytes.get(slot)?[address.offset as usize]?;
        self.cells[id].promotable.then_some(id)
    }

    /// The cells that a construct writes and that may be read after it or in its next iteration.
    fn carried(&self, label: Label) -> Vec<CellId> {
        let extent = &self.extents[label];
        let mut cells = Vec::new();
        for &id in &self.stores[extent.stores.clone()] {
            let cell = &self.cells[id];
            let is_local = cell.initialised_in.is_some() && cell.first_access > extent.start;
            let is_finished = !extent.in_loop && cell.last_access <= extent.end;
            if cell.promotable && !is_local && !is_finished {
                cells.push(id);
            }
        }
        cells.sort_unstable();
        cells.dedup();
        cells
    }
}

struct Promoter<'a> {
    f: &'a mut Function,
    survey: &'a Survey,
    /// The cells that each construct's exits pass on.
    carried: IdMap<Label, Vec<CellId>>,
    current: IdMap<CellId, Value>,
    /// What cells held before the open regions wrote them.
    trail: Vec<(CellId, Option<Value>)>,
    loaded: Renaming,
}

impl Promoter<'_> {
    fn get(&mut self, cell: CellId) -> Value {
        match self.current.get(cell) {
            Some(value) => *value,
            None => self.f.undef(self.survey.cells[cell].ty),
        }
    }

    fn set(&mut self, cell: CellId, value: Value) {
        self.trail.push((cell, self.current.insert(cell, value)));
    }

    /// Gives each of a construct's cells a new value, which is added to `list`.
    fn rebind(&mut self, label: Label, list: &mut Vec<Value>) {
        for at in 0..self.carried[label].len() {
            let cell = self.carried[label][at];
            let value = self.f.bound(self.survey.cells[cell].ty);
            self.set(cell, value);
            list.push(value);
        }
    }

    /// Adds the value of each of a construct's cells to `list`.
    fn pass(&mut self, label: Label, list: &mut Vec<Value>) {
        for at in 0..self.carried[label].len() {
            list.push(self.get(self.carried[label][at]));
        }
    }

    fn region(&mut self, region: &mut Region) {
        let mark = self.trail.len();
        region.insts.retain_mut(|inst| self.inst(inst));
        region.exit.operands_mut(|value| *value = self.loaded.get(*value));
        if let Exit::Break(label, values) | Exit::Continue(label, values) = &mut region.exit {
            self.pass(*label, values);
        }
        while self.trail.len() > mark
            && let Some((cell, before)) = self.trail.pop()
        {
            *self.current.entry(cell) = before;
        }
    }

    /// Gives whether the instruction stays.
    fn inst(&mut self, inst: &mut Inst) -> bool {
        operands_mut(self.f, inst, |value| *value = self.loaded.get(*value));
        match inst {
            Inst::Load { results, from, .. } => {
                let Some(cell) = self.survey.cell(from) else { return true };
                let (value, result) = (self.get(cell), results[0]);
                if self.f.ty(value) != self.f.ty(result) {
                    self.f.values[result].def = Def::Op(Op::Cast(CastOp::Bitcast, value));
                    *inst = Inst::Let(result);
                    return true;
                }
                self.loaded.set(result, value);
                return false;
            }
            Inst::Store { values, to, .. } => {
                let Some(cell) = self.survey.cell(to) else { return true };
                if let held = self.survey.cells[cell].ty
                    && held != self.f.ty(values[0])
                {
                    let bits = self.f.computed(held, Op::Cast(CastOp::Bitcast, values[0]));
                    self.set(cell, bits);
                    *inst = Inst::Let(bits);
                    return true;
                }
                self.set(cell, values[0]);
                return self.survey.cells[cell].keeps_stores;
            }
            _ => {}
        }
        let Some(label) = inst.label() else { return true };
        self.carried.insert(label, self.survey.carried(label));
        if let Inst::Loop { params, init, .. } = inst {
            self.pass(label, init);
            self.rebind(label, params);
        }
        inst.regions_mut(|inner| self.region(inner));
        if let Some(results) = results_mut(inst) {
            self.rebind(label, results);
        }
        true
    }
}
