//! Adds to a module, or writes a new one.

use std::collections::{HashMap, HashSet};

use kernel_ir::spirv::{
    BuiltIn, Capability, Decoration, GlslStd450Op, HEADER_WORDS, Op, StorageClass, Word, append,
    header, instructions, split, text,
};

/// The parts of a module, in the order that SPIR-V demands.
#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    Modes,
    Debug,
    Annotations,
    Declarations,
    Code,
}

impl Section {
    /// Where an instruction belongs, unless it is a function's variable.
    fn of(op: Op) -> Section {
        match op {
            Op::Capability => Section::Capabilities,
            Op::Extension => Section::Extensions,
            Op::ExtInstImport => Section::Imports,
            Op::MemoryModel => Section::MemoryModel,
            Op::EntryPoint => Section::EntryPoints,
            Op::ExecutionMode => Section::Modes,
            Op::String | Op::Name => Section::Debug,
            Op::Decorate | Op::MemberDecorate => Section::Annotations,
            _ if op.is_type() || op.is_constant() || op == Op::Variable => Section::Declarations,
            _ => Section::Code,
        }
    }
}

/// A module in sections, so that each can grow.
#[derive(Clone, Default)]
pub struct Editor {
    last_id: Word,
    sections: [Vec<Word>; Section::Code as usize + 1],
    /// The id of each type, constant and import, by its opcode and its other operands.
    declared: HashMap<(Op, Vec<Word>), Word>,
}

impl Editor {
    /// Gives nothing for a malformed module.
    pub fn read(module: &[Word]) -> Option<Editor> {
        let mut editor = Editor { last_id: module.get(3)?.checked_sub(1)?, ..Editor::default() };
        let mut section = Section::Capabilities;
        for (op, operands) in instructions(module) {
            if section != Section::Code {
                section = Section::of(op);
            }
            editor.put_in(section, op, operands);
            let (id, others) = match *operands {
                [ty, id, ref value @ ..] if op == Op::Constant => (id, [&[ty], value].concat()),
                [id, ref rest @ ..] if op.is_type() || op == Op::ExtInstImport => {
                    (id, rest.to_vec())
                }
                _ => continue,
            };
            editor.declared.insert((op, others), id);
        }
        let read: usize = editor.sections.iter().map(Vec::len).sum();
        (HEADER_WORDS + read == module.len()).then_some(editor)
    }

    pub fn finish(self) -> Vec<Word> {
        [&header(self.last_id), &self.sections.concat()[..]].concat()
    }

    pub fn section(&self, section: Section) -> impl Iterator<Item = (Op, &[Word])> {
        split(&self.sections[section as usize])
    }

    /// The ids whose `OpName` is this.
    pub fn named(&self, name: &str) -> HashSet<Word> {
        let name = text(name);
        let ids = self.section(Section::Debug).filter_map(|instruction| match instruction {
            (Op::Name, [id, found @ ..]) if *found == name => Some(*id),
            _ => None,
        });
        ids.collect()
    }

    /// Empties a section, and gives its words.
    pub fn take(&mut self, section: Section) -> Vec<Word> {
        std::mem::take(&mut self.sections[section as usize])
    }

    pub fn id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    /// Adds an instruction at the end of the section where it belongs.
    pub fn put(&mut self, op: Op, operands: &[Word]) {
        self.put_in(Section::of(op), op, operands);
    }

    pub fn put_in(&mut self, section: Section, op: Op, operands: &[Word]) {
        append(&mut self.sections[section as usize], op, operands);
    }

    /// Adds an instruction with a result of type `ty`.
    pub fn op(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.id();
        self.put(op, &[&[ty, id], operands].concat());
        id
    }

    /// The same for one of `GLSL.std.450`.
    pub fn glsl(&mut self, op: GlslStd450Op, ty: Word, operands: &[Word]) -> Word {
        let set = self.declare(Op::ExtInstImport, &[], &text("GLSL.std.450"));
        self.op(Op::ExtInst, ty, &[&[set, op as Word], operands].concat())
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, operands: &[Word]) {
        self.put(Op::Decorate, &[&[id, decoration as Word], operands].concat());
    }

    /// Declares a variable outside any function, and adds it to the entry point's.
    pub fn variable(&mut self, class: Word, ty: Word) -> Word {
        let pointer = self.ty(Op::TypePointer, &[class, ty]);
        let variable = self.op(Op::Variable, pointer, &[class]);
        for (op, point) in split(&self.take(Section::EntryPoints)) {
            self.put(op, &[point, &[variable]].concat());
        }
        variable
    }

    /// Finds its variable, or declares one.
    pub fn built_in(&mut self, name: BuiltIn, ty: Word) -> Word {
        let decoration = [Decoration::BuiltIn as Word, name as Word];
        let found = self.section(Section::Annotations).find_map(|instruction| match instruction {
            (Op::Decorate, [variable, rest @ ..]) if *rest == decoration => Some(*variable),
            _ => None,
        });
        found.unwrap_or_else(|| {
            let variable = self.variable(StorageClass::Input as Word, ty);
            self.decorate(variable, Decoration::BuiltIn, &[name as Word]);
            variable
        })
    }

    pub fn require(&mut self, capability: Capability) {
        let operands = [capability as Word];
        if !self.section(Section::Capabilities).any(|(_, declared)| declared == operands) {
            self.put(Op::Capability, &operands);
        }
    }

    pub fn ty(&mut self, op: Op, operands: &[Word]) -> Word {
        self.declare(op, &[], operands)
    }

    /// The type of unsigned integers of a width.
    pub fn int(&mut self, bits: u32) -> Word {
        if bits == 64 {
            self.require(Capability::Int64);
        }
        self.ty(Op::TypeInt, &[bits, 0])
    }

    /// The type of IEEE floats of a width.
    pub fn float(&mut self, bits: u32) -> Word {
        if bits == 64 {
            self.require(Capability::Float64);
        }
        self.ty(Op::TypeFloat, &[bits])
    }

    /// A constant of a type that has 32 or 64 `bits`.
    pub fn constant(&mut self, ty: Word, bits: u32, value: u64) -> Word {
        let words = [value as Word, (value >> 32) as Word];
        self.declare(Op::Constant, &[ty], &words[..bits as usize / 32])
    }

    /// A 32-bit integer constant.
    pub fn word(&mut self, value: Word) -> Word {
        let ty = self.int(32);
        self.constant(ty, 32, value.into())
    }

    /// Declares something once. Its id stands between the two lists of operands.
    fn declare(&mut self, op: Op, before: &[Word], after: &[Word]) -> Word {
        let key = (op, [before, after].concat());
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let id = self.id();
        self.put(op, &[before, &[id], after].concat());
        self.declared.insert(key, id);
        id
    }
}
