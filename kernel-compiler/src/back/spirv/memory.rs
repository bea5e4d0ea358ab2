//! Access to buffers, group memory and slots.

use kernel_ir::spirv::{BuiltIn, MemoryAccess, Op, StorageClass, Word};
use kernel_ir::{
    Address, Axis, ParamId, ParamKind, Placement, Root, SharedId, SlotId, Type, Value, abi,
};

use super::code::Code;
use super::function::FunctionWriter;
use super::writer::{Global, ModuleWriter, Shape};
use crate::back::{index_terms, root_of};

/// What may be assumed of device memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    /// Nothing writes it during the launch.
    ReadOnly,
    Writable,
    /// It is writable, and this load must happen once.
    Pinned,
}

/// A scalar or vector in device memory.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub pointer: Word,
    ty: Word,
    align: u32,
    access: Access,
}

impl Access {
    fn flags(self, module: &ModuleWriter) -> MemoryAccess {
        let mut flags = MemoryAccess::NONE;
        flags.set(MemoryAccess::VOLATILE, self == Access::Pinned);
        // Barriers and fences order no other accesses than these.
        let is_ordered = module.uses.memory_model && self != Access::ReadOnly;
        flags.set(MemoryAccess::NON_PRIVATE_POINTER, is_ordered);
        flags
    }
}

impl Place {
    fn operands(self, module: &ModuleWriter, words: &[Word]) -> Vec<Word> {
        let flags = self.access.flags(module) | MemoryAccess::ALIGNED;
        let mut operands = words.to_vec();
        operands.extend([flags.bits(), self.align]);
        operands
    }
}

impl Code<'_> {
    /// The `lanes` values of type `ty` that lie `offset` bytes past a device address.
    pub(super) fn place(
        &mut self,
        mut address: Word,
        offset: u32,
        (ty, lanes): (Type, u32),
        access: Access,
    ) -> Place {
        if offset != 0 {
            let offset = self.module.constant(Type::I64, offset.into());
            address = self.op(Op::IAdd, Type::I64, &[address, offset]);
        }
        let module = &mut *self.module;
        let lane = if ty.is_int() { module.ty(Shape::Int(ty.bits())) } else { module.register(ty) };
        let member = if lanes == 1 { lane } else { module.ty(Shape::Vector(lane, lanes)) };
        // Only a block's member can be marked as read-only.
        let block = module.ty(Shape::Block { member, read_only: access == Access::ReadOnly });
        let block_pointer = module.pointer(StorageClass::PhysicalStorageBuffer, block);
        let first = module.word(0);
        let block = self.instruction(Op::ConvertUToPtr, block_pointer, &[address]);
        let pointer = self.chain(StorageClass::PhysicalStorageBuffer, member, &[block, first]);
        Place { pointer, ty: member, align: ty.size() * lanes, access }
    }

    pub(super) fn read(&mut self, place: Place) -> Word {
        self.instruction(Op::Load, place.ty, &place.operands(self.module, &[place.pointer]))
    }

    pub(super) fn write(&mut self, place: Place, value: Word) {
        self.statement(Op::Store, &place.operands(self.module, &[place.pointer, value]));
    }

    /// A pointer to the `ty` that a base and its indices lead to.
    pub(super) fn chain(&mut self, class: StorageClass, ty: Word, path: &[Word]) -> Word {
        let pointer = self.module.pointer(class, ty);
        self.instruction(Op::AccessChain, pointer, path)
    }

    /// A 32-bit operation whose second operand is a constant.
    pub(super) fn word_op(&mut self, op: Op, a: Word, b: u32) -> Word {
        let b = self.module.word(b);
        self.op(op, Type::I32, &[a, b])
    }
}

impl FunctionWriter<'_> {
    pub(super) fn load(&mut self, results: &[Value], from: &Address) {
        let ty = self.function.ty(results[0]);
        let word = match root_of(from) {
            Root::Slot(slot) => {
                let pointer = self.slot_element(slot, from, ty);
                self.code.op(Op::Load, ty, &[pointer])
            }
            Root::Table(table) => self.load_from_table(table, from, ty),
            Root::Shared(shared) => {
                let is_pinned = self.legal.pinned.contains(results);
                let access = if is_pinned { Access::Pinned } else { Access::Writable };
                let (pointer, held) = self.shared_place(shared, from, results);
                let operands = [pointer, access.flags(self.code.module).bits()];
                let mut word = self.code.instruction(Op::Load, held, &operands);
                if results.len() > 1 && ty != Type::I32 {
                    let quad = self.quad(ty);
                    word = self.code.instruction(Op::Bitcast, quad, &[word]);
                }
                word
            }
            Root::Buffer(param) => {
                let access = match self.legal.module.signature.param(param).kind {
                    ParamKind::Slice => Access::ReadOnly,
                    _ if self.legal.pinned.contains(results) => Access::Pinned,
                    _ => Access::Writable,
                };
                let base = self.buffer_start(param);
                let start = self.load_address(base, from);
                let place = self.code.place(start, from.offset, (ty, results.len() as u32), access);
                let mut word = self.code.read(place);
                if ty.size() < 4 {
                    word = self.code.op(Op::UConvert, ty, &[word]);
                }
                if ty == Type::I16 {
                    word = self.disguise(ty, word);
                }
                word
            }
        };
        self.unpack(results, word);
    }

    pub(super) fn store(&mut self, values: &[Value], to: &Address) {
        let (ty, words) = (self.function.ty(values[0]), self.value_list(values));
        match root_of(to) {
            Root::Slot(slot) => {
                let pointer = self.slot_element(slot, to, ty);
                self.code.statement(Op::Store, &[pointer, words[0]]);
            }
            Root::Buffer(param) => {
                let place = self.buffer_place(param, to, (ty, values.len() as u32));
                let word = match words[..] {
                    [word] if ty.size() >= 4 => word,
                    [word] => {
                        let word = if ty == Type::I16 { self.disguise(ty, word) } else { word };
                        self.code.instruction(Op::UConvert, place.ty, &[word])
                    }
                    _ => self.code.instruction(Op::CompositeConstruct, place.ty, &words),
                };
                self.code.write(place, word);
            }
            Root::Shared(shared) => {
                let (pointer, held) = self.shared_place(shared, to, values);
                let mut word = words[0];
                if words.len() > 1 {
                    let quad = self.quad(ty);
                    word = self.code.instruction(Op::CompositeConstruct, quad, &words);
                    if quad != held {
                        word = self.code.instruction(Op::Bitcast, held, &[word]);
                    }
                }
                let mut operands = vec![pointer, word];
                operands.push(Access::Writable.flags(self.code.module).bits());
                self.code.statement(Op::Store, &operands);
            }
            Root::Table(_) => unreachable!("tables are read-only"),
        }
    }

    /// Zero, but under [`abi::SCATTER_LOADS`] one that seems to differ between threads: a claim's address is even.
    ///
    /// It must be made before any branch. In one that only thread 0 takes, the driver knows the thread.
    pub(super) fn scattering_zero(&mut self) -> Word {
        let (claim, mask) = (
            self.argument(Type::I32, abi::FAULT_CLAIM),
            self.code.module.spec_constant(abi::SCATTER_LOADS, 0),
        );
        let thread = self.built_in(BuiltIn::LocalInvocationId, Axis::X);
        let zero = self.code.op(Op::BitwiseAnd, Type::I32, &[claim, mask]);
        let zero = self.code.op(Op::BitwiseAnd, Type::I32, &[zero, thread]);
        self.code.op(Op::UConvert, Type::I64, &[zero])
    }

    pub(super) fn buffer_place(
        &mut self,
        param: ParamId,
        address: &Address,
        lanes: (Type, u32),
    ) -> Place {
        let base = self.buffer_start(param);
        let start = self.indexed(base, address);
        self.code.place(start, address.offset, lanes, Access::Writable)
    }

    fn buffer_start(&mut self, param: ParamId) -> Word {
        self.argument(Type::I64, self.legal.module.signature.param(param).offset)
    }

    /// What [`indexed`](Self::indexed) gives, in the form that a load needs.
    pub(super) fn load_address(&mut self, base: Word, address: &Address) -> Word {
        let start = self.indexed(base, address);
        self.code.op(Op::IAdd, Type::I64, &[start, self.scattering_zero])
    }

    /// An address without its constant offset. It is an integer, since a driver may do an access chain in 32 bits.
    fn indexed(&mut self, mut base: Word, address: &Address) -> Word {
        for index in index_terms(self.function, address) {
            let mut word = self.value(index);
            if self.function.ty(index) != Type::I64 {
                word = self.code.op(Op::UConvert, Type::I64, &[word]);
            }
            let scale = self.code.module.constant(Type::I64, address.scale.into());
            let bytes = self.code.op(Op::IMul, Type::I64, &[word, scale]);
            base = self.code.op(Op::IAdd, Type::I64, &[base, bytes]);
        }
        base
    }

    /// Tells the runtime that a slot which has been stored to is a detour's.
    pub(super) fn name_detour(&mut self, cell: &Address) {
        if let Root::Slot(slot) = root_of(cell)
            && self.detours.insert(slot, ()).is_none()
        {
            self.code.module.name(self.slots[slot], kernel_ir::spirv::DETOUR);
        }
    }

    /// A slot is an array of the one type that legalisation leaves it accessed as.
    fn slot_element(&mut self, slot: SlotId, address: &Address, ty: Type) -> Word {
        let element = self.code.module.register(ty);
        let len = self.function.slots[slot].size / ty.size();
        let variable = *self.slots.entry(slot).get_or_insert_with(|| {
            let module = &mut *self.code.module;
            let contents = if len > 1 { module.ty(Shape::Array(element, len)) } else { element };
            self.code.variable(contents)
        });
        if len <= 1 {
            return variable;
        }
        let index = self.element_index(address, ty);
        self.code.chain(StorageClass::Function, element, &[variable, index])
    }

    /// A pointer to a scalar in group memory, or to a vector where that holds them, and the type there.
    fn shared_place(&mut self, id: SharedId, address: &Address, values: &[Value]) -> (Word, Word) {
        let ty = self.function.ty(values[0]);
        if values.len() == 1 {
            return (self.shared_element(id, address, ty), self.code.module.register(ty));
        }
        let index = self.element_index(address, ty);
        let index = self.code.word_op(Op::ShiftRightLogical, index, 2);
        (self.shared_quad(id, index), self.quad(Type::I32))
    }

    pub(super) fn shared_element(&mut self, id: SharedId, address: &Address, ty: Type) -> Word {
        let element = self.code.module.register(ty);
        if self.code.module.uses.quads.get(id).is_none() {
            let index = self.element_index(address, ty);
            let variable = self.shared_array(id, element, ty.size());
            return self.code.chain(StorageClass::Workgroup, element, &[variable, index]);
        }
        let quad = self.quad(Type::I32);
        // Whole vectors are added last, so that neighbouring accesses share the rest.
        let index = self.element_index(&Address { offset: address.offset % 16, ..*address }, ty);
        let first = self.code.word_op(Op::ShiftRightLogical, index, 2);
        let path = [
            self.shared_array(id, quad, 16),
            self.code.word_op(Op::IAdd, first, address.offset / 16),
            self.code.word_op(Op::BitwiseAnd, index, 3),
        ];
        self.code.chain(StorageClass::Workgroup, element, &path)
    }

    /// A pointer to one of the vectors in group memory that holds them.
    pub(super) fn shared_quad(&mut self, id: SharedId, index: Word) -> Word {
        let quad = self.quad(Type::I32);
        let variable = self.shared_array(id, quad, 16);
        self.code.chain(StorageClass::Workgroup, quad, &[variable, index])
    }

    fn quad(&mut self, ty: Type) -> Word {
        let word = self.code.module.register(ty);
        self.code.module.ty(Shape::Vector(word, 4))
    }

    /// Group memory is an array of one type too.
    fn shared_array(&mut self, id: SharedId, element: Word, stride: u32) -> Word {
        let (signature, shared) = (&self.legal.module.signature, self.legal.module.shared[id]);
        let size = shared.sizing.map(|sizing| {
            self.argument(Type::I32, signature.param(sizing.placement).offset + Placement::SIZE)
        });
        let contents = |module: &mut ModuleWriter| match size {
            Some(size) => (module.sized_array(element, stride, size), None),
            None => (module.ty(Shape::Array(element, shared.size.div_ceil(stride).max(1))), None),
        };
        self.code.module.global(Global::Shared(id), contents)
    }

    /// An address's position in an array of `ty`. It is in bounds, so 32 bits are enough.
    pub(super) fn element_index(&mut self, address: &Address, ty: Type) -> Word {
        let (Address { scale, offset, .. }, size) = (*address, ty.size());
        let Some(index) = address.index else { return self.code.module.word(offset / size) };
        let mut word = self.value(index);
        if self.function.ty(index) == Type::I64 {
            word = self.code.op(Op::UConvert, Type::I32, &[word]);
        }
        let unit = if (scale | offset).is_multiple_of(size) { size } else { 1 };
        if scale != unit {
            word = self.code.word_op(Op::IMul, word, scale / unit);
        }
        if offset != 0 {
            word = self.code.word_op(Op::IAdd, word, offset / unit);
        }
        if unit != size {
            word = self.code.word_op(Op::ShiftRightLogical, word, size.ilog2());
        }
        word
    }
}
