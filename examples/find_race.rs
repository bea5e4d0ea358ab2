//! Finds a missing barrier with the checker, then checks the mended kernel.

use kernel_runtime::Error;
use kernel_runtime::prelude::*;

/// Sums each 256 values, but lets a thread read its partner's sum before the partner has written it.
#[kernel(group = 256)]
fn racy_sums(x: &[u32], sums: &mut [u32]) {
    let partial = group::shared::<[u32; 256]>();
    let t = group::thread();
    partial[t] = x[grid::index()];
    group::barrier();
    for level in (0..8).rev() {
        if t < 1 << level {
            partial[t] += partial[t + (1 << level)];
        }
    }
    if t == 0 {
        sums[group::index()] = partial[0];
    }
}

/// The same, with a barrier after each level.
#[kernel(group = 256)]
fn mended_sums(x: &[u32], sums: &mut [u32]) {
    let partial = group::shared::<[u32; 256]>();
    let t = group::thread();
    partial[t] = x[grid::index()];
    group::barrier();
    for level in (0..8).rev() {
        if t < 1 << level {
            partial[t] += partial[t + (1 << level)];
        }
        group::barrier();
    }
    if t == 0 {
        sums[group::index()] = partial[0];
    }
}

fn main() -> Result<(), Error> {
    let device = Device::checker()?;
    let values: Vec<u32> = (0..1024).collect();
    let x = device.upload(&values)?;
    let mut sums = device.zeros::<u32>(4)?;

    racy_sums(&x, &mut sums).launch_groups(&device, 4)?;
    match device.sync() {
        Err(Error::Race(race)) => println!("{race}\n"),
        other => panic!("expected a race, but got {other:?}"),
    }

    sums.fill(0)?;
    mended_sums(&x, &mut sums).launch_groups(&device, 4)?;
    let expected: Vec<u32> = values.chunks(256).map(|chunk| chunk.iter().sum()).collect();
    assert_eq!(sums.to_vec()?, expected);
    println!("kernel `mended_sums` draws no report, and gives {expected:?}");
    Ok(())
}
