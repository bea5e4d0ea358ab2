/// What a range can count through. Wherever there are two ends, `self <= end`.
trait Step: Copy + Ord {
    const __LAST: Self;
    const __IS_CHAR: bool;
    /// Whether a `usize` can count the steps between any two.
    const __IS_NARROW: bool;

    fn __forward(self, n: usize) -> Self;
    fn __backward(self, n: usize) -> Self;
    /// `None` if it is too many for a `usize`.
    fn __steps_to(self, end: Self) -> Option<usize>;
    /// Goes `n` steps forward, but not past `end`.
    fn __towards(self, end: Self, n: usize) -> Self;
}

impl<T: Int> Step for T {
    const __LAST: T = T::__MAX;
    const __IS_CHAR: bool = false;
    const __IS_NARROW: bool = T::__BITS <= 64;

    fn __forward(self, n: usize) -> T {
        self + n as T
    }

    fn __backward(self, n: usize) -> T {
        self - n as T
    }

    fn __steps_to(self, end: T) -> Option<usize> {
        let steps = (end - self) as T::__Unsigned;
        if steps as usize as T::__Unsigned == steps { Some(steps as usize) } else { None }
    }

    fn __towards(self, end: T, n: usize) -> T {
        // With a constant `n`, this leaves only arithmetic in the range's own width.
        let widest: T::__Unsigned = !0;
        let n = intrinsics::min(n, widest as usize) as T::__Unsigned;
        self + intrinsics::min(n, (end - self) as T::__Unsigned) as T
    }
}

impl Step for char {
    const __LAST: char = '\u{10ffff}';
    const __IS_CHAR: bool = true;
    const __IS_NARROW: bool = true;

    fn __forward(self, n: usize) -> char {
        assert!(n <= char_rank('\u{10ffff}') - char_rank(self), "overflow in `Step::forward`");
        ranked_char(char_rank(self) + n)
    }

    fn __backward(self, n: usize) -> char {
        ranked_char(char_rank(self) - n)
    }

    fn __steps_to(self, end: char) -> Option<usize> {
        Some(char_rank(end) - char_rank(self))
    }

    fn __towards(self, end: char, n: usize) -> char {
        ranked_char(char_rank(self).__towards(char_rank(end), n))
    }
}

/// Numbers the characters without the gap that the surrogates leave.
fn char_rank(c: char) -> usize {
    let code = c as u32;
    (if code < 0xd800 { code } else { code - 0x800 }) as usize
}

fn ranked_char(rank: usize) -> char {
    let rank = rank as u32;
    let code: u32 = if rank < 0xd800 { rank } else { rank + 0x800 };
    intrinsics::transmute(code)
}

impl<A: Step> Iterator for Range<A> {
    type Item = A;
    const __KIND: Kind = Kind {
        limitable: A::__IS_NARROW,
        indexable: A::__IS_NARROW && !A::__IS_CHAR,
        random_access: A::__IS_NARROW && !A::__IS_CHAR,
        ..Kind::SLICE
    };

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.start;
        if item < self.end {
            self.start = item.__forward(1);
            Some(item)
        } else {
            None
        }
    }

    fn __at(&mut self, index: usize) -> Self::Item {
        self.start.__forward(index)
    }

    fn __limit(&mut self, n: usize) {
        if self.start < self.end {
            self.end = self.start.__towards(self.end, n);
        }
    }

    fn __advance(&mut self, n: usize) -> usize {
        if self.start >= self.end {
            return n;
        }
        let len = self.start.__steps_to(self.end).unwrap_or(!0);
        self.start = self.start.__towards(self.end, n);
        n - intrinsics::min(n, len)
    }

    fn __leap(&mut self, n: usize) {
        self.start = self.start.__towards(A::__LAST, n);
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.__advance(n);
        self.start = Ord::min(self.start, self.end);
        self.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.start < self.end {
            let steps = self.start.__steps_to(self.end);
            (steps.unwrap_or(!0), steps)
        } else {
            (0, Some(0))
        }
    }

    fn count(self) -> usize {
        self.size_hint().1.expect("count overflowed usize")
    }

    fn last(mut self) -> Option<Self::Item> {
        self.next_back()
    }

    fn min(mut self) -> Option<Self::Item> {
        self.next()
    }

    fn max(mut self) -> Option<Self::Item> {
        self.next_back()
    }

    fn is_sorted(self) -> bool {
        true
    }
}

impl<A: Step> DoubleEndedIterator for Range<A> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.start < self.end {
            self.end = self.end.__backward(1);
            Some(self.end)
        } else {
            None
        }
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        let taken = intrinsics::min(n, self.size_hint().0);
        self.end = self.end.__backward(taken);
        n - taken
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.__advance_back(n);
        self.end = Ord::max(self.start, self.end);
        self.next_back()
    }
}

impl<A: Step> Iterator for RangeInclusive<A> {
    type Item = A;
    const __KIND: Kind = Kind { pure: true, ..Kind::TRUSTED_LEN };

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.start;
        if self.exhausted || item > self.end {
            return None;
        }
        if item < self.end {
            self.start = item.__forward(1);
        } else {
            self.exhausted = true;
        }
        Some(item)
    }

    fn __advance(&mut self, n: usize) -> usize {
        if self.exhausted || self.start > self.end {
            return n;
        }
        let steps = self.start.__steps_to(self.end).unwrap_or(!0);
        self.exhausted = n > steps;
        self.start = self.start.__towards(self.end, n);
        if n > steps { n - steps - 1 } else { 0 }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.exhausted || self.start > self.end {
            return (0, Some(0));
        }
        match self.start.__steps_to(self.end) {
            Some(steps) if !steps != 0 => (steps + 1, Some(steps + 1)),
            _ => (!0, None),
        }
    }

    fn count(self) -> usize {
        self.size_hint().1.expect("count overflowed usize")
    }

    fn last(mut self) -> Option<Self::Item> {
        self.next_back()
    }

    fn min(mut self) -> Option<Self::Item> {
        self.next()
    }

    fn max(mut self) -> Option<Self::Item> {
        self.next_back()
    }

    fn is_sorted(self) -> bool {
        true
    }
}

impl<A: Step> DoubleEndedIterator for RangeInclusive<A> {
    fn next_back(&mut self) -> Option<Self::Item> {
        let item = self.end;
        if self.exhausted || self.start > item {
            return None;
        }
        if self.start < item {
            self.end = item.__backward(1);
        } else {
            self.exhausted = true;
        }
        Some(item)
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        if self.exhausted || self.start > self.end {
            return n;
        }
        let steps = self.start.__steps_to(self.end).unwrap_or(!0);
        self.exhausted = n > steps;
        self.end = self.end.__backward(intrinsics::min(n, steps));
        if n > steps { n - steps - 1 } else { 0 }
    }
}

impl<A: Step> Iterator for RangeFrom<A> {
    type Item = A;
    // Stepping past the last `char` panics.
    const __KIND: Kind = Kind { pure: !A::__IS_CHAR, ..Kind::TRUSTED_LEN };

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.start;
        self.start = item.__forward(1);
        Some(item)
    }

    fn __advance(&mut self, n: usize) -> usize {
        self.start = self.start.__forward(n);
        0
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        advance_and_take(self, n)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (!0, None)
    }
}

/// The integers whose ranges have a `len`, and those whose inclusive ranges do.
trait Counted: Step {}
trait CountedInclusive: Step {}

#[repeat(["u8"], ["u16"], ["u32"], ["usize"], ["i8"], ["i16"], ["i32"], ["isize"])]
impl Counted for u8 {}
#[repeat(["u8"], ["u16"], ["i8"], ["i16"])]
impl CountedInclusive for u8 {}

impl<A: Counted> ExactSizeIterator for Range<A> {}
impl<A: CountedInclusive> ExactSizeIterator for RangeInclusive<A> {}
impl<A: Step> FusedIterator for Range<A> {}
impl<A: Step> FusedIterator for RangeInclusive<A> {}
impl<A: Step> FusedIterator for RangeFrom<A> {}
