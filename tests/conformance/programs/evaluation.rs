//! The order of evaluation, the types of literals, and what derives call.

#![allow(
    overflowing_literals,
    unused_assignments,
    clippy::non_canonical_clone_impl,
    clippy::partialeq_ne_impl,
    clippy::toplevel_ref_arg,
    clippy::unnecessary_cast,
    reason = "the forms are under test"
)]

use kernel_runtime::prelude::*;

use crate::oracle::cases;

cases!(order:
    casts_reach_literals index_repoints_its_base argument_repoints_its_function
    reference_to_a_reference derived_comparisons derived_clones operand_repoints_its_function
    reference_deep_in_a_pattern alternatives_behind_tests
);

#[device]
mod order {
    use core::cell::Cell;
    use core::cmp::Ordering;

    pub fn casts_reach_literals(a: u32, _: u32) -> u32 {
        trait Wide {
            type Int;
        }
        impl Wide for u8 {
            type Int = u64;
        }
        let all = [
            const { 4294967295 } as u64,
            -const { -4294967295 } as i64 as u64,
            4294967295 as <u8 as Wide>::Int,
            ([4294967295] as [u64; 1])[0],
            if a > 1 { 4294967295 } else { 1 } as u64,
            match a {
                1 => 1,
                _ => 4294967295,
            } as u64,
        ];
        all.iter().fold(0, |bits, value| bits << 1 | (value >> 63) as u32)
    }

    pub fn index_repoints_its_base(a: u32, b: u32) -> u32 {
        let (mut first, mut second) = ([[a; 2]; 2], [[b; 2]; 2]);
        let mut target = &mut first;
        target[1][{
            target = &mut second;
            0
        }] = 9;
        first[1][0] ^ second[1][0] << 1
    }

    pub fn argument_repoints_its_function(a: u32, _: u32) -> u32 {
        let mut function: fn(u32) -> u32 = u32::count_ones;
        function({
            function = u32::reverse_bits;
            a
        })
    }

    pub fn reference_to_a_reference(a: u32, b: u32) -> u32 {
        let (mut x, mut y) = (a, b);
        let mut pair = (&mut x, 0);
        let ref mut inner: &mut u32 = pair.0;
        *inner = &mut y;
        *pair.0
    }

    #[allow(unpredictable_function_pointer_comparisons, reason = "the two have different code")]
    pub fn operand_repoints_its_function(_: u32, _: u32) -> u32 {
        let mut function: fn(u32) -> u32 = u32::count_ones;
        u32::from(
            function == {
                function = u32::reverse_bits;
                function
            },
        )
    }

    #[allow(unused_parens, reason = "the form is under test")]
    pub fn reference_deep_in_a_pattern(a: u32, b: u32) -> u32 {
        let (mut x, mut y) = (a, b);
        let mut pair = (&mut x, 0);
        let (ref mut inner): &mut u32 = pair.0;
        *inner = &mut y;
        *pair.0
    }

    /// The order is certain where only the last alternatives are behind a test, or only one of each set can match.
    pub fn alternatives_behind_tests(a: u32, b: u32) -> u32 {
        let mut trace = 0u32;
        let mut is_less = |x: u32, y: u32| {
            trace = trace.rotate_left(5) ^ x ^ y >> 1;
            x < y
        };
        let first = match ((a, b), Some((a, b))) {
            ((x, _) | (_, x), Some((y, _) | (_, y))) if is_less(x, y) => x,
            _ => 0,
        };
        let either = if a < 9 { Ok(a) } else { Err(b) };
        let second = match (Some(either), (a, b)) {
            (Some(Ok(x) | Err(x)), (y, _) | (_, y)) if is_less(x, y) => y,
            _ => 0,
        };
        trace ^ first ^ second >> 1
    }

    /// Its methods disagree, which shows the one that is called.
    #[derive(Copy)]
    struct Odd<'a>(&'a Cell<u32>);

    impl Odd<'_> {
        fn note(&self, method: u32) -> bool {
            self.0.set(self.0.get() << 3 | method);
            true
        }
    }

    impl Clone for Odd<'_> {
        fn clone(&self) -> Self {
            self.note(1);
            *self
        }
    }

    impl PartialEq for Odd<'_> {
        fn eq(&self, _: &Self) -> bool {
            self.note(2)
        }

        fn ne(&self, _: &Self) -> bool {
            self.note(3)
        }
    }

    impl PartialOrd for Odd<'_> {
        fn partial_cmp(&self, _: &Self) -> Option<Ordering> {
            self.note(4).then_some(Ordering::Equal)
        }

        fn lt(&self, _: &Self) -> bool {
            self.note(5)
        }
    }

    pub fn derived_comparisons(a: u32, b: u32) -> u32 {
        #[derive(PartialEq)]
        struct Record<'a>(Odd<'a>, u32, usize);
        let calls = Cell::new(0);
        let odd = Odd(&calls);
        let results = [
            Record(odd, a % 2, 0) == Record(odd, b % 2, 1),
            (a % 2, odd) != (b % 2, odd),
            (odd, a % 2, odd) < (odd, b % 2, odd),
            (a as f32, f32::NAN) >= (b as f32, 0.0),
        ];
        results.iter().fold(calls.get(), |bits, &result| bits << 1 | u32::from(result))
    }

    #[allow(clippy::clone_on_copy, reason = "the call is under test")]
    pub fn derived_clones(_: u32, _: u32) -> u32 {
        #[derive(Clone, Copy)]
        struct Counted<'a, const N: usize>(Odd<'a>);
        #[derive(Clone)]
    #[rustfmt::skip]
    #[derive(Copy)]
    struct Late<'a>(Odd<'a>);
        let calls = Cell::new(0);
        Counted::<1>(Odd(&calls)).clone().0.note(7);
        Late(Odd(&calls)).clone().0.note(7);
        calls.get()
    }
}
