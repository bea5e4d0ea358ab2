//! Finds out whether a driver's lanes hold a cooperative matrix's entries where kernels expect them.
//!
//! Vulkan leaves that to the driver, so a new release could make tiles wrong in silence. The first kernel
//! that uses them therefore waits while each kind of matrix is put together from known lanes and stored.

use std::sync::Arc;

use kernel_ir::{MatrixType, Target};

use super::Vulkan;
use super::probe::ENTRY;
use super::spirv::{OP_TYPE_FLOAT, push, text};
use crate::Error;

/// The words of the probe's memory for each kind: first the lanes' shares, and then the stored matrix.
const ROOM: u32 = 512;

/// A matrix's part in a product, numbered as SPIR-V does.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Left,
    Right,
    Sum,
}

#[derive(Clone, Copy)]
struct Kind {
    ty: MatrixType,
    role: Role,
    rows: u32,
    columns: u32,
    /// In an entry.
    bytes: u32,
    lanes: u32,
}

impl Kind {
    fn all(target: Target) -> Vec<Kind> {
        let mut kinds = Vec::new();
        for ty in [MatrixType::F16, MatrixType::Bf16, MatrixType::I8] {
            let Some((side, terms)) = target.matrix_shape(ty) else { continue };
            let (bytes, lanes) = (ty.bits() / 8, target.lanes());
            let kind = |role, rows, columns, bytes| Kind { ty, role, rows, columns, bytes, lanes };
            kinds.extend([
                kind(Role::Left, side, terms, bytes),
                kind(Role::Right, terms, side, bytes),
            ]);
            // Its sums are those of `f16`.
            if ty != MatrixType::Bf16 {
                kinds.push(kind(Role::Sum, side, side, 4));
            }
        }
        kinds
    }

    fn entries_per_lane(self) -> u32 {
        self.rows * self.columns / self.lanes
    }

    /// The row and column of a lane's entry, as the compiler's `library/matrix/places.rs` takes them to be.
    fn position(self, lane: u32, index: u32) -> (u32, u32) {
        let (line, along) = if self.lanes == 32 {
            let run = (4 / self.bytes).max(2);
            let quarter = index / run;
            (quarter / 2 * 8 + lane / 4, (quarter % 2 * 4 + lane % 4) * run + index % run)
        } else {
            (index, lane)
        };
        if self.role == Role::Right { (along, line) } else { (line, along) }
    }

    /// Bytes that make ordinary numbers of any type, and follow no pattern that an order could share.
    fn matrix(self) -> Vec<u8> {
        let byte = |at: u32| 0x10 + ((at * at + 1).wrapping_mul(0x9e37_79b9) >> 26) as u8;
        (0..self.rows * self.columns * self.bytes).map(byte).collect()
    }

    /// Each lane's entries of [`matrix`](Self::matrix).
    fn shares(self) -> Vec<u8> {
        let (matrix, each) = (self.matrix(), self.entries_per_lane());
        let entry = |at: u32| {
            let (row, column) = self.position(at / each, at % each);
            &matrix[((row * self.columns + column) * self.bytes) as usize..][..self.bytes as usize]
        };
        (0..self.lanes * each).flat_map(entry).copied().collect()
    }
}

impl Vulkan {
    /// For a device that has cooperative matrices.
    pub(super) fn has_known_lane_order(&mut self) -> Result<bool, Error> {
        let offer = Arc::clone(&self.context.offer);
        if let Some(&is_known) = offer.has_known_lane_order.get() {
            return Ok(is_known);
        }
        let Some(&target) = offer.capabilities.targets.last() else { return Ok(false) };
        let (kinds, room) = (Kind::all(target), 4 * ROOM as usize);
        let mut memory = vec![0; kinds.len() * room];
        for (kind, part) in kinds.iter().zip(memory.chunks_mut(room)) {
            let shares = kind.shares();
            part[..shares.len()].copy_from_slice(&shares);
        }
        self.probe(&probe(target, &kinds), Some(target.lanes()), &mut memory, &[])?;
        let mut stored = kinds.iter().zip(memory.chunks(room));
        let is_known = stored.all(|(kind, part)| part[room / 2..].starts_with(&kind.matrix()));
        Ok(*offer.has_known_lane_order.get_or_init(|| is_known))
    }
}

/// Writes the parts of a module that have results.
#[derive(Default)]
struct Assembler {
    last_id: u32,
    /// Each type or constant's opcode and operands, and its id.
    known: Vec<(u32, Vec<u32>, u32)>,
    declarations: Vec<u32>,
    code: Vec<u32>,
}

impl Assembler {
    fn id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    /// Declares something once. Its id is the operand at `position`.
    fn declare(&mut self, opcode: u32, position: usize, operands: &[u32]) -> u32 {
        if let Some(known) = self.known.iter().find(|it| it.0 == opcode && it.1 == operands) {
            return known.2;
        }
        let (id, (before, after)) = (self.id(), operands.split_at(position));
        push(&mut self.declarations, opcode, &[before, &[id], after].concat());
        self.known.push((opcode, operands.to_vec(), id));
        id
    }

    fn ty(&mut self, opcode: u32, operands: &[u32]) -> u32 {
        self.declare(opcode, 0, operands)
    }

    fn word(&mut self, value: u32) -> u32 {
        let ty = self.ty(21, &[32, 0]); // TypeInt
        self.declare(43, 1, &[ty, value]) // Constant
    }

    fn op(&mut self, opcode: u32, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        push(&mut self.code, opcode, &[&[ty, id], operands].concat());
        id
    }
}

/// SPIR-V that makes a matrix of each kind from the lanes' shares, and stores it.
fn probe(target: Target, kinds: &[Kind]) -> Vec<u32> {
    let (input, push_constant, physical_storage, aligned) = (1, 9, 5349, 2);
    let mut a = Assembler::default();
    let (void, word) = (a.ty(19, &[]), a.ty(21, &[32, 0])); // TypeVoid, TypeInt
    let (signature, array) = (a.ty(33, &[void]), a.ty(29, &[word])); // TypeFunction, TypeRuntimeArray
    let block = a.ty(30, &[array]); // TypeStruct
    let [to_block, to_word] = [block, word].map(|ty| a.ty(32, &[physical_storage, ty])); // TypePointer
    let arguments = a.ty(30, &[to_block]);
    let [lane, pushed] = [(input, word), (push_constant, arguments)].map(|(class, ty)| {
        let pointer = a.ty(32, &[class, ty]);
        a.declare(59, 1, &[pointer, class]) // Variable
    });

    let (main, start, zero) = (a.op(54, void, &[0, signature]), a.id(), a.word(0)); // Function
    push(&mut a.code, 248, &[start]); // Label
    let (own, all) = (a.op(61, word, &[lane]), a.op(61, arguments, &[pushed])); // Load
    let memory = a.op(81, to_block, &[all, 0]); // CompositeExtract
    for (base, kind) in (0..).step_by(ROOM as usize).zip(kinds) {
        let entry = match (kind.ty, kind.role) {
            (MatrixType::I8, _) => a.ty(21, &[8 * kind.bytes, 0]),
            (MatrixType::Bf16, _) => a.ty(OP_TYPE_FLOAT, &[16, 0]),
            (MatrixType::F16, _) => a.ty(OP_TYPE_FLOAT, &[8 * kind.bytes]),
        };
        let per_word = 4 / kind.bytes;
        let packed = if per_word == 1 { entry } else { a.ty(23, &[entry, per_word]) }; // TypeVector
        let shape = [3, kind.rows, kind.columns, kind.role as u32].map(|it| a.word(it));
        let ty = a.ty(4456, &[&[entry], &shape[..]].concat()); // TypeCooperativeMatrixKHR
        let (words, mut matrix) = (kind.entries_per_lane() / per_word, a.op(1, ty, &[])); // Undef
        let count = a.word(words);
        let first = a.op(132, word, &[own, count]); // IMul
        for number in 0..words {
            let offset = a.word(base + number);
            let index = a.op(128, word, &[first, offset]); // IAdd
            let from = a.op(65, to_word, &[memory, zero, index]); // AccessChain
            let bits = a.op(61, word, &[from, aligned, 4]);
            let parts = a.op(124, packed, &[bits]); // Bitcast
            for part in 0..per_word {
                let value = if per_word == 1 { parts } else { a.op(81, entry, &[parts, part]) };
                matrix = a.op(82, ty, &[value, matrix, number * per_word + part]); // CompositeInsert
            }
        }
        let (index, stride) = (a.word(base + ROOM / 2), a.word(kind.columns / per_word));
        let to = a.op(65, to_word, &[memory, zero, index]);
        // CooperativeMatrixStoreKHR, row by row
        push(&mut a.code, 4458, &[to, matrix, zero, stride, aligned, 16]);
    }
    push(&mut a.code, 253, &[]); // Return
    push(&mut a.code, 56, &[]); // FunctionEnd

    let mut words = vec![0x0723_0203, 0x0001_0500, 0, a.id(), 0];
    let mut put = |opcode, operands: &[u32]| push(&mut words, opcode, operands);
    // Capability Shader, Float16, Int8, GroupNonUniform, VulkanMemoryModel, PhysicalStorageBufferAddresses
    // and CooperativeMatrixKHR
    [1, 9, 39, 61, 5345, 5347, 6022].into_iter().for_each(|capability| put(17, &[capability]));
    if target.matrix_shape(MatrixType::Bf16).is_some() {
        put(17, &[5116]); // Capability BFloat16TypeKHR
        put(17, &[5118]); // Capability BFloat16CooperativeMatrixKHR
        put(10, &text("SPV_KHR_bfloat16")); // Extension
    }
    put(10, &text("SPV_KHR_cooperative_matrix"));
    put(14, &[5348, 3]); // MemoryModel PhysicalStorageBuffer64 Vulkan
    put(15, &[vec![5, main], text(ENTRY), vec![lane, pushed]].concat()); // EntryPoint GLCompute
    put(16, &[main, 17, target.lanes(), 1, 1]); // ExecutionMode LocalSize
    put(71, &[lane, 11, 41]); // Decorate BuiltIn SubgroupLocalInvocationId
    put(71, &[array, 6, 4]); // Decorate ArrayStride
    for block in [block, arguments] {
        put(71, &[block, 2]); // Decorate Block
        put(72, &[block, 0, 35, 0]); // MemberDecorate Offset
    }
    [words, a.declarations, a.code].concat()
}
