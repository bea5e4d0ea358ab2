//! Finds the indices that grow by one in each iteration, so that several iterations can share a vector.

use kernel_ir::{
    Base, BinaryOp, Builder, CastOp, Def, Function, Inst, Module, Op, Query, Root, Type, Value,
};

use super::Counted;
use crate::passes::queries::accessed_type;
use crate::passes::schedule::addresses::low_index;
use crate::passes::schedule::plan::VECTOR_SIZE;
use crate::passes::schedule::polynomial::{Monomial, Polynomials};

/// An index that has become a parameter of its loop.
#[derive(Clone, Copy)]
pub(super) struct Row {
    /// The parameter's position.
    pub param: usize,
    /// The elements in a vector.
    pub period: u32,
}

/// How a row's start differs between a subgroup's threads, in the order of what vectors gain.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Spread {
    /// Their accesses coalesce as they are, and their alignments differ.
    Neighbouring,
    Same,
    /// Each has a row of its own.
    Far,
}

/// The rows that gain most, each as its index and its period, with how they are spread.
pub(super) fn find(
    module: &Module,
    f: &Function,
    counted: &Counted,
) -> (Vec<(Value, u32)>, Spread) {
    let counter = counted.params[counted.counter];
    let mut found: Vec<(Value, u32, Spread)> = Vec::new();
    for inst in counted.body.insts.iter().filter(|_| f.as_constant(counted.step) == Some(1)) {
        if let Inst::Load { from: at, .. } | Inst::Store { to: at, .. } = inst
            && !matches!(at.base, Base::Root(Root::Slot(_)))
            && (at.scale, at.offset) == (accessed_type(f, inst).size(), 0)
            && let Some(index) = low_index(module, f, at)
            && !found.iter().any(|row| row.0 == index)
            && let sum = Polynomials::linear().of(f, index)
            && let start = sum.terms.iter().filter(|term| term.0 != [counter])
            && sum.coefficient(&[counter]) == 1
            && start.clone().all(|term| counted.inside.get(term.0[0]).is_none())
        {
            let spreads = Vec::from_iter(start.map(|term| spread(f, term)));
            let spread = match spreads.contains(&Spread::Neighbouring) {
                true => Spread::Neighbouring,
                false => spreads.into_iter().max().unwrap_or(Spread::Same),
            };
            found.push((index, VECTOR_SIZE / at.scale, spread));
        }
    }
    let best = found.iter().map(|row| row.2).max().unwrap_or(Spread::Same).max(Spread::Same);
    (found.into_iter().filter(|row| row.2 == best).map(|row| (row.0, row.1)).collect(), best)
}

/// Has the loop count these indices by themselves.
pub(super) fn count(
    module: &Module,
    b: &mut Builder,
    counted: &mut Counted,
    rows: &[(Value, u32)],
) -> Vec<Row> {
    let counted_rows = rows.iter().map(|&(index, period)| {
        // The index's own code may need values that cancel, and that do not exist yet.
        let sum = Polynomials::linear().of(b.function, index);
        let (start, constant) =
            (counted.with(&counted.init), b.constant(Type::I32, sum.constant as u32 as u64));
        let first = sum.terms.iter().fold(constant, |first, (factors, multiple)| {
            let term = b.binary_with(BinaryOp::Mul, start.get(factors[0]), *multiple as u32 as u64);
            b.binary(BinaryOp::Add, first, term)
        });
        let (param, one) = (b.function.bound(Type::I32), b.constant(Type::I32, 1));
        let wide = b.function.computed(Type::I64, Op::Cast(CastOp::SignExtend, param));
        let next = b.function.computed(Type::I32, Op::Binary(BinaryOp::Add, param, one));
        for inst in &mut counted.body.insts {
            if let Inst::Load { from: at, .. } | Inst::Store { to: at, .. } = inst
                && !matches!(at.base, Base::Root(Root::Slot(_)))
                && low_index(module, b.function, at) == Some(index)
            {
                at.index = Some(wide);
            }
        }
        counted.body.insts.splice(..0, [Inst::Let(wide), Inst::Let(next)]);
        Row { param: counted.add_param(param, first, next), period }
    });
    counted_rows.collect()
}

fn spread(f: &Function, (factors, multiple): &Monomial) -> Spread {
    let is_scaled =
        multiple.abs() > 1 || matches!(f.def(factors[0]), Def::Op(Op::Binary(BinaryOp::Mul, ..)));
    match follows_thread(f, factors[0], 12) {
        false => Spread::Same,
        true if is_scaled => Spread::Far,
        true => Spread::Neighbouring,
    }
}

/// Whether a value may be computed from the thread's position in its group.
fn follows_thread(f: &Function, value: Value, depth: u32) -> bool {
    let (Def::Op(op), 1..) = (f.def(value), depth) else { return false };
    let mut follows = matches!(op, Op::Query(Query::GroupThread, _));
    op.operands(|operand| follows = follows || follows_thread(f, operand, depth - 1));
    follows
}
