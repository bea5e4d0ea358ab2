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

#[cfg(test)]
mod tests {
    use super::Span;

    /// Those of four-bit integers, with and without higher bits.
    fn spans() -> impl Iterator<Item = Span> {
        let starts = (0..16).chain([16, 29, 1 << 63, u64::MAX - 2]);
        starts.flat_map(|start| [0, 1, 3, 7, 15].map(|width| Span(start, width)))
    }

    fn values(span: Span) -> impl Iterator<Item = u64> {
        (0..=span.1).map(move |past| span.0.wrapping_add(past) & 15)
    }

    fn check(bound: impl Fn(Span, Span) -> Span, exact: impl Fn(u64, u64) -> u64) {
        for (a, b) in spans().flat_map(|a| spans().map(move |b| (a, b))) {
            let span = bound(a, b).within(15);
            for (x, y) in values(a).flat_map(|x| values(b).map(move |y| (x, y))) {
                assert!((span.0..=span.last()).contains(&(exact(x, y) & 15)), "{x} and {y}");
            }
        }
    }

    #[test]
    fn a_span_holds_every_result() {
        check(Span::plus, u64::wrapping_add);
        check(Span::minus, u64::wrapping_sub);
        check(Span::times, u64::wrapping_mul);
        check(|a, _| a.within(15).over(3), |x, _| x / 3);
        check(|a, b| a.within(15).lesser(b.within(15)), u64::min);
        check(|a, b| a.within(15).greater(b.within(15)), u64::max);
        check(|a, b| a.within(15).hull(b.within(15)), |x, y| if x % 2 == 0 { x } else { y });
        check(|a, b| Span::of_bits(a.within(15).last() | b.within(15).last()), |x, y| x ^ y);
    }
}
