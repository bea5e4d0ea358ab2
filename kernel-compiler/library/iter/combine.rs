//! The adapters that draw on several iterators.

pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> {
    let (mut a, b) = (a.into_iter(), b.into_iter());
    let in_step = b.__is_pure() && a.__limit(b.size_hint().0);
    Zip { a, b, in_step }
}

#[derive(Clone)]
pub struct Zip<A, B> {
    a: A,
    b: B,
    /// Whether `a` has been cut to `b`'s length.
    in_step: bool,
}

impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);

    fn next(&mut self) -> Option<Self::Item> {
        let Some(a) = self.a.next() else { return None };
        let Some(b) = self.b.next() else {
            return if self.in_step { intrinsics::unreachable() } else { None };
        };
        Some((a, b))
    }

    fn __is_pure(&self) -> bool {
        self.a.__is_pure() && self.b.__is_pure()
    }

    fn __limit(&mut self, n: usize) -> bool {
        self.in_step && self.a.__limit(n)
    }

    fn __skip(&mut self, n: usize) {
        self.a.__skip(n);
        self.b.__skip(n);
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (a_low, a_high) = self.a.size_hint();
        let (b_low, b_high) = self.b.size_hint();
        let high = match (a_high, b_high) {
            (Some(a), Some(b)) => Some(intrinsics::min(a, b)),
            _ => a_high.or(b_high),
        };
        (intrinsics::min(a_low, b_low), high)
    }
}

impl<A, B> DoubleEndedIterator for Zip<A, B>
where
    A: DoubleEndedIterator + ExactSizeIterator,
    B: DoubleEndedIterator + ExactSizeIterator,
{
    fn next_back(&mut self) -> Option<Self::Item> {
        let a_len = self.a.len();
        let b_len = self.b.len();
        let len = intrinsics::min(a_len, b_len);
        match (self.a.nth_back(a_len - len), self.b.nth_back(b_len - len)) {
            (Some(a), Some(b)) => Some((a, b)),
            _ => None,
        }
    }
}

impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for Zip<A, B> {}
impl<A: FusedIterator, B: FusedIterator> FusedIterator for Zip<A, B> {}

pub fn chain<A, B>(a: A, b: B) -> Chain<A::IntoIter, B::IntoIter>
where
    A: IntoIterator,
    B: IntoIterator<Item = A::Item>,
{
    Chain { a: a.into_iter(), b: b.into_iter(), a_done: false, b_done: false }
}

#[derive(Clone)]
pub struct Chain<A, B> {
    a: A,
    b: B,
    a_done: bool,
    b_done: bool,
}

impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Chain<A, B> {
    type Item = A::Item;

    fn next(&mut self) -> Option<Self::Item> {
        if !self.a_done {
            if let Some(item) = self.a.next() {
                return Some(item);
            }
            self.a_done = true;
        }
        if self.b_done { None } else { self.b.next() }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let a = if self.a_done { (0, Some(0)) } else { self.a.size_hint() };
        let b = if self.b_done { (0, Some(0)) } else { self.b.size_hint() };
        add_hints(a, b)
    }
}

impl<A, B> DoubleEndedIterator for Chain<A, B>
where
    A: DoubleEndedIterator,
    B: DoubleEndedIterator + Iterator<Item = A::Item>,
{
    fn next_back(&mut self) -> Option<Self::Item> {
        if !self.b_done {
            if let Some(item) = self.b.next_back() {
                return Some(item);
            }
            self.b_done = true;
        }
        if self.a_done { None } else { self.a.next_back() }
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

#[derive(Clone)]
pub struct Cycle<I> {
    original: I,
    iter: I,
}

impl<I: Iterator + Clone> Iterator for Cycle<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(item) = self.iter.next() {
            return Some(item);
        }
        self.iter = I::clone(&self.original);
        self.iter.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match self.original.size_hint() {
            (0, Some(0)) => (0, Some(0)),
            (0, _) => (0, None),
            _ => (!0, None),
        }
    }
}

impl<I: Iterator + Clone> FusedIterator for Cycle<I> {}

/// The items of the iterators, of type `U`, that `outer` yields.
#[derive(Clone)]
struct Nested<I, U> {
    outer: I,
    done: bool,
    front: Option<U>,
    back: Option<U>,
}

impl<I, U> Nested<I, U>
where
    I: Iterator,
    I::Item: IntoIterator<IntoIter = U>,
    U: Iterator,
{
    fn first(&mut self) -> Option<U::Item> {
        loop {
            if let Some(inner) = &mut self.front {
                if let Some(item) = U::next(inner) {
                    return Some(item);
                }
                self.front = None;
            }
            if !self.done {
                if let Some(inner) = self.outer.next() {
                    self.front = Some(inner.into_iter());
                    continue;
                }
                self.done = true;
            }
            let Some(inner) = &mut self.back else { return None };
            let item = U::next(inner);
            if item.is_none() {
                self.back = None;
            }
            return item;
        }
    }

    fn last(&mut self) -> Option<U::Item>
    where
        I: DoubleEndedIterator,
        U: DoubleEndedIterator,
    {
        loop {
            if let Some(inner) = &mut self.back {
                if let Some(item) = U::next_back(inner) {
                    return Some(item);
                }
                self.back = None;
            }
            if !self.done {
                if let Some(inner) = self.outer.next_back() {
                    self.back = Some(inner.into_iter());
                    continue;
                }
                self.done = true;
            }
            let Some(inner) = &mut self.front else { return None };
            let item = U::next_back(inner);
            if item.is_none() {
                self.front = None;
            }
            return item;
        }
    }

    fn hint(&self) -> (usize, Option<usize>) {
        let front = self.front.as_ref().map_or((0, Some(0)), |inner| U::size_hint(inner));
        let back = self.back.as_ref().map_or((0, Some(0)), |inner| U::size_hint(inner));
        let (low, high) = add_hints(front, back);
        let drained = self.done || matches!(self.outer.size_hint(), (0, Some(0)));
        (low, if drained { high } else { None })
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

    fn next(&mut self) -> Option<Self::Item> {
        self.inner.first()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.inner.hint()
    }
}

impl<I> DoubleEndedIterator for Flatten<I>
where
    I: DoubleEndedIterator,
    I::Item: IntoIterator,
    <I::Item as IntoIterator>::IntoIter: DoubleEndedIterator,
{
    fn next_back(&mut self) -> Option<Self::Item> {
        self.inner.last()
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

    fn next(&mut self) -> Option<Self::Item> {
        self.inner.first()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.inner.hint()
    }
}

impl<I, U, F> DoubleEndedIterator for FlatMap<I, U, F>
where
    I: DoubleEndedIterator,
    U: IntoIterator,
    F: FnMut(I::Item) -> U,
    U::IntoIter: DoubleEndedIterator,
{
    fn next_back(&mut self) -> Option<Self::Item> {
        self.inner.last()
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
