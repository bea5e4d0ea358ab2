//! Chunks from the front and from the back. `cursor.rs` makes them iterators.

#[repeat(
    ["chunks", "Chunks", "chunks_exact", "ChunksExact", "chunks_remainder", "ChunksExactMut"],
    ["rchunks", "RChunks", "rchunks_exact", "RChunksExact", "rchunks_remainder", "RChunksExactMut"],
)]
const _: () = {
    impl<T> [T] {
        pub fn chunks(&self, size: usize) -> Chunks<T> {
            assert!(size != 0, "chunk size must be non-zero");
            let end = intrinsics::len(self).div_ceil(size);
            Chunks { slice: self, size, start: 0, end }
        }

        pub fn chunks_exact(&self, size: usize) -> ChunksExact<T> {
            assert!(size != 0, "chunk size must be non-zero");
            let end = intrinsics::unchecked_div(intrinsics::len(self), size);
            ChunksExact { slice: self, size, start: 0, end }
        }
    }

    impl<T> ChunksExact<T> {
        pub fn remainder(&self) -> &[T] {
            chunks_remainder(self.slice, self.size)
        }
    }

    impl<T> ChunksExactMut<T> {
        pub fn into_remainder(self) -> &mut [T] {
            intrinsics::transmute(chunks_remainder(self.slice, self.size))
        }
    }
};

#[repeat(
    ["chunks", "Chunks", "chunks_mut", "ChunksMut", "nth_of_chunks"],
    ["chunks_exact", "ChunksExact", "chunks_exact_mut", "ChunksExactMut", "nth_of_chunks_exact"],
    ["rchunks", "RChunks", "rchunks_mut", "RChunksMut", "nth_of_rchunks"],
    ["rchunks_exact", "RChunksExact", "rchunks_exact_mut", "RChunksExactMut",
     "nth_of_rchunks_exact"],
)]
const _: () = {
    impl<T> [T] {
        pub fn chunks_mut(&mut self, size: usize) -> ChunksMut<T> {
            ChunksMut { slice: self, size, start: 0, end: self.chunks(size).end }
        }
    }

    pub struct Chunks<T> {
        slice: &[T],
        size: usize,
        start: usize,
        end: usize,
    }

    impl<T> Chunks<T> {
        fn __item(&self, index: usize) -> &[T] {
            nth_of_chunks(self.slice, self.size, index)
        }
    }

    pub struct ChunksMut<T> {
        slice: &[T],
        size: usize,
        start: usize,
        end: usize,
    }

    impl<T> ChunksMut<T> {
        fn __item(&self, index: usize) -> &mut [T] {
            intrinsics::transmute(nth_of_chunks(self.slice, self.size, index))
        }
    }
};

fn nth_of_chunks<T>(slice: &[T], size: usize, index: usize) -> &[T] {
    let start = index * size;
    intrinsics::subslice(slice, start, intrinsics::min(size, intrinsics::len(slice) - start))
}

fn nth_of_chunks_exact<T>(slice: &[T], size: usize, index: usize) -> &[T] {
    intrinsics::subslice(slice, index * size, size)
}

fn nth_of_rchunks<T>(slice: &[T], size: usize, index: usize) -> &[T] {
    let end = intrinsics::len(slice) - index * size;
    let len = intrinsics::min(size, end);
    intrinsics::subslice(slice, end - len, len)
}

fn nth_of_rchunks_exact<T>(slice: &[T], size: usize, index: usize) -> &[T] {
    intrinsics::subslice(slice, intrinsics::len(slice) - (index + 1) * size, size)
}

fn chunks_remainder<T>(slice: &[T], size: usize) -> &[T] {
    let len = intrinsics::len(slice);
    let rest = intrinsics::unchecked_rem(len, size);
    intrinsics::subslice(slice, len - rest, rest)
}

fn rchunks_remainder<T>(slice: &[T], size: usize) -> &[T] {
    intrinsics::subslice(slice, 0, intrinsics::unchecked_rem(intrinsics::len(slice), size))
}
