//! Patterns that look like bindings, and alternatives whose order is open.
#![allow(warnings)]
use kernel_runtime::prelude::*;

#[device]
enum Side {
    left,
    right,
}

#[kernel]
fn a_variant_in_an_inner_function() -> u32 {
    use Side::*;
    fn is_left(side: Side) -> bool {
        matches!(side, left)
    }
    is_left(right) as u32
}

#[kernel]
fn a_constant_in_a_length() -> usize {
    [0; {
        const one: u8 = 1;
        if let one = 2 { 1 } else { 2 }
    }]
    .len()
}

#[device]
const limit: u32 = 3;

#[kernel]
fn a_constant_that_hygiene_would_rename(x: u32) -> u32 {
    macro_rules! at_limit {
        ($then:expr) => {
            if let limit = x { $then } else { 0 }
        };
    }
    at_limit!(limit)
}

#[kernel]
fn alternatives_behind_a_test(a: u32, b: u32) -> u32 {
    match (Some((a, b)), (b, a)) {
        (Some((x, _) | (_, x)), (y, _) | (_, y)) if x == y => x,
        _ => 0,
    }
}

#[kernel]
fn alternatives_after_the_rest(a: u32, b: u32) -> u32 {
    match [(a, b), (b, a)] {
        [.., (x, _) | (_, x), (y, _) | (_, y)] if x == y => x,
        _ => 0,
    }
}

fn main() {}
