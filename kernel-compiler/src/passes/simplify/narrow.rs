//! Does 64-bit arithmetic in 32 bits where ranges show that the result is the same. A GPU's
//! registers have 32, so this waits until the code is scheduled for one.

use kernel_ir::{BinaryOp, CastOp, CompareOp, Def, Inst, Op, Region, Stage, Type, Value, abi};

use super::Simplifier;
use crate::passes::facts::Range;

fn fits(range: Range) -> bool {
    range.hi <= u32::MAX as u64
}

impl Simplifier<'_> {
    pub(super) fn narrows(&self) -> bool {
        matches!(self.module.stage, Stage::Scheduled(_))
    }

    pub(super) fn is_small(&self, value: Value) -> bool {
        self.f.ty(value) == Type::I64 && fits(self.facts.range(self.f, value))
    }

    pub(super) fn low_half(&mut self, value: Value) -> Value {
        self.emit(Type::I32, Op::Cast(CastOp::Truncate, value))
    }

    /// The result of an operation with this range, if it can be had from its operands' low halves.
    pub(super) fn narrow(&mut self, ty: Type, op: Op, range: Range) -> Option<Value> {
        use BinaryOp::*;
        if !self.narrows() {
            return None;
        }
        let low = match op {
            Op::Compare(op, a, b) if self.is_small(a) && self.is_small(b) => {
                // Neither is negative in 64 bits, but either may be in 32.
                let op = match op {
                    CompareOp::SLt => CompareOp::ULt,
                    CompareOp::SLe => CompareOp::ULe,
                    op => op,
                };
                let (a, b) = (self.low_half(a), self.low_half(b));
                return Some(self.emit(ty, Op::Compare(op, a, b)));
            }
            Op::Cast(CastOp::UToFloat | CastOp::SToFloat, a) if self.is_small(a) => {
                let a = self.low_half(a);
                return Some(self.emit(ty, Op::Cast(CastOp::UToFloat, a)));
            }
            _ if ty != Type::I64 || !fits(range) => return None,
            Op::Binary(op, a, b) => {
                let counts = self.facts.range(self.f, b).hi < 32;
                let is_exact = match op {
                    Add | Sub | Mul | And | Or | Xor => true,
                    Shl => counts,
                    UShr => counts && self.is_small(a),
                    UDiv | URem | UMin | UMax => self.is_small(a) && self.is_small(b),
                    _ => false,
                };
                is_exact.then(|| Op::Binary(op, self.low_half(a), self.low_half(b)))?
            }
            Op::Argument(_) | Op::Cast(CastOp::FloatToU, _) => op,
            Op::Len(param) => {
                Op::Argument(self.module.signature.param(param).offset + abi::SLICE_LEN)
            }
            Op::Select(condition, a, b) => {
                Op::Select(condition, self.low_half(a), self.low_half(b))
            }
            _ => return None,
        };
        let low = self.emit(Type::I32, low);
        self.facts.refine(self.f, low, range);
        Some(self.emit(ty, Op::Cast(CastOp::ZeroExtend, low)))
    }

    /// Replaces a loop's parameter by its low half, if that is all of it in every iteration. The caller
    /// must then narrow what each continue gives it.
    pub(super) fn narrow_param(
        &mut self,
        param: &mut Value,
        init: &mut Value,
        body: &mut Region,
    ) -> bool {
        let Some(&trend) = self.knowledge.trends.get(*param) else { return false };
        let Some(trend) = trend.narrowed().filter(|_| self.narrows() && self.is_small(*init))
        else {
            return false;
        };
        let wide = std::mem::replace(param, self.f.bound(Type::I32));
        *init = self.low_half(*init);
        self.knowledge.trends.insert(*param, trend);
        self.f.values[wide].def = Def::Op(Op::Cast(CastOp::ZeroExtend, *param));
        body.insts.insert(0, Inst::Let(wide));
        true
    }
}
