//! Uses each back end roughly and at length, and prints a line for each scenario.
//!
//! `cargo bench --bench soak` runs them all, and `KERNEL_DEVICE` picks one. A failure panics.

#[path = "../tests/conformance/abuse/scenarios.rs"]
mod scenarios;

use std::process::Command;
use std::time::Instant;

use kernel_runtime::Error;
use kernel_runtime::prelude::*;

/// The growth in MiB that still counts as flat. Leaking 80 bytes a launch would exceed it.
const SLACK: u64 = 64;

fn main() -> Result<(), Error> {
    // `cargo test --all-targets` runs benchmarks too, without this flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return Ok(());
    }
    if std::env::var_os("KERNEL_DEVICE").is_some() {
        soak(&Device::best()?);
        return Ok(());
    }
    for backend in [Backend::Cuda, Backend::Vulkan, Backend::Cpu] {
        match Device::new(backend) {
            Ok(device) => soak(&device),
            Err(error) => println!("SKIPPED: {error}"),
        }
    }
    Ok(())
}

fn soak(device: &Device) {
    println!("{device}");
    let (backend, is_gpu) = (device.backend(), device.capabilities().gpu);
    let open = || Device::new(backend).unwrap();

    item("16 host threads on one device", || scenarios::host_threads(200, || device.clone()));
    item("16 host threads on their own devices", || scenarios::host_threads(20, open));
    noted("1,000,000 launches with no wait", || {
        flat(is_gpu, |sample| scenarios::launches(device, 1_000_000, sample))
    });
    // On a GPU these add up to more memory than any has.
    let bytes = if is_gpu { 4 << 20 } else { 16 << 10 };
    noted("100,000 cycles of allocate, launch, drop", || {
        flat(is_gpu, |sample| scenarios::cycles(device, 100_000, bytes, sample))
    });
    noted("200 devices, dropped in every order", || {
        flat(is_gpu, |sample| {
            for order in 0..200 {
                scenarios::drop_in_order(backend, order);
                if order == 20 || order == 199 {
                    sample();
                }
            }
        })
    });
    item("an allocation that cannot succeed", || scenarios::impossible_allocations(device));
    item("awkward arguments", || scenarios::awkward_arguments(device));
    item("70,000 groups on each axis", || scenarios::many_groups(device));
    let on_gpu = |name: &str, scenario: fn(&Device) -> String| match is_gpu {
        true => noted(name, || scenario(device)),
        false => println!("  {name:<42} skipped: it needs a GPU"),
    };
    on_gpu("running out of device memory", exhaust_memory);
    on_gpu("more than 2^32 threads", many_threads);
    on_gpu("a buffer over 4 GiB", large_buffer);
}

fn item(name: &str, scenario: impl FnOnce()) {
    noted(name, || {
        scenario();
        String::new()
    });
}

fn noted(name: &str, scenario: impl FnOnce() -> String) {
    let start = Instant::now();
    let note = scenario();
    println!("  {name:<42} ok {:>6.2} s  {note}", start.elapsed().as_secs_f64());
}

/// Checks that memory does not grow between a scenario's two samples, where the system tells.
fn flat(is_gpu: bool, scenario: impl FnOnce(&mut dyn FnMut())) -> String {
    let mut samples = Vec::new();
    scenario(&mut || samples.push([host_memory(), is_gpu.then(gpu_memory).flatten()]));
    let describe = |(at, name): (usize, &str)| match (samples[0][at], samples[1][at]) {
        (Some(early), Some(late)) => {
            // Work in flight holds device memory, and how much is in flight varies.
            let slack = if name == "host" { SLACK } else { 64 * SLACK };
            assert!(late <= early + slack, "{name} memory grew from {early} to {late} MiB");
            format!("{name} {early} -> {late} MiB")
        }
        _ => format!("{name} not measured"),
    };
    let measured = ["host", "device"].into_iter().take(1 + usize::from(is_gpu));
    measured.enumerate().map(describe).collect::<Vec<_>>().join(", ")
}

/// The process's resident MiB, on Linux.
fn host_memory() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.split_once("VmRSS:")?.1.split_whitespace().next()?;
    Some(kib.parse::<u64>().ok()? / 1024)
}

/// The MiB in use on NVIDIA's GPUs.
fn gpu_memory() -> Option<u64> {
    let query = ["--query-gpu=memory.used", "--format=csv,noheader,nounits"];
    let output =
        Command::new("nvidia-smi").args(query).output().ok().filter(|run| run.status.success())?;
    String::from_utf8(output.stdout).ok()?.lines().map(|line| line.trim().parse::<u64>().ok()).sum()
}

fn exhaust_memory(device: &Device) -> String {
    const PIECE: usize = 1 << 30;
    let fill = || {
        let mut pieces = Vec::new();
        loop {
            assert!(
                (pieces.len() * PIECE) as u64 <= 4 * device.capabilities().memory,
                "memory never ran out"
            );
            match device.zeros::<u8>(PIECE) {
                Ok(piece) => pieces.push(piece),
                Err(Error::OutOfMemory { .. }) => return pieces.len(),
                Err(other) => panic!("{other}"),
            }
        }
    };
    let first = fill();
    scenarios::works(device);
    let second = fill();
    assert!(second + 1 >= first, "{first} GiB fitted, and then only {second}");
    scenarios::works(device);
    format!("after {first} GiB, and after {second} the second time")
}

#[kernel]
fn sample_indices(y: &mut [usize]) {
    let i = grid::index();
    if i % (1 << 20) == 5 {
        y[i >> 20] += i;
    }
}

fn many_threads(device: &Device) -> String {
    const SAMPLES: usize = (1 << 12) + 100;
    let mut y = device.zeros::<usize>(SAMPLES).unwrap();
    sample_indices(&mut y).launch(device, SAMPLES << 20).unwrap();
    assert!(y.to_vec().unwrap().into_iter().eq((0..SAMPLES).map(|at| (at << 20) + 5)));
    format!("{} threads", SAMPLES << 20)
}

#[kernel]
fn residues(y: &mut [u8]) {
    y[grid::index()] += (grid::index() % 251) as u8;
}

fn large_buffer(device: &Device) -> String {
    const WANTED: usize = (9 << 29) + 3;
    let len = WANTED.min(device.capabilities().max_buffer_size as usize);
    let mut y = device.zeros::<u8>(len).unwrap();
    residues(&mut y).launch(device, len).unwrap();
    for middle in [0, 1 << 31, 1 << 32, len] {
        let window = middle.min(len).saturating_sub(1000)..len.min(middle + 1000);
        assert!(
            y.slice(window.clone())
                .to_vec()
                .unwrap()
                .into_iter()
                .eq(window.map(|i| (i % 251) as u8))
        );
    }
    if len == WANTED {
        return format!("{len} bytes");
    }
    let Err(error @ Error::OutOfMemory { .. }) = device.zeros::<u8>(len + 1) else {
        panic!("no error past the limit")
    };
    format!("{len} bytes, the driver's limit; past it: {error}")
}
