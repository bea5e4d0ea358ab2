//! Rewrites 32-bit indices so that neighbouring accesses share their arithmetic.
//!
//! Each is put together again from its [polynomial](super::polynomial), with what changes least first, and its
//! constant goes to the address's offset. A driver cannot do that, since the sum might wrap. But an access
//! that runs is in bounds, so in a narrow launch its index less a small number still fits an `i32`.

use kernel_ir::{
    Address, Base, BinaryOp, Builder, CastOp, Def, Function, IdMap, Inst, Module, Op, Region, Root,
    Type, Value,
};
use rustc_hash::FxHashMap;

use super::polynomial::{Monomial, Polynomial, Polynomials};

/// The greatest constant that is taken out of an index, and the greatest scale of such an index.
const MAX_CONSTANT: i64 = 1 << 14;

pub(super) fn run(module: &Module, f: &mut Function) {
    let mut body = std::mem::take(&mut f.body);
    let (ranks, least) = Default::default();
    let mut this = Rewriter { module, polynomials: Polynomials::multiplied_out(), ranks, least };
    this.survey(f, &body, 0);
    body = Builder::new(f).region(|b| this.region(b, body));
    f.body = body;
}

/// The `I32` that an index extends, if that is sure not to be negative by much, or else is read as signed.
pub(super) fn low_index(module: &Module, f: &Function, at: &Address) -> Option<Value> {
    let is_below_len = match at.base {
        Base::Root(Root::Buffer(param)) => {
            at.scale >= module.signature.param(param).layout.size().max(1)
        }
        Base::Root(Root::Shared(_) | Root::Slot(_)) => at.scale > 0,
        _ => return None,
    };
    let low = match f.def(at.index?) {
        Def::Op(Op::Cast(CastOp::SignExtend, low)) if f.ty(at.index?) == Type::I64 => low,
        Def::Op(Op::Cast(CastOp::ZeroExtend, low))
            if is_below_len && f.ty(at.index?) == Type::I64 =>
        {
            low
        }
        _ => at.index.filter(|_| is_below_len)?,
    };
    (f.ty(low) == Type::I32).then_some(low)
}

/// When a value changes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// The loops around it.
    depth: u32,
    /// Whether it follows from more than the arguments.
    is_own: bool,
}

struct Rewriter<'m> {
    module: &'m Module,
    polynomials: Polynomials,
    ranks: IdMap<Value, Rank>,
    /// The least constant that is added to each sum, if that is negative. Offsets count from there.
    least: FxHashMap<Vec<Monomial>, i64>,
}

impl Rewriter<'_> {
    fn polynomial(&mut self, f: &Function, inst: &Inst) -> Option<Polynomial> {
        let (Inst::Load { from: at, .. } | Inst::Store { to: at, .. }) = inst else { return None };
        let polynomial = self.polynomials.of(f, low_index(self.module, f, at)?);
        let is_small = polynomial.constant.abs().max(at.scale.into()) <= MAX_CONSTANT;
        (is_small && at.offset <= i32::MAX as u32).then(|| Polynomial::clone(&polynomial))
    }

    fn survey(&mut self, f: &Function, region: &Region, depth: u32) {
        for inst in &region.insts {
            if let Some(Polynomial { terms, constant }) = self.polynomial(f, inst) {
                let least = self.least.entry(terms).or_default();
                *least = constant.min(*least);
            }
            let mut inner = depth;
            if let Inst::Loop { params, .. } = inst {
                inner += 1;
                params
                    .iter()
                    .for_each(|&it| _ = self.ranks.insert(it, Rank { depth: inner, is_own: true }));
            }
            inst.regions(|region| self.survey(f, region, inner));
            for &value in inst.results() {
                let mut rank = Rank::default();
                match f.def(value) {
                    Def::Op(Op::Query(..)) => rank.is_own = true,
                    Def::Op(op) => op.operands(|operand| rank = rank.max(self.rank(operand))),
                    _ => rank = Rank { depth, is_own: true },
                }
                self.ranks.insert(value, rank);
            }
        }
    }

    fn rank(&self, value: Value) -> Rank {
        self.ranks.get(value).copied().unwrap_or_default()
    }

    fn region(&mut self, b: &mut Builder, region: Region) -> kernel_ir::Exit {
        for mut inst in region.insts {
            inst.regions_mut(|inner| *inner = b.region(|b| self.region(b, std::mem::take(inner))));
            if let Some(polynomial) = self.polynomial(b.function, &inst)
                && let Inst::Load { from: at, .. } | Inst::Store { to: at, .. } = &mut inst
            {
                let least = self.least[&polynomial.terms];
                let low = self.sum(b, polynomial.terms, least);
                at.index = Some(b.cast(CastOp::SignExtend, low, Type::I64));
                at.offset += (polynomial.constant - least) as u32 * at.scale;
            }
            b.insts.push(inst);
        }
        region.exit
    }

    fn sum(&self, b: &mut Builder, mut terms: Vec<Monomial>, constant: i64) -> Value {
        // Within a depth the thread's own terms come first, since rows of one array differ in the others.
        terms.sort_by_key(|(factors, _)| {
            let rank = factors.iter().map(|&factor| self.rank(factor)).max().unwrap_or_default();
            (rank.depth, !rank.is_own)
        });
        let mut sum = b.constant(Type::I32, constant as u32 as u64);
        for (mut factors, coefficient) in terms {
            factors.sort_by_key(|&factor| self.rank(factor));
            let multiple = b.constant(Type::I32, coefficient as u32 as u64);
            let product =
                factors.into_iter().fold(multiple, |all, it| b.binary(BinaryOp::Mul, all, it));
            sum = b.binary(BinaryOp::Add, sum, product);
        }
        sum
    }
}
