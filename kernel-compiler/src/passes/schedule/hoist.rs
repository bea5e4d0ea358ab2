//! Loop-invariant code motion: computes before a loop what is the same in each of its iterations.

use kernel_ir::{Address, Base, Def, Function, IdMap, Inst, Module, Region, Root, Value};

use crate::passes::queries::visit_all;

pub(super) fn run(f: &mut Function) {
    let mut body = std::mem::take(&mut f.body);
    visit(f, &mut body);
    f.body = body;
}

fn visit(f: &Function, region: &mut Region) {
    for mut inst in std::mem::take(&mut region.insts) {
        inst.regions_mut(|inner| visit(f, inner));
        if let Inst::Loop { .. } = inst {
            let mut inside = defined_in(&inst);
            // What stands under a branch may seldom be needed, and stays.
            inst.regions_mut(|body| {
                region.insts.extend(body.insts.extract_if(.., |inst| {
                    let Inst::Let(value) = *inst else { return false };
                    let Def::Op(op) = f.def(value) else { return false };
                    let mut varies = false;
                    op.operands(|operand| varies |= inside.get(operand).is_some());
                    !varies && inside.remove(value).is_some()
                }))
            });
        }
        region.insts.push(inst);
    }
}

/// The values that an instruction defines, at any depth.
pub(super) fn defined_in(inst: &Inst) -> IdMap<Value, ()> {
    let mut defined = IdMap::default();
    visit_all(inst, |inst| {
        let params = if let Inst::Loop { params, .. } = inst { &params[..] } else { &[] };
        inst.results().iter().chain(params).for_each(|&value| _ = defined.insert(value, ()));
    });
    defined
}

/// Has each unrolled loop start with the loads that wait for no others, so that all are in flight at once.
pub(super) fn loads(module: &Module, f: &mut Function) {
    fn visit(module: &Module, f: &Function, region: &mut Region) {
        for inst in &mut region.insts {
            inst.regions_mut(|inner| visit(module, f, inner));
            let Inst::Loop { label, body, .. } = inst else { continue };
            let (mut late, mut is_straight) = (IdMap::default(), f.is_unrolled(*label));
            let (early, rest): (Vec<_>, Vec<_>) =
                std::mem::take(&mut body.insts).into_iter().partition(|inst| {
                    is_straight &= matches!(
                        inst,
                        Inst::Let(_) | Inst::Load { .. } | Inst::Store { .. } | Inst::Call { .. }
                    );
                    let mut is_early = is_straight;
                    match inst {
                        Inst::Let(value) if let Def::Op(op) = f.def(*value) => {
                            is_early &= f.ty(*value).is_int();
                            op.operands(|operand| is_early &= late.get(operand).is_none());
                        }
                        Inst::Load {
                            from: Address { base: Base::Root(Root::Buffer(param)), index, .. },
                            ..
                        } => {
                            is_early &= !module.signature.param(*param).kind.is_writable()
                                && index.is_none_or(|it| late.get(it).is_none());
                        }
                        _ => is_early = false,
                    }
                    if !is_early || matches!(inst, Inst::Load { .. }) {
                        inst.results().iter().for_each(|&value| _ = late.insert(value, ()));
                    }
                    is_early
                });
            body.insts = [early, rest].concat();
        }
    }
    let mut body = std::mem::take(&mut f.body);
    visit(module, f, &mut body);
    f.body = body;
}
