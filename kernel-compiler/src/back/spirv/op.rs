//! The instruction for each pure operation that is legal on Vulkan.

use kernel_ir::spirv::{BuiltIn, Decoration, GlslStd450Op as Glsl, Op, Word};
use kernel_ir::{self as ir, BinaryOp, CastOp, CompareOp, Def, Query, Type, UnaryOp, Value, abi};

use super::function::FunctionWriter;
use super::writer::{Global, Shape};

impl FunctionWriter<'_> {
    pub(super) fn compute(&mut self, value: Value) -> Word {
        let Def::Op(op) = self.function.def(value) else { unreachable!("a `Let` has an `Op`") };
        let ty = self.function.ty(value);
        match op {
            ir::Op::Unary(op, a) => {
                let a = self.value(a);
                self.unary(op, ty, a)
            }
            ir::Op::Binary(op, a, b) => {
                let operands = [self.value(a), self.value(b)];
                self.binary(op, ty, &operands)
            }
            // Of the ways to ask, this is the one that drivers do not optimise away.
            ir::Op::Compare(op @ (CompareOp::FNe | CompareOp::FEq), a, b) if a == b => {
                let a = self.value(a);
                let nan = self.code.op(Op::IsNan, ty, &[a]);
                if op == CompareOp::FNe { nan } else { self.code.op(Op::LogicalNot, ty, &[nan]) }
            }
            ir::Op::Compare(op, a, b) => {
                let operands = [self.value(a), self.value(b)];
                self.code.op(comparison(op), ty, &operands)
            }
            ir::Op::Cast(op, a) => {
                let (from, a) = (self.function.ty(a), self.value(a));
                self.cast(op, from, ty, a)
            }
            ir::Op::Select(condition, a, b) => {
                let operands = [self.value(condition), self.arm(a, b), self.arm(b, a)];
                self.code.op(Op::Select, ty, &operands)
            }
            ir::Op::Fma(a, b, c) | ir::Op::FlushingFma(a, b, c) | ir::Op::MulAdd(a, b, c) => {
                let operands = [self.value(a), self.value(b), self.value(c)];
                let word = self.code.glsl(Glsl::Fma, ty, &operands);
                match op {
                    ir::Op::FlushingFma(..) => self.code.module.name(word, ir::spirv::MAY_FLUSH),
                    ir::Op::MulAdd(..) => self.code.module.name(word, ir::spirv::MAY_SPLIT),
                    _ => {}
                }
                self.uncontracted(word)
            }
            ir::Op::Query(Query::DispatchGroup, axis) => self.built_in(BuiltIn::WorkgroupId, axis),
            ir::Op::Query(Query::GroupThread, ir::Axis::X) if self.code.module.uses.subgroups => {
                self.thread_by_subgroup()
            }
            ir::Op::Query(Query::SubgroupSize, _) => self.subgroup_built_in(BuiltIn::SubgroupSize),
            ir::Op::Query(Query::SubgroupIndex, _) => self.subgroup_built_in(BuiltIn::SubgroupId),
            ir::Op::Query(Query::SubgroupLane, _) => {
                self.subgroup_built_in(BuiltIn::SubgroupLocalInvocationId)
            }
            ir::Op::Query(Query::GroupThread, axis) => {
                self.built_in(BuiltIn::LocalInvocationId, axis)
            }
            ir::Op::Argument(offset) => self.argument(ty, offset),
            ir::Op::Len(param) => {
                self.argument(ty, self.legal.module.signature.param(param).offset + abi::SLICE_LEN)
            }
            ir::Op::Query(Query::GridIndex | Query::GridSize | Query::GroupIndex, _)
            | ir::Op::AddressOf(_)
            | ir::Op::Offset(..)
            | ir::Op::Checking
            | ir::Op::Fits(..) => unreachable!("a scheduled module has no {op:?}"),
        }
    }

    /// Forbids the driver to fuse or reassociate the instruction that gives `word`.
    fn uncontracted(&mut self, word: Word) -> Word {
        self.code.module.decorate(word, Decoration::NoContraction, None);
        word
    }

    fn float_op(&mut self, op: Op, ty: Type, operands: &[Word]) -> Word {
        let word = self.code.op(op, ty, operands);
        self.uncontracted(word)
    }

    fn unary(&mut self, op: UnaryOp, ty: Type, a: Word) -> Word {
        let code = &mut self.code;
        match op {
            UnaryOp::Not if ty == Type::Bool => code.op(Op::LogicalNot, ty, &[a]),
            UnaryOp::Not => code.op(Op::Not, ty, &[a]),
            UnaryOp::Neg => code.op(Op::SNegate, ty, &[a]),
            UnaryOp::CountOnes => code.op(Op::BitCount, ty, &[a]),
            UnaryOp::ReverseBits => code.op(Op::BitReverse, ty, &[a]),
            UnaryOp::LeadingZeros => {
                // The highest bit of zero is at -1.
                let (top, highest) = (code.module.word(31), code.glsl(Glsl::FindUMsb, ty, &[a]));
                code.op(Op::ISub, ty, &[top, highest])
            }
            UnaryOp::FNeg => self.float_op(Op::FNegate, ty, &[a]),
            UnaryOp::FAbs => code.glsl(Glsl::FAbs, ty, &[a]),
            UnaryOp::ApproxRsqrt => code.glsl(Glsl::InverseSqrt, ty, &[a]),
            UnaryOp::ApproxRecip => {
                let one = if ty == Type::F32 { 1f32.to_bits().into() } else { 1f64.to_bits() };
                let one = code.module.constant(ty, one);
                self.float_op(Op::FDiv, ty, &[one, a])
            }
            UnaryOp::ApproxSqrt => code.glsl(Glsl::Sqrt, ty, &[a]),
            UnaryOp::ApproxExp2 => code.glsl(Glsl::Exp2, ty, &[a]),
            UnaryOp::ApproxLog2 => code.glsl(Glsl::Log2, ty, &[a]),
            UnaryOp::ApproxSin => code.glsl(Glsl::Sin, ty, &[a]),
            UnaryOp::ApproxCos => code.glsl(Glsl::Cos, ty, &[a]),
            UnaryOp::Floor => code.glsl(Glsl::Floor, ty, &[a]),
            UnaryOp::Ceil => code.glsl(Glsl::Ceil, ty, &[a]),
            UnaryOp::Trunc => code.glsl(Glsl::Trunc, ty, &[a]),
            UnaryOp::RoundEven => code.glsl(Glsl::RoundEven, ty, &[a]),
            UnaryOp::TrailingZeros
            | UnaryOp::Sqrt
            | UnaryOp::OrdinarySqrt
            | UnaryOp::Reciprocal => {
                unreachable!("legalisation leaves no {op:?}")
            }
        }
    }

    fn binary(&mut self, op: BinaryOp, ty: Type, operands: &[Word]) -> Word {
        let op = match op {
            BinaryOp::And if ty == Type::Bool => Op::LogicalAnd,
            BinaryOp::Or if ty == Type::Bool => Op::LogicalOr,
            BinaryOp::Xor if ty == Type::Bool => Op::LogicalNotEqual,
            BinaryOp::And => Op::BitwiseAnd,
            BinaryOp::Or => Op::BitwiseOr,
            BinaryOp::Xor => Op::BitwiseXor,
            BinaryOp::Add => Op::IAdd,
            BinaryOp::Sub => Op::ISub,
            BinaryOp::Mul => Op::IMul,
            BinaryOp::UDiv => Op::UDiv,
            BinaryOp::SDiv => Op::SDiv,
            BinaryOp::URem => Op::UMod,
            BinaryOp::Shl => Op::ShiftLeftLogical,
            BinaryOp::UShr => Op::ShiftRightLogical,
            BinaryOp::SShr => Op::ShiftRightArithmetic,
            BinaryOp::UMin => return self.code.glsl(Glsl::UMin, ty, operands),
            BinaryOp::UMax => return self.code.glsl(Glsl::UMax, ty, operands),
            BinaryOp::SMin => return self.code.glsl(Glsl::SMin, ty, operands),
            BinaryOp::SMax => return self.code.glsl(Glsl::SMax, ty, operands),
            BinaryOp::FAdd => return self.float_op(Op::FAdd, ty, operands),
            BinaryOp::FSub => return self.float_op(Op::FSub, ty, operands),
            BinaryOp::FMul => return self.float_op(Op::FMul, ty, operands),
            BinaryOp::FMin => return self.extreme(Glsl::NMin, Op::FOrdGreaterThan, ty, operands),
            BinaryOp::FMax => return self.extreme(Glsl::NMax, Op::FOrdLessThan, ty, operands),
            BinaryOp::UMulHigh | BinaryOp::SMulHigh | BinaryOp::SRem | BinaryOp::FDiv => {
                unreachable!("legalisation leaves no {op:?}")
            }
        };
        self.code.op(op, ty, operands)
    }

    /// The second of two floats if the first `loses` to it or is a NaN, and otherwise the first.
    fn extreme(&mut self, native: Glsl, loses: Op, ty: Type, operands: &[Word]) -> Word {
        let (code, first, second) = (&mut self.code, operands[0], operands[1]);
        let tests =
            [code.op(loses, Type::Bool, operands), code.op(Op::IsNan, Type::Bool, &[first])];
        let is_second = code.op(Op::LogicalOr, Type::Bool, &tests);
        let chosen = code.op(Op::Select, ty, &[is_second, second, first]);
        if ty == Type::F64 {
            return chosen;
        }
        let flag = [code.module.spec_constant(abi::NATIVE_MIN_MAX, 0), code.module.word(0)];
        let (is_native, native) =
            (code.op(Op::INotEqual, Type::Bool, &flag), code.glsl(native, ty, operands));
        code.op(Op::Select, ty, &[is_native, native, chosen])
    }

    fn cast(&mut self, op: CastOp, from: Type, to: Type, a: Word) -> Word {
        let code = &mut self.code;
        let op = match op {
            CastOp::Truncate if to != Type::I32 => {
                let low = if from == Type::I64 { code.op(Op::UConvert, to, &[a]) } else { a };
                let mask = code.module.constant(to, to.mask());
                return code.op(Op::BitwiseAnd, to, &[low, mask]);
            }
            CastOp::ZeroExtend if to != Type::I64 => return a,
            CastOp::SignExtend if from != Type::I32 => {
                let (start, len) = (code.module.word(0), code.module.word(from.bits()));
                return code.op(Op::BitFieldSExtract, to, &[a, start, len]);
            }
            CastOp::Truncate | CastOp::ZeroExtend => Op::UConvert,
            CastOp::SignExtend => Op::SConvert,
            CastOp::Bitcast => Op::Bitcast,
            CastOp::UToFloat => Op::ConvertUToF,
            CastOp::SToFloat => Op::ConvertSToF,
            CastOp::FloatToU => Op::ConvertFToU,
            CastOp::FloatToS => Op::ConvertFToS,
            // Or a driver may drop a conversion to `F32` and back.
            CastOp::FloatToFloat => return self.float_op(Op::FConvert, to, &[a]),
            CastOp::HalfToFloat | CastOp::FloatToHalf => {
                unreachable!("legalisation leaves no {op:?}")
            }
        };
        code.op(op, to, &[a])
    }

    pub(super) fn built_in(&mut self, name: BuiltIn, axis: ir::Axis) -> Word {
        let module = &mut *self.code.module;
        let lane = module.register(Type::I32);
        let ty = module.ty(Shape::Vector(lane, 3));
        let variable = module.global(Global::BuiltIn(name), |_| (ty, None));
        let vector = self.code.instruction(Op::Load, ty, &[variable]);
        self.code.extract(Type::I32, vector, axis as usize)
    }
}

fn comparison(op: CompareOp) -> Op {
    match op {
        CompareOp::Eq => Op::IEqual,
        CompareOp::Ne => Op::INotEqual,
        CompareOp::ULt => Op::ULessThan,
        CompareOp::ULe => Op::ULessThanEqual,
        CompareOp::SLt => Op::SLessThan,
        CompareOp::SLe => Op::SLessThanEqual,
        CompareOp::FEq => Op::FOrdEqual,
        CompareOp::FNe => Op::FUnordNotEqual,
        CompareOp::FLt => Op::FOrdLessThan,
        CompareOp::FLe => Op::FOrdLessThanEqual,
    }
}
