//! Loops over a small window that an edge may cut short, as in `x.saturating_sub(1)..(x + 2).min(width)`.

use kernel_ir::{BinaryOp, Builder, CompareOp, Def, Exit, Function, Inst, Op, Region, Value};

use super::Counted;
use crate::passes::rewrite::twins;
use crate::passes::schedule::polynomial::{Polynomial, Polynomials, saturating_sub};

/// The most iterations in such a window.
const MAX_COUNT: i64 = 9;

impl Counted {
    /// The iterations in a window that is not cut. It is only a guess, since its ends might wrap.
    pub(super) fn window(&self, f: &Function) -> Option<usize> {
        let sums = &mut Polynomials::linear();
        let starts = uncut(f, sums, self.init[self.counter], [BinaryOp::UMax, BinaryOp::SMax]);
        let ends = uncut(f, sums, self.end, [BinaryOp::UMin, BinaryOp::SMin]);
        let lengths = ends.iter().flat_map(|end| starts.iter().map(|start| end.plus(start, -1)));
        let count = lengths.filter(|it| it.terms.is_empty()).map(|it| it.constant).min()?;
        (f.as_constant(self.step) == Some(1) && (2..=MAX_COUNT).contains(&count))
            .then_some(count as usize)
    }

    /// Appends up to `count` iterations of a loop that has at least one. Each has a branch of its own, which a GPU
    /// replaces by predicates, so that all their loads are in flight at once.
    pub(super) fn through_window(&self, b: &mut Builder, count: usize) -> Vec<Value> {
        let (start, mut state) = (self.init[self.counter], self.iteration(b, &self.init));
        let length = b.binary(BinaryOp::Sub, self.end, start);
        for done in 1..count as u64 {
            let (label, results) = (b.function.label(), twins(b.function, &state));
            let (so_far, mut given) = (b.constant(b.function.ty(start), done), state.clone());
            given[self.counter] = b.binary(BinaryOp::Add, start, so_far);
            let condition = b.compare(CompareOp::ULt, so_far, length);
            let then = b.region(|b| Exit::Break(label, self.iteration(b, &given)));
            let otherwise = Region::exit(Exit::Break(label, state));
            b.insts.push(Inst::If { label, results: results.clone(), condition, then, otherwise });
            state = results;
        }
        self.repeat(b, state, 1, &[])
    }
}

/// What an end of a range may be before one of these operations cuts it.
fn uncut(f: &Function, sums: &mut Polynomials, end: Value, cuts: [BinaryOp; 2]) -> Vec<Polynomial> {
    match f.def(end) {
        Def::Op(Op::Binary(op, a, b)) if cuts.contains(&op) => {
            [a, b].map(|it| Polynomial::clone(&sums.of(f, it))).into()
        }
        Def::Op(op @ Op::Binary(_, a, _)) if let Some(b) = saturating_sub(f, op) => {
            vec![sums.difference(f, a, b)]
        }
        _ => vec![Polynomial::clone(&sums.of(f, end))],
    }
}
