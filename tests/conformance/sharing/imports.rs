//! Every way to import, and names that rustc has too.

use kernel_runtime::prelude::*;

use crate::linking::same;

mod parts {
    pub use self::private::{Side::*, line, write as put};

    mod private {
        use kernel_runtime::prelude::*;

        #[device]
        pub fn line(x: u32) -> u32 {
            2 * x + 1
        }

        #[device]
        pub fn write(x: u32) -> u32 {
            x ^ 5
        }

        #[device]
        #[derive(Clone, Copy)]
        pub enum Side {
            Left,
            Right(u32),
        }
    }
    pub use self::private::Side;

    #[kernel_runtime::prelude::device]
    pub mod tables {
        pub const BIAS: u32 = 11;

        pub trait Biased {
            fn biased(self) -> u32;
        }

        impl Biased for u32 {
            fn biased(self) -> u32 {
                self + BIAS
            }
        }

        pub fn scale(x: u32) -> u32 {
            x * 3
        }

        pub fn path(x: u32) -> u32 {
            x + 100
        }
    }

    pub mod prelude {
        pub use core::cmp::max as larger;
        pub use core::f32::consts::TAU as TURN;
        pub use core::ops::{Mul as _, Sub as Minus};

        pub use kernel_runtime::prelude::*;

        pub use super::tables::Biased as _;
    }
}

mod by_name {
    use super::parts::tables::path;
    use super::parts::{Left, Right, line, put};
    use super::*;

    #[device]
    fn value(x: u32) -> u32 {
        let side: super::parts::Side = if x > 3 { Right(line(x)) } else { Left };
        match side {
            Left => put(x),
            Right(y) => y + path(x) + u32::from(line!() > 0),
        }
    }

    #[test]
    fn reserved_names_and_variants_pass_through_other_modules() {
        same!(|x| value(x) + value(2));
    }
}

mod by_prelude {
    use super::parts::prelude::*;
    use super::same;

    #[device]
    fn value(x: u32) -> u32 {
        let turns = (x as f32 / TURN) as u32 + super::parts::prelude::larger(x, 4);
        turns.biased().mul(2).sub(1) + super::parts::prelude::grid::index() as u32
    }

    #[test]
    fn a_prelude_passes_on_traits_and_the_librarys_items() {
        #[kernel]
        fn call(x: u32) -> u32 {
            value(x)
        }
        crate::devices::each_device(|device| assert_eq!(call(20).launch(device, 1).unwrap(), 67));
        same!(|x| larger(x, 9));
    }
}

#[device]
fn scale(x: u32) -> u32 {
    x * 1000
}

#[device]
fn under_a_glob(x: u32) -> u32 {
    let outer = scale(x);
    let inner = {
        use parts::tables::*;
        let path = scale(x).biased();
        path + BIAS
    };
    outer + inner
}

#[device]
fn under_another_crates_glob(x: u32) -> u32 {
    use test_helper::bits::*;
    Some(x.folded()).map_or(0, |folded| folded + MASK + scale(1))
}

#[test]
fn a_function_imports_a_module_by_a_glob() {
    same!(|x| under_a_glob(x) + under_another_crates_glob(x));
}

mod foreign_trait {
    use test_helper::bits::*;

    use super::{device, same};

    #[device]
    fn value(x: u32) -> u32 {
        x.folded() + Folded::folded(MASK)
    }

    #[test]
    fn a_glob_imports_another_crates_trait() {
        same!(|x| value(x));
    }
}

#[device]
fn with_modules(x: u32) -> u32 {
    mod limits {
        pub const MOST: u32 = 40;

        pub struct Clamp(pub Option<u32>);

        impl Clamp {
            pub fn get(&self) -> u32 {
                [self.0.unwrap_or(1), self::MOST, super::scale(1)]
                    .iter()
                    .copied()
                    .min()
                    .unwrap_or(0)
            }
        }
    }
    mod open {
        use super::*;

        pub fn twice(x: u32) -> u32 {
            scale(x) << 1
        }
    }
    use open::*;
    limits::Clamp(Some(x)).get() + twice(limits::MOST)
}

#[test]
fn a_function_holds_modules() {
    same!(|x| with_modules(x));
}

mod hiding {
    use super::{device, same};

    mod base {
        #[super::device]
        pub fn step(x: u32) -> u32 {
            x + 1
        }
    }

    mod refined {
        #[allow(unused_imports, reason = "its only item is hidden")]
        pub use super::base::*;

        #[super::device]
        pub fn step(x: u32) -> u32 {
            super::base::step(x) * 2
        }

        #[super::device]
        pub fn twice(x: u32) -> u32 {
            step(step(x))
        }
    }

    use self::refined::step;

    #[device]
    fn value(x: u32) -> u32 {
        step(x) + refined::twice(x)
    }

    #[test]
    fn a_device_item_hides_a_globs() {
        same!(|x| value(x));
    }
}

mod private_members {
    use super::{device, same};

    #[device]
    mod gauge {
        #[derive(Clone)]
        pub struct Gauge(pub u32);

        impl Gauge {
            #[allow(clippy::should_implement_trait)]
            fn clone(&self) -> Gauge {
                Gauge(self.0 + 1)
            }
        }

        pub fn inside(gauge: &Gauge) -> u32 {
            gauge.clone().0
        }
    }

    #[device]
    fn value(x: u32) -> u32 {
        let gauge = gauge::Gauge(x);
        gauge.clone().0 * 100 + gauge::inside(&gauge)
    }

    #[test]
    fn a_private_method_hides_a_traits_only_where_it_is_seen() {
        same!(|x| value(x));
    }
}

#[deny(warnings)]
mod crowded_globs {
    use test_helper::bits::unnamed::*;

    use self::kinds::Shape::{self, *};
    use self::shapes::*;
    use super::{device, same};

    mod shapes {
        use super::*;

        #[device]
        pub struct Box(pub u32);

        #[device]
        #[allow(non_camel_case_types)]
        pub type real = u32;
    }

    #[device]
    struct Sphere(u32);

    mod kinds {
        #[super::device]
        pub(super) enum Shape {
            Sphere(super::Sphere),
            Empty,
        }
    }
    use self::kinds::Shape as Kind;

    #[device]
    fn value(x: u32) -> u32 {
        let shape: Kind = if x > 1 { Shape::Sphere(Sphere(x)) } else { Empty };
        match shape {
            Shape::Sphere(sphere) => Box(sphere.0).0.folded(),
            Empty => real::from(7u8),
        }
    }

    #[test]
    fn globs_form_cycles_and_hide_the_preludes_names() {
        same!(|x| value(x));
    }
}

mod unnamed {
    use kernel_runtime::prelude::*;

    use self::traits::{Real as _, Whole as _};

    #[device]
    mod traits {
        pub trait Whole {
            const DIGITS: usize;

            fn code(self) -> u32;
        }

        impl Whole for u32 {
            const DIGITS: usize = 10;

            fn code(self) -> u32 {
                self + 1
            }
        }

        pub trait Real {
            fn code(self) -> u32;
        }

        impl Real for f32 {
            fn code(self) -> u32 {
                self.to_bits()
            }
        }
    }

    #[device]
    pub fn value(x: u32) -> u32 {
        [x.code(); u32::DIGITS].iter().sum::<u32>() ^ (x as f32).code()
    }
}

#[test]
fn traits_without_names_give_a_length_and_share_a_methods_name() {
    same!(|x| unnamed::value(x));
}
