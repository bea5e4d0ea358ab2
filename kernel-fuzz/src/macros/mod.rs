//! Random `macro_rules!` and calls, through the real attributes.
//!
//! A case is one line that defines a function, so that an error's line tells its case. rustc builds a batch
//! without the attributes, which drops the cases that are not Rust and gives the answers. Then it builds the rest
//! with them, and each function runs on the host and in a kernel.

mod matching;
mod meaning;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io;
use std::ops::Range;
use std::path::Path;

use crate::random::Random;
use crate::rustc::{Diagnostic, Workspace};

/// Cases in one crate, and in one kernel.
const BATCH: usize = 250;
const KERNEL: usize = 25;

/// What a case may call. It is one line too.
const SUPPORT: &str = "\
    #[device] const fn digest(text: &str) -> u32 { \
        let (bytes, mut hash, mut at) = (text.as_bytes(), 7u32, 0); \
        while at < bytes.len() { hash = hash.wrapping_mul(33) ^ bytes[at] as u32; at += 1; } \
        hash \
    } \
    #[device] fn f(x: u32) -> u32 { x ^ 0x55 }";

/// The line that a seed stands for. It defines `case_SEED(a: u32) -> u32`.
pub fn case(seed: u64) -> String {
    let (mut random, name) = (Random(seed), format!("case_{seed}"));
    match seed % 2 {
        0 => matching::case(&mut random, &name),
        _ => meaning::case(&mut random, &name),
    }
}

/// What became of some seeds.
#[derive(Default)]
pub struct Tally {
    pub agreed: usize,
    /// With the attributes they do not compile.
    pub refused: usize,
    pub differed: usize,
}

pub fn run(seeds: Range<u64>, directory: &Path) -> io::Result<Tally> {
    let mut tally = Tally::default();
    for seeds in Vec::from_iter(seeds).chunks(BATCH) {
        compare(seeds, directory, &mut tally)?;
        let Tally { agreed, refused, differed } = tally;
        let last = seeds[seeds.len() - 1];
        println!("up to seed {last}: {agreed} agree, {refused} are refused and {differed} differ");
    }
    Ok(tally)
}

fn compare(seeds: &[u64], directory: &Path, tally: &mut Tally) -> io::Result<()> {
    let mut valid = seeds.to_vec();
    let plain = Workspace::new(directory, "macros", false)?;
    let expected = run_what_builds(&plain, seeds, &mut valid, |_, _| {})?;
    let real = Workspace::new(directory, "macros", true)?;
    let actual = run_what_builds(&real, seeds, &mut valid, |seed, error| {
        println!("seed {seed} is refused: {error}");
        tally.refused += 1;
    })?;
    for (seed, answers) in actual {
        if answers.iter().all(|answer| *answer == expected[&seed][0]) {
            tally.agreed += 1;
        } else {
            println!(
                "seed {seed} gives {answers:?} on the host and in a kernel, for {:?}",
                expected[&seed]
            );
            tally.differed += 1;
        }
    }
    Ok(())
}

/// Drops cases until the others build. Gives the numbers that the program prints for each.
fn run_what_builds(
    workspace: &Workspace,
    seeds: &[u64],
    valid: &mut Vec<u64>,
    mut dropped: impl FnMut(u64, &str),
) -> io::Result<BTreeMap<u64, Vec<u64>>> {
    loop {
        workspace.write("cases.rs", &source(seeds, valid, workspace.has_attributes))?;
        let Err(errors) = workspace.build("cases.rs", &[])? else { break };
        let before = valid.len();
        for Diagnostic { line, message, .. } in errors.iter().filter(|it| it.file == "cases.rs") {
            if let Some(at) = valid.iter().position(|seed| seeds.get(line - 1) == Some(seed)) {
                dropped(valid.remove(at), message);
            }
        }
        if valid.len() == before {
            return Err(io::Error::other(format!("no case is to blame for {errors:#?}")));
        }
    }
    let row = |line: &str| {
        let mut numbers = line.split(' ').filter_map(|number| number.parse().ok());
        Some((numbers.next()?, numbers.collect()))
    };
    Ok(workspace.run("cases")?.lines().filter_map(row).collect())
}

/// Each case has the same line and columns in either form, since it may ask for them.
fn source(seeds: &[u64], valid: &[u64], has_attributes: bool) -> String {
    let line = |&seed: &u64| if valid.contains(&seed) { case(seed) + "\n" } else { "\n".into() };
    let mut text = seeds.iter().map(line).collect::<String>() + SUPPORT;
    let mut main = String::new();
    if has_attributes {
        text += "use kernel_runtime::prelude::*;\n";
        main += "let device = Device::new(kernel_runtime::Backend::Cpu).unwrap();\n";
        for (kernel, seeds) in valid.chunks(KERNEL).enumerate() {
            let (mut stores, mut prints) = (String::new(), String::new());
            for (at, seed) in seeds.iter().enumerate() {
                _ = write!(stores, "out[{at}] = case_{seed}(a);");
                _ = writeln!(prints, "println!(\"{seed} {{}} {{}}\", case_{seed}(3), out[{at}]);");
            }
            _ = writeln!(text, "#[kernel] fn run_{kernel}(a: u32, out: &mut [u32]) {{ {stores} }}");
            _ = writeln!(
                main,
                "let mut out = device.zeros({KERNEL}).unwrap(); \
                 run_{kernel}(3, &mut out).launch(&device, 1).unwrap(); \
                 let out = out.to_vec().unwrap(); {prints}"
            );
        }
    } else {
        text = text.replace("#[device]", &" ".repeat("#[device]".len()));
        for seed in valid {
            _ = writeln!(main, "println!(\"{seed} {{}}\", case_{seed}(3));");
        }
    }
    format!("{text}\nfn main() {{\n{main}}}\n")
}

#[test]
fn a_quick_batch_agrees_with_rustc() {
    let directory = std::env::temp_dir().join(format!("kernel-fuzz-macros-{}", std::process::id()));
    let tally = run(0..250, &directory).unwrap_or_else(|error| panic!("{error}"));
    std::fs::remove_dir_all(directory).unwrap();
    assert_eq!((tally.differed, tally.refused), (0, 0));
    assert!(tally.agreed > 150, "only {} cases are Rust", tally.agreed);
}
