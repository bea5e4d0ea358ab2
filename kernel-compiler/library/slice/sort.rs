//! One stable sort serves every method. It needs no buffer or stack, and takes O(n log² n) time.

impl<T> [T] {
    pub fn sort(&mut self)
    where
        T: Ord,
    {
        merge_sort(self, |a, b| *a < *b);
    }

    pub fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        merge_sort(self, |a, b| compare(a, b).is_lt());
    }

    pub fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut f: F) {
        merge_sort(self, |a, b| f(a) < f(b));
    }

    pub fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        merge_sort(self, |a, b| *a < *b);
    }

    pub fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        merge_sort(self, |a, b| compare(a, b).is_lt());
    }

    pub fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut f: F) {
        merge_sort(self, |a, b| f(a) < f(b));
    }

    pub fn select_nth_unstable(&mut self, index: usize) -> (&mut [T], &mut T, &mut [T])
    where
        T: Ord,
    {
        self.sort();
        around(self, index)
    }

    pub fn select_nth_unstable_by<F>(
        &mut self,
        index: usize,
        compare: F,
    ) -> (&mut [T], &mut T, &mut [T])
    where
        F: FnMut(&T, &T) -> Ordering,
    {
        self.sort_by(compare);
        around(self, index)
    }

    pub fn select_nth_unstable_by_key<K, F>(
        &mut self,
        index: usize,
        f: F,
    ) -> (&mut [T], &mut T, &mut [T])
    where
        F: FnMut(&T) -> K,
        K: Ord,
    {
        self.sort_by_key(f);
        around(self, index)
    }
}

fn around<T>(slice: &[T], index: usize) -> (&mut [T], &mut T, &mut [T]) {
    let len = intrinsics::len(slice);
    assert!(index < len, "partition_at_index index {} greater than length of slice {}", index, len);
    let (before, after) = exclusive_pair((head(slice, index), tail(slice, index + 1)));
    (before, at(slice, index), after)
}

/// The length of the runs that insertion sorts. A power of two.
const SHORT_RUN: usize = 32;

fn merge_sort<T, F: FnMut(&T, &T) -> bool>(slice: &[T], mut less: F) {
    let len = intrinsics::len(slice);
    for next in 1..len {
        let item = *at(slice, next);
        let mut hole = next;
        while hole & (SHORT_RUN - 1) != 0 && less(&item, intrinsics::element(slice, hole - 1)) {
            *at(slice, hole) = *at(slice, hole - 1);
            hole -= 1;
        }
        *at(slice, hole) = item;
    }
    let mut run = SHORT_RUN;
    while run < len {
        // Merging two runs is halving their block, then each half, and so on down to single items.
        let mut half = run;
        while half > 0 {
            let mut start: usize = 0;
            while start + half < len {
                let size = intrinsics::min(2 * half, len - start);
                halve(intrinsics::subslice(slice, start, size), half, &mut less);
                start += size;
            }
            half >>= 1;
        }
        run *= 2;
    }
}

/// Moves the `half` least items of a block of two sorted runs to its front, and leaves at most two
/// sorted runs on each side. Searching for where the runs meet is what saves a stack.
fn halve<T, F: FnMut(&T, &T) -> bool>(block: &[T], half: usize, less: &mut F) {
    let len = intrinsics::len(block);
    let mut mid: usize = 1;
    while mid < len
        && !(*less)(intrinsics::element(block, mid), intrinsics::element(block, mid - 1))
    {
        mid += 1;
    }
    // Find how many of the first run belong in the front.
    let mut low = half.saturating_sub(len - mid);
    let mut high = intrinsics::min(mid, half);
    while low < high {
        let kept = (low + high) >> 1;
        if (*less)(
            intrinsics::element(block, mid + half - kept - 1),
            intrinsics::element(block, kept),
        ) {
            high = kept;
        } else {
            low = kept + 1;
        }
    }
    if low < mid && low < half {
        rotate_between(block, low, mid, mid + half - low);
    }
}
