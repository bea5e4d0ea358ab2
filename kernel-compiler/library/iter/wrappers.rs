// Iterators that only wrap another. They cannot be aliases, since a user's impls can tell the types apart.

#[repeat(
    ["impl", "Bytes", "u8", "Copied<slice::Iter<u8>>"],
    ["impl", "ToLowercase", "char", "array::IntoIter<char, 3>"],
    ["impl", "ToUppercase", "char", "array::IntoIter<char, 3>"],
    ["impl<T>", "result::Iter<T>", "&T", "option::Iter<T>"],
    ["impl<T>", "result::IterMut<T>", "&mut T", "option::IterMut<T>"],
    ["impl<T>", "result::IntoIter<T>", "T", "option::IntoIter<T>"],
)]
const _: () = {
    impl Iterator for Bytes {
        type Item = u8;
        const __KIND: Kind = <Copied<slice::Iter<u8>> as Iterator>::__KIND;

        fn next(&mut self) -> Option<u8> {
            self.iter.next()
        }

        fn nth(&mut self, n: usize) -> Option<u8> {
            self.iter.nth(n)
        }

        fn __at(&mut self, index: usize) -> u8 {
            self.iter.__at(index)
        }

        fn __limit(&mut self, n: usize) {
            self.iter.__limit(n);
        }

        fn __advance(&mut self, n: usize) -> usize {
            self.iter.__advance(n)
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            self.iter.size_hint()
        }

        fn count(self) -> usize {
            self.iter.count()
        }

        fn last(self) -> Option<u8> {
            self.iter.last()
        }

        fn fold<S, G: FnMut(S, u8) -> S>(self, init: S, g: G) -> S {
            self.iter.fold(init, g)
        }
    }

    impl DoubleEndedIterator for Bytes {
        fn next_back(&mut self) -> Option<u8> {
            self.iter.next_back()
        }

        fn nth_back(&mut self, n: usize) -> Option<u8> {
            self.iter.nth_back(n)
        }

        fn __advance_back(&mut self, n: usize) -> usize {
            self.iter.__advance_back(n)
        }
    }

    impl ExactSizeIterator for Bytes {}
    impl FusedIterator for Bytes {}
};
