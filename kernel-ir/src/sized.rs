//! Group memory whose length comes from specialization constants.
//!
//! Each such piece has a hidden specialization constant, its [`Placement`]. The host works that out
//! from the others, and the code takes the length from it alone, so the two always agree on the bounds.

use serde::{Deserialize, Serialize};

use crate::{
    BinaryOp, CastOp, CompareOp, Def, Exit, IdMap, Inst, Module, Op, ParamId, Region, SharedId,
    SiteId, Type, UnaryOp, Value, abi, eval,
};

/// How a [`Shared`](crate::Shared) piece gets its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizing {
    /// The specialization constant that holds its [`Placement`].
    pub placement: ParamId,
    /// Bytes for each element.
    pub stride: u32,
    /// The panic of a kernel whose placement has another length than its source asks for. That
    /// length is the panic's one value, which is where the host finds the formula.
    pub site: SiteId,
}

/// The layout of a hidden constant: three `u32`.
pub enum Placement {}

impl Placement {
    /// The number of elements.
    pub const LEN: u32 = 0;
    /// The bytes set aside: a multiple of 16, and not 0.
    pub const SIZE: u32 = 4;
    /// The bytes from [`Module::sized_start`] to the piece, where all pieces are in one block.
    pub const OFFSET: u32 = 8;
}

/// How much group memory a kernel has, as formulas of its specialization constants.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lengths {
    /// The bytes of the pieces whose size is fixed.
    fixed: u64,
    /// See [`Module::sized_start`].
    pub sized_start: u64,
    pieces: Vec<Formula>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Formula {
    /// The offset of its [`Placement`] in the argument block.
    placement: u32,
    stride: u32,
    align: u32,
    /// Each after its operands, and the length last. Empty if the code never gets to the piece.
    steps: Vec<(Type, Step)>,
}

/// An operation on earlier steps, which it names by their positions.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Step {
    Const(u64),
    Argument(u32),
    Unary(UnaryOp, usize),
    Binary(BinaryOp, usize, usize),
    Compare(CompareOp, usize, usize),
    Cast(CastOp, usize),
    Select(usize, usize, usize),
    Fma(usize, usize, usize),
}

impl Lengths {
    /// Finds the formulas of a verified, optimised module, or a piece whose length has none.
    pub fn of(module: &Module) -> Result<Lengths, SharedId> {
        let mut pieces = Vec::new();
        for (piece, shared) in module.shared.iter() {
            let Some(Sizing { placement, stride, site }) = shared.sizing else { continue };
            let mut asked = Vec::new();
            values_of_site(&module.entry.body, site, &mut asked);
            let mut formulas = asked.into_iter().map(|len| steps_to(module, len).ok_or(piece));
            let steps = formulas.next().transpose()?.unwrap_or_default();
            formulas.try_for_each(|other| other.map(drop))?;
            let placement = module.signature.param(placement).offset;
            pieces.push(Formula { placement, stride, align: shared.align, steps });
        }
        Ok(Lengths { fixed: module.shared_layout().1, sized_start: module.sized_start(), pieces })
    }

    /// Whether the kernel has no sized piece.
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// The offset of each sized piece's [`Placement`] in the argument block.
    pub fn placements(&self) -> impl Iterator<Item = u32> {
        self.pieces.iter().map(|piece| piece.placement)
    }

    /// Fills in the placements of an argument block, and gives the bytes of group memory in all.
    /// The placements mean nothing if that is more than a `u32` holds.
    pub fn place(&self, block: &mut [u8]) -> u64 {
        if self.is_empty() {
            return self.fixed;
        }
        let mut end = 0u64;
        for &Formula { placement, stride, align, ref steps } in &self.pieces {
            let len = evaluate(steps, block);
            let size = len.saturating_mul(stride.into()).clamp(1, 1 << 48);
            let offset = end.next_multiple_of(align.into());
            end = offset + size.next_multiple_of(16);
            let fields = [
                (Placement::LEN, len),
                (Placement::SIZE, end - offset),
                (Placement::OFFSET, offset),
            ];
            for (field, value) in fields {
                let at = (placement + field) as usize;
                block[at..][..4].copy_from_slice(&(value as u32).to_le_bytes());
            }
        }
        self.sized_start + end
    }
}

impl Module {
    /// Where the sized pieces start, when all group memory is in one block.
    pub fn sized_start(&self) -> u64 {
        let align = self.shared.values().map(|shared| shared.align).max().unwrap_or(1);
        self.shared_layout().1.next_multiple_of(align.into())
    }

    /// Gives each sized piece the size that an argument block holds for it.
    pub fn fix_sizes(&mut self, block: &[u8]) {
        for shared in self.shared.values_mut() {
            if let Some(Sizing { placement, .. }) = shared.sizing.take() {
                let at = self.signature.param(placement).offset + Placement::SIZE;
                shared.size = abi::read(block, at, 4) as u32;
            }
        }
    }
}

fn values_of_site(region: &Region, site: SiteId, values: &mut Vec<Value>) {
    for inst in &region.insts {
        match inst {
            Inst::Check { fault, .. } if fault.site == site => values.extend(&fault.values),
            _ => inst.regions(|inner| values_of_site(inner, site, values)),
        }
    }
    if let Exit::Fault(fault) = &region.exit
        && fault.site == site
    {
        values.extend(&fault.values);
    }
}

/// The steps that lead to `len`, if it is pure arithmetic on constants of either kind.
fn steps_to(module: &Module, len: Value) -> Option<Vec<(Type, Step)>> {
    let (mut steps, mut at) = (Vec::new(), IdMap::<Value, usize>::default());
    let mut pending = vec![len];
    while let Some(&value) = pending.last() {
        let (def, waiting) = (module.entry.def(value), pending.len());
        if let Def::Op(op) = def {
            op.operands(|operand| pending.extend(at.get(operand).is_none().then_some(operand)));
        }
        if pending.len() > waiting {
            continue;
        }
        let step = match def {
            Def::Const(bits) => Step::Const(bits),
            Def::Undef => Step::Const(0),
            Def::Op(Op::Argument(offset)) if module.signature.spec_word(offset).is_some() => {
                Step::Argument(offset)
            }
            Def::Op(Op::Unary(op, a)) => Step::Unary(op, at[a]),
            Def::Op(Op::Binary(op, a, b)) => Step::Binary(op, at[a], at[b]),
            Def::Op(Op::Compare(op, a, b)) => Step::Compare(op, at[a], at[b]),
            Def::Op(Op::Cast(op, a)) => Step::Cast(op, at[a]),
            Def::Op(Op::Select(condition, a, b)) => Step::Select(at[condition], at[a], at[b]),
            Def::Op(Op::Fma(a, b, c) | Op::FlushingFma(a, b, c)) => Step::Fma(at[a], at[b], at[c]),
            _ => return None,
        };
        at.insert(value, steps.len());
        steps.push((module.entry.ty(value), step));
        pending.pop();
    }
    Some(steps)
}

fn evaluate(steps: &[(Type, Step)], block: &[u8]) -> u64 {
    let mut known = Vec::with_capacity(steps.len());
    for &(ty, step) in steps {
        known.push(match step {
            Step::Const(bits) => bits,
            Step::Argument(offset) => abi::read(block, offset, ty.size()),
            Step::Unary(op, a) => eval::unary(op, ty, known[a]),
            Step::Binary(op, a, b) => eval::binary(op, ty, known[a], known[b]),
            Step::Compare(op, a, b) => eval::compare(op, steps[a].0, known[a], known[b]).into(),
            Step::Cast(op, a) => eval::cast(op, steps[a].0, ty, known[a]),
            Step::Select(condition, a, b) => known[if known[condition] != 0 { a } else { b }],
            Step::Fma(a, b, c) => eval::fma(ty, known[a], known[b], known[c]),
        });
    }
    known.pop().unwrap_or(0)
}
