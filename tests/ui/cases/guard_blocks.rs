#![allow(warnings)]
use kernel_runtime::prelude::*;

enum Axis {
    Z = 7,
}

const _: () = {
    #[device]
    const Z: u32 = 31;

    #[kernel]
    fn a_plain_enums_variant() -> u32 {
        use Axis::*;
        Z as u32
    }
};

#[kernel]
fn a_hidden_parameter(max: u32) -> u32 {
    {
        use core::cmp::*;
        let _ = max(1, 2);
    }
    max
}

#[kernel]
fn a_constant_in_lower_case(x: u32) -> u32 {
    const limit: u32 = 3;
    match x {
        limit => 1,
        _ => 2,
    }
}

#[kernel]
fn a_distant_impl(x: u32) -> u32 {
    #[derive(Clone)]
    struct Local(u32);
    const _: () = {
        impl Local {
            fn clone(&self) -> Local {
                Local(0)
            }
        }
    };
    Local(x).clone().0
}

#[device]
mod tagged {
    pub struct Tagged(u32);

    pub const TAGGED: Tagged = Tagged(5);
}

impl core::ops::Deref for tagged::Tagged {
    type Target = (u32,);

    fn deref(&self) -> &(u32,) {
        &(99,)
    }
}

#[kernel]
fn a_private_field() -> u32 {
    tagged::TAGGED.0
}

trait Len {
    fn len(self) -> usize;
}

impl Len for [u32; 1] {
    fn len(self) -> usize {
        2
    }
}

#[kernel]
fn after_a_comment(x: u32) -> usize {
    /// This is an attribute.
    let all = [x];
    all.len()
}

fn main() {}
