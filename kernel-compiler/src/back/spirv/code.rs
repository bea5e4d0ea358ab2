//! Appends instructions to the blocks of one SPIR-V function.

use kernel_ir::Type;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{FunctionControl, GlslStd450Op, Op, SelectionControl, StorageClass, Word};

use super::writer::{ModuleWriter, Shape, ids, instruction, statement};

/// A function under construction. Instructions go to its last block.
pub(super) struct Code<'m> {
    pub module: &'m mut ModuleWriter,
    function: dr::Function,
    variables: Vec<Instruction>,
}

impl<'m> Code<'m> {
    /// Starts a function and its first block.
    pub fn new(module: &'m mut ModuleWriter) -> Self {
        let first = module.id();
        let mut code = Code { module, function: dr::Function::new(), variables: Vec::new() };
        code.begin(first);
        code
    }

    /// Adds a parameter.
    pub fn param(&mut self, ty: Type) -> Word {
        let (ty, word) = (self.module.register(ty), self.module.id());
        let param = instruction(Op::FunctionParameter, Some(ty), Some(word), Vec::new());
        self.function.parameters.push(param);
        word
    }

    /// Adds a local variable.
    pub fn variable(&mut self, ty: Word) -> Word {
        let (pointer, word) = (self.module.pointer(StorageClass::Function, ty), self.module.id());
        let class = vec![StorageClass::Function.into()];
        self.variables.push(instruction(Op::Variable, Some(pointer), Some(word), class));
        word
    }

    /// Starts a block.
    pub fn begin(&mut self, label: Word) {
        let label = Some(instruction(Op::Label, None, Some(label), Vec::new()));
        self.function.blocks.push(dr::Block { label, instructions: Vec::new() });
    }

    /// The label of the block under way.
    pub fn label(&self) -> Word {
        self.function.blocks.last().and_then(dr::Block::label_id).expect("a block is begun")
    }

    /// The position of the block under way.
    pub fn position(&self) -> usize {
        self.function.blocks.len() - 1
    }

    /// Adds a predecessor to the phis that begin the block at `position`.
    pub fn extend_phis(&mut self, position: usize, values: &[Word], from: Word) {
        for (phi, &value) in self.function.blocks[position].instructions.iter_mut().zip(values) {
            phi.operands.extend(ids(&[value, from]));
        }
    }

    /// An instruction with no result.
    pub fn statement(&mut self, op: Op, operands: Vec<Operand>) {
        self.push(statement(op, operands));
    }

    /// An instruction with a result of type `ty`.
    pub fn instruction(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let word = self.module.id();
        self.push(instruction(op, Some(ty), Some(word), operands));
        word
    }

    /// An instruction whose operands are ids and whose result is a scalar.
    pub fn op(&mut self, op: Op, ty: Type, operands: &[Word]) -> Word {
        let ty = self.module.register(ty);
        self.instruction(op, ty, ids(operands))
    }

    /// An instruction of `GLSL.std.450`.
    pub fn glsl(&mut self, op: GlslStd450Op, ty: Type, args: &[Word]) -> Word {
        let (ty, set) = (self.module.register(ty), self.module.glsl());
        let mut operands = vec![Operand::IdRef(set), Operand::LiteralExtInstInteger(op as u32)];
        operands.extend(ids(args));
        self.instruction(Op::ExtInst, ty, operands)
    }

    /// One scalar of a vector or struct.
    pub fn extract(&mut self, ty: Type, composite: Word, index: usize) -> Word {
        let ty = self.module.register(ty);
        let operands = vec![Operand::IdRef(composite), Operand::LiteralBit32(index as u32)];
        self.instruction(Op::CompositeExtract, ty, operands)
    }

    pub fn branch(&mut self, to: Word) {
        self.statement(Op::Branch, ids(&[to]));
    }

    /// Declares where the selection that the next instruction starts will end.
    pub fn selection_merge(&mut self, merge: Word) {
        let operands = vec![Operand::IdRef(merge), SelectionControl::NONE.into()];
        self.statement(Op::SelectionMerge, operands);
    }

    fn push(&mut self, instruction: Instruction) {
        self.function.blocks.last_mut().expect("a block is begun").instructions.push(instruction);
    }

    /// Adds the function to the module, and gives its id.
    pub fn finish(mut self, name: &str, result: Word) -> Word {
        let params =
            self.function.parameters.iter().filter_map(|param| param.result_type).collect();
        let (ty, word) = (self.module.ty(Shape::Function { result, params }), self.module.id());
        let operands = vec![FunctionControl::NONE.into(), Operand::IdRef(ty)];
        self.function.def = Some(instruction(Op::Function, Some(result), Some(word), operands));
        self.function.end = Some(statement(Op::FunctionEnd, Vec::new()));
        self.function.blocks[0].instructions.splice(..0, self.variables);
        self.module.add_function(word, name, self.function);
        word
    }
}
