use kernel_runtime::prelude::*;

#[kernel(group = 64)]
fn early_return(x: &mut [u32]) {
    if grid::index() >= x.len() {
        return;
    }
    x[grid::index()] = group::reduce(1, |a, b| a + b);
}

#[kernel(group = 64)]
fn in_a_branch() {
    if group::thread() < 32 {
        group::barrier();
    }
}

#[kernel(group = 64)]
fn uneven_loop(x: &[u32]) {
    for _ in (grid::index()..x.len()).step_by(grid::size()) {
        group::barrier();
    }
}

#[kernel(group = 64)]
fn writable_memory(x: &mut [u32]) {
    while x[0] != 0 {
        group::barrier();
    }
}

#[device]
fn total(value: u32) -> u32 {
    subgroup::sum(value)
}

#[kernel(group = 64)]
fn in_a_helper(x: &mut [u32]) {
    if subgroup::lane() % 2 == 0 {
        x[grid::index()] = total(1);
    }
}

#[kernel(group = 64)]
fn skipped(x: &mut [u32]) {
    if group::thread() < 32 {
        group::barrier();
    }
    x[grid::index()] = 1;
}

#[kernel(group = 64)]
fn half_a_subgroup() {
    if subgroup::lane() < 16 {
        subgroup::barrier();
    }
}

#[kernel(group = 64)]
fn uneven_clusters(x: &mut [u32]) {
    x[grid::index()] = subgroup::cluster_sum(1, 1 << (subgroup::lane() % 2));
}

fn main() {}
