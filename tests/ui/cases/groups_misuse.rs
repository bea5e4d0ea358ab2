use kernel_runtime::prelude::*;

#[kernel]
fn plain() {
    group::barrier();
}

#[kernel(subgroup = 32)]
fn subgroup_alone() {}

#[kernel(group = 64, group = 32)]
fn twice() {}

#[kernel(group = [64, 32])]
fn too_large() {}

#[kernel(group = [2, 2, 2, 2])]
fn four_axes() {}

#[kernel(group = 64, subgroup = 24)]
fn odd_subgroup() {}

#[kernel(group = 64)]
fn not_an_element() {
    *group::shared::<Option<u32>>() = None;
}

#[kernel(group = 64)]
fn open_length(len: usize) {
    group::shared_slice::<u32>(len)[0] = 0;
}

#[kernel(group = 64)]
fn vast() {
    group::shared_slice::<u32>(1 << 30)[0] = 0;
}

#[kernel(group = 64)]
fn reference(x: &[u32], y: &mut [u32]) {
    y[0] = *subgroup::shuffle(&x[0], 1);
}

fn main() {}
