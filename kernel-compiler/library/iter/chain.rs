pub fn chain<A, B>(a: A, b: B) -> Chain<A::IntoIter, B::IntoIter>
where
    A: IntoIterator,
    B: IntoIterator<Item = A::Item>,
{
    Chain { a: a.into_iter(), b: b.into_iter(), a_done: false, b_done: false }
}

pub struct Chain<A, B> {
    a: A,
    b: B,
    a_done: bool,
    b_done: bool,
}

impl<A: Clone, B: Clone> Clone for Chain<A, B> {
    fn clone(&self) -> Self {
        Chain {
            a: if self.a_done { self.a } else { A::clone(&self.a) },
            b: if self.b_done { self.b } else { B::clone(&self.b) },
            ..*self
        }
    }
}

impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Chain<A, B> {
    type Item = A::Item;
    const __KIND: Kind = Kind {
        pure: A::__KIND.pure && B::__KIND.pure,
        trusted_len: A::__KIND.trusted_len && B::__KIND.trusted_len,
        ..Kind::UNKNOWN
    };

    #[repeat(["next"], ["__fold_next"])]
    fn next(&mut self) -> Option<Self::Item> {
        if !self.a_done {
            if let Some(item) = self.a.next() {
                return Some(item);
            }
            self.a_done = true;
        }
        if self.b_done { None } else { self.b.next() }
    }

    fn __advance(&mut self, mut n: usize) -> usize {
        if !self.a_done {
            n = self.a.__advance(n);
            if n == 0 {
                return 0;
            }
            self.a_done = true;
        }
        if self.b_done { n } else { self.b.__advance(n) }
    }

    fn nth(&mut self, mut n: usize) -> Option<Self::Item> {
        if !self.a_done {
            n = self.a.__advance(n);
            if n == 0
                && let Some(item) = self.a.next()
            {
                return Some(item);
            }
            self.a_done = true;
        }
        if self.b_done { None } else { self.b.nth(n) }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let a = if self.a_done { (0, Some(0)) } else { self.a.size_hint() };
        let b = if self.b_done { (0, Some(0)) } else { self.b.size_hint() };
        add_hints(a, b)
    }

    fn count(self) -> usize {
        let a = if self.a_done { 0 } else { self.a.count() };
        if self.b_done { a } else { a + self.b.count() }
    }

    fn last(self) -> Option<Self::Item> {
        let a = if self.a_done { None } else { self.a.last() };
        if self.b_done { a } else { self.b.last().or(a) }
    }

    fn fold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        let state = if self.a_done { init } else { self.a.fold(init, &mut g) };
        if self.b_done { state } else { self.b.fold(state, g) }
    }

    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut predicate: P) -> Option<Self::Item> {
        if !self.a_done {
            if let Some(item) = self.a.find(&mut predicate) {
                return Some(item);
            }
            self.a_done = true;
        }
        if self.b_done { None } else { self.b.find(predicate) }
    }
}

impl<A, B> DoubleEndedIterator for Chain<A, B>
where
    A: DoubleEndedIterator,
    B: DoubleEndedIterator + Iterator<Item = A::Item>,
{
    #[repeat(["next_back"], ["__fold_next_back"])]
    fn next_back(&mut self) -> Option<Self::Item> {
        if !self.b_done {
            if let Some(item) = self.b.next_back() {
                return Some(item);
            }
            self.b_done = true;
        }
        if self.a_done { None } else { self.a.next_back() }
    }

    fn __advance_back(&mut self, mut n: usize) -> usize {
        if !self.b_done {
            n = self.b.__advance_back(n);
            if n == 0 {
                return 0;
            }
            self.b_done = true;
        }
        if self.a_done { n } else { self.a.__advance_back(n) }
    }

    fn nth_back(&mut self, mut n: usize) -> Option<Self::Item> {
        if !self.b_done {
            n = self.b.__advance_back(n);
            if n == 0
                && let Some(item) = self.b.next_back()
            {
                return Some(item);
            }
            self.b_done = true;
        }
        if self.a_done { None } else { self.a.nth_back(n) }
    }

    fn rfold<S, G: FnMut(S, Self::Item) -> S>(self, init: S, mut g: G) -> S {
        let state = if self.b_done { init } else { self.b.rfold(init, &mut g) };
        if self.a_done { state } else { self.a.rfold(state, g) }
    }

    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, mut predicate: P) -> Option<Self::Item> {
        if !self.b_done {
            if let Some(item) = self.b.rfind(&mut predicate) {
                return Some(item);
            }
            self.b_done = true;
        }
        if self.a_done { None } else { self.a.rfind(predicate) }
    }
}

impl<A: FusedIterator, B: FusedIterator + Iterator<Item = A::Item>> FusedIterator for Chain<A, B> {}

fn add_hints(a: (usize, Option<usize>), b: (usize, Option<usize>)) -> (usize, Option<usize>) {
    let high = match (a.1, b.1) {
        (Some(a), Some(b)) => a.checked_add(b),
        _ => None,
    };
    (a.0.saturating_add(b.0), high)
}
