//! Does in 32 bits what the host shows to fit them.
//!
//! The low half of a sum or a product needs only its operands' low halves. So each such value gets a
//! twin for free, and only what reads all of a value's bits asks anything of the host.

use kernel_ir::{
    Address, Base, BinaryOp, Builder, CastOp, Def, IdMap, Inst, Label, Op, Root, Type, UnaryOp,
    Value,
};

use super::ranges::{Ranges, saturating_add};
use crate::passes::rewrite::Renaming;

const NATURAL: [i64; 2] = [0, i32::MAX as i64];
const SIGNED: [i64; 2] = [i32::MIN as i64, i32::MAX as i64];

#[derive(Default)]
pub(super) struct Narrowed {
    /// The low half of each `I64` operation so far.
    lows: IdMap<Value, Value>,
    /// What takes the place of each narrowed value. The walk goes on with the old ones, whose ranges it knows.
    pub replaced: Renaming,
    /// The positions of each loop's narrowed parameters.
    params: IdMap<Label, Vec<usize>>,
    pub divisions: usize,
}

impl Narrowed {
    fn low(&self, b: &mut Builder, value: Value) -> Value {
        self.lows.get(value).copied().unwrap_or_else(|| b.resize(value, Type::I32, false))
    }

    /// Follows a value's `Let` with its twin, or with what replaces it.
    pub fn operation(&mut self, b: &mut Builder, ranges: &mut Ranges, value: Value) {
        use BinaryOp::*;
        let (Def::Op(op), ty) = (b.function.def(value), b.function.ty(value)) else { return };
        let f = &*b.function;
        let mut fit = |values: &[Value], within| {
            let all = Vec::from_iter(values.iter().map(|&value| ranges.of(f, value)));
            let fits = all.iter().all(|range| range.is_modest());
            all.into_iter().filter(|_| fits).for_each(|range| ranges.require_within(range, within));
            fits
        };
        let is_short = |count| f.as_constant(count).is_some_and(|count| count < 32);
        let is_wide = |value| f.ty(value) == Type::I64;
        if let Some((x, step)) = saturating_add(f, op).filter(|_| ty.bits() >= 32)
            && fit(&[x, step], NATURAL)
        {
            self.replaced.set(value, self.replaced.get(step));
            let low = self.low(b, step);
            self.lows.insert(value, low);
            return;
        }
        // Extending the sign keeps both orders.
        let extension = match op {
            Op::Compare(_, x, y) if is_wide(x) && fit(&[x, y], SIGNED) => None,
            Op::Cast(CastOp::UToFloat, x) if is_wide(x) && fit(&[x], NATURAL) => {
                // As a signed number it is known to be at most 2^31.
                let low = self.low(b, x);
                return self.replaced.set(value, b.cast(CastOp::SToFloat, low, ty));
            }
            Op::Cast(CastOp::SToFloat, x) if is_wide(x) && fit(&[x], SIGNED) => None,
            Op::Cast(CastOp::Truncate, x) if is_wide(x) => {
                let low = self.low(b, x);
                return self.replaced.set(value, b.resize(low, ty, false));
            }
            _ if ty != Type::I64 => return,
            Op::Binary(UDiv | URem | SDiv | SRem, x, y) if fit(&[x, y], NATURAL) => {
                self.divisions += 1;
                Some(CastOp::ZeroExtend)
            }
            Op::Cast(CastOp::FloatToU | CastOp::FloatToS, _) if fit(&[value], NATURAL) => {
                Some(CastOp::ZeroExtend)
            }
            Op::Binary(UShr | SShr, x, y) if is_short(y) && fit(&[x], NATURAL) => {
                Some(CastOp::ZeroExtend)
            }
            Op::Binary(UMin | UMax | SMin | SMax, x, y) if fit(&[x, y], SIGNED) => {
                Some(CastOp::SignExtend)
            }
            Op::Binary(Add | Sub | Mul | And | Or | Xor, ..)
            | Op::Unary(UnaryOp::Neg | UnaryOp::Not, _)
            | Op::Select(..) => return self.add_twin(b, value, op),
            Op::Binary(Shl, _, count) if is_short(count) => return self.add_twin(b, value, op),
            _ => return,
        };
        let low = self.on_lows(b, if extension.is_some() { Type::I32 } else { ty }, op);
        extension.inspect(|_| _ = self.lows.insert(value, low));
        self.replaced.set(value, extension.map_or(low, |cast| b.cast(cast, low, Type::I64)));
    }

    fn add_twin(&mut self, b: &mut Builder, value: Value, op: Op) {
        let low = self.on_lows(b, Type::I32, op);
        self.lows.insert(value, low);
    }

    fn on_lows(&self, b: &mut Builder, ty: Type, mut op: Op) -> Value {
        op.operands_mut(|operand| {
            if b.function.ty(*operand) == Type::I64 {
                *operand = self.low(b, *operand);
            }
        });
        b.op(ty, op)
    }

    pub fn address(&self, b: &mut Builder, ranges: &mut Ranges, at: &mut Address) {
        if let (Base::Root(Root::Buffer(_) | Root::Shared(_) | Root::Slot(_)), Some(index)) =
            (at.base, at.index)
            && b.function.ty(index) == Type::I64
            && let range = ranges.of(b.function, index)
            && range.is_known()
        {
            ranges.require_within(range, SIGNED);
            let low = self.low(b, index);
            at.index = Some(b.cast(CastOp::SignExtend, low, Type::I64));
        }
    }

    /// Narrows a loop's counters. Gives what its body must start with.
    pub fn params(
        &mut self,
        b: &mut Builder,
        ranges: &mut Ranges,
        label: Label,
        params: &mut [Value],
        init: &mut [Value],
    ) -> Vec<Inst> {
        let (mut positions, mut widened) = (Vec::new(), Vec::new());
        for (at, (param, first)) in params.iter_mut().zip(init).enumerate() {
            let range = ranges.of(b.function, *param);
            if b.function.ty(*param) == Type::I64 && range.is_modest() {
                ranges.require_within(range, SIGNED);
                let low = b.function.bound(Type::I32);
                let wide = b.function.computed(Type::I64, Op::Cast(CastOp::SignExtend, low));
                self.lows.insert(*param, low);
                self.replaced.set(*param, wide);
                (*param, *first) = (low, self.low(b, *first));
                positions.push(at);
                widened.push(Inst::Let(wide));
            }
        }
        self.params.insert(label, positions);
        widened
    }

    pub fn next_iteration(&self, b: &mut Builder, label: Label, values: &mut [Value]) {
        self.params[label].iter().for_each(|&at| values[at] = self.low(b, values[at]));
    }
}
