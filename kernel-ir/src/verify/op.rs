//! Checks the types of pure operations, and where each may stand.

use super::function::Checker;
use super::{Outcome, require};
use crate::{Axis, BinaryOp, CastOp, CompareOp, Op, Query, Stage, Type, UnaryOp, Value};

impl Checker<'_> {
    /// Checks an operation whose result has type `ty`.
    pub(super) fn op(&self, op: Op, ty: Type) -> Outcome {
        let is_typed = match op {
            Op::Unary(op, a) => self.all(&[a], ty).map(|()| unary_takes(op, ty))?,
            Op::Binary(op, a, b) => self.all(&[a, b], ty).map(|()| binary_takes(op, ty))?,
            Op::Compare(op, a, b) => {
                let compared = self.operand(a)?;
                self.expect(b, compared)?;
                ty == Type::Bool && compare_takes(op, compared)
            }
            Op::Cast(op, a) => cast_takes(op, self.operand(a)?, ty),
            Op::Select(condition, a, b) => {
                self.expect(condition, Type::Bool)?;
                return self.all(&[a, b], ty);
            }
            Op::Fma(a, b, c) | Op::FlushingFma(a, b, c) | Op::MulAdd(a, b, c) => {
                self.all(&[a, b, c], ty).map(|()| ty.is_float())?
            }
            Op::Query(query, axis) => {
                self.require_entry()?;
                let (scheduled, grouped) = (self.is_scheduled(), self.module.group.is_some());
                let exists = match query {
                    Query::GridIndex | Query::GridSize => !scheduled,
                    Query::DispatchGroup => scheduled,
                    Query::GroupThread => scheduled || grouped,
                    Query::GroupIndex => !scheduled && grouped,
                    Query::SubgroupSize | Query::SubgroupIndex | Query::SubgroupLane => {
                        grouped && axis == Axis::X
                    }
                };
                require!(exists, "this kernel has no such query at this stage");
                ty == query.ty()
            }
            Op::Argument(offset) => {
                self.require_entry()?;
                require!(offset.is_multiple_of(ty.size()), "the argument is misaligned");
                require!(
                    offset < self.module.signature.block_size(),
                    "the argument is past the block"
                );
                ty != Type::Ptr
            }
            Op::Len(param) => self.slice(param).map(|()| ty == Type::I64)?,
            Op::AddressOf(root) => self.root(root).map(|()| ty == Type::Ptr)?,
            Op::Offset(pointer, bytes) => {
                self.expect(pointer, Type::Ptr)?;
                self.expect(bytes, Type::I64)?;
                ty == Type::Ptr
            }
            Op::Checking => self.require_lowered().map(|()| ty == Type::Bool)?,
            Op::Fits(_, a, b) => {
                self.require_lowered()?;
                let operand = self.operand(a)?;
                self.expect(b, operand)?;
                ty == Type::Bool && operand.is_int()
            }
        };
        require!(is_typed, "the operation does not exist for these types");
        Ok(())
    }

    fn require_lowered(&self) -> Outcome {
        require!(
            self.module.stage == Stage::Lowered,
            "the checker's operation is left after optimising"
        );
        Ok(())
    }

    fn all(&self, operands: &[Value], ty: Type) -> Outcome {
        for &operand in operands {
            self.expect(operand, ty)?;
        }
        Ok(())
    }
}

fn is_bits(ty: Type) -> bool {
    ty.is_int() || ty == Type::Bool
}

fn unary_takes(op: UnaryOp, ty: Type) -> bool {
    use UnaryOp::*;
    match op {
        Not => is_bits(ty),
        Neg | CountOnes | LeadingZeros | TrailingZeros | ReverseBits => ty.is_int(),
        OrdinarySqrt | ApproxSqrt | ApproxExp2 | ApproxLog2 | ApproxSin | ApproxCos => {
            ty == Type::F32
        }
        FNeg | FAbs | Sqrt | Reciprocal | ApproxRsqrt | ApproxRecip | Floor | Ceil | Trunc
        | RoundEven => ty.is_float(),
    }
}

fn binary_takes(op: BinaryOp, ty: Type) -> bool {
    use BinaryOp::*;
    match op {
        And | Or | Xor => is_bits(ty),
        Add | Sub | Mul | UMulHigh | SMulHigh | UDiv | SDiv | URem | SRem | Shl | UShr | SShr
        | UMin | UMax | SMin | SMax => ty.is_int(),
        FAdd | FSub | FMul | FDiv | FMin | FMax => ty.is_float(),
    }
}

fn compare_takes(op: CompareOp, ty: Type) -> bool {
    use CompareOp::*;
    match op {
        Eq | Ne => is_bits(ty),
        ULt | ULe | SLt | SLe => ty.is_int(),
        FEq | FNe | FLt | FLe => ty.is_float(),
    }
}

fn cast_takes(op: CastOp, from: Type, to: Type) -> bool {
    use CastOp::*;
    match op {
        Truncate => from.is_int() && to.is_int() && to.bits() < from.bits(),
        ZeroExtend => is_bits(from) && to.is_int() && to.bits() > from.bits(),
        SignExtend => from.is_int() && to.is_int() && to.bits() > from.bits(),
        Bitcast => {
            let crosses = from.is_int() && to.is_float() || from.is_float() && to.is_int();
            crosses && from.size() == to.size()
        }
        UToFloat | SToFloat => from.is_int() && to.is_float(),
        FloatToU | FloatToS => from.is_float() && to.is_int(),
        FloatToFloat => from.is_float() && to.is_float() && from != to,
        HalfToFloat => (from, to) == (Type::I16, Type::F32),
        FloatToHalf => (from, to) == (Type::F32, Type::I16),
    }
}
