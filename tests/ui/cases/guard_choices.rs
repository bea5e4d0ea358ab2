//! Types that the only impl in sight decides, and members that rustc passes over.
#![allow(warnings)]
use kernel_runtime::prelude::*;

mod a_method_beside_a_bounded_one {
    use super::*;

    #[device]
    pub struct W<T>(T);

    #[device]
    pub struct N;

    #[device]
    impl<T: core::fmt::Debug> W<T> {
        fn f(&self) -> u32 {
            1
        }
    }

    impl W<N> {
        fn f(self) -> u32 {
            2
        }
    }

    #[device]
    trait F {
        fn f(self) -> u32;
    }

    #[device]
    impl<T> F for W<T> {
        fn f(self) -> u32 {
            3
        }
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        W(N).f()
    }
}

mod a_closure_that_stays_one {
    use super::*;

    #[device]
    pub struct W;

    #[device]
    trait Go<F> {
        fn go(self, f: F) -> u32;
    }

    #[device]
    impl Go<fn(u32) -> u32> for W {
        fn go(self, f: fn(u32) -> u32) -> u32 {
            1
        }
    }

    impl<F: Fn(u8) -> u8> Go<F> for W {
        fn go(self, f: F) -> u32 {
            2
        }
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        W.go(|x| x)
    }
}

mod a_bare_constant {
    use super::*;

    #[cfg(all())]
    use core::f64::consts::PI;

    #[device]
    trait Fl {
        fn w(self) -> u32;
    }

    #[device]
    impl Fl for f32 {
        fn w(self) -> u32 {
            1
        }
    }

    impl Fl for f64 {
        fn w(self) -> u32 {
            2
        }
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        PI.w()
    }
}

mod a_deref_in_a_merge {
    use super::*;

    #[device]
    pub struct A(u8);

    #[device]
    pub struct B(u32);

    #[device]
    impl core::ops::Deref for A {
        type Target = B;
        fn deref(&self) -> &B {
            &B(1)
        }
    }

    impl core::ops::Deref for B {
        type Target = A;
        fn deref(&self) -> &A {
            &A(1)
        }
    }

    #[device]
    fn size<T>(_: &T) -> u32 {
        size_of::<T>() as u32
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        let r = if a > 1 { &A(0) } else { &B(0) };
        size(r)
    }
}

mod a_member_that_decides_a_type {
    use super::*;

    #[device]
    trait One<T> {}

    #[device]
    impl One<u8> for () {}

    impl One<u16> for () {}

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
    impl W<u16> {
        fn which(&self) -> u32 {
            1
        }
    }

    #[device]
    trait Which {
        fn which(&self) -> u32 {
            2
        }
    }

    #[device]
    impl<T> Which for W<T> {}

    #[kernel]
    fn run(a: u32) -> u32 {
        one(a).which()
    }
}

mod a_copy_with_another_bound {
    use super::*;

    #[device]
    pub struct W<T>(core::marker::PhantomData<T>, u32);

    #[device]
    trait M {}

    impl<T> M for T {}

    #[device]
    impl<T: M> Clone for W<T> {
        fn clone(&self) -> Self {
            *self
        }
    }

    #[device]
    impl<T: M> Copy for W<T> {}

    #[device]
    fn g<T>(a: u32) -> u32 {
        let mut v = W::<T>(core::marker::PhantomData, a);
        let mut c = || {
            let w = v;
            v = W(core::marker::PhantomData, 9);
        };
        c();
        v.1
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        g::<u8>(a)
    }
}

mod a_private_method {
    use super::*;

    #[device]
    mod m {
        pub struct W(pub u32);
        impl W {
            fn bump(&mut self) {
                self.0 += 1
            }
        }
    }

    trait Bump {
        fn bump(&self) {}
    }

    impl Bump for &mut m::W {}

    #[kernel]
    fn run(a: u32) -> u32 {
        let mut w = m::W(a);
        (&mut w).bump();
        w.0
    }
}

mod a_private_supertrait {
    use super::*;

    #[device]
    mod m {
        trait Sealed {
            fn f(&self) -> u32 {
                1
            }
            const K: u32 = 10;
        }
        impl Sealed for u32 {}
        pub trait Pub: Sealed {}
        impl Pub for u32 {}
    }

    #[device]
    trait Other {
        fn f(&self) -> u32 {
            2
        }
        const K: u32 = 20;
    }

    #[device]
    impl<T> Other for T {}

    #[device]
    fn g<T: m::Pub>(t: T) -> u32 {
        t.f() + T::K
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        g(a)
    }
}

/// Stands for an attribute macro that the crate's files do not show to be one.
mod clippy {
    pub use kernel_runtime::__private::discard;
}

mod a_removed_import {
    use super::*;

    #[device]
    mod m {
        pub trait Tr {
            fn f(self) -> u32;
            const K: u32 = 1;
        }
        impl Tr for u32 {
            fn f(self) -> u32 {
                1
            }
        }
    }

    trait Rival {
        fn f(&self) -> u32 {
            2
        }
    }

    impl Rival for u32 {}

    #[crate::clippy::discard]
    use m::Tr as _;

    #[kernel]
    fn run(a: u32) -> u32 {
        a.f()
    }
}

mod a_removed_import_in_a_path {
    use super::*;

    #[device]
    mod m {
        pub trait Tr {
            const K: u32 = 1;
        }
        impl Tr for u32 {}
    }

    trait Rival {
        const K: u32 = 2;
    }

    impl Rival for u32 {}

    #[crate::clippy::discard]
    use m::Tr as _;

    #[kernel]
    fn run(a: u32) -> u32 {
        u32::K
    }
}

mod a_unit_struct_in_a_pattern {
    use super::*;

    #[device]
    pub struct Marker;

    #[kernel]
    fn run(a: u32) -> u32 {
        let Marker = &Marker;
        size_of_val(&Marker) as u32
    }
}

mod a_local_copy {
    use super::*;

    #[device]
    trait M {}

    impl<T> M for T {}

    #[kernel]
    fn run(a: u32) -> u32 {
        struct W<T>(core::marker::PhantomData<T>, u32);
        impl<T: M> Clone for W<T> {
            fn clone(&self) -> Self {
                *self
            }
        }
        impl<T: M> Copy for W<T> {}
        let mut v = W::<u8>(core::marker::PhantomData, a);
        let mut c = || {
            let w = v;
            v = W(core::marker::PhantomData, 9);
        };
        c();
        v.1
    }
}

mod a_local_method {
    use super::*;

    #[device]
    trait M {}

    impl M for u8 {}

    #[device]
    trait F {
        fn f(&self) -> u32 {
            2
        }
    }

    #[device]
    impl<T> F for T {}

    #[kernel]
    fn run(a: u32) -> u32 {
        struct W<T>(T);
        impl<T: M> W<T> {
            fn f(&self) -> u32 {
                1
            }
        }
        W(1u8).f()
    }
}

mod a_local_index {
    use super::*;

    type Al = usize;

    #[kernel]
    fn run(a: u32) -> u32 {
        struct W;
        impl core::ops::Deref for W {
            type Target = [u32; 1];
            fn deref(&self) -> &[u32; 1] {
                &[2]
            }
        }
        impl core::ops::Index<Al> for W {
            type Output = u32;
            fn index(&self, _: usize) -> &u32 {
                &1
            }
        }
        W[0]
    }
}

#[no_implicit_prelude]
mod without_the_prelude {
    use ::kernel_runtime::prelude::*;

    #[device]
    pub trait Max {
        fn max(self, other: u32) -> u32;
    }

    #[device]
    impl Max for u32 {
        fn max(self, _: u32) -> u32 {
            77
        }
    }

    #[device]
    pub fn larger(a: u32) -> u32 {
        a.max(1)
    }
}

mod an_import_that_may_be_removed {
    use super::*;

    #[device]
    mod m {
        pub trait Tr {
            fn f(self) -> u32;
        }
        impl Tr for u32 {
            fn f(self) -> u32 {
                1
            }
        }
    }

    trait Rival {
        fn f(&self) -> u32 {
            2
        }
    }

    impl Rival for u32 {}

    #[cfg_attr(all(), kernel_runtime::__private::discard)]
    use m::Tr as _;

    #[kernel]
    fn run(a: u32) -> u32 {
        a.f()
    }
}

fn main() {}
