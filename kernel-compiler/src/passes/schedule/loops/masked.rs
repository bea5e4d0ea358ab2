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
use super::iterations::{Order, note_check};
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
struct Lane {
    names: Renaming,
    /// The `I32` count of those before it, which wraps if it comes before the first.
    number: Value,
    is_active: Value,
}

impl Masked {
    /// Splits the body of a loop that [hands over](Order::hands_over), if it is short.
    pub fn of(f: &Function, body: &Region, order: &Order) -> Option<Masked> {
        let (mut ahead, mut rest, mut needed) = (Vec::new(), Vec::new(), IdMap::default());
        for (inst, &is_free) in body.insts.iter().zip(&order.ahead).rev() {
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
        let zero = b.constant(Type::I32, 0);
        if let Some(lead) = &lead {
            let (first, width) =
                (fast.indices[lead.line].first, b.constant(Type::I32, WIDTH.into()));
            let before = b.binary_with(BinaryOp::And, first, lead.period - 1);
            let to_boundary = b.binary(BinaryOp::Sub, width, before);
            let iterations = b.binary(BinaryOp::UMin, count.iterations, to_boundary);
            let done = self.steps(b, fast, Some(lead), Count { iterations, ..count }, before);
            count = fast.align(b, (lead.line, lead.period), count, [done, to_boundary]);
        }
        let long = Some(fast.long_factors(order)).filter(|it| lead.is_some() && !it.is_empty());
        count.iterations = fast.whole_steps(b, order, long.unwrap_or(&[WIDTH]), count);
        self.steps(b, fast, lead.as_ref(), count, zero);
    }

    /// Appends the steps for a count, and gives the iterations that they have run. They start so many
    /// iterations `before` its first, and unless that is the constant 0 there is just one.
    fn steps(
        &self,
        b: &mut Builder,
        fast: &mut Fast,
        lead: Option<&Lead>,
        Count { iterations: mut count, holds }: Count,
        before: Value,
    ) -> Value {
        if let Some(lead) = lead {
            for &(_, slice) in &lead.rows {
                let room = room(b, slice, fast.indices[lead.line].first, before);
                count = b.binary(BinaryOp::UMin, count, room);
            }
        }
        let zero = b.constant(Type::I32, 0);
        let count = b.select(holds, count, zero);
        let holds = b.compare(CompareOp::ULt, zero, count);
        let iterations = if before == zero { count } else { b.constant(Type::I32, 1) };
        let label = b.function.label();
        b.function.notes.insert(label, Note { is_unrolled: true, ..Note::default() });
        let step = |b: &mut Builder, distance, given: &[Value], hand_over| {
            let start = b.binary(BinaryOp::Sub, distance, before);
            let mut lanes = lanes(b, fast, start, count);
            self.load(b, fast, &mut lanes, lead.map(|it| (it, distance)), hand_over);
            self.finish(b, fast, lanes, given.to_vec())
        };
        let (reached, current) = fast.repeat(b, label, Count { iterations, holds }, WIDTH, step);
        let done = saturating_sub(b, reached, before);
        let done = b.binary(BinaryOp::UMin, done, count);
        fast.advance(b, done, current);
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

    /// Appends all that runs ahead. With the lead goes the distance of this step from its first.
    fn load(
        &self,
        b: &mut Builder,
        fast: &Fast,
        step: &mut [Lane],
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
                    for Lane { names, is_active, .. } in step.iter() {
                        let fails = and_is(b, *is_active, names.get(condition), !truth);
                        all = and_is(b, all, fails, false);
                    }
                    require(b, all, hand_over.clone());
                    note_check(b, &mut step[0].names, &insts[0]);
                }
            }
        }
    }

    /// Appends the rest of each iteration in turn, and gives the values that the last one carries on.
    fn finish(
        &self,
        b: &mut Builder,
        fast: &Fast,
        step: Vec<Lane>,
        given: Vec<Value>,
    ) -> Vec<Value> {
        step.into_iter().fold(given, |carried, mut iteration| {
            iteration.names.set_all(&fast.carried, &carried);
            iteration.if_active(b, fast, &self.rest, &fast.next, carried)
        })
    }
}

impl Lane {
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

/// The iterations of the step that begins with this number.
fn lanes(b: &mut Builder, fast: &Fast, start: Value, count: Value) -> Vec<Lane> {
    let iteration = |later: u32| {
        let (number, mut names) =
            (b.binary_with(BinaryOp::Add, start, later.into()), Renaming::default());
        fast.counters.iter().for_each(|line| names.set(line.value, line.after(b, number)));
        Lane { names, number, is_active: b.compare(CompareOp::ULt, number, count) }
    };
    (0..WIDTH).map(iteration).collect()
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
