pub trait Iterator {
    type Item;
    const __KIND: Kind = Kind::UNKNOWN;

    fn next(&mut self) -> Option<Self::Item>;

    /// The next item, as std's `try_fold` would get it: `skip` and others then ask the iterator inside them in
    /// another way than in `next`. It takes no closure, since `chain` and its kin would inline that several times.
    fn __fold_next(&mut self) -> Option<Self::Item> {
        self.next()
    }

    /// The item `index` places from the front, which must exist. Only for an `indexable` kind.
    fn __at(&mut self, _index: usize) -> Self::Item {
        intrinsics::unreachable()
    }

    /// Drops all but the first `n` items. Only for a `limitable` kind.
    fn __limit(&mut self, _n: usize) {
        intrinsics::unreachable()
    }

    /// Skips `n` items, and says how many of them were missing.
    fn __advance(&mut self, n: usize) -> usize {
        advance_by_items(self, n)
    }

    /// Like `__advance`, where nobody can see the iterator again. A range may then pass its end, which
    /// leaves its stride plain to the optimiser.
    fn __leap(&mut self, n: usize) {
        self.__advance(n);
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, None)
    }

    fn count(self) -> usize {
        if !Self::__KIND.pure {
            return self.fold(0, |count: usize, _| count + 1);
        }
        let (mut iter, mut count) = (self, 0_usize);
        loop {
            let missing = iter.__advance(usize::MAX);
            count += usize::MAX - missing;
            if missing > 0 {
                return count;
            }
        }
    }

    fn last(self) -> Option<Self::Item> {
        if !Self::__KIND.pure {
            return self.fold(None, |_, item| Some(item));
        }
        let mut iter = self;
        loop {
            let mut ahead = iter;
            let missing = ahead.__advance(usize::MAX);
            if missing > 0 {
                return iter.nth((usize::MAX - missing).saturating_sub(1));
            }
            iter.__advance(usize::MAX - 1);
        }
    }

    fn nth(&mut self, mut n: usize) -> Option<Self::Item> {
        if Self::__KIND.pure || !Self::__KIND.indexable {
            return advance_and_take(self, n);
        }
        // Nothing can tell this kind's `__fold_next` from its `next`, so one inlined copy serves.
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
        StepBy { iter: self, gap: step - 1, is_first: true }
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

    fn for_each<F: FnMut(Self::Item)>(self, mut f: F) {
        self.fold((), |(), item| f(item))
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

    fn skip(mut self, n: usize) -> Skip<Self> {
        if Self::__KIND.pure {
            Self::__advance(&mut self, n);
        }
        Skip { iter: self, n }
    }

    fn take(mut self, n: usize) -> Take<Self> {
        if Self::__KIND.limitable {
            Self::__limit(&mut self, n);
        }
        Take { iter: self, n }
    }

    fn scan<St, B, F>(self, initial_state: St, f: F) -> Scan<Self, St, F>
    where
        F: FnMut(&mut St, Self::Item) -> Option<B>,
    {
        Scan { iter: self, state: initial_state, f }
    }

    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(self, f: F) -> FlatMap<Self, U, F> {
        FlatMap { inner: nested(Map { iter: self, f }) }
    }

    fn flatten(self) -> Flatten<Self>
    where
        Self::Item: IntoIterator,
    {
        Flatten { inner: nested(self) }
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

    fn partition<B, F>(self, mut f: F) -> (B, B)
    where
        B: Default + Extend<Self::Item>,
        F: FnMut(&Self::Item) -> bool,
    {
        let mut yes = B::default();
        let mut no = B::default();
        self.fold(
            (),
            |(), item| if f(&item) { yes.extend(Some(item)) } else { no.extend(Some(item)) },
        );
        (yes, no)
    }

    fn unzip<A, B, FromA, FromB>(self) -> (FromA, FromB)
    where
        FromA: Default + Extend<A>,
        FromB: Default + Extend<B>,
        Self: Iterator<Item = (A, B)>,
    {
        let mut left = FromA::default();
        let mut right = FromB::default();
        self.fold((), |(), (a, b)| {
            left.extend(Some(a));
            right.extend(Some(b));
        });
        (left, right)
    }

    fn try_fold<B, F, R>(&mut self, init: B, mut f: F) -> R
    where
        F: FnMut(B, Self::Item) -> R,
        R: Try<Output = B> + FromResidual<<R as Try>::Residual>,
    {
        let mut state = init;
        while let Some(item) = self.__fold_next() {
            state = f(state, item)?;
        }
        R::from_output(state)
    }

    fn try_for_each<F, R>(&mut self, mut f: F) -> R
    where
        F: FnMut(Self::Item) -> R,
        R: Try<Output = ()> + FromResidual<<R as Try>::Residual>,
    {
        while let Some(item) = self.__fold_next() {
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

    fn reduce<F>(mut self, f: F) -> Option<Self::Item>
    where
        F: FnMut(Self::Item, Self::Item) -> Self::Item,
    {
        let Some(first) = self.next() else { return None };
        Some(self.fold(first, f))
    }

    fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut f: F) -> bool {
        while let Some(item) = self.__fold_next() {
            if !f(item) {
                return false;
            }
        }
        true
    }

    fn any<F: FnMut(Self::Item) -> bool>(&mut self, mut f: F) -> bool {
        while let Some(item) = self.__fold_next() {
            if f(item) {
                return true;
            }
        }
        false
    }

    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut predicate: P) -> Option<Self::Item> {
        while let Some(item) = self.__fold_next() {
            if predicate(&item) {
                return Some(item);
            }
        }
        None
    }

    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, mut f: F) -> Option<B> {
        while let Some(item) = self.__fold_next() {
            if let Some(found) = f(item) {
                return Some(found);
            }
        }
        None
    }

    fn position<P: FnMut(Self::Item) -> bool>(&mut self, mut predicate: P) -> Option<usize> {
        let mut index: usize = 0;
        while let Some(item) = self.__fold_next() {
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
        while let Some(item) = self.__fold_next_back() {
            index -= 1;
            if predicate(item) {
                return Some(index);
            }
        }
        None
    }

    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.max_by(|a, b| Ord::cmp(a, b))
    }

    fn max_by<F>(self, mut compare: F) -> Option<Self::Item>
    where
        F: FnMut(&Self::Item, &Self::Item) -> Ordering,
    {
        self.reduce(|best, item| if compare(&best, &item).is_le() { item } else { best })
    }

    fn max_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(self, mut f: F) -> Option<Self::Item> {
        let keyed = self.map(|item| (f(&item), item));
        Some(keyed.max_by(|a, b| B::cmp(&a.0, &b.0))?.1)
    }

    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.min_by(|a, b| Ord::cmp(a, b))
    }

    fn min_by<F>(self, mut compare: F) -> Option<Self::Item>
    where
        F: FnMut(&Self::Item, &Self::Item) -> Ordering,
    {
        self.reduce(|best, item| if compare(&best, &item).is_gt() { item } else { best })
    }

    fn min_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(self, mut f: F) -> Option<Self::Item> {
        let keyed = self.map(|item| (f(&item), item));
        Some(keyed.min_by(|a, b| B::cmp(&a.0, &b.0))?.1)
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
        while let Some(item) = self.__fold_next() {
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
        while let Some(item) = self.__fold_next() {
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
        if Self::__KIND.trusted_len
            && <I::IntoIter as Iterator>::__KIND.trusted_len
            && self.size_hint().1 != other.size_hint().1
        {
            return false;
        }
        while let Some(item) = self.__fold_next() {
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
        self.all(|item| {
            let is_in_order = compare(&previous, &item);
            previous = item;
            is_in_order
        })
    }

    fn is_sorted_by_key<F: FnMut(Self::Item) -> K, K: PartialOrd>(self, f: F) -> bool {
        self.map(f).is_sorted()
    }
}
