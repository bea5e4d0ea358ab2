//! Writes a kernel as a Rust loop over a row of threads or of [groups](group), for rustc to compile with the user's crate.
//!
//! The text is the contents of a module, and names only what the runtime's `native` exports. Its constructs are the IR's
//! own, as labelled blocks. LLVM then vectorises the loop where it can.

mod group;
mod loops;
mod op;
mod suitability;

use std::fmt::Write;

use kernel_ir::{
    Address, AtomicOp, Axis, Base, Def, Exit, Fault, Function, Id, IdMap, Inst, Label, Module, Op,
    Ordering, ParamId, Query, Region, Root, SyncOp, Type, Value, abi,
};

use self::loops::{Length, length};
use self::op::{bits, rust_type};
pub use self::suitability::may_suit_groups;
use self::suitability::{is_best_scalar, suits, suits_groups};
use super::pinned::Pinned;
use crate::passes::{Lockstep, SerialReduction};

/// The runtime calls the code only on a processor that has these.
const FEATURES: &str = r#"#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt"))]"#;
const ASKS_TO_STOP: &str = "halt.is_due()";

/// Writes `unsafe fn run(&mut Call) -> Outcome` and `const MAY_BLOCK: bool` for a rooted module, unless that is one for the
/// interpreter alone.
pub fn emit(module: &Module, reduction: Option<&SerialReduction>) -> Option<String> {
    suits(module, reduction).then(|| {
        let thread = reduction.map_or(&module.entry, |it| &it.thread);
        finish(module, &Writer::new(module, thread, Place::Thread).entry(reduction))
    })
}

/// The same for a group kernel.
pub fn emit_groups(module: &Module, lockstep: &Lockstep) -> Option<String> {
    let entry = suits_groups(module, &lockstep.entry).then(|| group::entry(module, lockstep))?;
    Some(finish(module, &entry?))
}

fn finish(module: &Module, entry: &str) -> String {
    let mut text = String::new();
    for (id, function) in module.functions.iter() {
        text += &Writer::new(module, function, Place::Callee).callee(id.index());
    }
    text += entry;
    format!("pub const MAY_BLOCK: bool = {}; {text}", text.contains(ASKS_TO_STOP))
}

/// Where code stands.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Callee,
    /// In a plain kernel's loop over threads.
    Thread,
    /// In a group kernel's loop over groups.
    Group,
    /// In a loop over a group's threads.
    Sweep,
}

struct Writer<'a> {
    module: &'a Module,
    function: &'a Function,
    place: Place,
    /// LLVM may repeat a load, as a driver may.
    pinned: Pinned,
    /// Each loop's parameters.
    params: IdMap<Label, Vec<Value>>,
    /// What comes before the loop over threads.
    prologue: String,
    text: String,
}

macro_rules! put {
    ($text:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        _ = writeln!($text, "{line}");
    }};
}
use put;

impl<'a> Writer<'a> {
    fn new(module: &'a Module, function: &'a Function, place: Place) -> Self {
        let (pinned, params) = (Pinned::find(module, function), IdMap::default());
        Writer {
            module,
            function,
            place,
            pinned,
            params,
            prologue: String::new(),
            text: String::new(),
        }
    }

    /// It gives `None` if it is told to stop.
    fn callee(mut self, index: usize) -> String {
        let function = self.function;
        let body = self.body();
        let params = function.params.iter().map(|&it| format!("v{}: {},", it.index(), self.ty(it)));
        let results = function.results.iter().map(|&ty| format!("{},", rust_type(ty)));
        let [params, results] = [params.collect::<String>(), results.collect()];
        let (tables, prologue) = (self.tables(": *mut u8,"), self.prologue);
        format!(
            "{FEATURES} #[inline] unsafe fn f{index}(halt: Halt, {tables} {params}) -> Option<({results})> {{ unsafe {{ {prologue} {body} }} }}\n"
        )
    }

    fn entry(mut self, reduction: Option<&SerialReduction>) -> String {
        let body = self.body();
        let threads = match reduction {
            None => {
                let one = if is_best_scalar(self.function) { "black_box(1)" } else { "1" };
                format!(
                    "while x < end {{ 'thread: {{ {body} }} x = u64::wrapping_add(x, {one}); }}"
                )
            }
            Some(reduction) => self.groups(&body, reduction),
        };
        self.row(&threads)
    }

    /// The function around the loop over a row.
    fn row(mut self, threads: &str) -> String {
        let (mut params, mut arguments) = (String::new(), String::new());
        for (index, param) in self.module.signature.params().iter().enumerate() {
            // A reference tells LLVM that no store changes it. What a table leads to is not one allocation.
            let is_pointee = self.module.signature.is_pointee(ParamId::new(index));
            let (offset, size) = (param.offset, param.layout.size());
            if param.kind.is_writable() || is_pointee {
                put!(params, "b{index}: *mut u8,");
                put!(arguments, "call.buffer({offset}),");
            } else if param.kind.is_slice() {
                put!(params, "b{index}: &[u8],");
                put!(arguments, "call.slice({offset}, {size}),");
                put!(self.prologue, "let b{index} = b{index}.as_ptr().cast_mut();");
            }
        }
        for table in self.module.tables.ids().map(Id::index) {
            put!(params, "t{table}: &[u64],");
            put!(arguments, "&call.tables[{table}],");
            put!(self.prologue, "let t{table} = t{table}.as_ptr().cast_mut().cast::<u8>();");
        }
        let prologue = self.prologue;
        format!(
            "pub unsafe fn run(call: &mut Call) -> Outcome {{ unsafe {{ row({arguments} call) }} }}
            {FEATURES} unsafe fn row({params} call: &mut Call) -> Outcome {{ unsafe {{
                let (halt, [mut x, y, z], end) = (call.halt, call.first, call.end);
                {prologue}
                {threads}
                Outcome::Done
            }} }}"
        )
    }

    /// The loop over a row's groups, given the code of a thread.
    fn groups(
        &self,
        thread: &str,
        SerialReduction { combine, store, .. }: &SerialReduction,
    ) -> String {
        let size = self.module.group.expect("a kernel that reduces has groups").threads();
        // Each part has names of its own, and starts with its parameters.
        let part = |function, values: &str| {
            let mut writer = Writer::new(self.module, function, Place::Thread);
            let (body, params) =
                (writer.body(), function.params.chunks(self.function.results.len()));
            let params =
                String::from_iter(params.map(|params| format!("({}),", writer.list(params))));
            format!("'thread: {{ let ({params}) = ({values}); {} {body} }}", writer.prologue)
        };
        let (combine, store) = (part(combine, "left, right,"), part(store, "total,"));
        let nothing =
            String::from_iter(self.function.results.iter().map(|&ty| op::literal(ty, 0) + ","));
        format!(
            "let mut tree = [({nothing}); 2 * {size} + 8];
            while x < end {{
                let (group, count) = (x / {size}, u64::min(end - x, {size}) as usize);
                for leaf in &mut tree[..count] {{ *leaf = 'thread: {{ {thread} }}; x = u64::wrapping_add(x, 1); }}
                let total = in_pairs(&mut tree, count, |left, right| {combine});
                {store};
            }}"
        )
    }

    fn body(&mut self) -> String {
        for slot in suitability::used_slots(self.function) {
            let (index, words) = (slot.index(), self.function.slots[slot].size.div_ceil(8));
            put!(
                self.prologue,
                "let mut s{index} = [0u64; {words}]; let s{index} = (&raw mut s{index}).cast::<u8>();"
            );
        }
        self.region(&self.function.body);
        std::mem::take(&mut self.text)
    }

    /// The name of each, with something after it.
    fn tables(&self, after: &str) -> String {
        self.module.tables.ids().map(|table| format!("t{}{after}", table.index())).collect()
    }

    fn ty(&self, value: Value) -> &'static str {
        rust_type(self.function.ty(value))
    }

    fn operand(&self, value: Value) -> String {
        match self.function.def(value) {
            Def::Const(bits) => op::literal(self.function.ty(value), bits),
            Def::Undef => op::literal(self.function.ty(value), 0),
            Def::Op(_) | Def::Bound => format!("v{}", value.index()),
        }
    }

    /// Each with a comma after it.
    fn list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.operand(value) + ",").collect()
    }

    /// The start of a statement that defines some values from a tuple.
    fn binding(&self, values: &[Value]) -> String {
        let types = String::from_iter(values.iter().flat_map(|&value| [self.ty(value), ","]));
        if values.is_empty() {
            String::new()
        } else {
            format!("let ({}): ({types}) =", self.list(values))
        }
    }

    fn stop(&self) -> &'static str {
        match self.place {
            Place::Callee => "return None",
            Place::Thread => "return Outcome::Halted",
            Place::Group | Place::Sweep => "return ending",
        }
    }

    fn ask_to_stop(&mut self, is_needed: bool) {
        if is_needed {
            put!(self.text, "if {ASKS_TO_STOP} {{ {} }}", self.stop());
        }
    }

    fn region(&mut self, region: &Region) {
        region.insts.iter().for_each(|inst| self.inst(inst));
        self.exit(&region.exit);
    }

    fn exit(&mut self, exit: &Exit) {
        match exit {
            Exit::Break(label, values) => {
                put!(self.text, "break 'l{} ({})", label.index(), self.list(values))
            }
            Exit::Continue(label, values) => {
                let params = self.params[*label].iter().map(|param| format!("p{},", param.index()));
                put!(
                    self.text,
                    "({}) = ({}); continue 'l{}",
                    params.collect::<String>(),
                    self.list(values),
                    label.index()
                );
            }
            Exit::Return(values) if self.place != Place::Callee => {
                put!(self.text, "break 'thread ({})", self.list(values))
            }
            Exit::Return(values) => put!(self.text, "return Some(({}))", self.list(values)),
            Exit::Fault(fault) => put!(self.text, "{}", self.fault(fault)),
            Exit::Unreachable => put!(self.text, "unreachable()"),
        }
    }

    fn fault(&self, Fault { site, values, .. }: &Fault) -> String {
        let values =
            values.iter().map(|&value| bits(self.function.ty(value), &self.operand(value)) + ",");
        let (site, values) = (site.index(), values.collect::<String>());
        match self.place {
            Place::Sweep => {
                format!("ending = call.fault({site}, x + t, &[{values}]); live = t; break 'sweep")
            }
            _ => format!("return call.fault({site}, x, &[{values}])"),
        }
    }

    fn inst(&mut self, inst: &Inst) {
        let binding = self.binding(inst.results());
        match inst {
            &Inst::Let(value) => self.computed(value),
            Inst::Load { results, from, .. } => self.load(results[0], from),
            Inst::Store { values, to, .. } => {
                let (ty, value) = (self.function.ty(values[0]), self.operand(values[0]));
                put!(self.text, "*({} as *mut {}) = {value};", self.address(to), rust_type(ty));
            }
            Inst::Atomic { op, ordering, results, at, args, .. } => {
                self.atomic(*op, *ordering, results, at, args)
            }
            Inst::Sync { op: SyncOp::Fence(_), .. } => put!(self.text, "fence(SeqCst);"),
            Inst::Sync { op: SyncOp::Uniform(_), args, .. } => {
                put!(self.text, "{binding} ({});", self.list(args))
            }
            Inst::Sync { op: SyncOp::Vote, .. } => put!(self.text, "{binding} (false,);"),
            Inst::Check { condition, fault } => {
                put!(self.text, "if !{} {{ {} }}", self.operand(*condition), self.fault(fault))
            }
            Inst::Call { results, function, args } => {
                let call = format!(
                    "f{}(halt, {} {})",
                    function.index(),
                    self.tables(","),
                    self.list(args)
                );
                put!(
                    self.text,
                    "let Some(({})) = {call} else {{ {} }};",
                    self.list(results),
                    self.stop()
                );
            }
            Inst::Block { label, body, .. } => {
                put!(self.text, "{binding} 'l{}: {{", label.index());
                self.region(body);
                put!(self.text, "}};");
            }
            Inst::If { label, condition, then, otherwise, .. } => {
                put!(
                    self.text,
                    "{binding} 'l{}: {{ if {} {{",
                    label.index(),
                    self.operand(*condition)
                );
                self.region(then);
                put!(self.text, "}} else {{");
                self.region(otherwise);
                put!(self.text, "}} }};");
            }
            Inst::Loop { label, params, init, body, .. } => {
                let length = length(self.function, inst);
                self.open_loop(*label, inst.results(), params.clone(), init, length);
                self.region(body);
                put!(self.text, "}};");
            }
            Inst::Sync { .. } | Inst::Image { .. } | Inst::Report(_) => {
                unreachable!("the module suits")
            }
        }
    }

    fn open_loop(
        &mut self,
        label: Label,
        results: &[Value],
        params: Vec<Value>,
        init: &[Value],
        length: Length,
    ) {
        self.ask_to_stop(length == Length::Memory);
        for (param, &first) in params.iter().zip(init) {
            put!(self.text, "let mut p{} = {};", param.index(), self.operand(first));
        }
        put!(self.text, "{} 'l{}: loop {{", self.binding(results), label.index());
        params.iter().for_each(|param| put!(self.text, "let v{0} = p{0};", param.index()));
        self.ask_to_stop(length == Length::Any);
        self.params.insert(label, params);
    }

    /// The position in the grid of a group kernel's thread 0.
    fn origin(&self, axis: Axis) -> String {
        let size = self.module.group.expect("it is a group kernel").size[axis as usize];
        format!(
            "u64::wrapping_mul({}, {size})",
            if axis == Axis::X { "group" } else { axis.name() }
        )
    }

    /// That of a value which is not read from the arguments.
    fn expression(&self, value: Value) -> String {
        let Def::Op(op) = self.function.def(value) else { unreachable!("the module is verified") };
        match op {
            Op::Query(Query::GroupIndex, Axis::X) => "group".into(),
            Op::Query(Query::GroupThread, axis) => format!("t{} as u32", axis.name()),
            Op::Query(Query::GridIndex, axis) if self.place != Place::Thread => {
                format!("u64::wrapping_add({}, t{})", self.origin(axis), axis.name())
            }
            Op::Query(_, axis) => axis.name().into(),
            _ => {
                let mut operands = Vec::new();
                op.operands(|operand| {
                    operands.push((self.function.ty(operand), self.operand(operand)))
                });
                op::expression(op, self.function.ty(value), &operands)
            }
        }
    }

    fn computed(&mut self, value: Value) {
        let (index, ty) = (value.index(), self.function.ty(value));
        let offset = match self.function.def(value) {
            Def::Op(Op::Query(Query::GridSize, axis)) => abi::GRID_SIZE + 8 * axis as u32,
            Def::Op(Op::Len(param)) => self.module.signature.param(param).offset + abi::SLICE_LEN,
            Def::Op(Op::Argument(offset)) => offset,
            _ => return put!(self.text, "let v{index} = {};", self.expression(value)),
        };
        match ty {
            Type::Bool => put!(self.prologue, "let v{index} = call.argument::<u8>({offset}) != 0;"),
            _ => {
                put!(self.prologue, "let v{index} = call.argument::<{}>({offset});", rust_type(ty))
            }
        }
    }

    fn address(&self, &Address { base, index, scale, offset }: &Address) -> String {
        let start = match base {
            Base::Root(Root::Buffer(param)) => format!("b{}", param.index()),
            Base::Root(Root::Slot(slot)) if self.place == Place::Sweep => {
                let size = self.function.slots[slot].size.next_multiple_of(8);
                format!("at(s{}, t, {size}, 0)", slot.index())
            }
            Base::Root(Root::Slot(slot)) => format!("s{}", slot.index()),
            Base::Root(Root::Table(table)) => format!("t{}", table.index()),
            Base::Root(Root::Shared(id)) => format!("m{}", id.index()),
            Base::Pointer(_) => unreachable!("the module is rooted"),
        };
        let index =
            index.map_or("0".into(), |index| bits(self.function.ty(index), &self.operand(index)));
        format!("at({start}, {index}, {scale}, {offset})")
    }

    fn load(&mut self, result: Value, from: &Address) {
        let ty = self.function.ty(result);
        let (stored, test) = if ty == Type::Bool { ("u8", "!= 0") } else { (rust_type(ty), "") };
        // Threads may race on it, and a second read could give another value than the one that was checked.
        let may_change = matches!(from.base, Base::Root(Root::Buffer(it)) if self.module.signature.param(it).kind.is_writable());
        let read =
            if may_change && self.pinned.contains(&[result]) { "read_volatile" } else { "*" };
        put!(
            self.text,
            "let v{} = {read}({} as *const {stored}) {test};",
            result.index(),
            self.address(from)
        );
    }

    fn atomic(
        &mut self,
        op: AtomicOp,
        ordering: Ordering,
        results: &[Value],
        at: &Address,
        args: &[Value],
    ) {
        let ty = self.function.ty(*results.first().unwrap_or_else(|| &args[0]));
        let (order, width) =
            (if ordering == Ordering::Relaxed { "Relaxed" } else { "SeqCst" }, ty.bits());
        let arg = args.first().map(|&arg| self.operand(arg)).unwrap_or_default();
        let new = match op.combiner() {
            Some(combiner) if ty.is_float() => {
                let new = op::binary(combiner, ty, &format!("f{width}::from_bits(old)"), &arg);
                Some(format!("f{width}::to_bits({new})"))
            }
            Some(combiner) => Some(op::binary(combiner, ty, "old", &arg)),
            None => (op == AtomicOp::F16Add).then(|| format!("add_halves(old, {arg})")),
        };
        let method = match (op, &new) {
            (AtomicOp::Add | AtomicOp::And | AtomicOp::Or | AtomicOp::Xor, _) => {
                format!("fetch_{}({arg}, {order})", op.name())
            }
            (AtomicOp::CompareExchange, _) => format!(
                "compare_exchange({}{order}, {order}).unwrap_or_else(|old| old)",
                self.list(args)
            ),
            (_, Some(new)) => {
                format!(
                    "fetch_update({order}, {order}, |old| Some({new})).unwrap_or_else(|old| old)"
                )
            }
            (_, None) => format!("{}({}{order})", op.name(), self.list(args)),
        };
        let old = match at.base {
            Base::Root(Root::Shared(_)) => {
                let new = match (op, op.combiner()) {
                    (AtomicOp::Load, _) => "old".into(),
                    (AtomicOp::CompareExchange, _) => {
                        format!("if old == {arg} {{ {} }} else {{ old }}", self.operand(args[1]))
                    }
                    _ => new.unwrap_or(arg),
                };
                // No other host thread has this group's memory.
                let place = format!("*({} as *mut u{width})", self.address(at));
                format!("{{ let old = {place}; {place} = {new}; old }}")
            }
            _ => format!("AtomicU{width}::from_ptr({}.cast()).{method}", self.address(at)),
        };
        match results.first().map(|result| result.index()) {
            Some(index) if ty.is_float() => {
                put!(self.text, "let v{index} = f{width}::from_bits({old});")
            }
            Some(index) => put!(self.text, "let v{index} = {old};"),
            None => put!(self.text, "{old};"),
        }
    }
}
