//! Names that look like variables or values, and are not.

#![allow(non_snake_case)]

use kernel_runtime::prelude::*;

use crate::linking::same;

#[device]
mod code {
    use Side::*;

    pub enum Side {
        Left,
        Right,
    }

    pub fn alternatives(x: u32) -> u32 {
        let ((None, a, _) | (_, _, a)) = (x.checked_sub(2), 1, 2);
        let pick = |((Left, b, _) | (Right, _, b)): (Side, u32, u32)| b;
        a + pick((if x > 7 { Left } else { Right }, 10, 20))
    }

    pub struct Unit;

    pub fn capitals(Unit: Unit, N: u32) -> u32 {
        let A = N + 1;
        A * N
    }

    pub mod both {
        pub mod step {
            pub const SIZE: u32 = 10;
        }

        pub fn step() -> u32 {
            9
        }
    }

    fn step() -> u32 {
        1
    }

    pub fn module_alone() -> u32 {
        use both::step::{self};
        step() + step::SIZE
    }
}

#[test]
fn an_alternative_may_fail_where_its_pattern_may_not() {
    same!(|x| code::alternatives(x));
}

#[test]
fn a_variable_may_be_capitalised() {
    same!(|x| code::capitals(code::Unit, x));
}

#[test]
fn an_import_of_self_brings_no_value() {
    same!(|x| x + code::module_alone() + code::both::step());
}

#[test]
fn another_crates_items_are_those_at_their_homes() {
    use test_helper::{ORIGIN, width as size};
    same!(|x| x + (size::<u16>() + ORIGIN.0) as u32);
}
