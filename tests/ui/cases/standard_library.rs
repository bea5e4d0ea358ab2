use kernel_runtime::prelude::*;

#[kernel]
fn ref_cell(x: u32) -> u32 {
    core::cell::RefCell::new(x).into_inner()
}

#[kernel]
fn cached_key(x: &mut [u32]) {
    x.sort_by_cached_key(|x| x % 7);
}

#[kernel]
fn position() -> usize {
    module_path!().len()
}

#[derive(Default)]
#[device]
struct DerivedAbove(u32);

#[kernel]
fn derived_above() -> u32 {
    DerivedAbove::default().0
}

#[kernel]
fn print_an_iterator(x: &[u32]) {
    println!("{:?}", x.iter());
}

#[kernel]
fn formatting(x: u32) {
    println!("{}", format_args!("{x}"));
}

#[kernel]
fn a_missing_type_of_text() {
    let _parts: Option<core::str::RMatches<char>> = None;
}

fn main() {}
