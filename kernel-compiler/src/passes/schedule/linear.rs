//! Finds the values that follow from a thread's position and the arguments alone, and how each
//! changes from one thread to the next along x. These are *early*: they can be computed before
//! the thread has done anything.

use kernel_ir::{BinaryOp, CastOp, Def, Function, IdMap, Inst, Op, Type, Value};

use super::position::Place;

/// Keeps a step's multiples over all lanes far from wrapping in 32 bits more than once.
const MAX_STEP: i64 = 1 << 16;
/// Keeps a bias's multiples within an address's offset.
const MAX_BIAS: i64 = 1 << 20;

/// How an early value depends on x.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// It grows by `step` for each thread, wrapping. With a step of 0 it is *uniform*. `bias` is
    /// the constant among its terms, from which its alignment is guessed.
    Linear {
        step: i64,
        bias: i64,
    },
    Irregular,
}

const UNIFORM: Shape = Shape::Linear { step: 0, bias: 0 };

/// A linear value that must not wrap between a hardware thread's first lane and its last.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct NoWrap {
    pub value: Value,
    pub signed: bool,
}

/// The shapes of the early values in a function.
pub(super) struct Shapes {
    shapes: IdMap<Value, Shape>,
    /// What makes the extensions of linear values linear too.
    pub assumptions: Vec<NoWrap>,
}

impl Shapes {
    pub fn new(f: &Function, place: &Place) -> Self {
        let mut this = Shapes { shapes: IdMap::default(), assumptions: Vec::new() };
        for value in place.position.into_iter().chain(place.grid_size) {
            this.shapes.insert(value, UNIFORM);
        }
        this.shapes.insert(place.position[0], Shape::Linear { step: 1, bias: 0 });
        f.body.walk(&mut |inst| {
            if let Inst::Let(value) = *inst
                && let Def::Op(op) = f.def(value)
                && let Some(shape) = this.of_op(f, f.ty(value), op)
            {
                this.shapes.insert(value, shape);
            }
        });
        this
    }

    /// A value's shape, if it is early.
    pub fn get(&self, f: &Function, value: Value) -> Option<Shape> {
        match f.as_constant(value) {
            Some(bits) => Some(bounded(0, f.ty(value).signed(bits))),
            None => self.shapes.get(value).copied(),
        }
    }

    /// A value's step, if it is linear.
    pub fn step(&self, f: &Function, value: Value) -> Option<i64> {
        match self.get(f, value)? {
            Shape::Linear { step, .. } => Some(step),
            Shape::Irregular => None,
        }
    }

    fn of_op(&mut self, f: &Function, ty: Type, op: Op) -> Option<Shape> {
        let (mut early, mut uniform) = (true, true);
        op.operands(|operand| {
            early &= self.get(f, operand).is_some();
            uniform &= self.step(f, operand) == Some(0);
        });
        let otherwise = if uniform { UNIFORM } else { Shape::Irregular };
        early.then(|| self.linear(f, ty, op).unwrap_or(otherwise))
    }

    fn linear(&mut self, f: &Function, ty: Type, op: Op) -> Option<Shape> {
        let parts = |value| match self.get(f, value)? {
            Shape::Linear { step, bias } if matches!(ty, Type::I32 | Type::I64) => {
                Some((step, bias))
            }
            _ => None,
        };
        let (step, bias) = match op {
            Op::Binary(op, a, b) => {
                let (a, constant, b) = (parts(a)?, f.as_constant(b), parts(b)?);
                let times =
                    |factor: i64| Some((a.0.checked_mul(factor)?, a.1.checked_mul(factor)?));
                match (op, constant) {
                    (BinaryOp::Add, _) => (a.0 + b.0, a.1 + b.1),
                    (BinaryOp::Sub, _) => (a.0 - b.0, a.1 - b.1),
                    (BinaryOp::Mul, Some(bits)) => times(ty.signed(bits))?,
                    (BinaryOp::Shl, Some(count @ ..16)) => times(1 << count)?,
                    _ => return None,
                }
            }
            Op::Cast(CastOp::Truncate, a) => parts(a)?,
            Op::Cast(op @ (CastOp::ZeroExtend | CastOp::SignExtend), value) => {
                let (step, bias) = parts(value)?;
                if step != 0 {
                    self.assumptions.push(NoWrap { value, signed: op == CastOp::SignExtend });
                }
                (step, bias)
            }
            _ => return None,
        };
        Some(bounded(step, bias))
    }
}

fn bounded(step: i64, bias: i64) -> Shape {
    if !(-MAX_STEP..=MAX_STEP).contains(&step) {
        return Shape::Irregular;
    }
    Shape::Linear { step, bias: if (-MAX_BIAS..=MAX_BIAS).contains(&bias) { bias } else { 0 } }
}
