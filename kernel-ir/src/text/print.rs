//! Writes the text form. It also prints modules that do not verify, to show what is wrong.

use std::fmt::{self, Write};

use rustc_hash::FxHashMap;

use super::NO_SOURCE;
use super::lex::is_bare;
use crate::{
    Address, Alternative, Base, Def, EnumLayout, Exit, Fault, FieldLayout, Function, FunctionId,
    Hole, Id, IdMap, ImageOp, Inst, Label, Layout, Module, Op, Padding, ParamId, ParamKind, Piece,
    Precondition, Reduce, Region, Root, Site, Sizing, SlotId, SourceId, Stage, Style, SyncOp, Type,
    Value, ValueData,
};

/// Indentation stops growing here, so that the text's size is linear in the module's.
const MAX_INDENT: &str = "                                                                ";

/// Appends to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        let _ = write!($out, $($format)*);
    }};
}

impl fmt::Display for Module {
    /// Writes the [text form](crate::text).
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer::new(self);
        printer.declarations();
        // The sources stand first, but only the rest says which are used.
        let declarations = std::mem::take(&mut printer.out);
        printer.header();
        f.write_str(&printer.out)?;
        f.write_str(&declarations)
    }
}

/// The line of a function's instruction or exit, given how many stand before it in the text.
pub(crate) fn describe_step(module: &Module, function: &Function, step: usize) -> String {
    let mut module = Printer::new(module);
    let mut printer = FunctionPrinter::new(&mut module, function);
    printer.signature();
    printer.region(&function.body, 1);
    let line = printer.out[printer.steps[step]..].lines().next();
    line.unwrap_or_default().trim_end_matches(" {").into()
}

/// Numbers ids in order of first mention.
struct Numbering<I> {
    numbers: IdMap<I, usize>,
    mentioned: Vec<I>,
}

impl<I: Id> Numbering<I> {
    fn new() -> Self {
        Numbering { numbers: IdMap::default(), mentioned: Vec::new() }
    }

    fn number(&mut self, id: I) -> usize {
        if let Some(&number) = self.numbers.get(id) {
            return number;
        }
        self.numbers.insert(id, self.mentioned.len());
        self.mentioned.push(id);
        self.mentioned.len() - 1
    }
}

/// A name, in quotes if it needs them.
struct Name<'m>(&'m str);

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if is_bare(self.0) { f.write_str(self.0) } else { write!(f, "{:?}", self.0) }
    }
}

/// How to refer to each of some named things: by name if that is bare and unique, else by position.
fn references<'m>(names: impl Iterator<Item = &'m str> + Clone) -> Vec<String> {
    let mut counts = FxHashMap::<_, usize>::default();
    names.clone().for_each(|name| *counts.entry(name).or_default() += 1);
    let reference = |(position, name): (usize, &str)| {
        if is_bare(name) && counts[name] == 1 { name.into() } else { position.to_string() }
    };
    names.enumerate().map(reference).collect()
}

struct Printer<'m> {
    module: &'m Module,
    out: String,
    sources: Numbering<SourceId>,
    params: Vec<String>,
    callees: Vec<String>,
}

impl<'m> Printer<'m> {
    fn new(module: &'m Module) -> Self {
        Printer {
            module,
            out: String::new(),
            sources: Numbering::new(),
            params: references(module.signature.params().iter().map(|param| &*param.name)),
            callees: references(module.functions.values().map(|function| &*function.name)),
        }
    }

    fn header(&mut self) {
        put!(self.out, "kernel {} ", Name(&self.module.name));
        match self.module.stage {
            Stage::Lowered => self.out.push_str("lowered"),
            Stage::Rooted => self.out.push_str("rooted"),
            Stage::Scheduled(schedule) => {
                self.out.push_str("scheduled");
                for (keyword, [x, y, z]) in [("group", schedule.group), ("tile", schedule.tile)] {
                    put!(self.out, " {keyword}({x}, {y}, {z})");
                }
                if schedule.narrow {
                    self.out.push_str(" narrow");
                }
            }
        }
        if let Some(group) = self.module.group {
            let [x, y, z] = group.size;
            put!(self.out, " threads({x}, {y}, {z})");
            if let Some(size) = group.subgroup {
                put!(self.out, " subgroup {size}");
            }
            if let Some(lanes) = group.lanes {
                put!(self.out, " lanes {lanes}");
            }
        }
        if let Some(reduce) = self.module.reduce {
            self.out.push_str(if reduce == Reduce::Sum { " reduce sum" } else { " reduce" });
        }
        if let Some(target) = self.module.target {
            put!(self.out, " for {}", target.name());
        }
        self.out.push('\n');
        for Alternative { target, variants, group_memory } in &self.module.alternatives {
            let (name, from, to) = (target.name(), variants.start, variants.end);
            put!(self.out, "alternative {name} from {from} to {to} memory {group_memory}\n");
        }
        for param in self.module.signature.params() {
            put!(self.out, "param {}: {} ", Name(&param.name), param.kind.name());
            self.layout(&param.layout);
            if param.kind == ParamKind::Spec {
                self.bytes(&param.default);
            }
            self.out.push('\n');
        }
        for precondition in &self.module.preconditions {
            match precondition {
                Precondition::Aligned(offset) => put!(self.out, "demand aligned {offset}\n"),
                Precondition::Small(offset) => put!(self.out, "demand small {offset}\n"),
            }
        }
        for (number, &id) in self.sources.mentioned.iter().enumerate() {
            if let Some(at) = self.module.sources.get(id) {
                put!(self.out, "source ^{number} {:?} {} {}\n", at.file, at.line, at.column);
            }
        }
    }

    fn layout(&mut self, layout: &Layout) {
        match layout {
            Layout::Primitive(primitive) => self.out.push_str(primitive.name()),
            Layout::Array(element, len) => {
                self.out.push('[');
                self.layout(element);
                put!(self.out, "; {len}]");
            }
            Layout::Sampler => self.out.push_str("mode"),
            Layout::Image(image) => {
                let (order, channel) = (image.order.name(), image.channel.name());
                put!(self.out, "texels {} {order} {channel}", image.dimensions);
            }
            Layout::Struct(layout) => {
                let name = Name(&layout.name);
                put!(self.out, "struct {name} size {} align {} {{", layout.size, layout.align);
                self.fields(&layout.fields);
            }
            Layout::Enum(EnumLayout { name, size, align, tag, variants }) => {
                put!(
                    self.out,
                    "enum {} size {size} align {align} tag {} {{",
                    Name(name),
                    tag.name()
                );
                for variant in variants {
                    put!(self.out, " {} = {} {{", Name(&variant.name), variant.discriminant);
                    self.fields(&variant.fields);
                }
                self.out.push_str(" }");
            }
            Layout::Axes(count) => put!(self.out, "axes {count}"),
            Layout::Entry => self.out.push_str("table_entry"),
        }
    }

    /// With the closing brace.
    fn fields(&mut self, fields: &[FieldLayout]) {
        for (position, field) in fields.iter().enumerate() {
            put!(self.out, "{} {}: ", if position == 0 { "" } else { "," }, Name(&field.name));
            self.layout(&field.layout);
            put!(self.out, " at {}", field.offset);
        }
        self.out.push_str(" }");
    }

    fn declarations(&mut self) {
        let module = self.module;
        for (id, site) in module.sites.iter() {
            put!(self.out, "site !{}", id.index());
            self.site(site);
            if let Some((_, upkeep)) = module.checks.iter().find(|(left, _)| *left == id) {
                put!(self.out, " upkeep {}", upkeep.name());
            }
            self.out.push('\n');
        }
        for (id, table) in module.tables.iter() {
            put!(self.out, "table #{} align {}", id.index(), table.align);
            self.bytes(&table.bytes);
            self.out.push('\n');
        }
        for (id, shared) in module.shared.iter() {
            put!(self.out, "shared &{} size {} align {}", id.index(), shared.size, shared.align);
            if let Some(Sizing { placement, stride, site }) = shared.sizing {
                put!(self.out, " sized @{} stride {stride} !{}", placement.index(), site.index());
            }
            if let Some(number) = self.source(shared.source) {
                put!(self.out, " at ^{number}");
            }
            self.out.push('\n');
        }
        for function in module.functions.values() {
            put!(self.out, "\nfn {}", Name(&function.name));
            FunctionPrinter::new(self, function).print();
        }
        self.out.push_str("\nentry");
        if module.entry.name != module.name {
            put!(self.out, " {}", Name(&module.entry.name));
        }
        FunctionPrinter::new(self, &module.entry).print();
    }

    fn bytes(&mut self, bytes: &[u8]) {
        const DIGITS: &[u8; 16] = b"0123456789abcdef";
        self.out.push_str(" \"");
        for &byte in bytes {
            self.out.push(DIGITS[byte as usize >> 4] as char);
            self.out.push(DIGITS[byte as usize & 15] as char);
        }
        self.out.push('"');
    }

    fn site(&mut self, site: &Site) {
        for piece in &site.message {
            match piece {
                Piece::Text(text) => put!(self.out, " {text:?}"),
                Piece::Hole(hole) => self.hole("", hole),
                Piece::Wide(hole) => self.hole("wide ", hole),
                Piece::Sequence { element, words } => {
                    self.hole(&format!("sequence {words} "), element)
                }
                Piece::Choice(texts) => {
                    self.out.push_str(" {choice");
                    for text in texts {
                        put!(self.out, " {text:?}");
                    }
                    self.out.push('}');
                }
            }
        }
        if let Some(number) = self.source(site.source) {
            put!(self.out, " at ^{number}");
        }
    }

    fn hole(&mut self, form: &str, hole: &Hole) {
        put!(self.out, " {{{form}{}", hole.primitive.name());
        if hole.style != Style::Display {
            put!(self.out, " {}", hole.style.name());
        }
        if let Some(precision) = hole.precision {
            put!(self.out, " precision {precision}");
        }
        if hole.padding != Padding::default() {
            put!(self.out, " padding {:?}", hole.padding.to_string());
        }
        self.out.push('}');
    }

    /// A source's number, unless the text leaves it out.
    fn source(&mut self, id: SourceId) -> Option<usize> {
        (self.module.sources.get(id) != Some(&NO_SOURCE)).then(|| self.sources.number(id))
    }
}

struct FunctionPrinter<'p, 'm> {
    module: &'p mut Printer<'m>,
    function: &'p Function,
    out: String,
    values: Numbering<Value>,
    labels: Numbering<Label>,
    slots: Numbering<SlotId>,
    /// Where each instruction and exit starts in `out`.
    steps: Vec<usize>,
}

impl<'p, 'm> FunctionPrinter<'p, 'm> {
    fn new(module: &'p mut Printer<'m>, function: &'p Function) -> Self {
        let (values, labels, slots) = (Numbering::new(), Numbering::new(), Numbering::new());
        Self { module, function, out: String::new(), values, labels, slots, steps: Vec::new() }
    }

    fn print(mut self) {
        self.signature();
        let signature_end = self.out.len();
        self.region(&self.function.body, 1);
        let (signature, body) = self.out.split_at(signature_end);
        let out = &mut self.module.out;
        let (opening, body) = body.split_at(" {\n".len());
        put!(out, "{signature}{opening}");
        for (number, &id) in self.slots.mentioned.iter().enumerate() {
            if let Some(slot) = self.function.slots.get(id) {
                put!(out, "  slot ${number} size {} align {}\n", slot.size, slot.align);
            }
        }
        put!(out, "{body}\n");
    }

    fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn list<T: Copy>(&mut self, items: &[T], item: impl Fn(&mut Self, T)) {
        let mut separator = "";
        for &next in items {
            self.text(separator);
            item(self, next);
            separator = ", ";
        }
    }

    fn tuple<T: Copy>(&mut self, items: &[T], item: impl Fn(&mut Self, T)) {
        if !items.is_empty() {
            self.text("(");
            self.list(items, item);
            self.text(")");
        }
    }

    /// Values that follow a keyword or a label.
    fn operands(&mut self, values: &[Value]) {
        if !values.is_empty() {
            self.text(" ");
            self.list(values, Self::value);
        }
    }

    fn signature(&mut self) {
        self.tuple(&self.function.params, Self::binding);
        if !self.function.results.is_empty() {
            self.text(" -> ");
            self.list(&self.function.results, |this, ty| this.text(ty.name()));
        }
    }

    fn indent(&mut self, depth: usize) {
        self.text(&MAX_INDENT[..MAX_INDENT.len().min(2 * depth)]);
    }

    fn region(&mut self, region: &Region, depth: usize) {
        self.text(" {\n");
        for inst in &region.insts {
            self.indent(depth);
            self.steps.push(self.out.len());
            self.inst(inst);
            let mut joint = "";
            inst.regions(|region| {
                self.text(joint);
                self.region(region, depth + 1);
                joint = " else";
            });
            self.text("\n");
        }
        self.indent(depth);
        self.steps.push(self.out.len());
        self.exit(&region.exit);
        self.text("\n");
        self.indent(depth - 1);
        self.text("}");
    }

    /// An instruction without its regions.
    fn inst(&mut self, inst: &Inst) {
        if !inst.results().is_empty() {
            self.list(inst.results(), Self::binding);
            self.text(" = ");
        }
        match inst {
            Inst::Let(value) => match self.function.values.get(*value) {
                Some(&ValueData { def: Def::Op(op), .. }) => self.op(op),
                _ => self.text("?"),
            },
            Inst::Load { from, source, .. } => {
                self.text("load ");
                self.address(from);
                self.source(*source);
            }
            Inst::Store { values, to, source } => {
                self.text("store ");
                self.address(to);
                self.text(" =");
                self.operands(values);
                self.source(*source);
            }
            Inst::Atomic { op, ordering, at, args, source, .. } => {
                put!(self.out, "atomic {} {} ", op.name(), ordering.name());
                self.address(at);
                self.tuple(args, Self::value);
                self.source(*source);
            }
            Inst::Sync { op, args, source, .. } => {
                match op {
                    SyncOp::Barrier => self.text("barrier"),
                    SyncOp::Ptx(ptx) => {
                        put!(self.out, "ptx {} #{}", ptx.kind.name(), ptx.text.index())
                    }
                    SyncOp::Matrix(op, ty) => put!(self.out, "matrix {} {}", op.name(), ty.name()),
                    SyncOp::Copy(step) => put!(self.out, "copies {}", step.name()),
                    SyncOp::Vote => self.text("vote"),
                    SyncOp::Shuffle => self.text("shuffle"),
                    SyncOp::Ballot => self.text("ballot"),
                    SyncOp::Match => self.text("match"),
                    SyncOp::SubgroupBarrier => self.text("subgroup_barrier"),
                    SyncOp::Uniform(scope) => put!(self.out, "uniform {}", scope.name()),
                    SyncOp::Fence(ordering) => put!(self.out, "fence {}", ordering.name()),
                }
                self.tuple(args, Self::value);
                self.source(*source);
            }
            Inst::Image { op, image, args, source, .. } => {
                self.text(match op {
                    ImageOp::Load => "texel_load ",
                    ImageOp::Store => "texel_store ",
                    ImageOp::Sample(_) => "sample ",
                });
                self.param(*image);
                if let ImageOp::Sample(sampler) = op {
                    self.text(" with ");
                    self.param(*sampler);
                }
                self.tuple(args, Self::value);
                self.source(*source);
            }
            Inst::Report(fault) => {
                self.text("report ");
                self.fault(fault);
            }
            Inst::Check { condition, fault } => {
                self.text("check ");
                self.value(*condition);
                self.text(" else ");
                self.fault(fault);
            }
            Inst::Call { function, args, .. } => {
                self.callee(*function);
                self.tuple(args, Self::value);
            }
            Inst::Block { label, .. } => self.label("block", *label),
            Inst::If { label, condition, .. } => {
                self.label("if", *label);
                self.operands(&[*condition]);
            }
            Inst::Loop { label, params, init, .. } => {
                self.label("loop", *label);
                let pairs: Vec<_> = params.iter().zip(init).collect();
                self.text(if pairs.is_empty() { "" } else { " " });
                self.tuple(&pairs, |this, (&param, &init)| {
                    this.binding(param);
                    this.text(" = ");
                    this.value(init);
                });
            }
        }
    }

    fn op(&mut self, op: Op) {
        let (name, operands): (_, &[Value]) = match op {
            Op::Unary(op, a) => (op.name(), &[a]),
            Op::Binary(op, a, b) => (op.name(), &[a, b]),
            Op::Compare(op, a, b) => (op.name(), &[a, b]),
            Op::Cast(op, a) => (op.name(), &[a]),
            Op::Select(a, b, c) => ("select", &[a, b, c]),
            Op::Fma(a, b, c) => ("fma", &[a, b, c]),
            Op::FlushingFma(a, b, c) => ("flushing_fma", &[a, b, c]),
            Op::MulAdd(a, b, c) => ("mul_add", &[a, b, c]),
            Op::Offset(a, b) => ("offset", &[a, b]),
            Op::Fits(op, a, b) => (op.name(), &[a, b]),
            Op::Checking => return self.text("checking"),
            Op::Query(query, axis) => return put!(self.out, "{} {}", query.name(), axis.name()),
            Op::Argument(offset) => return put!(self.out, "argument {offset}"),
            Op::Len(param) => {
                self.text("len ");
                return self.param(param);
            }
            Op::AddressOf(root) => {
                self.text("address_of ");
                return self.root(root);
            }
        };
        self.text(name);
        self.operands(operands);
    }

    fn exit(&mut self, exit: &Exit) {
        match exit {
            Exit::Break(label, values) => {
                self.label("break", *label);
                self.operands(values);
            }
            Exit::Continue(label, values) => {
                self.label("continue", *label);
                self.operands(values);
            }
            Exit::Return(values) => {
                self.text("return");
                self.operands(values);
            }
            Exit::Fault(fault) => {
                self.text("fault ");
                self.fault(fault);
            }
            Exit::Unreachable => self.text("unreachable"),
        }
    }

    fn fault(&mut self, fault: &Fault) {
        put!(self.out, "!{}", fault.site.index());
        self.tuple(&fault.values, Self::value);
        if let Some(thread) = &fault.thread {
            self.text(" thread");
            self.tuple(thread, Self::value);
        }
    }

    fn address(&mut self, address: &Address) {
        match address.base {
            Base::Root(root) => self.root(root),
            Base::Pointer(pointer) => self.value(pointer),
        }
        let Some(index) = address.index else { return put!(self.out, "[{}]", address.offset) };
        self.text("[");
        self.value(index);
        if address.scale != 1 {
            put!(self.out, " * {}", address.scale);
        }
        if address.offset != 0 {
            put!(self.out, " + {}", address.offset);
        }
        self.text("]");
    }

    fn root(&mut self, root: Root) {
        match root {
            Root::Buffer(param) => self.param(param),
            Root::Slot(slot) => put!(self.out, "${}", self.slots.number(slot)),
            Root::Shared(shared) => put!(self.out, "&{}", shared.index()),
            Root::Table(table) => put!(self.out, "#{}", table.index()),
        }
    }

    fn param(&mut self, id: ParamId) {
        match self.module.params.get(id.index()) {
            Some(reference) => put!(self.out, "@{reference}"),
            None => put!(self.out, "@{}", id.index()),
        }
    }

    fn callee(&mut self, id: FunctionId) {
        match self.module.callees.get(id.index()) {
            Some(reference) => put!(self.out, "call {reference}"),
            None => put!(self.out, "call {}", id.index()),
        }
    }

    fn source(&mut self, id: SourceId) {
        if let Some(number) = self.module.source(id) {
            put!(self.out, " at ^{number}");
        }
    }

    fn label(&mut self, keyword: &str, label: Label) {
        put!(self.out, "{keyword} '{}", self.labels.number(label));
    }

    fn binding(&mut self, value: Value) {
        let ty = self.function.values.get(value).map_or("?", |data| data.ty.name());
        put!(self.out, "%{}: {ty}", self.values.number(value));
    }

    fn value(&mut self, value: Value) {
        match self.function.values.get(value) {
            Some(&ValueData { ty, def: Def::Const(bits) }) => self.constant(ty, bits),
            Some(&ValueData { ty, def: Def::Undef }) => put!(self.out, "undef_{}", ty.name()),
            _ => put!(self.out, "%{}", self.values.number(value)),
        }
    }

    fn constant(&mut self, ty: Type, bits: u64) {
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        match ty {
            Type::Bool => return put!(self.out, "{}", bits != 0),
            Type::F32 if !single.is_nan() => put!(self.out, "{single:?}"),
            Type::F64 if !double.is_nan() => put!(self.out, "{double:?}"),
            Type::F32 | Type::F64 => put!(self.out, "{bits:#x}"),
            // Integers have no sign, but these few most likely mean a negative number.
            _ if ty.bits() >= 32 && (-0x1_0000..0).contains(&ty.signed(bits)) => {
                put!(self.out, "{}", ty.signed(bits))
            }
            _ => put!(self.out, "{bits}"),
        }
        put!(self.out, "_{}", ty.name());
    }
}
