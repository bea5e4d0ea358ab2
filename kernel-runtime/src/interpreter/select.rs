//! Chooses the machine's routines for the IR's operations.
//!
//! The machine computes on 32 and 64 bits. A narrower integer is zero-extended to 32, and a `Bool` is a flag.

use std::collections::HashMap;

use kernel_ir::{BinaryOp, CastOp, CompareOp, Overflow, Type, UnaryOp, eval};

use super::allocate::{Life, Virtual};
use crate::machine::{
    Comparison, Compute, Foreign, Fusion, Number, Operation, Register, Routine, Seed, Step,
};

/// Writes steps, over virtual registers.
#[derive(Default)]
pub struct Selector {
    pub virtuals: Vec<Virtual>,
    pub seeds: Vec<(Register, Seed)>,
    pub setup: Vec<Step>,
    /// Those of the open block. One that has been fused into another leaves a gap.
    steps: Vec<Option<Step>>,
    /// For some registers that the open block computes, the index of that step and what it is.
    fusible: HashMap<u32, (usize, Operation, [Register; 2])>,
    constants: HashMap<(Type, u64), Register>,
}

fn number(ty: Type, is_signed: bool) -> Number {
    match (ty, is_signed) {
        (Type::F32, _) => Number::F32,
        (Type::F64, _) => Number::F64,
        (Type::I64 | Type::Ptr, false) => Number::U64,
        (Type::I64 | Type::Ptr, true) => Number::I64,
        (_, false) => Number::U32,
        (_, true) => Number::I32,
    }
}

fn is_small(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16)
}

/// The operation, and whether it reads integers as signed.
fn operation(op: BinaryOp) -> (Operation, bool) {
    let operation = match op {
        BinaryOp::Add | BinaryOp::FAdd => Operation::Add,
        BinaryOp::Sub | BinaryOp::FSub => Operation::Sub,
        BinaryOp::Mul | BinaryOp::FMul => Operation::Mul,
        BinaryOp::UMulHigh | BinaryOp::SMulHigh => Operation::MulHigh,
        BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::FDiv => Operation::Div,
        BinaryOp::URem | BinaryOp::SRem => Operation::Rem,
        BinaryOp::And => Operation::And,
        BinaryOp::Or => Operation::Or,
        BinaryOp::Xor => Operation::Xor,
        BinaryOp::Shl => Operation::Shl,
        BinaryOp::UShr | BinaryOp::SShr => Operation::Shr,
        BinaryOp::UMin | BinaryOp::SMin | BinaryOp::FMin => Operation::Min,
        BinaryOp::UMax | BinaryOp::SMax | BinaryOp::FMax => Operation::Max,
    };
    use BinaryOp::{SDiv, SMax, SMin, SMulHigh, SRem, SShr};
    (operation, matches!(op, SMulHigh | SDiv | SRem | SShr | SMin | SMax))
}

impl Selector {
    pub fn register(&mut self, ty: Type, life: Life) -> Register {
        self.virtuals.push(Virtual { ty, life });
        Register(self.virtuals.len() as u32 - 1)
    }

    pub fn seed(&mut self, ty: Type, seed: Seed) -> Register {
        let register = self.register(ty, Life::Fixed);
        self.seeds.push((register, seed));
        register
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Register {
        let known = self.constants.get(&(ty, bits)).copied();
        let register = known.unwrap_or_else(|| self.seed(ty, Seed::Constant(bits)));
        self.constants.insert((ty, bits), register);
        register
    }

    pub fn push(&mut self, step: Step) {
        self.steps.push(Some(step));
    }

    /// Ends the open block, and gives its steps.
    pub fn take_steps(&mut self) -> Vec<Step> {
        self.fusible.clear();
        self.steps.drain(..).flatten().collect()
    }

    /// Adds a pure step, to the setup if its operands are fixed.
    fn pure(
        &mut self,
        ty: Type,
        operands: &[Register],
        step: impl FnOnce(Register, [Register; 3]) -> Step,
    ) -> Register {
        let is_fixed = operands.iter().all(|it| self.virtuals[it.0 as usize].life == Life::Fixed);
        let to = self.register(ty, if is_fixed { Life::Fixed } else { Life::Scoped });
        let step = step(to, [0, 1, 2].map(|index| *operands.get(index).unwrap_or(&operands[0])));
        if is_fixed {
            self.setup.push(step)
        } else {
            self.push(step)
        }
        to
    }

    fn compute(&mut self, routine: Routine, ty: Type, operands: &[Register]) -> Register {
        self.pure(ty, operands, |to, operands| Step::Compute(Compute { routine, to, operands }))
    }

    fn foreign(
        &mut self,
        ty: Type,
        operands: &[Register],
        function: impl Fn([u64; 3]) -> u64 + Send + Sync + 'static,
    ) -> Register {
        let function = Box::new(function);
        self.pure(ty, operands, |to, operands| {
            Step::Foreign(Box::new(Foreign { function, to, operands }))
        })
    }

    fn apply(
        &mut self,
        operation: Operation,
        ty: Type,
        is_signed: bool,
        operands: &[Register],
    ) -> Register {
        let routine =
            Routine::of(operation, number(ty, is_signed)).expect("the module is verified");
        self.compute(routine, ty, operands)
    }

    /// An unsigned operation with a constant.
    fn with(&mut self, operation: Operation, ty: Type, a: Register, bits: u64) -> Register {
        let constant = self.constant(ty, bits);
        self.apply(operation, ty, false, &[a, constant])
    }

    /// Clears the bits that a type lacks.
    fn trim(&mut self, ty: Type, a: Register) -> Register {
        if is_small(ty) { self.with(Operation::And, Type::I32, a, ty.mask()) } else { a }
    }

    /// Fills those bits with the sign.
    fn sign_extend(&mut self, ty: Type, a: Register) -> Register {
        if !is_small(ty) {
            return a;
        }
        let unused = self.constant(Type::I32, (32 - ty.bits()).into());
        let raised = self.apply(Operation::Shl, Type::I32, false, &[a, unused]);
        self.apply(Operation::Shr, Type::I32, true, &[raised, unused])
    }

    /// Zero or one, from a flag.
    pub fn word_of(&mut self, flag: Register, ty: Type) -> Register {
        let [one, zero] = [1, 0].map(|bits| self.constant(ty, bits));
        self.select(ty, [flag, one, zero])
    }

    /// Whether a narrow word is not zero.
    pub fn flag_of(&mut self, word: Register) -> Register {
        let zero = self.constant(Type::I32, 0);
        self.compare(CompareOp::Ne, Type::I32, word, zero)
    }

    pub fn select(&mut self, ty: Type, operands: [Register; 3]) -> Register {
        self.compute(Routine::selecting(), ty, &operands)
    }

    pub fn fma(&mut self, ty: Type, operands: [Register; 3]) -> Register {
        self.apply(Operation::Fma, ty, false, &operands)
    }

    pub fn fits(&mut self, op: Overflow, ty: Type, a: Register, b: Register) -> Register {
        let word =
            self.foreign(Type::I32, &[a, b], move |[a, b, _]| eval::fits(op, ty, a, b).into());
        self.flag_of(word)
    }

    pub fn unary(&mut self, op: UnaryOp, ty: Type, a: Register) -> Register {
        let (sign, unused) = (1 << (ty.bits() - 1), 32u64.saturating_sub(ty.bits().into()));
        let mut plain = |operation| self.apply(operation, ty, false, &[a]);
        match op {
            UnaryOp::Not if ty == Type::Bool => {
                let truth = self.constant(ty, 1);
                self.compute(Routine::of_flags(Operation::Xor), ty, &[a, truth])
            }
            UnaryOp::Not => {
                let ones = self.constant(ty, ty.mask());
                self.apply(Operation::Sub, ty, false, &[ones, a])
            }
            UnaryOp::Neg => {
                let zero = self.constant(ty, 0);
                self.binary(BinaryOp::Sub, ty, [zero, a], [false; 2])
            }
            UnaryOp::CountOnes => plain(Operation::CountOnes),
            UnaryOp::LeadingZeros if is_small(ty) => {
                let count = plain(Operation::LeadingZeros);
                self.with(Operation::Sub, ty, count, unused)
            }
            UnaryOp::LeadingZeros => plain(Operation::LeadingZeros),
            UnaryOp::TrailingZeros if is_small(ty) => {
                let stopped = self.with(Operation::Or, Type::I32, a, sign << 1);
                self.apply(Operation::TrailingZeros, ty, false, &[stopped])
            }
            UnaryOp::TrailingZeros => plain(Operation::TrailingZeros),
            UnaryOp::ReverseBits if is_small(ty) => {
                let reversed = plain(Operation::ReverseBits);
                self.with(Operation::Shr, ty, reversed, unused)
            }
            UnaryOp::ReverseBits => plain(Operation::ReverseBits),
            UnaryOp::FNeg | UnaryOp::FAbs => {
                let (operation, bits) = if op == UnaryOp::FNeg {
                    (Operation::Xor, sign)
                } else {
                    (Operation::And, sign - 1)
                };
                let int = if ty == Type::F32 { Number::U32 } else { Number::U64 };
                let (routine, bits) = (
                    Routine::of(operation, int).expect("integers have it"),
                    self.constant(ty, bits),
                );
                self.compute(routine, ty, &[a, bits])
            }
            UnaryOp::Sqrt | UnaryOp::OrdinarySqrt | UnaryOp::ApproxSqrt => plain(Operation::Sqrt),
            UnaryOp::ApproxRsqrt => {
                let root = plain(Operation::Sqrt);
                self.unary(UnaryOp::Reciprocal, ty, root)
            }
            UnaryOp::Reciprocal | UnaryOp::ApproxRecip => {
                let one = self.constant(ty, eval::cast(CastOp::UToFloat, Type::I32, ty, 1));
                self.apply(Operation::Div, ty, false, &[one, a])
            }
            UnaryOp::Floor => plain(Operation::Floor),
            UnaryOp::Ceil => plain(Operation::Ceil),
            UnaryOp::Trunc => plain(Operation::Trunc),
            UnaryOp::RoundEven => plain(Operation::RoundEven),
            _ => self.foreign(ty, &[a], move |[a, ..]| eval::unary(op, ty, a)),
        }
    }

    /// An operand that `is_spent` has no other use, so its step may be fused into this one.
    pub fn binary(
        &mut self,
        op: BinaryOp,
        ty: Type,
        [a, b]: [Register; 2],
        is_spent: [bool; 2],
    ) -> Register {
        let (operation, is_signed) = operation(op);
        if ty == Type::Bool {
            return self.compute(Routine::of_flags(operation), ty, &[a, b]);
        } else if is_small(ty) {
            return self.small_binary(operation, ty, is_signed, [a, b]);
        } else if let Some(result) = self.fuse(operation, ty, [a, b], is_spent) {
            return result;
        }
        let (index, result) = (self.steps.len(), self.apply(operation, ty, is_signed, &[a, b]));
        if !is_signed && self.steps.len() > index {
            self.fusible.insert(result.0, (index, operation, [a, b]));
        }
        result
    }

    fn fuse(
        &mut self,
        second: Operation,
        ty: Type,
        operands: [Register; 2],
        is_spent: [bool; 2],
    ) -> Option<Register> {
        let (index, routine, operands) =
            [0, 1].into_iter().filter(|&side| is_spent[side]).find_map(|side| {
                let &(index, first, [a, b]) = self.fusible.get(&operands[side].0)?;
                // Of the second operations that the machine fuses, all but subtraction commute.
                let fusion = match (first, second, side) {
                    (Operation::Mul, Operation::Sub, 1) => Fusion::LessProduct,
                    (_, Operation::Sub, 1) => return None,
                    _ => Fusion::Left(first, second),
                };
                Some((
                    index,
                    Routine::fused(fusion, number(ty, false))?,
                    [a, b, operands[1 - side]],
                ))
            })?;
        self.steps[index] = None;
        Some(self.compute(routine, ty, &operands))
    }

    fn small_binary(
        &mut self,
        operation: Operation,
        ty: Type,
        is_signed: bool,
        [mut a, mut b]: [Register; 2],
    ) -> Register {
        if is_signed {
            (a, b) = (self.sign_extend(ty, a), self.sign_extend(ty, b));
        }
        let result = if operation == Operation::MulHigh {
            let product = self.apply(Operation::Mul, ty, false, &[a, b]);
            self.with(Operation::Shr, ty, product, ty.bits().into())
        } else {
            self.apply(operation, ty, is_signed, &[a, b])
        };
        let may_carry =
            matches!(operation, Operation::Add | Operation::Sub | Operation::Mul | Operation::Shl);
        // The machine's quotient by zero has any bits.
        if is_signed || may_carry || operation == Operation::Div {
            self.trim(ty, result)
        } else {
            result
        }
    }

    pub fn compare(
        &mut self,
        op: CompareOp,
        ty: Type,
        mut a: Register,
        mut b: Register,
    ) -> Register {
        if ty == Type::Bool {
            let differ = self.compute(Routine::of_flags(Operation::Xor), ty, &[a, b]);
            return if op == CompareOp::Ne { differ } else { self.unary(UnaryOp::Not, ty, differ) };
        }
        let is_signed = matches!(op, CompareOp::SLt | CompareOp::SLe);
        if is_signed {
            (a, b) = (self.sign_extend(ty, a), self.sign_extend(ty, b));
        }
        let comparison = match op {
            CompareOp::Eq | CompareOp::FEq => Comparison::Eq,
            CompareOp::Ne | CompareOp::FNe => Comparison::Ne,
            CompareOp::ULt | CompareOp::SLt | CompareOp::FLt => Comparison::Lt,
            CompareOp::ULe | CompareOp::SLe | CompareOp::FLe => Comparison::Le,
        };
        self.compute(Routine::comparing(comparison, number(ty, is_signed)), Type::Bool, &[a, b])
    }

    pub fn cast(&mut self, op: CastOp, from: Type, to: Type, mut a: Register) -> Register {
        let is_signed = matches!(op, CastOp::SignExtend | CastOp::SToFloat | CastOp::FloatToS);
        match op {
            CastOp::Bitcast => return a,
            CastOp::HalfToFloat => return self.compute(Routine::from_half(), to, &[a]),
            CastOp::FloatToHalf => return self.compute(Routine::to_half(), to, &[a]),
            _ if from == Type::Bool => {
                let [one, zero] =
                    [1, 0].map(|bits| self.constant(to, eval::cast(op, from, to, bits)));
                return self.select(to, [a, one, zero]);
            }
            _ if is_signed => a = self.sign_extend(from, a),
            _ => {}
        }
        let [source, target] = [from, to].map(|ty| number(ty, is_signed));
        if source != target {
            a = self.compute(Routine::converting(source, target), to, &[a]);
        }
        match op {
            CastOp::FloatToU if is_small(to) => self.with(Operation::Min, to, a, to.mask()),
            CastOp::FloatToS if is_small(to) => {
                let greatest = to.mask() as u32 >> 1;
                let [least, greatest] =
                    [!greatest, greatest].map(|it| self.constant(Type::I32, it.into()));
                let capped = self.apply(Operation::Min, to, true, &[a, greatest]);
                let clamped = self.apply(Operation::Max, to, true, &[capped, least]);
                self.trim(to, clamped)
            }
            CastOp::ZeroExtend => a,
            _ => self.trim(to, a),
        }
    }
}
