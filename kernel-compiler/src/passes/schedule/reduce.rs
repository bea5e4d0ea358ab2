//! Fuses the threads of a plain kernel that reduces.
//!
//! A thread's lanes are an aligned run whose length is a power of two, and so a whole subtree of the
//! [reduction](kernel_ir::Reduce). The result is the same however many there are.

use kernel_ir::{
    Axis, BinaryOp, Builder, CompareOp, Exit, Group, Inst, Module, Op, Query, Reduction, Region,
    Type, Value, abi,
};

use super::fuse;
use super::plan::{self, Fusion};
use super::position::Place;
use crate::passes::deliver;
use crate::passes::inline::Callee;
use crate::passes::rewrite::{enclose, require, twins};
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
    let mut plan = Fusion::new(&module.signature, &mut entry, &place)?;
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
            let mut values = fuse::in_lockstep(b, &place, &plan, run.first, grid_size, one_by_one);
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
    ///
    /// Like a binary counter, the loop holds a finished subtree for each bit that is set in the lane's
    /// number, and each new value carries through those.
    fn one_by_one(&self, b: &mut Builder, lanes: u32, types: &[Type]) -> Exit {
        let [first, y, z] = self.first;
        deliver::require_inside(b, first, types);
        let (label, lane) = (b.function.label(), b.function.bound(Type::I64));
        let nothing: Vec<Value> = types.iter().map(|&ty| b.function.undef(ty)).collect();
        let held: Vec<Vec<Value>> =
            (0..lanes.ilog2()).map(|_| twins(b.function, &nothing)).collect();

        let body = b.region(|b| {
            let (x, next) =
                (b.binary(BinaryOp::Add, first, lane), b.binary_with(BinaryOp::Add, lane, 1));
            let own = b.region(|b| {
                deliver::require_inside(b, x, types);
                let own =
                    self.place.within(self.grid_size, [x, y, z]).copy_region(b.function, self.body);
                b.insts.extend(own.insts);
                own.exit
            });
            let mut carry = enclose(b, own, types);
            for (level, lower) in held.iter().enumerate() {
                let bit = b.binary_with(BinaryOp::And, lane, 1 << level);
                let is_upper = b.compare_with(CompareOp::Ne, bit, 0);
                let mut kept = held.clone();
                kept[level].clone_from(&carry);
                require(b, is_upper, Exit::Continue(label, [vec![next], kept.concat()].concat()));

                let pair = b.region(|b| {
                    let start = b.binary_with(BinaryOp::And, x, u64::MAX << level);
                    let exists = b.compare(CompareOp::ULt, start, self.grid_size[0]);
                    require(b, exists, Exit::Return(lower.clone()));
                    Exit::Return(self.combine.call(b, &[lower.as_slice(), &carry].concat()))
                });
                carry = enclose(b, pair, types);
            }
            Exit::Return(carry)
        });
        let params = [vec![lane], held.concat()].concat();
        let init = [vec![b.constant(Type::I64, 0)], nothing.repeat(held.len())].concat();
        b.insts.push(Inst::Loop { label, results: Vec::new(), params, init, body });
        Exit::Unreachable
    }
}
