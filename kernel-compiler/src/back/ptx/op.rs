//! The instruction for each pure operation that is legal in PTX.
//!
//! Float arithmetic always names its rounding, which is what stops `ptxas` from fusing it.

use kernel_ir::{BinaryOp, CastOp, CompareOp, Def, Function, Op, Query, Type, UnaryOp, Value, abi};

use super::cooperation::WARP_SIZE;
use super::function::Writer;
use super::operand::{Operand, register_type};

/// The width of the register that holds a type.
fn width(ty: Type) -> u32 {
    ty.bits().max(32)
}

fn is_one(f: &Function, value: Value) -> bool {
    let one = if f.ty(value) == Type::F32 { 1f32.to_bits().into() } else { 1f64.to_bits() };
    f.as_constant(value) == Some(one)
}

impl Writer<'_> {
    /// Computes a value into its register.
    pub(super) fn compute(&mut self, value: Value) {
        let Def::Op(op) = self.function.def(value) else { unreachable!("a `Let` has an `Op`") };
        let to = self.operand(value);
        let ty = register_type(to.ty);
        match op {
            Op::Unary(op, a) => self.unary(op, to, self.operand(a)),
            // `ptxas` does not see that this is the shorter sequence.
            Op::Binary(BinaryOp::FDiv, one, a) if is_one(self.function, one) => {
                let a = self.operand(a);
                emit!(self.code, "rcp.rn.{ty} {to}, {a}");
            }
            Op::Binary(op, a, b) => {
                let (a, b) = (self.arithmetic_operand(a), self.arithmetic_operand(b));
                self.binary(op, to, a, b);
            }
            Op::Compare(op, a, b) => {
                let (a, b) = (self.operand(a), self.operand(b));
                emit!(self.code, "setp.{}{} {to}, {a}, {b}", comparison(op), width(a.ty));
            }
            Op::Cast(op, a) => self.cast(op, to, self.operand(a)),
            Op::Select(condition, a, b) => {
                let (condition, a, b) = (self.operand(condition), self.operand(a), self.operand(b));
                emit!(self.code, "selp.{ty} {to}, {a}, {b}, {condition}");
            }
            Op::Fma(a, b, c) | Op::FlushingFma(a, b, c) | Op::MulAdd(a, b, c) => {
                let [a, b, c] = self.fma_operands([a, b, c]);
                emit!(self.code, "fma.rn.{ty} {to}, {a}, {b}, {c}");
            }
            Op::Query(Query::DispatchGroup, axis) => {
                emit!(self.code, "mov.u32 {to}, %ctaid.{}", axis.name())
            }
            Op::Query(Query::GroupThread, axis) => {
                emit!(self.code, "mov.u32 {to}, %tid.{}", axis.name())
            }
            Op::Query(Query::SubgroupSize, _) => emit!(self.code, "mov.u32 {to}, {WARP_SIZE}"),
            Op::Query(Query::SubgroupLane, _) => emit!(self.code, "mov.u32 {to}, %laneid"),
            // `%warpid` names a place in the hardware, and may change.
            Op::Query(Query::SubgroupIndex, _) => {
                emit!(self.code, "mov.u32 %word, %tid.x");
                emit!(self.code, "shr.u32 {to}, %word, {}", WARP_SIZE.ilog2());
            }
            Op::Argument(offset) if let Some(word) = self.spec_word(offset) => {
                emit!(self.code, "mov.b32 {to}, {word}")
            }
            Op::Argument(offset) => emit!(self.code, "ld.param.{ty} {to}, [arguments+{offset}]"),
            Op::Len(param) => {
                let offset = self.legal.module.signature.param(param).offset + abi::SLICE_LEN;
                emit!(self.code, "ld.param.{ty} {to}, [arguments+{offset}]");
            }
            Op::Query(Query::GridIndex | Query::GridSize | Query::GroupIndex, _)
            | Op::AddressOf(_)
            | Op::Offset(..)
            | Op::Checking
            | Op::Fits(..) => {
                unreachable!("a scheduled module has no {op:?}")
            }
        }
    }

    fn unary(&mut self, op: UnaryOp, to: Operand, a: Operand) {
        let name = match (op, to.ty) {
            (UnaryOp::Not, Type::Bool) => return emit!(self.code, "not.pred {to}, {a}"),
            (UnaryOp::Not, _) => "not.b",
            (UnaryOp::Neg, _) => "neg.s",
            (UnaryOp::CountOnes, _) => "popc.b",
            (UnaryOp::LeadingZeros, _) => "clz.b",
            (UnaryOp::ReverseBits, _) => "brev.b",
            (UnaryOp::FNeg, _) => "neg.f",
            (UnaryOp::FAbs, _) => "abs.f",
            (UnaryOp::Sqrt, _) => "sqrt.rn.f",
            (UnaryOp::OrdinarySqrt, _) => return self.square_root(to, a),
            (UnaryOp::ApproxRsqrt, Type::F32) => "rsqrt.approx.ftz.f",
            (UnaryOp::ApproxRsqrt, _) => "rsqrt.approx.f",
            (UnaryOp::ApproxRecip, Type::F32) => "rcp.approx.ftz.f",
            (UnaryOp::Reciprocal, Type::F32) => return self.reciprocal(to, a),
            (UnaryOp::Reciprocal | UnaryOp::ApproxRecip, _) => "rcp.rn.f",
            (UnaryOp::ApproxSqrt, _) => "sqrt.approx.ftz.f",
            (UnaryOp::ApproxExp2, _) => "ex2.approx.ftz.f",
            (UnaryOp::ApproxLog2, _) => "lg2.approx.ftz.f",
            (UnaryOp::ApproxSin, _) => "sin.approx.ftz.f",
            (UnaryOp::ApproxCos, _) => "cos.approx.ftz.f",
            (UnaryOp::Floor, _) => return self.round("rmi", to, a),
            (UnaryOp::Ceil, _) => return self.round("rpi", to, a),
            (UnaryOp::Trunc, _) => return self.round("rzi", to, a),
            (UnaryOp::RoundEven, _) => return self.round("rni", to, a),
            (UnaryOp::TrailingZeros, _) => unreachable!("legalisation leaves no {op:?}"),
        };
        emit!(self.code, "{name}{} {to}, {a}", width(to.ty));
    }

    /// What `ptxas` makes of `rcp.rn.f32`, less its range check: one Newton step from NVIDIA's
    /// approximation is correctly rounded.
    fn reciprocal(&mut self, to: Operand, a: Operand) {
        emit!(self.code, "rcp.approx.ftz.f32 {to}, {a}");
        emit!(self.code, "fma.rn.f32 %word, {a}, {to}, 0fBF800000");
        emit!(self.code, "neg.f32 %word, %word");
        emit!(self.code, "fma.rn.f32 {to}, {to}, %word, {to}");
    }

    /// The same for `sqrt.rn.f32`.
    fn square_root(&mut self, to: Operand, a: Operand) {
        self.code += "\t{\n";
        emit!(self.code, ".reg .f32 %inverse, %error");
        emit!(self.code, "rsqrt.approx.ftz.f32 %inverse, {a}");
        emit!(self.code, "mul.rn.f32 {to}, {a}, %inverse");
        emit!(self.code, "mul.rn.f32 %inverse, %inverse, 0f3F000000");
        emit!(self.code, "neg.f32 %error, {to}");
        emit!(self.code, "fma.rn.f32 %error, %error, {to}, {a}");
        emit!(self.code, "fma.rn.f32 {to}, %error, %inverse, {to}");
        self.code += "\t}\n";
    }

    fn round(&mut self, direction: &str, to: Operand, a: Operand) {
        let ty = register_type(to.ty);
        emit!(self.code, "cvt.{direction}.{ty}.{ty} {to}, {a}");
    }

    fn binary(&mut self, op: BinaryOp, to: Operand, a: Operand, b: Operand) {
        let name = match op {
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => {
                return emit!(self.code, "{}.{} {to}, {a}, {b}", op.name(), register_type(to.ty));
            }
            BinaryOp::Add => "add.s",
            BinaryOp::Sub => "sub.s",
            BinaryOp::Mul => "mul.lo.s",
            BinaryOp::UMulHigh => "mul.hi.u",
            BinaryOp::SMulHigh => "mul.hi.s",
            BinaryOp::UDiv => "div.u",
            BinaryOp::SDiv => "div.s",
            BinaryOp::URem => "rem.u",
            BinaryOp::Shl => "shl.b",
            BinaryOp::UShr => "shr.u",
            BinaryOp::SShr => "shr.s",
            BinaryOp::UMin => "min.u",
            BinaryOp::UMax => "max.u",
            BinaryOp::SMin => "min.s",
            BinaryOp::SMax => "max.s",
            BinaryOp::FAdd => "add.rn.f",
            BinaryOp::FSub => "sub.rn.f",
            BinaryOp::FMul => "mul.rn.f",
            BinaryOp::FDiv => "div.rn.f",
            BinaryOp::FMin => "min.f",
            BinaryOp::FMax => "max.f",
            BinaryOp::SRem => unreachable!("legalisation leaves no {op:?}"),
        };
        if matches!(op, BinaryOp::Shl | BinaryOp::UShr | BinaryOp::SShr) && to.ty == Type::I64 {
            // A shift count always has 32 bits.
            emit!(self.code, "cvt.u32.u64 %word, {b}");
            emit!(self.code, "{name}64 {to}, {a}, %word");
        } else {
            emit!(self.code, "{name}{} {to}, {a}, {b}", width(to.ty));
        }
    }

    fn cast(&mut self, op: CastOp, to: Operand, a: Operand) {
        let (name, source) = match op {
            CastOp::Truncate if to.ty != Type::I32 => {
                emit!(self.code, "cvt.u32.u{} {to}, {a}", width(a.ty));
                return emit!(self.code, "and.b32 {to}, {to}, {:#x}", to.ty.mask());
            }
            CastOp::SignExtend => {
                return emit!(self.code, "cvt.s{}.s{} {to}, {a}", to.ty.bits(), a.ty.bits());
            }
            CastOp::Bitcast => return emit!(self.code, "mov.b{} {to}, {a}", to.ty.bits()),
            CastOp::HalfToFloat => {
                emit!(self.code, "cvt.u16.u32 %half, {a}");
                return emit!(self.code, "cvt.f32.f16 {to}, %half");
            }
            CastOp::FloatToHalf => {
                emit!(self.code, "cvt.rn.f16.f32 %half, {a}");
                return emit!(self.code, "cvt.u32.u16 {to}, %half");
            }
            CastOp::Truncate | CastOp::ZeroExtend => ("u", "u"),
            CastOp::UToFloat => ("rn.f", "u"),
            CastOp::SToFloat => ("rn.f", "s"),
            CastOp::FloatToU => ("rzi.u", "f"),
            CastOp::FloatToS => ("rzi.s", "f"),
            CastOp::FloatToFloat if to.ty == Type::F32 => ("rn.f", "f"),
            CastOp::FloatToFloat => ("f", "f"),
        };
        emit!(self.code, "cvt.{name}{}.{source}{} {to}, {a}", width(to.ty), width(a.ty));
    }
}

fn comparison(op: CompareOp) -> &'static str {
    match op {
        CompareOp::Eq => "eq.b",
        CompareOp::Ne => "ne.b",
        CompareOp::ULt => "lt.u",
        CompareOp::ULe => "le.u",
        CompareOp::SLt => "lt.s",
        CompareOp::SLe => "le.s",
        CompareOp::FEq => "eq.f",
        CompareOp::FNe => "neu.f",
        CompareOp::FLt => "lt.f",
        CompareOp::FLe => "le.f",
    }
}
