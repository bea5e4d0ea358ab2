//! Appends instructions to the blocks of one SPIR-V function.

use kernel_ir::Type;
use kernel_ir::spirv::{
    FunctionControl, GlslStd450Op, Op, SelectionControl, StorageClass, Word, append,
};

use super::writer::{ModuleWriter, Shape};

/// A function under construction. Instructions go to its last block.
pub(super) struct Code<'m> {
    pub module: &'m mut ModuleWriter,
    /// The type and id of each.
    params: Vec<[Word; 2]>,
    variables: Vec<Word>,
    blocks: Vec<Block>,
}

struct Block {
    label: Word,
    /// The operands of each, which a loop's latch adds to.
    phis: Vec<Vec<Word>>,
    words: Vec<Word>,
}

impl<'m> Code<'m> {
    /// Starts a function and its first block.
    pub fn new(module: &'m mut ModuleWriter) -> Self {
        let first = module.id();
        let mut code =
            Code { module, params: Vec::new(), variables: Vec::new(), blocks: Vec::new() };
        code.begin(first);
        code
    }

    /// Adds a parameter.
    pub fn param(&mut self, ty: Type) -> Word {
        let (ty, word) = (self.module.register(ty), self.module.id());
        self.params.push([ty, word]);
        word
    }

    /// Adds a local variable.
    pub fn variable(&mut self, ty: Word) -> Word {
        let (pointer, word) = (self.module.pointer(StorageClass::Function, ty), self.module.id());
        append(&mut self.variables, Op::Variable, &[pointer, word, StorageClass::Function as Word]);
        word
    }

    /// Starts a block.
    pub fn begin(&mut self, label: Word) {
        self.blocks.push(Block { label, phis: Vec::new(), words: Vec::new() });
    }

    /// The label of the block under way.
    pub fn label(&self) -> Word {
        self.blocks[self.position()].label
    }

    /// The position of the block under way.
    pub fn position(&self) -> usize {
        self.blocks.len() - 1
    }

    /// A phi at the start of the block under way. `edges` are pairs of a value and a predecessor.
    pub fn phi(&mut self, ty: Type, edges: &[Word]) -> Word {
        let (ty, word) = (self.module.register(ty), self.module.id());
        self.block().phis.push([&[ty, word], edges].concat());
        word
    }

    /// Adds a predecessor to the phis that begin the block at `position`.
    pub fn extend_phis(&mut self, position: usize, values: &[Word], from: Word) {
        for (phi, &value) in self.blocks[position].phis.iter_mut().zip(values) {
            phi.extend([value, from]);
        }
    }

    /// An instruction with no result.
    pub fn statement(&mut self, op: Op, operands: &[Word]) {
        append(&mut self.block().words, op, operands);
    }

    /// An instruction with a result of type `ty`.
    pub fn instruction(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let word = self.module.id();
        self.statement(op, &[&[ty, word], operands].concat());
        word
    }

    /// An instruction whose result is a scalar.
    pub fn op(&mut self, op: Op, ty: Type, operands: &[Word]) -> Word {
        let ty = self.module.register(ty);
        self.instruction(op, ty, operands)
    }

    /// An instruction of `GLSL.std.450`.
    pub fn glsl(&mut self, op: GlslStd450Op, ty: Type, args: &[Word]) -> Word {
        let (ty, set) = (self.module.register(ty), self.module.glsl());
        self.instruction(Op::ExtInst, ty, &[&[set, op as Word], args].concat())
    }

    /// One scalar of a vector or struct.
    pub fn extract(&mut self, ty: Type, composite: Word, index: usize) -> Word {
        self.op(Op::CompositeExtract, ty, &[composite, index as Word])
    }

    pub fn branch(&mut self, to: Word) {
        self.statement(Op::Branch, &[to]);
    }

    /// Declares where the selection that the next instruction starts will end.
    pub fn selection_merge(&mut self, merge: Word) {
        self.statement(Op::SelectionMerge, &[merge, SelectionControl::NONE.bits()]);
    }

    fn block(&mut self) -> &mut Block {
        self.blocks.last_mut().expect("a block is begun")
    }

    /// Adds the function to the module, and gives its id.
    pub fn finish(mut self, name: &str, result: Word) -> Word {
        let params = self.params.iter().map(|&[ty, _]| ty).collect();
        let (ty, word) = (self.module.ty(Shape::Function { result, params }), self.module.id());
        self.module.name(word, name);
        let words = &mut self.module.code;
        append(words, Op::Function, &[result, word, FunctionControl::NONE.bits(), ty]);
        self.params.iter().for_each(|param| append(words, Op::FunctionParameter, param));
        for block in &self.blocks {
            append(words, Op::Label, &[block.label]);
            words.append(&mut self.variables);
            block.phis.iter().for_each(|phi| append(words, Op::Phi, phi));
            words.extend_from_slice(&block.words);
        }
        append(words, Op::FunctionEnd, &[]);
        word
    }
}
