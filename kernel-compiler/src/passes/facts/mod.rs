//! What is known about integers at one point of a walk through a function: the range of each, and
//! which are below which.

mod bits;
mod float;
mod order;
mod range;

use kernel_ir::{
    BinaryOp, CastOp, CompareOp, Def, Function, IdMap, Inst, MAX_SUBGROUP_SIZE, Module, Op,
    Precondition, Query, Stage, Type, UnaryOp, Value, abi,
};

use super::queries::Guard;
pub(super) use bits::low_zeros;
pub(super) use range::Range;

/// How a loop's parameter moves from each iteration to the next. One walk finds it and the next can use
/// it, and it stays true for as long as the parameter exists.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Trend {
    never_falls: bool,
    never_rises: bool,
    never_falls_signed: bool,
    /// Its values in every iteration but the first.
    later: Range,
}

impl Trend {
    /// What holds of both of two ways to continue.
    pub fn and(self, other: Trend) -> Trend {
        Trend {
            never_falls: self.never_falls && other.never_falls,
            never_rises: self.never_rises && other.never_rises,
            never_falls_signed: self.never_falls_signed && other.never_falls_signed,
            later: self.later.hull(other.later),
        }
    }

    /// The trend of the low half of an `I64` that starts within 32 bits, if it stays within them.
    pub fn narrowed(self) -> Option<Trend> {
        let later = Range::full(Type::I32).meet(self.later);
        let stays = self.never_rises || self.later.hi <= Type::I32.mask();
        stays.then_some(Trend { later, never_falls_signed: false, ..self })
    }

    /// Whether this shows a direction that `before` did not.
    pub fn improves(self, before: Option<Trend>) -> bool {
        let directions =
            |t: Trend| t.never_falls as u8 + t.never_rises as u8 + t.never_falls_signed as u8;
        directions(self) > before.map_or(0, directions)
    }
}

/// Something that a value is known not to exceed.
#[derive(Clone, Copy)]
enum Bound {
    Below(Value),
    AtMost(Value),
    BelowSigned(Value),
    AtMostFloat(Value),
}

enum Undo {
    Range(Value, Range),
    Bound(Value),
}

pub(super) struct Facts<'m> {
    module: &'m Module,
    ranges: IdMap<Value, Range>,
    /// The number of each value's lowest bits that are zero, where there are any.
    zeros: IdMap<Value, u32>,
    bounds: IdMap<Value, Vec<Bound>>,
    trail: Vec<Undo>,
    /// The grid's position and size on each axis, once they are defined.
    grid: [[Option<Value>; 2]; 3],
}

impl<'m> Facts<'m> {
    pub fn new(module: &'m Module) -> Self {
        let (ranges, zeros, bounds) = Default::default();
        Facts { module, ranges, zeros, bounds, trail: Vec::new(), grid: [[None; 2]; 3] }
    }

    /// A point to [roll back](Self::roll_back) to.
    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    /// Forgets what was assumed since a mark.
    pub fn roll_back(&mut self, mark: usize) {
        while self.trail.len() > mark {
            match self.trail.pop() {
                Some(Undo::Range(value, range)) => drop(self.ranges.insert(value, range)),
                Some(Undo::Bound(value)) => drop(self.bounds.entry(value).as_mut().map(Vec::pop)),
                None => {}
            }
        }
    }

    pub fn range(&self, f: &Function, value: Value) -> Range {
        let data = &f.values[value];
        match (data.def, self.ranges.get(value)) {
            (Def::Const(bits), _) => Range { lo: bits, hi: bits },
            (Def::Op(Op::Cast(CastOp::ZeroExtend, source)), Some(range)) => {
                range.meet(self.range(f, source))
            }
            (_, Some(range)) => *range,
            _ => Range::full(data.ty),
        }
    }

    /// A value's range, in the light of what has been learnt of its operands since it was defined.
    pub fn current_range(&self, f: &Function, value: Value) -> Range {
        match f.def(value) {
            Def::Op(op) => self.range(f, value).meet(self.range_of(f, f.ty(value), op)),
            _ => self.range(f, value),
        }
    }

    /// The range of an operation's result if it ran here.
    pub fn range_of(&self, f: &Function, ty: Type, op: Op) -> Range {
        let schedule = match &self.module.stage {
            Stage::Scheduled(schedule) => Some(schedule),
            _ => None,
        };
        let narrow = matches!(schedule, Some(schedule) if schedule.narrow);
        match op {
            Op::Unary(op, a) => Range::unary(op, ty, self.range(f, a)),
            Op::Binary(op, a, b) => {
                let (of_a, of_b) = (self.range(f, a), self.range(f, b));
                if matches!(op, BinaryOp::Sub) && of_a.lo < of_b.hi && self.at_most(f, b, a) {
                    let lo = self.below(f, b, a) as u64;
                    return Range::up_to(of_a.hi.saturating_sub(of_b.lo))
                        .meet(Range { lo, hi: u64::MAX });
                }
                let range = Range::binary(op, ty, of_a, of_b);
                if range.hi != ty.mask() || !ty.is_int() {
                    return range;
                }
                // Even a sum that may wrap leaves room for its lowest bits.
                let zeros = low_zeros(f, Op::Binary(op, a, b), |value| self.zeros(f, value));
                range.meet(Range::up_to(range.hi & u64::MAX.unbounded_shl(zeros)))
            }
            // Under `fast_math` a driver need not convert a NaN to zero.
            Op::Cast(CastOp::FloatToU, a)
                if !self.module.fast_math
                    && let Some(most) = self.ceiling(f, a) =>
            {
                Range::up_to(most.min(ty.mask()))
            }
            Op::Cast(op, a) => Range::cast(op, f.ty(a), ty, self.range(f, a)),
            Op::Select(_, a, b) => self.range(f, a).hull(self.range(f, b)),
            Op::Len(_) if narrow => Range::up_to(abi::NARROW_LIMIT),
            Op::Len(param) => {
                let size = self.module.signature.param(param).layout.size();
                Range::up_to((i64::MAX as u64).checked_div(size.into()).unwrap_or(u64::MAX))
            }
            Op::Argument(offset) if narrow && self.is_size(offset, ty) => {
                Range::up_to(abi::NARROW_LIMIT)
            }
            Op::Query(Query::GridIndex, _) => Range::up_to(u64::MAX - 1),
            Op::Query(Query::GroupThread, axis) => match schedule {
                Some(schedule) => Range::up_to(u64::from(schedule.group[axis as usize]) - 1),
                None => match self.module.group {
                    Some(group) => Range::up_to(u64::from(group.size[axis as usize]) - 1),
                    None => Range::full(ty),
                },
            },
            Op::Query(Query::GroupIndex, _) => Range::up_to(u32::MAX.into()),
            Op::Query(Query::SubgroupSize, _) => Range { lo: 1, hi: MAX_SUBGROUP_SIZE.into() },
            Op::Query(Query::SubgroupLane, _) => {
                let size = self.module.group.and_then(|group| group.subgroup);
                Range::up_to(u64::from(size.unwrap_or(MAX_SUBGROUP_SIZE)) - 1)
            }
            _ => Range::full(ty),
        }
    }

    /// Whether an argument is a number that a narrow launch keeps small, or the low half of one.
    fn is_size(&self, offset: u32, ty: Type) -> bool {
        matches!(ty, Type::I32 | Type::I64)
            && offset.is_multiple_of(8)
            && ((abi::GRID_SIZE..abi::FIRST_GROUP).contains(&offset)
                || self.module.preconditions.contains(&Precondition::Small(offset))
                || self.module.signature.is_len(offset))
    }

    /// How many of a value's lowest bits are sure to be zero.
    pub fn zeros(&self, f: &Function, value: Value) -> u32 {
        match f.def(value) {
            Def::Const(bits) => bits.trailing_zeros(),
            _ => self.zeros.get(value).map_or(0, |zeros| *zeros),
        }
    }

    /// Notes what holds once control has got past an instruction, for a walk that rewrites none.
    pub fn pass(&mut self, f: &Function, inst: &Inst) {
        match *inst {
            Inst::Let(value) if let Def::Op(op) = f.def(value) => {
                self.define(f, value, self.range_of(f, f.ty(value), op))
            }
            Inst::Check { condition, .. } => self.assume(f, condition, true),
            _ if let Some(guard) = Guard::of(inst) => self.assume(f, guard.condition, guard.stays),
            _ => {}
        }
    }

    /// Notes a value's definition, with a range that holds wherever it is in scope.
    pub fn define(&mut self, f: &Function, value: Value, range: Range) {
        self.ranges.insert(value, range);
        if let Def::Op(op @ (Op::Binary(..) | Op::Cast(..))) = f.def(value)
            && let zeros @ 1.. = low_zeros(f, op, |operand| self.zeros(f, operand))
        {
            self.zeros.insert(value, zeros);
        }
        if let Def::Op(Op::Query(query @ (Query::GridIndex | Query::GridSize), axis)) = f.def(value)
        {
            let known = &mut self.grid[axis as usize];
            known[usize::from(query == Query::GridSize)] = Some(value);
            if let [Some(index), Some(size)] = *known {
                self.assume_order(f, index, size, true);
            }
        }
    }

    /// Assumes that a value is within a range.
    pub fn refine(&mut self, f: &Function, value: Value, range: Range) {
        let old = self.range(f, value);
        let new = old.meet(range);
        if (new.lo, new.hi) == (old.lo, old.hi) || matches!(f.def(value), Def::Undef) {
            return;
        }
        // Not `old`, which may include what is only assumed of an extension's operand.
        let stored = self.ranges.insert(value, new).unwrap_or(Range::full(f.ty(value)));
        self.trail.push(Undo::Range(value, stored));
        if let Def::Op(Op::Cast(CastOp::ZeroExtend | CastOp::Truncate, source)) = f.def(value)
            && self.range(f, source).hi <= f.ty(value).mask()
        {
            self.refine(f, source, new);
        }
    }

    /// Assumes that a condition has this truth.
    pub fn assume(&mut self, f: &Function, condition: Value, truth: bool) {
        let before = self.range(f, condition);
        if before.lo == before.hi {
            return;
        }
        self.refine(f, condition, Range { lo: truth as u64, hi: truth as u64 });
        let Def::Op(op) = f.def(condition) else { return };
        match (op, truth) {
            (Op::Unary(UnaryOp::Not, a), _) => self.assume(f, a, !truth),
            (Op::Binary(BinaryOp::And, a, b), true) | (Op::Binary(BinaryOp::Or, a, b), false) => {
                self.assume(f, a, truth);
                self.assume(f, b, truth);
            }
            (Op::Compare(op, a, b), true) => self.assume_comparison(f, op, a, b),
            (Op::Compare(op, a, b), false) => {
                if let Some(Op::Compare(op, a, b)) = negation(op, a, b) {
                    self.assume_comparison(f, op, a, b);
                }
            }
            _ => {}
        }
    }

    fn assume_comparison(&mut self, f: &Function, op: CompareOp, a: Value, b: Value) {
        let ty = f.ty(a);
        match op {
            CompareOp::Eq => {
                self.assume_order(f, a, b, false);
                self.assume_order(f, b, a, false);
            }
            CompareOp::Ne if self.at_most(f, a, b) => self.assume_order(f, a, b, true),
            CompareOp::Ne if self.at_most(f, b, a) => self.assume_order(f, b, a, true),
            CompareOp::ULt | CompareOp::ULe => self.assume_order(f, a, b, op == CompareOp::ULt),
            CompareOp::FLt | CompareOp::FLe => self.bind(a, Bound::AtMostFloat(b)),
            CompareOp::SLt | CompareOp::SLe => {
                if op == CompareOp::SLt {
                    self.bind(a, Bound::BelowSigned(b));
                }
                let above_minus_one = op == CompareOp::SLt && f.as_constant(a) == Some(ty.mask());
                let non_negative = self.range(f, a).is_non_negative(ty);
                if non_negative || above_minus_one {
                    self.refine(f, b, Range::up_to(ty.mask() >> 1));
                }
                if non_negative {
                    self.assume_order(f, a, b, op == CompareOp::SLt);
                }
            }
            _ => {}
        }
    }

    /// Assumes that `a < b` if `strict`, and else that `a <= b`.
    fn assume_order(&mut self, f: &Function, a: Value, b: Value, strict: bool) {
        let (of_a, of_b) = (self.current_range(f, a), self.current_range(f, b));
        let gap = strict as u64;
        self.refine(f, a, of_a.meet(Range::up_to(of_b.hi.saturating_sub(gap))));
        self.refine(f, b, of_b.meet(Range { lo: of_a.lo.saturating_add(gap), hi: u64::MAX }));
        // Ranges say all there is to say about a constant, and two uses of `undef` may differ.
        let varies = |value| matches!(f.def(value), Def::Op(_) | Def::Bound);
        if varies(a) && varies(b) {
            self.bind(a, if strict { Bound::Below(b) } else { Bound::AtMost(b) });
        }
    }

    fn bind(&mut self, value: Value, bound: Bound) {
        self.bounds.entry(value).get_or_insert_default().push(bound);
        self.trail.push(Undo::Bound(value));
    }

    /// Notes the definition of a loop's parameter.
    pub fn define_param(&mut self, f: &Function, param: Value, init: Value, trend: Trend) {
        let (ty, first) = (f.ty(param), self.current_range(f, init));
        let mut range = first.hull(trend.later);
        if trend.never_falls_signed && first.is_non_negative(ty) {
            range = range.meet(Range { lo: first.lo, hi: ty.mask() >> 1 });
        }
        self.ranges.insert(param, range);
        if trend.never_falls {
            self.assume_order(f, init, param, false);
        }
        if trend.never_rises {
            self.assume_order(f, param, init, false);
        }
    }

    /// What continuing from here with `next` does to an integer parameter.
    pub fn trend(&self, f: &Function, param: Value, next: Value) -> Trend {
        let counts = matches!(f.def(next),
            Def::Op(Op::Binary(BinaryOp::Add, a, b)) if a == param && f.as_constant(b) == Some(1));
        let has_room = self.bounds_of(param).iter().any(|b| matches!(b, Bound::BelowSigned(_)));
        Trend {
            never_falls: self.at_most(f, param, next),
            never_rises: self.at_most(f, next, param),
            never_falls_signed: next == param || (counts && has_room),
            later: self.current_range(f, next),
        }
    }

    /// The latest few of a value's bounds, which keeps each question's cost constant.
    fn bounds_of(&self, value: Value) -> &[Bound] {
        match self.bounds.get(value) {
            Some(bounds) => &bounds[bounds.len().saturating_sub(8)..],
            None => &[],
        }
    }
}

/// The comparison that is true where this one is false, if there is one.
pub(super) fn negation(op: CompareOp, a: Value, b: Value) -> Option<Op> {
    Some(match op {
        CompareOp::Eq => Op::Compare(CompareOp::Ne, a, b),
        CompareOp::Ne => Op::Compare(CompareOp::Eq, a, b),
        CompareOp::ULt => Op::Compare(CompareOp::ULe, b, a),
        CompareOp::ULe => Op::Compare(CompareOp::ULt, b, a),
        CompareOp::SLt => Op::Compare(CompareOp::SLe, b, a),
        CompareOp::SLe => Op::Compare(CompareOp::SLt, b, a),
        CompareOp::FEq => Op::Compare(CompareOp::FNe, a, b),
        CompareOp::FNe => Op::Compare(CompareOp::FEq, a, b),
        CompareOp::FLt | CompareOp::FLe => return None,
    })
}
