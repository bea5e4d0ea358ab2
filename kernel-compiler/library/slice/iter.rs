impl<T> [T] {
    pub fn iter(&self) -> Iter<T> {
        Iter { slice: self, start: 0, end: intrinsics::len(self) }
    }

    pub fn iter_mut(&mut self) -> IterMut<T> {
        IterMut { slice: self, start: 0, end: intrinsics::len(self) }
    }
}

impl<T> IntoIterator for &[T] {
    type Item = &T;
    type IntoIter = Iter<T>;

    fn into_iter(self) -> Iter<T> {
        Iter { slice: self, start: 0, end: intrinsics::len(self) }
    }
}

impl<T> IntoIterator for &mut [T] {
    type Item = &mut T;
    type IntoIter = IterMut<T>;

    fn into_iter(self) -> IterMut<T> {
        IterMut { slice: self, start: 0, end: intrinsics::len(self) }
    }
}

pub struct Iter<T> {
    slice: &[T],
    start: usize,
    end: usize,
}

impl<T> Iter<T> {
    pub fn as_slice(&self) -> &[T] {
        intrinsics::subslice(self.slice, self.start, self.end - self.start)
    }
}

impl<T> Clone for Iter<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Iterator for Iter<T> {
    type Item = &T;

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.start;
        if index < self.end {
            self.start = index + 1;
            Some(intrinsics::element(self.slice, index))
        } else {
            None
        }
    }

    fn __is_pure(&self) -> bool {
        true
    }

    fn __limit(&mut self, n: usize) -> bool {
        self.end = self.start + intrinsics::min(n, self.end - self.start);
        true
    }

    fn __skip(&mut self, n: usize) {
        self.start += intrinsics::min(n, self.end - self.start);
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.__skip(n);
        self.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.end - self.start;
        (len, Some(len))
    }

    fn count(self) -> usize {
        self.end - self.start
    }

    fn last(mut self) -> Option<Self::Item> {
        self.next_back()
    }
}

impl<T> DoubleEndedIterator for Iter<T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.start < self.end {
            self.end -= 1;
            Some(intrinsics::element(self.slice, self.end))
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.end -= intrinsics::min(n, self.end - self.start);
        self.next_back()
    }
}

impl<T> ExactSizeIterator for Iter<T> {
    fn len(&self) -> usize {
        self.end - self.start
    }
}

impl<T> FusedIterator for Iter<T> {}

pub struct IterMut<T> {
    slice: &[T],
    start: usize,
    end: usize,
}

impl<T> IterMut<T> {
    pub fn as_slice(&self) -> &[T] {
        intrinsics::subslice(self.slice, self.start, self.end - self.start)
    }

    pub fn into_slice(self) -> &mut [T] {
        intrinsics::transmute(self.as_slice())
    }
}

impl<T> Iterator for IterMut<T> {
    type Item = &mut T;

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.start;
        if index < self.end {
            self.start = index + 1;
            Some(intrinsics::transmute(intrinsics::element(self.slice, index)))
        } else {
            None
        }
    }

    fn __is_pure(&self) -> bool {
        true
    }

    fn __limit(&mut self, n: usize) -> bool {
        self.end = self.start + intrinsics::min(n, self.end - self.start);
        true
    }

    fn __skip(&mut self, n: usize) {
        self.start += intrinsics::min(n, self.end - self.start);
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.__skip(n);
        self.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.end - self.start;
        (len, Some(len))
    }

    fn count(self) -> usize {
        self.end - self.start
    }

    fn last(mut self) -> Option<Self::Item> {
        self.next_back()
    }
}

impl<T> DoubleEndedIterator for IterMut<T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.start < self.end {
            self.end -= 1;
            Some(intrinsics::transmute(intrinsics::element(self.slice, self.end)))
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.end -= intrinsics::min(n, self.end - self.start);
        self.next_back()
    }
}

impl<T> ExactSizeIterator for IterMut<T> {
    fn len(&self) -> usize {
        self.end - self.start
    }
}

impl<T> FusedIterator for IterMut<T> {}
