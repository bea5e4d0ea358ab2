//! A program of several files, with `#[device]` on single items and host code among them.

#[macro_use]
mod macros;
mod body;
mod choices;
mod corners;
mod crowded;
mod forces;
mod globs;
mod imports;
mod inference;
mod namespaces;
mod patterns;
mod replicas;
mod rivals;
mod units;
mod written;

use kernel_runtime::prelude::*;

use self::body::Body;
use self::forces::Spring;
use self::units::Energy as _;
use crate::linking::same;

#[test]
fn impls_come_from_any_file_and_types_form_cycles() {
    same!(|x| {
        let mut body = Body::at(x);
        body += Spring { stiffness: 3 }.pull(body);
        body.anchor().stiffness ^ body.speed.0
    });
}

#[test]
fn a_trait_is_in_scope_by_an_import_of_its_file() {
    #[kernel]
    fn run(x: u32) -> (u32, u32) {
        (Body::at(x).energy(), x.energy())
    }
    crate::devices::each_device(|device| {
        assert_eq!(run(9).launch(device, 1).unwrap(), (Body::at(9).energy(), 9.energy()));
    });
}

#[test]
fn a_macro_comes_from_another_file() {
    same!(|x| cube!(x + 1));
}

#[test]
fn host_code_stands_among_device_code() {
    assert_eq!(Body::parse("7").map(|body| body.to_string()), Some("at 7".into()));
}

#[device]
mod gray {
    pub trait Encode {
        fn encode(self) -> u32;
    }

    impl Encode for u32 {
        fn encode(self) -> u32 {
            self ^ (self >> 1)
        }
    }

    pub fn parity(x: u32) -> u32 {
        x.encode().count_ones() & 1
    }
}

#[device]
mod zigzag {
    pub trait Encode {
        fn encode(self) -> u32;
    }

    impl Encode for u32 {
        fn encode(self) -> u32 {
            self << 1
        }
    }
}

#[test]
fn a_trait_that_a_glob_imports_wins_over_one_out_of_scope() {
    use self::zigzag::*;
    same!(|x| x.encode() + gray::parity(x));
}

#[device]
mod widths {
    pub trait Width {
        const BITS: u32;
    }

    impl Width for u8 {
        const BITS: u32 = 8;
    }

    pub fn bits<T: Width>(_: T) -> u32 {
        T::BITS
    }
}

#[device]
impl widths::Width for i32 {
    const BITS: u32 = 32;
}

#[cfg(any())]
#[device]
impl widths::Width for i64 {
    const BITS: u32 = 64;
}

#[test]
fn an_impl_from_elsewhere_decides_a_literals_type() {
    same!(|x| x + widths::bits(1) + widths::bits(1u8));
}

#[device]
const fn r#match(x: u32) -> u32 {
    x.rotate_left(5)
}

/// A device item with a standard name needs no path.
#[device]
fn min(a: u32, b: u32) -> u32 {
    r#match(a) ^ b
}

#[device]
fn mixed(x: u32) -> u32 {
    min(x, 3)
}

#[test]
fn a_device_item_wins_over_a_standard_one() {
    same!(|x| mixed(x));
}
