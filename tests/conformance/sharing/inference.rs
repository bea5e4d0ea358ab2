//! What rustc knows of a type, and when, decides which member or impl is taken.

// The odd forms are what is tested.
#![allow(refining_impl_trait, dead_code, private_bounds, private_interfaces)]
#![allow(unpredictable_function_pointer_comparisons, clippy::all)]

use kernel_runtime::prelude::*;

use crate::linking::same;

#[device]
mod late {
    pub trait Halve {
        type Half;

        fn half(self) -> Self::Half;
    }

    impl Halve for u32 {
        type Half = u16;

        fn half(self) -> u16 {
            self as u16
        }
    }

    pub trait Tiny {}

    impl Tiny for u8 {}

    pub struct Boxed<T>(pub T);

    impl<T: Tiny> Boxed<T> {
        fn rank(&self) -> u32 {
            1
        }
    }

    trait Rank {
        fn rank(&self) -> u32 {
            2
        }
    }

    impl<T> Rank for Boxed<T> {}

    fn halved<T: Halve>(value: T) -> Boxed<T::Half> {
        Boxed(value.half())
    }

    pub fn receiver(x: u32) -> u32 {
        halved(x).rank()
    }

    pub trait Holds<T: ?Sized> {}

    impl Holds<[u8]> for u32 {}

    fn slot<'a, T: ?Sized>(_: impl Holds<T>) -> Option<&'a T> {
        None
    }

    pub fn target(x: u32) -> u32 {
        let mut slot = slot(x);
        if let Some(ref mut held) = slot {
            *held = b"ab";
        }
        size_of_val(&slot) as u32
    }

    pub fn cast(x: u32) -> u32 {
        let pair = [x, x];
        let open = &pair as &_;
        let slice: &[u32] = open;
        size_of_val(&open) as u32 + slice[1]
    }

    pub fn range(x: u32) -> u32 {
        let range: core::ops::Range<&[u32]> = &[x]..&[x, 2];
        range.start[0] + range.end[1]
    }
}

#[test]
fn a_type_is_known_just_when_rustc_knows_it() {
    same!(|x| late::receiver(x));
    same!(|x| late::target(x) + 100 * late::cast(x) + late::range(x));
}

#[device]
mod bounds {
    use core::ops::Mul;

    pub trait Source {
        type Output;

        fn get() -> Self::Output;
    }

    impl Source for u8 {
        type Output = u32;

        fn get() -> u32 {
            7
        }
    }

    pub trait SourceFor<T>: Source {}

    impl<T> SourceFor<T> for u8 {}

    trait Fallback: Sized {
        fn count_ones(self) -> u32 {
            99
        }
    }

    impl<T> Fallback for T {}

    pub fn global() -> u32
    where
        u8: Source,
        f64: From<u8>,
    {
        <u8 as Source>::get().count_ones() + f64::from(200 + 100) as u32
    }

    pub fn implied<T>() -> u32
    where
        u8: SourceFor<T>,
    {
        <u8 as Source>::get().count_ones()
    }

    pub fn doubled<T>(value: T) -> T
    where
        f32: Mul<T, Output = T>,
    {
        2.0 * value
    }

    pub trait Takes<T = &'static [u8]> {
        fn size(_: T) -> u32 {
            size_of::<T>() as u32
        }
    }

    impl<T> Takes<T> for u8 {}

    pub trait Family
    where
        Self::Member: Copy,
    {
        type Member: Takes<&'static [u8; 2]>;
    }

    impl Family for u8 {
        type Member = u8;
    }

    pub fn in_scope<F: Family>() -> u32
    where
        F::Member: Takes,
    {
        F::Member::size(b"ab")
    }

    pub fn replaced<F: Family>(mut old: F::Member, new: F::Member) -> F::Member {
        let mut replace = || {
            let _copy = old;
            old = new;
        };
        replace();
        old
    }

    pub trait Real {}

    impl Real for f32 {}

    pub struct Scalar<T: Real>(pub T);
}

#[test]
fn a_bound_without_parameters_gives_way_to_the_impls() {
    same!(|x| x + bounds::global() + 1000 * bounds::implied::<u8>());
}

#[test]
fn a_bound_types_a_literal() {
    same!(|x| bounds::doubled(x as f32) as u32 + size_of_val(&bounds::Scalar(1.5)) as u32);
}

#[test]
fn a_bound_in_scope_wins_over_an_associated_types() {
    same!(|x| x + bounds::in_scope::<u8>());
}

#[test]
fn a_traits_where_clause_bounds_its_types() {
    same!(|x| bounds::replaced::<u8>(200, x as u8) as u32);
}

#[test]
fn a_qualified_path_takes_a_traits_defaults() {
    same!(|x| x + <u8 as bounds::Takes>::size(b"ab"));
}

#[device]
mod associated {
    pub trait Inner {
        type Word;
    }

    impl Inner for u8 {
        type Word = u64;
    }

    pub trait Outer {
        type Word;

        fn sizes() -> usize
        where
            Self: Inner;
    }

    impl<T: Inner> Outer for T {
        type Word = u16;

        fn sizes() -> usize
        where
            T: Inner,
        {
            size_of::<T::Word>() * 10 + size_of::<Self::Word>()
        }
    }
}

#[test]
fn self_and_its_parameter_have_their_own_associated_types() {
    same!(|x| x + <u8 as associated::Outer>::sizes() as u32);
}

#[device]
mod refined {
    pub trait Shape {
        fn area(&self) -> u32;
    }

    pub struct Square(u32);

    impl Square {
        pub fn area(&self) -> u32 {
            self.0 * self.0
        }
    }

    impl Shape for Square {
        fn area(&self) -> u32 {
            self.0
        }
    }

    pub trait Draw {
        fn draw(&self) -> impl Shape;

        fn sides(&self) -> impl Iterator<Item = u32> {
            0..self.draw().area() % 5
        }
    }

    impl Draw for u32 {
        fn draw(&self) -> Square {
            Square(*self)
        }
    }

    pub fn generic(it: impl Draw) -> u32 {
        it.draw().area()
    }

    pub fn concrete(x: u32) -> u32 {
        x.draw().area() + x.sides().sum::<u32>()
    }
}

#[test]
fn an_impl_may_show_what_its_trait_returns() {
    same!(|x| refined::concrete(x) ^ refined::generic(x));
}

#[test]
fn a_bare_constant_has_its_types_methods() {
    #[cfg(not(any()))]
    use core::f32::consts::PI;

    #[device]
    trait Floor {
        fn floor(self) -> Self;
    }

    #[device]
    impl Floor for f32 {
        fn floor(self) -> f32 {
            7.0
        }
    }

    same!(|x| {
        let floor: f32 = PI.floor();
        x + floor as u32
    });
}

#[test]
fn a_type_that_only_mentions_a_closure_may_be_copy() {
    #[device]
    fn marker<T>(_: &T) -> core::marker::PhantomData<T> {
        core::marker::PhantomData
    }

    same!(|x| {
        let mut count = 0;
        let marker = marker(&|| count += 1);
        let mut pair = (marker, 1);
        let mut replace = || {
            let _copy = pair;
            pair = (marker, x);
        };
        replace();
        pair.1
    });
}

#[device]
mod pointers {
    pub fn next(x: u32) -> u32 {
        x + 1
    }

    pub fn twice(x: u32) -> u32 {
        x * 2
    }

    pub const STEPS: [fn(u32) -> u32; 2] = [next, twice];

    #[derive(PartialEq, Eq)]
    pub struct Step(pub fn(u32) -> u32);

    impl core::ops::Mul<fn(u32) -> u32> for Step {
        type Output = u32;

        fn mul(self, other: fn(u32) -> u32) -> u32 {
            other(self.0(5))
        }
    }
}

#[test]
fn function_pointers_are_compared_and_made_by_the_only_impl() {
    use pointers::{STEPS, Step, next, twice};
    same!(|x| {
        let step = STEPS[x as usize % 2];
        let tests = [
            step == next,
            step != STEPS[1],
            Step(step) == Step(twice),
            core::ptr::fn_addr_eq(step, STEPS[0]),
        ];
        tests
            .iter()
            .fold(Step(step) * twice + Step(step) * |y| y + 3, |all, &it| all * 2 + it as u32)
    });
}

#[test]
fn a_branch_is_coerced_to_a_type_that_an_impl_gave_elsewhere() {
    use pointers::{Step, next};
    same!(|x| {
        let steps = [Step(next), Step(next)];
        let all: &[Step] = steps.as_ref();
        let some = if x > 1 { all } else { &steps };
        some[1].0(x)
    });
}

#[device]
mod two_traits {
    struct Span<T: Copy>(T);

    trait Lent {
        fn get(&self) -> u32 {
            1
        }
    }

    trait Taken: Sized {
        fn get(self) -> u32 {
            2
        }
    }

    impl<T: Copy> Lent for Span<T> {}
    impl<T: Copy> Taken for Span<T> {}

    pub fn measure<T: Copy>(value: T) -> u32 {
        Span(value).get()
    }
}

#[test]
fn two_traits_give_a_bounded_type_one_method() {
    same!(|x| x + two_traits::measure(x));
}

#[device]
mod local {
    pub trait Any {
        fn any(&self) -> u32 {
            2
        }
    }

    impl<T> Any for T {}

    pub fn types(x: u32) -> u32 {
        trait Long {
            const LEN: usize = 2;
        }
        #[derive(Clone)]
        struct Plain(u32);
        impl Long for Plain {}
        struct Bounded<T: Long>(T);
        impl<T: Long> core::ops::Deref for Bounded<T> {
            type Target = [u32; 1];

            fn deref(&self) -> &[u32; 1] {
                &[5]
            }
        }
        fn first<T: Long>(it: Bounded<T>) -> u32 {
            it[0] + it.any()
        }
        mod inner {
            pub struct Unit;
        }
        let moved = Plain(x).clone();
        let take = || first(Bounded(moved));
        take() + inner::Unit.any() + [x; Plain::LEN][1]
    }
}

#[test]
fn rustc_confirms_what_a_functions_own_types_lack() {
    same!(|x| local::types(x));
}

#[test]
fn assert_ne_calls_eq() {
    use core::cell::Cell;

    #[device]
    #[derive(Debug)]
    struct Watched(Cell<u32>);

    #[device]
    impl PartialEq for Watched {
        fn eq(&self, _: &Self) -> bool {
            self.0.replace(1) == u32::MAX
        }

        fn ne(&self, _: &Self) -> bool {
            self.0.replace(2) != u32::MAX
        }
    }

    same!(|x| {
        let watched = Watched(Cell::new(x));
        assert_ne!(watched, watched);
        watched.0.get()
    });
}

#[device]
mod repeated {
    pub type Pair<T> = (T, T);
    pub type Either<T> = Result<T, T>;
    pub type Square<const N: usize> = Grid<N, N>;
    pub type Even<T> = Sides<T, T>;

    pub struct Sides<L, R = L> {
        pub left: L,
        pub right: R,
    }

    pub struct Grid<const ROWS: usize, const COLUMNS: usize>(pub [[u32; COLUMNS]; ROWS]);

    impl<const ROWS: usize, const COLUMNS: usize> Grid<ROWS, COLUMNS> {
        pub fn from_column(column: [u32; ROWS]) -> Self {
            Grid(column.map(|x| [x; COLUMNS]))
        }
    }

    /// Tells whether a reference has been coerced to one with fewer steps.
    pub trait Steps<Other = Self> {
        fn steps(self, other: Other) -> u32;
    }

    impl Steps for &u32 {
        fn steps(self, _: &u32) -> u32 {
            1
        }
    }

    impl Steps<&&u32> for &u32 {
        fn steps(self, _: &&u32) -> u32 {
            2
        }
    }
}

#[test]
fn an_alias_or_a_default_repeats_what_is_inferred() {
    use repeated::{Either, Even, Pair, Sides, Square, Steps};

    same!(|x| {
        let (left, right): Pair<_> = (&x, &&x);
        left.steps(right)
    });
    same!(|x| {
        let sides = Even { left: &x, right: &&x };
        sides.left.steps(sides.right)
    });
    same!(|x| {
        let sides = Sides::<_> { left: &x, right: &&x };
        sides.left.steps(sides.right)
    });
    same!(|x| <_ as Steps>::steps(&x, &&x));
    same!(|x| {
        let pair: Pair<_> = (x as u8, 0);
        pair.1.leading_zeros()
    });
    same!(|x| Either::Ok(x).unwrap_or_else(|error| error.count_ones()));
    same!(|x| Square::from_column([x, 2, 3]).0[0].iter().sum());
}

#[test]
fn a_functions_own_type_may_be_an_operand_or_behind_a_reference() {
    #[device]
    fn scaled(x: u32) -> u32 {
        struct Row([u32; 2]);

        impl core::ops::Mul<Row> for u32 {
            type Output = Row;

            fn mul(self, row: Row) -> Row {
                Row(row.0.map(|it| it * self))
            }
        }

        impl<'a> IntoIterator for &'a Row {
            type Item = &'a u32;
            type IntoIter = core::slice::Iter<'a, u32>;

            fn into_iter(self) -> Self::IntoIter {
                self.0.iter()
            }
        }

        (&(x * Row([2, 3]))).into_iter().sum()
    }

    same!(|x| scaled(x));
}

#[device]
mod projected {
    use core::ops::{Index, IndexMut, Not};

    pub trait Picked: Copy {
        const POSITION: usize;
    }

    impl<const N: usize> Picked for &[u32; N] {
        const POSITION: usize = 0;
    }

    impl Picked for &[u32] {
        const POSITION: usize = 1;
    }

    /// Gives the first of two, or the second if their type is the slice.
    pub fn pick<T: Picked>(first: T, second: T) -> T {
        [first, second][T::POSITION]
    }

    pub struct Table(pub &'static [u32]);

    impl Not for Table {
        type Output = &'static [u32];

        fn not(self) -> Self::Output {
            if true { pick(&[1], &[2]) } else { pick(&[3], &[4]) }
        }
    }

    impl Index<bool> for Table {
        type Output = &'static [u32];

        fn index(&self, _: bool) -> &Self::Output {
            &self.0
        }
    }

    impl IndexMut<bool> for Table {
        fn index_mut(&mut self, _: bool) -> &mut Self::Output {
            &mut self.0
        }
    }

    pub type Row = <Table as Not>::Output;

    pub struct Holder<T: Not> {
        pub row: T::Output,
    }

    pub const ROWS: [Row; 2] = [&[1], &[2, 3]];
}

#[test]
fn an_associated_type_is_expected_like_any_other() {
    use projected::{Holder, ROWS, Row, Table, pick};

    same!(|x| (!Table(&[]))[0] + x);
    same!(|x| ROWS[x as usize % 2][0]);
    same!(|x| {
        let row: Row = if x > 1 { pick(&[1], &[2]) } else { pick(&[3], &[4]) };
        row[0]
    });
    same!(|x| {
        let row = || -> Row {
            loop {
                break pick(&[1], &[2]);
            }
        };
        row()[0] + x
    });
    same!(|x| {
        let holder = Holder::<Table> { row: if x > 1 { pick(&[1], &[2]) } else { &[3] } };
        holder.row[0]
    });
    same!(|x| {
        let mut table = Table(&[]);
        table[true] = if true { pick(&[1], &[2]) } else { &[3] };
        table.0[0] + x
    });
    same!(|x| {
        let mut sum = x;
        for mut row in ROWS {
            row = if true { pick(&[1], &[2]) } else { row };
            sum += row[0];
        }
        sum
    });
}

#[test]
fn a_cast_to_an_inferred_type_coerces_a_reference() {
    same!(|x| {
        let (slice, number): (&[u32], &u32) = (&[x, 1] as _, &&x as _);
        slice.len() as u32 + number
    });
}

#[test]
fn a_rest_in_parentheses_assigns_a_tuple() {
    same!(|x| {
        let first;
        (first, (..)) = (x, (1, 2));
        (..) = (x, x);
        first
    });
}

#[test]
fn a_later_element_is_hinted_by_the_first_alone() {
    use projected::pick;

    same!(|x| [&[7], &[x][..], pick(&[1], &[2])][2][0]);
}

#[test]
fn a_slice_hints_at_the_elements_of_a_branch_but_not_of_a_repeat() {
    use projected::{Row, pick};

    same!(|x| {
        let rows: &[Row] = &if x > 1 { [pick(&[1], &[2])] } else { [&[3]] };
        rows[0][0]
    });
    same!(|x| {
        let rows: &[Row] = &match x {
            0 => [&[3]],
            _ => [pick(&[1], &[2])],
        };
        rows[0][0]
    });
    same!(|x| {
        let rows: &[Row] = &[if x > 1 { pick(&[1], &[2]) } else { &[3][..] }; 2];
        rows[0][0]
    });
}

#[test]
fn a_cast_hints_at_a_list_in_a_block_but_not_at_a_repeat() {
    use projected::{Row, pick};

    same!(|x| ({ [if x > 1 { pick(&[1], &[2]) } else { &[3][..] }] } as [Row; 1])[0][0]);
    same!(|x| ([if x > 1 { pick(&[1], &[2]) } else { &[3][..] }; 2] as [Row; 2])[0][0]);
}

#[test]
fn no_hint_passes_a_ref_binding_a_closure_or_an_open_branch() {
    use projected::{Row, pick};

    same!(|x| {
        let ref row: Row = if x > 1 { pick(&[1], &[2]) } else { &[3][..] };
        row[0]
    });
    same!(|x| {
        let pass = |row| row;
        let row: Row = pass(pick(&[1], &[2]));
        row[0] + x
    });
    same!(|x| {
        let row = if x > 0 {
            'row: {
                if x == 1 {
                    break 'row &[3][..];
                }
                pick(&[1], &[2])
            }
        } else {
            &[4]
        };
        row[0]
    });
}

#[device]
mod operands {
    use core::ops::{Add, Deref, Not};

    pub fn call(make: impl FnOnce() -> &'static [u32]) -> u32 {
        make()[0]
    }

    pub struct Inner(pub u32);
    pub struct Outer(pub Inner, pub Inner);

    impl Deref for Outer {
        type Target = Inner;

        fn deref(&self) -> &Inner {
            &self.0
        }
    }

    impl<'a> Not for &'a Inner {
        type Output = &'a Inner;

        fn not(self) -> &'a Inner {
            self
        }
    }

    impl<'a> Not for &'a Outer {
        type Output = &'a Inner;

        fn not(self) -> &'a Inner {
            &self.1
        }
    }

    pub struct Wrapped<T>(pub T);

    impl Add<Wrapped<&[u32]>> for char {
        type Output = u32;

        fn add(self, row: Wrapped<&[u32]>) -> u32 {
            row.0[0]
        }
    }
}

#[test]
fn a_break_knows_the_bounds_on_its_loops_type() {
    same!(|x| x + operands::call(loop {
        break || projected::pick(&[1], &[2]);
    }));
}

#[test]
fn a_block_is_coerced_under_an_operator() {
    use operands::{Inner, Outer};

    same!(|x| {
        let outer = &Outer(Inner(x), Inner(5));
        let (first, second): (&Inner, &&Inner) = (!{ outer }, &{ outer });
        first.0 + 2 * second.0
    });
}

#[test]
fn the_only_impl_decides_what_is_added_to_a_char() {
    use operands::Wrapped;

    same!(|x| x + ('a' + Wrapped(projected::pick(&[1], &[2]))));
}
