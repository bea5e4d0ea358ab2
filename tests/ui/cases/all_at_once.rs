use kernel_runtime::prelude::*;

fn plain(x: u32) -> u32 {
    x
}

struct Host {
    x: u32,
}

#[device]
fn helper(x: u32) -> u32 {
    x.to_string().len() as u32
}

#[kernel]
fn other() {}

#[kernel]
fn many(x: u32) -> u32 {
    let list = vec![x];
    let Host { x: y } = Host { x };
    let _ = other();
    let _ = std::time::Instant::now;
    plain(plain(y) + helper(x)) + list[0]
}

struct Solver;

impl Solver {
    #[kernel]
    fn step(_values: &mut [f32]) {}

    #[device]
    fn half(x: f32) -> f32 {
        x / 2.0
    }
}

fn main() {}
