//! Vulkan's cooperative matrices, and the steps of asynchronous copies.
//!
//! A matrix is the scalars that one lane holds of it, in the driver's order. Those under 32 bits are packed
//! in `I32`s. Its shape follows from the module's [`Target`].

use crate::op::named;
use crate::{Function, Id, IdMap, Inst, SharedId, SyncOp, Target, Type};

named! {
    /// The type of a product's factors.
    MatrixType {
        F16 = "f16",
        Bf16 = "bf16",
        I8 = "i8",
    }
}

named! {
    /// A subgroup collective on cooperative matrices.
    ///
    /// A load gives a factor. Its `I32` operands are a constant that names group memory, as
    /// [`Locate`](crate::AtomicOp::Locate) gives it, and an offset and a stride that are multiples of 16 bytes.
    MatrixOp {
        LoadLeft = "load_left",
        LoadLeftTransposed = "load_left_transposed",
        LoadRight = "load_right",
        LoadRightTransposed = "load_right_transposed",
        /// Takes a sum and two factors, and gives the sum with their product added.
        Product = "product",
    }
}

named! {
    /// What the checker is told of a thread's asynchronous copies.
    CopyStep {
        /// The stores up to `End` are a copy's.
        Begin = "begin",
        End = "end",
        /// The copies since the last commit form a batch.
        Commit = "commit",
        /// All the batches have arrived, but for as many of the latest as the operand says.
        Wait = "wait",
    }
}

/// The scalars that a lane holds of a sum.
pub const MATRIX_SUMS: usize = 8;

impl MatrixType {
    /// The type of a sum's scalars.
    pub fn sum(self) -> Type {
        if self == MatrixType::I8 { Type::I32 } else { Type::F32 }
    }

    /// The bits in an entry.
    pub fn bits(self) -> u32 {
        if self == MatrixType::I8 { 8 } else { 16 }
    }
}

impl Target {
    /// The size of every subgroup on a device that has this target.
    #[doc(hidden)]
    pub fn lanes(self) -> u32 {
        if self == Target::CooperativeMatrix8x8 { 8 } else { 32 }
    }

    /// The side of a sum and the terms in each of its entries, if it has cooperative matrices of a type.
    #[doc(hidden)]
    pub fn matrix_shape(self, ty: MatrixType) -> Option<(u32, u32)> {
        use Target::{CooperativeMatrix, CooperativeMatrix8x8, CooperativeMatrixBf16};
        match (self, ty) {
            (CooperativeMatrix8x8, MatrixType::F16 | MatrixType::I8) => Some((8, 8)),
            (CooperativeMatrix | CooperativeMatrixBf16, MatrixType::I8) => Some((16, 32)),
            (CooperativeMatrix, MatrixType::F16) | (CooperativeMatrixBf16, _) => Some((16, 16)),
            _ => None,
        }
    }

    /// The words that a lane holds of a factor.
    #[doc(hidden)]
    pub fn matrix_words(self, ty: MatrixType) -> Option<usize> {
        let (side, terms) = self.matrix_shape(ty)?;
        Some((side * terms * ty.bits() / 32 / self.lanes()) as usize)
    }
}

impl Function {
    /// The group memory that an instruction loads a cooperative matrix from.
    pub fn matrix_source(&self, inst: &Inst) -> Option<SharedId> {
        match inst {
            Inst::Sync { op: SyncOp::Matrix(op, _), args, .. } if *op != MatrixOp::Product => {
                Some(SharedId::new(self.as_constant(*args.first()?)?.checked_sub(1)? as usize))
            }
            _ => None,
        }
    }

    /// All the group memory that cooperative matrices are loaded from.
    pub fn matrix_sources(&self) -> IdMap<SharedId, ()> {
        let mut sources = IdMap::default();
        self.body.walk(&mut |inst| {
            if let Some(source) = self.matrix_source(inst) {
                sources.insert(source, ());
            }
        });
        sources
    }
}
