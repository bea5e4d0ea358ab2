//! Chunks from the front. `start..end` numbers those that are still to come.

impl<T> [T] {
    pub fn chunks(&self, chunk_size: usize) -> Chunks<T> {
        assert!(chunk_size != 0, "chunk size must be non-zero");
        let end = intrinsics::len(self).div_ceil(chunk_size);
        Chunks { slice: self, size: chunk_size, start: 0, end }
    }

    pub fn chunks_mut(&mut self, chunk_size: usize) -> ChunksMut<T> {
        assert!(chunk_size != 0, "chunk size must be non-zero");
        let end = intrinsics::len(self).div_ceil(chunk_size);
        ChunksMut { slice: self, size: chunk_size, start: 0, end }
    }

    pub fn chunks_exact(&self, chunk_size: usize) -> ChunksExact<T> {
        assert!(chunk_size != 0, "chunk size must be non-zero");
        let end = intrinsics::unchecked_div(intrinsics::len(self), chunk_size);
        ChunksExact { slice: self, size: chunk_size, start: 0, end }
    }

    pub fn chunks_exact_mut(&mut self, chunk_size: usize) -> ChunksExactMut<T> {
        assert!(chunk_size != 0, "chunk size must be non-zero");
        let end = intrinsics::unchecked_div(intrinsics::len(self), chunk_size);
        ChunksExactMut { slice: self, size: chunk_size, start: 0, end }
    }
}

pub struct Chunks<T> {
    slice: &[T],
    size: usize,
    start: usize,
    end: usize,
}

impl<T> Clone for Chunks<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Iterator for Chunks<T> {
    type Item = &[T];

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.start;
        if index < self.end {
            self.start = index + 1;
            Some(chunk(self.slice, self.size, index))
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

impl<T> DoubleEndedIterator for Chunks<T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.start < self.end {
            self.end -= 1;
            Some(chunk(self.slice, self.size, self.end))
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.end -= intrinsics::min(n, self.end - self.start);
        self.next_back()
    }
}

impl<T> ExactSizeIterator for Chunks<T> {
    fn len(&self) -> usize {
        self.end - self.start
    }
}

impl<T> FusedIterator for Chunks<T> {}

pub struct ChunksMut<T> {
    slice: &[T],
    size: usize,
    start: usize,
    end: usize,
}

impl<T> Iterator for ChunksMut<T> {
    type Item = &mut [T];

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.start;
        if index < self.end {
            self.start = index + 1;
            Some(intrinsics::transmute(chunk(self.slice, self.size, index)))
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

impl<T> DoubleEndedIterator for ChunksMut<T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.start < self.end {
            self.end -= 1;
            Some(intrinsics::transmute(chunk(self.slice, self.size, self.end)))
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.end -= intrinsics::min(n, self.end - self.start);
        self.next_back()
    }
}

impl<T> ExactSizeIterator for ChunksMut<T> {
    fn len(&self) -> usize {
        self.end - self.start
    }
}

impl<T> FusedIterator for ChunksMut<T> {}

pub struct ChunksExact<T> {
    slice: &[T],
    size: usize,
    start: usize,
    end: usize,
}

impl<T> ChunksExact<T> {
    pub fn remainder(&self) -> &[T] {
        let len = intrinsics::len(self.slice);
        let rest = intrinsics::unchecked_rem(len, self.size);
        intrinsics::subslice(self.slice, len - rest, rest)
    }
}

impl<T> Clone for ChunksExact<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Iterator for ChunksExact<T> {
    type Item = &[T];

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.start;
        if index < self.end {
            self.start = index + 1;
            Some(intrinsics::subslice(self.slice, index * self.size, self.size))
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

impl<T> DoubleEndedIterator for ChunksExact<T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.start < self.end {
            self.end -= 1;
            Some(intrinsics::subslice(self.slice, self.end * self.size, self.size))
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.end -= intrinsics::min(n, self.end - self.start);
        self.next_back()
    }
}

impl<T> ExactSizeIterator for ChunksExact<T> {
    fn len(&self) -> usize {
        self.end - self.start
    }
}

impl<T> FusedIterator for ChunksExact<T> {}

pub struct ChunksExactMut<T> {
    slice: &[T],
    size: usize,
    start: usize,
    end: usize,
}

impl<T> ChunksExactMut<T> {
    pub fn into_remainder(self) -> &mut [T] {
        let len = intrinsics::len(self.slice);
        let rest = intrinsics::unchecked_rem(len, self.size);
        intrinsics::transmute(intrinsics::subslice(self.slice, len - rest, rest))
    }
}

impl<T> Iterator for ChunksExactMut<T> {
    type Item = &mut [T];

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.start;
        if index < self.end {
            self.start = index + 1;
            Some(intrinsics::transmute(intrinsics::subslice(
                self.slice,
                index * self.size,
                self.size,
            )))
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

impl<T> DoubleEndedIterator for ChunksExactMut<T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.start < self.end {
            self.end -= 1;
            Some(intrinsics::transmute(intrinsics::subslice(
                self.slice,
                self.end * self.size,
                self.size,
            )))
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.end -= intrinsics::min(n, self.end - self.start);
        self.next_back()
    }
}

impl<T> ExactSizeIterator for ChunksExactMut<T> {
    fn len(&self) -> usize {
        self.end - self.start
    }
}

impl<T> FusedIterator for ChunksExactMut<T> {}

fn chunk<T>(slice: &[T], size: usize, index: usize) -> &[T] {
    let start = index * size;
    intrinsics::subslice(slice, start, intrinsics::min(size, intrinsics::len(slice) - start))
}
