//! Unrolls the innermost loops that count and cannot fault, so that many loads are in flight.
//!
//! A loop that walks along [rows] first goes to a 16-byte boundary, from which [`widen`](super::widen) can
//! take whole vectors.

mod elements;
mod rows;
mod window;

use kernel_ir::{
    BinaryOp, Builder, CompareOp, Def, Exit, Function, IdMap, Inst, Label, Module, Note, Op,
    Region, Type, UnaryOp, Value,
};

use self::elements::Due;
use self::rows::{Row, Spread};
use super::coarsen::jam::{self, Jam};
use super::conditions::Atom;
use super::hoist::defined_in;
use super::polynomial::Polynomials;
use crate::passes::queries::{Guard, any_exit, leaves, may_fault, visit_all};
use crate::passes::rewrite::{Renaming, guard, require, twins};

/// The most instructions that a loop with a constant count is written out to.
const MAX_WHOLE_SIZE: usize = 640;
/// The most iterations of such a loop.
const MAX_WHOLE_COUNT: i64 = 32;
/// The most instructions in the iterations that run at a time.
const MAX_STEP_SIZE: usize = 260;
/// The iterations that run at a time, while so many are left.
const FACTORS: [u32; 4] = [32, 16, 4, 2];
/// A greater step might wrap in one go.
const MAX_STEP: u64 = 1 << 25;

/// What else hides a thread's waits.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Company {
    /// It may be nearly alone on its multiprocessor.
    None,
    Threads,
    /// Its own.
    Lanes,
}

pub(super) fn run(module: &Module, f: &mut Function, company: Company) {
    let mut body = std::mem::take(&mut f.body);
    visit(module, f, &mut body, company);
    f.body = body;
}

/// Whether [`run`] unrolls a loop.
pub(super) fn applies(f: &Function, inst: &Inst) -> bool {
    Counted::of(f, inst).is_some_and(|counted| counted.is_innermost)
}

fn visit(module: &Module, f: &mut Function, region: &mut Region, company: Company) {
    for inst in &mut region.insts {
        let in_its_place = |inst: &Inst, counted: Label, body| Inst::Block {
            label: counted,
            results: inst.results().to_vec(),
            body,
        };
        if let Some(counted) =
            Counted::of(f, inst).filter(|it| !it.is_innermost && company != Company::Lanes)
            && let Some(jam) = Jam::of(module, f, &counted.body, &counted.params, counted.counter)
        {
            let body = Builder::new(f).region(|b| counted.jam(b, &jam));
            *inst = in_its_place(inst, counted.label, body);
        }
        inst.regions_mut(|inner| visit(module, f, inner, company));
        if let Some(counted) = Counted::of(f, inst).filter(|it| it.is_innermost) {
            let label = counted.label;
            let body = Builder::new(f).region(|b| counted.emit(module, b, company));
            *inst = in_its_place(inst, label, body);
        }
    }
}

/// A loop that runs while an `I32` is below a fixed end, and adds a fixed step to it.
struct Counted {
    label: Label,
    params: Vec<Value>,
    init: Vec<Value>,
    /// The counter's position among those.
    counter: usize,
    order: CompareOp,
    end: Value,
    step: Value,
    /// An iteration without its test. It ends in a continue.
    body: Region,
    /// What runs in its place once the count is over.
    after: Region,
    inside: IdMap<Value, ()>,
    is_innermost: bool,
}

impl Counted {
    fn of(f: &Function, inst: &Inst) -> Option<Counted> {
        let Inst::Loop { label, params, init, body, .. } = inst else { return None };
        let Exit::Continue(target, next) = &body.exit else { return None };
        let test = body.insts.iter().position(|inst| !matches!(inst, Inst::Let(_)))?;
        let Guard { condition, stays, leaving } = Guard::of(&body.insts[test])?;
        let mut atoms = Vec::new();
        Atom::split(f, condition, stays, &mut |atom| atoms.push(atom));
        let [Atom::Order(order @ (CompareOp::ULt | CompareOp::SLt), param, end)] = atoms[..] else {
            return None;
        };
        let counter = params.iter().position(|&it| it == param && f.ty(it) == Type::I32)?;
        let step = match f.def(*next.get(counter).filter(|_| target == label)?) {
            Def::Op(Op::Binary(BinaryOp::Add, a, b)) if a == param => b,
            Def::Op(Op::Binary(BinaryOp::Add, a, b)) if b == param => a,
            _ => return None,
        };
        let (inside, mut is_plain, mut is_innermost) = (defined_in(inst), true, true);
        for inst in &body.insts[test + 1..] {
            is_plain &= !leaves(inst) && !may_fault(inst);
            visit_all(inst, |it| {
                is_plain &= !matches!(it, Inst::Sync { .. } | Inst::Report(_));
                is_innermost &= !matches!(it, Inst::Loop { .. });
            });
        }
        let is_fixed = inside.get(end).is_none() && inside.get(step).is_none();
        let is_fallback = f.notes.get(*label).is_some_and(|note| note.is_fallback);
        let goes_on =
            any_exit(leaving, &mut |it| matches!(it, Exit::Continue(to, _) if to == label));
        (is_plain && is_fixed && !is_fallback && !goes_on).then(|| {
            let (mut body, head) = (body.clone(), &body.insts[..test]);
            body.insts.remove(test);
            let after =
                Region { insts: [head, &leaving.insts].concat(), exit: leaving.exit.clone() };
            let (params, init) = (params.clone(), init.clone());
            Counted {
                label: *label,
                params,
                init,
                counter,
                order,
                end,
                step,
                body,
                after,
                inside,
                is_innermost,
            }
        })
    }

    /// Appends what takes the loop's place, inside a block that has its label.
    fn emit(mut self, module: &Module, b: &mut Builder, company: Company) -> Exit {
        let any = b.compare(self.order, self.init[self.counter], self.end);
        let none = self.with(&self.init).copy_region(b.function, &self.after);
        b.insts.push(guard(b.function.label(), any, true, none));
        let (mut size, due) = (0, elements::keep(module, b, &mut self));
        self.body.walk(&mut |_| size += 1);
        let state = match self.count(b.function).filter(|&count| count * size <= MAX_WHOLE_SIZE) {
            Some(count) => (0..count).fold(self.init.clone(), |state, _| self.iteration(b, &state)),
            None if let Some(count) =
                self.window(b.function).filter(|&count| count * size <= MAX_STEP_SIZE) =>
            {
                self.through_window(b, count)
            }
            // The driver will know the count, and does best by itself.
            None if self.is_specialized(module, b.function) => {
                let (state, label) = (self.init.clone(), b.function.label());
                self.repeat_to(b, state, (label, self.end), &[], &|b, state| {
                    self.iteration(b, &state)
                })
            }
            None => self.in_steps(module, b, size, company),
        };
        for Due { param, to, source } in due {
            b.insts.push(Inst::Store { values: vec![state[param]], to, source });
        }
        self.finish(b, &state)
    }

    /// The same for an outer loop.
    fn jam(&self, b: &mut Builder, jam: &Jam) -> Exit {
        let (end, label) = (self.end_for(b, jam::FACTOR), unrolled_label(b.function));
        let several =
            |b: &mut Builder, state| jam.emit(b, &self.params, (self.counter, self.step), state);
        let state = self.repeat_to(b, self.init.clone(), (label, end), &[], &several);
        let state = self.repeat(b, state, 1, &[]);
        self.finish(b, &state)
    }

    fn finish(&self, b: &mut Builder, state: &[Value]) -> Exit {
        let mut after = self.with(state).copy_region(b.function, &self.after);
        b.insts.append(&mut after.insts);
        after.exit
    }

    /// Appends loops that take ever fewer iterations at a time, and gives the state after the last.
    fn in_steps(
        &mut self,
        module: &Module,
        b: &mut Builder,
        size: usize,
        company: Company,
    ) -> Vec<Value> {
        let (mut found, spread) = rows::find(module, b.function, self);
        let most = match (company, spread) {
            (Company::None, Spread::Far) => 32,
            (Company::Lanes, _) => 4,
            _ => 16,
        };
        let fits = |&factor: &u32| factor <= most && factor as usize * size <= MAX_STEP_SIZE;
        let widest = FACTORS.into_iter().find(fits).unwrap_or(1);
        found.retain(|&(_, period)| period <= widest);
        let (rows, mut state) = (rows::count(module, b, self, &found), self.init.clone());
        let short = widest.min(4);
        if short > 1 {
            // A loop of a few iterations passes over the other loops with one test.
            let (label, reached) = (b.function.label(), twins(b.function, &state));
            let body = b.region(|b| {
                let end = self.end_for(b, short);
                let is_long = b.compare(self.order, state[self.counter], end);
                require(b, is_long, Exit::Break(label, state.clone()));
                Exit::Break(label, self.long_steps(b, state.clone(), [widest, short], &rows))
            });
            b.insts.push(Inst::Block { label, results: reached.clone(), body });
            state = reached;
        }
        self.repeat(b, state, 1, &[])
    }

    fn long_steps(
        &self,
        b: &mut Builder,
        mut state: Vec<Value>,
        [widest, short]: [u32; 2],
        rows: &[Row],
    ) -> Vec<Value> {
        if let Some(lead) = rows.first() {
            state = self.align(b, state, *lead);
            let least = rows.iter().map(|row| row.period).fold(short, u32::max);
            state = self.repeat(b, state, widest, rows);
            if widest > least {
                state = self.repeat(b, state, least, rows);
            }
        } else if widest > short {
            state = self.repeat(b, state, widest, &[]);
        }
        // Several rows may never be aligned at one time.
        if rows.len() == 1 { state } else { self.repeat(b, state, short, &[]) }
    }

    /// Gives its position.
    fn add_param(&mut self, param: Value, first: Value, next: Value) -> usize {
        let Exit::Continue(_, values) = &mut self.body.exit else {
            unreachable!("it is a loop's body")
        };
        values.push(next);
        self.params.push(param);
        self.inside.insert(param, ());
        self.init.push(first);
        self.params.len() - 1
    }

    fn with(&self, state: &[Value]) -> Renaming {
        let mut renaming = Renaming::default();
        renaming.set_all(&self.params, state);
        renaming
    }

    /// Appends one iteration, and gives the state after it.
    fn iteration(&self, b: &mut Builder, state: &[Value]) -> Vec<Value> {
        let mut copy = self.with(state).copy_region(b.function, &self.body);
        b.insts.append(&mut copy.insts);
        let Exit::Continue(_, next) = copy.exit else { unreachable!("it is a loop's body") };
        next
    }

    /// The iterations, if there is one, where only constants decide them.
    fn count(&self, f: &Function) -> Option<usize> {
        let distance = Polynomials::linear().difference(f, self.end, self.init[self.counter]);
        let (step, length) =
            (f.as_constant(self.step)? as i64, i64::from(distance.constant as u32));
        // With whole steps the counter meets the end, and so cannot wrap past it.
        let is_whole = distance.terms.is_empty() && step > 0 && length % step == 0;
        (is_whole && length / step <= MAX_WHOLE_COUNT).then(|| (length / step) as usize)
    }

    /// Whether specialization constants decide the count.
    fn is_specialized(&self, module: &Module, f: &Function) -> bool {
        let distance = Polynomials::linear().difference(f, self.end, self.init[self.counter]);
        let mut parts = distance.terms.iter().map(|term| term.0[0]).chain([self.step]);
        !distance.terms.is_empty() && parts.all(|part| is_specialized(module, f, part, 6))
    }

    /// What the counter is below while `factor` more iterations are sure to run.
    fn end_for(&self, b: &mut Builder, factor: u32) -> Value {
        let reach = b.binary_with(BinaryOp::Mul, self.step, (factor - 1).into());
        let (is_short, most) = (
            b.compare_with(CompareOp::ULe, self.step, MAX_STEP),
            b.constant(Type::I32, u32::MAX.into()),
        );
        let reach = b.select(is_short, reach, most);
        let sign = if self.order == CompareOp::SLt { 1 << 31 } else { 0 };
        let room = b.binary_with(BinaryOp::Xor, self.end, sign);
        let reach = b.binary(BinaryOp::UMin, reach, room);
        b.binary(BinaryOp::Sub, self.end, reach)
    }

    /// Appends a loop of `factor` iterations at a time, for as many as there are. It runs only if the rows are aligned.
    fn repeat(&self, b: &mut Builder, state: Vec<Value>, factor: u32, rows: &[Row]) -> Vec<Value> {
        let end = if factor == 1 { self.end } else { self.end_for(b, factor) };
        let label = unrolled_label(b.function);
        self.repeat_to(b, state, (label, end), rows, &|b, state| {
            (0..factor).fold(state, |state, _| self.iteration(b, &state))
        })
    }

    /// Appends a loop of `step`, which runs while the counter is below `end`.
    fn repeat_to(
        &self,
        b: &mut Builder,
        state: Vec<Value>,
        (label, end): (Label, Value),
        rows: &[Row],
        step: &dyn Fn(&mut Builder, Vec<Value>) -> Vec<Value>,
    ) -> Vec<Value> {
        let block = b.function.label();
        let [params, reached, results] = [(); 3].map(|()| twins(b.function, &state));
        let body = b.region(|b| {
            let (mut runs, mut init) =
                (b.compare(self.order, state[self.counter], end), state.clone());
            for &Row { param, period } in rows {
                // Where the loop runs this changes nothing, and it shows the alignment.
                init[param] = b.binary_with(BinaryOp::And, state[param], (!(period - 1)).into());
                let excess = b.binary_with(BinaryOp::And, state[param], (period - 1).into());
                let is_aligned = b.compare_with(CompareOp::Eq, excess, 0);
                runs = b.binary(BinaryOp::And, runs, is_aligned);
            }
            require(b, runs, Exit::Break(block, state.clone()));
            let body = b.region(|b| {
                let state = step(b, params.clone());
                let more = b.compare(self.order, state[self.counter], end);
                require(b, more, Exit::Break(label, state.clone()));
                Exit::Continue(label, state)
            });
            b.insts.push(Inst::Loop { label, results: reached.clone(), params, init, body });
            Exit::Break(block, reached)
        });
        b.insts.push(Inst::Block { label: block, results: results.clone(), body });
        results
    }

    /// Appends the iterations before a row is aligned.
    fn align(&self, b: &mut Builder, state: Vec<Value>, Row { param, period }: Row) -> Vec<Value> {
        let behind = b.unary(UnaryOp::Neg, state[param]);
        let to_boundary = b.binary_with(BinaryOp::And, behind, (period - 1).into());
        let left = b.binary(BinaryOp::Sub, self.end, state[self.counter]);
        let count = b.binary(BinaryOp::UMin, to_boundary, left);
        let end = b.binary(BinaryOp::Add, state[self.counter], count);
        let label = unrolled_label(b.function);
        self.repeat_to(b, state, (label, end), &[], &|b, state| self.iteration(b, &state))
    }
}

fn unrolled_label(f: &mut Function) -> Label {
    let label = f.label();
    f.notes.insert(label, Note { is_unrolled: true, ..Note::default() });
    label
}

/// Whether a value follows from constants and specialization constants.
fn is_specialized(module: &Module, f: &Function, value: Value, depth: u32) -> bool {
    match (f.def(value), depth) {
        (Def::Const(_), _) => true,
        (Def::Op(Op::Argument(offset)), _) => module.signature.spec_word(offset).is_some(),
        (Def::Op(op @ (Op::Unary(..) | Op::Binary(..) | Op::Cast(..))), 1..) => {
            let mut all = true;
            op.operands(|operand| all = all && is_specialized(module, f, operand, depth - 1));
            all
        }
        _ => false,
    }
}
