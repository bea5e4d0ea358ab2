//! Appends instructions to a function, folding constants on the way.

use crate::{
    BinaryOp, CastOp, CompareOp, Exit, Function, Inst, Op, Region, Type, UnaryOp, Value, eval,
};

/// Writes one region at a time.
pub struct Builder<'f> {
    /// The function that owns the values.
    pub function: &'f mut Function,
    /// The open region's instructions so far.
    pub insts: Vec<Inst>,
}

impl<'f> Builder<'f> {
    /// Opens an empty region.
    pub fn new(function: &'f mut Function) -> Self {
        Builder { function, insts: Vec::new() }
    }

    /// Builds a nested region, which ends with the exit that `build` returns.
    pub fn region(&mut self, build: impl FnOnce(&mut Self) -> Exit) -> Region {
        let outer = std::mem::take(&mut self.insts);
        let exit = build(self);
        Region { insts: std::mem::replace(&mut self.insts, outer), exit }
    }

    /// See [`Function::constant`].
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.function.constant(ty, bits)
    }

    /// Computes `op`, whose result has type `ty`.
    pub fn op(&mut self, ty: Type, op: Op) -> Value {
        self.function.fold(ty, op).unwrap_or_else(|| {
            let value = self.function.computed(ty, op);
            self.insts.push(Inst::Let(value));
            value
        })
    }

    /// See [`UnaryOp`].
    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.op(self.function.ty(a), Op::Unary(op, a))
    }

    /// See [`BinaryOp`].
    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.op(self.function.ty(a), Op::Binary(op, a, b))
    }

    /// A binary operation whose second operand is a constant.
    pub fn binary_with(&mut self, op: BinaryOp, a: Value, bits: u64) -> Value {
        let b = self.constant(self.function.ty(a), bits);
        self.binary(op, a, b)
    }

    /// See [`CompareOp`].
    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        self.op(Type::Bool, Op::Compare(op, a, b))
    }

    /// A comparison whose second operand is a constant.
    pub fn compare_with(&mut self, op: CompareOp, a: Value, bits: u64) -> Value {
        let b = self.constant(self.function.ty(a), bits);
        self.compare(op, a, b)
    }

    /// See [`CastOp`].
    pub fn cast(&mut self, op: CastOp, a: Value, to: Type) -> Value {
        self.op(to, Op::Cast(op, a))
    }

    /// Truncates or extends an integer or `Bool`, if it is not of type `to` already.
    pub fn resize(&mut self, a: Value, to: Type, signed: bool) -> Value {
        match self.function.ty(a).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.cast(CastOp::Truncate, a, to),
            std::cmp::Ordering::Less if signed => self.cast(CastOp::SignExtend, a, to),
            std::cmp::Ordering::Less => self.cast(CastOp::ZeroExtend, a, to),
        }
    }

    /// `if condition { a } else { b }`.
    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.op(self.function.ty(a), Op::Select(condition, a, b))
    }

    /// Whether an [enum's](crate::EnumLayout) tag stands for one of the variants that have these discriminants.
    pub fn is_variant(&mut self, tag: Value, discriminants: &[u64], variant: usize) -> Value {
        if variant > 0 {
            return self.compare_with(CompareOp::Eq, tag, discriminants[variant]);
        }
        discriminants[1..].iter().fold(self.constant(Type::Bool, 1), |all, &other| {
            let differs = self.compare_with(CompareOp::Ne, tag, other);
            self.binary(BinaryOp::And, all, differs)
        })
    }

    /// Puts the instructions from `start` on under a condition that was computed before them.
    pub fn put_under(&mut self, start: usize, condition: Value) {
        let (label, insts) = (self.function.label(), self.insts.split_off(start));
        let exit = Exit::Break(label, Vec::new());
        let (then, otherwise) = (Region { insts, exit: exit.clone() }, Region::exit(exit));
        self.insts.push(Inst::If { label, results: Vec::new(), condition, then, otherwise });
    }
}

impl Function {
    /// The result of `op`, if constants decide it.
    pub fn fold(&mut self, ty: Type, op: Op) -> Option<Value> {
        let bits = match op {
            Op::Unary(op, a) => eval::unary(op, ty, self.as_constant(a)?),
            Op::Binary(op, a, b) => {
                eval::binary(op, ty, self.as_constant(a)?, self.as_constant(b)?)
            }
            Op::Compare(op, a, b) => {
                eval::compare(op, self.ty(a), self.as_constant(a)?, self.as_constant(b)?).into()
            }
            Op::Cast(op, a) => eval::cast(op, self.ty(a), ty, self.as_constant(a)?),
            Op::Fma(a, b, c) | Op::FlushingFma(a, b, c) | Op::MulAdd(a, b, c) => {
                eval::fma(ty, self.as_constant(a)?, self.as_constant(b)?, self.as_constant(c)?)
            }
            Op::Select(condition, a, b) => {
                return Some(if self.as_constant(condition)? != 0 { a } else { b });
            }
            Op::Offset(pointer, bytes) => {
                return (self.as_constant(bytes)? == 0).then_some(pointer);
            }
            // An overflow is left for the checker to find, since other devices must ignore it.
            Op::Fits(op, a, b) => {
                eval::fits(op, self.ty(a), self.as_constant(a)?, self.as_constant(b)?)
                    .then_some(1)?
            }
            Op::Query(..) | Op::Argument(_) | Op::Len(_) | Op::AddressOf(_) | Op::Checking => {
                return None;
            }
        };
        Some(self.constant(ty, bits))
    }
}
