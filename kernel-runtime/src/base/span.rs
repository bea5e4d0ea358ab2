//! Interval arithmetic, by which a group kernel's native code bounds an integer over all of a group's threads.

/// A first value, and how far past it the others may be, in wrapping arithmetic. The bits above an integer's width mean
/// nothing. Only [`within`](Span::within) removes them, and the methods after it need a span that it has given.
#[derive(Clone, Copy)]
pub struct Span(pub u64, pub u64);

impl Span {
    /// That of `(start..end).step_by(step)`, whose step is not zero.
    #[inline]
    pub fn of_loop(start: u64, end: u64, step: u64) -> Span {
        let width = end.saturating_sub(start + 1);
        Span(start, width - width.checked_rem(step).unwrap_or(0))
    }

    /// That of the numbers with no higher bit than these.
    #[inline]
    pub fn of_bits(bits: u64) -> Span {
        Span(0, u64::MAX >> (bits | 1).leading_zeros())
    }

    /// That of sums.
    #[inline]
    pub fn plus(self, other: Span) -> Span {
        Span(self.0.wrapping_add(other.0), self.1.saturating_add(other.1))
    }

    /// That of differences.
    #[inline]
    pub fn minus(self, other: Span) -> Span {
        self.plus(Span(other.last().wrapping_neg(), other.1))
    }

    /// That of products.
    #[inline]
    pub fn times(self, other: Span) -> Span {
        let own = self.1.saturating_mul(other.0.saturating_add(other.1));
        Span(self.0.wrapping_mul(other.0), own.saturating_add(self.0.saturating_mul(other.1)))
    }

    /// One that does not wrap, for an integer with the bits of `mask`.
    #[inline]
    pub fn within(self, mask: u64) -> Span {
        if self.1 <= !self.0 & mask { Span(self.0 & mask, self.1) } else { Span(0, mask) }
    }

    /// The greatest value.
    #[inline]
    pub fn last(self) -> u64 {
        self.0.wrapping_add(self.1)
    }

    /// That of quotients, which are zero for a zero divisor.
    #[inline]
    pub fn over(self, divisor: u64) -> Span {
        let divide = |value: u64| value.checked_div(divisor).unwrap_or(0);
        Span::between(divide(self.0), divide(self.last()))
    }

    /// That of minima.
    #[inline]
    pub fn lesser(self, other: Span) -> Span {
        Span::between(self.0.min(other.0), self.last().min(other.last()))
    }

    /// That of maxima.
    #[inline]
    pub fn greater(self, other: Span) -> Span {
        Span::between(self.0.max(other.0), self.last().max(other.last()))
    }

    /// One that holds both.
    #[inline]
    pub fn hull(self, other: Span) -> Span {
        Span::between(self.0.min(other.0), self.last().max(other.last()))
    }

    #[inline]
    fn between(first: u64, last: u64) -> Span {
        Span(first, last - first)
    }
}
