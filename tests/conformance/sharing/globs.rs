//! What a glob does not bring, because it is private or hidden.

use kernel_runtime::prelude::*;

use crate::linking::same;

mod prelude {
    #[allow(unused_imports, reason = "its namesakes are private")]
    pub use super::shade::*;
    pub use super::tools::*;
}

#[device]
mod tools {
    pub enum Mode {
        Fast = 1,
    }

    pub fn scale(x: u32) -> u32 {
        x * 2
    }

    pub fn line<T>(_: T) -> u32 {
        3
    }
}

mod shade {
    #[allow(unused_imports, reason = "all its items are hidden")]
    use super::prelude::*;

    #[super::device]
    enum Mode {
        Fast = 7,
    }

    #[super::device]
    fn scale(x: u32) -> u32 {
        super::prelude::scale(x) * 100 + line(x) + Mode::Fast as u32
    }

    #[super::device]
    fn line<T>(_: T) -> u32 {
        40
    }

    pub mod child {
        use super::super::prelude::Mode::{self};
        use super::super::prelude::*;

        #[kernel_runtime::prelude::device]
        pub fn value(x: u32) -> u32 {
            scale(x) + line(x) + super::scale(x) + Mode::Fast as u32
        }
    }
}

#[test]
fn a_private_item_stays_behind_a_glob_that_cannot_see_it() {
    same!(|x| shade::child::value(x));
}

#[device]
#[allow(unused_imports, reason = "its only trait in use is hidden")]
mod floored {
    use core::ops::*;

    pub trait Rem {
        fn rem(self, by: i32) -> i32;
    }

    impl Rem for i32 {
        fn rem(self, by: i32) -> i32 {
            self.rem_euclid(by)
        }
    }

    pub fn value(x: u32) -> u32 {
        (-(x as i32)).rem(3) as u32
    }
}

#[test]
fn a_hidden_trait_of_a_standard_glob_is_out_of_scope() {
    same!(|x| floored::value(x));
}

#[device]
trait Unfolded {
    fn folded(self) -> u32;
}

#[device]
impl Unfolded for u32 {
    fn folded(self) -> u32 {
        self + 1
    }
}

#[device]
fn folded_both_ways(x: u32) -> u32 {
    let inside = {
        use test_helper::bits::*;
        Folded::folded(x)
    };
    inside * 10 + x.folded()
}

#[test]
fn a_blocks_glob_keeps_its_trait_to_that_block() {
    same!(|x| folded_both_ways(x));
}

#[cfg(not(any()))]
mod chosen {
    #[super::device]
    pub fn size<T>(_: T) -> u32 {
        size_of::<T>() as u32
    }
}

mod on_the_host {
    #[allow(unused_imports, reason = "its item is hidden")]
    pub use super::chosen::*;

    pub fn size<T>(_: T) -> u32 {
        0
    }
}

#[test]
fn a_generic_item_comes_from_a_module_under_a_cfg() {
    use self::chosen::size;

    #[device]
    fn value(x: u32) -> u32 {
        size(x)
    }

    same!(|x| value(x));
    assert_eq!(on_the_host::size(1), 0);
}

mod reserved {
    #[allow(unused_imports, reason = "its item is hidden")]
    use test_helper::bits::*;
    use test_helper::line;

    #[super::device]
    pub fn value(x: u32) -> u32 {
        line(x) + ::test_helper::bits::line(x)
    }
}

#[test]
fn another_crates_item_of_a_reserved_name_is_imported_by_name() {
    same!(|x| reserved::value(x));
}

#[device]
mod plain_code {
    pub trait Encode {
        fn encode(self) -> u32;
    }

    impl Encode for u32 {
        fn encode(self) -> u32 {
            self
        }
    }
}

mod hiding {
    use kernel_runtime::prelude::*;

    #[allow(unused_imports, reason = "its one item is hidden")]
    use super::plain_code::*;

    #[device]
    trait Encode {
        fn encode(self) -> u32;
    }

    #[device]
    impl Encode for u32 {
        fn encode(self) -> u32 {
            self ^ (self >> 1)
        }
    }

    #[device]
    pub fn encoded(x: u32) -> u32 {
        x.encode()
    }
}

#[test]
fn a_hidden_trait_is_not_in_scope() {
    same!(|x| hiding::encoded(x) + plain_code::Encode::encode(x));
}
