//! Measures what `#[kernel]` and `#[device]` add to a build. See `docs/build-time.md`.
//!
//! It builds `kernel-runtime` with a user's default profile, so the macros run at opt-level 0. Then
//! it has rustc check one program with the attributes and without, and subtracts the CPU times.
//! Its arguments are the sizes to measure, in lines. With none, it also measures how linking grows with a crate.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const LINES: [usize; 3] = [50, 500, 5000];

/// With `STEP`, 50 lines of a simulation. `#` is the step's number.
const HELPER: &str = "\
fn falloff#(distance: f32, radius: f32) -> f32 {
    if distance >= radius {
        return 0.0;
    }
    let t = (1.0 - distance / radius).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t) + 0.#
}
fn scramble#(mut state: u32) -> u32 {
    for round in 0..3 {
        state ^= state >> (13 + round);
        state = state.wrapping_mul(0x85eb_ca6b).wrapping_add(#);
    }
    state
}
";

const STEP: &str = "\
    let start = (i + #) % (x.len() - 8);
    let window = &x[start..start + 8];
    let mean = window.iter().sum::<f32>() / 8.0;
    let mut spread = 0.0;
    for (k, value) in window.iter().enumerate() {
        let d = value - mean;
        spread += d * d * falloff#(k as f32, radius);
    }
    let dot: f32 = window.iter().zip(weights).map(|(a, b)| a * b).sum();
    state = scramble#(state);
    let mut bins = [0u32; 4];
    for k in 0..weights.len() {
        if weights[k] > mean {
            bins[(state as usize + k) % 4] += 1;
        }
    }
    let (mut low, mut high) = (0, x.len());
    while low < high {
        let middle = (low + high) / 2;
        if x[middle] < total {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    let peak = window.iter().copied().fold(f32::MIN, f32::max);
    if peak > radius && low > 0 {
        state ^= peak.to_bits();
    }
    let scale = 1.0 / (1.0 + peak.abs());
    total *= scale;
    total += match state % 4 {
        0 => spread.sqrt(),
        1 if dot > 0.0 => dot,
        _ => (bins[1] + low as u32) as f32,
    };
";

const HEAD: &str = "\
pub fn simulate(radius: f32, x: &[f32], weights: &[f32], y: &mut [f32]) {
    let i = grid::index();
    let mut state = i as u32;
    let mut total = y[i];
";

/// A program of about so many lines: one kernel and its helpers.
fn program(lines: usize, has_attributes: bool) -> String {
    let steps = lines / 50;
    let repeat = |text: &str| -> String {
        (1..=steps).map(|step| text.replace('#', &step.to_string())).collect()
    };
    let (device, kernel) = if has_attributes { ("#[device] ", "#[kernel] ") } else { ("", "") };
    let helpers = repeat(HELPER).replace("fn ", &format!("{device}fn "));
    format!(
        "use kernel_runtime::prelude::*;\n{helpers}{kernel}{HEAD}{}    y[i] = total;\n}}\n",
        repeat(STEP)
    )
}

/// Modules of ten lone device items, in a tree by which they call each other, and one kernel.
fn modules(count: usize) -> String {
    let mut text = String::from("use kernel_runtime::prelude::*;\n");
    for m in 0..count {
        let input = if m == 0 { "x".into() } else { format!("crate::m{}::f7(x)", (m - 1) / 2) };
        let first = [
            format!("#[derive(Clone, Copy)] pub struct T{m}(pub u32);"),
            format!("impl T{m} {{ pub fn get(self) -> u32 {{ self.0.rotate_left(3) }} }}"),
            format!("pub fn f0(x: u32) -> u32 {{ T{m}({input}).get() }}"),
        ];
        let rest = (1..8)
            .map(|f| format!("pub fn f{f}(x: u32) -> u32 {{ f{}(x).wrapping_mul({f}) }}", f - 1));
        let items = String::from_iter(
            first.into_iter().chain(rest).map(|item| format!("#[device] {item}\n")),
        );
        text += &format!("pub mod m{m} {{\nuse kernel_runtime::prelude::*;\n{items}}}\n");
    }
    text + &format!("#[kernel] pub fn run(x: u32) -> u32 {{ m{}::f7(x) }}\n", count - 1)
}

/// Builds the runtime as a user's debug build does, and gives the directory that holds it.
fn build_runtime(directory: &Path) -> PathBuf {
    let unoptimised = ["kernel-core", "kernel-ir", "kernel-runtime"]
        .map(|package| format!("--config=profile.dev.package.{package}.opt-level=0"));
    let status = Command::new(env!("CARGO"))
        .args(["build", "--package", "kernel-runtime", "--target-dir"])
        .arg(directory)
        .args(unoptimised)
        .status();
    assert!(status.unwrap().success(), "the runtime does not build");
    directory.join("debug")
}

/// Runs rustc on a file, and gives its CPU time in milliseconds.
fn rustc(source: &Path, libraries: &Path, emit: &str) -> f64 {
    // The standard library cannot tell a child's CPU time.
    let output = Command::new("bash")
        .args(["-c", "TIMEFORMAT='%3U %3S'; time \"$@\"", "bash", "rustc"])
        .args(["--edition=2024", "--crate-type=lib", "--cap-lints=allow", "--emit", emit])
        .arg(format!("--extern=kernel_runtime={}/libkernel_runtime.rlib", libraries.display()))
        .arg(format!("-Ldependency={}/deps", libraries.display()))
        // The runtime's build script compiles a crate too.
        .args(
            std::fs::read_dir(libraries.join("build"))
                .unwrap()
                .map(|script| format!("-Ldependency={}/out", script.unwrap().path().display())),
        )
        .args([source, Path::new("-o"), &source.with_extension(emit)])
        .env("LC_ALL", "C")
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{report}");
    report.split_whitespace().map(|seconds| 1e3 * seconds.parse::<f64>().unwrap()).sum()
}

fn main() {
    let chosen: Vec<usize> = env::args().filter_map(|arg| arg.parse().ok()).collect();
    assert!(chosen.iter().all(|&lines| lines >= 50), "a program has at least 50 lines");
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("expansion");
    let libraries = build_runtime(&directory);
    let source = |lines, has_attributes| {
        let path = directory.join(format!("lines_{lines}_{has_attributes}.rs"));
        fs::write(&path, program(lines, has_attributes)).unwrap();
        path
    };
    println!(
        "| Lines | Plain Rust | With attributes | Expansion | Per line |\n|---|---|---|---|---|"
    );
    for &lines in if chosen.is_empty() { &LINES[..] } else { &chosen } {
        let sources = [source(lines, false), source(lines, true)];
        // The two take turns, so that a drift in the machine's speed touches both.
        let mut least = [f64::INFINITY; 2];
        for _ in 0..(2500 / lines).clamp(2, 25) {
            for (least, source) in least.iter_mut().zip(&sources) {
                *least = least.min(rustc(source, &libraries, "obj"));
            }
        }
        let [plain, with] = least;
        let (lines, added) = (program(lines, true).lines().count(), with - plain);
        let each = added / lines as f64;
        println!("| {lines} | {plain:.0} ms | {with:.0} ms | {added:.0} ms | {each:.2} ms |");
    }
    if chosen.is_empty() {
        println!("\n| Device items | Modules | Check |\n|---|---|---|");
        for count in [25, 50, 100, 200] {
            let path = directory.join(format!("modules_{count}.rs"));
            fs::write(&path, modules(count)).unwrap();
            let time =
                rustc(&path, &libraries, "metadata").min(rustc(&path, &libraries, "metadata"));
            println!("| {} | {count} | {time:.0} ms |", count * 10);
        }
    }
}
