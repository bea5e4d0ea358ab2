//! Which loops are sure to end, and which to end soon.

use kernel_ir::{BinaryOp, CompareOp, Def, Exit, Function, Inst, Label, Op, Region, Type, Value};

use super::suitability::{address_of, each_exit};

/// The iterations that count as few.
const FEW: u64 = 1 << 10;

struct Loop<'a> {
    function: &'a Function,
    label: Label,
    params: &'a [Value],
    init: &'a [Value],
    body: &'a Region,
}

/// Whether it first compares a parameter, which goes up by one, with a fixed bound.
pub fn is_counted(function: &Function, inst: &Inst) -> bool {
    Loop::of(function, inst).is_some_and(|it| it.count().is_some())
}

/// How many iterations a loop can make. Only one of any length must ask in each whether to stop, which keeps LLVM from
/// unrolling it.
#[derive(PartialEq)]
pub enum Length {
    Few,
    /// No more than some memory has elements.
    Memory,
    /// Any number, or it has a loop in it.
    Any,
}

pub fn length(function: &Function, inst: &Inst) -> Length {
    let it = Loop::of(function, inst).expect("it is a loop");
    let mut is_innermost = true;
    it.body.walk(&mut |inner| is_innermost &= !matches!(inner, Inst::Loop { .. }));
    let is_few = |value| function.as_constant(value).is_some_and(|bits| bits <= FEW);
    match is_innermost {
        true if it.count().is_some_and(|ends| ends.into_iter().all(is_few)) => Length::Few,
        true if !it.can_continue_in_place(it.body) => Length::Memory,
        _ => Length::Any,
    }
}

impl<'a> Loop<'a> {
    fn of(function: &'a Function, inst: &'a Inst) -> Option<Self> {
        let Inst::Loop { label, params, init, body, .. } = inst else { return None };
        Some(Loop { function, label: *label, params, init, body })
    }

    fn is_fixed(&self, value: Value) -> bool {
        let mut is_fixed = !self.params.contains(&value);
        self.body.walk(&mut |inst| {
            is_fixed &= !inst.results().contains(&value)
                && !matches!(inst, Inst::Loop { params, .. } if params.contains(&value));
        });
        is_fixed
    }

    /// The constant that each iteration adds to a parameter.
    fn step(&self, param: Value) -> Option<u64> {
        let (index, mut steps) = (self.params.iter().position(|&it| it == param)?, Vec::new());
        each_exit(self.body, &mut |exit| match exit {
            Exit::Continue(label, values) if *label == self.label => {
                steps.push(match self.function.def(values[index]) {
                    Def::Op(Op::Binary(BinaryOp::Add, old, step)) if old == param => {
                        self.function.as_constant(step)
                    }
                    _ => None,
                })
            }
            _ => {}
        });
        steps.dedup();
        if let [step] = steps[..] { step } else { None }
    }

    /// The counter's first value, and its bound.
    fn count(&self) -> Option<[Value; 2]> {
        let Inst::If { label: test, condition, otherwise, .. } =
            self.body.insts.iter().find(|it| it.label().is_some())?
        else {
            return None;
        };
        let Def::Op(Op::Compare(CompareOp::ULt | CompareOp::SLt, counter, bound)) =
            self.function.def(*condition)
        else {
            return None;
        };
        let stays = matches!(otherwise.exit, Exit::Break(to, _) if to == *test)
            || matches!(otherwise.exit, Exit::Continue(to, _) if to == self.label);
        let first = self.init[self.params.iter().position(|&it| it == counter)?];
        (otherwise.insts.is_empty()
            && !stays
            && self.step(counter) == Some(1)
            && self.is_fixed(bound))
        .then_some([first, bound])
    }

    /// Whether a 64-bit index is a little further on in each iteration.
    fn walks(&self, index: Value) -> bool {
        let is_small = |bits: u64| (1..=1 << 20).contains(&(bits as i64).unsigned_abs());
        self.function.ty(index) == Type::I64
            && match self.function.def(index) {
                Def::Op(Op::Binary(BinaryOp::Add | BinaryOp::Sub, a, b)) => {
                    self.is_fixed(b) && self.walks(a) || self.is_fixed(a) && self.walks(b)
                }
                Def::Op(Op::Binary(BinaryOp::Mul, a, b)) => {
                    self.function.as_constant(b).is_some_and(is_small)
                        && self.step(a).is_some_and(is_small)
                }
                _ => self.step(index).is_some_and(is_small),
            }
    }

    /// Whether a path from a region's start may go round the loop without an access that walks.
    fn can_continue_in_place(&self, region: &Region) -> bool {
        for inst in &region.insts {
            if address_of(inst)
                .is_some_and(|at| at.scale > 0 && at.index.is_some_and(|index| self.walks(index)))
            {
                return false;
            }
            let mut can = false;
            inst.regions(|inner| can |= self.can_continue_in_place(inner));
            if can {
                return true;
            }
        }
        matches!(region.exit, Exit::Continue(label, _) if label == self.label)
    }
}
