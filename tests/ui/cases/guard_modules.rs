#![allow(warnings)]
use kernel_runtime::__private::discard as rewrite;
use kernel_runtime::prelude::*;

#[device]
#[rewrite]
mod rewritten {}

#[kernel]
fn a_rewritten_module() {
    #[rewrite]
    mod inner {}
}

#[kernel]
fn a_private_field() -> u32 {
    mod inner {
        pub struct Open {
            pub value: u32,
        }

        pub struct Closed {
            value: u32,
            open: Open,
        }

        impl core::ops::Deref for Closed {
            type Target = Open;

            fn deref(&self) -> &Open {
                &self.open
            }
        }

        pub const CLOSED: Closed = Closed { value: 1, open: Open { value: 2 } };
    }
    inner::CLOSED.value
}

trait Plain: Sized {
    fn folded(self) -> Self {
        self
    }
}

impl Plain for u32 {}

mod under_an_outer_cfg {
    use test_helper::chosen::*;

    use crate::Plain;

    #[crate::kernel]
    fn run(x: u32) -> u32 {
        x.folded()
    }
}

mod under_an_inner_cfg {
    mod backend {
        #![cfg(not(any()))]
    }

    mod backend {
        #![cfg(any())]
        pub use test_helper::bits::Folded as _;
    }

    use self::backend::*;
    use crate::Plain;

    #[crate::kernel]
    fn run(x: u32) -> u32 {
        x.folded()
    }
}

fn main() {}
