//! The adapters that turn each item into one other.

#[derive(Clone)]
pub struct Map<I, F> {
    iter: I,
    f: F,
}

impl<B, I, F> Iterator for Map<I, F>
where
    I: Iterator,
    F: FnMut(I::Item) -> B,
{
    type Item = B;

    fn next(&mut self) -> Option<Self::Item> {
        match self.iter.next() {
            Some(item) => Some((self.f)(item)),
            None => None,
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }
}

impl<B, I, F> DoubleEndedIterator for Map<I, F>
where
    I: DoubleEndedIterator,
    F: FnMut(I::Item) -> B,
{
    fn next_back(&mut self) -> Option<Self::Item> {
        match self.iter.next_back() {
            Some(item) => Some((self.f)(item)),
            None => None,
        }
    }
}

impl<B, I, F> ExactSizeIterator for Map<I, F>
where
    I: ExactSizeIterator,
    F: FnMut(I::Item) -> B,
{
    fn len(&self) -> usize {
        self.iter.len()
    }
}

impl<B, I, F> FusedIterator for Map<I, F>
where
    I: FusedIterator,
    F: FnMut(I::Item) -> B,
{
}

#[derive(Clone)]
pub struct Inspect<I, F> {
    iter: I,
    f: F,
}

impl<I, F> Iterator for Inspect<I, F>
where
    I: Iterator,
    F: FnMut(&I::Item),
{
    type Item = I::Item;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.iter.next();
        if let Some(item) = &next {
            (self.f)(item);
        }
        next
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }
}

impl<I, F> DoubleEndedIterator for Inspect<I, F>
where
    I: DoubleEndedIterator,
    F: FnMut(&I::Item),
{
    fn next_back(&mut self) -> Option<Self::Item> {
        let next = self.iter.next_back();
        if let Some(item) = &next {
            (self.f)(item);
        }
        next
    }
}

impl<I, F> ExactSizeIterator for Inspect<I, F>
where
    I: ExactSizeIterator,
    F: FnMut(&I::Item),
{
    fn len(&self) -> usize {
        self.iter.len()
    }
}

impl<I, F> FusedIterator for Inspect<I, F>
where
    I: FusedIterator,
    F: FnMut(&I::Item),
{
}

#[derive(Clone)]
pub struct Copied<I> {
    iter: I,
}

impl<T, I> Iterator for Copied<I>
where
    I: Iterator<Item = &T>,
{
    type Item = T;

    fn next(&mut self) -> Option<Self::Item> {
        match self.iter.next() {
            Some(item) => Some(*item),
            None => None,
        }
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.iter.nth(n).copied()
    }

    fn __is_pure(&self) -> bool {
        self.iter.__is_pure()
    }

    fn __limit(&mut self, n: usize) -> bool {
        self.iter.__limit(n)
    }

    fn __skip(&mut self, n: usize) {
        self.iter.__skip(n);
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }
}

impl<T, I> DoubleEndedIterator for Copied<I>
where
    I: DoubleEndedIterator<Item = &T>,
{
    fn next_back(&mut self) -> Option<Self::Item> {
        match self.iter.next_back() {
            Some(item) => Some(*item),
            None => None,
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.iter.nth_back(n).copied()
    }
}

impl<T, I> ExactSizeIterator for Copied<I>
where
    I: ExactSizeIterator<Item = &T>,
{
    fn len(&self) -> usize {
        self.iter.len()
    }
}

impl<T, I> FusedIterator for Copied<I> where I: FusedIterator<Item = &T> {}

#[derive(Clone)]
pub struct Cloned<I> {
    iter: I,
}

impl<T: Clone, I> Iterator for Cloned<I>
where
    I: Iterator<Item = &T>,
{
    type Item = T;

    fn next(&mut self) -> Option<Self::Item> {
        match self.iter.next() {
            Some(item) => Some(T::clone(item)),
            None => None,
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }
}

impl<T: Clone, I> DoubleEndedIterator for Cloned<I>
where
    I: DoubleEndedIterator<Item = &T>,
{
    fn next_back(&mut self) -> Option<Self::Item> {
        match self.iter.next_back() {
            Some(item) => Some(T::clone(item)),
            None => None,
        }
    }
}

impl<T: Clone, I> ExactSizeIterator for Cloned<I>
where
    I: ExactSizeIterator<Item = &T>,
{
    fn len(&self) -> usize {
        self.iter.len()
    }
}

impl<T: Clone, I> FusedIterator for Cloned<I> where I: FusedIterator<Item = &T> {}

#[derive(Clone)]
pub struct Enumerate<I> {
    iter: I,
    count: usize,
}

impl<I: Iterator> Iterator for Enumerate<I> {
    type Item = (usize, I::Item);

    fn next(&mut self) -> Option<Self::Item> {
        match self.iter.next() {
            Some(item) => {
                let index = self.count;
                self.count = index + 1;
                Some((index, item))
            }
            None => None,
        }
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        let item = self.iter.nth(n)?;
        let index = self.count + n;
        self.count = index + 1;
        Some((index, item))
    }

    fn __is_pure(&self) -> bool {
        self.iter.__is_pure()
    }

    fn __limit(&mut self, n: usize) -> bool {
        self.iter.__limit(n)
    }

    fn __skip(&mut self, n: usize) {
        self.iter.__skip(n);
        self.count += n;
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Enumerate<I> {
    fn next_back(&mut self) -> Option<Self::Item> {
        match self.iter.next_back() {
            Some(item) => Some((self.count + self.iter.len(), item)),
            None => None,
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        let item = self.iter.nth_back(n)?;
        Some((self.count + self.iter.len(), item))
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Enumerate<I> {
    fn len(&self) -> usize {
        self.iter.len()
    }
}

impl<I: FusedIterator> FusedIterator for Enumerate<I> {}

#[derive(Clone)]
pub struct Rev<I> {
    iter: I,
}

impl<I: DoubleEndedIterator> Iterator for Rev<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<Self::Item> {
        self.iter.next_back()
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.iter.nth_back(n)
    }

    fn __is_pure(&self) -> bool {
        self.iter.__is_pure()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Rev<I> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.iter.next()
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.iter.nth(n)
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> ExactSizeIterator for Rev<I> {
    fn len(&self) -> usize {
        self.iter.len()
    }
}

impl<I: DoubleEndedIterator + FusedIterator> FusedIterator for Rev<I> {}
