//! Finds out whether a driver's lanes hold a cooperative matrix's entries where kernels expect them.
//!
//! Vulkan leaves that to the driver, so a new release could make tiles wrong in silence. The first kernel
//! that uses them therefore waits while each kind of matrix is put together from known lanes and stored. If any entry is
//! elsewhere, the device's matrices are [staged](super::spirv::stage_matrices).

use std::sync::Arc;

use kernel_ir::spirv::CooperativeMatrixUse as Role;
use kernel_ir::spirv::{
    Capability, CooperativeMatrixLayout, FPEncoding, MemoryAccess, Op, Scope, text,
};
use kernel_ir::{MatrixType, Target};

use super::Vulkan;
use super::probe::{Probe, Threads};
use super::spirv::Fragment;
use crate::base::Error;

/// The words of the probe's memory for each kind: first the lanes' shares, and then the stored matrix.
const ROOM: u32 = 512;
const WORD_BYTES: u32 = 4;
/// Bytes that the start of a stored matrix is a multiple of.
const MATRIX_ALIGN: u32 = 16;

#[derive(Clone, Copy)]
struct Kind {
    ty: MatrixType,
    fragment: Fragment,
}

impl Kind {
    fn all(target: Target) -> Vec<Kind> {
        let mut kinds = Vec::new();
        for ty in [MatrixType::F16, MatrixType::Bf16, MatrixType::I8] {
            let Some((side, terms)) = target.matrix_shape(ty) else { continue };
            let (bytes, lanes) = (ty.bits() / 8, target.lanes());
            let kind = |role, rows, columns, bytes| Kind {
                ty,
                fragment: Fragment { role, rows, columns, bytes, lanes },
            };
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

    /// Bytes that make ordinary numbers of any type, and follow no pattern that an order could share.
    fn matrix(self) -> Vec<u8> {
        let byte = |at: u32| 0x10 + ((at * at + 1).wrapping_mul(0x9e37_79b9) >> 26) as u8;
        let Fragment { rows, columns, bytes, .. } = self.fragment;
        (0..rows * columns * bytes).map(byte).collect()
    }

    /// Each lane's entries of [`matrix`](Self::matrix).
    fn shares(self) -> Vec<u8> {
        let (matrix, each) = (self.matrix(), self.fragment.entries());
        let Fragment { columns, bytes, lanes, .. } = self.fragment;
        let entry = |at: u32| {
            let (row, column) = self.fragment.position(at / each, at % each);
            &matrix[((row * columns + column) * bytes) as usize..][..bytes as usize]
        };
        (0..lanes * each).flat_map(entry).copied().collect()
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
    for (base, &Kind { ty, fragment: kind }) in (0..).step_by(ROOM as usize).zip(kinds) {
        let (e, bits) = (&mut probe.editor, u8::BITS * kind.bytes);
        let entry = match ty {
            MatrixType::I8 => e.int(bits),
            MatrixType::Bf16 => e.ty(Op::TypeFloat, &[bits, FPEncoding::BFloat16KHR as u32]),
            MatrixType::F16 => e.float(bits),
        };
        let (word, per_word) = (e.int(u32::BITS), kind.per_word());
        let packed = if per_word == 1 { entry } else { e.ty(Op::TypeVector, &[entry, per_word]) };
        let shape = [Scope::Subgroup as u32, kind.rows, kind.columns, kind.role as u32];
        let shape = shape.map(|it| e.word(it));
        let ty = e.ty(Op::TypeCooperativeMatrixKHR, &[&[entry], &shape[..]].concat());
        let (words, mut matrix) = (kind.entries() / per_word, e.op(Op::Undef, ty, &[]));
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
