//! Types, values, modules and macros that share a name.

use kernel_runtime::prelude::*;

use crate::linking::same;

#[device]
struct Circle {
    radius: u32,
}

#[device]
enum Shape {
    Circle(Circle),
    Square { side: u32 },
}

#[test]
fn a_blocks_glob_gives_a_variant_the_name_of_its_struct() {
    same!(|x| {
        use Shape::*;
        match if x > 1 { Circle(self::Circle { radius: x }) } else { Square { side: 3 } } {
            Circle(circle) => circle.radius,
            Square { side } => side,
        }
    });
}

#[device]
mod module {
    use Figure::*;

    pub struct Ring {
        pub radius: u32,
    }

    pub enum Figure {
        Ring(Ring),
        Dot,
    }

    pub struct Point {
        pub x: u32,
    }

    #[allow(non_snake_case)]
    pub fn Point(x: u32) -> Point {
        Point { x: x + 1 }
    }

    pub fn run(x: u32) -> u32 {
        match if x > 1 { Ring(Ring { radius: x }) } else { Dot } {
            Ring(Ring { radius }) => radius,
            Dot => Point(x).x,
        }
    }
}

#[test]
fn a_struct_with_braces_leaves_its_name_to_a_value() {
    same!(|x| module::run(x));
}

#[test]
fn a_module_hides_no_variable() {
    same!(|x| {
        let cmp = x;
        {
            use core::cmp;
            cmp::max(cmp, 1)
        }
    });
}

#[test]
fn only_the_host_needs_a_derive_with_a_standard_name() {
    use core::prelude::v1::Default as Debug;

    #[device]
    #[derive(Debug)]
    struct Count(u32);

    same!(|x| Count(x).0);
    assert_eq!(Count::default().0, 0);
}

#[device]
fn scale(x: u32) -> u32 {
    x * 30
}

#[test]
fn a_blocks_item_hides_its_modules() {
    #[device]
    fn scale(x: u32) -> u32 {
        x * 78
    }

    #[device]
    fn both(x: u32) -> u32 {
        scale(x) + self::scale(x)
    }

    same!(|x| both(x));
}

mod encoding {
    use kernel_runtime::prelude::*;

    #[allow(unused_imports)]
    use self::hidden::*;

    #[device]
    pub trait Encode {
        fn encode(self) -> u32;
    }

    pub mod hidden {
        use kernel_runtime::prelude::*;

        #[device]
        #[allow(dead_code)]
        pub trait Encode {}

        #[device]
        impl super::Encode for u32 {
            fn encode(self) -> u32 {
                [self, 42].iter().sum()
            }
        }
    }

    #[device]
    fn encoded(x: u32) -> u32 {
        x.encode()
    }

    #[test]
    fn an_impl_names_a_trait_that_hides_a_globs() {
        crate::linking::same!(|x| encoded(x));
    }
}

#[test]
fn a_module_in_a_block_keeps_a_method_private() {
    same!(|x| {
        mod inner {
            pub struct Dial(pub u32);

            impl Dial {
                fn read(&self) -> u32 {
                    self.0 + 1
                }

                pub(super) fn inside(&self) -> u32 {
                    self.read()
                }
            }
        }
        trait Read {
            fn read(&self) -> u32;
        }
        impl Read for inner::Dial {
            fn read(&self) -> u32 {
                self.0 * 2
            }
        }
        inner::Dial(x).read() * 100 + inner::Dial(x).inside()
    });
}

#[test]
fn a_block_imports_a_standard_macro() {
    same!(|x| {
        use std::{matches, panic};

        if matches!(x, 5000..) { panic!("too great") } else { x }
    });
}
