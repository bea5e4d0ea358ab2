//! Writes a group kernel as code that one host thread runs for a whole group.
//!
//! Uniform values and [lifted](Classes) constructs stand outside the loops over threads, which are [`sweep`]s. A varying
//! value that outlives its sweep is kept in an array.
//!
//! A fault ends the threads from its own on, and the others go on to the next barrier, since one of them may fault too. So the
//! first `live` threads are running, and thread 0 always is.

mod domain;
mod guess;
mod span;
mod sweep;

use std::fmt::Write;

use kernel_ir::{
    Exit, Function, Group, Id, IdMap, Inst, Label, Module, Placement, Region, SyncOp, Value,
};

use self::sweep::operands;
use super::loops::{Length, length};
use super::suitability::{may_fault, used_slots};
use super::{Place, Writer, op, put};
use crate::passes::{Class, Classes, Lockstep};

/// Bytes of group memory, locals and kept values, which are on a host thread's stack.
const MAX_FRAME: u64 = 256 << 10;

struct GroupWriter<'a> {
    writer: Writer<'a>,
    f: &'a Function,
    classes: &'a Classes,
    group: Group,
    /// How many operands are each value.
    uses: IdMap<Value, u32>,
    /// The values that have an array.
    kept: IdMap<Value, ()>,
    /// The lifted constructs.
    constructs: IdMap<Label, &'a Inst>,
    /// The instructions of the next sweep, so far.
    open: Vec<Inst>,
    /// Whether some threads may have faulted.
    may_be_short: bool,
    /// The constructs at whose ends that is so.
    ends_short: IdMap<Label, ()>,
    frame: u64,
}

/// The function that runs a row of groups.
pub fn entry(module: &Module, Lockstep { entry: f, classes }: &Lockstep) -> Option<String> {
    let (group, mut uses) = (module.group?, IdMap::default());
    operands(f, &f.body, &mut |value| *uses.entry(value).get_or_insert(0) += 1);
    let (kept, constructs, open, ends_short) = Default::default();
    let mut it = GroupWriter {
        writer: Writer::new(module, f, Place::Group),
        f,
        classes,
        group,
        uses,
        kept,
        constructs,
        open,
        may_be_short: false,
        ends_short,
        frame: 0,
    };
    it.declare_memory();
    it.region(&f.body);
    let (body, threads) = (std::mem::take(&mut it.writer.text), group.threads());
    let groups = format!(
        "let (tx, ty, tz, t, mut live, mut ending) = (0u64, 0u64, 0u64, 0u64, {threads}u64, Outcome::Halted);
        while x < end {{
            let group = x / {threads};
            'group: {{ {body} }}
            if live < {threads} {{ return ending }}
            x = u64::wrapping_add(x, {threads});
        }}"
    );
    (it.frame <= MAX_FRAME).then(|| it.writer.row(&groups))
}

impl<'a> GroupWriter<'a> {
    fn declare_memory(&mut self) {
        let module = self.writer.module;
        for (id, shared) in module.shared.iter() {
            let name = format!("m{}", id.index());
            let Some(sizing) = shared.sizing else {
                self.declare(&name, shared.size.into());
                continue;
            };
            let size = module.signature.param(sizing.placement).offset + Placement::SIZE;
            put!(
                self.writer.prologue,
                "let mut {name} = zeroed(call.argument({size})); let {name} = {name}.as_mut_ptr().cast::<u8>();"
            );
        }
        for slot in used_slots(self.f) {
            let size = u64::from(self.f.slots[slot].size.next_multiple_of(8));
            self.declare(&format!("s{}", slot.index()), size * u64::from(self.group.threads()));
        }
    }

    fn declare(&mut self, name: &str, size: u64) {
        self.frame += size;
        put!(
            self.writer.prologue,
            "let mut {name} = Aligned([0u8; {size}]); let {name} = &raw mut {name} as *mut u8;"
        );
    }

    /// The place of thread `t`'s value.
    fn element(&mut self, value: Value) -> String {
        let (name, ty) = (format!("a{}", value.index()), self.f.ty(value));
        if self.kept.insert(value, ()).is_none() {
            self.declare(&name, u64::from(ty.size() * self.group.threads()));
        }
        format!("*(at({name}, t, {}, 0) as *mut {})", ty.size(), op::rust_type(ty))
    }

    fn is_uniform(&self, value: Value) -> bool {
        self.classes.class(value) == Class::Uniform
    }

    /// Of some values, those whose receivers are uniform.
    fn uniform(&self, receivers: &[Value], values: &[Value]) -> Vec<Value> {
        let pairs = receivers.iter().zip(values);
        pairs.filter(|it| self.is_uniform(*it.0)).map(|it| *it.1).collect()
    }

    fn receivers(&self, exit: &Exit) -> &'a [Value] {
        match exit {
            Exit::Break(label, _) => self.constructs[*label].results(),
            Exit::Continue(label, _) => match self.constructs[*label] {
                Inst::Loop { params, .. } => params,
                _ => unreachable!("the module is verified"),
            },
            _ => &[],
        }
    }

    fn region(&mut self, region: &'a Region) {
        for (index, inst) in region.insts.iter().enumerate() {
            if self.classes.is_lifted(inst) {
                self.construct(inst);
            } else if let Some(exit) = self.classes.tail(inst) {
                self.tail(&region.insts[index..], &region.exit, self.receivers(exit));
                return self.jump(exit);
            } else {
                self.inst(inst);
            }
        }
        match &region.exit {
            Exit::Break(_, values) | Exit::Continue(_, values) => {
                self.close_and_pass(self.receivers(&region.exit), values)
            }
            Exit::Fault(_) => self.tail(&[], &region.exit, &[]),
            Exit::Return(_) | Exit::Unreachable => self.close(),
        }
        self.jump(&region.exit);
    }

    /// Takes an exit whose varying values have been passed.
    fn jump(&mut self, exit: &Exit) {
        let receivers = self.receivers(exit);
        let exit = match *exit {
            Exit::Break(label, ref values) => {
                if self.may_be_short {
                    self.ends_short.insert(label, ());
                }
                Exit::Break(label, self.uniform(receivers, values))
            }
            Exit::Continue(label, ref values) => {
                Exit::Continue(label, self.uniform(receivers, values))
            }
            Exit::Return(_) => return put!(self.writer.text, "break 'group"),
            Exit::Fault(_) | Exit::Unreachable => Exit::Unreachable,
        };
        self.writer.exit(&exit);
    }

    fn construct(&mut self, inst: &'a Inst) {
        let label = inst.label().expect("it is a construct");
        self.constructs.insert(label, inst);
        match inst {
            Inst::Loop { params, init, .. } => self.close_and_pass(params, init),
            _ => self.close(),
        }
        let results = self.uniform(inst.results(), inst.results());
        match inst {
            &Inst::If { condition, ref then, ref otherwise, .. } => {
                let (condition, was_short) = (self.in_first_thread(condition), self.may_be_short);
                let binding = self.writer.binding(&results);
                put!(self.writer.text, "{binding} 'l{}: {{ if {condition} {{", label.index());
                self.region(then);
                put!(self.writer.text, "}} else {{");
                self.may_be_short = was_short;
                self.region(otherwise);
                put!(self.writer.text, "}}");
            }
            Inst::Loop { params, init, body, .. } => {
                let length =
                    if length(self.f, inst) == Length::Few { Length::Few } else { Length::Any };
                let (init, params) = (self.uniform(params, init), self.uniform(params, params));
                self.writer.open_loop(label, &results, params, &init, length);
                self.may_be_short |= may_fault(body);
                self.region(body);
            }
            _ => {
                put!(self.writer.text, "{} 'l{}: {{", self.writer.binding(&results), label.index());
                inst.regions(|body| self.region(body));
            }
        }
        put!(self.writer.text, "}};");
        self.may_be_short = self.ends_short.get(label).is_some();
    }

    fn in_first_thread(&mut self, value: Value) -> String {
        if self.is_uniform(value) {
            return self.writer.operand(value);
        }
        let region = Region::exit(Exit::Return(vec![value]));
        format!("({{ {} v{} }})", self.imports(&region, &mut self.guesses(false)), value.index())
    }

    fn inst(&mut self, inst: &Inst) {
        // What is done once may go ahead of these.
        let can_pass =
            |open: &[Inst]| open.iter().all(|it| matches!(it, Inst::Let(_) | Inst::Load { .. }));
        match inst {
            &Inst::Let(value) => match self.classes.class(value) {
                Class::Uniform => self.writer.inst(inst),
                Class::Positional => {}
                Class::Varying => self.open.push(inst.clone()),
            },
            Inst::Load { results, .. } | Inst::Call { results, .. }
                if results.first().is_some_and(|&it| self.is_uniform(it)) =>
            {
                if !can_pass(&self.open) {
                    self.close();
                }
                self.writer.inst(inst);
            }
            Inst::Check { condition, fault }
                if fault.values.iter().chain([condition]).all(|&it| self.is_uniform(it))
                    && can_pass(&self.open) =>
            {
                self.writer.inst(inst)
            }
            Inst::Sync { op: SyncOp::Barrier, .. } => {
                self.close();
                if std::mem::take(&mut self.may_be_short) {
                    put!(
                        self.writer.text,
                        "if live < {} {{ return ending }}",
                        self.group.threads()
                    );
                }
            }
            Inst::Sync { op: SyncOp::Vote, results, args, .. } => {
                let mut guesses = self.guesses(true);
                let test = match guesses.assume(args[0], true) {
                    true => guesses.test(&self.writer),
                    false => "false".into(),
                };
                put!(self.writer.text, "let v{} = {test};", results[0].index());
            }
            Inst::Sync { op: SyncOp::Uniform(_), results, args, .. }
                if self.is_uniform(results[0]) =>
            {
                if self.classes.class(args[0]) == Class::Varying {
                    self.close();
                }
                let value = self.in_first_thread(args[0]);
                put!(self.writer.text, "let v{} = {value};", results[0].index());
            }
            _ if self.stands_alone(inst) => {
                self.close();
                self.open.push(inst.clone());
                self.close();
            }
            _ => self.open.push(inst.clone()),
        }
    }
}
