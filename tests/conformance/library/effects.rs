use kernel_runtime::prelude::*;

/// Which closures, clones and methods the adapters call, and in what order.
#[device]
pub mod effects {
    use core::cell::Cell;
    use core::iter;

    fn note(trace: &Cell<u32>, event: usize) -> usize {
        trace.set((trace.get().rotate_left(7) ^ event as u32 ^ 1).wrapping_mul(0x9e37_79b9));
        event
    }

    struct Loud<'t>(&'t Cell<u32>, usize);

    impl Clone for Loud<'_> {
        fn clone(&self) -> Self {
            Loud(self.0, note(self.0, self.1))
        }
    }

    /// Has a `len` but no `size_hint`, and methods of its own.
    struct Own<'t>(&'t Cell<u32>, core::ops::Range<usize>);

    impl Iterator for Own<'_> {
        type Item = usize;

        fn next(&mut self) -> Option<usize> {
            self.1.next()
        }

        fn nth(&mut self, n: usize) -> Option<usize> {
            self.1.nth(note(self.0, n))
        }

        fn find<P: FnMut(&usize) -> bool>(&mut self, predicate: P) -> Option<usize> {
            note(self.0, 40);
            self.1.find(predicate)
        }
    }

    impl DoubleEndedIterator for Own<'_> {
        fn next_back(&mut self) -> Option<usize> {
            self.1.next_back()
        }

        fn nth_back(&mut self, n: usize) -> Option<usize> {
            self.1.nth_back(note(self.0, n))
        }
    }

    impl ExactSizeIterator for Own<'_> {
        fn len(&self) -> usize {
            self.1.len()
        }
    }

    /// Takes a few items as the bits of `plan` say, and folds the rest.
    fn forwards(trace: &Cell<u32>, plan: u64, mut iter: impl Iterator<Item = usize>) {
        for step in [plan % 4, plan / 4 % 4] {
            let (low, high) = iter.size_hint();
            note(trace, low + 100 * high.unwrap_or(99));
            if step > 0 {
                note(trace, iter.nth(step as usize - 1).unwrap_or(99));
            }
        }
        iter.for_each(|item| _ = note(trace, item));
    }

    fn both_ways(trace: &Cell<u32>, plan: u64, mut iter: impl DoubleEndedIterator<Item = usize>) {
        for _ in 0..plan / 16 % 3 {
            note(trace, iter.nth_back(plan as usize / 64 % 3).unwrap_or(99));
        }
        forwards(trace, plan, iter);
    }

    /// Takes items by the methods that std builds on `try_fold`.
    fn searches(trace: &Cell<u32>, n: usize, mut iter: impl Iterator<Item = usize>) {
        note(trace, iter.position(|item| item % 2 == 0).unwrap_or(99));
        note(trace, iter.nth(n).unwrap_or(99));
        note(trace, iter.by_ref().count() + 100 * iter.size_hint().0);
    }

    pub fn run(a: u64, b: u64) -> u32 {
        let (trace, plan) = (&Cell::new(0), a >> 8 ^ b >> 16);
        let (len, other, n) = (a as usize % 9, b as usize % 9, (b >> 8) as usize % 4);
        let data = [3, 1, 4, 1, 5, 9, 2, 6];
        let left = || (0..len).map(|x| note(trace, x + 10));
        let right = || data[..other].iter().map(|x| note(trace, x + 20));
        let join = |(x, y): (usize, usize)| x * 31 + y;
        let loud = [Loud(trace, 30), Loud(trace, 31), Loud(trace, 32)];

        both_ways(trace, plan, left().zip(right()).map(join));
        both_ways(trace, plan, left().skip(n).zip(right().zip(1..6).map(join)).map(join));
        both_ways(trace, plan, left().rev().zip(right().fuse()).map(join));
        both_ways(trace, plan, left().zip([7, 8, 9]).enumerate().map(|(i, pair)| i + join(pair)));
        both_ways(trace, plan, loud.iter().cloned().zip(0..len).map(|(x, y)| x.1 + y));
        both_ways(trace, plan, left().skip(n).take(other));
        both_ways(trace, plan, left().step_by(n + 1).chain(right().peekable()));
        both_ways(trace, plan, (0..len).rev().step_by(n + 1).skip(1).take(other));
        both_ways(trace, plan, left().flat_map(|x| [x, 1]));
        both_ways(trace, plan, iter::repeat_n(Loud(trace, 33), len).map(|x| x.1));
        forwards(trace, plan, left().filter(|x| x % 3 > 0).zip(right()).map(join));
        forwards(trace, plan, left().flat_map(|x| x.checked_sub(12)));
        forwards(trace, plan, left().flat_map(|x| 0..x % 4).skip(n));
        forwards(trace, plan, left().cycle().step_by(n + 1).take(other));
        forwards(trace, plan, Own(trace, 0..len).step_by(n + 1).peekable());
        note(trace, Own(trace, 0..len).take(n).next_back().unwrap_or(99));
        note(trace, left().eq(right()) as usize);

        let own = || Own(trace, 0..len);
        searches(trace, n, own().skip(n).map(|x| x + 1));
        searches(trace, n, own().step_by(n + 1).fuse().enumerate().map(join));
        searches(trace, n, own().take(other).rev().peekable());
        searches(trace, n, own().filter(|x| x % 3 > 0).chain(own().skip(1)).take(other));
        searches(trace, n, left().flat_map(|_| own().skip(n)).take_while(|&x| x < 7));
        searches(trace, n, iter::repeat(Loud(trace, 35)).skip(n).take(len).map(|x| x.1));
        searches(trace, n, left().cycle().take(other));
        note(trace, own().chain(own()).filter(|x| x % 3 > 0).next().unwrap_or(99));

        let mut stepped = len..other;
        note(trace, stepped.by_ref().step_by(3).take(1).count() + 100 * stepped.start);
        let mut lent = left();
        note(trace, lent.by_ref().zip(0..n).count() + 100 * lent.len());
        let mut range = len..other;
        note(trace, range.nth(n).unwrap_or(99) + 100 * range.start);
        let mut array = loud.clone().into_iter();
        array.nth(n);
        note(trace, array.clone().count());
        let moved = Loud(trace, 34);
        note(trace, (0..2).map(move |x| x + Loud::clone(&moved).1).cycle().take(len).sum());
        trace.get()
    }
}
