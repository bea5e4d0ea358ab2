//! Writes the loops that run ahead of the original one.

use kernel_ir::{
    Axis, BinaryOp, Builder, CompareOp, Def, Exit, Function, Inst, Label, Op, Query, Region, Type,
    UnaryOp, Value,
};

use super::evolution::{Count, Evolution, Variance};
use super::iterations::{Iterations, Order};
use crate::passes::queries::{accessed_type, buffer_address};
use crate::passes::rewrite::{Renaming, require, twins};
use crate::passes::schedule::plan::VECTOR_SIZE;

/// The longer steps that a short loop takes first if it gathers by the elements of its row. `ptxas`
/// does not unroll a loop that can hand over, and a cache line may be gone before the next step.
const GATHER_FACTORS: [u32; 2] = [16, 8];
/// The most instructions in such a loop.
const MAX_GATHER_SIZE: usize = 16;

/// An affine value of the original loop.
pub(super) struct Line {
    pub value: Value,
    /// What it is in the first iteration that has not been run.
    pub first: Value,
    pub stride: Value,
}

impl Line {
    /// Its value after `done` more iterations.
    pub fn after(&self, b: &mut Builder, done: Value) -> Value {
        let done = b.resize(done, b.function.ty(self.first), false);
        let distance = b.binary(BinaryOp::Mul, done, self.stride);
        b.binary(BinaryOp::Add, self.first, distance)
    }
}

/// The state of a loop between two of its iterations.
pub(super) struct Fast<'a> {
    /// The loop's body, less the tests that are sure to hold.
    pub lean: &'a Region,
    pub counters: Vec<Line>,
    /// The low halves of steady indices into buffers.
    pub indices: Vec<Line>,
    /// The parameters that are not counters.
    pub carried: Vec<Value>,
    /// What the body gives those for the next iteration.
    pub next: Vec<Value>,
    /// What they are now.
    pub current: Vec<Value>,
}

impl Fast<'_> {
    /// Finds the lines, and counts the iterations that `evolution` allows.
    pub fn prepare(&mut self, b: &mut Builder, evolution: &mut Evolution) -> Count {
        for inst in &self.lean.insts {
            if let Some(index) = buffer_address(inst).and_then(|at| at.index)
                && b.function.ty(index) == Type::I64
                && evolution.variance(b.function, index) == Variance::Affine
                && !self.indices.iter().any(|line| line.value == index)
            {
                evolution.require_fit(b.function, index);
                let [first, stride] = [evolution.first(b, index), evolution.stride(b, index)]
                    .map(|wide| b.resize(wide, Type::I32, false));
                self.indices.push(Line { value: index, first, stride });
            }
        }
        for value in Vec::from_iter(evolution.counters.iter().map(|counter| counter.param)) {
            let (first, stride) = (evolution.first(b, value), evolution.stride(b, value));
            self.counters.push(Line { value, first, stride });
        }
        evolution.count(b)
    }

    /// Appends as many whole steps of `factor` iterations as the count allows.
    pub fn run(&mut self, b: &mut Builder, order: &Order, factor: u32, mut count: Count) {
        if let Some((lead, period)) = self.lead(b.function, factor) {
            let behind = b.unary(UnaryOp::Neg, self.indices[lead].first);
            let to_boundary = b.binary_with(BinaryOp::And, behind, period - 1);
            let iterations = b.binary(BinaryOp::UMin, to_boundary, count.iterations);
            let done = self.steps(b, order, 1, Count { iterations, ..count });
            count = self.align(b, (lead, period), count, [done, to_boundary]);
            count.iterations = self.whole_steps(b, order, self.long_factors(order), count);
        }
        self.whole_steps(b, order, &[factor], count);
    }

    /// The steps that it takes along an aligned row before its usual ones.
    pub fn long_factors(&self, order: &Order) -> &'static [u32] {
        let is_short = order.hands_over && self.lean.insts.len() <= MAX_GATHER_SIZE;
        if is_short { &GATHER_FACTORS } else { &[] }
    }

    /// Appends a loop for each factor. Gives the iterations that they leave.
    pub fn whole_steps(
        &mut self,
        b: &mut Builder,
        order: &Order,
        factors: &[u32],
        count: Count,
    ) -> Value {
        factors.iter().fold(count.iterations, |left, &factor| {
            let iterations = b.binary_with(BinaryOp::And, left, (!(factor - 1)).into());
            let done = self.steps(b, order, factor, Count { iterations, ..count });
            b.binary(BinaryOp::Sub, left, done)
        })
    }

    /// Gives what is left of a count after so many of the iterations up to a lead's boundary.
    pub fn align(
        &mut self,
        b: &mut Builder,
        (lead, period): (usize, u64),
        count: Count,
        [done, to_boundary]: [Value; 2],
    ) -> Count {
        // This changes nothing if any iteration follows, and shows that the index is aligned.
        let first = &mut self.indices[lead].first;
        *first = b.binary_with(BinaryOp::And, *first, !(period - 1));
        let is_there = b.compare(CompareOp::Eq, done, to_boundary);
        Count {
            iterations: b.binary(BinaryOp::Sub, count.iterations, done),
            holds: b.binary(BinaryOp::And, count.holds, is_there),
        }
    }

    /// The values of the original loop's parameters now.
    pub fn state(&self) -> Renaming {
        let mut state = Renaming::default();
        state.set_all(&self.carried, &self.current);
        self.counters.iter().for_each(|line| state.set(line.value, line.first));
        state
    }

    /// An index with which the thread walks through a row of its own, and the elements in a vector.
    /// It is worth taking single iterations up to a boundary, so that the others can take whole vectors.
    pub fn lead(&self, f: &Function, factor: u32) -> Option<(usize, u64)> {
        self.lean.insts.iter().find_map(|inst| {
            let at = buffer_address(inst).filter(|at| at.scale == accessed_type(f, inst).size())?;
            let lead = self.indices.iter().position(|line| Some(line.value) == at.index)?;
            let Line { first, stride, .. } = self.indices[lead];
            let period = factor.min(VECTOR_SIZE / at.scale);
            (f.as_constant(stride) == Some(1)
                && f.as_constant(first).is_none()
                && period > 1
                && !follows_thread(f, first, 8))
            .then_some((lead, period.into()))
        })
    }

    /// Appends a loop of so many iterations, `factor` at a time. Gives how many it has run.
    fn steps(&mut self, b: &mut Builder, order: &Order, factor: u32, count: Count) -> Value {
        let label = b.function.label();
        let (done, current) = self.repeat(b, label, count, factor, |b, done, given, hand_over| {
            let mut iterations = Iterations::new(self.lean, order, factor, hand_over);
            self.counters.iter().for_each(|line| iterations.count(b, line, done));
            self.indices.iter().for_each(|line| iterations.index(b, line, done));
            iterations.emit(b, [&self.carried, given, &self.next])
        });
        self.advance(b, done, current);
        done
    }

    /// Appends a loop that counts by `factor`. Its `step` is given the count so far, the carried values and
    /// the exit that hands over, and gives the next values. The result is the last count and values.
    ///
    /// Its test is at the bottom, since `ptxas` unrolls only such a loop further.
    pub fn repeat(
        &self,
        b: &mut Builder,
        label: Label,
        Count { iterations: end, holds }: Count,
        factor: u32,
        step: impl FnOnce(&mut Builder, Value, &[Value], Exit) -> Vec<Value>,
    ) -> (Value, Vec<Value>) {
        let block = b.function.label();
        let init = [vec![b.constant(Type::I32, 0)], self.current.clone()].concat();
        let [params, reached, results] = [(); 3].map(|()| twins(b.function, &init));
        let body = b.region(|b| {
            let any = b.compare(CompareOp::ULt, init[0], end);
            let any = b.binary(BinaryOp::And, any, holds);
            require(b, any, Exit::Break(block, init.clone()));
            let body = b.region(|b| {
                let carried = step(b, params[0], &params[1..], Exit::Break(label, params.clone()));
                let done = b.binary_with(BinaryOp::Add, params[0], factor.into());
                let next = [vec![done], carried].concat();
                // A constant end of one step leaves no loop.
                if b.function.as_constant(end).is_some_and(|end| end <= factor.into()) {
                    return Exit::Break(label, next);
                }
                let more = b.compare(CompareOp::ULt, done, end);
                require(b, more, Exit::Break(label, next.clone()));
                Exit::Continue(label, next)
            });
            b.insts.push(Inst::Loop { label, results: reached.clone(), params, init, body });
            Exit::Break(block, reached)
        });
        b.insts.push(Inst::Block { label: block, results: results.clone(), body });
        (results[0], results[1..].to_vec())
    }

    /// Notes that so many more iterations have run, and what they have left.
    pub fn advance(&mut self, b: &mut Builder, done: Value, current: Vec<Value>) {
        for line in self.counters.iter_mut().chain(&mut self.indices) {
            line.first = line.after(b, done);
        }
        self.current = current;
    }
}

/// Whether a value looks like one that grows by one from each thread to the next.
fn follows_thread(f: &Function, value: Value, depth: u32) -> bool {
    let (Def::Op(op), 1..) = (f.def(value), depth) else { return false };
    let mut follows = matches!(op, Op::Query(Query::GroupThread | Query::SubgroupLane, Axis::X));
    if !matches!(op, Op::Binary(BinaryOp::Mul | BinaryOp::Shl, _, by) if f.as_constant(by) != Some(1))
    {
        op.operands(|operand| follows = follows || follows_thread(f, operand, depth - 1));
    }
    follows
}
