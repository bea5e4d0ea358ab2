impl<T> [T] {
    pub fn windows(&self, size: usize) -> Windows<T> {
        assert!(size != 0, "window size must be non-zero");
        Windows { slice: self, size, start: 0, end: intrinsics::len(self).saturating_sub(size - 1) }
    }

    pub fn array_windows<const N: usize>(&self) -> ArrayWindows<T, N> {
        assert!(N != 0, "window size must be non-zero");
        ArrayWindows { slice: self, start: 0, end: intrinsics::len(self).saturating_sub(N - 1) }
    }
}

pub struct Windows<T> {
    slice: &[T],
    size: usize,
    start: usize,
    end: usize,
}

impl<T> Clone for Windows<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Iterator for Windows<T> {
    type Item = &[T];

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.start;
        if index < self.end {
            self.start = index + 1;
            Some(intrinsics::subslice(self.slice, index, self.size))
        } else {
            None
        }
    }

    fn __is_pure(&self) -> bool {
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

impl<T> DoubleEndedIterator for Windows<T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.start < self.end {
            self.end -= 1;
            Some(intrinsics::subslice(self.slice, self.end, self.size))
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.end -= intrinsics::min(n, self.end - self.start);
        self.next_back()
    }
}

impl<T> ExactSizeIterator for Windows<T> {
    fn len(&self) -> usize {
        self.end - self.start
    }
}

impl<T> FusedIterator for Windows<T> {}

pub struct ArrayWindows<T, const N: usize> {
    slice: &[T],
    start: usize,
    end: usize,
}

impl<T, const N: usize> Clone for ArrayWindows<T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Iterator for ArrayWindows<T, N> {
    type Item = &[T; N];

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.start;
        if index < self.end {
            self.start = index + 1;
            Some(array_at(self.slice, index))
        } else {
            None
        }
    }

    fn __is_pure(&self) -> bool {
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

impl<T, const N: usize> DoubleEndedIterator for ArrayWindows<T, N> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.start < self.end {
            self.end -= 1;
            Some(array_at(self.slice, self.end))
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.end -= intrinsics::min(n, self.end - self.start);
        self.next_back()
    }
}

impl<T, const N: usize> ExactSizeIterator for ArrayWindows<T, N> {
    fn len(&self) -> usize {
        self.end - self.start
    }
}

impl<T, const N: usize> FusedIterator for ArrayWindows<T, N> {}
