use kernel_runtime::prelude::*;

#[device]
struct Flush<'a>(&'a mut u32);

impl Drop for Flush<'_> {
    fn drop(&mut self) {
        *self.0 = 1;
    }
}

#[device]
struct OneBased<T>([T; 4]);

#[device]
impl<T> core::ops::Deref for OneBased<T> {
    type Target = [T; 4];

    fn deref(&self) -> &[T; 4] {
        &self.0
    }
}

impl<T: Copy> core::ops::Index<usize> for OneBased<T> {
    type Output = T;

    fn index(&self, i: usize) -> &T {
        &self.0[i - 1]
    }
}

mod alias {
    use kernel_runtime::prelude::*;

    #[allow(non_camel_case_types)]
    type f32 = f64;

    #[kernel]
    fn next(x: u32) -> u32 {
        (x as f32 + 1.0) as u32
    }
}

fn main() {}

#[device]
struct Late(u32);

#[device]
fn never_called() {
    #[allow(non_local_definitions)]
    impl Drop for Late {
        fn drop(&mut self) {}
    }
}

macro_rules! out_of_sight {
    () => {
        #[device]
        impl Late {}
    };
}
out_of_sight!();
out_of_sight!();

#[kernel]
fn index() -> u32 {
    OneBased([1, 2, 3, 4])[1]
}

#[device]
#[derive(Clone)]
struct Tally(u32);

impl Copy for Tally {}

#[kernel]
fn borrowed_by_a_closure() -> u32 {
    let mut tally = Tally(0);
    let mut count = || {
        tally = Tally(tally.0 + 1);
        tally
    };
    count();
    tally.0
}

#[device]
impl core::ops::Mul<f32> for Tally {
    type Output = u32;

    fn mul(self, _: f32) -> u32 {
        32
    }
}

impl core::ops::Mul<f64> for Tally {
    type Output = u32;

    fn mul(self, _: f64) -> u32 {
        64
    }
}

#[kernel]
fn literal() -> u32 {
    Tally(1) * 2.0
}

#[device]
mod rewritten {
    #[core::prelude::v1::derive(Clone)]
    pub struct ByAMacro(pub u32);
}

#[kernel]
fn under_an_attribute_macro() -> u32 {
    rewritten::ByAMacro(1).0
}
