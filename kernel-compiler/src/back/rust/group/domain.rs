//! The threads that pass a test of their position, such as `thread < half`, as the bounds of a loop.

use kernel_ir::{
    Axis, BinaryOp, CastOp, CompareOp, Def, Group, Inst, Op, Query, Type, UnaryOp, Value,
};

use super::GroupWriter;
use crate::back::rust::op::bits;
use crate::passes::Class;

/// The threads whose position is in `(start..end).step_by(step)`. Those are Rust expressions.
#[derive(Clone)]
pub struct Domain {
    pub group: Group,
    /// That of the position, which is otherwise the rank.
    axis: Option<Axis>,
    start: String,
    end: String,
    step: String,
    /// What must hold for these to be the threads that are meant.
    pub proviso: Option<String>,
}

/// A comparison, and for each of its truths the threads that have it. One that has no such form comes first, and otherwise
/// the one with the earlier threads.
pub type Split = (Value, [(bool, Option<Domain>); 2]);

impl Domain {
    pub fn whole(group: Group) -> Domain {
        Domain::along(group, Some(Axis::X))
    }

    fn along(group: Group, axis: Option<Axis>) -> Domain {
        let end = axis.map_or(group.threads(), |axis| group.size[axis as usize]).to_string();
        Domain { group, axis, start: "0".into(), end, step: "1".into(), proviso: None }
    }

    /// An expression for the `Span` of the positions along an axis.
    pub fn span(&self, axis: Axis) -> String {
        let Domain { start, end, step, .. } = self;
        match self.axis == Some(axis)
            && (start != "0" || end.parse::<u32>().is_err() || step != "1")
        {
            true => format!("Span::of_loop({start}, {end}, {step})"),
            false => format!("Span(0, {})", self.group.size[axis as usize] - 1),
        }
    }

    /// Loops that run a thread's code. Those of a group that is one row can leave out the threads that have ended.
    pub fn repeat(&self, thread: &str, only_live: bool) -> String {
        let Domain { start, end, step, .. } = self;
        let end = &if only_live { format!("u64::min({end}, live)") } else { end.clone() };
        let Some(own) = self.axis else {
            return repeat("t", [start, end, step], &(self.positions() + thread));
        };
        let [width, height, _] = self.group.size;
        let rank = match width == self.group.threads() {
            true => "tx".into(),
            false => format!("(tz * {height} + ty) * {width} + tx"),
        };
        Axis::ALL.into_iter().fold(format!("let t = {rank}; {thread}"), |inner, axis| {
            let (name, size) = (format!("t{}", axis.name()), self.group.size[axis as usize]);
            match size {
                _ if axis == own => repeat(&name, [start, end, step], &inner),
                1 => inner,
                _ => repeat(&name, ["0", &size.to_string(), "1"], &inner),
            }
        })
    }

    /// A loop over all threads that have not ended, which LLVM spends no time on vectorising.
    pub fn repeat_singly(&self, thread: &str) -> String {
        repeat("t", ["0", "live", "black_box(1)"], &(self.positions() + thread))
    }

    fn positions(&self) -> String {
        match self.group.size {
            [_, 1, 1] => "let tx = t;".into(),
            [width, height, _] => format!(
                "let (tx, ty, tz) = (t % {width}, t / {width} % {height}, t / {});",
                width * height
            ),
        }
    }
}

fn repeat(name: &str, [start, end, step]: [&str; 3], body: &str) -> String {
    format!(
        "{{ let mut {name}: u64 = {start}; while {name} < {end} {{ {body} {name} += {step}; }} }}"
    )
}

impl GroupWriter<'_> {
    /// How a branch on the threads' positions parts them.
    pub(super) fn split(&self, inst: &Inst) -> Option<Split> {
        let Inst::If { condition, .. } = *inst else { return None };
        self.split_by(condition, 4)
    }

    fn split_by(&self, condition: Value, depth: u32) -> Option<Split> {
        let (Def::Op(op), Some(depth)) = (self.f.def(condition), depth.checked_sub(1)) else {
            return None;
        };
        match op {
            Op::Unary(UnaryOp::Not, a) => self.split_by(a, depth),
            Op::Binary(BinaryOp::And | BinaryOp::Or, a, b) => {
                self.split_by(a, depth).or_else(|| self.split_by(b, depth))
            }
            Op::Compare(op, a, b) if self.classes.class(condition) == Class::Positional => {
                let is_left = self.is_uniform(b);
                let [own, other] = if is_left { [a, b] } else { [b, a] };
                let sides = match op {
                    _ if !self.is_uniform(other) => return None,
                    CompareOp::Eq | CompareOp::Ne => {
                        let is_eq = op == CompareOp::Eq;
                        [(!is_eq, None), (is_eq, Some(self.equal(own, other)?))]
                    }
                    _ => {
                        let [below, rest] = self.cut(op, own, other, is_left)?;
                        [(is_left, Some(below)), (!is_left, Some(rest))]
                    }
                };
                Some((condition, sides))
            }
            _ => None,
        }
    }

    fn word(&self, value: Value) -> String {
        bits(self.f.ty(value), &self.writer.operand(value))
    }

    /// The threads on each side of a bound.
    fn cut(&self, op: CompareOp, own: Value, bound: Value, is_left: bool) -> Option<[Domain; 2]> {
        let all = self.position(own)?;
        let takes_bound = u8::from(matches!(op, CompareOp::ULe | CompareOp::SLe) == is_left);
        let bound = match op {
            CompareOp::ULt | CompareOp::ULe => format!("{} as i128", self.word(bound)),
            _ => format!("{} as i{} as i128", self.word(bound), self.f.ty(bound).bits()),
        };
        let cut = format!("cut({bound} + {takes_bound}, {})", all.end);
        Some([Domain { end: cut.clone(), ..all.clone() }, Domain { start: cut, ..all }])
    }

    /// The threads in which a position, or its remainder, equals a value.
    fn equal(&self, own: Value, other: Value) -> Option<Domain> {
        let other = self.word(other);
        let (all, period, proviso) = match self.f.def(own) {
            Def::Op(Op::Binary(BinaryOp::And, a, b)) => {
                let [own, mask] = if self.is_uniform(b) { [a, b] } else { [b, a] };
                let is_low_bits = match self.f.def(mask) {
                    Def::Const(bits) => bits.wrapping_add(1).is_power_of_two(),
                    Def::Op(op) => matches!(op, Op::Binary(BinaryOp::Add | BinaryOp::Sub, ..)),
                    _ => false,
                };
                let period = format!("u64::wrapping_add({}, 1)", self.word(mask));
                let proviso = format!("u64::is_power_of_two({period}) && {other} < {period}");
                (
                    self.position(own).filter(|_| is_low_bits && self.is_uniform(mask))?,
                    period,
                    proviso,
                )
            }
            Def::Op(Op::Binary(BinaryOp::URem, own, period)) if self.is_uniform(period) => {
                let period = self.word(period);
                (self.position(own)?, period.clone(), format!("{other} < {period}"))
            }
            _ => {
                let all = self.position(own)?;
                let [start, end] =
                    [0, 1].map(|past| format!("cut({other} as i128 + {past}, {})", all.end));
                return Some(Domain { start, end, ..all });
            }
        };
        let [start, step] = [other, period].map(|it| format!("u64::min({it}, {})", all.end));
        Some(Domain { start, step, proviso: Some(proviso), ..all })
    }

    /// All the threads, if a value is their position along an axis or their rank.
    fn position(&self, value: Value) -> Option<Domain> {
        let (factors, [width, height, _]) = (self.factors(value)?, self.group.size.map(u64::from));
        let is = |wanted: [u64; 3]| {
            (0..3).all(|it| self.group.size[it] == 1 || factors[it] == wanted[it])
        };
        let axis =
            Axis::ALL.into_iter().find(|&axis| is(Axis::ALL.map(|it| u64::from(it == axis))));
        (axis.is_some() || is([1, width, width * height])).then(|| Domain::along(self.group, axis))
    }

    /// Those of the thread's positions, if a value is a sum of their multiples.
    fn factors(&self, value: Value) -> Option<[u64; 3]> {
        let Def::Op(op) = self.f.def(value) else { return None };
        let times = |a, factor: u64| Some(self.factors(a)?.map(|it| it.saturating_mul(factor)));
        match op {
            _ if !matches!(self.f.ty(value), Type::I32 | Type::I64) => None,
            _ if self.classes.class(value) != Class::Positional => None,
            Op::Query(Query::GroupThread, axis) => Some(Axis::ALL.map(|it| u64::from(it == axis))),
            Op::Cast(CastOp::ZeroExtend | CastOp::SignExtend | CastOp::Truncate, a) => {
                self.factors(a)
            }
            Op::Binary(BinaryOp::Mul, a, b) => times(a, self.f.as_constant(b)?),
            Op::Binary(BinaryOp::Add, a, b) => {
                let (a, b) = (self.factors(a)?, self.factors(b)?);
                Some([0, 1, 2].map(|axis| a[axis].saturating_add(b[axis])))
            }
            _ => None,
        }
    }
}
