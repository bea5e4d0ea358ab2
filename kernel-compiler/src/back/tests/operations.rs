//! Kernels that apply every operation to every type, and the answers that `eval` gives.

use kernel_ir::Type::{self, Bool, F32, F64, I8, I16, I32, I64};
use kernel_ir::{BinaryOp, CastOp, CompareOp, Module, UnaryOp, eval};

use super::{Random, assert_accepted, buffer, kernel};
use crate::execute::launch::{Argument, launch};

pub const TYPES: [Type; 7] = [Bool, I8, I16, I32, I64, F32, F64];

/// An operation on up to three operands of one type.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Compare(CompareOp),
    Cast(CastOp, Type),
    /// Chooses by the thread's parity.
    Select,
    Fma,
}

impl Operation {
    /// Each exact operation that takes this type.
    pub fn all(ty: Type) -> Vec<Operation> {
        use {BinaryOp::*, CastOp::*, CompareOp::*, Operation::*, UnaryOp::*};
        let mut all = vec![Select];
        let ints = [I8, I16, I32, I64];
        if ty.is_float() {
            all.extend([FNeg, FAbs, Sqrt, Floor, Ceil, Trunc, RoundEven].map(Unary));
            all.extend([FAdd, FSub, FMul, FDiv, FMin, FMax].map(Binary));
            all.extend([FEq, FNe, FLt, FLe].map(Compare));
            all.extend(ints.iter().flat_map(|&to| [Cast(FloatToU, to), Cast(FloatToS, to)]));
            all.push(Fma);
        } else {
            all.extend([
                Unary(Not),
                Binary(And),
                Binary(Or),
                Binary(Xor),
                Compare(Eq),
                Compare(Ne),
            ]);
            all.extend(
                ints.iter().filter(|to| to.bits() > ty.bits()).map(|&to| Cast(ZeroExtend, to)),
            );
        }
        if ty.is_int() {
            all.extend([Neg, CountOnes, LeadingZeros, TrailingZeros, ReverseBits].map(Unary));
            all.extend([Add, Sub, Mul, UMulHigh, SMulHigh, UDiv, SDiv, URem, SRem].map(Binary));
            all.extend([Shl, UShr, SShr, UMin, UMax, SMin, SMax].map(Binary));
            all.extend([ULt, ULe, SLt, SLe].map(Compare));
            for to in ints.into_iter().filter(|&to| to != ty) {
                all.push(Cast(if to.bits() > ty.bits() { SignExtend } else { Truncate }, to));
            }
            all.extend([F32, F64].iter().flat_map(|&to| [Cast(UToFloat, to), Cast(SToFloat, to)]));
        }
        all.extend_from_slice(match ty {
            I16 => &[Cast(HalfToFloat, F32)],
            I32 => &[Cast(Bitcast, F32)],
            I64 => &[Cast(Bitcast, F64)],
            F32 => &[Cast(Bitcast, I32), Cast(FloatToFloat, F64), Cast(FloatToHalf, I16)],
            F64 => &[Cast(Bitcast, I64), Cast(FloatToFloat, F32)],
            _ => &[],
        });
        all
    }

    fn result(self, ty: Type) -> Type {
        match self {
            Operation::Compare(_) => Bool,
            Operation::Cast(_, to) => to,
            _ => ty,
        }
    }

    fn text(self, [a, b, c]: [&str; 3]) -> String {
        match self {
            Operation::Unary(op) => format!("{} {a}", op.name()),
            Operation::Binary(op) => format!("{} {a}, {b}", op.name()),
            Operation::Compare(op) => format!("{} {a}, {b}", op.name()),
            Operation::Cast(op, _) => format!("{} {a}", op.name()),
            Operation::Select => format!("select %odd, {a}, {b}"),
            Operation::Fma => format!("fma {a}, {b}, {c}"),
        }
    }

    /// Whether the IR allows this result.
    fn allows(self, ty: Type, thread: usize, [a, b, c]: [u64; 3], found: u64) -> bool {
        use BinaryOp::*;
        let sign = 1 << (ty.bits() - 1);
        let expected = match self {
            Operation::Binary(UDiv | URem | SDiv | SRem) if b == 0 => return true,
            Operation::Binary(SDiv | SRem) if (a, b) == (sign, ty.mask()) => return true,
            Operation::Binary(Shl | UShr | SShr) if b >= ty.bits().into() => return true,
            Operation::Binary(FMin | FMax) if (a | b) & !sign == 0 => {
                return found == a || found == b;
            }
            Operation::Unary(op @ (UnaryOp::FNeg | UnaryOp::FAbs)) => {
                return found == eval::unary(op, ty, a);
            }
            Operation::Cast(CastOp::Bitcast, _) => return found == a,
            Operation::Select => return found == if thread % 2 == 1 { a } else { b },
            Operation::Unary(op) => eval::unary(op, ty, a),
            Operation::Binary(op) => eval::binary(op, ty, a, b),
            Operation::Compare(op) => eval::compare(op, ty, a, b).into(),
            Operation::Cast(op, to) => eval::cast(op, ty, to, a),
            Operation::Fma => eval::fma(ty, a, b, c),
        };
        let result = self.result(ty);
        let is_nan = |bits| result.is_float() && eval::compare(CompareOp::FNe, result, bits, bits);
        found == expected || is_nan(found) && is_nan(expected)
    }
}

/// A kernel in which each thread applies some operations to operands of its own.
pub struct Suite {
    pub module: Module,
    ty: Type,
    operations: Vec<Operation>,
}

impl Suite {
    pub fn new(ty: Type, operations: Vec<Operation>) -> Self {
        Suite::with_operands(ty, operations, ["%a", "%b", "%c"])
    }

    fn with_operands(ty: Type, operations: Vec<Operation>, operands: [&str; 3]) -> Self {
        let mut body = "%parity = and %i, 1_i32\n%odd = ne %parity, 0_i32\n".to_owned();
        for (name, offset) in [("a", 0), ("b", 8), ("c", 16)] {
            body += &format!("%{name}: {} = load @input[%i * 24 + {offset}]\n", ty.name());
        }
        for (k, operation) in operations.iter().enumerate() {
            let result = operation.result(ty);
            body += &format!("%r{k}: {} = {}\n", result.name(), operation.text(operands));
            // Widening shows any stray bits in the register that holds a narrow result.
            let mut stored = format!("%r{k}");
            if matches!(result, I8 | I16) {
                body += &format!("%w{k}: i64 = zext %r{k}\n");
                stored = format!("%w{k}");
            }
            body += &format!(
                "store @output[%wide * {} + {}] = {stored}\n",
                8 * operations.len(),
                8 * k
            );
        }
        let params = "param input: slice u64\nparam output: slice_mut u64";
        Suite { module: kernel(params, "", &(body + "return")), ty, operations }
    }

    /// Runs a version of the kernel, and compares each result with `eval`'s.
    pub fn check(&self, module: &Module, inputs: &[[u64; 3]]) {
        let count = self.operations.len();
        let mut arguments = [buffer(inputs.concat()), buffer(vec![0; inputs.len() * count])];
        assert_eq!(launch(module, [inputs.len() as u64, 1, 1], &mut arguments), []);
        let Argument::Slice { bytes, .. } = &arguments[1] else { unreachable!() };
        for (at, &found) in bytes.as_chunks().0.iter().enumerate() {
            let (thread, operation) = (at / count, self.operations[at % count]);
            let (ty, input, found) = (self.ty, inputs[thread], u64::from_le_bytes(found));
            let allowed = operation.allows(ty, thread, input, found);
            assert!(allowed, "{operation:?} of {ty:?} {input:#x?} gave {found:#x}");
        }
    }
}

/// A float's bits.
pub fn float(ty: Type, value: f64) -> u64 {
    if ty == F32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

/// The values that are paired with one another.
fn edges(ty: Type) -> Vec<u64> {
    let sign = 1 << (ty.bits() - 1);
    let mut edges = vec![0, 1, 2, 3, sign - 1];
    if ty.is_float() {
        let [least_normal, infinity] = match ty {
            F32 => [f32::MIN_POSITIVE.into(), f64::INFINITY],
            _ => [f64::MIN_POSITIVE, f64::INFINITY],
        }
        .map(|value| float(ty, value));
        edges.extend([least_normal - 1, least_normal, infinity - 1, infinity, infinity + 1]);
        edges.extend([0.5, 1.0, 1.5, 2.5, 3.0].map(|value| float(ty, value)));
        edges.extend(edges.clone().iter().map(|bits| bits | sign));
    } else {
        edges.extend([7, u64::from(ty.bits()) - 1, ty.bits().into(), 1 << (ty.bits() / 2)]);
        edges.extend(edges.clone().iter().map(|bits| !bits & ty.mask()));
    }
    edges.iter().map(|bits| bits & ty.mask()).collect()
}

/// Pairs of edge values, values on each side of the ties and limits of conversions, and random ones.
pub fn inputs(ty: Type, random_count: usize) -> Vec<[u64; 3]> {
    let (edges, mut random) = (edges(ty), Random(1));
    let mut inputs = Vec::new();
    for &a in &edges {
        inputs.extend(edges.iter().map(|&b| [a, b, random.pick(&edges)]));
    }

    let mut turning_points = Vec::new();
    if ty.is_float() {
        for exponent in [-26, -25, -24, -15, -14, -1, 0, 7, 8, 15, 16, 23, 24, 31, 32, 52, 63, 64] {
            for factor in
                [1.0, -1.0, 1.5, 1.0 + 1.0 / 2048.0, 1.0 + 3.0 / 2048.0, 65520.0 / 32768.0]
            {
                turning_points.push(float(ty, factor * 2f64.powi(exponent)));
            }
        }
    } else {
        for top in 0..ty.bits() {
            for precision in [0, 24, 53].into_iter().filter(|&precision| precision <= top) {
                let tie: u64 = 1 << top | 1 << (top - precision);
                turning_points.extend([tie, tie | tie << 1, tie.wrapping_neg()]);
            }
        }
    }
    for point in turning_points {
        for step in [-1, 0, 1] {
            inputs.push([point.wrapping_add_signed(step) & ty.mask(), random.pick(&edges), 0]);
        }
    }
    for _ in 0..random_count {
        let [a, b, c] = [(); 3].map(|()| random.next() & ty.mask());
        inputs.push([a, b >> random.below(ty.bits() as usize), c]);
        inputs.push([a, b, c]);
    }
    inputs
}

#[test]
fn tools_accept_every_operation_on_registers_and_constants() {
    for ty in TYPES {
        let mut operations = Operation::all(ty);
        if ty.is_float() {
            operations.extend(
                [UnaryOp::Reciprocal, UnaryOp::ApproxRecip, UnaryOp::ApproxRsqrt]
                    .map(Operation::Unary),
            );
        }
        if ty == F32 {
            use UnaryOp::{ApproxCos, ApproxExp2, ApproxLog2, ApproxSin, ApproxSqrt};
            operations.push(Operation::Unary(UnaryOp::OrdinarySqrt));
            operations.extend(
                [ApproxSqrt, ApproxExp2, ApproxLog2, ApproxSin, ApproxCos].map(Operation::Unary),
            );
        }
        let constant = match ty {
            Bool => "true".to_owned(),
            _ => format!("{:#x}_{}", ty.mask() - 2, ty.name()),
        };
        for operands in [["%a", "%b", "%c"], [&constant, "%b", "%c"], ["%a", &constant, &constant]]
        {
            assert_accepted(&Suite::with_operands(ty, operations.clone(), operands).module);
        }
    }
}
