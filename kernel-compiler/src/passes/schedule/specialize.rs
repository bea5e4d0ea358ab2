//! Makes specialization constants of the arguments that decide how often the innermost loops run.
//!
//! A filter's radius is small, and seldom changes. A driver that knows it writes the loops out, where a loop of three
//! iterations would otherwise spend longer on counting than on its work. The runtime limits how many values it compiles for.

use kernel_ir::{CastOp, Def, Function, Inst, Module, Op, Region, Signature, Type, Value, abi};

use super::polynomial::Polynomials;
use super::sweep::Counter;

/// How far a count is followed to its arguments.
const MAX_DEPTH: u32 = 6;

/// The offsets of the arguments that the counts of the deepest loops follow from, if they follow from nothing else.
pub(super) fn arguments(signature: &Signature, f: &Function) -> Vec<u32> {
    let (mut loops, mut offsets) = (Vec::new(), Vec::new());
    list_loops(&f.body, 0, &mut loops);
    let deepest = loops.iter().map(|&(depth, _)| depth).max().unwrap_or(0);
    let follows = loops.into_iter().filter(|&(depth, _)| depth == deepest).all(|(_, inst)| {
        Counter::of(f, inst).is_some_and(|Counter { start, end, .. }| {
            let count = Polynomials::multiplied_out().difference(f, end, start);
            let mut factors = count.terms.iter().flat_map(|term| &term.0);
            // A lone loop up to an argument is more likely to run along a row.
            let is_bare = count.constant == 0 && matches!(count.terms[..], [(_, 1)]);
            (deepest > 0 || !is_bare)
                && factors
                    .all(|&factor| list_arguments(signature, f, factor, MAX_DEPTH, &mut offsets))
        })
    });
    offsets.sort_unstable();
    offsets.dedup();
    if follows && offsets.len() <= abi::MAX_SPECIALIZED { offsets } else { Vec::new() }
}

fn list_loops<'a>(region: &'a Region, depth: u32, all: &mut Vec<(u32, &'a Inst)>) {
    for inst in &region.insts {
        let is_loop = matches!(inst, Inst::Loop { .. });
        all.extend(is_loop.then_some((depth, inst)));
        inst.regions(|inner| list_loops(inner, depth + u32::from(is_loop), all));
    }
}

/// Gives whether a value follows from constants and the caller's integers.
fn list_arguments(
    signature: &Signature,
    f: &Function,
    value: Value,
    depth: u32,
    all: &mut Vec<u32>,
) -> bool {
    match (f.def(value), depth) {
        (Def::Const(_), _) => true,
        (Def::Op(Op::Argument(offset)), _) if signature.spec_word(offset).is_some() => true,
        (Def::Op(Op::Argument(offset)), _) => {
            all.push(offset);
            // Another variant of an enum may read the same word as another type.
            matches!(f.ty(value), Type::I32 | Type::I64)
                && signature.value_at(offset).is_some_and(|it| !it.layout.has_enum())
        }
        (Def::Op(op @ (Op::Unary(..) | Op::Binary(..) | Op::Cast(..))), 1..) => {
            let mut follows = true;
            op.operands(|operand| {
                follows = follows && list_arguments(signature, f, operand, depth - 1, all)
            });
            follows
        }
        _ => false,
    }
}

/// Makes a function read only the low words of the [specialized](Signature::specialized) arguments. Gives the type and
/// the offset of each read that it had, all of which must be small.
pub(super) fn narrow(module: &Module, f: &mut Function) -> Vec<(Type, u32)> {
    let (mut reads, mut lows) = (Vec::new(), Vec::new());
    for value in Vec::from_iter(f.values.ids()) {
        if let (Def::Op(Op::Argument(offset)), ty @ (Type::I32 | Type::I64)) =
            (f.def(value), f.ty(value))
            && module.signature.specialized.contains(&offset)
        {
            reads.push((ty, offset));
            if ty == Type::I64 {
                let low = f.computed(Type::I32, Op::Argument(offset));
                f.values[value].def = Def::Op(Op::Cast(CastOp::ZeroExtend, low));
                lows.push(Inst::Let(low));
            }
        }
    }
    f.body.insts.splice(..0, lows);
    reads
}
