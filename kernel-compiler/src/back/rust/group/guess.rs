//! Guesses that a group is far from any edge: that its checks pass, its boundary tests go one way and its clamps do nothing.
//!
//! A guess is about positional values, so their [spans](super::span) can test it for all threads before any runs.

use kernel_ir::{
    BinaryOp, CompareOp, Def, Exit, Function, IdMap, Inst, Label, Op, Query, Region, Type, UnaryOp,
    Value,
};

use super::domain::Domain;
use super::span::{Comparison, has_span, test};
use crate::back::rust::Writer;
use crate::back::rust::suitability::each_exit;
use crate::passes::{Class, Classes};

/// A constant up to this is taken for a lower bound, and any other value for an upper one.
const NEAR_ZERO: u64 = 64;

pub struct Guesses<'a> {
    f: &'a Function,
    classes: &'a Classes,
    /// The threads that they are about.
    pub domain: Domain,
    may_guess: bool,
    known: IdMap<Value, bool>,
    tried: IdMap<Value, ()>,
    /// What must hold for them to be right.
    made: Vec<Comparison>,
}

impl<'a> Guesses<'a> {
    pub fn new(f: &'a Function, classes: &'a Classes, domain: Domain, may_guess: bool) -> Self {
        let (known, tried, made) = Default::default();
        Guesses { f, classes, domain, may_guess, known, tried, made }
    }

    pub fn are_any(&self) -> bool {
        !self.made.is_empty() || self.domain.proviso.is_some()
    }

    /// An expression that is true only if they are right.
    pub fn test(&self, writer: &Writer) -> String {
        test(writer, self.classes, &self.domain, &self.made)
    }

    pub fn know(&mut self, condition: Value, truth: bool) {
        self.known.insert(condition, truth);
    }

    pub fn known(&self, condition: Value) -> Option<bool> {
        self.known.get(condition).copied()
    }

    /// Guesses a condition's truth, and gives whether that can be tested.
    pub fn assume(&mut self, condition: Value, truth: bool) -> bool {
        if let Some(known) = self.known(condition) {
            return known == truth;
        }
        let is_made = match self.f.def(condition) {
            _ if !self.may_guess => false,
            _ if self.classes.class(condition) == Class::Uniform => {
                self.made.push(Comparison::Is(condition, truth));
                return true;
            }
            _ if self.classes.class(condition) == Class::Varying => false,
            Def::Op(Op::Unary(UnaryOp::Not, a)) => self.assume(a, !truth),
            Def::Op(Op::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b)) => {
                (op == BinaryOp::And) == truth && self.assume(a, truth) && self.assume(b, truth)
            }
            Def::Op(Op::Compare(op, a, b)) => self.assume_order(op, a, b, truth),
            _ => false,
        };
        if is_made {
            self.know(condition, truth);
        }
        is_made
    }

    fn assume_order(&mut self, op: CompareOp, a: Value, b: Value, truth: bool) -> bool {
        let comparison = Comparison::of(op, a, b, truth)
            .filter(|_| [a, b].iter().all(|&it| has_span(self.f, self.classes, it)));
        self.made.extend(comparison.filter(|it| !self.made.contains(it)));
        comparison.is_some()
    }

    /// The truth of a branch's condition, if it is known or can be guessed.
    fn decide(&mut self, condition: Value) -> Option<bool> {
        // Conditions may share parts at every level, so each is tried once.
        if self.known(condition).is_some() || self.tried.insert(condition, ()).is_some() {
            return self.known(condition);
        }
        let truth = match self.f.def(condition) {
            _ if self.classes.class(condition) == Class::Uniform => return None,
            Def::Op(Op::Unary(UnaryOp::Not, a)) => self.decide(a).map(|it| !it),
            Def::Op(Op::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b)) => {
                let decisive = Some(op == BinaryOp::Or);
                match self.decide(a) {
                    first if first == decisive => first,
                    first => self.decide(b).filter(|&it| first.is_some() || Some(it) == decisive),
                }
            }
            Def::Op(Op::Compare(op, a, b)) => self.away_from_edges(op, a, b),
            _ => None,
        };
        truth.inspect(|&truth| self.know(condition, truth))
    }

    fn away_from_edges(&mut self, op: CompareOp, a: Value, b: Value) -> Option<bool> {
        let classes = [a, b].map(|it| self.classes.class(it));
        let (own, bound) = match classes {
            [Class::Positional, Class::Uniform] => (a, b),
            [Class::Uniform, Class::Positional] => (b, a),
            _ => return None,
        };
        let size = |bits| self.f.ty(bound).signed(bits).unsigned_abs();
        let is_lower = self.f.as_constant(bound).is_some_and(|bits| size(bits) <= NEAR_ZERO);
        let truth = match op {
            CompareOp::Eq => false,
            CompareOp::Ne => true,
            _ => is_lower == (own == b),
        };
        (self.may_guess && self.moves(own) && self.assume_order(op, a, b, truth)).then_some(truth)
    }

    /// Whether a value goes along with the group or with a loop, so that few of its spans hold an edge.
    fn moves(&self, value: Value) -> bool {
        use BinaryOp::*;
        match self.f.def(value) {
            Def::Const(_) => false,
            _ if self.classes.class(value) == Class::Uniform => true,
            Def::Op(Op::Query(query, _)) => query == Query::GridIndex,
            Def::Op(Op::Cast(_, a)) => self.f.ty(a) != Type::Bool && self.moves(a),
            Def::Op(Op::Binary(Add | Sub, a, b)) => self.moves(a) || self.moves(b),
            Def::Op(Op::Binary(Mul | Shl | UDiv | UShr | UMin | UMax | SMin | SMax, a, b)) => {
                [a, b].iter().any(|&it| self.classes.class(it) != Class::Uniform && self.moves(it))
            }
            _ => false,
        }
    }

    /// The operand that a positional operation gives, if that can be guessed.
    pub fn choose(&mut self, op: Op) -> Option<Value> {
        use BinaryOp::*;
        let (is_first, a, b) = match op {
            Op::Select(condition, a, b) => (self.decide(condition), a, b),
            Op::Binary(UMin, a, b) => (self.away_from_edges(CompareOp::ULe, a, b), a, b),
            Op::Binary(SMin, a, b) => (self.away_from_edges(CompareOp::SLe, a, b), a, b),
            Op::Binary(UMax, a, b) => (self.away_from_edges(CompareOp::ULe, b, a), a, b),
            Op::Binary(SMax, a, b) => (self.away_from_edges(CompareOp::SLe, b, a), a, b),
            _ => return None,
        };
        Some(if is_first? { a } else { b })
    }

    /// A copy of a region without the checks and the arms that guesses remove.
    pub fn apply(&mut self, region: &Region) -> Region {
        let (mut insts, may_guess) = (Vec::new(), self.may_guess);
        let mut exit = &region.exit;
        let mut left = Vec::from_iter(region.insts.iter().rev());
        while let Some(inst) = left.pop() {
            match *inst {
                Inst::Check { condition, .. } if self.assume(condition, true) => {}
                Inst::If { label, ref results, condition, ref then, ref otherwise } => {
                    let results = results.clone();
                    match self.decide(condition).map(|it| if it { then } else { otherwise }) {
                        Some(arm) if !breaks_to(arm, label) => {
                            (left, exit) = (arm.insts.iter().rev().collect(), &arm.exit)
                        }
                        Some(arm) => {
                            insts.push(Inst::Block { label, results, body: self.apply(arm) })
                        }
                        None => {
                            // A check that only some positions get to may well fail at the others.
                            let could = self.may_guess;
                            self.may_guess &= self.classes.class(condition) != Class::Positional;
                            let (then, otherwise) = (self.apply(then), self.apply(otherwise));
                            self.may_guess |=
                                could && breaks_to(&then, label) && breaks_to(&otherwise, label);
                            insts.push(Inst::If { label, results, condition, then, otherwise });
                        }
                    }
                }
                Inst::Block { label, ref results, ref body } => insts.push(Inst::Block {
                    label,
                    results: results.clone(),
                    body: self.apply(body),
                }),
                _ => insts.push(inst.clone()),
            }
        }
        self.may_guess = may_guess;
        Region { insts, exit: exit.clone() }
    }
}

fn breaks_to(region: &Region, label: Label) -> bool {
    let mut found = false;
    each_exit(region, &mut |exit| found |= matches!(exit, Exit::Break(to, _) if *to == label));
    found
}
