//! Cooperative matrices. Each is put together from a lane's scalars for one instruction, and taken apart
//! after it. A driver keeps the scalars in registers either way, but copies those of a factor. So a matrix
//! that was just taken apart is used as it was.

use kernel_ir::spirv::{
    Capability, CooperativeMatrixLayout, CooperativeMatrixOperands, CooperativeMatrixUse,
    LoopControl, MemoryAccess, Op, Scope, Word,
};
use kernel_ir::{
    Id, Inst, MATRIX_SUMS, MatrixOp, MatrixType, Region, SharedId, SyncOp, Target, Type, Value,
};

use super::function::FunctionWriter;
use super::writer::Shape;

/// A matrix that has been taken apart.
pub(super) struct Whole {
    matrix: Word,
    ty: Word,
    parts: Vec<Value>,
}

/// The SPIR-V types of a matrix.
#[derive(Clone, Copy)]
struct Kind {
    matrix: Word,
    entry: Word,
    /// What a 32-bit value is cast to, to reach its entries.
    word: Word,
    per_word: u32,
}

impl FunctionWriter<'_> {
    pub(super) fn matrix(
        &mut self,
        op: MatrixOp,
        ty: MatrixType,
        results: &[Value],
        args: &[Value],
    ) {
        use CooperativeMatrixLayout::{ColumnMajorKHR, RowMajorKHR};
        use CooperativeMatrixUse::{MatrixAKHR, MatrixAccumulatorKHR, MatrixBKHR};
        let (role, layout) = match op {
            MatrixOp::LoadLeft => (MatrixAKHR, RowMajorKHR),
            MatrixOp::LoadLeftTransposed => (MatrixAKHR, ColumnMajorKHR),
            MatrixOp::LoadRight => (MatrixBKHR, RowMajorKHR),
            MatrixOp::LoadRightTransposed => (MatrixBKHR, ColumnMajorKHR),
            MatrixOp::Product => {
                let (sums, factors) = args.split_at(MATRIX_SUMS);
                let (left, right) = factors.split_at(factors.len() / 2);
                let parts = [(MatrixAKHR, left), (MatrixBKHR, right), (MatrixAccumulatorKHR, sums)];
                let mut operands =
                    parts.map(|(role, values)| self.assemble(ty, role, values)).to_vec();
                if ty == MatrixType::I8 {
                    operands.push(ALL_SIGNED.bits());
                }
                let kind = self.kind(ty, MatrixAccumulatorKHR);
                let sum =
                    self.code.instruction(Op::CooperativeMatrixMulAddKHR, kind.matrix, &operands);
                self.take_apart(kind, sum, results);
                if (ty, self.legal.module.target)
                    == (MatrixType::F16, Some(Target::CooperativeMatrix8x8))
                {
                    self.restore_subnormals(sums, results);
                }
                return;
            }
        };
        let piece = self.function.as_constant(args[0]).expect("the module is verified");
        let [first, stride] = [args[1], args[2]].map(|bytes| {
            let bytes = self.value(bytes);
            self.code.word_op(Op::ShiftRightLogical, bytes, 4)
        });
        let pointer = self.shared_quad(SharedId::new(piece as usize - 1), first);
        let mut operands = vec![pointer, self.code.module.word(layout as u32), stride];
        operands.push(MemoryAccess::NON_PRIVATE_POINTER.bits());
        let kind = self.kind(ty, role);
        let matrix = self.code.instruction(Op::CooperativeMatrixLoadKHR, kind.matrix, &operands);
        self.take_apart(kind, matrix, results);
    }

    /// Lavapipe takes a subnormal sum for zero. That shows only where the products of halves add nothing.
    fn restore_subnormals(&mut self, sums: &[Value], results: &[Value]) {
        self.matrices.remove(results[0]);
        for (&sum, &result) in sums.iter().zip(results) {
            let (floats, code) = ([sum, result].map(|value| self.value(value)), &mut self.code);
            let [before, after] = floats.map(|float| {
                let bits = code.op(Op::Bitcast, Type::I32, &[float]);
                code.word_op(Op::BitwiseAnd, bits, i32::MAX as u32)
            });
            let below = code.word_op(Op::ISub, before, 1);
            let limits = [f32::MIN_POSITIVE.to_bits() - 1, 0].map(|bits| code.module.word(bits));
            let tests = [
                code.op(Op::ULessThan, Type::Bool, &[below, limits[0]]),
                code.op(Op::IEqual, Type::Bool, &[after, limits[1]]),
            ];
            let is_lost = code.op(Op::LogicalAnd, Type::Bool, &tests);
            let word = code.op(Op::Select, Type::F32, &[is_lost, floats[0], floats[1]]);
            self.values.insert(result, word);
        }
    }

    /// NVIDIA's driver counts a matrix as one value, and would unroll a loop of products until it spilled.
    pub(super) fn loop_control(&self, label: kernel_ir::Label, body: &Region) -> LoopControl {
        let mut has_matrices = false;
        if self.legal.module.target.is_some() {
            body.walk(&mut |inst| {
                has_matrices |= matches!(inst, Inst::Sync { op: SyncOp::Matrix(..), .. })
            });
        }
        if has_matrices || self.function.is_unrolled(label) {
            LoopControl::DONT_UNROLL
        } else {
            LoopControl::NONE
        }
    }

    fn kind(&mut self, ty: MatrixType, role: CooperativeMatrixUse) -> Kind {
        let shape = self.legal.module.target.and_then(|target| target.matrix_shape(ty));
        let (side, terms) = shape.expect("the module is verified");
        let module = &mut *self.code.module;
        module.require(Capability::CooperativeMatrixKHR);
        let size = match role {
            CooperativeMatrixUse::MatrixAKHR => [side, terms],
            CooperativeMatrixUse::MatrixBKHR => [terms, side],
            CooperativeMatrixUse::MatrixAccumulatorKHR => [side, side],
        };
        let is_sum = role == CooperativeMatrixUse::MatrixAccumulatorKHR;
        let (entry, capabilities): (_, &[_]) = match ty {
            _ if is_sum => (module.register(ty.sum()), &[]),
            MatrixType::F16 => (module.ty(Shape::Float(16)), &[Capability::Float16]),
            MatrixType::Bf16 => (
                module.ty(Shape::BFloat),
                &[Capability::BFloat16TypeKHR, Capability::BFloat16CooperativeMatrixKHR],
            ),
            MatrixType::I8 => (module.ty(Shape::Int(8)), &[Capability::Int8]),
        };
        capabilities.iter().for_each(|&capability| module.require(capability));
        let per_word = if is_sum { 1 } else { 32 / ty.bits() };
        let word = if is_sum { entry } else { module.ty(Shape::Vector(entry, per_word)) };
        let [scope, rows, columns, role] =
            [Scope::Subgroup as u32, size[0], size[1], role as u32].map(|it| module.word(it));
        let matrix = module.ty(Shape::Matrix([entry, scope, rows, columns, role]));
        Kind { matrix, entry, word, per_word }
    }

    fn assemble(&mut self, ty: MatrixType, role: CooperativeMatrixUse, values: &[Value]) -> Word {
        let kind = self.kind(ty, role);
        if let Some(whole) = self.matrices.get(values[0])
            && whole.ty == kind.matrix
            && whole.parts == values
        {
            return whole.matrix;
        }
        let mut entries = Vec::new();
        for word in self.value_list(values) {
            if kind.per_word == 1 {
                entries.push(word);
                continue;
            }
            let parts = self.code.instruction(Op::Bitcast, kind.word, &[word]);
            entries.extend((0..kind.per_word).map(|part| self.entry(kind, parts, part)));
        }
        let mut matrix = self.code.instruction(Op::CompositeConstruct, kind.matrix, &entries[..1]);
        for (index, entry) in (0..).zip(entries).skip(1) {
            let operands = [entry, matrix, index];
            matrix = self.code.instruction(Op::CompositeInsert, kind.matrix, &operands);
        }
        matrix
    }

    fn take_apart(&mut self, kind: Kind, matrix: Word, results: &[Value]) {
        self.matrices
            .insert(results[0], Whole { matrix, ty: kind.matrix, parts: results.to_vec() });
        for (first, &result) in (0..).step_by(kind.per_word as usize).zip(results) {
            let entries: Vec<Word> = (first..first + kind.per_word)
                .map(|index| self.entry(kind, matrix, index))
                .collect();
            let mut word = entries[0];
            if kind.per_word > 1 {
                word = self.code.instruction(Op::CompositeConstruct, kind.word, &entries);
                word = self.code.op(Op::Bitcast, Type::I32, &[word]);
            }
            self.values.insert(result, word);
        }
    }

    fn entry(&mut self, kind: Kind, composite: Word, index: u32) -> Word {
        let operands = [composite, index];
        self.code.instruction(Op::CompositeExtract, kind.entry, &operands)
    }
}

const ALL_SIGNED: CooperativeMatrixOperands =
    CooperativeMatrixOperands::MATRIX_A_SIGNED_COMPONENTS_KHR
        .union(CooperativeMatrixOperands::MATRIX_B_SIGNED_COMPONENTS_KHR)
        .union(CooperativeMatrixOperands::MATRIX_C_SIGNED_COMPONENTS_KHR)
        .union(CooperativeMatrixOperands::MATRIX_RESULT_SIGNED_COMPONENTS_KHR);
