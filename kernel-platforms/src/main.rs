//! Compiles the kernels in a program for a GPU that is not there. `scripts/check-platforms` calls it for each.

mod compilers;
mod kernels;

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::{env, fs};

use kernel_runtime::__private::audit;
use kernel_runtime::Error;

use crate::compilers::{Compiler, Failure, Figures};
use crate::kernels::{Choice, Found};

const USAGE: &str = "usage: kernel-platforms (vulkan | vulkan-split | metal | sm_NN) SPILLS (all | algorithms | sample:N:SEED | NAME) PROGRAM [UNUSED..]";

/// How many more spills than an algorithm any other kernel may have. Some tests hold more than any GPU's registers.
const SLACK: u64 = 2000;

/// If it is set, each variant's figures are printed.
const VERBOSE: &str = "KERNEL_PLATFORMS_VERBOSE";

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let [compiler, spills, choice, program, unused @ ..] = &arguments[..] else { Err(USAGE)? };
    let (compiler, limit) = (Compiler::named(compiler).ok_or(USAGE)??, spills.parse::<u64>()?);
    let (choice, offer) = (Choice::parse(choice).ok_or(USAGE)?, compiler.capabilities());
    let (mut compiled, mut failures, mut worst) = (0, 0, [0; 2]);
    let mut lacking = BTreeMap::<String, usize>::new();
    for Found { kernel, is_algorithm } in kernels::chosen(fs::read(program)?.leak(), &choice) {
        let outcomes = match audit::subjects(kernel, &offer) {
            Ok(subjects) => subjects.iter().map(|subject| compiler.compile(subject)).collect(),
            Err(error) => vec![Err(error.into())],
        };
        for (number, outcome) in outcomes.into_iter().enumerate() {
            let name = format!("{}, variant {number}", kernel.name());
            let is_algorithm = is_algorithm && !unused.iter().any(|part| name.contains(part));
            let complaint = match outcome {
                Ok(Figures { spills, all }) => {
                    if env::var_os(VERBOSE).is_some() {
                        println!("  {name}: {spills} spills {all:?}");
                    }
                    compiled += 1;
                    worst[usize::from(is_algorithm)] = worst[usize::from(is_algorithm)].max(spills);
                    let most = if is_algorithm { limit } else { limit + SLACK };
                    (spills > most).then(|| format!("{spills} spills"))
                }
                // The device says that it lacks something, and so does the error.
                Err(Failure::Runtime(Error::Unsupported { missing, .. }))
                    if !missing.contains("exact") =>
                {
                    let is_size = missing.contains("bytes of group memory");
                    let what = if is_size { "more group memory".to_owned() } else { missing };
                    *lacking.entry(what).or_default() += 1;
                    None
                }
                Err(failure) => Some(failure.to_string()),
            };
            if let Some(complaint) = complaint {
                failures += 1;
                println!("  FAILED {name}: {complaint}");
            }
        }
    }
    lacking.iter().for_each(|(missing, count)| println!("  {count} need {missing}"));
    let [others, algorithms] = worst;
    println!(
        "  {compiled} compiled, {failures} failed; the most spills are {algorithms} in an algorithm, {others} elsewhere"
    );
    Ok(if failures == 0 && compiled > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
