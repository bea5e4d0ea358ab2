//! Writes a plain kernel as a Rust loop over a row of threads, for rustc to compile with the user's crate.
//!
//! The text is the contents of a module, and names only what the runtime's `native` exports. Its constructs are the IR's
//! own, as labelled blocks. LLVM then vectorises the loop where it can.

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
use self::suitability::suits;
use super::pinned::Pinned;
use crate::passes::SerialReduction;

/// The runtime calls the code only on a processor that has these.
const FEATURES: &str = r#"#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt"))]"#;
const ASKS_TO_STOP: &str = "halt.is_due()";

/// Writes `unsafe fn run(&mut Call) -> Outcome` and `const MAY_BLOCK: bool` for a rooted module, unless that is one for the
/// interpreter alone.
pub fn emit(module: &Module, reduction: Option<&SerialReduction>) -> Option<String> {
    suits(module, reduction).then(|| {
        let mut text = String::new();
        for (id, function) in module.functions.iter() {
            text += &Writer::new(module, function, false).callee(id.index());
        }
        text += &Writer::new(module, reduction.map_or(&module.entry, |it| &it.thread), true)
            .entry(reduction);
        format!("pub const MAY_BLOCK: bool = {}; {text}", text.contains(ASKS_TO_STOP))
    })
}

struct Writer<'a> {
    module: &'a Module,
    function: &'a Function,
    /// Whether its code stands in the loop over threads.
    is_entry: bool,
    /// LLVM may repeat a load, as a driver may.
    pinned: Pinned,
    /// Each loop's parameters.
    params: IdMap<Label, &'a [Value]>,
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

impl<'a> Writer<'a> {
    fn new(module: &'a Module, function: &'a Function, is_entry: bool) -> Self {
        let (pinned, params) = (Pinned::find(module, function), IdMap::default());
        Writer {
            module,
            function,
            is_entry,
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
                format!("while x < end {{ 'thread: {{ {body} }} x = u64::wrapping_add(x, 1); }}")
            }
            Some(reduction) => self.groups(&body, reduction),
        };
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
            let mut writer = Writer::new(self.module, function, true);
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
        if self.is_entry { "return Outcome::Halted" } else { "return None" }
    }

    fn ask_to_stop(&mut self, is_needed: bool) {
        if is_needed {
            put!(self.text, "if {ASKS_TO_STOP} {{ {} }}", self.stop());
        }
    }

    fn region(&mut self, region: &'a Region) {
        region.insts.iter().for_each(|inst| self.inst(inst));
        match &region.exit {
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
            Exit::Return(values) if self.is_entry => {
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
        format!("return call.fault({}, x, &[{}])", site.index(), values.collect::<String>())
    }

    fn inst(&mut self, inst: &'a Inst) {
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
                self.params.insert(*label, params);
                let length = length(self.function, inst);
                self.ask_to_stop(length == Length::Memory);
                for (param, &first) in params.iter().zip(init) {
                    put!(self.text, "let mut p{} = {};", param.index(), self.operand(first));
                }
                put!(self.text, "{binding} 'l{}: loop {{", label.index());
                params.iter().for_each(|param| put!(self.text, "let v{0} = p{0};", param.index()));
                self.ask_to_stop(length == Length::Any);
                self.region(body);
                put!(self.text, "}};");
            }
            Inst::Sync { .. } | Inst::Image { .. } | Inst::Report(_) => {
                unreachable!("the module suits")
            }
        }
    }

    fn computed(&mut self, value: Value) {
        let Def::Op(op) = self.function.def(value) else { unreachable!("the module is verified") };
        let (index, ty) = (value.index(), self.function.ty(value));
        let offset = match op {
            Op::Query(Query::GridSize, axis) => abi::GRID_SIZE + 8 * axis as u32,
            Op::Query(Query::GroupIndex, Axis::X) => {
                return put!(self.text, "let v{index} = group;");
            }
            Op::Query(_, axis) => return put!(self.text, "let v{index} = {};", axis.name()),
            Op::Len(param) => self.module.signature.param(param).offset + abi::SLICE_LEN,
            Op::Argument(offset) => offset,
            _ => {
                let mut operands = Vec::new();
                op.operands(|operand| {
                    operands.push((self.function.ty(operand), self.operand(operand)))
                });
                return put!(self.text, "let v{index} = {};", op::expression(op, ty, &operands));
            }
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
            Base::Root(Root::Slot(slot)) => format!("s{}", slot.index()),
            Base::Root(Root::Table(table)) => format!("t{}", table.index()),
            Base::Root(Root::Shared(_)) | Base::Pointer(_) => unreachable!("the module suits"),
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
        let update = |new: String| {
            format!("fetch_update({order}, {order}, |old| Some({new})).unwrap_or_else(|old| old)")
        };
        let arg = args.first().map(|&arg| self.operand(arg)).unwrap_or_default();
        let method = match (op, op.combiner()) {
            (AtomicOp::Add | AtomicOp::And | AtomicOp::Or | AtomicOp::Xor, _) => {
                format!("fetch_{}({arg}, {order})", op.name())
            }
            (AtomicOp::CompareExchange, _) => format!(
                "compare_exchange({}{order}, {order}).unwrap_or_else(|old| old)",
                self.list(args)
            ),
            (AtomicOp::F16Add, _) => update(format!("add_halves(old, {arg})")),
            (_, Some(combiner)) if ty.is_float() => {
                let new = op::binary(combiner, ty, &format!("f{width}::from_bits(old)"), &arg);
                update(format!("f{width}::to_bits({new})"))
            }
            (_, Some(combiner)) => update(op::binary(combiner, ty, "old", &arg)),
            (_, None) => format!("{}({}{order})", op.name(), self.list(args)),
        };
        let old = format!("AtomicU{width}::from_ptr({}.cast()).{method}", self.address(at));
        match results.first().map(|result| result.index()) {
            Some(index) if ty.is_float() => {
                put!(self.text, "let v{index} = f{width}::from_bits({old});")
            }
            Some(index) => put!(self.text, "let v{index} = {old};"),
            None => put!(self.text, "{old};"),
        }
    }
}
