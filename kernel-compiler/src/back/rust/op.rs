//! Pure operations as Rust expressions. Integers are unsigned, and none of these can panic.

use kernel_ir::{BinaryOp, CastOp, CompareOp, Op, Type, UnaryOp};

pub fn rust_type(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "bool",
        Type::I8 => "u8",
        Type::I16 => "u16",
        Type::I32 => "u32",
        Type::I64 | Type::Ptr => "u64",
        Type::F32 => "f32",
        Type::F64 => "f64",
    }
}

pub fn literal(ty: Type, bits: u64) -> String {
    match ty {
        Type::Bool => (bits != 0).to_string(),
        Type::F32 | Type::F64 => format!("{}::from_bits({bits})", rust_type(ty)),
        _ => format!("{bits}{}", rust_type(ty)),
    }
}

/// A value's bits, as a `u64`.
pub fn bits(ty: Type, a: &str) -> String {
    match ty {
        Type::I64 => a.to_owned(),
        Type::F32 | Type::F64 => format!("({}::to_bits({a}) as u64)", rust_type(ty)),
        _ => format!("({a} as u64)"),
    }
}

fn signed(ty: Type, a: &str) -> String {
    format!("({a} as i{})", ty.bits())
}

/// `operands` are those of `op`, each after its type.
pub fn expression(op: Op, to: Type, operands: &[(Type, String)]) -> String {
    let (ty, [a, b, c]) =
        (operands[0].0, [0, 1, 2].map(|index| operands.get(index).map_or("", |it| &*it.1)));
    match op {
        Op::Unary(op, _) => unary(op, ty, a),
        Op::Binary(op, ..) => binary(op, ty, a, b),
        Op::Compare(op, ..) => compare(op, ty, a, b),
        Op::Cast(op, _) => cast(op, ty, to, a),
        Op::Select(..) => format!("if {a} {{ {b} }} else {{ {c} }}"),
        Op::Fma(..) | Op::FlushingFma(..) | Op::MulAdd(..) => {
            format!("{}::mul_add({a}, {b}, {c})", rust_type(ty))
        }
        _ => unreachable!("{op:?} is no computation of a rooted module"),
    }
}

fn unary(op: UnaryOp, ty: Type, a: &str) -> String {
    let name = rust_type(ty);
    let function = match op {
        UnaryOp::Not => return format!("!{a}"),
        UnaryOp::FNeg => return format!("-{a}"),
        UnaryOp::Reciprocal | UnaryOp::ApproxRecip => "recip",
        UnaryOp::ApproxRsqrt => return format!("{name}::recip({name}::sqrt({a}))"),
        UnaryOp::Neg => "wrapping_neg",
        UnaryOp::FAbs => "abs",
        UnaryOp::Sqrt | UnaryOp::OrdinarySqrt | UnaryOp::ApproxSqrt => "sqrt",
        UnaryOp::ApproxExp2 => "exp2",
        UnaryOp::ApproxLog2 => "log2",
        UnaryOp::ApproxSin => "sin",
        UnaryOp::ApproxCos => "cos",
        UnaryOp::RoundEven => "round_ties_even",
        UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros => {
            return format!("{name}::{}({a}) as {name}", op.name());
        }
        UnaryOp::ReverseBits | UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Trunc => op.name(),
    };
    format!("{name}::{function}({a})")
}

pub fn binary(op: BinaryOp, ty: Type, a: &str, b: &str) -> String {
    let (name, width) = (rust_type(ty), ty.bits());
    let (signed_a, signed_b, double) = (signed(ty, a), signed(ty, b), 2 * width);
    let operator = |symbol| format!("{a} {symbol} {b}");
    let unsigned = |function| format!("{name}::{function}({a}, {b})");
    let signed = |function| format!("i{width}::{function}({signed_a}, {signed_b})");
    let high = |int, a, b| {
        format!("({int}::wrapping_mul({a} as {int}, {b} as {int}) >> {width}) as {name}")
    };
    match op {
        BinaryOp::Add => unsigned("wrapping_add"),
        BinaryOp::Sub => unsigned("wrapping_sub"),
        BinaryOp::Mul => unsigned("wrapping_mul"),
        BinaryOp::UMulHigh => high(format!("u{double}"), a, b),
        BinaryOp::SMulHigh => high(format!("i{double}"), &signed_a, &signed_b),
        BinaryOp::UDiv => unsigned("checked_div") + ".unwrap_or(0)",
        BinaryOp::URem => unsigned("checked_rem") + ".unwrap_or(0)",
        BinaryOp::SDiv => format!("{}.unwrap_or(0) as {name}", signed("checked_div")),
        BinaryOp::SRem => format!("{}.unwrap_or(0) as {name}", signed("checked_rem")),
        BinaryOp::And => operator("&"),
        BinaryOp::Or => operator("|"),
        BinaryOp::Xor => operator("^"),
        BinaryOp::Shl => format!("{name}::wrapping_shl({a}, {b} as u32)"),
        BinaryOp::UShr => format!("{name}::wrapping_shr({a}, {b} as u32)"),
        BinaryOp::SShr => format!("i{width}::wrapping_shr({signed_a}, {b} as u32) as {name}"),
        BinaryOp::UMin => unsigned("min"),
        BinaryOp::UMax => unsigned("max"),
        BinaryOp::SMin => format!("{} as {name}", signed("min")),
        BinaryOp::SMax => format!("{} as {name}", signed("max")),
        BinaryOp::FAdd => operator("+"),
        BinaryOp::FSub => operator("-"),
        BinaryOp::FMul => operator("*"),
        BinaryOp::FDiv => operator("/"),
        // Of two zeros these give the one that the interpreter does.
        BinaryOp::FMin => format!("if ({b} < {a}) | {name}::is_nan({a}) {{ {b} }} else {{ {a} }}"),
        BinaryOp::FMax => format!("if ({b} > {a}) | {name}::is_nan({a}) {{ {b} }} else {{ {a} }}"),
    }
}

fn compare(op: CompareOp, ty: Type, a: &str, b: &str) -> String {
    match op {
        CompareOp::Eq | CompareOp::FEq => format!("{a} == {b}"),
        CompareOp::Ne | CompareOp::FNe => format!("{a} != {b}"),
        CompareOp::ULt | CompareOp::FLt => format!("{a} < {b}"),
        CompareOp::ULe | CompareOp::FLe => format!("{a} <= {b}"),
        CompareOp::SLt => format!("{} < {}", signed(ty, a), signed(ty, b)),
        CompareOp::SLe => format!("{} <= {}", signed(ty, a), signed(ty, b)),
    }
}

fn cast(op: CastOp, from: Type, to: Type, a: &str) -> String {
    let name = rust_type(to);
    match op {
        CastOp::Bitcast if to.is_float() => format!("{name}::from_bits({a})"),
        CastOp::Bitcast => format!("{}::to_bits({a})", rust_type(from)),
        CastOp::SignExtend | CastOp::SToFloat => format!("{} as {name}", signed(from, a)),
        CastOp::FloatToS => format!("{} as {name}", signed(to, a)),
        CastOp::HalfToFloat | CastOp::FloatToHalf => format!("{}({a})", op.name()),
        CastOp::Truncate
        | CastOp::ZeroExtend
        | CastOp::UToFloat
        | CastOp::FloatToU
        | CastOp::FloatToFloat => {
            format!("{a} as {name}")
        }
    }
}
