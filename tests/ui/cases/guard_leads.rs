//! The crate's files suggest another item than the one that rustc finds.

#![allow(warnings)]
use kernel_runtime::prelude::*;

#[device]
mod portable {
    pub fn line<T>(_: T) -> u32 {
        1
    }

    pub fn step<T>(_: T) -> u32 {
        1
    }
}

#[device]
mod refined {
    pub use crate::portable::*;

    pub fn step<T>(_: T) -> u32 {
        2
    }
}

mod hidden_by_another_crates_macro {
    use crate::refined::*;
    use crate::{device, kernel};

    test_helper::unseen_items!();

    #[kernel]
    fn run(x: u32) -> u32 {
        line(x) + step(x)
    }
}

#[kernel]
fn two_globs() -> u32 {
    let low = {
        use test_helper::bits::*;
        MASK
    };
    let wide = {
        use test_helper::*;
        MASK
    };
    wide - low
}

fn main() {}
