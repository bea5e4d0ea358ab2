//! Types that follow from there being only one impl, as rustc confirms.

// The odd forms are what is tested.
#![allow(
    clippy::needless_borrow,
    clippy::suspicious_arithmetic_impl,
    clippy::unnecessary_mut_passed
)]

use kernel_runtime::prelude::*;

use crate::linking::same;

#[device]
mod code {
    use core::ops::{AddAssign, Deref, Index, Mul};

    #[derive(Clone, Copy, PartialEq)]
    pub struct Vector(pub u32);

    pub struct Unit(pub Vector);

    impl Deref for Unit {
        type Target = Vector;

        fn deref(&self) -> &Vector {
            &self.0
        }
    }

    impl Mul<&Vector> for Vector {
        type Output = u32;

        fn mul(self, other: &Vector) -> u32 {
            self.0 ^ other.0
        }
    }

    impl AddAssign<&[u32]> for Vector {
        fn add_assign(&mut self, all: &[u32]) {
            self.0 += all.iter().sum::<u32>();
        }
    }

    pub trait Put<T> {
        fn put(&self, value: T) -> u32;
    }

    impl<T> Put<Option<&[&[T]]>> for Unit {
        fn put(&self, all: Option<&[&[T]]>) -> u32 {
            all.map_or(0, |all| all.len() as u32)
        }
    }

    impl Put<&u32> for Vector {
        fn put(&self, value: &u32) -> u32 {
            self.0 + value
        }
    }

    pub fn coerced(mut x: u32) -> u32 {
        let (mut vector, unit) = (Vector(x), Unit(Vector(3)));
        vector += &[x, 1];
        vector += if x > 1 {
            &[1, 2, 3]
        } else if x > 0 {
            &[4]
        } else {
            &[]
        };
        vector += match x {
            0 => {
                x += 1;
                &[5, 6]
            }
            _ => &[7],
        };
        let either = if x > 2 { &vector } else { &unit };
        let cast = &[x, 2] as &[u32];
        let product = || vector * &unit + vector * { &&unit } + vector * either;
        product()
            + vector.eq(&unit) as u32
            + unit.put(Some(&[&[x], &[x, x]]))
            + cast[1]
            + vector.put(&mut x)
    }

    pub trait Get<T> {
        fn get(&self) -> T;
    }

    impl Get<u8> for Vector {
        fn get(&self) -> u8 {
            self.0 as u8
        }
    }

    pub fn matched(x: u32) -> u32 {
        let vector = Vector(x);
        let mut pair = (Some(vector.get()), vector.get());
        let first = match &mut pair {
            (Some(0) | None, _) | (_, 1) => 1,
            (Some(low @ 2..=9), other) => u32::from(*low + *other),
            (_, 100..) => 3,
            _ => 4,
        };
        let [0 | 7, ..]: &[_] = &[vector.get(), 1] else { return first };
        if let 1..8 = vector.get() { first + 10 } else { u32::from(matches!(vector.get(), 0)) }
    }

    pub struct Turned(pub usize);

    impl Index<Turned> for [Turned] {
        type Output = usize;

        fn index(&self, at: Turned) -> &usize {
            &self.get(at.0).unwrap().0
        }
    }

    impl Index<Turned> for &[Turned] {
        type Output = usize;

        fn index(&self, at: Turned) -> &usize {
            &self.get(1 - at.0).unwrap().0
        }
    }

    pub fn indexed(x: u32) -> u32 {
        let mut all = [Turned(x as usize), Turned(7)];
        let unique = all.as_mut_slice()[Turned(0)];
        (all.as_slice()[Turned(0)] * 16 + unique) as u32
    }
}

#[test]
fn an_argument_is_coerced_to_suit_the_only_impl() {
    same!(|x| code::coerced(x));
}

#[test]
fn a_pattern_has_the_type_that_the_only_impl_gives() {
    same!(|x| code::matched(x));
}

#[test]
fn a_reference_is_indexed_before_its_slice() {
    same!(|x| code::indexed(x));
}

#[device]
mod labels {
    pub struct Bare;

    pub struct Tagged<T>(pub T);

    pub trait Label {
        fn label(&self) -> u32;
    }

    impl<T: core::fmt::Display> Label for Tagged<T> {
        fn label(&self) -> u32 {
            1
        }
    }

    impl Label for Tagged<Bare> {
        fn label(&self) -> u32 {
            2
        }
    }

    pub fn all(x: u32) -> u32 {
        fn of(it: impl Label) -> u32 {
            it.label()
        }
        Tagged(Bare).label() * 100 + of(Tagged(Bare)) * 10 + of(Tagged(x))
    }
}

#[test]
fn impls_differ_by_a_bound_that_kernels_cannot_check() {
    same!(|x| labels::all(x));
}
