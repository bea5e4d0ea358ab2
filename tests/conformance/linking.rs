//! Device code across modules, crates and macros.

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, instantiate};
use test_helper::algebra::{Combine, Greater, Vector};

use crate::devices::{each_device, each_fresh_device};
use crate::tools::validate;

/// Asserts that an expression in `x: u32` has the same value in a kernel as on the host.
macro_rules! same {
    (|$x:ident| $value:expr) => {{
        #[kernel_runtime::kernel]
        fn run(input: &[u32], output: &mut [u32]) {
            let $x = input[kernel_runtime::prelude::grid::index()];
            output[kernel_runtime::prelude::grid::index()] = $value;
        }
        crate::tools::validate(run::KERNEL);
        crate::oracle::compare(
            &[0, 1, 2, 7, 100, 4097],
            |input, output| run(input, output),
            |&$x| $value,
        );
    }};
}
pub(crate) use same;

#[test]
fn another_crates_functions_and_generic_types() {
    use test_helper::scramble as renamed;
    same!(|x| renamed(x) ^ test_helper::scramble(x + 1));
    same!(|x| (Vector([x, 2, 3]) + Vector([1; 3])).dot(&Vector([4, x, 6])));
    same!(|x| Vector([x as f32, 0.5]).dot(&Vector([1.5, 3.0])).to_bits());
    same!(|x| <Greater as Combine<u32>>::combine(x, 5));
}

#[test]
fn another_crates_kernels() {
    each_device(|device| {
        let mut values = device.upload(&[0, 1, 2]).unwrap();
        test_helper::scramble_all(&mut values).launch(device, 3).unwrap();
        assert_eq!(values.to_vec().unwrap(), [0, 1, 2].map(test_helper::scramble));

        let (input, mut output) =
            (device.upload(&[1.0f32, 4.0, 3.0, 2.0]).unwrap(), device.zeros(2).unwrap());
        test_helper::pool::<_, Greater, 2>(&input, &mut output).launch(device, 2).unwrap();
        assert_eq!(output.to_vec().unwrap(), [4.0, 3.0]);
    });
    assert_eq!(test_helper::pool::<u32, Greater, 4>::KERNEL.name(), "pool<u32, Greater, 4>");
}

#[device]
mod operators {
    use test_helper::algebra::{Combine, Vector};

    pub struct Sum;

    impl Combine<Vector<i16, 2>> for Sum {
        fn combine(a: Vector<i16, 2>, b: Vector<i16, 2>) -> Vector<i16, 2> {
            a + b
        }
    }
}

instantiate!(test_helper::pool<Vector<i16, 2>, operators::Sum, 3>);

#[test]
fn another_crates_generic_kernel_for_our_own_operator() {
    validate(test_helper::pool::<Vector<i16, 2>, operators::Sum, 3>::KERNEL);
    each_device(|device| {
        let input = device.upload(&[[1, 2], [30, 40], [500, -600]].map(Vector::<i16, 2>)).unwrap();
        let mut output = device.zeros(1).unwrap();
        test_helper::pool::<_, operators::Sum, 3>(&input, &mut output).launch(device, 1).unwrap();
        assert_eq!(output.to_vec().unwrap(), [Vector([531, -558])]);
    });
}

#[test]
fn a_fault_in_another_crate_names_its_file() {
    #[kernel]
    fn run(values: &mut [u32]) {
        values[0] = test_helper::divide(1, values[0]);
    }
    each_fresh_device(|device| {
        run(&mut device.zeros(1).unwrap()).launch(device, 1).unwrap();
        let Err(Error::Fault(fault)) = device.sync() else { panic!("expected a fault") };
        assert!(fault.file.replace('\\', "/").ends_with("helper/src/lib.rs"), "{fault}");
        assert_eq!(fault.line, test_helper::DIVISION_LINE);
    });
}

#[device]
mod even {
    use super::odd;

    pub fn step(x: u32) -> u32 {
        odd::step(x / 2)
    }

    pub fn base() -> u32 {
        inner::BASE
    }

    const SEED: u32 = 5;

    mod inner {
        use super::*;

        pub const BASE: u32 = SEED * 2;
    }
}

#[device]
mod odd {
    pub fn step(x: u32) -> u32 {
        3 * x + super::even::base()
    }
}

#[device]
mod noise {
    pub fn noise(x: u32) -> u32 {
        x ^ 0x55
    }
}

#[test]
fn modules_use_each_other_and_nest() {
    use noise::noise;
    same!(|x| even::step(x) + noise(x));
}

#[device]
mod shapes {
    #[derive(Clone, Copy)]
    pub struct Square(pub u32);

    pub enum Turn {
        Left,
        Right(u32),
    }

    pub trait Doubled: Copy + core::ops::Add<Output = Self> {
        fn doubled(self) -> Self {
            self + self
        }
    }

    impl Doubled for u32 {}
}

#[device]
mod areas {
    impl super::shapes::Square {
        pub fn area(self) -> u32 {
            self.0 * self.0
        }
    }
}

#[test]
#[allow(unused_imports, reason = "the copy for the host has no attribute to allow them")]
fn imports_inside_a_body() {
    same!(|x| {
        use areas as _;
        use shapes::Doubled as _;
        shapes::Square(x.doubled()).area()
    });
    same!(|x| {
        use core::cmp::*;
        use shapes::Turn::*;
        match if x > 2 { Left } else { Right(x) } {
            Left => min(x, 50),
            Right(by) => by + 1,
        }
    });
}

#[device]
fn step(x: u32) -> u32 {
    x + 1
}

#[test]
fn names_follow_lexical_scopes() {
    same!(|x| {
        let step = step(x);
        let inner = {
            use odd::step;
            step(x)
        };
        let local = {
            const SCALE: u32 = 7;
            fn step(x: u32) -> u32 {
                x * SCALE
            }
            step(x)
        };
        step + inner + local
    });
}

#[test]
fn a_macros_fragments_keep_their_grouping() {
    macro_rules! doubling {
        ($name:ident, $value:expr) => {
            #[device]
            fn $name() -> i32 {
                assert!($value * 2 % 2 == 0);
                $value * 2 + $value.abs()
            }
        };
    }
    doubling!(sum, 1i32 + 2);
    doubling!(negative, -5i32);
    assert_eq!((sum(), negative()), (9, -5));
    same!(|x| x + (sum() + negative()) as u32);
}

#[test]
fn items_of_one_text_from_one_macro_stay_apart() {
    macro_rules! module {
        ($name:ident, $amount:literal) => {
            mod $name {
                #[kernel_runtime::prelude::device]
                const AMOUNT: u32 = $amount;
                #[kernel_runtime::prelude::device]
                pub fn add(x: u32) -> u32 {
                    x + AMOUNT
                }
            }
        };
    }
    module!(ten, 10);
    module!(twenty, 20);
    same!(|x| ten::add(x) * twenty::add(x));
}

mod familiar {
    use super::*;

    #[device]
    const PI: u32 = 3;

    #[device]
    fn swap(x: u32) -> u32 {
        x.swap_bytes()
    }

    #[device]
    fn line(x: u32) -> u32 {
        self::swap(x) >> 8
    }

    #[test]
    fn a_kernel_prefers_a_device_item_to_a_familiar_name() {
        assert_ne!(line!(), 0, "the standard macro still works");
        same!(|x| swap(x) ^ PI ^ line(x));
    }
}

#[test]
fn familiar_names_need_no_path() {
    use std::cmp::{Ordering, max};
    use std::f32::consts::PI;
    use std::mem::{self, swap};

    #[device]
    fn mixed(mut a: u32, mut b: u32) -> u32 {
        swap(&mut a, &mut b);
        let turned = (a as f32 * PI) as u32;
        if a.cmp(&b) == Ordering::Less { max(turned, b) } else { mem::take(&mut a) + turned }
    }
    same!(|x| mixed(x, 5) + (PI * x as f32) as u32);
}

#[device]
mod configured {
    #[derive(Clone, Copy)]
    #[cfg_attr(test, repr(C))]
    pub struct Pair {
        #[cfg(not(test))]
        pub absent: String,
        pub a: u32,
        pub b: u8,
    }

    #[cfg(test)]
    pub const BASE: u32 = 1;
    #[cfg(not(test))]
    pub const BASE: u32 = 2;

    impl std::fmt::Display for Pair {
        fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            write!(f, "{}", self.a.to_string() + "!")
        }
    }
}

#[test]
fn cfg_is_evaluated_everywhere() {
    #[kernel]
    fn run(input: &[configured::Pair], output: &mut [u32]) {
        let pair = input[grid::index()];
        #[cfg(not(test))]
        let pair = not_even_defined();
        output[grid::index()] =
            pair.a + u32::from(pair.b) + configured::BASE + if cfg!(test) { 10 } else { 20 };
    }
    each_device(|device| {
        let (input, mut output) = (
            device.upload(&[configured::Pair { a: 100, b: 200 }]).unwrap(),
            device.zeros(1).unwrap(),
        );
        run(&input, &mut output).launch(device, 1).unwrap();
        assert_eq!(output.to_vec().unwrap(), [311]);
    });
}

#[test]
fn hundreds_of_dependencies_and_deep_diamonds() {
    macro_rules! wide {
        ($($module:ident)*) => {
            $(#[device] mod $module {
                pub fn a(x: u32) -> u32 { x ^ 1 }
                pub fn b(x: u32) -> u32 { x + 2 }
                pub fn c(x: u32) -> u32 { x / 3 }
                pub fn d(x: u32) -> u32 { x | 4 }
                pub fn e(x: u32) -> u32 { x % 5 }
            })*
            #[device]
            fn all(x: u32) -> u32 {
                0 $(+ $module::a(x) + $module::b(x) + $module::c(x) + $module::d(x) + $module::e(x))*
            }
        };
    }
    wide!(m0 m1 m2 m3 m4 m5 m6 m7 m8 m9 n0 n1 n2 n3 n4 n5 n6 n7 n8 n9 o0 o1 o2 o3 o4 o5 o6 o7 o8 o9);
    macro_rules! diamonds {
        ($a:ident $b:ident) => {
            #[device] const $a: u32 = 1;
            #[device] const $b: u32 = 2;
        };
        ($a:ident $b:ident $c:ident $d:ident $($rest:ident)*) => {
            #[device] const $a: u32 = ($c + $d) % 1000;
            #[device] const $b: u32 = $c ^ $d;
            diamonds!($c $d $($rest)*);
        };
    }
    diamonds! {
        TOP A0 A1 A2 A3 A4 A5 A6 A7 A8 A9 B0 B1 B2 B3 B4 B5 B6 B7 B8 B9 C0 C1 C2 C3 C4 C5 C6 C7 C8 C9
        D0 D1 D2 D3 D4 D5 D6 D7 D8 D9 F0 F1 F2 F3 F4 F5 F6 F7 F8 F9 G0
    }
    same!(|x| all(x) + TOP + A0);
}

mod layouts {
    use kernel_runtime::prelude::*;

    use crate::devices::each_device;

    /// Hides the prelude's module.
    #[device]
    mod math {
        use super::shapes::{Shape, Square};

        pub const SCALE: u32 = 3;

        pub fn scaled_area(side: u32) -> u32 {
            Square(side).area()
        }
    }

    #[device]
    mod shapes {
        use kernel_runtime::prelude::kernel;

        pub trait Shape {
            fn area(&self) -> u32;
        }

        pub struct Square(pub u32);

        impl Shape for Square {
            fn area(&self) -> u32 {
                self.0.squared() * super::math::SCALE
            }
        }

        trait Squared {
            fn squared(self) -> Self;
        }

        impl Squared for u32 {
            fn squared(self) -> u32 {
                self * self
            }
        }

        macro_rules! positive {
            ($value:expr) => {{
                let x = $value;
                assert!(x > 0, "{x} is not positive");
                x
            }};
        }

        #[kernel]
        pub fn square_of_previous(x: u32) -> u32 {
            positive!(x - 1).squared()
        }
    }

    #[test]
    fn a_trait_may_use_the_constants_of_a_module_that_imports_it() {
        #[kernel]
        fn area(side: u32) -> u32 {
            math::scaled_area(side)
        }
        each_device(|device| assert_eq!(area(5).launch(device, 1).unwrap(), 75));
    }

    #[test]
    fn a_kernel_sees_the_macros_and_traits_of_its_module() {
        crate::devices::each_fresh_device(|device| {
            assert_eq!(shapes::square_of_previous(4).launch(device, 1).unwrap(), 9);
            let error = shapes::square_of_previous(1).launch(device, 1).unwrap_err().to_string();
            assert!(error.contains("0 is not positive"), "{error}");
        });
    }
}
