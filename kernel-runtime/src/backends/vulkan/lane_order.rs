//! Finds out whether a driver's lanes hold a cooperative matrix's entries where kernels expect them.
//!
//! Vulkan leaves that to the driver, so a new release could make tiles wrong in silence. The first kernel
//! that uses them therefore waits while each kind of matrix is put together from known lanes and stored.

use std::sync::Arc;

use kernel_ir::spirv::CooperativeMatrixUse as Role;
use kernel_ir::spirv::{
    Capability, CooperativeMatrixLayout, FPEncoding, MemoryAccess, Op, Scope, text,
};
use kernel_ir::{MatrixType, Target};

use super::Vulkan;
use super::probe::{Probe, Threads};
use crate::base::Error;

/// The words of the probe's memory for each kind: first the lanes' shares, and then the stored matrix.
const ROOM: u32 = 512;
const WORD_BYTES: u32 = 4;
/// Bytes that the start of a stored matrix is a multiple of.
const MATRIX_ALIGN: u32 = 16;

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
                kind(Role::MatrixAKHR, side, terms, bytes),
                kind(Role::MatrixBKHR, terms, side, bytes),
            ]);
            // Its sums are those of `f16`.
            if ty != MatrixType::Bf16 {
                kinds.push(kind(Role::MatrixAccumulatorKHR, side, side, WORD_BYTES));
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
            let run = (WORD_BYTES / self.bytes).max(2);
            let quarter = index / run;
            (quarter / 2 * 8 + lane / 4, (quarter % 2 * 4 + lane % 4) * run + index % run)
        } else {
            (index, lane)
        };
        if self.role == Role::MatrixBKHR { (along, line) } else { (line, along) }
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
        let (kinds, room) = (Kind::all(target), (WORD_BYTES * ROOM) as usize);
        let mut memory = vec![0; kinds.len() * room];
        for (kind, part) in kinds.iter().zip(memory.chunks_mut(room)) {
            let shares = kind.shares();
            part[..shares.len()].copy_from_slice(&shares);
        }
        self.probe(probe(target, &kinds), &mut memory)?;
        let mut stored = kinds.iter().zip(memory.chunks(room));
        let is_known = stored.all(|(kind, part)| part[room / 2..].starts_with(&kind.matrix()));
        Ok(*offer.has_known_lane_order.get_or_init(|| is_known))
    }
}

/// Makes a matrix of each kind from the lanes' shares, and stores it.
fn probe(target: Target, kinds: &[Kind]) -> Probe {
    let mut probe = Probe::new(Threads::Subgroup(target.lanes()), u32::BITS);
    let (e, aligned) = (&mut probe.editor, MemoryAccess::ALIGNED.bits());
    for capability in [Capability::Float16, Capability::Int8, Capability::CooperativeMatrixKHR] {
        e.require(capability);
    }
    e.put(Op::Extension, &text("SPV_KHR_cooperative_matrix"));
    if target.matrix_shape(MatrixType::Bf16).is_some() {
        e.require(Capability::BFloat16TypeKHR);
        e.require(Capability::BFloat16CooperativeMatrixKHR);
        e.put(Op::Extension, &text("SPV_KHR_bfloat16"));
    }
    for (base, kind) in (0..).step_by(ROOM as usize).zip(kinds) {
        let (e, bits) = (&mut probe.editor, u8::BITS * kind.bytes);
        let entry = match kind.ty {
            MatrixType::I8 => e.int(bits),
            MatrixType::Bf16 => e.ty(Op::TypeFloat, &[bits, FPEncoding::BFloat16KHR as u32]),
            MatrixType::F16 => e.float(bits),
        };
        let (word, per_word) = (e.int(u32::BITS), WORD_BYTES / kind.bytes);
        let packed = if per_word == 1 { entry } else { e.ty(Op::TypeVector, &[entry, per_word]) };
        let shape = [Scope::Subgroup as u32, kind.rows, kind.columns, kind.role as u32];
        let shape = shape.map(|it| e.word(it));
        let ty = e.ty(Op::TypeCooperativeMatrixKHR, &[&[entry], &shape[..]].concat());
        let (words, mut matrix) = (kind.entries_per_lane() / per_word, e.op(Op::Undef, ty, &[]));
        for number in 0..words {
            let (from, e) = (probe.element(words, base + number), &mut probe.editor);
            let bits = e.op(Op::Load, word, &[from, aligned, WORD_BYTES]);
            let parts = e.op(Op::Bitcast, packed, &[bits]);
            for part in 0..per_word {
                let value = if per_word == 1 {
                    parts
                } else {
                    e.op(Op::CompositeExtract, entry, &[parts, part])
                };
                matrix = e.op(Op::CompositeInsert, ty, &[value, matrix, number * per_word + part]);
            }
        }
        let (to, e) = (probe.element(0, base + ROOM / 2), &mut probe.editor);
        let [layout, stride] =
            [CooperativeMatrixLayout::RowMajorKHR as u32, kind.columns / per_word]
                .map(|it| e.word(it));
        e.put(Op::CooperativeMatrixStoreKHR, &[to, matrix, layout, stride, aligned, MATRIX_ALIGN]);
    }
    probe
}
