/// What a range can count through. Wherever there are two ends, `self <= end`.
trait Step: Copy + PartialOrd {
    const __LAST: Self;

    fn __forward(self, n: usize) -> Self;
    fn __backward(self, n: usize) -> Self;
    /// `None` if it is too many for a `usize`.
    fn __steps_to(self, end: Self) -> Option<usize>;
    /// Goes `n` steps forward, but not past `end`.
    fn __towards(self, end: Self, n: usize) -> Self;
}

impl<T: Int> Step for T {
    const __LAST: T = T::__MAX;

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

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.start;
        if item < self.end {
            self.start = item.__forward(1);
            Some(item)
        } else {
            None
        }
    }

    fn __is_pure(&self) -> bool {
        true
    }

    fn __limit(&mut self, n: usize) -> bool {
        if self.start < self.end {
            self.end = self.start.__towards(self.end, n);
        }
        true
    }

    fn __skip(&mut self, n: usize) {
        if self.start < self.end {
            self.start = self.start.__towards(self.end, n);
        }
    }

    fn __leap(&mut self, n: usize) {
        self.start = self.start.__towards(A::__LAST, n);
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.__skip(n);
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

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.end = self.end.__backward(intrinsics::min(n, self.size_hint().0));
        self.next_back()
    }
}

impl<A: Step> Iterator for RangeInclusive<A> {
    type Item = A;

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

    fn __is_pure(&self) -> bool {
        true
    }

    fn __skip(&mut self, n: usize) {
        if !self.exhausted && self.start <= self.end {
            self.exhausted = n > self.start.__steps_to(self.end).unwrap_or(!0);
            self.start = self.start.__towards(self.end, n);
        }
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.__skip(n);
        self.next()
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

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        if !self.exhausted && self.start <= self.end {
            let steps = self.start.__steps_to(self.end).unwrap_or(!0);
            self.exhausted = n > steps;
            self.end = self.end.__backward(intrinsics::min(n, steps));
        }
        self.next_back()
    }
}

impl<A: Step> Iterator for RangeFrom<A> {
    type Item = A;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.start;
        self.start = item.__forward(1);
        Some(item)
    }

    fn __is_pure(&self) -> bool {
        true
    }

    fn __skip(&mut self, n: usize) {
        self.start = self.start.__forward(n);
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.__skip(n);
        self.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (!0, None)
    }
}

impl<A: Step> ExactSizeIterator for Range<A> {}
impl<A: Step> ExactSizeIterator for RangeInclusive<A> {}
impl<A: Step> FusedIterator for Range<A> {}
impl<A: Step> FusedIterator for RangeInclusive<A> {}
impl<A: Step> FusedIterator for RangeFrom<A> {}
