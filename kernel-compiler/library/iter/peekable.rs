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

    fn next(&mut self) -> Option<Self::Item> {
        self.look_ahead();
        self.peeked = false;
        self.item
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
}

impl<I> Clone for Peekable<I>
where
    I: Iterator + Clone,
    I::Item: Clone,
{
    fn clone(&self) -> Self {
        Peekable { iter: I::clone(&self.iter), peeked: self.peeked, item: self.item.clone() }
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Peekable<I> {}
impl<I: FusedIterator> FusedIterator for Peekable<I> {}
