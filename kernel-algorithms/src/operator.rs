//! Ways to combine two values.

use kernel_runtime::prelude::*;

pub use self::code::{BuiltIn, Extreme, Max, Min, Operator, Sum};

#[device]
mod code {
    /// An associative way to combine two `T`s, for [`reduce`](crate::reduce()) and the scans.
    ///
    /// An operator is a value, which is passed to the kernels. So it is a `#[repr(C)]` struct, and
    /// its fields, if it has any, are its parameters.
    pub trait Operator<T>: Copy {
        /// Whether the operands may change places. That makes a reduction quicker.
        const COMMUTATIVE: bool = false;

        /// What no elements combine to. Unless there is another [`padding`](Self::padding), it must
        /// leave any other value as it is, on either side.
        fn identity(self) -> T;

        /// A value that leaves any other as it is, on either side, and so can fill a partial tile.
        ///
        /// It is the identity, except for floats: an infinity would replace a NaN, and `0.0` a `-0.0`.
        fn padding(self) -> T {
            self.identity()
        }

        /// Combines two values, of which `a` is the earlier.
        fn combine(self, a: T, b: T) -> T;
    }

    /// Adds. Integers wrap.
    #[derive(Clone, Copy, Debug)]
    #[repr(C)]
    pub struct Sum;

    /// Takes the lesser. NaNs are passed over, as by [`f32::min`], unless there is nothing else.
    #[derive(Clone, Copy, Debug)]
    #[repr(C)]
    pub struct Min;

    /// Takes the greater. NaNs are passed over, as by [`f32::max`], unless there is nothing else.
    #[derive(Clone, Copy, Debug)]
    #[repr(C)]
    pub struct Max;

    /// [`Min`] or [`Max`], so that one kernel serves both.
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Extreme {
        pub greatest: u32,
    }

    impl<T> Operator<T> for Extreme
    where
        Min: Operator<T>,
        Max: Operator<T>,
    {
        const COMMUTATIVE: bool = true;

        fn identity(self) -> T {
            if self.greatest != 0 { Max.identity() } else { Min.identity() }
        }

        fn padding(self) -> T {
            if self.greatest != 0 { Max.padding() } else { Min.padding() }
        }

        fn combine(self, a: T, b: T) -> T {
            if self.greatest != 0 { Max.combine(a, b) } else { Min.combine(a, b) }
        }
    }

    /// Any of the three, so that one kernel serves them all.
    #[derive(Clone, Copy, Debug)]
    #[repr(u32)]
    pub enum BuiltIn {
        Sum,
        Min,
        Max,
    }

    impl<T> Operator<T> for BuiltIn
    where
        Sum: Operator<T>,
        Min: Operator<T>,
        Max: Operator<T>,
    {
        fn identity(self) -> T {
            match self {
                BuiltIn::Sum => Sum.identity(),
                BuiltIn::Min => Min.identity(),
                BuiltIn::Max => Max.identity(),
            }
        }

        fn padding(self) -> T {
            match self {
                BuiltIn::Sum => Sum.padding(),
                BuiltIn::Min => Min.padding(),
                BuiltIn::Max => Max.padding(),
            }
        }

        fn combine(self, a: T, b: T) -> T {
            match self {
                BuiltIn::Sum => Sum.combine(a, b),
                BuiltIn::Min => Min.combine(a, b),
                BuiltIn::Max => Max.combine(a, b),
            }
        }
    }

    macro_rules! operator {
        ($operator:ident, $number:ident, $identity:expr, $padding:expr, $method:ident) => {
            impl Operator<$number> for $operator {
                const COMMUTATIVE: bool = true;

                fn identity(self) -> $number {
                    $identity
                }

                fn padding(self) -> $number {
                    $padding
                }

                fn combine(self, a: $number, b: $number) -> $number {
                    a.$method(b)
                }
            }
        };
    }

    macro_rules! integers {
        ($($integer:ident)*) => {$(
            operator!(Sum, $integer, 0, 0, wrapping_add);
            operator!(Min, $integer, $integer::MAX, $integer::MAX, min);
            operator!(Max, $integer, $integer::MIN, $integer::MIN, max);
        )*};
    }

    macro_rules! floats {
        ($($float:ident)*) => {$(
            operator!(Sum, $float, 0.0, -0.0, add);
            operator!(Min, $float, $float::INFINITY, $float::NAN, min);
            operator!(Max, $float, $float::NEG_INFINITY, $float::NAN, max);
        )*};
    }

    use core::ops::Add;

    integers!(u32 i32 u64 i64 usize isize);
    floats!(f32 f64);
}

/// Calls `$each!(operator, element, operator in the kernel, element in the kernel)` for each of the
/// built-in pairs.
macro_rules! for_each_built_in {
    ($each:ident) => {
        for_each_built_in!(@ $each: u32 u32 u32, i32 u32 i32, f32 f32 f32, f64 f64 f64);
        for_each_built_in!(@ $each: u64 u64 u64, i64 u64 i64, usize u64 u64, isize u64 i64);
    };
    (@ $each:ident: $($element:ident $added:ident $compared:ident),*) => {$(
        $each!(Sum, $element, Sum, $added);
        $each!(Min, $element, Extreme { greatest: 0 }, $compared);
        $each!(Max, $element, Extreme { greatest: 1 }, $compared);
    )*};
}

pub(crate) use for_each_built_in;
