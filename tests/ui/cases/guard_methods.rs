use kernel_runtime::prelude::*;

#[device]
mod shapes {
    pub struct Square(pub u32);

    pub trait Area {
        fn area(&self) -> u32;
    }

    impl Area for Square {
        fn area(&self) -> u32 {
            self.0 * self.0
        }
    }

    impl Square {
        pub fn side(&self) -> u32 {
            self.0
        }

        pub fn add(&self, _: Square) -> Square {
            Square(0)
        }
    }

    impl core::ops::Add for Square {
        type Output = Square;

        fn add(self, other: Square) -> Square {
            other
        }
    }
}

use shapes::Square;

impl Square {
    fn area(&self) -> u32 {
        0
    }
}

trait Side {
    fn side(self) -> u32;
}

impl Side for Square {
    fn side(self) -> u32 {
        0
    }
}

#[kernel]
fn inherent_impl_out_of_sight(x: &mut [u32]) {
    #[allow(unused_imports)]
    use shapes::Area;
    x[0] = Square(2).area();
}

#[device]
pub fn trait_out_of_sight() -> u32 {
    Square(2).side()
}

#[kernel]
fn trait_perhaps_in_scope(x: &mut [u32]) {
    x[0] = Square(2).add(Square(3)).0;
}

#[device]
mod wrappers {
    pub struct Outer(super::shapes::Square);

    impl core::ops::Deref for Outer {
        type Target = super::shapes::Square;

        fn deref(&self) -> &Self::Target {
            &self.0
        }
    }

    pub const OUTER: Outer = Outer(super::shapes::Square(1));
}

#[kernel]
fn private_field(x: &mut [u32]) {
    x[0] = wrappers::OUTER.0 as u32;
}

mod outer {
    #[kernel_runtime::prelude::device]
    pub mod inner {
        #[derive(Clone)]
        pub struct Count(pub u32);

        impl Count {
            pub(super) fn clone(&self) -> Count {
                Count(0)
            }
        }
    }
}

#[kernel]
fn restricted_method(x: &mut [u32]) {
    x[0] = outer::inner::Count(1).clone().0;
}

fn main() {}

#[device]
mod generic {
    pub struct Row<T, const N: usize>(pub [T; N]);

    pub trait Width {
        fn width(&self) -> usize;
    }

    impl<T, const N: usize> Width for Row<T, N> {
        fn width(&self) -> usize {
            N
        }
    }

    pub fn inherent_impl_out_of_sight<T: Copy, const N: usize>(row: Row<T, N>) -> usize {
        row.width()
    }
}

impl<T: Copy, const N: usize> generic::Row<T, N> {
    fn width(&self) -> usize {
        0
    }
}

trait IsEmpty {
    fn is_empty(self) -> bool;
}

impl<T, const N: usize> IsEmpty for [T; N] {
    fn is_empty(self) -> bool {
        true
    }
}

#[device]
fn generic_trait_out_of_sight<T, const N: usize>(row: [T; N]) -> bool {
    row.is_empty()
}

mod receivers {
    use kernel_runtime::prelude::*;

    trait Count {
        fn next(self) -> Option<u32>
        where
            Self: Sized,
        {
            None
        }
    }

    impl<T: Iterator> Count for T {}

    #[device]
    fn parameter(mut all: impl Iterator<Item = u32>) -> Option<u32> {
        all.next()
    }

    #[device]
    fn with_a_closure() -> Option<u32> {
        (0..4).map(|x| x + 1).next()
    }
}
