//! Writes down how the host can find the range of each integer, over all the threads of a launch.
//!
//! Any term is sound. What else is kept here only guesses whether a range will be tight enough to
//! prove anything, since one obligation that fails costs a launch the whole variant.

use kernel_ir::{
    Arena, Axis, BinaryOp, CastOp, CompareOp, Def, Function, Id, IdMap, Module, Obligation, Op,
    Order, ParamKind, Query, Term, TermId, Type, Value,
};
use rustc_hash::FxHashMap;

use super::floats::{self, Ceiling, EXACT_BITS, FloatOrder};
use crate::passes::schedule::conditions::Atom;
use crate::passes::schedule::polynomial::{Polynomial, Polynomials, saturating_sub};
use crate::passes::schedule::small::sizes;

/// A greater constant is taken for part of a hash, and not of an index.
const MAX_FACTOR: u64 = 1 << 12;
/// The same, for a constant that is added or compared.
const MAX_TERM: u64 = 1 << 24;
/// The latest assumptions that count.
const MAX_ASSUMED: usize = 48;
/// The most nested choices whose conditions narrow their arms.
const MAX_CHOICES: u32 = 3;
/// Bounds the time spent on one kernel. Later checks stay in its code.
const MAX_WORK: u32 = 24_000;
/// How deep a value's operands are followed.
const MAX_DEPTH: u32 = 48;

/// A range, and what can be told of it before the launch.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub term: TermId,
    /// Whether its least and its greatest value follow from the launch, and not from loaded data.
    pub ends: [bool; 2],
    /// A bit for each variable with which it rises, and for each with which it falls. If one does
    /// both, the range is wider than the values.
    trends: [u64; 2],
    /// Whether it may well need more than 32 bits.
    pub is_large: bool,
}

impl Range {
    pub fn is_known(self) -> bool {
        self.ends == [true; 2] && self.trends[0] & self.trends[1] == 0
    }

    /// Whether it is known to be one number for the whole launch.
    pub fn is_uniform(self) -> bool {
        self.is_known() && self.trends == [0; 2]
    }

    /// Whether it is known, and likely to fit 32 bits.
    pub fn is_modest(self) -> bool {
        self.is_known() && !self.is_large
    }

    pub fn shares_variable(self, other: Range) -> bool {
        (self.trends[0] & other.trends[0]) | (self.trends[1] & other.trends[1]) != 0
    }

    pub fn rising_with(mut self, variable: u64) -> Range {
        self.trends[0] |= variable;
        self
    }

    /// Another range of which as much is known.
    fn as_term(self, term: TermId) -> Range {
        Range { term, ..self }
    }

    fn flipped(self) -> Range {
        let Range { ends: [lo, hi], trends: [rises, falls], .. } = self;
        Range { ends: [hi, lo], trends: [falls, rises], ..self }
    }

    /// A range that depends on both, and has the ends that both have.
    fn join(self, other: Range, term: TermId) -> Range {
        Range {
            term,
            ends: [0, 1].map(|end| self.ends[end] && other.ends[end]),
            trends: [0, 1].map(|way| self.trends[way] | other.trends[way]),
            is_large: self.is_large || other.is_large,
        }
    }
}

/// The ranges at one point of a walk through a function.
pub(super) struct Ranges<'m> {
    module: &'m Module,
    /// The offsets of the `usize` arguments. Another `u64` is likely a seed or a mask.
    sizes: Vec<u32>,
    pub terms: Arena<TermId, (Type, Term)>,
    numbered: FxHashMap<(Type, Term), TermId>,
    pub obligations: Vec<Obligation>,
    pub sums: Polynomials,
    products: Polynomials,
    /// Of loops' parameters and constructs' results.
    pub bound: IdMap<Value, Range>,
    assumed: Vec<Assumption>,
    float_orders: Vec<FloatOrder>,
    /// Whether a range has been sought for a conversion, which alone depends on those.
    has_converted: bool,
    /// What has been worked out under the present assumptions.
    current: FxHashMap<Value, Range>,
    depth: u32,
    /// The choices whose arms are being followed.
    choices: u32,
    /// The ranges that have been worked out.
    work: u32,
}

/// The range of a sum without its constant, where a condition holds.
struct Assumption {
    sum: Polynomial,
    range: Range,
    /// Empty if the launch never gets here.
    reached: Option<TermId>,
}

impl<'m> Ranges<'m> {
    pub fn new(module: &'m Module) -> Self {
        let (terms, numbered, obligations, bound, assumed, current) = Default::default();
        let (sizes, sums) = (
            [sizes(module, ParamKind::Value), sizes(module, ParamKind::Spec)].concat(),
            Polynomials::linear(),
        );
        Ranges {
            module,
            sizes,
            terms,
            numbered,
            obligations,
            sums,
            products: Polynomials::multiplied_out(),
            bound,
            assumed,
            float_orders: Vec::new(),
            has_converted: false,
            current,
            depth: 0,
            choices: 0,
            work: 0,
        }
    }

    pub fn term(&mut self, ty: Type, term: Term) -> TermId {
        *self.numbered.entry((ty, term)).or_insert_with(|| self.terms.push((ty, term)))
    }

    fn ty(&self, range: Range) -> Type {
        self.terms[range.term].0
    }

    fn uniform(&mut self, ty: Type, term: Term) -> Range {
        Range { term: self.term(ty, term), ends: [true; 2], trends: [0; 2], is_large: false }
    }

    pub fn constant(&mut self, ty: Type, number: i64) -> Range {
        let range = self.uniform(ty, Term::Const(ty.signed(number as u64 & ty.mask())));
        Range { is_large: number.unsigned_abs() > MAX_TERM, ..range }
    }

    pub fn grid_size(&mut self, axis: Axis) -> Range {
        self.uniform(Type::I64, Term::GridSize(axis))
    }

    pub fn unknown(&mut self, ty: Type) -> Range {
        Range { ends: [false; 2], is_large: true, ..self.uniform(ty, Term::Any) }
    }

    /// A variable that goes from the least of one range to the greatest of another.
    pub fn span(&mut self, from: Range, to: Range, variable: u64) -> Range {
        let term = self.term(self.ty(from), Term::Span(from.term, to.term));
        let mut range = from.join(to, term);
        range.trends[0] |= variable;
        Range { ends: [from.ends[0], to.ends[1]], ..range }
    }

    /// The same numbers as `I64`s.
    pub fn widened(&mut self, range: Range) -> Range {
        range.as_term(self.term(Type::I64, Term::Resize(range.term)))
    }

    pub fn hull(&mut self, a: Range, b: Range) -> Range {
        a.join(b, self.term(self.ty(a), Term::Hull(a.term, b.term)))
    }

    /// The same, but empty if the launch never gets here.
    pub fn here(&mut self, range: Range) -> Range {
        let Some(reached) = self.assumed.last().and_then(|it| it.reached) else { return range };
        Range { term: self.term(self.ty(range), Term::Given(range.term, reached)), ..range }
    }

    /// Has the host show something of two ranges.
    pub fn require(&mut self, obligation: fn(TermId, TermId) -> Obligation, a: Range, b: Range) {
        let obligation = obligation(self.here(a).term, b.term);
        if !self.obligations.contains(&obligation) {
            self.obligations.push(obligation);
        }
    }

    /// Has the host show that a range is between two numbers.
    pub fn require_within(&mut self, range: Range, [lo, hi]: [i64; 2]) {
        let [lo, hi] = [lo, hi].map(|end| self.constant(self.ty(range), end));
        let allowed = self.span(lo, hi, 0);
        self.require(Obligation::Within, range, allowed);
    }

    /// A point to [roll back](Self::roll_back) to.
    pub fn mark(&self) -> [usize; 2] {
        [self.assumed.len(), self.float_orders.len()]
    }

    pub fn roll_back(&mut self, [integers, floats]: [usize; 2]) {
        if self.assumed.len() > integers || self.has_converted && self.float_orders.len() > floats {
            self.forget();
        }
        self.assumed.truncate(integers);
        self.float_orders.truncate(floats);
    }

    /// For when something in `bound` has changed.
    pub fn forget(&mut self) {
        self.current.clear();
    }

    /// Narrows the ranges to the threads in which a condition has this truth.
    pub fn assume(&mut self, f: &Function, condition: Value, truth: bool) {
        Atom::split(f, condition, truth, &mut |atom| match atom {
            Atom::Order(op, a, b) => {
                let (order, of_a, of_b) = (order_of(op), self.of(f, a), self.of(f, b));
                if of_b.ends[1] {
                    let term = self.term(f.ty(a), Term::Below(of_a.term, order, of_b.term));
                    let ends = [of_a.ends[0] || !order.is_signed, true];
                    let is_large = of_a.is_large && (of_b.is_large || order.is_signed);
                    self.narrow(f, a, Range { ends, is_large, ..of_a.join(of_b, term) });
                }
                if of_a.ends[0] {
                    let term = self.term(f.ty(a), Term::Above(of_b.term, order, of_a.term));
                    // `a < n` says nothing of `n` that is worth its being taken for a variable.
                    if !of_b.is_uniform() || of_a.is_uniform() {
                        self.narrow(f, b, Range { term, ends: [true, of_b.ends[1]], ..of_b });
                    }
                }
            }
            Atom::Is(value, truth) if let Some(order) = FloatOrder::of(f, value, truth) => {
                self.float_orders.push(order);
                if self.has_converted {
                    self.forget();
                }
            }
            Atom::Is(value, truth) => {
                let Def::Op(Op::Compare(op @ (CompareOp::Eq | CompareOp::Ne), a, b)) = f.def(value)
                else {
                    return;
                };
                let term = if (op == CompareOp::Eq) == truth { Term::Meet } else { Term::Except };
                for (a, b) in [(a, b), (b, a)].into_iter().filter(|it| f.ty(it.0).is_int()) {
                    let (of_a, of_b) = (self.of(f, a), self.of(f, b));
                    if of_b.is_uniform() {
                        let term = self.term(f.ty(a), term(of_a.term, of_b.term));
                        return self.narrow(f, a, Range { term, ..of_a });
                    }
                }
            }
        });
    }

    fn narrow(&mut self, f: &Function, value: Value, range: Range) {
        let mut sum = Polynomial::clone(&self.sums.of(f, value));
        let constant = self.constant(f.ty(value), std::mem::take(&mut sum.constant));
        let reached = match range.is_uniform() {
            true => Some(self.here(range).term),
            false => self.assumed.last().and_then(|it| it.reached),
        };
        let range = self.binary(BinaryOp::Sub, range, constant);
        self.assumed.push(Assumption { sum, range, reached });
        self.forget();
    }

    /// An integer's range here.
    pub fn of(&mut self, f: &Function, value: Value) -> Range {
        if let Some(&range) = self.current.get(&value) {
            return range;
        }
        self.work += 1;
        if self.depth == MAX_DEPTH || self.work > MAX_WORK || !f.ty(value).is_int() {
            return self.unknown(f.ty(value));
        }
        self.depth += 1;
        let sum = self.sums.of(f, value);
        let mut range = match sum.is(value) {
            true => self.of_factor(f, value),
            false => self.of_sum(f, f.ty(value), &sum),
        };
        if range.ends == [true; 2] && !range.is_known() {
            // Terms may cancel, as in `(i + 1) * n - i * n`.
            let expanded = self.products.of(f, value);
            if expanded.terms.len() < sum.terms.len() {
                range = self.of_sum(f, f.ty(value), &expanded);
            }
        }
        self.depth -= 1;
        self.current.insert(value, range);
        range
    }

    /// The range of `a - b`, in which what they share cancels.
    pub fn of_difference(&mut self, f: &Function, a: Value, b: Value) -> Range {
        let [linear, expanded] =
            [&mut self.sums, &mut self.products].map(|it| it.difference(f, a, b));
        self.of_sum(
            f,
            f.ty(a),
            if expanded.terms.len() < linear.terms.len() { &expanded } else { &linear },
        )
    }

    /// Takes a part of the sum as a whole, if that is what a condition was about.
    pub fn of_sum(&mut self, f: &Function, ty: Type, sum: &Polynomial) -> Range {
        let mut assumed = self.assumed.iter().rev().take(MAX_ASSUMED);
        let part = assumed.find_map(|it| {
            let (factors, coefficient) = it.sum.terms.first()?;
            let multiple = sum.coefficient(factors).checked_div(*coefficient)?;
            let is_in = |(factors, coefficient): &(Vec<Value>, i64)| {
                coefficient.checked_mul(multiple) == Some(sum.coefficient(factors))
            };
            let is_factor = it.sum.is(factors[0]);
            (multiple != 0
                && !is_factor
                && it.sum.terms.iter().all(is_in)
                && self.terms[it.range.term].0 == ty)
                .then(|| (sum.plus(&it.sum, multiple.wrapping_neg()), it.range, multiple))
        });
        let mut by_terms = self.constant(ty, sum.constant);
        for (factors, coefficient) in &sum.terms {
            let product = factors[1..].iter().fold(self.of(f, factors[0]), |product, &factor| {
                let factor = self.of(f, factor);
                self.binary(BinaryOp::Mul, product, factor)
            });
            by_terms = self.add_multiple(by_terms, product, *coefficient);
        }
        let Some((rest, part, multiple)) = part else { return by_terms };
        let rest = self.of_sum(f, ty, &rest);
        let by_parts = self.add_multiple(rest, part, multiple);
        Range { term: self.term(ty, Term::Meet(by_parts.term, by_terms.term)), ..by_parts }
    }

    fn add_multiple(&mut self, sum: Range, mut part: Range, multiple: i64) -> Range {
        if multiple.unsigned_abs() != 1 {
            let factor = self.constant(self.ty(sum), multiple.wrapping_abs());
            let term = self.term(self.ty(sum), Term::Binary(BinaryOp::Mul, part.term, factor.term));
            let is_large = part.is_large || multiple.unsigned_abs() > MAX_FACTOR;
            part = Range { term, is_large, ..part };
        }
        self.binary(if multiple < 0 { BinaryOp::Sub } else { BinaryOp::Add }, sum, part)
    }

    fn of_factor(&mut self, f: &Function, value: Value) -> Range {
        let ty = f.ty(value);
        let defined = match f.def(value) {
            Def::Op(op) => self.of_op(f, value, op),
            _ => self.bound.get(value).copied(),
        };
        let defined = defined.unwrap_or_else(|| self.unknown(ty));
        match self.assumed.iter().rev().take(MAX_ASSUMED).find(|it| it.sum.is(value)) {
            Some(&Assumption { range, .. }) => {
                Range { term: self.term(ty, Term::Meet(range.term, defined.term)), ..range }
            }
            None => defined,
        }
    }

    fn of_op(&mut self, f: &Function, value: Value, op: Op) -> Option<Range> {
        let ty = f.ty(value);
        Some(match op {
            Op::Argument(offset) if ty != Type::I64 || self.sizes.contains(&offset) => {
                self.uniform(ty, Term::Argument(offset))
            }
            Op::Len(_) => {
                self.uniform(ty, Term::Argument(self.module.signature.offset_read_by(op)?))
            }
            Op::Query(query, axis) => self.of_query(query, axis)?,
            Op::Cast(CastOp::ZeroExtend, condition) if f.ty(condition) == Type::Bool => {
                let [a, b] = [true, false].map(|truth| {
                    self.given(f, condition, truth, |this| this.constant(ty, truth.into()))
                });
                self.choice(f, condition, a, b)
            }
            Op::Cast(op @ (CastOp::Truncate | CastOp::SignExtend | CastOp::ZeroExtend), a) => {
                f.ty(a).is_int().then_some(())?;
                let a = self.of(f, a);
                let term = if op == CastOp::ZeroExtend { Term::ZeroExtend } else { Term::Resize };
                Range { term: self.term(ty, term(a.term)), ..a }
            }
            // A driver that may rearrange floats need not keep a test true of what it tested.
            Op::Cast(cast @ (CastOp::FloatToU | CastOp::FloatToS), x) if !self.module.fast_math => {
                self.has_converted = true;
                let most = self.of_ceiling(f, floats::ceiling(f, &self.float_orders, cast, x)?)?;
                let (any, order) = (self.unknown(Type::I64).term, order_of(CompareOp::ULe));
                let term = self.term(Type::I64, Term::Below(any, order, most.term));
                most.as_term(self.term(ty, Term::Resize(term))).rising_with(variable(value))
            }
            Op::Select(condition, a, b) => {
                let [a, b] = [(a, true), (b, false)]
                    .map(|(arm, truth)| self.given(f, condition, truth, |this| this.of(f, arm)));
                self.choice(f, condition, a, b)
            }
            Op::Unary(op, a)
                if let a = self.of(f, a)
                    && a.is_uniform() =>
            {
                a.as_term(self.term(ty, Term::Unary(op, a.term)))
            }
            Op::Binary(_, a, _) if let Some(b) = saturating_sub(f, op) => {
                let (a, b) = (self.of(f, a), self.of(f, b));
                a.join(b.flipped(), self.term(ty, Term::SaturatingSub(a.term, b.term)))
            }
            Op::Binary(_, a, b) if let Some((_, step)) = saturating_add(f, op) => {
                let [a, b, step] = [a, b, step].map(|value| self.of(f, value));
                step.as_term(self.term(ty, Term::Binary(BinaryOp::UMin, a.term, b.term)))
            }
            Op::Binary(op @ (BinaryOp::URem | BinaryOp::SRem | BinaryOp::And), a, b) => {
                let (a, b) = (self.of(f, a), self.of(f, b));
                let limit = if op == BinaryOp::And && !b.is_known() { a } else { b };
                let term = self.term(ty, Term::Binary(op, a.term, b.term));
                let trends =
                    [if a.is_uniform() && b.is_uniform() { 0 } else { variable(value) }, 0];
                let is_large = limit.is_large && (a.is_large || !a.is_known());
                // Some of a variable's bits are not apart from it, as `i - (i & mask)` shows.
                let own = if op == BinaryOp::And { a.trends[0] | b.trends[0] } else { 0 };
                Range { term, ends: limit.ends, trends: [trends[0] | own, 0], is_large }
            }
            Op::Binary(op, a, b) => {
                let (a, b) = (self.of(f, a), self.of(f, b));
                self.binary(op, a, b)
            }
            _ => return None,
        })
    }

    /// An unsigned `I64`, with all bits set in a launch for which the ceiling does not hold.
    fn of_ceiling(&mut self, f: &Function, Ceiling { count, offset }: Ceiling) -> Option<Range> {
        use BinaryOp::{Or, SMax, SShr, Sub, UShr};
        let Some((count, is_signed)) = count else {
            return Some(self.constant(Type::I64, offset.max(0)));
        };
        let mut count = Some(self.of(f, count)).filter(|it| it.is_uniform())?;
        if is_signed {
            let zero = self.constant(self.ty(count), 0);
            count = self.binary(SMax, count, zero);
        }
        if self.ty(count) != Type::I64 {
            count.term = self.term(Type::I64, Term::ZeroExtend(count.term));
        }
        let [zero, less, exact, sign] =
            [0, -offset, EXACT_BITS, 63].map(|number| self.constant(Type::I64, number));
        let most = count.as_term(self.term(Type::I64, Term::SaturatingSub(count.term, less.term)));
        let excess = self.binary(UShr, count, exact);
        let excess = self.binary(Sub, zero, excess);
        let is_inexact = self.binary(SShr, excess, sign);
        Some(self.binary(Or, most, is_inexact))
    }

    /// Works out a range for the threads in which a condition has this truth.
    fn given(
        &mut self,
        f: &Function,
        condition: Value,
        truth: bool,
        find: impl FnOnce(&mut Self) -> Range,
    ) -> Range {
        // Each level of nested choices would double the work.
        if self.choices == MAX_CHOICES || self.work > MAX_WORK / 4 {
            return find(self);
        }
        let (mark, current) = (self.mark(), self.current.clone());
        self.choices += 1;
        self.assume(f, condition, truth);
        let range = find(self);
        self.choices -= 1;
        let range = self.here(range);
        self.roll_back(mark);
        self.current = current;
        range
    }

    /// Either of two ranges. It is one number only if the launch decides which.
    fn choice(&mut self, f: &Function, condition: Value, a: Range, b: Range) -> Range {
        let is_decided = match f.def(condition) {
            Def::Op(Op::Compare(_, x, y)) => {
                self.of(f, x).is_uniform() && self.of(f, y).is_uniform()
            }
            _ => false,
        };
        let either = self.hull(a, b);
        if is_decided || !either.is_uniform() {
            either
        } else {
            either.rising_with(variable(condition))
        }
    }

    fn of_query(&mut self, query: Query, axis: Axis) -> Option<Range> {
        let (size, [group, thread]) = (self.grid_size(axis), [1, 8].map(|bit| bit << axis as u32));
        let threads = self.module.group.map(|group| i64::from(group.size[axis as usize]));
        let (count, variable) = match query {
            Query::GridSize => return Some(size),
            Query::GridIndex => (size, group | thread),
            Query::GroupThread => (self.constant(Type::I32, threads?), thread),
            Query::GroupIndex => {
                let threads = self.constant(Type::I64, threads?);
                (self.binary(BinaryOp::UDiv, size, threads), group)
            }
            _ => return None,
        };
        let [zero, one] = [0, 1].map(|number| self.constant(query.ty(), number));
        let last = self.binary(BinaryOp::Sub, count, one);
        Some(self.span(zero, last, variable))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Range, b: Range) -> Range {
        use BinaryOp::*;
        let is_zero = |range: Range| self.terms[range.term].1 == Term::Const(0);
        match op {
            Add | Sub if is_zero(b) => return a,
            Add if is_zero(a) => return b,
            _ => {}
        }
        let term = self.term(self.ty(a), Term::Binary(op, a.term, b.term));
        let (both, either) = (a.join(b, term), [0, 1].map(|end| a.ends[end] || b.ends[end]));
        let ends = [both.ends == [true; 2]; 2];
        match op {
            Add => both,
            Sub => a.join(b.flipped(), term),
            Mul | Shl => {
                let is_large = both.is_large || !(a.is_uniform() || b.is_uniform());
                Range { ends, is_large, ..both }
            }
            UDiv | SDiv | UShr | SShr => Range { ends, ..a.join(b.flipped(), term) },
            UMin => Range { ends: [true, either[1]], is_large: a.is_large && b.is_large, ..both },
            SMin => Range { ends: [both.ends[0], either[1]], ..both },
            UMax | SMax => Range { ends: [either[0], both.ends[1]], ..both },
            Or | Xor => Range { ends, ..both },
            _ => self.unknown(self.ty(a)),
        }
    }
}

/// The `x` and the `step` of `min(MAX - x, step)`, which is what a saturating addition adds.
pub(super) fn saturating_add(f: &Function, op: Op) -> Option<(Value, Value)> {
    let Op::Binary(BinaryOp::UMin, a, b) = op else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(room, step)| match f.def(room) {
        Def::Op(Op::Binary(BinaryOp::Sub, most, x))
            if f.as_constant(most) == Some(f.ty(x).mask()) =>
        {
            Some((x, step))
        }
        _ => None,
    })
}

/// A bit that few other values have. The lowest six are the grid's.
pub(super) fn variable(value: Value) -> u64 {
    1 << (6 + value.index() % 58)
}

pub(super) fn order_of(op: CompareOp) -> Order {
    Order {
        is_strict: matches!(op, CompareOp::ULt | CompareOp::SLt),
        is_signed: matches!(op, CompareOp::SLt | CompareOp::SLe),
    }
}
