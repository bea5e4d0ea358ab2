//! Adds a kernel to an application that is built on `ash`, with the application's own device, queue,
//! buffer and command buffer. With `--validate` it runs under the validation layer, and fails at any
//! message.
//!
//! In a program of your own, turn on the `ash` feature of `kernel-runtime`.

mod app;

use std::error::Error;

use ash::vk;
use kernel_runtime::prelude::*;

use crate::app::App;

const LEN: usize = 10_000;

#[kernel]
fn add_scaled(a: u32, x: &[u32], y: &mut [u32]) {
    let i = grid::index();
    y[i] += a * x[i];
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut app = App::new(std::env::args().any(|argument| argument == "--validate"))?;
    let theirs = app.create_buffer(4 * LEN as u64)?;
    add_kernels(&app, theirs)?;
    app.close()
}

fn add_kernels(app: &App, theirs: vk::Buffer) -> Result<(), Box<dyn Error>> {
    // SAFETY: `app` made the device with `info`, locks the queue to submit, and outlives this function.
    let device = app.with_create_info(|info| unsafe {
        let queue = app.queue.clone();
        Device::from_ash(&app.instance, app.physical, &app.device, info, app.family, queue)
    })?;
    let x = device.upload(&Vec::from_iter(0..LEN as u32))?;
    // SAFETY: the buffer has this size and the usage that is asked for, and outlives this function.
    let mut y = unsafe { Buffer::<u32>::from_ash(&device, theirs, 0, LEN)? };
    let holds =
        |factor: u32| app.read(theirs).into_iter().eq((0..LEN as u32).map(|i| 7 + factor * i));

    // A launch runs in order with what the application submits.
    let fill = app.begin()?;
    // SAFETY: the command buffer is recording, and the buffer is a target for transfers.
    unsafe { app.device.cmd_fill_buffer(fill, theirs, 0, vk::WHOLE_SIZE, 7) };
    app.end(fill)?;
    app.submit(fill)?;
    add_scaled(2, &x, &mut y).launch(&device, LEN)?;
    device.sync()?;
    assert!(holds(2));

    // Or it is recorded once in the application's command buffer, and submitted each frame.
    let frame = app.begin()?;
    // SAFETY: the command buffer is recording. It has finished before `recorded` is checked or dropped.
    let mut recorded = unsafe { add_scaled(3, &x, &mut y).record_ash(&device, frame, LEN)? };
    app.end(frame)?;
    for _ in 0..4 {
        app.submit(frame)?;
        app.wait_idle()?;
        recorded.check()?;
    }
    assert!(holds(2 + 4 * 3));

    // That check is where a panic shows.
    let frame = app.begin()?;
    // SAFETY: as above.
    let mut recorded = unsafe { add_scaled(0, &x, &mut y).record_ash(&device, frame, LEN + 1)? };
    app.end(frame)?;
    app.submit(frame)?;
    app.wait_idle()?;
    let fault = recorded.check().expect_err("the last thread is out of bounds");
    assert!(fault.to_string().contains("index out of bounds"));

    println!("five launches agree with the host on {device}, and a sixth reports:\n{fault}");
    Ok(())
}
