//! Finds the values that follow from a thread's position and the arguments alone, and how each
//! changes from one thread to the next along x. These are *early*: they can be computed before
//! the thread has done anything.

use kernel_ir::{BinaryOp, CastOp, Def, Function, IdMap, Inst, Op, Type, Value};

use super::position::Place;
use crate::passes::queries::visit_all;

/// Keeps a step's multiples over all lanes far from wrapping in 32 bits more than once.
const MAX_STEP: i64 = 1 << 16;
/// Keeps a bias's multiples within an address's offset.
const MAX_BIAS: i64 = 1 << 20;
/// The least constant divisor that is taken for a row's length.
const MIN_ROW: u64 = 256;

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

/// A division whose quotient must be the same in all of a hardware thread's lanes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Division {
    pub dividend: Value,
    pub divisor: Value,
    pub signed: bool,
}

/// What makes a value linear that need not be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Assumption {
    NoWrap(NoWrap),
    SameQuotient(Division),
}

/// What an early value follows from.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    #[default]
    Arguments,
    Position,
    /// A [`Division`] or a difference of moving values, so that its shape holds only within one hardware thread.
    Division,
}

/// The shapes of the early values in a function.
pub(super) struct Shapes {
    shapes: IdMap<Value, (Shape, Origin)>,
    /// Whether to assume that a position is divided by the length of a long row.
    divides: bool,
    pub assumptions: Vec<Assumption>,
}

impl Shapes {
    pub fn new(place: &Place, divides: bool) -> Self {
        let mut shapes = IdMap::default();
        for (position, size) in place.position.into_iter().zip(place.grid_size) {
            shapes.insert(position, (UNIFORM, Origin::Position));
            shapes.insert(size, (UNIFORM, Origin::Arguments));
        }
        shapes.insert(place.position[0], (Shape::Linear { step: 1, bias: 0 }, Origin::Position));
        Shapes { shapes, divides, assumptions: Vec::new() }
    }

    /// Finds the shapes in an instruction. Only a `Let`'s own assumptions are kept, since nothing
    /// relies on the shapes inside a construct.
    pub fn note(&mut self, f: &Function, inst: &Inst) {
        let before = self.assumptions.len();
        visit_all(inst, |inst| {
            if let Inst::Let(value) = *inst
                && let Def::Op(op) = f.def(value)
                && let Some(shape) = self.of_op(f, f.ty(value), op)
            {
                // Steps that cancel do so only while none of them wraps.
                let mut moves = false;
                op.operands(|operand| moves |= self.step(f, operand) != Some(0));
                let cancels = moves && matches!(shape, Shape::Linear { step: 0, .. });
                let mut origin = if cancels || self.division(f, op).is_some() {
                    Origin::Division
                } else {
                    Origin::Arguments
                };
                op.operands(|operand| origin = origin.max(self.origin(operand)));
                self.shapes.insert(value, (shape, origin));
            }
        });
        if inst.label().is_some() {
            self.assumptions.truncate(before);
        }
    }

    /// Gives a value the shape of another, if that is early.
    pub fn liken(&mut self, f: &Function, value: Value, model: Value) -> Option<()> {
        self.shapes.insert(value, (self.get(f, model)?, self.origin(model)));
        Some(())
    }

    fn origin(&self, value: Value) -> Origin {
        self.shapes.get(value).map_or(Origin::Arguments, |known| known.1)
    }

    /// Whether an early value depends on the thread's position.
    pub fn is_positional(&self, value: Value) -> bool {
        self.origin(value) > Origin::Arguments
    }

    /// Whether a value's shape holds along a whole row.
    pub fn spans_row(&self, value: Value) -> bool {
        self.origin(value) < Origin::Division
    }

    /// The parts of a division or remainder that is taken to be linear.
    fn division(&self, f: &Function, op: Op) -> Option<Division> {
        use BinaryOp::{SDiv, SRem, UDiv, URem};
        let Op::Binary(op @ (UDiv | URem | SDiv | SRem), dividend, divisor) = op else {
            return None;
        };
        let is_long = f.as_constant(divisor).is_none_or(|bits| bits >= MIN_ROW);
        (self.divides && is_long && self.step(f, dividend)? > 0 && self.step(f, divisor)? == 0)
            .then_some(Division { dividend, divisor, signed: matches!(op, SDiv | SRem) })
    }

    /// A value's shape, if it is early.
    pub fn get(&self, f: &Function, value: Value) -> Option<Shape> {
        match f.as_constant(value) {
            Some(bits) => Some(bounded(0, f.ty(value).signed(bits))),
            None => self.shapes.get(value).map(|known| known.0),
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
            Op::Binary(kind, ..) if let Some(division) = self.division(f, op) => {
                let (step, _) = parts(division.dividend)?;
                let (value, signed) = (division.dividend, division.signed);
                self.assumptions.push(Assumption::NoWrap(NoWrap { value, signed }));
                self.assumptions.push(Assumption::SameQuotient(division));
                (if matches!(kind, BinaryOp::URem | BinaryOp::SRem) { step } else { 0 }, 0)
            }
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
                    let signed = op == CastOp::SignExtend;
                    self.assumptions.push(Assumption::NoWrap(NoWrap { value, signed }));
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
