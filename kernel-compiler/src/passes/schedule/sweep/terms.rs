//! Takes sums apart, so that they can be put together without some of their terms.

use kernel_ir::{BinaryOp, Builder, CastOp, Def, Function, Op, Type, UnaryOp, Value};

/// How deep a sum is taken apart.
const DEPTH: u32 = 8;

/// Multiples of values and a constant, added in the wrapping arithmetic of one type. Only as many of
/// a value's low bits count as that type has.
pub(super) struct Terms {
    ty: Type,
    terms: Vec<(Value, i64)>,
    constant: i64,
}

impl Terms {
    pub fn new(ty: Type, constant: i64) -> Self {
        Terms { ty, terms: Vec::new(), constant }
    }

    /// Adds a multiple of a value that is at least as wide as the sum.
    pub fn add(&mut self, f: &Function, value: Value, factor: i64) {
        self.split(f, value, factor, DEPTH);
    }

    fn split(&mut self, f: &Function, value: Value, factor: i64, depth: u32) {
        let mut part =
            |value, times: i64| self.split(f, value, factor.wrapping_mul(times), depth - 1);
        match (f.def(value), depth) {
            (Def::Const(bits), _) => {
                self.constant = self.constant.wrapping_add(factor.wrapping_mul(bits as i64))
            }
            (Def::Op(Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b)), 1..) => {
                part(a, 1);
                part(b, if op == BinaryOp::Add { 1 } else { -1 });
            }
            (Def::Op(Op::Binary(BinaryOp::Mul, a, b)), 1..)
                if let Some(bits) = f.as_constant(b) =>
            {
                part(a, bits as i64)
            }
            (Def::Op(Op::Unary(UnaryOp::Neg, a)), 1..) => part(a, -1),
            (
                Def::Op(Op::Cast(CastOp::Truncate | CastOp::ZeroExtend | CastOp::SignExtend, a)),
                1..,
            ) if f.ty(a).bits() >= self.ty.bits() => self.split(f, a, factor, depth - 1),
            _ => match self.terms.iter_mut().find(|term| term.0 == value) {
                Some(term) => term.1 = term.1.wrapping_add(factor),
                None => self.terms.push((value, factor)),
            },
        }
    }

    /// Computes the sum of the constant and of the terms for which `name` gives a value.
    pub fn compute(&self, b: &mut Builder, name: impl Fn(Value) -> Option<Value>) -> Value {
        let mut sum = b.constant(self.ty, self.constant as u64);
        for &(value, factor) in &self.terms {
            if let Some(value) = name(value).filter(|_| factor != 0) {
                let value = match b.function.def(value) {
                    // `ptxas` sees through a 64-bit constant too late to unroll a loop by it.
                    Def::Op(word @ Op::Argument(_)) => b.op(self.ty, word),
                    _ => b.resize(value, self.ty, false),
                };
                let multiple = b.binary_with(BinaryOp::Mul, value, factor as u64);
                sum = b.binary(BinaryOp::Add, multiple, sum);
            }
        }
        sum
    }
}
