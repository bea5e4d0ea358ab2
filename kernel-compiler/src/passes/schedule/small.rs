//! Finds the `usize` arguments that indices are made of. In any likely launch they are as small as
//! the lengths, and the narrow variant demands that.

use kernel_ir::{
    BinaryOp, CompareOp, Def, Exit, Function, IdMap, Inst, Label, Layout, Module, Op, ParamKind,
    Precondition, Primitive, Region, Type, Value,
};

pub(super) fn preconditions(module: &Module) -> Vec<Precondition> {
    let mut offsets = sizes(module, ParamKind::Value);
    if offsets.is_empty() {
        return Vec::new();
    }

    let f = &module.entry;
    let mut flow = Flow::default();
    flow.region(f, &f.body);
    let (mut reached, mut preconditions) = (IdMap::default(), Vec::new());
    // A view's shape is to its indices what a length is.
    for (_, axes, count) in module.signature.views() {
        let shape =
            offsets.extract_if(.., |size| (axes.offset..axes.offset + 8 * count).contains(size));
        preconditions.extend(shape.map(Precondition::Small));
    }
    while let Some(value) = flow.indices.pop() {
        if f.ty(value) != Type::I64 || reached.insert(value, ()).is_some() {
            continue;
        }
        match f.def(value) {
            Def::Op(Op::Argument(offset)) => {
                let found = offsets.extract_if(.., |size| *size == offset);
                preconditions.extend(found.map(Precondition::Small));
            }
            // The limit of a `min` may well be `usize::MAX`, and a hash any number.
            Def::Op(Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, a, b))
            | Def::Op(Op::Select(_, a, b)) => flow.indices.extend([a, b]),
            Def::Op(Op::Binary(BinaryOp::UDiv | BinaryOp::URem, _, divisor)) => {
                flow.indices.push(divisor)
            }
            _ => {}
        }
        flow.indices.extend(flow.related.remove(value).unwrap_or_default());
    }
    preconditions
}

/// The offsets of the `usize`s in the parameters of one kind.
pub(super) fn sizes(module: &Module, kind: ParamKind) -> Vec<u32> {
    let values = module.signature.params().iter().filter(|param| param.kind == kind);
    let mut offsets = Vec::new();
    values.for_each(|param| list_sizes(&param.layout, param.offset, &mut offsets));
    offsets
}

/// Lists the offsets of the `usize`s in a value.
fn list_sizes(layout: &Layout, offset: u32, out: &mut Vec<u32>) {
    match layout {
        Layout::Primitive(Primitive::Usize) => out.push(offset),
        Layout::Axes(count) => out.extend((0..2 * count).map(|at| offset + 8 * at)),
        Layout::Array(element, len) if element.align() == 8 => {
            (0..*len).for_each(|at| list_sizes(element, offset + at * element.size(), out))
        }
        Layout::Struct(layout) => {
            layout.fields.iter().for_each(|it| list_sizes(&it.layout, offset + it.offset, out))
        }
        _ => {}
    }
}

#[derive(Default)]
struct Flow<'f> {
    /// Parts of indices, whose own parts are still to be followed.
    indices: Vec<Value>,
    /// What a result or a parameter is given, and what a parameter counts up to.
    related: IdMap<Value, Vec<Value>>,
    constructs: IdMap<Label, &'f Inst>,
}

impl<'f> Flow<'f> {
    fn pass(&mut self, receivers: &[Value], values: &[Value]) {
        for (&receiver, &value) in receivers.iter().zip(values) {
            self.related.entry(receiver).get_or_insert_default().push(value);
        }
    }

    fn region(&mut self, f: &Function, region: &'f Region) {
        for inst in &region.insts {
            match inst {
                Inst::Load { from: at, .. }
                | Inst::Store { to: at, .. }
                | Inst::Atomic { at, .. } => self.indices.extend(at.index),
                Inst::Let(value)
                    if let Def::Op(Op::Compare(CompareOp::ULt, count, end)) = f.def(*value)
                        && self.related.get(count).is_some() =>
                {
                    self.pass(&[count], &[end])
                }
                Inst::Loop { params, init, .. } => self.pass(params, init),
                _ => {}
            }
            if let Some(label) = inst.label() {
                self.constructs.insert(label, inst);
                inst.regions(|inner| self.region(f, inner));
            }
        }
        match &region.exit {
            Exit::Break(label, values) => self.pass(self.constructs[*label].results(), values),
            Exit::Continue(label, values)
                if let Inst::Loop { params, .. } = self.constructs[*label] =>
            {
                self.pass(params, values)
            }
            _ => {}
        }
    }
}
