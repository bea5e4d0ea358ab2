//! Multiplies by a reciprocal where the divisor is a constant, or a number that a loop does not change. `ptxas` does neither.
//!
//! With `m = MAX / d`, the high half of `n * m` is `n / d` or one less, and the remainder shows which.

use kernel_ir::{
    BinaryOp, Builder, CompareOp, Def, Function, IdMap, Inst, Op, Region, UnaryOp, Value,
};

use crate::passes::rewrite::Renaming;

/// Gives whether it changed anything.
pub(super) fn run(f: &mut Function) -> bool {
    let mut body = std::mem::take(&mut f.body);
    let changed = visit(f, &mut body);
    f.body = body;
    changed | by_constants(f)
}

/// Gives whether it changed anything.
pub(super) fn by_constants(f: &mut Function) -> bool {
    let mut body = std::mem::take(&mut f.body);
    let changed = multiply_where(f, &mut body, &|b, division| {
        b.function
            .as_constant(division.divisor)
            .map(|_| reciprocal(b, division.divisor, division.is_signed))
    });
    f.body = body;
    changed
}

/// Multiplies wherever `reciprocal` gives one. Gives whether that was anywhere.
pub(super) fn multiply_where(
    f: &mut Function,
    region: &mut Region,
    reciprocal: &dyn Fn(&mut Builder, Division) -> Option<Value>,
) -> bool {
    let (mut changed, mut at) = (false, 0);
    while at < region.insts.len() {
        region.insts[at].regions_mut(|inner| changed |= multiply_where(f, inner, reciprocal));
        if let Some(division) = Division::of(f, &region.insts[at])
            && let mut b = Builder::new(f)
            && let Some(reciprocal) = reciprocal(&mut b, division)
        {
            division.multiply(&mut b, reciprocal);
            let added = b.insts.len();
            region.insts.splice(at..at, b.insts);
            (changed, at) = (true, at + added);
        }
        at += 1;
    }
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

/// A division or a remainder that a driver would take long over.
#[derive(Clone, Copy)]
pub(super) struct Division {
    pub result: Value,
    dividend: Value,
    pub divisor: Value,
    pub is_signed: bool,
    is_remainder: bool,
}

impl Division {
    pub fn of(f: &Function, inst: &Inst) -> Option<Division> {
        use BinaryOp::{SDiv, SRem, UDiv, URem};
        let Inst::Let(result) = *inst else { return None };
        let Def::Op(Op::Binary(op @ (UDiv | URem | SDiv | SRem), dividend, divisor)) =
            f.def(result)
        else {
            return None;
        };
        let (is_signed, is_remainder) = (matches!(op, SDiv | SRem), matches!(op, URem | SRem));
        (f.as_constant(divisor).is_some() || f.ty(divisor).bits() >= 32).then_some(Division {
            result,
            dividend,
            divisor,
            is_signed,
            is_remainder,
        })
    }

    /// Appends all of it but its last operation, which becomes the result's.
    pub fn multiply(self, b: &mut Builder, reciprocal: Value) {
        let [n, d] = [self.dividend, self.divisor].map(|it| magnitude(b, it, self.is_signed));
        let mut last = match exact_quotient(b, n, d, self.is_signed) {
            Some(quotient) if self.is_remainder => {
                let quotient = b.op(b.function.ty(n), quotient);
                Op::Binary(BinaryOp::Sub, n, b.binary(BinaryOp::Mul, quotient, d))
            }
            Some(quotient) => quotient,
            None => {
                let estimate = b.binary(BinaryOp::UMulHigh, n, reciprocal);
                let multiple = b.binary(BinaryOp::Mul, estimate, d);
                let rest = b.binary(BinaryOp::Sub, n, multiple);
                let is_short = b.compare(CompareOp::ULe, d, rest);
                match self.is_remainder {
                    true => Op::Select(is_short, b.binary(BinaryOp::Sub, rest, d), rest),
                    false => {
                        Op::Select(is_short, b.binary_with(BinaryOp::Add, estimate, 1), estimate)
                    }
                }
            }
        };
        if self.is_signed {
            let size = b.op(b.function.ty(n), last);
            let sign = match self.is_remainder {
                true => self.dividend,
                false => b.binary(BinaryOp::Xor, self.dividend, self.divisor),
            };
            last = Op::Select(
                b.compare_with(CompareOp::SLt, sign, 0),
                b.unary(UnaryOp::Neg, size),
                size,
            );
        }
        b.function.values[self.result].def = Def::Op(last);
    }
}

/// `n / d` without a correction, if `d` is a constant that allows it. A signed number's size has a bit to spare.
fn exact_quotient(b: &mut Builder, n: Value, d: Value, is_signed: bool) -> Option<Op> {
    let (ty, d) = (b.function.ty(n), u128::from(b.function.as_constant(d)?));
    let shift = d.checked_ilog2()?;
    let high = match d.is_power_of_two() {
        true => n,
        false => {
            // Rounding the reciprocal up adds `n * excess / (d * scale)`, which must stay below `1 / d`.
            let scale = 1u128 << (ty.bits() + shift);
            let (reciprocal, most) =
                (scale.div_ceil(d), u128::from(ty.mask() >> u32::from(is_signed)) + 1);
            ((reciprocal * d - scale) * most < scale).then_some(())?;
            b.binary_with(BinaryOp::UMulHigh, n, reciprocal as u64)
        }
    };
    Some(Op::Binary(BinaryOp::UShr, high, b.constant(ty, shift.into())))
}

/// What [`Division::multiply`] needs of a divisor.
pub(super) fn reciprocal(b: &mut Builder, divisor: Value, is_signed: bool) -> Value {
    let ty = b.function.ty(divisor);
    let (most, size) = (b.constant(ty, ty.mask()), magnitude(b, divisor, is_signed));
    b.binary(BinaryOp::UDiv, most, size)
}

/// As an unsigned number.
fn magnitude(b: &mut Builder, value: Value, is_signed: bool) -> Value {
    if !is_signed {
        return value;
    }
    let negated = b.unary(UnaryOp::Neg, value);
    b.binary(BinaryOp::SMax, value, negated)
}

fn divides(f: &Function, body: &Region) -> bool {
    let mut found = false;
    body.walk(&mut |inst| found |= Division::of(f, inst).is_some());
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
    /// Of each divisor, as an unsigned and as a signed number.
    reciprocals: [IdMap<Value, Value>; 2],
}

impl Loop {
    fn varies(&self, value: Value) -> bool {
        self.varies.get(value) == Some(&true)
    }

    fn region(&mut self, f: &mut Function, region: &mut Region) {
        for mut inst in std::mem::take(&mut region.insts) {
            if let Some(division) = Division::of(f, &inst)
                .filter(|it| self.varies(it.dividend) && !self.varies(it.divisor))
            {
                let reciprocal = self.reciprocal(f, division);
                let mut b = Builder::new(f);
                division.multiply(&mut b, reciprocal);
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

    fn reciprocal(
        &mut self,
        f: &mut Function,
        Division { divisor, is_signed, .. }: Division,
    ) -> Value {
        *self.reciprocals[usize::from(is_signed)].entry(divisor).get_or_insert_with(|| {
            let mut b = Builder::new(f);
            let copy = self.copies.recompute(&mut b, divisor, &|it| self.varies.get(it).is_some());
            let reciprocal = reciprocal(&mut b, copy, is_signed);
            self.ahead.append(&mut b.insts);
            reciprocal
        })
    }
}
