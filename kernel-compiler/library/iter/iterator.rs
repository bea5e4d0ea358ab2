pub trait Iterator {
    type Item;

    fn next(&mut self) -> Option<Self::Item>;

    /// Whether skipping items is cheap and has no effect that anyone could see. `skip` and
    /// `step_by` then skip early, which keeps a first-time flag out of the loop. The lower
    /// bound of such an iterator's `size_hint` is exact, or else `usize::MAX`.
    fn __is_pure(&self) -> bool {
        false
    }

    /// Drops all but the first `n` items, if that is as cheap and as invisible, and says whether it did.
    /// `zip` and `take` then need one test in the loop, not two.
    fn __limit(&mut self, _n: usize) -> bool {
        false
    }

    fn __skip(&mut self, n: usize) {
        if n > 0 {
            self.nth(n - 1);
        }
    }

    /// Like `__skip`, where nobody can see the iterator again. A range may then pass its end, which
    /// leaves its stride plain to the optimiser.
    fn __leap(&mut self, n: usize) {
        self.__skip(n);
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, None)
    }

    fn count(mut self) -> usize {
        let mut count: usize = 0;
        while let Some(_) = self.next() {
            count += 1;
        }
        count
    }

    fn last(mut self) -> Option<Self::Item> {
        let mut last = None;
        while let Some(item) = self.next() {
            last = Some(item);
        }
        last
    }

    fn nth(&mut self, mut n: usize) -> Option<Self::Item> {
        while let Some(item) = self.next() {
            if n == 0 {
                return Some(item);
            }
            n -= 1;
        }
        None
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0, "assertion failed: step != 0");
        StepBy { iter: self, gap: step - 1, at_item: true }
    }

    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> {
        Chain { a: self, b: other.into_iter(), a_done: false, b_done: false }
    }

    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        iter::zip(self, other)
    }

    fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> Map<Self, F> {
        Map { iter: self, f }
    }

    fn for_each<F: FnMut(Self::Item)>(mut self, mut f: F) {
        while let Some(item) = self.next() {
            f(item);
        }
    }

    fn filter<P: FnMut(&Self::Item) -> bool>(self, predicate: P) -> Filter<Self, P> {
        Filter { iter: self, predicate }
    }

    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> FilterMap<Self, F> {
        FilterMap { iter: self, f }
    }

    fn enumerate(self) -> Enumerate<Self> {
        Enumerate { iter: self, count: 0 }
    }

    fn peekable(self) -> Peekable<Self> {
        Peekable { iter: self, peeked: false, item: None }
    }

    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, predicate: P) -> SkipWhile<Self, P> {
        SkipWhile { iter: self, predicate, done: false }
    }

    fn take_while<P: FnMut(&Self::Item) -> bool>(self, predicate: P) -> TakeWhile<Self, P> {
        TakeWhile { iter: self, predicate, done: false }
    }

    fn map_while<B, P: FnMut(Self::Item) -> Option<B>>(self, predicate: P) -> MapWhile<Self, P> {
        MapWhile { iter: self, predicate }
    }

    fn skip(mut self, mut n: usize) -> Skip<Self> {
        if Self::__is_pure(&self) {
            Self::__skip(&mut self, n);
            n = 0;
        }
        Skip { iter: self, n }
    }

    fn take(mut self, n: usize) -> Take<Self> {
        Take { is_limited: Self::__limit(&mut self, n), iter: self, n }
    }

    fn scan<St, B, F>(self, initial_state: St, f: F) -> Scan<Self, St, F>
    where
        F: FnMut(&mut St, Self::Item) -> Option<B>,
    {
        Scan { iter: self, state: initial_state, f }
    }

    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(self, f: F) -> FlatMap<Self, U, F> {
        FlatMap {
            inner: Nested { outer: Map { iter: self, f }, done: false, front: None, back: None },
        }
    }

    fn flatten(self) -> Flatten<Self>
    where
        Self::Item: IntoIterator,
    {
        Flatten { inner: Nested { outer: self, done: false, front: None, back: None } }
    }

    fn fuse(self) -> Fuse<Self> {
        Fuse { iter: self, done: false }
    }

    fn inspect<F: FnMut(&Self::Item)>(self, f: F) -> Inspect<Self, F> {
        Inspect { iter: self, f }
    }

    fn by_ref(&mut self) -> &mut Self {
        self
    }

    fn collect<B: FromIterator<Self::Item>>(self) -> B {
        B::from_iter(self)
    }

    fn partition<B, F>(mut self, mut f: F) -> (B, B)
    where
        B: Default + Extend<Self::Item>,
        F: FnMut(&Self::Item) -> bool,
    {
        let mut yes = B::default();
        let mut no = B::default();
        while let Some(item) = self.next() {
            if f(&item) {
                yes.extend(Some(item));
            } else {
                no.extend(Some(item));
            }
        }
        (yes, no)
    }

    fn unzip<A, B, FromA, FromB>(mut self) -> (FromA, FromB)
    where
        FromA: Default + Extend<A>,
        FromB: Default + Extend<B>,
        Self: Iterator<Item = (A, B)>,
    {
        let mut left = FromA::default();
        let mut right = FromB::default();
        while let Some((a, b)) = self.next() {
            left.extend(Some(a));
            right.extend(Some(b));
        }
        (left, right)
    }

    fn try_fold<B, F, R>(&mut self, init: B, mut f: F) -> R
    where
        F: FnMut(B, Self::Item) -> R,
        R: Try<Output = B> + FromResidual<<R as Try>::Residual>,
    {
        let mut state = init;
        while let Some(item) = self.next() {
            state = f(state, item)?;
        }
        R::from_output(state)
    }

    fn try_for_each<F, R>(&mut self, mut f: F) -> R
    where
        F: FnMut(Self::Item) -> R,
        R: Try<Output = ()> + FromResidual<<R as Try>::Residual>,
    {
        while let Some(item) = self.next() {
            f(item)?;
        }
        R::from_output(())
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, init: B, mut f: F) -> B {
        let mut state = init;
        while let Some(item) = self.next() {
            state = f(state, item);
        }
        state
    }

    fn reduce<F>(mut self, mut f: F) -> Option<Self::Item>
    where
        F: FnMut(Self::Item, Self::Item) -> Self::Item,
    {
        let Some(mut state) = self.next() else { return None };
        while let Some(item) = self.next() {
            state = f(state, item);
        }
        Some(state)
    }

    fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut f: F) -> bool {
        while let Some(item) = self.next() {
            if !f(item) {
                return false;
            }
        }
        true
    }

    fn any<F: FnMut(Self::Item) -> bool>(&mut self, mut f: F) -> bool {
        while let Some(item) = self.next() {
            if f(item) {
                return true;
            }
        }
        false
    }

    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut predicate: P) -> Option<Self::Item> {
        while let Some(item) = self.next() {
            if predicate(&item) {
                return Some(item);
            }
        }
        None
    }

    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, mut f: F) -> Option<B> {
        while let Some(item) = self.next() {
            if let Some(found) = f(item) {
                return Some(found);
            }
        }
        None
    }

    fn position<P: FnMut(Self::Item) -> bool>(&mut self, mut predicate: P) -> Option<usize> {
        let mut index: usize = 0;
        while let Some(item) = self.next() {
            if predicate(item) {
                return Some(index);
            }
            index += 1;
        }
        None
    }

    fn rposition<P>(&mut self, mut predicate: P) -> Option<usize>
    where
        P: FnMut(Self::Item) -> bool,
        Self: ExactSizeIterator + DoubleEndedIterator,
    {
        let mut index = <Self as ExactSizeIterator>::len(self);
        while let Some(item) = self.next_back() {
            index -= 1;
            if predicate(item) {
                return Some(index);
            }
        }
        None
    }

    fn max(mut self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        let Some(mut best) = self.next() else { return None };
        while let Some(item) = self.next() {
            if Ord::cmp(&best, &item).is_le() {
                best = item;
            }
        }
        Some(best)
    }

    fn max_by<F>(mut self, mut compare: F) -> Option<Self::Item>
    where
        F: FnMut(&Self::Item, &Self::Item) -> Ordering,
    {
        let Some(mut best) = self.next() else { return None };
        while let Some(item) = self.next() {
            if compare(&best, &item).is_le() {
                best = item;
            }
        }
        Some(best)
    }

    fn max_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(mut self, mut f: F) -> Option<Self::Item> {
        let Some(mut best) = self.next() else { return None };
        let mut best_key = f(&best);
        while let Some(item) = self.next() {
            let key = f(&item);
            if B::cmp(&best_key, &key).is_le() {
                best = item;
                best_key = key;
            }
        }
        Some(best)
    }

    fn min(mut self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        let Some(mut best) = self.next() else { return None };
        while let Some(item) = self.next() {
            if Ord::cmp(&best, &item).is_gt() {
                best = item;
            }
        }
        Some(best)
    }

    fn min_by<F>(mut self, mut compare: F) -> Option<Self::Item>
    where
        F: FnMut(&Self::Item, &Self::Item) -> Ordering,
    {
        let Some(mut best) = self.next() else { return None };
        while let Some(item) = self.next() {
            if compare(&best, &item).is_gt() {
                best = item;
            }
        }
        Some(best)
    }

    fn min_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(mut self, mut f: F) -> Option<Self::Item> {
        let Some(mut best) = self.next() else { return None };
        let mut best_key = f(&best);
        while let Some(item) = self.next() {
            let key = f(&item);
            if B::cmp(&best_key, &key).is_gt() {
                best = item;
                best_key = key;
            }
        }
        Some(best)
    }

    fn rev(self) -> Rev<Self> {
        Rev { iter: self }
    }

    fn copied<T>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &T>,
    {
        Copied { iter: self }
    }

    fn cloned<T>(self) -> Cloned<Self>
    where
        Self: Iterator<Item = &T>,
    {
        Cloned { iter: self }
    }

    fn cycle(self) -> Cycle<Self>
    where
        Self: Clone,
    {
        Cycle { original: Self::clone(&self), iter: self }
    }

    fn sum<S: Sum<Self::Item>>(self) -> S {
        <S as Sum<Self::Item>>::sum(self)
    }

    fn product<P: Product<Self::Item>>(self) -> P {
        <P as Product<Self::Item>>::product(self)
    }

    fn cmp<I>(mut self, other: I) -> Ordering
    where
        I: IntoIterator<Item = Self::Item>,
        Self::Item: Ord,
    {
        let mut other = other.into_iter();
        while let Some(item) = self.next() {
            let Some(theirs) = other.next() else { return Ordering::Greater };
            let order = Ord::cmp(&item, &theirs);
            if order.is_ne() {
                return order;
            }
        }
        if other.next().is_some() { Ordering::Less } else { Ordering::Equal }
    }

    fn partial_cmp<I>(mut self, other: I) -> Option<Ordering>
    where
        I: IntoIterator,
        Self::Item: PartialOrd<I::Item>,
    {
        let mut other = other.into_iter();
        while let Some(item) = self.next() {
            let Some(theirs) = other.next() else { return Some(Ordering::Greater) };
            let order = PartialOrd::partial_cmp(&item, &theirs);
            if !matches!(order, Some(Ordering::Equal)) {
                return order;
            }
        }
        Some(if other.next().is_some() { Ordering::Less } else { Ordering::Equal })
    }

    fn eq<I>(mut self, other: I) -> bool
    where
        I: IntoIterator,
        Self::Item: PartialEq<I::Item>,
    {
        let mut other = other.into_iter();
        while let Some(item) = self.next() {
            match other.next() {
                Some(theirs) if item == theirs => {}
                _ => return false,
            }
        }
        other.next().is_none()
    }

    fn ne<I>(self, other: I) -> bool
    where
        I: IntoIterator,
        Self::Item: PartialEq<I::Item>,
    {
        !Iterator::eq(self, other)
    }

    fn lt<I>(self, other: I) -> bool
    where
        I: IntoIterator,
        Self::Item: PartialOrd<I::Item>,
    {
        matches!(Iterator::partial_cmp(self, other), Some(Ordering::Less))
    }

    fn le<I>(self, other: I) -> bool
    where
        I: IntoIterator,
        Self::Item: PartialOrd<I::Item>,
    {
        matches!(Iterator::partial_cmp(self, other), Some(Ordering::Less | Ordering::Equal))
    }

    fn gt<I>(self, other: I) -> bool
    where
        I: IntoIterator,
        Self::Item: PartialOrd<I::Item>,
    {
        matches!(Iterator::partial_cmp(self, other), Some(Ordering::Greater))
    }

    fn ge<I>(self, other: I) -> bool
    where
        I: IntoIterator,
        Self::Item: PartialOrd<I::Item>,
    {
        matches!(Iterator::partial_cmp(self, other), Some(Ordering::Greater | Ordering::Equal))
    }

    fn is_sorted(self) -> bool
    where
        Self::Item: PartialOrd,
    {
        self.is_sorted_by(|a, b| *a <= *b)
    }

    fn is_sorted_by<F: FnMut(&Self::Item, &Self::Item) -> bool>(mut self, mut compare: F) -> bool {
        let Some(mut previous) = self.next() else { return true };
        while let Some(item) = self.next() {
            if !compare(&previous, &item) {
                return false;
            }
            previous = item;
        }
        true
    }

    fn is_sorted_by_key<F: FnMut(Self::Item) -> K, K: PartialOrd>(self, f: F) -> bool {
        self.map(f).is_sorted()
    }
}
