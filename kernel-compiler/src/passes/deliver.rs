//! Makes an entry that returns values write them to its result parameters instead.

use kernel_ir::{
    Address, Axis, Base, BinaryOp, Builder, CastOp, CompareOp, Def, Exit, Function, Group, Id,
    Inst, Layout, Module, Op, Param, Query, Reduction, Root, SourceId, Type, Value, abi,
};

use super::inline::Callee;
use super::rewrite::{enclose, require};

/// Does so with one grid position for each thread. It serves any stage before scheduling.
pub fn deliver(module: &mut Module, reduction: Option<&Reduction>) {
    if module.entry.results.is_empty() {
        return;
    }
    let mut entry = std::mem::take(&mut module.entry);
    let (body, types) = (std::mem::take(&mut entry.body), std::mem::take(&mut entry.results));
    let has_lanes = module.group.is_some_and(|group| group.lanes.is_some());
    if has_lanes {
        // Passes may assume that each thread is inside the grid whose size it asks for.
        let width = Def::Op(Op::Query(Query::GridSize, Axis::X));
        for value in entry.values.values_mut().filter(|value| value.def == width) {
            value.def = Def::Op(Op::Argument(abi::GRID_SIZE));
        }
    }
    entry.body = Builder::new(&mut entry).region(|b| {
        let body = b.region(|b| {
            if has_lanes {
                let x = b.op(Type::I64, Op::Query(Query::GridIndex, Axis::X));
                require_inside(b, x, &types);
            }
            b.insts.extend(body.insts);
            body.exit
        });
        let values = enclose(b, body, &types);
        match reduction {
            Some(reduction) => finish(b, module, reduction, values),
            None => {
                let zero = b.constant(Type::I64, 0);
                store_in_first(b, module, Query::GridIndex, zero, &values)
            }
        }
    });
    module.entry = entry;
}

/// Returns no values in particular unless `x` is inside the grid.
pub(super) fn require_inside(b: &mut Builder, x: Value, types: &[Type]) {
    let width = b.op(Type::I64, Op::Argument(abi::GRID_SIZE));
    let inside = b.compare(CompareOp::ULt, x, width);
    let nothing = types.iter().map(|&ty| b.function.undef(ty)).collect();
    require(b, inside, Exit::Return(nothing));
}

/// Combines the values of the group's threads, and stores the result at the group's number.
pub(super) fn finish(
    b: &mut Builder,
    module: &Module,
    reduction: &Reduction,
    mut values: Vec<Value>,
) -> Exit {
    let group = module.group.expect("a kernel that reduces has groups");
    let number = group_number(b, group);
    values.push(threads_inside(b, group));
    let values = Callee::import(b.function, &reduction.finish).call(b, &values);
    store_in_first(b, module, Query::GroupThread, number, &values)
}

fn group_number(b: &mut Builder, group: Group) -> Value {
    let mut number = b.constant(Type::I64, 0);
    for axis in Axis::ALL.into_iter().rev() {
        let size = b.op(Type::I64, Op::Argument(abi::GRID_SIZE + 8 * axis as u32));
        let groups = divide_up(b, size, group.tile()[axis as usize]);
        let index = b.op(Type::I64, Op::Query(Query::GroupIndex, axis));
        let before = b.binary(BinaryOp::Mul, number, groups);
        number = b.binary(BinaryOp::Add, before, index);
    }
    number
}

/// A plain kernel that reduces, in parts from which one host thread can work out a whole group's value.
pub struct SerialReduction {
    /// Returns a thread's value.
    pub thread: Function,
    /// See [`Reduction::combine`].
    pub combine: Function,
    /// Takes the group's value.
    pub store: Function,
}

impl SerialReduction {
    /// `module` has not been delivered.
    pub fn of(module: &Module, reduction: &Reduction) -> Option<SerialReduction> {
        let group = module.group.filter(|group| group.lanes.is_some())?;
        let mut store = Function::default();
        let values = Vec::from_iter(module.entry.results.iter().map(|&ty| store.bound(ty)));
        store.body = Builder::new(&mut store).region(|b| {
            let number = group_number(b, group);
            store_results(b, module, number, &values)
        });
        store.params = values;
        Some(SerialReduction {
            thread: module.entry.clone(),
            combine: reduction.combine.clone(),
            store,
        })
    }
}

/// How many of the group's threads stand for any position in the grid.
fn threads_inside(b: &mut Builder, group: Group) -> Value {
    let Some(lanes) = group.lanes else { return b.constant(Type::I32, group.threads().into()) };
    let width = b.op(Type::I64, Op::Argument(abi::GRID_SIZE));
    let in_row = divide_up(b, width, lanes);
    let index = b.op(Type::I64, Op::Query(Query::GroupIndex, Axis::X));
    let before = b.binary_with(BinaryOp::Mul, index, group.threads().into());
    let left = b.binary(BinaryOp::Sub, in_row, before);
    let count = b.binary_with(BinaryOp::UMin, left, group.threads().into());
    b.resize(count, Type::I32, false)
}

fn divide_up(b: &mut Builder, value: Value, divisor: u32) -> Value {
    let rounded = b.binary_with(BinaryOp::Add, value, u64::from(divisor - 1));
    b.binary_with(BinaryOp::UDiv, rounded, divisor.into())
}

/// Stores the results at `index`, in the thread for which `query` is 0 on each axis.
fn store_in_first(
    b: &mut Builder,
    module: &Module,
    query: Query,
    index: Value,
    values: &[Value],
) -> Exit {
    for axis in Axis::ALL {
        let position = b.op(query.ty(), Op::Query(query, axis));
        let is_first = b.compare_with(CompareOp::Eq, position, 0);
        require(b, is_first, Exit::Return(Vec::new()));
    }
    store_results(b, module, index, values)
}

fn store_results(b: &mut Builder, module: &Module, index: Value, values: &[Value]) -> Exit {
    let mut values = values.iter().copied();
    for (id, Param { layout, .. }) in module.signature.results() {
        let to = Address {
            base: Base::Root(Root::Buffer(id)),
            index: Some(index),
            scale: layout.size(),
            offset: 0,
        };
        store(b, layout, &mut values, to);
    }
    Exit::Return(Vec::new())
}

/// Stores an element, whose scalars are the next `values`: of an enum, the tag and then each variant's.
fn store(b: &mut Builder, layout: &Layout, values: &mut impl Iterator<Item = Value>, to: Address) {
    let past = |offset| Address { offset: to.offset + offset, ..to };
    match layout {
        Layout::Array(element, len) => {
            (0..*len).for_each(|at| store(b, element, values, past(at * element.size())))
        }
        Layout::Struct(layout) => {
            layout.fields.iter().for_each(|it| store(b, &it.layout, values, past(it.offset)))
        }
        Layout::Enum(layout) => {
            let tag = store_scalar(b, values, to);
            let discriminants = Vec::from_iter(layout.variants.iter().map(|it| it.discriminant));
            for (number, variant) in
                layout.variants.iter().enumerate().filter(|it| !it.1.fields.is_empty())
            {
                let (is_it, start) = (b.is_variant(tag, &discriminants, number), b.insts.len());
                variant.fields.iter().for_each(|it| store(b, &it.layout, values, past(it.offset)));
                b.put_under(start, is_it);
            }
        }
        _ => _ = store_scalar(b, values, to),
    }
}

fn store_scalar(b: &mut Builder, values: &mut impl Iterator<Item = Value>, to: Address) -> Value {
    let value = values.next().expect("the entry returns each scalar");
    let value = if b.function.ty(value) == Type::Bool {
        b.cast(CastOp::ZeroExtend, value, Type::I8)
    } else {
        value
    };
    // No other access can race with it, so no report shows its position.
    b.insts.push(Inst::Store { values: vec![value], to, source: SourceId::new(0) });
    value
}
