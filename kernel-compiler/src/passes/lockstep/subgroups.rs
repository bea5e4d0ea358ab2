//! Gives each thread a subgroup of its own. The group's collectives are then trees in group memory, with no shuffles.

use kernel_ir::{
    Axis, BinaryOp, Builder, Def, Function, Group, Inst, Module, Op, Query, Region, SyncOp, Type,
};

use crate::passes::optimize_function;
use crate::passes::rewrite::Renaming;

/// The entry without subgroups, unless it uses them and demands a size.
pub fn dissolve(module: &Module, group: Group) -> Option<Function> {
    let mut entry = module.entry.clone();
    let (mut body, mut renaming) = (std::mem::take(&mut entry.body), Renaming::default());
    let mut b = Builder::new(&mut entry);
    let has_any = remove(&mut b, group, &mut body, &mut renaming);
    renaming.apply(&mut entry, &mut body);
    entry.body = body;
    if has_any {
        group.subgroup.is_none().then(|| optimize_function(module, &mut entry))?;
    }
    Some(entry)
}

/// Gives whether there was anything to remove.
fn remove(b: &mut Builder, group: Group, region: &mut Region, renaming: &mut Renaming) -> bool {
    let (outer, mut has_any) = (std::mem::take(&mut b.insts), false);
    for mut inst in std::mem::take(&mut region.insts) {
        inst.regions_mut(|inner| has_any |= remove(b, group, inner, renaming));
        let new = match inst {
            Inst::Sync { op: SyncOp::Shuffle, ref args, .. } => Some(renaming.get(args[0])),
            Inst::Let(value) => match b.function.def(value) {
                Def::Op(Op::Query(Query::SubgroupSize, _)) => Some(b.constant(Type::I32, 1)),
                Def::Op(Op::Query(Query::SubgroupLane, _)) => Some(b.constant(Type::I32, 0)),
                Def::Op(Op::Query(Query::SubgroupIndex, _)) => {
                    let zero = b.constant(Type::I32, 0);
                    Some(Axis::ALL.into_iter().rev().fold(zero, |row, axis| {
                        let before =
                            b.binary_with(BinaryOp::Mul, row, group.size[axis as usize].into());
                        let position = b.op(Type::I32, Op::Query(Query::GroupThread, axis));
                        b.binary(BinaryOp::Add, before, position)
                    }))
                }
                _ => None,
            },
            _ => None,
        };
        match new {
            Some(new) => renaming.set(inst.results()[0], new),
            None => b.insts.push(inst),
        }
        has_any |= new.is_some();
    }
    region.insts = std::mem::replace(&mut b.insts, outer);
    has_any
}
