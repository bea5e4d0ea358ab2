//! Evaluates operations of which only some operands are known.

use kernel_ir::{BinaryOp, Def, Function, IdMap, Op, Value, eval};

/// The bits that some values have on one path through the code.
#[derive(Default)]
pub(super) struct Partial {
    bits: IdMap<Value, u64>,
    known: Vec<Value>,
}

impl Partial {
    pub fn clear(&mut self) {
        while let Some(value) = self.known.pop() {
            self.bits.remove(value);
        }
    }

    pub fn get(&self, f: &Function, value: Value) -> Option<u64> {
        match f.def(value) {
            Def::Const(bits) => Some(bits),
            _ => self.bits.get(value).copied(),
        }
    }

    pub fn set(&mut self, value: Value, bits: Option<u64>) {
        *self.bits.entry(value) = bits;
        if bits.is_some() {
            self.known.push(value);
        }
    }

    /// Runs a `Let`.
    pub fn compute(&mut self, f: &Function, value: Value) {
        self.set(value, self.evaluate(f, value));
    }

    fn evaluate(&self, f: &Function, value: Value) -> Option<u64> {
        let (ty, Def::Op(op)) = (f.ty(value), f.def(value)) else { return None };
        let get = |value| self.get(f, value);
        Some(match op {
            Op::Unary(op, a) => eval::unary(op, ty, get(a)?),
            Op::Binary(op, a, b) => match (op, get(a), get(b)) {
                (_, Some(a), Some(b)) => eval::binary(op, ty, a, b),
                (BinaryOp::And, a, b) if a.or(b) == Some(0) => 0,
                (BinaryOp::Or, a, b) if a.or(b) == Some(ty.mask()) => ty.mask(),
                _ => return None,
            },
            Op::Compare(op, a, b) => eval::compare(op, f.ty(a), get(a)?, get(b)?).into(),
            Op::Cast(op, a) => eval::cast(op, f.ty(a), ty, get(a)?),
            Op::Select(condition, a, b) => get(if get(condition)? != 0 { a } else { b })?,
            _ => return None,
        })
    }
}
