impl<T> [T] {
    pub fn contains(&self, x: &T) -> bool
    where
        T: PartialEq,
    {
        for index in 0..intrinsics::len(self) {
            if *intrinsics::element(self, index) == *x {
                return true;
            }
        }
        false
    }

    pub fn starts_with(&self, needle: &[T]) -> bool
    where
        T: PartialEq,
    {
        needle.len() <= self.len() && equal(needle, head(self, needle.len()))
    }

    pub fn ends_with(&self, needle: &[T]) -> bool
    where
        T: PartialEq,
    {
        needle.len() <= self.len() && equal(needle, tail(self, self.len() - needle.len()))
    }

    pub fn strip_prefix<P: AsRef<[T]> + ?Sized>(&self, prefix: &P) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let prefix: &[T] = P::as_ref(prefix);
        if self.starts_with(prefix) { Some(tail(self, prefix.len())) } else { None }
    }

    pub fn strip_suffix<P: AsRef<[T]> + ?Sized>(&self, suffix: &P) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let suffix: &[T] = P::as_ref(suffix);
        if self.ends_with(suffix) { Some(head(self, self.len() - suffix.len())) } else { None }
    }

    pub fn binary_search(&self, x: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|item| T::cmp(item, x))
    }

    /// Finds the last of several matches, as std does.
    pub fn binary_search_by<F: FnMut(&T) -> Ordering>(&self, mut f: F) -> Result<usize, usize> {
        let mut len = intrinsics::len(self);
        if len == 0 {
            return Err(0);
        }
        let mut start: usize = 0;
        while len > 1 {
            let half = len >> 1;
            if f(intrinsics::element(self, start + half)).is_le() {
                start += half;
            }
            len -= half;
        }
        match f(intrinsics::element(self, start)) {
            Ordering::Less => Err(start + 1),
            Ordering::Equal => Ok(start),
            Ordering::Greater => Err(start),
        }
    }

    pub fn binary_search_by_key<B, F>(&self, b: &B, mut f: F) -> Result<usize, usize>
    where
        F: FnMut(&T) -> B,
        B: Ord,
    {
        self.binary_search_by(|item| B::cmp(&f(item), b))
    }

    pub fn partition_point<P: FnMut(&T) -> bool>(&self, mut pred: P) -> usize {
        match self
            .binary_search_by(|item| if pred(item) { Ordering::Less } else { Ordering::Greater })
        {
            Ok(index) | Err(index) => index,
        }
    }

    pub fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        self.is_sorted_by(|a, b| *a <= *b)
    }

    pub fn is_sorted_by<F: FnMut(&T, &T) -> bool>(&self, mut compare: F) -> bool {
        for index in 1..intrinsics::len(self) {
            if !compare(intrinsics::element(self, index - 1), intrinsics::element(self, index)) {
                return false;
            }
        }
        true
    }

    pub fn is_sorted_by_key<F: FnMut(&T) -> K, K: PartialOrd>(&self, f: F) -> bool {
        self.iter().is_sorted_by_key(f)
    }
}

fn equal<T: PartialEq<U>, U>(a: &[T], b: &[U]) -> bool {
    if intrinsics::len(a) != intrinsics::len(b) {
        return false;
    }
    for index in 0..intrinsics::len(a) {
        if *intrinsics::element(a, index) != *intrinsics::element(b, index) {
            return false;
        }
    }
    true
}

impl<T: PartialEq<U>, U> PartialEq<[U]> for [T] {
    fn eq(&self, other: &[U]) -> bool {
        equal(self, other)
    }
}

impl<T: Eq> Eq for [T] {}

impl<T: PartialOrd> PartialOrd for [T] {
    fn partial_cmp(&self, other: &[T]) -> Option<Ordering> {
        for index in 0..intrinsics::min(self.len(), other.len()) {
            let order =
                T::partial_cmp(intrinsics::element(self, index), intrinsics::element(other, index));
            if !matches!(order, Some(Ordering::Equal)) {
                return order;
            }
        }
        Some(Ord::cmp(&self.len(), &other.len()))
    }
}

impl<T: Ord> Ord for [T] {
    fn cmp(&self, other: &[T]) -> Ordering {
        for index in 0..intrinsics::min(self.len(), other.len()) {
            let order = T::cmp(intrinsics::element(self, index), intrinsics::element(other, index));
            if order.is_ne() {
                return order;
            }
        }
        Ord::cmp(&self.len(), &other.len())
    }
}
