//! Group memory whose length comes from specialization constants.
//!
//! Each such piece has a hidden specialization constant, its [`Placement`]. The host works that out
//! from the others, and the code takes the length from it alone, so the two always agree on the bounds.

use serde::{Deserialize, Serialize};

use crate::{Exit, Formula, Inst, Module, ParamId, Region, SharedId, SiteId, Value, abi};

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
    pieces: Vec<SizedPiece>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SizedPiece {
    /// The offset of its [`Placement`] in the argument block.
    placement: u32,
    stride: u32,
    align: u32,
    /// The default if the code never gets to the piece.
    len: Formula,
}

impl Lengths {
    /// Finds the formulas of a verified, optimised module, or a piece whose length has none.
    pub fn of(module: &Module) -> Result<Lengths, SharedId> {
        let mut pieces = Vec::new();
        for (piece, shared) in module.shared.iter() {
            let Some(Sizing { placement, stride, site }) = shared.sizing else { continue };
            let mut asked = Vec::new();
            values_of_site(&module.entry.body, site, &mut asked);
            let is_constant = |offset| module.signature.spec_word(offset).is_some();
            let mut formulas =
                asked.into_iter().map(|len| Formula::of(module, len, is_constant).ok_or(piece));
            let len = formulas.next().transpose()?.unwrap_or_default();
            formulas.try_for_each(|other| other.map(drop))?;
            let placement = module.signature.param(placement).offset;
            pieces.push(SizedPiece { placement, stride, align: shared.align, len });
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
        for &SizedPiece { placement, stride, align, ref len } in &self.pieces {
            let len = len.evaluate(|ty, offset| abi::read(block, offset, ty.size()));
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
