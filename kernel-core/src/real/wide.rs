//! Numbers of nearly twice the precision, as unevaluated sums of two floats.

use super::*;

/// `hi + lo`, where `lo` is much the smaller.
#[derive(Clone, Copy)]
pub struct Wide {
    pub hi: Real,
    pub lo: Real,
}

/// `a + b`, exactly.
#[inline]
pub fn sum(a: Real, b: Real) -> Wide {
    let hi = a + b;
    let from_b = hi - a;
    Wide { hi, lo: (a - (hi - from_b)) + (b - from_b) }
}

/// `a + b`, exactly, if `a` is zero or no smaller than `b`.
#[inline]
pub fn ordered_sum(a: Real, b: Real) -> Wide {
    let hi = a + b;
    Wide { hi, lo: (a - hi) + b }
}

/// `a * b`, exactly.
#[inline]
pub fn product(a: Real, b: Real) -> Wide {
    let hi = a * b;
    Wide { hi, lo: fma(a, b, -hi) }
}

impl Wide {
    #[inline]
    pub fn of(x: Real) -> Wide {
        Wide { hi: x, lo: 0.0 }
    }

    #[inline]
    pub fn value(self) -> Real {
        self.hi + self.lo
    }

    /// The same number, with all that fits in `hi`.
    #[inline]
    pub fn normalized(self) -> Wide {
        ordered_sum(self.hi, self.lo)
    }

    #[inline]
    pub fn negated(self) -> Wide {
        Wide { hi: -self.hi, lo: -self.lo }
    }

    #[inline]
    pub fn plus(self, x: Real) -> Wide {
        let high = sum(self.hi, x);
        Wide { hi: high.hi, lo: high.lo + self.lo }
    }

    #[inline]
    pub fn plus_wide(self, x: Wide) -> Wide {
        let high = sum(self.hi, x.hi);
        Wide { hi: high.hi, lo: high.lo + (self.lo + x.lo) }
    }

    #[inline]
    pub fn times(self, x: Real) -> Wide {
        let hi = self.hi * x;
        Wide { hi, lo: fma(self.lo, x, fma(self.hi, x, -hi)) }
    }

    #[inline]
    pub fn times_wide(self, x: Wide) -> Wide {
        let high = self.times(x.hi);
        Wide { hi: high.hi, lo: fma(self.hi, x.lo, high.lo) }
    }

    /// The divisor must be normalized, and in [`reciprocal`]'s range.
    #[inline]
    pub fn over(self, x: Wide) -> Wide {
        let inverse = reciprocal(x.hi);
        let hi = self.hi * inverse;
        Wide { hi, lo: fma(-hi, x.lo, fma(-hi, x.hi, self.hi) + self.lo) * inverse }
    }
}
