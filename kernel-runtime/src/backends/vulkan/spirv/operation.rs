//! The float operations that a driver may get wrong, and the ways to ask for each.

use std::collections::HashMap;

use kernel_ir::spirv::{Decoration, GlslStd450Op as Glsl, Op, Word};
use kernel_ir::{BinaryOp, CastOp, CompareOp, Type, UnaryOp, eval};

use super::editor::Editor;
use super::guards;

/// `f32` or `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Single,
    Double,
}

impl Format {
    pub const ALL: [Format; 2] = [Format::Single, Format::Double];

    pub fn ty(self) -> Type {
        [Type::F32, Type::F64][self as usize]
    }

    pub fn bits(self) -> u32 {
        self.ty().bits()
    }

    /// Bits in the fraction field.
    pub fn fraction(self) -> i64 {
        [23, 52][self as usize]
    }

    /// The exponent of the least normal number.
    pub fn least(self) -> i64 {
        [-126, -1022][self as usize]
    }

    pub fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The bits of the least normal number, which are the lowest bit of the exponent field.
    pub fn unit(self) -> u64 {
        1 << self.fraction()
    }

    pub fn infinity(self) -> u64 {
        self.sign() - self.unit()
    }

    /// The bits of `2^exponent`, which must be a normal number.
    pub fn power(self, exponent: i64) -> u64 {
        (exponent - self.least() + 1) as u64 * self.unit()
    }

    /// From this size on, adding a subnormal changes nothing, and no sum is subnormal.
    pub fn coarse(self) -> u64 {
        self.power(self.least() + self.fraction() + 2)
    }
}

/// An exact operation of the emitter's that can meet a subnormal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Fma,
    Negate,
    Floor,
    Ceil,
    Equal,
    Unequal,
    Less,
    LessOrEqual,
    Greater,
    /// From `f32` to `f64`.
    Widen,
    /// From `f64` to `f32`.
    Narrow,
}

/// An instruction of the core or of `GLSL.std.450`.
#[derive(Clone, Copy, PartialEq)]
enum Instruction {
    Core(Op),
    Glsl(Glsl),
}

impl Operation {
    /// Those whose operands can have a format.
    pub fn on(format: Format) -> [Operation; 13] {
        use Operation::*;
        let convert = if format == Format::Single { Widen } else { Narrow };
        [
            Add,
            Subtract,
            Multiply,
            Fma,
            Negate,
            Floor,
            Ceil,
            Equal,
            Unequal,
            Less,
            LessOrEqual,
            Greater,
            convert,
        ]
    }

    fn instruction(self) -> Instruction {
        Instruction::Core(match self {
            Operation::Add => Op::FAdd,
            Operation::Subtract => Op::FSub,
            Operation::Multiply => Op::FMul,
            Operation::Fma => return Instruction::Glsl(Glsl::Fma),
            Operation::Negate => Op::FNegate,
            Operation::Floor => return Instruction::Glsl(Glsl::Floor),
            Operation::Ceil => return Instruction::Glsl(Glsl::Ceil),
            Operation::Equal => Op::FOrdEqual,
            Operation::Unequal => Op::FUnordNotEqual,
            Operation::Less => Op::FOrdLessThan,
            Operation::LessOrEqual => Op::FOrdLessThanEqual,
            Operation::Greater => Op::FOrdGreaterThan,
            Operation::Widen | Operation::Narrow => Op::FConvert,
        })
    }

    /// Which of them an instruction is, with its operands and their format.
    pub fn of(
        op: Op,
        operands: &[Word],
        format_of: impl Fn(Word) -> Option<Format>,
    ) -> Option<(Operation, Format, &[Word])> {
        let (instruction, args) = match *operands {
            [_, _, _, number, ref args @ ..] if op == Op::ExtInst => {
                (Instruction::Glsl(Glsl::from_u32(number)?), args)
            }
            [_, _, ref args @ ..] => (Instruction::Core(op), args),
            _ => return None,
        };
        let format = format_of(*args.first()?)?;
        let operation =
            Operation::on(format).into_iter().find(|it| it.instruction() == instruction)?;
        (args.len() == operation.arity()).then_some((operation, format, args))
    }

    pub fn arity(self) -> usize {
        use Operation::*;
        match self {
            Negate | Floor | Ceil | Widen | Narrow => 1,
            Fma => 3,
            _ => 2,
        }
    }

    /// The format of its result, unless that is a `bool`.
    pub fn result(self, format: Format) -> Option<Format> {
        use Operation::*;
        match self {
            Equal | Unequal | Less | LessOrEqual | Greater => None,
            Widen => Some(Format::Double),
            Narrow => Some(Format::Single),
            _ => Some(format),
        }
    }

    pub fn result_type(self, editor: &mut Editor, format: Format) -> Word {
        match self.result(format) {
            Some(format) => editor.float(format.bits()),
            None => editor.ty(Op::TypeBool, &[]),
        }
    }

    /// The bits that the host gives.
    pub fn evaluate(self, format: Format, [a, b, c]: [u64; 3]) -> u64 {
        let ty = format.ty();
        match self {
            Operation::Add => eval::binary(BinaryOp::FAdd, ty, a, b),
            Operation::Subtract => eval::binary(BinaryOp::FSub, ty, a, b),
            Operation::Multiply => eval::binary(BinaryOp::FMul, ty, a, b),
            Operation::Fma => eval::fma(ty, a, b, c),
            Operation::Negate => eval::unary(UnaryOp::FNeg, ty, a),
            Operation::Floor => eval::unary(UnaryOp::Floor, ty, a),
            Operation::Ceil => eval::unary(UnaryOp::Ceil, ty, a),
            Operation::Equal => eval::compare(CompareOp::FEq, ty, a, b).into(),
            Operation::Unequal => eval::compare(CompareOp::FNe, ty, a, b).into(),
            Operation::Less => eval::compare(CompareOp::FLt, ty, a, b).into(),
            Operation::LessOrEqual => eval::compare(CompareOp::FLe, ty, a, b).into(),
            Operation::Greater => eval::compare(CompareOp::FLt, ty, b, a).into(),
            Operation::Widen => eval::cast(CastOp::FloatToFloat, ty, Type::F64, a),
            Operation::Narrow => eval::cast(CastOp::FloatToFloat, ty, Type::F32, a),
        }
    }

    /// Writes the driver's own instruction, as the emitter does.
    pub fn native(self, editor: &mut Editor, format: Format, args: &[Word]) -> Word {
        let ty = self.result_type(editor, format);
        let result = match self.instruction() {
            Instruction::Core(op) => editor.op(op, ty, args),
            Instruction::Glsl(op) => editor.glsl(op, ty, args),
        };
        if self.result(format).is_some() {
            editor.decorate(result, Decoration::NoContraction, &[]);
        }
        result
    }
}

/// What a driver makes of the operations on one format.
pub struct Arithmetic {
    /// The quickest form of each that gives the host's bits, if any does.
    pub forms: HashMap<Operation, Form>,
    /// Whether it rounds an `Fma`'s product if it knows both factors while it compiles, as lavapipe does.
    pub folds_factors: bool,
    /// Whether it takes `0 + x` for `x`, or the like, if it knows the zero, as lavapipe 25 does.
    pub folds_zeros: bool,
}

/// A way to ask a driver for an operation, quickest first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Native,
    /// An `f32` `Fma` as [`dot_product`].
    Dot,
    /// With a [slow path](super::guards) for subnormals.
    Guarded,
    /// The same for a product or an `Fma`, [in integers](super::fused) where the driver's `Fma` would have to round once.
    Integer,
}

impl Form {
    /// Writes an operation, and gives its result.
    pub fn write(
        self,
        editor: &mut Editor,
        operation: Operation,
        format: Format,
        args: &[Word],
    ) -> Word {
        match self {
            Form::Native => operation.native(editor, format, args),
            Form::Dot => dot_product(editor, [args[0], args[1], args[2]]),
            Form::Guarded => guards::write(editor, operation, format, args, true),
            Form::Integer => guards::write(editor, operation, format, args, false),
        }
    }
}

/// Writes `a * b + c` as `(c, a) · (1, b)`. NVIDIA's driver flushes subnormals in `Fma` alone, and makes the
/// same instruction of this without that flag. Nothing promises that it rounds once.
fn dot_product(editor: &mut Editor, [a, b, c]: [Word; 3]) -> Word {
    let ty = editor.float(32);
    let (pair, one) =
        (editor.ty(Op::TypeVector, &[ty, 2]), editor.constant(ty, 32, 1f32.to_bits().into()));
    let vectors = [[c, a], [one, b]].map(|lanes| editor.op(Op::CompositeConstruct, pair, &lanes));
    let result = editor.op(Op::Dot, ty, &vectors);
    editor.decorate(result, Decoration::NoContraction, &[]);
    result
}
