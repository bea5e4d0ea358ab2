//! Code whose claims rustc must be able to confirm: in each kind of impl, and about types that have no name.

// The odd forms are what is tested.
#![allow(clippy::assertions_on_constants, clippy::unnecessary_cast)]

use kernel_runtime::prelude::*;

use crate::linking::same;

#[device]
mod code {
    use core::fmt::Debug;
    use core::ops::{Add, Deref, DerefMut, Index, Neg};

    pub trait Number: Copy + Add<Output = Self> {
        const ONE: Self;
    }

    impl Number for u32 {
        const ONE: u32 = 1;
    }

    pub trait Length {
        const AXES: usize = 2;

        fn length(&self) -> usize {
            [0; 3].iter().count() + Self::AXES
        }
    }

    #[derive(Clone, Debug)]
    pub struct Pair<T: Number, const WIDE: bool>(pub [T; 2]);

    impl<T: Number, const WIDE: bool> Length for Pair<T, WIDE> {}

    impl<T: Number, const WIDE: bool> Deref for Pair<T, WIDE> {
        type Target = [T; 2];

        fn deref(&self) -> &Self::Target {
            &self.0
        }
    }

    impl<T: Number, const WIDE: bool> DerefMut for Pair<T, WIDE> {
        fn deref_mut(&mut self) -> &mut Self::Target {
            let [pair] = core::array::from_mut(&mut self.0).each_mut();
            pair
        }
    }

    impl<T: Number, const WIDE: bool> Add<&Pair<T, WIDE>> for &Pair<T, WIDE> {
        type Output = (Pair<T, WIDE>, usize);

        fn add(self, other: &Pair<T, WIDE>) -> Self::Output {
            let mut sum = self.clone();
            sum.swap(0, 1);
            (Pair([sum[0] + other[0], T::ONE]), sum.length() + Pair::<T, WIDE>::AXES)
        }
    }

    pub struct Mapped<I: Iterator<Item = u32>, F: Fn(&u32) -> u32>(pub I, pub F);

    impl<I: Iterator<Item = u32>, F: Fn(&u32) -> u32> Iterator for Mapped<I, F> {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            self.0.next().map(|x| (self.1)(&x))
        }
    }

    pub fn mapped(x: u32) -> impl Iterator<Item = u32> {
        let mut all = Mapped(0..6, move |y| x + y);
        let skipped = all.by_ref().take(2).count() as u32;
        all.map(move |y| y + skipped)
    }

    pub trait Describe {
        fn describe(&self) -> u32 {
            7
        }
    }

    impl<T: Debug + ?Sized> Describe for T {}

    pub fn unsized_parameter<T: Index<usize, Output = u32> + Describe + ?Sized>(all: &T) -> u32 {
        (*all).describe() + all[0]
    }

    pub struct Sign(pub u32);

    impl Sign {
        pub fn copied(&self) -> Sign {
            Sign(self.0)
        }
    }

    impl Neg for Sign {
        type Output = u32;

        fn neg(self) -> u32 {
            !self.0
        }
    }

    /// What the surroundings only suggest must not become a demand.
    pub fn hints(x: u32, pair: Pair<u32, false>) -> u32 {
        let negated: u32 = -Sign(x).copied();
        let array: &[u32; 2] = &pair.clone();
        let pick = [u32::min, u32::max][x as usize % 2];
        pick(negated, array[0]) ^ 3_000_000_000 as u32 ^ (-128 as i8 as u32)
    }

    pub fn inner_items(x: u32) -> u32 {
        const LEN: usize = 1 << 2;
        struct Local([u32; LEN]);
        impl Length for Local {}
        const fn fill(x: u32) -> [u32; LEN] {
            assert!(LEN > 1 << 0);
            [x; LEN]
        }
        let local = Local(fill(x));
        let owned = Sign(x);
        let take = || owned;
        local.0.iter().sum::<u32>() + local.length() as u32 + take().0
    }

    pub fn run(x: u32) -> u32 {
        let (sum, length) = &Pair::<_, true>([x, 2]) + &Pair([3, 4]);
        let mut values = mapped(x);
        let parts = [
            sum[0],
            length as u32,
            values.next().unwrap_or(0),
            unsized_parameter(&[x][..]),
            sum.describe(),
        ];
        parts
            .iter()
            .fold(hints(x, Pair([5, 6])) ^ inner_items(x), |all, part| all.rotate_left(5) ^ part)
    }
}

#[test]
fn rustc_confirms_generic_code() {
    same!(|x| code::run(x));
}

#[device]
mod corners {
    use core::fmt::Debug;
    use core::ops::*;

    #[derive(Clone, Copy)]
    pub struct Pair(pub [u32; 2]);

    impl Pair {
        pub const LEN: usize = 2;
    }

    impl From<[u32; Pair::LEN]> for Pair {
        fn from(all: [u32; Self::LEN]) -> Pair {
            Pair([all.iter().sum(), 1])
        }
    }

    impl Add for Pair {
        type Output = u32;

        fn add(self: Pair, other: Self) -> Self::Output {
            self.0.iter().chain(&other.0).sum()
        }
    }

    impl Deref for Pair {
        type Target = [u32; 2];

        fn deref(&self) -> &[u32; 2] {
            &self.0
        }
    }

    impl Index<usize> for &Pair {
        type Output = u32;

        fn index(&self, i: usize) -> &u32 {
            &self.0[1 - i]
        }
    }

    /// No type in this module has it.
    pub trait Model {}

    #[derive(Clone)]
    pub struct Countdown<M: Model + Debug>(pub M, pub u32);

    impl<M: Model + Debug> Iterator for Countdown<M> {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            self.1 = self.1.checked_sub(1)?;
            Some(self.1)
        }
    }

    pub fn first<M: Model + Debug + Clone>(countdown: &Countdown<M>) -> u32 {
        countdown.clone().next().unwrap_or(9)
    }

    pub fn run(x: u32) -> u32 {
        #[allow(unused_doc_comments)]
        /// A comment is an attribute, with a literal in it.
        let pair = Pair::from([x, 2]);
        let (reversed, scale) = (&pair, |y| if y > 1 { 2 } else { 3 } * y);
        let low = (0..10).filter(|i| matches!(i, 2..=4)).count() as u32;
        scale(pair + pair) + reversed[0] + low + [x; [1, 2].len()][1] + (0..x % 5).sum::<u32>()
    }
}

#[test]
fn rustc_confirms_unusual_signatures_patterns_and_closures() {
    #[device]
    #[derive(Clone, Debug)]
    struct Plain;

    #[device]
    impl corners::Model for Plain {}

    same!(|x| corners::run(x) + corners::first(&corners::Countdown(Plain, x)));
}

/// Impls whose traits ask something of `Self`, or whose signatures are well-formed only for that type.
#[device]
mod bounded {
    use core::ops::{Add, Mul, Range};

    pub trait Scalar: Copy {}

    impl Scalar for u32 {}

    pub struct Pair<T: Scalar>(pub [T; 2]);

    impl Mul<Pair<Self>> for u32 {
        type Output = u32;

        fn mul(self, pair: Pair<Self>) -> Self::Output {
            pair.0.iter().map(|x| x * self).sum()
        }
    }

    pub trait Dot<R: Scalar = Self>: Sized {
        fn dot(self, other: R) -> u32;
        fn apply<F: Fn(Pair<u32>) -> u32>(self, function: F) -> u32;
        fn pick(test: fn(&Self) -> bool, all: &[u32]) -> &u32;
    }

    impl Dot for u32 {
        fn dot(self, other: u32) -> u32 {
            [self, other].iter().product()
        }

        fn apply<F: Fn(Pair<Self>) -> u32>(self, function: F) -> u32 {
            [self].iter().map(|x| function(Pair([*x, 1]))).sum()
        }

        fn pick(test: fn(&Self) -> bool, all: &[u32]) -> &u32 {
            all.iter().find(|x| test(x)).unwrap()
        }
    }

    pub trait Source: Iterator
    where
        Self::Item: Copy,
    {
        fn top(self, floor: Self::Item) -> Self::Item;
    }

    impl<T: Scalar + Ord> Source for Range<T>
    where
        Self: Iterator<Item = T>,
    {
        fn top(self, floor: Self::Item) -> Self::Item {
            let all: [Self::Item; 2] = [self.end, floor];
            *all.iter().max().unwrap()
        }
    }

    pub trait Widen<T>: Sized
    where
        T: From<Self>,
        for<'a> &'a Self: Add<&'a Self, Output = Self>,
    {
        fn doubled(&self) -> T;
    }

    impl Widen<u64> for u32 {
        fn doubled(&self) -> u64 {
            [self + self].iter().sum::<u32>().into()
        }
    }

    pub trait Items {
        type Lent<'a>
        where
            Self: 'a;

        fn lend(&self) -> Self::Lent<'_>;
        fn items(&self) -> impl Iterator<Item = u32> + use<Self>;
        fn total(all: [u32; 2], function: impl Fn(u32) -> u32) -> u32;
    }

    impl Pair<u32> {
        const LEN: usize = 2;
    }

    impl Items for Pair<u32> {
        type Lent<'a> = &'a u32;

        fn lend(&self) -> Self::Lent<'_> {
            self.0.iter().max().unwrap()
        }

        fn items(&self) -> impl Iterator<Item = u32> + use<> {
            [self.0.iter().sum()].into_iter()
        }

        fn total(all: [u32; Self::LEN], function: impl Fn(u32) -> u32) -> u32 {
            all.iter().map(|x| function(*x)).sum()
        }
    }

    pub trait Visit<N> {
        fn visit(&self, node: &N) -> u32;
    }

    pub struct Node<V: Visit<Self>>(V, u32);

    impl Visit<Node<u8>> for u8 {
        fn visit(&self, node: &Node<u8>) -> u32 {
            node.1
        }
    }

    pub fn run(x: u32) -> u32 {
        let (pair, node) = (Pair([x, 2]), Node(1, x));
        let parts = [
            x * Pair([1, 2]),
            x.dot(3) + x.apply(|pair| pair.0[0]) + u32::pick(|x| *x > 1, &[x, 2]),
            (0..x).top(5) + x.doubled() as u32,
            pair.lend() + pair.items().sum::<u32>() + Pair::total([x, 1], |x| x + 1),
            Visit::<Node<u8>>::visit(&node.0, &node),
        ];
        parts.iter().fold(0, |all, part| all.rotate_left(5) ^ part)
    }
}

#[test]
fn rustc_confirms_impls_that_need_their_own_type() {
    same!(|x| bounded::run(x));
}

#[device]
struct Slot<T>(Option<T>);

#[device]
impl<T: core::fmt::Debug> Slot<T> {
    const EMPTY: Self = Slot(None);
}

#[device]
#[deny(unfulfilled_lint_expectations)]
#[expect(dead_code)]
fn unused(x: u32) -> u32 {
    [x].iter().sum()
}

#[device]
fn statements<const N: usize>(all: [u32; N]) -> u32 {
    const { assert!(N > 0) }
    const MODULE: &str = module_path!();
    #[allow(dead_code)]
    fn for_the_host(x: u32) -> usize {
        format!("{MODULE}: {x:x}").len()
    }
    struct Local(u32);
    impl core::fmt::Display for Local {
        fn fmt(&self, formatter: &mut core::fmt::Formatter) -> core::fmt::Result {
            write!(formatter, "local ")?;
            write!(formatter, "{}", self.0)
        }
    }
    let mut slots = [Slot::<u32>::EMPTY; 4];
    #[deny(unused)]
    let sum = all.iter().map(|x| x + 1).sum::<u32>();
    slots[1].0 = Some(Local(sum).0);
    slots.iter().filter_map(|slot| slot.0).sum()
}

#[test]
fn rustc_confirms_constants_lints_and_host_code_in_a_body() {
    same!(|x| statements([x, 1]));
}
