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

impl<T> Windows<T> {
    fn __item(&self, index: usize) -> &[T] {
        intrinsics::subslice(self.slice, index, self.size)
    }
}

pub struct ArrayWindows<T, const N: usize> {
    slice: &[T],
    start: usize,
    end: usize,
}

impl<T, const N: usize> ArrayWindows<T, N> {
    fn __item(&self, index: usize) -> &[T; N] {
        array_at(self.slice, index)
    }
}
