//! Arithmetic on a launch's arguments, which the host does for the threads.

use serde::{Deserialize, Serialize};

use crate::{BinaryOp, CastOp, CompareOp, Def, IdMap, Module, Op, Type, UnaryOp, Value, abi, eval};

/// One value, as pure operations on the argument block. The default gives 0.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Formula {
    /// Each after its operands, and the value last.
    steps: Vec<(Type, Step)>,
}

/// An operation on earlier steps, which it names by their positions.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Step {
    Const(u64),
    Argument(u32),
    Unary(UnaryOp, usize),
    Binary(BinaryOp, usize, usize),
    Compare(CompareOp, usize, usize),
    Cast(CastOp, usize),
    Select(usize, usize, usize),
    Fma(usize, usize, usize),
}

/// A value that a variant reads from the argument block, in the place of something that it has no use for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Precomputed {
    /// Where it stands.
    pub offset: u32,
    /// How it follows from the block as it was.
    pub formula: Formula,
}

impl Formula {
    /// That of a value in a module's entry, if it follows from constants and the arguments at offsets that pass a test.
    pub fn of(module: &Module, value: Value, may_read: impl Fn(u32) -> bool) -> Option<Formula> {
        let (mut steps, mut at) = (Vec::new(), IdMap::<Value, usize>::default());
        let mut pending = vec![value];
        while let Some(&value) = pending.last() {
            let (def, waiting) = (module.entry.def(value), pending.len());
            if let Def::Op(op) = def {
                op.operands(|operand| pending.extend(at.get(operand).is_none().then_some(operand)));
            }
            if pending.len() > waiting {
                continue;
            }
            let step = match def {
                Def::Const(bits) => Step::Const(bits),
                Def::Undef => Step::Const(0),
                Def::Op(Op::Unary(op, a)) => Step::Unary(op, at[a]),
                Def::Op(Op::Binary(op, a, b)) => Step::Binary(op, at[a], at[b]),
                Def::Op(Op::Compare(op, a, b)) => Step::Compare(op, at[a], at[b]),
                Def::Op(Op::Cast(op, a)) => Step::Cast(op, at[a]),
                Def::Op(Op::Select(condition, a, b)) => Step::Select(at[condition], at[a], at[b]),
                Def::Op(Op::Fma(a, b, c) | Op::FlushingFma(a, b, c) | Op::MulAdd(a, b, c)) => {
                    Step::Fma(at[a], at[b], at[c])
                }
                Def::Op(op) => {
                    Step::Argument(module.signature.offset_read_by(op).filter(|&it| may_read(it))?)
                }
                Def::Bound => return None,
            };
            at.insert(value, steps.len());
            steps.push((module.entry.ty(value), step));
            pending.pop();
        }
        Some(Formula { steps })
    }

    /// Its bits, given those of the argument of each type and offset.
    pub fn evaluate(&self, argument: impl Fn(Type, u32) -> u64) -> u64 {
        let mut known = Vec::with_capacity(self.steps.len());
        let type_of = |step: usize| self.steps[step].0;
        for &(ty, step) in &self.steps {
            known.push(match step {
                Step::Const(bits) => bits,
                Step::Argument(offset) if ty == Type::Bool => (argument(ty, offset) != 0).into(),
                Step::Argument(offset) => argument(ty, offset),
                Step::Unary(op, a) => eval::unary(op, ty, known[a]),
                Step::Binary(op, a, b) => eval::binary(op, ty, known[a], known[b]),
                Step::Compare(op, a, b) => eval::compare(op, type_of(a), known[a], known[b]).into(),
                Step::Cast(op, a) => eval::cast(op, type_of(a), ty, known[a]),
                Step::Select(condition, a, b) => known[if known[condition] != 0 { a } else { b }],
                Step::Fma(a, b, c) => eval::fma(ty, known[a], known[b], known[c]),
            });
        }
        known.pop().unwrap_or(0)
    }
}

impl Precomputed {
    /// Writes it to `block`, for a launch of this size. `arguments` is the block as it was, with any header.
    pub fn write(&self, size: [u64; 3], arguments: &[u8], block: &mut [u8]) {
        let bits = self.formula.evaluate(|ty, offset| match offset {
            abi::GRID_SIZE..abi::FIRST_GROUP => {
                let at = offset - abi::GRID_SIZE;
                abi::read(&size[at as usize / 8].to_le_bytes(), at % 8, ty.size())
            }
            _ => abi::read(arguments, offset, ty.size()),
        });
        let len = self.formula.steps.last().map_or(0, |(ty, _)| ty.size()) as usize;
        block[self.offset as usize..][..len].copy_from_slice(&bits.to_le_bytes()[..len]);
    }
}
