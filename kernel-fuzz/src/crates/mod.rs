//! Random programs of several modules and two crates, through the real attributes.
//!
//! Most have a *competitor*: an item without `#[device]` that may change what rustc makes of the device code. Such
//! a program must give rustc's answer or be refused when it is compiled. Any other must give the answer.

mod batch;
mod generate;
mod program;
mod scenarios;
mod tally;

use std::num::NonZero;
use std::ops::Range;
use std::path::Path;
use std::{fs, io, process};

use self::batch::Outcome;
pub use self::generate::program;
use self::program::Program;
use self::tally::{Class, Tally};

/// Programs in one pair of crates.
pub const BATCH: NonZero<usize> = NonZero::new(40).unwrap();

/// Judges the programs of some seeds.
pub fn run(seeds: Range<u64>, batch: NonZero<usize>, directory: &Path) -> io::Result<Tally> {
    let mut tally = Tally::default();
    for seeds in Vec::from_iter(seeds).chunks(batch.get()) {
        judge(&Vec::from_iter(seeds.iter().map(|&seed| program(seed))), directory, &mut tally)?;
        println!("up to seed {}: {tally}", seeds[seeds.len() - 1]);
    }
    print!("\n{}", tally.table());
    Ok(tally)
}

/// Judges programs that were saved in files, each in crates of its own.
pub fn check(paths: &[&str], directory: &Path) -> io::Result<Tally> {
    let mut tally = Tally::default();
    for path in paths {
        let program = Program::parse(&fs::read_to_string(path)?);
        let program = program.ok_or_else(|| io::Error::other(format!("{path} is no program")))?;
        judge(&[program], directory, &mut tally)?;
    }
    println!("{tally}");
    Ok(tally)
}

/// Counts each program, and prints those that fail or are not Rust.
fn judge(programs: &[Program], directory: &Path, tally: &mut Tally) -> io::Result<()> {
    let directory = &directory.join(format!("crates-{}", process::id()));
    let plain = batch::outcomes(&Vec::from_iter(programs), false, directory)?;
    let is_rust = |program: &&Program| matches!(plain[&program.seed], Outcome::Ran { .. });
    let valid = Vec::from_iter(programs.iter().filter(is_rust));
    let real = batch::outcomes(&valid, true, directory)?;
    for program in programs {
        let (class, detail) = classify(program, &plain[&program.seed], real.get(&program.seed));
        if !matches!(class, Class::Agreed | Class::Refused) {
            println!("seed {} {class} [{}]: {detail}", program.seed, program.summary());
        }
        tally.add(program, class);
    }
    fs::remove_dir_all(directory)
}

fn classify(program: &Program, plain: &Outcome, real: Option<&Outcome>) -> (Class, String) {
    let (Outcome::Ran { host: expected, .. }, Some(real)) = (plain, real) else {
        return (Class::NotRust, plain.to_string());
    };
    let class = match real {
        Outcome::Refused(error) if hides_a_macro(program, error) => Class::Refused,
        Outcome::Refused(_) if program.competitors.is_empty() => Class::WronglyRefused,
        Outcome::Refused(_) => Class::Refused,
        Outcome::Failed(_) => Class::Late,
        Outcome::Ran { host, kernel } if host == expected && kernel == expected => Class::Agreed,
        Outcome::Ran { .. } => return (Class::Differs, format!("{real}, for {expected}")),
    };
    (class, real.to_string())
}

/// Whether an error is about the name of two macros. rustc lets no macro that an attribute writes hide another.
fn hides_a_macro(program: &Program, error: &str) -> bool {
    let name = error.split_once("error[E0659]: `").and_then(|(_, rest)| rest.split_once('`'));
    name.is_some_and(|(name, _)| {
        let definition = format!("macro_rules! {name} ");
        program.files.iter().flat_map(|file| file.text.matches(&definition)).count() > 1
    })
}

#[test]
fn a_quick_batch_agrees_with_rustc() {
    let tally = run(0..40, BATCH, &std::env::temp_dir()).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(tally.failures(), 0, "{tally}");
    assert!(tally.count(Class::NotRust) < 5 && tally.count(Class::Agreed) > 8, "{tally}");
}
