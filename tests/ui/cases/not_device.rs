use kernel_runtime::prelude::*;

fn plain(x: u32) -> u32 {
    x
}

const LIMIT: u32 = 1;

mod helpers {
    pub fn plain() {}
}

#[device]
trait Halve {
    fn halve(self) -> u32
    where
        Self: Sized,
    {
        0
    }
}

impl Halve for u32 {}

#[kernel]
fn function(x: &mut [u32]) {
    x[0] = plain(1);
}

#[kernel]
fn constant(x: &mut [u32]) {
    x[0] = LIMIT;
}

#[kernel]
fn glob() {
    use helpers::*;
    plain();
}

#[kernel]
fn unnamed_trait(x: &mut [u32]) {
    x[0] = x[0].halve();
}

fn main() {}
