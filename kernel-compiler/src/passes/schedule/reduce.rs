//! Fuses the threads of a plain kernel that reduces.
//!
//! A thread's lanes are an aligned run whose length is a power of two, and so a whole subtree of the
//! [reduction](kernel_ir::Reduce). The result is the same however many there are.

use kernel_ir::{
    Address, Axis, Base, BinaryOp, Builder, CompareOp, Exit, Group, Id, Inst, Module, Op, Query,
    Region, Root, Slot, SourceId, Type, Value, abi,
};

use super::fuse;
use super::plan::{self, Plan};
use super::position::Place;
use crate::passes::deliver::{self, Reduction};
use crate::passes::import::Callee;
use crate::passes::rewrite::{enclose, require};
use crate::passes::{Optimizer, release_unused_shared};

/// Takes an optimised module whose entry returns values. If fusing pays, gives it
/// [delivered](deliver::deliver) with several lanes for each thread, to be scheduled in its place.
pub fn fuse_reduction(module: &Module, reduction: &Reduction) -> Option<Module> {
    let group = module.group.filter(|group| group.lanes.is_some())?;
    if !plan::is_light(&module.entry) {
        return None;
    }
    let mut fused = module.clone();
    let mut entry = std::mem::take(&mut fused.entry);
    Optimizer::new(module, &mut entry).simplify();
    let place = Place::introduce(&mut entry);
    let mut plan = Plan::new(&module.signature, &entry, &place)?;
    plan.add_lanes_to_reduce(&entry);
    fused.group = Some(Group { lanes: Some(plan.lanes), ..group });

    let (body, types) = (std::mem::take(&mut entry.body), entry.results.clone());
    let combine = Callee::import(&mut entry, &reduction.combine);
    entry.body = Builder::new(&mut entry).region(|b| {
        let index = b.op(Type::I64, Op::Query(Query::GroupIndex, Axis::X));
        let thread = b.op(Type::I32, Op::Query(Query::GroupThread, Axis::X));
        let before = b.binary_with(BinaryOp::Mul, index, group.threads().into());
        let thread = b.resize(thread, Type::I64, false);
        let thread = b.binary(BinaryOp::Add, before, thread);
        let x = b.binary_with(BinaryOp::Mul, thread, plan.lanes.into());
        let [y, z] =
            [Axis::Y, Axis::Z].map(|axis| b.op(Type::I64, Op::Query(Query::GridIndex, axis)));
        let grid_size =
            Axis::ALL.map(|axis| b.op(Type::I64, Op::Argument(abi::GRID_SIZE + 8 * axis as u32)));
        let run =
            Run { first: [x, y, z], grid_size, place: &place, body: &body, combine: &combine };

        let lanes = b.region(|b| {
            let one_by_one = b.region(|b| run.one_by_one(b, plan.lanes, &types));
            let mut values =
                fuse::in_lockstep(b, &place, &plan, &body, run.first, grid_size, one_by_one);
            while values.len() > 1 {
                values = values.chunks(2).map(|pair| combine.call(b, &pair.concat())).collect();
            }
            Exit::Return(values.concat())
        });
        let values = enclose(b, lanes, &types);
        deliver::finish(b, &fused, reduction, values)
    });
    entry.results.clear();
    fused.entry = entry;
    release_unused_shared(&mut fused);
    Some(fused)
}

/// The positions that one thread stands for.
struct Run<'a> {
    first: [Value; 3],
    grid_size: [Value; 3],
    place: &'a Place,
    body: &'a Region,
    combine: &'a Callee,
}

impl Run<'_> {
    /// Runs the lanes that are inside the grid in a loop, and returns their combined value.
    fn one_by_one(&self, b: &mut Builder, lanes: u32, types: &[Type]) -> Exit {
        let [x, y, z] = self.first;
        deliver::require_inside(b, x, types);
        let left = b.binary(BinaryOp::Sub, self.grid_size[0], x);
        let count = b.binary_with(BinaryOp::UMin, left, lanes.into());
        let values = Values::new(b, lanes, types);
        let [zero, one] = [0, 1].map(|bits| b.constant(Type::I64, bits));

        let (label, lane) = (b.function.label(), b.function.bound(Type::I64));
        let body = b.region(|b| {
            let more = b.compare(CompareOp::ULt, lane, count);
            require(b, more, Exit::Break(label, Vec::new()));
            let x = b.binary(BinaryOp::Add, x, lane);
            let body =
                self.place.within(self.grid_size, [x, y, z]).copy_region(b.function, self.body);
            let value = enclose(b, body, types);
            values.store(b, lane, value);
            Exit::Continue(label, vec![b.binary(BinaryOp::Add, lane, one)])
        });
        b.insts.push(Inst::Loop {
            label,
            results: Vec::new(),
            params: vec![lane],
            init: vec![zero],
            body,
        });

        // Each pass combines one pair, whose halves are `span` lanes apart.
        let (label, [lower, span]) =
            (b.function.label(), [(); 2].map(|()| b.function.bound(Type::I64)));
        let body = b.region(|b| {
            let more_levels = b.compare(CompareOp::ULt, span, count);
            require(b, more_levels, Exit::Break(label, Vec::new()));
            let [upper, double] = [lower, span].map(|from| b.binary(BinaryOp::Add, from, span));
            let has_upper = b.compare(CompareOp::ULt, upper, count);
            require(b, has_upper, Exit::Continue(label, vec![zero, double]));
            let pair = [values.load(b, lower), values.load(b, upper)].concat();
            let combined = self.combine.call(b, &pair);
            values.store(b, lower, combined);
            Exit::Continue(label, vec![b.binary(BinaryOp::Add, lower, double), span])
        });
        let (params, init) = (vec![lower, span], vec![zero, one]);
        b.insts.push(Inst::Loop { label, results: Vec::new(), params, init, body });
        Exit::Return(values.load(b, zero))
    }
}

/// A return value for each lane, with a slot for each field.
struct Values(Vec<(Type, Base)>);

impl Values {
    fn new(b: &mut Builder, lanes: u32, types: &[Type]) -> Values {
        let field = |&ty: &Type| {
            let slot = b.function.slots.push(Slot { size: lanes * ty.size(), align: ty.size() });
            (ty, Base::Root(Root::Slot(slot)))
        };
        Values(types.iter().map(field).collect())
    }

    fn addresses(&self, lane: Value) -> impl Iterator<Item = (Type, Address)> {
        let at =
            move |base, ty: Type| Address { base, index: Some(lane), scale: ty.size(), offset: 0 };
        self.0.iter().map(move |&(ty, base)| (ty, at(base, ty)))
    }

    fn store(&self, b: &mut Builder, lane: Value, values: Vec<Value>) {
        for ((_, to), value) in self.addresses(lane).zip(values) {
            b.insts.push(Inst::Store { values: vec![value], to, source: SourceId::new(0) });
        }
    }

    fn load(&self, b: &mut Builder, lane: Value) -> Vec<Value> {
        let load = |(ty, from)| {
            let result = b.function.bound(ty);
            b.insts.push(Inst::Load { results: vec![result], from, source: SourceId::new(0) });
            result
        };
        self.addresses(lane).map(load).collect()
    }
}
