//! Moves checks from the threads to the host.
//!
//! An index that follows from the grid, the arguments and loops' counters has a [range](ranges) that the
//! host can find before a launch. Its check becomes an obligation of a [`Proof`], and leaves the code.
//! The same ranges show which `usize`s fit 32 bits, so that arithmetic is done in those.

mod counters;
mod floats;
mod limits;
mod narrow;
mod ranges;

use kernel_ir::{
    Arena, Axis, BinaryOp, Builder, CompareOp, Exit, Function, IdMap, Inst, Label, Module,
    Obligation, Proof, Region, Term, TermId, Type, Value, abi,
};

use self::limits::Limit;
use self::narrow::Narrowed;
use self::ranges::{Range, Ranges, order_of};
use super::conditions::Atom;
use super::{hoist, specialize};
use crate::passes::Optimizer;
use crate::passes::queries::{any_exit, assertion, breaks_to};

/// A thread's code, as it may be in a launch for which a proof holds.
#[derive(Clone)]
pub(super) struct Proven {
    pub code: Function,
    /// The same without the guards of its [limits], for threads that are known to be within those.
    pub interior: Function,
    limits: Vec<Limit>,
    /// The values that the limits name.
    source: Function,
    /// Whether an index has a range that only loaded data decides.
    pub has_open_index: bool,
    pub checks_removed: usize,
    pub divisions_narrowed: usize,
    terms: Arena<TermId, (Type, Term)>,
    obligations: Vec<Obligation>,
    /// The threads on each axis that are within the limits.
    extents: [TermId; 3],
}

impl Proven {
    pub fn of(module: &Module) -> Proven {
        let mut code = module.entry.clone();
        Optimizer::new(module, &mut code).simplify();
        hoist::run(&mut code, hoist::Reach::Body);
        let body = std::mem::take(&mut code.body);
        let mut prover = Prover {
            ranges: Ranges::new(module),
            narrowed: Narrowed::default(),
            results: IdMap::default(),
            limits: Vec::new(),
            limit_guards: Vec::new(),
            is_at_start: module.group.is_none(),
            has_open_index: false,
            checks_removed: 0,
        };
        let mut body = Builder::new(&mut code).region(|b| prover.region(b, body));
        let Prover {
            mut ranges,
            narrowed,
            limits,
            limit_guards,
            has_open_index,
            checks_removed,
            ..
        } = prover;
        let source = code.clone();
        narrowed.replaced.apply(&mut code, &mut body);
        code.body = body;
        let mut interior = code.clone();
        interior
            .body
            .insts
            .retain(|inst| inst.label().is_none_or(|label| !limit_guards.contains(&label)));
        Optimizer::new(module, &mut code).simplify();
        match limits.is_empty() {
            true => interior = code.clone(),
            false => Optimizer::new(module, &mut interior).simplify(),
        }
        let extents = Axis::ALL.map(|axis| {
            let mut ends = [ranges.constant(Type::I64, 0), ranges.grid_size(axis)];
            for limit in limits.iter().filter(|limit| limit.axis == axis) {
                let (end, op) =
                    if limit.is_end { (1, BinaryOp::SMin) } else { (0, BinaryOp::SMax) };
                ends[end] = ranges.binary(op, ends[end], limit.range);
            }
            ranges.binary(BinaryOp::Sub, ends[1], ends[0]).term
        });
        let (divisions_narrowed, Ranges { terms, obligations, .. }) = (narrowed.divisions, ranges);
        Proven {
            code,
            interior,
            limits,
            source,
            has_open_index,
            checks_removed,
            divisions_narrowed,
            terms,
            obligations,
            extents,
        }
    }

    /// The same with the [specialized](specialize) arguments of a module, for launches in which those are small.
    pub fn specialized(&self, module: &Module) -> Proven {
        let mut this = self.clone();
        let functions = [&mut this.code, &mut this.interior, &mut this.source];
        let mut reads = functions.map(|f| specialize::narrow(module, f)).concat();
        reads.sort_unstable();
        reads.dedup();
        for (ty, offset) in reads {
            let [value, least, most] = [
                Term::Argument(offset),
                Term::Const(0),
                Term::Const(abi::SPECIALIZED_LIMIT.into()),
            ]
            .map(|term| this.terms.push((ty, term)));
            this.obligations
                .extend([Obligation::AtMost(least, value), Obligation::AtMost(value, most)]);
        }
        this
    }

    /// Computes the first position within the limits and the first past them, as `I32`s.
    pub fn bounds(&self, b: &mut Builder, axis: Axis, grid_size: Value) -> [Value; 2] {
        let mut ends = [b.constant(Type::I32, 0), b.resize(grid_size, Type::I32, false)];
        for limit in self.limits.iter().filter(|limit| limit.axis == axis) {
            let (end, op) = if limit.is_end { (1, BinaryOp::UMin) } else { (0, BinaryOp::UMax) };
            let position = limit.value(b, &self.source);
            ends[end] = b.binary(op, ends[end], position);
        }
        ends
    }

    pub fn proof(&self) -> Proof {
        Proof::new(&self.terms, &self.obligations, &[])
    }

    /// A proof for a variant that needs a `tile` of threads within the limits, and is worth running from
    /// `extents` and a number of `threads` on.
    pub fn proof_for(&self, tile: [u32; 3], extents: [u32; 3], threads: u32) -> Proof {
        let mut terms = self.terms.clone();
        let mut term = |term| terms.push((Type::I64, term));
        let [x, y, z] = self.extents;
        let area = term(Term::Binary(BinaryOp::Mul, x, y));
        let volume = term(Term::Binary(BinaryOp::Mul, area, z));
        let mut at_least =
            |(least, has): (u32, TermId)| Obligation::AtMost(term(Term::Const(least.into())), has);
        let mut needs = self.obligations.clone();
        needs.extend(tile.into_iter().zip(self.extents).filter(|it| it.0 > 0).map(&mut at_least));
        // Where no thread is within the limits, the other obligations say nothing.
        needs.extend((tile != [0; 3]).then_some(Obligation::Inhabited(volume)));
        let wishes = extents.into_iter().zip(self.extents).chain([(threads, volume)]);
        let wishes = Vec::from_iter(wishes.filter(|it| it.0 > 1).map(at_least));
        Proof::new(&terms, &needs, &wishes)
    }
}

struct Prover<'m> {
    ranges: Ranges<'m>,
    narrowed: Narrowed,
    /// For each open `If` and `Block`, the ranges of what it has been given so far.
    results: IdMap<Label, Vec<Range>>,
    limits: Vec<Limit>,
    limit_guards: Vec<Label>,
    /// Whether the thread has only computed values so far.
    is_at_start: bool,
    has_open_index: bool,
    checks_removed: usize,
}

impl Prover<'_> {
    /// Appends a region's code. What it assumes stays in force.
    fn region(&mut self, b: &mut Builder, Region { insts, mut exit }: Region) -> Exit {
        insts.into_iter().for_each(|inst| self.inst(b, inst));
        match &mut exit {
            Exit::Break(label, values) if let Some(earlier) = self.results.remove(*label) => {
                let given = values.iter().enumerate().map(|(at, &value)| {
                    let range = self.ranges.of(b.function, value);
                    let range = self.ranges.here(range);
                    earlier.get(at).map_or(range, |&earlier| self.ranges.hull(earlier, range))
                });
                let given = given.collect();
                self.results.insert(*label, given);
            }
            Exit::Continue(label, values) => self.narrowed.next_iteration(b, *label, values),
            _ => {}
        }
        exit
    }

    fn nested(&mut self, b: &mut Builder, region: &mut Region, given: Option<(Value, bool)>) {
        let mark = self.ranges.mark();
        given.inspect(|&(condition, truth)| self.ranges.assume(b.function, condition, truth));
        *region = b.region(|b| self.region(b, std::mem::take(region)));
        self.ranges.roll_back(mark);
    }

    fn inst(&mut self, b: &mut Builder, mut inst: Inst) {
        if let Inst::Let(value) = inst {
            b.insts.push(inst);
            return self.narrowed.operation(b, &mut self.ranges, value);
        }
        let asserted = assertion(&inst);
        if asserted.is_some_and(|(condition, truth)| self.prove(b.function, condition, truth)) {
            self.checks_removed += 1;
            return;
        }
        if self.is_at_start
            && let Some(limits) = limits::of_guard(b.function, &mut self.ranges, &inst)
        {
            self.limits.extend(limits);
            self.limit_guards.extend(inst.label());
        } else {
            self.is_at_start = false;
        }
        match &mut inst {
            Inst::Load { from: at, .. } | Inst::Store { to: at, .. } | Inst::Atomic { at, .. } => {
                self.has_open_index |=
                    at.index.is_some_and(|it| !self.ranges.of(b.function, it).is_known());
                self.narrowed.address(b, &mut self.ranges, at)
            }
            Inst::Block { label, body, .. } => {
                self.results.insert(*label, Vec::new());
                self.nested(b, body, None);
            }
            Inst::If { label, condition, then, otherwise, .. } => {
                self.results.insert(*label, Vec::new());
                self.nested(b, then, Some((*condition, true)));
                self.nested(b, otherwise, Some((*condition, false)));
                let goes_on =
                    [then, otherwise].map(|arm| any_exit(arm, &mut |it| breaks_to(it, *label)));
                // What a check of loaded data shows would seldom suffice for another slice.
                if goes_on[0] != goes_on[1] && asserted.is_none() {
                    self.ranges.assume(b.function, *condition, goes_on[0]);
                }
            }
            Inst::Loop { .. } => {
                counters::make_exclusive(b, &mut self.ranges, &mut inst);
                counters::bound(b.function, &mut self.ranges, &inst);
                let Inst::Loop { label, params, init, body, .. } = &mut inst else {
                    unreachable!()
                };
                let widened = self.narrowed.params(b, &mut self.ranges, *label, params, init);
                self.nested(b, body, None);
                body.insts.splice(..0, widened);
            }
            _ => {}
        }
        if let Some(ranges) = inst.label().and_then(|label| self.results.remove(label)) {
            inst.results()
                .iter()
                .zip(ranges)
                .for_each(|(&it, range)| _ = self.ranges.bound.insert(it, range));
            self.ranges.forget();
        }
        b.insts.push(inst);
    }

    /// Has the host show that a condition has this truth, if it is likely to succeed.
    fn prove(&mut self, f: &Function, condition: Value, truth: bool) -> bool {
        let (before, mut is_provable) = (self.ranges.obligations.len(), true);
        Atom::split(f, condition, truth, &mut |atom| {
            is_provable = is_provable && self.prove_part(f, atom).is_some();
        });
        if !is_provable {
            self.ranges.obligations.truncate(before);
        }
        is_provable
    }

    fn prove_part(&mut self, f: &Function, atom: Atom) -> Option<()> {
        let ranges = &mut self.ranges;
        let (op, a, b) = atom.comparison(f)?;
        let (ty, mut of_a, mut of_b) = (f.ty(a), ranges.of(f, a), ranges.of(f, b));
        (of_a.is_known() && of_b.is_known()).then_some(())?;
        let (order, naturals) = (order_of(op), [0, (ty.mask() >> 1) as i64]);
        match op {
            CompareOp::Eq if of_a.is_uniform() && of_b.is_uniform() => {
                ranges.require(Obligation::AtMost, of_a, of_b);
                ranges.require(Obligation::AtMost, of_b, of_a);
            }
            CompareOp::Ne if !of_a.shares_variable(of_b) => {
                ranges.require(Obligation::Apart, of_a, of_b)
            }
            CompareOp::Eq | CompareOp::Ne => return None,
            // As a signed number it is negative, and so the obligation would fail.
            _ if !order.is_signed
                && [a, b].iter().any(|&it| f.as_constant(it) > Some(ty.mask() >> 1)) =>
            {
                return None;
            }
            _ => {
                if !order.is_signed {
                    ranges.require_within(of_a, naturals);
                }
                if of_a.shares_variable(of_b) {
                    // The difference of two naturals does not wrap.
                    ranges.require_within(of_a, naturals);
                    ranges.require_within(of_b, naturals);
                    (of_a, of_b) = (ranges.constant(ty, 0), ranges.of_difference(f, b, a));
                    of_b.is_known().then_some(())?;
                }
                let obligation =
                    if order.is_strict { Obligation::Less } else { Obligation::AtMost };
                ranges.require(obligation, of_a, of_b);
            }
        }
        Some(())
    }
}
