//! Bounds that hold for rustc only by an impl that is not device code.
#![allow(warnings)]
use kernel_runtime::prelude::*;

mod a_second_bound_decides {
    use super::*;

    #[device]
    trait One<T> {}

    #[device]
    impl One<u8> for () {}

    impl One<u16> for () {}

    #[device]
    trait Two<T> {}

    #[device]
    impl Two<u16> for () {}

    #[device]
    pub struct W<T>(Option<T>);

    #[device]
    fn one<T>(_: u32) -> W<T>
    where
        (): One<T>,
    {
        W(None)
    }

    #[device]
    impl<T> W<T> {
        fn two(self) -> u32
        where
            (): Two<T>,
        {
            size_of::<T>() as u32
        }
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        one(a).two()
    }
}

mod a_projection_in_generic_code {
    use super::*;

    #[device]
    trait Tr {
        type Out;
    }

    #[device]
    trait M {}

    #[device]
    impl<T: M> Tr for T {
        type Out = u8;
    }

    #[device]
    pub struct N<T>(T);

    impl<T> Tr for N<T> {
        type Out = u64;
    }

    #[device]
    fn size<T>(t: T) -> u32 {
        size_of::<<N<T> as Tr>::Out>() as u32
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        size(a)
    }
}

fn main() {}
