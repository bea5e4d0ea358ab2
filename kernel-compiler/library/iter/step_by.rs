#[derive(Clone)]
pub struct StepBy<I> {
    iter: I,
    /// One less than the step.
    gap: usize,
    /// Once this is false, `iter` is at the start of a gap. A pure one skips each gap early, and never is.
    is_first: bool,
}

impl<I: Iterator> StepBy<I> {
    /// How many items come out of `len` of the inner iterator's, if the first of those does or does not.
    fn yielded(&self, len: usize, at_item: bool) -> usize {
        if !at_item {
            intrinsics::unchecked_div(len, self.gap + 1)
        } else if len == 0 {
            0
        } else {
            1 + intrinsics::unchecked_div(len - 1, self.gap + 1)
        }
    }

    /// The most steps whose length a `usize` holds.
    fn most_steps(&self) -> usize {
        intrinsics::unchecked_div(usize::MAX, self.gap + 1)
    }

    /// How many of the inner iterator's items come after the last that is yielded.
    fn surplus(&self) -> usize
    where
        I: ExactSizeIterator,
    {
        let rest = intrinsics::unchecked_rem(self.iter.len(), self.gap + 1);
        if !I::__KIND.pure && !self.is_first {
            rest
        } else if rest == 0 {
            self.gap
        } else {
            rest - 1
        }
    }
}

impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;
    const __KIND: Kind =
        Kind { pure: I::__KIND.pure, trusted_len: I::__KIND.random_access, ..Kind::UNKNOWN };

    fn next(&mut self) -> Option<Self::Item> {
        let is_first = self.is_first;
        self.is_first = false;
        if I::__KIND.pure {
            let Some(item) = self.iter.next() else { return None };
            self.iter.__leap(self.gap);
            return Some(item);
        }
        self.iter.nth(if is_first { 0 } else { self.gap })
    }

    fn __fold_next(&mut self) -> Option<Self::Item> {
        // Here std asks for the first item with `next`, not `nth(0)`.
        let is_first = !I::__KIND.pure && mem::replace(&mut self.is_first, false);
        if is_first { self.iter.next() } else { self.next() }
    }

    fn nth(&mut self, mut n: usize) -> Option<Self::Item> {
        if I::__KIND.pure {
            return advance_and_take(self, n);
        }
        if mem::replace(&mut self.is_first, false) {
            let first = self.iter.next();
            if n == 0 {
                return first;
            }
            n -= 1;
        }
        loop {
            let steps = intrinsics::min(n, self.most_steps() - 1) + 1;
            let item = self.iter.nth(steps * (self.gap + 1) - 1);
            if steps > n || item.is_none() {
                return item;
            }
            n -= steps;
        }
    }

    fn __advance(&mut self, mut n: usize) -> usize {
        if !I::__KIND.pure {
            return advance_by_items(self, n);
        }
        while n > 0 {
            self.is_first = false;
            let steps = intrinsics::min(n, self.most_steps());
            let len = steps * (self.gap + 1);
            let missing = self.iter.__advance(len);
            if missing > 0 {
                return n - self.yielded(len - missing, true);
            }
            n -= steps;
        }
        0
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (low, high) = self.iter.size_hint();
        // Skipping early has not changed the hint of an endless iterator.
        let at_item = (I::__KIND.pure && high.is_some()) || self.is_first;
        (self.yielded(low, at_item), high.map(|high| self.yielded(high, at_item)))
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, g: G) -> S {
        fold_by_items(self, init, g)
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<Self::Item> {
        let surplus = self.surplus();
        self.iter.nth_back(surplus)
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        let skipped = n.saturating_mul(self.gap + 1).saturating_add(self.surplus());
        self.iter.nth_back(skipped)
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        if !I::__KIND.pure {
            return advance_back_by_items(self, n);
        }
        let len = self.len();
        let taken = intrinsics::min(n, len);
        if taken > 0 {
            let dropped = self.iter.len() - (len - taken) * (self.gap + 1);
            self.iter.__advance_back(dropped);
        }
        n - taken
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {}
