use kernel_runtime::prelude::*;

#[derive(Clone, PartialEq)]
#[device]
struct DerivedAbove(u32);

#[kernel]
fn compare(x: &mut [bool]) {
    x[0] = DerivedAbove(1) == DerivedAbove(2);
}

#[device]
struct Wrapper((u32,));

impl core::ops::Deref for Wrapper {
    type Target = (u32,);

    fn deref(&self) -> &(u32,) {
        &self.0
    }
}

impl core::ops::Index<u8> for Wrapper {
    type Output = u32;

    fn index(&self, _: u8) -> &u32 {
        &self.0.0
    }
}

#[kernel]
fn dereference(x: &mut [u32]) {
    (x[0],) = *Wrapper((1,));
}

#[kernel]
fn index(x: &mut [u32]) {
    x[0] = Wrapper((1,))[0];
}

fn main() {}
