#[derive(Clone)]
pub struct Take<I> {
    iter: I,
    /// A `limitable` iterator has been cut short, so that this need only stay above its length.
    n: usize,
}

impl<I: Iterator> Iterator for Take<I> {
    type Item = I::Item;
    const __KIND: Kind =
        Kind { indexable: false, random_access: false, one_shot: false, ..I::__KIND };

    fn next(&mut self) -> Option<Self::Item> {
        if !I::__KIND.limitable {
            if self.n == 0 {
                return None;
            }
            self.n -= 1;
        }
        self.iter.next()
    }

    fn __fold_next(&mut self) -> Option<Self::Item> {
        if I::__KIND.pure {
            return self.next();
        }
        if self.n == 0 {
            return None;
        }
        let Some(item) = self.iter.__fold_next() else { return None };
        self.n -= 1;
        Some(item)
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        if self.n == 0 {
            return None;
        }
        let last = intrinsics::min(n, self.n - 1);
        self.n -= last + 1;
        let item = self.iter.nth(last);
        if last == n { item } else { None }
    }

    fn __limit(&mut self, n: usize) {
        self.iter.__limit(n);
    }

    fn __advance(&mut self, n: usize) -> usize {
        let asked = intrinsics::min(n, self.n);
        let taken = asked - self.iter.__advance(asked);
        self.n -= taken;
        n - taken
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (low, high) = self.iter.size_hint();
        (intrinsics::min(low, self.n), Some(intrinsics::min(high.unwrap_or(self.n), self.n)))
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(mut self, init: S, mut g: G) -> S {
        let mut state = init;
        if I::__KIND.random_access && !I::__KIND.pure {
            for index in 0..self.size_hint().0 {
                state = g(state, self.iter.__at(index));
            }
        } else {
            while let Some(item) = self.__fold_next() {
                state = g(state, item);
            }
        }
        state
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> Take<I> {
    /// Drops the items after the last that is taken, and says whether any may be left.
    fn trim(&mut self) -> bool {
        if I::__KIND.limitable {
            return true;
        }
        if self.n == 0 {
            return false;
        }
        let surplus = self.iter.len().saturating_sub(self.n);
        surplus == 0 || self.iter.nth_back(surplus - 1).is_some()
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Take<I> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if I::__KIND.limitable {
            return self.iter.next_back();
        }
        if self.n == 0 {
            return None;
        }
        let surplus = self.iter.len().saturating_sub(self.n);
        self.n -= 1;
        self.iter.nth_back(surplus)
    }

    fn __fold_next_back(&mut self) -> Option<Self::Item> {
        if self.trim() { self.iter.__fold_next_back() } else { None }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        let len = self.iter.len();
        if n < self.n {
            let surplus = len.saturating_sub(self.n);
            self.n -= n + 1;
            return self.iter.nth_back(surplus + n);
        }
        if len > 0 {
            self.iter.nth_back(len - 1);
        }
        None
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        let surplus = self.iter.len().saturating_sub(self.n);
        let asked = surplus.saturating_add(n);
        let taken = asked - self.iter.__advance_back(asked) - surplus;
        self.n -= taken;
        n - taken
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(mut self, init: S, g: G) -> S {
        if self.trim() { self.iter.rfold(init, g) } else { init }
    }
}

impl<T: Clone> DoubleEndedIterator for Take<Repeat<T>> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.next()
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.nth(n)
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        self.__advance(n)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Take<I> {}
impl<T: Clone> ExactSizeIterator for Take<Repeat<T>> {}
impl<A, F: FnMut() -> A> ExactSizeIterator for Take<RepeatWith<F>> {}
impl<I: FusedIterator> FusedIterator for Take<I> {}
