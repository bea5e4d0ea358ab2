//! Adds a kernel to a program that is built on `cust`. It needs NVIDIA's driver to start:
//!
//! ```sh
//! cargo run --example with_cust --features cust
//! ```

use std::error::Error;
use std::sync::Arc;

use cust::prelude::{DeviceBuffer, Module, Stream, StreamFlags, launch};
use kernel_runtime::prelude::*;

const LEN: usize = 100_000;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = grid::index();
    y[i] += a * x[i];
}

fn main() -> Result<(), Box<dyn Error>> {
    // What the program has already.
    let context = cust::quick_init()?;
    let stream = Arc::new(Stream::new(StreamFlags::DEFAULT, None)?);
    let x = DeviceBuffer::from_slice(&Vec::from_iter((0..LEN).map(|i| i as f32)))?;
    let mut y = DeviceBuffer::from_slice(&vec![0.0f32; LEN])?;
    let holds = |y: &DeviceBuffer<f32>, factor: f32| -> Result<bool, Box<dyn Error>> {
        Ok(y.as_host_vec()?.iter().enumerate().all(|(i, &y)| y == factor * i as f32))
    };

    let device = Device::from_cust(&context, Arc::clone(&stream))?;

    // The safe way borrows the buffers, and waits at the end.
    device.scope(|scope| {
        saxpy(2.0, &scope.slice(&x)?, &mut scope.slice_mut(&mut y)?).launch(&device, LEN)
    })?;
    assert!(holds(&y, 2.0)?);

    // This way does not wait, and takes any `DeviceSlice`.
    // SAFETY: `x` and `y` outlive the work below, and are left alone while it runs.
    let (ours_x, mut ours_y) =
        unsafe { (Buffer::from_cust(&device, &x.index(..))?, Buffer::from_cust(&device, &y)?) };
    saxpy(3.0, &ours_x, &mut ours_y).launch(&device, LEN)?;
    stream.synchronize()?;
    assert!(holds(&y, 5.0)?);

    // Or cust loads and launches the kernel by itself.
    let module = Module::from_ptx(saxpy::KERNEL.ptx(), &[])?;
    let run = |threads: usize, ours_y: &mut Buffer<f32>| -> Result<(), Box<dyn Error>> {
        let mut packed = saxpy(4.0, &ours_x, ours_y).to_ptx(&device, threads)?;
        let function = module.get_function(&packed.entry)?;
        let (grid, block) =
            (<(_, _, _)>::from(packed.groups), <(_, _, _)>::from(packed.group_size));
        // `launch!` passes the address of a value, of which the driver reads as much as it needs.
        let mut parameter = [0u8; 128];
        parameter[..packed.parameter.len()].copy_from_slice(&packed.parameter);
        // SAFETY: all of this is as `packed` says, and it lives until the launch has finished.
        unsafe { launch!(function<<<grid, block, packed.group_memory, stream>>>(parameter))? };
        stream.synchronize()?;
        Ok(packed.check()?)
    };
    run(LEN, &mut ours_y)?;
    assert!(holds(&y, 9.0)?);

    // A panic is an error there too, and the context survives it.
    let fault = run(LEN + 1, &mut ours_y).expect_err("the last thread is out of bounds");
    assert!(fault.to_string().contains("index out of bounds"));
    device.sync()?;

    println!("three launches agree with the host on {device}, and a fourth reports:\n{fault}");
    Ok(())
}
