use kernel_runtime::prelude::*;

#[kernel]
fn recursive(x: &mut [u32]) {
    fn factorial(n: u32) -> u32 {
        if n == 0 { 1 } else { n * factorial(n - 1) }
    }
    x[0] = factorial(x[0]);
}

#[kernel]
fn global(x: &mut [u32]) {
    static ONE: u32 = 1;
    x[0] = ONE;
}

#[kernel]
fn overlaid(x: &mut [u32]) {
    union Bits {
        bits: u32,
    }
    x[0] = unsafe { Bits { bits: 1 }.bits };
}

#[kernel]
fn destructor() {
    struct Guard;
    impl Drop for Guard {
        fn drop(&mut self) {}
    }
    let _guard = Guard;
}

#[kernel]
fn asynchronous_function() {
    async fn later() {}
    drop(later());
}

#[kernel]
fn asynchronous_block() {
    drop(async {});
}

#[kernel]
fn generic_associated_type() {
    trait Family {
        type Of<T>;
    }
    impl Family for u8 {
        type Of<T> = T;
    }
    let _x: <u8 as Family>::Of<u8> = 1;
}

#[kernel]
fn opaque_in_a_trait() {
    trait Source {
        fn values(&self) -> impl Iterator<Item = u8> {
            0..1
        }
    }
    impl Source for u8 {}
    let _values = 1u8.values();
}

#[kernel]
fn unsized_struct(x: &[u8]) {
    struct Tail([u8]);
    let _none: Option<&Tail> = if x[0] > 0 { None } else { None };
    let _first = _none.map(|tail| tail.0[0]);
}

#[kernel]
fn module_in_a_body() {
    mod inner {}
}

fn main() {}
