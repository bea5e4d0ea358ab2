//! Has the host compute, once for a launch, what is dear and the same for all threads.
//!
//! Above all that is the reciprocal of a divisor, by which threads can [multiply](super::divide). Each value takes
//! the place of something in the argument block that the code does not read, such as the length of a slice whose
//! checks are gone. So the block does not grow.

use std::cmp::Reverse;

use kernel_ir::{
    BinaryOp, Builder, CastOp, Def, Formula, Function, IdMap, Inst, Module, Op, Param, Precomputed,
    Region, Signature, Type, UnaryOp, Value, abi,
};

use super::divide;
use crate::passes::dce;

/// The instructions that a value must save each thread, to be worth the host's time.
const MIN_COST: u32 = 8;
/// The most operations between a value and the arguments. A launch waits for them.
const MAX_DEPTH: u32 = 48;

/// Whether some code has work for the host.
pub(super) fn may_apply(signature: &Signature, f: &Function) -> bool {
    !Survey::of(signature, f).candidates(f).is_empty()
}

/// It must be a variant's last pass, since others take a length's place to hold a length.
pub(super) fn run(variant: &mut Module) {
    let survey = Survey::of(&variant.signature, &variant.entry);
    let (mut room, mut placed) = (survey.room(&variant.signature), Vec::new());
    // The offset of each divisor's, as an unsigned and as a signed number.
    let mut reciprocals = IdMap::<Value, [Option<u32>; 2]>::default();
    for candidate in survey.candidates(&variant.entry) {
        let (Candidate::Value(value) | Candidate::Divisor { divisor: value, .. }) = candidate;
        let Some(offset) = room.take(variant.entry.ty(value)) else { continue };
        let value = match candidate {
            Candidate::Value(value) => value,
            Candidate::Divisor { divisor, is_signed } => {
                let reciprocal =
                    divide::reciprocal(&mut Builder::new(&mut variant.entry), divisor, is_signed);
                reciprocals.entry(divisor).get_or_insert([None; 2])[usize::from(is_signed)] =
                    Some(offset);
                reciprocal
            }
        };
        let formula = Formula::of(variant, value, |_| true).expect("it is uniform");
        variant.precomputed.push(Precomputed { offset, formula });
        placed.push((value, offset));
    }
    if placed.is_empty() {
        return;
    }
    let mut f = std::mem::take(&mut variant.entry);
    for (value, offset) in placed {
        f.values[value].def = Def::Op(Op::Argument(offset));
    }
    let mut body = std::mem::take(&mut f.body);
    divide::multiply_where(&mut f, &mut body, &|b, division| {
        let offset = reciprocals.get(division.divisor)?[usize::from(division.is_signed)]?;
        let is_own = survey.uniform.get(division.result).is_none();
        is_own.then(|| b.op(b.function.ty(division.result), Op::Argument(offset)))
    });
    f.body = body;
    dce::run(variant, &mut f);
    variant.entry = f;
}

#[derive(Clone, Copy, PartialEq)]
enum Candidate {
    Value(Value),
    Divisor { divisor: Value, is_signed: bool },
}

/// What a uniform value takes.
#[derive(Clone, Copy, Default)]
struct Work {
    /// In a thread's instructions.
    cost: u32,
    depth: u32,
    /// Whether it follows from more than constants of either kind, which a driver folds.
    varies: bool,
}

#[derive(Default)]
struct Survey {
    /// The operations that the host can do.
    uniform: IdMap<Value, Work>,
    /// Those of them that others use.
    used: Vec<Value>,
    /// Divisions of other values by them.
    divisions: Vec<divide::Division>,
    /// The words of the argument block that are read.
    read: Vec<u32>,
}

impl Survey {
    fn of(signature: &Signature, f: &Function) -> Survey {
        let mut survey = Survey::default();
        survey.region(signature, f, &f.body);
        survey
    }

    fn region(&mut self, signature: &Signature, f: &Function, region: &Region) {
        for inst in &region.insts {
            match *inst {
                Inst::Let(value) if let Def::Op(op) = f.def(value) => {
                    let offset = signature.offset_read_by(op);
                    let ends = offset.map(|offset| [offset, offset + f.ty(value).size() - 1]);
                    self.read.extend(ends.into_iter().flatten().map(|byte| byte / 4));
                    let work = match offset {
                        Some(offset) if is_constant(signature, offset) => Some(Work::default()),
                        Some(offset) => is_given(signature, offset)
                            .then_some(Work { varies: true, ..Work::default() }),
                        None => self.work(f, f.ty(value), op),
                    };
                    if let Some(work) = work {
                        self.uniform.insert(value, work);
                        continue;
                    }
                    op.operands(|operand| self.note_use(f, operand));
                    let division = divide::Division::of(f, inst);
                    self.divisions
                        .extend(division.filter(|it| self.uniform.get(it.divisor).is_some()));
                }
                Inst::If { condition, .. } => self.note_use(f, condition),
                Inst::Loop { ref init, .. } => init.iter().for_each(|&it| self.note_use(f, it)),
                Inst::Block { .. } => {}
                _ => inst.clone().operands_mut(|operand| self.note_use(f, *operand)),
            }
            inst.regions(|inner| self.region(signature, f, inner));
        }
        region.exit.clone().operands_mut(|operand| self.note_use(f, *operand));
    }

    fn work(&self, f: &Function, ty: Type, op: Op) -> Option<Work> {
        let mut all = Some(Work { cost: cost(f, ty, op)?, depth: 1, varies: false });
        op.operands(|operand| {
            let of_operand = f
                .as_constant(operand)
                .map(|_| Work::default())
                .or(self.uniform.get(operand).copied());
            all = all.zip(of_operand).map(|(all, it)| Work {
                cost: all.cost.saturating_add(it.cost),
                depth: all.depth.max(it.depth + 1),
                varies: all.varies || it.varies,
            });
        });
        all.filter(|work| work.depth <= MAX_DEPTH)
    }

    fn note_use(&mut self, f: &Function, value: Value) {
        let is_dear =
            self.uniform.get(value).is_some_and(|work| work.varies && work.cost >= MIN_COST);
        if let Def::Op(op) = f.def(value)
            && is_dear
            && !self.used.contains(&value)
        {
            self.used.push(value);
            // The block holds whole words, so a narrower value is left to its threads.
            if f.ty(value).size() < 4 {
                op.operands(|operand| self.note_use(f, operand));
            }
        }
    }

    /// Best first.
    fn candidates(&self, f: &Function) -> Vec<Candidate> {
        let words = self.used.iter().filter(|&&value| f.ty(value).size() >= 4);
        let mut all =
            Vec::from_iter(words.map(|&it| (self.uniform[it].cost, Candidate::Value(it))));
        for &divide::Division { divisor, is_signed, .. } in &self.divisions {
            let (gain, candidate) =
                (division_cost(f.ty(divisor)), Candidate::Divisor { divisor, is_signed });
            match all.iter_mut().find(|it| it.1 == candidate) {
                Some((sum, _)) => *sum += gain / 4,
                None => all.push((gain, candidate)),
            }
        }
        all.sort_by_key(|&(gain, _)| Reverse(gain));
        all.into_iter().map(|(_, candidate)| candidate).collect()
    }

    fn room(&self, signature: &Signature) -> Room {
        // What is past the push constants costs a load.
        let end = if signature.block_size() > abi::PUSH_SIZE {
            abi::SPILL_ADDRESS
        } else {
            signature.block_size()
        };
        Room(
            (0..end / 4)
                .filter(|word| is_given(signature, 4 * word) && !self.read.contains(word))
                .collect(),
        )
    }
}

/// The numbers of the argument block's free words, in order.
struct Room(Vec<u32>);

impl Room {
    fn take(&mut self, ty: Type) -> Option<u32> {
        let first =
            |is_paired| self.0.iter().position(|word| self.0.contains(&(word ^ 1)) == is_paired);
        let words = match ty.size() {
            4 => first(false).or(first(true)).map(|at| at..at + 1)?,
            _ => first(true).map(|at| at..at + 2)?,
        };
        self.0.drain(words).next().map(|word| 4 * word)
    }
}

/// Whether an offset is in the grid's size, a value or a length. Those are known before a back end sees the block,
/// and no emitter reads them unasked.
fn is_given(signature: &Signature, offset: u32) -> bool {
    (abi::GRID_SIZE..abi::FIRST_GROUP).contains(&offset)
        || (signature.value_at(offset).is_some() && signature.spec_word(offset).is_none())
        || (signature.is_len(offset & !7)
            && offset < signature.passed().last().map_or(0, |it| it.offset + it.size()))
}

/// Whether an offset is in a specialization constant that a launch knows from the start.
fn is_constant(signature: &Signature, offset: u32) -> bool {
    let holds = |param: &Param| (param.offset..param.offset + param.size()).contains(&offset);
    signature.specialized.contains(&(offset & !3)) || signature.constants().any(holds)
}

fn division_cost(ty: Type) -> u32 {
    if ty.size() == 8 { 64 } else { 16 }
}

/// In a thread's instructions, or `None` unless the host is sure to give a device's bits.
fn cost(f: &Function, ty: Type, op: Op) -> Option<u32> {
    use {BinaryOp::*, UnaryOp::*};
    Some(match op {
        Op::Unary(
            ApproxRsqrt | ApproxRecip | ApproxSqrt | ApproxExp2 | ApproxLog2 | ApproxSin
            | ApproxCos,
            _,
        )
        | Op::Binary(FMin | FMax, ..) => return None,
        Op::Binary(UDiv | URem | SDiv | SRem, _, divisor) if f.as_constant(divisor).is_some() => 3,
        Op::Binary(UDiv | URem | SDiv | SRem | FDiv, ..) | Op::Unary(Sqrt, _) => division_cost(ty),
        Op::Unary(Reciprocal | OrdinarySqrt, _) => 4,
        // These go through a unit that is several times slower than the others.
        Op::Cast(CastOp::UToFloat | CastOp::SToFloat, a) if f.ty(a) == Type::I64 => 8,
        Op::Cast(CastOp::FloatToU | CastOp::FloatToS | CastOp::FloatToFloat, _) => 8,
        Op::Cast(CastOp::Truncate | CastOp::ZeroExtend | CastOp::Bitcast, _) => 0,
        Op::Unary(..)
        | Op::Binary(..)
        | Op::Compare(..)
        | Op::Cast(..)
        | Op::Select(..)
        | Op::Fma(..)
        | Op::FlushingFma(..)
        | Op::MulAdd(..) => 1,
        _ => return None,
    })
}
