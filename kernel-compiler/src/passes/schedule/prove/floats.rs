//! Bounds an integer that is converted from a float which was tested or clamped, as in a bilinear lookup.
//!
//! Each bound here is of a float that is not NaN. A NaN converts to zero, which every range includes.

use kernel_ir::{BinaryOp, CastOp, CompareOp, Def, Function, Op, Type, UnaryOp, Value};

/// Below two to this power, every float type has each whole number and each half.
pub(super) const EXACT_BITS: i64 = 23;
/// How many nested clamps and roundings are followed.
const MAX_DEPTH: u32 = 4;

/// Two floats, of which `less` is below `more` or perhaps equal to it, unless one is NaN.
#[derive(Clone, Copy)]
pub(super) struct FloatOrder {
    less: Value,
    more: Value,
    is_strict: bool,
}

impl FloatOrder {
    /// What it means that a condition has this truth.
    pub fn of(f: &Function, condition: Value, truth: bool) -> Option<FloatOrder> {
        let Def::Op(Op::Compare(op @ (CompareOp::FLt | CompareOp::FLe), a, b)) = f.def(condition)
        else {
            return None;
        };
        let [less, more] = if truth { [a, b] } else { [b, a] };
        Some(FloatOrder { less, more, is_strict: (op == CompareOp::FLt) == truth })
    }
}

/// The most that a conversion gives, if that is not negative: `count + offset`. It holds only where
/// the count is below 2^[`EXACT_BITS`].
pub(super) struct Ceiling {
    /// An integer, and whether it is signed.
    pub count: Option<(Value, bool)>,
    pub offset: i64,
}

/// Bounds the result of a conversion from zero to a [`Ceiling`], where the `orders` hold.
pub(super) fn ceiling(
    f: &Function,
    orders: &[FloatOrder],
    cast: CastOp,
    x: Value,
) -> Option<Ceiling> {
    let floats = Floats { f, orders };
    (cast == CastOp::FloatToU || floats.least(x, MAX_DEPTH)? >= 0.0).then_some(())?;
    floats.ceiling(x, MAX_DEPTH)
}

struct Floats<'a> {
    f: &'a Function,
    orders: &'a [FloatOrder],
}

impl Floats<'_> {
    fn constant(&self, x: Value) -> Option<f64> {
        let bits = self.f.as_constant(x)?;
        let is_single = self.f.ty(x) == Type::F32;
        Some(if is_single { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) })
            .filter(|number| number.abs() < f64::from(1 << EXACT_BITS))
    }

    /// The operand and the bound of a `min`, or of the upper half of a `clamp`.
    fn lowered(&self, x: Value) -> Option<(Value, Value)> {
        match self.f.def(x) {
            Def::Op(Op::Binary(BinaryOp::FMin, a, b)) if self.limit(a, false).is_some() => {
                Some((b, a))
            }
            Def::Op(Op::Binary(BinaryOp::FMin, a, b)) => Some((a, b)),
            Def::Op(Op::Select(condition, bound, a)) => FloatOrder::of(self.f, condition, true)
                .and_then(|it| ((it.less, it.more) == (bound, a)).then_some((a, bound))),
            _ => None,
        }
    }

    /// The operand and the constant of a `max`, or of the lower half of a `clamp`.
    fn raised(&self, x: Value) -> Option<(Value, f64)> {
        match self.f.def(x) {
            Def::Op(Op::Binary(BinaryOp::FMax, a, b)) => {
                [(a, b), (b, a)].into_iter().find_map(|(a, b)| Some((a, self.constant(b)?)))
            }
            Def::Op(Op::Select(condition, bound, a)) => {
                let order = FloatOrder::of(self.f, condition, true)?;
                ((order.less, order.more) == (a, bound)).then_some((a, self.constant(bound)?))
            }
            _ => None,
        }
    }

    fn least(&self, x: Value, depth: u32) -> Option<f64> {
        let tested = self.orders.iter().filter(|order| order.more == x);
        let own = match self.f.def(x) {
            Def::Op(Op::Unary(UnaryOp::Floor | UnaryOp::Trunc, a)) if depth > 0 => {
                self.least(a, depth - 1).map(f64::floor)
            }
            _ => self.raised(x).map(|(_, bound)| bound),
        };
        tested.filter_map(|order| self.constant(order.less)).chain(own).reduce(f64::max)
    }

    fn ceiling(&self, x: Value, depth: u32) -> Option<Ceiling> {
        // The code then counts on more than a range from zero can show.
        let starts_higher = |x| self.least(x, depth).is_some_and(|least| least >= 1.0);
        if depth == 0 || starts_higher(x) {
            return None;
        }
        let mut tested = self.orders.iter().rev().filter(|order| order.less == x);
        if let Some(ceiling) = tested.find_map(|order| self.limit(order.more, order.is_strict)) {
            return Some(ceiling);
        }
        if let Some((a, bound)) = self.lowered(x) {
            return self.limit(bound, false).filter(|_| !starts_higher(a));
        }
        match self.f.def(x) {
            Def::Op(Op::Unary(UnaryOp::Floor | UnaryOp::Trunc, a)) => self.ceiling(a, depth - 1),
            _ => self.ceiling(self.raised(x)?.0, depth - 1),
        }
    }

    /// For what is below a constant, or below a converted integer less a constant.
    fn limit(&self, bound: Value, is_strict: bool) -> Option<Ceiling> {
        let count = |x| match self.f.def(x) {
            Def::Op(Op::Cast(cast @ (CastOp::UToFloat | CastOp::SToFloat), count)) => {
                Some((count, cast == CastOp::SToFloat))
            }
            _ => None,
        };
        let (count, offset) = match self.f.def(bound) {
            Def::Const(_) => (None, self.constant(bound)?),
            Def::Op(Op::Binary(BinaryOp::FSub, a, b)) => {
                let halves = self.constant(b).filter(|&b| b >= 0.0 && (2.0 * b).fract() == 0.0)?;
                (Some(count(a)?), -halves)
            }
            _ => (Some(count(bound)?), 0.0),
        };
        let offset = if is_strict { offset.ceil() - 1.0 } else { offset.floor() };
        Some(Ceiling { count, offset: offset as i64 })
    }
}
