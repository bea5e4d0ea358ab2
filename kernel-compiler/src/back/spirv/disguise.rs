//! Hides from a driver that a loop is idle. Also hides values from NVIDIA's Vulkan compiler, where it would make
//! code that it cannot finish.
//!
//! - Next to a 16-bit access it narrows arithmetic to 16 bits. If it then finds a byte swap, it
//!   leaves that out, and the result is whatever a register held.
//! - It may fail to make a pipeline that chooses among three constants, as a 64-bit `cmp` does.

use kernel_ir::spirv::{Op, Word};
use kernel_ir::{self as ir, Def, Type, Value, abi};

use super::function::FunctionWriter;
use super::memory::Access;

impl FunctionWriter<'_> {
    /// The same integer, of which a driver knows nothing.
    pub(super) fn disguise(&mut self, ty: Type, word: Word) -> Word {
        // A claim is aligned, so this bit of its address is 0.
        let (address, bit) = (self.argument(Type::I32, abi::FAULT_CLAIM), self.code.module.word(1));
        let mut zero = self.code.op(Op::BitwiseAnd, Type::I32, &[address, bit]);
        if ty == Type::I64 {
            zero = self.code.op(Op::UConvert, ty, &[zero]);
        }
        self.code.op(Op::BitwiseXor, ty, &[word, zero])
    }

    /// A store that never happens, though a driver must look each time. Mesa would drop a volatile load alone.
    pub(super) fn feign_effect(&mut self) {
        let scattering_zero = self.scattering_zero;
        let (claim, code) = (self.argument(Type::I64, abi::FAULT_CLAIM), &mut self.code);
        let claim = code.op(Op::IAdd, Type::I64, &[claim, scattering_zero]);
        let record = code.place(claim, abi::CLAIM_RECORD, (Type::I32, 1), Access::Pinned);
        // A record is aligned, so its address is never 1.
        let address = code.read(record);
        let one = code.module.word(1);
        let is_one = code.op(Op::IEqual, Type::Bool, &[address, one]);
        let (never, after) = (code.module.id(), code.module.id());
        code.selection_merge(after);
        code.statement(Op::BranchConditional, &[is_one, never, after]);
        code.begin(never);
        let flag = code.place(claim, abi::CLAIM_FLAG, (Type::I32, 1), Access::Writable);
        code.write(flag, one);
        code.branch(after);
        code.begin(after);
    }

    /// One arm of a select, given the other.
    pub(super) fn arm(&mut self, arm: Value, other: Value) -> Word {
        let (function, word) = (self.function, self.value(arm));
        let is_constant = |value| function.as_constant(value).is_some();
        match function.def(arm) {
            Def::Op(ir::Op::Select(_, a, b))
                if function.ty(arm).is_int() && [a, b, other].into_iter().all(is_constant) =>
            {
                self.disguise(function.ty(arm), word)
            }
            _ => word,
        }
    }
}
