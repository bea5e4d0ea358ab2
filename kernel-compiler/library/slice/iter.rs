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
    fn __item(&self, index: usize) -> &T {
        intrinsics::element(self.slice, index)
    }

    pub fn as_slice(&self) -> &[T] {
        intrinsics::subslice(self.slice, self.start, self.end - self.start)
    }
}

pub struct IterMut<T> {
    slice: &[T],
    start: usize,
    end: usize,
}

impl<T> IterMut<T> {
    fn __item(&self, index: usize) -> &mut T {
        intrinsics::transmute(intrinsics::element(self.slice, index))
    }

    pub fn as_slice(&self) -> &[T] {
        intrinsics::subslice(self.slice, self.start, self.end - self.start)
    }

    pub fn into_slice(self) -> &mut [T] {
        intrinsics::transmute(self.as_slice())
    }
}
