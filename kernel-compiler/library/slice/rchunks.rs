//! Chunks from the back. `start..end` numbers those that are still to come.

impl<T> [T] {
    pub fn rchunks(&self, chunk_size: usize) -> RChunks<T> {
        assert!(chunk_size != 0, "chunk size must be non-zero");
        let end = intrinsics::len(self).div_ceil(chunk_size);
        RChunks { slice: self, size: chunk_size, start: 0, end }
    }

    pub fn rchunks_mut(&mut self, chunk_size: usize) -> RChunksMut<T> {
        assert!(chunk_size != 0, "chunk size must be non-zero");
        let end = intrinsics::len(self).div_ceil(chunk_size);
        RChunksMut { slice: self, size: chunk_size, start: 0, end }
    }

    pub fn rchunks_exact(&self, chunk_size: usize) -> RChunksExact<T> {
        assert!(chunk_size != 0, "chunk size must be non-zero");
        let end = intrinsics::unchecked_div(intrinsics::len(self), chunk_size);
        RChunksExact { slice: self, size: chunk_size, start: 0, end }
    }

    pub fn rchunks_exact_mut(&mut self, chunk_size: usize) -> RChunksExactMut<T> {
        assert!(chunk_size != 0, "chunk size must be non-zero");
        let end = intrinsics::unchecked_div(intrinsics::len(self), chunk_size);
        RChunksExactMut { slice: self, size: chunk_size, start: 0, end }
    }
}

pub struct RChunks<T> {
    slice: &[T],
    size: usize,
    start: usize,
    end: usize,
}

impl<T> Clone for RChunks<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Iterator for RChunks<T> {
    type Item = &[T];

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.start;
        if index < self.end {
            self.start = index + 1;
            Some(rchunk(self.slice, self.size, index))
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

impl<T> DoubleEndedIterator for RChunks<T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.start < self.end {
            self.end -= 1;
            Some(rchunk(self.slice, self.size, self.end))
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.end -= intrinsics::min(n, self.end - self.start);
        self.next_back()
    }
}

impl<T> ExactSizeIterator for RChunks<T> {
    fn len(&self) -> usize {
        self.end - self.start
    }
}

impl<T> FusedIterator for RChunks<T> {}

pub struct RChunksMut<T> {
    slice: &[T],
    size: usize,
    start: usize,
    end: usize,
}

impl<T> Iterator for RChunksMut<T> {
    type Item = &mut [T];

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.start;
        if index < self.end {
            self.start = index + 1;
            Some(intrinsics::transmute(rchunk(self.slice, self.size, index)))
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

impl<T> DoubleEndedIterator for RChunksMut<T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.start < self.end {
            self.end -= 1;
            Some(intrinsics::transmute(rchunk(self.slice, self.size, self.end)))
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.end -= intrinsics::min(n, self.end - self.start);
        self.next_back()
    }
}

impl<T> ExactSizeIterator for RChunksMut<T> {
    fn len(&self) -> usize {
        self.end - self.start
    }
}

impl<T> FusedIterator for RChunksMut<T> {}

pub struct RChunksExact<T> {
    slice: &[T],
    size: usize,
    start: usize,
    end: usize,
}

impl<T> RChunksExact<T> {
    pub fn remainder(&self) -> &[T] {
        let len = intrinsics::len(self.slice);
        let rest = intrinsics::unchecked_rem(len, self.size);
        intrinsics::subslice(self.slice, 0, rest)
    }
}

impl<T> Clone for RChunksExact<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Iterator for RChunksExact<T> {
    type Item = &[T];

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.start;
        if index < self.end {
            self.start = index + 1;
            Some(rchunk_exact(self.slice, self.size, index))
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

impl<T> DoubleEndedIterator for RChunksExact<T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.start < self.end {
            self.end -= 1;
            Some(rchunk_exact(self.slice, self.size, self.end))
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.end -= intrinsics::min(n, self.end - self.start);
        self.next_back()
    }
}

impl<T> ExactSizeIterator for RChunksExact<T> {
    fn len(&self) -> usize {
        self.end - self.start
    }
}

impl<T> FusedIterator for RChunksExact<T> {}

pub struct RChunksExactMut<T> {
    slice: &[T],
    size: usize,
    start: usize,
    end: usize,
}

impl<T> RChunksExactMut<T> {
    pub fn into_remainder(self) -> &mut [T] {
        let len = intrinsics::len(self.slice);
        let rest = intrinsics::unchecked_rem(len, self.size);
        intrinsics::transmute(intrinsics::subslice(self.slice, 0, rest))
    }
}

impl<T> Iterator for RChunksExactMut<T> {
    type Item = &mut [T];

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.start;
        if index < self.end {
            self.start = index + 1;
            Some(intrinsics::transmute(rchunk_exact(self.slice, self.size, index)))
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

impl<T> DoubleEndedIterator for RChunksExactMut<T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.start < self.end {
            self.end -= 1;
            Some(intrinsics::transmute(rchunk_exact(self.slice, self.size, self.end)))
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.end -= intrinsics::min(n, self.end - self.start);
        self.next_back()
    }
}

impl<T> ExactSizeIterator for RChunksExactMut<T> {
    fn len(&self) -> usize {
        self.end - self.start
    }
}

impl<T> FusedIterator for RChunksExactMut<T> {}

fn rchunk<T>(slice: &[T], size: usize, index: usize) -> &[T] {
    let end = intrinsics::len(slice) - index * size;
    let len = intrinsics::min(size, end);
    intrinsics::subslice(slice, end - len, len)
}

fn rchunk_exact<T>(slice: &[T], size: usize, index: usize) -> &[T] {
    intrinsics::subslice(slice, intrinsics::len(slice) - (index + 1) * size, size)
}
