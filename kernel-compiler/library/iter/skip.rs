#[derive(Clone)]
pub struct Skip<I> {
    iter: I,
    /// The items to skip before the first is asked for. A pure `iter` has skipped them already.
    n: usize,
}

impl<I: Iterator> Skip<I> {
    /// How many of `iter`'s items are still to be skipped, which the caller must do.
    fn take_pending(&mut self) -> usize {
        let n = self.n;
        self.n = 0;
        if I::__KIND.pure { 0 } else { n }
    }

    /// Skips what is pending, and says whether it was all there.
    fn catch_up(&mut self) -> bool {
        let pending = self.take_pending();
        pending == 0 || self.iter.nth(pending - 1).is_some()
    }
}

impl<I: Iterator> Iterator for Skip<I> {
    type Item = I::Item;
    const __KIND: Kind =
        Kind { trusted_len: I::__KIND.random_access, one_shot: false, ..I::__KIND };

    fn next(&mut self) -> Option<Self::Item> {
        let pending = self.take_pending();
        if pending == 0 { self.iter.next() } else { self.iter.nth(pending) }
    }

    fn __fold_next(&mut self) -> Option<Self::Item> {
        if self.catch_up() { self.iter.__fold_next() } else { None }
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        if !I::__KIND.pure && self.n.checked_add(n).is_none() && !self.catch_up() {
            return None;
        }
        let pending = self.take_pending();
        self.iter.nth(pending + n)
    }

    fn __at(&mut self, index: usize) -> Self::Item {
        if I::__KIND.pure {
            return self.iter.__at(index);
        }
        if index == 0 {
            for skipped in 0..self.n {
                self.iter.__at(skipped);
            }
        }
        self.iter.__at(self.n + index)
    }

    fn __limit(&mut self, n: usize) {
        self.iter.__limit(n);
    }

    fn __advance(&mut self, n: usize) -> usize {
        let pending = self.take_pending();
        if I::__KIND.pure {
            return self.iter.__advance(n);
        }
        let (total, overflows) = pending.overflowing_add(n);
        let (first, second) = if overflows { (pending, n) } else { (total, 0) };
        let missing = self.iter.__advance(first);
        if missing > 0 {
            self.n = pending.saturating_sub(first - missing);
            return intrinsics::min(missing.saturating_add(second), n);
        }
        if overflows { self.iter.__advance(second) } else { 0 }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (low, high) = self.iter.size_hint();
        // Skipping early has not changed the hint of an endless iterator.
        let n = if I::__KIND.pure && high.is_some() { 0 } else { self.n };
        (low.saturating_sub(n), high.map(|high| high.saturating_sub(n)))
    }

    fn count(mut self) -> usize {
        if self.catch_up() { self.iter.count() } else { 0 }
    }

    fn last(mut self) -> Option<Self::Item> {
        if self.catch_up() { self.iter.last() } else { None }
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(mut self, init: S, g: G) -> S {
        if self.catch_up() { self.iter.fold(init, g) } else { init }
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Skip<I> {
    #[repeat(["next_back"], ["__fold_next_back"])]
    fn next_back(&mut self) -> Option<Self::Item> {
        if I::__KIND.pure || self.len() > 0 { self.iter.next_back() } else { None }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        let len = self.len();
        if len == 0 {
            return None;
        }
        let item = self.iter.nth_back(intrinsics::min(n, len - 1));
        if n < len { item } else { None }
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        let taken = intrinsics::min(n, self.len());
        self.iter.__advance_back(taken);
        n - taken
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, g: G) -> S {
        rfold_by_items(self, init, g)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Skip<I> {}
impl<I: FusedIterator> FusedIterator for Skip<I> {}
