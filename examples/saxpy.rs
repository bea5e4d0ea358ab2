//! The smallest program: `y = a * x + y` on the best device. `KERNEL_DEVICE` chooses another.

use kernel_runtime::prelude::*;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = grid::index();
    y[i] += a * x[i];
}

fn main() -> Result<(), kernel_runtime::Error> {
    let device = Device::best()?;
    let x = device.upload(&[1.0f32, 2.0, 3.0])?;
    let mut y = device.upload(&[10.0f32, 20.0, 30.0])?;
    saxpy(2.0, &x, &mut y).launch(&device, y.len())?;
    assert_eq!(y.to_vec()?, [12.0, 24.0, 36.0]);
    println!("{:?} on {}", y.to_vec()?, device.name());
    Ok(())
}
