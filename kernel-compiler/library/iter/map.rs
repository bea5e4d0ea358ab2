//! The adapters that turn each item into one other.

#[derive(Clone)]
pub struct Map<I, F> {
    iter: I,
    f: F,
}

impl<B, I, F> Iterator for Map<I, F>
where
    I: Iterator,
    F: FnMut(I::Item) -> B,
{
    type Item = B;
    const __KIND: Kind = I::__KIND.with_effect(true);

    #[repeat(["next"], ["__fold_next"])]
    fn next(&mut self) -> Option<Self::Item> {
        match self.iter.next() {
            Some(item) => Some((self.f)(item)),
            None => None,
        }
    }

    fn __at(&mut self, index: usize) -> Self::Item {
        let item = self.iter.__at(index);
        (self.f)(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        let mut f = self.f;
        self.iter.fold(init, |state, item| g(state, f(item)))
    }
}

impl<B, I, F> DoubleEndedIterator for Map<I, F>
where
    I: DoubleEndedIterator,
    F: FnMut(I::Item) -> B,
{
    #[repeat(["next_back"], ["__fold_next_back"])]
    fn next_back(&mut self) -> Option<Self::Item> {
        match self.iter.next_back() {
            Some(item) => Some((self.f)(item)),
            None => None,
        }
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        let mut f = self.f;
        self.iter.rfold(init, |state, item| g(state, f(item)))
    }
}

impl<B, I, F> ExactSizeIterator for Map<I, F>
where
    I: ExactSizeIterator,
    F: FnMut(I::Item) -> B,
{
    fn len(&self) -> usize {
        self.iter.len()
    }
}

impl<B, I, F> FusedIterator for Map<I, F>
where
    I: FusedIterator,
    F: FnMut(I::Item) -> B,
{
}

#[derive(Clone)]
pub struct Inspect<I, F> {
    iter: I,
    f: F,
}

impl<I, F> Iterator for Inspect<I, F>
where
    I: Iterator,
    F: FnMut(&I::Item),
{
    type Item = I::Item;

    #[repeat(["next"], ["__fold_next"])]
    fn next(&mut self) -> Option<Self::Item> {
        let found = self.iter.next();
        if let Some(item) = &found {
            (self.f)(item);
        }
        found
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        let mut f = self.f;
        self.iter.fold(init, |state, item| {
            f(&item);
            g(state, item)
        })
    }
}

impl<I, F> DoubleEndedIterator for Inspect<I, F>
where
    I: DoubleEndedIterator,
    F: FnMut(&I::Item),
{
    #[repeat(["next_back"], ["__fold_next_back"])]
    fn next_back(&mut self) -> Option<Self::Item> {
        let found = self.iter.next_back();
        if let Some(item) = &found {
            (self.f)(item);
        }
        found
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        let mut f = self.f;
        self.iter.rfold(init, |state, item| {
            f(&item);
            g(state, item)
        })
    }
}

impl<I, F> ExactSizeIterator for Inspect<I, F>
where
    I: ExactSizeIterator,
    F: FnMut(&I::Item),
{
    fn len(&self) -> usize {
        self.iter.len()
    }
}

impl<I, F> FusedIterator for Inspect<I, F>
where
    I: FusedIterator,
    F: FnMut(&I::Item),
{
}

#[derive(Clone)]
pub struct Copied<I> {
    iter: I,
}

impl<T, I> Iterator for Copied<I>
where
    I: Iterator<Item = &T>,
{
    type Item = T;
    const __KIND: Kind = I::__KIND;

    #[repeat(["next"], ["__fold_next"])]
    fn next(&mut self) -> Option<Self::Item> {
        match self.iter.next() {
            Some(item) => Some(*item),
            None => None,
        }
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.iter.nth(n).copied()
    }

    fn __at(&mut self, index: usize) -> Self::Item {
        *self.iter.__at(index)
    }

    fn __limit(&mut self, n: usize) {
        self.iter.__limit(n);
    }

    fn __advance(&mut self, n: usize) -> usize {
        self.iter.__advance(n)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }

    fn count(self) -> usize {
        self.iter.count()
    }

    fn last(self) -> Option<Self::Item> {
        self.iter.last().copied()
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        self.iter.fold(init, |state, item| g(state, *item))
    }
}

impl<T, I> DoubleEndedIterator for Copied<I>
where
    I: DoubleEndedIterator<Item = &T>,
{
    #[repeat(["next_back"], ["__fold_next_back"])]
    fn next_back(&mut self) -> Option<Self::Item> {
        match self.iter.next_back() {
            Some(item) => Some(*item),
            None => None,
        }
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        self.iter.rfold(init, |state, item| g(state, *item))
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        self.iter.__advance_back(n)
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        advance_back_and_take(self, n)
    }
}

impl<T, I> ExactSizeIterator for Copied<I>
where
    I: ExactSizeIterator<Item = &T>,
{
    fn len(&self) -> usize {
        self.iter.len()
    }
}

impl<T, I> FusedIterator for Copied<I> where I: FusedIterator<Item = &T> {}

#[derive(Clone)]
pub struct Cloned<I> {
    iter: I,
}

impl<T: Clone, I> Iterator for Cloned<I>
where
    I: Iterator<Item = &T>,
{
    type Item = T;
    const __KIND: Kind = I::__KIND.cloning::<T>();

    #[repeat(["next"], ["__fold_next"])]
    fn next(&mut self) -> Option<Self::Item> {
        match self.iter.next() {
            Some(item) => Some(T::clone(item)),
            None => None,
        }
    }

    fn __at(&mut self, index: usize) -> Self::Item {
        T::clone(self.iter.__at(index))
    }

    fn __limit(&mut self, n: usize) {
        self.iter.__limit(n);
    }

    fn __advance(&mut self, n: usize) -> usize {
        if Self::__KIND.pure { self.iter.__advance(n) } else { advance_by_items(self, n) }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        self.iter.fold(init, |state, item| g(state, T::clone(item)))
    }
}

impl<T: Clone, I> DoubleEndedIterator for Cloned<I>
where
    I: DoubleEndedIterator<Item = &T>,
{
    #[repeat(["next_back"], ["__fold_next_back"])]
    fn next_back(&mut self) -> Option<Self::Item> {
        match self.iter.next_back() {
            Some(item) => Some(T::clone(item)),
            None => None,
        }
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        if Self::__KIND.pure { self.iter.__advance_back(n) } else { advance_back_by_items(self, n) }
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        self.iter.rfold(init, |state, item| g(state, T::clone(item)))
    }
}

impl<T: Clone, I> ExactSizeIterator for Cloned<I>
where
    I: ExactSizeIterator<Item = &T>,
{
    fn len(&self) -> usize {
        self.iter.len()
    }
}

impl<T: Clone, I> FusedIterator for Cloned<I> where I: FusedIterator<Item = &T> {}

#[derive(Clone)]
pub struct Enumerate<I> {
    iter: I,
    count: usize,
}

impl<I: Iterator> Iterator for Enumerate<I> {
    type Item = (usize, I::Item);
    const __KIND: Kind = Kind { one_shot: false, ..I::__KIND };

    #[repeat(["next"], ["__fold_next"])]
    fn next(&mut self) -> Option<Self::Item> {
        match self.iter.next() {
            Some(item) => {
                let index = self.count;
                self.count = index + 1;
                Some((index, item))
            }
            None => None,
        }
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        let item = self.iter.nth(n)?;
        let index = self.count + n;
        self.count = index + 1;
        Some((index, item))
    }

    fn __at(&mut self, index: usize) -> Self::Item {
        (self.count + index, self.iter.__at(index))
    }

    fn __limit(&mut self, n: usize) {
        self.iter.__limit(n);
    }

    fn __advance(&mut self, n: usize) -> usize {
        let missing = self.iter.__advance(n);
        self.count += n - missing;
        missing
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }

    fn count(self) -> usize {
        self.iter.count()
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        let mut count = self.count;
        self.iter.fold(init, |state, item| {
            let index = count;
            count = index.wrapping_add(1);
            g(state, (index, item))
        })
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Enumerate<I> {
    #[repeat(["next_back"], ["__fold_next_back"])]
    fn next_back(&mut self) -> Option<Self::Item> {
        match self.iter.next_back() {
            Some(item) => Some((self.count + self.iter.len(), item)),
            None => None,
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        let item = self.iter.nth_back(n)?;
        Some((self.count + self.iter.len(), item))
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        self.iter.__advance_back(n)
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        let mut index = self.count.wrapping_add(self.iter.len());
        self.iter.rfold(init, |state, item| {
            index = index.wrapping_sub(1);
            g(state, (index, item))
        })
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Enumerate<I> {
    fn len(&self) -> usize {
        self.iter.len()
    }
}

impl<I: FusedIterator> FusedIterator for Enumerate<I> {}

#[derive(Clone)]
pub struct Rev<I> {
    iter: I,
}

impl<I: DoubleEndedIterator> Iterator for Rev<I> {
    type Item = I::Item;
    const __KIND: Kind =
        Kind { pure: I::__KIND.pure, trusted_len: I::__KIND.trusted_len, ..Kind::UNKNOWN };

    #[repeat(["next", "next_back"], ["__fold_next", "__fold_next_back"])]
    fn next(&mut self) -> Option<Self::Item> {
        self.iter.next_back()
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.iter.nth_back(n)
    }

    fn __advance(&mut self, n: usize) -> usize {
        self.iter.__advance_back(n)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, g: G) -> S {
        self.iter.rfold(init, g)
    }

    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, predicate: P) -> Option<Self::Item> {
        self.iter.rfind(predicate)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Rev<I> {
    #[repeat(["next_back", "next"], ["__fold_next_back", "__fold_next"])]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.iter.next()
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.iter.nth(n)
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        self.iter.__advance(n)
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, g: G) -> S {
        self.iter.fold(init, g)
    }

    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, predicate: P) -> Option<Self::Item> {
        self.iter.find(predicate)
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> ExactSizeIterator for Rev<I> {
    fn len(&self) -> usize {
        self.iter.len()
    }
}

impl<I: DoubleEndedIterator + FusedIterator> FusedIterator for Rev<I> {}
