//! Builds many programs as one library and one binary, and finds what becomes of each.
//!
//! rustc stops after a phase with errors, and some of ours show only when it generates code. So the programs in
//! whose files it reports errors are dropped, until the others build.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, io};

use super::program::Program;
use crate::rustc::{Diagnostic, Workspace};

/// What a program's `report()` calls. It prints the seed, the host's answer, and the kernel's or an error.
const REAL_REPORT: &str = r#"
macro_rules! report {
    ($seed:literal, $host:ident, $kernel:ident) => {
        crate::print($seed, $host(5), |device| $kernel(5).launch(device, 1))
    };
}
use kernel_runtime::{Backend, Device, Error};
fn print(seed: u64, host: u32, launch: fn(&Device) -> Result<u32, Error>) {
    match std::panic::catch_unwind(|| launch(&Device::new(Backend::Cpu)?)) {
        Ok(Ok(answer)) => println!("{seed} {host} {answer}"),
        Ok(Err(error)) => println!("{seed} {host} {:?}", error.to_string()),
        Err(_) => println!("{seed} {host} the launch panics"),
    }
}
"#;

const PLAIN_REPORT: &str = r#"
macro_rules! report {
    ($seed:literal, $host:ident, $kernel:ident) => { crate::print($seed, $host(5), $kernel(5)) };
}
fn print(seed: u64, host: u32, kernel: u32) {
    println!("{seed} {host} {kernel}");
}
"#;

pub enum Outcome {
    /// With its first error.
    Refused(String),
    /// The launch's error.
    Failed(String),
    Ran {
        host: u32,
        kernel: u32,
    },
}

/// The outcome of each program, by its seed.
pub fn outcomes(
    programs: &[&Program],
    has_attributes: bool,
    directory: &Path,
) -> io::Result<BTreeMap<u64, Outcome>> {
    let workspace = Workspace::new(directory, "crates", has_attributes)?;
    for file in programs.iter().flat_map(|program| &program.files) {
        match has_attributes {
            true => workspace.write(&file.path, &file.text)?,
            false => workspace.write(&file.path, &without_attributes(&file.text))?,
        }
    }
    let mut batch = Batch { workspace, outcomes: BTreeMap::new() };
    batch.settle(programs.to_vec())?;
    Ok(batch.outcomes)
}

fn without_attributes(text: &str) -> String {
    let line = |line: &str| match line.contains("use kernel_runtime::") {
        true => "\n".to_owned(),
        false => line.replace("#[device]", "").replace("#[kernel]", "") + "\n",
    };
    text.lines().map(line).collect()
}

struct Batch {
    workspace: Workspace,
    outcomes: BTreeMap<u64, Outcome>,
}

/// The two crates, in the order in which they are built.
#[derive(Clone, Copy)]
enum Crate {
    Library,
    Binary,
}

impl Batch {
    fn settle(&mut self, mut programs: Vec<&Program>) -> io::Result<()> {
        for krate in [Crate::Library, Crate::Binary] {
            while let Err(errors) = self.build(krate, &programs, "--emit=link")? {
                let before = programs.len();
                programs = self.drop_blamed(krate, programs, &errors)?;
                match programs.len() {
                    0 => return Ok(()),
                    left if left == before => return self.bisect(programs, &errors[0]),
                    _ => {}
                }
            }
        }
        self.run()
    }

    fn build(
        &self,
        krate: Crate,
        programs: &[&Program],
        emit: &str,
    ) -> io::Result<Result<(), Vec<Diagnostic>>> {
        // The macros tell crates apart by these arguments, in the form in which Cargo passes them.
        let (root, text, options) = match krate {
            Crate::Library => (
                "library/lib.rs",
                modules("library", programs),
                "--crate-name library --crate-type lib -C metadata=1",
            ),
            Crate::Binary => (
                "binary/main.rs",
                modules_and_main(programs, self.workspace.has_attributes),
                "--crate-name main --crate-type bin -C metadata=2 --extern library=liblibrary.rlib",
            ),
        };
        self.workspace.write(root, &text)?;
        self.workspace.build(root, &Vec::from_iter(options.split(' ').chain([emit])))
    }

    /// Drops the programs that have errors in their files, and gives the others.
    fn drop_blamed<'a>(
        &mut self,
        krate: Crate,
        programs: Vec<&'a Program>,
        errors: &[Diagnostic],
    ) -> io::Result<Vec<&'a Program>> {
        let (mut left, is_alone) = (Vec::new(), programs.len() == 1);
        for program in programs {
            let first = |errors: &[Diagnostic]| {
                errors.iter().find(|it| program.has_file(&it.file)).map(Diagnostic::to_string)
            };
            let mut error = first(errors);
            // An error that another program has caused would hide what this one computes.
            if error.is_some() && self.workspace.has_attributes && !is_alone {
                error =
                    self.build(krate, &[program], "--emit=obj")?.err().and_then(|it| first(&it));
            }
            match error {
                Some(error) => _ = self.outcomes.insert(program.seed, Outcome::Refused(error)),
                None => left.push(program),
            }
        }
        Ok(left)
    }

    /// Finds the cause of an error that no program has alone and in its own files.
    fn bisect(&mut self, mut programs: Vec<&Program>, error: &Diagnostic) -> io::Result<()> {
        if let [program] = programs[..] {
            // A crash of rustc, or a runtime that cannot be linked, must not pass for a refusal.
            return Err(io::Error::other(format!("seed {} fails with {error}", program.seed)));
        }
        let second = programs.split_off(programs.len() / 2);
        self.settle(programs)?;
        self.settle(second)
    }

    fn run(&mut self) -> io::Result<()> {
        let row = |line: &str| {
            let [seed, host, kernel] = *Vec::from_iter(line.splitn(3, ' ')) else { return None };
            let outcome = match kernel.parse() {
                Ok(kernel) => Outcome::Ran { host: host.parse().ok()?, kernel },
                Err(_) => Outcome::Failed(kernel.to_owned()),
            };
            Some((seed.parse().ok()?, outcome))
        };
        self.outcomes.extend(self.workspace.run("main")?.lines().filter_map(row));
        Ok(())
    }
}

fn modules_and_main(programs: &[&Program], has_attributes: bool) -> String {
    let report = if has_attributes { REAL_REPORT } else { PLAIN_REPORT };
    let calls = String::from_iter(programs.iter().map(|it| format!("p{}::report();", it.seed)));
    format!("{report}{}fn main() {{ {calls} }}\n", modules("binary", programs))
}

/// Declares the module of each program that has one in a crate.
fn modules(krate: &str, programs: &[&Program]) -> String {
    let present = programs.iter().filter(|it| it.has_file(&format!("{krate}/p{}/mod.rs", it.seed)));
    present.map(|program| format!("pub mod p{};\n", program.seed)).collect()
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Outcome::Refused(error) | Outcome::Failed(error) => f.write_str(error),
            Outcome::Ran { host, kernel } => write!(f, "{host} on the host, {kernel} in a kernel"),
        }
    }
}
