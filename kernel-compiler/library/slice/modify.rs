//! Moving and overwriting elements.

fn at<T>(slice: &[T], index: usize) -> &mut T {
    intrinsics::transmute(intrinsics::element(slice, index))
}

fn reverse_between<T>(slice: &[T], mut start: usize, mut end: usize) {
    while start + 1 < end {
        end -= 1;
        mem::swap(at(slice, start), at(slice, end));
        start += 1;
    }
}

/// Exchanges `start..mid` and `mid..end`.
fn rotate_between<T>(slice: &[T], start: usize, mid: usize, end: usize) {
    reverse_between(slice, start, mid);
    reverse_between(slice, mid, end);
    reverse_between(slice, start, end);
}

impl<T> [T] {
    pub fn swap(&mut self, a: usize, b: usize) {
        let (first, second) = (self[a], self[b]);
        *at(self, a) = second;
        *at(self, b) = first;
    }

    pub fn reverse(&mut self) {
        let len = intrinsics::len(self);
        for index in 0..len >> 1 {
            mem::swap(at(self, index), at(self, len - 1 - index));
        }
    }

    pub fn rotate_left(&mut self, mid: usize) {
        let len = intrinsics::len(self);
        assert!(mid <= len, "assertion failed: mid <= self.len()");
        rotate_between(self, 0, mid, len);
    }

    pub fn rotate_right(&mut self, k: usize) {
        let len = intrinsics::len(self);
        assert!(k <= len, "assertion failed: k <= self.len()");
        rotate_between(self, 0, len - k, len);
    }

    pub fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        let Some(last) = intrinsics::len(self).checked_sub(1) else { return };
        for index in 0..last {
            T::clone_from(at(self, index), &value);
        }
        *at(self, last) = value;
    }

    pub fn fill_with<F: FnMut() -> T>(&mut self, mut f: F) {
        for index in 0..intrinsics::len(self) {
            *at(self, index) = f();
        }
    }

    pub fn copy_from_slice(&mut self, src: &[T]) {
        let len = intrinsics::len(self);
        assert!(
            len == intrinsics::len(src),
            "copy_from_slice: source slice length ({}) does not match destination slice length ({})",
            intrinsics::len(src),
            len
        );
        for index in 0..len {
            *at(self, index) = *intrinsics::element(src, index);
        }
    }

    pub fn clone_from_slice(&mut self, src: &[T])
    where
        T: Clone,
    {
        if intrinsics::implements::<T>("clone", "TrivialClone") {
            return self.copy_from_slice(src);
        }
        for index in 0..common_len(self, src) {
            T::clone_from(at(self, index), intrinsics::element(src, index));
        }
    }

    pub fn swap_with_slice(&mut self, other: &mut [T]) {
        for index in 0..common_len(self, other) {
            mem::swap(at(self, index), at(other, index));
        }
    }

    pub fn copy_within<R: RangeBounds<usize>>(&mut self, src: R, dest: usize) {
        let (start, end) = resolve(src, intrinsics::len(self));
        let count = end - start;
        assert!(dest <= intrinsics::len(self) - count, "dest is out of bounds");
        for step in 0..count {
            let offset = if dest <= start { step } else { count - 1 - step };
            *at(self, dest + offset) = *at(self, start + offset);
        }
    }
}

fn common_len<T>(a: &[T], b: &[T]) -> usize {
    let len = intrinsics::len(a);
    assert!(len == intrinsics::len(b), "destination and source slices have different lengths");
    len
}
