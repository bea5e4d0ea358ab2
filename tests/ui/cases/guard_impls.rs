#![allow(warnings)]
use core::ops::{AddAssign, Deref, Index, Mul};

use kernel_runtime::prelude::*;

#[device]
mod code {
    use super::*;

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

        fn mul(self, _: &Vector) -> u32 {
            1
        }
    }

    impl AddAssign<&[u32]> for Vector {
        fn add_assign(&mut self, _: &[u32]) {}
    }

    pub trait Put<T> {
        fn put(&self, _: T) {}
    }

    impl Put<Option<&u32>> for Vector {}

    pub trait Get<T: Default> {
        fn get(&self) -> T {
            T::default()
        }
    }

    impl Get<u8> for Vector {}

    impl Index<Unit> for [u32] {
        type Output = u32;

        fn index(&self, _: Unit) -> &u32 {
            &1
        }
    }
}

use code::{Get, Put, Unit, Vector};

impl Mul<&Unit> for Vector {
    type Output = u32;

    fn mul(self, _: &Unit) -> u32 {
        2
    }
}

#[kernel]
fn dereferenced(x: u32) -> u32 {
    Vector(x) * &Unit(Vector(x))
}

impl AddAssign<&[u32; 2]> for Vector {
    fn add_assign(&mut self, _: &[u32; 2]) {}
}

#[kernel]
fn made_a_slice(x: u32) {
    let mut vector = Vector(x);
    vector += &[x, x];
}

impl Put<Option<&mut u32>> for Vector {}

#[kernel]
fn made_shared(mut x: u32) {
    Vector(1).put(Some(&mut x));
}

impl Get<i32> for Vector {}

#[kernel]
fn literal_in_a_pattern(x: u32) -> u32 {
    match Some(Vector(x).get()) {
        None | Some(0) => 1,
        _ => 2,
    }
}

#[kernel]
fn range_in_a_pattern(x: u32) -> u32 {
    if let 1..=9 = Vector(x).get() { 1 } else { 2 }
}

impl Index<Unit> for &[u32] {
    type Output = u32;

    fn index(&self, _: Unit) -> &u32 {
        &2
    }
}

#[kernel]
fn indexed_reference(all: &[u32]) -> u32 {
    all[Unit(Vector(0))]
}

fn main() {}
