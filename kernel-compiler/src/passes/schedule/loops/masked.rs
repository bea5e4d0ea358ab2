//! Takes the ends of a gathering loop in whole steps, where its count is loaded, as a node's edges are.
//!
//! The threads of a subgroup then have different counts, and it waits for memory in every step that any
//! of them takes. Single iterations before and after the long steps would be most of those. So here a
//! step may reach past either end of the count, and leaves out the iterations that are not *active*.

use kernel_ir::{
    Address, Base, BinaryOp, Builder, CompareOp, Def, Exit, Function, IdMap, Inst, Module, Note,
    Op, ParamId, ParamKind, Region, Root, Type, Value,
};

use super::evolution::Count;
use super::fast::Fast;
use super::iterations::{Order, independent, pass};
use super::panics_unless;
use crate::passes::queries::accessed_type;
use crate::passes::rewrite::{Renaming, and_is, require, twins};

/// The iterations in a step. A GPU has predicate registers for no more.
pub(super) const WIDTH: u32 = 4;
/// The most instructions in an iteration.
const MAX_SIZE: usize = 32;

/// A loop's body in two parts.
pub(super) struct Masked {
    /// The checks and the loads that need nothing of earlier iterations, with their operands.
    ahead: Vec<Inst>,
    rest: Vec<Inst>,
}

/// The index by which a thread walks along its own rows. Steps start where it is aligned.
struct Lead {
    /// Its position among [`Fast::indices`].
    line: usize,
    period: u64,
    /// The loads at it that every iteration makes, active or not, by their results, and their slices.
    rows: Vec<(Value, ParamId)>,
}

/// One iteration of a step.
struct Iteration {
    names: Renaming,
    /// The `I32` count of those before it, which wraps if it comes before the first.
    number: Value,
    is_active: Value,
}

impl Masked {
    /// `carried` are the parameters that one iteration computes for the next.
    pub fn of(module: &Module, f: &Function, body: &Region, carried: &[Value]) -> Option<Masked> {
        let is_free = independent(module, f, body, carried)?;
        let (mut ahead, mut rest, mut needed) = (Vec::new(), Vec::new(), IdMap::default());
        for (inst, is_free) in body.insts.iter().zip(is_free).rev() {
            let mut need = |value: Value| _ = needed.insert(value, ());
            match inst {
                Inst::Load { from, .. } if is_free => from.index.into_iter().for_each(need),
                _ if is_free && let Some((condition, _)) = panics_unless(inst) => need(condition),
                Inst::Let(value)
                    if let (Some(()), Def::Op(op)) = (needed.get(*value), f.def(*value)) =>
                {
                    op.operands(|operand| _ = needed.insert(operand, ()))
                }
                _ => {
                    rest.push(inst.clone());
                    continue;
                }
            }
            ahead.push(inst.clone());
        }
        ahead.reverse();
        rest.reverse();
        let mut size = 0;
        body.walk(&mut |_| size += 1);
        (size <= MAX_SIZE).then_some(Masked { ahead, rest })
    }

    /// Appends the steps for a count, with whole ones between the first and the last.
    pub fn run(
        &self,
        module: &Module,
        b: &mut Builder,
        fast: &mut Fast,
        order: &Order,
        mut count: Count,
    ) {
        let lead = self.lead(module, b.function, fast);
        if let Some(lead) = &lead {
            let before =
                b.binary_with(BinaryOp::And, fast.indices[lead.line].first, lead.period - 1);
            let width = b.constant(Type::I32, WIDTH.into());
            let to_boundary = b.binary(BinaryOp::Sub, width, before);
            let iterations = b.binary(BinaryOp::UMin, count.iterations, to_boundary);
            let done = self.steps(b, fast, Some(lead), Count { iterations, ..count }, false);
            count = fast.align(b, (lead.line, lead.period), count, [done, to_boundary]);
        }
        let long = Some(fast.long_factors(order)).filter(|it| lead.is_some() && !it.is_empty());
        count.iterations = fast.whole_steps(b, order, long.unwrap_or(&[WIDTH]), count);
        self.steps(b, fast, lead.as_ref(), count, true);
    }

    /// Appends one step, or as many as the count needs. Gives the iterations that they have run.
    fn steps(
        &self,
        b: &mut Builder,
        fast: &mut Fast,
        lead: Option<&Lead>,
        Count { iterations: mut count, holds }: Count,
        repeats: bool,
    ) -> Value {
        let zero = b.constant(Type::I32, 0);
        let mut before = zero;
        if let Some(lead) = lead {
            let first = fast.indices[lead.line].first;
            if !repeats {
                before = b.binary_with(BinaryOp::And, first, lead.period - 1);
            }
            for &(_, slice) in &lead.rows {
                let room = room(b, slice, first, before);
                count = b.binary(BinaryOp::UMin, count, room);
            }
        }
        let count = b.select(holds, count, zero);

        let (block, label) = (b.function.label(), b.function.label());
        b.function.notes.insert(label, Note { is_unrolled: true, ..Note::default() });
        let init = [vec![zero], fast.current.clone()].concat();
        let [params, reached, results] = [(); 3].map(|()| twins(b.function, &init));
        let body = b.region(|b| {
            let any = b.compare(CompareOp::ULt, zero, count);
            require(b, any, Exit::Break(block, init.clone()));
            let body = b.region(|b| {
                let start = b.binary(BinaryOp::Sub, params[0], before);
                let mut step = self.iterations(b, fast, start, count);
                let hand_over = Exit::Break(label, params.clone());
                self.load(b, fast, &mut step, lead.map(|it| (it, params[0])), hand_over);
                let carried = self.finish(b, fast, step, params[1..].to_vec());
                let done = b.binary_with(BinaryOp::Add, params[0], WIDTH.into());
                let next = [vec![done], carried].concat();
                if !repeats {
                    return Exit::Break(label, next);
                }
                let more = b.compare(CompareOp::ULt, done, count);
                require(b, more, Exit::Break(label, next.clone()));
                Exit::Continue(label, next)
            });
            b.insts.push(Inst::Loop { label, results: reached.clone(), params, init, body });
            Exit::Break(block, reached)
        });
        b.insts.push(Inst::Block { label: block, results: results.clone(), body });
        let done = saturating_sub(b, results[0], before);
        let done = b.binary(BinaryOp::UMin, done, count);
        fast.advance(b, done, results[1..].to_vec());
        done
    }

    fn lead(&self, module: &Module, f: &Function, fast: &Fast) -> Option<Lead> {
        let (line, period) = fast.lead(f, WIDTH)?;
        let rows = self.ahead.iter().filter_map(|inst| {
            let Inst::Load { from, .. } = inst else { return None };
            let Base::Root(Root::Buffer(id)) = from.base else { return None };
            let (param, size) = (module.signature.param(id), accessed_type(f, inst).size());
            let is_row = from.index == Some(fast.indices[line].value)
                && (from.scale, from.offset, param.layout.size()) == (size, 0, size);
            // A table's buffers have gaps between them.
            (is_row && param.kind == ParamKind::Slice && !module.signature.is_pointee(id))
                .then_some((inst.results()[0], id))
        });
        Some(Lead { line, period, rows: rows.collect() }).filter(|it| !it.rows.is_empty())
    }

    fn iterations(
        &self,
        b: &mut Builder,
        fast: &Fast,
        start: Value,
        count: Value,
    ) -> Vec<Iteration> {
        let iteration = |later: u32| {
            let (number, mut names) =
                (b.binary_with(BinaryOp::Add, start, later.into()), Renaming::default());
            fast.counters.iter().for_each(|line| names.set(line.value, line.after(b, number)));
            Iteration { names, number, is_active: b.compare(CompareOp::ULt, number, count) }
        };
        (0..WIDTH).map(iteration).collect()
    }

    /// Appends all that runs ahead. With the lead goes the distance of this step from its first.
    fn load(
        &self,
        b: &mut Builder,
        fast: &Fast,
        step: &mut [Iteration],
        lead: Option<(&Lead, Value)>,
        hand_over: Exit,
    ) {
        // The fields of an element stay together, so that they can be loaded as one.
        let are_fields = |a: &Inst, b: &Inst| match (a, b) {
            (Inst::Load { from: a, .. }, Inst::Load { from: b, .. }) => {
                Address { offset: b.offset, ..*a } == *b && a.offset != b.offset
            }
            _ => false,
        };
        for insts in self.ahead.chunk_by(are_fields) {
            match (insts, lead) {
                ([Inst::Let(_)], _) => step.iter_mut().for_each(|it| it.copy(b, fast, &insts[0])),
                ([Inst::Load { results, from, source }], Some((lead, distance)))
                    if lead.rows.iter().any(|row| results[..] == [row.0]) =>
                {
                    let first = fast.indices[lead.line].first;
                    let aligned = b.binary_with(BinaryOp::And, first, !(lead.period - 1));
                    let index = Some(b.binary(BinaryOp::Add, aligned, distance));
                    for (later, iteration) in (0..).zip(step.iter_mut()) {
                        let from = Address { index, offset: later * from.scale, ..*from };
                        let loaded = twins(b.function, results);
                        iteration.names.set_all(results, &loaded);
                        b.insts.push(Inst::Load { results: loaded, from, source: *source });
                    }
                }
                ([Inst::Load { .. }, ..], _) => {
                    let loaded = Vec::from_iter(insts.iter().flat_map(Inst::results).copied());
                    let zeros = loaded.iter().map(|&it| b.constant(b.function.ty(it), 0));
                    let zeros = Vec::from_iter(zeros);
                    for iteration in step.iter_mut() {
                        let results = iteration.if_active(b, fast, insts, &loaded, zeros.clone());
                        iteration.names.set_all(&loaded, &results);
                    }
                }
                _ => {
                    let (condition, truth) = panics_unless(&insts[0]).expect("the rest are checks");
                    let mut all = b.constant(Type::Bool, 1);
                    for Iteration { names, is_active, .. } in step.iter() {
                        let fails = and_is(b, *is_active, names.get(condition), !truth);
                        all = and_is(b, all, fails, false);
                    }
                    require(b, all, hand_over.clone());
                    pass(b, &mut step[0].names, &insts[0]);
                }
            }
        }
    }

    /// Appends the rest of each iteration in turn, and gives the values that the last one carries on.
    fn finish(
        &self,
        b: &mut Builder,
        fast: &Fast,
        step: Vec<Iteration>,
        given: Vec<Value>,
    ) -> Vec<Value> {
        step.into_iter().fold(given, |carried, mut iteration| {
            iteration.names.set_all(&fast.carried, &carried);
            iteration.if_active(b, fast, &self.rest, &fast.next, carried)
        })
    }
}

impl Iteration {
    fn copy(&mut self, b: &mut Builder, fast: &Fast, inst: &Inst) {
        let mut copy = self.names.copy(b.function, inst);
        if let Inst::Load { from: old, .. } | Inst::Store { to: old, .. } = inst
            && let Inst::Load { from: at, .. } | Inst::Store { to: at, .. } = &mut copy
            && let Some(line) = fast.indices.iter().find(|line| Some(line.value) == old.index)
        {
            at.index = Some(line.after(b, self.number));
        }
        b.insts.push(copy);
    }

    /// Appends a branch that runs `insts` and gives `values`, or else gives the `others`.
    fn if_active(
        &mut self,
        b: &mut Builder,
        fast: &Fast,
        insts: &[Inst],
        values: &[Value],
        others: Vec<Value>,
    ) -> Vec<Value> {
        let (label, results) = (b.function.label(), twins(b.function, values));
        let then = b.region(|b| {
            insts.iter().for_each(|inst| self.copy(b, fast, inst));
            Exit::Break(label, values.iter().map(|&value| self.names.get(value)).collect())
        });
        let (condition, otherwise) = (self.is_active, Region::exit(Exit::Break(label, others)));
        b.insts.push(Inst::If { label, results: results.clone(), condition, then, otherwise });
        results
    }
}

/// The iterations from the index `first` on whose whole steps are inside a slice.
fn room(b: &mut Builder, slice: ParamId, first: Value, before: Value) -> Value {
    let len = b.op(Type::I64, Op::Len(slice));
    let (len, start) = (b.resize(len, Type::I32, false), b.binary(BinaryOp::Sub, first, before));
    let left = saturating_sub(b, len, start);
    let whole = b.binary_with(BinaryOp::And, left, (!(WIDTH - 1)).into());
    saturating_sub(b, whole, before)
}

fn saturating_sub(b: &mut Builder, from: Value, amount: Value) -> Value {
    let amount = b.binary(BinaryOp::UMin, from, amount);
    b.binary(BinaryOp::Sub, from, amount)
}
