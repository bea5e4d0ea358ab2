//! Multiplies by a reciprocal where a loop divides by a number that it does not change.
//!
//! With `m = MAX / d`, the high half of `n * m` is `n / d` or one less, and the remainder shows which.

use kernel_ir::{BinaryOp, Builder, CompareOp, Def, Function, IdMap, Inst, Op, Region, Value};

use crate::passes::rewrite::Renaming;

/// Gives whether it changed anything.
pub(super) fn run(f: &mut Function) -> bool {
    let mut body = std::mem::take(&mut f.body);
    let changed = visit(f, &mut body);
    f.body = body;
    changed
}

/// Takes outer loops first, so that each reciprocal is computed as seldom as it can be.
fn visit(f: &mut Function, region: &mut Region) -> bool {
    let (mut changed, mut at) = (false, 0);
    while at < region.insts.len() {
        let mut ahead = Vec::new();
        if let Inst::Loop { params, body, .. } = &mut region.insts[at]
            && divides(f, body)
        {
            let mut this = Loop::default();
            params.iter().for_each(|&param| _ = this.varies.insert(param, true));
            this.region(f, body);
            ahead = this.ahead;
        }
        region.insts[at].regions_mut(|inner| changed |= visit(f, inner));
        changed |= !ahead.is_empty();
        let added = ahead.len();
        region.insts.splice(at..at, ahead);
        at += added + 1;
    }
    changed
}

/// The parts of an unsigned division or remainder by a variable.
fn division(f: &Function, inst: &Inst) -> Option<(BinaryOp, Value, Value)> {
    let Inst::Let(value) = *inst else { return None };
    let Def::Op(Op::Binary(op @ (BinaryOp::UDiv | BinaryOp::URem), n, d)) = f.def(value) else {
        return None;
    };
    (f.as_constant(d).is_none() && f.ty(d).bits() >= 32).then_some((op, n, d))
}

fn divides(f: &Function, body: &Region) -> bool {
    let mut found = false;
    body.walk(&mut |inst| found |= division(f, inst).is_some());
    found
}

#[derive(Default)]
struct Loop {
    /// Whether each value that the loop defines may differ from iteration to iteration.
    varies: IdMap<Value, bool>,
    /// What is to run before the loop.
    ahead: Vec<Inst>,
    /// The copies there of the loop's values.
    copies: Renaming,
    reciprocals: IdMap<Value, Value>,
}

impl Loop {
    fn varies(&self, value: Value) -> bool {
        self.varies.get(value) == Some(&true)
    }

    fn region(&mut self, f: &mut Function, region: &mut Region) {
        for mut inst in std::mem::take(&mut region.insts) {
            if let Some((op, n, d)) =
                division(f, &inst).filter(|it| self.varies(it.1) && !self.varies(it.2))
            {
                let reciprocal = self.reciprocal(f, d);
                let mut b = Builder::new(f);
                let last = multiply(&mut b, op, n, d, reciprocal);
                b.function.values[inst.results()[0]].def = Def::Op(last);
                b.insts.iter().for_each(|added| _ = self.varies.insert(added.results()[0], true));
                region.insts.append(&mut b.insts);
            }
            if let Inst::Loop { params, .. } = &inst {
                params.iter().for_each(|&param| _ = self.varies.insert(param, true));
            }
            inst.regions_mut(|inner| self.region(f, inner));
            for &result in inst.results() {
                let mut varies = !matches!(f.def(result), Def::Op(_));
                if let Def::Op(op) = f.def(result) {
                    op.operands(|operand| varies |= self.varies(operand));
                }
                self.varies.insert(result, varies);
            }
            region.insts.push(inst);
        }
    }

    fn reciprocal(&mut self, f: &mut Function, divisor: Value) -> Value {
        if let Some(&known) = self.reciprocals.get(divisor) {
            return known;
        }
        let mut b = Builder::new(f);
        let copy = self.copies.recompute(&mut b, divisor, &|it| self.varies.get(it).is_some());
        let ty = b.function.ty(divisor);
        let most = b.constant(ty, ty.mask());
        let reciprocal = b.binary(BinaryOp::UDiv, most, copy);
        self.ahead.append(&mut b.insts);
        self.reciprocals.insert(divisor, reciprocal);
        reciprocal
    }
}

/// Appends all of the quotient or remainder but its last operation, which it gives.
fn multiply(b: &mut Builder, op: BinaryOp, n: Value, d: Value, reciprocal: Value) -> Op {
    let estimate = b.binary(BinaryOp::UMulHigh, n, reciprocal);
    let multiple = b.binary(BinaryOp::Mul, estimate, d);
    let rest = b.binary(BinaryOp::Sub, n, multiple);
    let is_short = b.compare(CompareOp::ULe, d, rest);
    match op {
        BinaryOp::UDiv => Op::Select(is_short, b.binary_with(BinaryOp::Add, estimate, 1), estimate),
        _ => Op::Select(is_short, b.binary(BinaryOp::Sub, rest, d), rest),
    }
}
