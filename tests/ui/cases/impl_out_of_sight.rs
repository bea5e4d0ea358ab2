use kernel_runtime::prelude::*;

#[derive(Clone, PartialEq)]
#[device]
struct DerivedAbove(u32);

#[kernel]
fn compare(x: &mut [bool]) {
    x[0] = DerivedAbove(1) == DerivedAbove(2);
}

fn main() {}
