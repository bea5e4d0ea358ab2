#[derive(Clone)]
pub struct Cycle<I> {
    original: I,
    iter: I,
}

impl<I: Iterator + Clone> Iterator for Cycle<I> {
    type Item = I::Item;
    const __KIND: Kind = Kind { pure: I::__KIND.pure, ..Kind::UNKNOWN };

    #[repeat(["next"], ["__fold_next"])]
    fn next(&mut self) -> Option<Self::Item> {
        if let Some(item) = self.iter.next() {
            return Some(item);
        }
        self.iter = I::clone(&self.original);
        self.iter.next()
    }

    fn __advance(&mut self, n: usize) -> usize {
        let mut n = self.iter.__advance(n);
        while n > 0 {
            self.iter = I::clone(&self.original);
            let missing = self.iter.__advance(n);
            if missing == n {
                break;
            }
            // Whole laps of a pure iterator change nothing.
            n = if I::__KIND.pure {
                intrinsics::unchecked_rem(missing, n - missing)
            } else {
                missing
            };
        }
        n
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        advance_and_take(self, n)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match self.original.size_hint() {
            (0, Some(0)) => (0, Some(0)),
            (0, _) => (0, None),
            _ => (!0, None),
        }
    }
}

impl<I: Iterator + Clone> FusedIterator for Cycle<I> {}
