pub struct Fuse<I> {
    iter: I,
    done: bool,
}

impl<I> Fuse<I> {
    /// std goes on calling an iterator that says it is fused.
    const IS_TRANSPARENT: bool = intrinsics::implements::<I>("iter", "FusedIterator");

    fn is_done(&self) -> bool {
        !Self::IS_TRANSPARENT && self.done
    }
}

impl<I: Clone> Clone for Fuse<I> {
    fn clone(&self) -> Self {
        Fuse {
            iter: if self.is_done() { self.iter } else { I::clone(&self.iter) },
            done: self.done,
        }
    }
}

impl<I: Iterator> Iterator for Fuse<I> {
    type Item = I::Item;
    const __KIND: Kind = Kind { one_shot: false, ..I::__KIND };

    #[repeat(["next"], ["__fold_next"])]
    fn next(&mut self) -> Option<Self::Item> {
        if self.is_done() {
            return None;
        }
        let item = self.iter.next();
        self.done = item.is_none();
        item
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        if self.is_done() {
            return None;
        }
        let item = self.iter.nth(n);
        self.done = item.is_none();
        item
    }

    fn __at(&mut self, index: usize) -> Self::Item {
        self.iter.__at(index)
    }

    fn __limit(&mut self, n: usize) {
        self.iter.__limit(n);
    }

    fn __advance(&mut self, n: usize) -> usize {
        if I::__KIND.pure { self.iter.__advance(n) } else { advance_by_items(self, n) }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.is_done() { (0, Some(0)) } else { self.iter.size_hint() }
    }

    fn count(self) -> usize {
        if self.is_done() { 0 } else { self.iter.count() }
    }

    fn last(self) -> Option<Self::Item> {
        if self.is_done() { None } else { self.iter.last() }
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, g: G) -> S {
        if self.is_done() { init } else { self.iter.fold(init, g) }
    }

    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, predicate: P) -> Option<Self::Item> {
        if self.is_done() {
            return None;
        }
        let item = self.iter.find(predicate);
        self.done = item.is_none();
        item
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Fuse<I> {
    #[repeat(["next_back"], ["__fold_next_back"])]
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.is_done() {
            return None;
        }
        let item = self.iter.next_back();
        self.done = item.is_none();
        item
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        if self.is_done() {
            return None;
        }
        let item = self.iter.nth_back(n);
        self.done = item.is_none();
        item
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        if I::__KIND.pure { self.iter.__advance_back(n) } else { advance_back_by_items(self, n) }
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, g: G) -> S {
        if self.is_done() { init } else { self.iter.rfold(init, g) }
    }

    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, predicate: P) -> Option<Self::Item> {
        if self.is_done() {
            return None;
        }
        let item = self.iter.rfind(predicate);
        self.done = item.is_none();
        item
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Fuse<I> {
    fn len(&self) -> usize {
        if self.is_done() { 0 } else { self.iter.len() }
    }
}

impl<I: Iterator> FusedIterator for Fuse<I> {}
