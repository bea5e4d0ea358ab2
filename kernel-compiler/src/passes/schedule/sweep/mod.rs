//! Fuses threads through a loop that slides a window along a slice, as a filter's does.
//!
//! The loop's checks, clamps and edge tests are linear in its counter. So they hold in every iteration if
//! they do in the first and the last, and nothing wraps between those. That is a matter of early
//! values, which the one guard can test. What is left of the loop cannot fault or end early, and the
//! lanes run it together in [rounds].

mod counter;
mod rounds;
mod terms;

use kernel_ir::{
    Address, Base, BinaryOp, Builder, CastOp, CompareOp, Def, Function, IdMap, Inst, Op, ParamId,
    Region, Root, Signature, SourceId, Type, Value,
};

use super::conditions::Atom;
use super::interior::{Interior, is_usual};
use super::linear::Shapes;
use crate::passes::queries::{Guard, assertion, leaves, may_fault};
use crate::passes::rewrite::Renaming;
pub(super) use counter::Counter;
use terms::Terms;

/// The most iterations on the fused path. With [`MAX_STRIDE`], no value can wrap all the way round.
const MAX_ITERATIONS: u64 = 1 << 24;
/// The most that a value is known to change by in one iteration.
const MAX_STRIDE: i64 = 64;
/// The most instructions in an iteration, which is copied five times for each lane.
const MAX_SIZE: usize = 48;

/// Whether a kernel has loops, and each of them only reads and computes.
pub(super) fn may_apply(entry: &Function) -> bool {
    let (mut any, mut all) = (false, true);
    entry.body.walk(&mut |inst| {
        if let Inst::Loop { body, .. } = inst {
            body.walk(&mut |inst| match inst {
                Inst::Load { .. } => any = true,
                Inst::Store { .. } | Inst::Atomic { .. } | Inst::Loop { .. } => all = false,
                _ => {}
            });
        }
    });
    any && all
}

/// A load from a read-only slice, of neighbouring elements in neighbouring lanes and iterations.
pub(super) struct Window {
    result: Value,
    buffer: ParamId,
    /// Where the argument block holds the buffer's address.
    argument: u32,
    /// The size of an element.
    pub size: u32,
    /// The index in the first iteration, which is early.
    first: Value,
    /// Whether later iterations read later elements.
    rises: bool,
    source: SourceId,
}

/// A loop as it is on the fused path.
pub(super) struct Sweep {
    counter: Counter,
    /// The `I32` number of iterations, which is early, the same in all lanes, and not zero.
    iterations: Value,
    pub windows: Vec<Window>,
}

/// What the guard must show of each lane.
pub(super) struct Premises {
    /// The `Let`s of further early values.
    pub insts: Vec<Inst>,
    pub conditions: Vec<(Value, bool)>,
}

impl Sweep {
    /// Strips a loop down to the work of one iteration, with no counter, tests or exits. If that cannot be
    /// done, the loop is left unfit for use.
    pub fn new(
        signature: &Signature,
        f: &mut Function,
        shapes: &mut Shapes,
        interior: &Interior,
        inst: &mut Inst,
    ) -> Option<(Sweep, Premises)> {
        let counter = Counter::of(f, inst)?;
        let Inst::Loop { params, init, body, .. } = inst else { return None };
        let mut survey = Survey { shapes, strides: IdMap::default(), atoms: Vec::new() };
        body.walk(&mut |inst| survey.forget(inst.results()));
        if counter.gives.iter().any(|&value| survey.strides.get(value).is_some()) {
            return None;
        }
        survey.forget(params);
        survey.strides.insert(counter.param, Some(1));
        survey.shapes.liken(f, counter.param, counter.start)?;
        counter.remove(params, init, body);
        survey.strip(f, interior, body)?;
        (survey.stride(f, counter.end)? == 0).then_some(())?;

        let (names, unwrapped, conditions) = Default::default();
        let mut ends = Endpoints { b: Builder::new(f), survey, names, unwrapped, conditions };
        let iterations = ends.count(&counter);
        let mut windows = Vec::new();
        for inst in &body.insts {
            if let Inst::Load { results, from, source } = inst
                && !ends.survey.suits_lanes(ends.b.function, from)
            {
                windows.push(ends.window(signature, results[0], from, *source)?);
            }
        }
        let premises = ends.premises();
        premises.insts.iter().for_each(|inst| shapes.note(f, inst));
        // Those of the premises come again as they join the plan, and nothing relies on the others.
        shapes.assumptions.clear();
        let slides = |window: &Window| shapes.step(f, window.first) == Some(1);
        (!windows.is_empty() && windows.iter().all(slides) && shapes.step(f, iterations) == Some(0))
            .then_some((Sweep { counter, iterations, windows }, premises))
    }
}

/// Finds how a loop's values change from iteration to iteration, and what its iterations take for granted.
struct Survey<'a> {
    /// Those of the loop's own values serve only for guesses.
    shapes: &'a mut Shapes,
    /// What an iteration adds to each of the loop's own values, if that follows from the counter and early
    /// values, and as long as nothing wraps before it is extended.
    strides: IdMap<Value, Option<i64>>,
    /// What must hold in every iteration.
    atoms: Vec<Atom>,
}

impl Survey<'_> {
    fn forget(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| _ = self.strides.insert(value, None));
    }

    fn stride(&self, f: &Function, value: Value) -> Option<i64> {
        match self.strides.get(value) {
            Some(stride) => *stride,
            None => self.shapes.get(f, value).map(|_| 0),
        }
    }

    fn derive(&self, f: &Function, value: Value) -> Option<i64> {
        let Def::Op(op) = f.def(value) else { return None };
        let (of, ty) = (|operand| self.stride(f, operand), f.ty(value));
        let mut is_still = true;
        op.operands(|operand| is_still &= of(operand) == Some(0));
        let stride = match op {
            _ if is_still => 0,
            _ if !matches!(ty, Type::I32 | Type::I64) => return None,
            Op::Binary(BinaryOp::Add, a, b) => of(a)? + of(b)?,
            Op::Binary(BinaryOp::Sub, a, b) => of(a)? - of(b)?,
            Op::Binary(BinaryOp::Mul, a, b) => of(a)?.checked_mul(ty.signed(f.as_constant(b)?))?,
            Op::Cast(CastOp::Truncate | CastOp::ZeroExtend | CastOp::SignExtend, a) => of(a)?,
            _ => return None,
        };
        (-MAX_STRIDE..=MAX_STRIDE).contains(&stride).then_some(stride)
    }

    /// Leaves only what an iteration does in the [interior](super::interior).
    fn strip(&mut self, f: &mut Function, interior: &Interior, body: &mut Region) -> Option<()> {
        let (mut pending, mut guessed) = (std::mem::take(&mut body.insts), Renaming::default());
        pending.reverse();
        while let Some(mut inst) = pending.pop() {
            guessed.apply_to(f, &mut inst);
            if let Some((condition, truth)) = assertion(&inst) {
                self.assume(f, condition, truth)?;
            } else if let Some(Guard { condition, stays, .. }) = Guard::of(&inst) {
                is_usual(f, self.shapes, condition, stays).then_some(())?;
                self.assume(f, condition, stays)?;
            } else if let Some(guess) = interior.guess(f, self.shapes, &inst) {
                self.assume(f, guess.condition, guess.truth)?;
                pending.extend(guess.insts.into_iter().rev());
                guessed.forward(inst.results(), &guess.results);
            } else if may_fault(&inst) || leaves(&inst) {
                return None;
            } else {
                if let Inst::Let(value) = inst {
                    self.strides.insert(value, self.derive(f, value));
                }
                self.shapes.note(f, &inst);
                body.insts.push(inst);
            }
        }
        body.exit.operands_mut(|value| *value = guessed.get(*value));
        let mut size = 0;
        body.walk(&mut |_| size += 1);
        (size <= MAX_SIZE).then_some(())
    }

    /// Takes a condition for granted, if the first and the last iteration can vouch for it.
    fn assume(&mut self, f: &Function, condition: Value, truth: bool) -> Option<()> {
        let before = self.atoms.len();
        Atom::split(f, condition, truth, &mut |atom| self.atoms.push(atom));
        let is_linear = |atom: &Atom| match *atom {
            Atom::Order(_, a, b) => self.stride(f, a).and(self.stride(f, b)).is_some(),
            Atom::Is(value, _) => self.stride(f, value) == Some(0),
        };
        self.atoms[before..].iter().all(is_linear).then_some(())
    }

    /// Whether a load loses nothing if each lane makes it by itself: it is a gather, or the same in
    /// all lanes or in all iterations.
    fn suits_lanes(&self, f: &Function, from: &Address) -> bool {
        from.index.is_none_or(|index| {
            self.shapes.get(f, index).is_none()
                || self.shapes.step(f, index) == Some(0)
                || self.stride(f, index) == Some(0)
        })
    }
}

/// One of the two iterations that stand for all.
#[derive(Clone, Copy)]
enum End {
    First,
    Last,
}

/// Computes a loop's linear values as they are at its ends.
struct Endpoints<'a> {
    b: Builder<'a>,
    survey: Survey<'a>,
    names: [Renaming; 2],
    /// The values that must not wrap between the ends, and whether as signed numbers.
    unwrapped: Vec<(Value, bool)>,
    conditions: Vec<(Value, bool)>,
}

impl Endpoints<'_> {
    /// What a value that has a stride is at one end.
    fn at(&mut self, end: End, value: Value) -> Value {
        if self.survey.strides.get(value).is_some()
            && self.names[end as usize].get(value) == value
            && let Def::Op(mut op) = self.b.function.def(value)
        {
            if let Op::Cast(cast @ (CastOp::ZeroExtend | CastOp::SignExtend), inner) = op {
                self.forbid_wrapping(inner, cast == CastOp::SignExtend);
            }
            op.operands_mut(|operand| *operand = self.at(end, *operand));
            let copy = self.b.op(self.b.function.ty(value), op);
            self.names[end as usize].set(value, copy);
        }
        self.names[end as usize].get(value)
    }

    fn forbid_wrapping(&mut self, value: Value, signed: bool) {
        if self.survey.stride(self.b.function, value) != Some(0)
            && !self.unwrapped.contains(&(value, signed))
        {
            self.unwrapped.push((value, signed));
        }
    }

    fn require(&mut self, op: CompareOp, a: Value, b: Value) {
        self.conditions.push((self.b.compare(op, a, b), true));
    }

    /// Finds the ends, and gives the number of iterations.
    fn count(&mut self, counter: &Counter) -> Value {
        let Counter { param, start, order, .. } = *counter;
        self.names[End::First as usize].set(param, start);
        let (end, ty) = (self.at(End::First, counter.end), self.b.function.ty(param));
        self.require(order, start, end);
        let is_strict = matches!(order, CompareOp::ULt | CompareOp::SLt);
        if !is_strict && counter.flag.is_none() {
            // With no flag, a loop up to the greatest number would never end.
            let greatest = ty.mask() >> u32::from(order == CompareOp::SLe);
            self.conditions.push((self.b.compare_with(CompareOp::Ne, end, greatest), true));
        }
        // The position cancels out of `i - r..i + r`, so that a driver can see a constant.
        let [span, short_span] = [ty, Type::I32].map(|ty| {
            let mut span = Terms::new(ty, -i64::from(is_strict));
            span.add(self.b.function, end, 1);
            span.add(self.b.function, start, -1);
            span.compute(&mut self.b, Some)
        });
        self.conditions.push((self.b.compare_with(CompareOp::ULt, span, MAX_ITERATIONS), true));
        let last = self.b.binary(BinaryOp::Add, start, span);
        self.names[End::Last as usize].set(param, last);
        self.b.binary_with(BinaryOp::Add, short_span, 1)
    }

    fn window(
        &mut self,
        signature: &Signature,
        result: Value,
        from: &Address,
        source: SourceId,
    ) -> Option<Window> {
        let Base::Root(Root::Buffer(buffer)) = from.base else { return None };
        let (f, index, param) = (&*self.b.function, from.index?, signature.param(buffer));
        let (size, stride) = (f.ty(result).size(), self.survey.stride(f, index)?);
        let is_element = [from.scale, param.layout.size()] == [size; 2]
            && from.offset.is_multiple_of(size)
            && f.ty(index) == Type::I64;
        if !is_element || !matches!(size, 4 | 8) || stride.abs() != 1 || param.kind.is_writable() {
            return None;
        }
        let first = self.at(End::First, index);
        let first = self.b.binary_with(BinaryOp::Add, first, (from.offset / size).into());
        let (argument, rises) = (param.offset, stride > 0);
        Some(Window { result, buffer, argument, size, first, rises, source })
    }

    fn premises(mut self) -> Premises {
        for atom in std::mem::take(&mut self.survey.atoms) {
            match atom {
                Atom::Is(value, truth) => {
                    let first = self.at(End::First, value);
                    self.conditions.push((first, truth));
                }
                Atom::Order(op, a, b) => {
                    for side in [a, b] {
                        self.forbid_wrapping(side, matches!(op, CompareOp::SLt | CompareOp::SLe));
                    }
                    for end in [End::First, End::Last] {
                        let (a, b) = (self.at(end, a), self.at(end, b));
                        self.require(op, a, b);
                    }
                }
            }
        }
        let mut done = 0;
        while let Some(&(value, signed)) = self.unwrapped.get(done) {
            done += 1;
            let [first, last] = [End::First, End::Last].map(|end| self.at(end, value));
            let rises = self.survey.stride(self.b.function, value) > Some(0);
            let (low, high) = if rises { (first, last) } else { (last, first) };
            self.require(if signed { CompareOp::SLe } else { CompareOp::ULe }, low, high);
        }
        Premises { insts: self.b.insts, conditions: self.conditions }
    }
}
