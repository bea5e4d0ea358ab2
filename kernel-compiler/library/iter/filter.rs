//! The adapters whose items decide which of them come out.

#[derive(Clone)]
pub struct Filter<I, P> {
    iter: I,
    predicate: P,
}

impl<I, P> Iterator for Filter<I, P>
where
    I: Iterator,
    P: FnMut(&I::Item) -> bool,
{
    type Item = I::Item;
    const __KIND: Kind = Kind { one_shot: I::__KIND.one_shot, ..Kind::UNKNOWN };

    fn next(&mut self) -> Option<Self::Item> {
        self.iter.find(&mut self.predicate)
    }

    fn __fold_next(&mut self) -> Option<Self::Item> {
        while let Some(item) = self.iter.__fold_next() {
            if (self.predicate)(&item) {
                return Some(item);
            }
        }
        None
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, self.iter.size_hint().1)
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        let mut predicate = self.predicate;
        self.iter.fold(init, |state, item| if predicate(&item) { g(state, item) } else { state })
    }
}

impl<I, P> DoubleEndedIterator for Filter<I, P>
where
    I: DoubleEndedIterator,
    P: FnMut(&I::Item) -> bool,
{
    fn next_back(&mut self) -> Option<Self::Item> {
        self.iter.rfind(&mut self.predicate)
    }

    fn __fold_next_back(&mut self) -> Option<Self::Item> {
        while let Some(item) = self.iter.__fold_next_back() {
            if (self.predicate)(&item) {
                return Some(item);
            }
        }
        None
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        let mut predicate = self.predicate;
        self.iter.rfold(init, |state, item| if predicate(&item) { g(state, item) } else { state })
    }
}

impl<I, P> FusedIterator for Filter<I, P>
where
    I: FusedIterator,
    P: FnMut(&I::Item) -> bool,
{
}

#[derive(Clone)]
pub struct FilterMap<I, F> {
    iter: I,
    f: F,
}

impl<B, I, F> Iterator for FilterMap<I, F>
where
    I: Iterator,
    F: FnMut(I::Item) -> Option<B>,
{
    type Item = B;
    const __KIND: Kind = Kind { one_shot: I::__KIND.one_shot, ..Kind::UNKNOWN };

    fn next(&mut self) -> Option<Self::Item> {
        self.iter.find_map(&mut self.f)
    }

    fn __fold_next(&mut self) -> Option<Self::Item> {
        while let Some(item) = self.iter.__fold_next() {
            if let Some(mapped) = (self.f)(item) {
                return Some(mapped);
            }
        }
        None
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, self.iter.size_hint().1)
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        let mut f = self.f;
        self.iter.fold(init, |state, item| match f(item) {
            Some(mapped) => g(state, mapped),
            None => state,
        })
    }
}

impl<B, I, F> DoubleEndedIterator for FilterMap<I, F>
where
    I: DoubleEndedIterator,
    F: FnMut(I::Item) -> Option<B>,
{
    fn next_back(&mut self) -> Option<Self::Item> {
        while let Some(item) = self.iter.__fold_next_back() {
            if let Some(mapped) = (self.f)(item) {
                return Some(mapped);
            }
        }
        None
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        let mut f = self.f;
        self.iter.rfold(init, |state, item| match f(item) {
            Some(mapped) => g(state, mapped),
            None => state,
        })
    }
}

impl<B, I, F> FusedIterator for FilterMap<I, F>
where
    I: FusedIterator,
    F: FnMut(I::Item) -> Option<B>,
{
}

#[derive(Clone)]
pub struct SkipWhile<I, P> {
    iter: I,
    predicate: P,
    done: bool,
}

impl<I, P> Iterator for SkipWhile<I, P>
where
    I: Iterator,
    P: FnMut(&I::Item) -> bool,
{
    type Item = I::Item;

    fn next(&mut self) -> Option<Self::Item> {
        self.iter.find(|item| {
            self.done = self.done || !(self.predicate)(item);
            self.done
        })
    }

    fn __fold_next(&mut self) -> Option<Self::Item> {
        if self.done { self.iter.__fold_next() } else { self.next() }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, self.iter.size_hint().1)
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(mut self, init: S, mut g: G) -> S {
        let mut state = init;
        if !self.done {
            let Some(item) = self.next() else { return state };
            state = g(state, item);
        }
        self.iter.fold(state, g)
    }
}

impl<I, P> FusedIterator for SkipWhile<I, P>
where
    I: FusedIterator,
    P: FnMut(&I::Item) -> bool,
{
}

#[derive(Clone)]
pub struct TakeWhile<I, P> {
    iter: I,
    predicate: P,
    done: bool,
}

impl<I, P> Iterator for TakeWhile<I, P>
where
    I: Iterator,
    P: FnMut(&I::Item) -> bool,
{
    type Item = I::Item;

    #[repeat(["next"], ["__fold_next"])]
    fn next(&mut self) -> Option<Self::Item> {
        if self.done {
            return None;
        }
        let Some(item) = self.iter.next() else { return None };
        if (self.predicate)(&item) {
            return Some(item);
        }
        self.done = true;
        None
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.done { (0, Some(0)) } else { (0, self.iter.size_hint().1) }
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, g: G) -> S {
        fold_by_items(self, init, g)
    }
}

impl<I, P> FusedIterator for TakeWhile<I, P>
where
    I: FusedIterator,
    P: FnMut(&I::Item) -> bool,
{
}

#[derive(Clone)]
pub struct MapWhile<I, P> {
    iter: I,
    predicate: P,
}

impl<B, I, P> Iterator for MapWhile<I, P>
where
    I: Iterator,
    P: FnMut(I::Item) -> Option<B>,
{
    type Item = B;

    #[repeat(["next"], ["__fold_next"])]
    fn next(&mut self) -> Option<Self::Item> {
        match self.iter.next() {
            Some(item) => (self.predicate)(item),
            None => None,
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, self.iter.size_hint().1)
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, g: G) -> S {
        fold_by_items(self, init, g)
    }
}

#[derive(Clone)]
pub struct Scan<I, St, F> {
    iter: I,
    state: St,
    f: F,
}

impl<B, I, St, F> Iterator for Scan<I, St, F>
where
    I: Iterator,
    F: FnMut(&mut St, I::Item) -> Option<B>,
{
    type Item = B;

    #[repeat(["next"], ["__fold_next"])]
    fn next(&mut self) -> Option<Self::Item> {
        match self.iter.next() {
            Some(item) => (self.f)(&mut self.state, item),
            None => None,
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, self.iter.size_hint().1)
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, g: G) -> S {
        fold_by_items(self, init, g)
    }
}
