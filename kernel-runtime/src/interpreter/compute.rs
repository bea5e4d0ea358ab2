//! Pure operations over a batch.
//!
//! [`eval`] gives every result. An operation that is common and that vector instructions can do gets
//! a loop of its own, in which `eval`'s dispatch folds away. The rest share [`lane_by_lane`], which
//! keeps this crate quick to build.

use kernel_ir::{BinaryOp, CastOp, CompareOp, Op, Type, UnaryOp, eval};

use super::mask::{CHUNK, Mask, Ones};
use super::registers::{Register, Registers, Width, Word, choose};

type Loop = fn(&Compute, &mut Registers, &Mask);

/// One operation, bound to its registers.
pub struct Compute {
    run: Loop,
    op: Op,
    /// The first operand is repeated in the places of those that the operation lacks.
    operands: [Register; 3],
    result: Register,
    /// The first operand's type.
    from: Type,
    /// The result's type.
    to: Type,
}

impl Compute {
    pub fn new(op: Op, operands: &[(Register, Type)], result: Register, to: Type) -> Compute {
        let from = operands[0].1;
        let operands = std::array::from_fn(|index| operands.get(index).unwrap_or(&operands[0]).0);
        let special = match (op, from) {
            (Op::Select(..), _) if result.width == Width::Wide => Some(select::<u64> as Loop),
            (Op::Select(..), _) => Some(select::<u32> as Loop),
            (_, Type::F32) => float_loop::<F32>(op, to),
            (_, Type::F64) => float_loop::<F64>(op, to),
            (_, Type::I32) => integer_loop::<I32>(op, to),
            (_, Type::I64) => integer_loop::<I64>(op, to),
            _ => integer_loop::<Small>(op, to),
        };
        Compute { run: special.unwrap_or(lane_by_lane), op, operands, result, from, to }
    }

    #[inline]
    pub fn run(&self, registers: &mut Registers, mask: &Mask) {
        (self.run)(self, registers, mask)
    }
}

/// The operand types that share one set of loops.
trait Class {
    type Word: Word;
    /// The operands' type: a constant, in a class of one type.
    fn ty(step: &Compute) -> Type;
}

macro_rules! class {
    ($name:ident, $word:ty, |$step:pat_param| $ty:expr) => {
        struct $name;
        impl Class for $name {
            type Word = $word;
            #[inline(always)]
            fn ty($step: &Compute) -> Type {
                $ty
            }
        }
    };
}
class!(Small, u32, |step| step.from);
class!(I32, u32, |_| Type::I32);
class!(I64, u64, |_| Type::I64);
class!(F32, u32, |_| Type::F32);
class!(F64, u64, |_| Type::F64);

/// Gives `$body` for whichever listed variant `$op` is, with that variant as the constant `OP`.
macro_rules! specialise {
    ($op:expr, $kind:ident::{$($variant:ident),*}, $body:expr) => {
        match $op {
            $($kind::$variant => {
                const OP: $kind = $kind::$variant;
                Some($body)
            })*
            _ => None,
        }
    };
}

/// A [`Loop`] from operands of class `C` to a `$result` word.
macro_rules! each_lane {
    ($result:ty, |$step:pat_param, $ty:pat_param, $operands:pat_param| $bits:expr) => {
        (|step, registers, mask| {
            let ($step, $ty) = (step, C::ty(step));
            whole_chunks::<C::Word, $result, _>(
                step,
                registers,
                mask,
                #[inline(always)]
                |$operands| $bits,
            )
        }) as Loop
    };
}

/// As `each_lane`, for operations that baseline x86-64 would make a library call for.
macro_rules! each_lane_extended {
    (|$ty:pat_param, $operands:pat_param| $bits:expr) => {
        (|step, registers, mask| {
            let ran = with_extensions(
                #[inline(always)]
                || {
                    whole_chunks::<C::Word, C::Word, _>(
                        step,
                        registers,
                        mask,
                        #[inline(always)]
                        |$operands| {
                            let $ty = C::ty(step);
                            $bits
                        },
                    )
                },
            );
            if !ran {
                lane_by_lane(step, registers, mask);
            }
        }) as Loop
    };
}

fn integer_loop<C: Class>(op: Op, to: Type) -> Option<Loop> {
    match op {
        Op::Unary(op, _) => specialise!(
            op,
            UnaryOp::{Not, Neg},
            each_lane!(C::Word, |_, ty, [a]| eval::unary(OP, ty, a))
        ),
        Op::Binary(op, ..) => specialise!(
            op,
            BinaryOp::{Add, Sub, Mul, And, Or, Xor, Shl, UShr, SShr, UMin, UMax, SMin, SMax},
            each_lane!(C::Word, |_, ty, [a, b]| eval::binary(OP, ty, a, b))
        ),
        Op::Compare(op, ..) => specialise!(
            op,
            CompareOp::{Eq, Ne, ULt, ULe, SLt, SLe},
            each_lane!(u32, |_, ty, [a, b]| eval::compare(OP, ty, a, b).into())
        ),
        Op::Cast(op @ (CastOp::UToFloat | CastOp::SToFloat), _) if to == Type::F32 => specialise!(
            op,
            CastOp::{UToFloat, SToFloat},
            each_lane!(u32, |_, ty, [a]| eval::cast(OP, ty, Type::F32, a))
        ),
        Op::Cast(op, _) if Width::of(to) == Width::Wide => specialise!(
            op,
            CastOp::{ZeroExtend, SignExtend, Bitcast},
            each_lane!(u64, |_, ty, [a]| eval::cast(OP, ty, Type::I64, a))
        ),
        Op::Cast(op, _) => specialise!(
            op,
            CastOp::{Truncate, ZeroExtend, Bitcast},
            each_lane!(u32, |step, ty, [a]| eval::cast(OP, ty, step.to, a))
        ),
        _ => None,
    }
}

fn float_loop<C: Class>(op: Op, to: Type) -> Option<Loop> {
    match op {
        Op::Unary(op, _) => specialise!(
            op,
            UnaryOp::{FNeg, FAbs, Sqrt, Reciprocal, ApproxRsqrt, ApproxRecip},
            each_lane!(C::Word, |_, ty, [a]| eval::unary(OP, ty, a))
        )
        .or(specialise!(
            op,
            UnaryOp::{Floor, Ceil, Trunc, RoundEven},
            each_lane_extended!(|ty, [a]| eval::unary(OP, ty, a))
        )),
        Op::Binary(op, ..) => specialise!(
            op,
            BinaryOp::{FAdd, FSub, FMul, FDiv, FMin, FMax},
            each_lane!(C::Word, |_, ty, [a, b]| eval::binary(OP, ty, a, b))
        ),
        Op::Compare(op, ..) => specialise!(
            op,
            CompareOp::{FEq, FNe, FLt, FLe},
            each_lane!(u32, |_, ty, [a, b]| eval::compare(OP, ty, a, b).into())
        ),
        Op::Fma(..) | Op::FlushingFma(..) | Op::MulAdd(..) => {
            Some(each_lane_extended!(|ty, [a, b, c]| eval::fma(ty, a, b, c)))
        }
        Op::Cast(CastOp::Bitcast, _) => Some(each_lane!(C::Word, |_, _, [a]| a)),
        Op::Cast(op, _) if to == Type::I32 => specialise!(
            op,
            CastOp::{FloatToU, FloatToS},
            each_lane!(u32, |_, ty, [a]| eval::cast(OP, ty, Type::I32, a))
        ),
        _ => None,
    }
}

/// Computes every lane of each chunk that has one running, which is safe because operations are total.
#[inline(always)]
fn whole_chunks<A: Word, R: Word, const N: usize>(
    step: &Compute,
    registers: &mut Registers,
    mask: &Mask,
    compute: impl Fn([u64; N]) -> u64,
) {
    for (chunk, _) in mask.chunks() {
        let mut operands = [registers.chunk::<A>(step.operands[0], chunk); N];
        let mut index = 1;
        while index < N {
            operands[index] = registers.chunk(step.operands[index], chunk);
            index += 1;
        }
        // Plain `while` loops cost the least both to optimise and to run unoptimised.
        let (mut results, mut lane) = ([R::default(); CHUNK], 0);
        while lane < CHUNK {
            let (mut bits, mut index) = ([0; N], 0);
            while index < N {
                bits[index] = operands[index][lane].into();
                index += 1;
            }
            results[lane] = R::from_low_bits(compute(bits));
            lane += 1;
        }
        *registers.chunk_mut(step.result, chunk) = results;
    }
}

fn select<W: Word>(step: &Compute, registers: &mut Registers, mask: &Mask) {
    let [condition, a, b] = step.operands;
    for (chunk, _) in mask.chunks() {
        let condition = registers.chunk::<u32>(condition, chunk);
        let (a, b) = (registers.chunk::<W>(a, chunk), registers.chunk::<W>(b, chunk));
        let results = std::array::from_fn(|lane| choose(condition[lane] != 0, a[lane], b[lane]));
        *registers.chunk_mut(step.result, chunk) = results;
    }
}

/// Computes any operation but a select, for the running lanes alone.
#[inline(never)]
fn lane_by_lane(step: &Compute, registers: &mut Registers, mask: &Mask) {
    let Compute { from, to, operands: [a, b, c], .. } = *step;
    for (chunk, lanes) in mask.chunks() {
        let mut bits = registers.read(a, chunk);
        match step.op {
            Op::Unary(op, _) => Ones(lanes).for_each(|i| bits[i] = eval::unary(op, from, bits[i])),
            Op::Cast(op, _) => {
                Ones(lanes).for_each(|i| bits[i] = eval::cast(op, from, to, bits[i]))
            }
            Op::Binary(op, ..) => {
                let b = registers.read(b, chunk);
                Ones(lanes).for_each(|i| bits[i] = eval::binary(op, from, bits[i], b[i]));
            }
            Op::Fits(op, ..) => {
                let b = registers.read(b, chunk);
                Ones(lanes).for_each(|i| bits[i] = eval::fits(op, from, bits[i], b[i]).into());
            }
            Op::Fma(..) | Op::FlushingFma(..) | Op::MulAdd(..) => {
                let (b, c) = (registers.read(b, chunk), registers.read(c, chunk));
                Ones(lanes).for_each(|i| bits[i] = eval::fma(from, bits[i], b[i], c[i]));
            }
            op => unreachable!("{op:?} has a loop of its own or is no computation"),
        }
        registers.write(step.result, chunk, &bits);
    }
}

/// Runs `body` compiled with instructions for rounding and fused multiplication, if this processor
/// has them, and says whether it did.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn with_extensions(body: impl FnOnce()) -> bool {
    #[target_feature(enable = "fma")]
    fn extended(body: impl FnOnce()) {
        body()
    }
    let is_supported = is_x86_feature_detected!("fma");
    if is_supported {
        // SAFETY: the processor has the feature.
        unsafe { extended(body) }
    }
    is_supported
}

/// Other 64-bit processors have those instructions in their baseline.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn with_extensions(body: impl FnOnce()) -> bool {
    body();
    true
}
