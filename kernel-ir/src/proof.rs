//! What the host works out for a whole launch, so that its threads need not.
//!
//! A launch fixes the grid and the arguments, and so a range for each index that follows from them.
//! If every range is inside its slice, no thread can fail that check, and a variant that lacks it may
//! run. The compiler writes down how to compute the ranges, and the host does so before a launch.

use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::{Arena, Axis, BinaryOp, Id, Type, UnaryOp, abi, eval, id};

id! {
    /// A [`Term`] of a [`Proof`].
    #[derive(Serialize, Deserialize)]
    pub struct TermId
}

/// A range of integers, read as signed at their type's width. It is empty for code that never runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Term {
    /// Every value.
    Any,
    /// One value.
    Const(i64),
    /// The value at this offset of the argument block.
    Argument(u32),
    /// The grid's size on an axis.
    GridSize(Axis),
    /// What an operation can give. It may be loose, but not for two numbers, nor for a sum or a product that
    /// does not wrap.
    Binary(BinaryOp, TermId, TermId),
    /// What an operation gives, if its operand is one number.
    Unary(UnaryOp, TermId),
    /// Unsigned subtraction that stops at zero.
    SaturatingSub(TermId, TermId),
    /// The same numbers, truncated or sign-extended.
    Resize(TermId),
    /// The same bits, zero-extended.
    ZeroExtend(TermId),
    /// From the least of one to the greatest of the other.
    Span(TermId, TermId),
    /// The least range that holds both.
    Hull(TermId, TermId),
    /// What is in both.
    Meet(TermId, TermId),
    /// The first, unless the second is empty.
    Given(TermId, TermId),
    /// Those of the first that can stand in this order to one of the second.
    Below(TermId, Order, TermId),
    /// Those of the first to which one of the second can stand in this order.
    Above(TermId, Order, TermId),
    /// Those of the first that can differ from one of the second.
    Except(TermId, TermId),
}

/// A kind of `<`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Order {
    /// Whether equal numbers are not in order.
    pub is_strict: bool,
    /// Whether it reads them as signed.
    pub is_signed: bool,
}

/// Something that must hold. A relation must do so of all members of two ranges, and so does if either is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Obligation {
    /// `a < b`, as signed numbers.
    Less(TermId, TermId),
    /// `a <= b`, as signed numbers.
    AtMost(TermId, TermId),
    /// `a != b`.
    Apart(TermId, TermId),
    /// `a` is among the `b`s.
    Within(TermId, TermId),
    /// It is not empty.
    Inhabited(TermId),
}

/// What must hold of a launch for a variant to be right.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Proof {
    /// Each after its operands.
    terms: Arena<TermId, (Type, Term)>,
    obligations: Vec<Obligation>,
    /// How many of those the variant needs to be right. The rest say where it is worth running.
    needed: usize,
    /// The numbers that it last read from a launch, and its verdict on them.
    #[serde(skip)]
    last: Mutex<Option<(Vec<i64>, bool)>>,
}

impl Term {
    /// Visits the terms that it is made of.
    pub fn operands_mut(&mut self, mut visit: impl FnMut(&mut TermId)) {
        use Term::*;
        match self {
            Any | Const(_) | Argument(_) | GridSize(_) => {}
            Unary(_, a) | Resize(a) | ZeroExtend(a) => visit(a),
            Binary(_, a, b)
            | SaturatingSub(a, b)
            | Span(a, b)
            | Hull(a, b)
            | Meet(a, b)
            | Given(a, b)
            | Below(a, _, b)
            | Above(a, _, b)
            | Except(a, b) => [a, b].into_iter().for_each(visit),
        }
    }

    fn is_input(&self) -> bool {
        matches!(self, Term::Argument(_) | Term::GridSize(_))
    }
}

impl Obligation {
    fn operands_mut(&mut self) -> impl Iterator<Item = &mut TermId> {
        use Obligation::*;
        match self {
            Less(a, b) | AtMost(a, b) | Apart(a, b) | Within(a, b) => [Some(a), Some(b)],
            Inhabited(a) => [Some(a), None],
        }
        .into_iter()
        .flatten()
    }
}

impl Proof {
    /// Keeps the terms that the obligations need, with those that read the launch first.
    pub fn new(
        all: &Arena<TermId, (Type, Term)>,
        needs: &[Obligation],
        wishes: &[Obligation],
    ) -> Proof {
        let mut obligations = [needs, wishes].concat();
        let mut is_used = vec![false; all.len()];
        obligations
            .iter_mut()
            .flat_map(Obligation::operands_mut)
            .for_each(|id| is_used[id.index()] = true);
        for (id, &(_, mut term)) in all.iter().rev() {
            if is_used[id.index()] {
                term.operands_mut(|operand| is_used[operand.index()] = true);
            }
        }
        let used = all.ids().filter(|id| is_used[id.index()]);
        let (mut order, computed): (Vec<_>, Vec<_>) = used.partition(|&id| all[id].1.is_input());
        order.extend(computed);
        let (mut terms, mut renumbered) = (Arena::default(), vec![TermId::new(0); all.len()]);
        for id in order {
            let (ty, mut term) = all[id];
            term.operands_mut(|operand| *operand = renumbered[operand.index()]);
            renumbered[id.index()] = terms.push((ty, term));
        }
        for id in obligations.iter_mut().flat_map(Obligation::operands_mut) {
            *id = renumbered[id.index()];
        }
        Proof { terms, obligations, needed: needs.len(), last: Mutex::default() }
    }

    /// The same for any launch that the variant can run, however slowly.
    pub fn without_wishes(&self) -> Proof {
        Proof::new(&self.terms, &self.obligations[..self.needed], &[])
    }

    /// Whether it holds for a launch. One like the last costs only a comparison.
    pub fn holds(&self, size: [u64; 3], block: &[u8]) -> bool {
        let inputs = self.terms.values().map_while(|&(ty, term)| match term {
            Term::Argument(offset) => Some(ty.signed(abi::read(block, offset, ty.size()))),
            Term::GridSize(axis) => Some(size[axis as usize] as i64),
            _ => None,
        });
        let Ok(mut last) = self.last.try_lock() else { return self.decide(inputs) };
        match &*last {
            Some((known, verdict)) if known.iter().copied().eq(inputs.clone()) => *verdict,
            _ => last.insert((inputs.clone().collect(), self.decide(inputs))).1,
        }
    }

    fn decide(&self, inputs: impl Iterator<Item = i64>) -> bool {
        let mut ranges = Vec::with_capacity(self.terms.len());
        ranges.extend(inputs.map(|number| Some(Range { lo: number, hi: number })));
        for &(ty, term) in self.terms.values().skip(ranges.len()) {
            ranges.push(self.evaluate(ty, term, |id| ranges[id.index()]));
        }
        let holds = |a: TermId, b: TermId, relation: fn(Range, Range) -> bool| {
            ranges[a.index()].zip(ranges[b.index()]).is_none_or(|(a, b)| relation(a, b))
        };
        self.obligations.iter().all(|obligation| match *obligation {
            Obligation::Less(a, b) => holds(a, b, |a, b| a.hi < b.lo),
            Obligation::AtMost(a, b) => holds(a, b, |a, b| a.hi <= b.lo),
            Obligation::Apart(a, b) => holds(a, b, |a, b| a.hi < b.lo || b.hi < a.lo),
            Obligation::Within(a, b) => holds(a, b, |a, b| b.lo <= a.lo && a.hi <= b.hi),
            Obligation::Inhabited(a) => ranges[a.index()].is_some(),
        })
    }

    fn evaluate(
        &self,
        ty: Type,
        term: Term,
        of: impl Fn(TermId) -> Option<Range>,
    ) -> Option<Range> {
        let any = Range::any(ty);
        let exactly = |bits| Range { lo: ty.signed(bits), hi: ty.signed(bits) };
        let range = match term {
            Term::Any | Term::Argument(_) | Term::GridSize(_) => any,
            Term::Const(number) => Range { lo: number, hi: number },
            Term::Unary(op, a) => of(a)?.bits(ty).map_or(any, |a| exactly(eval::unary(op, ty, a))),
            Term::Binary(op, a, b)
                if let Some((a, b)) = of(a)?.bits(ty).zip(of(b)?.bits(ty))
                    && is_defined(op, ty, b) =>
            {
                exactly(eval::binary(op, ty, a, b))
            }
            Term::Binary(op, a, b) => of(a)?.binary(op, of(b)?, ty).unwrap_or(any),
            Term::SaturatingSub(a, b) => match (of(a)?, of(b)?) {
                (a, b) if a.lo < 0 || b.lo < 0 => any,
                (a, b) => Range { lo: (a.lo - b.hi).max(0), hi: (a.hi - b.lo).max(0) },
            },
            Term::ZeroExtend(a) if of(a)?.lo < 0 => {
                Range { lo: 0, hi: self.terms[a].0.mask() as i64 }
            }
            Term::Resize(a) | Term::ZeroExtend(a) => of(a)?,
            Term::Span(a, b) => Range { lo: of(a)?.lo, hi: of(b)?.hi },
            Term::Hull(a, b) => match (of(a), of(b)) {
                (Some(a), Some(b)) => Range { lo: a.lo.min(b.lo), hi: a.hi.max(b.hi) },
                (a, b) => a.or(b)?,
            },
            Term::Meet(a, b) => of(a)?.meet(of(b)?),
            Term::Given(a, b) => of(b).and(of(a))?,
            Term::Below(a, Order { is_strict, is_signed }, b) => match (of(a)?, of(b)?) {
                (a, b) if !is_signed && b.lo < 0 => a,
                (a, b) => {
                    let lo = if is_signed { any.lo } else { 0 };
                    a.meet(Range { lo, hi: b.hi.checked_sub(is_strict.into())? })
                }
            },
            Term::Above(a, Order { is_strict, is_signed }, b) => match (of(a)?, of(b)?) {
                (a, b) if !is_signed && (a.lo < 0 || b.lo < 0) => a,
                (a, b) => a.meet(Range { lo: b.lo.checked_add(is_strict.into())?, hi: any.hi }),
            },
            Term::Except(a, b) => match (of(a)?, of(b)?) {
                (a, b) if b.lo != b.hi => a,
                (a, b) => Range {
                    lo: a.lo.checked_add((a.lo == b.lo).into())?,
                    hi: a.hi.checked_sub((a.hi == b.lo).into())?,
                },
            },
        };
        let has_wrapped = range.lo < any.lo || range.hi > any.hi;
        (range.lo <= range.hi).then_some(if has_wrapped { any } else { range })
    }
}

/// Whether every device gives the same result, whatever the first operand.
fn is_defined(op: BinaryOp, ty: Type, second: u64) -> bool {
    use BinaryOp::*;
    match op {
        UDiv | URem | SDiv | SRem => ty.signed(second) > 0,
        Shl | UShr | SShr => second < ty.bits().into(),
        _ => true,
    }
}

impl Clone for Proof {
    fn clone(&self) -> Proof {
        let (terms, obligations) = (self.terms.clone(), self.obligations.clone());
        Proof { terms, obligations, needed: self.needed, last: Mutex::default() }
    }
}

#[derive(Clone, Copy)]
struct Range {
    lo: i64,
    hi: i64,
}

impl Range {
    fn any(ty: Type) -> Range {
        let hi = (ty.mask() >> 1) as i64;
        Range { lo: -hi - 1, hi }
    }

    /// Those of its one member.
    fn bits(self, ty: Type) -> Option<u64> {
        (self.lo == self.hi).then_some(self.lo as u64 & ty.mask())
    }

    fn meet(self, other: Range) -> Range {
        Range { lo: self.lo.max(other.lo), hi: self.hi.min(other.hi) }
    }

    /// `None` if it may be anything.
    fn binary(self, op: BinaryOp, b: Range, ty: Type) -> Option<Range> {
        use BinaryOp::*;
        let (a, are_natural) = (self, self.lo >= 0 && b.lo >= 0);
        let least_natural = [a, b].into_iter().filter(|it| it.lo >= 0).map(|it| it.hi).min();
        let (lo, hi) = match op {
            Add => (a.lo.checked_add(b.lo)?, a.hi.checked_add(b.hi)?),
            Sub => (a.lo.checked_sub(b.hi)?, a.hi.checked_sub(b.lo)?),
            Mul => {
                let [p, q] = [a.lo.checked_mul(b.lo)?, a.lo.checked_mul(b.hi)?];
                let [r, s] = [a.hi.checked_mul(b.lo)?, a.hi.checked_mul(b.hi)?];
                (p.min(q).min(r).min(s), p.max(q).max(r).max(s))
            }
            UDiv | SDiv if are_natural && b.lo > 0 => (a.lo / b.hi, a.hi / b.lo),
            SDiv if b.lo > 0 => (a.lo, a.hi.max(0)),
            URem | SRem if are_natural && b.lo > 0 => (0, a.hi.min(b.hi - 1)),
            URem if b.lo > 0 => (0, b.hi - 1),
            SRem if b.lo > 0 => (1 - b.hi, b.hi - 1),
            Shl | UShr | SShr if b.lo < 0 || b.hi >= i64::from(ty.bits()).min(63) => return None,
            Shl => return a.binary(Mul, Range { lo: 1 << b.lo, hi: 1 << b.hi }, ty),
            UShr | SShr if are_natural => (a.lo >> b.hi, a.hi >> b.lo),
            UShr if b.lo > 0 => (0, (ty.mask() >> b.lo) as i64),
            Or | Xor if are_natural => (0, i64::MAX >> ((a.hi | b.hi).leading_zeros() - 1)),
            UMin | SMin if are_natural || op == SMin => (a.lo.min(b.lo), a.hi.min(b.hi)),
            UMax | SMax if are_natural || op == SMax => (a.lo.max(b.lo), a.hi.max(b.hi)),
            And | UMin => (0, least_natural?),
            _ => return None,
        };
        Some(Range { lo, hi })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENDS: [i64; 9] = [-128, -100, -2, -1, 0, 1, 5, 100, 127];

    /// Each term of two ranges of `I8`s must hold all that `gives` makes of their members.
    fn assert_covers(term: impl Fn(TermId, TermId) -> Term, gives: impl Fn(i8, i8) -> Option<i8>) {
        let ranges = || ENDS.into_iter().flat_map(|lo| ENDS.map(|hi| Range { lo, hi }));
        for (a, b) in ranges().flat_map(|a| ranges().map(move |b| (a, b))) {
            let term = term(TermId::new(0), TermId::new(1));
            let of = |id: TermId| Some([a, b][id.index()]).filter(|it| it.lo <= it.hi);
            let range = Proof::default().evaluate(Type::I8, term, of);
            let members = |it: Range| (it.lo..=it.hi).step_by(11).chain((it.lo..=it.hi).last());
            for (x, y) in members(a).flat_map(|x| members(b).map(move |y| (x as i8, y as i8))) {
                let Some(given) = gives(x, y).map(i64::from) else { continue };
                let is_covered = range.is_some_and(|it| (it.lo..=it.hi).contains(&given));
                assert!(is_covered, "{term:?} of {x} and {y}");
            }
        }
    }

    #[test]
    fn a_range_holds_each_result_of_an_operation() {
        use BinaryOp::*;
        let ops = [Add, Sub, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, UShr, SShr];
        for op in ops.into_iter().chain([UMin, UMax, SMin, SMax]) {
            let gives = |x: i8, y: i8| eval::binary(op, Type::I8, x as u8 as u64, y as u8 as u64);
            assert_covers(|a, b| Term::Binary(op, a, b), |x, y| Some(gives(x, y) as i8));
        }
        assert_covers(Term::SaturatingSub, |x, y| Some((x as u8).saturating_sub(y as u8) as i8));
    }

    #[test]
    fn a_condition_drops_no_value_that_meets_it() {
        assert_covers(Term::Except, |x, y| (x != y).then_some(x));
        for (is_strict, is_signed) in [(false, false), (false, true), (true, false), (true, true)] {
            let order = Order { is_strict, is_signed };
            let read = |x: i8| if is_signed { i32::from(x) } else { i32::from(x as u8) };
            let holds = |x, y| read(x) + i32::from(is_strict) <= read(y);
            assert_covers(|a, b| Term::Below(a, order, b), |x, y| holds(x, y).then_some(x));
            assert_covers(|a, b| Term::Above(a, order, b), |x, y| holds(y, x).then_some(x));
        }
    }
}
