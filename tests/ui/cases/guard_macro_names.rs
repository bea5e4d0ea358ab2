#![allow(warnings)]
#[macro_use(cfg)]
extern crate test_helper;

use kernel_runtime::prelude::*;

#[kernel]
fn replaced_for_the_crate() -> bool {
    cfg!(any())
}

#[kernel]
fn replaced_in_a_block() -> u32 {
    use core::column as line;
    line!()
}

mod near {
    #[crate::device]
    macro_rules! next {
        ($x:expr) => {
            $x + 1
        };
    }
    pub(crate) use next;
}

mod far {
    #[crate::device]
    macro_rules! next {
        ($x:expr) => {
            $x + 2
        };
    }
    pub(crate) use next;
}

#[kernel]
fn imported_in_a_block(x: u32) -> u32 {
    use far as near;
    near::next!(x)
}

#[device]
const MASK: u32 = 1;

macro_rules! with_two_crates {
    () => {
        test_helper::mask_plus!($crate::MASK);
    };
}
with_two_crates!();

fn main() {}
