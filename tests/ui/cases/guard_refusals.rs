//! What rustc cannot be asked about.
#![allow(warnings)]
use kernel_runtime::prelude::*;

mod a_type_and_a_constant {
    use super::*;

    #[device]
    trait T {
        type N;
        const N: u8;
    }

    #[device]
    impl T for u8 {
        const N: u8 = 1;
        type N = u32;
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        size_of::<<u8 as T>::N>() as u32
    }
}

mod an_expression_that_never_ends {
    use super::*;

    #[device]
    trait W {
        fn w(&self) -> u32;
    }

    #[device]
    impl W for fn() -> ! {
        fn w(&self) -> u32 {
            1
        }
    }

    #[device]
    impl W for fn() {
        fn w(&self) -> u32 {
            2
        }
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        let p: fn() -> _ = || panic!();
        p.w()
    }
}

mod a_foreign_function {
    use super::*;

    #[device]
    fn abs(x: i32) -> i32 {
        77
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        unsafe extern "C" {
            safe fn abs(x: i32) -> i32;
        }
        abs(-3) as u32
    }
}

mod a_renamed_crate {
    use super::*;

    #[device]
    mod m {
        pub mod cmp {
            pub fn max(a: u32, b: u32) -> u32 {
                77
            }
        }
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        extern crate core as m;
        m::cmp::max(a, 1)
    }
}

mod a_blocks_unit_struct {
    use super::*;

    #[kernel]
    fn run(a: u32) -> u32 {
        struct U;
        let U = &U;
        size_of_val(&U) as u32
    }
}

mod a_coercion_in_a_merge {
    use super::*;

    #[device]
    trait One<T> {}

    #[device]
    impl One<&'static [u8]> for () {}

    impl One<&'static [u8; 2]> for () {}

    #[device]
    fn one<T>() -> Option<T>
    where
        (): One<T>,
    {
        None
    }

    #[device]
    fn size<T>(_: T) -> u32 {
        size_of::<T>() as u32
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        let o = one();
        let r = match o {
            Some(x) => x,
            None => b"ab",
        };
        size(r)
    }
}

mod a_coercion_in_an_assignment {
    use super::*;

    #[device]
    trait One<T> {}

    #[device]
    impl One<&'static [u8]> for () {}

    impl One<&'static [u8; 2]> for () {}

    #[device]
    fn one<T>(_: &Option<T>) -> u32
    where
        (): One<T>,
    {
        size_of::<T>() as u32
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        let o = None;
        let n = one(&o);
        if let Some(mut x) = o {
            (x,) = (b"ab",);
        }
        n
    }
}

mod a_pointers_lifetimes {
    use super::*;

    #[device]
    trait W {
        fn w(&self) -> u32;
    }

    #[device]
    impl W for fn(&'static u8) {
        fn w(&self) -> u32 {
            1
        }
    }

    impl W for fn(&u8) {
        fn w(&self) -> u32 {
            2
        }
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        let p: fn(&u8) = |_| ();
        p.w()
    }
}

mod a_pointer_in_a_bound {
    use super::*;

    #[device]
    trait W {
        fn w(&self) -> u32;
    }

    #[device]
    impl<F: Fn(&u8)> W for F {
        fn w(&self) -> u32 {
            1
        }
    }

    impl W for fn(&'static u8) {
        fn w(&self) -> u32 {
            2
        }
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        let p: fn(&'static u8) = |_| ();
        p.w()
    }
}

mod a_pointer_twice {
    use super::*;

    #[device]
    trait W {
        fn w(&self) -> u32;
    }

    #[device]
    impl<T> W for (T, T) {
        fn w(&self) -> u32 {
            1
        }
    }

    impl W for (fn(&'static u8), fn(&u8)) {
        fn w(&self) -> u32 {
            2
        }
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        let p: (fn(&'static u8), fn(&u8)) = (|_| (), |_| ());
        p.w()
    }
}

mod a_pointers_own_method {
    use super::*;

    #[device]
    pub struct S<T>(T);

    #[device]
    impl S<fn(&'static u8)> {
        fn w(&self) -> u32 {
            1
        }
    }

    #[device]
    trait W {
        fn w(&self) -> u32 {
            2
        }
    }

    #[device]
    impl<T> W for S<T> {}

    #[kernel]
    fn run(a: u32) -> u32 {
        let p: fn(&u8) -> () = |_| ();
        S(p).w()
    }
}

mod a_local_drop {
    use super::*;

    use core::ops::Drop as Bye;

    type Al = u8;

    #[kernel]
    fn run(a: u32) -> u32 {
        use core::cell::Cell;
        struct W<'a>(&'a Cell<u32>);
        impl Host for W<'_> {
            fn drop(&mut self) {
                self.0.set(9)
            }
        }
        let c = Cell::new(a);
        {
            W(&c);
        }
        c.get()
    }

    #[cfg(all())]
    use core::ops::Drop as Host;
}

mod a_local_impl_that_names_host_code {
    use super::*;

    #[device]
    trait Rank {
        fn rank(&self) -> u32;
    }

    #[device]
    impl<T: core::fmt::Debug> Rank for T {
        fn rank(&self) -> u32 {
            1
        }
    }

    type Byte = u8;

    #[device]
    fn rank<T: Rank>(value: T) -> u32 {
        value.rank()
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        struct W<T>(T);
        impl Rank for W<Byte> {
            fn rank(&self) -> u32 {
                2
            }
        }
        rank(W(1u8))
    }
}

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

mod a_coercion_of_a_result {
    use super::*;

    #[device]
    pub struct W;
    #[device]
    impl AsRef<[u32; 2]> for W {
        fn as_ref(&self) -> &[u32; 2] {
            &[1, 2]
        }
    }

    impl AsRef<[u32]> for W {
        fn as_ref(&self) -> &[u32] {
            &[3]
        }
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        let all: &[u32] = W.as_ref();
        all[0]
    }
}

mod a_coercion_of_a_variable {
    use super::*;

    #[device]
    trait Get<T> {
        fn get(self) -> T;
    }

    #[device]
    impl Get<&'static [u32; 2]> for u32 {
        fn get(self) -> &'static [u32; 2] {
            &[1, 2]
        }
    }

    impl Get<&'static [u32]> for u32 {
        fn get(self) -> &'static [u32] {
            &[3]
        }
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        let x = a.get();
        let (y,) = (core::convert::identity(x),);
        let Some(z) = Some(y) else { return 0 };
        let all: &[u32] = z;
        all[0]
    }
}

mod a_pattern_through_a_reference {
    use super::*;

    #[device]
    trait Get<T> {
        fn get(self) -> T;
    }

    #[device]
    impl Get<&'static (u32, u32)> for u32 {
        fn get(self) -> &'static (u32, u32) {
            &(1, 2)
        }
    }

    impl Get<(u32, u32)> for u32 {
        fn get(self) -> (u32, u32) {
            (3, 4)
        }
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        let (first, _) = a.get();
        first + 0
    }
}

mod a_pattern_in_a_loop {
    use super::*;

    #[device]
    trait Get<T> {
        fn get(self) -> [T; 1];
    }

    #[device]
    impl Get<&'static (u32,)> for u32 {
        fn get(self) -> [&'static (u32,); 1] {
            [&(1,)]
        }
    }

    impl Get<(u32,)> for u32 {
        fn get(self) -> [(u32,); 1] {
            [(2,)]
        }
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        let mut n = 0;
        for (x,) in a.get() {
            n += size_of_val(&x) as u32
        }
        n
    }
}

mod a_coercion_of_an_element {
    use super::*;

    #[device]
    trait Get<T> {
        fn get(self) -> T;
    }

    #[device]
    impl Get<&'static mut [u32]> for u32 {
        fn get(self) -> &'static mut [u32] {
            &mut []
        }
    }

    impl Get<&'static [u32]> for u32 {
        fn get(self) -> &'static [u32] {
            &[2]
        }
    }

    #[kernel]
    fn run(a: u32) -> u32 {
        let x = [a.get()];
        let s: &[u32] = {
            let [y] = x;
            y
        };
        s.len() as u32
    }
}

fn main() {}
