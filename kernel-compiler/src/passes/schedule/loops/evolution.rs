//! Predicts the integers that move by the same amount in each iteration of a loop, and counts the iterations
//! for which conditions on them are sure to hold.

use kernel_ir::{
    BinaryOp, Builder, CastOp, CompareOp, Def, Function, IdMap, Op, Region, Signature, Type,
    UnaryOp, Value,
};

use crate::passes::rewrite::Renaming;
use crate::passes::schedule::conditions::Atom;

/// The most iterations that are counted, which keeps the count and its multiples from wrapping.
const MAX_ITERATIONS: u64 = 1 << 30;

/// How a value changes from iteration to iteration.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub(super) enum Variance {
    Invariant,
    /// By the same amount each time, as long as the evolution's tests hold.
    Affine,
    Unknown,
}

/// A parameter to which each iteration adds the same amount.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub param: Value,
    /// The two terms of the amount, which are still.
    step: [Option<Value>; 2],
}

/// Something that must hold in each iteration.
#[derive(Clone, Copy, PartialEq)]
enum Test {
    Holds(Atom),
    /// A value does not wrap, as a signed number or as an unsigned one.
    Stays(Value, bool),
    /// An `I64` has 32 bits.
    Fits(Value),
    /// `gap <= room`, where `room` falls as `counter` rises.
    Leaps {
        gap: Value,
        room: Value,
        counter: Value,
    },
}

/// An `I32` number of iterations.
#[derive(Clone, Copy)]
pub(super) struct Count {
    pub iterations: Value,
    /// If this is false, there are none.
    pub holds: Value,
}

pub(super) struct Evolution {
    /// For the values that the loop defines.
    variances: IdMap<Value, Variance>,
    pub counters: Vec<Counter>,
    tests: Vec<Test>,
    /// The values in the first iteration.
    firsts: Renaming,
    strides: IdMap<Value, Value>,
    /// If the count is to follow from this many tests alone, the first ones.
    deciding: Option<usize>,
}

impl Evolution {
    /// `next` is what the loop's one continue gives its parameters.
    pub fn new(f: &Function, [params, init, next]: [&[Value]; 3], body: &Region) -> Self {
        let (variances, counters, tests, firsts, strides) = Default::default();
        let mut evolution =
            Evolution { variances, counters, tests, firsts, strides, deciding: None };
        evolution.firsts.set_all(params, init);
        evolution.trace(f, params, body);
        let mut provisos = Vec::new();
        for ((&param, &init), &next) in params.iter().zip(init).zip(next) {
            if is_index(f.ty(param)) && f.def(init) != Def::Undef {
                let step = evolution.step(f, param, next, &mut provisos);
                evolution.counters.extend(step.map(|step| Counter { param, step }));
            }
        }
        evolution.trace(f, params, body);
        evolution.tests = provisos;
        evolution
    }

    fn trace(&mut self, f: &Function, params: &[Value], body: &Region) {
        for &param in params {
            let counts = self.counters.iter().any(|counter| counter.param == param);
            self.variances.insert(param, if counts { Variance::Affine } else { Variance::Unknown });
        }
        body.walk(&mut |inst| {
            for &value in inst.results() {
                self.variances.insert(value, self.derive(f, value));
            }
        });
    }

    pub fn variance(&self, f: &Function, value: Value) -> Variance {
        match self.variances.get(value) {
            Some(variance) => *variance,
            None if matches!(f.def(value), Def::Undef) => Variance::Unknown,
            None => Variance::Invariant,
        }
    }

    fn derive(&self, f: &Function, value: Value) -> Variance {
        use BinaryOp::{Add, Mul, Shl, Sub};
        let Def::Op(op) = f.def(value) else { return Variance::Unknown };
        let mut most = Variance::Invariant;
        op.operands(|operand| most = most.max(self.variance(f, operand)));
        let is_linear = match op {
            Op::Binary(Add | Sub, ..) => true,
            Op::Binary(Mul, a, b) => self.variance(f, a) != self.variance(f, b),
            Op::Binary(Shl, _, count) => f.as_constant(count).is_some_and(|count| count < 32),
            Op::Cast(CastOp::Truncate | CastOp::ZeroExtend | CastOp::SignExtend, _) => true,
            _ => false,
        };
        let is_linear = is_linear && is_index(f.ty(value));
        if most == Variance::Affine && !is_linear { Variance::Unknown } else { most }
    }

    /// The terms that `next` adds to `param`. Ranges stop at their ends, so that may be so only under
    /// a proviso.
    fn step(
        &self,
        f: &Function,
        param: Value,
        next: Value,
        provisos: &mut Vec<Test>,
    ) -> Option<[Option<Value>; 2]> {
        let is_still = |value| self.variance(f, value) == Variance::Invariant;
        let added = |sum| match f.def(sum) {
            Def::Op(Op::Binary(BinaryOp::Add, a, b)) if a == param && is_still(b) => Some(b),
            Def::Op(Op::Binary(BinaryOp::Add, a, b)) if b == param && is_still(a) => Some(a),
            _ => None,
        };
        if let Some(step) = added(next) {
            return Some([Some(step), None]);
        }
        match f.def(next) {
            // `if param < end { param + 1 } else { param }`
            Def::Op(Op::Select(condition, sum, same))
                if let Def::Op(Op::Compare(op @ (CompareOp::ULt | CompareOp::SLt), a, end)) =
                    f.def(condition)
                    && (a, same) == (param, param)
                    && is_still(end) =>
            {
                let step = added(sum)?;
                provisos.push(Test::Holds(Atom::Order(op, param, end)));
                Some([Some(step), None])
            }
            // `sum + gap`, or `sum + min(gap, end - sum)`
            Def::Op(Op::Binary(BinaryOp::Add, a, b)) => {
                let (sum, rest) = if added(a).is_some() { (a, b) } else { (b, a) };
                let first = added(sum)?;
                if is_still(rest) {
                    return Some([Some(first), Some(rest)]);
                }
                let Def::Op(Op::Binary(BinaryOp::UMin, a, b)) = f.def(rest) else { return None };
                let (gap, room) = if is_still(a) { (a, b) } else { (b, a) };
                let is_room = matches!(f.def(room),
                    Def::Op(Op::Binary(BinaryOp::Sub, end, from)) if from == sum && is_still(end));
                (is_room && is_still(gap)).then(|| {
                    provisos.push(Test::Leaps { gap, room, counter: param });
                    [Some(first), Some(gap)]
                })
            }
            _ => None,
        }
    }

    /// Counts only the iterations in which a condition has this truth, if those can be counted.
    pub fn require(&mut self, f: &Function, condition: Value, truth: bool) -> bool {
        let (mut atoms, mut is_foreseeable) = (Vec::new(), true);
        Atom::split(f, condition, truth, &mut |atom| {
            is_foreseeable &= match atom {
                Atom::Is(value, _) => self.variance(f, value) == Variance::Invariant,
                Atom::Order(_, a, b) => {
                    let (a, b) = (self.variance(f, a), self.variance(f, b));
                    a.min(b) == Variance::Invariant && a.max(b) != Variance::Unknown
                }
            };
            atoms.push(atom);
        });
        if is_foreseeable {
            atoms.into_iter().for_each(|atom| self.add(Test::Holds(atom)));
        }
        is_foreseeable
    }

    /// Counts only the iterations in which an affine `I64` has 32 bits, as a narrow launch's lengths do.
    pub fn require_fit(&mut self, f: &Function, value: Value) {
        let is_checked = self.tests.iter().any(|test| {
            matches!(*test, Test::Holds(Atom::Order(CompareOp::ULt, index, len))
                if index == value && matches!(f.def(len), Def::Op(Op::Len(_))))
        });
        if !is_checked {
            self.add(Test::Fits(value));
        }
    }

    fn add(&mut self, test: Test) {
        if !self.tests.contains(&test) {
            self.tests.push(test);
        }
    }

    /// A condition's truth in the iterations that are counted, if it is one of the tests.
    pub fn truth(&self, f: &Function, condition: Value) -> Option<bool> {
        [true, false].into_iter().find(|&truth| {
            let mut all = true;
            Atom::split(f, condition, truth, &mut |atom| {
                all &= self.tests.contains(&Test::Holds(atom))
            });
            all
        })
    }

    /// Whether any test can end the loop by its variance.
    pub fn is_bounded(&self, f: &Function) -> bool {
        self.tests.iter().any(|test| {
            matches!(*test, Test::Holds(Atom::Order(_, a, b)) if self.variance(f, a) != self.variance(f, b))
        })
    }

    /// Whether any of the tests so far is against one of these values.
    pub fn ends_at_any(&self, f: &Function, values: &IdMap<Value, ()>) -> bool {
        let is_one = |it| self.variance(f, it) == Variance::Invariant && values.get(it).is_some();
        let is_against = |test: &Test| matches!(*test, Test::Holds(Atom::Order(_, a, b)) if is_one(a) || is_one(b));
        self.tests.iter().any(is_against)
    }

    /// Lets the tests so far decide the count, if a driver will know it from the specialization constants.
    /// Later tests then allow all of those iterations or none. Gives whether that is so.
    pub fn fix_count(&mut self, f: &Function, signature: &Signature) -> bool {
        let mut pending = Vec::new();
        for test in &self.tests {
            match *test {
                Test::Holds(Atom::Order(_, a, b)) | Test::Leaps { gap: a, room: b, .. } => {
                    pending.extend([a, b])
                }
                _ => {}
            }
        }
        let (mut seen, mut is_specialized) = (IdMap::default(), false);
        while let Some(value) = pending.pop() {
            match f.def(self.firsts.get(value)) {
                _ if seen.insert(value, ()).is_some() => {}
                Def::Const(_) => {}
                Def::Op(Op::Argument(at)) if signature.spec_word(at).is_some() => {
                    is_specialized = true
                }
                Def::Op(Op::Argument(_) | Op::Len(_) | Op::Query(..)) | Def::Bound | Def::Undef => {
                    return false;
                }
                Def::Op(op) => op.operands(|operand| pending.push(operand)),
            }
        }
        self.deciding = is_specialized.then_some(self.tests.len());
        is_specialized
    }

    /// Computes what an invariant or affine value is in the first iteration.
    pub fn first(&mut self, b: &mut Builder, value: Value) -> Value {
        self.firsts.recompute(b, value, &|it| self.variances.get(it).is_some())
    }

    /// Computes what each iteration adds to an invariant or affine value.
    pub fn stride(&mut self, b: &mut Builder, value: Value) -> Value {
        let ty = b.function.ty(value);
        if self.variance(b.function, value) == Variance::Invariant {
            return b.constant(ty, 0);
        }
        if let Some(&stride) = self.strides.get(value) {
            return stride;
        }
        let stride = match b.function.def(value) {
            Def::Op(Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), x, y)) => {
                let (x, y) = (self.stride(b, x), self.stride(b, y));
                b.binary(op, x, y)
            }
            Def::Op(Op::Binary(op, x, y)) => {
                let (steady, still) = if self.variance(b.function, x) == Variance::Invariant {
                    (y, x)
                } else {
                    (x, y)
                };
                let (stride, factor) = (self.stride(b, steady), self.first(b, still));
                b.binary(op, stride, factor)
            }
            Def::Op(Op::Cast(op, inner)) => {
                let stride = self.stride(b, inner);
                if op != CastOp::Truncate {
                    self.add(Test::Stays(inner, op == CastOp::SignExtend));
                }
                b.resize(stride, ty, falls(b.function, stride))
            }
            _ => {
                let counter = self.counters.iter().find(|counter| counter.param == value);
                let terms = counter.expect("an affine value comes of a counter").step;
                let zero = b.constant(ty, 0);
                terms.into_iter().flatten().fold(zero, |sum, term| {
                    let term = self.first(b, term);
                    b.binary(BinaryOp::Add, sum, term)
                })
            }
        };
        self.strides.insert(value, stride);
        stride
    }

    /// Computes a number of iterations, from the first on, in which all the tests hold.
    pub fn count(&mut self, b: &mut Builder) -> Count {
        let mut limits = Vec::new();
        let mut holds = b.constant(Type::Bool, 1);
        // A stride may need further tests.
        let (mut done, mut deciding) = (0, usize::MAX);
        while let Some(&test) = self.tests.get(done) {
            done += 1;
            let at_first = self.limit(b, test, &mut limits);
            holds = b.binary(BinaryOp::And, holds, at_first);
            if self.deciding == Some(done) {
                deciding = limits.len();
            }
        }

        // The index of the last iteration. Only the first limit is worth a division by a variable.
        let mut last = b.constant(Type::I32, MAX_ITERATIONS);
        let mut products = Vec::new();
        for (at, (room, stride)) in limits.into_iter().enumerate() {
            // Its low half is no greater, and seldom small where the whole is large. It must end
            // below the greatest stride, which stands for all that are greater.
            let room = b.resize(room, Type::I32, false);
            let room = b.binary_with(BinaryOp::UMin, room, i32::MAX as u64);
            let stride = b.binary_with(BinaryOp::UMin, stride, 1 << 31);
            let stride = b.resize(stride, Type::I32, false);
            if at >= deciding || (b.function.as_constant(stride).is_none() && at > 0) {
                products.push([room, stride]);
                continue;
            }
            let stride = b.binary_with(BinaryOp::UMax, stride, 1);
            let most = b.binary(BinaryOp::UDiv, room, stride);
            last = b.binary(BinaryOp::UMin, last, most);
        }
        for [room, stride] in products {
            let [room, stride, last] =
                [room, stride, last].map(|it| b.resize(it, Type::I64, false));
            let distance = b.binary(BinaryOp::Mul, stride, last);
            let fits = b.compare(CompareOp::ULe, distance, room);
            holds = b.binary(BinaryOp::And, holds, fits);
        }
        Count { iterations: b.binary_with(BinaryOp::Add, last, 1), holds }
    }

    /// Gives whether a test holds in the first iteration. Lists how far its affine value may then move,
    /// and how far it does in each iteration.
    fn limit(&mut self, b: &mut Builder, test: Test, limits: &mut Vec<(Value, Value)>) -> Value {
        let yes = b.constant(Type::Bool, 1);
        let (op, left, right) = match test {
            Test::Holds(Atom::Is(value, truth)) => {
                let first = self.first(b, value);
                return if truth { first } else { b.unary(UnaryOp::Not, first) };
            }
            Test::Holds(Atom::Order(op, left, right)) => (op, left, right),
            Test::Fits(value) => (CompareOp::ULe, value, b.constant(Type::I64, u32::MAX.into())),
            Test::Leaps { gap, room, counter } => {
                let (gap, room) = (self.first(b, gap), self.first(b, room));
                limits.push((b.binary(BinaryOp::Sub, room, gap), self.stride(b, counter)));
                return b.compare(CompareOp::ULe, gap, room);
            }
            Test::Stays(value, signed) => {
                limits.push(self.before_wrapping(b, value, signed));
                return yes;
            }
        };
        let (low, high) = (self.first(b, left), self.first(b, right));
        let is_left = self.variance(b.function, left) == Variance::Affine;
        let moving = if is_left { left } else { right };
        if self.variance(b.function, moving) == Variance::Affine {
            let stride = self.stride(b, moving);
            if falls(b.function, stride) == is_left {
                let signed = matches!(op, CompareOp::SLt | CompareOp::SLe);
                limits.push(self.before_wrapping(b, moving, signed));
            } else {
                let strict = matches!(op, CompareOp::ULt | CompareOp::SLt);
                let gap = b.binary(BinaryOp::Sub, high, low);
                limits.push((b.binary_with(BinaryOp::Sub, gap, strict.into()), size(b, stride)));
            }
        }
        b.compare(op, low, high)
    }

    fn before_wrapping(&mut self, b: &mut Builder, value: Value, signed: bool) -> (Value, Value) {
        let (first, stride) = (self.first(b, value), self.stride(b, value));
        let sign = u64::from(signed) << (b.function.ty(value).bits() - 1);
        let above_least = b.binary_with(BinaryOp::Xor, first, sign);
        let room = match falls(b.function, stride) {
            true => above_least,
            false => b.unary(UnaryOp::Not, above_least),
        };
        (room, size(b, stride))
    }
}

fn is_index(ty: Type) -> bool {
    matches!(ty, Type::I32 | Type::I64)
}

/// Whether a stride is taken as negative. One that is not a constant never is.
fn falls(f: &Function, stride: Value) -> bool {
    f.as_constant(stride).is_some_and(|bits| f.ty(stride).signed(bits) < 0)
}

fn size(b: &mut Builder, stride: Value) -> Value {
    if falls(b.function, stride) { b.unary(UnaryOp::Neg, stride) } else { stride }
}
