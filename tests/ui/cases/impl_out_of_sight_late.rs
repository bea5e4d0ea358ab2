//! These show only if nothing else is wrong.
use kernel_runtime::prelude::*;

#[device]
struct Named {
    inner: (u32,),
}

impl core::ops::Deref for Named {
    type Target = (u32,);

    fn deref(&self) -> &(u32,) {
        &self.inner
    }
}

#[kernel]
fn field(x: &mut [u32]) {
    x[0] = Named { inner: (1,) }.0;
}

#[device]
trait Widens<T> {}

impl Widens<u16> for u8 {}

#[kernel]
fn inferred_from_the_impl() {
    fn wider<T: Default>(_: impl Widens<T>) -> T {
        T::default()
    }
    let _wide = wider(1u8);
}

#[kernel]
fn lacking() -> f32 {
    "1.5".parse().unwrap()
}

#[allow(dead_code, unused_variables)]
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
