//! Device items that macros write, and device macros that are called by paths.

use core::ops::{Add, Sub};

use kernel_runtime::prelude::*;

use self::rules::halve as half;
use crate::linking::same;

macro_rules! operator {
    ($ty:ident, $name:ident, $method:ident, $op:ident) => {
        /// Wraps.
        #[device]
        impl $name for $ty {
            type Output = $ty;

            fn $method(self, other: $ty) -> $ty {
                $ty(self.0.$op(other.0))
            }
        }
    };
}

macro_rules! units {
    ($($ty:ident = $scale:expr),*) => {$(
        #[device]
        #[derive(Clone, Copy)]
        struct $ty(u32);

        #[device]
        impl Scaled for $ty {
            const SCALE: u32 = $scale * 2;
        }

        operator!($ty, Add, add, wrapping_add);
        operator!($ty, Sub, sub, wrapping_sub);
    )*};
}

#[device]
trait Scaled {
    const SCALE: u32;
}

units!(Inch = 1 + 1, Foot = 12);

#[test]
fn a_macro_writes_lone_impls() {
    same!(|x| (Inch(x) + Inch(Foot::SCALE)).0 ^ (Foot(Inch::SCALE) - Foot(x)).0);
}

macro_rules! widened {
    ($($from:ty),*) => {$(
        #[device]
        impl From<$from> for Foot {
            fn from(inches: $from) -> Foot {
                Foot(inches.0 / 12)
            }
        }
    )*};
}
widened!(Inch, &Inch);

#[test]
fn written_impls_differ_in_punctuation_alone() {
    same!(|x| Foot::from(Inch(x)).0 + Foot::from(&Inch(24)).0);
}

mod rules {
    #[kernel_runtime::prelude::device]
    macro_rules! halve {
        ($x:expr) => {
            $x >> 1
        };
    }

    #[kernel_runtime::prelude::device]
    macro_rules! quarter {
        ($x:expr) => {
            $crate::sharing::written::rules::halve!($x) >> 1
        };
    }

    pub(crate) use {halve, quarter};
}

#[device]
fn by_paths(x: u32) -> u32 {
    rules::quarter!(x + 8) + half!(x) + self::rules::halve!(3)
}

#[test]
fn a_macro_is_called_by_a_path_or_another_name() {
    same!(|x| by_paths(x));
}

macro_rules! module {
    ($name:ident) => {
        mod $name;
    };
}
module!(yards);

#[test]
fn a_macro_declares_a_module_with_a_lone_impl() {
    same!(|x| Foot(x).yards());
}
