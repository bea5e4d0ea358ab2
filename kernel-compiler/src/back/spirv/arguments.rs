//! Reads the argument block, which is push constants as far as they go and device memory after that.
//!
//! What is in memory is loaded where it is used, so that it holds no register until then, or just before the
//! outermost loop that uses it. A driver would move it neither way.

use kernel_ir::spirv::{Op, StorageClass, Word};
use kernel_ir::{Def, Inst, Region, Root, Type, Value, abi};
use rustc_hash::FxHashMap;

use super::function::FunctionWriter;
use super::memory::Access;
use super::writer::{Global, Shape};
use crate::back::root_of;

impl FunctionWriter<'_> {
    /// The 32- or 64-bit scalar at an offset in the argument block.
    pub(super) fn argument(&mut self, ty: Type, offset: u32) -> Word {
        if let Some(default) = self.legal.module.signature.spec_word(offset) {
            return self.code.module.spec_constant(offset / 4, default);
        }
        if !self.is_spilled(offset) {
            return self.pushed(ty, offset);
        }
        if let Some(&word) = self.preloaded.as_ref().and_then(|all| all.get(&(ty, offset))) {
            return word;
        }
        let block = self.pushed(Type::I64, abi::SPILL_ADDRESS);
        let place = self.code.place(block, offset, (ty, 1), Access::ReadOnly);
        self.code.read(place)
    }

    fn is_spilled(&self, offset: u32) -> bool {
        offset >= abi::SPILL_ADDRESS && self.legal.module.signature.block_size() > abi::PUSH_SIZE
    }

    /// The offset of a value that is read from the spilled part of the block.
    pub(super) fn spilled_at(&self, value: Value) -> Option<u32> {
        let Def::Op(op) = self.function.def(value) else { return None };
        self.legal.module.signature.offset_read_by(op).filter(|&offset| self.is_spilled(offset))
    }

    /// Loads the spilled arguments that a loop uses, unless an outer one has. Gives whether it did.
    pub(super) fn preload(&mut self, body: &Region) -> bool {
        if self.preloaded.is_some() || !self.is_spilled(abi::SPILL_ADDRESS) {
            return false;
        }
        let (mut wanted, mut loaded) = (Vec::new(), FxHashMap::default());
        self.list_arguments(&mut body.clone(), &mut wanted);
        for (ty, offset) in wanted {
            if self.is_spilled(offset) {
                loaded.entry((ty, offset)).or_insert_with(|| self.argument(ty, offset));
            }
        }
        self.preloaded = Some(loaded);
        true
    }

    fn list_arguments(&self, region: &mut Region, all: &mut Vec<(Type, u32)>) {
        let argument = |value| Some((self.function.ty(value), self.spilled_at(value)?));
        for inst in &mut region.insts {
            match *inst {
                Inst::Let(value) if let Def::Op(op) = self.function.def(value) => {
                    op.operands(|operand| all.extend(argument(operand)))
                }
                Inst::Load { from: at, .. }
                | Inst::Store { to: at, .. }
                | Inst::Atomic { at, .. }
                    if let Root::Buffer(param) = root_of(&at) =>
                {
                    all.push((Type::I64, self.legal.module.signature.param(param).offset))
                }
                _ => {}
            }
            inst.operands_mut(|operand| all.extend(argument(*operand)));
            inst.regions_mut(|inner| self.list_arguments(inner, all));
        }
        region.exit.operands_mut(|operand| all.extend(argument(*operand)));
    }

    fn pushed(&mut self, ty: Type, offset: u32) -> Word {
        let low = self.pushed_word(offset);
        let bits = match ty {
            Type::I32 => return low,
            Type::F32 => low,
            _ => {
                let (high, lane) =
                    (self.pushed_word(offset + 4), self.code.module.register(Type::I32));
                let pair = self.code.module.ty(Shape::Vector(lane, 2));
                self.code.instruction(Op::CompositeConstruct, pair, &[low, high])
            }
        };
        self.code.op(Op::Bitcast, ty, &[bits])
    }

    fn pushed_word(&mut self, offset: u32) -> Word {
        let size = self.legal.module.signature.block_size().min(abi::PUSH_SIZE);
        let module = &mut *self.code.module;
        let variable = module.global(Global::PushConstants, |module| {
            let member = module.ty(Shape::Words(size / 4));
            (module.ty(Shape::Block { member, read_only: false }), None)
        });
        let (ty, path) =
            (module.register(Type::I32), [variable, module.word(0), module.word(offset / 4)]);
        let pointer = self.code.chain(StorageClass::PushConstant, ty, &path);
        self.code.op(Op::Load, Type::I32, &[pointer])
    }
}
