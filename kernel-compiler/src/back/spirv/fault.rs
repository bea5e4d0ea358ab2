//! Checks, and the functions that record a fault.

use kernel_ir::spirv::{MemorySemantics, Op, Word};
use kernel_ir::{Fault, Id, Type, Value, abi};

use super::code::Code;
use super::function::FunctionWriter;
use super::memory::Access;
use super::writer::{ModuleWriter, Shape};

/// Branch weights for a check that holds and one that fails.
const CHECK_WEIGHTS: [u32; 2] = [1 << 20, 1];

impl FunctionWriter<'_> {
    pub(super) fn check(&mut self, condition: Value, fault: &Fault) {
        let (passed, failed) = (self.code.module.id(), self.code.module.id());
        let mut operands = vec![self.value(condition), passed, failed];
        operands.extend(CHECK_WEIGHTS);
        self.code.selection_merge(passed);
        self.code.statement(Op::BranchConditional, &operands);
        self.code.begin(failed);
        self.fault(fault);
        self.code.begin(passed);
    }

    /// Records a fault and ends the thread.
    pub(super) fn fault(&mut self, fault: &Fault) {
        self.report(fault);
        self.code.statement(Op::Return, &[]);
    }

    pub(super) fn report(&mut self, fault: &Fault) {
        let mut operands = vec![
            recorder(self.code.module, fault.values.len()),
            self.argument(Type::I64, abi::FAULT_CLAIM),
            self.code.module.word(fault.site.index() as u32 + 1),
        ];
        let thread = fault.thread.expect("scheduling names the thread");
        operands.extend(thread.iter().chain(&fault.values).map(|&value| self.widen(value)));
        let void = self.code.module.ty(Shape::Void);
        self.code.instruction(Op::FunctionCall, void, &operands);
    }

    /// A value's bits, zero-extended to 64.
    fn widen(&mut self, value: Value) -> Word {
        let (word, code) = (self.value(value), &mut self.code);
        match self.function.ty(value) {
            Type::I64 => word,
            Type::F64 => code.op(Op::Bitcast, Type::I64, &[word]),
            Type::F32 => {
                let bits = code.op(Op::Bitcast, Type::I32, &[word]);
                code.op(Op::UConvert, Type::I64, &[bits])
            }
            Type::Bool => {
                let [zero, one] = [0, 1].map(|bits| code.module.constant(Type::I64, bits));
                code.op(Op::Select, Type::I64, &[word, one, zero])
            }
            _ => code.op(Op::UConvert, Type::I64, &[word]),
        }
    }
}

/// The function that takes the claim's address, a site, a thread's position and `count` values.
fn recorder(module: &mut ModuleWriter, count: usize) -> Word {
    if let Some(&word) = module.recorders.get(&count) {
        return word;
    }
    let mut code = Code::new(module);
    let (claim, site) = (code.param(Type::I64), code.param(Type::I32));
    let thread = (abi::RECORD_THREAD..).step_by(8).take(3);
    let offsets = thread.chain((abi::RECORD_VALUES..).step_by(8).take(count));
    let fields: Vec<(u32, Word)> = offsets.map(|offset| (offset, code.param(Type::I64))).collect();

    let flag = code.place(claim, abi::CLAIM_FLAG, (Type::I32, 1), Access::Writable);
    let constants = [code.module.launch_scope() as u32, MemorySemantics::RELAXED.bits(), 1, 0];
    let [scope, order, one, zero] = constants.map(|bits| code.module.word(bits));
    let before = code.op(Op::AtomicExchange, Type::I32, &[flag.pointer, scope, order, one]);
    let is_first = code.op(Op::IEqual, Type::Bool, &[before, zero]);
    let (fill, done) = (code.module.id(), code.module.id());
    code.selection_merge(done);
    code.statement(Op::BranchConditional, &[is_first, fill, done]);

    code.begin(fill);
    let address = code.place(claim, abi::CLAIM_RECORD, (Type::I64, 1), Access::Writable);
    let record = code.read(address);
    for (offset, value) in fields {
        let place = code.place(record, offset, (Type::I64, 1), Access::Writable);
        code.write(place, value);
    }
    let place = code.place(record, abi::RECORD_SITE, (Type::I32, 1), Access::Writable);
    code.write(place, site);
    code.branch(done);

    code.begin(done);
    code.statement(Op::Return, &[]);
    let void = code.module.ty(Shape::Void);
    let word = code.finish("record_fault", void);
    module.recorders.insert(count, word);
    word
}
