pub trait IntoIterator {
    type Item;
    type IntoIter: Iterator<Item = Self::Item>;
    /// The length of an array, or of a reference to one.
    const __LEN: Option<usize> = None;

    fn into_iter(self) -> Self::IntoIter;
}

impl<I: Iterator> IntoIterator for I {
    type Item = <I as Iterator>::Item;
    type IntoIter = I;

    fn into_iter(self) -> I {
        self
    }
}

pub trait DoubleEndedIterator: Iterator {
    fn next_back(&mut self) -> Option<Self::Item>;

    /// As `__fold_next`, from the back.
    fn __fold_next_back(&mut self) -> Option<Self::Item> {
        self.next_back()
    }

    /// As `__advance`, from the back.
    fn __advance_back(&mut self, n: usize) -> usize {
        advance_back_by_items(self, n)
    }

    fn nth_back(&mut self, mut n: usize) -> Option<Self::Item> {
        if Self::__KIND.pure {
            return advance_back_and_take(self, n);
        }
        while let Some(item) = self.next_back() {
            if n == 0 {
                return Some(item);
            }
            n -= 1;
        }
        None
    }

    fn try_rfold<B, F, R>(&mut self, init: B, mut f: F) -> R
    where
        F: FnMut(B, Self::Item) -> R,
        R: Try<Output = B> + FromResidual<<R as Try>::Residual>,
    {
        let mut state = init;
        while let Some(item) = self.__fold_next_back() {
            state = f(state, item)?;
        }
        R::from_output(state)
    }

    fn rfold<B, F: FnMut(B, Self::Item) -> B>(mut self, init: B, mut f: F) -> B {
        let mut state = init;
        while let Some(item) = self.next_back() {
            state = f(state, item);
        }
        state
    }

    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, mut predicate: P) -> Option<Self::Item> {
        while let Some(item) = self.__fold_next_back() {
            if predicate(&item) {
                return Some(item);
            }
        }
        None
    }
}

pub trait ExactSizeIterator: Iterator {
    fn len(&self) -> usize {
        let (low, high) = Self::size_hint(self);
        if !Self::__KIND.trusted_len && !Self::__KIND.pure {
            assert_eq!(high, Some(low));
        }
        low
    }
}

pub trait FusedIterator: Iterator {}

impl<I: Iterator + ?Sized> Iterator for &mut I {
    type Item = I::Item;
    const __KIND: Kind =
        Kind { trusted_len: I::__KIND.trusted_len, one_shot: I::__KIND.one_shot, ..Kind::UNKNOWN };

    #[repeat(["next"], ["__fold_next"])]
    fn next(&mut self) -> Option<Self::Item> {
        I::next(&mut **self)
    }

    fn __advance(&mut self, n: usize) -> usize {
        I::__advance(&mut **self, n)
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        I::nth(&mut **self, n)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        I::size_hint(&**self)
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, g: G) -> S {
        fold_by_items(self, init, g)
    }
}

impl<I: DoubleEndedIterator + ?Sized> DoubleEndedIterator for &mut I {
    #[repeat(["next_back"], ["__fold_next_back"])]
    fn next_back(&mut self) -> Option<Self::Item> {
        I::next_back(&mut **self)
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        I::__advance_back(&mut **self, n)
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        I::nth_back(&mut **self, n)
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, g: G) -> S {
        rfold_by_items(self, init, g)
    }
}

impl<I: ExactSizeIterator + ?Sized> ExactSizeIterator for &mut I {
    fn len(&self) -> usize {
        I::len(&**self)
    }
}

impl<I: FusedIterator + ?Sized> FusedIterator for &mut I {}
