pub trait IntoIterator {
    type Item;
    type IntoIter: Iterator<Item = Self::Item>;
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

    fn nth_back(&mut self, mut n: usize) -> Option<Self::Item> {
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
        while let Some(item) = self.next_back() {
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
        while let Some(item) = self.next_back() {
            if predicate(&item) {
                return Some(item);
            }
        }
        None
    }
}

pub trait ExactSizeIterator: Iterator {
    fn len(&self) -> usize {
        Self::size_hint(self).0
    }
}

pub trait FusedIterator: Iterator {}

impl<I: Iterator + ?Sized> Iterator for &mut I {
    type Item = I::Item;

    fn next(&mut self) -> Option<Self::Item> {
        I::next(&mut **self)
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        I::nth(&mut **self, n)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        I::size_hint(&**self)
    }
}

impl<I: DoubleEndedIterator + ?Sized> DoubleEndedIterator for &mut I {
    fn next_back(&mut self) -> Option<Self::Item> {
        I::next_back(&mut **self)
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        I::nth_back(&mut **self, n)
    }
}

impl<I: ExactSizeIterator + ?Sized> ExactSizeIterator for &mut I {
    fn len(&self) -> usize {
        I::len(&**self)
    }
}

impl<I: FusedIterator + ?Sized> FusedIterator for &mut I {}
