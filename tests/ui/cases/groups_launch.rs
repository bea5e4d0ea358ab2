use std::sync::atomic::AtomicU32;

use kernel_runtime::prelude::*;

#[kernel]
fn plain(_counts: &[AtomicU32]) {}

#[kernel(group = 64)]
fn grouped() {}

fn main() {
    let device = Device::best().unwrap();
    let mut counts = device.zeros::<u32>(1).unwrap();
    let _ = plain(&mut counts).launch_groups(&device, 1);
    let _ = grouped().launch(&device, 64);
    let _ = plain(&counts);
}
