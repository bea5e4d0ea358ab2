//! A *sweep* is some instructions in a loop over the group's threads.
//!
//! LLVM vectorises such a loop if it has no checks, and does best if it has no branches. So a sweep may have a fast form, in
//! which [guesses](super::guess) stand for those, and each arm of a branch has only [its own threads](super::domain).

use std::fmt::Write;

use kernel_ir::{Axis, CastOp, Def, Exit, Function, Id, IdMap, Inst, Op, Query, Region, Value};

use super::GroupWriter;
use super::domain::Domain;
use super::guess::Guesses;
use crate::back::rust::suitability::may_fault;
use crate::back::rust::{Place, put};
use crate::passes::Class;

/// A sweep's code for some of the threads.
struct Part<'a> {
    body: Region,
    guesses: Guesses<'a>,
}

/// Visits each operand in a region.
pub fn operands(f: &Function, region: &Region, visit: &mut impl FnMut(Value)) {
    for inst in &region.insts {
        match inst {
            Inst::Let(value) => {
                if let Def::Op(op) = f.def(*value) {
                    op.operands(&mut *visit);
                }
            }
            Inst::Block { .. } => {}
            Inst::If { condition, .. } => visit(*condition),
            Inst::Loop { init, .. } => init.iter().for_each(|&value| visit(value)),
            _ => inst.clone().operands_mut(|value| visit(*value)),
        }
        inst.regions(|inner| operands(f, inner, visit));
    }
    region.exit.clone().operands_mut(|value| visit(*value));
}

fn has_loop(inst: &Inst) -> bool {
    let mut found = matches!(inst, Inst::Loop { .. });
    inst.regions(|inner| found = found || inner.insts.iter().any(has_loop));
    found
}

/// Whether it only gives values.
fn is_trivial(region: &Region) -> bool {
    !matches!(region.exit, Exit::Fault(_))
        && region.insts.iter().all(|it| matches!(it, Inst::Block { body, .. } if is_trivial(body)))
}

impl<'a> GroupWriter<'a> {
    pub(super) fn guesses(&self, may_guess: bool) -> Guesses<'a> {
        Guesses::new(self.f, self.classes, Domain::whole(self.group), may_guess)
    }

    /// Whether an instruction is better in a sweep of its own.
    pub(super) fn stands_alone(&self, inst: &Inst) -> bool {
        has_loop(inst) || self.split(inst).is_some()
    }

    /// Writes the open sweep.
    pub(super) fn close(&mut self) {
        self.close_and_pass(&[], &[]);
    }

    /// The same, and gives each varying receiver its value.
    pub(super) fn close_and_pass(&mut self, receivers: &[Value], values: &[Value]) {
        let pairs =
            receivers.iter().zip(values).filter(|&(&to, &from)| !self.is_uniform(to) && to != from);
        let (mut outputs, mut values): (Vec<_>, Vec<_>) = pairs.unzip();
        let insts = std::mem::take(&mut self.open);
        let mut body = Region { insts, exit: Exit::Return(values.clone()) };
        let mut inside = IdMap::default();
        operands(self.f, &body, &mut |value| *inside.entry(value).get_or_insert(0) += 1);
        for &value in body.insts.iter().flat_map(Inst::results) {
            if self.uses.get(value) > inside.get(value) {
                outputs.push(value);
                values.push(value);
            }
        }
        body.exit = Exit::Return(values);
        self.sweep(body, &outputs, false);
    }

    /// Writes the rest of a region, whose exits all have these receivers.
    pub(super) fn tail(&mut self, insts: &[Inst], exit: &Exit, receivers: &[Value]) {
        if insts.first().is_some_and(|it| self.split(it).is_some()) || insts.iter().any(has_loop) {
            self.close();
        }
        let mut body = Region { insts: std::mem::take(&mut self.open), exit: exit.clone() };
        body.insts.extend_from_slice(insts);
        self.return_instead(&mut body, receivers);
        let outputs = Vec::from_iter(receivers.iter().copied().filter(|&it| !self.is_uniform(it)));
        self.sweep(body, &outputs, true);
    }

    fn return_instead(&self, region: &mut Region, receivers: &[Value]) {
        for inst in &mut region.insts {
            inst.regions_mut(|inner| self.return_instead(inner, receivers));
        }
        if let Exit::Break(label, values) | Exit::Continue(label, values) = &region.exit
            && self.constructs.get(*label).is_some()
        {
            let varying = receivers.iter().zip(values).filter(|it| !self.is_uniform(*it.0));
            region.exit = Exit::Return(varying.map(|it| *it.1).collect());
        }
    }

    /// Computes the uniform values of a region here, and leaves the positional ones to be imported.
    fn hoist(&mut self, region: &mut Region) {
        region.insts.retain_mut(|inst| {
            inst.regions_mut(|inner| self.hoist(inner));
            let Inst::Let(value) = *inst else { return true };
            if self.is_uniform(value) {
                self.writer.inst(inst);
            }
            self.classes.class(value) == Class::Varying
        });
    }

    /// `body` returns a thread's values of the `outputs`.
    fn sweep(&mut self, mut body: Region, outputs: &[Value], is_tail: bool) {
        self.hoist(&mut body);
        if is_trivial(&body) && outputs.is_empty() {
            return;
        }
        let (threads, can_fault) = (self.group.threads(), may_fault(&body));
        let is_row = self.is_row();
        let (mut fast, mut tests, mut is_general) = (String::new(), Vec::new(), true);
        if !body.insts.iter().any(has_loop) || body.insts.iter().any(|it| self.split(it).is_some())
        {
            for Part { body, mut guesses } in self.parts(&body, outputs, is_tail) {
                if !(is_trivial(&body) && outputs.is_empty()) {
                    let thread = self.thread(&body, outputs, &mut guesses);
                    fast += &guesses.domain.repeat(&thread, is_row && self.may_be_short);
                }
                tests.extend(guesses.are_any().then(|| guesses.test(&self.writer)));
            }
            // Values that are only copied do no harm to a thread that has ended.
            if self.may_be_short && !is_row && !is_trivial(&body) {
                tests.push(format!("live == {threads}"));
            }
            is_general = !tests.is_empty();
        }
        let mut code = fast;
        if is_general {
            let thread = self.thread(&body, outputs, &mut self.guesses(false));
            let general = Domain::whole(self.group).repeat_singly(&thread);
            code = match tests.is_empty() {
                true => general,
                false => format!("if {} {{ {code} }} else {{ {general} }}", tests.join(" && ")),
            };
        }
        if can_fault {
            put!(self.writer.text, "'sweep: {{ {code} }} if live == 0 {{ return ending }}");
        } else {
            put!(self.writer.text, "{code}");
        }
        self.may_be_short |= can_fault;
    }

    /// The parts of the fast form, in order.
    fn parts(&self, body: &Region, outputs: &[Value], is_tail: bool) -> Vec<Part<'a>> {
        let part = |mut guesses: Guesses<'a>| Part { body: guesses.apply(body), guesses };
        let may_guess = !body.insts.iter().any(has_loop);
        let Some((test, sides)) = body.insts.first().and_then(|it| self.split(it)) else {
            return vec![part(self.guesses(may_guess))];
        };
        let mut are_sound = true;
        let mut parts = Vec::from(sides.map(|(truth, domain)| {
            let mut guesses = self.guesses(may_guess && domain.is_some());
            guesses.know(test, truth);
            let is_exact = domain.map(|domain| guesses.domain = domain).is_some();
            let part = part(guesses);
            // One that is not exact runs for all threads, and the other then overwrites its own. A tail's outputs may be its
            // inputs too.
            are_sound &= is_exact || is_trivial(&part.body) && (outputs.is_empty() || !is_tail);
            part
        }));
        // A fault ends the sweep, and only in a row do all of the second part's threads come later.
        if !self.is_row() && may_fault(&parts[0].body) {
            parts.reverse();
            are_sound &= !may_fault(&parts[0].body);
        }
        if are_sound {
            parts
        } else {
            vec![Part { body: body.clone(), guesses: self.guesses(false) }]
        }
    }

    fn is_row(&self) -> bool {
        self.group.size[0] == self.group.threads()
    }

    /// The code of thread `t`.
    fn thread(&mut self, body: &Region, outputs: &[Value], guesses: &mut Guesses) -> String {
        let (imports, outer) = (self.imports(body, guesses), std::mem::take(&mut self.writer.text));
        self.writer.place = Place::Sweep;
        self.writer.region(body);
        self.writer.place = Place::Group;
        let code = std::mem::replace(&mut self.writer.text, outer);
        let stores = String::from_iter(
            outputs.iter().map(|&it| format!("{} = v{};", self.element(it), it.index())),
        );
        format!("{imports} {} 'thread: {{ {code} }}; {stores}", self.writer.binding(outputs))
    }

    /// Defines the values of thread `t` that a region uses, and that are neither uniform nor its own.
    pub(super) fn imports(&mut self, region: &Region, guesses: &mut Guesses) -> String {
        let (mut defined, mut text) = (IdMap::default(), String::new());
        region.walk(&mut |inst| {
            let params = if let Inst::Loop { params, .. } = inst { &params[..] } else { &[] };
            inst.results().iter().chain(params).for_each(|&value| _ = defined.insert(value, ()));
        });
        operands(self.f, region, &mut |value| self.import(value, guesses, &mut defined, &mut text));
        text
    }

    fn import(
        &mut self,
        value: Value,
        guesses: &mut Guesses,
        defined: &mut IdMap<Value, ()>,
        text: &mut String,
    ) {
        if self.is_uniform(value) || defined.insert(value, ()).is_some() {
            return;
        }
        let expression = match (self.classes.class(value), self.f.def(value)) {
            (Class::Positional, Def::Op(op)) => {
                if let Some(truth) = guesses.known(value) {
                    truth.to_string()
                } else if let Some(same) = guesses.choose(op) {
                    self.import(same, guesses, defined, text);
                    self.writer.operand(same)
                } else if let Some(axis) = self.widened_position(op) {
                    format!("t{}", axis.name())
                } else {
                    op.operands(|operand| self.import(operand, guesses, defined, text));
                    self.writer.expression(value)
                }
            }
            _ => self.element(value),
        };
        put!(text, "let v{} = {expression};", value.index());
    }

    /// LLVM does not always see that a position survives being cut to 32 bits.
    fn widened_position(&self, op: Op) -> Option<Axis> {
        let Op::Cast(CastOp::ZeroExtend, narrow) = op else { return None };
        match self.f.def(narrow) {
            Def::Op(Op::Query(Query::GroupThread, axis)) => Some(axis),
            _ => None,
        }
    }
}
