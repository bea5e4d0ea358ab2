//! The adapters that choose items by their position.

#[derive(Clone)]
pub struct Skip<I> {
    iter: I,
    n: usize,
}

impl<I: Iterator> Iterator for Skip<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<Self::Item> {
        if self.iter.__is_pure() || self.n == 0 {
            self.iter.next()
        } else {
            self.iter.nth(mem::replace(&mut self.n, 0))
        }
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        let pending = mem::replace(&mut self.n, 0);
        self.iter.nth(pending.saturating_add(n))
    }

    fn __is_pure(&self) -> bool {
        self.iter.__is_pure()
    }

    fn __limit(&mut self, n: usize) -> bool {
        self.iter.__is_pure() && self.iter.__limit(n)
    }

    fn __skip(&mut self, n: usize) {
        self.iter.__skip(n);
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (low, high) = self.iter.size_hint();
        let n = self.n;
        (low.saturating_sub(n), high.map(|high| high.saturating_sub(n)))
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Skip<I> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.iter.len() > self.n { self.iter.next_back() } else { None }
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Skip<I> {}
impl<I: FusedIterator> FusedIterator for Skip<I> {}

#[derive(Clone)]
pub struct Take<I> {
    iter: I,
    n: usize,
    /// Whether `iter` has been cut short, so that `n` need only stay above its length.
    is_limited: bool,
}

impl<I: Iterator> Iterator for Take<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<Self::Item> {
        if !self.is_limited {
            if self.n == 0 {
                return None;
            }
            self.n -= 1;
        }
        self.iter.next()
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        if n < self.n {
            self.n -= n + 1;
            return self.iter.nth(n);
        }
        if self.n > 0 {
            self.iter.nth(self.n - 1);
            self.n = 0;
        }
        None
    }

    fn __is_pure(&self) -> bool {
        self.iter.__is_pure()
    }

    fn __limit(&mut self, n: usize) -> bool {
        self.iter.__limit(n)
    }

    fn __skip(&mut self, n: usize) {
        let n = intrinsics::min(n, self.n);
        self.iter.__skip(n);
        self.n -= n;
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (low, high) = self.iter.size_hint();
        (intrinsics::min(low, self.n), Some(intrinsics::min(high.unwrap_or(self.n), self.n)))
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Take<I> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.n == 0 {
            return None;
        }
        // An endless `repeat` has no upper bound, and is the same from either end.
        let surplus = self.iter.size_hint().1.unwrap_or(0).saturating_sub(self.n);
        self.n -= 1;
        self.iter.nth_back(surplus)
    }
}

impl<I: Iterator> ExactSizeIterator for Take<I> {}
impl<I: FusedIterator> FusedIterator for Take<I> {}

#[derive(Clone)]
pub struct StepBy<I> {
    iter: I,
    /// One less than the step.
    gap: usize,
    /// Whether the next item of `iter` is one to yield, or the start of a gap.
    at_item: bool,
}

impl<I> StepBy<I> {
    /// How many items come out of `len` of the inner iterator's.
    fn yielded(&self, len: usize) -> usize {
        if !self.at_item {
            intrinsics::unchecked_div(len, self.gap + 1)
        } else if len == 0 {
            0
        } else {
            1 + intrinsics::unchecked_div(len - 1, self.gap + 1)
        }
    }
}

impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<Self::Item> {
        if self.iter.__is_pure() {
            let Some(item) = self.iter.next() else { return None };
            self.iter.__leap(self.gap);
            return Some(item);
        }
        let gap = if self.at_item { 0 } else { self.gap };
        self.at_item = false;
        self.iter.nth(gap)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (low, high) = self.iter.size_hint();
        (self.yielded(low), high.map(|high| self.yielded(high)))
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<Self::Item> {
        let rest = intrinsics::unchecked_rem(self.iter.len(), self.gap + 1);
        let surplus = if !self.at_item {
            rest
        } else if rest == 0 {
            self.gap
        } else {
            rest - 1
        };
        self.iter.nth_back(surplus)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {}
impl<I: FusedIterator> FusedIterator for StepBy<I> {}
