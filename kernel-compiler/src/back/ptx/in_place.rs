//! Lets inline PTX change its state in the registers that hold it.
//!
//! `ptxas` would remove the copies by itself, but only after it has taken them for reads of a matrix
//! product's sums, and made each product wait for the one before.

use kernel_ir::{CastOp, Def, Function, IdMap, Inst, Label, Op, Region, SyncOp, Value};

/// Gives each result the name of its first value, where nothing needs that any more. The function is then
/// no longer in SSA form.
pub(super) fn run(f: &mut Function) {
    let mut body = std::mem::take(&mut f.body);
    let mut walk =
        Walk { f, uses: IdMap::default(), loops: IdMap::default(), names: IdMap::default() };
    walk.count(&mut body);
    walk.rename(&mut body, None);
    f.body = body;
}

struct Walk<'f> {
    f: &'f mut Function,
    /// Those that are further on in the text, which is the order of any one iteration of a loop.
    uses: IdMap<Value, u32>,
    /// The innermost loop whose iterations each define a value anew.
    loops: IdMap<Value, Option<Label>>,
    names: IdMap<Value, Value>,
}

impl Walk<'_> {
    fn count(&mut self, region: &mut Region) {
        for inst in &mut region.insts {
            // An address may read an extension's operand again, at any later point.
            if let Inst::Let(value) = *inst
                && let Def::Op(Op::Cast(CastOp::ZeroExtend, low)) = self.f.def(value)
            {
                *self.uses.entry(low).get_or_insert(0) += 1;
            }
            operands_mut(self.f, inst, |value| *self.uses.entry(*value).get_or_insert(0) += 1);
            inst.regions_mut(|inner| self.count(inner));
        }
        region.exit.operands_mut(|value| *self.uses.entry(*value).get_or_insert(0) += 1);
    }

    fn rename(&mut self, region: &mut Region, within: Option<Label>) {
        for inst in &mut region.insts {
            for &result in inst.results() {
                self.loops.insert(result, within);
            }
            if let Inst::Sync { op: SyncOp::Ptx(_), results, args, .. } = inst {
                let state = &args[args.len() - results.len()..];
                for (result, &first) in results.iter_mut().zip(state) {
                    let is_spent = self.uses[first] == 1 && self.loops.get(first) == Some(&within);
                    if is_spent && self.f.def(first) == Def::Bound {
                        let name = self.names.get(first).copied().unwrap_or(first);
                        self.names.insert(std::mem::replace(result, name), name);
                    }
                }
            }
            let Walk { f, uses, names, .. } = self;
            operands_mut(f, inst, |value| spend(uses, names, value));
            let mut within = within;
            if let Inst::Loop { label, params, .. } = inst {
                within = Some(*label);
                params.iter().for_each(|&param| _ = self.loops.insert(param, within));
            }
            inst.regions_mut(|inner| self.rename(inner, within));
        }
        region.exit.operands_mut(|value| spend(&mut self.uses, &self.names, value));
    }
}

fn spend(uses: &mut IdMap<Value, u32>, names: &IdMap<Value, Value>, value: &mut Value) {
    *uses.entry(*value).get_or_insert(1) -= 1;
    *value = names.get(*value).copied().unwrap_or(*value);
}

fn operands_mut(f: &mut Function, inst: &mut Inst, visit: impl FnMut(&mut Value)) {
    match inst {
        Inst::Let(value) if let Def::Op(op) = &mut f.values[*value].def => op.operands_mut(visit),
        _ => inst.operands_mut(visit),
    }
}
