//! Gives a kernel's cooperative matrices to a device whose own have another shape, or are held in another order.
//!
//! Each matrix becomes *blocks* of the device's shape. Those are only loaded, multiplied and stored, which means the same
//! whichever lanes hold them. Entries pass between them and the kernel's lanes through the *stage*: a piece of group memory
//! for each subgroup. A factor that is loaded from group memory needs no stage. Sums stay in the kernel's lanes, and a run of
//! products is added to them when one is next read.

use std::collections::{HashMap, HashSet};

use kernel_ir::spirv::{
    BuiltIn, Capability, CooperativeMatrixLayout as Layout, CooperativeMatrixUse as Role,
    MemoryAccess, MemorySemantics as Semantics, Op, Scope, Word, split,
};

use super::WORKGROUP_STORAGE;
use super::editor::{Editor, Section};
use super::fragment::Fragment;

const SHARED: Word = MemoryAccess::NON_PRIVATE_POINTER.bits();

/// The rows, columns and terms of a device's products, of factors of `f16`, `bf16` and `i8`. Each divides the kernel's.
pub type Products = [Option<[u32; 3]>; 3];

/// The types of a kernel's matrix.
#[derive(Clone, Copy)]
struct Kind {
    fragment: Fragment,
    entry: Word,
    /// If it is a factor, its place among the [`Products`].
    factor: usize,
}

#[derive(Clone)]
struct Matrix {
    kind: Kind,
    /// This lane's. A sum's lack what is in its blocks.
    entries: Vec<Word>,
    /// Row by row.
    blocks: Vec<Word>,
}

struct Stager<'a> {
    e: &'a mut Editor,
    products: &'a Products,
    matrices: HashMap<Word, Matrix>,
    /// The types of blocks.
    types: HashSet<Word>,
    stage: Word,
    /// Of a subgroup's part of the stage.
    words: u32,
    /// The words in each of its elements, which gives blocks the alignment that Vulkan asks for.
    unit: u32,
    /// The variables that hold the subgroup's number and the lane's.
    inputs: [Word; 2],
}

/// Gives the bytes of group memory that this adds, or nothing for code that the compiler does not write.
pub fn stage_matrices(
    e: &mut Editor,
    products: &Products,
    lanes: u32,
    subgroups: u32,
) -> Option<u64> {
    let kinds = kinds(e, lanes)?;
    // It holds a sum, or both factors.
    let size = |Fragment { role, rows, columns, bytes, .. }| {
        rows * columns * bytes / if role == Role::MatrixAccumulatorKHR { 4 } else { 2 }
    };
    let words = kinds.values().map(|kind| size(kind.fragment)).max()?;
    e.require(Capability::GroupNonUniform);
    // Only a block of bytes can have lines of under four words.
    let unit = products[2].map_or(4, |[.., terms]| (terms / 4).min(4));
    let (word, len) = (e.int(32), e.word(words * subgroups / unit));
    let element = e.ty(Op::TypeVector, &[word, unit]);
    let array = e.ty(Op::TypeArray, &[element, len]);
    let stage = e.variable(WORKGROUP_STORAGE, array);
    let inputs = [BuiltIn::SubgroupId, BuiltIn::SubgroupLocalInvocationId];
    let inputs = inputs.map(|name| e.built_in(name, word));

    let code = e.take(Section::Code);
    let (used, mut chains) = (used_by_scalars(&code), HashMap::new());
    let (matrices, types) = Default::default();
    let mut s = Stager { e, products, matrices, types, stage, words, unit, inputs };
    for (op, operands) in split(&code) {
        let kind = operands.first().and_then(|ty| kinds.get(ty)).copied();
        let (matrix, shape) = match (op, operands, kind) {
            (Op::CompositeConstruct, &[_, _, entry], Some(kind)) => {
                let entries = vec![entry; kind.fragment.entries() as usize];
                (Matrix { kind, entries, blocks: Vec::new() }, None)
            }
            (Op::CompositeInsert, &[_, _, entry, old, index], Some(_)) => {
                let mut matrix = s.matrices.get(&old)?.clone();
                *matrix.entries.get_mut(index as usize)? = entry;
                (matrix, None)
            }
            (Op::CooperativeMatrixLoadKHR, &[_, _, pointer, layout, stride, ..], Some(kind)) => {
                let shape = products[kind.factor]?;
                let blocks = s.load(kind, shape, chains.get(&pointer).copied()?, layout, stride);
                (Matrix { kind, entries: Vec::new(), blocks }, Some(shape))
            }
            (Op::CooperativeMatrixMulAddKHR, &[_, _, a, b, sum, ref signs @ ..], _) => {
                s.multiply([a, b, sum], signs).map(|(sum, shape)| (sum, Some(shape)))?
            }
            (Op::CompositeExtract, &[ty, id, from, index], _) if s.matrices.contains_key(&from) => {
                match s.matrices[&from].entries.get(index as usize) {
                    Some(&entry) => s.e.put(Op::CopyObject, &[ty, id, entry]),
                    None => s.e.put(Op::Undef, &[ty, id]),
                }
                continue;
            }
            _ => {
                if let (Op::AccessChain, &[ty, id, array, index]) = (op, operands) {
                    chains.insert(id, [ty, array, index]);
                }
                s.e.put_in(Section::Code, op, operands);
                continue;
            }
        };
        let id = operands[1];
        let matrix = match shape.filter(|_| used.contains(&id)) {
            Some(shape) => s.take_apart(matrix, shape),
            None => matrix,
        };
        s.matrices.insert(id, matrix);
    }
    for (op, operands) in split(&s.e.take(Section::Declarations)) {
        if op != Op::TypeCooperativeMatrixKHR || s.types.contains(&operands[0]) {
            s.e.put_in(Section::Declarations, op, operands);
        }
    }
    Some(4 * u64::from(words * subgroups))
}

/// By their ids.
fn kinds(e: &Editor, lanes: u32) -> Option<HashMap<Word, Kind>> {
    let (mut kinds, mut numbers, mut scalars) = (HashMap::new(), HashMap::new(), HashMap::new());
    for instruction in e.section(Section::Declarations) {
        match instruction {
            (Op::Constant, &[_, id, value]) => _ = numbers.insert(id, value),
            (Op::TypeInt, &[id, bits, _]) => _ = scalars.insert(id, (bits / 8, 2)),
            // Only `bf16` names its encoding.
            (Op::TypeFloat, &[id, bits, ref named @ ..]) => {
                scalars.insert(id, (bits / 8, named.len().min(1)));
            }
            (Op::TypeCooperativeMatrixKHR, &[id, entry, _, rows, columns, role]) => {
                let [rows, columns, role] = [rows, columns, role].map(|it| numbers.get(&it));
                let (&rows, &columns, role) = (rows?, columns?, Role::from_u32(*role?)?);
                let &(bytes, factor) = scalars.get(&entry)?;
                let fragment = Fragment { role, rows, columns, bytes, lanes };
                let is_usual = |side| matches!(side, 8 | 16 | 32);
                (is_usual(rows) && is_usual(columns) && matches!(bytes, 1 | 2 | 4)).then_some(())?;
                kinds.insert(id, Kind { fragment, entry, factor });
            }
            _ => {}
        }
    }
    Some(kinds)
}

/// The ids, and a few other numbers, that something needs other than as a whole matrix. The compiler takes every matrix apart.
fn used_by_scalars(code: &[Word]) -> HashSet<Word> {
    let (mut used, mut moves) = (HashSet::new(), Vec::new());
    for instruction in split(code) {
        match instruction {
            (Op::CompositeExtract | Op::CompositeConstruct | Op::Bitcast, [_, id, from @ ..]) => {
                moves.push((id, from))
            }
            (Op::CooperativeMatrixLoadKHR, [_, _, operands @ ..]) => used.extend(operands),
            (Op::CooperativeMatrixMulAddKHR, _) => {}
            (_, operands) => used.extend(operands),
        }
    }
    for (id, from) in moves.into_iter().rev() {
        if used.contains(id) {
            used.extend(from);
        }
    }
    used
}

impl Stager<'_> {
    /// The type of a matrix's blocks in a product of some shape, and the row and column at which each starts.
    fn blocks(&mut self, kind: Kind, [m, n, k]: [u32; 3]) -> (Word, Vec<(u32, u32)>) {
        let Fragment { role, rows, columns, .. } = kind.fragment;
        let (height, width) = match role {
            Role::MatrixAKHR => (m, k),
            Role::MatrixBKHR => (k, n),
            Role::MatrixAccumulatorKHR => (m, n),
        };
        let [scope, high, wide, role] =
            [Scope::Subgroup as Word, height, width, role as Word].map(|it| self.e.word(it));
        let ty = self.e.ty(Op::TypeCooperativeMatrixKHR, &[kind.entry, scope, high, wide, role]);
        self.types.insert(ty);
        let across = columns.div_ceil(width);
        let start = |number| (number / across * height, number % across * width);
        (ty, (0..rows / height * across).map(start).collect())
    }

    /// Loads a factor's blocks from an array of 16-byte elements.
    fn load(
        &mut self,
        kind: Kind,
        shape: [u32; 3],
        [pointer, array, first]: [Word; 3],
        layout: Word,
        stride: Word,
    ) -> Vec<Word> {
        let (ty, starts) = self.blocks(kind, shape);
        let (word, is_by_rows) =
            (self.e.int(32), layout == self.e.word(Layout::RowMajorKHR as Word));
        let load = |(row, column)| {
            let (line, along) = if is_by_rows { (row, column) } else { (column, row) };
            let [line, along] = [line, along * kind.fragment.bytes / 16].map(|it| self.e.word(it));
            let down = self.e.op(Op::IMul, word, &[line, stride]);
            let offset = self.e.op(Op::IAdd, word, &[down, along]);
            let index = self.e.op(Op::IAdd, word, &[first, offset]);
            let at = self.e.op(Op::AccessChain, pointer, &[array, index]);
            self.e.op(Op::CooperativeMatrixLoadKHR, ty, &[at, layout, stride, SHARED])
        };
        starts.into_iter().map(load).collect()
    }

    fn multiply(&mut self, ids: [Word; 3], signs: &[Word]) -> Option<(Matrix, [u32; 3])> {
        let [a, b, sum] = ids.map(|id| self.matrices.get(&id).cloned());
        let (mut factors, mut sum) = ([a?, b?], sum?);
        let (shape, halves) = (self.products[factors[0].kind.factor]?, [0, self.words / 2]);
        if factors.iter().any(|it| it.blocks.is_empty()) {
            self.barrier();
            for (factor, base) in factors.iter().zip(halves).filter(|it| it.0.blocks.is_empty()) {
                self.write_entries(factor, base);
            }
            self.barrier();
            for (factor, base) in factors.iter_mut().zip(halves).filter(|it| it.0.blocks.is_empty())
            {
                let (ty, places) = self.staged_blocks(factor.kind, shape, base);
                let load = |place: [Word; 4]| self.e.op(Op::CooperativeMatrixLoadKHR, ty, &place);
                factor.blocks = places.into_iter().map(load).collect();
            }
        }
        let (ty, starts) = self.blocks(sum.kind, shape);
        if sum.blocks.is_empty() {
            let zero = self.e.constant(sum.kind.entry, 32, 0);
            sum.blocks = vec![self.e.op(Op::CompositeConstruct, ty, &[zero]); starts.len()];
        }
        let across = (sum.kind.fragment.columns / shape[1]) as usize;
        let steps = factors[1].blocks.len() / across;
        for (number, block) in sum.blocks.iter_mut().enumerate() {
            for step in 0..steps {
                let a = *factors[0].blocks.get(number / across * steps + step)?;
                let b = factors[1].blocks[step * across + number % across];
                let operands = [&[a, b, *block], signs].concat();
                *block = self.e.op(Op::CooperativeMatrixMulAddKHR, ty, &operands);
            }
        }
        Some((sum, shape))
    }

    /// Brings a matrix's entries up to date with its blocks.
    fn take_apart(&mut self, mut matrix: Matrix, shape: [u32; 3]) -> Matrix {
        let Kind { fragment, entry, factor } = matrix.kind;
        self.barrier();
        for (&block, [at, layout, stride, access]) in
            matrix.blocks.iter().zip(self.staged_blocks(matrix.kind, shape, 0).1)
        {
            self.e.put(Op::CooperativeMatrixStoreKHR, &[at, block, layout, stride, access]);
        }
        self.barrier();
        let (word, packed) = (self.e.int(32), self.packed(matrix.kind));
        let mut read = Vec::new();
        for at in self.own_words(fragment, 0) {
            let bits = self.e.op(Op::Load, word, &[at, SHARED]);
            let value = if packed == word { bits } else { self.e.op(Op::Bitcast, packed, &[bits]) };
            read.extend((0..fragment.per_word()).map(|part| match packed == entry {
                true => value,
                false => self.e.op(Op::CompositeExtract, entry, &[value, part]),
            }));
        }
        if fragment.role == Role::MatrixAccumulatorKHR {
            let add = if factor == 2 { Op::IAdd } else { Op::FAdd };
            for (new, &old) in read.iter_mut().zip(&matrix.entries) {
                *new = self.e.op(add, entry, &[old, *new]);
            }
            matrix.blocks.clear();
        }
        Matrix { entries: read, ..matrix }
    }

    fn write_entries(&mut self, Matrix { kind, entries, .. }: &Matrix, base: u32) {
        let (word, packed) = (self.e.int(32), self.packed(*kind));
        let parts = entries.chunks(kind.fragment.per_word() as usize);
        for (at, parts) in self.own_words(kind.fragment, base).into_iter().zip(parts) {
            let value = self.e.op(Op::CompositeConstruct, packed, parts);
            let bits = self.e.op(Op::Bitcast, word, &[value]);
            self.e.put(Op::Store, &[at, bits, SHARED]);
        }
    }

    /// The type of a word of entries.
    fn packed(&mut self, Kind { fragment, entry, .. }: Kind) -> Word {
        match fragment.per_word() {
            1 => entry,
            count => self.e.ty(Op::TypeVector, &[entry, count]),
        }
    }

    /// The type of a matrix's blocks, and the operands that load each from the stage, where the matrix starts at word `base`.
    fn staged_blocks(&mut self, kind: Kind, shape: [u32; 3], base: u32) -> (Word, Vec<[Word; 4]>) {
        let ((ty, starts), fragment) = (self.blocks(kind, shape), kind.fragment);
        let layout =
            if fragment.is_by_rows() { Layout::RowMajorKHR } else { Layout::ColumnMajorKHR };
        let [layout, stride] =
            [layout as Word, line_words(fragment) / self.unit].map(|it| self.e.word(it));
        let (first, word) = (self.first_word(), self.e.int(32));
        let element = self.e.ty(Op::TypeVector, &[word, self.unit]);
        let pointer = self.e.ty(Op::TypePointer, &[WORKGROUP_STORAGE, element]);
        let place = |at| {
            let [index, _] = self.indices(first, base + word_of(fragment, at));
            [self.e.op(Op::AccessChain, pointer, &[self.stage, index]), layout, stride, SHARED]
        };
        (ty, starts.into_iter().map(place).collect())
    }

    /// Pointers to this lane's words of a matrix on the stage. Each bit of a lane's number moves them all by one distance.
    fn own_words(&mut self, fragment: Fragment, base: u32) -> Vec<Word> {
        let (word, mut first) = (self.e.int(32), self.first_word());
        let lane = self.e.op(Op::Load, word, &[self.inputs[1]]);
        for bit in 0..fragment.lanes.ilog2() {
            let distance = word_of(fragment, fragment.position(1 << bit, 0));
            let [bit, one, distance] = [bit, 1, distance].map(|it| self.e.word(it));
            let is_set = self.e.op(Op::BitFieldUExtract, word, &[lane, bit, one]);
            let moved = self.e.op(Op::IMul, word, &[is_set, distance]);
            first = self.e.op(Op::IAdd, word, &[first, moved]);
        }
        let indices = (0..fragment.entries()).step_by(fragment.per_word() as usize);
        let offsets = indices.map(|index| base + word_of(fragment, fragment.position(0, index)));
        offsets.map(|offset| self.pointer(first, offset)).collect()
    }

    /// Where the subgroup's part of the stage starts.
    fn first_word(&mut self) -> Word {
        let (word, words) = (self.e.int(32), self.e.word(self.words));
        let subgroup = self.e.op(Op::Load, word, &[self.inputs[0]]);
        self.e.op(Op::IMul, word, &[subgroup, words])
    }

    fn pointer(&mut self, first: Word, offset: u32) -> Word {
        let (word, [element, part]) = (self.e.int(32), self.indices(first, offset));
        let ty = self.e.ty(Op::TypePointer, &[WORKGROUP_STORAGE, word]);
        self.e.op(Op::AccessChain, ty, &[self.stage, element, part])
    }

    /// The element of the stage that holds a word, and its place there.
    fn indices(&mut self, first: Word, offset: u32) -> [Word; 2] {
        let (word, [offset, unit]) =
            (self.e.int(32), [offset, self.unit].map(|it| self.e.word(it)));
        let index = self.e.op(Op::IAdd, word, &[first, offset]);
        [Op::UDiv, Op::UMod].map(|op| self.e.op(op, word, &[index, unit]))
    }

    fn barrier(&mut self) {
        let semantics = Semantics::ACQUIRE_RELEASE
            | Semantics::WORKGROUP_MEMORY
            | Semantics::MAKE_AVAILABLE
            | Semantics::MAKE_VISIBLE;
        let [scope, semantics] =
            [Scope::Subgroup as Word, semantics.bits()].map(|it| self.e.word(it));
        self.e.put(Op::ControlBarrier, &[scope, scope, semantics]);
    }
}

/// The words from one row of a matrix on the stage to the next, or from one column.
fn line_words(fragment: Fragment) -> u32 {
    word_of(fragment, if fragment.is_by_rows() { (1, 0) } else { (0, 1) })
}

/// Which word of a matrix on the stage holds an entry. It lies so that a word of a lane's is a word there.
fn word_of(fragment: Fragment, (row, column): (u32, u32)) -> u32 {
    let Fragment { rows, columns, .. } = fragment;
    let entry = if fragment.is_by_rows() { row * columns + column } else { column * rows + row };
    entry / fragment.per_word()
}
