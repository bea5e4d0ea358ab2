/// The items of the iterators, of type `U`, that `outer` yields.
#[derive(Clone)]
struct Nested<I, U> {
    outer: Fuse<I>,
    front: Option<U>,
    back: Option<U>,
}

fn nested<I, U>(outer: I) -> Nested<I, U> {
    Nested { outer: Fuse { iter: outer, done: false }, front: None, back: None }
}

impl<I, U> Iterator for Nested<I, U>
where
    I: Iterator,
    I::Item: IntoIterator<IntoIter = U>,
    U: Iterator,
{
    type Item = U::Item;

    #[repeat(["next"], ["__fold_next"])]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(inner) = &mut self.front {
                if let Some(item) = U::next(inner) {
                    return Some(item);
                }
                self.front = None;
            }
            if let Some(inner) = self.outer.next() {
                self.front = Some(inner.into_iter());
                continue;
            }
            let Some(inner) = &mut self.back else { return None };
            let item = U::next(inner);
            if item.is_none() {
                self.back = None;
            }
            return item;
        }
    }

    fn __advance(&mut self, mut n: usize) -> usize {
        if U::__KIND.one_shot && n == 0 {
            return 0;
        }
        loop {
            if let Some(inner) = &mut self.front {
                n = U::__advance(inner, n);
                if n == 0 {
                    return 0;
                }
                self.front = None;
            }
            let Some(inner) = self.outer.__fold_next() else { break };
            self.front = Some(inner.into_iter());
        }
        if let Some(inner) = &mut self.back {
            n = U::__advance(inner, n);
            if n > 0 {
                self.back = None;
            }
        }
        n
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let front = self.front.as_ref().map_or((0, Some(0)), |inner| U::size_hint(inner));
        let back = self.back.as_ref().map_or((0, Some(0)), |inner| U::size_hint(inner));
        let (low, high) = self.outer.size_hint();
        let between = match <I::Item as IntoIterator>::__LEN {
            Some(0) => (0, Some(0)),
            Some(len) => (low.saturating_mul(len), high.and_then(|high| high.checked_mul(len))),
            None if U::__KIND.one_shot => return (0, high),
            None => (0, if matches!((low, high), (0, Some(0))) { high } else { None }),
        };
        add_hints(add_hints(front, back), between)
    }

    fn count(self) -> usize {
        let front = self.front.map_or(0, |inner| inner.count());
        let count = self.outer.fold(front, |count, inner| count + inner.into_iter().count());
        count + self.back.map_or(0, |inner| inner.count())
    }

    fn last(self) -> Option<Self::Item> {
        let front = self.front.and_then(|inner| inner.last());
        let last = self.outer.fold(front, |last, inner| inner.into_iter().last().or(last));
        self.back.and_then(|inner| inner.last()).or(last)
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        let state = match self.front {
            Some(inner) => inner.fold(init, &mut g),
            None => init,
        };
        let state = self.outer.fold(state, |state, inner| inner.into_iter().fold(state, &mut g));
        match self.back {
            Some(inner) => inner.fold(state, g),
            None => state,
        }
    }
}

impl<I, U> DoubleEndedIterator for Nested<I, U>
where
    I: DoubleEndedIterator,
    I::Item: IntoIterator<IntoIter = U>,
    U: DoubleEndedIterator,
{
    #[repeat(["next_back"], ["__fold_next_back"])]
    fn next_back(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(inner) = &mut self.back {
                if let Some(item) = U::next_back(inner) {
                    return Some(item);
                }
                self.back = None;
            }
            if let Some(inner) = self.outer.next_back() {
                self.back = Some(inner.into_iter());
                continue;
            }
            let Some(inner) = &mut self.front else { return None };
            let item = U::next_back(inner);
            if item.is_none() {
                self.front = None;
            }
            return item;
        }
    }

    fn __advance_back(&mut self, mut n: usize) -> usize {
        if U::__KIND.one_shot && n == 0 {
            return 0;
        }
        loop {
            if let Some(inner) = &mut self.back {
                n = U::__advance_back(inner, n);
                if n == 0 {
                    return 0;
                }
                self.back = None;
            }
            let Some(inner) = self.outer.__fold_next_back() else { break };
            self.back = Some(inner.into_iter());
        }
        if let Some(inner) = &mut self.front {
            n = U::__advance_back(inner, n);
            if n > 0 {
                self.front = None;
            }
        }
        n
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        let state = match self.back {
            Some(inner) => inner.rfold(init, &mut g),
            None => init,
        };
        let state = self.outer.rfold(state, |state, inner| inner.into_iter().rfold(state, &mut g));
        match self.front {
            Some(inner) => inner.rfold(state, g),
            None => state,
        }
    }
}

pub struct Flatten<I>
where
    I: Iterator,
    I::Item: IntoIterator,
{
    inner: Nested<I, <I::Item as IntoIterator>::IntoIter>,
}

pub struct FlatMap<I, U: IntoIterator, F> {
    inner: Nested<Map<I, F>, U::IntoIter>,
}

impl<I> Iterator for Flatten<I>
where
    I: Iterator,
    I::Item: IntoIterator,
{
    type Item = <I::Item as IntoIterator>::Item;
    const __KIND: Kind = Kind {
        trusted_len: I::__KIND.trusted_len && <I::Item as IntoIterator>::__LEN.is_some(),
        ..Kind::UNKNOWN
    };

    #[repeat(["next"], ["__fold_next"])]
    fn next(&mut self) -> Option<Self::Item> {
        self.inner.next()
    }

    fn __advance(&mut self, n: usize) -> usize {
        self.inner.__advance(n)
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        advance_and_take(&mut self.inner, n)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.inner.size_hint()
    }

    fn count(self) -> usize {
        self.inner.count()
    }

    fn last(self) -> Option<Self::Item> {
        self.inner.last()
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, g: G) -> S {
        self.inner.fold(init, g)
    }
}

impl<I> DoubleEndedIterator for Flatten<I>
where
    I: DoubleEndedIterator,
    I::Item: IntoIterator,
    <I::Item as IntoIterator>::IntoIter: DoubleEndedIterator,
{
    #[repeat(["next_back"], ["__fold_next_back"])]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.inner.next_back()
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        self.inner.__advance_back(n)
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        advance_back_and_take(&mut self.inner, n)
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, g: G) -> S {
        self.inner.rfold(init, g)
    }
}

impl<I> FusedIterator for Flatten<I>
where
    I: FusedIterator,
    I::Item: IntoIterator,
{
}

impl<I> Clone for Flatten<I>
where
    I: Iterator + Clone,
    I::Item: IntoIterator,
    <I::Item as IntoIterator>::IntoIter: Clone,
{
    fn clone(&self) -> Self {
        Flatten { inner: self.inner.clone() }
    }
}

impl<I, U, F> Iterator for FlatMap<I, U, F>
where
    I: Iterator,
    U: IntoIterator,
    F: FnMut(I::Item) -> U,
{
    type Item = U::Item;
    const __KIND: Kind =
        Kind { trusted_len: I::__KIND.trusted_len && U::__LEN.is_some(), ..Kind::UNKNOWN };

    #[repeat(["next"], ["__fold_next"])]
    fn next(&mut self) -> Option<Self::Item> {
        self.inner.next()
    }

    fn __advance(&mut self, n: usize) -> usize {
        self.inner.__advance(n)
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        advance_and_take(&mut self.inner, n)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.inner.size_hint()
    }

    fn count(self) -> usize {
        self.inner.count()
    }

    fn last(self) -> Option<Self::Item> {
        self.inner.last()
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, g: G) -> S {
        self.inner.fold(init, g)
    }
}

impl<I, U, F> DoubleEndedIterator for FlatMap<I, U, F>
where
    I: DoubleEndedIterator,
    U: IntoIterator,
    F: FnMut(I::Item) -> U,
    U::IntoIter: DoubleEndedIterator,
{
    #[repeat(["next_back"], ["__fold_next_back"])]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.inner.next_back()
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        self.inner.__advance_back(n)
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        advance_back_and_take(&mut self.inner, n)
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, g: G) -> S {
        self.inner.rfold(init, g)
    }
}

impl<I, U, F> FusedIterator for FlatMap<I, U, F>
where
    I: FusedIterator,
    U: IntoIterator,
    F: FnMut(I::Item) -> U,
{
}

impl<I, U, F> Clone for FlatMap<I, U, F>
where
    I: Clone,
    U: IntoIterator,
    F: Clone,
    U::IntoIter: Clone,
{
    fn clone(&self) -> Self {
        FlatMap { inner: self.inner.clone() }
    }
}
