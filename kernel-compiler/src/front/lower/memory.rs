//! Where data is, and how it is read, written and pointed at.

use kernel_ir::{
    Address, Base, BinaryOp, CompareOp, Def, Exit, Inst, Op, Region, Root, Slot, SourceId, Table,
    Type, Value,
};

use super::Lowerer;
use super::types::{Field, Layout};
use crate::front::error::Result;
use crate::front::limits;

/// Some data. As an expression's *value* it is scalars if its type is small, and otherwise memory that
/// is frozen or that nothing else refers to.
#[derive(Clone)]
pub enum Place {
    Scalars(Vec<Value>),
    Memory(Memory),
}

#[derive(Clone, Copy)]
pub struct Memory {
    pub address: Address,
    /// Of a slice.
    pub len: Option<Value>,
    /// Whether nothing writes to it any more, so that reading it needs no copy.
    pub frozen: bool,
}

impl Place {
    pub const UNIT: Place = Place::Scalars(Vec::new());

    pub fn scalar(value: Value) -> Place {
        Place::Scalars(vec![value])
    }

    /// The scalars of a small value.
    pub fn values(&self) -> &[Value] {
        match self {
            Place::Scalars(values) => values,
            Place::Memory(_) => &[],
        }
    }

    pub fn field(&self, field: &Field) -> Place {
        self.part(field.offset, field.first, field.layout.scalar_count())
    }

    /// An array's element.
    pub fn nth(&self, index: u32, element: &Layout) -> Place {
        let count = element.scalar_count();
        self.part(index * element.size, index as usize * count, count)
    }

    pub fn part(&self, offset: u32, first: usize, count: usize) -> Place {
        match self {
            Place::Scalars(values) => Place::Scalars(values[first..first + count].to_vec()),
            Place::Memory(memory) => Place::Memory(memory.offset(offset)),
        }
    }
}

impl From<Value> for Place {
    fn from(value: Value) -> Place {
        Place::scalar(value)
    }
}

impl From<()> for Place {
    fn from((): ()) -> Place {
        Place::UNIT
    }
}

impl Memory {
    fn of(root: Root) -> Memory {
        Memory {
            address: Address::at(Base::Root(root), 0),
            len: None,
            frozen: matches!(root, Root::Table(_)),
        }
    }

    pub fn offset(mut self, bytes: u32) -> Memory {
        self.address.offset += bytes;
        Memory { len: None, ..self }
    }
}

impl Lowerer<'_> {
    pub(super) fn usize(&mut self, value: u64) -> Value {
        self.ir.constant(Type::I64, value)
    }

    pub(super) fn slot(&mut self, layout: &Layout) -> Result<Memory> {
        if layout.size > limits::LOCAL_SIZE && !self.is_constant {
            let message = format!(
                "a kernel's local may take at most {} KiB; keep this in a buffer",
                limits::LOCAL_SIZE >> 10
            );
            return Err(self.unsupported(message));
        }
        Ok(Memory::of(Root::Slot(
            self.ir.function.slots.push(Slot { size: layout.size, align: layout.align }),
        )))
    }

    pub(super) fn table(&mut self, bytes: Vec<u8>, align: u32) -> Memory {
        let tables = &mut self.module.tables;
        Memory::of(Root::Table(
            *self
                .variant
                .tables
                .entry(Table { bytes, align })
                .or_insert_with_key(|table| tables.push(table.clone())),
        ))
    }

    /// Writes a value's bytes, if they are all known now.
    pub(super) fn constant_bytes(&self, value: &Place, layout: &Layout, out: &mut [u8]) -> bool {
        match value {
            Place::Scalars(_)
                if let Some(element) = layout.element.as_ref().filter(|_| layout.has_overlap) =>
            {
                (0..layout.len).all(|at| {
                    self.constant_bytes(
                        &value.nth(at, element),
                        element,
                        &mut out[(at * element.size) as usize..],
                    )
                })
            }
            Place::Scalars(values) if layout.has_overlap => {
                let mut variant = 0;
                if layout.has_tag() {
                    let Some(tag) = self.ir.function.as_constant(values[0]) else { return false };
                    let size = layout.tag_type().size() as usize;
                    out[..size].copy_from_slice(&tag.to_le_bytes()[..size]);
                    variant = (0..layout.variants.len())
                        .find(|&it| layout.tag_of(it) == tag)
                        .unwrap_or(0);
                }
                layout.variants[variant].iter().all(|it| {
                    self.constant_bytes(
                        &value.field(it),
                        &it.layout,
                        &mut out[it.offset as usize..],
                    )
                })
            }
            Place::Scalars(values) => {
                values.iter().zip(layout.scalars.iter().flatten()).all(|(&value, &(ty, offset))| {
                    let bits = match self.ir.function.def(value) {
                        Def::Const(bits) => bits,
                        Def::Undef if ty != Type::Ptr => 0,
                        _ => return false,
                    };
                    let size = ty.size() as usize;
                    out[offset as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
                    true
                })
            }
            Place::Memory(Memory {
                address: Address { base: Base::Root(Root::Table(table)), index: None, offset, .. },
                ..
            }) => {
                let size = layout.size as usize;
                let bytes =
                    self.module.tables[*table].bytes.get(*offset as usize..*offset as usize + size);
                bytes.map(|bytes| out[..size].copy_from_slice(bytes)).is_some()
            }
            Place::Memory(_) => false,
        }
    }

    /// The value in a place now.
    pub(super) fn read(&mut self, place: Place, layout: &Layout) -> Result<Place> {
        let Place::Memory(memory) = place else { return Ok(place) };
        match &layout.scalars {
            Some(scalars) => Ok(Place::Scalars(
                scalars.iter().map(|&(ty, offset)| self.load(ty, memory.offset(offset))).collect(),
            )),
            None if memory.frozen => Ok(place),
            None => self.copied(&place, layout).map(Place::Memory),
        }
    }

    pub(super) fn load(&mut self, ty: Type, from: Memory) -> Value {
        let (result, source) = (self.ir.function.bound(ty), self.access_source(from));
        self.ir.insts.push(Inst::Load { results: vec![result], from: from.address, source });
        result
    }

    pub(super) fn store(&mut self, value: Value, to: Memory) {
        let source = self.access_source(to);
        self.ir.insts.push(Inst::Store { values: vec![value], to: to.address, source });
    }

    /// Nothing can go wrong with a local, so its accesses are spared the cost of a position.
    fn access_source(&mut self, memory: Memory) -> SourceId {
        match memory.address.base {
            Base::Root(Root::Slot(_)) => self.sites.any_source(),
            _ => self.sites.source(),
        }
    }

    /// Copies data to memory that it does not partly overlap.
    pub(super) fn write(&mut self, from: &Place, to: Memory, layout: &Layout) -> Result<()> {
        let from =
            &if layout.scalars.is_some() { self.read(from.clone(), layout)? } else { from.clone() };
        match (&layout.scalars, &layout.element, from) {
            (Some(scalars), ..) if !layout.has_overlap => {
                from.values()
                    .iter()
                    .zip(scalars)
                    .for_each(|(&value, &(_, offset))| self.store(value, to.offset(offset)));
                Ok(())
            }
            (_, Some(element), &Place::Memory(from)) => {
                self.for_each_index(layout.len, |this, index| {
                    let (from, to) =
                        (this.element(from, index, element), this.element(to, index, element));
                    this.write(&Place::Memory(from), to, element)
                })
            }
            (_, Some(element), _) => (0..layout.len).try_for_each(|at| {
                self.write(&from.nth(at, element), to.offset(at * element.size), element)
            }),
            _ => self.write_fields(from, to, layout),
        }
    }

    /// A loop over `0..len`, where `len` is not zero.
    pub(super) fn for_each_index(
        &mut self,
        len: u32,
        body: impl FnOnce(&mut Self, Value) -> Result<()>,
    ) -> Result<()> {
        let (label, test, index) =
            (self.ir.function.label(), self.ir.function.label(), self.ir.function.bound(Type::I64));
        let start = self.ir.insts.len();
        let condition = self.ir.compare_with(CompareOp::ULt, index, len.into());
        let (then, otherwise) = (
            Region::exit(Exit::Break(test, Vec::new())),
            Region::exit(Exit::Break(label, Vec::new())),
        );
        self.ir.insts.push(Inst::If {
            label: test,
            results: Vec::new(),
            condition,
            then,
            otherwise,
        });
        body(self, index)?;
        let exit = Exit::Continue(label, vec![self.ir.binary_with(BinaryOp::Add, index, 1)]);
        let (body, init) =
            (Region { insts: self.ir.insts.split_off(start), exit }, vec![self.usize(0)]);
        self.ir.insts.push(Inst::Loop {
            label,
            results: Vec::new(),
            params: vec![index],
            init,
            body,
        });
        Ok(())
    }

    fn copied(&mut self, from: &Place, layout: &Layout) -> Result<Memory> {
        let slot = self.slot(layout)?;
        self.write(from, slot, layout)?;
        Ok(slot)
    }

    /// Puts a value in memory that may be written.
    pub(super) fn own(&mut self, value: Place, layout: &Layout) -> Result<Memory> {
        match value {
            Place::Memory(memory) if !memory.frozen => Ok(memory),
            _ => self.copied(&value, layout),
        }
    }

    /// Gives data an address to be read at. Constants go in a table, as rustc promotes them to statics.
    pub(super) fn spill(&mut self, place: Place, layout: &Layout) -> Result<Memory> {
        if let Place::Memory(memory) = place {
            return Ok(memory);
        }
        // A lone scalar is better off in a slot, which the optimiser will remove.
        let mut bytes = vec![0; layout.size as usize];
        if layout.has_array && layout.size > 0 && self.constant_bytes(&place, layout, &mut bytes) {
            return Ok(self.table(bytes, layout.align));
        }
        Ok(Memory { frozen: true, ..self.copied(&place, layout)? })
    }

    /// The element at an index that is known to be in bounds.
    pub(super) fn element(&mut self, mut of: Memory, index: Value, element: &Layout) -> Memory {
        let fixed = self
            .ir
            .function
            .as_constant(index)
            .and_then(|index| index.checked_mul(element.size.into()));
        match fixed
            .filter(|&bytes| bytes <= limits::VALUE_SIZE.into() && of.address.offset < 1 << 30)
        {
            Some(bytes) => of.offset(bytes as u32),
            None if element.size == 0 => of.offset(0),
            None => {
                if of.address.index.is_some() {
                    of.address = Address::at(Base::Pointer(self.pointer(of.address)), 0);
                }
                Memory {
                    address: Address { index: Some(index), scale: element.size, ..of.address },
                    len: None,
                    ..of
                }
            }
        }
    }

    fn pointer(&mut self, address: Address) -> Value {
        let mut pointer = match address.base {
            Base::Root(root) => self.ir.op(Type::Ptr, Op::AddressOf(root)),
            Base::Pointer(pointer) => pointer,
        };
        if let Some(index) = address.index {
            let bytes = self.ir.binary_with(BinaryOp::Mul, index, address.scale.into());
            pointer = self.ir.op(Type::Ptr, Op::Offset(pointer, bytes));
        }
        let offset = self.usize(address.offset.into());
        self.ir.op(Type::Ptr, Op::Offset(pointer, offset))
    }

    /// A reference's value.
    pub(super) fn reference(&mut self, to: Memory) -> Place {
        Place::Scalars([self.pointer(to.address)].into_iter().chain(to.len).collect())
    }

    /// What a reference's value refers to.
    pub(super) fn referent(&self, reference: &Place) -> Memory {
        let (function, mut pointer, mut offset) = (&*self.ir.function, reference.values()[0], 0);
        if let Def::Op(Op::Offset(base, bytes)) = function.def(pointer)
            && let Some(bytes) =
                function.as_constant(bytes).filter(|&bytes| bytes <= limits::VALUE_SIZE.into())
        {
            (pointer, offset) = (base, bytes as u32);
        }
        let memory = match function.def(pointer) {
            Def::Op(Op::AddressOf(root)) => Memory::of(root),
            _ => {
                Memory { address: Address::at(Base::Pointer(pointer), 0), len: None, frozen: false }
            }
        };
        Memory { len: reference.values().get(1).copied(), ..memory.offset(offset) }
    }
}
