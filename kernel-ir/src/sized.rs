//! Group memory whose length comes from specialization constants.
//!
//! Each such piece has a hidden specialization constant, its [`Placement`]. The host works that out
//! from the others, and the code takes the length from it alone, so the two always agree on the bounds.

use crate::{Def, Exit, Function, IdMap, Inst, Module, Op, ParamId, Region, SharedId, SiteId};
use crate::{Value, abi, eval};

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

/// The formulas for the lengths of a kernel's sized pieces.
#[derive(Clone, Debug, Default)]
pub struct Lengths {
    pieces: Vec<Formula>,
}

#[derive(Clone, Debug)]
struct Formula {
    piece: SharedId,
    sizing: Sizing,
    /// Each after its operands, and the length last. Empty if the code never gets to the piece.
    steps: Vec<Value>,
}

impl Lengths {
    /// Finds the formulas of a verified, optimised module, or a piece whose length has none.
    pub fn of(module: &Module) -> Result<Lengths, SharedId> {
        let mut pieces = Vec::new();
        for (piece, shared) in module.shared.iter() {
            let Some(sizing) = shared.sizing else { continue };
            let mut asked = Vec::new();
            values_of_site(&module.entry.body, sizing.site, &mut asked);
            let mut formulas = asked.into_iter().map(|len| steps_to(module, len).ok_or(piece));
            let steps = formulas.next().transpose()?.unwrap_or_default();
            formulas.try_for_each(|other| other.map(drop))?;
            pieces.push(Formula { piece, sizing, steps });
        }
        Ok(Lengths { pieces })
    }

    /// Whether the kernel has no sized piece.
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Fills in the placements of an argument block, and gives the bytes of group memory in all.
    /// The placements mean nothing if that is more than a `u32` holds.
    pub fn place(&self, module: &Module, block: &mut [u8]) -> u64 {
        if self.is_empty() {
            return module.shared_layout().1;
        }
        let mut end = 0u64;
        for Formula { piece, sizing, steps } in &self.pieces {
            let len = evaluate(&module.entry, steps, block);
            let size = len.saturating_mul(sizing.stride.into()).clamp(1, 1 << 48);
            let offset = end.next_multiple_of(module.shared[*piece].align.into());
            end = offset + size.next_multiple_of(16);
            let at = module.signature.param(sizing.placement).offset;
            let fields = [
                (Placement::LEN, len),
                (Placement::SIZE, end - offset),
                (Placement::OFFSET, offset),
            ];
            for (field, value) in fields {
                block[(at + field) as usize..][..4].copy_from_slice(&(value as u32).to_le_bytes());
            }
        }
        module.sized_start() + end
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

/// The values that lead to `len`, if it is pure arithmetic on constants of either kind.
fn steps_to(module: &Module, len: Value) -> Option<Vec<Value>> {
    let (mut steps, mut seen) = (Vec::new(), IdMap::default());
    let mut pending = vec![(len, false)];
    while let Some((value, has_operands)) = pending.pop() {
        if has_operands {
            steps.push(value);
        } else if seen.insert(value, ()).is_none() {
            pending.push((value, true));
            match module.entry.def(value) {
                Def::Const(_) | Def::Undef => {}
                Def::Op(Op::Argument(at)) if module.signature.spec_word(at).is_some() => {}
                Def::Op(
                    op @ (Op::Unary(..)
                    | Op::Binary(..)
                    | Op::Compare(..)
                    | Op::Cast(..)
                    | Op::Select(..)
                    | Op::Fma(..)),
                ) => op.operands(|operand| pending.push((operand, false))),
                _ => return None,
            }
        }
    }
    Some(steps)
}

fn evaluate(f: &Function, steps: &[Value], block: &[u8]) -> u64 {
    let (mut known, mut last) = (IdMap::<Value, u64>::default(), 0);
    for &value in steps {
        let ty = f.ty(value);
        last = match f.def(value) {
            Def::Const(bits) => bits,
            Def::Op(Op::Argument(at)) => abi::read(block, at, ty.size()),
            Def::Op(Op::Unary(op, a)) => eval::unary(op, ty, known[a]),
            Def::Op(Op::Binary(op, a, b)) => eval::binary(op, ty, known[a], known[b]),
            Def::Op(Op::Compare(op, a, b)) => eval::compare(op, f.ty(a), known[a], known[b]).into(),
            Def::Op(Op::Cast(op, a)) => eval::cast(op, f.ty(a), ty, known[a]),
            Def::Op(Op::Select(condition, a, b)) => {
                known[if known[condition] != 0 { a } else { b }]
            }
            Def::Op(Op::Fma(a, b, c)) => eval::fma(ty, known[a], known[b], known[c]),
            _ => 0,
        };
        known.insert(value, last);
    }
    last
}
