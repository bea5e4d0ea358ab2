//! A user's member wins where the real library has none that applies.

use kernel_runtime::prelude::*;

use crate::linking::same;

#[device]
mod code {
    use core::ops::RangeInclusive;

    use glam::{BVec2, Vec2, Vec3};

    trait Ground {
        fn xz(self) -> Vec2;
        fn as_vec3(&self) -> Vec3;
    }

    impl Ground for Vec3 {
        fn xz(self) -> Vec2 {
            Vec2::new(self.x, -self.z)
        }

        fn as_vec3(&self) -> Vec3 {
            *self * 2.0
        }
    }

    trait Lanes {
        fn to_array(&self) -> [u32; 2];
    }

    impl Lanes for BVec2 {
        fn to_array(&self) -> [u32; 2] {
            [self.bitmask(), 9]
        }
    }

    pub fn vectors(x: u32) -> u32 {
        let flat = Vec3::new(1.0, 2.0, x as f32).as_vec3().xz();
        (flat.y + 9000.0) as u32 + BVec2::new(x > 1, true).to_array()[0]
    }

    trait Span {
        fn len(&self) -> usize;
    }

    impl Span for RangeInclusive<u32> {
        fn len(&self) -> usize {
            (self.end() - self.start()) as usize
        }
    }

    trait Ones {
        fn default() -> Self;
    }

    impl Ones for [u32; 40] {
        fn default() -> Self {
            [1; 40]
        }
    }

    struct Probe<I>(I);

    impl<I: ExactSizeIterator> Probe<I> {
        fn bit(&self) -> u32 {
            self.0.len().min(1) as u32
        }
    }

    trait Otherwise {
        fn bit(&self) -> u32 {
            0
        }
    }

    impl<I> Otherwise for Probe<I> {}

    #[allow(clippy::manual_repeat_n)]
    pub fn lengths(x: u32) -> u32 {
        let bits = [
            Probe(0..x).bit(),
            Probe(0..x as u64).bit(),
            Probe(0..=x).bit(),
            Probe(0..=x as u8).bit(),
            Probe('a'..'c').bit(),
            Probe((x..).take(2)).bit(),
            Probe(core::iter::repeat(x).take(2).rev()).bit(),
        ];
        let ones = <[u32; 40]>::default()[x as usize % 40] + <[u32; 32]>::default()[31];
        bits.iter().fold((0..=x).len() as u32 + ones, |all, bit| all << 1 | bit)
    }

    trait Origin {
        fn origin(&self) -> u32;
    }

    impl Origin for core::option::IntoIter<u32> {
        fn origin(&self) -> u32 {
            1
        }
    }

    impl Origin for core::result::IntoIter<u32> {
        fn origin(&self) -> u32 {
            2
        }
    }

    impl<I> Origin for core::iter::Copied<I> {
        fn origin(&self) -> u32 {
            3
        }
    }

    impl Origin for core::str::Bytes<'_> {
        fn origin(&self) -> u32 {
            4
        }
    }

    pub fn iterators(x: u32) -> u32 {
        let (some, ok) = (Some(x).into_iter(), Ok::<u32, ()>(x).into_iter());
        some.origin() * 100 + ok.origin() * 10 + "a".bytes().origin()
    }

    trait Pure {
        fn run(self) -> u32;
    }

    impl<F: Fn() -> u32> Pure for F {
        fn run(self) -> u32 {
            self()
        }
    }

    trait Stateful {
        fn run(&mut self) -> u32;
    }

    impl<F: FnMut() -> u32> Stateful for F {
        fn run(&mut self) -> u32 {
            self() + self()
        }
    }

    pub fn closures(mut x: u32) -> u32 {
        fn stateful<F: FnMut() -> u32>(f: F) -> F {
            f
        }
        fn run(mut f: impl FnMut() -> u32) -> u32 {
            f.run()
        }
        let mut constant = stateful(|| 7);
        let pure = (|| 100).run();
        run(|| {
            x += 1;
            x
        }) + constant.run()
            + pure
    }
}

#[test]
fn a_trait_may_name_what_glam_has_only_in_a_trait_or_not_at_all() {
    same!(|x| code::vectors(x));
}

#[test]
fn only_some_ranges_have_a_length_and_only_short_arrays_a_default() {
    same!(|x| code::lengths(x));
}

#[test]
fn iterators_that_act_alike_are_different_types() {
    same!(|x| code::iterators(x));
}

#[test]
fn a_reference_to_a_closure_is_no_more_callable_than_the_closure() {
    same!(|x| code::closures(x));
}

#[device]
mod blanket {
    pub trait Describe {
        fn code(&self) -> u32 {
            3
        }
    }

    impl<T: core::fmt::Debug> Describe for T {}

    pub trait Shape: Describe {}

    #[derive(Debug)]
    struct Private;

    pub struct Public;

    impl core::fmt::Debug for Public {
        fn fmt(&self, formatter: &mut core::fmt::Formatter) -> core::fmt::Result {
            formatter.write_str("public")
        }
    }

    impl Shape for Private {}
    impl Shape for Public {}

    fn code(shape: impl Shape) -> u32 {
        shape.code()
    }

    #[derive(Debug)]
    struct Generic<T>(T);

    fn shown(value: impl core::fmt::Debug) -> u32 {
        value.code()
    }

    pub fn all() -> u32 {
        code(Private) + code(Public) + shown(Generic(()))
    }
}

#[test]
fn a_supertrait_comes_from_a_blanket_impl() {
    same!(|x| x + blanket::all());
}

#[device]
macro_rules! digit {
    () => {
        1
    };
}

#[device]
fn digits() -> u32 {
    let outer = digit!();
    macro_rules! digit {
        () => {
            3
        };
    }
    outer * 10 + digit!()
}

#[test]
fn a_macro_is_hidden_only_after_a_bodys_own() {
    same!(|x| x + digits());
}

mod by_name {
    use glam::{Vec3, Vec3Swizzles};

    #[kernel_runtime::device]
    pub fn turned(v: Vec3) -> Vec3 {
        v.yzx()
    }
}

mod without_a_name {
    use glam::Vec3;
    use glam::swizzles::Vec3Swizzles as _;

    #[kernel_runtime::device]
    pub fn turned(v: Vec3) -> Vec3 {
        v.zxy()
    }
}

mod by_a_glob {
    use glam::Vec3;
    use glam::swizzles::*;

    #[kernel_runtime::device]
    pub fn turned(v: Vec3) -> Vec3 {
        v.zyx()
    }
}

#[test]
fn swizzles_come_by_any_import() {
    same!(|x| {
        let v = glam::vec3(x as f32, 2.0, 3.0);
        (by_name::turned(v) * without_a_name::turned(v) + by_a_glob::turned(v)).z as u32
    });
}

#[device]
mod extensions {
    use core::sync::atomic::{AtomicU32, Ordering};

    use kernel_runtime::image::{Format, Image};
    use kernel_runtime::{AtomicF32, View};

    pub trait Peek {
        fn peek(&self) -> u32;
    }

    impl Peek for AtomicU32 {
        fn peek(&self) -> u32 {
            self.load(Ordering::Relaxed)
        }
    }

    impl Peek for AtomicF32 {
        fn peek(&self) -> u32 {
            self.load(Ordering::Relaxed) as u32
        }
    }

    impl<F: Format, const D: usize> Peek for Image<F, D> {
        fn peek(&self) -> u32 {
            self.width() as u32
        }
    }

    impl<T, const D: usize> Peek for View<'_, T, D> {
        fn peek(&self) -> u32 {
            self.len() as u32
        }
    }

    pub fn any<F: Format, T, const D: usize>(image: &Image<F, D>, view: View<T, D>) -> u32 {
        image.peek() * 10 + view.peek()
    }
}

#[test]
fn a_trait_extends_atomics_images_and_views() {
    use std::sync::atomic::AtomicU32;

    use extensions::Peek;
    use kernel_runtime::image::{Image1d, R};

    #[kernel]
    fn peek(counts: &[AtomicU32], sums: View<AtomicF32, 1>, image: &Image1d<R<f32>>) -> [u32; 4] {
        [counts[0].peek(), sums[0].peek(), image.peek(), extensions::any(image, sums)]
    }
    crate::devices::each_device(|device| {
        let (mut counts, mut sums) = (device.upload(&[7]).unwrap(), device.upload(&[5.0]).unwrap());
        let image = Image1d::zeros(device, [3]).unwrap();
        let launch = peek(&mut counts, sums.view_mut([1]).unwrap(), &image);
        assert_eq!(launch.launch(device, 1).unwrap(), [7, 5, 3, 31]);
    });
}
