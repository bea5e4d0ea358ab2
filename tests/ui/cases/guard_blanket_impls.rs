//! The impl in sight does not apply, and rustc takes something else.
#![allow(warnings)]
use core::fmt::Display;
use core::ops::{Deref, Index};

use kernel_runtime::prelude::*;

#[device]
struct Bare;

mod by_a_supertrait {
    use super::*;

    #[device]
    trait Label {
        const LABEL: u32;
    }

    #[device]
    impl<T: Display> Label for T {
        const LABEL: u32 = 1;
    }

    impl Label for Bare {
        const LABEL: u32 = 2;
    }

    #[device]
    trait Shape: Label {}

    #[device]
    impl Shape for Bare {}

    #[device]
    fn label<T: Shape>() -> u32 {
        T::LABEL
    }

    #[kernel]
    fn run() -> u32 {
        label::<Bare>()
    }
}

mod by_a_checked_bound {
    use super::*;

    #[device]
    trait Size {
        const SIZE: u32;
    }

    #[device]
    impl<T: Copy> Size for T {
        const SIZE: u32 = 1;
    }

    impl Size for Bare {
        const SIZE: u32 = 2;
    }

    #[device]
    fn size<T: Size>() -> u32 {
        T::SIZE
    }

    #[kernel]
    fn run() -> u32 {
        size::<Bare>()
    }
}

mod by_an_items_bound {
    use super::*;

    #[device]
    struct Items<I>(I);

    #[device]
    impl<I: Iterator<Item: Display>> Items<I> {
        fn kind(&self) -> u32 {
            1
        }
    }

    trait Otherwise {
        fn kind(&self) -> u32 {
            2
        }
    }

    impl<I> Otherwise for Items<I> {}

    #[kernel]
    fn run() -> u32 {
        Items([Bare].into_iter()).kind()
    }
}

mod by_a_dereference {
    use super::*;

    #[device]
    struct Pair<T>([u32; 2], T);

    #[device]
    impl<T> Deref for Pair<T> {
        type Target = [u32; 2];

        fn deref(&self) -> &[u32; 2] {
            &self.0
        }
    }

    #[device]
    impl<T: Display> Index<usize> for Pair<T> {
        type Output = u32;

        fn index(&self, at: usize) -> &u32 {
            &self.0[1 - at]
        }
    }

    #[kernel]
    fn run() -> u32 {
        Pair([1, 2], ())[0]
    }
}

mod by_a_lifetime {
    use super::*;

    #[device]
    trait Rank {
        const RANK: u32;
    }

    #[device]
    impl Rank for fn(&'static u32) {
        const RANK: u32 = 1;
    }

    #[device]
    impl Rank for fn(&u32) {
        const RANK: u32 = 2;
    }

    #[kernel]
    fn run() -> u32 {
        <fn(&u32)>::RANK
    }
}

mod in_place_of_a_swizzle {
    use glam::{Vec2, Vec3};

    use super::*;

    trait Ground {
        fn xz(self) -> Vec2;
    }

    impl Ground for Vec3 {
        fn xz(self) -> Vec2 {
            Vec2::new(self.x, -self.z)
        }
    }

    #[kernel]
    fn run(v: Vec3) -> f32 {
        v.xz().y
    }
}

mod by_the_librarys_blanket {
    use super::*;

    impl IntoIterator for Bare {
        type Item = u32;
        type IntoIter = core::ops::Range<u32>;

        fn into_iter(self) -> Self::IntoIter {
            panic!()
        }
    }

    #[device]
    fn start(items: impl IntoIterator) {
        items.into_iter();
    }

    #[kernel]
    fn run() {
        start(Bare);
    }
}

fn main() {}
