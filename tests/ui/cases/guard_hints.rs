//! Coercions that rustc cannot be asked about.

use kernel_runtime::prelude::*;

#[device]
fn same<T>(value: T) -> T {
    value
}

#[kernel]
fn through_a_pointer(a: u32) -> u32 {
    let (pointer, array): (fn(_) -> _, _) = (same, [a]);
    let row: &[u32] = pointer(&array);
    row[0]
}

#[device]
struct Stage<T, R>(fn(T) -> R);

#[device]
impl<T, R> Stage<T, R> {
    fn run(&self, input: T) -> R {
        self.0(input)
    }
}

#[kernel]
fn through_a_receiver(a: u32) -> u32 {
    let array = [a];
    let row: &[u32] = Stage(same).run(&array);
    row[0]
}

#[device]
struct Table;

#[device]
impl core::ops::Index<&[u32]> for Table {
    type Output = u32;

    fn index(&self, _: &[u32]) -> &u32 {
        &1
    }
}

#[kernel]
fn as_an_index(a: u32) -> u32 {
    Table[&[a]]
}

fn main() {}
