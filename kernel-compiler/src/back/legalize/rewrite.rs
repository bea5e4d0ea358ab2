//! Walks a function, putting expansions in the place of instructions.

use kernel_ir::{Builder, Def, Function, IdMap, Inst, Op, Region, Value};

/// Offers each instruction that is not a construct to `expand`, which either declines or writes
/// other instructions and gives the values that stand for the results.
pub(super) fn insts(
    function: &mut Function,
    expand: impl FnMut(&mut Builder, &mut Inst) -> Option<Vec<Value>>,
) {
    let mut body = std::mem::take(&mut function.body);
    Rewriter { expand, replaced: IdMap::default() }.region(function, &mut body);
    function.body = body;
}

/// Like [`insts`], for pure operations alone.
pub(super) fn ops(
    function: &mut Function,
    mut expand: impl FnMut(&mut Builder, Value, Op) -> Option<Value>,
) {
    insts(function, |b, inst| op(b, inst, &mut expand));
}

/// Offers an instruction to `expand` if it is a pure operation.
pub(super) fn op(
    b: &mut Builder,
    inst: &Inst,
    expand: impl FnOnce(&mut Builder, Value, Op) -> Option<Value>,
) -> Option<Vec<Value>> {
    let &Inst::Let(value) = inst else { return None };
    let Def::Op(op) = b.function.def(value) else { return None };
    Some(vec![expand(b, value, op)?])
}

struct Rewriter<F> {
    expand: F,
    replaced: IdMap<Value, Value>,
}

impl<F: FnMut(&mut Builder, &mut Inst) -> Option<Vec<Value>>> Rewriter<F> {
    fn region(&mut self, function: &mut Function, region: &mut Region) {
        let mut b = Builder::new(function);
        for mut inst in std::mem::take(&mut region.insts) {
            if let Inst::Let(value) = inst
                && let Def::Op(op) = &mut b.function.values[value].def
            {
                op.operands_mut(|operand| self.replace(operand));
            }
            inst.operands_mut(|operand| self.replace(operand));

            if inst.label().is_some() {
                inst.regions_mut(|region| self.region(b.function, region));
            } else if let Some(values) = (self.expand)(&mut b, &mut inst) {
                for (&result, value) in inst.results().iter().zip(values) {
                    self.replaced.insert(result, value);
                }
                continue;
            }
            b.insts.push(inst);
        }
        region.insts = b.insts;
        region.exit.operands_mut(|operand| self.replace(operand));
    }

    fn replace(&self, operand: &mut Value) {
        if let Some(&value) = self.replaced.get(*operand) {
            *operand = value;
        }
    }
}
