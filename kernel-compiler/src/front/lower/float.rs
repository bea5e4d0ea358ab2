//! Float arithmetic that is more than one operation: polynomials, and `fast_math`'s liberties.

use kernel_ir::{BinaryOp, Def, Op, Type, UnaryOp, Value};

use super::Lowerer;
use super::memory::{Memory, Place};
use crate::front::error::Result;
use crate::front::ty::{Head, Ty};

impl Lowerer<'_> {
    /// Horner's rule. Coefficients that are known become operands, which spares the optimiser
    /// their loads.
    pub(super) fn polynomial(&mut self, x: Value, array: Memory, types: &[Ty]) -> Result<Value> {
        let (ty, element) = (self.ir.function.ty(x), self.layout(&types[0])?);
        let len = self.layout(&Ty::new(Head::Array, types.to_vec()))?.len;
        let mut sum = None;
        for index in (0..len).rev() {
            let (place, mut bytes) = (Place::Memory(array.offset(index * element.size)), [0; 8]);
            let next = match self.constant_bytes(&place, &element, &mut bytes) {
                true => self.ir.constant(ty, u64::from_le_bytes(bytes)),
                false => self.read(place, &element)?.values()[0],
            };
            sum = Some(sum.map_or(next, |sum| self.ir.op(ty, Op::Fma(sum, x, next))));
        }
        sum.ok_or_else(|| self.ill_typed("a polynomial needs a term"))
    }

    /// Whether the code may round otherwise than Rust does.
    fn is_relaxed(&self) -> bool {
        self.options.fast_math && !self.frame.is_exact
    }

    pub(super) fn sqrt(&mut self, x: Value) -> Value {
        let is_rough = self.is_relaxed() && self.ir.function.ty(x) == Type::F32;
        self.ir.unary(if is_rough { UnaryOp::ApproxSqrt } else { UnaryOp::Sqrt }, x)
    }

    /// A quicker form of an operation, if it has one and may take it.
    pub(super) fn relaxed(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        if !self.is_relaxed() {
            return None;
        }
        let ty = self.ir.function.ty(a);
        let factors = |value| match self.ir.function.def(value) {
            Def::Op(Op::Binary(BinaryOp::FMul, x, y)) => Some((x, y)),
            _ => None,
        };
        let fused = match (op, factors(a), factors(b)) {
            (BinaryOp::FAdd, _, Some((x, y))) => Op::MulAdd(x, y, a),
            (BinaryOp::FAdd, Some((x, y)), _) => Op::MulAdd(x, y, b),
            (BinaryOp::FSub, _, Some((x, y))) => Op::MulAdd(self.ir.unary(UnaryOp::FNeg, x), y, a),
            (BinaryOp::FSub, Some((x, y)), _) => Op::MulAdd(x, y, self.ir.unary(UnaryOp::FNeg, b)),
            (BinaryOp::FDiv, ..) if ty == Type::F32 => {
                let inverse = match self.ir.function.def(b) {
                    Def::Op(Op::Unary(UnaryOp::ApproxSqrt, x)) => {
                        Op::Unary(UnaryOp::ApproxRsqrt, x)
                    }
                    _ => Op::Unary(UnaryOp::ApproxRecip, b),
                };
                let inverse = self.ir.op(ty, inverse);
                if self.ir.function.as_constant(a) == Some(1f32.to_bits().into()) {
                    return Some(inverse);
                }
                Op::Binary(BinaryOp::FMul, a, inverse)
            }
            _ => return None,
        };
        Some(self.ir.op(ty, fused))
    }
}
