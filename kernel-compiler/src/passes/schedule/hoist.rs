//! Loop-invariant code motion: computes before a loop what is the same in each of its iterations.

use kernel_ir::{Address, Base, Def, Function, IdMap, Inst, Module, Region, Root, Value};

use crate::passes::nest::is_cheap;
use crate::passes::queries::{Guard, visit_all};

/// What may be computed before a loop.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// What each iteration computes.
    Body,
    /// Also the arithmetic of indices under branches, which thereby loses what their conditions say of it.
    Branches,
}

pub(super) fn run(f: &mut Function, reach: Reach) {
    let mut body = std::mem::take(&mut f.body);
    visit(f, &mut body, reach);
    f.body = body;
}

fn visit(f: &Function, region: &mut Region, reach: Reach) {
    for mut inst in std::mem::take(&mut region.insts) {
        inst.regions_mut(|inner| visit(f, inner, reach));
        if let Inst::Loop { .. } = inst {
            let mut hoister =
                Hoister { f, reach, inside: defined_in(&inst), out: &mut region.insts };
            inst.regions_mut(|body| hoister.extract(body, false));
        }
        region.insts.push(inst);
    }
}

struct Hoister<'a> {
    f: &'a Function,
    reach: Reach,
    /// The values that the loop still defines.
    inside: IdMap<Value, ()>,
    out: &'a mut Vec<Inst>,
}

impl Hoister<'_> {
    fn extract(&mut self, region: &mut Region, is_conditional: bool) {
        region.insts.retain_mut(|inst| {
            let Inst::Let(value) = *inst else {
                if self.reach == Reach::Branches
                    && !matches!(inst, Inst::Loop { .. })
                    && Guard::of(inst).is_none()
                {
                    inst.regions_mut(|inner| self.extract(inner, true));
                }
                return true;
            };
            let Def::Op(op) = self.f.def(value) else { return true };
            // What stands under a branch may seldom be needed.
            let mut stays =
                is_conditional && (self.f.ty(value).is_float() || !is_cheap(self.f, inst));
            op.operands(|operand| stays |= self.inside.get(operand).is_some());
            if !stays {
                self.inside.remove(value);
                self.out.push(Inst::Let(value));
            }
            stays
        });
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
