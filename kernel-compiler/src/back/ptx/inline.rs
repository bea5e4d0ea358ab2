//! [`InlinePtx`]: reads its text, and fills in the operands.

use std::fmt::Write;
use std::ops::Range;

use kernel_ir::{
    AtomicOp, Base, Def, Function, InlinePtx, Inst, Module, Op, PtxKind, Root, SyncOp, Value,
};

use super::function::Writer;
use super::operand::{Operand, register_type};
use crate::back::Mistake;

/// Finds the first mistake in a scheduled module's inline PTX.
pub fn check(module: &Module) -> Result<(), Mistake> {
    let mut first = None;
    module.entry.body.walk(&mut |inst| {
        let mistake = match inst {
            Inst::Sync { op: SyncOp::Ptx(ptx), results, args, source } => {
                let inputs = &args[..args.len() - results.len()];
                let expanded = expand(module, &module.entry, *ptx, inputs, results);
                expanded.err().map(|message| Mistake(*source, message))
            }
            Inst::Atomic { op: AtomicOp::Address, at, source, .. }
                if matches!(at.base, Base::Root(Root::Slot(_))) =>
            {
                let message = "a local has no address; pass its value, or keep it in group memory";
                Some(Mistake(*source, message.into()))
            }
            _ => None,
        };
        first = first.take().or(mistake);
    });
    first.map_or(Ok(()), Err)
}

impl Writer<'_> {
    pub(super) fn inline(&mut self, ptx: InlinePtx, results: &[Value], args: &[Value]) {
        let (inputs, state) = args.split_at(args.len() - results.len());
        let text = expand(&self.legal.module, self.function, ptx, inputs, results);
        let text = text.expect("the text has been checked");
        if ptx.kind == PtxKind::Directive {
            if !self.needs.directives.contains(&text) {
                self.needs.directives.push(text);
            }
            return;
        }
        // Many instructions take only registers.
        let f = self.function;
        let constants = inputs.iter().filter(|&&input| f.as_constant(input).is_some());
        let state = results.iter().zip(state).filter(|(result, first)| result != first);
        let copies = constants.map(|input| (input, input)).chain(state);
        for (&to, &from) in copies.filter(|&(_, &from)| f.def(from) != Def::Undef) {
            let (to, from) = (Operand::register(f, to), self.operand(from));
            emit!(self.code, "mov.{} {to}, {from}", register_type(to.ty));
        }
        // The braces keep its registers and labels to itself.
        self.code += &format!("\t{{\n\t{text}\n\t}}\n");
    }
}

fn expand(
    module: &Module,
    f: &Function,
    ptx: InlinePtx,
    inputs: &[Value],
    state: &[Value],
) -> Result<String, String> {
    let text = String::from_utf8_lossy(&module.tables[ptx.text].bytes);
    let mut pieces = text.trim_end_matches('\0').split('$');
    let mut out = pieces.next().unwrap_or_default().to_owned();
    for mut piece in pieces {
        let rest = &mut piece;
        if eat(rest, "{") {
            let input = choose(inputs, number(rest).map(|at| at..at + 1), "inputs")?[0];
            let bits = f.as_constant(input).filter(|_| eat(rest, "}"));
            let _ = write!(out, "{}", bits.ok_or("`${n}` must name an input that is a constant")?);
        } else if eat(rest, "&") {
            let input = choose(inputs, number(rest).map(|at| at..at + 1), "inputs")?[0];
            let Def::Op(Op::Argument(offset)) = f.def(input) else {
                return Err("`$&n` must name an input that is part of a kernel's argument".into());
            };
            let _ = write!(out, "arguments+{offset}");
        } else {
            let values = match eat(rest, "s") {
                true => choose(state, range(rest).or(Some(0..state.len())), "values of state")?,
                false => choose(inputs, range(rest), "inputs")?,
            };
            for (position, &value) in values.iter().enumerate() {
                let separator = if position == 0 { "" } else { ", " };
                let _ = write!(out, "{separator}{}", Operand::register(f, value));
            }
        }
        out += rest;
    }
    Ok(out)
}

fn choose<'v>(
    values: &'v [Value],
    range: Option<Range<usize>>,
    what: &str,
) -> Result<&'v [Value], String> {
    let range =
        range.ok_or("a `$` in PTX must start an operand, such as `$0`, `$0..4`, `$s` or `${0}`")?;
    let count = values.len();
    values.get(range).ok_or_else(|| format!("this PTX names more than its {count} {what}"))
}

fn eat(text: &mut &str, prefix: &str) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

fn number(text: &mut &str) -> Option<usize> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = std::mem::replace(text, rest);
    digits[..digits.len() - rest.len()].parse::<u32>().ok().map(|number| number as usize)
}

fn range(text: &mut &str) -> Option<Range<usize>> {
    let start = number(text)?;
    Some(start..if eat(text, "..") { number(text)? } else { start + 1 })
}
