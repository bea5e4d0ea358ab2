//! Tests comparisons for all of a group's threads at once, by interval arithmetic with the runtime's `Span`.

use std::fmt::Write;

use kernel_ir::{BinaryOp, CastOp, CompareOp, Def, Function, Id, IdMap, Op, Query, Value};

use super::domain::Domain;
use crate::back::rust::op::bits;
use crate::back::rust::{Writer, put};
use crate::passes::{Class, Classes};

/// Something that is to hold in all threads.
#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    /// A uniform condition has this truth.
    Is(Value, bool),
    /// It is not `Eq`.
    Holds(CompareOp, Value, Value),
}

impl Comparison {
    pub fn of(op: CompareOp, a: Value, b: Value, truth: bool) -> Option<Comparison> {
        use CompareOp::*;
        let opposite = match op {
            ULt | ULe | SLt | SLe | Ne if truth => return Some(Comparison::Holds(op, a, b)),
            Eq if !truth => Ne,
            ULt => ULe,
            ULe => ULt,
            SLt => SLe,
            SLe => SLt,
            _ => return None,
        };
        Some(Comparison::Holds(opposite, b, a))
    }
}

pub fn has_span(f: &Function, classes: &Classes, value: Value) -> bool {
    use BinaryOp::*;
    let has = |value| has_span(f, classes, value);
    f.ty(value).is_int()
        && match (classes.class(value), f.def(value)) {
            (Class::Uniform, _) => true,
            (Class::Positional, Def::Op(op)) => match op {
                Op::Query(..) => true,
                Op::Cast(CastOp::ZeroExtend | CastOp::SignExtend | CastOp::Truncate, a) => has(a),
                Op::Binary(Shl | UShr | UDiv | URem, a, b) => {
                    has(a) && classes.class(b) == Class::Uniform
                }
                Op::Binary(Add | Sub | Mul | And | Or | Xor | UMin | UMax | SMin | SMax, a, b)
                | Op::Select(_, a, b) => has(a) && has(b),
                _ => false,
            },
            _ => false,
        }
}

/// An expression that is true only if all the comparisons hold throughout a domain.
pub fn test(writer: &Writer, classes: &Classes, domain: &Domain, all: &[Comparison]) -> String {
    let mut spans = Spans { writer, classes, domain, named: IdMap::default(), text: String::new() };
    let tests = all.iter().map(|&comparison| match comparison {
        Comparison::Is(value, truth) => format!("{} == {truth}", writer.operand(value)),
        Comparison::Holds(op, a, b) => {
            let is_signed = matches!(op, CompareOp::SLt | CompareOp::SLe);
            let [a, b] = [a, b].map(|it| spans.ordered(it, is_signed));
            match op {
                CompareOp::ULt | CompareOp::SLt => format!("{a}.last() < {b}.0"),
                CompareOp::ULe | CompareOp::SLe => format!("{a}.last() <= {b}.0"),
                _ => format!("({a}.last() < {b}.0 || {b}.last() < {a}.0)"),
            }
        }
    });
    let tests = Vec::from_iter(domain.proviso.clone().into_iter().chain(tests));
    format!("({{ {} {} }})", spans.text, tests.join(" && "))
}

struct Spans<'a> {
    writer: &'a Writer<'a>,
    classes: &'a Classes,
    domain: &'a Domain,
    named: IdMap<Value, ()>,
    text: String,
}

impl Spans<'_> {
    fn word(&self, value: Value) -> String {
        bits(self.writer.function.ty(value), &self.writer.operand(value))
    }

    /// What makes the order of signed values that of unsigned ones.
    fn bias(&self, value: Value) -> String {
        format!("Span({}, 0)", 1u64 << (self.writer.function.ty(value).bits() - 1))
    }

    /// A value's span, such that it does not wrap. That of a signed one is biased.
    fn ordered(&mut self, value: Value, is_signed: bool) -> String {
        let (span, mask) = (self.of(value), self.writer.function.ty(value).mask());
        match is_signed {
            true => format!("{span}.plus({}).within({mask})", self.bias(value)),
            false if self.classes.class(value) == Class::Uniform => span,
            false => format!("{span}.within({mask})"),
        }
    }

    fn of(&mut self, value: Value) -> String {
        let (Class::Positional, Def::Op(op)) =
            (self.classes.class(value), self.writer.function.def(value))
        else {
            return format!("Span({}, 0)", self.word(value));
        };
        if self.named.insert(value, ()).is_none() {
            let span = self.computed(op);
            put!(self.text, "let r{} = {span};", value.index());
        }
        format!("r{}", value.index())
    }

    fn computed(&mut self, op: Op) -> String {
        match op {
            Op::Query(Query::GridIndex, axis) => {
                format!("{}.plus(Span({}, 0))", self.domain.span(axis), self.writer.origin(axis))
            }
            Op::Query(_, axis) => self.domain.span(axis),
            Op::Cast(CastOp::Truncate, a) => self.of(a),
            Op::Cast(CastOp::ZeroExtend, a) => self.ordered(a, false),
            Op::Cast(_, a) => format!("{}.minus({})", self.ordered(a, true), self.bias(a)),
            Op::Select(_, a, b) => {
                format!("{}.hull({})", self.ordered(a, false), self.ordered(b, false))
            }
            Op::Binary(op, a, b) => self.binary(op, a, b),
            _ => unreachable!("{op:?} has no span"),
        }
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> String {
        use BinaryOp::*;
        let [x, y] = [a, b].map(|it| match op {
            Add | Sub | Mul | Shl => self.of(it),
            _ => self.ordered(it, matches!(op, SMin | SMax)),
        });
        let power = format!("1u64 << ({y}.0 % {})", self.writer.function.ty(a).bits());
        match op {
            Add => format!("{x}.plus({y})"),
            Sub => format!("{x}.minus({y})"),
            Mul => format!("{x}.times({y})"),
            Shl => format!("{x}.times(Span({power}, 0))"),
            UShr => format!("{x}.over({power})"),
            UDiv => format!("{x}.over({y}.0)"),
            URem => format!("Span(0, u64::saturating_sub({y}.0, 1))"),
            And => format!("Span(0, u64::min({x}.last(), {y}.last()))"),
            Or | Xor => format!("Span::of_bits({x}.last() | {y}.last())"),
            UMin => format!("{x}.lesser({y})"),
            UMax => format!("{x}.greater({y})"),
            SMin => format!("{x}.lesser({y}).minus({})", self.bias(a)),
            SMax => format!("{x}.greater({y}).minus({})", self.bias(a)),
            _ => unreachable!("{op:?} has no span"),
        }
    }
}
