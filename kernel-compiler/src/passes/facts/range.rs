//! Unsigned intervals, and what each operation makes of them.

use kernel_ir::{BinaryOp, CastOp, Type, UnaryOp};

/// The unsigned numbers from `lo` to `hi`, both included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::passes) struct Range {
    pub lo: u64,
    pub hi: u64,
}

impl Range {
    pub fn up_to(hi: u64) -> Self {
        Range { lo: 0, hi }
    }

    pub fn full(ty: Type) -> Self {
        Range { lo: 0, hi: ty.mask() }
    }

    /// The least range that holds both.
    pub fn hull(self, other: Range) -> Self {
        Range { lo: self.lo.min(other.lo), hi: self.hi.max(other.hi) }
    }

    /// What both hold. Where that is nothing the code cannot run, and `self` will do.
    pub fn meet(self, other: Range) -> Self {
        let lo = if self.lo > other.lo { self.lo } else { other.lo };
        let hi = if self.hi < other.hi { self.hi } else { other.hi };
        if lo <= hi { Range { lo, hi } } else { self }
    }

    /// Whether each number has the same meaning as a signed `ty`.
    pub fn is_non_negative(self, ty: Type) -> bool {
        self.hi <= ty.mask() >> 1
    }

    /// The exact results from `lo` to `hi`, once they have wrapped to `ty`.
    fn wrapped(ty: Type, lo: i128, hi: i128) -> Self {
        if lo >> ty.bits() != hi >> ty.bits() {
            return Range::full(ty);
        }
        Range { lo: lo as u64 & ty.mask(), hi: hi as u64 & ty.mask() }
    }

    pub(super) fn unary(op: UnaryOp, ty: Type, a: Range) -> Self {
        match op {
            UnaryOp::Not => Range { lo: ty.mask() - a.hi, hi: ty.mask() - a.lo },
            UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros => {
                Range::up_to(ty.bits().into())
            }
            _ => Range::full(ty),
        }
    }

    pub(super) fn binary(op: BinaryOp, ty: Type, a: Range, b: Range) -> Self {
        let counts = b.hi < ty.bits() as u64;
        let ones = || u64::MAX.checked_shr((a.hi | b.hi).leading_zeros()).unwrap_or(0);
        let product = |b: Range| match a.hi.checked_mul(b.hi) {
            Some(hi) if hi <= ty.mask() => Range { lo: a.lo * b.lo, hi },
            _ => Range::full(ty),
        };
        match op {
            BinaryOp::Add => {
                Range::wrapped(ty, a.lo as i128 + b.lo as i128, a.hi as i128 + b.hi as i128)
            }
            BinaryOp::Sub => {
                Range::wrapped(ty, a.lo as i128 - b.hi as i128, a.hi as i128 - b.lo as i128)
            }
            BinaryOp::Mul => product(b),
            BinaryOp::Shl if counts => product(Range { lo: 1 << b.lo, hi: 1 << b.hi }),
            BinaryOp::UShr if counts => Range { lo: a.lo >> b.hi, hi: a.hi >> b.lo },
            BinaryOp::UDiv if b.lo > 0 => Range { lo: a.lo / b.hi, hi: a.hi / b.lo },
            BinaryOp::URem if b.lo > 0 => Range::up_to(a.hi.min(b.hi - 1)),
            BinaryOp::UMulHigh => Range::up_to(((a.hi as u128 * b.hi as u128) >> ty.bits()) as u64),
            BinaryOp::And => Range::up_to(a.hi.min(b.hi)),
            BinaryOp::Or => Range { lo: a.lo.max(b.lo), hi: ones() },
            BinaryOp::Xor => Range::up_to(ones()),
            BinaryOp::UMin => Range { lo: a.lo.min(b.lo), hi: a.hi.min(b.hi) },
            BinaryOp::UMax => Range { lo: a.lo.max(b.lo), hi: a.hi.max(b.hi) },
            BinaryOp::SMax if a.is_non_negative(ty) || b.is_non_negative(ty) => {
                Range::up_to(a.hi.max(b.hi).min(ty.mask() >> 1))
            }
            _ => Range::full(ty),
        }
    }

    pub(super) fn cast(op: CastOp, from: Type, to: Type, a: Range) -> Self {
        match op {
            CastOp::ZeroExtend => a,
            CastOp::SignExtend if a.is_non_negative(from) => a,
            CastOp::Truncate => Range::wrapped(to, a.lo as i128, a.hi as i128),
            _ => Range::full(to),
        }
    }
}
