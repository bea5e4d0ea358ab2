#![allow(warnings)]
use kernel_runtime::prelude::*;

#[device]
struct Narrow(u32);

#[device]
struct Wide(u64);

#[device]
struct Marker;

#[kernel]
fn an_alias() {
    type Narrow = Wide;
    Narrow(1);
}

#[device]
mod aliases {
    pub type Narrow = super::Wide;
}

#[kernel]
fn an_imported_alias() {
    use aliases::Narrow;
    Narrow(1);
}

#[kernel]
fn a_struct_with_braces() {
    struct Marker {}
    Marker;
}

#[kernel]
fn a_variant_with_braces() {
    enum Local {
        Marker {},
    }
    use Local::*;
    Marker;
}

#[device]
mod private {
    pub struct Narrow(u32);
}

#[kernel]
fn a_private_constructor() {
    use private::Narrow;
    Narrow(1);
}

fn main() {}
