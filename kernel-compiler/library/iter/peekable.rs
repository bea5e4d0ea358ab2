pub struct Peekable<I: Iterator> {
    iter: I,
    /// Whether `item` is the answer to the next call of `next`.
    peeked: bool,
    item: Option<I::Item>,
}

impl<I: Iterator> Peekable<I> {
    pub fn peek(&mut self) -> Option<&I::Item> {
        self.look_ahead();
        self.item.as_ref()
    }

    pub fn peek_mut(&mut self) -> Option<&mut I::Item> {
        self.look_ahead();
        self.item.as_mut()
    }

    pub fn next_if(&mut self, func: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
        self.look_ahead();
        match self.item {
            Some(item) if func(&item) => {
                self.peeked = false;
                Some(item)
            }
            _ => None,
        }
    }

    pub fn next_if_eq<T: ?Sized>(&mut self, expected: &T) -> Option<I::Item>
    where
        I::Item: PartialEq<T>,
    {
        self.next_if(|item| *item == *expected)
    }

    pub fn next_if_map<R>(&mut self, f: impl FnOnce(I::Item) -> Result<R, I::Item>) -> Option<R> {
        self.look_ahead();
        match f(self.item?) {
            Ok(mapped) => {
                self.peeked = false;
                Some(mapped)
            }
            Err(item) => {
                self.item = Some(item);
                None
            }
        }
    }

    pub fn next_if_map_mut<R>(&mut self, f: impl FnOnce(&mut I::Item) -> Option<R>) -> Option<R> {
        let mapped = f(self.peek_mut()?);
        self.peeked = mapped.is_none();
        mapped
    }

    fn look_ahead(&mut self) {
        if !self.peeked {
            self.item = self.iter.next();
            self.peeked = true;
        }
    }
}

impl<I: Iterator> Iterator for Peekable<I> {
    type Item = I::Item;
    const __KIND: Kind = Kind { trusted_len: I::__KIND.trusted_len, ..Kind::UNKNOWN };

    fn next(&mut self) -> Option<Self::Item> {
        self.look_ahead();
        self.peeked = false;
        self.item
    }

    fn __fold_next(&mut self) -> Option<Self::Item> {
        if mem::replace(&mut self.peeked, false) { self.item } else { self.iter.__fold_next() }
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        let peeked = mem::replace(&mut self.peeked, false);
        if peeked && (n == 0 || self.item.is_none()) {
            self.item
        } else {
            self.iter.nth(n - peeked as usize)
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if !self.peeked {
            self.iter.size_hint()
        } else if self.item.is_some() {
            add_hints(self.iter.size_hint(), (1, Some(1)))
        } else {
            (0, Some(0))
        }
    }

    fn count(self) -> usize {
        if self.peeked && self.item.is_none() {
            0
        } else {
            self.peeked as usize + self.iter.count()
        }
    }

    fn last(self) -> Option<Self::Item> {
        let first = if self.peeked { Some(self.item?) } else { None };
        self.iter.last().or(first)
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        let mut state = init;
        if self.peeked {
            let Some(item) = self.item else { return state };
            state = g(state, item);
        }
        self.iter.fold(state, g)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Peekable<I> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.peeked && self.item.is_none() {
            return None;
        }
        match self.iter.next_back() {
            None if self.peeked => self.item.take(),
            last => last,
        }
    }

    fn __fold_next_back(&mut self) -> Option<Self::Item> {
        if self.peeked && self.item.is_none() {
            self.peeked = false;
            return None;
        }
        match self.iter.__fold_next_back() {
            None if self.peeked => self.item.take(),
            last => last,
        }
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        if self.peeked && self.item.is_none() {
            return init;
        }
        let state = self.iter.rfold(init, &mut g);
        match self.item {
            Some(item) if self.peeked => g(state, item),
            _ => state,
        }
    }
}

impl<I> Clone for Peekable<I>
where
    I: Iterator + Clone,
    I::Item: Clone,
{
    fn clone(&self) -> Self {
        let iter = I::clone(&self.iter);
        Peekable {
            iter,
            peeked: self.peeked,
            item: if self.peeked { self.item.clone() } else { None },
        }
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Peekable<I> {}
impl<I: FusedIterator> FusedIterator for Peekable<I> {}
