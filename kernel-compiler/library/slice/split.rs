//! Splitting a slice where its elements say so.

impl<T> [T] {
    pub fn split<F: FnMut(&T) -> bool>(&self, pred: F) -> Split<T, F> {
        Split { rest: self, pred, done: false }
    }

    pub fn split_mut<F: FnMut(&T) -> bool>(&mut self, pred: F) -> SplitMut<T, F> {
        SplitMut { inner: self.split(pred) }
    }

    pub fn rsplit<F: FnMut(&T) -> bool>(&self, pred: F) -> RSplit<T, F> {
        RSplit { inner: self.split(pred) }
    }

    pub fn rsplit_mut<F: FnMut(&T) -> bool>(&mut self, pred: F) -> RSplitMut<T, F> {
        RSplitMut { inner: self.rsplit(pred) }
    }

    pub fn splitn<F: FnMut(&T) -> bool>(&self, n: usize, pred: F) -> SplitN<T, F> {
        SplitN { inner: self.split(pred), n }
    }

    pub fn splitn_mut<F: FnMut(&T) -> bool>(&mut self, n: usize, pred: F) -> SplitNMut<T, F> {
        SplitNMut { inner: self.splitn(n, pred) }
    }

    pub fn rsplitn<F: FnMut(&T) -> bool>(&self, n: usize, pred: F) -> RSplitN<T, F> {
        RSplitN { inner: self.split(pred), n }
    }

    pub fn rsplitn_mut<F: FnMut(&T) -> bool>(&mut self, n: usize, pred: F) -> RSplitNMut<T, F> {
        RSplitNMut { inner: self.rsplitn(n, pred) }
    }

    pub fn split_inclusive<F: FnMut(&T) -> bool>(&self, pred: F) -> SplitInclusive<T, F> {
        SplitInclusive { rest: self, pred }
    }

    pub fn split_inclusive_mut<F: FnMut(&T) -> bool>(
        &mut self,
        pred: F,
    ) -> SplitInclusiveMut<T, F> {
        SplitInclusiveMut { inner: self.split_inclusive(pred) }
    }

    pub fn chunk_by<F: FnMut(&T, &T) -> bool>(&self, pred: F) -> ChunkBy<T, F> {
        ChunkBy { rest: self, pred }
    }

    pub fn chunk_by_mut<F: FnMut(&T, &T) -> bool>(&mut self, pred: F) -> ChunkByMut<T, F> {
        ChunkByMut { inner: self.chunk_by(pred) }
    }
}

/// Removes the first `len` elements from `rest` and returns them.
fn cut_front<T>(rest: &mut &[T], len: usize) -> &[T] {
    let whole = *rest;
    *rest = tail(whole, len);
    head(whole, len)
}

/// Removes the elements from `start` on from `rest` and returns them.
fn cut_back<T>(rest: &mut &[T], start: usize) -> &[T] {
    let whole = *rest;
    *rest = head(whole, start);
    tail(whole, start)
}

pub struct Split<T, P> {
    rest: &[T],
    pred: P,
    done: bool,
}

impl<T, P> Split<T, P> {
    fn finish(&mut self) -> Option<&[T]> {
        if mem::replace(&mut self.done, true) { None } else { Some(self.rest) }
    }
}

impl<T, P: Clone> Clone for Split<T, P> {
    fn clone(&self) -> Self {
        Split { rest: self.rest, pred: P::clone(&self.pred), done: self.done }
    }
}

impl<T, P: FnMut(&T) -> bool> Iterator for Split<T, P> {
    type Item = &[T];

    fn next(&mut self) -> Option<Self::Item> {
        if self.done {
            return None;
        }
        for index in 0..self.rest.len() {
            if (self.pred)(intrinsics::element(self.rest, index)) {
                return Some(head(cut_front(&mut self.rest, index + 1), index));
            }
        }
        self.finish()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.done { (0, Some(0)) } else { (1, Some(self.rest.len() + 1)) }
    }
}

impl<T, P: FnMut(&T) -> bool> DoubleEndedIterator for Split<T, P> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.done {
            return None;
        }
        for index in (0..self.rest.len()).rev() {
            if (self.pred)(intrinsics::element(self.rest, index)) {
                return Some(tail(cut_back(&mut self.rest, index), 1));
            }
        }
        self.finish()
    }
}

#[repeat(
    ["Split", "SplitMut"],
    ["RSplit", "RSplitMut"],
    ["SplitN", "SplitNMut"],
    ["RSplitN", "RSplitNMut"],
    ["SplitInclusive", "SplitInclusiveMut"],
)]
const _: () = {
    pub struct SplitMut<T, P> {
        inner: Split<T, P>,
    }

    impl<T, P: FnMut(&T) -> bool> Iterator for SplitMut<T, P> {
        type Item = &mut [T];

        fn next(&mut self) -> Option<Self::Item> {
            exclusive(self.inner.next())
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            self.inner.size_hint()
        }
    }

    impl<T, P: FnMut(&T) -> bool> FusedIterator for SplitMut<T, P> {}
};

#[repeat(["SplitMut"], ["RSplitMut"], ["SplitInclusiveMut"])]
impl<T, P: FnMut(&T) -> bool> DoubleEndedIterator for SplitMut<T, P> {
    fn next_back(&mut self) -> Option<Self::Item> {
        exclusive(self.inner.next_back())
    }
}

impl<T, P: FnMut(&T) -> bool> FusedIterator for Split<T, P> {}

pub struct RSplit<T, P> {
    inner: Split<T, P>,
}

impl<T, P: FnMut(&T) -> bool> Iterator for RSplit<T, P> {
    type Item = &[T];

    fn next(&mut self) -> Option<Self::Item> {
        self.inner.next_back()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.inner.size_hint()
    }
}

impl<T, P: FnMut(&T) -> bool> DoubleEndedIterator for RSplit<T, P> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.inner.next()
    }
}

impl<T, P: FnMut(&T) -> bool> FusedIterator for RSplit<T, P> {}

#[repeat(["SplitN", "inner.next()"], ["RSplitN", "inner.next_back()"])]
const _: () = {
    pub struct SplitN<T, P> {
        inner: Split<T, P>,
        n: usize,
    }

    impl<T, P: FnMut(&T) -> bool> Iterator for SplitN<T, P> {
        type Item = &[T];

        fn next(&mut self) -> Option<Self::Item> {
            if self.n == 0 {
                return None;
            }
            self.n -= 1;
            if self.n == 0 { self.inner.finish() } else { self.inner.next() }
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            let (low, high) = self.inner.size_hint();
            (intrinsics::min(low, self.n), Some(intrinsics::min(high.unwrap_or(self.n), self.n)))
        }
    }

    impl<T, P: FnMut(&T) -> bool> FusedIterator for SplitN<T, P> {}
};

pub struct SplitInclusive<T, P> {
    rest: &[T],
    pred: P,
}

impl<T, P: Clone> Clone for SplitInclusive<T, P> {
    fn clone(&self) -> Self {
        SplitInclusive { rest: self.rest, pred: P::clone(&self.pred) }
    }
}

impl<T, P: FnMut(&T) -> bool> Iterator for SplitInclusive<T, P> {
    type Item = &[T];

    fn next(&mut self) -> Option<Self::Item> {
        let rest = self.rest;
        if rest.is_empty() {
            return None;
        }
        let mut cut: usize = 1;
        while !(self.pred)(intrinsics::element(rest, cut - 1)) && cut < rest.len() {
            cut += 1;
        }
        Some(cut_front(&mut self.rest, cut))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (intrinsics::min(self.rest.len(), 1), Some(self.rest.len()))
    }
}

impl<T, P: FnMut(&T) -> bool> DoubleEndedIterator for SplitInclusive<T, P> {
    fn next_back(&mut self) -> Option<Self::Item> {
        let rest = self.rest;
        if rest.is_empty() {
            return None;
        }
        let mut cut = rest.len() - 1;
        while cut > 0 && !(self.pred)(intrinsics::element(rest, cut - 1)) {
            cut -= 1;
        }
        Some(cut_back(&mut self.rest, cut))
    }
}

impl<T, P: FnMut(&T) -> bool> FusedIterator for SplitInclusive<T, P> {}

pub struct ChunkBy<T, P> {
    rest: &[T],
    pred: P,
}

impl<T, P: Clone> Clone for ChunkBy<T, P> {
    fn clone(&self) -> Self {
        ChunkBy { rest: self.rest, pred: P::clone(&self.pred) }
    }
}

impl<T, P: FnMut(&T, &T) -> bool> Iterator for ChunkBy<T, P> {
    type Item = &[T];

    fn next(&mut self) -> Option<Self::Item> {
        let rest = self.rest;
        if rest.is_empty() {
            return None;
        }
        let mut cut: usize = 1;
        while cut < rest.len()
            && (self.pred)(intrinsics::element(rest, cut - 1), intrinsics::element(rest, cut))
        {
            cut += 1;
        }
        Some(cut_front(&mut self.rest, cut))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (intrinsics::min(self.rest.len(), 1), Some(self.rest.len()))
    }

    fn last(mut self) -> Option<Self::Item> {
        self.next_back()
    }
}

impl<T, P: FnMut(&T, &T) -> bool> DoubleEndedIterator for ChunkBy<T, P> {
    fn next_back(&mut self) -> Option<Self::Item> {
        let rest = self.rest;
        if rest.is_empty() {
            return None;
        }
        let mut cut = rest.len() - 1;
        while cut > 0
            && (self.pred)(intrinsics::element(rest, cut - 1), intrinsics::element(rest, cut))
        {
            cut -= 1;
        }
        Some(cut_back(&mut self.rest, cut))
    }
}

pub struct ChunkByMut<T, P> {
    inner: ChunkBy<T, P>,
}

impl<T, P: FnMut(&T, &T) -> bool> Iterator for ChunkByMut<T, P> {
    type Item = &mut [T];

    fn next(&mut self) -> Option<Self::Item> {
        exclusive(self.inner.next())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.inner.size_hint()
    }

    fn last(mut self) -> Option<Self::Item> {
        self.next_back()
    }
}

impl<T, P: FnMut(&T, &T) -> bool> DoubleEndedIterator for ChunkByMut<T, P> {
    fn next_back(&mut self) -> Option<Self::Item> {
        exclusive(self.inner.next_back())
    }
}

impl<T, P: FnMut(&T, &T) -> bool> FusedIterator for ChunkBy<T, P> {}

impl<T, P: FnMut(&T, &T) -> bool> FusedIterator for ChunkByMut<T, P> {}
