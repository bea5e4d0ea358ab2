//! Guesses what a thread does away from the edges of its grid: which way it takes at a boundary
//! test, and that a clamped index is not clamped. The fused path holds only that code, and its guard
//! tests the guesses.

use kernel_ir::{BinaryOp, CompareOp, Def, Exit, Function, IdMap, Inst, Op, Region, Type, Value};

use super::conditions::Atom;
use super::linear::Shapes;
use super::sweep::Counter;
use crate::passes::queries::buffer_accesses;

/// A constant up to this is taken for the width of a border, and not of the grid.
const MAX_BORDER: i64 = 64;

/// What an instruction comes to if a condition has some truth.
pub(super) struct Guess {
    pub condition: Value,
    /// Whether the condition still needs its `Let`.
    pub is_new: bool,
    pub truth: bool,
    pub insts: Vec<Inst>,
    pub results: Vec<Value>,
}

pub(super) struct Interior {
    /// The values that addresses are computed from.
    indices: IdMap<Value, ()>,
    /// For what is subtracted in an index, what it is subtracted from.
    minuends: IdMap<Value, Value>,
}

impl Interior {
    pub fn new(f: &Function, body: &Region) -> Self {
        let (mut indices, mut pending) = (IdMap::default(), Vec::new());
        body.walk(&mut |inst| {
            if let Inst::Load { from: at, .. } | Inst::Store { to: at, .. } = inst {
                pending.extend(at.index);
            } else if let Some(counter) = Counter::of(f, inst) {
                pending.extend([counter.start, counter.end]);
            }
        });
        let mut minuends = IdMap::default();
        while let Some(value) = pending.pop() {
            if let (None, Def::Op(op)) = (indices.insert(value, ()), f.def(value)) {
                op.operands(|operand| pending.push(operand));
                if let Op::Binary(BinaryOp::Sub, minuend, subtrahend) = op {
                    minuends.insert(subtrahend, minuend);
                }
            }
        }
        Interior { indices, minuends }
    }

    pub fn guess(&self, f: &mut Function, shapes: &Shapes, inst: &Inst) -> Option<Guess> {
        match inst {
            Inst::Let(value) if self.indices.get(*value).is_some() => {
                choice(f, shapes, *value, self.minuends.get(*value).copied())
            }
            Inst::If { label, condition, then, otherwise, .. } => {
                let (of_then, of_otherwise) = (buffer_accesses(then), buffer_accesses(otherwise));
                let truth = of_then > of_otherwise;
                let arm = if truth { then } else { otherwise };
                let Exit::Break(target, results) = &arm.exit else { return None };
                (target == label
                    && of_then != of_otherwise
                    && is_usual(f, shapes, *condition, truth))
                .then(|| Guess {
                    condition: *condition,
                    is_new: false,
                    truth,
                    insts: arm.insts.clone(),
                    results: results.clone(),
                })
            }
            _ => None,
        }
    }
}

/// The usual operand of a minimum, a maximum or a select that changes along x. `minuend` is what it
/// is subtracted from.
fn choice(
    f: &mut Function,
    shapes: &Shapes,
    value: Value,
    minuend: Option<Value>,
) -> Option<Guess> {
    use BinaryOp::{SMax, SMin, UMax, UMin};
    let guess = |condition, is_new, truth, result| {
        Some(Guess { condition, is_new, truth, insts: Vec::new(), results: vec![result] })
    };
    match f.def(value) {
        Def::Op(Op::Binary(op @ (UMin | UMax | SMin | SMax), a, b)) => {
            let (moving, limit) = match (shapes.step(f, a)?, shapes.step(f, b)?) {
                (0, 0) => return None,
                (_, 0) => (a, b),
                (0, _) => (b, a),
                _ => return None,
            };
            let is_min = matches!(op, UMin | SMin);
            // `a - min(a, b)` is a saturating subtraction.
            let is_near = is_border(f, limit) || minuend == Some(moving);
            let (low, high) = if is_min && !is_near { (moving, limit) } else { (limit, moving) };
            let order = if matches!(op, UMin | UMax) { CompareOp::ULe } else { CompareOp::SLe };
            let condition = f.computed(Type::Bool, Op::Compare(order, low, high));
            guess(condition, true, true, if is_min { low } else { high })
        }
        Def::Op(Op::Select(condition, a, b)) if shapes.step(f, condition).is_none() => {
            let (of_a, of_b) = (shapes.step(f, a)?, shapes.step(f, b)?);
            let truth = of_a > 0;
            (truth != (of_b > 0) && is_usual(f, shapes, condition, truth)).then_some(())?;
            guess(condition, false, truth, if truth { a } else { b })
        }
        _ => None,
    }
}

fn is_border(f: &Function, value: Value) -> bool {
    f.as_constant(value).is_some_and(|bits| (0..=MAX_BORDER).contains(&f.ty(value).signed(bits)))
}

/// Whether a condition looks like a test that a position is inside some bounds.
pub(super) fn is_usual(f: &Function, shapes: &Shapes, condition: Value, truth: bool) -> bool {
    let mut is_usual = true;
    let compares = |a, b| {
        let are_linear = shapes.step(f, a).and(shapes.step(f, b)).is_some();
        are_linear && shapes.is_positional(a) != shapes.is_positional(b)
    };
    Atom::split(f, condition, truth, &mut |atom| {
        is_usual &= match atom {
            Atom::Order(_, a, b) => compares(a, b) && !is_border(f, b),
            Atom::Is(value, truth) => match (f.def(value), truth) {
                (Def::Op(Op::Compare(CompareOp::Ne, a, b)), true)
                | (Def::Op(Op::Compare(CompareOp::Eq, a, b)), false) => compares(a, b),
                _ => false,
            },
        }
    });
    is_usual
}
