use kernel_runtime::prelude::*;

#[kernel]
fn recursive(x: &mut [u32]) {
    fn factorial(n: u32) -> u32 {
        if n == 0 { 1 } else { n * factorial(n - 1) }
    }
    x[0] = factorial(x[0]);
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
fn unsized_struct(x: &[u8]) {
    struct Tail([u8]);
    let _none: Option<&Tail> = if x[0] > 0 { None } else { None };
    let _first = _none.map(|tail| tail.0[0]);
}

#[kernel]
fn module_in_a_body() {
    mod inner {}
}

#[kernel]
fn global(x: &mut [u32]) {
    static mut ONE: u32 = 1;
    x[0] = unsafe { ONE };
}

#[kernel]
fn changing_global(x: &mut [u32]) {
    use core::sync::atomic::{AtomicU32, Ordering};
    static COUNT: AtomicU32 = AtomicU32::new(0);
    x[0] = COUNT.load(Ordering::Relaxed);
}

#[kernel]
fn global_cell(x: &mut [u32]) {
    struct Counter(core::cell::Cell<u32>);
    // SAFETY: the kernel is refused, so no thread ever shares this.
    unsafe impl Sync for Counter {}
    static COUNT: Counter = Counter(core::cell::Cell::new(0));
    x[0] = COUNT.0.get();
}

mod namesakes {
    #[kernel_runtime::prelude::device]
    pub const A: u32 = 1;

    #[allow(non_snake_case)]
    pub mod A {
        pub fn one() -> u32 {
            1
        }
    }
}

#[kernel]
fn capitalised_module(x: &mut [u32]) {
    use namesakes::A::one;
    x[0] = one();
}

fn main() {}
