//! Borrowing parts of a slice.

pub fn from_ref<T>(s: &T) -> &[T] {
    intrinsics::slice_at(s, 1)
}

pub fn from_mut<T>(s: &mut T) -> &mut [T] {
    intrinsics::transmute(from_ref(&*s))
}

fn empty<T>() -> &[T] {
    &[]
}

fn head<T>(slice: &[T], end: usize) -> &[T] {
    intrinsics::subslice(slice, 0, end)
}

fn tail<T>(slice: &[T], start: usize) -> &[T] {
    intrinsics::subslice(slice, start, intrinsics::len(slice) - start)
}

fn array_at<T, const N: usize>(slice: &[T], start: usize) -> &[T; N] {
    let arrays: &[[T; N]] = intrinsics::slice_at(intrinsics::subslice(slice, start, N), 1);
    intrinsics::element(arrays, 0)
}

fn exclusive<T: ?Sized>(part: Option<&T>) -> Option<&mut T> {
    match part {
        Some(part) => Some(intrinsics::transmute(part)),
        None => None,
    }
}

fn exclusive_pair<A: ?Sized, B: ?Sized>(parts: (&A, &B)) -> (&mut A, &mut B) {
    (intrinsics::transmute(parts.0), intrinsics::transmute(parts.1))
}

fn exclusive_parts<A: ?Sized, B: ?Sized>(parts: Option<(&A, &B)>) -> Option<(&mut A, &mut B)> {
    match parts {
        Some(parts) => Some(exclusive_pair(parts)),
        None => None,
    }
}

impl<T> [T] {
    pub fn len(&self) -> usize {
        intrinsics::len(self)
    }

    pub fn is_empty(&self) -> bool {
        intrinsics::len(self) == 0
    }

    pub fn first(&self) -> Option<&T> {
        let len = intrinsics::len(self);
        if len > 0 { Some(intrinsics::element(self, 0)) } else { None }
    }

    pub fn first_mut(&mut self) -> Option<&mut T> {
        exclusive(self.first())
    }

    pub fn last(&self) -> Option<&T> {
        let len = intrinsics::len(self);
        if len > 0 { Some(intrinsics::element(self, len - 1)) } else { None }
    }

    pub fn last_mut(&mut self) -> Option<&mut T> {
        exclusive(self.last())
    }

    pub fn split_first(&self) -> Option<(&T, &[T])> {
        let len = intrinsics::len(self);
        if len > 0 { Some((intrinsics::element(self, 0), tail(self, 1))) } else { None }
    }

    pub fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        exclusive_parts(self.split_first())
    }

    pub fn split_last(&self) -> Option<(&T, &[T])> {
        let len = intrinsics::len(self);
        if len > 0 { Some((intrinsics::element(self, len - 1), head(self, len - 1))) } else { None }
    }

    pub fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        exclusive_parts(self.split_last())
    }

    pub fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        let len = intrinsics::len(self);
        if len >= N { Some(array_at(self, 0)) } else { None }
    }

    pub fn first_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        exclusive(self.first_chunk::<N>())
    }

    pub fn last_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        let len = intrinsics::len(self);
        if len >= N { Some(array_at(self, len - N)) } else { None }
    }

    pub fn last_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        exclusive(self.last_chunk::<N>())
    }

    pub fn as_array<const N: usize>(&self) -> Option<&[T; N]> {
        let len = intrinsics::len(self);
        if len == N { Some(array_at(self, 0)) } else { None }
    }

    pub fn as_mut_array<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        exclusive(self.as_array::<N>())
    }

    pub fn split_first_chunk<const N: usize>(&self) -> Option<(&[T; N], &[T])> {
        let len = intrinsics::len(self);
        if len >= N { Some((array_at(self, 0), tail(self, N))) } else { None }
    }

    pub fn split_first_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T; N], &mut [T])> {
        exclusive_parts(self.split_first_chunk::<N>())
    }

    pub fn split_last_chunk<const N: usize>(&self) -> Option<(&[T], &[T; N])> {
        let len = intrinsics::len(self);
        if len >= N { Some((head(self, len - N), array_at(self, len - N))) } else { None }
    }

    pub fn split_last_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T], &mut [T; N])> {
        exclusive_parts(self.split_last_chunk::<N>())
    }

    pub fn split_at_checked(&self, mid: usize) -> Option<(&[T], &[T])> {
        let len = intrinsics::len(self);
        if mid <= len { Some((head(self, mid), tail(self, mid))) } else { None }
    }

    pub fn split_at_mut_checked(&mut self, mid: usize) -> Option<(&mut [T], &mut [T])> {
        exclusive_parts(self.split_at_checked(mid))
    }

    pub fn split_at(&self, mid: usize) -> (&[T], &[T]) {
        assert!(mid <= intrinsics::len(self), "mid > len");
        (head(self, mid), tail(self, mid))
    }

    pub fn split_at_mut(&mut self, mid: usize) -> (&mut [T], &mut [T]) {
        exclusive_pair(self.split_at(mid))
    }

    pub unsafe fn split_at_unchecked(&self, mid: usize) -> (&[T], &[T]) {
        debug_assert!(
            mid <= self.len(),
            "unsafe precondition(s) violated: slice::split_at_unchecked requires the index to be within the slice"
        );
        (head(self, mid), tail(self, mid))
    }

    pub unsafe fn split_at_mut_unchecked(&mut self, mid: usize) -> (&mut [T], &mut [T]) {
        debug_assert!(
            mid <= self.len(),
            "unsafe precondition(s) violated: slice::split_at_mut_unchecked requires the index to be within the slice"
        );
        exclusive_pair((head(self, mid), tail(self, mid)))
    }

    pub fn as_chunks<const N: usize>(&self) -> (&[[T; N]], &[T]) {
        assert!(N != 0, "chunk size must be non-zero");
        let count = intrinsics::unchecked_div(intrinsics::len(self), N);
        (intrinsics::slice_at(self, count), tail(self, count * N))
    }

    pub fn as_chunks_mut<const N: usize>(&mut self) -> (&mut [[T; N]], &mut [T]) {
        exclusive_pair(self.as_chunks::<N>())
    }

    pub fn as_rchunks<const N: usize>(&self) -> (&[T], &[[T; N]]) {
        assert!(N != 0, "chunk size must be non-zero");
        let count = intrinsics::unchecked_div(intrinsics::len(self), N);
        let rest = intrinsics::len(self) - count * N;
        (head(self, rest), intrinsics::slice_at(tail(self, rest), count))
    }

    pub fn as_rchunks_mut<const N: usize>(&mut self) -> (&mut [T], &mut [[T; N]]) {
        exclusive_pair(self.as_rchunks::<N>())
    }

    pub unsafe fn as_chunks_unchecked<const N: usize>(&self) -> &[[T; N]] {
        self.as_chunks::<N>().0
    }

    pub unsafe fn as_chunks_unchecked_mut<const N: usize>(&mut self) -> &mut [[T; N]] {
        self.as_chunks_mut::<N>().0
    }

    pub fn split_off_first(self: &mut &Self) -> Option<&T> {
        let (item, rest) = (**self).split_first()?;
        *self = rest;
        Some(item)
    }

    pub fn split_off_first_mut(self: &mut &mut Self) -> Option<&mut T> {
        let (item, rest) = (**self).split_first_mut()?;
        *self = rest;
        Some(item)
    }

    pub fn split_off_last(self: &mut &Self) -> Option<&T> {
        let (item, rest) = (**self).split_last()?;
        *self = rest;
        Some(item)
    }

    pub fn split_off_last_mut(self: &mut &mut Self) -> Option<&mut T> {
        let (item, rest) = (**self).split_last_mut()?;
        *self = rest;
        Some(item)
    }

    pub fn split_off<R: RangeBounds<usize>>(self: &mut &Self, range: R) -> Option<&Self> {
        let (taken, rest) = split_one_sided(*self, range)?;
        *self = rest;
        Some(taken)
    }

    pub fn split_off_mut<R: RangeBounds<usize>>(
        self: &mut &mut Self,
        range: R,
    ) -> Option<&mut Self> {
        let (taken, rest) = exclusive_pair(split_one_sided(&**self, range)?);
        *self = rest;
        Some(taken)
    }
}

/// The part of `slice` in a range that is open at one end, and the other part.
fn split_one_sided<T, R: RangeBounds<usize>>(slice: &[T], range: R) -> Option<(&[T], &[T])> {
    match (range.start_bound(), range.end_bound()) {
        (Bound::Included(start), _) => {
            let (front, back) = slice.split_at_checked(*start)?;
            Some((back, front))
        }
        (_, Bound::Excluded(end)) => slice.split_at_checked(*end),
        (_, Bound::Included(last)) => slice.split_at_checked((*last).checked_add(1)?),
        _ => None,
    }
}

impl<T, const N: usize> [[T; N]] {
    pub fn as_flattened(&self) -> &[T] {
        intrinsics::slice_at(self, intrinsics::len(self) * N)
    }

    pub fn as_flattened_mut(&mut self) -> &mut [T] {
        intrinsics::transmute(self.as_flattened())
    }
}

impl<T> AsRef<[T]> for [T] {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> AsMut<[T]> for [T] {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<T> Default for &[T] {
    fn default() -> Self {
        empty()
    }
}

impl<T> Default for &mut [T] {
    fn default() -> Self {
        intrinsics::transmute(empty::<T>())
    }
}
