//! Kernels of the well-known families, each as a user would first write it in Rust and in CUDA C++.
//!
//! | `cargo bench --bench peers -- ordinary` | |
//! |---|---|
//! | `NAME..` | Only the rows with one of these in their `family/kernel` |
//! | `--quick` | Compares the CPU with Vulkan at small sizes, and times nothing |
//! | `--rayon` | Times the CPU device beside the same loops under rayon, and needs no GPU |
//! | `--ptx DIR` | Writes the PTX of each variant of each kernel, and runs nothing |
//!
//! A family is a module with its kernels and `ROWS`, a `.cu` with kernels of the same names and
//! parameters, and a line in `families!`. A row is a [`case!`](case::case).

// Kernels index and take their arguments as their twins in C++ do.
#![allow(clippy::needless_range_loop, clippy::too_many_arguments)]

mod applied;
mod assorted;
mod case;
mod further;
mod held_out;
mod irregular;
mod llm;
mod mixed;
mod parboil;
mod polybench;
mod rodinia;
mod samples;
mod tolerance;
mod twin;
mod varied;

use std::path::Path;
use std::time::Duration;

use kernel_runtime::{Backend, Device, Kernel};

use crate::cuda::cubin;
use crate::{Card, Result};
use case::{Row, Scale, Scratch, in_parallel};

/// It declares no modules, since neither `cargo fmt` nor a kernel's search for impls sees those.
macro_rules! families {
    ($($name:ident,)*) => {
        const FAMILIES: &[Family] = &[$(Family {
            name: stringify!($name),
            source: concat!(
                include_str!("prelude.cuh"),
                "#line 1 \"", stringify!($name), ".cu\"\n",
                include_str!(concat!(stringify!($name), ".cu")),
            ),
            rows: $name::ROWS,
        }),*];
    };
}

families! {
    rodinia,
    samples,
    polybench,
    parboil,
    llm,
    irregular,
    applied,
    mixed,
    assorted,
    varied,
    further,
    held_out,
}

/// The rows whose inputs are made at once. None are made while a row is timed.
const BATCH: usize = 12;

struct Family {
    name: &'static str,
    source: &'static str,
    rows: &'static [Row],
}

/// A row that the command line picked.
struct Chosen {
    name: String,
    family: &'static Family,
    kernel: &'static Kernel,
    row: Row,
}

enum Mode<'a> {
    Quick,
    Rayon,
    Ptx(&'a Path),
}

pub fn suite(card: &Card) -> Result {
    measure(card, &choose(&[])?)
}

/// `arguments` are those after the suite's name.
pub fn main(arguments: &[String]) -> Result {
    let (mut filters, mut modes) = (Vec::new(), Vec::new());
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        match argument {
            "--quick" => modes.push(Mode::Quick),
            "--rayon" => modes.push(Mode::Rayon),
            "--ptx" => {
                modes.push(Mode::Ptx(Path::new(arguments.next().ok_or("`--ptx` needs a folder")?)))
            }
            flag if flag.starts_with('-') => {
                return Err(format!("`{flag}` is not `--quick`, `--rayon` or `--ptx DIR`").into());
            }
            filter => filters.push(filter),
        }
    }
    let rows = choose(&filters)?;
    match modes[..] {
        [] => Card::open()?.map_or(Ok(()), |card| measure(&card, &rows)),
        [Mode::Quick] => check_quickly(&rows),
        [Mode::Rayon] => race_rayon(&rows),
        [Mode::Ptx(folder)] => write_ptx(folder, &rows),
        _ => Err("`--quick`, `--rayon` and `--ptx` do not go together".into()),
    }
}

fn choose(filters: &[&str]) -> Result<Vec<Chosen>> {
    let all = FAMILIES.iter().flat_map(|family| {
        family.rows.iter().map(move |&row| {
            let kernel = row(Scale::Small).kernel;
            Chosen { name: format!("{}/{}", family.name, kernel.name()), family, kernel, row }
        })
    });
    let mut rows = Vec::from_iter(all);
    if let Some(filter) = filters.iter().find(|&f| !rows.iter().any(|row| row.name.contains(f))) {
        let names = Vec::from_iter(rows.iter().map(|row| row.name.as_str())).join(", ");
        return Err(format!("no row has `{filter}` in its name; there are {names}").into());
    }
    rows.retain(|row| filters.is_empty() || filters.iter().any(|f| row.name.contains(f)));
    Ok(rows)
}

fn write_ptx(folder: &Path, rows: &[Chosen]) -> Result {
    std::fs::create_dir_all(folder)?;
    for Chosen { family, kernel, .. } in rows {
        for (index, variant) in kernel.variants().iter().enumerate() {
            let name = format!("{}-{}-{index}.ptx", family.name, kernel.name());
            std::fs::write(folder.join(name), variant.ptx)?;
        }
    }
    Ok(())
}

fn check_quickly(rows: &[Chosen]) -> Result {
    let mut devices = vec![Device::new(Backend::Cpu)?];
    match Device::new(Backend::Vulkan) {
        Ok(device) => devices.push(device),
        Err(error) => println!("Vulkan is left out: {error}."),
    }
    let mut failures = 0;
    for Chosen { name, row, .. } in rows {
        match row(Scale::Small).check(&devices) {
            Ok(()) => println!("{name:<32}ok"),
            Err(error) => {
                println!("{name:<32}FAILED: {error}");
                failures += 1;
            }
        }
    }
    verdict(failures)
}

fn race_rayon(rows: &[Chosen]) -> Result {
    let device = Device::new(Backend::Cpu)?;
    let rows = Vec::from_iter(
        rows.iter().filter_map(|chosen| Some((chosen, (chosen.row)(Scale::Small).twin?))),
    );
    println!("{:<32}{:>12}{:>12}{:>8}", device.name(), "rayon, us", "CPU, us", "ratio");
    let (mut speeds, mut scratch) = (Vec::new(), Scratch::default());
    for batch in rows.chunks(BATCH) {
        let cases = in_parallel(batch, |(chosen, _)| (chosen.row)(Scale::Full));
        for (&(Chosen { name, .. }, twin), case) in batch.iter().zip(cases) {
            match case.race(twin, &device, &mut scratch) {
                Ok(times) => speeds.push((name.as_str(), print_row(name, &times))),
                Err(error) => println!("{name:<32}FAILED: {error}"),
            }
        }
    }
    print_summary(&[device], "rayon", &speeds);
    verdict(rows.len() - speeds.len())
}

fn measure(card: &Card, rows: &[Chosen]) -> Result {
    let families = Vec::from_iter(rows.chunk_by(|a, b| a.family.name == b.family.name));
    let architecture = card.cuda.architecture();
    let cubins = in_parallel(&families, |rows| {
        cubin(rows[0].family.source, architecture, &[]).map_err(|error| error.to_string())
    });
    let mut modules = Vec::new();
    for (rows, cubin) in families.iter().zip(cubins) {
        modules.push((rows[0].family.name, card.cuda.load_cubin(&cubin?)?));
    }

    print!("\n{:<32}{:>12}", "ordinary kernels", "C++, us");
    for device in &card.devices {
        print!("{:>12}{:>8}", format!("{}, us", device.backend()), "ratio");
    }
    println!();
    let (mut speeds, mut scratch) = (Vec::new(), Scratch::default());
    for batch in rows.chunks(BATCH) {
        let cases = in_parallel(batch, |chosen| (chosen.row)(Scale::Full));
        for (Chosen { name, family, .. }, case) in batch.iter().zip(cases) {
            let (_, module) = modules.iter().find(|(name, _)| *name == family.name).unwrap();
            match case.measure(card, module, &mut scratch) {
                Ok(times) => speeds.push((name.as_str(), print_row(name, &times))),
                Err(error) => println!("{name:<32}FAILED: {error}"),
            }
        }
    }
    print_summary(&card.devices, "CUDA C++", &speeds);
    verdict(rows.len() - speeds.len())
}

/// Gives the baseline's time, which is the first, over each of the others.
fn print_row(name: &str, times: &[Duration]) -> Vec<f64> {
    let speed = |time: &Duration| times[0].div_duration_f64(*time);
    print!("{name:<32}{:>12.1}", times[0].as_secs_f64() * 1e6);
    for time in &times[1..] {
        print!("{:>12.1}{:>8.3}", time.as_secs_f64() * 1e6, speed(time));
    }
    println!();
    times[1..].iter().map(speed).collect()
}

fn print_summary(devices: &[Device], peer: &str, speeds: &[(&str, Vec<f64>)]) {
    for (at, device) in devices.iter().enumerate() {
        let column = speeds.iter().map(|(name, speeds)| (name, speeds[at]));
        let Some((name, worst)) = column.clone().min_by(|a, b| a.1.total_cmp(&b.1)) else { return };
        let (backend, count) = (device.backend(), speeds.len());
        let mean = (column.map(|(_, speed)| speed.ln()).sum::<f64>() / count as f64).exp();
        println!(
            "Rust on {backend}: {mean:.3}x {peer} as the geometric mean of {count} rows, \
             and {worst:.3}x at worst, in {name}"
        );
    }
}

fn verdict(failures: usize) -> Result {
    match failures {
        0 => Ok(()),
        count => Err(format!("{count} rows failed").into()),
    }
}
