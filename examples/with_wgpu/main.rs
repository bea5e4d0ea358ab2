//! A kernel moves particles around a star, and wgpu draws them from the same memory.
//!
//! `cargo run --example with_wgpu --features wgpu` draws off screen, checks the pixels and writes `with_wgpu.png`.
//! After `--`, `--window` shows them live, and `--validate` turns on Vulkan's validation layer and fails at any message.
//!
//! In a program of your own, turn on the `wgpu` feature of `kernel-runtime`.

mod offscreen;
mod particles;
mod scene;
mod window;

use std::sync::atomic::{AtomicBool, Ordering};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    let has = |flag| std::env::args().any(|argument| argument == flag);
    log::set_logger(&ERRORS).map_err(|error| error.to_string())?;
    log::set_max_level(log::LevelFilter::Error);
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::VULKAN;
    descriptor.flags = if has("--validate") {
        wgpu::InstanceFlags::debugging()
    } else {
        wgpu::InstanceFlags::empty()
    };
    let instance = wgpu::Instance::new(descriptor);
    if has("--window") { window::run(instance) } else { offscreen::run(instance) }?;
    if ERRORS.0.load(Ordering::Relaxed) { Err("errors were logged".into()) } else { Ok(()) }
}

/// Prints what wgpu logs, which includes the validation layer's messages.
struct Errors(AtomicBool);

static ERRORS: Errors = Errors(AtomicBool::new(false));

impl log::Log for Errors {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        eprintln!("{}", record.args());
        self.0.store(true, Ordering::Relaxed);
    }

    fn flush(&self) {}
}
