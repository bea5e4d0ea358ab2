//! What an adapter may assume of the iterator inside it.
//!
//! std specialises some adapters by unstable traits, and a program can tell by which closures run. Here each
//! iterator states the same facts in a constant, so that only the chosen path is compiled.

struct Kind {
    /// Making an item has no effect, the iterator is fused, nobody else can see it, and `__advance` and
    /// `__advance_back` take constant time. `skip` and `step_by` then skip early, which keeps a first-time
    /// flag out of the loop.
    pure: bool,
    /// It is pure, has at most `usize::MAX` items, and has `__limit`. `zip` and `take` then need one test in
    /// the loop, not two.
    limitable: bool,
    /// It has `__at`, which a `zip` uses in `fold`. This is std's `TrustedRandomAccessNoCoerce`.
    indexable: bool,
    /// A `zip` uses `__at` throughout, and a `take` in `fold`. This is std's `TrustedRandomAccess`.
    random_access: bool,
    /// `size_hint` is exact, or has no upper bound for more than `usize::MAX` items. This is std's `TrustedLen`.
    trusted_len: bool,
    /// std's `flatten` knows that it has at most one item.
    one_shot: bool,
}

impl Kind {
    const UNKNOWN: Kind = Kind {
        pure: false,
        limitable: false,
        indexable: false,
        random_access: false,
        trusted_len: false,
        one_shot: false,
    };
    const TRUSTED_LEN: Kind = Kind { trusted_len: true, ..Kind::UNKNOWN };
    const ONE_SHOT: Kind = Kind { one_shot: true, ..Kind::TRUSTED_LEN };
    const SLICE: Kind = Kind {
        pure: true,
        limitable: true,
        indexable: true,
        random_access: true,
        trusted_len: true,
        one_shot: false,
    };

    const fn of_array<T, const N: usize>() -> Kind {
        // Items that were dropped early would be missed by a `clone` of the iterator.
        let is_copy = intrinsics::implements::<T>("marker", "Copy");
        Kind {
            pure: is_copy,
            limitable: is_copy,
            indexable: is_copy,
            one_shot: N <= 1,
            ..Kind::TRUSTED_LEN
        }
    }

    /// The same, if making an item may have an effect.
    const fn with_effect(self, has_effect: bool) -> Kind {
        Kind { pure: self.pure && !has_effect, limitable: self.limitable && !has_effect, ..self }
    }

    /// The same, if each item is a clone of a `T`.
    const fn cloning<T>(self) -> Kind {
        self.with_effect(!intrinsics::implements::<T>("clone", "TrivialClone"))
    }
}

#[repeat(
    ["__fold_next", "Iterator", "advance_by_items"],
    ["next_back", "DoubleEndedIterator", "advance_back_by_items"],
)]
/// Skips by making each item. std does that with `try_fold`, but from the back with `next_back`.
fn advance_by_items<I: Iterator>(iter: &mut I, mut n: usize) -> usize {
    while n > 0 && I::__fold_next(iter).is_some() {
        n -= 1;
    }
    n
}

#[repeat(
    ["next", "Iterator", "advance_and_take", "__advance", "fold_by_items", "__fold_next"],
    ["next_back", "DoubleEndedIterator", "advance_back_and_take", "__advance_back", "rfold_by_items",
     "__fold_next_back"],
)]
const _: () = {
    fn advance_and_take<I: Iterator>(iter: &mut I, n: usize) -> Option<I::Item> {
        if I::__advance(iter, n) > 0 { None } else { I::next(iter) }
    }

    /// The `fold` of an iterator for which std derives it from `try_fold`.
    fn fold_by_items<I: Iterator, S, G: FnMut(S, I::Item) -> S>(
        mut iter: I,
        init: S,
        mut g: G,
    ) -> S {
        let mut state = init;
        while let Some(item) = I::__fold_next(&mut iter) {
            state = g(state, item);
        }
        state
    }
};
