use kernel_runtime::prelude::*;

#[kernel]
fn misspelt(values: &mut [f32]) {
    valeus[0] = 1.0;
}

fn main() {}
