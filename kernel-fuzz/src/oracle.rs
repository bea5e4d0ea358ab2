//! What rustc makes of programs. Many go into one crate, since starting rustc and linking are slow.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use crate::generate;
use crate::random::Random;

/// The `data` of every run.
pub const DATA: [u32; 30] = {
    let (mut data, edges, mut at) = ([0; 30], [3, 0x8000_0001, 0, 0xffff_fffe, 0x1234_5678], 0);
    while at < data.len() {
        data[at] =
            if at < edges.len() { edges[at] } else { (at as u32).wrapping_mul(0x9e37_79b9) >> at };
        at += 1;
    }
    data
};

/// How one run of a program ends.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// Its value, its hash and its `out`.
    Returned(Vec<u64>),
    Panicked(String),
}

/// The `a` and `b` of each run: pairs of edge values, then random pairs of every magnitude.
pub fn inputs() -> Vec<[u64; 2]> {
    let edges = [0, 1, 0x8000_0000, 1 << 63, u64::MAX];
    let mut random = Random(1);
    let random = (0..42).map(|n| {
        [0, 1].map(|k| {
            random.bits() >> [0, random.below(64), 60][if k == 0 { n % 3 } else { n / 3 % 3 }]
        })
    });
    edges.iter().flat_map(|&a| edges.map(|b| [a, b])).chain(random).collect()
}

const MAIN: &str = r#"
fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let mut text = String::new();
    for run in PROGRAMS {
        for [a, b] in INPUTS {
            let result = std::panic::catch_unwind(|| {
                let (mut out, mut h) = ([0; 4], 0);
                (run(a, b, &DATA, &mut out, &mut h), h, out)
            });
            text += &match result {
                Ok((value, h, [w, x, y, z])) => format!("{value} {h} {w} {x} {y} {z}\n"),
                Err(payload) => {
                    let fixed = payload.downcast_ref::<&str>().map(|text| text.to_string());
                    let message = fixed.or(payload.downcast_ref::<String>().cloned());
                    format!("!{}\n", message.unwrap().replace('\n', "\\n"))
                }
            };
        }
    }
    print!("{text}");
}
"#;

/// Each program's outcome for each input. The answers are kept in `directory`, so that the same
/// programs need no rustc the next time.
pub fn outcomes(programs: &[String], directory: &Path) -> io::Result<Vec<Vec<Outcome>>> {
    let source = source(programs);
    let mut hasher = DefaultHasher::new();
    source.hash(&mut hasher);
    let stem = directory.join(format!("oracle_{:016x}", hasher.finish()));
    let answers = stem.with_extension("txt");
    if !answers.exists() {
        fs::write(&answers, compile_and_run(&source, &stem)?)?;
    }
    let parse = |line: &str| match line.strip_prefix('!') {
        Some(message) => Outcome::Panicked(message.replace("\\n", "\n")),
        None => Outcome::Returned(line.split(' ').flat_map(str::parse).collect()),
    };
    let all: Vec<Outcome> = fs::read_to_string(answers)?.lines().map(parse).collect();
    if all.len() != programs.len() * inputs().len() {
        return Err(io::Error::other(format!("{}.txt is incomplete", stem.display())));
    }
    Ok(all.chunks(inputs().len()).map(<[_]>::to_vec).collect())
}

fn source(programs: &[String]) -> String {
    let (mut source, mut entries, inputs) = (generate::support(), String::new(), inputs());
    for (index, program) in programs.iter().enumerate() {
        source +=
            &format!("mod m{index} {{ use super::*; pub const RUN: Run = run;\n{program}}}\n");
        entries += &format!("m{index}::RUN, ");
    }
    format!(
        "{source}type Run = fn(u64, u64, &[u32], &mut [u32; 4], &mut u64) -> u64;\n\
         const PROGRAMS: &[Run] = &[{entries}];\n\
         const DATA: [u32; 30] = {DATA:?};\n\
         const INPUTS: [[u64; 2]; {}] = {inputs:?};{MAIN}",
        inputs.len()
    )
}

fn compile_and_run(source: &str, executable: &Path) -> io::Result<Vec<u8>> {
    let run = |command: &mut Command| {
        let output = command.output()?;
        match output.status.success() {
            true => Ok(output.stdout),
            false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr))),
        }
    };
    let path = executable.with_extension("rs");
    fs::write(&path, source)?;
    // Without debug assertions, arithmetic wraps as it does in a release build.
    run(Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args([
            "--edition=2024",
            "--cap-lints=allow",
            "-Cdebug-assertions=off",
            "-Ccodegen-units=1",
        ])
        .args([&path, Path::new("-o"), executable]))?;
    let answers = run(&mut Command::new(executable))?;
    fs::remove_file(path).and(fs::remove_file(executable))?;
    Ok(answers)
}
