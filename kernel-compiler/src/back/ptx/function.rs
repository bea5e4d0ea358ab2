//! A function's body: declarations, control flow and calls.

use kernel_ir::{
    Def, Exit, Function, FunctionId, Id, IdMap, Inst, Label, Region, Root, Type, Value,
};
use rustc_hash::FxHashSet;

use super::Needs;
use super::fault::Faults;
use super::operand::{Operand, REGISTER_TYPES, prefix, register_type};
use crate::back::legalize::Legal;

/// Bytes for each value that is passed to or from a function.
const PARAM_SIZE: usize = 8;

/// Declares the block in which `count` values are passed, if there are any.
pub(super) fn param_block(name: &str, count: usize) -> Option<String> {
    (count != 0).then(|| format!(".param .align 8 .b8 {name}[{}]", count * PARAM_SIZE))
}

/// Writes one function.
///
/// `%word`, `%half`, `%ballot`, `%bytes` and `%address` are scratch registers, each dead after the IR instruction that
/// sets it.
pub(super) struct Writer<'a> {
    pub legal: &'a Legal,
    pub function: &'a Function,
    pub needs: &'a mut Needs,
    /// Declarations, and instructions that run once at the start.
    pub prologue: String,
    pub code: String,
    /// The roots whose addresses the prologue has put in registers.
    pub roots: FxHashSet<Root>,
    /// The words of specialization constants that the prologue has put in registers.
    constants: FxHashSet<u32>,
    pub faults: Faults,
    /// The number of loops around the code being written.
    pub loops: u32,
    results: IdMap<Label, &'a [Value]>,
    params: IdMap<Label, &'a [Value]>,
}

impl<'a> Writer<'a> {
    pub fn new(legal: &'a Legal, function: &'a Function, needs: &'a mut Needs) -> Self {
        Writer {
            legal,
            function,
            needs,
            prologue: String::new(),
            code: String::new(),
            roots: FxHashSet::default(),
            constants: FxHashSet::default(),
            faults: Faults::default(),
            loops: 0,
            results: IdMap::default(),
            params: IdMap::default(),
        }
    }

    /// The function's body, with its braces.
    pub fn body(mut self) -> String {
        let count = self.function.values.len().max(1);
        for ty in REGISTER_TYPES {
            let (class, prefix) = (register_type(ty), prefix(ty));
            emit!(self.prologue, ".reg .{class} %{prefix}<{count}>, %next_{prefix}<{count}>");
        }
        emit!(self.prologue, ".reg .b16 %half");
        emit!(self.prologue, ".reg .b32 %word");
        emit!(self.prologue, ".reg .b64 %address, %bytes");
        emit!(self.prologue, ".reg .pred %true, %false, %ballot");
        emit!(self.prologue, "mov.pred %true, 1");
        emit!(self.prologue, "mov.pred %false, 0");

        self.receive("params", &self.function.params);
        self.region(&self.function.body);
        self.write_faults();
        format!("{{\n{}{}}}\n", self.prologue, self.code)
    }

    pub fn operand(&self, value: Value) -> Operand {
        Operand::new(self.function, value)
    }

    /// The register for the word at an offset of the block, if that is in a specialization constant.
    pub fn spec_word(&mut self, offset: u32) -> Option<String> {
        let (default, word) = (self.legal.module.signature.spec_word(offset)?, offset / 4);
        if self.constants.insert(word) {
            emit!(self.prologue, ".reg .b32 %spec{word}");
            emit!(self.prologue, "{}{default:08x}", kernel_ir::abi::ptx_constant(word));
        }
        Some(format!("%spec{word}"))
    }

    /// Places the label with this kind and number.
    pub fn place(&mut self, kind: &str, number: usize) {
        self.code += &format!("${kind}{number}:\n");
    }

    fn region(&mut self, region: &'a Region) {
        self.scoped(region, |this| {
            region.insts.iter().for_each(|inst| this.inst(inst));
            this.exit(&region.exit);
        });
    }

    fn inst(&mut self, inst: &'a Inst) {
        if let Some(label) = inst.label() {
            self.results.insert(label, inst.results());
        }
        match inst {
            Inst::Let(value) => self.compute(*value),
            Inst::Load { results, from, .. } => self.load(results, from),
            Inst::Store { values, to, .. } => self.store(values, to),
            Inst::Atomic { op, ordering, results, at, args, .. } => {
                self.atomic((*op, *ordering), results, at, args)
            }
            Inst::Sync { op, results, args, .. } => self.sync(*op, results, args),
            Inst::Image { op, image, results, args, .. } => self.image(*op, *image, results, args),
            Inst::Report(fault) => self.report(fault),
            Inst::Check { condition, fault } => {
                let (condition, number) = (self.operand(*condition), self.faults.add(fault));
                emit!(self.code, "@!{condition} bra $fault{number}");
            }
            Inst::Call { results, function, args } => self.call(results, *function, args),
            Inst::Block { body, .. } => self.region(body),
            Inst::If { label, condition, then, otherwise, .. } => {
                let condition = self.operand(*condition);
                emit!(self.code, "@!{condition} bra $else{}", label.index());
                self.region(then);
                self.place("else", label.index());
                self.region(otherwise);
            }
            Inst::Loop { label, params, init, body, .. } => {
                self.params.insert(*label, params);
                self.copy(params, init);
                self.place("loop", label.index());
                if self.function.is_unrolled(*label) {
                    emit!(self.code, ".pragma \"nounroll\"");
                }
                if self.function.is_idle(*label) {
                    // The cheapest instruction that counts as an effect. Only a profiler sees it.
                    emit!(self.code, "pmevent 0");
                }
                self.loops += 1;
                self.loop_body(*label, body);
                self.loops -= 1;
            }
        }
        if let Some(label) = inst.label() {
            self.place("end", label.index());
        }
    }

    fn exit(&mut self, exit: &Exit) {
        match exit {
            Exit::Break(label, values) => {
                self.copy(self.results[*label], values);
                emit!(self.code, "bra $end{}", label.index());
            }
            Exit::Continue(label, values) => {
                self.advance(*label, values);
                emit!(self.code, "bra $loop{}", label.index());
            }
            Exit::Return(values) => {
                self.send("results", values);
                emit!(self.code, "ret");
            }
            Exit::Fault(fault) => {
                let number = self.faults.add(fault);
                emit!(self.code, "bra $fault{number}");
            }
            Exit::Unreachable => emit!(self.code, "ret"),
        }
    }

    /// Gives a loop's parameters their next values.
    fn advance(&mut self, label: Label, values: &[Value]) {
        // One parameter's next value may be another's present one.
        let params = self.params[label];
        for (&param, &value) in params.iter().zip(values) {
            self.mov(Operand::next(self.function, param), self.operand(value));
        }
        for &param in params {
            self.mov(self.operand(param), Operand::next(self.function, param));
        }
    }

    /// A test at the bottom becomes the branch back, since `ptxas` unrolls no other kind of loop.
    fn loop_body(&mut self, own: Label, body: &'a Region) {
        let [first @ .., Inst::If { label, condition, then, otherwise, .. }] = &body.insts[..]
        else {
            return self.region(body);
        };
        let (Exit::Continue(repeated, next), Exit::Break(left, values)) =
            (&body.exit, &otherwise.exit)
        else {
            return self.region(body);
        };
        let is_test = *repeated == own
            && *then == Region::exit(Exit::Break(*label, Vec::new()))
            && otherwise.insts.is_empty()
            && left != label
            && matches!(self.function.def(*condition), Def::Op(_));
        if !is_test {
            return self.region(body);
        }
        self.scoped(body, |this| first.iter().for_each(|inst| this.inst(inst)));
        self.copy(self.results[*left], values);
        self.advance(*repeated, next);
        let condition = self.operand(*condition);
        emit!(self.code, "@{condition} bra $loop{}", repeated.index());
        emit!(self.code, "bra $end{}", left.index());
    }

    /// Copies values into registers that none of them is in.
    fn copy(&mut self, receivers: &[Value], values: &[Value]) {
        for (&receiver, &value) in receivers.iter().zip(values) {
            self.mov(self.operand(receiver), self.operand(value));
        }
    }

    fn mov(&mut self, to: Operand, from: Operand) {
        emit!(self.code, "mov.{} {to}, {from}", register_type(to.ty));
    }

    fn call(&mut self, results: &[Value], function: FunctionId, args: &[Value]) {
        self.code += "\t{\n";
        let blocks = [param_block("sent", args.len()), param_block("received", results.len())];
        for block in blocks.iter().flatten() {
            emit!(self.code, "{block}");
        }
        self.send("sent", args);
        let received = if results.is_empty() { "" } else { "(received), " };
        let sent = if args.is_empty() { "" } else { "sent" };
        emit!(self.code, "call {received}function{}, ({sent})", function.index());
        self.receive("received", results);
        self.code += "\t}\n";
    }

    fn send(&mut self, block: &str, values: &[Value]) {
        for (position, &value) in values.iter().enumerate() {
            let (value, offset) = (self.operand(value), position * PARAM_SIZE);
            if value.ty == Type::Bool {
                emit!(self.code, "selp.b32 %word, 1, 0, {value}");
                emit!(self.code, "st.param.b32 [{block}+{offset}], %word");
            } else {
                emit!(
                    self.code,
                    "st.param.{} [{block}+{offset}], {value}",
                    register_type(value.ty)
                );
            }
        }
    }

    fn receive(&mut self, block: &str, values: &[Value]) {
        for (position, &value) in values.iter().enumerate() {
            let (value, offset) = (self.operand(value), position * PARAM_SIZE);
            if value.ty == Type::Bool {
                emit!(self.code, "ld.param.b32 %word, [{block}+{offset}]");
                emit!(self.code, "setp.ne.b32 {value}, %word, 0");
            } else {
                emit!(
                    self.code,
                    "ld.param.{} {value}, [{block}+{offset}]",
                    register_type(value.ty)
                );
            }
        }
    }
}
